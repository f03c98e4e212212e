"""Random variables on a finite set of equally likely outcomes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from operator import add, mul

from .scalars import Scalar, power


@dataclass(slots=True)
class Variable:
    values: list[Scalar]

    def combine(self, how: Callable[..., Scalar], other: Variable | Scalar) -> Variable:
        if isinstance(other, Variable):
            return Variable(list(map(how, self.values, other.values)))
        return Variable([how(value, other) for value in self.values])

    def __add__(self, other: Variable | Scalar) -> Variable:
        return self.combine(add, other)

    def __mul__(self, other: Variable | Scalar) -> Variable:
        return self.combine(mul, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Variable:
        return self * -1

    def __pow__(self, exponent: int) -> Variable:
        return self.combine(power, exponent)


def mean(values: list[Scalar]) -> Scalar:
    return sum(values) * Fraction(1, len(values))


def expectation(of: Variable | Scalar, given: Variable | None = None) -> Variable | Scalar:
    if not isinstance(of, Variable):
        return of
    if given is None:
        return mean(of.values)
    groups: dict[Scalar, list[Scalar]] = {}
    for key, value in zip(given.values, of.values):
        groups.setdefault(key, []).append(value)
    means = {key: mean(values) for key, values in groups.items()}
    return Variable([means[key] for key in given.values])


def covariance(first: Variable | Scalar, second: Variable | Scalar) -> Scalar:
    if not isinstance(first, Variable) or not isinstance(second, Variable):
        return 0
    return mean((first * second).values) - mean(first.values) * mean(second.values)
