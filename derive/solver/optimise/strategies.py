"""Choose a strategy from the shape of the objective. If one gets stuck, try the next."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from derive.notation.tree import Node, equal, size
from derive.solver.algebra.linearity import pushed
from derive.solver.algebra.terms import degree
from derive.solver.board import Board, Stuck
from derive.solver.derivation import say
from derive.solver.optimise import (
    compare,
    lagrange,
    matrices,
    one_unknown,
    pointwise,
    prepare,
    quadratic,
    several_unknowns,
)
from derive.solver.optimise.goal import Ending, Goal, explicit, head_of, put

Strategy = Callable[[Board, Goal], Ending]


def optimise(board: Board, goal: Goal, constraints: Sequence[Node] = ()) -> Ending:
    if goal.unknowns[0].kind == "call":
        return pointwise.solve(board, goal)
    names = {unknown.text for unknown in goal.unknowns}
    if prepare.is_product(board, goal, bool(constraints)):
        goal = prepare.take_logarithms(board, goal)
    is_vector = any(map(board.algebra.is_matrix, goal.unknowns))
    if not is_vector:
        goal = prepare.split_moments(board, goal)
    if degree(goal.body, names) > 2 and not is_vector:
        goal = prepare.split_sums(board, goal)
    return _first_that_works(board, goal, _strategies(board, goal, constraints))


def _strategies(board: Board, goal: Goal, constraints: Sequence[Node]) -> list[Strategy]:
    vectors = [unknown for unknown in goal.unknowns if board.algebra.is_matrix(unknown)]
    if vectors and (constraints or len(goal.unknowns) == 1):
        return [partial(matrices.solve, constraints=constraints)]
    if constraints:
        return [
            partial(lagrange.by_multipliers, constraints=constraints),
            partial(lagrange.by_substitution, constraints=constraints, optimise=optimise),
        ]
    if any(unknown.args for unknown in goal.unknowns):
        return [several_unknowns.by_curvature]
    found: list[Strategy] = (
        [quadratic.solve] if quadratic.is_quadratic(goal) and not vectors else []
    )
    if len(goal.unknowns) == 1:
        return [*found, one_unknown.solve]
    stages = [partial(_in_stages, first=block) for block in _blocks(goal, vectors)]
    if vectors or goal.body.has("sum"):
        return [*found, *stages, *([] if vectors else [several_unknowns.by_classifying])]
    is_polynomial = degree(goal.body, {unknown.text for unknown in goal.unknowns}) < float("inf")
    later = (
        [several_unknowns.by_classifying, *stages]
        if is_polynomial and not goal.domain
        else [*stages, several_unknowns.by_classifying]
    )
    return [*found, several_unknowns.by_curvature, *later]


def _first_that_works(board: Board, goal: Goal, strategies: list[Strategy]) -> Ending:
    """An ending that settles less than it might is kept in reserve, in case none does better."""
    failures: list[Stuck] = []
    reserve = None
    for strategy in strategies[:-1]:
        with board.attempt(failures):
            ending = strategy(board, goal)
            if ending.outcome != "local-only":
                return ending
            reserve = reserve or strategy
            raise Stuck("only a local optimum was shown")
    if reserve is None:
        # The last attempt stays on the board, so that the reader sees how far it got.
        return strategies[-1](board, goal)
    with board.attempt(failures):
        ending = strategies[-1](board, goal)
        if ending.outcome in ("unique", "several"):
            return ending
        raise Stuck("only a local optimum was shown")
    return reserve(board, goal)


def _blocks(goal: Goal, vectors: list[Node]) -> list[tuple[Node, ...]]:
    """Groups of unknowns to optimise first: those in which the objective is quadratic, then each alone."""
    if vectors:
        return [tuple(vectors)]
    block: tuple[Node, ...] = ()
    for unknown in goal.unknowns:
        if 0 < degree(goal.body, {u.text for u in (*block, unknown)}) <= 2:
            block = (*block, unknown)
    singles = [(unknown,) for unknown in goal.unknowns[:4]]
    return list(
        dict.fromkeys([block, *singles] if 0 < len(block) < len(goal.unknowns) else singles)
    )


def _in_stages(board: Board, goal: Goal, first: tuple[Node, ...]) -> Ending:
    """Optimise some unknowns for each value of the rest, and then optimise the rest."""
    rest = tuple(unknown for unknown in goal.unknowns if unknown not in first)
    if any(
        fact.names & {u.text for u in first} and fact.names & {u.text for u in rest}
        for fact in goal.domain
    ):
        raise Stuck("a bound ties the unknowns together")
    board.section("First {}, with {} held fixed", say("{}", first), say("{}", rest))
    own = tuple(fact for fact in goal.domain if fact.names & {u.text for u in first})
    inner = replace(goal, unknowns=first, held=(*goal.held, *rest), is_stage=True, domain=own)
    start = _first_that_works(board, inner, _strategies(board, inner, ()))
    if start.outcome != "unique":
        raise Stuck("there is no single best choice of the first unknowns")
    is_tied = any(value.names & {u.text for u in rest} for value in start.points[0].values())
    filled = put(
        goal.written if not is_tied else goal.body,
        explicit(goal, start.points[0]) if is_tied else {u: goal.marks[u] for u in first},
    )
    body = (
        min(filled, board.adviser.simplest(pushed(board.algebra, filled)), key=size)
        if is_tied
        else filled
    )
    board.section("Then {}", say("{}", rest))
    name = board.fresh("h", "G", "F", r"\phi", r"\psi").text
    marks = {unknown: mark for unknown, mark in goal.marks.items() if unknown not in first}
    head = head_of(name, list(marks))
    board.define(head, filled)
    line = board.show(
        equal(head, body),
        "profile",
        say(
            "Put that choice into {}. The best value of what remains is the best overall.",
            goal.line,
        ),
    )
    outer = replace(
        goal,
        name=name,
        body=body,
        written=body,
        unknowns=rest,
        marks=marks,
        line=line,
        is_stage=True,
        domain=tuple(f for f in goal.domain if f not in own),
    )
    finish = _first_that_works(board, outer, _strategies(board, outer, ()))
    if finish.outcome not in ("unique", "several"):
        raise Stuck("the remaining unknowns have no global optimum that we can show")
    points = []
    for point in finish.points:
        earlier = (
            {
                u: board.adviser.simplest(put(v, explicit(goal, point)))
                for u, v in explicit(goal, start.points[0]).items()
            }
            if is_tied
            else start.points[0]
        )
        points.append(earlier | point)
    return _together(board, goal, points, [*start.quantities, *finish.quantities])


def _together(
    board: Board, goal: Goal, points: list[dict[Node, Node]], quantities: list[Node]
) -> Ending:
    if goal.is_stage:
        return Ending("unique" if len(points) == 1 else "several", points, quantities)
    ending = compare.global_ending(board, goal, points, say("Each stage found the best choice"))
    return replace(ending, quantities=quantities)
