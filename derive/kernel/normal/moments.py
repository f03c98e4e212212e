"""Expectations: linearity, taking out what is known, the tower rule and independence.

The arguments of an `expect` atom are its body and then its conditions.
"""

from itertools import combinations

from derive.kernel.normal.binders import delta, linearly, summation
from derive.kernel.normal.poly import ONE, Atom, Poly, product
from derive.kernel.normal.substitution import substitute
from derive.kernel.normal.words import shape_of
from derive.kernel.verdict import Unsupported
from derive.meaning.context import SCALAR

Distinct = frozenset[frozenset[Poly]]


def expectation(body: Poly, *conditions: Poly) -> Poly:
    atoms = [condition.atom for condition in conditions]
    if any(atom is None or atom.kind != "symbol" for atom in atoms):
        raise Unsupported("conditioning on something other than a variable")
    given = frozenset(atom for atom in atoms if atom is not None and atom.random)
    return _expect(body, given, frozenset())


def _expect(body: Poly, given: frozenset[Atom], distinct: Distinct) -> Poly:
    return linearly(
        body, lambda atom: not atom.random <= given, lambda unit: _of(unit, given, distinct)
    )


def _without(unit: Poly, atom: Atom) -> Poly:
    powers, word = unit.leading
    lowered = [(a, e - (a == atom)) for a, e in powers]
    return Poly({(tuple(pair for pair in lowered if pair[1]), word): 1})


def _of(unit: Poly, given: frozenset[Atom], distinct: Distinct) -> Poly:
    if unit == ONE:
        return ONE
    powers, word = unit.leading
    for atom, exponent in powers:
        if atom.kind == "sum" and exponent >= 1:
            body, bound, low, high = atom.args
            if any(part.random for part in high.atoms()):
                raise Unsupported("a sum with a random number of terms")
            index = atom.algebra.temporary().poly
            opened = substitute(body, dict.fromkeys(bound.atoms(), index))
            return summation(
                _expect(_without(unit, atom) * opened, given, distinct), index, low, high
            )
    towered = _tower(unit, given, distinct)
    if towered is not None:
        return towered
    variables = sorted({variable for atom in unit.atoms() for variable in atom.random})
    algebra = variables[0].algebra
    if algebra.setting.independent and not any(atom.height for atom in unit.atoms()):
        separated = _separate(unit, variables, given, distinct)
        if separated is not None:
            return separated
    if len(variables) == 1 and not given and variables[0].name in algebra.setting.identical:
        first = variables[0].make(*[ONE] * len(variables[0].args))
        unit = (
            unit if any(a.height for a in unit.atoms()) else substitute(unit, {variables[0]: first})
        )
    conditions = tuple(atom.poly for atom in sorted(given))
    atom = algebra.atom(
        "expect", "", (unit, *conditions), expectation, shape_of(word) if word else SCALAR
    )
    atom.random = given
    return atom.poly


def _tower(unit: Poly, given: frozenset[Atom], distinct: Distinct) -> Poly | None:
    """E[g(X) E[Y|X]] is E[g(X) Y], and beside E[Y|X] any Z may be replaced by E[Z|X]."""
    powers, word = unit.leading
    inner = [atom for atom in unit.atoms() if atom.kind == "expect" and given <= atom.random]
    if not inner:
        return None
    known = inner[0].random
    if word:
        return _expect(inner[0].args[0], given, distinct) if unit.atom == inner[0] else None
    if any(atom.random != known for atom in inner):
        return None
    if any(not atom.random <= known for atom, _ in powers):
        conditioned = _expect(unit, known, distinct)
        is_progress = all(atom.random <= known for atom in conditioned.atoms())
        return _expect(conditioned, given, distinct) if is_progress else None
    if len(inner) == 1 and dict(powers)[inner[0]] == 1:
        return _expect(_without(unit, inner[0]) * inner[0].args[0], given, distinct)
    return None


def _are_independent(first: Atom, second: Atom, distinct: Distinct) -> bool:
    if frozenset((first.name, second.name)) not in first.algebra.setting.independent:
        return False
    return first.name != second.name or any(
        (a - b).number or frozenset((a, b)) in distinct
        for a, b in zip(first.args, second.args, strict=True)
    )


def _separate(
    unit: Poly, variables: list[Atom], given: frozenset[Atom], distinct: Distinct
) -> Poly | None:
    if given:
        is_blind = all(_are_independent(a, b, distinct) for a in variables for b in given)
        return _expect(unit, frozenset(), distinct) if is_blind else None
    for first, second in combinations(variables, 2):
        is_family = (
            first.name == second.name
            and frozenset((first.name,)) in first.algebra.setting.independent
        )
        if is_family and len(first.args) == 1 and not _are_independent(first, second, distinct):
            (i,), (j,) = first.args, second.args
            i, j = (j, i) if j.atom is None else (i, j)
            if j.atom is not None and not i.mentions(j.atom):
                same = delta(first.algebra, i - j)
                together = _expect(substitute(unit, {j.atom: i}), given, distinct)
                apart = _expect(unit, given, distinct | {frozenset((i, j))})
                return same * together + (ONE - same) * apart
    powers, word = unit.leading
    pieces = [Poly({((pair,), ()): 1}) for pair in powers] + [letter.poly for letter in word]
    for cut in range(1, len(pieces)) if word else [0]:
        group = pieces[:cut] or _linked(pieces, distinct)
        rest = pieces[cut:] if word else [piece for piece in pieces if piece not in group]
        if rest and not any(_depend(a, b, distinct) for a in group for b in rest):
            return _expect(product(group), given, distinct) * _expect(
                product(rest), given, distinct
            )
    return None


def _depend(first: Poly, second: Poly, distinct: Distinct) -> bool:
    return not all(
        _are_independent(a, b, distinct)
        for one in first.atoms()
        for other in second.atoms()
        for a in one.random
        for b in other.random
    )


def _linked(pieces: list[Poly], distinct: Distinct) -> list[Poly]:
    """The first piece, and all that may depend on it."""
    group = pieces[:1]
    for member in group:
        group += [p for p in pieces if p not in group and _depend(member, p, distinct)]
    return group
