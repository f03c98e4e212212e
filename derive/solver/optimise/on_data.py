"""Take the general result to the data, or start again with the numbers where it does not apply."""

from dataclasses import replace

from derive.errors import DeriveError
from derive.kernel.concrete.instance import Data
from derive.kernel.concrete.matrices import entries
from derive.kernel.concrete.numbers import Value, inexact
from derive.kernel.data import Calculator, as_tree, is_tidy
from derive.kernel.setting import Setting
from derive.notation.latex import latex
from derive.notation.tree import BINDERS, MOMENTS, Node, add, equal, joined, mul, num, substitute
from derive.solver.algebra.linearity import pushed
from derive.solver.derivation import say
from derive.solver.optimise.example import MOST_LISTED, Example
from derive.solver.optimise.goal import Ending, Goal, Point, explicit, put
from derive.solver.optimise.linear import ENTRY
from derive.solver.optimise.strategies import optimise
from derive.solver.squares import unsquared
from derive.solver.stuck import Stuck

# The value of each unknown at one optimum, or None where the data do not settle it.
Values = dict[Node, Value]


def check_assumptions(example: Example) -> None:
    board, problem = example.board, example.board.problem
    if problem.data is None:
        return
    for fact in problem.context.facts:
        if fact.text not in (r"\perp", r"\sim", r"\in") and example.holds(fact) is False:
            raise DeriveError(f"data: the values break the assumption {latex(fact)}")
    for fact in Setting(problem.formula, problem.context).domain:
        if not board.involves_unknowns(fact) and example.holds(fact) is False:
            cause = f"the objective has no value on these data, since it needs {latex(fact)}"
            raise DeriveError(f"data: {cause}")


def work(
    example: Example, goal: Goal, constraints: list[Node], general: Ending
) -> tuple[Ending, list[Values]]:
    board = example.board
    if board.problem.data is None:
        return general, _values(example, goal, general)
    example.introduce()
    example.work_out_names()
    if general.outcome == "undecided":
        return _afresh(example, goal, constraints)
    # The general argument takes the domain to have points in it, which data can make untrue.
    placed = (put(fact, explicit(goal, point)) for point in general.points for fact in goal.domain)
    conditions = [*board.provisos, *(fact for fact in placed if not board.involves_unknowns(fact))]
    if broken := next((c for c in conditions if example.holds(c) is False), None):
        example.add_up(general.quantities)
        board.remark(say("These data break the proviso {}, so the result does not apply.", broken))
        if general.when_degenerate:
            with board.attempt([]):
                return general.when_degenerate(example), []
        return _afresh(example, goal, constraints)
    if general.points and not general.numerically:
        example.add_up([*general.quantities, *general.points[0].values()])
        if general.before_solving:
            general.before_solving(example)
        example.named_quantities()
    values = _values(example, goal, general)
    is_settled = len(values) == 1 and all(value is not None for value in values[0].values())
    if is_settled and not general.numerically:
        if general.after_solving:
            general.after_solving(example)
        if board.steps[-1].rule != "check" and goal.head.kind == "call":
            reason = say("The {}.", goal.kind)
            example.show_values([(goal.marked(goal.head), None)], "optimal-value", reason)
    return general, values


def _values(example: Example, goal: Goal, ending: Ending) -> list[Values]:
    """The optima in numbers, shown on the board if that adds anything."""
    if ending.numerically:
        found = dict(ending.numerically(example))
        for unknown, value in found.items():
            example.remember(goal.marks[unknown], value)
        return [found | {u: example.value(v) for point in ending.points for u, v in point.items()}]
    if len(ending.points) == 1:
        return [_of_one(example, goal, ending.points[0])]
    values = [{u: example.value(v) for u, v in point.items()} for point in ending.points]
    if not values or any(value is None for point in values for value in point.values()):
        return values
    values.sort(key=lambda point: [inexact(point[unknown]) for unknown in goal.unknowns])
    if example.calculator.data.values and all(
        is_tidy(v) for point in values for v in point.values()
    ):
        numbers = [{u: example.calculator.written(v) for u, v in p.items()} for p in values]
        example.board.conclude(
            goal.listing(numbers), "evaluate", ["The solutions, in numbers."], True
        )
    return values


def _of_one(example: Example, goal: Goal, point: Point) -> Values:
    has_data = bool(example.calculator.data.values)
    values: Values = {}
    claims: list[Node | None] = []
    if (first := next(iter(point.values()))).text == ENTRY.format(1):
        # The entries of one solved vector, which is worked out only once.
        for unknown, entry in zip(point, entries(example.value(first.args[0]))):
            example.remember(goal.marks[unknown], entry)
    for unknown, formula in point.items():
        mark = goal.marks[unknown]
        if unknown.kind == "idx":
            values[unknown] = members = example.members(mark)
            if members and len(members) <= MOST_LISTED:
                claims += map(example.worked, example.each(mark))
            continue
        values[unknown] = value = example.value(mark)
        example.remember(mark, value)
        if value is not None and (has_data or not is_tidy(value) or formula.kind == "call"):
            claims.append(example.worked(mark, None if formula.kind == "call" else formula))
    if shown := [claim for claim in claims if claim is not None]:
        is_boxed = has_data and example.board.problem.model is None
        example.show(joined("and", shown), "evaluate", ["The solution, in numbers."], is_boxed)
    return values


def _afresh(example: Example, goal: Goal, constraints: list[Node]) -> tuple[Ending, list[Values]]:
    """The problem with the numbers put in, solved as a new one."""
    board, original = example.board, example.board.problem.context
    squares = {unsquared(unknown): unknown for unknown in goal.unknowns}

    def numeric(node: Node) -> Node:
        split = node if node.has("prod") else pushed(board.algebra, node)
        folded = example.calculator.folded(unsquared(_unrolled(example, split)), original)
        return substitute(_simplified(example, folded), squares)

    body, levels = board.algebra.tidy(numeric(goal.body)), list(map(numeric, constraints))
    is_plain = not any(map(board.algebra.is_matrix, goal.unknowns)) and all(
        not tree.has(*BINDERS, *MOMENTS, "idx") and tree.names <= goal.names
        for tree in (body, *levels)
    )
    if not is_plain:
        raise Stuck("we could not finish with the numbers either")
    domain = tuple(fact for fact in map(numeric, goal.domain) if fact.names)
    letters = original.variables | {mark.text for mark in goal.marks.values()}
    board.context = replace(original, variables=letters, facts=tuple(map(unsquared, domain)))
    board.variables = {node.text for pair in goal.marks.items() for node in pair}
    board.provisos, board.named = [], []
    board.define(goal.head, body)
    reason = say("Start again, with the objective on these data")
    reason += say(", subject to {}.", tuple(levels)) if levels else ["."]
    line = board.given(equal(goal.head, body), "evaluate", reason)
    fresh = replace(goal, body=body, written=body, line=line, domain=domain)
    ending = optimise(board, fresh, levels)
    if board.provisos:
        raise Stuck("we cannot tell whether {}", board.provisos[0])
    return ending, _values(Example(board, Calculator(Data())), fresh, ending)


def _simplified(example: Example, node: Node) -> Node:
    """With each part that is plain arithmetic worked out."""
    is_arithmetic = node.kind in ("add", "mul", "div", "pow") and not node.names
    value = example.value(node) if is_arithmetic else None
    if value is not None and is_tidy(value):
        return as_tree(value)
    return node.map(lambda arg: _simplified(example, arg))


def _unrolled(example: Example, node: Node) -> Node:
    """Short sums and products that hold an unknown, written out term by term."""
    if node.kind in ("sum", "prod") and example.board.involves_unknowns(node):
        low, high = (example.value(end) for end in node.args[1].args)
        if low is not None and high is not None and high - low < MOST_LISTED:
            terms = [substitute(node.args[2], {node.args[0]: num(k)}) for k in range(low, high + 1)]
            return add(*terms) if node.kind == "sum" else mul(*terms)
    return node.map(lambda arg: _unrolled(example, arg))
