"""Equality constraints, by multipliers."""

from collections.abc import Sequence
from dataclasses import replace

from derive.meaning.context import SCALAR, Shape
from derive.notation.tree import ZERO, Node, add, equal, joined, mul, neg, rel, summands, sym
from derive.solver.algebra.calculus import derivative
from derive.solver.board import Board
from derive.solver.derivation import Step, say
from derive.solver.optimise import compare, curvature, domain, far_away, substitution
from derive.solver.optimise.elimination import Elimination, excess_of
from derive.solver.optimise.goal import (
    Ending,
    Equation,
    Goal,
    Point,
    conclusion,
    head_of,
    put,
    settle,
)
from derive.solver.optimise.gradient import differentiate
from derive.solver.optimise.stationary import list_points, stationary_points
from derive.solver.stuck import Stuck


def new_multiplier(board: Board, shape: Shape = SCALAR) -> Node:
    return board.fresh(r"\lambda", r"\mu", r"\nu", r"\eta", r"\kappa", shape=shape)


def lagrangian(
    board: Board, goal: Goal, penalties: Sequence[Node], multipliers: Sequence[Node]
) -> Goal:
    marks = dict(goal.marks)
    for multiplier in multipliers:
        marks[multiplier] = mark = sym(multiplier.text + "^{*}")
        board.declare(mark, board.context.shapes.get(multiplier.text, SCALAR))
        board.variables |= {multiplier.text, mark.text}
    name = board.fresh(r"\mathcal{L}", r"\Lambda").text
    head, body = head_of(name, list(marks)), add(*summands(goal.body), *map(neg, penalties))
    board.define(head, body)
    plural = "s" * (len(multipliers) > 1)
    reason = say("The Lagrangian, with the multiplier{} {}.", plural, tuple(multipliers))
    line = board.given(equal(head, body), "lagrangian", reason)
    return replace(
        goal, name=name, body=body, written=body, unknowns=tuple(marks), marks=marks, line=line
    )


def solve(board: Board, goal: Goal, constraints: Sequence[Node]) -> Ending:
    board.section("First-order conditions")
    multipliers = tuple(new_multiplier(board) for _ in constraints)
    penalties = [mul(m, excess_of(c)) for m, c in zip(multipliers, constraints, strict=True)]
    full = lagrangian(board, goal, penalties, multipliers)
    held = replace(full, unknowns=goal.unknowns, held=multipliers)
    with board.supposing(*domain.interior(goal.domain)):
        slopes = differentiate(board, held)
        points = stationary_points(board, full, slopes, multipliers, constraints)
        if not points:
            raise Stuck("no point inside the domain satisfies the first-order conditions")
        list_points(board, full, points, slopes, len(points) == 1)
        board.section("Is it a {}?" if len(points) == 1 else "Which is the {}?", goal.kind)
        if points[1:]:
            with board.attempt([]):
                return _by_comparing(board, goal, points, constraints)
        for point in points:
            with board.attempt([]):
                _by_lagrangian(board, goal, held, point, slopes, len(points) == 1)
                return _unique(board, goal, full, point)
        if not points[1:]:
            with board.attempt([]):
                _along_constraints(board, goal, points[0], constraints)
                return _unique(board, goal, full, points[0])
        return _by_comparing(board, goal, points, constraints)


def _unique(board: Board, goal: Goal, full: Goal, point: Point) -> Ending:
    settle(board, full, point)
    own = {unknown: point[unknown] for unknown in goal.unknowns}
    compare.optimal_value(board, goal, own)
    return Ending("unique", [own], quantities=list(own.values()))


def _by_lagrangian(
    board: Board, goal: Goal, held: Goal, point: Point, slopes: Sequence[Step], is_only: bool
) -> None:
    """A point that optimises the Lagrangian everywhere also does so on the constraint."""
    signs = [rel(m, sign, ZERO) for m in held.held if (sign := board.sign(point[m])) in ("<", ">")]
    if not is_only:
        board.remark(
            say("Take the candidate with {}.", tuple(equal(m, point[m]) for m in held.held))
        )
    with board.supposing(*signs):
        shape = curvature.strictly(board, held, slopes)
    if not shape:
        raise Stuck("the Lagrangian is not strictly {}", goal.curved)
    is_plural = len(held.held) > 1
    words = say(
        "So, with the {} fixed at the solution, {}, and its stationary point beats every other. "
        "It equals {} wherever the {}, so {}.",
        "multipliers" if is_plural else "multiplier",
        shape,
        sym(goal.name),
        "constraints hold" if is_plural else "constraint holds",
        conclusion(goal),
    )
    if is_only:
        board.remark(words)
    else:
        board.conclude(goal.stating({u: point[u] for u in goal.unknowns}), "result", words, True)


def _along_constraints(board: Board, goal: Goal, point: Point, constraints: Sequence[Node]) -> None:
    reduced, _, left = substitution.reduce(board, goal, constraints)
    with board.supposing(*domain.interior(reduced.domain)):
        along = differentiate(board, reduced)
        board.require(joined("and", (equal(put(slope.right, point), ZERO) for slope in along)))
        shape = [] if left else curvature.strictly(board, reduced, along)
    if not shape:
        raise Stuck("the objective is not strictly {} along the constraints", goal.curved)
    board.remark(say("So {}, and {}.", shape, conclusion(goal)))


def _by_comparing(
    board: Board, goal: Goal, points: list[Point], constraints: Sequence[Node]
) -> Ending:
    """Where an optimum must exist and the constraint is smooth, it is one of the candidates."""
    level = excess_of(constraints[0])
    if constraints[1:] or goal.domain or any(unknown.args for unknown in goal.unknowns):
        raise Stuck("we could not show that a candidate is a {}", goal.kind)
    if far_away.grows(board, goal, level) or far_away.grows(board, goal, neg(level)):
        exists = say("The points that meet the constraint form a closed and bounded set")
    elif far_away.worsens(board, goal):
        exists = say("Far from the origin the objective gets worse without bound")
    else:
        raise Stuck("we could not show that a global {} exists", goal.kind)
    _require_smooth(board, goal, constraints[0])
    best, _ = compare.best_of(board, goal, [{u: p[u] for u in goal.unknowns} for p in points])
    because = say(
        "{}, so a global {} exists. The constraint's gradient is nowhere zero on it, "
        "so that {} is among the candidates",
        exists,
        goal.kind,
        goal.kind,
    )
    return compare.global_ending(board, goal, best, because)


def _require_smooth(board: Board, goal: Goal, constraint: Node) -> None:
    """Multipliers miss a point at which the gradient of the constraint vanishes."""
    level, provisos, is_smooth = excess_of(constraint), board.provisos[:], False
    with board.scratch():
        flat = [equal(derivative(board.algebra, level, u), ZERO) for u in goal.unknowns]
        step = board.given(joined("and", [*flat, constraint]), "case", [])
        equations = [Equation(formula, step) for formula in (*flat, constraint)]
        corners = Elimination(board, ()).solve(equations, list(goal.unknowns))
        is_smooth = not corners and board.provisos == provisos
    if not is_smooth:
        raise Stuck("the constraint may have a corner, where multipliers do not apply")
