"""Columns of formulas that are linearly dependent whatever their symbols stand for."""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm

from derive.kernel.concrete.matrices import eliminate
from derive.solver.algebra.terms import Algebra, Term


def dependence(algebra: Algebra, rows: Sequence[Sequence[list[Term]]]) -> list[int]:
    """Whole multiples of the columns that add up to zero term by term, or an empty list."""
    width = len(rows[0])
    equations: dict[object, list[Fraction]] = {}
    for j, row in enumerate(rows):
        for k, entry in enumerate(row):
            for term in entry:
                key = j, algebra.key(term)
                equations.setdefault(key, [Fraction()] * width)[k] += term.coefficient
    reduced, pivots, _ = eliminate(list(equations.values()), width)
    free = next((k for k in range(width) if k not in pivots), None)
    if free is None:
        return []
    weights = {pivot: -Fraction(row[free]) for pivot, row in zip(pivots, reduced)}
    scale = lcm(*(weight.denominator for weight in weights.values()))
    return [int(scale * weights.get(k, k == free)) for k in range(width)]
