"""A vector of unknowns under equality constraints: linear ones, or one quadratic form."""

from collections.abc import Sequence

from derive.meaning.context import SCALAR
from derive.meaning.shapes import shape_of
from derive.notation.tree import (
    ZERO,
    Node,
    div,
    equal,
    extend,
    fn,
    joined,
    mul,
    neg,
    num,
    power,
    rel,
    substitute,
    sym,
    transpose,
)
from derive.solver.algebra.terms import Term, always, negated
from derive.solver.algebra.vectors import Form, without_norms
from derive.solver.board import Board
from derive.solver.derivation import Step, say
from derive.solver.optimise.elimination import excess_of
from derive.solver.optimise.goal import Ending, Equation, Goal, Point, conclusion, settle
from derive.solver.optimise.inner_products import Names
from derive.solver.optimise.lagrange import lagrangian, new_multiplier
from derive.solver.optimise.linear import LinearSolver, Singular
from derive.solver.optimise.matrices import VectorProblem, gradient_of, times
from derive.solver.optimise.wording import if_provided
from derive.solver.stuck import Stuck


def solve(board: Board, goal: Goal, constraints: Sequence[Node]) -> Ending:
    problem = VectorProblem(board, goal)
    form = problem.arrange()
    levels = [without_norms(excess_of(constraint)) for constraint in constraints]
    shapes = [shape_of(level, board.context.shapes) for level in levels]
    if levels[1:] and set(shapes) != {SCALAR}:
        raise Stuck("we handle several constraints that are numbers, or one that is a vector")
    multipliers = [new_multiplier(board, shape) for shape in shapes]
    penalties = [
        mul(multiplier if shape == SCALAR else transpose(multiplier), level)
        for multiplier, shape, level in zip(multipliers, shapes, levels)
    ]
    full = lagrangian(board, problem.goal, penalties, multipliers)
    forms = [problem.vectors.form(penalty) for penalty in penalties]
    if any(own.quadratic for own in forms):
        value = _on_ellipsoid(problem, full, form, levels)
    else:
        pulls = [term for own in forms for term in own.linear]
        value = _on_plane(problem, full, form, pulls, constraints)
    return Ending("unique", [{problem.unknown: value}])


def _on_plane(
    problem: VectorProblem, full: Goal, form: Form, pulls: list[Term], constraints: Sequence[Node]
) -> Node:
    board, vectors, algebra = problem.board, problem.vectors, problem.board.algebra
    gradient = problem.differentiate(full, form, pulls)
    if not form.quadratic:
        raise Stuck("the objective and the constraints are all linear")
    _, solved, definite = problem.invert(full, gradient, False)
    marks = full.optima[1:]
    using: list[Step | Node] = [solved, *map(full.marked, constraints)]
    filled = [substitute(full.marked(c), {problem.mark: solved.right}) for c in constraints]
    sides = [[algebra.expand(vectors.expanded(side)) for side in f.args] for f in filled]
    if algebra.is_matrix(marks[0]):
        step, values = _vector_multiplier(problem, marks[0], sides[0], using)
        value = substitute(algebra.tidy(solved.right, always), values)
    else:
        step, values = _scalar_multipliers(board, marks, sides, using)
        value = substitute(solved.right, values)
    if len(marks) == 1:
        value = algebra.tidy(value)
    reason = say("Put this into {}.", solved)
    result = board.show(equal(problem.mark, value), "back-substitute", reason, [solved, step], True)
    settle(board, problem.goal, {problem.unknown: result.right})
    hessian = algebra.build(vectors.between(None, vectors.doubled(form.quadratic), None))
    problem.second_order(hessian, definite, ", also on the flat set that the constraints leave")
    return result.right


def _vector_multiplier(
    problem: VectorProblem, mark: Node, sides: list[list[Term]], using: list[Step | Node]
) -> tuple[Step, Point]:
    board, algebra = problem.board, problem.board.algebra
    terms = [*sides[0], *negated(sides[1])]
    ours = [Term(t.coefficient, t.factors[:-1]) for t in terms if t.factors[-1][0] == mark]
    rest = negated(term for term in terms if term.factors[-1][0] != mark)
    scale = algebra.common_factor(ours, lambda _: True).times(1 if ours[0].coefficient > 0 else -1)
    square = algebra.build(algebra.divided(ours, scale))
    known = algebra.leading_plus(algebra.divided(rest, scale))
    equation = equal(times(square, mark), algebra.build(known))
    step = board.show(equation, "substitute", ["Put this into the constraint."], using)
    condition = rel(square, r"\succ", ZERO)
    reason = say("Multiply on the left by the inverse.")
    if not board.proves(condition):
        board.provide(condition)
        reason += say(" It exists **provided {}**: the constraints are independent.", condition)
    value = algebra.build(problem.vectors.between(power(square, -1), known, None))
    found = board.show(equal(mark, value), "invert", reason, [step])
    return found, {mark: found.right}


def _scalar_multipliers(
    board: Board, marks: list[Node], sides: list[list[list[Term]]], using: list[Step | Node]
) -> tuple[Step, Point]:
    names = Names(board)
    formulas = [rel(names.of(left), "=", names.of(right)) for left, right in sides]
    plural = "s" * (len(marks) > 1)
    reason = say("Put this into the constraint{}, writing {}.", plural, names.definitions)
    step = board.show(joined("and", formulas), "substitute", reason, using)
    equations = Equation.all_of(step)
    try:
        solution = LinearSolver(board, marks, ">", boxed=False).solve(equations)
    except Singular:
        raise Stuck("the constraints are not independent") from None
    if solution.matrix is not None or solution.step is None:
        raise Stuck("we handle at most two separate constraints on a vector; stack them as one")
    values: Point = {}
    for mark, value in solution.point.items():
        values[mark] = substitute(value, values)
    return solution.step, values


def _on_ellipsoid(problem: VectorProblem, full: Goal, form: Form, levels: list[Node]) -> Node:
    """A linear objective on x' M x = c. One sign of the multiplier bends the Lagrangian rightly."""
    board, goal, vectors = problem.board, problem.goal, problem.vectors
    algebra, level = board.algebra, vectors.form(levels[0])
    if levels[1:] or level.linear:
        raise Stuck("on a vector we handle linear constraints, or one that is a quadratic form")
    multiplier, mark = full.unknowns[1], full.optima[1]
    penalty = algebra.multiply(algebra.terms(neg(multiplier)), level.quadratic)
    whole = Form([], form.linear, [*form.quadratic, *penalty])
    gradient = problem.differentiate(full, whole)
    if form.quadratic:
        raise Stuck("setting this to zero is an eigenvalue problem, which we do not solve")
    radius, sign = algebra.build(negated(level.constant)), ">" if goal.sense < 0 else "<"
    board.remark(say("Look for a solution with {}.", rel(mark, sign, ZERO)))
    with board.supposing(rel(multiplier, sign, ZERO), rel(mark, sign, ZERO)):
        solved = problem.invert(full, gradient, False)[1]
        names = Names(board)
        size = vectors.between(transpose(solved.right), level.quadratic, solved.right)
        left = names.of(algebra.expand(vectors.expanded(algebra.build(size))))
        reason = say("Put this into the constraint, writing {}.", names.definitions)
        constraint = full.marked(equal(levels[0], ZERO))
        step = board.show(equal(left, radius), "substitute", reason, [solved, constraint])
        ratio = board.adviser.simplest(div(mul(left, power(mark, 2)), radius))
        needed = [rel(part, ">", ZERO) for part in (names.definitions[0].args[0], radius)]
        needed = [condition for condition in needed if not board.proves(condition)]
        board.provide(*needed)
        root = board.adviser.simplest(mul(num(-goal.sense), fn("sqrt", ratio)))
        reason = say("Take the root of that sign")
        reason += [*if_provided(needed), "."]
        found = board.show(equal(mark, root), "solve", reason, [step])
        word, scalars = algebra.terms(solved.right)[0].part(algebra.is_matrix)
        scale = board.adviser.simplest(substitute(algebra.built(scalars), {mark: root}))
        value = algebra.tidy(mul(scale, algebra.built(word)))
        reason = say("Put this into {}.", solved)
        board.show(equal(problem.mark, value), "back-substitute", reason, [solved, found], True)
        _show_curvature(problem, full, penalty)
    settle(board, goal, {problem.unknown: value})
    return value


def _show_curvature(problem: VectorProblem, full: Goal, quadratic: list[Term]) -> None:
    board, goal, vectors = problem.board, problem.goal, problem.vectors
    board.section("Is it a {}?", goal.kind)
    second = gradient_of(gradient_of(full.head, problem.unknown), problem.unknown)
    hessian = board.algebra.build(vectors.between(None, vectors.doubled(quadratic), None))
    reason = say(
        "With a multiplier of that sign, {} is strictly {}, so its stationary point beats every "
        "other. It equals {} wherever the constraint holds, so {}.",
        sym(full.name),
        goal.curved,
        sym(goal.name),
        conclusion(goal),
    )
    sign = r"\succ" if goal.sense > 0 else r"\prec"
    board.show(extend(equal(second, hessian), sign, ZERO), "hessian", reason)
