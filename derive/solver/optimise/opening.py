"""The first lines of a derivation: the problem in words, the model, and the objective."""

from derive.kernel.setting import ORDER, Setting
from derive.meaning.context import SCALAR
from derive.meaning.names import accented, letter_of
from derive.notation.tree import ZERO, Node, equal, fn, listed, rel, sym, unique
from derive.solver.board import Board
from derive.solver.derivation import Phrase, say
from derive.solver.optimise.goal import Goal, head_of
from derive.solver.squares import as_symbol, in_squares, unsquared
from derive.solver.statement import assumptions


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
    """Write the objective, and return it with the constraints."""
    problem = board.problem
    squares = [unknown for unknown in problem.unknowns.values() if unknown.kind == "pow"]
    unknowns = tuple(map(as_symbol, problem.unknowns.values()))
    body, *constraints = (in_squares(t, squares) for t in (problem.formula, *problem.constraints))
    is_estimate = (bool(squares) or _has_data(body)) and not any(u.args for u in unknowns)
    marks = {unknown: _mark(board, unknown, is_estimate) for unknown in unknowns}
    for unknown, mark in marks.items():
        board.declare(mark, board.context.shapes.get(unknown.text, SCALAR))
        board.variables |= {unknown.text, mark.text}
        if unknown.kind == "call":
            board.declare_function(mark)
    equations = [f for f in problem.context.facts if f.text == "=" and board.involves_unknowns(f)]
    board.forget(*equations)
    constraints += [in_squares(equation, squares) for equation in equations]
    domain = _domain(board, body, squares)
    name = _name(board, body)
    head = head_of(name.text, unknowns)
    board.define(head, body)
    reason = _model(board, problem.model, body) if problem.model else say("The objective.")
    if problem.name not in (None, name):
        reason += say(" It is {}, which we write as {}.", problem.name or name, name)
    line = board.given(equal(head, body), "objective", reason)
    sense = 1 if problem.task == "minimize" else -1
    return Goal(name.text, body, unknowns, sense, marks, domain, line, body), constraints


def _has_data(body: Node) -> bool:
    residuals = (n for n in body.walk() if n.text == "norm" or n.kind == "transpose")
    return body.has("sum", "prod") or any(node.args[0].kind == "add" for node in residuals)


def _domain(board: Board, body: Node, squares: list[Node]) -> tuple[Node, ...]:
    """The stated bounds on the unknowns, and those without which the problem has no meaning."""
    problem = board.problem
    positive = [rel(as_symbol(square), ">", ZERO) for square in squares]
    roots = [rel(fn("sqrt", as_symbol(square)), ">", ZERO) for square in squares]
    stated = [f for f in problem.context.facts if f.text in (*ORDER, r"\ne")]
    stated = [in_squares(fact, squares) for fact in stated if board.involves_unknowns(fact)]
    domain = [*positive, *(fact for fact in stated if fact not in roots)]
    used = [s for s, root in zip(squares, roots) if body.contains(root.args[0])]
    board.assume(*positive, *(rel(square.args[0], ">", ZERO) for square in used))
    for condition in Setting(
        listed(problem.formula, *(side for c in problem.constraints for side in c.args)),
        problem.context,
    ).domain:
        is_scalar = not condition.has("det", "transpose")
        if is_scalar and board.involves_unknowns(condition) and not board.is_evident(condition):
            domain.append(in_squares(condition, squares))
            board.assume(condition)
    return tuple(unique(domain))


def _name(board: Board, body: Node) -> Node:
    """The user's name for the objective if it is a free symbol, and otherwise the usual letter."""
    chosen, context = board.problem.name, board.context
    if (
        chosen
        and chosen.kind == "sym"
        and chosen.text not in context.variables
        and not body.contains(Node("const", (), chosen.text))
    ):
        board.declare(chosen)
        return chosen
    if body.has("prod") and board.problem.task == "maximize":
        usual = "LF"
    elif any(node.kind == "transpose" or node.text == "norm" for node in body.walk()):
        usual = "JQ"
    else:
        usual = "gQ" if body.has("sum") else "fF"
    taken = {letter_of(name) for name in context.variables} | set(context.functions)
    return board.fresh(*(letter for letter in usual + "gGQ" if letter not in taken), "G")


def residual_symbol(board: Board, indices: tuple[Node, ...]) -> Node:
    taken = {letter_of(name) for name in board.problem.context.variables}
    letter = next((letter for letter in "reus" if letter not in taken), r"\rho")
    board.declare(sym(letter))
    return Node("idx", indices, letter + "_{#}") if indices else sym(letter)


def _model(board: Board, model: Node, body: Node) -> Phrase:
    board.given(model, "model", ["The model."])
    residual = body.args[2].args[0] if body.kind == "sum" else body.args[0].args[0]
    symbol = residual_symbol(board, body.args[:1] if body.kind == "sum" else ())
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
            "Fit the model {} by least squares: choose {} to minimise the sum of squared "
            "residuals.",
            problem.model,
            goal.unknowns,
        )
    else:
        words = say("Choose {} to {} {}", goal.unknowns, verb, goal.body)
        words += say(" subject to {}.", tuple(constraints)) if constraints else ["."]
    unstated = [f for f in goal.domain if f not in context.facts and unsquared(f) == f]
    return words + assumptions(board, [*context.facts, *unstated])
