"""A column of data as integers over one denominator, so that long sums are exact and quick."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any


class Column:
    __slots__ = ("scale", "values")

    def __init__(self, values: list[Any], scale: int = 1) -> None:
        self.values, self.scale = values, scale

    @classmethod
    def of(cls, ratios: Sequence[tuple[int, int]]) -> Column:
        scale = math.lcm(*{bottom for _, bottom in ratios})
        return cls([top * (scale // bottom) for top, bottom in ratios], scale)

    def __len__(self) -> int:
        return len(self.values)

    def _unscaled(self, value: Any) -> Any:
        if type(value) is not int:
            return value / self.scale
        return value // self.scale if value % self.scale == 0 else Fraction(value, self.scale)

    def __getitem__(self, position: int) -> Any:
        return self._unscaled(self.values[position])

    def total(self) -> Any:
        is_exact = type(self.values[0]) is int
        return self._unscaled(sum(self.values) if is_exact else math.fsum(self.values))

    def map(self, function: Callable[[Any], Any]) -> Column:
        """Anything but adding and multiplying is done in floating point."""
        return Column([float(function(value / self.scale)) for value in self.values])

    def __neg__(self) -> Column:
        return Column(list(map(operator.neg, self.values)), self.scale)

    def __add__(self, other: Any) -> Column:
        if isinstance(other, Column):
            scale = math.lcm(self.scale, other.scale)
            return Column(list(map(operator.add, self._over(scale), other._over(scale))), scale)
        if not isinstance(other, int | Fraction):
            return self.map(float(other).__add__)
        scale = math.lcm(self.scale, other.denominator)
        shift = other.numerator * (scale // other.denominator)
        return Column([value + shift for value in self._over(scale)], scale)

    def __mul__(self, other: Any) -> Column:
        if isinstance(other, Column):
            return Column(
                list(map(operator.mul, self.values, other.values)), self.scale * other.scale
            )
        if hasattr(other, "rows"):
            return NotImplemented
        if not isinstance(other, int | Fraction):
            return self.map(float(other).__mul__)
        top = other.numerator
        return Column([value * top for value in self.values], self.scale * other.denominator)

    __radd__ = __add__
    __rmul__ = __mul__

    def _over(self, scale: int) -> list[Any]:
        factor = scale // self.scale
        return self.values if factor == 1 else [value * factor for value in self.values]
