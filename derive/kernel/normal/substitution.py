"""Replace atoms at every depth, and bring what results back to normal form."""

from collections.abc import Callable, Mapping

from derive.kernel.normal.poly import Algebra, Atom, Number, Poly, product, total
from derive.kernel.normal.powers import magnitude, whole_power
from derive.kernel.normal.words import reduced

BINDERS = ("sum", "prod", "int", "mean")


def substitute(
    poly: Poly,
    changes: Mapping[Atom, Poly],
    rewrite: Callable[[Poly], Poly] | None = None,
) -> Poly:
    """`rewrite`, if given, is applied to the polynomial and to every argument inside it."""
    first = next(poly.atoms(), None)
    if first is None:
        return rewrite(poly) if rewrite else poly
    return _Substitution(first.algebra, changes, rewrite).of_poly(poly)


class _Substitution:
    def __init__(
        self, algebra: Algebra, changes: Mapping[Atom, Poly], rewrite: Callable[[Poly], Poly] | None
    ) -> None:
        self.algebra, self.changes, self.rewrite = algebra, changes, rewrite
        self.rebuilt: dict[Atom, Poly] = dict(changes)

    def touches(self, atom: Atom) -> bool:
        return bool(self.rewrite and atom.args) or not atom.parts.isdisjoint(self.changes)

    def captures(self, variable: Atom) -> bool:
        return variable in self.changes or any(
            variable in atom.parts and variable not in old.parts
            for old, new in self.changes.items()
            for atom in new.atoms()
        )

    def of_atom(self, atom: Atom) -> Poly:
        if atom not in self.rebuilt:
            args = list(atom.args)
            variable = args[1].atom if atom.kind in BINDERS else None
            if variable is not None and self.captures(variable):
                args[1] = self.algebra.temporary().poly
                args[0] = substitute(args[0], {variable: args[1]})
            self.rebuilt[atom] = atom.make(*map(self.of_poly, args))
        return self.rebuilt[atom]

    def of_power(self, atom: Atom, exponent: Number) -> Poly:
        if exponent.denominator == 1:
            return whole_power(self.of_atom(atom), int(exponent))
        # Only an atom that is never negative has a fractional power.
        is_opened = atom.kind == "abs" and atom not in self.changes
        inner = self.of_poly(atom.args[0]) if is_opened else self.of_atom(atom)
        return magnitude(self.algebra, inner, exponent)

    def of_poly(self, old: Poly) -> Poly:
        parts = []
        self.algebra.spend(4 * len(old.terms))
        for (powers, word), coefficient in old.terms.items():
            moving = [pair for pair in powers if self.touches(pair[0])]
            if not moving and not any(map(self.touches, word)):
                parts.append(Poly({(powers, word): coefficient}))
                continue
            kept = Poly({(tuple(pair for pair in powers if pair not in moving), ()): coefficient})
            letters = [self.of_atom(a) if self.touches(a) else a.poly for a in word]
            part = product([kept, *(self.of_power(*pair) for pair in moving), *letters])
            parts.append(reduced(part) if word else part)
        return self.rewrite(total(parts)) if self.rewrite else total(parts)
