"""Integrals, series and limits, in floating point. What does not settle is undefined."""

import math
from collections.abc import Callable

from mpmath import fp

from derive.kernel.concrete.numbers import Undefined, Value, inexact, precise
from derive.kernel.verdict import Unsupported

Function = Callable[[Value], Value]
_SETTLED = 1e-8


def _real(value: Value) -> float:
    try:
        return float(value)
    except TypeError as error:
        raise Unsupported("a derivative or a matrix together with an integral or limit") from error


def quadrature(integrand: Function, low: Value, high: Value) -> Value:
    ends = [_real(low), _real(high)]
    sizes = {0.0: 0.0}
    is_cut_off = False

    def sampled(point: float) -> float:
        nonlocal is_cut_off
        # The outermost nodes round to the ends, or lie where any convergent tail has vanished.
        if point in ends:
            return 0.0
        try:
            value = _real(integrand(point))
        except OverflowError:
            if abs(point) < 50:
                raise
            is_cut_off = True
            return 0.0
        sizes[point] = abs(value)
        return value

    result, error = fp.quad(sampled, ends, error=True, maxdegree=6)
    scale = sorted(sizes.values())[-len(sizes) // 4]
    if is_cut_off and sizes[max(sizes, key=abs)] > _SETTLED * max(sizes.values()):
        raise Undefined  # It was still large where it overflowed, so it may diverge.
    if not math.isfinite(result) or error > _SETTLED * max(abs(result), scale):
        raise Undefined
    return 0 if abs(result) < _SETTLED * scale else float(result)


def series(summand: Function, low: Value, high: Value) -> Value:
    if not math.isfinite(low):
        raise Unsupported("a sum from minus infinity")
    total, quiet = 0.0, 0
    for k in range(int(low), int(low) + 400):
        term = _real(summand(k))
        total += term
        quiet = quiet + 1 if abs(term) < 1e-11 * abs(total) else 0
        if quiet > 3:
            return total
    raise Undefined


def limit_of(function: Function, target: Value) -> Value:
    """The value that is approached from every side on which the function is defined."""
    if target in (math.inf, -math.inf):
        paths = [[precise.mpf(10) ** digits * (1 if target > 0 else -1) for digits in (12, 16)]]
    else:
        centre = precise.mpf(inexact(target))
        paths = [
            [centre + side * precise.mpf(10) ** -digits for digits in (11, 14)] for side in (1, -1)
        ]
    values = []
    for path in paths:
        try:
            values += [_real(function(point)) for point in path]
        except Undefined:
            continue
    if not values or not all(
        math.isclose(v, values[1], rel_tol=_SETTLED, abs_tol=_SETTLED) for v in values
    ):
        raise Undefined
    if not math.isfinite(values[1]):
        raise Undefined
    return 0 if abs(values[1]) < _SETTLED else values[1]
