"""The first lines of a derivation: the problem in words, the model, and the objective."""

from derive.kernel.setting import ORDER, Setting
from derive.meaning.context import SCALAR
from derive.meaning.names import accented, letter_of
from derive.notation.tree import ZERO, Node, equal, fn, power, rational, rel, sym, unique
from derive.solver.board import Board
from derive.solver.derivation import Phrase, say
from derive.solver.optimise.goal import Goal, head_of
from derive.solver.statement import assumptions


def as_symbol(unknown: Node) -> Node:
    """To the solver, an unknown such as sigma squared is one symbol."""
    return sym(unknown.args[0].text + "^{2}") if unknown.kind == "pow" else unknown


def _in_squares(node: Node, squares: list[Node]) -> Node:
    for square in squares:
        exponent = (
            rational(node.args[1])
            if node.kind == "pow" and node.args[0] == square.args[0]
            else None
        )
        if exponent is not None and exponent % 2 == 0:
            return (
                as_symbol(square) if exponent == 2 else power(as_symbol(square), int(exponent / 2))
            )
        if node == square.args[0]:
            return fn("sqrt", as_symbol(square))
    return node.map(lambda arg: _in_squares(arg, squares))


def _mark(board: Board, unknown: Node, is_estimate: bool) -> Node:
    """A hat for an estimate from data, and a star for any other optimum."""
    if unknown.kind == "call":
        return Node("call", unknown.args, unknown.text.replace("(", "^{*}(", 1))
    hatted = accented(unknown, r"\hat")
    is_free = hatted.text not in board.context.variables and not unknown.text.startswith(
        (r"\hat", r"\bar", r"\tilde")
    )
    return (
        hatted
        if (is_estimate and is_free) or "^" in unknown.text
        else Node(unknown.kind, unknown.args, unknown.text + "^{*}", unknown.style)
    )


def state(board: Board) -> tuple[Goal, list[Node]]:
    problem = board.problem
    squares = [unknown for unknown in problem.unknowns.values() if unknown.kind == "pow"]
    unknowns = tuple(map(as_symbol, problem.unknowns.values()))
    body, *constraints = (
        _in_squares(tree, squares) for tree in (problem.formula, *problem.constraints)
    )
    is_estimate = (
        body.has("sum", "prod")
        or any(
            n.text == "norm" or n.kind == "transpose" and n.args[0].kind == "add"
            for n in body.walk()
        )
        or bool(squares)
    ) and not any(u.args for u in unknowns)
    marks = {unknown: _mark(board, unknown, is_estimate) for unknown in unknowns}
    for unknown, mark in marks.items():
        board.declare(mark, board.context.shapes.get(unknown.text, SCALAR))
        board.variables |= {unknown.text, mark.text}
        if unknown.kind == "call":
            board.declare_function(mark)
    facts = [
        _in_squares(fact, squares)
        for fact in problem.context.facts
        if board.involves_unknowns(fact)
    ]
    natural = [
        _in_squares(c, squares)
        for c in Setting(problem.formula, problem.context).domain
        if board.involves_unknowns(c) and not (c.text == r"\ge" and c.has("transpose"))
    ]
    domain = [fact for fact in facts if fact.text in (*ORDER, r"\ne")]
    positive = [rel(as_symbol(square), ">", ZERO) for square in squares]
    domain = [
        *positive,
        *(
            fact
            for fact in domain
            if not any(fact == rel(fn("sqrt", p.args[0]), ">", ZERO) for p in positive)
        ),
    ]
    board.assume(
        *positive,
        *(rel(s.args[0], ">", ZERO) for s in squares if body.contains(fn("sqrt", as_symbol(s)))),
    )
    constraints += [fact for fact in facts if fact.text == "="]
    for condition in natural:
        if (
            condition.args[0].kind != "det"
            and not board.is_evident(condition)
            and condition not in domain
        ):
            domain.append(condition)
            board.assume(condition)
    board.forget(
        *(
            fact
            for fact in problem.context.facts
            if fact.text == "=" and board.involves_unknowns(fact)
        )
    )
    is_likelihood = body.has("prod") and problem.task == "maximize"
    letters = (
        ("L", "F")
        if is_likelihood
        else ("J", "Q")
        if body.has("transpose") or any(n.text == "norm" for n in body.walk())
        else ("g", "Q")
        if body.has("sum")
        else ("f", "F")
    )
    taken = {letter_of(name) for name in board.context.variables} | set(board.context.functions)
    name = (
        problem.name
        or board.fresh(
            *(letter for letter in (*letters, "g", "G", "Q") if letter not in taken), "G"
        )
    ).text
    head = head_of(name, unknowns)
    board.declare(sym(name))
    board.define(head, body)
    reason = _model(board, problem.model, body) if problem.model else ["The objective."]
    line = board.given(equal(head, body), "objective", reason)
    goal = Goal(
        name,
        body,
        unknowns,
        1 if problem.task == "minimize" else -1,
        marks,
        tuple(unique(domain)),
        line,
        body,
    )
    return goal, constraints


def _model(board: Board, model: Node, body: Node) -> Phrase:
    board.given(model, "model", ["The model."])
    residual = body.args[2].args[0] if body.kind == "sum" else body.args[0].args[0]
    letter = next(name for name in "reus" if not {name, name + "_{#}"} & board.context.variables)
    symbol = Node("idx", body.args[:1], letter + "_{#}") if body.kind == "sum" else sym(letter)
    board.given(
        equal(symbol, residual),
        "residuals",
        ["It will not fit exactly. The residuals are what it leaves unexplained."],
    )
    return ["The objective is the sum of their squares."]


def statement(board: Board, goal: Goal, constraints: list[Node]) -> Phrase:
    problem, context = board.problem, board.problem.context
    verb = "minimise" if goal.sense > 0 else "maximise"
    if problem.model is not None:
        words = say(
            "Fit the model {} by least squares: choose {} to minimise the sum of squared residuals.",
            problem.model,
            goal.unknowns,
        )
    else:
        words = say("Choose {} to {} {}", goal.unknowns, verb, goal.body)
        words += say(" subject to {}.", tuple(constraints)) if constraints else ["."]
    return [
        *words,
        *assumptions(
            board,
            [
                *context.facts,
                *(f for f in goal.domain if f not in context.facts and "^{2}" not in repr(f)),
            ],
        ),
    ]
