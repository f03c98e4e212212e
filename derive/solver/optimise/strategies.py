"""Choose a strategy from the shape of the objective. If one gets stuck, try the next."""

from collections.abc import Callable, Sequence
from functools import partial
from math import inf

from derive.notation.tree import Node
from derive.solver.algebra.degree import degree
from derive.solver.board import Board, State
from derive.solver.optimise import (
    inner_products,
    lagrange,
    matrices,
    one_unknown,
    pointwise,
    prepare,
    quadratic,
    several_unknowns,
    stacking,
    stages,
    substitution,
    vector_constraints,
)
from derive.solver.optimise.goal import Ending, Goal
from derive.solver.optimise.linear import WIDEST_MATRIX
from derive.solver.stuck import Stuck

Strategy = Callable[[Board, Goal], Ending]


def optimise(board: Board, goal: Goal, constraints: Sequence[Node] = ()) -> Ending:
    if any(unknown.kind == "call" for unknown in goal.unknowns):
        return pointwise.solve(board, goal, constraints)
    if prepare.is_product(board, goal, bool(constraints)):
        goal = prepare.take_logarithms(board, goal)
    if not _vectors(board, goal):
        goal = prepare.split_moments(board, goal)
        if degree(goal.body, goal.names) > 2:
            goal = prepare.split_sums(board, goal)
    return _solve(board, goal, constraints)


def _vectors(board: Board, goal: Goal) -> list[Node]:
    return [unknown for unknown in goal.unknowns if board.algebra.is_matrix(unknown)]


def _solve(board: Board, goal: Goal, constraints: Sequence[Node] = ()) -> Ending:
    if _vectors(board, goal):
        return _first_that_works(board, goal, _for_vectors(board, goal, constraints))
    goal = inner_products.named(board, goal)
    return _first_that_works(board, goal, _for_numbers(goal, constraints))


def _for_vectors(board: Board, goal: Goal, constraints: Sequence[Node]) -> list[Strategy]:
    if constraints:
        return [partial(vector_constraints.solve, constraints=constraints)]
    if len(goal.unknowns) > 1:
        return [partial(stages.solve, first=(_vectors(board, goal)[0],), optimise=_solve)]
    is_quadratic = degree(goal.body, goal.names) <= 2
    return [matrices.solve if is_quadratic else inner_products.no_closed_form]


def _for_numbers(goal: Goal, constraints: Sequence[Node]) -> list[Strategy]:
    by_multipliers = partial(lagrange.solve, constraints=constraints)
    if any(unknown.args for unknown in goal.unknowns):
        return [by_multipliers if constraints else several_unknowns.by_curvature]
    if constraints:
        return [
            by_multipliers,
            partial(substitution.solve, constraints=constraints, optimise=optimise),
        ]
    order = degree(goal.body, goal.names)
    linear: list[Strategy] = [quadratic.solve] if order == 2 else []
    if linear and len(goal.unknowns) > WIDEST_MATRIX:
        return [stacking.solve, *linear]
    if len(goal.unknowns) == 1:
        return [*linear, one_unknown.solve]
    staged = [partial(stages.solve, first=block, optimise=_solve) for block in stages.blocks(goal)]
    if goal.body.has("sum"):
        return [*linear, *staged, several_unknowns.by_classifying]
    if order < inf and not goal.domain:
        return [*linear, several_unknowns.by_curvature, several_unknowns.by_classifying, *staged]
    return [*linear, several_unknowns.by_curvature, *staged, several_unknowns.by_classifying]


def _first_that_works(board: Board, goal: Goal, strategies: list[Strategy]) -> Ending:
    """An ending that settles less than it might is kept in reserve, in case none does better."""
    if len(strategies) == 1:
        return strategies[0](board, goal)
    for strategy in strategies if board.slip else ():
        # A slip belongs in the derivation that works, not in an earlier attempt.
        is_working = False
        with board.rehearsal():
            is_working = strategy(board, goal).outcome != "local-only"
        if is_working:
            return strategy(board, goal)
    attempts: list[tuple[State, Ending | Stuck]] = []
    for strategy in strategies:
        failures: list[Stuck] = []
        with board.attempt(failures):
            try:
                ending = strategy(board, goal)
            finally:
                state = board.snapshot()
            if ending.outcome != "local-only":
                return ending
            attempts.append((state, ending))
            raise Stuck("only a local optimum was shown")
        attempts.append((state, failures[0]))
    # Failing that, the longest attempt stays on the board, so that the reader sees how far it got.
    state, result = max(
        attempts[::-1], key=lambda pair: (isinstance(pair[1], Ending), pair[0].steps)
    )
    board.restore(state)
    if isinstance(result, Stuck):
        raise result
    return result
