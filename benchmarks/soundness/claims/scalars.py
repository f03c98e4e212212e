"""Real arithmetic: exact where it can be, and refusing points outside a function's domain."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import mpmath

Scalar = Any  # an int, a Fraction or an mpmath float

# A context of our own, so that the checker under test and the labels cannot affect each other.
mp = mpmath.MPContext()
mp.dps = 80
NEAR_ZERO = 1e-12
LARGEST_EXPONENT = 40


class Undefined(Exception):
    """The formula has no value at this point, or none that is safe to compare."""


def real(value: Scalar) -> Scalar:
    if isinstance(value, Fraction):
        return mp.mpf(value.numerator) / value.denominator
    return mp.mpf(value)


def reciprocal(value: Scalar) -> Scalar:
    if abs(float(value)) < NEAR_ZERO:
        raise Undefined
    return Fraction(1, value) if isinstance(value, int) else 1 / value


def log(value: Scalar) -> Scalar:
    if float(value) < NEAR_ZERO:
        raise Undefined
    return mp.log(real(value))


def exp(value: Scalar) -> Scalar:
    if abs(float(value)) > LARGEST_EXPONENT:
        raise Undefined
    return mp.exp(real(value))


def sqrt(value: Scalar) -> Scalar:
    if float(value) < NEAR_ZERO:
        raise Undefined
    return mp.sqrt(real(value))


def power(base: Scalar, exponent: Scalar) -> Scalar:
    if not isinstance(exponent, int):
        return exp(exponent * log(base))
    return base**exponent if exponent > 0 else reciprocal(base) ** -exponent


FUNCTIONS: dict[str, Callable[[Scalar], Scalar]] = {
    "log": log,
    "exp": exp,
    "sqrt": sqrt,
    "abs": abs,
    "sin": lambda value: mp.sin(real(value)),
    "cos": lambda value: mp.cos(real(value)),
}
