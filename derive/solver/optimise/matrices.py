"""A vector of unknowns in a quadratic objective, with or without linear constraints."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from derive.meaning.context import SCALAR
from derive.meaning.shapes import shape_of
from derive.notation.tree import (
    ZERO,
    Node,
    add,
    equal,
    extend,
    joined,
    mul,
    power,
    rel,
    substitute,
    sym,
    transpose,
)
from derive.solver.algebra.linearity import single
from derive.solver.algebra.terms import Term, negated
from derive.solver.algebra.vectors import Form, Vectors, is_symmetric, turned, without_norms
from derive.solver.board import Board, Stuck
from derive.solver.derivation import Phrase, Step, say
from derive.solver.optimise import degenerate
from derive.solver.optimise.elimination import excess_of
from derive.solver.optimise.goal import Ending, Equation, Goal, conclusion, settle
from derive.solver.optimise.lagrange import lagrangian
from derive.solver.optimise.linear import LinearSolver, Singular
from derive.solver.optimise.prepare import rewrite
from derive.solver.optimise.wording import by_scaling, provided

_HALF = Fraction(1, 2)


def solve(board: Board, goal: Goal, constraints: Sequence[Node] = ()) -> Ending:
    return _Solver(board, goal).solve(constraints)


class _Solver:
    def __init__(self, board: Board, goal: Goal) -> None:
        self.unknown, self.mark = goal.unknowns[0], goal.optima[0]
        if (
            len(goal.unknowns) > 1
            or board.context.shapes[self.unknown.text][1] != "1"
            or goal.domain
            and not goal.held
        ):
            raise Stuck("we solve for one vector of unknowns at a time, with no inequalities on it")
        self.board, self.goal = board, goal
        self.vectors = Vectors(board, self.unknown)

    def solve(self, constraints: Sequence[Node]) -> Ending:
        board, vectors = self.board, self.vectors
        form = self._arranged()
        goal, algebra = self.goal, board.algebra
        if not form.quadratic:
            raise Stuck("the objective is linear in {}", self.unknown)
        if not goal.is_stage:
            board.section("First-order condition")
        is_plain = is_symmetric(board, algebra.build(form.quadratic))
        mirrored = [algebra.terms(turned(board, algebra.built(term)))[0] for term in form.quadratic]
        curvature = (
            [term.times(2) for term in form.quadratic]
            if is_plain
            else algebra.collect([*form.quadratic, *mirrored])
        )
        full, multipliers, normals = self._with_multipliers(constraints)
        pulls = [term for normal in normals for term in normal]
        slope = [
            *vectors.between(None, form.linear, None),
            *vectors.between(None, curvature, self.unknown),
            *negated(pulls),
        ]
        gradient = board.show(
            equal(self._gradient(full), algebra.build(slope)),
            "gradient",
            self._rules(form, is_plain, bool(pulls)),
        )
        scale = algebra.common_factor(curvature, lambda base: board.sign(base) == ">")
        scale = scale.times(goal.sense)
        square = algebra.build(algebra.leading_plus(algebra.divided(curvature, scale)))
        right = algebra.divided(
            [*negated(form.linear), *algebra.terms(full.marked(algebra.build(pulls)))], scale
        )
        known = algebra.build(algebra.leading_plus(right))
        reason = ["Set it to zero", *by_scaling(algebra, scale), "."]
        normal = board.show(
            equal(_times(square, self.mark), known),
            "set-to-zero",
            reason,
            [equal(full.marked(gradient.right), ZERO)],
        )
        definite = self._definite(square)
        value = (
            algebra.build(vectors.between(power(square, -1), right, None))
            if square != vectors.identity
            else known
        )
        solved = board.show(
            equal(self.mark, value),
            "invert",
            say("Multiply {} **on the left** by the inverse.", normal),
            [normal],
            not constraints and not goal.is_stage,
        )
        value = self._meet(full, solved, constraints, multipliers) if constraints else solved.right
        settle(board, goal, {self.unknown: value})
        hessian = algebra.build(vectors.between(None, curvature, None))
        self._second_order(hessian, definite, bool(constraints))
        if not constraints and not goal.is_stage:
            self._optimal_value(form, normal)
        at_zero = algebra.build(form.linear) if form.linear else mul(ZERO, hessian, self.mark)
        fallback = (
            None
            if constraints
            else lambda example: degenerate.on_data(example, goal, hessian, at_zero)
        )
        board.named += (
            [] if constraints else [(part, part) for part in (square, known) if part.args]
        )
        return Ending("unique", [{self.unknown: value}], when_degenerate=fallback)

    def _arranged(self) -> Form:
        board, goal, vectors = self.board, self.goal, self.vectors
        letter = self.spare = self._spare("v", "u", "z", "d")
        law = equal(power(Node("fn", (letter,), "norm"), 2), mul(transpose(letter), letter))
        if without_norms(goal.body) != goal.body and any(
            node.text == "norm" for node in goal.body.walk()
        ):
            goal = goal.rewritten(
                board.show(equal(goal.head, without_norms(goal.body)), "norm", say("Use {}.", law))
            )
        if not goal.body.has("sum", "expect"):
            goal = rewrite(
                board,
                goal,
                vectors.expanded(goal.body),
                "expand",
                say(
                    "Multiply out; the transpose of a product is the product of the transposes, in reverse order."
                ),
            )
        form = vectors.form(
            vectors.expanded(goal.body) if not goal.body.has("sum", "expect") else goal.body
        )
        reason = say(
            "A number equals its own transpose, so each term in {} can start with {}. Group the linear terms and the quadratic ones.",
            self.unknown,
            transpose(self.unknown),
        )
        if (
            board.algebra.collect(board.algebra.terms(vectors.built(form)))
            != board.algebra.collect(board.algebra.terms(goal.body))
            and len(board.algebra.terms(goal.body)) > len(board.algebra.terms(vectors.built(form)))
            or goal.body.has("sum", "expect")
        ):
            goal = rewrite(board, goal, vectors.built(form), "collect", reason)
        self.goal = goal
        return form

    def _spare(self, *letters: str) -> Node:
        return self.board.fresh(*letters, shape=self.board.context.shapes[self.unknown.text])

    def _gradient(self, goal: Goal, order: int = 1) -> Node:
        node = goal.head
        for _ in range(order):
            node = Node("deriv", (node, self.unknown), style="nabla")
        return node

    def _rules(self, form: Form, is_plain: bool, has_pulls: bool) -> Phrase:
        board, unknown = self.board, self.unknown
        size = board.context.shapes[unknown.text][0]
        vector, square = self._spare("a", "c", "u"), board.fresh("A", "M", "B", shape=(size, size))

        def law(body: Node, slope: Node) -> Node:
            return equal(Node("deriv", (body, unknown), style="nabla"), slope)

        slope = (
            mul(Node("num", (), "2"), square, unknown)
            if is_plain
            else mul(add(square, transpose(square)), unknown)
        )
        quadratic = law(mul(transpose(unknown), square, unknown), slope)
        linear = (
            say("Use {} and", law(mul(transpose(unknown), vector), vector))
            if form.linear or has_pulls
            else ["Use"]
        )
        if is_plain:
            return linear + say(", for **symmetric** {}, {}.", square, quadratic)
        return linear + say(" {}; the matrix need not be symmetric.", quadratic)

    def _definite(self, square: Node) -> Step:
        board, algebra = self.board, self.board.algebra
        claim = rel(square, r"\succ", ZERO)
        is_known, terms = board.proves(claim), algebra.terms(square)
        vector = self.spare
        squares = self.vectors.as_squares(terms, vector)
        form = mul(transpose(vector), square, vector)
        if squares is not None and squares != form and board.sign(squares) in (">", r"\ge"):
            board.show(
                extend(equal(form, squares), r"\ge", ZERO),
                "sum-of-squares",
                say(
                    "Before inverting: for every vector {}, the quadratic form is made of squares.",
                    vector,
                ),
            )
        if is_known:
            reason = (
                say("It is zero only when {}, so", equal(vector, ZERO))
                if squares not in (None, form)
                else ["By assumption,"]
            )
            return board.show(
                claim, "definite", [*reason, " the matrix is positive definite, hence invertible."]
            )
        word = [base for base, _ in terms[0].part(algebra.is_matrix)[0].factors]
        gram = rel(mul(word[0], word[-1]), r"\succ", ZERO)
        with (
            board.supposing(gram)
            if len(terms) == 1 and word[0] == transpose(word[-1])
            else board.supposing()
        ):
            condition = gram if board.proves(claim) else claim
        if board.involves_unknowns(condition):
            raise Stuck("we cannot tell whether {}", claim)
        board.provide(condition)
        reason = say(
            "The matrix is positive definite, hence invertible, {}.", provided(board, condition)
        )
        return (
            board.given(claim, "definite", reason)
            if condition == claim
            else board.show(claim, "definite", reason)
        )

    def _with_multipliers(
        self, constraints: Sequence[Node]
    ) -> tuple[Goal, list[Node], list[list[Term]]]:
        """The Lagrangian, its multipliers, and the gradient of each constraint."""
        board = self.board
        if not constraints:
            return self.goal, [], []
        multipliers, penalties, normals = [], [], []
        for constraint in constraints:
            level = excess_of(constraint)
            shape = shape_of(level, board.context.shapes)
            multiplier = board.fresh(r"\lambda", r"\mu", r"\nu", r"\eta", r"\kappa", shape=shape)
            penalty = mul(multiplier if shape == SCALAR else transpose(multiplier), level)
            form = Vectors(board, self.unknown).form(self.vectors.expanded(penalty))
            if form.quadratic or (shape != SCALAR and len(constraints) > 1):
                raise Stuck(
                    "with a vector of unknowns we handle linear constraints only: several numbers, or one vector"
                )
            multipliers.append(multiplier)
            penalties.append(penalty)
            normals.append(form.linear)
        return lagrangian(board, self.goal, penalties, multipliers), multipliers, normals

    def _meet(
        self, full: Goal, solved: Step, constraints: Sequence[Node], multipliers: list[Node]
    ) -> Node:
        """Find the multipliers from the constraints, and put them back."""
        board, algebra = self.board, self.board.algebra
        marks = [full.marks[multiplier] for multiplier in multipliers]
        filled = [substitute(full.marked(c), {self.mark: solved.right}) for c in constraints]
        using = [solved, *map(full.marked, constraints)]
        sides = [
            [algebra.expand(self.vectors.expanded(side)) for side in formula.args]
            for formula in filled
        ]
        if algebra.is_matrix(marks[0]):
            found = self._vector_multiplier(marks[0], sides[0], using)
        else:
            found = self._scalar_multipliers(marks, sides, using)
        value = substitute(solved.right, found.values)
        if len(marks) == 1 and not algebra.is_matrix(marks[0]):
            value = algebra.tidy(value)
        result = board.show(
            equal(self.mark, value),
            "back-substitute",
            say("Put this into {}.", solved),
            [solved, found.step],
            boxed=True,
        )
        return result.right

    def _vector_multiplier(
        self, mark: Node, sides: list[list[Term]], using: list[Step | Node]
    ) -> "_Found":
        board, algebra = self.board, self.board.algebra
        terms = [*sides[0], *negated(sides[1])]
        ours = [Term(t.coefficient, t.factors[:-1]) for t in terms if t.factors[-1][0] == mark]
        rest = algebra.leading_plus(negated(t for t in terms if t.factors[-1][0] != mark))
        scale = algebra.common_factor(ours, lambda base: True).times(
            1 if ours[0].coefficient > 0 else -1
        )
        square, known = algebra.build(algebra.divided(ours, scale)), algebra.divided(rest, scale)
        step = board.show(
            equal(_times(square, mark), algebra.build(known)),
            "substitute",
            say("Put this into the constraint."),
            using,
        )
        condition = rel(square, r"\succ", ZERO)
        board.provide(*([] if board.proves(condition) else [condition]))
        value = algebra.build(self.vectors.between(power(square, -1), known, None))
        reason = say(
            "Multiply on the left by the inverse, which exists **provided the constraints are linearly independent**."
        )
        return _Found(board.show(equal(mark, value), "invert", reason, [step]), {mark: value})

    def _scalar_multipliers(
        self, marks: list[Node], sides: list[list[list[Term]]], using: list[Step | Node]
    ) -> "_Found":
        board = self.board
        names: dict[Node, Node] = {}

        def named(term: Term) -> Term:
            word, scalars = term.part(board.algebra.is_matrix)
            if not word.factors:
                return term
            product = board.algebra.built(word)
            same = next(
                (name for body, name in names.items() if board.proves(equal(body, product))), None
            )
            names.setdefault(product, same or board.name(product, *"ABCDFGK"))
            return board.algebra.multiply([scalars], [single(names[product])])[0]

        formulas = [
            rel(board.algebra.build(map(named, left)), "=", board.algebra.build(map(named, right)))
            for left, right in sides
        ]
        definitions = tuple(
            {name: equal(name, body) for body, name in reversed(names.items())}.values()
        )[::-1]
        step = board.show(
            joined("and", formulas),
            "substitute",
            say("Put this into the constraint{}, writing {}.", "s" * (len(marks) > 1), definitions),
            using,
        )
        try:
            solution = LinearSolver(board, marks, ">", boxed=False).solve(
                [Equation(formula, step) for formula in formulas]
            )
        except Singular:
            raise Stuck("the constraints are not independent") from None
        if solution.matrix is not None or solution.step is None:
            raise Stuck(
                "with a vector of unknowns we handle at most two separate constraints; stack them as one"
            )
        values: dict[Node, Node] = {}
        for mark, value in solution.point.items():
            values[mark] = substitute(value, values)
        return _Found(solution.step, values)

    def _second_order(self, hessian: Node, definite: Step, is_constrained: bool) -> None:
        board, goal = self.board, self.goal
        if not goal.is_stage:
            board.section("Is it a {}?", [goal.kind])
        where = ", also on the flat set that the constraints leave" if is_constrained else ""
        reason = say(
            "The Hessian is constant and, by {}, {} definite. So {} is strictly {}{}, and {}.",
            definite,
            goal.signed,
            sym(goal.name),
            goal.curved,
            where,
            conclusion(goal),
        )
        board.show(
            extend(
                equal(self._gradient(goal, 2), hessian),
                r"\succ" if goal.sense > 0 else r"\prec",
                ZERO,
            ),
            "hessian",
            reason,
        )

    def _optimal_value(self, form: Form, normal: Step) -> None:
        board, goal = self.board, self.goal
        gain = self.vectors.between(
            transpose(self.mark), [term.times(_HALF) for term in form.linear], None
        )
        with board.attempt([]):
            board.show(
                equal(goal.marked(goal.head), board.algebra.build([*form.constant, *gain])),
                "optimal-value",
                say("Put {} into {} for the {}.", normal, goal.line, goal.kind),
            )


class _Found(NamedTuple):
    step: Step
    values: dict[Node, Node]


def _times(square: Node, vector: Node) -> Node:
    return mul(*(square.args if square.kind == "mul" else (square,)), vector)
