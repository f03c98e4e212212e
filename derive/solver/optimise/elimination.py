"""Every solution of several equations: solve one, substitute, and follow each case."""

from collections.abc import Sequence
from itertools import combinations, product

from derive import limits
from derive.notation.tree import ZERO, Node, equal, joined, rel, size, sub, unique
from derive.solver.algebra.degree import degree
from derive.solver.algebra.linearity import pushed, sums_over, with_indices_apart
from derive.solver.board import Board
from derive.solver.derivation import Step, say
from derive.solver.optimise.closed_form import NoClosedForm
from derive.solver.optimise.domain import excess, plainest
from derive.solver.optimise.goal import Equation, Point, put
from derive.solver.optimise.roots import MayVanish, Roots, factors_of
from derive.solver.optimise.wording import if_provided
from derive.solver.stuck import PastLimit, Stuck

Factored = tuple[Equation, list[Node]]
_MOST_MOVES = 4
_MOST_DEAD_ENDS = 10


class Underdetermined(Stuck):
    """The equations leave an unknown free."""


def excess_of(equation: Node) -> Node:
    left, right = equation.args[0], equation.args[-1]
    return left if right == ZERO else sub(left, right)


def _strongest(facts: list[Node]) -> tuple[Node, ...]:
    """What has a sign need not be called nonzero as well."""
    signed = {fact.args[0] for fact in facts if fact.text != r"\ne"}
    return tuple(unique(f for f in facts if f.text != r"\ne" or f.args[0] not in signed))


class Elimination:
    """`last` names unknowns, such as multipliers, to be solved for only when no other can be."""

    def __init__(self, board: Board, domain: Sequence[Node], last: Sequence[Node] = ()) -> None:
        self.board, self.domain, self.last = board, list(domain), list(last)
        self.cases = self.dead_ends = 0
        self.is_hopeless = False
        self.combined: set[tuple[Node, Node]] = set()

    def solve(self, equations: list[Equation], unknowns: list[Node]) -> list[Point]:
        self.cases += 1
        if self.cases > limits.CASES:
            raise Stuck("the equations split into more than {} cases", str(limits.CASES))
        factored = []
        for equation in equations:
            moving = self._moving_factors(equation, unknowns)
            if moving == []:
                self.board.remark(say("Here {} cannot hold.", equation.cited))
                return []
            factored += [(equation, moving)] if moving else []
        if factored:
            return self._by_first_move(factored, unknowns)
        if unknowns:
            raise Underdetermined("the conditions do not determine {}", joined("and", unknowns))
        return [{}]

    def _moving_factors(self, equation: Equation, unknowns: list[Node]) -> list[Node] | None:
        """The factors that the unknowns can make zero, or None if the equation always holds."""
        steady, critical = factors_of(self.board, excess_of(equation.formula))
        if not steady.coefficient:
            return None
        moving = [base for base, _ in critical if any(u.text in base.names for u in unknowns)]
        fixed = [base for base, _ in critical if base not in moving]
        if any(map(self.board.involves_unknowns, fixed)):
            raise Stuck("whether {} can hold depends on the other symbols", equation.formula)
        if conditions := tuple(rel(base, r"\ne", ZERO) for base in fixed):
            self.board.provide(*conditions)
            self.board.remark(say("What follows holds **provided {}**.", conditions))
        return moving

    def _by_first_move(self, factored: list[Factored], unknowns: list[Node]) -> list[Point]:
        equations = [equation for equation, _ in factored]
        failures: list[Stuck] = []
        for equation, moving, unknown in self._choices(factored, unknowns)[:_MOST_MOVES]:
            others = [other for other in equations if other is not equation]
            with self.board.attempt(failures):
                if unknown is None:
                    return self._by_cases(equation, moving, others, unknowns)
                return self._solving_for(unknown, equation, moving, others, unknowns)
            self.dead_ends += 1
            if self._is_final(failures[-1], moving, unknowns):
                raise failures[-1]
        with self.board.attempt(failures):
            return self._by_resultant(equations, unknowns)
        raise failures[0]

    def _is_final(self, failure: Stuck, moving: list[Node], unknowns: list[Node]) -> bool:
        """Another order of elimination would meet the same obstacle, or has been tried enough."""
        present = [u for u in unknowns if any(u.text in base.names for base in moving)]
        self.is_hopeless |= isinstance(failure, Underdetermined | PastLimit)
        self.is_hopeless |= isinstance(failure, NoClosedForm) and len(present) == 1
        return self.is_hopeless or self.dead_ends > _MOST_DEAD_ENDS

    def _choices(
        self, factored: list[Factored], unknowns: list[Node]
    ) -> list[tuple[Equation, list[Node], Node | None]]:
        """The likeliest moves first. With no unknown, the move is to take each factor as a case."""
        ranked: list[tuple[tuple[int, ...], tuple[Equation, list[Node], Node | None]]] = []
        for equation, moving in factored:
            present = [u for u in unknowns if any(u.text in base.names for base in moving)]
            if len(moving) > 1 and len(present) > 1:
                ranked.append(((2,), (equation, moving, None)))
                continue
            for unknown in (u for u in present if not sums_over(moving[0], u)):
                ranked.append(
                    (self._rank(unknown, present, moving[0]), (equation, moving, unknown))
                )
        # The case in hand comes first, or the same split would be made again.
        ranked.sort(key=lambda pair: (pair[1][0].step.rule != "case", pair[0]))
        return [choice for _, choice in ranked]

    def _rank(self, unknown: Node, present: list[Node], factor: Node) -> tuple[int, ...]:
        """An equation in one unknown, then in one and a multiplier, then one that is linear."""
        is_plain = unknown not in self.last
        if len(present) == 1:
            return 0, is_plain, size(factor)
        if self.last and [u for u in present if u not in self.last] == [unknown]:
            return (1,)
        return 3 if degree(factor, {unknown.text}) == 1 else 4, is_plain, size(factor)

    def _by_cases(
        self, equation: Equation, moving: list[Node], others: list[Equation], unknowns: list[Node]
    ) -> list[Point]:
        cases = [rel(base, "=", ZERO) for base in moving]
        reason = say("Factor {}. A product is zero when one of its factors is.", equation.cited)
        self.board.show(joined("or", cases), "factor", reason, [equation.formula])
        points = []
        for case in cases:
            step = self.board.given(case, "case", ["Take this case."])
            points += self.solve([Equation(case, step), *others], unknowns)
        return points

    def _solving_for(
        self,
        unknown: Node,
        equation: Equation,
        moving: list[Node],
        others: list[Equation],
        unknowns: list[Node],
    ) -> list[Point]:
        """If that means dividing by what may be zero, take the two cases in turn."""
        try:
            return self._by_roots(equation, moving, unknown, others, unknowns)
        except MayVanish as obstacle:
            divisor = obstacle.divisor
            if divisor.has("idx") or not divisor.names <= {u.text for u in unknowns}:
                raise
        board, zero, nonzero = self.board, rel(divisor, "=", ZERO), rel(divisor, r"\ne", ZERO)
        step = board.given(
            zero, "case", ["Before dividing by this, take the case that it is zero."]
        )
        points = self.solve([Equation(zero, step), equation, *others], unknowns)
        board.given(nonzero, "case", ["Now take the other case."])
        with board.supposing(nonzero):
            return points + self._by_roots(equation, moving, unknown, others, unknowns)

    def _by_roots(
        self,
        equation: Equation,
        moving: list[Node],
        unknown: Node,
        others: list[Equation],
        unknowns: list[Node],
    ) -> list[Point]:
        board = self.board
        finder = Roots(board, unknown)
        roots = unique(root for base in moving for root in finder.of(base))
        board.provide(*finder.assumed)
        implied = _strongest([plainest(board, fact.args[0], fact.text) for fact in finder.implied])
        with board.supposing(*finder.implied):
            roots = [root for root in roots if self._may_lie_inside(unknown, root)]
            if not roots:
                board.require_no_root(excess_of(equation.formula))
                board.remark(say("Here {} has no solution in the domain.", equation.cited))
                return []
            formula, step = joined("or", (equal(unknown, root) for root in roots)), equation.step
            if formula != equation.formula:
                reason = say("Solve {} for {}", equation.cited, unknown)
                reason += say("; the equation itself shows that {}", implied) if implied else []
                reason += if_provided(finder.assumed)
                step = board.show(formula, "isolate", [*reason, "."], [equation.formula])
            rest = [other for other in unknowns if other != unknown]
            solved = [equal(unknown, root) for root in roots]
            return [
                point
                for own in solved
                for point in self._given(own, own if solved[1:] else step, others, rest)
            ]

    def _may_lie_inside(self, unknown: Node, root: Node) -> bool:
        for fact in (fact for fact in self.domain if unknown.text in fact.names):
            sign = self.board.sign(put(excess(fact), {unknown: root}))
            if sign == "=" or (fact.text != r"\ne" and sign in ("<", r"\le")):
                return False
        return True

    def _given(
        self, solved: Node, cited: Step | Node, others: list[Equation], rest: list[Node]
    ) -> list[Point]:
        """The solutions of the other equations, once one unknown has been solved for."""
        board, (unknown, root) = self.board, solved.args
        inherited = [put(f, {unknown: root}) for f in self.domain if unknown.text in f.names]
        with board.supposing(*filter(board.involves_unknowns, inherited)):
            reduced = []
            for other in others:
                if unknown.text not in other.formula.names:
                    reduced.append(other)
                    continue
                formula = other.formula.map(lambda side: self._filled(side, {unknown: root}))
                sign = board.sign(excess_of(formula))
                if sign in ("<", ">", r"\ne"):
                    board.remark(say("With {}, {} cannot hold.", solved, other.cited))
                    return []
                if sign != "=" and formula.args[0] != formula.args[1]:
                    reason = say("Put {} into {}.", cited, other.cited)
                    step = board.show(formula, "substitute", reason, [solved, other.formula])
                    reduced.append(Equation(step.formula, step))
            points = self.solve(reduced, rest)
        return [point | {unknown: self._filled(root, point)} for point in points]

    def _filled(self, node: Node, values: Point) -> Node:
        board, filled = self.board, put(node, values)
        if filled == node:
            return node
        simple = board.adviser.simplest(pushed(board.algebra, board.separated(filled)))
        return with_indices_apart(simple, {*board.context.variables, *board.context.ranges})

    def _by_resultant(self, equations: list[Equation], unknowns: list[Node]) -> list[Point]:
        """Add a consequence of two equations that has fewer unknowns than either."""
        board = self.board

        def present(*own: Equation) -> set[Node]:
            return {u for u in unknowns for equation in own if u.text in equation.formula.names}

        pairs = sorted(combinations(equations, 2), key=lambda pair: len(present(*pair)))
        for (first, second), unknown in product(pairs, reversed(unknowns)):
            key = (first.formula, second.formula)
            if key in self.combined or unknown not in present(first) & present(second):
                continue
            free = board.adviser.eliminant(excess_of(key[0]), excess_of(key[1]), unknown)
            if free is not None and free != ZERO and len(present(first, second)) <= 3:
                self.combined.add(key)
                reason = say("Eliminate {} between {} and {}.", unknown, first.cited, second.cited)
                step = board.show(rel(free, "=", ZERO), "eliminate", reason, key)
                return self.solve([Equation(step.formula, step), *equations], unknowns)
        raise Stuck("we cannot solve the first-order conditions")
