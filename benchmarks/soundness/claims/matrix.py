"""Small exact matrices. Shapes that do not fit make a formula undefined."""

from __future__ import annotations

from dataclasses import dataclass
from operator import add, mul

from .scalars import Scalar, Undefined, reciprocal


@dataclass(slots=True)
class Matrix:
    rows: list[list[Scalar]]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @property
    def order(self) -> int:
        height, width = self.shape
        if height != width:
            raise Undefined
        return height

    def __add__(self, other: Matrix | Scalar) -> Matrix:
        if not isinstance(other, Matrix) or other.shape != self.shape:
            raise Undefined
        return Matrix([list(map(add, *pair)) for pair in zip(self.rows, other.rows)])

    def __mul__(self, other: Matrix | Scalar) -> Matrix:
        if not isinstance(other, Matrix):
            return Matrix([[entry * other for entry in row] for row in self.rows])
        if self.shape[1] != other.shape[0]:
            raise Undefined
        columns = list(zip(*other.rows))
        return Matrix([[sum(map(mul, row, column)) for column in columns] for row in self.rows])

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Matrix:
        return self * -1

    def __pow__(self, exponent: int) -> Matrix:
        if exponent <= 0:
            return self.inverse() ** -exponent if exponent else identity(self.order)
        return self if exponent == 1 else self * self ** (exponent - 1)

    def transpose(self) -> Matrix:
        return Matrix([list(column) for column in zip(*self.rows)])

    def trace(self) -> Scalar:
        return sum(self.rows[i][i] for i in range(self.order))

    def det(self) -> Scalar:
        return sum(self.rows[0][j] * self.cofactor(0, j) for j in range(self.order))

    def cofactor(self, i: int, j: int) -> Scalar:
        minor = [row[:j] + row[j + 1 :] for row in self.rows[:i] + self.rows[i + 1 :]]
        if len(minor) < 2:
            return (-1) ** (i + j) * (minor[0][0] if minor else 1)
        return (-1) ** (i + j) * Matrix(minor).det()

    def inverse(self) -> Matrix:
        indices = range(self.order)
        scale = reciprocal(self.det())
        return Matrix([[scale * self.cofactor(j, i) for j in indices] for i in indices])


def identity(order: int) -> Matrix:
    return Matrix([[int(i == j) for j in range(order)] for i in range(order)])
