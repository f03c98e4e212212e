"""What a lecturer adds to a quadratic problem: the numbers along the way, and a check."""

from collections.abc import Sequence

from derive.kernel.data import as_tree, is_tidy
from derive.meaning.names import accented, without_index
from derive.notation.tree import (
    MOMENTS,
    ZERO,
    Node,
    add,
    equal,
    extend,
    factors,
    in_brackets,
    joined,
    mul,
    neg,
    power,
    rel,
    substitute,
    summands,
    sym,
)
from derive.solver.algebra.calculus import derivative
from derive.solver.algebra.linearity import flattened, with_body
from derive.solver.derivation import Phrase, Step, say
from derive.solver.optimise.example import MOST_LISTED, Example, has_short_numbers
from derive.solver.optimise.goal import Goal
from derive.solver.optimise.hessian import System
from derive.solver.optimise.linear import WIDEST_MATRIX, Solution
from derive.solver.optimise.opening import residual_symbol
from derive.solver.squares import unsquared


def when_flat(solution: Solution) -> Phrase:
    columns = [a for a, b in solution.centring.spreads if a == b] if solution.centring else []
    return say(", as when all the {} are equal", columns[0]) if columns else []


def slopes_on_data(example: Example, goal: Goal, slopes: Sequence[Step]) -> None:
    board, algebra = example.board, example.board.algebra
    if len(slopes) > WIDEST_MATRIX or goal.is_stage:
        return
    checks, claims = [], []
    for slope in slopes:
        terms = flattened(algebra, slope.right)
        split = algebra.build(
            sorted(terms, key=lambda t: not board.involves_unknowns(algebra.built(t)))
        )
        folded = example.calculator.folded(unsquared(split), example.context)
        if folded.has("sum", *MOMENTS) or not has_short_numbers(folded):
            return
        # The sums are split in general, and only then replaced by their values.
        board.require(equal(slope.left, split))
        checks.append(equal(split, algebra.tidy(folded)))
        claims.append(equal(slope.left, algebra.tidy(folded)))
    verdict = example.calculator.judge(board.as_read(joined("and", checks)), example.context)
    if verdict.confirmed:
        reason = say("The derivative{} {} on these data.", "s" * (len(slopes) > 1), tuple(slopes))
        board.write(joined("and", claims), "evaluate", reason, verdict)


def checks_on_data(example: Example, goal: Goal, system: System) -> None:
    if system.symbol is not None and len(goal.unknowns) == 2:
        _hessian(example, goal, system.symbol, system.matrix)
    if len(goal.unknowns) <= WIDEST_MATRIX:
        _fitted_model(example, goal)
        _residuals(example, goal)


def _hessian(example: Example, goal: Goal, symbol: Node, entries: Node) -> None:
    value, determinant = example.value(entries), example.value(Node("det", (entries,)))
    if value is None or not is_tidy(value) or not is_tidy(determinant):
        return

    def claim(name: Node) -> Node:
        written = example.calculator.written
        positive = extend(equal(Node("det", (name,)), written(determinant)), ">", ZERO)
        return joined("and", [equal(name, written(value)), positive])

    # An earlier step has shown that the symbol stands for these entries.
    verdict = example.calculator.judge(unsquared(claim(entries)), example.context)
    if verdict.confirmed:
        reason = say("The Hessian is {} definite on these data too.", goal.signed)
        example.board.write(claim(symbol), "evaluate", reason, verdict)


def _fitted_model(example: Example, goal: Goal) -> None:
    board, model, algebra = example.board, example.board.problem.model, example.board.algebra
    if model is None or goal.written.kind != "sum":
        return
    values = [example.value(mark) for mark in goal.optima]
    is_rounded = not all(map(is_tidy, values))
    numbers = {
        unknown: as_tree(value, rounded=True) if is_rounded else example.calculator.written(value)
        for unknown, value in zip(goal.unknowns, values, strict=True)
    }
    observed, *rest = summands(goal.written.args[2].args[0])
    parts = [algebra.built(term.times(-1)) for term in algebra.terms(add(*rest))]
    line = add(*(_with_number(part, numbers) for part in parts))
    members = [node for node in model.walk() if node.kind == "idx"]
    if all(member.args[0].kind == "sym" for member in members):
        plain = {member: sym(without_index(member.text)) for member in members}
        observed, line = substitute(observed, plain), substitute(line, plain)
    fitted = accented(observed, r"\hat") if observed.kind in ("sym", "idx") else observed
    is_exact = not is_rounded and fitted != observed
    board.given(
        rel(fitted, "=" if is_exact else r"\approx", line), "fitted-model", ["The fitted model."]
    )
    board.box_last()


def _with_number(term: Node, numbers: dict[Node, Node]) -> Node:
    """A term with its unknowns replaced by numbers, whose signs move to the front of a product."""
    sign, size = (-1, term.args[0]) if term.kind == "neg" else (1, term)
    top = size.args[0] if size.kind == "div" else size
    loose = {u: n.args[0] for u, n in numbers.items() if n.kind == "neg" and u in factors(top)}
    filled = substitute(size, numbers | loose)
    return filled if sign * (-1) ** len(loose) > 0 else neg(filled)


def _residuals(example: Example, goal: Goal) -> None:
    """For a plain sum of squares: the residuals, and the conditions that they satisfy."""
    board, algebra = example.board, example.board.algebra
    terms = algebra.terms(goal.written)
    total = terms[0].factors[-1][0] if len(terms) == 1 and terms[0].factors else ZERO
    if total.kind != "sum" or total.args[2].kind != "pow":
        return
    gap, count = total.args[2].args[0], example.value(total.args[1].args[1])
    residual = goal.marked(gap)
    values = example.members(residual) if count is not None and count <= MOST_LISTED else None
    if not values or not all(is_tidy(value) and value.denominator < 1000 for value in values):
        return
    member = residual_symbol(board, total.args[:1])
    board.define(member, residual)
    columns = [algebra.as_factor(algebra.terms(derivative(algebra, gap, u))) for u in goal.unknowns]
    columns = [column._replace(coefficient=abs(column.coefficient)) for column in columns]
    bodies = [mul(*factors(algebra.built(c)) * bool(c.factors), member) for c in columns]
    claims = [example.worked(with_body(total, body)) for body in (*bodies, power(member, 2))]
    reason = say(
        "Check: the residuals {} are {}. They satisfy the first-order conditions, "
        "and the last sum is the least sum of squares.",
        equal(member, residual),
        in_brackets(map(example.calculator.written, values)),
    )
    example.show(joined("and", filter(None, claims)), "check", reason)
