"""Solve an optimisation problem: in general first, and then on the data."""

from dataclasses import replace

from derive.errors import DeriveError
from derive.kernel.concrete.instance import Data
from derive.kernel.concrete.numbers import inexact
from derive.kernel.data import Calculator, as_tree, is_tidy
from derive.kernel.setting import ORDER, Setting
from derive.kernel.verdict import Verdict
from derive.notation.latex import latex
from derive.notation.tree import BINDERS, MOMENTS, Node, equal, joined, listed, substitute, unique
from derive.solver.algebra.linearity import pushed
from derive.solver.board import FAILURES, Board, Finished, Slip, Stuck, as_stuck, unsquared
from derive.solver.derivation import Derivation, say
from derive.solver.input.problem import Problem
from derive.solver.optimise import opening
from derive.solver.optimise.example import MOST_LISTED, Example
from derive.solver.optimise.goal import Ending, Goal, Point
from derive.solver.optimise.strategies import optimise


def solve(problem: Problem, slip: Slip | None = None) -> Derivation:
    board = Board(problem, slip)
    goal, constraints = opening.state(board)
    example = Example(board, Calculator(problem.data or Data()))
    _check_assumptions(example, goal)
    statement = opening.statement(board, goal, constraints)
    general = ending = Ending("undecided")
    values: list[dict[Node, object]] = []
    try:
        _check_continuous(board)
        try:
            general = ending = optimise(board, goal, constraints)
            if problem.meaning:
                board.remark([problem.meaning])
        except FAILURES as failure:
            if problem.data is None or slip:
                raise
            board.remark(say("In general we can go no further: {}.", as_stuck(failure).reason))
        conditions = board.provisos[:]
        ending, values = _on_data(example, goal, constraints, general)
    except FAILURES as failure:
        board.remark(say("**Undecided**: {}.", as_stuck(failure).reason))
        ending, conditions = Ending("undecided"), board.provisos
    except Finished:
        conditions = board.provisos
    shown = general if general.points else ending
    keys = {text: opening.as_symbol(unknown) for text, unknown in problem.unknowns.items()}
    return Derivation(
        problem.title,
        statement,
        [section for section in board.sections if section.items],
        ending.outcome,
        unique([*problem.context.facts, *conditions]),
        {
            text: board.styled(_gathered([p[u] for p in shown.points]))
            for text, u in keys.items()
            if shown.points and u in shown.points[0]
        },
        {
            text: [v[u] for v in values] if ending.outcome == "several" else values[0][u]
            for text, u in keys.items()
            if values and all(v.get(u) is not None for v in values)
        },
        board.context,
        {text: goal.marks[unknown] for text, unknown in keys.items()},
    )


def _check_continuous(board: Board) -> None:
    for fact in board.problem.context.facts:
        if board.involves_unknowns(fact) and (
            fact.kind == "or" or fact.text not in (*ORDER, "=", r"\ne")
        ):
            raise Stuck("we optimise over intervals of real numbers, which {} is not", fact)


def _gathered(formulas: list[Node]) -> Node:
    return formulas[0] if len(formulas) == 1 else listed(*formulas)


def _check_assumptions(example: Example, goal: Goal) -> None:
    problem = example.board.problem
    if problem.data is None:
        return
    for fact in problem.context.facts:
        if fact.text not in (r"\perp", r"\sim", r"\in") and example.holds(fact) is False:
            raise DeriveError(f"data: the values break the assumption {latex(fact)}")
    for fact in Setting(problem.formula, problem.context).domain:
        if fact.text in ORDER or fact.args[0].kind != "det":
            if not example.board.involves_unknowns(fact) and example.holds(fact) is False:
                raise DeriveError(
                    f"data: the objective has no value on these data, since it needs {latex(fact)}"
                )


def _on_data(
    example: Example, goal: Goal, constraints: list[Node], general: Ending
) -> tuple[Ending, list[dict[Node, object]]]:
    board = example.board
    has_data = board.problem.data is not None
    if has_data:
        example.introduce()
    broken = [
        condition for condition in board.provisos if has_data and example.holds(condition) is False
    ]
    if broken and general.when_degenerate:
        example.add_up(general.quantities)
        board.remark(
            say("These data break the proviso {}, so the formula does not apply.", broken[0])
        )
        with board.attempt([]):
            return general.when_degenerate(example), []
    if broken or general.outcome == "undecided":
        if broken and not general.when_degenerate:
            board.remark(
                say(
                    "These data break the proviso {}, so we start again with the numbers.",
                    broken[0],
                )
            )
        return _afresh(example, goal, constraints)
    if general.numerically:
        return general, [_numerical_values(example, goal, general)]
    if has_data and general.points:
        example.add_up([*general.quantities, *general.points[0].values()])
        if general.before_solving:
            general.before_solving(example)
        example.named_quantities()
    values = _values(example, goal, general.points, has_data)
    if has_data and len(values) == 1 and all(value is not None for value in values[0].values()):
        if general.after_solving:
            general.after_solving(example)
        if (
            board.sections[-1].items
            and getattr(board.sections[-1].items[-1], "rule", "") != "check"
            and goal.head.kind == "call"
            and goal.unknowns[0].kind == "sym"
        ):
            example.show_values(
                [(goal.marked(goal.head), None)], "optimal-value", say("The {}.", goal.kind)
            )
    return general, values


def _numerical_values(example: Example, goal: Goal, ending: Ending) -> dict[Node, object]:
    found = dict(ending.numerically(example)) if ending.numerically else {}
    for unknown, value in found.items():
        example.calculator.learn(goal.marks[unknown].text, value)
    return found | {
        u: example.value(formula) for point in ending.points for u, formula in point.items()
    }


def _values(
    example: Example, goal: Goal, points: list[Point], has_data: bool
) -> list[dict[Node, object]]:
    """The optima in numbers, shown on the board if that adds anything."""
    board = example.board
    if len(points) != 1:
        found = [
            {unknown: example.value(formula) for unknown, formula in point.items()}
            for point in points
        ]
        if (
            has_data
            and found
            and all(v is not None and is_tidy(v) for point in found for v in point.values())
        ):
            numbers = [
                {u: example.calculator.written(v) for u, v in point.items()} for point in found
            ]
            board.conclude(
                goal.listing(numbers), "evaluate", ["The solutions, in numbers."], boxed=True
            )
        is_known = all(value is not None for point in found for value in point.values())
        return (
            sorted(found, key=lambda point: [inexact(point[u]) for u in goal.unknowns])
            if is_known
            else found
        )
    values: dict[Node, object] = {}
    claims = []
    for unknown, formula in points[0].items():
        mark = goal.marks[unknown]
        if unknown.kind == "idx":
            values[unknown] = members = example.members(mark)
            if members and len(members) <= MOST_LISTED:
                first = example.value(board.context.ranges[unknown.args[0].text].args[0]) or 0
                claims += [
                    example.worked(substitute(mark, {unknown.args[0]: as_tree(first + k)}))
                    for k in range(len(members))
                ]
            continue
        values[unknown] = value = example.value(mark)
        if value is not None and (has_data or not is_tidy(value) or formula.kind == "call"):
            claims.append(example.worked(mark, None if formula.kind == "call" else formula))
    if shown := [claim for claim in claims if claim is not None]:
        example.show(
            joined("and", shown),
            "evaluate",
            ["The solution, in numbers."],
            boxed=has_data and board.problem.model is None,
        )
    return [values]


def _afresh(
    example: Example, goal: Goal, constraints: list[Node]
) -> tuple[Ending, list[dict[Node, object]]]:
    """The problem with the numbers put in, solved as a new one."""
    board, original = example.board, example.board.problem.context
    algebra = board.algebra

    def numeric(node: Node) -> Node:
        squares = {unsquared(unknown): unknown for unknown in goal.unknowns}
        unrolled = _unrolled(example, pushed(algebra, node) if not node.has("prod") else node)
        return substitute(example.calculator.folded(unsquared(unrolled), original), squares)

    body = algebra.tidy(numeric(goal.body))
    if (
        body.has(*BINDERS, *MOMENTS, "idx")
        or body.names - {unknown.text for unknown in goal.unknowns}
        or any(map(algebra.is_matrix, goal.unknowns))
    ):
        raise Stuck("we could not finish with the numbers either")
    domain = tuple(fact for fact in map(numeric, goal.domain) if fact.names)
    board.context = replace(
        original,
        variables=original.variables | {m.text for m in goal.marks.values()},
        facts=tuple(map(unsquared, domain)),
    )
    board.variables = {node.text for pair in goal.marks.items() for node in pair}
    board.provisos, board.named = [], []
    board.define(goal.head, body)
    line = board.write(
        equal(goal.head, body), "evaluate", ["The objective on these data."], Verdict("given")
    )
    fresh = replace(goal, body=body, written=body, line=line, domain=domain)
    ending = optimise(board, fresh, [numeric(constraint) for constraint in constraints])
    plain = Example(board, Calculator(Data()))
    if ending.numerically:
        return ending, [_numerical_values(plain, fresh, ending)]
    return ending, _values(plain, fresh, ending.points, False)


def _unrolled(example: Example, node: Node) -> Node:
    """Short sums and products that hold an unknown, written out term by term."""
    if node.kind in ("sum", "prod") and example.board.involves_unknowns(node):
        low, high = (example.value(end) for end in node.args[1].args)
        if low is not None and high is not None and high - low < MOST_LISTED:
            terms = [
                substitute(node.args[2], {node.args[0]: as_tree(k)}) for k in range(low, high + 1)
            ]
            return (
                Node("add" if node.kind == "sum" else "mul", tuple(terms))
                if terms[1:]
                else terms[0]
            )
    return node.map(lambda arg: _unrolled(example, arg))
