"""Replace atoms at every depth, and bring what results back to normal form."""

from collections.abc import Callable, Mapping

from derive.kernel.normal.poly import Atom, Number, Poly, product, total
from derive.kernel.normal.powers import magnitude, whole_power
from derive.kernel.normal.words import reduced

BINDERS = ("sum", "prod", "int", "mean")


def substitute(
    poly: Poly,
    changes: Mapping[Atom, Poly],
    rewrite: Callable[[Poly], Poly] | None = None,
) -> Poly:
    """`rewrite`, if given, is applied to the polynomial and to every argument inside it."""
    incoming = {
        part
        for old, new in changes.items()
        for atom in new.atoms()
        for part in atom.parts - old.parts
        if part.name.startswith("#")
    }
    rebuilt: dict[Atom, Poly] = dict(changes)
    first = next(poly.atoms(), None)
    if first is None:
        return rewrite(poly) if rewrite else poly

    def touched(atom: Atom) -> bool:
        return bool(rewrite and atom.args) or not atom.parts.isdisjoint(changes)

    def of_atom(atom: Atom) -> Poly:
        if atom not in rebuilt:
            args = list(atom.args)
            variable = args[1].atom if atom.kind in BINDERS else None
            if variable is not None and (variable in incoming or variable in changes):
                args[1] = atom.algebra.temporary().poly
                args[0] = substitute(args[0], {variable: args[1]})
            rebuilt[atom] = atom.make(*map(of_poly, args))
        return rebuilt[atom]

    def of_power(atom: Atom, exponent: Number) -> Poly:
        if not touched(atom):
            return Poly({(((atom, exponent),), ()): 1})
        if exponent.denominator == 1:
            return whole_power(of_atom(atom), int(exponent))
        # Only an atom that is never negative has a fractional power.
        inner = (
            of_poly(atom.args[0]) if atom.kind == "abs" and atom not in changes else of_atom(atom)
        )
        return magnitude(atom.algebra, inner, exponent)

    def of_poly(old: Poly) -> Poly:
        parts = []
        first.algebra.spend(4 * len(old.terms))
        for (powers, word), coefficient in old.terms.items():
            if not any(touched(atom) for atom, _ in powers) and not any(map(touched, word)):
                parts.append(Poly({(powers, word): coefficient}))
                continue
            letters = [of_atom(letter) if touched(letter) else letter.poly for letter in word]
            part = product([*(of_power(*pair) for pair in powers), *letters]).times(coefficient)
            parts.append(reduced(part) if word else part)
        return rewrite(total(parts)) if rewrite else total(parts)

    return of_poly(poly)
