"""The stationary points of a function of several unknowns."""

from collections.abc import Sequence
from functools import cmp_to_key
from itertools import chain, islice, product

from derive.notation.tree import (
    ZERO,
    Node,
    equal,
    joined,
    num,
    rel,
    sub,
)
from derive.solver.board import Board
from derive.solver.derivation import Step
from derive.solver.optimise import domain
from derive.solver.optimise.elimination import Elimination
from derive.solver.optimise.goal import Equation, Goal, Point, put
from derive.solver.stuck import Stuck

_MOST_INSPECTED = 64


def stationary_points(
    board: Board,
    goal: Goal,
    slopes: Sequence[Step],
    multipliers: Sequence[Node] = (),
    constraints: Sequence[Node] = (),
) -> list[Point]:
    """Every point inside the domain at which the derivatives vanish, each checked by the kernel."""
    conditions = [rel(goal.marked(slope.right), "=", ZERO) for slope in slopes]
    conditions += map(goal.marked, constraints)
    reason = "Set each derivative to zero" + (
        f", and add the constraint{'s' * (len(constraints) > 1)}." if constraints else "."
    )
    step = board.given(joined("and", conditions), "set-to-zero", [reason])
    equations = [Equation(condition, step) for condition in conditions]
    inside = [goal.marked(fact) for fact in domain.interior(goal.domain)]
    with board.supposing(*inside):
        solutions = Elimination(board, inside, [goal.marks[m] for m in multipliers]).solve(
            equations, goal.optima
        )
    points: list[Point] = []
    for solution in solutions:
        point = {unknown: solution[goal.marks[unknown]] for unknown in goal.unknowns}
        needed = domain.requirements(board, goal, point)
        if needed is None or any(
            all(board.sign(sub(point[u], seen[u])) == "=" for u in point) for seen in points
        ):
            continue
        board.provide(*needed)
        board.require(
            put(
                joined("and", [*(equal(slope.right, ZERO) for slope in slopes), *constraints]),
                point,
            )
        )
        points.append(point)

    def order(first: Point, second: Point) -> int:
        signs = (board.sign(sub(first[u], second[u])) for u in goal.unknowns)
        return next((1 if sign == ">" else -1 for sign in signs if sign in ("<", ">")), 0)

    return sorted(points, key=cmp_to_key(order))


def list_points(
    board: Board,
    goal: Goal,
    points: list[Point],
    slopes: Sequence[Step],
    boxed: bool,
    reason: str = "",
) -> None:
    """The cases above cover every solution, so this only gathers them, and checks each."""
    formula = goal.listing(points)
    reason = reason or "Substitute back." + " These are all the stationary points." * (
        len(points) > 1
    )
    verdict = board.judge(
        joined(
            "and", (equal(put(slope.right, point), ZERO) for point in points for slope in slopes)
        )
    )
    if not verdict.confirmed:
        raise Stuck("we could not confirm {}", formula)
    board.write(formula, "back-substitute", [reason], verdict, boxed)
    if board.slip:
        board.box_last()


def by_inspection(board: Board, goal: Goal, slopes: Sequence[Step]) -> Point | None:
    """A stationary point in small whole numbers or single letters. There may be others."""
    is_plain = all(unknown.kind == "sym" for unknown in goal.unknowns) and not goal.body.has("sum")
    letters = [s for s in board.problem.parameters if s.kind == "sym" and s.text in goal.body.names]
    numbers = product(map(num, (0, 1, -1, 2)), repeat=len(goal.unknowns))
    tried = chain(numbers, product(letters, repeat=len(goal.unknowns)))
    for values in islice(tried, _MOST_INSPECTED * is_plain):
        point = dict(zip(goal.unknowns, values))
        is_flat = all(board.sign(put(slope.right, point)) == "=" for slope in slopes)
        if is_flat and domain.requirements(board, goal, point) == []:
            return point
    return None
