"""Objectives that are quadratic in their unknowns: the first-order conditions are linear."""

from fractions import Fraction
from functools import partial

from derive.notation.tree import (
    MOMENTS,
    ZERO,
    Node,
    column,
    div,
    equal,
    joined,
    mul,
    num,
    power,
    rel,
    substitute,
)
from derive.solver.algebra.linearity import flattened, single
from derive.solver.algebra.terms import Term, negated
from derive.solver.board import Board, Stuck
from derive.solver.derivation import Phrase, Step, say
from derive.solver.optimise import degenerate, domain, hessian, least_squares
from derive.solver.optimise.centring import with_covariances
from derive.solver.optimise.goal import Ending, Equation, Goal, Point, put, settle
from derive.solver.optimise.gradient import differentiate
from derive.solver.optimise.linear import LinearSolver, Row, Singular, Solution
from derive.solver.optimise.wording import by_scaling


def solve(board: Board, goal: Goal) -> Ending:
    if not goal.is_stage:
        board.section("First-order condition" + "s" * (len(goal.unknowns) > 1))
    slopes = differentiate(board, goal)
    equations, scales = _normal_equations(board, goal, slopes)
    wanted = ">" if (scales[-1].coefficient > 0) == (goal.sense > 0) else "<"
    solver = LinearSolver(board, goal.optima, wanted, boxed=not goal.is_stage)
    rows = [solver.row(equation.formula) for equation in equations]
    if len(rows) == 2 and goal.body.has("sum") and rows[0].coefficients[1] and not goal.is_stage:
        _also_as_matrices(board, goal, equations, *solver.as_matrices(rows))
    if len(rows) > 1 and not goal.is_stage:
        board.section("Solving")
    system = hessian.System(board, goal, slopes, rows, scales)
    try:
        solution = solver.solve(equations)
    except Singular:
        if goal.is_stage:
            raise Stuck(
                "the equations for {} have no single solution", joined("and", goal.unknowns)
            ) from None
        return degenerate.in_general(board, goal, system.matrix, system.slope_at_zero)
    unmarked = {mark: unknown for unknown, mark in goal.marks.items()}
    point = {unmarked[mark]: value for mark, value in solution.point.items()}
    if solution.matrix is None:
        _place(board, goal, point)
    elif goal.domain and not goal.is_stage:
        raise Stuck("we cannot tell whether this solution satisfies the bounds on the unknowns")
    if not goal.is_stage:
        board.section("Is it a {}?", [goal.kind])
    if not system.is_definite(solution):
        if goal.is_stage:
            raise Stuck("the objective is not {} in {}", goal.curved, joined("and", goal.unknowns))
        return degenerate.in_general(board, goal, system.matrix, system.slope_at_zero)
    if solution.matrix is not None:
        _settle_entries(board, goal, point)
    elif not goal.is_stage:
        _optimal_value(board, goal, point, solution)
        _without_provisos(board, goal, solution)
    return Ending(
        "unique",
        [point],
        quantities=[equation.formula for equation in equations],
        before_solving=partial(
            least_squares.equations_on_data, goal=goal, slopes=slopes, equations=equations
        ),
        after_solving=partial(
            least_squares.checks_on_data, goal=goal, system=system, equations=equations
        ),
        when_degenerate=partial(
            degenerate.on_data, goal=goal, hessian=system.matrix, slope=system.slope_at_zero
        ),
    )


def _normal_equations(
    board: Board, goal: Goal, slopes: list[Step]
) -> tuple[list[Equation], list[Term]]:
    """Each derivative set to zero and arranged, and the factor by which it exceeds its equation."""
    algebra, optima = board.algebra, goal.optima
    marked = [algebra.terms(goal.marked(slope.right)) for slope in slopes]
    every = [term for terms in marked for term in terms]
    common = algebra.common_factor(
        every, lambda base: not base.names & {o.text for o in optima} and board.sign(base) == ">"
    )
    rows = [
        Row.of(algebra, flattened(algebra, algebra.build(algebra.divided(terms, common))), optima)
        for terms in marked
    ]
    is_backwards = [
        bool(row.coefficients[k]) and all(t.coefficient < 0 for t in row.coefficients[k])
        for k, row in enumerate(rows)
    ]
    scale = common.times(-1 if all(is_backwards) else 1)
    if all(is_backwards):
        rows = [Row([negated(c) for c in row.coefficients], negated(row.right)) for row in rows]
    premises = [rel(algebra.build(terms), "=", ZERO) for terms in marked]
    arranged = [row.formula(algebra, optima) for row in rows]
    are_split = any(
        node.kind in ("sum", *MOMENTS) and board.involves_unknowns(node)
        for slope in slopes
        for node in slope.right.walk()
    )
    divisor = common.times(-1 if every and every[0].coefficient < 0 else 1) if are_split else scale
    reason = say(
        "Set {} to zero",
        "the derivative" if len(rows) == 1 else "both" if len(rows) == 2 else "each derivative",
    )
    reason += by_scaling(algebra, divisor)
    if not are_split or len(rows) > 2:
        reason += [
            "; split the sums, and move" if are_split else "; move",
            " the known terms to the right.",
        ]
        step = board.show(joined("and", arranged), "set-to-zero", reason, premises)
        return [Equation(part, step) for part in _parts(step)], [scale] * len(rows)
    divided = [rel(algebra.build(algebra.divided(terms, divisor)), "=", ZERO) for terms in marked]
    zero = board.show(joined("and", divided), "set-to-zero", [*reason, "."], premises)
    equations = []
    for k, part in enumerate(_parts(zero)):
        row = Row.of(
            algebra,
            algebra.divided(flattened(algebra, mul(algebra.built(divisor), part.args[0])), scale),
            optima,
        )
        step = board.show(
            row.formula(algebra, optima), "linearity", _splitting(board, part, k, len(rows)), [part]
        )
        equations.append(Equation(step.formula, step))
    return equations, [scale] * len(rows)


def _parts(step: Step) -> tuple[Node, ...]:
    return step.formula.args if step.formula.kind == "and" else (step.formula,)


def _splitting(board: Board, equation: Node, position: int, count: int) -> Phrase:
    algebra = board.algebra
    reason = say("Split the {}sum", ["", "first ", "second "][0 if count == 1 else position + 1])
    sizes = [
        algebra.build(algebra.terms(over.args[1]))
        for over in board.context.ranges.values()
        if over.kind == "list"
    ]
    counted = next(
        (s for s in sizes for t in flattened(algebra, equation.args[0]) if (s, 1) in t.factors),
        None,
    )
    if counted is not None and not any(
        term.factors == ((counted, 1),) for term in algebra.terms(equation.args[0])
    ):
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
            "The same in matrix form, with its solution when the determinant, found below, is not zero."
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


def _settle_entries(board: Board, goal: Goal, point: Point) -> None:
    for position, (unknown, entry) in enumerate(point.items()):
        unit = Node(
            "matrix", (Node("list", tuple(num(int(k == position)) for k in range(len(point)))),)
        )
        board.define(goal.marks[unknown], mul(unit, entry.args[0]))
        board.variables.discard(goal.marks[unknown].text)


def _optimal_value(board: Board, goal: Goal, point: Point, solution: Solution) -> None:
    algebra, centring = board.algebra, solution.centring
    head, (last, *others) = goal.marked(goal.head), list(point)
    if not goal.body.has("sum", *MOMENTS):
        value = board.adviser.simplest(put(goal.body, point))
        board.show(
            equal(head, value),
            "optimal-value",
            say("Put the solution into {} for the {}.", goal.line, goal.kind),
        )
        return
    squares = [
        t for t in algebra.terms(put(goal.body, point)) if board.sign(algebra.built(t)) != "="
    ]
    if (
        not others
        and not any(
            board.involves_unknowns(b)
            for t in algebra.terms(goal.body)
            for b, _ in t.factors
            if b.kind != "add"
        )
        and len(squares) < len(algebra.terms(goal.body))
    ):
        board.show(
            equal(head, algebra.build(squares)),
            "optimal-value",
            say("The square in {} vanishes there.", goal.line),
        )
        return
    mark = goal.marks[last]
    terms = flattened(
        algebra, substitute(goal.marked(goal.body), {goal.marks[u]: point[u] for u in others})
    )
    if others and not centring and not goal.body.has(*MOMENTS):
        return
    groups = algebra.by_factor(
        centring.in_means(terms) if centring else terms, lambda base: mark.text in base.names
    )
    named = {
        part: centring.in_spreads(rest) if centring else with_covariances(algebra, rest)
        for part, rest in groups.items()
    }
    ordered = dict(sorted(named.items(), key=lambda pair: sum(e for _, e in pair[0].factors)))
    constant, slope = ordered.get(Term(Fraction(1)), []), ordered.get(single(mark), [])
    # At the optimum of c + b u + a u^2, the last two terms come to half of b u.
    gain = (
        algebra.multiply(
            [algebra.as_factor(slope).times(Fraction(1, 2))], algebra.terms(point[last])[:1]
        )
        if len(algebra.terms(point[last])) == 1
        else algebra.terms(div(mul(algebra.build(slope), point[last]), num(2)))
    )
    value = algebra.build(algebra.collect([*constant, *gain]))
    reason = say("The {}: ", goal.kind) + (
        say("put the formula for {} into {}, expand,", goal.marks[others[0]], goal.line)
        if others
        else say("expand {},", goal.line)
    )
    board.show(
        equal(head, algebra.build(algebra.regrouped(ordered)), value),
        "optimal-value",
        reason + say(" and substitute for {}.", mark),
    )


def _without_provisos(board: Board, goal: Goal, solution: Solution) -> None:
    """What happens when the last pivot, which is never negative, is zero."""
    pivot = solution.pivots[-1]
    if rel(pivot, ">", ZERO) not in board.provisos or not hessian.is_sum_of_squares(board, goal):
        return
    if len(goal.unknowns) == 1:
        board.remark(
            say(
                "If {}, the objective does not depend on {} at all.",
                rel(pivot, "=", ZERO),
                goal.unknowns[0],
            )
        )
    elif (
        solution.step is not None
        and len(solution.pivots) == 2
        and solution.step.formula.kind == "and"
    ):
        relation = substitute(
            solution.step.formula.args[1], {mark: u for u, mark in goal.marks.items()}
        )
        if relation.args[1].names & {unknown.text for unknown in goal.unknowns}:
            board.remark(
                say(
                    "If instead {}{}, the Hessian is singular and the {} is not unique: every pair with {} does equally well.",
                    rel(pivot, "=", ZERO),
                    least_squares.when_flat(solution),
                    goal.optimiser,
                    relation,
                )
            )
