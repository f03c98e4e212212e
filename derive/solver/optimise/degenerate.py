"""Quadratic objectives whose Hessian is not definite: flat valleys, slopes and saddles."""

from fractions import Fraction
from itertools import product
from math import lcm
from typing import NamedTuple

from derive.kernel.concrete.instance import Data
from derive.kernel.concrete.matrices import eliminate, entries, rows_of
from derive.kernel.concrete.numbers import Value, is_exact, plus
from derive.kernel.data import Calculator, as_tree
from derive.meaning.context import Context
from derive.notation.tree import ZERO, Node, add, column, equal, extend, matrix, mul, num, sub
from derive.solver.algebra.dependence import dependence
from derive.solver.algebra.linearity import flattened
from derive.solver.algebra.terms import Algebra, Term
from derive.solver.board import Board
from derive.solver.derivation import Outcome, Phrase, say
from derive.solver.optimise.example import Example
from derive.solver.optimise.goal import Ending, Goal, Point, put
from derive.solver.stuck import Stuck

Vector = list[Value]
_SHOWN = 6
_MOST_UNKNOWNS = 4


def _dot(first: Vector, second: Vector) -> Value:
    return plus([a * b for a, b in zip(first, second, strict=True)])


def _whole(vector: Vector) -> Vector:
    scale = (
        lcm(*(Fraction(entry).denominator for entry in vector)) if all(map(is_exact, vector)) else 1
    )
    return [entry * scale for entry in vector]


def _directions(hessian: list[Vector]) -> tuple[Vector | None, list[Vector]]:
    """A direction of negative curvature, if any, and those that the matrix sends to zero."""
    size = len(hessian)

    def form(first: Vector, second: Vector) -> Value:
        return _dot(first, [_dot(row, second) for row in hessian])

    basis, flat = [[Fraction(j == k) for k in range(size)] for j in range(size)], []
    while basis:
        vector = basis.pop(0)
        curvature = form(vector, vector)
        if curvature < 0:
            return _whole(vector), []
        if curvature:
            basis = [
                [
                    plus((b, -form(vector, other) / curvature * v))
                    for b, v in zip(other, vector, strict=True)
                ]
                for other in basis
            ]
            continue
        for other in basis:
            if cross := form(vector, other):
                step = -(form(other, other) + 2) / (2 * cross)
                return _whole([b + step * v for b, v in zip(other, vector, strict=True)]), []
        flat.append(_whole(vector))
    return None, flat


class Finding(NamedTuple):
    outcome: Outcome
    claims: list[tuple[Node, str]]  # About numbers, each with its reason.
    words: Phrase


def _as_row(vector: Vector) -> Node:
    return matrix([map(as_tree, vector)])


def _classify(goal: Goal, hessian: Value, slope: Value) -> Finding:
    if not all(map(is_exact, [*entries(hessian), *entries(slope)])):
        raise Stuck("the Hessian is singular to within rounding, and the data are not exact")
    rows = [[goal.sense * entry for entry in row] for row in rows_of(hessian)]
    downhill, flat = _directions(rows)
    if downhill:
        return _curved_wrongly(goal, hessian, downhill)
    if not flat:
        raise Stuck("the Hessian is definite, but not for the reason that we gave in general")
    return _flat(goal, hessian, slope, flat)


def _curved_wrongly(goal: Goal, hessian: Value, vector: Vector) -> Finding:
    rows = rows_of(hessian)
    form = mul(_as_row(vector), as_tree(hessian), column(map(as_tree, vector)))
    bend = as_tree(_dot(vector, [_dot(row, vector) for row in rows]))
    claim = extend(equal(form, bend), goal.better, ZERO)
    is_saddle = _directions([[-goal.sense * entry for entry in row] for row in rows])[0] is not None
    words = say(
        "So the objective improves without bound along that line, from any starting point: "
        "there is **no {}**, not even a local one.{}",
        goal.kind,
        " A stationary point is a saddle." * is_saddle,
    )
    return Finding(
        "no-optimum", [(claim, "In this direction the objective curves the wrong way.")], words
    )


def _flat(goal: Goal, hessian: Value, slope: Value, directions: list[Vector]) -> Finding:
    gradient = entries(slope)
    vector = next((own for own in directions if _dot(own, gradient)), directions[0])
    claims = [
        (
            equal(
                mul(as_tree(hessian), column(map(as_tree, vector))), column([ZERO] * len(vector))
            ),
            "The Hessian is semidefinite but singular: in this direction there is no curvature.",
        ),
        (
            equal(mul(_as_row(vector), as_tree(slope)), as_tree(_dot(vector, gradient))),
            "The slope in that direction is the same everywhere, so take it at the origin.",
        ),
    ]
    if _dot(vector, gradient):
        template = (
            "So the objective improves without bound along a straight line: there is **no {}**."
        )
        return Finding("no-optimum", claims, say(template, goal.kind))
    template = (
        "So the objective is {} and constant along such lines: "
        "there are **infinitely many global {}s**{}."
    )
    rows = [[*row, -entry] for row, entry in zip(rows_of(hessian), gradient, strict=True)]
    reduced, pivots, _ = eliminate(rows, len(rows))
    is_short = len(goal.unknowns) == len(rows) and 0 < len(pivots) <= 3
    equations = tuple(_equation(goal, row) for row in reduced[: len(pivots)]) if is_short else ()
    which = say(", the points with {}", equations) if equations else []
    return Finding("infinitely-many", claims, say(template, goal.curved, goal.optimiser, which))


def _equation(goal: Goal, row: Vector) -> Node:
    terms = [Term(Fraction(c), ((u, Fraction(1)),)) for c, u in zip(row, goal.unknowns) if c]
    return equal(Algebra(Context()).build(terms), as_tree(row[-1]))


def on_data(example: Example, goal: Goal, hessian: Node, slope: Node) -> Ending:
    values = [example.value(hessian), example.value(slope)]
    if any(value is None for value in values) or goal.domain:
        raise Stuck("the data break a proviso, and we cannot classify what remains")
    finding = _classify(goal, *values)
    if len(rows_of(values[0])) <= _SHOWN:
        if hessian.names:
            example.show(
                equal(hessian, as_tree(values[0])), "hessian", ["The Hessian on these data."]
            )
        for claim, reason in finding.claims:
            example.show(claim, "direction", [reason])
    example.board.remark(finding.words)
    return Ending(finding.outcome)


def in_general(board: Board, goal: Goal, hessian: Node, slope: Node) -> Ending:
    if goal.is_stage:
        raise Stuck("the objective is not strictly {} in {}", goal.curved, goal.unknowns)
    example = Example(board, Calculator(Data()))
    board.unbox()
    if goal.domain:
        raise Stuck(
            "the stationary point is not a {}, and we do not search the boundary", goal.kind
        )
    if not hessian.names | slope.names:
        return on_data(example, goal, hessian, slope)
    return _by_plain_directions(board, goal, hessian)


def change_along(
    board: Board, goal: Goal, start: Point, end: Point, step: Node
) -> tuple[Node, dict[Fraction, Node]]:
    """The change in a polynomial between two points, and its coefficients in the step."""
    algebra = board.algebra
    change = flattened(algebra, sub(put(goal.body, end), put(goal.body, start)))
    groups = algebra.by_factor(change, lambda base: base == step)
    ordered = dict(sorted(groups.items(), key=lambda group: sum(e for _, e in group[0].factors)))
    claim = equal(
        sub(put(goal.head, end), put(goal.head, start)), algebra.build(algebra.regrouped(ordered))
    )
    return claim, {
        part.factors[0][1]: algebra.build(rest) for part, rest in ordered.items() if part.factors
    }


def _by_plain_directions(board: Board, goal: Goal, hessian: Node) -> Ending:
    """With symbols in the Hessian, look where its columns cancel, and along a few diagonals."""
    algebra, step, count = board.algebra, board.fresh("t", "s", "h"), len(goal.unknowns)
    flat = dependence(algebra, [list(map(algebra.expand, row.args)) for row in hessian.args])
    small = product((0, 1, -1), repeat=count) if count <= _MOST_UNKNOWNS else ()
    diagonals = sorted(small, key=lambda entries: sum(map(abs, entries)))
    for direction in filter(any, [*diagonals, tuple(flat)]):
        moved = {
            u: board.algebra.tidy(add(u, mul(num(d), step)))
            for u, d in zip(goal.unknowns, direction)
        }
        claim, powers = change_along(board, goal, {}, moved, step)
        if not powers and is_bounded(board, goal):
            board.show(claim, "direction", ["Moving in this direction changes nothing."])
            return _bounded_valley(board, goal)
        highest = max(powers, default=Fraction())
        sign = board.sign(powers[highest]) if powers else ""
        if sign == goal.better or (highest == 1 and sign in ("<", ">", r"\ne")):
            board.show(claim, "direction", ["Move along a straight line, from any starting point."])
            template = "This improves without bound, so there is **no {}**, not even a local one."
            board.remark(say(template, goal.kind))
            return Ending("no-optimum")
    determinant = Node("det", (hessian,))
    if count <= _MOST_UNKNOWNS and is_bounded(board, goal) and board.sign(determinant) == "=":
        reason = "The Hessian is singular, so in some direction there is no curvature."
        board.show(equal(determinant, ZERO), "determinant", [reason])
        return _bounded_valley(board, goal)
    raise Stuck("we cannot tell whether the Hessian is definite")


def is_bounded(board: Board, goal: Goal) -> bool:
    """Whether the objective is bounded on the side of its optimum, as a sum of squares is."""
    return board.sign(goal.written) in (goal.sign, goal.weak)


def _bounded_valley(board: Board, goal: Goal) -> Ending:
    template = (
        "A quadratic that is bounded attains its {}, so there are **infinitely many global {}s**."
    )
    board.remark(say(template, goal.kind, goal.optimiser))
    return Ending("infinitely-many")
