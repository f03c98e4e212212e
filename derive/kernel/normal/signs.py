"""Certificates of sign. A sign is the set of those that are still possible, as bits."""

from collections.abc import Iterable
from functools import reduce

from derive.kernel.normal.binders import summation
from derive.kernel.normal.poly import ONE, Atom, Number, Poly, term, total
from derive.kernel.normal.powers import factorise, is_zero
from derive.kernel.normal.words import spelled, transpose

NEGATIVE, NIL, POSITIVE = 1, 2, 4
ANY = NEGATIVE | NIL | POSITIVE
ALLOWED = {
    ">": POSITIVE, r"\ge": POSITIVE | NIL, "<": NEGATIVE, r"\le": NEGATIVE | NIL,
    r"\ne": NEGATIVE | POSITIVE,
}  # fmt: skip
_DEPTH = 2


def of_number(number: Number) -> int:
    return POSITIVE if number > 0 else NEGATIVE if number else NIL


def negated(sign: int) -> int:
    return sign & NIL | (sign & NEGATIVE) << 2 | (sign & POSITIVE) >> 2


def multiplied(first: int, second: int) -> int:
    return (
        first & NIL
        | (second if first & POSITIVE else 0)
        | (negated(second) if first & NEGATIVE else 0)
    )


def added(signs: Iterable[int]) -> int:
    def plus(first: int, second: int) -> int:
        if NIL in (first, second):
            return second if first == NIL else first
        both = first | second
        return ANY if both & POSITIVE and both & NEGATIVE else both & ~NIL | first & second & NIL

    return reduce(plus, signs, NIL)


def raised(sign: int, exponent: Number) -> int:
    if exponent.denominator != 1 or exponent % 2 == 0:
        sign = sign & NIL | (POSITIVE if sign & ~NIL else 0)
    return sign & ~NIL or ANY if exponent < 0 else sign


def is_strict(sign: int) -> bool:
    return sign in (POSITIVE, NEGATIVE, NIL)


class Signs:
    """What the facts say about the signs of polynomials."""

    def __init__(self) -> None:
        self.of_atoms: dict[Atom, int] = {}
        self.facts: list[tuple[Poly, int]] = []
        self.definite: dict[Poly, int] = {}
        self.found: dict[Poly, int] = {}

    def assume(self, poly: Poly, sign: int) -> None:
        if poly.number is not None or poly.has_words or is_zero(poly):
            return
        coefficient, powers = factorise(poly, fully=is_small(poly))
        signs = [raised(self.of_atom(atom, 0), exponent) for atom, exponent in powers]
        unknown = [k for k, own in enumerate(signs) if own & POSITIVE and own & NEGATIVE]
        if not sign & NIL:
            for atom, _ in powers:
                self.of_atoms[atom] = self.of_atoms.get(atom, ANY) & ~NIL
            signs = [own & ~NIL for own in signs]
        others = reduce(
            multiplied, (s for k, s in enumerate(signs) if k not in unknown), of_number(coefficient)
        )
        if len(unknown) == 1 and others in (POSITIVE, NEGATIVE):
            atom = powers[unknown[0]][0]
            self.of_atoms[atom] = self.of_atoms.get(atom, ANY) & multiplied(sign, others)
            poly, sign = term(1, [(atom, 1)]), self.of_atoms[atom]
        if len(poly.terms) > 1 or len(unknown) > 1:
            if sign in (ALLOWED["<"], ALLOWED[r"\le"]):
                poly, sign = -poly, negated(sign)
            if not sign & NEGATIVE and (poly, sign) not in self.facts:
                self.facts.append((poly, sign))
        self.found.clear()

    def of(self, poly: Poly) -> int:
        if poly not in self.found:
            self.found[poly] = ANY
            self.found[poly] = self._search(poly, _DEPTH, True)
        return self.found[poly]

    def at_a_glance(self, poly: Poly) -> int:
        return self._search(poly, 1, False) if not is_zero(poly) else NIL

    def _termwise(self, poly: Poly, depth: int) -> int:
        return added(
            reduce(multiplied, (raised(self.of_atom(a, depth), e) for a, e in powers), of_number(c))
            for (powers, _), c in poly.terms.items()
        )

    def _search(self, poly: Poly, depth: int, may_factor: bool) -> int:
        if poly.has_words:
            return ANY
        sign = self._termwise(poly, depth)
        if is_strict(sign):
            return sign
        if is_zero(poly):
            return NIL
        if may_factor and len(poly.terms) > 1:
            coefficient, powers = factorise(poly, fully=is_small(poly))
            signs = (raised(self.of_atom(atom, depth), exponent) for atom, exponent in powers)
            return (
                sign
                & reduce(multiplied, signs, of_number(coefficient))
                & self._from_facts(poly, min(depth, 1))
            )
        return sign & self._from_facts(poly, depth)

    def _from_facts(self, poly: Poly, depth: int) -> int:
        """Subtract a multiple of a known positive quantity that cancels a term, and look again."""
        sign = ANY
        present = {part for atom in poly.atoms() for part in atom.parts}
        for fact, known in [*self.facts, *self._summed(poly), *self._alone(poly)] if depth else ():
            if present.isdisjoint(fact.atoms()):
                continue
            for multiple in _multiples(poly, fact):
                next(poly.atoms()).algebra.spend(10)
                own = multiplied(self._termwise(multiple, 0), known)
                if own != ANY:
                    sign &= added((own, self._search(poly - multiple * fact, depth - 1, False)))
                    if is_strict(sign):
                        return sign
        return sign

    def _alone(self, poly: Poly) -> list[tuple[Poly, int]]:
        """A variance is never negative."""
        found = []
        for atom in set(poly.atoms()):
            if atom.kind == "expect" and all(e % 2 == 0 for _, e in atom.args[0].leading[0]):
                root = term(1, ((a, e // 2) for a, e in atom.args[0].leading[0]))
                found.append((atom.poly - atom.make(root, *atom.args[1:]) ** 2, POSITIVE | NIL))
        return found

    def _summed(self, poly: Poly) -> list[tuple[Poly, int]]:
        """What holds for every term holds for the sum."""
        ranges = dict.fromkeys(atom.args[1:] for atom in poly.atoms() if atom.kind == "sum")
        return [
            (summation(fact, *over), sign)
            for over in ranges
            for fact, sign in self.facts
            if any(map(fact.mentions, over[0].atoms()))
        ]

    def of_atom(self, atom: Atom, depth: int) -> int:
        sign = self.of_atoms.get(atom, ANY)
        return sign if is_strict(sign) else sign & self._by_kind(atom, depth)

    def _by_kind(self, atom: Atom, depth: int) -> int:
        kind, setting = atom.kind, atom.algebra.setting
        if kind in ("exp", "prime") or (kind == "constant" and atom.name == "pi"):
            return POSITIVE
        if kind == "symbol":
            if atom.name in setting.counts or atom.name.startswith("?"):
                return POSITIVE
            own = ALLOWED[r"\ge"] if atom.name in setting.naturals else ANY
            return own & self._bounded(atom, depth)
        if kind == "abs":
            return raised(self._termwise(atom.args[0], depth), 2)
        if kind == "base":
            inner = atom.args[0]
            sign = self._search(inner, depth, False)
            return (
                sign
                if is_strict(sign) or not depth
                else sign & self._completed_square(inner, depth)
            )
        if kind in ("sum", "expect", "mean"):
            is_filled = kind != "sum" or atom.args[2].number == 1
            return self._search(atom.args[0], depth, False) | (0 if is_filled else NIL)
        if kind == "factorial":
            return (
                POSITIVE
                if self._search(atom.args[0] + ONE, depth, False) == POSITIVE
                else ALLOWED[r"\ne"]
            )
        if kind == "log":
            inner = atom.args[0]
            if inner.leading[0][0][0].kind == "prime":
                return POSITIVE
            value = term(1, inner.leading[0])
            return (
                self._search(value - ONE, depth, False)
                if self._termwise(inner, depth) == POSITIVE
                else ANY
            )
        if kind == "trace":
            return self.of_word(atom.args[0].leading[1])
        if kind == "det":
            return POSITIVE if self.of_matrix(atom.args[0]) == POSITIVE else ANY
        return POSITIVE | NIL if kind == "delta" else ANY

    def _bounded(self, atom: Atom, depth: int) -> int:
        return self._from_facts(atom.poly, min(depth, 1)) if self.facts else ANY

    def _completed_square(self, poly: Poly, depth: int) -> int:
        """a x^2 + b x + c has the sign of a, if 4ac - b^2 is not negative."""
        for atom in sorted(set(poly.atoms())):
            parts: dict[Number, list[Poly]] = {0: [], 1: [], 2: []}
            for (powers, _), number in poly.terms.items():
                rest = term(number, (pair for pair in powers if pair[0] != atom))
                parts.setdefault(dict(powers).get(atom, 0), []).append(rest)
            if len(parts) == 3 and parts[2] and parts[1] and is_small(poly):
                c, b, a = (total(parts[degree]) for degree in range(3))
                leading = self._search(a, 0, False)
                gap = self._search((a * c).times(4) - b * b, depth - 1, True)
                if is_strict(leading) and not gap & NEGATIVE:
                    return leading | gap & NIL
        return ANY

    def of_matrix(self, poly: Poly) -> int:
        """Definiteness, as a sign: by a stated fact, or as a sum of Gram matrices."""
        for fact, sign in self.definite.items():
            for multiple in _multiples(poly, fact):
                if poly == multiple * fact:
                    return multiplied(self.of(multiple), sign)
        return added(
            multiplied(self.of(Poly({(powers, ()): number})), self.of_word(word))
            for (powers, word), number in poly.terms.items()
        )

    def of_word(self, word: tuple[Atom, ...]) -> int:
        """A word that is B' P B, for a definite P, is semidefinite."""
        if not word:
            return POSITIVE
        whole = spelled(word)
        if whole in self.definite:
            return self.definite[whole]
        first = word[0]
        if len(word) == 1 and first.kind == "inverse":
            return self.of_matrix(first.args[0]) & ~NIL or ANY
        if len(word) < 2 or transpose(first.poly) != word[-1].poly:
            return ANY
        inner = self.of_word(word[1:-1])
        if inner == ANY:
            return ANY
        is_injective = (
            self.definite.get(spelled((first, word[-1]))) == POSITIVE or word[-1].kind == "inverse"
        )
        is_injective |= word[-1].kind == "constant"
        return inner if is_injective else inner | NIL


def is_small(poly: Poly) -> bool:
    """Sums and moments rarely factor, and factoring is the slowest thing that we do."""
    return len(poly.terms) <= 8 and not any(atom.kind in ("sum", "expect") for atom in poly.atoms())


def _multiples(poly: Poly, fact: Poly) -> list[Poly]:
    """Terms by which the fact may be multiplied so as to cancel a term of the polynomial."""
    found = []
    for (own, own_word), own_number in fact.terms.items():
        for (powers, word), number in poly.terms.items():
            exponents = dict(powers)
            if (
                word == own_word
                and (own or word)
                and all(exponents.get(a, 0) * e >= e * e for a, e in own)
            ):
                rest = exponents | {atom: exponents[atom] - e for atom, e in own}
                found.append(term(number, rest.items()) * term(own_number, ()) ** -1)
    return list(dict.fromkeys(found))[:4]
