"""Sums, products and integrals: linearity pushes each down to an atom with a canonical variable.

The arguments of such an atom are its body, its variable and its limits.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from math import comb

from derive.kernel.normal.poly import (
    ONE,
    ZERO,
    Algebra,
    Atom,
    Monomial,
    Poly,
    constant,
    product,
    total,
)
from derive.kernel.normal.powers import cancelled, exp, factorise, log, power, whole_power
from derive.kernel.normal.substitution import substitute
from derive.kernel.normal.words import reduced, shape_of, spelled, trace
from derive.kernel.verdict import Unsupported
from derive.meaning.context import SCALAR

_MOST_UNROLLED = 12


def _variable(poly: Poly) -> Atom:
    if poly.atom is None:
        raise Unsupported("a bound variable that is not a symbol")
    return poly.atom


def _closed(
    kind: str, body: Poly, variable: Atom, limits: tuple[Poly, ...], make: Callable[..., Poly]
) -> Atom:
    algebra = variable.algebra
    height = 1 + max((atom.height for atom in body.atoms()), default=0)
    while (bound := algebra.symbol(f"#{height}")) != variable and body.mentions(bound):
        height += 1
    body = substitute(body, {variable: bound.poly}) if bound != variable else body
    word = body.leading[1] if body else ()
    atom = algebra.atom(
        kind, "", (body, bound.poly, *limits), make, shape_of(word) if word else SCALAR
    )
    atom.height = max(atom.height, height)
    atom.parts -= {bound}
    return atom


def linearly(body: Poly, varies: Callable[[Atom], bool], core: Callable[[Poly], Poly]) -> Poly:
    """Apply a linear operator to each term, with the factors that do not vary taken outside."""
    parts = []
    for (powers, word), coefficient in cancelled(body).terms.items():
        inside = tuple(pair for pair in powers if varies(pair[0]))
        outside = tuple(pair for pair in powers if not varies(pair[0]))
        moving = [k for k, letter in enumerate(word) if varies(letter)]
        start, end = (moving[0], moving[-1] + 1) if moving else (0, 0)
        traces = [atom for atom, exponent in inside if atom.kind == "trace" and exponent == 1]
        if not moving and len(traces) == 1 and (turned := _turned(traces[0], varies)):
            others = tuple(pair for pair in inside if pair[0] != traces[0])
            value = trace(linearly(Poly({(others, turned): 1}), varies, core))
        else:
            value = core(Poly({(inside, word[start:end]): 1}))
        part = Poly({(outside, word[:start]): coefficient}) * value
        parts.append(reduced(part * spelled(word[end:])) if word else part)
    return total(parts)


def _turned(trace_atom: Atom, varies: Callable[[Atom], bool]) -> tuple[Atom, ...]:
    """The word of a trace, rotated so that its varying letters stand closest together."""
    word = trace_atom.args[0].leading[1]

    def spread(rotation: tuple[Atom, ...]) -> tuple[int, bool]:
        moving = [k for k, letter in enumerate(rotation) if varies(letter)]
        span = rotation[moving[0] : moving[-1] + 1]
        return len(span), any(
            a.shape[0] == "1" == b.shape[1] for k, a in enumerate(span) for b in span[k:]
        )

    best = min((word[k:] + word[:k] for k in range(len(word))), key=spread)
    return () if spread(best)[1] else best


def delta(algebra: Algebra, difference: Poly) -> Poly:
    """1 where the difference is zero, otherwise 0."""
    if difference.number is not None:
        return ZERO if difference else ONE
    difference = difference.times(Fraction(1) / difference.terms[difference.leading])
    atom = algebra.atom("delta", "", (difference,), partial(delta, algebra))
    atom.wrap = (2, atom.poly)
    return atom.poly


def summation(body: Poly, index: Poly, low: Poly, high: Poly) -> Poly:
    variable = _variable(index)
    count = (high - low + ONE).number
    if count is not None and count.denominator == 1 and 0 <= count <= _MOST_UNROLLED:
        return total(substitute(body, {variable: low + constant(k)}) for k in range(int(count)))
    return linearly(
        body, lambda atom: variable in atom.parts, lambda unit: _sum_of(unit, variable, low, high)
    )


def _sum_of(unit: Poly, variable: Atom, low: Poly, high: Poly) -> Poly:
    """Shift the index until it stands bare, and move the ends to 1 and a bare limit."""
    if unit == ONE:
        return high - low + ONE
    offsets = [
        arg.offset
        for atom in unit.atoms()
        for part in atom.parts
        if part.kind in ("symbol", "base")
        for arg in part.args
        if arg - constant(arg.offset) == variable.poly
    ]
    is_divisor = dict(unit.leading[0]).get(variable, 0) < 0
    shift = constant(min([*offsets, *[0] * is_divisor], default=0))
    if shift and shift.offset.denominator == 1:
        moved = substitute(unit, {variable: variable.poly - shift})
        return summation(moved, variable.poly, low + shift, high + shift)

    def ends(start: Poly, count: int) -> Poly:
        """The terms from `start` on, or minus those before it."""
        steps = range(count) if count > 0 else range(count, 0)
        values = (substitute(unit, {variable: start + constant(k)}) for k in steps)
        return total(values).times(1 if count > 0 else -1)

    first, extra = low.number, high.offset if high.number is None else 0
    if (
        first is not None
        and first != 1
        and first.denominator == 1
        and abs(int(first)) <= _MOST_UNROLLED
    ):
        return _sum_of(unit, variable, ONE, high) - ends(ONE, int(first) - 1)
    if extra and extra.denominator == 1 and abs(int(extra)) <= _MOST_UNROLLED:
        bare = high - constant(extra)
        return _sum_of(unit, variable, low, bare) + ends(bare + ONE, int(extra))
    return _closed_form(unit, variable, low, high) or _ordered("sum", unit, variable, (low, high))


def _closed_form(unit: Poly, variable: Atom, low: Poly, high: Poly) -> Poly | None:
    powers = unit.leading[0]
    if (
        len(powers) == 1
        and powers[0][0] == variable
        and 0 < powers[0][1] < 9
        and not unit.has_words
    ):
        return _power_sum(int(powers[0][1]), high) - _power_sum(int(powers[0][1]), low - ONE)
    for atom, _ in powers:
        if atom.kind == "delta" and low == ONE:
            for point in (variable.poly - atom.args[0], variable.poly + atom.args[0]):
                other = point.atom
                is_free = other is not None and other != variable and not high.mentions(other)
                if is_free or (point.number is not None and 1 <= point.number <= 4):
                    return substitute(unit, {variable: point})
    return None


def _power_sum(degree: int, count: Poly) -> Poly:
    lower = total(_power_sum(k, count).times(comb(degree + 1, k)) for k in range(degree))
    return ((count + ONE) ** (degree + 1) - ONE - lower).times(Fraction(1, degree + 1))


def _ordered(kind: str, unit: Poly, variable: Atom, limits: tuple[Poly, ...]) -> Poly:
    """The atom, with a double sum or integral taken in whichever order was numbered first."""
    make = summation if kind == "sum" else partial(integral, kind)
    result = _closed(kind, unit, variable, limits, make)
    nested = [pair for pair in unit.leading[0] if pair[0].kind == kind]
    if kind == "mean" or len(nested) != 1 or nested[0][1] != 1 or unit.has_words:
        return result.poly
    inner = nested[0][0]
    body, bound, *inner_limits = inner.args
    if any(limit.mentions(variable) for limit in inner_limits):
        return result.poly
    other = variable.algebra.temporary()
    beside: Monomial = (tuple(pair for pair in unit.leading[0] if pair[0] != inner), ())
    opened = Poly({beside: 1}) * substitute(body, {_variable(bound): other.poly})
    swapped = linearly(
        opened,
        lambda atom: variable in atom.parts,
        lambda u: _closed(kind, u, variable, limits, make).poly,
    )
    if len(swapped.terms) != 1 or swapped.terms[swapped.leading] != 1:
        return result.poly
    return min(result, _closed(kind, swapped, other, tuple(inner_limits), make)).poly


def integral(kind: str, body: Poly, variable_poly: Poly, *limits: Poly) -> Poly:
    """An integral, an infinite sum or an average. One limit stands for a set or a measure."""
    variable = _variable(variable_poly)
    is_bounded = len(limits) == 2 and not any(
        a.name == "infinity" for limit in limits for a in limit.atoms()
    )

    def core(unit: Poly) -> Poly:
        powers = dict(unit.leading[0])
        if kind == "mean" and unit == ONE:
            return ONE
        if (
            is_bounded
            and not unit.has_words
            and set(powers) <= {variable}
            and powers.get(variable, 0) >= 0
        ):
            degree = int(powers.get(variable, 0)) + 1
            return (limits[1] ** degree - limits[0] ** degree).times(Fraction(1, degree))
        return _ordered(kind, unit, variable, limits)

    return linearly(body, lambda atom: variable in atom.parts, core)


def big_product(body: Poly, index: Poly, low: Poly, high: Poly) -> Poly:
    variable, count = _variable(index), high - low + ONE
    algebra = variable.algebra
    if (
        count.number is not None
        and count.number.denominator == 1
        and 0 <= count.number <= _MOST_UNROLLED
    ):
        return product(
            substitute(body, {variable: low + constant(k)}) for k in range(int(count.number))
        )
    coefficient, powers = factorise(body, fully=True)
    parts = [power(algebra, constant(coefficient), count, True)]
    for atom, exponent in powers:
        factor = Poly({(((atom, 1),), ()): 1})
        if variable not in atom.parts:
            parts.append(power(algebra, factor, count.times(exponent), True))
        elif algebra.sign_of(factor) > 0:
            parts.append(
                exp(algebra, summation(log(algebra, factor), index, low, high).times(exponent))
            )
        else:
            whole = _closed("prod", factor, variable, (low, high), big_product)
            whole.logarithm = partial(summation, log(algebra, whole.args[0]), *whole.args[1:])
            parts.append(whole_power(whole.poly, int(exponent)))
    return product(parts)
