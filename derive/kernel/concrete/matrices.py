"""Small dense matrices over any of our numbers."""

from __future__ import annotations

from collections.abc import Callable
from operator import mul

from derive.kernel.concrete.numbers import Undefined, Value, compare, plain, plus, reciprocal


class Matrix:
    __slots__ = ("rows",)

    def __init__(self, rows: list[list[Value]]) -> None:
        self.rows = rows

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    def map(self, function: Callable[[Value], Value]) -> Matrix:
        return Matrix([[function(entry) for entry in row] for row in self.rows])

    def transposed(self) -> Matrix:
        return Matrix([list(column) for column in zip(*self.rows, strict=True)])

    def __neg__(self) -> Matrix:
        return self.map(lambda entry: -entry)

    def __add__(self, other: Value) -> Matrix:
        if not isinstance(other, Matrix) and not other:
            return self
        if not isinstance(other, Matrix) or other.shape != self.shape:
            raise Undefined
        pairs = zip(self.rows, other.rows, strict=True)
        return Matrix([list(map(plus, zip(row, more, strict=True))) for row, more in pairs])

    __radd__ = __add__

    def __mul__(self, other: Value) -> Value:
        if not isinstance(other, Matrix):
            return self.map(lambda entry: entry * other)
        if self.shape[1] != other.shape[0]:
            raise Undefined
        columns = list(zip(*other.rows, strict=True))
        return matrix([[plus(map(mul, row, column)) for column in columns] for row in self.rows])

    def __rmul__(self, other: Value) -> Matrix:
        return self.map(lambda entry: other * entry)


def matrix(rows: list[list[Value]]) -> Value:
    """A matrix, or its only entry."""
    return Matrix(rows) if len(rows) > 1 or len(rows[0]) > 1 else rows[0][0]


def rows_of(value: Value) -> list[list[Value]]:
    return value.rows if isinstance(value, Matrix) else [[value]]


def entries(value: Value) -> list[Value]:
    return [entry for row in value.rows for entry in row] if isinstance(value, Matrix) else [value]


def entrywise(function: Callable[[Value], Value], value: Value) -> Value:
    return value.map(function) if isinstance(value, Matrix) else function(value)


def identity(size: int) -> Value:
    return matrix([[int(j == k) for k in range(size)] for j in range(size)])


def from_blocks(blocks: list[list[Value]]) -> Value:
    rows = []
    for line in blocks:
        parts = [rows_of(block) for block in line]
        if len({len(part) for part in parts}) > 1:
            raise Undefined
        rows += [[entry for part in parts for entry in part[k]] for k in range(len(parts[0]))]
    if len(set(map(len, rows))) > 1:
        raise Undefined
    return matrix(rows)


def eliminate(rows: list[list[Value]], width: int) -> tuple[list[list[Value]], list[int], Value]:
    """Gauss-Jordan on the first columns: the reduced rows, the pivots, and their signed product."""
    rows, pivots, product = [list(row) for row in rows], list[int](), 1
    for column in range(width):
        top = len(pivots)
        found = next((k for k in range(top, len(rows)) if plain(rows[k][column])), None)
        if found is None:
            continue
        rows[top], rows[found] = rows[found], rows[top]
        product = product * rows[top][column] * (1 if found == top else -1)
        scale = reciprocal(rows[top][column])
        rows[top] = [entry * scale for entry in rows[top]]
        for k, row in enumerate(rows):
            if k != top and row[column]:
                factor = -row[column]
                rows[k] = [plus((a, factor * b)) for a, b in zip(row, rows[top], strict=True)]
        pivots.append(column)
    return rows, pivots, product


def determinant(value: Value) -> Value:
    rows = rows_of(value)
    _, pivots, product = eliminate(rows, len(rows))
    return product if len(pivots) == len(rows) else 0


def inverse(value: Value) -> Value:
    rows = rows_of(value)
    size = len(rows)
    wide = [row + [int(j == k) for k in range(size)] for j, row in enumerate(rows)]
    reduced, pivots, _ = eliminate(wide, size)
    if len(pivots) < size or len(rows[0]) != size:
        raise Undefined
    return matrix([row[size:] for row in reduced])


def is_definite(value: Value, strictly: bool) -> bool:
    """Whether a matrix is symmetric and positive (semi)definite, by completing squares."""
    rows = rows_of(value)
    if any(compare(a, rows[k][j]) for j, row in enumerate(rows) for k, a in enumerate(row)):
        return False
    while rows:
        (pivot, *edge), rest = rows[0], rows[1:]
        if pivot < 0 or (not pivot and (strictly or any(edge))):
            return False
        scale = -reciprocal(pivot) if pivot else 0
        rows = [
            [plus((a, row[0] * scale * b)) for a, b in zip(row[1:], edge, strict=True)]
            for row in rest
        ]
    return True
