"""A sum of squares in many unknowns: stack them into one vector, and solve for that."""

from dataclasses import replace
from typing import NamedTuple

from derive.meaning.names import accented
from derive.notation.tree import (
    ZERO,
    Node,
    column,
    equal,
    extend,
    joined,
    mul,
    neg,
    power,
    transpose,
)
from derive.solver.algebra.calculus import derivative
from derive.solver.algebra.degree import degree
from derive.solver.algebra.dependence import dependence
from derive.solver.algebra.linearity import body_of, with_body
from derive.solver.algebra.terms import UNIT, Term, single
from derive.solver.board import Board
from derive.solver.derivation import say
from derive.solver.optimise import matrices
from derive.solver.optimise.goal import Ending, Goal, head_of, put
from derive.solver.optimise.linear import entries_of, settle_entries
from derive.solver.stuck import Stuck


class _Squares(NamedTuple):
    """front * sum of weight * (response - columns . unknowns)^2"""

    front: Term
    total: Node
    weight: Term
    response: Node
    columns: list[Node]


def _read(board: Board, goal: Goal) -> _Squares:
    algebra = board.algebra
    outer, front = algebra.as_factor(algebra.terms(goal.body)).part(board.involves_unknowns)
    total = algebra.built(outer)
    inner = algebra.terms(body_of(total)) if total.kind == "sum" else []
    square, weight = algebra.as_factor(inner).part(board.involves_unknowns)
    residual, exponent = square.factors[0] if len(square.factors) == 1 else (ZERO, None)
    if exponent != 2 or degree(residual, goal.names) != 1 or goal.domain or goal.is_stage:
        raise Stuck("the objective is not one sum of squares")
    if derivative(algebra, residual, goal.unknowns[0]).kind != "neg":
        residual = neg(residual)
    columns = [derivative(algebra, neg(residual), unknown) for unknown in goal.unknowns]
    if dependence(algebra, [list(map(algebra.expand, columns))]):
        raise Stuck("what multiplies the unknowns is linearly dependent")
    response = algebra.build(algebra.expand(put(residual, dict.fromkeys(goal.unknowns, ZERO))))
    return _Squares(front, total, weight, response, columns)


def solve(board: Board, goal: Goal) -> Ending:
    squares, size = _read(board, goal), str(len(goal.unknowns))
    letter = board.fresh(r"\theta", "w", r"\gamma", shape=(size, "1"))
    before = board.context.definitions
    square, body = _stack(board, goal, squares, letter)
    stacked = [d for d in board.context.definitions[len(before) :] if d.head != letter]
    # What follows holds for any symmetric matrix and any vector, so it is judged for those.
    board.context = replace(board.context, definitions=before)
    board.assume(equal(transpose(square), square))
    name, mark = board.fresh("J", "Q", "G").text, accented(letter, r"\hat")
    board.declare(mark, (size, "1"))
    board.variables |= {letter.text, mark.text}
    head = head_of(name, [letter])
    board.define(head, body)
    line = board.given(equal(head, body), "name", say("So choose {} to optimise this.", letter))
    inner = Goal(name, body, (letter,), goal.sense, {letter: mark}, (), line, body)
    ending = matrices.solve(board, inner)
    board.context = board.context.defining(*stacked)
    if ending.outcome != "unique":
        raise Stuck("the squares have the wrong sign for a {}", goal.kind)
    point = entries_of(ending.points[0][letter], goal.unknowns)
    settle_entries(board, goal, point)
    return replace(ending, points=[point])


def _stack(board: Board, goal: Goal, squares: _Squares, letter: Node) -> tuple[Node, Node]:
    """The matrix of sums of products, and the objective written with it."""
    algebra, size = board.algebra, str(len(goal.unknowns))
    row = Node("idx", squares.total.args[:1], board.fresh("z", "u", "s").text + "_{#}")
    board.declare(row, (size, "1"))
    weights = [algebra.built(squares.weight)] * (squares.weight != UNIT)

    def summed(*parts: Node) -> Node:
        return with_body(squares.total, mul(*weights, *parts))

    sums = summed(row, transpose(row)), summed(squares.response, row)
    board.define(letter, column(goal.unknowns))
    board.define(row, column(squares.columns))
    square = board.name(sums[0], "A", "M", "G", shape=(size, size))
    known = board.name(sums[1], "b", "c", "d", "q", shape=(size, "1"))
    names = [equal(d.head, d.body) for d in board.context.definitions[-4:]]
    reason = say(
        "Stack the unknowns, and what multiplies them. The matrix {} is symmetric.", square
    )
    board.given(joined("and", names), "name", reason)
    algebra = board.algebra
    terms = [
        single(summed(power(squares.response, 2))),
        *(term.times(-2) for term in algebra.terms(mul(transpose(letter), known))),
        *algebra.terms(mul(transpose(letter), square, letter)),
    ]
    body = algebra.build(algebra.multiply([squares.front], terms))
    board.show(equal(goal.head, body), "linearity", ["Expand the square, and split the sum."])
    board.require(equal(transpose(square), square))
    _show_squares(board, square, summed(power(mul(transpose(row), letter), 2)), letter)
    return square, body


def _show_squares(board: Board, square: Node, total: Node, letter: Node) -> None:
    reason = say(
        "The quadratic part is a sum of squares. So {} is positive definite, unless the columns "
        "of data are linearly dependent.",
        square,
    )
    with board.attempt([]):
        claim = extend(equal(mul(transpose(letter), square, letter), total), r"\ge", ZERO)
        board.show(claim, "sum-of-squares", reason)
