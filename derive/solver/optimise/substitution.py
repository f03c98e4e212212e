"""Use each equality constraint to remove an unknown."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from derive.notation.tree import Node, equal, size
from derive.solver.algebra.degree import degree
from derive.solver.board import Board
from derive.solver.derivation import Step, say
from derive.solver.optimise.domain import plainest
from derive.solver.optimise.elimination import excess_of
from derive.solver.optimise.goal import Ending, Goal, Point, explicit, head_of, put, settle
from derive.solver.optimise.roots import Roots, factors_of
from derive.solver.optimise.wording import if_provided
from derive.solver.stuck import Stuck


class Reduced(NamedTuple):
    goal: Goal
    removed: Point  # The formula for each unknown that was removed.
    constraints: list[Node]  # Those that could not be solved for an unknown.


def reduce(board: Board, goal: Goal, constraints: Sequence[Node]) -> Reduced:
    removed: Point = {}
    facts, left = list(goal.domain), []
    for constraint in constraints:
        free = [unknown for unknown in goal.unknowns if unknown not in removed]
        if board.proves(put(constraint, removed)):
            board.remark(say("The constraint {} now holds by itself.", constraint))
            continue
        found = _isolate(board, put(constraint, removed), free)
        if found is None:
            left.append(constraint)
            continue
        step, implied = found
        change = {step.left: step.right}
        removed = {u: board.adviser.simplest(put(v, change)) for u, v in removed.items()} | change
        facts += implied
    if not removed:
        raise Stuck("we cannot solve the constraint {} for one unknown", constraints[0])
    marks = {unknown: goal.marks[unknown] for unknown in goal.unknowns if unknown not in removed}
    if not marks:
        raise Stuck("the constraints leave nothing to choose")
    kept = [fact for fact in goal.domain if not any(u.text in fact.names for u in removed)]
    moved = [put(fact, removed) for fact in facts if fact not in kept]
    added = [new for fact in moved if not board.is_evident(fact) for new in _as_bounds(board, fact)]
    name = board.fresh("h", "F", "G", r"\phi").text
    head, raw = head_of(name, tuple(marks)), put(goal.body, removed)
    board.define(head, raw)
    board.assume(*added)
    body = min(board.algebra.tidy(raw), board.adviser.termwise(raw), key=size)
    is_same = board.algebra.terms(raw) == board.algebra.terms(body)
    claim = equal(head, body) if is_same else equal(head, raw, body)
    line = board.show(claim, "substitute", say("Put this into {}.", goal.line))
    reduced = replace(goal, name=name, body=body, written=body, unknowns=tuple(marks), marks=marks)
    reduced = replace(reduced, domain=(*kept, *added), line=line)
    return Reduced(reduced, removed, [put(constraint, removed) for constraint in left])


def _as_bounds(board: Board, fact: Node) -> list[Node]:
    """A bound on a removed unknown, without the factors whose sign is known."""
    plain = plainest(board, excess_of(fact), fact.text)
    return [] if board.is_evident(plain) else [plain]


def _isolate(
    board: Board, constraint: Node, unknowns: list[Node]
) -> tuple[Step, list[Node]] | None:
    """The step that solves a constraint for one unknown, and the divisors that it rules out."""
    level = excess_of(constraint)
    critical = factors_of(board, level)[1]
    if len(critical) != 1:
        return None
    for unknown in sorted(unknowns, key=lambda u: degree(level, {u.text}) == 1)[::-1]:
        with board.attempt([]):
            finder = Roots(board, unknown)
            roots = finder.of(critical[0][0])
            if len(roots) == 1 and all(fact.text == r"\ne" for fact in finder.implied):
                board.provide(*finder.assumed)
                reason = say("Solve the constraint for {}{}.", unknown, if_provided(finder.assumed))
                step = board.show(equal(unknown, roots[0]), "isolate", reason, [constraint])
                return step, finder.implied
    return None


def solve(
    board: Board,
    goal: Goal,
    constraints: Sequence[Node],
    optimise: Callable[[Board, Goal, Sequence[Node]], Ending],
) -> Ending:
    board.section("Using the constraint" + "s" * (len(constraints) > 1))
    reduced, removed, left = reduce(board, goal, constraints)
    ending = optimise(board, reduced, left)
    if ending.outcome == "no-closed-form":
        return replace(ending, points=[{u: goal.marked(value) for u, value in removed.items()}])
    rests = [
        {u: board.adviser.simplest(put(v, explicit(reduced, point))) for u, v in removed.items()}
        for point in ending.points
    ]
    points = [point | rest for point, rest in zip(ending.points, rests)]
    reason = say("The constraint gives the rest.")
    if len(points) > 1:
        board.conclude(goal.listing(points), "back-substitute", reason, boxed=True)
    elif points:
        premises = [equal(goal.marks[u], goal.marked(v)) for u, v in removed.items()]
        board.show(goal.listing(rests), "back-substitute", reason, premises, boxed=True)
        settle(board, goal, rests[0])
    return Ending(ending.outcome, points, [value for point in points for value in point.values()])
