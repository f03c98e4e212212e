"""Polynomials in atoms, with rational exponents and a non-commuting word in each term."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction

from derive import limits
from derive.errors import LimitError
from derive.kernel.setting import Setting
from derive.meaning.context import SCALAR, Shape

Number = int | Fraction
Powers = tuple[tuple["Atom", Number], ...]
Word = tuple["Atom", ...]
Monomial = tuple[Powers, Word]
_EMPTY: frozenset[Atom] = frozenset()
_UNIT: Monomial = ((), ())


class Atom(int):
    """Something that algebra does not look inside. Atoms are numbered, to hash and sort quickly."""

    algebra: Algebra
    kind: str
    name: str
    args: tuple[Poly, ...]
    make: Callable[..., Poly]  # Builds the normal form of this atom on other arguments.
    parts: frozenset[Atom]  # Itself and every atom inside it, less bound variables.
    random: frozenset[Atom] = _EMPTY  # The random variables that its value depends on.
    height: int = 0  # The largest number of a bound variable inside it.
    shape: Shape = SCALAR
    wrap: tuple[int, Poly] | None = None  # A power of the atom that equals something simpler.
    logarithm: Callable[[], Poly] | None = None  # Set if its logarithm is something simpler.

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"{self.name or self.kind}{list(self.args) or ''}"

    @property
    def poly(self) -> Poly:
        return Poly({(((self, 1),), ()) if self.shape == SCALAR else ((), (self,)): 1})


class Poly:
    __slots__ = ("_hash", "terms")

    def __init__(self, terms: dict[Monomial, Number]) -> None:
        self.terms = terms
        self._hash = 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __hash__(self) -> int:
        if not self._hash:
            self._hash = hash(frozenset(self.terms.items()))
        return self._hash

    def __repr__(self) -> str:
        return (
            " + ".join(f"{c}*{list(p)}{list(w) or ''}" for (p, w), c in self.terms.items()) or "0"
        )

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: Poly) -> Poly:
        return total((self, other))

    def __neg__(self) -> Poly:
        return self.times(-1)

    def __sub__(self, other: Poly) -> Poly:
        return total((self, other.times(-1)))

    def times(self, number: Number) -> Poly:
        if number == 1:
            return self
        return Poly({m: tidy(c * number) for m, c in self.terms.items()} if number else {})

    def __mul__(self, other: Poly) -> Poly:
        work = len(self.terms) * len(other.terms)
        if work > 16:
            next(a for poly in (self, other) for a in poly.atoms()).algebra.spend(work)
        terms: dict[Monomial, Number] = {}
        wrapped = []
        for (powers, word), left in self.terms.items():
            for (other_powers, other_word), right in other.terms.items():
                if powers and other_powers:
                    merged = dict(powers)
                    wraps = False
                    for atom, exponent in other_powers:
                        if atom in merged:
                            exponent = tidy(merged.pop(atom) + exponent)
                            wraps = wraps or atom.wrap is not None
                        if exponent:
                            merged[atom] = exponent
                    if wraps:
                        wrapped.append(term(left * right, merged.items(), word + other_word))
                        continue
                    key = (tuple(sorted(merged.items())), word + other_word)
                else:
                    key = (powers or other_powers, word + other_word)
                value = terms.get(key, 0) + left * right
                if value:
                    terms[key] = value
                else:
                    del terms[key]
        return total([Poly(terms), *wrapped]) if wrapped else Poly(terms)

    def __pow__(self, exponent: int) -> Poly:
        if exponent == 1 and len(self.terms) > 1:
            return self
        if len(self.terms) == 1:
            (((powers, word), coefficient),) = self.terms.items()
            if not word:
                _check_size(coefficient, exponent)
                raised = Fraction(coefficient) ** exponent if coefficient != 1 else 1
                return term(raised, ((atom, e * exponent) for atom, e in powers))
        if exponent > limits.DEGREE:
            raise LimitError(f"the power passes the limit of degree {limits.DEGREE}")
        result = ONE
        for _ in range(exponent):
            result *= self
        return result

    @property
    def number(self) -> Number | None:
        if not self.terms:
            return 0
        return self.terms.get(_UNIT) if len(self.terms) == 1 else None

    @property
    def offset(self) -> Number:
        return self.terms.get(_UNIT, 0)

    @property
    def atom(self) -> Atom | None:
        """The atom that this polynomial is, if it is no more than that."""
        if len(self.terms) == 1:
            (((powers, word), coefficient),) = self.terms.items()
            if coefficient == 1 and len(powers) + len(word) == 1:
                return word[0] if word else powers[0][0] if powers[0][1] == 1 else None
        return None

    def atoms(self) -> Iterator[Atom]:
        for powers, word in self.terms:
            for atom, _ in powers:
                yield atom
            yield from word

    def mentions(self, atom: Atom) -> bool:
        return any(atom in own.parts for own in self.atoms())

    @property
    def has_words(self) -> bool:
        return any(word for _, word in self.terms)

    def split(self) -> list[Poly]:
        return [Poly({monomial: coefficient}) for monomial, coefficient in self.terms.items()]

    @property
    def leading(self) -> Monomial:
        """The greatest monomial: by the length of its word, then degree, then latest atoms."""
        return max(self.terms, key=lambda m: (len(m[1]), m[1], sum(e for _, e in m[0]), m[0][::-1]))


def tidy(number: Number) -> Number:
    """Whole numbers as `int`, which is many times quicker than `Fraction`."""
    return number if type(number) is int or number.denominator != 1 else number.numerator


def constant(number: Number) -> Poly:
    return Poly({_UNIT: tidy(number)} if number else {})


def total(polys: Iterable[Poly]) -> Poly:
    terms: dict[Monomial, Number] = {}
    for poly in polys:
        if not terms:
            terms = poly.terms.copy()
            continue
        for monomial, coefficient in poly.terms.items():
            value = terms.get(monomial, 0) + coefficient
            if value:
                terms[monomial] = value
            else:
                del terms[monomial]
    return Poly(terms)


def product(polys: Iterable[Poly]) -> Poly:
    result = None
    for poly in polys:
        result = poly if result is None else result * poly
    return ONE if result is None else result


def term(coefficient: Number, powers: Iterable[tuple[Atom, Number]], word: Word = ()) -> Poly:
    """One term, with every power that equals something simpler replaced."""
    kept, unwrapped = [], []
    for atom, exponent in powers:
        if atom.wrap is not None:
            period, value = atom.wrap
            turns = exponent // period if exponent >= period or len(value.terms) == 1 else 0
            if atom.kind == "delta":
                exponent = 1
            elif turns:
                unwrapped.append(value**turns)
                exponent -= turns * period
        if exponent:
            kept.append((atom, tidy(exponent)))
    result = Poly({(tuple(sorted(kept)), word): tidy(coefficient)})
    return product([*unwrapped, result]) if unwrapped else result


def _check_size(number: Number, exponent: int) -> None:
    bits = max(abs(number.numerator), number.denominator).bit_length() - 1
    if bits * abs(exponent) > limits.NUMBER_BITS:
        raise LimitError(f"a number passes the limit of {limits.NUMBER_BITS:,} bits")


class Algebra:
    """The atoms of one claim, what is known about them, and the work left."""

    def __init__(self, setting: Setting, sign_of: Callable[[Poly], int]) -> None:
        self.setting = setting
        self.sign_of = sign_of  # 1 if never negative, -1 if never positive, otherwise 0.
        self.atoms: dict[tuple[str, str, tuple[Poly, ...]], Atom] = {}
        self.word_rules: dict[Word, Poly] = {}
        self.factored: dict[Poly, list[tuple[Poly, int]]] = {}
        self.work = 0

    def spend(self, work: int) -> None:
        self.work += work
        if work > limits.TERM_PRODUCTS or self.work > limits.ALGEBRA_WORK * self.setting.effort:
            raise LimitError(f"the algebra passes the limit of {limits.TERM_PRODUCTS:,} terms")

    def atom(
        self,
        kind: str,
        name: str = "",
        args: tuple[Poly, ...] = (),
        make: Callable[..., Poly] | None = None,
        shape: Shape = SCALAR,
    ) -> Atom:
        found = self.atoms.get((kind, name, args))
        if found is not None:
            return found
        self.spend(5)
        atom = self.atoms[kind, name, args] = Atom(len(self.atoms))
        atom.algebra, atom.kind, atom.name, atom.args, atom.shape = self, kind, name, args, shape
        atom.make = make or (lambda *new: self.atom(kind, name, new, None, shape).poly)
        atom.parts = frozenset((atom,))
        for inner in {inner for arg in args for inner in arg.atoms()}:
            atom.parts |= inner.parts
            atom.random |= inner.random
            atom.height = max(atom.height, inner.height)
        if kind == "symbol" and name in self.setting.random:
            atom.random = frozenset((atom,))
        return atom

    def close(self) -> None:
        """Atoms refer to themselves and to us, and would wait for the garbage collector."""
        for atom in self.atoms.values():
            vars(atom).clear()
        vars(self).clear()

    def symbol(self, name: str) -> Atom:
        return self.atom("symbol", name)

    def temporary(self) -> Atom:
        return self.symbol(f"~{len(self.atoms)}")


ZERO = Poly({})
ONE = constant(1)
