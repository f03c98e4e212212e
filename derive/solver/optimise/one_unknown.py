"""One unknown: find every stationary point, and see whether there is just one optimum."""

from fractions import Fraction

from derive.notation.tree import ZERO, Node, equal, extend, joined, neg, rel, sym, unique
from derive.solver.algebra.calculus import derivative
from derive.solver.algebra.powers import as_power
from derive.solver.algebra.terms import UNIT, Factor, Term, negated
from derive.solver.board import Board
from derive.solver.derivation import Phrase, Step, say
from derive.solver.optimise import compare, curvature, domain, numerical
from derive.solver.optimise.closed_form import NoClosedForm
from derive.solver.optimise.goal import Ending, Goal, conclusion, put, settle
from derive.solver.optimise.gradient import differentiate
from derive.solver.optimise.roots import Roots, factors_of
from derive.solver.optimise.sign_table import SignTable, ordered
from derive.solver.optimise.wording import provided
from derive.solver.stuck import Stuck


def solve(board: Board, goal: Goal) -> Ending:
    if not goal.is_stage:
        board.section("First-order condition")
    (unknown,) = goal.unknowns
    try:
        interval = domain.interval_of(board, goal, unknown)
    except Stuck:
        if not goal.body.has("sum", "expect"):
            raise
        return _without_interval(board, goal)
    with board.supposing(*domain.interior(goal.domain)):
        (slope,) = differentiate(board, goal)
        if board.sign(slope.right) == "=" and not interval.holes:
            template = "So {} is constant: there are **infinitely many global {}s**."
            board.remark(say(template, sym(goal.name), goal.optimiser))
            return Ending("infinitely-many")
        line = _Line(board, goal, slope, interval)
        try:
            roots = line.stationary_points()
        except NoClosedForm:
            if goal.is_stage:
                raise
            return numerical.no_closed_form(board, goal, [slope])
        if len(roots) == 1 and not interval.holes and line.is_only_optimum(roots[0]):
            return line.ending({unknown: roots[0]})
        if goal.held:
            raise Stuck(
                "for fixed {} there is no single best {}", joined("and", goal.held), unknown
            )
        table = SignTable(board, goal, slope, interval, roots)
    return table.ending()


def _without_interval(board: Board, goal: Goal) -> Ending:
    """With bounds that depend on the data, we can go on only if there is no formula to place."""
    with board.supposing(*domain.interior(goal.domain)):
        (slope,) = differentiate(board, goal)
        try:
            Roots(board, goal.unknowns[0]).of(slope.right)
        except NoClosedForm:
            if not goal.is_stage:
                return numerical.no_closed_form(board, goal, [slope])
    raise Stuck("we can follow only simple bounds on {}", goal.unknowns)


class _Line:
    def __init__(self, board: Board, goal: Goal, slope: Step, interval: domain.Interval) -> None:
        self.board, self.goal, self.slope = board, goal, slope
        self.unknown, self.mark = goal.unknowns[0], goal.optima[0]
        self.finder = Roots(board, self.unknown, interval)
        self.needed: list[Node] = []  # What must be assumed for the roots to lie in the domain.
        self.assumed: list[Node] = []  # The signs taken for constant factors of the derivative.
        self.hangs_on_one_root = False  # Whether all that was assumed is where that root lies.
        self.factored = slope
        self.steady = UNIT  # The part of the derivative that is never zero.
        self.critical: list[Factor] = []

    def _factor(self) -> None:
        board, algebra = self.board, self.board.algebra
        steady, factors = factors_of(board, self.slope.right)
        critical = [factor for factor in factors if self.finder.holds(factor[0])]
        fixed = Term(Fraction(1), tuple(factor for factor in factors if factor not in critical))
        for base, _ in fixed.factors:
            if board.involves_unknowns(base):
                raise Stuck("the factor {} may be zero", base)
            self.assumed.append(rel(base, "<" if board.sign(base) == r"\le" else ">", ZERO))
        board.provide(*self.assumed)
        steady = algebra.multiply([steady], [fixed])[0]
        is_single = len(critical) == 1 == critical[0][1]
        if steady.coefficient < 0 and is_single and critical[0][0].kind == "add":
            turned = algebra.build(algebra.leading_plus(negated(algebra.terms(critical[0][0]))))
            steady, critical = steady.times(-1), [(turned, Fraction(1))]
        self.steady, self.critical = steady, critical
        whole = algebra.built(Term(steady.coefficient, (*steady.factors, *critical)))
        is_buried = any(node.kind == "sum" and self.finder.holds(node) for node in whole.walk())
        is_one_factor = is_single and not steady.factors
        if not (is_buried or is_one_factor) and algebra.terms(whole) != algebra.terms(
            self.slope.right
        ):
            reason = "Put the terms over a common denominator." if self._is_fraction else "Factor."
            self.factored = board.show(
                equal(self.goal.partial(self.unknown), whole), "factor", [reason]
            )

    @property
    def _is_fraction(self) -> bool:
        return any(e < 0 and self.finder.holds(base) for base, e in self.steady.factors)

    def stationary_points(self) -> list[Node]:
        board, goal, finder = self.board, self.goal, self.finder
        earlier = len(board.provisos)
        self._factor()
        found = unique(root for base, _ in self.critical for root in finder.of(base))
        if finder.implied:
            raise Stuck("there is a stationary point only where {}", finder.implied[0])
        board.provide(*finder.assumed)
        inside = []
        for root in found:
            is_located = root in finder.located and not finder.interval.holes
            needed = [] if is_located else domain.requirements(board, goal, {self.unknown: root})
            if needed is not None:
                inside.append(root)
                self.needed += needed
                board.provide(*needed)
        roots = ordered(board, inside)
        self.hangs_on_one_root = len(found) == 1 and board.provisos[earlier:] == self.needed != []
        if not roots:
            board.require_no_root(self.slope.right)
            where = " inside the domain" if goal.domain else ""
            board.remark(say("This is never zero{}, so there is no stationary point.", where))
            return []
        with board.supposing(*map(goal.marked, domain.interior(goal.domain))):
            self._show_roots(roots)
        return roots

    def _arranged(self, equation: Node) -> Step | None:
        """The one factor that can vanish, set to zero, with the known terms on the right."""
        algebra = self.board.algebra
        if len(self.critical) != 1 or self.critical[0][0].kind != "add":
            return None
        terms = algebra.terms(self.goal.marked(self.critical[0][0]))
        left = [term for term in terms if self.mark.text in algebra.built(term).names]
        sign = 1 if left[0].coefficient > 0 else -1
        right = algebra.leading_plus([term.times(-sign) for term in terms if term not in left])
        formula = rel(algebra.build(term.times(sign) for term in left), "=", algebra.build(right))
        if formula.args[0] == self.mark:
            return None
        reason: Phrase = [
            "Only the numerator can vanish" if self._is_fraction else "Set the derivative to zero",
            "; move the known terms to the right." if right else ".",
        ]
        return self.board.show(formula, "set-to-zero", reason, [equation])

    def _show_roots(self, roots: list[Node]) -> None:
        board, goal, finder = self.board, self.goal, self.finder
        equation = rel(goal.marked(self.factored.right), "=", ZERO)
        reason: Phrase = ["Set the derivative to zero"]
        if len(self.critical) > 1:
            reason = ["A product is zero when one of its factors is"]
            reason += ["; keep the roots inside the domain"] * bool(goal.domain)
        elif arranged := self._arranged(equation):
            equation, reason = arranged.formula, say("Solve for {}", self.mark)
        if len(self.critical) == 1 and finder.method:
            reason = [finder.method]
        elif len(self.critical) == 1 and finder.isolated is not None:
            isolated = goal.marked(finder.isolated)
            if isolated.args[0] != equation.args[0]:
                words = say("Isolate {}.", isolated.args[0])
                equation = board.show(isolated, "isolate", words, [equation]).formula
            reason = [self._undoing(finder.isolated.args[0])]
        if conditions := unique([*self.assumed, *finder.assumed, *self.needed]):
            is_placed = goal.domain and not self.assumed and not finder.located
            template = ". This lies inside the domain {}" if is_placed else ", {}"
            reason += say(template, provided(board, *conditions))
        formula = joined("or", (equal(self.mark, root) for root in roots))
        board.show(formula, "solve", [*reason, "."], [equation])
        if board.slip and not goal.is_stage:
            board.box_last()

    def _undoing(self, node: Node) -> str:
        if node.text == "log":
            return "Exponentiate"
        if not self.finder.holds(as_power(node)[0]):
            return "Take logarithms"
        return (
            "Take reciprocals" if node.kind == "div" and not node.has("pow") else "Undo the power"
        )

    def is_only_optimum(self, root: Node) -> bool:
        """By curvature, or by one change of sign in the derivative."""
        board, goal = self.board, self.goal
        with board.attempt([]):
            board.require(equal(put(self.slope.right, {self.unknown: root}), ZERO))
            if not goal.is_stage:
                board.box_last()
                board.section("Is it a {}?", goal.kind)
            if shape := curvature.strictly(board, goal, [self.slope]):
                held = say(" in {}", self.unknown) if goal.held else ""
                board.remark(say("So {}{}, and {}.", shape, held, conclusion(goal)))
            else:
                self._by_one_crossing(root)
            return True
        return False

    def _crossing(self, bracket: Node, root: Node) -> tuple[str, list[Node], Phrase]:
        """The sign that a factor takes after its root, the claims that show it, and the words."""
        board = self.board
        change = derivative(board.algebra, bracket, self.unknown)
        sign = board.sign(change)
        if sign in ("<", ">"):
            left = Node("deriv", (bracket, self.unknown), style="" if self.goal.held else "d")
            claims = [extend(equal(left, change), sign, ZERO)] * (bracket != self.unknown)
            return sign, claims, ["is strictly " + ("increasing" if sign == ">" else "decreasing")]
        for sign, rising, words in ((">", bracket, "negative"), ("<", neg(bracket), "positive")):
            if root in self.finder.located and board.proves(
                equal(rising, self.finder.located[root])
            ):
                return sign, [], say("is {} only up to its root", words)
        raise Stuck("the derivative may not change sign")

    def _by_one_crossing(self, root: Node) -> None:
        board, goal = self.board, self.goal
        if len(self.critical) != 1 or self.critical[0][1] % 2 != 1:
            raise Stuck("the derivative has several factors")
        bracket, rest = self.critical[0][0], board.algebra.built(self.steady)
        outer, (inner, claims, trend) = board.sign(rest), self._crossing(bracket, root)
        if outer not in ("<", ">") or (outer == inner) != (goal.sense > 0):
            raise Stuck("the derivative does not change sign the right way")
        claims = [rel(rest, outer, ZERO)] * bool(self.steady.factors) + claims
        template = "In {}, the factor {} {}, and the rest keeps one sign."
        reason = say(template, self.factored, bracket, trend)
        if claims:
            board.show(joined("and", claims), "sign-of-derivative", reason)
        before, after = ("falls", "rises")[:: goal.sense]
        board.remark(
            say(
                "{} the derivative changes sign once: {} {} up to {} and {} after it, and {}.",
                "So" if claims else "The second derivative settles nothing here. But",
                sym(goal.name),
                before,
                self.mark,
                after,
                conclusion(goal),
            )
        )

    def ending(self, point: dict[Node, Node]) -> Ending:
        board, goal = self.board, self.goal
        settle(board, goal, point)
        if not goal.is_stage:
            compare.optimal_value(board, goal, point)
            if self.hangs_on_one_root:
                template = (
                    "If the proviso fails, the derivative is nowhere zero inside the domain, "
                    "and {} improves all the way to one end of it."
                )
                board.remark(say(template, sym(goal.name)))
        return Ending("unique", [point], quantities=list(point.values()))
