"""Rules for sums, products and means."""

from derive.meaning.context import Definition
from derive.meaning.definitions import expand
from derive.notation.tree import (
    MOMENTS,
    ONE,
    Node,
    add,
    mul,
    power,
    rational,
    sub,
    substitute,
    summands,
    sym,
)
from derive.solver.algebra.linearity import applied, body_of, count_of, opened_inside
from derive.solver.algebra.powers import as_power, exponent_of, raised_like
from derive.solver.algebra.terms import Term
from derive.solver.board import Board
from derive.solver.identities.rule import replaced, rule, unless_same


def means(board: Board) -> list[Definition]:
    return [d for d in board.context.definitions if d.head.text.startswith(r"\bar")]


def _has_limits(node: Node, kind: str = "sum") -> bool:
    return node.kind == kind and node.args[1].kind == "list" and not node.args[1].has("const")


def _by_linearity(board: Board, node: Node) -> Node:
    algebra = board.algebra
    terms = applied(algebra, node, algebra.terms(body_of(node)))
    return unless_same(board, node, algebra.build(terms))


@rule("expand", "Multiply out inside the sum.", "Factor inside the sum.", whole=True)
def open_inside(board: Board, node: Node) -> Node:
    return opened_inside(board.algebra, node, ("sum",))


@rule(
    "constant-sum",
    "Every term of the sum is the same, so multiply by their number.",
    "Write the multiple as a sum of equal terms.",
)
def of_constant(board: Board, node: Node) -> Node:
    if not _has_limits(node) or node.args[0].text in body_of(node).names:
        return node
    return mul(board.algebra.build(count_of(board.algebra, node)), body_of(node))


@rule(
    "linearity",
    "Split the sum, and take out what does not depend on the index.",
    "Write these as one sum.",
)
def split(board: Board, node: Node) -> Node:
    return _by_linearity(board, node) if _has_limits(node) and body_of(node).kind == "add" else node


@rule(
    "linearity",
    "Take out of the sum what does not depend on the index.",
    "Move the constant factor inside the sum.",
)
def constants_in_front(board: Board, node: Node) -> Node:
    return _by_linearity(board, node) if _has_limits(node) else node


@rule("rename-index", "The letter used for an index does not matter.", whole=True)
def rename_index(board: Board, node: Node) -> Node:
    def renamed(part: Node) -> Node:
        if part.kind != "sum" or body_of(part).has("sum"):
            return part if part.kind == "sum" else part.map(renamed)
        index, over, body = part.args
        usual = next((sym(k) for k, own in board.context.ranges.items() if own == over), index)
        is_free = usual != index and usual.text not in body.names
        return part.with_args((usual, over, substitute(body, {index: usual}))) if is_free else part

    return renamed(node)


@rule(
    "mean",
    "A sum is the number of terms times their mean.",
    "The number of terms times their mean is their sum.",
    whole=True,
)
def as_mean(board: Board, node: Node) -> Node:
    for total, multiple in board.algebra.habits.totals.items():
        # Under a moment, a mean is written out so that the moment can reach each term.
        if not node.has(*MOMENTS) or node.contains(multiple.args[-1]):
            node = replaced(node, total, multiple)
    return node


@rule("definition", "Write out the mean.", "Recognise the mean.", whole=True)
def unfold_means(board: Board, node: Node) -> Node:
    return expand(node, means(board))


@rule(
    "exponent-rules",
    "In a product of powers of one base, the exponents add up.",
    "Write the power as a product.",
)
def product_of_powers(board: Board, node: Node) -> Node:
    terms = board.algebra.terms(body_of(node)) if _has_limits(node, "prod") else []
    if len(terms) != 1:
        return node
    algebra, (index, over, _) = board.algebra, node.args
    moving, fixed = terms[0].part(lambda base: index.text in base.names)
    powers, rest = moving.part(lambda base: index.text not in as_power(base)[0].names)
    if not (powers.factors or fixed.factors):
        return node
    parts = [power(algebra.built(fixed), algebra.build(count_of(algebra, node)))] * (
        fixed != Term(rest.coefficient)
    )
    for factor in powers.factors:
        total = Node("sum", (index, over, exponent_of(algebra, factor)))
        parts.append(raised_like(factor[0], as_power(factor[0])[0], total))
    return mul(*parts, *[node.with_args((index, over, algebra.built(rest)))] * bool(rest.factors))


@rule("last-term", "Take the last term out of the sum.", "Put the last term into the sum.")
def last_term(board: Board, node: Node) -> Node:
    if not _has_limits(node):
        return node
    index, (low, high), body = node.args[0], node.args[1].args, body_of(node)
    if not high.names or sum(rational(term) or 0 for term in summands(high)) <= 0:
        return node
    shorter = node.args[1].with_args((low, board.algebra.tidy(sub(high, ONE))))
    return add(node.with_args((index, shorter, body)), substitute(body, {index: high}))
