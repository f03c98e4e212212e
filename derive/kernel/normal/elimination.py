"""Use equations: solve each for one atom, and put the solution into the rest."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from derive.kernel.normal.poly import ONE, Algebra, Atom, Number, Poly, Word, product, term, total
from derive.kernel.normal.powers import exp, factorise, is_zero, log, numerator, reciprocal
from derive.kernel.normal.signs import NIL, POSITIVE, Signs, is_small
from derive.kernel.normal.substitution import substitute
from derive.kernel.normal.words import inverse, reduced, shape_of, spelled, transpose
from derive.kernel.verdict import Unsupported

# A move changes every polynomial, and may leave further equations to be used.
Move = tuple[Callable[[Poly], Poly], list[Poly]]
_MOST_MOVES = 4
_MOST_BRANCHES = 16


class Eliminator:
    def __init__(self, algebra: Algebra, signs: Signs) -> None:
        self.algebra = algebra
        self.signs = signs
        self.branches = 0
        self.most_branches = min(_MOST_BRANCHES, 3 + 100 * algebra.setting.effort)
        self.inverted = {atom for atom in algebra.atoms.values() if atom.kind == "inverse"}

    def reductions(self, goals: list[Poly], equations: list[Poly]) -> Iterator[list[Poly]]:
        """Forms that the goals take wherever the equations hold."""
        yield goals
        equations = [equation for equation in equations if not is_zero(equation)]
        if not equations:
            return
        present = {part for goal in goals for atom in goal.atoms() for part in atom.parts}
        equation = min(
            equations,
            key=lambda e: (not _is_value(e), not _is_termwise(e), present.isdisjoint(e.atoms())),
        )
        rest = [other for other in equations if other is not equation]
        moves = (
            self._matrix_moves(equation) if equation.has_words else self._moves(equation, present)
        )
        for count, (change, further) in zip(range(_MOST_MOVES), moves, strict=False):
            self.branches += count > 0 or bool(further)
            if self.branches > self.most_branches:
                return
            rules = dict(self.algebra.word_rules)
            with suppress(Unsupported):
                yield from self.reductions(list(map(change, goals)), [*further, *map(change, rest)])
            self.algebra.word_rules = rules
        if rest and self.branches < self.most_branches:
            self.branches += 1
            yield from self.reductions(goals, rest)

    def _is_nonzero(self, poly: Poly) -> bool:
        return bool(poly.number) or not self.signs.of(poly) & NIL

    def _cleared(self, equation: Poly) -> Poly:
        """The equation with no denominator, and no factor that cannot be zero."""
        _, powers = factorise(equation, fully=is_small(equation) and _is_curved(equation))
        factors = [term(1, [(atom, 1)]) for atom, exponent in powers if exponent > 0]
        return numerator(
            product(
                f for f in factors if len(factors) == 1 < len(f.terms) or not self._is_nonzero(f)
            )
        )[0]

    def _moves(self, equation: Poly, present: set[Atom]) -> Iterator[Move]:
        equation = self._cleared(equation)
        if equation.number is not None:
            return
        atoms = sorted(set(equation.atoms()))
        pivots = [(atom, *found) for atom in atoms if (found := _linear(equation, atom))]
        counts = self.algebra.setting.integers
        # An equation that holds for every index can only be solved for something indexed.
        is_termwise = _is_termwise(equation)
        pivots.sort(
            key=lambda p: (
                p[0].name in counts,
                is_termwise and not p[0].args,
                p[1].number is None,
                p[0] not in present,
                -p[0],
            )
        )
        usable = ((a, c, r) for a, c, r in pivots if self._is_nonzero(c))
        for _, (atom, coefficient, rest) in zip(range(2), usable, strict=False):
            yield self._solved(atom, -rest * reciprocal(coefficient))
        yield from self._through_logarithms(equation, atoms)
        yield (lambda poly: substitute(poly, {}, lambda inner: _remainder(inner, equation))), []
        for atom, coefficient, rest in usable:
            yield self._solved(atom, -rest * reciprocal(coefficient))

    def _solved(self, atom: Atom, value: Poly) -> Move:
        further = []
        if atom.kind == "log" and self.signs.of(atom.args[0]) == POSITIVE:
            further = [term(1, atom.args[0].leading[0]) - exp(self.algebra, value)]
        elif atom.kind == "exp" and value:
            further = [atom.args[0] - log(self.algebra, value)]
        elif atom.kind == "abs" and atom.wrap:
            further = [term(1, [(atom, 2)]) - value * value]
        return (lambda poly: substitute(poly, {atom: value})), further

    def _through_logarithms(self, equation: Poly, atoms: list[Atom]) -> Iterator[Move]:
        """If a positive symbol occurs in one product of powers, take logarithms to free it."""
        for symbol in sorted(
            {p for atom in atoms for p in atom.parts if p.kind == "symbol"}, reverse=True
        ):
            groups: dict[tuple[tuple[Atom, Number], ...], list[Poly]] = {}
            for part in equation.split():
                own = tuple(pair for pair in part.leading[0] if symbol in pair[0].parts)
                groups.setdefault(own, []).append(part)
            if len(groups) != 2 or _linear(equation, symbol):
                continue
            left, right = (total(parts) for parts in groups.values())
            if self._is_nonzero(left) or self._is_nonzero(right):
                in_logs = log(self.algebra, left) - log(self.algebra, right)
                is_positive = self.signs.of(symbol.poly) == POSITIVE
                target = log(self.algebra, symbol.poly).atom
                for atom in [symbol, *([target] if is_positive and target else [])]:
                    found = _linear(in_logs, atom)
                    if found and self._is_nonzero(found[0]):
                        value = -found[1] * reciprocal(found[0])
                        yield self._solved(
                            symbol, value if atom == symbol else exp(self.algebra, value)
                        )

    def _matrix_moves(self, equation: Poly) -> Iterator[Move]:
        for poly in (equation, transpose(equation)):
            for letter in sorted({word[-1] for _, word in poly.terms if word}, reverse=True):
                value = self._isolated(poly, letter)
                if value is not None:
                    yield self._solved(letter, value)
        lead = equation.leading[1]
        scale = Poly({(p, ()): c for (p, word), c in equation.terms.items() if word == lead})
        if self._is_nonzero(scale):
            yield self._rule(lead, spelled(lead) - equation * reciprocal(scale)), []

    def _isolated(self, equation: Poly, letter: Atom) -> Poly | None:
        """The letter in M letter + rest = 0, if M is known to have an inverse."""
        ours = {m: c for m, c in equation.terms.items() if m[1][-1:] == (letter,)}
        coefficient = Poly({(powers, word[:-1]): c for (powers, word), c in ours.items()})
        rest = equation - Poly(ours)
        if (
            letter.kind not in ("symbol", "expect")
            or rest.mentions(letter)
            or coefficient.mentions(letter)
        ):
            return None
        if not coefficient.has_words:
            return -rest * reciprocal(coefficient) if self._is_nonzero(coefficient) else None
        rows, columns = shape_of(coefficient.leading[1])
        if rows != columns:
            return None
        undo = inverse(coefficient)
        # An inverse that the claim itself takes is among its conditions.
        is_taken = all(atom in self.inverted for atom in undo.atoms() if atom.kind == "inverse")
        return (
            reduced(-undo * rest)
            if is_taken or not self.signs.of_matrix(coefficient) & NIL
            else None
        )

    def _rule(self, lead: Word, value: Poly) -> Callable[[Poly], Poly]:
        rules = {lead: value}
        mirror = transpose(spelled(lead))
        if mirror.terms.get(mirror.leading) == 1 and len(mirror.terms) == 1:
            rules.setdefault(mirror.leading[1], transpose(value))

        def change(poly: Poly) -> Poly:
            self.algebra.word_rules = self.algebra.word_rules | rules
            return substitute(poly, {}, reduced)

        return change


def _is_termwise(equation: Poly) -> bool:
    return any(
        part.name.startswith("#")
        for atom in equation.atoms()
        if not atom.height
        for part in atom.parts
    )


def _is_value(equation: Poly) -> bool:
    """Whether it sets one symbol to a number."""
    varying = [powers for powers, word in equation.terms if powers or word]
    return len(varying) == 1 and [(atom.args, exponent) for atom, exponent in varying[0]] == [
        ((), 1)
    ]


def _is_curved(equation: Poly) -> bool:
    """Whether it may have a repeated factor, or one that is never zero."""
    return any(exponent > 2 for powers, _ in equation.terms for _, exponent in powers)


def _linear(equation: Poly, atom: Atom) -> tuple[Poly, Poly] | None:
    """The coefficient and the rest, if the equation is linear in the atom."""
    coefficient, rest = list[Poly](), list[Poly]()
    for (powers, word), number in equation.terms.items():
        others = tuple(pair for pair in powers if pair != (atom, 1))
        if any(atom in other.parts for other, _ in others):
            return None
        (coefficient if others != powers else rest).append(Poly({(others, word): number}))
    return (total(coefficient), total(rest)) if coefficient else None


def _remainder(poly: Poly, divisor: Poly) -> Poly:
    """The polynomial less a multiple of the divisor, such that its leading term is gone."""
    lead = divisor.leading
    scale = ONE.times(divisor.terms[lead]) ** -1
    top, below = numerator(poly)
    lowest = [(a, min(dict(m[0]).get(a, 0) for m in top.terms)) for a in sorted(set(top.atoms()))]
    below += [(atom, exponent) for atom, exponent in lowest if exponent < 0]
    top *= term(1, ((atom, -exponent) for atom, exponent in lowest if exponent < 0))
    changed = False
    for _ in range(200):
        for (powers, word), number in top.terms.items():
            own = dict(powers)
            if all(own.get(atom, 0) >= exponent for atom, exponent in lead[0]):
                rest = own | {atom: own[atom] - exponent for atom, exponent in lead[0]}
                top -= term(number, rest.items(), word) * scale * divisor
                changed = True
                break
        else:
            break
    return top * term(1, below) if changed else poly
