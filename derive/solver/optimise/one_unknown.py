"""One unknown: find every stationary point, follow the sign of the derivative, and look at the edges."""

from fractions import Fraction
from functools import cmp_to_key
from typing import NamedTuple

from derive.notation.tree import (
    ONE,
    TWO,
    ZERO,
    Node,
    add,
    div,
    equal,
    extend,
    joined,
    mul,
    rel,
    size,
    sub,
    sym,
)
from derive.solver.algebra.calculus import derivative
from derive.solver.algebra.terms import Factor, Term, negated
from derive.solver.board import Board, Stuck
from derive.solver.derivation import Phrase, Step, say
from derive.solver.optimise import compare, domain, hessian, numerical
from derive.solver.optimise.goal import Ending, Goal, conclusion, put, settle
from derive.solver.optimise.gradient import differentiate
from derive.solver.optimise.roots import NoClosedForm, Roots, factors_of
from derive.solver.optimise.wording import provided


class Landmark(NamedTuple):
    place: Node
    kind: str  # stationary, closed (an end that belongs to the domain) or open.


def solve(board: Board, goal: Goal) -> Ending:
    if not goal.is_stage:
        board.section("First-order condition")
    (unknown,) = goal.unknowns
    interval = domain.interval_of(board, goal, unknown)
    with board.supposing(*domain.interior(goal.domain)):
        (slope,) = differentiate(board, goal)
        line = Line(board, goal, slope, interval)
        try:
            roots = line.stationary_points()
        except NoClosedForm:
            if goal.is_stage:
                raise
            return numerical.no_closed_form(board, goal, [slope])
        if len(roots) == 1 and not interval.holes and line.is_only_optimum(roots[0]):
            settle(board, goal, {unknown: line.roots[0]})
            if not goal.is_stage:
                compare.optimal_value(board, goal, {unknown: line.roots[0]})
            return Ending("unique", [{unknown: line.roots[0]}], quantities=line.roots)
        if goal.held:
            raise Stuck(
                "for fixed {} there is no single best {}", joined("and", goal.held), unknown
            )
        landmarks, trends = line.sign_table()
    return line.ending(landmarks, trends)


class Line:
    def __init__(self, board: Board, goal: Goal, slope: Step, interval: domain.Interval) -> None:
        self.board, self.goal, self.slope, self.interval = board, goal, slope, interval
        self.unknown, self.mark = goal.unknowns[0], goal.optima[0]
        self.roots: list[Node] = []
        self.factored = slope
        self.steady = Term(Fraction(1))
        self.critical: list[Factor] = []

    def _factor(self) -> None:
        board, goal, algebra = self.board, self.goal, self.board.algebra
        self.steady, factors = factors_of(board, self.slope.right)
        if not self.steady.coefficient:
            raise Stuck("the objective does not depend on {}", self.unknown)
        for base, exponent in factors:
            if self.unknown.text not in base.names:
                if board.involves_unknowns(base):
                    raise Stuck("the factor {} may be zero", base)
                board.provide(rel(base, ">", ZERO))
                self.steady = algebra.multiply(
                    [self.steady], [Term(Fraction(1), ((base, exponent),))]
                )[0]
        self.critical = [factor for factor in factors if self.unknown.text in factor[0].names]
        if (
            self.steady.coefficient < 0
            and len(self.critical) == 1
            and self.critical[0][1] == 1
            and self.critical[0][0].kind == "add"
        ):
            turned = algebra.build(
                algebra.leading_plus(negated(algebra.terms(self.critical[0][0])))
            )
            self.steady, self.critical = self.steady.times(-1), [(turned, Fraction(1))]
        whole = algebra.built(Term(self.steady.coefficient, (*self.steady.factors, *self.critical)))
        is_buried = any(
            node.kind == "sum" and self.unknown.text in node.names for node in whole.walk()
        )
        if (
            algebra.terms(whole) != algebra.terms(self.slope.right)
            and not is_buried
            and (
                self.steady.factors
                or self.critical[1:]
                or not self.critical
                or self.critical[0][1] > 1
            )
        ):
            has_fraction = any(
                e < 0 and self.unknown.text in b.names for b, e in self.steady.factors
            )
            reason = "Put the terms over a common denominator." if has_fraction else "Factor."
            self.factored = board.show(equal(goal.partial(self.unknown), whole), "factor", [reason])

    def stationary_points(self) -> list[Node]:
        board, goal = self.board, self.goal
        self._factor()
        finder = Roots(board, self.unknown)
        found = [root for base, _ in self.critical for root in finder.of(base)]
        board.provide(*finder.assumed)
        needed = []
        for root in dict.fromkeys(found):
            conditions = domain.requirements(board, goal, {self.unknown: root})
            if conditions is not None:
                self.roots.append(root)
                needed += conditions
        board.provide(*needed)
        self.roots = self._ordered(self.roots)
        if not self.roots:
            board.remark(
                say(
                    "This is never zero{}, so there is no stationary point.",
                    " inside the domain" if goal.domain else "",
                )
            )
            return []
        with board.supposing(*map(goal.marked, domain.interior(goal.domain))):
            self._show_roots(finder, [*finder.assumed, *needed])
        return self.roots

    def _show_roots(self, finder: Roots, conditions: list[Node]) -> None:
        board, goal, algebra = self.board, self.goal, self.board.algebra
        equation = rel(goal.marked(self.factored.right), "=", ZERO)
        reason: Phrase = ["Set the derivative to zero"]
        if len(self.critical) == 1 and self.critical[0][0].kind == "add":
            terms = algebra.terms(goal.marked(self.critical[0][0]))
            left = [term for term in terms if self.mark.text in algebra.built(term).names]
            sign = 1 if left[0].coefficient > 0 else -1
            right = algebra.leading_plus([term.times(-sign) for term in terms if term not in left])
            arranged = rel(
                algebra.build(term.times(sign) for term in left), "=", algebra.build(right)
            )
            if arranged.args[0] != self.mark:
                opening = (
                    "Only the numerator can vanish"
                    if any(e < 0 for _, e in self.steady.factors)
                    else "Set the derivative to zero"
                )
                equation = board.show(
                    arranged,
                    "set-to-zero",
                    [opening, "; move the known terms to the right." if right else "."],
                    [equation],
                ).formula
                reason = say("Solve for {}", self.mark)
            if (
                finder.isolated is not None
                and len(self.roots) == 1
                and goal.marked(finder.isolated).args[0] != equation.args[0]
            ):
                equation = board.show(
                    goal.marked(finder.isolated),
                    "isolate",
                    say("Isolate {}.", goal.marked(finder.isolated.args[0])),
                    [equation],
                ).formula
        elif len(self.critical) > 1:
            reason = ["A product is zero when one of its factors is"]
        if finder.isolated is not None and len(self.critical) == 1:
            undone = finder.isolated.args[0]
            reason = [
                "Exponentiate"
                if undone.text == "log"
                else "Take logarithms"
                if undone.text == "exp" or undone.args[0].kind == "const"
                else "Undo the power"
            ]
        if conditions:
            reason += say(
                ". This lies inside the domain {}",
                provided(board, conditions[0])
                if not conditions[1:]
                else say("**provided {}**", tuple(dict.fromkeys(conditions))),
            )
        formula = joined("or", (equal(self.mark, root) for root in self.roots))
        board.show(formula, "solve", [*reason, "."], [equation])
        if board.slip and not goal.is_stage:
            board.box_last()

    def _ordered(self, places: list[Node]) -> list[Node]:
        def order(first: Node, second: Node) -> int:
            sign = self.board.sign(sub(first, second))
            if sign not in ("<", ">", "="):
                raise Stuck("we cannot tell which of {} and {} is the larger", first, second)
            return "<=>".index(sign) - 1

        ordered = sorted(places, key=cmp_to_key(order))
        return [place for k, place in enumerate(ordered) if k == 0 or order(ordered[k - 1], place)]

    def is_only_optimum(self, root: Node) -> bool:
        """By curvature, or by one change of sign in the derivative."""
        board, goal = self.board, self.goal
        failures: list[Stuck] = []
        with board.attempt(failures):
            board.require(equal(put(self.slope.right, {self.unknown: root}), ZERO))
            if not goal.is_stage:
                board.box_last()
                board.section("Is it a {}?", [goal.kind])
            if hessian.is_curved(board, goal, [self.slope]):
                board.remark(
                    say(
                        "So {} is strictly {}{}, and {}.",
                        sym(goal.name),
                        goal.curved,
                        say(" in {}", self.unknown) if goal.held else "",
                        conclusion(goal),
                    )
                )
                return True
            self._by_one_crossing()
            return True
        return False

    def _by_one_crossing(self) -> None:
        board, goal, algebra = self.board, self.goal, self.board.algebra
        if len(self.critical) != 1 or self.critical[0][1] % 2 != 1:
            raise Stuck("the derivative has several factors")
        bracket, rest = self.critical[0][0], algebra.built(self.steady)
        change = derivative(algebra, bracket, self.unknown)
        signs = board.sign(rest), board.sign(change)
        if not set(signs) <= {"<", ">"} or (signs[0] == signs[1]) != (goal.sense > 0):
            raise Stuck("the derivative does not change sign the right way")
        claims = [rel(rest, signs[0], ZERO)] * bool(self.steady.factors)
        if bracket == self.unknown and not claims:
            before, after = ("falls", "rises")[:: goal.sense]
            board.remark(
                say(
                    "The second derivative settles nothing here. But {} changes sign once, so {} {} up to {} and {} after it, and {}.",
                    self.factored,
                    sym(goal.name),
                    before,
                    self.mark,
                    after,
                    conclusion(goal),
                )
            )
            return
        claims.append(
            extend(
                equal(
                    Node("deriv", (bracket, self.unknown), style="" if goal.held else "d"), change
                ),
                signs[1],
                ZERO,
            )
        )
        trend = "increasing" if signs[1] == ">" else "decreasing"
        board.show(
            joined("and", claims),
            "sign-of-derivative",
            say(
                "In {}, the factor {} is strictly {}, and the rest keeps one sign.",
                self.factored,
                bracket,
                trend,
            ),
        )
        before, after = ("falls", "rises")[:: goal.sense]
        board.remark(
            say(
                "So the derivative changes sign once: {} {} up to {} and {} after it, and {}.",
                sym(goal.name),
                before,
                self.mark,
                after,
                conclusion(goal),
            )
        )

    def sign_table(self) -> tuple[list[Landmark | None], list[int]]:
        """The landmarks from left to right (None is infinity), and whether the objective rises between."""
        board, goal, interval = self.board, self.goal, self.interval
        divisors = [base for hole in interval.holes for base, _ in board.adviser.factors(hole)[1]]
        holes = [
            root
            for base in divisors
            if self.unknown.text in base.names
            for root in Roots(board, self.unknown).of(base)
        ]
        inside = [
            hole
            for hole in holes
            if all(
                edge is None or board.sign(sub(hole, edge.place)) == sign
                for edge, sign in ((interval.low, ">"), (interval.high, "<"))
            )
        ]
        middle = [
            Landmark(place, "stationary" if place in self.roots else "open")
            for place in self._ordered([*self.roots, *inside])
        ]
        ends = [
            edge and Landmark(edge.place, "closed" if edge.is_closed else "open")
            for edge in (interval.low, interval.high)
        ]
        landmarks = [ends[0], *middle, ends[1]]
        trends, claims = [], []
        for left, right in zip(landmarks, landmarks[1:], strict=False):
            place = self._between(left, right)
            value = board.adviser.simplest(put(self.slope.right, {self.unknown: place}))
            sign = board.sign(value)
            if sign not in ("<", ">"):
                raise Stuck("we cannot tell the sign of the derivative at {}", place)
            trends.append(1 if sign == ">" else -1)
            at = Node("at", (goal.partial(self.unknown), self.unknown, place))
            claims.append(
                extend(equal(at, value), sign, ZERO) if size(value) < 25 else rel(at, sign, ZERO)
            )
        if not goal.is_stage:
            board.section("Which is the {}?", [goal.kind])
        board.show(
            joined("and", claims),
            "sign-table",
            say(
                "The derivative keeps its sign between one of these points and the next, so test it once in each stretch."
                if middle
                else "The derivative keeps its sign, so test it once."
            ),
        )
        return landmarks, trends

    def _between(self, left: Landmark | None, right: Landmark | None) -> Node:
        board = self.board
        if not any(mark and mark.place.names for mark in (left, right)):
            for candidate in compare.simple_numbers():
                if all(
                    mark is None or board.sign(sub(candidate, mark.place)) == sign
                    for mark, sign in ((left, ">"), (right, "<"))
                ):
                    return candidate
        if left and right:
            return board.adviser.simplest(div(add(left.place, right.place), TWO))
        near, outwards = (left, ">") if left else (right, "<")
        if near is None:
            return ZERO
        if board.sign(near.place) == outwards:
            return board.adviser.simplest(mul(TWO, near.place))
        return board.adviser.simplest(add(near.place, ONE) if left else sub(near.place, ONE))

    def ending(self, landmarks: list[Landmark | None], trends: list[int]) -> Ending:
        board, goal = self.board, self.goal
        # Positive where the objective gets worse to the right.
        worsens = [trend * goal.sense for trend in trends]
        candidates, tails, words = [], [], []
        for k, mark in enumerate(landmarks):
            sides = [(worsens[j] < 0) == (j < k) for j in (k - 1, k) if 0 <= j < len(worsens)]
            if mark is not None and mark.kind != "open":
                other = "maximum" if goal.sense > 0 else "minimum"
                kind = (
                    f"a local {goal.kind}"
                    if all(sides)
                    else "neither a maximum nor a minimum"
                    if any(sides)
                    else f"a local {other}"
                )
                if mark.kind == "stationary" or all(sides):
                    words.append(
                        say(
                            "{}{} is {}",
                            "the end " if mark.kind == "closed" else "",
                            equal(self.unknown, mark.place),
                            kind,
                        )
                    )
                candidates += [{self.unknown: mark.place}] * all(sides)
                continue
            stretches = [
                j for j in (k - 1, k) if 0 <= j < len(worsens) and (worsens[j] < 0) == (j < k)
            ]
            tails += [
                [
                    rel(self.unknown, sign, end.place)
                    for end, sign in ((landmarks[j], ">"), (landmarks[j + 1], "<"))
                    if end
                ]
                for j in stretches
            ]
        if words:
            board.remark(
                [
                    "So ",
                    *(
                        part
                        for k, phrase in enumerate(words)
                        for part in ([", and " if k == len(words) - 1 else ", "] * (k > 0) + phrase)
                    ),
                    ".",
                ]
            )
        if not candidates:
            board.remark(
                say(
                    "From every point some small move improves {}, so there is **no {}**, not even a local one.",
                    sym(goal.name),
                    goal.kind,
                )
            )
            return Ending("no-optimum")
        best, value = compare.best_of(board, goal, candidates)
        if not tails:
            return compare.global_ending(
                board,
                goal,
                best,
                say("Towards each open end of the domain the objective only gets worse"),
            )
        if all(compare.stays_worse(board, goal, value, tail) for tail in tails):
            return compare.global_ending(
                board, goal, best, say("No point further out does as well")
            )
        return compare.local_ending(board, goal, best, value)
