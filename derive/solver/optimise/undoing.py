"""Solve f(x) = value by undoing one operation at a time, noting what that assumes."""

from abc import ABC, abstractmethod

from derive.notation.tree import (
    ONE,
    ZERO,
    Node,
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
from derive.solver.algebra.linearity import flattened
from derive.solver.algebra.powers import E, as_power
from derive.solver.algebra.terms import UNIT, negated
from derive.solver.board import Board
from derive.solver.optimise.closed_form import PERIODIC, NoClosedForm
from derive.solver.optimise.domain import Edge, Interval, plainest
from derive.solver.stuck import Stuck

_MOST_TURNS = 6


class Undoing(ABC):
    def __init__(self, board: Board, unknown: Node, interval: Interval | None = None) -> None:
        self.board, self.unknown, self.algebra = board, unknown, board.algebra
        low = Edge(ZERO, False) if not interval and board.sign(unknown) == ">" else None
        self.interval = interval or Interval(low, None, ())
        self.assumed: list[Node] = []  # Conditions on which the roots found are all that there are.
        self.implied: list[Node] = []  # Conditions that the equation itself forces.
        # Each root that a change of sign shows to be in the interval, with an expression that
        # is negative before it and positive after it.
        self.located: dict[Node, Node] = {}
        self.isolated: Node | None = None  # The last line before the root, as in h^5 = c.
        self.method = ""  # How the equation was solved, in words, if not just by rearranging.

    def holds(self, node: Node) -> bool:
        return self.unknown.text in node.names

    @abstractmethod
    def of(self, expression: Node) -> list[Node]:
        """Every real root. If there may be others, this is stuck instead."""

    def _unsolved(self, left: Node, right: Node = ZERO) -> Stuck:
        return Stuck("we cannot solve {} for {}", rel(left, "=", right), self.unknown)

    def _assume(self, quantity: Node, sign: str) -> None:
        condition = plainest(self.board, quantity, sign)
        if self.board.involves_unknowns(condition):
            raise Stuck("the roots depend on the sign of {}", quantity)
        self.assumed.append(condition)

    def _is_positive(self, value: Node, may_be_zero: bool = False) -> bool:
        """Whether a value can be taken to be positive, as the side that it equals is.

        If that side `may_be_zero`, leaving out a zero value is an assumption too.
        """
        with self.board.supposing(*self.assumed):
            sign = self.board.sign(value)
        if sign in (">", "<", "="):
            return sign == ">"
        if may_be_zero:
            self._assume(value, "<" if sign == r"\le" else ">")
        elif sign != r"\le" and self.board.involves_unknowns(value):
            self.implied.append(rel(value, ">", ZERO))
        elif sign != r"\le":
            self._assume(value, ">")
        return sign != r"\le"

    def _undo(self, node: Node, value: Node) -> list[Node]:
        """The roots of node = value, where the value is free of the unknown."""
        algebra, (base, exponent) = self.algebra, as_power(node)
        if node == self.unknown:
            return [value]
        if node.kind == "add":
            return self.of(sub(node, value))
        if node.kind == "div" and all(map(self.holds, node.args)):
            return self.of(sub(node.args[0], mul(value, node.args[1])))
        if node.kind == "fn" and node.text == "log":
            raised = power(E, value) if value != ZERO else ONE
            has_logarithm = any(part.text == "log" for part in value.walk())
            return self._undo(
                node.args[0], self.board.adviser.simplest(raised) if has_logarithm else raised
            )
        if node.kind == "fn" and node.text in PERIODIC:
            return self._undo_periodic(node, value)
        if not self.holds(base):
            return self._undo_exponential(base, exponent, value)
        terms = algebra.terms(node)
        moving, fixed = terms[0].part(self.holds)
        if len(terms) != 1 or len(moving.factors) != 1:
            if node.kind == "mul" and algebra.terms(node) != flattened(algebra, node):
                return self.of(sub(node, value))
            raise self._unsolved(node, value)
        if fixed != UNIT:
            return self._undo(algebra.built(moving), algebra.tidy(div(value, algebra.built(fixed))))
        ((inner, count),) = moving.factors
        if count != 1:
            return self._undo_power(inner, num(count), value)
        if inner != node:
            return self._undo(inner, value)
        if node.kind == "pow" and not self.holds(exponent) and self.board.is_nonzero(exponent):
            return self._undo_power(base, exponent, value)
        if node.kind == "fn" and node.text == "digamma":
            raise NoClosedForm("the digamma function has no elementary inverse")
        raise self._unsolved(node, value)

    def _undo_exponential(self, base: Node, exponent: Node, value: Node) -> list[Node]:
        if not self._is_positive(value):
            return []
        if value == ONE:
            return self.of(exponent)
        logarithm = fn("log", value) if base == E else div(fn("log", value), fn("log", base))
        return self.of(sub(exponent, logarithm))

    def _undo_periodic(self, node: Node, value: Node) -> list[Node]:
        """On a bounded interval, go through every turn of the angle."""
        board, angle = self.board, node.args[0]
        slope = derivative(self.algebra, angle, self.unknown)
        edges = [edge.place for edge in self.interval[:2] if isinstance(edge, Edge)]
        ends = [substitute(angle, {self.unknown: place}) for place in edges]
        if len(ends) < 2 or self.holds(slope) or any(part.names for part in (value, *ends)):
            raise Stuck("we solve trigonometric equations only in numbers, on a bounded interval")
        self.method = "Take every angle in the domain that has this value"
        angles = board.adviser.angles(node.text, value, ends, _MOST_TURNS)
        return [root for found in angles for root in self.of(sub(angle, found))]

    def _undo_power(self, base: Node, exponent: Node, value: Node) -> list[Node]:
        board, algebra, count = self.board, self.algebra, rational(exponent)
        if board.sign(value) == "=":
            return self._undo(base, ZERO) if count and count > 0 else []
        if count is not None and count < 0:
            if not board.is_nonzero(value):
                self.implied += [rel(value, r"\ne", ZERO)] * board.involves_unknowns(value)
            return self._undo(algebra.tidy(power(base, num(-count))), algebra.tidy(div(ONE, value)))
        if count is None and board.sign(exponent) == "<" and board.is_positive(value):
            exponent = algebra.build(algebra.leading_plus(negated(algebra.terms(exponent))))
            value = algebra.tidy(div(ONE, value))
        own, sign = board.sign(base), board.sign(value)
        is_signed = count is not None and count.denominator == 1 and own not in (">", r"\ge")
        is_odd = is_signed and count is not None and count % 2 == 1
        if is_odd and sign in ("<", r"\le"):
            return self._undo(base, neg(self._root(algebra.tidy(neg(value)), exponent)))
        has_root = sign == r"\ge" and own != ">" and board.involves_unknowns(value)
        if not has_root and not self._is_positive(value, may_be_zero=own != ">"):
            return []
        root = self._root(value, exponent)
        values = [neg(root), root] if is_signed and not is_odd else [root]
        return [found for signed in values for found in self._undo(base, signed)]

    def _root(self, radicand: Node, exponent: Node) -> Node:
        simplest = self.board.adviser.simplest
        is_square = rational(exponent) == 2
        written = (
            fn("sqrt", radicand) if is_square else power(radicand, simplest(div(ONE, exponent)))
        )
        simpler = simplest(written)
        exponents = (rational(part.args[1]) for part in simpler.walk() if part.kind == "pow")
        has_roots = any(part.text in ("sqrt", "abs") for part in simpler.walk()) or any(
            e is None or e.denominator > 1 for e in exponents
        )
        is_tangled = any(part.kind == "pow" and part.args[1].names for part in radicand.walk())
        return written if has_roots and radicand.names and not is_tangled else simpler
