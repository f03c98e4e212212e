"""Derivatives of normal forms. A gradient has the shape of its variable."""

from fractions import Fraction

from derive.kernel.normal.binders import delta
from derive.kernel.normal.functions import cosine, pi, sine
from derive.kernel.normal.poly import ONE, ZERO, Atom, Poly, product, term, total
from derive.kernel.normal.powers import exp, magnitude, reciprocal
from derive.kernel.normal.substitution import substitute
from derive.kernel.normal.words import inverse, reduced, spelled, trace, transpose
from derive.kernel.verdict import Unsupported
from derive.meaning.context import SCALAR


def derivative(poly: Poly, variable: Atom) -> Poly:
    if variable.shape == SCALAR:
        return _Differential(variable, ONE).of(poly)
    step = variable.algebra.atom("symbol", "~step", (), None, variable.shape)
    change = _Differential(variable, step.poly).of(poly)
    return reduced(total(_coefficient(part, step) for part in change.split()))


def _coefficient(part: Poly, step: Atom) -> Poly:
    """What multiplies a small step in one term of a differential."""
    (((powers, word), number),) = part.terms.items()
    holder = next((atom for atom, _ in powers if step in atom.parts), None)
    if holder is None:
        if word[-1] != step:
            raise Unsupported("this derivative of a vector")
        return transpose(Poly({(powers, word[:-1]): number}))
    if holder.kind != "trace":
        raise Unsupported("this derivative in a vector")
    inner = holder.args[0] if step in holder.args[0].leading[1] else transpose(holder.args[0])
    letters = inner.leading[1]
    if step not in letters:
        raise Unsupported("this derivative in a vector")
    k = letters.index(step)
    others = Poly({(tuple(pair for pair in powers if pair[0] != holder), ()): number})
    return others * transpose(spelled(letters[k + 1 :] + letters[:k])) * transpose(spelled(word))


class _Differential:
    def __init__(self, variable: Atom, step: Poly) -> None:
        self.variable = variable
        self.step = step
        self.known: dict[Atom, Poly] = {}

    def varies(self, atom: Atom) -> bool:
        if not self.variable.args:
            return self.variable in atom.parts
        return any(part.kind == "symbol" and part.name == self.variable.name for part in atom.parts)

    def of(self, poly: Poly) -> Poly:
        parts = []
        for (powers, word), coefficient in poly.terms.items():
            for atom, exponent in powers:
                if self.varies(atom):
                    lowered = (dict(powers) | {atom: exponent - 1}).items()
                    parts.append(term(coefficient * exponent, lowered, word) * self.of_atom(atom))
            for k, letter in enumerate(word):
                if self.varies(letter):
                    before = Poly({(powers, word[:k]): coefficient})
                    parts.append(reduced(before * self.of_atom(letter) * spelled(word[k + 1 :])))
        return total(parts)

    def of_atom(self, atom: Atom) -> Poly:
        if atom not in self.known:
            self.known[atom] = self._rule(atom)
        return self.known[atom]

    def _rule(self, atom: Atom) -> Poly:
        kind, algebra = atom.kind, atom.algebra
        if kind == "symbol":
            if atom.name != self.variable.name:
                return ZERO
            pairs = zip(atom.args, self.variable.args, strict=True)
            return product([*(delta(algebra, a - b) for a, b in pairs), self.step])
        if kind in ("sign", "delta"):
            return ZERO
        if kind in ("sum", "int", "mean", "expect"):
            return self._under_operator(atom)
        if kind == "call":
            return total(
                self._partial(atom, k) * self.of(arg)
                for k, arg in enumerate(atom.args)
                if self.of(arg)
            )
        inner, change = atom.args[0], self.of(atom.args[0])
        if kind in ("base", "trace", "transpose"):
            return atom.make(change)
        if kind == "inverse":
            return reduced(-atom.poly * change * atom.poly)
        if kind == "det":
            return atom.poly * trace(inverse(inner) * change)
        return _slope(atom) * change

    def _under_operator(self, atom: Atom) -> Poly:
        body, *rest = atom.args
        if atom.kind == "expect" and self.variable.random:
            raise Unsupported("a derivative in a random variable")
        inside = atom.make(self.of(body), *rest)
        if not any(self.varies(part) for arg in rest for part in arg.atoms()):
            return inside
        if atom.kind != "int" or len(rest) != 3:
            raise Unsupported("a derivative in the limit of a sum, or in a distribution")
        low, high = (
            substitute(body, dict.fromkeys(rest[0].atoms(), end)) * self.of(end)
            if self.of(end)
            else ZERO
            for end in rest[1:]
        )
        return inside + high - low

    def _partial(self, atom: Atom, position: int) -> Poly:
        if atom.args[position].has_words or atom.shape != SCALAR:
            raise Unsupported("a derivative of an unknown function of a vector")
        name, _, taken = atom.name.partition("@")
        orders = ",".join(sorted([*filter(None, taken.split(",")), str(position)]))
        return atom.algebra.atom("call", f"{name}@{orders}", atom.args).poly


def _slope(atom: Atom) -> Poly:
    """The derivative of a function of one argument."""
    algebra, inner = atom.algebra, atom.args[0]
    match atom.kind, atom.name:
        case "exp", _:
            return atom.poly
        case "log", _:
            return reciprocal(inner)
        case "abs", _:
            return term(1, [(atom, 1)]) * reciprocal(inner)
        case "factorial", _:
            return atom.poly * (algebra.atom("fn", "digamma", (inner,)).poly + reciprocal(inner))
        case "fn", "digamma":
            return algebra.atom("fn", "trigamma", (inner,)).poly
        case "fn", "sin":
            return cosine(algebra, inner)
        case "fn", "cos":
            return -sine(algebra, inner)
        case "fn", "arctan":
            return reciprocal(ONE + inner * inner)
        case "fn", "arcsin" | "arccos":
            root = magnitude(algebra, ONE - inner * inner, Fraction(-1, 2))
            return root if atom.name == "arcsin" else -root
        case "fn", "erf":
            root = magnitude(algebra, pi(algebra), Fraction(-1, 2))
            return (root * exp(algebra, -inner * inner)).times(2)
    raise Unsupported(f"the derivative of {atom.name or atom.kind}")
