"""A vector of unknowns in a quadratic objective."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial

from derive.notation.tree import (
    TWO,
    ZERO,
    Node,
    add,
    equal,
    extend,
    factors,
    fn,
    mul,
    neg,
    power,
    rel,
    sym,
    transpose,
)
from derive.solver.algebra.terms import Term, always, negated
from derive.solver.algebra.vectors import Form, Vectors, cancelled, is_symmetric, without_norms
from derive.solver.board import Board
from derive.solver.derivation import Phrase, Step, say
from derive.solver.optimise import degenerate
from derive.solver.optimise.goal import Ending, Goal, conclusion, settle
from derive.solver.optimise.prepare import rewrite
from derive.solver.optimise.wording import by_scaling, provided
from derive.solver.stuck import Stuck

_HALF = Fraction(1, 2)


def times(square: Node, vector: Node) -> Node:
    return mul(*factors(square), vector)


def gradient_of(node: Node, unknown: Node) -> Node:
    return Node("deriv", (node, unknown), style="nabla")


def solve(board: Board, goal: Goal) -> Ending:
    problem = VectorProblem(board, goal)
    form = problem.arrange()
    bend = problem.vectors.doubled(form.quadratic)
    hessian = board.algebra.build(problem.vectors.between(None, bend, None))
    gradient = problem.differentiate(problem.goal, form)
    if not bend or board.proves(rel(hessian, r"\prec" if goal.sense > 0 else r"\succ", ZERO)):
        return problem.unbounded(form, hessian)
    normal, solved, definite = problem.invert(problem.goal, gradient, not goal.is_stage)
    settle(board, goal, {problem.unknown: solved.right})
    problem.second_order(hessian, definite)
    if not goal.is_stage:
        problem.optimal_value(form, normal)
    square = mul(*factors(normal.left)[:-1])
    board.named += [(part, part) for part in (square, normal.right) if part.args]
    at_zero = board.algebra.build(form.linear) if form.linear else mul(ZERO, hessian, problem.mark)
    return Ending(
        "unique",
        [{problem.unknown: solved.right}],
        when_degenerate=partial(degenerate.on_data, goal=goal, hessian=hessian, slope=at_zero),
        value=problem.vectors.expanded(problem.value_at(form, solved.right)),
    )


class VectorProblem:
    def __init__(self, board: Board, goal: Goal) -> None:
        self.unknown, self.mark = goal.unknowns[0], goal.optima[0]
        self.shape = board.context.shapes.get(self.unknown.text, ("1", "1"))
        if len(goal.unknowns) > 1 or self.shape[1] != "1" or self.unknown.args:
            raise Stuck("we solve for one vector of unknowns at a time, not for a matrix")
        if goal.domain:
            raise Stuck("we do not handle inequalities on a vector of unknowns")
        self.board, self.goal = board, goal
        self.vectors = Vectors(board, self.unknown)
        self.direction = board.fresh("v", "u", "z", "d", shape=self.shape)

    def arrange(self) -> Form:
        """Write the objective as a constant, a linear part and a quadratic form."""
        board, goal, vectors, letter = self.board, self.goal, self.vectors, self.direction
        if any(node.text == "norm" for node in goal.body.walk()):
            law = equal(power(fn("norm", letter), 2), mul(transpose(letter), letter))
            line = board.show(
                equal(goal.head, without_norms(goal.body)), "norm", say("Use {}.", law)
            )
            goal = goal.rewritten(line)
        has_operators = goal.body.has("sum", "expect")
        if not has_operators:
            reason = say(
                "Multiply out; the transpose of a product is the product of the transposes, "
                "in reverse order."
            )
            goal = rewrite(board, goal, vectors.expanded(goal.body), "expand", reason)
        form = vectors.form(goal.body)
        count = len(board.algebra.terms(goal.body))
        if has_operators or count > len(board.algebra.terms(vectors.built(form))):
            reason = say(
                "{} number equals its own transpose, so each term in {} can start with {}. "
                "Group the linear terms and the quadratic ones.",
                "Multiply out, and use linearity. A" if has_operators else "A",
                self.unknown,
                transpose(self.unknown),
            )
            goal = rewrite(board, goal, vectors.built(form), "collect", reason)
        self.goal = goal
        if not goal.is_stage:
            board.section("First-order condition")
        return form

    def differentiate(self, full: Goal, form: Form, pulls: Sequence[Term] = ()) -> Step:
        """`pulls` are the gradients of any constraints, each times its multiplier."""
        vectors, algebra = self.vectors, self.board.algebra
        slope = [
            *vectors.between(None, form.linear, None),
            *vectors.between(None, vectors.doubled(form.quadratic), self.unknown),
            *negated(pulls),
        ]
        claim = equal(gradient_of(full.head, self.unknown), algebra.build(slope))
        return self.board.show(claim, "gradient", self._laws(form, bool(form.linear or pulls)))

    def _laws(self, form: Form, has_linear: bool) -> Phrase:
        board, unknown, row = self.board, self.unknown, transpose(self.unknown)
        vector = board.fresh("a", "c", "u", shape=self.shape)
        linear = equal(gradient_of(mul(row, vector), unknown), vector)
        if not form.quadratic:
            return say("Use {}.", linear)
        square = board.fresh("A", "M", "B", shape=(self.shape[0], self.shape[0]))
        left = gradient_of(mul(row, square, unknown), unknown)
        opening = say("Use {} and", linear) if has_linear else ["Use"]
        if is_symmetric(board, board.algebra.build(form.quadratic)):
            law = equal(left, mul(TWO, square, unknown))
            return opening + say(", for **symmetric** {}, {}.", square, law)
        law = equal(left, mul(add(square, transpose(square)), unknown))
        return opening + say(" {}; the matrix need not be symmetric.", law)

    def invert(self, full: Goal, gradient: Step, boxed: bool) -> tuple[Step, Step, Step | None]:
        """The normal equation, its solution, and the step that shows its matrix to be definite."""
        board, vectors, algebra = self.board, self.vectors, self.board.algebra
        bend, moved = self._sides(full.marked(gradient.right))
        if not bend:
            raise Stuck("the gradient does not involve {}", self.unknown)
        scale = algebra.common_factor(bend, board.is_positive).times(self.goal.sense)
        square = algebra.build(algebra.leading_plus(algebra.divided(bend, scale)))
        if all(term.coefficient < 0 for term in algebra.terms(square)):
            scale, square = scale.times(-1), algebra.tidy(neg(square))
        is_turned = (scale.coefficient > 0) != (self.goal.sense > 0)
        right = algebra.leading_plus(algebra.divided(moved, scale))
        is_solved = square == vectors.identity
        normal = board.show(
            equal(self.mark if is_solved else times(square, self.mark), algebra.build(right)),
            "set-to-zero",
            ["Set it to zero", *by_scaling(algebra, scale), "."],
            [equal(full.marked(gradient.right), ZERO)],
            boxed and is_solved,
        )
        if is_solved:
            return normal, normal, None
        definite = self._negative(square) if is_turned else self._positive(square)
        value = algebra.build(vectors.between(power(square, -1), algebra.terms(normal.right), None))
        value = algebra.tidy(cancelled(board, value))
        reason = say("Multiply {} **on the left** by the inverse.", normal)
        return (
            normal,
            board.show(equal(self.mark, value), "invert", reason, [normal], boxed),
            definite,
        )

    def _sides(self, gradient: Node) -> tuple[list[Term], list[Term]]:
        """The matrix that multiplies the unknown, and the other terms moved to the right."""
        algebra, bend, moved = self.board.algebra, [], []
        for term in algebra.terms(gradient, always):
            word, scalars = term.part(algebra.is_matrix)
            if word.factors and word.factors[-1][0] == self.mark:
                matrix = Term(
                    word.coefficient,
                    word.factors[:-1] or ((self.vectors.identity, word.coefficient),),
                )
                bend += algebra.multiply([scalars], [matrix])
            else:
                moved.append(term.times(-1))
        return bend, moved

    def _positive(self, square: Node) -> Step:
        board, vector = self.board, self.direction
        claim, form = rel(square, r"\succ", ZERO), mul(transpose(vector), square, vector)
        squares = self.vectors.as_squares(board.algebra.terms(square), vector)
        has_squares = squares != form and board.sign(squares or neg(TWO)) in (">", r"\ge")
        if squares and has_squares:
            reason = say(
                "Before inverting: for every vector {}, the quadratic form is made of squares.",
                vector,
            )
            board.show(extend(equal(form, squares), r"\ge", ZERO), "sum-of-squares", reason)
        if not board.proves(claim):
            return self._assumed(claim, self._full_rank(claim) or claim)
        opening = (
            say("It is zero only when {}, so", equal(vector, ZERO))
            if has_squares
            else ["By assumption,"]
        )
        reason = [*opening, " the matrix is positive definite, hence invertible."]
        return board.show(claim, "definite", reason)

    def _negative(self, square: Node) -> Step:
        claim = rel(square, r"\prec", ZERO)
        if not self.board.proves(claim):
            return self._assumed(claim, claim)
        reason = say("By assumption, the matrix is negative definite, hence invertible.")
        return self.board.show(claim, "definite", reason)

    def _full_rank(self, claim: Node) -> Node | None:
        """That X has independent columns, if this makes X' W X definite."""
        word = [base for base in factors(claim.args[0]) if self.board.algebra.is_matrix(base)]
        if word[0] != transpose(word[-1]):
            return None
        gram = rel(mul(word[0], word[-1]), r"\succ", ZERO)
        with self.board.supposing(gram):
            return gram if self.board.proves(claim) else None

    def _assumed(self, claim: Node, condition: Node) -> Step:
        board = self.board
        if board.involves_unknowns(condition):
            raise Stuck("we cannot tell whether {}", claim)
        board.provide(condition)
        kind = "positive" if claim.text == r"\succ" else "negative"
        reason = say(
            "The matrix is {} definite, hence invertible, {}.", kind, provided(board, condition)
        )
        return (board.given if condition == claim else board.show)(claim, "definite", reason)

    def _hessian(self, hessian: Node, sign: str) -> Node:
        second = gradient_of(gradient_of(self.goal.head, self.unknown), self.unknown)
        return extend(equal(second, hessian), sign, ZERO)

    def second_order(self, hessian: Node, definite: Step | None, where: str = "") -> None:
        board, goal = self.board, self.goal
        if not goal.is_stage:
            board.section("Is it a {}?", goal.kind)
        reason = say(
            "The Hessian is constant and{} {} definite. So {} is strictly {}{}, and {}.",
            say(", by {},", definite) if definite else "",
            goal.signed,
            sym(goal.name),
            goal.curved,
            where,
            conclusion(goal),
        )
        board.show(
            self._hessian(hessian, r"\succ" if goal.sense > 0 else r"\prec"), "hessian", reason
        )

    def unbounded(self, form: Form, hessian: Node) -> Ending:
        """The objective is linear, or curves the wrong way in every direction."""
        board, goal = self.board, self.goal
        if form.quadratic:
            claim = self._hessian(hessian, r"\prec" if goal.sense > 0 else r"\succ")
            board.show(claim, "hessian", ["The objective curves the wrong way in every direction."])
            words = say("So it improves without bound along every line")
        else:
            condition = rel(board.algebra.build(form.linear), r"\ne", ZERO)
            board.provide(condition)
            words = say(
                "The gradient is constant, so it is nowhere zero **provided {}**", condition
            )
        board.remark(words + say(": there is **no {}**, not even a local one.", goal.kind))
        return Ending("no-optimum")

    def value_at(self, form: Form, optimum: Node) -> Node:
        """At the optimum, the quadratic part cancels half of the linear part."""
        half = [term.times(_HALF) for term in form.linear]
        gain = self.vectors.between(transpose(optimum), half, None)
        return self.board.algebra.build([*form.constant, *gain])

    def optimal_value(self, form: Form, normal: Step) -> None:
        board, goal = self.board, self.goal
        reason = say("Put {} into {} for the {}.", normal, goal.line, goal.kind)
        with board.attempt([]):
            claim = equal(goal.marked(goal.head), self.value_at(form, self.mark))
            board.show(claim, "optimal-value", reason)
