"""Several unknowns: find every stationary point, classify each, and decide which is global."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cmp_to_key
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
    num,
    power,
    rel,
    sub,
    sym,
)
from derive.solver.algebra.linearity import flattened
from derive.solver.algebra.terms import degree
from derive.solver.board import Board, Stuck
from derive.solver.derivation import Phrase, Step, say
from derive.solver.optimise import compare, curvature, domain, far_away, hessian, numerical
from derive.solver.optimise.elimination import Elimination
from derive.solver.optimise.goal import Ending, Equation, Goal, Point, conclusion, put, settle
from derive.solver.optimise.gradient import differentiate
from derive.solver.optimise.roots import NoClosedForm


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
    board: Board, goal: Goal, points: list[Point], slopes: Sequence[Step], boxed: bool
) -> None:
    """The cases above cover every solution, so this only gathers them, and checks each."""
    formula = goal.listing(points)
    reason = (
        "Substitute back."
        if len(points) == 1
        else "Substitute back. These are all the stationary points."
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
        points = stationary_points(board, goal, slopes)
        if len(points) != 1:
            raise Stuck("there is no stationary point inside the domain")
        list_points(board, goal, points, slopes, not goal.is_stage)
        if not goal.is_stage:
            board.section("Is it a {}?", [goal.kind])
        board.remark(
            say("So {}, and {}.", curvature.strictly(board, goal, slopes), conclusion(goal))
        )
    settle(board, goal, points[0])
    compare.optimal_value(board, goal, points[0])
    return Ending("unique", points, quantities=list(points[0].values()))


def by_classifying(board: Board, goal: Goal) -> Ending:
    board.section("First-order conditions")
    slopes = differentiate(board, goal)
    failures: list[Stuck] = []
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
    symbol, entries = (
        hessian.name_hessian(board, goal),
        hessian.second_derivatives(board, goal, slopes),
    )
    board.show(equal(symbol, entries), "hessian", [*hessian.again(slopes), "."])
    kinds = [_classify(board, goal, entries, point) for point in points]
    candidates = [point for point, kind in zip(points, kinds, strict=True) if kind is not False]
    if not candidates:
        board.remark(
            say(
                "Every local {} is a stationary point, so there is **no {}**, not even a local one.",
                goal.kind,
                goal.kind,
            )
        )
        return Ending("no-optimum")
    best, value = compare.best_of(board, goal, candidates)
    if compare.stays_worse(board, goal, value, (), strictly=False):
        return compare.global_ending(
            board, goal, best, say("No point does better, and any that does as well is stationary")
        )
    if limit := _far_field(board, goal, value):
        because = say(
            "Far from the origin {}, so a global {} exists, and it must be stationary",
            limit,
            goal.kind,
        )
        return compare.global_ending(board, goal, best, because)
    if any(kinds[points.index(point)] is None for point in best):
        raise Stuck("the Hessian is singular at a stationary point, and we could not classify it")
    return compare.local_ending(board, goal, best, value)


def _classify(board: Board, goal: Goal, entries: Node, point: Point) -> bool | None:
    """Whether a stationary point is a local optimum of the kind sought, or None if we cannot tell."""
    here = matrix(
        [board.adviser.simplest(put(entry, point)) for entry in row.args] for row in entries.args
    )
    minors = hessian.leading_minors(board, here)
    signs = [board.sign(minor) for minor in minors]
    place = say("At {}", equal(in_brackets(point), in_brackets(point.values())))
    claim = (
        extend(equal(Node("det", (here,)), minors[-1]), signs[-1], ZERO)
        if signs[-1] in ("<", ">")
        else equal(Node("det", (here,)), minors[-1])
    )
    for sense, name in ((1, "minimum"), (-1, "maximum")):
        if signs == ["<" if sense < 0 and k % 2 == 0 else ">" for k in range(len(signs))]:
            earlier = [
                rel(minor, sign, ZERO) for minor, sign in zip(minors[:-1], signs, strict=False)
            ]
            board.show(
                joined("and", [*earlier, claim]),
                "classify",
                place
                + say(
                    " the leading minors of the Hessian show that it is definite: a local {}.", name
                ),
            )
            return sense == goal.sense
    if (
        all(sign in ("<", ">", "=") for sign in signs)
        and signs[-1] != "="
        or signs == [signs[0], "<"]
    ):
        board.show(
            claim, "classify", place + say(" the Hessian is invertible but not definite: a saddle.")
        )
        return False
    if signs[-1] != "=":
        raise Stuck("we cannot tell the sign of {}", minors[-1])
    board.show(
        claim, "classify", place + say(" the Hessian is singular, so its test says nothing.")
    )
    return False if _has_way_out(board, goal, point) else None


def _has_way_out(board: Board, goal: Goal, point: Point) -> bool:
    """Show a line or parabola through the point along which the objective improves at once."""
    algebra, step = board.algebra, sym(next(name for name in "tsh" if name not in goal.body.names))
    if degree(goal.body, goal.names) == inf:
        return False
    moves = [
        ZERO,
        step,
        Node("neg", (step,)),
        *(mul(num(Fraction(c)), power(step, 2)) for c in (1, -1, "3/2", 2, "1/2")),
    ]
    for path in islice(product(moves, repeat=len(point)), 1, 400):
        moved = {u: algebra.tidy(add(point[u], move)) for u, move in zip(point, path, strict=True)}
        change = flattened(algebra, sub(put(goal.body, moved), put(goal.body, point)))
        groups = dict(
            sorted(
                algebra.by_factor(change, lambda base: base == step).items(),
                key=lambda g: sum(e for _, e in g[0].factors),
            )
        )
        first = next((part for part in groups if part.factors), None)
        sign = board.sign(algebra.build(groups[first])) if first else ""
        if first and (
            sign == "<>"[goal.sense < 0] or (sign == goal.sign and first.factors[0][1] % 2)
        ):
            board.declare(step)
            formula = equal(
                sub(put(goal.head, moved), put(goal.head, point)),
                algebra.build(algebra.regrouped(groups)),
            )
            board.show(
                formula,
                "direction",
                say(
                    "Along this path the lowest power of {} decides, and gives better values as "
                    "close as we like: no {} here.",
                    step,
                    goal.kind,
                ),
            )
            return True
    return False


def _far_field(board: Board, goal: Goal, value: Node) -> str:
    """Why no point far away does as well as a value, if we can tell."""
    if not goal.domain and far_away.worsens(board, goal):
        return "the highest even powers outweigh every other term"
    if (
        not goal.domain
        and board.sign(value) == "<>"[goal.sense < 0]
        and far_away.fades(board, goal)
    ):
        return "the objective tends to zero, which is worse"
    return ""


def _valley(board: Board, goal: Goal, failure: Stuck) -> Ending:
    """A square, plus a constant, that vanishes along a whole curve."""
    algebra = board.algebra
    terms = [
        term for term in algebra.terms(goal.written) if board.involves_unknowns(algebra.built(term))
    ]
    varying, front = terms[0].part(board.involves_unknowns)
    if (
        len(terms) > 1
        or degree(goal.body, goal.names) == inf
        or goal.body.has("sum")
        or goal.domain
        or board.sign(algebra.built(front)) != goal.sign
        or any(e % 2 or e < 0 for _, e in varying.factors)
    ):
        raise failure
    base = varying.factors[0][0]
    if not any(degree(base, {u.text}) == 1 for u in goal.unknowns) and not _changes_sign(
        board, goal, base
    ):
        raise failure
    board.show(
        rel(algebra.built(terms[0]), goal.weak, ZERO),
        "bound",
        ["The only term that varies is a square."],
    )
    board.remark(
        say(
            "It is zero along the whole curve {}, so there are **infinitely many global {}s**.",
            rel(base, "=", ZERO),
            goal.optimiser,
        )
    )
    return Ending("infinitely-many")


def _changes_sign(board: Board, goal: Goal, node: Node) -> bool:
    """A polynomial in several unknowns that takes both signs has infinitely many zeros."""
    points = (
        dict.fromkeys(goal.unknowns, ZERO) | {u: num(k)}
        for u in goal.unknowns
        for k in (0, 100, -100)
    )
    return {"<", ">"} <= {board.sign(put(node, point)) for point in points}
