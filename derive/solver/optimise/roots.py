"""Every real root of an equation in one unknown, found by undoing one operation at a time."""

from fractions import Fraction

from derive.notation.tree import (
    ONE,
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
from derive.solver.algebra.terms import Factor, Term, negated
from derive.solver.board import Board, Stuck
from derive.solver.optimise.domain import plainest

_E = Node("const", (), "e")


class NoClosedForm(Stuck):
    """The equation mixes an unknown with its exponential or logarithm, or buries it in a sum."""


def factors_of(board: Board, node: Node) -> tuple[Term, list[Factor]]:
    """The part that is never zero, and the factors that may be."""
    algebra = board.algebra
    if any(part.kind == "sum" and board.involves_unknowns(part) for part in node.walk()):
        node = pushed(algebra, node, lambda bracket, _: board.involves_unknowns(bracket))
    number, factors = board.adviser.factors(node)
    critical = [(base, e) for base, e in factors if e > 0 and not board.is_nonzero(base)]
    return Term(
        number.coefficient, tuple(factor for factor in factors if factor not in critical)
    ), critical


class Roots:
    """`assumed` gathers the conditions on which the roots found are all that there are."""

    def __init__(self, board: Board, unknown: Node) -> None:
        self.board, self.unknown, self.algebra = board, unknown, board.algebra
        self.assumed: list[Node] = []
        self.implied: list[Node] = []  # Conditions that the equation itself forces.
        self.isolated: Node | None = None  # The last line before the root, as in h^5 = c.

    def holds(self, node: Node) -> bool:
        return self.unknown.text in node.names

    def of(self, expression: Node) -> list[Node]:
        algebra = self.algebra
        terms = (
            flattened(algebra, expression)
            if not expression.has("sum")
            else algebra.terms(expression, lambda b, _: self.holds(b))
        )
        groups = algebra.by_factor(algebra.collect(terms), self.holds)
        if any(base.kind in ("sum", "expect") for part in groups for base, _ in part.factors):
            raise NoClosedForm("the unknown cannot be taken out of the sum")
        parts = sorted(groups, key=lambda part: -sum(abs(e) for _, e in part.factors))
        if len(parts) == 1 and len(parts[0].factors) == 1:
            return self._undo(parts[0].factors[0][0], ZERO)
        if len(parts) == 2:
            found = self._of_two_terms(parts, groups)
            if found is not None:
                return found
        return self._of_polynomial(expression, groups)

    def _of_two_terms(self, parts: list[Term], groups: dict[Term, list[Term]]) -> list[Node] | None:
        algebra, adviser = self.algebra, self.board.adviser
        lead, rest = (algebra.build(groups[part]) for part in parts)
        ratio = algebra.built(algebra.divided([parts[0]], parts[1])[0])
        if len(algebra.terms(ratio)[0].factors) > 1:
            ratio = adviser.simplest(ratio)
        moving, fixed = algebra.terms(ratio)[0].part(self.holds)
        if len(algebra.terms(ratio)) > 1 or not moving.factors:
            return None
        ratio = algebra.built(moving)
        if len(moving.factors) > 1:
            ratio = self._as_one_power(moving)
            if ratio is None:
                return None
        if not self.board.is_nonzero(lead):
            if self.board.is_nonzero(rest) and self.board.involves_unknowns(lead):
                self.implied.append(rel(lead, r"\ne", ZERO))
            else:
                self._assume(
                    lead,
                    ">"
                    if self.board.sign(lead) != r"\le"
                    and not all(t.coefficient < 0 for t in groups[parts[0]])
                    else "<",
                )
        value = algebra.quotient(
            negated(groups[parts[1]]), algebra.multiply(groups[parts[0]], [fixed])
        )
        if ratio != self.unknown:
            self.isolated = rel(ratio, "=", value)
        return self._undo(ratio, value)

    def _as_one_power(self, term: Term) -> Node | None:
        """u^k / v^k as (u/v)^k."""
        pairs = [
            (base.args[0], mul(num(e), base.args[1])) if base.kind == "pow" else (base, num(e))
            for base, e in term.factors
        ]
        if (
            len(pairs) == 2
            and self.board.sign(add(pairs[0][1], pairs[1][1])) == "="
            and not self.holds(pairs[0][1])
        ):
            exponent = self.algebra.tidy(pairs[0][1])
            return (
                None
                if rational(exponent) in (1, -1)
                else power(div(pairs[0][0], pairs[1][0]), exponent)
            )
        return None

    def _assume(self, quantity: Node, sign: str) -> None:
        condition = plainest(self.board, quantity, sign)
        if self.board.involves_unknowns(condition):
            raise Stuck("the roots depend on the sign of {}", quantity)
        self.assumed.append(condition)

    def _is_positive(self, value: Node) -> bool:
        """Whether a value that a positive quantity equals can be taken to be positive."""
        sign = self.board.sign(value)
        if sign not in (">", "<", r"\le", "="):
            if self.board.involves_unknowns(value):
                self.implied.append(rel(value, ">", ZERO))
            else:
                self._assume(value, ">")
        return sign not in ("<", r"\le", "=")

    def _undo(self, node: Node, value: Node) -> list[Node]:
        board, kind = self.board, node.kind
        if node == self.unknown:
            return [value]
        if kind == "add" or (
            kind == "div" and self.holds(node.args[1]) and self.holds(node.args[0])
        ):
            return self.of(
                sub(node.args[0], mul(value, node.args[1])) if kind == "div" else sub(node, value)
            )
        if node.text == "log":
            return self._undo(node.args[0], power(_E, value) if value != ZERO else ONE)
        if node.text == "exp" or (kind == "pow" and not self.holds(node.args[0])):
            if not self._is_positive(value):
                return []
            logarithm = (
                fn("log", value)
                if kind == "fn" or node.args[0] == _E
                else div(fn("log", value), fn("log", node.args[0]))
            )
            return (
                self.of(sub(node.args[-1], logarithm)) if value != ONE else self.of(node.args[-1])
            )
        terms = self.algebra.terms(node)
        if len(terms) != 1 or len(terms[0].part(self.holds)[0].factors) != 1:
            raise Stuck("we cannot solve {} for {}", rel(node, "=", value), self.unknown)
        moving, fixed = terms[0].part(self.holds)
        ((base, exponent),) = moving.factors
        if fixed != Term(Fraction(1)):
            return self._undo(
                self.algebra.built(moving), self.algebra.tidy(div(value, self.algebra.built(fixed)))
            )
        if exponent != 1:
            return self._undo_power(base, num(exponent), value)
        if kind == "pow" and not self.holds(node.args[1]) and board.is_nonzero(node.args[1]):
            return self._undo_power(*node.args, value)
        raise Stuck("we cannot solve {} for {}", rel(node, "=", value), self.unknown)

    def _undo_power(self, base: Node, exponent: Node, value: Node) -> list[Node]:
        board, whole = self.board, rational(exponent)
        if board.sign(value) == "=":
            return self._undo(base, ZERO) if whole and whole > 0 else []
        if whole is not None and whole < 0:
            return (
                self._undo_power(base, num(-whole), self.algebra.tidy(div(ONE, value)))
                if whole != -1
                else self._undo(base, self.algebra.tidy(div(ONE, value)))
            )

        def root(radicand: Node) -> Node:
            inverse = board.adviser.simplest(div(ONE, exponent))
            written = fn("sqrt", radicand) if whole == 2 else power(radicand, inverse)
            simpler = board.adviser.simplest(written)
            exponents = (rational(part.args[1]) for part in simpler.walk() if part.kind == "pow")
            has_roots = any(part.text in ("sqrt", "abs") for part in simpler.walk()) or any(
                e is None or e.denominator > 1 for e in exponents
            )
            return written if has_roots and radicand.names else simpler

        is_signed = (
            whole is not None and whole.denominator == 1 and board.sign(base) not in (">", r"\ge")
        )
        if is_signed and whole is not None and whole % 2:
            if board.sign(value) in ("<", r"\le"):
                return self._undo(base, neg(root(self.algebra.tidy(neg(value)))))
            if board.involves_unknowns(value) and board.sign(value) != ">":
                raise Stuck("the roots depend on the sign of {}", value)
        if not self._is_positive(value):
            return []
        signs = (
            [neg(root(value)), root(value)]
            if is_signed and whole is not None and whole % 2 == 0
            else [root(value)]
        )
        return [found for signed in signs for found in self._undo(base, signed)]

    def _of_polynomial(self, expression: Node, groups: dict[Term, list[Term]]) -> list[Node]:
        algebra, board = self.algebra, self.board
        bases = list(dict.fromkeys(base for part in groups for base, _ in part.factors))
        powers = {
            (part.factors[0][1] if part.factors else Fraction(0)): rest
            for part, rest in groups.items()
        }
        if len(bases) == 1:
            unit = min(exponent for exponent in powers if exponent)
            if set(powers) == {0, unit, 2 * unit}:
                c, b, a = (algebra.build(powers[k * unit]) for k in range(3))
                inner = algebra.built(Term(Fraction(1), ((bases[0], unit),)))
                return [
                    found
                    for value in self._of_quadratic(a, b, c)
                    for found in self._undo(inner, value)
                ]
        obvious = self._obvious(expression)
        if obvious is not None:
            return [obvious]
        is_polynomial = bases == [self.unknown] and all(
            exponent.denominator == 1 for exponent in powers
        )
        if is_polynomial and max(powers) <= 4 and expression.names == self.unknown.names:
            return board.adviser.real_roots(expression, self.unknown)
        is_mixed = len(bases) > 1 and any(
            base.kind == "fn" or (base.kind == "pow" and self.holds(base.args[1])) for base in bases
        )
        if any(base.text in ("sin", "cos", "tan") for base in bases) and self.unknown not in bases:
            raise Stuck("we do not solve trigonometric equations")
        if is_mixed or (is_polynomial and max(powers) > 4):
            raise NoClosedForm("it has no solution in elementary functions")
        raise Stuck("we cannot solve {} for {}", rel(expression, "=", ZERO), self.unknown)

    def _of_quadratic(self, a: Node, b: Node, c: Node) -> list[Node]:
        board = self.board
        if not board.is_nonzero(a):
            self._assume(a, ">")
        discriminant = board.adviser.simplest(sub(power(b, 2), mul(num(4), a, c)))
        if board.sign(discriminant) in ("", r"\ge", r"\ne") and board.involves_unknowns(
            discriminant
        ):
            raise Stuck("the roots depend on the sign of {}", discriminant)
        if not self._is_positive(discriminant):
            return (
                [board.adviser.simplest(div(neg(b), mul(num(2), a)))]
                if board.sign(discriminant) == "="
                else []
            )
        return [
            board.adviser.simplest(div(add(neg(b), side), mul(num(2), a)))
            for side in (neg(fn("sqrt", discriminant)), fn("sqrt", discriminant))
        ]

    def _obvious(self, expression: Node) -> Node | None:
        """A small whole root of a strictly monotone function is its only one."""
        board = self.board
        if board.sign(derivative(self.algebra, expression, self.unknown)) not in (">", "<"):
            return None
        return next(
            (
                num(k)
                for k in (0, 1, -1, 2)
                if board.sign(substitute(expression, {self.unknown: num(k)})) == "="
            ),
            None,
        )
