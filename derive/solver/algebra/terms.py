"""Expressions as lists of terms. Brackets stay as the author wrote them until we open them."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from derive import limits
from derive.errors import LimitError
from derive.meaning.context import SCALAR, Context
from derive.meaning.names import IDENTITY
from derive.meaning.shapes import ShapeError, shape_of
from derive.notation.tree import (
    MOMENTS,
    Node,
    add,
    div,
    fn,
    mul,
    neg,
    num,
    power,
    rational,
)
from derive.solver.algebra.habits import Habits, rank

Factor = tuple[Node, Fraction]
Opens = Callable[[Node, Fraction], bool]
_UNIT = Fraction(1)


class Term(NamedTuple):
    coefficient: Fraction
    factors: tuple[Factor, ...] = ()

    def times(self, number: Fraction | int) -> "Term":
        return Term(self.coefficient * number, self.factors)

    def part(self, test: Callable[[Node], object]) -> tuple["Term", "Term"]:
        """The factors that pass a test, and the rest of the term."""
        passed = tuple(factor for factor in self.factors if test(factor[0]))
        rest = tuple(factor for factor in self.factors if not test(factor[0]))
        return Term(_UNIT, passed), Term(self.coefficient, rest)

    def is_just(self, base: Node) -> bool:
        """Whether this is the only factor, apart from a number."""
        return self.factors == ((base, _UNIT),)

    @property
    def inverted(self) -> "Term":
        return Term(1 / self.coefficient, tuple((base, -e) for base, e in self.factors))


UNIT = Term(_UNIT)


def single(node: Node) -> Term:
    return Term(_UNIT, ((node, _UNIT),))


def never(bracket: Node, exponent: Fraction) -> bool:
    return False


def always(bracket: Node, exponent: Fraction) -> bool:
    return True


def negated(terms: Iterable[Term]) -> list[Term]:
    return [term.times(-1) for term in terms]


class Algebra:
    def __init__(
        self, context: Context, unknowns: Iterable[str] = (), habits: Habits | None = None
    ) -> None:
        self.context = context
        self.unknowns = set(unknowns)
        self.habits = habits or Habits({}, {})
        self._is_matrix: dict[Node, bool] = {}

    def is_matrix(self, node: Node) -> bool:
        """Whether a factor keeps its place in a product."""
        if not self.context.shapes:
            return False
        if node not in self._is_matrix:
            try:
                self._is_matrix[node] = shape_of(node, self.context.shapes) != SCALAR
            except ShapeError:
                self._is_matrix[node] = True
        return self._is_matrix[node]

    def terms(self, node: Node, opens: Opens = never) -> list[Term]:
        """`opens` says which brackets to multiply out."""
        kind = node.kind
        if kind == "num":
            value = rational(node)
            return [Term(value)] if value else []
        if kind == "add":
            return [term for arg in node.args for term in self.terms(arg, opens)]
        if kind == "neg":
            return negated(self._raised(node.args[0], _UNIT, opens))
        if kind == "mul":
            return self.multiply(*(self._raised(arg, _UNIT, opens) for arg in node.args))
        if kind == "div":
            return self.multiply(
                self._raised(node.args[0], _UNIT, opens), self._raised(node.args[1], -_UNIT, opens)
            )
        exponent = rational(node.args[1]) if kind == "pow" else None
        if kind == "fn" and node.text == "sqrt":
            exponent = Fraction(1, 2)
        if exponent is not None and not self.is_matrix(node):
            return self._raised(node.args[0], exponent, opens)
        return [single(node)]

    def _raised(self, node: Node, exponent: Fraction, opens: Opens) -> list[Term]:
        if not exponent:
            return [UNIT]
        is_whole = exponent.denominator == 1
        inner = self.terms(node, opens if is_whole and exponent > 0 else never)
        if not inner and exponent > 0:
            return []
        if len(inner) == 1 and not (
            exponent != 1 and any(self.is_matrix(b) for b, _ in inner[0].factors)
        ):
            coefficient, factors = inner[0]
            if is_whole and abs(exponent) <= limits.DEGREE:
                return [
                    Term(coefficient ** int(exponent), tuple((b, e * exponent) for b, e in factors))
                ]
            if coefficient == 1 and len(factors) == 1 and factors[0][1] % 2:
                return [Term(_UNIT, ((factors[0][0], factors[0][1] * exponent),))]
        elif is_whole and exponent > 0 and opens(node, exponent):
            if exponent > limits.DEGREE:
                raise LimitError(f"multiplying out passes the limit of degree {limits.DEGREE}")
            result = inner
            for _ in range(int(exponent) - 1):
                result = self.collect(self.multiply(result, inner))
            return result
        return [Term(_UNIT, ((node, exponent),))]

    def multiply(self, *sums: list[Term]) -> list[Term]:
        result = [UNIT]
        for terms in sums:
            if len(result) * len(terms) > limits.TERM_PRODUCTS // 10:
                raise LimitError(
                    f"multiplying out passes the limit of {limits.TERM_PRODUCTS // 10:,} terms"
                )
            result = [self._merged(a, b) for a, b in product(result, terms)]
        return result

    def _merged(self, first: Term, second: Term) -> Term:
        scalars: dict[Node, Fraction] = {}
        word = []
        for base, exponent in first.factors + second.factors:
            if self.is_matrix(base):
                word.append((base, exponent))
            else:
                scalars[base] = scalars.get(base, Fraction(0)) + exponent
        word = [factor for factor in word if not IDENTITY.fullmatch(factor[0].text)] or word[:1]
        ordered = sorted(
            (pair for pair in scalars.items() if pair[1]),
            key=lambda pair: rank(pair[0], self.context, self.unknowns, self.habits),
        )
        return Term(first.coefficient * second.coefficient, (*ordered, *word))

    def collect(self, terms: Iterable[Term]) -> list[Term]:
        """Like terms together, at the place of the first."""
        found: dict[object, Term] = {}
        for term in terms:
            key = self.key(term)
            found[key] = (
                Term(found[key].coefficient + term.coefficient, found[key].factors)
                if key in found
                else term
            )
        return [term for term in found.values() if term.coefficient]

    def key(self, term: Term) -> object:
        word, scalars = term.part(self.is_matrix)
        return frozenset(scalars.factors), word.factors

    def tidy(self, node: Node, opens: Opens = never) -> Node:
        return self.build(self.collect(self.terms(node, opens)))

    def expand(self, node: Node) -> list[Term]:
        return self.collect(self.terms(node, always))

    def build(self, terms: Iterable[Term]) -> Node:
        return add(*map(self.built, terms))

    def leading_plus(self, terms: list[Term]) -> list[Term]:
        """The same terms, with a positive one first if there is one."""
        first = next((k for k, term in enumerate(terms) if term.coefficient > 0), 0)
        return terms[first : first + 1] + terms[:first] + terms[first + 1 :]

    def built(self, term: Term) -> Node:
        coefficient, factors = self._merged(term, UNIT)
        if coefficient < 0:
            return neg(self.built(term.times(-1)))
        top = [_power(base, exponent) for base, exponent in factors if exponent > 0]
        bottom = [_power(base, -exponent) for base, exponent in factors if exponent < 0]
        above = [num(coefficient.numerator)] * (coefficient.numerator != 1)
        below = [num(coefficient.denominator)] * (coefficient.denominator != 1) + bottom
        if not below:
            return mul(*above, *top)
        # Sums, logarithms and matrices stand beside a fraction, unless it is divided by such too.
        is_ratio = any(node.has("sum", "expect", "var", "cov", "transpose") for node in bottom)
        is_ratio |= (
            any(node.names & self.unknowns for node in bottom)
            and len(top) == 1
            and top[0].kind == "add"
        )
        small = [node for node in top if not _is_large(node)]
        is_plain = not bottom and (
            len(small) + len(above) > 1 or any(n.kind == "pow" and n.args[0].args for n in small)
        )
        beside = [
            n for n in top if self.is_matrix(n) or is_plain or (_is_large(n) and not is_ratio)
        ]
        inside = [node for node in top if node not in beside]
        return mul(div(mul(*above, *inside), mul(*below)), *beside)

    def as_factor(self, terms: list[Term]) -> Term:
        """Several terms as one, in a bracket."""
        if len(terms) == 1:
            return terms[0]
        return single(self.build(terms)) if terms else Term(Fraction(0))

    def common_factor(self, terms: list[Term], allowed: Callable[[Node], bool]) -> Term:
        """The largest number, and power of each allowed base, that divides every term."""
        if not terms:
            return UNIT
        number = abs(terms[0].coefficient)
        for term in terms[1:]:
            number /= (term.coefficient / number).denominator
        bases = dict.fromkeys(
            b for term in terms for b, _ in term.factors if not self.is_matrix(b) and allowed(b)
        )
        lowest = (
            (base, min(dict(term.factors).get(base, Fraction(0)) for term in terms))
            for base in bases
        )
        return Term(number, tuple(pair for pair in lowest if pair[1]))

    def divided(self, terms: list[Term], divisor: Term) -> list[Term]:
        return self.multiply(terms, [divisor.inverted])

    def quotient(self, top: list[Term], bottom: list[Term]) -> Node:
        """A fraction with common factors cancelled and the fewest minus signs."""
        shared = self.common_factor([*top, *bottom], lambda base: True)
        if all(term.coefficient < 0 for term in bottom) or (
            bottom[0].coefficient < 0 and all(t.coefficient < 0 for t in top)
        ):
            shared = shared.times(-1)
        top, bottom = (self.leading_plus(self.divided(side, shared)) for side in (top, bottom))
        if top[1:] and all(term.coefficient < 0 for term in top):
            return neg(self.quotient(negated(top), bottom))
        if len(bottom) == 1 and bottom[0] == UNIT:
            return self.build(top)
        if len(top) == 1 == len(bottom) or not top:
            return self.build(self.divided(top, self.as_factor(bottom)))
        if len(top) == 1 and top[0].coefficient < 0:
            return neg(div(self.build(negated(top)), self.build(bottom)))
        return div(self.build(top), self.build(bottom))

    def by_factor(
        self, terms: list[Term], test: Callable[[Node], object]
    ) -> dict[Term, list[Term]]:
        """The terms grouped by their factors that pass a test, with each coefficient."""
        groups: dict[Term, list[Term]] = {}
        for term in terms:
            part, rest = self._merged(term, UNIT).part(test)
            groups.setdefault(part, []).append(rest)
        return groups

    def regrouped(self, groups: dict[Term, list[Term]]) -> list[Term]:
        """Each part times its bracketed coefficient."""
        terms = []
        for part, rest in groups.items():
            if not part.factors:
                terms += rest
                continue
            sign = -1 if all(term.coefficient < 0 for term in rest) else 1
            bracket = self.as_factor(self.leading_plus([term.times(sign) for term in rest]))
            terms += self.multiply([bracket.times(sign)], [part])
        return terms


def _is_large(node: Node) -> bool:
    return node.has("sum", "prod", "transpose", *MOMENTS) or node.text == "log"


def _power(base: Node, exponent: Fraction) -> Node:
    if exponent == 1:
        return base
    return fn("sqrt", base) if exponent == Fraction(1, 2) else power(base, num(exponent))
