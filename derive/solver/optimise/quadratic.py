"""Objectives that are quadratic in their unknowns: the first-order conditions are linear."""

from fractions import Fraction
from functools import partial

from derive.notation.tree import (
    MOMENTS,
    ZERO,
    Node,
    column,
    equal,
    joined,
    mul,
    power,
    rel,
    size,
    substitute,
)
from derive.solver.algebra.linearity import body_of, count_of, difference, flattened
from derive.solver.algebra.terms import UNIT, Term, single
from derive.solver.board import Board
from derive.solver.derivation import Phrase, Step, say
from derive.solver.optimise import compare, degenerate, domain, hessian, least_squares
from derive.solver.optimise.centring import Centring, with_covariances
from derive.solver.optimise.goal import Ending, Equation, Goal, Point, settle
from derive.solver.optimise.gradient import differentiate
from derive.solver.optimise.linear import (
    WIDEST_MATRIX,
    LinearSolver,
    Row,
    Singular,
    Solution,
    are_coupled,
    settle_entries,
)
from derive.solver.optimise.wording import by_scaling
from derive.solver.stuck import Stuck


def solve(board: Board, goal: Goal) -> Ending:
    def section(title: str) -> None:
        if not goal.is_stage:
            board.section(title)

    section("First-order condition" + "s" * (len(goal.unknowns) > 1))
    slopes = differentiate(board, goal)
    equations, rows, scale = _normal_equations(board, goal, slopes)
    wanted = ">" if (scale.coefficient > 0) == (goal.sense > 0) else "<"
    solver = LinearSolver(board, goal.optima, wanted, boxed=not goal.is_stage)
    if len(rows) == 2 and goal.body.has("sum") and are_coupled(rows) and not goal.is_stage:
        _also_as_matrices(board, goal, equations, *solver.as_matrices(rows))
    if len(rows) > 1:
        section("Solving")
    system = hessian.System(board, goal, slopes, rows, scale)
    try:
        solution = solver.solve(equations, rows)
    except Singular:
        return degenerate.in_general(board, goal, system.matrix, system.slope_at_zero)
    unmarked = {mark: unknown for unknown, mark in goal.marks.items()}
    point = {unmarked[mark]: value for mark, value in solution.point.items()}
    if solution.matrix is None:
        _place(board, goal, point)
    elif goal.domain or goal.held:
        raise Stuck("we leave this solution as a matrix, and so can take it no further")
    section(f"Is it a {goal.kind}?")
    if not system.is_definite(solution):
        return degenerate.in_general(board, goal, system.matrix, system.slope_at_zero)
    if solution.matrix is not None:
        settle_entries(board, goal, point)
    elif not goal.is_stage:
        with board.attempt([]):
            _optimal_value(board, goal, point, solution)
        _without_provisos(board, goal, solution)
    return Ending(
        "unique",
        [point],
        quantities=[row.formula(board.algebra, goal.optima) for row in rows],
        before_solving=partial(least_squares.slopes_on_data, goal=goal, slopes=slopes),
        after_solving=partial(least_squares.checks_on_data, goal=goal, system=system),
        when_degenerate=partial(
            degenerate.on_data, goal=goal, hessian=system.matrix, slope=system.slope_at_zero
        ),
    )


def _normal_equations(
    board: Board, goal: Goal, slopes: list[Step]
) -> tuple[list[Equation], list[Row], Term]:
    """Each derivative set to zero and arranged, and the factor by which it exceeds its equation."""
    algebra, optima = board.algebra, goal.optima
    marked = [algebra.terms(goal.marked(slope.right)) for slope in slopes]
    every = [term for terms in marked for term in terms]
    marks = {mark.text for mark in optima}
    common = algebra.common_factor(every, lambda b: not b.names & marks and board.is_positive(b))
    rows, scale = [_row(board, goal, terms, common) for terms in marked], common
    if all(own.is_negative(k) for k, own in enumerate(rows)):
        rows, scale = [own.negated() for own in rows], common.times(-1)
    premises = [rel(algebra.build(terms), "=", ZERO) for terms in marked]
    if len(rows) > WIDEST_MATRIX and are_coupled(rows):
        return [Equation(*pair) for pair in zip(premises, slopes)], rows, scale
    operators = (n for slope in slopes for n in slope.right.walk() if n.kind in ("sum", *MOMENTS))
    are_split = any(map(board.involves_unknowns, operators))
    if are_split and len(rows) < 3:
        divisor = common.times(-1 if every[0].coefficient < 0 else 1)
        equations = _split_one_by_one(board, goal, premises, divisor, scale)
    else:
        moving = "split the sums, and move" if are_split else "move"
        reason = _setting_to_zero(board, len(rows), scale)
        reason += say("; {} the known terms to the right.", moving)
        arranged = [own.formula(algebra, optima) for own in rows]
        equations = Equation.all_of(board.show_each(arranged, "set-to-zero", reason, premises))
    # Read from the board, so that a planted slip is carried forward.
    rows = [Row.of(algebra, difference(algebra, own.formula), optima) for own in equations]
    return equations, rows, scale


def _row(board: Board, goal: Goal, terms: list[Term], divisor: Term) -> Row:
    algebra = board.algebra
    return Row.of(
        algebra, flattened(algebra, algebra.build(algebra.divided(terms, divisor))), goal.optima
    )


def _setting_to_zero(board: Board, count: int, divisor: Term) -> Phrase:
    subject = {1: "the derivative", 2: "both"}.get(count, "each derivative")
    return say("Set {} to zero", subject) + by_scaling(board.algebra, divisor)


def _split_one_by_one(
    board: Board, goal: Goal, premises: list[Node], divisor: Term, scale: Term
) -> list[Equation]:
    algebra, equations = board.algebra, []
    sides = [algebra.divided(algebra.terms(premise.args[0]), divisor) for premise in premises]
    reason = [*_setting_to_zero(board, len(premises), divisor), "."]
    zero = board.show_each(
        [equal(algebra.build(side), ZERO) for side in sides], "set-to-zero", reason, premises
    )
    for k, (part, _) in enumerate(Equation.all_of(zero)):
        row = _row(board, goal, algebra.terms(mul(algebra.built(divisor), part.args[0])), scale)
        reason = _splitting(board, part, k, len(premises))
        step = board.show(row.formula(algebra, goal.optima), "linearity", reason, [part])
        equations += Equation.all_of(step)
    return equations


def _splitting(board: Board, equation: Node, position: int, count: int) -> Phrase:
    algebra = board.algebra
    reason = say("Split the {}sum", ["", "first ", "second "][0 if count == 1 else position + 1])
    ranges = (node for node in equation.walk() if node.kind == "sum")
    counts = [algebra.build(count_of(algebra, node)) for node in ranges]
    bodies = (body_of(node) for node in equation.walk() if node.kind == "sum")
    has_constant = any(
        not algebra.built(t).has("idx") for body in bodies for t in algebra.expand(body)
    )
    if has_constant and (counted := counts[0]):
        reason += say("; a constant added {} times is {} times the constant", counted, counted)
    else:
        reason += [", and move the known terms to the right"]
    return reason + [". These two are the normal equations." if position == 1 else "."]


def _also_as_matrices(
    board: Board, goal: Goal, equations: list[Equation], left: Node, right: Node
) -> None:
    vector = column(goal.optima)
    formula = joined(
        "and", [equal(mul(left, vector), right), equal(vector, mul(power(left, -1), right))]
    )
    verdict = board.judge(formula, [equation.formula for equation in equations])
    if verdict.confirmed:
        reason = say(
            "The same in matrix form, with its solution when the determinant, found below, "
            "is not zero."
        )
        board.write(formula, "matrix-form", reason, verdict)


def _place(board: Board, goal: Goal, point: Point) -> None:
    """The solution must lie in the domain."""
    needed = domain.requirements(board, goal, point, strictly=False)
    if needed is None:
        raise Stuck("the stationary point lies outside the domain")
    if needed:
        board.provide(*needed)
        board.remark(say("This lies in the domain **provided {}**.", tuple(needed)))
    settle(board, goal, point)


def _optimal_value(board: Board, goal: Goal, point: Point, solution: Solution) -> None:
    algebra, head = board.algebra, goal.marked(goal.head)
    if not goal.body.has("sum", *MOMENTS):
        compare.optimal_value(board, goal, point)
        return
    terms = algebra.terms(goal.body)
    rest = [term for term in terms if not board.involves_unknowns(algebra.built(term))]
    if len(terms) == len(rest) + 1 and board.proves(equal(head, algebra.build(rest))):
        reason = say("The square in {} vanishes there.", goal.line)
        board.show(equal(head, algebra.build(rest)), "optimal-value", reason)
    elif len(point) == 1 or solution.centring or goal.body.has(*MOMENTS):
        _expanded_value(board, goal, point, solution.centring)


def _expanded_value(board: Board, goal: Goal, point: Point, centring: Centring | None) -> None:
    """The objective as a quadratic in the last optimum to be found, and then its value."""
    algebra, (last, *others) = board.algebra, list(point)
    mark = goal.marks[last]
    filled = substitute(goal.marked(goal.body), {goal.marks[u]: point[u] for u in others})
    terms = flattened(algebra, filled)
    groups = algebra.by_factor(
        centring.in_means(terms) if centring else terms, lambda base: mark.text in base.names
    )
    named = {
        part: centring.in_spreads(rest) if centring else with_covariances(algebra, rest)
        for part, rest in sorted(
            groups.items(), key=lambda pair: sum(e for _, e in pair[0].factors)
        )
    }
    # At the optimum of c + b u + a u^2, the last two terms come to half of b u.
    slope = algebra.as_factor(named.get(single(mark), [])).times(Fraction(1, 2))
    gain = algebra.multiply([slope], [algebra.as_factor(algebra.terms(point[last]))])
    value = algebra.build(algebra.collect([*named.get(UNIT, []), *gain]))
    if size(value) > compare.LONGEST_VALUE:
        raise Stuck("the value has no short form")
    reason = say("The {}: ", goal.kind)
    reason += (
        say("put the formula for {} into {}, expand,", goal.marks[others[0]], goal.line)
        if others
        else say("expand {},", goal.line)
    )
    claim = equal(goal.marked(goal.head), algebra.build(algebra.regrouped(named)), value)
    board.show(claim, "optimal-value", reason + say(" and substitute for {}.", mark))


def _without_provisos(board: Board, goal: Goal, solution: Solution) -> None:
    """What happens when the last pivot, which is never negative, is zero."""
    pivot, step = solution.pivots[-1], solution.step
    if rel(pivot, ">", ZERO) not in board.provisos or not degenerate.is_bounded(board, goal):
        return
    flat = rel(pivot, "=", ZERO)
    if len(goal.unknowns) == 1:
        board.remark(say("If {}, the objective does not depend on {} at all.", flat, goal.unknowns))
    elif step and len(solution.pivots) == 2 and step.formula.kind == "and":
        relation = substitute(step.formula.args[1], {mark: u for u, mark in goal.marks.items()})
        template = (
            "If instead {}{}, the Hessian is singular and the {} is not unique: "
            "every pair with {} does equally well."
        )
        if relation.args[1].names & goal.names:
            board.remark(
                say(template, flat, least_squares.when_flat(solution), goal.optimiser, relation)
            )
