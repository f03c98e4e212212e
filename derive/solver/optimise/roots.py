"""Every real root of an equation in one unknown, by the first method that fits its terms."""

from collections.abc import Iterable
from fractions import Fraction
from math import gcd

from derive.notation.tree import (
    ONE,
    TWO,
    ZERO,
    Node,
    add,
    div,
    fn,
    mul,
    neg,
    num,
    power,
    rational,
    rel,
    sub,
    substitute,
)
from derive.solver.algebra.calculus import derivative
from derive.solver.algebra.linearity import flattened, pushed
from derive.solver.algebra.powers import E, as_power, exponent_of
from derive.solver.algebra.terms import UNIT, Factor, Term, negated
from derive.solver.board import Board
from derive.solver.optimise.closed_form import NoClosedForm, family, why_buried
from derive.solver.optimise.domain import STRICT, plainest
from derive.solver.optimise.undoing import Undoing
from derive.solver.stuck import Stuck

# The terms of an equation: the coefficient of each product of factors that hold the unknown.
Groups = dict[Term, list[Term]]
_SMALL_ROOTS = tuple(map(Fraction, (0, 1, -1, 2, -2, 0.5, 3, 4)))


class MayVanish(Stuck):
    """We would divide by something that other unknowns can make zero."""

    def __init__(self, divisor: Node) -> None:
        super().__init__("the divisor {} may be zero", divisor)
        self.divisor = divisor


def factors_of(board: Board, node: Node) -> tuple[Term, list[Factor]]:
    """The part that is never zero, and the factors that may be."""
    if any(part.kind == "sum" and board.involves_unknowns(part) for part in node.walk()):
        node = pushed(
            board.algebra,
            board.separated(node),
            lambda bracket, _: board.involves_unknowns(bracket),
        )
    number, factors = board.adviser.factors(node)
    critical = [(base, e) for base, e in factors if e > 0 and not board.is_nonzero(base)]
    steady = tuple(factor for factor in factors if factor not in critical)
    return Term(number.coefficient, steady), critical


class Roots(Undoing):
    def of(self, expression: Node) -> list[Node]:
        algebra = self.algebra
        terms = (
            algebra.terms(expression, lambda bracket, _: self.holds(bracket))
            if expression.has("sum")
            else flattened(algebra, expression)
        )
        groups = algebra.by_factor(algebra.collect(terms), self.holds)
        if buried := [b for part in groups for b, _ in part.factors if b.has("sum", "expect")]:
            raise why_buried(self.board.context, buried, self.unknown)
        if not any(part.factors for part in groups):
            return self._of_constant(algebra.build(algebra.collect(terms)))
        if len(groups) == 1:
            ((part, coefficient),) = groups.items()
            self._allow_division(coefficient, [], ONE)
            return self._of_factors(part.factors)
        for method in (
            self._of_two_terms,
            self._of_logarithms,
            self._of_quadratic,
            self._of_product,
            self._of_radical,
            self._by_inspection,
        ):
            if (found := method(groups)) is not None:
                return found
        return self._of_polynomial(groups)

    def _whole(self, groups: Groups) -> Node:
        return self.algebra.build(self.algebra.regrouped(groups))

    def _of_constant(self, constant: Node) -> list[Node]:
        if not self.board.is_nonzero(constant):
            raise self._unsolved(constant)
        return []

    def _of_factors(self, factors: Iterable[Factor]) -> list[Node]:
        bases = (base for base, e in factors if e > 0 and not self.board.is_nonzero(base))
        return [root for base in bases for root in self._undo(base, ZERO)]

    # Each of these methods returns None if the equation is not of its kind.

    def _of_two_terms(self, groups: Groups) -> list[Node] | None:
        if len(groups) != 2:
            return None
        algebra = self.algebra
        first, second = sorted(groups, key=lambda part: -sum(abs(e) for _, e in part.factors))
        terms = algebra.divided([first], second)
        if len(terms[0].factors) > 1:
            terms = algebra.terms(self.board.adviser.simplest(algebra.build(terms)))
        moving, fixed = terms[0].part(self.holds)
        ratio = algebra.built(moving) if len(moving.factors) == 1 else self._as_one_power(moving)
        if len(terms) > 1 or ratio is None:
            return None
        lead, rest = algebra.multiply(groups[first], [fixed]), negated(groups[second])
        self._allow_division(groups[first], groups[second], algebra.build(terms))
        value = self._quotient(rest, lead)
        # Dividing one term by the other loses any root that they share.
        shared = {as_power(base)[0] for base, _ in first.factors}
        divisors = [(base, e) for base, e in second.factors if as_power(base)[0] in shared]
        if lost := self._of_factors(divisors):
            return [*lost, *self._undo(ratio, value)]
        if ratio != self.unknown:
            self.isolated = rel(ratio, "=", value)
        return self._undo(ratio, value)

    def _quotient(self, top: list[Term], bottom: list[Term]) -> Node:
        """With a positive divisor where that can be had, and its common factor outside."""
        algebra = self.algebra
        if bottom[1:] and self.board.sign(algebra.build(bottom)) == "<":
            top, bottom = negated(top), negated(bottom)
        common = algebra.common_factor(bottom, lambda _: True)
        if not bottom[1:] or not common.factors or any(e < 0 for _, e in common.factors):
            return algebra.quotient(top, bottom)
        bracket = algebra.as_factor(algebra.leading_plus(algebra.divided(bottom, common)))
        return algebra.quotient(top, algebra.multiply([common], [bracket]))

    def _allow_division(self, lead: list[Term], rest: list[Term], ratio: Node) -> None:
        """In lead * ratio + rest = 0, assume the sign of the lead that gives a root."""
        board = self.board
        divisor, other = self.algebra.build(lead), self.algebra.build(rest)
        if board.is_nonzero(divisor):
            return
        if board.involves_unknowns(divisor):
            plain = plainest(board, divisor, r"\ne").args[0]
            if not board.is_nonzero(substitute(other, {plain: ZERO})):
                raise MayVanish(plain)
            self.implied.append(rel(divisor, r"\ne", ZERO))
            return
        own, wanted = board.sign(divisor), board.sign(neg(mul(other, ratio)))
        is_negative = all(term.coefficient < 0 for term in lead)
        if own or wanted:
            is_negative = (own or wanted) in ("<", r"\le")
        self._assume(divisor, "<" if is_negative else ">")

    def _as_one_power(self, term: Term) -> Node | None:
        """u^k / v^k as (u/v)^k, and sin u / cos u as tan u."""
        if len(term.factors) != 2:
            return None
        (top, up), (bottom, down) = (
            (as_power(factor[0])[0], exponent_of(self.algebra, factor)) for factor in term.factors
        )
        if self.holds(up) or self.board.sign(add(up, down)) != "=":
            return None
        if {top.text, bottom.text} == {"sin", "cos"} and top.args == bottom.args:
            return power(fn("tan", *top.args), up if top.text == "sin" else down)
        return None if rational(up) in (1, -1) else power(div(top, bottom), up)

    def _of_logarithms(self, groups: Groups) -> list[Node] | None:
        algebra = self.algebra
        logs = {p.factors[0][0]: algebra.build(rest) for p, rest in groups.items() if p.factors}
        if len(logs) < 2 or not all(_is_logarithm(part) for part in groups if part.factors):
            return None
        scale = next(iter(logs.values()))
        ratios = [rational(self.board.adviser.simplest(div(c, scale))) for c in logs.values()]
        if not self.board.is_nonzero(scale) or None in ratios:
            return None
        pairs = [(log.args[0], ratio) for log, ratio in zip(logs, ratios) if ratio]
        top = mul(*(power(inner, num(ratio)) for inner, ratio in pairs if ratio > 0))
        bottom = mul(*(power(inner, num(-ratio)) for inner, ratio in pairs if ratio < 0))
        exponent = algebra.quotient(negated(groups.get(UNIT, [])), algebra.terms(scale))
        found = self.of(sub(top, bottom if exponent == ZERO else mul(power(E, exponent), bottom)))
        self.isolated, self.method = None, "Gather the logarithms into one, and exponentiate"
        return [self.board.adviser.simplest(root) for root in found]

    def _in_powers(self, groups: Groups) -> tuple[Node, dict[Fraction, list[Term]]] | None:
        """The equation as powers of one base, the least of them zero, and their coefficients."""
        bases = list(dict.fromkeys(base for part in groups for base, _ in part.factors))
        root, exponent = as_power(bases[0])
        if bases[1:] and (self.holds(root) or any(as_power(b)[0] != root for b in bases)):
            return None
        powers: dict[Fraction, list[Term]] = {}
        for part, rest in groups.items():
            total = add(*(exponent_of(self.algebra, factor) for factor in part.factors))
            count = rational(self.board.adviser.simplest(div(total, exponent)))
            if count is None:
                return None
            powers.setdefault(count, []).extend(rest)
        least = min(Fraction(), *powers) if not self.board.is_nonzero(bases[0]) else min(powers)
        return bases[0], {count - least: rest for count, rest in powers.items()}

    def _of_quadratic(self, groups: Groups) -> list[Node] | None:
        base, powers = self._in_powers(groups) or (ZERO, {})
        unit = max(powers, default=Fraction(0)) / 2
        if not unit or set(powers) != {0, unit, 2 * unit}:
            return None
        c, b, a = (self.algebra.build(powers[k * unit]) for k in range(3))
        inner = self.algebra.built(Term(Fraction(1), ((base, unit),)))
        sides = self._side_inside(a, b, c) if inner == self.unknown else None
        values = self._by_formula(a, b, c, sides)
        if sides:
            self.located[values[0]] = mul(num(sides), self._whole(groups))
        found = [root for value in values for root in self._undo(inner, value)]
        self.method = "Use the quadratic formula" + (
            "; the quadratic changes sign across the domain, so just this root lies inside"
            if sides
            else ""
        )
        return found

    def _side_inside(self, a: Node, b: Node, c: Node) -> int | None:
        """Which root of a quadratic lies in the interval, if its ends have opposite signs."""
        board, edges = self.board, (self.interval.low, self.interval.high)
        ends = [add(mul(a, e.place, e.place), mul(b, e.place), c) if e else a for e in edges]
        signs = [board.sign(end) for end in ends]
        strict = [STRICT.get(sign, sign) for sign in signs]
        if set(strict) != {"<", ">"} or any(
            sign in STRICT and board.involves_unknowns(end) for end, sign in zip(ends, signs)
        ):
            return None
        for end, sign in zip(ends, signs):
            if sign in STRICT:
                self._assume(end, STRICT[sign])
        return 1 if strict[0] == "<" else -1

    def _by_formula(self, a: Node, b: Node, c: Node, side: int | None) -> list[Node]:
        board, simplest = self.board, self.board.adviser.simplest
        if not board.is_nonzero(a):
            self._assume(a, "<" if board.sign(a) == r"\le" else ">")
        discriminant = simplest(sub(power(b, 2), mul(num(4), a, c)))
        sign = board.sign(discriminant)
        if not side and not self._is_positive(discriminant, may_be_zero=True):
            return [simplest(div(neg(b), mul(TWO, a)))] if sign == "=" else []
        return [
            simplest(div(add(neg(b), mul(num(k), fn("sqrt", discriminant))), mul(TWO, a)))
            for k in ([side] if side else [-1, 1])
        ]

    def _of_product(self, groups: Groups) -> list[Node] | None:
        factors = self.board.adviser.factors(self._whole(groups))[1]
        moving, fixed = Term(Fraction(1), tuple(factors)).part(self.holds)
        if [exponent for _, exponent in moving.factors] == [1]:
            return None
        self._allow_division([fixed], [], ONE)
        bases = [base for base, e in moving.factors if e > 0 and not self.board.is_nonzero(base)]
        return [root for base in bases for root in self.of(base)]

    def _of_radical(self, groups: Groups) -> list[Node] | None:
        """Square away a root, and keep the solutions that satisfy the equation itself."""
        algebra, board = self.algebra, self.board
        factors = [factor for part in groups for factor in part.factors]
        radicand = next((b for b, e in factors if e.denominator == 2 and b.kind == "add"), None)
        if radicand is None or any(e < 0 for _, e in factors):
            return None
        whole = self._whole(groups)
        terms = flattened(algebra, whole)
        rooted = [t for t in terms if dict(t.factors).get(radicand, Fraction(0)).denominator == 2]
        plain = [term for term in terms if term not in rooted]
        squared = algebra.multiply(plain, plain) + negated(algebra.multiply(rooted, rooted))
        found = []
        for root in self.of(algebra.build(algebra.expand(algebra.build(squared)))):
            sign = board.sign(board.adviser.simplest(substitute(whole, {self.unknown: root})))
            if sign not in ("=", "<", ">", r"\ne"):
                raise self._unsolved(whole)
            found += [root] * (sign == "=")
        self.isolated = None
        self.method = "Isolate the root and square; drop any solution that squaring brought in"
        return found

    def _by_inspection(self, groups: Groups) -> list[Node] | None:
        """A small root of a strictly monotone function is its only one."""
        board, whole = self.board, self._whole(groups)
        if self.interval.holes or board.sign(derivative(self.algebra, whole, self.unknown)) not in (
            ">",
            "<",
        ):
            return None
        for root in map(num, _SMALL_ROOTS):
            if board.sign(substitute(whole, {self.unknown: root})) == "=":
                self.method = "The left side is strictly monotone, so this root is the only one"
                return [root]
        return None

    def _of_polynomial(self, groups: Groups) -> list[Node]:
        """What is left: a cubic or quartic, or an equation that has no closed form."""
        whole = self._whole(groups)
        bases = list(dict.fromkeys(base for part in groups for base, _ in part.factors))
        base, powers = self._in_powers(groups) or (ZERO, {})
        if powers:
            scale = max(count.denominator for count in powers)
            steps = [int(count * scale) for count in powers]
            if (
                base == self.unknown
                and scale == 1
                and max(steps) <= 4
                and whole.names == base.names
            ):
                self.method = "Use the formula for the roots of a cubic"
                return self.board.adviser.real_roots(whole, self.unknown)
            if max(steps) // gcd(*steps) > 4:
                raise NoClosedForm("it is a polynomial equation of degree five or more")
        families = {family(base, self.unknown) for base in bases}
        # Two terms that are both powers can be divided, even where we have failed to.
        is_two_powers = len(groups) == 2 and not families & {"exponential", "periodic", "log"}
        is_mixed = not powers and len(families) > 1 and not is_two_powers
        if any(map(self._is_tangled, bases)):
            untangled = self.board.adviser.untangled(whole)
            if any(map(self._is_tangled, untangled.walk())):
                raise self._unsolved(whole)
            return self.of(untangled)
        if "digamma" in families or is_mixed:
            raise NoClosedForm("it has no solution in elementary functions")
        raise self._unsolved(whole)

    def _is_tangled(self, node: Node) -> bool:
        """A power of a product, which may be a multiple of some other power in the equation."""
        is_power = node.kind == "pow" and bool(node.args[1].names) and self.holds(node.args[0])
        return is_power and node.args[0].kind in ("mul", "div", "pow")


def _is_logarithm(part: Term) -> bool:
    return len(part.factors) == 1 and part.factors[0][0].text == "log" and part.factors[0][1] == 1
