"""Equality constraints: by multipliers, or by using a constraint to remove an unknown."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from derive.notation.tree import (
    ZERO,
    Node,
    add,
    equal,
    joined,
    matrix,
    mul,
    neg,
    rel,
    size,
    summands,
    sym,
)
from derive.solver.algebra.calculus import derivative
from derive.solver.algebra.linearity import flattened
from derive.solver.algebra.terms import degree
from derive.solver.board import Board, Stuck
from derive.solver.derivation import Step, say
from derive.solver.optimise import compare, domain, hessian
from derive.solver.optimise.elimination import excess_of
from derive.solver.optimise.goal import (
    Ending,
    Goal,
    Point,
    conclusion,
    explicit,
    head_of,
    put,
    settle,
)
from derive.solver.optimise.gradient import differentiate
from derive.solver.optimise.roots import Roots, factors_of
from derive.solver.optimise.several_unknowns import list_points, stationary_points


def with_optimum(board: Board, unknown: Node) -> Node:
    """Declare the symbol for a multiplier's optimal value."""
    mark = sym(unknown.text + "^{*}")
    board.declare(mark, board.context.shapes.get(unknown.text, ("1", "1")))
    board.variables |= {unknown.text, mark.text}
    return mark


def lagrangian(
    board: Board, goal: Goal, penalties: Sequence[Node], multipliers: Sequence[Node]
) -> Goal:
    name = board.fresh(r"\mathcal{L}", r"\Lambda").text
    marks = {
        **goal.marks,
        **{multiplier: with_optimum(board, multiplier) for multiplier in multipliers},
    }
    body = add(*summands(goal.body), *map(neg, penalties))
    head = head_of(name, list(marks))
    board.define(head, body)
    reason = say(
        "The Lagrangian, with the multiplier{} {}.",
        "s" * (len(multipliers) > 1),
        tuple(multipliers),
    )
    line = board.given(equal(head, body), "lagrangian", reason)
    return replace(
        goal, name=name, body=body, written=body, unknowns=tuple(marks), marks=marks, line=line
    )


def by_multipliers(board: Board, goal: Goal, constraints: Sequence[Node]) -> Ending:
    board.section("First-order conditions")
    multipliers = [board.fresh(r"\lambda", r"\mu", r"\nu", r"\eta", r"\kappa") for _ in constraints]
    full = lagrangian(
        board,
        goal,
        [mul(m, excess_of(c)) for m, c in zip(multipliers, constraints, strict=True)],
        multipliers,
    )
    with board.supposing(*domain.interior(goal.domain)):
        slopes = differentiate(
            board, replace(full, unknowns=goal.unknowns, held=tuple(multipliers))
        )
        points = stationary_points(board, full, slopes, multipliers, constraints)
        if not points:
            raise Stuck("no point inside the domain satisfies the first-order conditions")
        list_points(board, full, points, slopes, len(points) == 1)
        board.section("Is it a {}?" if len(points) == 1 else "Which is the {}?", [goal.kind])
        failures: list[Stuck] = []
        arguments = (_by_lagrangian, _along_constraints) if len(points) == 1 else ()
        for argument in arguments:
            with board.attempt(failures):
                argument(board, goal, full, points[0], slopes, constraints)
                settle(board, full, points[0])
                point = {unknown: points[0][unknown] for unknown in goal.unknowns}
                compare.optimal_value(board, goal, point)
                return Ending("unique", [point], quantities=list(point.values()))
    return _by_comparing(board, goal, points, constraints)


def _by_lagrangian(
    board: Board,
    goal: Goal,
    full: Goal,
    point: Point,
    slopes: Sequence[Step],
    constraints: Sequence[Node],
) -> None:
    multipliers = tuple(u for u in full.unknowns if u not in goal.unknowns)
    signs = [
        rel(m, sign, ZERO) for m in multipliers if (sign := board.sign(point[m])) in ("<", ">")
    ]
    is_separate = not any(u.args for u in goal.unknowns) or not any(
        node.kind == "sum" and board.involves_unknowns(node)
        for slope in slopes
        for node in slope.right.walk()
    )
    with board.supposing(*signs):
        if not (
            is_separate
            and domain.is_convex(board, goal)
            and hessian.is_curved(
                board, replace(full, unknowns=goal.unknowns, held=multipliers), slopes
            )
        ):
            raise Stuck("the Lagrangian is not strictly {}", goal.curved)
    board.remark(
        say(
            "So, with the multiplier{} fixed at the solution, {} is strictly {} and its stationary point beats every other. It equals {} wherever the constraint{} hold{}, so {}.",
            "s" * (len(multipliers) > 1),
            sym(full.name),
            goal.curved,
            sym(goal.name),
            "s" * (len(constraints) > 1),
            "s" * (len(constraints) == 1),
            conclusion(goal),
        )
    )


def _along_constraints(
    board: Board,
    goal: Goal,
    full: Goal,
    point: Point,
    slopes: Sequence[Step],
    constraints: Sequence[Node],
) -> None:
    reduced, _ = reduce(board, goal, constraints)
    with board.supposing(*domain.interior(reduced.domain)):
        along = differentiate(board, reduced)
        board.require(joined("and", (equal(put(slope.right, point), ZERO) for slope in along)))
        if not (domain.is_convex(board, reduced) and hessian.is_curved(board, reduced, along)):
            raise Stuck("the objective is not strictly {} along the constraints", goal.curved)
    board.remark(
        say(
            "So the objective is strictly {} along the constraint, and {}.",
            goal.curved,
            conclusion(goal),
        )
    )


def reduce(board: Board, goal: Goal, constraints: Sequence[Node]) -> tuple[Goal, Point]:
    """The problem in fewer unknowns, and the formula for each that was removed."""
    removed: Point = {}
    for written in constraints:
        constraint = put(written, removed)
        unknown, value = _isolate(
            board, goal, constraint, [u for u in goal.unknowns if u not in removed]
        )
        board.show(
            equal(unknown, value),
            "isolate",
            say("Solve the constraint for {}.", unknown),
            [constraint],
        )
        removed = {
            u: board.adviser.simplest(put(v, {unknown: value})) for u, v in removed.items()
        } | {unknown: value}
    unknowns = tuple(u for u in goal.unknowns if u not in removed)
    if not unknowns:
        raise Stuck("the constraints leave nothing to choose")
    facts = [put(fact, removed) for fact in goal.domain]
    kept = [fact for fact in goal.domain if not any(u.text in fact.names for u in removed)]
    with board.supposing(*kept):
        added = [fact for fact in facts if fact not in kept and not board.proves(fact)]
    name = board.fresh("h", "F", "G", r"\phi").text
    head, raw = head_of(name, unknowns), put(goal.body, removed)
    board.define(head, raw)
    board.assume(*added)
    body = min(raw, board.adviser.simplest(raw), key=size)
    line = board.show(
        equal(head, raw, body),
        "substitute",
        say("Put this into {}, which leaves no constraint.", goal.line),
    )
    marks = {unknown: goal.marks[unknown] for unknown in unknowns}
    return replace(
        goal,
        name=name,
        body=body,
        written=body,
        unknowns=unknowns,
        marks=marks,
        domain=(*kept, *added),
        line=line,
    ), removed


def _isolate(board: Board, goal: Goal, constraint: Node, unknowns: list[Node]) -> tuple[Node, Node]:
    critical = factors_of(board, excess_of(constraint))[1]
    for unknown in sorted(
        reversed(unknowns), key=lambda u: degree(excess_of(constraint), {u.text}) != 1
    ):
        if len(critical) == 1 and unknown.text in critical[0][0].names and not unknown.args:
            with board.attempt([]):
                finder = Roots(board, unknown)
                roots = finder.of(critical[0][0])
                if len(roots) == 1 and not finder.implied:
                    board.provide(*finder.assumed)
                    return unknown, roots[0]
    raise Stuck("we cannot solve the constraint {} for one unknown", constraint)


def by_substitution(
    board: Board, goal: Goal, constraints: Sequence[Node], optimise: Callable[[Board, Goal], Ending]
) -> Ending:
    board.section("Using the constraint")
    reduced, removed = reduce(board, goal, constraints)
    ending = optimise(board, reduced)
    if ending.outcome == "no-closed-form":
        return replace(ending, points=[{u: goal.marked(value) for u, value in removed.items()}])
    points = [
        point
        | {u: board.adviser.simplest(put(v, explicit(reduced, point))) for u, v in removed.items()}
        for point in ending.points
    ]
    if points:
        formula = goal.listing([{u: point[u] for u in removed} for point in points])
        premises = [equal(goal.marks[u], goal.marked(v)) for u, v in removed.items()]
        if points[1:]:
            board.conclude(
                formula,
                "back-substitute",
                ["The constraint gives the rest, in the same order."],
                boxed=True,
            )
        else:
            board.show(
                formula, "back-substitute", ["The constraint gives the rest."], premises, boxed=True
            )
            settle(board, goal, {u: points[0][u] for u in removed})
    return Ending(
        ending.outcome, points, quantities=[v for point in points for v in point.values()]
    )


def _by_comparing(
    board: Board, goal: Goal, points: list[Point], constraints: Sequence[Node]
) -> Ending:
    """On an ellipse or a sphere an optimum exists, and it is one of the candidates."""
    algebra, names = board.algebra, {unknown.text for unknown in goal.unknowns}
    level = excess_of(constraints[0])
    if len(constraints) > 1 or degree(level, names) != 2 or any(u.args for u in goal.unknowns):
        raise Stuck("we could not show that a candidate is a {}", goal.kind)
    groups = algebra.by_factor(flattened(algebra, level), board.involves_unknowns)
    constant = next(
        (algebra.build(rest) for part, rest in groups.items() if not part.factors), ZERO
    )
    entries = matrix(
        [derivative(algebra, derivative(algebra, level, u), v) for v in goal.unknowns]
        for u in goal.unknowns
    )
    if (
        goal.domain
        or board.sign(constant) not in ("<", ">")
        or not board.proves(
            rel(entries, r"\succ" if board.sign(constant) == "<" else r"\prec", ZERO)
        )
    ):
        raise Stuck("we could not show that a candidate is a {}", goal.kind)
    best, _ = compare.best_of(
        board, goal, [{u: point[u] for u in goal.unknowns} for point in points]
    )
    because = say(
        "The constraint is a smooth curve or surface that is closed and bounded, so a global {} exists and is one of the candidates",
        goal.kind,
    )
    return compare.global_ending(board, goal, best, because)
