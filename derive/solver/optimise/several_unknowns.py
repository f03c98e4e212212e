"""Several unknowns: classify each stationary point, and decide which is global."""

from fractions import Fraction
from itertools import islice, product
from math import inf

from derive.notation.tree import (
    ZERO,
    Node,
    add,
    equal,
    extend,
    in_brackets,
    joined,
    matrix,
    mul,
    neg,
    num,
    power,
    rel,
)
from derive.solver.algebra.degree import degree
from derive.solver.board import Board
from derive.solver.derivation import Phrase, say
from derive.solver.optimise import compare, curvature, domain, far_away, hessian, numerical
from derive.solver.optimise.closed_form import NoClosedForm
from derive.solver.optimise.degenerate import change_along
from derive.solver.optimise.goal import Ending, Goal, Point, conclusion, put, settle
from derive.solver.optimise.gradient import differentiate
from derive.solver.optimise.stationary import by_inspection, list_points, stationary_points
from derive.solver.stuck import Stuck

_BENDS = (1, -1, Fraction(3, 2), 2, Fraction(1, 2))
_MOST_PATHS = 200


def by_curvature(board: Board, goal: Goal) -> Ending:
    """For an objective that is strictly convex, or concave, on a convex domain."""
    if not goal.is_stage:
        board.section("First-order conditions")
    with board.supposing(*domain.interior(goal.domain)):
        slopes, shape = differentiate(board, goal), Phrase()
        with board.scratch():
            shape = curvature.strictly(board, goal, slopes)
        if not shape:
            raise Stuck("we could not show that the objective is strictly {}", goal.curved)
        failures: list[Stuck] = []
        with board.attempt(failures):
            points = stationary_points(board, goal, slopes)
        if failures:
            if (point := by_inspection(board, goal, slopes)) is None:
                raise Stuck("we cannot solve the first-order conditions")
            points = [point]
        if len(points) != 1:
            raise Stuck("there is no stationary point inside the domain")
        reason = (
            "Trying simple values gives a point at which every derivative is zero."
            if failures
            else ""
        )
        list_points(board, goal, points, slopes, not goal.is_stage, reason)
        if not goal.is_stage:
            board.section("Is it a {}?", goal.kind)
        shape = curvature.strictly(board, goal, slopes)
    board.remark(say("So {}, and {}.", shape, conclusion(goal)))
    settle(board, goal, points[0])
    compare.optimal_value(board, goal, points[0])
    return Ending("unique", points, quantities=list(points[0].values()))


def by_classifying(board: Board, goal: Goal) -> Ending:
    board.section("First-order conditions")
    failures: list[Stuck] = []
    with board.supposing(*domain.interior(goal.domain)):
        slopes = differentiate(board, goal)
        with board.attempt(failures):
            points = stationary_points(board, goal, slopes)
        if failures and isinstance(failures[0], NoClosedForm) and not goal.is_stage:
            return numerical.no_closed_form(board, goal, slopes)
    if failures:
        return _valley(board, goal, failures[0])
    if any(fact.text in domain.STRICT for fact in goal.domain):
        raise Stuck(
            "the {} may lie on the boundary, which we search only for one unknown", goal.kind
        )
    if not points:
        board.remark(say("There is no stationary point, so there is **no {}**.", goal.kind))
        return Ending("no-optimum")
    list_points(board, goal, points, slopes, False)
    board.section("Classifying them" if points[1:] else f"Is it a {goal.kind}?")
    entries = hessian.second_derivatives(board, goal, slopes)
    board.show(
        equal(hessian.name_hessian(board, goal), entries), "hessian", [*hessian.again(slopes), "."]
    )
    kinds = [_classify(board, goal, entries, point) for point in points]
    candidates = [point for point, kind in zip(points, kinds) if kind is not False]
    if not candidates:
        template = (
            "Every local {} is a stationary point, so there is **no {}**, not even a local one."
        )
        board.remark(say(template, goal.kind, goal.kind))
        return Ending("no-optimum")
    best, value = compare.best_of(board, goal, candidates)
    if because := _why_global(board, goal, value):
        return compare.global_ending(board, goal, best, because)
    if any(kinds[points.index(point)] is None for point in best):
        raise Stuck("the Hessian is singular at a stationary point, and we could not classify it")
    return compare.local_ending(board, goal, best, value)


def _why_global(board: Board, goal: Goal, value: Node) -> Phrase:
    """Why no point does better than the best stationary one, if we can tell."""
    if compare.stays_worse(board, goal, value, (), strictly=False):
        return say("No point does better, and any that does as well is stationary")
    template = "Far from the origin {}, so a global {} exists, and it must be stationary"
    if not goal.domain and far_away.worsens(board, goal):
        return say(template, "the highest even powers outweigh every other term", goal.kind)
    if not goal.domain and board.sign(value) == goal.better and far_away.fades(board, goal):
        return say(template, "the objective tends to zero, which is worse", goal.kind)
    return []


def _classify(board: Board, goal: Goal, entries: Node, point: Point) -> bool | None:
    """Whether a stationary point is a local optimum of the kind sought; None if we cannot tell."""
    here = matrix([board.adviser.simplest(put(e, point)) for e in row.args] for row in entries.args)
    minors = hessian.leading_minors(board, here)
    signs = [board.sign(minor) for minor in minors]
    if signs[-1] not in ("<", ">", "="):
        raise Stuck("we cannot tell the sign of {}", minors[-1])
    place = say("At {}", equal(in_brackets(point), in_brackets(point.values())))
    claim = equal(Node("det", (here,)), minors[-1])
    if signs[-1] == "=":
        board.show(
            claim, "classify", [*place, " the Hessian is singular, so its test says nothing."]
        )
        return False if _has_way_out(board, goal, point) else None
    claim = extend(claim, signs[-1], ZERO)
    for sense, name, first in ((1, "minimum", ">"), (-1, "maximum", "<")):
        if signs == [(first, ">")[k % 2] for k in range(len(signs))]:
            earlier = [rel(minor, sign, ZERO) for minor, sign in zip(minors[:-1], signs)]
            reason = say(
                " the leading minors of the Hessian show that it is definite: a local {}.", name
            )
            board.show(joined("and", [*earlier, claim]), "classify", place + reason)
            return sense == goal.sense
    if not set(signs) <= {"<", ">", "="} and signs[1:] != ["<"]:
        raise Stuck("we cannot tell the signs of the Hessian's minors")
    board.show(
        claim, "classify", [*place, " the Hessian is invertible but not definite: a saddle."]
    )
    return False


def _has_way_out(board: Board, goal: Goal, point: Point) -> bool:
    """Show a line or parabola through the point along which the objective improves at once."""
    if degree(goal.body, goal.names) == inf:
        return False
    step = board.fresh("t", "s", "h")
    moves = [ZERO, step, neg(step), *(mul(num(bend), power(step, 2)) for bend in _BENDS)]
    for path in islice(product(moves, repeat=len(point)), 1, _MOST_PATHS):
        moved = {u: board.algebra.tidy(add(point[u], move)) for u, move in zip(point, path)}
        claim, powers = change_along(board, goal, point, moved, step)
        lowest = min(powers, default=Fraction())
        sign = board.sign(powers[lowest]) if powers else ""
        if sign == goal.better or (sign == goal.sign and lowest % 2):
            template = (
                "Along this path the lowest power of {} decides, and gives better values "
                "as close as we like: no {} here."
            )
            board.show(claim, "direction", say(template, step, goal.kind))
            return True
    return False


def _valley(board: Board, goal: Goal, failure: Stuck) -> Ending:
    """A square, plus a constant, that vanishes along a whole curve."""
    algebra = board.algebra
    terms = [t for t in algebra.terms(goal.written) if board.involves_unknowns(algebra.built(t))]
    if (
        len(terms) != 1
        or goal.domain
        or degree(goal.body, goal.names) == inf
        or goal.body.has("sum")
    ):
        raise failure
    varying, front = terms[0].part(board.involves_unknowns)
    is_square = board.sign(algebra.built(front)) == goal.sign and all(
        e % 2 == 0 for _, e in varying.factors
    )
    base = next((b for b, _ in varying.factors if _has_many_zeros(board, goal, b)), None)
    if not is_square or base is None:
        raise failure
    claim = rel(algebra.built(terms[0]), goal.weak, ZERO)
    board.show(claim, "bound", ["The only term that varies is a square."])
    template = "It is zero along the whole curve {}, so there are **infinitely many global {}s**."
    board.remark(say(template, rel(base, "=", ZERO), goal.optimiser))
    return Ending("infinitely-many")


def _has_many_zeros(board: Board, goal: Goal, polynomial: Node) -> bool:
    """It has, if it is linear in one of several unknowns, or takes both signs."""
    if any(degree(polynomial, {unknown.text}) == 1 for unknown in goal.unknowns):
        return True
    origin = dict.fromkeys(goal.unknowns, ZERO)
    points = (origin | {unknown: num(k)} for unknown in goal.unknowns for k in (0, 100, -100))
    return {"<", ">"} <= {board.sign(put(polynomial, point)) for point in points}
