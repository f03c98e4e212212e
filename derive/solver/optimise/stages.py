"""Optimise some unknowns for each value of the rest, and then optimise the rest."""

from collections.abc import Callable
from dataclasses import replace

from derive.notation.tree import Node, add, equal, size, sym
from derive.solver.algebra.degree import degree
from derive.solver.algebra.linearity import pushed
from derive.solver.board import Board
from derive.solver.derivation import say
from derive.solver.optimise import compare
from derive.solver.optimise.goal import Ending, Goal, Point, explicit, head_of, put
from derive.solver.stuck import Stuck

_MOST_SINGLES = 4


def blocks(goal: Goal) -> list[tuple[Node, ...]]:
    """What to optimise first: the unknowns in which the objective is quadratic, then each alone."""
    block: tuple[Node, ...] = ()
    for unknown in goal.unknowns:
        if 0 < degree(goal.body, {u.text for u in (*block, unknown)}) <= 2:
            block = (*block, unknown)
    singles: list[tuple[Node, ...]] = [(unknown,) for unknown in goal.unknowns[:_MOST_SINGLES]]
    return (
        [block, *singles]
        if 1 < len(block) < len(goal.unknowns)
        else sorted(singles, key=block.__ne__)
    )


def solve(
    board: Board, goal: Goal, first: tuple[Node, ...], optimise: Callable[[Board, Goal], Ending]
) -> Ending:
    rest = tuple(unknown for unknown in goal.unknowns if unknown not in first)
    inner = replace(goal, unknowns=first, held=(*goal.held, *rest), is_stage=True)
    inner = replace(inner, domain=tuple(fact for fact in goal.domain if fact.names & inner.names))
    if any(unknown.text in fact.names for fact in inner.domain for unknown in rest):
        raise Stuck("a bound ties the unknowns together")
    board.section("First {}, with {} held fixed", first, rest)
    start = optimise(board, inner)
    if start.outcome != "unique":
        raise Stuck("there is no single best choice of {}", first)
    board.section("Then {}", rest)
    outer = _profile(board, goal, inner, start)
    finish = optimise(board, outer)
    if finish.outcome == "no-optimum" and degree(goal.body, inner.names) == 2 and not inner.domain:
        template = "A local {} of {} would give one of {}, so it has none either."
        board.remark(say(template, goal.kind, sym(goal.name), sym(outer.name)))
        return finish
    if finish.outcome not in ("unique", "several"):
        raise Stuck("the remaining unknowns have no global optimum that we can show")
    points = [
        _completed(board, goal, start.points[0], p, not finish.points[1:]) for p in finish.points
    ]
    quantities = [*start.quantities, *finish.quantities]
    if goal.is_stage:
        return Ending(finish.outcome, points, quantities)
    ending = compare.global_ending(board, goal, points, say("Each stage found the best choice"))
    return replace(ending, quantities=quantities)


def _is_tied(point: Point, held: tuple[Node, ...]) -> bool:
    return any(unknown.text in value.names for value in point.values() for unknown in held)


def _shortest(board: Board, node: Node) -> Node:
    """Logarithms stay out of a common denominator, which would only lengthen the derivative."""
    algebra, adviser = board.algebra, board.adviser
    parts = [algebra.built(term) for term in algebra.terms(pushed(algebra, node))]
    logs = [part for part in parts if any(own.text == "log" for own in part.walk())]
    rest = adviser.simplest(add(*(part for part in parts if part not in logs)))
    return min(node, algebra.tidy(add(adviser.termwise(add(*logs)), rest)), key=size)


def _profile(board: Board, goal: Goal, inner: Goal, start: Ending) -> Goal:
    """The objective in the remaining unknowns, with the first ones chosen as well as can be."""
    if _is_tied(start.points[0], inner.held):
        filled = put(goal.body, explicit(goal, start.points[0]))
        body = start.value or _shortest(board, filled)
    elif not any(value.names for value in start.points[0].values()):
        filled = put(goal.body, start.points[0])
        body = _shortest(board, filled)
    else:
        filled = body = inner.marked(goal.written)
    name = board.fresh("h", "G", "F", r"\phi", r"\psi").text
    marks = {unknown: mark for unknown, mark in goal.marks.items() if unknown not in inner.unknowns}
    head = head_of(name, list(marks))
    board.define(head, filled)
    reason = say(
        "Put that choice into {}. The best value of what remains is the best overall.", goal.line
    )
    return replace(
        goal,
        name=name,
        body=body,
        written=body,
        unknowns=tuple(unknown for unknown in goal.unknowns if unknown in marks),
        marks=marks,
        line=board.show(equal(head, body), "profile", reason),
        is_stage=True,
        domain=tuple(fact for fact in goal.domain if fact not in inner.domain),
    )


def _completed(board: Board, goal: Goal, start: Point, finish: Point, is_only: bool) -> Point:
    """The first unknowns at the optimum of the rest: written out, unless that is the longer way."""
    if not _is_tied(start, tuple(finish)):
        return start | finish
    marked = {u: put(v, {other: goal.marks[other] for other in finish}) for u, v in start.items()}
    if any(map(board.algebra.is_matrix, goal.unknowns)):
        return finish | marked
    filled = explicit(goal, finish | marked)
    written = {unknown: board.adviser.simplest(filled[unknown]) for unknown in start}
    is_long = sum(map(size, written.values())) > 2 * sum(map(size, marked.values()))
    return finish | marked if is_only and is_long else written | finish
