"""Solve linear equations: one by dividing, two by substituting, and more as a matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from derive.notation.tree import (
    ONE,
    ZERO,
    Node,
    column,
    equal,
    joined,
    matrix,
    mul,
    num,
    power,
    rel,
    size,
    substitute,
)
from derive.solver.algebra.dependence import dependence
from derive.solver.algebra.linearity import difference, flattened
from derive.solver.algebra.terms import UNIT, Algebra, Term, negated, single
from derive.solver.board import Board
from derive.solver.derivation import Phrase, Step, say
from derive.solver.optimise.centring import Centring, with_covariances
from derive.solver.optimise.goal import Equation, Goal, Point, settle
from derive.solver.optimise.wording import if_provided, provided
from derive.solver.stuck import Stuck

WIDEST_MATRIX = 4
ENTRY = "(#)_{{{}}}"  # The template for one entry of a vector.


@dataclass
class Row:
    """coefficients . unknowns = right"""

    coefficients: list[list[Term]]
    right: list[Term]

    @classmethod
    def of(cls, algebra: Algebra, terms: list[Term], unknowns: Sequence[Node]) -> "Row":
        groups = algebra.by_factor(terms, lambda base: any(u.text in base.names for u in unknowns))
        coefficients = [groups.pop(single(unknown), []) for unknown in unknowns]
        right = negated(groups.pop(UNIT, []))
        if groups:
            raise Stuck("the equations are not linear")
        return cls(coefficients, right)

    def is_negative(self, position: int) -> bool:
        own = self.coefficients[position]
        return bool(own) and all(term.coefficient < 0 for term in own)

    def negated(self) -> "Row":
        return Row([negated(own) for own in self.coefficients], negated(self.right))

    def formula(self, algebra: Algebra, unknowns: Sequence[Node]) -> Node:
        left = algebra.regrouped(
            {single(u): c for u, c in zip(unknowns, self.coefficients, strict=True) if c}
        )
        return rel(algebra.build(left), "=", algebra.build(algebra.leading_plus(self.right)))


def are_coupled(rows: list[Row]) -> bool:
    return any(c for j, row in enumerate(rows) for k, c in enumerate(row.coefficients) if j != k)


class Singular(Exception):
    """A pivot is zero whatever the data."""


@dataclass
class Solution:
    point: Point = field(default_factory=dict)  # Keyed by the unknowns that were solved for.
    pivots: list[Node] = field(default_factory=list)
    step: Step | None = None
    centring: Centring | None = None
    matrix: Node | None = None


class LinearSolver:
    """`wanted` is the sign that a pivot must have, if that has to be assumed."""

    def __init__(self, board: Board, unknowns: Sequence[Node], wanted: str, boxed: bool) -> None:
        self.board, self.unknowns, self.wanted, self.boxed = board, list(unknowns), wanted, boxed
        self.algebra = board.algebra
        self.solution = Solution()

    def row(self, formula: Node, unknowns: Sequence[Node] | None = None) -> Row:
        return Row.of(self.algebra, difference(self.algebra, formula), unknowns or self.unknowns)

    def solve(self, equations: list[Equation], rows: list[Row] | None = None) -> Solution:
        rows = rows or [self.row(equation.formula) for equation in equations]
        if not are_coupled(rows):
            self._separately(equations)
        elif len(rows) == 2:
            self._by_substitution(equations, rows)
        else:
            self._by_matrix(equations, rows)
        return self.solution

    def _dividing(self, pivot: list[Term], source: Phrase) -> Phrase:
        """The reason for a division, with its condition, which from here on is assumed."""
        board, divisor = self.board, self.algebra.build(pivot)
        sign = board.sign(divisor)
        if not pivot or sign == "=":
            raise Singular
        self.solution.pivots.append(divisor)
        if divisor == ONE:
            return say("Rearrange {}", source)
        reason = say(
            "Divide {} by {}", source, divisor if size(divisor) < 14 else "the coefficient"
        )
        if len(pivot) == 1 and divisor.has("div"):
            reason = say("Multiply {} by {}", source, self.algebra.built(pivot[0].inverted))
        if sign in (">", "<", r"\ne"):
            is_obvious = not divisor.names or (size(divisor) < 4 and not divisor.has("sum"))
            return reason + (
                []
                if is_obvious
                else [", which is ", {">": "positive", "<": "negative"}.get(sign, "not zero")]
            )
        if board.involves_unknowns(divisor):
            raise Stuck("the divisor {} may be zero", divisor)
        plain = self.algebra.divided(pivot, self.algebra.common_factor(pivot, lambda _: False))
        wanted = {r"\ge": ">", r"\le": "<"}.get(sign, self.wanted)
        condition = rel(self.algebra.build(plain), wanted, ZERO)
        board.provide(condition)
        return reason + say(", {}", provided(board, condition))

    def _separately(self, equations: list[Equation]) -> None:
        for unknown, equation in zip(self.unknowns, equations, strict=True):
            self._divide(
                unknown, self._recognised(unknown, equation), self.boxed and len(equations) == 1
            )
        if self.boxed and len(equations) > 1:
            together = joined("and", (equal(*pair) for pair in self.solution.point.items()))
            self.solution.step = self.board.conclude(together, "result", ["Together."], boxed=True)

    def _recognised(
        self, unknown: Node, equation: Equation, centring: Centring | None = None
    ) -> Equation:
        """The equation with its variances, covariances or spreads named."""
        row, algebra = self.row(equation.formula, [unknown]), self.algebra
        sides = [row.coefficients[0], row.right]
        named = [
            centring.in_spreads(side) if centring else with_covariances(algebra, side)
            for side in sides
        ]
        if named == sides:
            return equation
        formula = Row([named[0]], named[1]).formula(algebra, [unknown])
        reason = (
            say("Write {} with these names.", equation.step)
            if centring
            else say("Recognise the variance and the covariance.")
        )
        step = self.board.show(formula, "recognise", reason, [equation.formula])
        return Equation(step.formula, step)

    def _divide(
        self, unknown: Node, equation: Equation, boxed: bool, earlier: Equation | None = None
    ) -> None:
        algebra = self.algebra
        row = self.row(equation.formula, [unknown])
        reason = self._dividing(row.coefficients[0], equation.cited)
        value = algebra.quotient(row.right, row.coefficients[0])
        formulas, using = [equal(unknown, value)], [equation.formula]
        if earlier:
            other, formula = earlier.formula.args[0], earlier.formula.args[-1]
            if not value.has("sum", "expect", "var", "cov", "call") and not self.solution.centring:
                formula = self.board.adviser.simplest(substitute(formula, {unknown: value}))
            formulas, using = [*formulas, equal(other, formula)], [*using, earlier.formula]
            reason += say("; then {} gives {}", earlier.step, other)
        if formulas == [equation.formula] and self.board.sections[-1].items[-1:] == [equation.step]:
            step = self.board.box_last() if boxed else equation.step
        else:
            step = self.board.show(joined("and", formulas), "divide", [*reason, "."], using, boxed)
        parts = step.formula.args if earlier else [step.formula]
        self.solution.point |= {part.args[0]: part.args[-1] for part in parts}
        self.solution.step = step

    def _by_substitution(self, equations: list[Equation], rows: list[Row]) -> None:
        board, algebra = self.board, self.algebra
        options = [(j, k) for j, k in ((0, 0), (1, 1), (0, 1)) if rows[j].coefficients[k]]
        j, k = min(
            options,
            key=lambda o: (o[0] != o[1], size(algebra.build(rows[o[0]].coefficients[o[1]]))),
        )
        first, second, row, other = (
            self.unknowns[k],
            self.unknowns[1 - k],
            rows[j],
            equations[1 - j],
        )
        moved = [*row.right, *algebra.multiply(negated(row.coefficients[1 - k]), [single(second)])]
        sums = [*row.right, *row.coefficients[1 - k]]
        centring = self.solution.centring = Centring.of(board, row.coefficients[k], sums)
        reason = self._dividing(row.coefficients[k], equations[j].cited)
        if centring:
            reason += say(", writing {}", tuple(centring.name_means(sums)))
            moved = centring.in_means(moved)
        elif self.solution.pivots[-1] == ONE:
            reason = say("Solve {} for {}", equations[j].cited, first)
        value = algebra.quotient(moved, row.coefficients[k])
        isolated = board.show(
            equal(first, value), "isolate", [*reason, "."], [equations[j].formula]
        )
        reduced = self._substituted(other, isolated, second)
        self._divide(
            second,
            self._recognised(second, reduced, centring),
            self.boxed,
            Equation(isolated.formula, isolated),
        )

    def _substituted(self, equation: Equation, isolated: Step, unknown: Node) -> Equation:
        board, algebra, centring = self.board, self.algebra, self.solution.centring
        formula, reason = equation.formula, say("Substitute {} into {}", isolated, equation.cited)
        if centring:
            totals = (t for t in map(centring.summed, centring.means) if formula.contains(t))
            for total in list(totals)[:1]:
                multiple = algebra.build(centring.in_means([single(total)]))
                reason += say(", using {}", equal(total, multiple))
            formula = formula.map(
                lambda side: algebra.build(centring.in_means(algebra.terms(side)))
            )
        formula = substitute(formula, {isolated.left: isolated.right})
        step = board.show(formula, "substitute", [*reason, "."], [isolated, equation.formula])
        divisor = algebra.as_factor(algebra.terms(self.solution.pivots[0]))
        has_fraction = not centring and bool(divisor.factors)
        terms = algebra.terms(
            Node("add", (step.left, Node("neg", (step.right,)))),
            lambda bracket, _: unknown.text in bracket.names,
        )
        terms = algebra.multiply(terms, [divisor]) if has_fraction else terms
        row = Row.of(algebra, flattened(algebra, algebra.build(terms)), [unknown])
        reason = (
            say("Multiply by {} and collect", algebra.built(divisor))
            if has_fraction
            else ["Collect"]
        )
        step = board.show(
            row.formula(algebra, [unknown]),
            "collect",
            reason + say(" the terms in {}.", unknown),
            [step],
        )
        if not row.coefficients[0]:
            raise Singular
        return Equation(step.formula, step)

    def as_matrices(self, rows: list[Row]) -> tuple[Node, Node]:
        build = self.algebra.build
        return matrix(map(build, row.coefficients) for row in rows), column(
            build(row.right) for row in rows
        )

    def _by_matrix(self, equations: list[Equation], rows: list[Row]) -> None:
        board, count = self.board, str(len(rows))
        vector, (left, right) = column(self.unknowns), self.as_matrices(rows)
        square = board.name(left, "A", "M", "G", shape=(count, count))
        known = board.name(right, "b", "c", "d", "q", shape=(count, "1"))
        reason = say(
            "Gather the coefficients into a matrix, and the right-hand sides into a vector."
        )
        board.given(joined("and", [equal(square, left), equal(known, right)]), "name", reason)
        reason = say("The first-order conditions are then one matrix equation.")
        using = [equation.formula for equation in equations]
        system = board.show(equal(mul(square, vector), known), "matrix-form", reason, using)
        is_small = not left.names or len(rows) <= WIDEST_MATRIX
        if dependence(self.algebra, [row.coefficients for row in rows]) or (
            is_small and board.sign(Node("det", (square,))) == "="
        ):
            raise Singular
        solved = mul(power(square, -1), known)
        self.solution.step = self._invert(system, equal(vector, solved), bool(left.names))
        self.solution.matrix, self.solution.point = square, entries_of(solved, self.unknowns)

    def _invert(self, system: Step, formula: Node, has_symbols: bool) -> Step:
        """This holds for any invertible matrix and any vector, so it is judged in general."""
        board, (square, vector) = self.board, system.left.args
        letter = {vector: board.fresh(r"\xi", r"\zeta", shape=(str(len(vector.args)), "1"))}
        general = replace(board.context, definitions=(), facts=())
        verdict = board.judge(
            substitute(formula, letter), [substitute(system.formula, letter)], general
        )
        if not verdict.confirmed:
            raise Stuck("we could not confirm {}", formula)
        condition = rel(Node("det", (square,)), r"\ne", ZERO)
        board.provisos += [condition] * has_symbols
        reason = say("Multiply on the left by {}", power(square, -1))
        reason += [*if_provided([condition] * has_symbols), "."]
        return board.write(formula, "invert", reason, verdict, self.boxed)


def entries_of(vector: Node, unknowns: Sequence[Node]) -> Point:
    return {u: Node("call", (vector,), ENTRY.format(k)) for k, u in enumerate(unknowns, 1)}


def settle_entries(board: Board, goal: Goal, point: Point) -> None:
    """From here on, each optimum's symbol stands for its entry of the solved vector."""
    for position, (unknown, entry) in enumerate(point.items()):
        unit = matrix([[num(int(k == position)) for k in range(len(point))]])
        settle(board, goal, {unknown: mul(unit, entry.args[0])})
