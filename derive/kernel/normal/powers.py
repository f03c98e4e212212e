"""Division, roots, logarithms and exponentials.

A sum that is divided by becomes a `base` atom. A root lives on an `abs` atom, a logarithm is that
of an absolute value, and a power with a symbolic exponent is `exp(exponent * log(base))`.
"""

from fractions import Fraction

from derive.kernel.normal.factoring import irreducible_factors, prime_factors
from derive.kernel.normal.poly import (
    ONE,
    ZERO,
    Algebra,
    Atom,
    Monomial,
    Number,
    Poly,
    constant,
    product,
    term,
    total,
)
from derive.kernel.verdict import Unsupported

Factors = tuple[Number, list[tuple[Atom, Number]]]


def numerator(poly: Poly) -> tuple[Poly, list[tuple[Atom, Number]]]:
    """A polynomial with no sum in a denominator, and the bases that it is to be multiplied by."""
    divisors: list[tuple[Atom, Number]] = []
    while below := [(a, e) for powers, _ in poly.terms for a, e in powers if e < 0 and a.wrap]:
        outermost = max(atom for atom, _ in below)
        lowest = min(exponent for atom, exponent in below if atom == outermost)
        poly = total(
            term(
                coefficient,
                (dict(powers) | {outermost: dict(powers).get(outermost, 0) - lowest}).items(),
                word,
            )
            for (powers, word), coefficient in poly.terms.items()
        )
        divisors.append((outermost, lowest))
    return poly, divisors


def is_zero(poly: Poly) -> bool:
    return not poly or not numerator(poly)[0]


def factorise(poly: Poly, fully: bool = False) -> Factors:
    """A number and powers of atoms whose product is the polynomial, which must not be zero."""
    powers: list[tuple[Atom, Number]] = []
    if len(poly.terms) > 1:
        poly, powers = numerator(poly)
    if not poly or poly.has_words:
        raise Unsupported("a division by zero, or the logarithm of zero")
    if len(poly.terms) == 1:
        (((own, _), coefficient),) = poly.terms.items()
        return coefficient, _merged([*own, *powers])
    exponents = [dict(own) for own, _ in poly.terms]
    lowest = [(atom, min(e.get(atom, 0) for e in exponents)) for atom in sorted(set(poly.atoms()))]
    common = [(atom, exponent) for atom, exponent in lowest if exponent]
    poly = Poly({_divided(monomial, common): c for monomial, c in poly.terms.items()})
    scale: Number = 1
    for factor, count in irreducible_factors(poly) if fully else [(poly, 1)]:
        if not factor:
            raise Unsupported("a division by zero, or the logarithm of zero")
        lead = factor.terms[factor.leading]
        scale *= lead**count
        if factor.number is None:
            powers.append((_base(factor.times(Fraction(1) / lead)), count))
    return scale, _merged([*common, *powers])


def _merged(powers: list[tuple[Atom, Number]]) -> list[tuple[Atom, Number]]:
    merged: dict[Atom, Number] = {}
    for atom, exponent in powers:
        merged[atom] = merged.get(atom, 0) + exponent
    return [(atom, exponent) for atom, exponent in merged.items() if exponent]


def _divided(monomial: Monomial, common: list[tuple[Atom, Number]]) -> Monomial:
    return tuple(sorted(_merged([*monomial[0], *((a, -e) for a, e in common)]))), monomial[1]


def _base(inner: Poly) -> Atom:
    atom = next(inner.atoms()).algebra.atom("base", "", (inner,), lambda new: new)
    atom.wrap = (1, inner)
    return atom


def reciprocal(poly: Poly) -> Poly:
    coefficient, powers = factorise(poly)
    return term(Fraction(1) / coefficient, ((atom, -exponent) for atom, exponent in powers))


def whole_power(poly: Poly, exponent: int) -> Poly:
    return poly**exponent if exponent >= 0 else reciprocal(poly) ** -exponent


def cancelled(poly: Poly) -> Poly:
    """Long division by each base, so that equal fractions tend to have one form."""
    for _ in range(20 if any(atom.kind == "base" for atom in poly.atoms()) else 0):
        simpler = total(_divide_once(monomial, c) for monomial, c in poly.terms.items())
        if simpler == poly:
            break
        poly = simpler
    return poly


def _divide_once(monomial: Monomial, coefficient: Number) -> Poly:
    own = dict(monomial[0])
    for atom, exponent in monomial[0]:
        if atom.kind == "base":
            lead = atom.args[0].leading
            if all(own.get(a, 0) >= e > 0 and not a.wrap for a, e in lead[0]):
                rest = own | {a: own[a] - e for a, e in lead[0]}
                quotient = term(coefficient, (rest | {atom: exponent + 1}).items(), monomial[1])
                return quotient - term(coefficient, rest.items(), monomial[1]) * (
                    atom.args[0] - Poly({lead: 1})
                )
    return Poly({monomial: coefficient})


def _magnitudes(algebra: Algebra, poly: Poly) -> list[tuple[Atom, Number]]:
    """Powers of primes and atoms whose product has the same absolute value."""
    coefficient, powers = factorise(poly, fully=True)
    primes = [
        (algebra.atom("prime", str(p)), count)
        for p, count in prime_factors(abs(Fraction(coefficient)))
    ]
    inside = [(_inside(atom), exponent) for atom, exponent in powers if atom.kind != "sign"]
    return [*primes, *inside]


def _inside(atom: Atom) -> Atom:
    return atom.args[0].leading[0][0][0] if atom.kind == "abs" else atom


def _bare(atom: Atom, exponent: Number = 1) -> Poly:
    """A power of an atom, not multiplied out."""
    return Poly({(((atom, exponent),), ()): 1})


def magnitude(algebra: Algebra, poly: Poly, exponent: Number = 1) -> Poly:
    """The absolute value, to a rational power."""
    if is_zero(poly) and exponent > 0:
        return ZERO
    return product(_abs_power(atom, own * exponent) for atom, own in _magnitudes(algebra, poly))


def _abs_power(atom: Atom, exponent: Number) -> Poly:
    if atom.kind == "exp":
        return term(1, [(atom, exponent)])
    algebra = atom.algebra
    result = algebra.atom("abs", "", (_bare(atom),), lambda new: magnitude(algebra, new))
    if result.wrap is None:
        sign = 1 if atom.kind == "prime" else algebra.sign_of(_bare(atom))
        value = constant(int(atom.name)) if atom.kind == "prime" else _bare(atom).times(sign)
        result.wrap = (1, value) if sign else (2, _bare(atom, 2))
    return term(1, [(result, exponent)])


def log(algebra: Algebra, poly: Poly) -> Poly:
    return total(_log_of(atom).times(exponent) for atom, exponent in _magnitudes(algebra, poly))


def _log_of(atom: Atom) -> Poly:
    algebra = atom.algebra
    if atom.kind == "exp":
        return atom.args[0]
    if atom.logarithm is not None:
        return atom.logarithm()
    return algebra.atom("log", "", (_bare(atom),), lambda new: log(algebra, new)).poly


def exp(algebra: Algebra, poly: Poly) -> Poly:
    parts = []
    for monomial, coefficient in cancelled(poly).terms.items():
        unit = Poly({monomial: 1})
        if unit.atom is not None and unit.atom.kind == "log":
            parts.append(_abs_power(unit.atom.args[0].leading[0][0][0], coefficient))
        else:
            atom = algebra.atom("exp", "", (unit,), lambda new: exp(algebra, new))
            parts.append(term(1, [(atom, coefficient)]))
    return product(parts)


def power(algebra: Algebra, base: Poly, exponent: Poly, is_whole: bool) -> Poly:
    """A base that is not negative, or any base if the exponent is a whole number."""
    number = exponent.number
    if number is not None:
        return (
            whole_power(base, int(number))
            if number.denominator == 1
            else magnitude(algebra, base, number)
        )
    size = exp(algebra, exponent * log(algebra, base))
    coefficient, powers = factorise(base, fully=True)
    if not is_whole:
        if coefficient < 0 and not powers:
            raise Unsupported("a negative number to a power that may not be whole")
        return size
    signed = [(constant(-1), 1)] * (coefficient < 0) + [
        (_bare(a), e) for a, e in powers if a.kind not in ("abs", "exp")
    ]
    return product(
        [size, *(_sign_power(algebra, factor, exponent.times(count)) for factor, count in signed)]
    )


def _sign_power(algebra: Algebra, factor: Poly, exponent: Poly) -> Poly:
    """The sign of a factor, to a whole power."""
    sign = algebra.sign_of(factor)
    if sign > 0:
        return ONE

    def make(new: Poly, count: Poly) -> Poly:
        return power(algebra, new * reciprocal(magnitude(algebra, new)), count, True)

    parts = []
    for monomial, coefficient in exponent.terms.items():
        if coefficient.denominator != 1:
            raise Unsupported("a power whose sign we cannot follow")
        if monomial == ((), ()):
            unit = constant(-1) if sign else factor * reciprocal(magnitude(algebra, factor))
            parts.append(unit ** int(coefficient % 2))
            continue
        atom = algebra.atom(
            "sign", "", (constant(-1) if sign else factor, Poly({monomial: 1})), make
        )
        atom.wrap = (2, ONE)
        parts.append(term(1, [(atom, coefficient)]))
    return product(parts)
