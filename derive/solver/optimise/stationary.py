"""The stationary points of a function of several unknowns."""

from collections.abc import Sequence
from functools import cmp_to_key
from itertools import islice, product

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


def by_inspection(board: Board, goal: Goal, slopes: Sequence[Step]) -> Point:
    """A stationary point in small whole numbers. There may be others."""
    is_plain = all(unknown.kind == "sym" for unknown in goal.unknowns) and not goal.body.has("sum")
    for numbers in islice(product((0, 1, -1, 2), repeat=len(goal.unknowns)), 64 * is_plain):
        point = dict(zip(goal.unknowns, map(num, numbers)))
        is_flat = all(board.sign(put(slope.right, point)) == "=" for slope in slopes)
        if is_flat and domain.requirements(board, goal, point) == []:
            return point
    raise Stuck("we cannot solve the first-order conditions")
