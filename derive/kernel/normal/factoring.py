"""Factor numbers, and polynomials through SymPy's polynomial rings."""

from collections import Counter
from fractions import Fraction

from derive.kernel.normal.poly import Atom, Number, Poly, constant, term, total

_MOST_TERMS = 16
_MOST_ATOMS = 5
_MOST_DEGREE = 24


def prime_factors(number: Number) -> list[tuple[int, int]]:
    """Small primes and their counts. A large cofactor is left whole."""
    counts: Counter[int] = Counter()
    for part, direction in ((number.numerator, 1), (number.denominator, -1)):
        divisor = 2
        while divisor * divisor <= part and divisor < 1000:
            while part % divisor == 0:
                part //= divisor
                counts[divisor] += direction
            divisor += 1
        if part > 1:
            counts[part] += direction
    return list(counts.items())


def irreducible_factors(poly: Poly) -> list[tuple[Poly, int]]:
    """Factors with their counts, of a polynomial whose terms share no atom."""
    exponents = [exponent for powers, _ in poly.terms for _, exponent in powers]
    uses = Counter(poly.atoms())
    is_plainly_irreducible = any(
        exponent == 1 and uses[atom] == 1 for powers, _ in poly.terms for atom, exponent in powers
    )
    if (
        is_plainly_irreducible
        or len(poly.terms) > _MOST_TERMS
        or len(uses) > _MOST_ATOMS
        or any(e.denominator != 1 or e > _MOST_DEGREE for e in exponents)
    ):
        return [(poly, 1)]
    atoms = sorted(uses)
    known = atoms[0].algebra.factored
    if poly not in known:
        atoms[0].algebra.spend(2000)
        known[poly] = _by_sympy(poly, atoms)
    return known[poly]


def _by_sympy(poly: Poly, atoms: list[Atom]) -> list[tuple[Poly, int]]:
    from sympy import QQ
    from sympy.polys.rings import ring

    polynomials = ring([f"a{k}" for k in range(len(atoms))], QQ)[0]
    scale, factors = polynomials({
        tuple(int(dict(powers).get(atom, 0)) for atom in atoms): QQ(c.numerator, c.denominator)
        for (powers, _), c in poly.terms.items()
    }).factor_list()  # fmt: skip
    found = [
        (
            total(
                term(Fraction(c.numerator, c.denominator), zip(atoms, m, strict=True))
                for m, c in factor.items()
            ),
            count,
        )
        for factor, count in factors
    ]
    return [(constant(Fraction(scale.numerator, scale.denominator)), 1), *found]
