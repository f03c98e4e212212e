"""Matrices that are written out entry by entry."""

from collections.abc import Callable

from derive.kernel.normal import words
from derive.kernel.normal.poly import ONE, ZERO, Poly, total
from derive.kernel.normal.powers import reciprocal
from derive.kernel.verdict import Unsupported

Grid = list[list[Poly]]
Form = Poly | Grid
_LARGEST = 5


def entrywise(operation: Callable[[Poly], Poly], form: Form) -> Form:
    return (
        operation(form) if isinstance(form, Poly) else [[operation(e) for e in row] for row in form]
    )


def entries(form: Form) -> list[Poly]:
    return [form] if isinstance(form, Poly) else [entry for row in form for entry in row]


def add(left: Form, right: Form) -> Form:
    if isinstance(left, Poly):
        return left + right if isinstance(right, Poly) else add(right, left)
    if isinstance(right, Poly):
        # Shapes have been checked, so a plain polynomial is a multiple of the identity.
        if right.has_words:
            raise Unsupported("a matrix symbol beside a matrix that is written out")
        right = [[right if j == k else ZERO for k in range(len(left[0]))] for j in range(len(left))]
    if (len(left), len(left[0])) != (len(right), len(right[0])):
        raise Unsupported("blocks that do not match")
    return [[a + b for a, b in zip(r, s, strict=True)] for r, s in zip(left, right, strict=True)]


def multiply(left: Form, right: Form) -> Form:
    if isinstance(left, Poly) and isinstance(right, Poly):
        result = left * right
        return words.reduced(result) if left.has_words and right.has_words else result
    if isinstance(left, Poly) or isinstance(right, Poly):
        scale, grid = (left, right) if isinstance(left, Poly) else (right, left)
        if not isinstance(scale, Poly) or scale.has_words:
            raise Unsupported("a matrix symbol beside a matrix that is written out")
        return entrywise(scale.__mul__, grid)
    if len(left[0]) != len(right):
        raise Unsupported("blocks that do not match")
    columns = list(zip(*right, strict=True))
    grid = [
        [words.reduced(total(a * b for a, b in zip(r, c, strict=True))) for c in columns]
        for r in left
    ]
    return grid if len(grid) * len(grid[0]) > 1 else grid[0][0]


def transpose(form: Form) -> Form:
    turned = form if isinstance(form, Poly) else [list(row) for row in zip(*form, strict=True)]
    return entrywise(words.transpose, turned)


def determinant(grid: Grid) -> Poly:
    if len(grid) > _LARGEST or any(entry.has_words for entry in entries(grid)):
        raise Unsupported("the determinant of a large matrix, or of one in blocks")
    return (
        total(entry * _cofactor(grid, 0, k) for k, entry in enumerate(grid[0]) if entry)
        if grid
        else ONE
    )


def _cofactor(grid: Grid, row: int, column: int) -> Poly:
    minor = [line[:column] + line[column + 1 :] for k, line in enumerate(grid) if k != row]
    return determinant(minor).times((-1) ** (row + column))


def inverse(grid: Grid) -> Grid:
    scale, size = reciprocal(determinant(grid)), len(grid)
    return [[_cofactor(grid, k, j) * scale for k in range(size)] for j in range(size)]
