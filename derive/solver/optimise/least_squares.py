"""What a lecturer adds to a quadratic problem: the numbers along the way, and a check."""

from collections.abc import Sequence

from derive.kernel.data import as_tree, is_tidy
from derive.kernel.verdict import Verdict
from derive.meaning.names import accented, without_index
from derive.notation.tree import (
    ZERO,
    Node,
    equal,
    extend,
    in_brackets,
    joined,
    power,
    rel,
    substitute,
    sym,
)
from derive.solver.algebra.linearity import flattened
from derive.solver.board import unsquared
from derive.solver.derivation import Phrase, Step, say
from derive.solver.optimise.example import MOST_LISTED, Example
from derive.solver.optimise.goal import Equation, Goal
from derive.solver.optimise.hessian import System
from derive.solver.optimise.linear import WIDEST_MATRIX, Solution


def when_flat(solution: Solution) -> Phrase:
    columns = [a for a, b in solution.centring.spreads if a == b] if solution.centring else []
    return say(", as when all the {} are equal", columns[0]) if columns else []


def equations_on_data(
    example: Example, goal: Goal, slopes: Sequence[Step], equations: Sequence[Equation]
) -> None:
    board, algebra = example.board, example.board.algebra
    if len(slopes) > WIDEST_MATRIX or goal.is_stage:
        return
    claims = []
    for slope in slopes:
        split = algebra.build(
            sorted(
                flattened(algebra, slope.right),
                key=lambda t: not board.involves_unknowns(algebra.built(t)),
            )
        )
        folded = example.calculator.folded(unsquared(split), board.context)
        if folded.has("sum", "expect", "var", "cov") or any(
            len(node.text) > 7 for node in folded.walk() if node.kind == "num"
        ):
            return
        # The sums are split in general, and only then replaced by their values.
        board.require(equal(slope.left, split))
        claims.append((slope.left, split, algebra.tidy(folded)))
    verdict = example.calculator.judge(
        board.as_read(joined("and", (equal(s, v) for _, s, v in claims))), board.context
    )
    if verdict.confirmed:
        reason = say("The derivative{} {} on these data.", "s" * (len(slopes) > 1), tuple(slopes))
        board.write(
            joined("and", (equal(name, value) for name, _, value in claims)),
            "evaluate",
            reason,
            verdict,
        )


def checks_on_data(
    example: Example, goal: Goal, system: System, equations: Sequence[Equation]
) -> None:
    board = example.board
    hessian = example.value(system.matrix)
    if (
        system.symbol is not None
        and len(goal.unknowns) == 2
        and hessian is not None
        and is_tidy(hessian)
    ):
        determinant = example.value(Node("det", (system.matrix,)))
        verdict = example.calculator.judge(
            equal(unsquared(system.matrix), as_tree(hessian)), board.context
        )
        claims = [
            equal(system.symbol, as_tree(hessian)),
            extend(equal(Node("det", (system.symbol,)), as_tree(determinant)), ">", ZERO),
        ]
        board.write(
            joined("and", claims),
            "evaluate",
            say("The Hessian is {} definite on these data too.", goal.signed),
            verdict,
        )
    if board.problem.model is not None:
        _fitted_model(example, goal, board.problem.model)
    _residuals(example, goal)


def _fitted_model(example: Example, goal: Goal, model: Node) -> None:
    board = example.board
    values = [example.value(mark) for mark in goal.optima]
    if (
        any(value is None for value in values)
        or len(values) > WIDEST_MATRIX
        or model.args[0].kind != "idx"
    ):
        return
    is_rounded = not all(map(is_tidy, values))
    numbers = {
        unknown: as_tree(value, is_rounded)
        for unknown, value in zip(goal.unknowns, values, strict=True)
    }
    members = {
        node: sym(without_index(node.text))
        for node in model.walk()
        if node.kind == "idx" and node.args[0].kind == "sym"
    }
    residual = goal.written.args[2].args[0] if goal.written.kind == "sum" else None
    if residual is None or any(
        node.kind == "idx" and node not in members for node in residual.walk()
    ):
        return
    algebra = board.algebra
    terms = [term.times(-1) for term in algebra.terms(residual)[1:]]
    parts = [_with_number(algebra.built(term), numbers) for term in terms]
    line = substitute(Node("add", tuple(parts)) if parts[1:] else parts[0], members)
    fitted = accented(members[model.args[0]], r"\hat")
    board.write(
        rel(fitted, r"\approx" if is_rounded else "=", line),
        "fitted-model",
        ["The fitted model."],
        Verdict("given"),
        boxed=True,
    )


def _with_number(term: Node, numbers: dict[Node, Node]) -> Node:
    """A term with its unknown replaced by a number, whose sign moves to the front."""
    negative = [
        unknown
        for unknown, number in numbers.items()
        if number.kind == "neg" and term.contains(unknown)
    ]
    filled = substitute(term, {u: n.args[0] if n.kind == "neg" else n for u, n in numbers.items()})
    if not negative:
        return filled
    return filled.args[0] if filled.kind == "neg" else Node("neg", (filled,))


def _residuals(example: Example, goal: Goal) -> None:
    """For a plain sum of squares: the residuals, and the first-order conditions that they satisfy."""
    board, algebra = example.board, example.board.algebra
    terms = algebra.terms(goal.written)
    total = terms[0].factors[-1][0] if len(terms) == 1 and terms[0].factors else ZERO
    if total.kind != "sum" or total.args[2].kind != "pow" or len(goal.unknowns) > WIDEST_MATRIX:
        return
    index, _, square = total.args
    residual = goal.marked(square.args[0])
    count = example.value(total.args[1].args[1])
    values = example.members(residual) if count is not None and count <= MOST_LISTED else None
    if not values or not all(is_tidy(value) and value.denominator < 1000 for value in values):
        return
    letter = board.fresh(
        *(name for name in "reus" if f"{name}_{{#}}" not in board.context.variables)
    )
    member = Node("idx", (index,), letter.text + "_{#}")
    board.define(member, residual)
    tests = [
        algebra.built(t._replace(coefficient=abs(t.coefficient)))
        for u in goal.unknowns
        for t in algebra.terms(
            substitute(
                algebra.build(
                    term
                    for term in flattened(algebra, square.args[0])
                    if u.text in algebra.built(term).names
                ),
                {u: Node("num", (), "1")},
            )
        )[:1]
    ]
    sums = [
        total.with_args((*total.args[:2], algebra.tidy(Node("mul", (test, member)))))
        for test in tests
    ]
    sums.append(total.with_args((*total.args[:2], power(member, 2))))
    claims = [claim for node in sums if (claim := example.worked(node))]
    vector = in_brackets(map(example.calculator.written, values))
    reason = say(
        "Check: the residuals {} are {}. They satisfy the first-order conditions, and their squares add up to the least sum.",
        equal(member, residual),
        vector,
    )
    example.show(joined("and", claims), "check", reason)
