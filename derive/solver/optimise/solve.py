"""Solve an optimisation problem: in general first, and then on the data."""

from contextlib import suppress

from derive.kernel.concrete.instance import Data
from derive.kernel.data import Calculator
from derive.kernel.setting import ORDER
from derive.notation.tree import Node, listed, unique
from derive.solver.board import Board, Finished, Slip
from derive.solver.derivation import Derivation, Step, Strong, say
from derive.solver.input.problem import Problem
from derive.solver.optimise import on_data, opening
from derive.solver.optimise.example import Example
from derive.solver.optimise.goal import Ending, Goal
from derive.solver.optimise.strategies import optimise
from derive.solver.squares import as_symbol, unsquared
from derive.solver.stuck import FAILURES, Stuck, as_stuck


def solve(problem: Problem, slip: Slip | None = None) -> Derivation:
    board = Board(problem, slip)
    goal, constraints = opening.state(board)
    example = Example(board, Calculator(problem.data or Data()))
    on_data.check_assumptions(example)
    statement = opening.statement(board, goal, constraints)
    general = ending = Ending("undecided")
    values: list[on_data.Values] = []
    provisos = board.provisos
    try:
        with suppress(Finished):
            general = _in_general(board, goal, constraints)
            provisos = board.provisos[:]
            ending, values = on_data.work(example, goal, constraints, general)
    except FAILURES as failure:
        if general.outcome == "undecided":
            board.unbox()
        board.remark(say("**Undecided**: {}.", as_stuck(failure).reason))
    unknowns = {text: as_symbol(unknown) for text, unknown in problem.unknowns.items()}
    formulas = _formulas(goal, general if general.outcome != "undecided" else ending)
    numbers = _numbers(ending, values)
    return Derivation(
        problem.title,
        statement,
        [section for section in board.sections if section.items],
        ending.outcome,
        unique([*problem.context.facts, *provisos]),
        {text: board.styled(formulas[u]) for text, u in unknowns.items() if u in formulas},
        {text: numbers[u] for text, u in unknowns.items() if u in numbers},
        board.context,
        {text: goal.marks[unknown] for text, unknown in unknowns.items()},
    )


def _in_general(board: Board, goal: Goal, constraints: list[Node]) -> Ending:
    """With data, getting stuck is not the end: the numbers may be easier."""
    problem = board.problem
    for fact in filter(board.involves_unknowns, problem.context.facts):
        if fact.kind == "or" or fact.text not in (*ORDER, "=", r"\ne"):
            raise Stuck("we optimise over intervals of real numbers, which {} is not", fact)
    try:
        ending = optimise(board, goal, constraints)
    except FAILURES as failure:
        if problem.data is None or board.slip:
            raise
        board.unbox()
        board.remark(say("In general we can go no further: {}.", as_stuck(failure).reason))
        return Ending("undecided")
    if unstated := _unstated(board):
        board.remark(say("All of this holds **provided {}**.", unstated))
    if problem.meaning:
        board.remark([problem.meaning])
    return ending


def _unstated(board: Board) -> tuple[Node, ...]:
    """The provisos that some step needed, but that no words have mentioned."""
    items = (item for section in board.sections for item in section.items)
    parts = (part for item in items for part in (item.reason if isinstance(item, Step) else item))
    stressed = (own for part in parts if isinstance(part, Strong) for own in part.parts)
    stated = {unsquared(part) for part in stressed if isinstance(part, Node)}
    # That a vector is not zero comes of dividing by an inner product, whose own proviso is stated.
    scalar = (own for own in board.provisos if not board.algebra.is_matrix(own.args[0]))
    return tuple(proviso for proviso in scalar if unsquared(proviso) not in stated)


def _formulas(goal: Goal, ending: Ending) -> dict[Node, Node]:
    """Where there is no formula, the optimum is known by its symbol."""
    points = ending.points
    if ending.outcome == "no-closed-form":
        return {**goal.marks, **(points[0] if points else {})}
    if len(points) > 1:
        return {unknown: listed(*(point[unknown] for point in points)) for unknown in points[0]}
    return points[0] if points else {}


def _numbers(ending: Ending, values: list[on_data.Values]) -> dict[Node, object]:
    columns = {u: [point[u] for point in values] for u in (values[0] if values else ())}
    return {
        unknown: column if ending.outcome == "several" else column[0]
        for unknown, column in columns.items()
        if all(value is not None for value in column)
    }
