"""Every solution of several equations: solve one for one unknown, substitute, and follow each case."""

from collections.abc import Sequence
from itertools import combinations

from derive.notation.tree import ZERO, Node, equal, joined, rel, size, sub, substitute, sym
from derive.solver.algebra.linearity import pushed
from derive.solver.algebra.terms import degree
from derive.solver.board import Board, Stuck
from derive.solver.derivation import Step, say
from derive.solver.optimise.domain import excess, plainest
from derive.solver.optimise.goal import Equation, Point, put
from derive.solver.optimise.roots import Roots, factors_of

_MOST_CASES = 40


class Underdetermined(Stuck):
    """The equations leave an unknown free."""


def excess_of(equation: Node) -> Node:
    left, right = equation.args[0], equation.args[-1]
    return left if right == ZERO else sub(left, right)


class Elimination:
    """`last` names unknowns, such as multipliers, to be solved for only when no other can be."""

    def __init__(self, board: Board, domain: Sequence[Node], last: Sequence[Node] = ()) -> None:
        self.board, self.domain, self.last = board, list(domain), list(last)
        self.cases = 0

    def solve(self, equations: list[Equation], unknowns: list[Node]) -> list[Point]:
        board = self.board
        self.cases += 1
        if self.cases > _MOST_CASES:
            raise Stuck("the equations split into more than {} cases", str(_MOST_CASES))
        factored = []
        for equation in equations:
            steady, critical = factors_of(board, excess_of(equation.formula))
            moving = [base for base, _ in critical if any(u.text in base.names for u in unknowns)]
            board.provide(
                *(
                    rel(b, r"\ne", ZERO)
                    for b, _ in critical
                    if moving and b not in moving and not board.involves_unknowns(b)
                )
            )
            if steady.coefficient and not moving:
                if critical:
                    raise Stuck("whether {} can hold depends on the parameters", equation.formula)
                board.remark(say("Here {} cannot hold.", equation.cited))
                return []
            if steady.coefficient:
                factored.append((equation, moving))
        if not factored:
            if unknowns:
                raise Underdetermined(
                    "the first-order conditions do not determine {}", joined("and", unknowns)
                )
            return [{}]
        equations = [equation for equation, _ in factored]
        failures: list[Stuck] = []
        for equation, moving, unknown in self._choices(factored, unknowns):
            others = [other for other in equations if other is not equation]
            with board.attempt(failures):
                if unknown is None:
                    return self._by_cases(equation, moving, others, unknowns)
                return self._by_roots(equation, moving, unknown, others, unknowns)
            if isinstance(failures[-1], Underdetermined) or len(failures) > 5:
                break
        with board.attempt(failures):
            return self._by_resultant(equations, unknowns)
        raise next((f for f in failures if isinstance(f, Underdetermined)), failures[0])

    def _choices(
        self, factored: list[tuple[Equation, list[Node]]], unknowns: list[Node]
    ) -> list[tuple[Equation, list[Node], Node | None]]:
        """The likeliest moves first: an equation in one unknown, then one that is linear in some."""
        ranked = []
        for position, (equation, moving) in enumerate(factored):
            present = [u for u in unknowns if any(u.text in base.names for base in moving)]
            plain = [u for u in present if u not in self.last]
            if len(moving) > 1 and len(present) > 1:
                ranked.append(((2, 0, 0, position), (equation, moving, None)))
                continue
            for unknown in present:
                if (
                    any(
                        node.kind == "sum" and unknown.text in node.names
                        for node in moving[0].walk()
                    )
                    and unknown.args
                ):
                    continue
                is_linear = degree(substitute(moving[0], {unknown: sym("~")}), {"~"}) == 1
                stage = (
                    0
                    if len(present) == 1
                    else 1
                    if self.last and plain == [unknown]
                    else 3
                    if is_linear
                    else 4
                )
                ranked.append(
                    (
                        (stage, unknown not in self.last, size(moving[0]) * (stage != 1), position),
                        (equation, moving, unknown),
                    )
                )
        return [choice for _, choice in sorted(ranked, key=lambda pair: pair[0])]

    def _by_cases(
        self, equation: Equation, moving: list[Node], others: list[Equation], unknowns: list[Node]
    ) -> list[Point]:
        cases = [rel(base, "=", ZERO) for base in moving]
        self.board.show(
            joined("or", cases),
            "factor",
            say("Factor {}. A product is zero when one of its factors is.", equation.cited),
            [equation.formula],
        )
        points = []
        for case in cases:
            step = self.board.given(case, "case", ["Take this case."])
            points += self.solve([Equation(case, step), *others], unknowns)
        return points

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
        roots = [root for base in moving for root in finder.of(base)]
        board.provide(*finder.assumed)
        shown = tuple(
            plainest(board, condition.args[0], condition.text) for condition in finder.implied
        )
        with board.supposing(*finder.implied):
            roots = [root for root in dict.fromkeys(roots) if self._may_lie_inside(unknown, root)]
            if not roots:
                board.remark(say("Here {} has no solution in the domain.", equation.cited))
                return []
            formula = joined("or", (equal(unknown, root) for root in roots))
            step = equation.step
            if formula != equation.formula:
                reason = say("Solve {} for {}", equation.cited, unknown)
                reason += (
                    say("; the equation itself shows that {}", shown) if finder.implied else []
                )
                reason += say(", **provided {}**", tuple(finder.assumed)) if finder.assumed else []
                step = board.show(formula, "isolate", [*reason, "."], [equation.formula])
            rest = [other for other in unknowns if other != unknown]
            return [
                point
                for root in roots
                for point in self._with(unknown, root, step, others, rest, len(roots) > 1)
            ]

    def _may_lie_inside(self, unknown: Node, root: Node) -> bool:
        signs = [
            (fact.text, self.board.sign(put(excess(fact), {unknown: root})))
            for fact in self.domain
            if unknown.text in fact.names
        ]
        return not any(
            sign == "=" or (wanted != r"\ne" and sign in ("<", r"\le")) for wanted, sign in signs
        )

    def _with(
        self,
        unknown: Node,
        root: Node,
        step: Step,
        others: list[Equation],
        rest: list[Node],
        is_case: bool,
    ) -> list[Point]:
        board, solved = self.board, equal(unknown, root)
        inherited = [
            put(fact, {unknown: root}) for fact in self.domain if unknown.text in fact.names
        ]
        with board.supposing(*(fact for fact in inherited if board.involves_unknowns(fact))):
            reduced = []
            for other in others:
                if unknown.text not in other.formula.names:
                    reduced.append(other)
                    continue
                sides = [
                    pushed(board.algebra, board.separated(put(side, {unknown: root})))
                    for side in other.formula.args
                ]
                formula = rel(
                    board.adviser.simplest(sides[0]), "=", board.adviser.simplest(sides[-1])
                )
                if formula.args[0] == formula.args[1]:
                    continue
                reason = say("Put {} into {}.", solved if is_case else step, other.cited)
                if not board.involves_unknowns(formula):
                    if board.sign(excess_of(formula)) in ("<", ">", r"\ne"):
                        board.remark(say("With {}, {} cannot hold.", solved, other.cited))
                        return []
                    if board.sign(excess_of(formula)) == "=":
                        continue
                reduced.append(
                    Equation(
                        formula, board.show(formula, "substitute", reason, [solved, other.formula])
                    )
                )
            points = self.solve(reduced, rest)
        return [point | {unknown: self._finished(root, point)} for point in points]

    def _finished(self, root: Node, point: Point) -> Node:
        value = put(root, point)
        return root if value == root else self.board.adviser.simplest(value)

    def _by_resultant(self, equations: list[Equation], unknowns: list[Node]) -> list[Point]:
        board = self.board
        for first, second in (
            combinations(equations, 2) if len(unknowns) == 2 == len(equations) else ()
        ):
            free = board.adviser.eliminant(
                excess_of(first.formula), excess_of(second.formula), unknowns[1]
            )
            if free is not None and free != ZERO:
                formula = rel(free, "=", ZERO)
                reason = say(
                    "Eliminate {} between {} and {}, by their resultant.",
                    unknowns[1],
                    first.cited,
                    second.cited,
                )
                step = board.show(formula, "eliminate", reason, [first.formula, second.formula])
                return self.solve([Equation(formula, step), *equations], unknowns)
        raise Stuck("we cannot solve the first-order conditions")
