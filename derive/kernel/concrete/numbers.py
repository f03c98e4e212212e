"""Numbers: exact while they can be, 50 digits after that, and dual numbers for derivatives."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import reduce
from typing import Any

from mpmath import MPContext

from derive import limits
from derive.errors import LimitError
from derive.kernel.concrete.columns import Column

# An int, Fraction, mpf, float (in a rough instance), Dual, Column or Matrix.
Value = Any

precise = MPContext()
precise.dps = 50
_NOISE = {precise.mpf: 1e-35, float: 1e-10}
_TOLERANCE = {precise.mpf: 1e-28, float: 1e-6}


class Undefined(Exception):
    """The formula has no value on this instance."""


class Dual:
    """A value and its rate of change. Of two nested derivatives, the inner has the higher tag."""

    __slots__ = ("rate", "tag", "value")

    def __init__(self, value: Value, rate: Value, tag: int) -> None:
        self.value, self.rate, self.tag = value, rate, tag

    def __add__(self, other: Value) -> Value:
        if not isinstance(other, Dual) or other.tag < self.tag:
            return Dual(self.value + other, self.rate, self.tag)
        if other.tag > self.tag:
            return other + self
        return Dual(plus((self.value, other.value)), plus((self.rate, other.rate)), self.tag)

    def __mul__(self, other: Value) -> Value:
        if hasattr(other, "rows"):
            return NotImplemented
        if not isinstance(other, Dual) or other.tag < self.tag:
            return Dual(self.value * other, self.rate * other, self.tag)
        if other.tag > self.tag:
            return other * self
        rate = plus((self.value * other.rate, self.rate * other.value))
        return Dual(self.value * other.value, rate, self.tag)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Dual:
        return Dual(-self.value, -self.rate, self.tag)


def rate_of(value: Value, tag: int) -> Value:
    return value.rate if isinstance(value, Dual) and value.tag == tag else 0


def plain(value: Value) -> Value:
    while isinstance(value, Dual):
        value = value.value
    return value


def is_exact(value: Value) -> bool:
    return type(value) is int or type(value) is Fraction


def exactly(value: Fraction) -> int | Fraction:
    return value.numerator if value.denominator == 1 else value


def plus(values: Iterable[Value]) -> Value:
    """A sum, which is zero if nothing is left of its terms but rounding error."""
    terms = list(values)
    result = reduce(operator.add, terms) if terms else 0
    noise = _NOISE.get(type(result))
    if noise and result and abs(float(result)) < 1e-3 * abs(float(terms[-1] or terms[0])) + 1e-300:
        largest = max(abs(inexact(term)) for term in terms)
        return 0 if abs(result) < noise * largest else result
    return result


def inexact(value: Value) -> Value:
    if type(value) is Fraction:
        return precise.mpf(value.numerator) / value.denominator
    return precise.mpf(value) if type(value) is int else value


def compare(left: Value, right: Value) -> int:
    """The sign of left minus right, with rounding error taken for no difference."""
    left, right = plain(left), plain(right)
    gap = left + -right
    if type(gap) is float and not math.isfinite(gap):
        raise Undefined
    tolerance = (
        _TOLERANCE[float] if float in (type(left), type(right)) else _TOLERANCE.get(type(gap))
    )
    if tolerance and abs(gap) <= tolerance * abs(inexact(left)):
        return 0
    return int(gap > 0) - int(gap < 0)


def reciprocal(value: Value) -> Value:
    if type(value) is float and value:
        return 1 / value
    if type(value) is int and value:
        return value if abs(value) == 1 else Fraction(1, value)
    if isinstance(value, Dual):
        inverse = reciprocal(value.value)
        return Dual(inverse, -(value.rate * inverse * inverse), value.tag)
    if isinstance(value, Column):
        return value.map(reciprocal)
    if not value:
        raise Undefined
    return exactly(Fraction(value.denominator, value.numerator)) if is_exact(value) else 1 / value


def power(base: Value, exponent: Value) -> Value:
    if type(base) is float and base > 0 and type(exponent) in (int, float, Fraction):
        return base ** float(exponent)
    if isinstance(base, Column) and type(exponent) is int and 0 < exponent < 20:
        return math.prod([base] * (exponent - 1), start=base)
    if isinstance(exponent, Dual | Column) or isinstance(base, Column):
        return function("exp", exponent * function("log", base))
    if isinstance(base, Dual):
        if not exponent:
            return 1
        rate = exponent * power(base.value, exponent + -1) * base.rate
        return Dual(power(base.value, exponent), rate, base.tag)
    if type(exponent) is float and exponent.is_integer():
        exponent = int(exponent)
    is_whole = is_exact(exponent) and exponent.denominator == 1
    if (base < 0 and not is_whole) or (not base and exponent < 0):
        raise Undefined
    if is_exact(base) and is_exact(exponent):
        exact = _exact_power(base, exponent)
        if exact is not None:
            return exact
    if float in (type(base), type(exponent)):
        return float(base) ** (int(exponent) if is_whole else float(exponent))
    if abs(exponent) > 10**40:
        raise Undefined
    return inexact(base) ** (int(exponent) if is_whole else inexact(exponent))


def _exact_power(base: int | Fraction, exponent: int | Fraction) -> Value:
    top, bottom, degree = base.numerator, base.denominator, exponent.denominator
    bits = max(abs(top), bottom).bit_length()
    if (bits - 1) * abs(exponent.numerator) > limits.NUMBER_BITS * degree:
        raise LimitError(f"a number passes the limit of {limits.NUMBER_BITS:,} bits")
    if degree > 1:
        if bits > 100 or degree > 12:
            return None
        roots = [round(part ** (1 / degree)) for part in (top, bottom)]
        if [root**degree for root in roots] != [top, bottom]:
            return None
        base = exactly(Fraction(*roots))
    return base**exponent.numerator if exponent >= 0 else reciprocal(base**-exponent.numerator)


def _circle(x: Value) -> Value:
    return power(plus((1, -(x * x))), Fraction(-1, 2))


_SLOPES: dict[str, Callable[[Value], Value]] = {
    "exp": lambda x: function("exp", x),
    "log": reciprocal,
    "sin": lambda x: function("cos", x),
    "cos": lambda x: -function("sin", x),
    "atan": lambda x: reciprocal(1 + x * x),
    "asin": _circle,
    "acos": lambda x: -_circle(x),
    "erf": lambda x: 2 / precise.sqrt(precise.pi) * function("exp", -(x * x)),
    "gamma": lambda x: function("gamma", x) * polygamma(0, x),
}
_EXACT = {("exp", 0): 1, ("log", 1): 0, ("sin", 0): 0, ("cos", 0): 1, ("atan", 0): 0, ("erf", 0): 0}


def polygamma(order: int, x: Value) -> Value:
    if isinstance(x, Dual):
        return Dual(polygamma(order, x.value), polygamma(order + 1, x.value) * x.rate, x.tag)
    return precise.psi(order, inexact(x))


def function(name: str, x: Value) -> Value:
    """One of the functions in `_SLOPES`, by the name that `math` and `mpmath` give it."""
    if isinstance(x, Dual):
        return Dual(function(name, x.value), _SLOPES[name](x.value) * x.rate, x.tag)
    if isinstance(x, Column):
        return x.map(lambda entry: function(name, entry))
    if (name in ("log", "gamma") and x <= 0) or (name in ("asin", "acos") and abs(x) > 1):
        raise Undefined
    if type(x) is float:
        return getattr(math, name)(x)
    if name != "log" and abs(x) > (10**40 if name == "exp" else 10**5):
        raise Undefined
    if is_exact(x) and (name, x) in _EXACT:
        return _EXACT[name, x]
    if name == "gamma" and is_exact(x) and x.denominator == 1 and x < 10_000:
        return math.factorial(int(x) - 1)
    result = getattr(precise, name)(inexact(x))
    return (
        0
        if name in ("sin", "cos", "log") and abs(result) < 1e-40 * min(1, abs(inexact(x)))
        else result
    )
