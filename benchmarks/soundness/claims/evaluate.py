"""The value of a term at a point, and whether two values agree."""

from fractions import Fraction
from functools import reduce
from math import prod
from operator import add, mul
from typing import Any

from .matrix import Matrix
from .scalars import FUNCTIONS, Scalar, Undefined, mp, power, reciprocal
from .terms import Term
from .variable import Variable, covariance, expectation

Value = Any  # a scalar, a Matrix or a Variable
Point = dict[str, Any]

# At 80 digits, first and second central differences of this width are good to about 35.
STEP = mp.mpf(2) ** -66
EQUAL, UNEQUAL = 1e-20, 1e-5


def evaluate(term: Term, point: Point) -> Value:
    match term.op:
        case "number":
            return term.number
        case "symbol":
            if term.name not in point:
                raise Undefined  # an index that has escaped from its sum
            return point[term.name]
        case "sum" | "prod":
            low, high = (evaluate(limit, point) for limit in term.args[:2])
            if high < low - 1:
                raise Undefined  # authors disagree about what such limits mean
            values = [evaluate(term.args[2], point | {term.name: k}) for k in range(low, high + 1)]
            return sum(values) if term.op == "sum" else prod(values)
        case "diff" | "partial":
            return derivative(term.args[0], term.name, point)
        case "grad":
            return gradient(term.args[0], term.name, point)
    args = [evaluate(arg, point) for arg in term.args]
    match term.op:
        case "add":
            return reduce(add, args)
        case "mul":
            return reduce(mul, args)
        case "neg":
            return -args[0]
        case "entry":
            try:
                return point[term.name][args[0]]
            except KeyError:
                raise Undefined from None  # past the end of a finite family
        case "pow":
            return args[0] ** args[1] if isinstance(args[0], Matrix | Variable) else power(*args)
        case "div":
            return args[0] * reciprocal(scalar(args[1]))
        case "E":
            return expectation(*args)
        case "var" | "cov":
            return covariance(args[0], args[-1])
        case "transpose" | "trace" | "det":
            if not isinstance(args[0], Matrix):
                raise Undefined
            return getattr(args[0], term.op)()
    return FUNCTIONS[term.op](scalar(args[0]))


def scalar(value: Value) -> Scalar:
    if isinstance(value, Matrix) and value.shape == (1, 1):
        return value.rows[0][0]
    if isinstance(value, Matrix | Variable):
        raise Undefined
    return value


def derivative(term: Term, name: str, point: Point) -> Scalar:
    """A difference quotient, so that no rule of differentiation is trusted."""
    above, below = (evaluate(term, point | {name: point[name] + h}) for h in (STEP, -STEP))
    return (above - below) / (2 * STEP)


def gradient(term: Term, name: str, point: Point) -> Matrix:
    """Central differences of width one, which are exact for the quadratics it is used on."""

    def moved(position: int, step: int) -> Scalar:
        rows = [[row[0] + step * (i == position)] for i, row in enumerate(point[name].rows)]
        return scalar(evaluate(term, point | {name: Matrix(rows)}))

    positions = range(point[name].shape[0])
    return Matrix([[Fraction(moved(i, 1) - moved(i, -1), 2)] for i in positions])


def gap(left: Value, right: Value) -> float:
    """The largest relative difference between matching entries or outcomes."""
    if isinstance(left, Matrix) and isinstance(right, Matrix) and left.shape == right.shape:
        return max(gap(*pair) for rows in zip(left.rows, right.rows) for pair in zip(*rows))
    if isinstance(left, Variable):
        return float(max(left.combine(gap, right).values))
    if isinstance(right, Variable):
        return gap(right, left)
    left, right = scalar(left), scalar(right)
    return abs(float(left + -right)) / (1 + abs(float(left)) + abs(float(right)))
