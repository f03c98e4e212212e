"""Quadratic objectives whose Hessian is not definite: flat valleys, slopes and saddles."""

from fractions import Fraction
from itertools import product
from math import lcm

from derive.kernel.concrete.instance import Data
from derive.kernel.concrete.matrices import eliminate, entries, rows_of
from derive.kernel.concrete.numbers import Value, is_exact, plus
from derive.kernel.data import Calculator, as_tree
from derive.notation.tree import ZERO, Node, add, column, equal, matrix, mul, num
from derive.solver.algebra.linearity import flattened
from derive.solver.board import Board, Stuck
from derive.solver.derivation import Phrase, say
from derive.solver.optimise.example import Example
from derive.solver.optimise.goal import Ending, Goal, put

Vector = list[Value]
_SHOWN = 6


def _dot(first: Vector, second: Vector) -> Value:
    return plus([a * b for a, b in zip(first, second, strict=True)])


def _whole(vector: Vector) -> Vector:
    scale = (
        lcm(*(Fraction(entry).denominator for entry in vector)) if all(map(is_exact, vector)) else 1
    )
    return [entry * scale for entry in vector]


def _directions(hessian: list[Vector]) -> tuple[Vector | None, list[Vector]]:
    """A direction of negative curvature, if there is one, and those that the matrix sends to zero."""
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


def classify(
    goal: Goal, hessian: Value, slope: Value
) -> tuple[Ending, Phrase, list[tuple[Node, Phrase]]]:
    """The ending, its explanation, and the claims about numbers that support it."""
    rows, gradient = [[goal.sense * e for e in row] for row in rows_of(hessian)], entries(slope)
    if not all(map(is_exact, [*entries(hessian), *gradient])):
        raise Stuck("the Hessian is singular to within rounding, and the data are not exact")
    downhill, flat = _directions(rows)
    shown, far = as_tree(hessian), "falls" if goal.sense > 0 else "rises"

    def along(vector: Vector) -> tuple[Node, Node]:
        return matrix([map(as_tree, vector)]), column(map(as_tree, vector))

    if downhill:
        row, direction = along(downhill)
        curvature = as_tree(goal.sense * _dot(downhill, [_dot(line, downhill) for line in rows]))
        claim = Node(
            "rel", (mul(row, shown, direction), curvature, ZERO), "= " + "<>"[goal.sense < 0]
        )
        is_saddle = _directions([[-e for e in line] for line in rows])[0] is not None
        reason = say("In this direction the objective curves the wrong way.")
        words = say(
            "So the objective {} without bound along that line, from any starting point: there is **no {}**, not even a local one",
            far,
            goal.kind,
        )
        return (
            Ending("no-optimum"),
            words + [". A stationary point is a saddle." if is_saddle else "."],
            [(claim, reason)],
        )
    if not flat:
        raise Stuck(
            "the Hessian is definite, but not for the reason that the general derivation gives"
        )
    vector = next((vector for vector in flat if _dot(vector, gradient)), flat[0])
    row, direction = along(vector)
    claims = [
        (
            equal(mul(shown, direction), column([ZERO] * len(vector))),
            say(
                "The Hessian is semidefinite but singular: in this direction there is no curvature."
            ),
        )
    ]
    claims.append(
        (
            equal(mul(row, as_tree(slope)), as_tree(_dot(vector, gradient))),
            say("The slope in that direction is the same everywhere, so take it at the origin."),
        )
    )
    if _dot(vector, gradient):
        return (
            Ending("no-optimum"),
            say(
                "So the objective {} without bound along a straight line: there is **no {}**.",
                far,
                goal.kind,
            ),
            claims,
        )
    reduced, pivots, _ = eliminate(
        [[*line, -goal.sense * g] for line, g in zip(rows, gradient, strict=True)], len(rows)
    )
    words = say(
        "So the objective is {} and constant along such lines: there are **infinitely many global {}s**",
        goal.curved,
        goal.optimiser,
    )
    if len(goal.unknowns) == len(rows) and 0 < len(pivots) <= 3:
        sides = [
            (
                add(
                    *(
                        mul(*[as_tree(c)] * (c != 1), u)
                        for c, u in zip(line, goal.unknowns, strict=False)
                        if c
                    )
                ),
                as_tree(line[-1]),
            )
            for line in reduced[: len(pivots)]
        ]
        words += say(", the points with {}", tuple(equal(*pair) for pair in sides))
    return Ending("infinitely-many"), [*words, "."], claims


def on_data(example: Example, goal: Goal, hessian: Node, slope: Node) -> Ending:
    values = [example.value(hessian), example.value(slope)]
    if any(value is None for value in values) or goal.domain:
        raise Stuck("the data break a proviso, and we cannot classify what remains")
    ending, words, claims = classify(goal, *values)
    if len(rows_of(values[0])) <= _SHOWN:
        if hessian.names:
            example.show(
                equal(hessian, as_tree(values[0])), "hessian", ["The Hessian on these data."]
            )
        for claim, reason in claims:
            example.show(claim, "direction", reason)
    example.board.remark(words)
    return ending


def in_general(board: Board, goal: Goal, hessian: Node, slope: Node) -> Ending:
    if goal.is_stage:
        raise Stuck("the objective is not strictly {} in {}", goal.curved, say("{}", goal.unknowns))
    example = Example(board, Calculator(Data()))
    board.unbox()
    if not hessian.names | slope.names:
        return on_data(example, goal, hessian, slope)
    if goal.domain:
        raise Stuck(
            "the stationary point is not a {}, and we do not search the boundary", goal.kind
        )
    return _by_small_directions(board, goal)


def _by_small_directions(board: Board, goal: Goal) -> Ending:
    """With symbols in the Hessian, look along a few plain directions."""
    algebra, step = board.algebra, board.fresh("t", "s", "h")
    directions = sorted(
        product((0, 1, -1), repeat=len(goal.unknowns[:4])), key=lambda d: sum(map(abs, d))
    )[1:]
    is_bounded = board.sign(goal.written) in ((">", r"\ge") if goal.sense > 0 else ("<", r"\le"))
    for direction in directions if len(goal.unknowns) <= 4 else ():
        moved = {
            u: algebra.tidy(add(u, mul(num(d), step)))
            for u, d in zip(goal.unknowns, direction, strict=True)
        }
        change = algebra.collect(
            [
                *flattened(algebra, put(goal.body, moved)),
                *(t.times(-1) for t in flattened(algebra, goal.body)),
            ]
        )
        groups = algebra.by_factor(change, lambda base: base == step)
        leading = max(groups, key=lambda part: part.factors[0][1], default=None)
        claim = equal(
            Node("add", (put(goal.head, moved), Node("neg", (goal.head,)))),
            algebra.build(algebra.regrouped(groups)),
        )
        if leading is None and is_bounded:
            board.show(claim, "direction", say("Moving in this direction changes nothing."))
            board.remark(
                say(
                    "A quadratic that is bounded attains its {}, so there are **infinitely many global {}s**.",
                    goal.kind,
                    goal.optimiser,
                )
            )
            return Ending("infinitely-many")
        sign = board.sign(algebra.build(groups[leading])) if leading else ""
        if leading and (
            sign == "<>"[goal.sense < 0]
            or (leading.factors[0][1] == 1 and sign in ("<", ">", r"\ne"))
        ):
            board.show(
                claim, "direction", say("Move along a straight line, from any starting point.")
            )
            board.remark(
                say(
                    "This improves without bound, so there is **no {}**, not even a local one.",
                    goal.kind,
                )
            )
            return Ending("no-optimum")
    raise Stuck("we cannot tell whether the Hessian is definite")
