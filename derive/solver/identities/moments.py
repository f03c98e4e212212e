"""Rules for expectations, variances and covariances."""

from itertools import combinations

from derive.meaning.definitions import expand
from derive.notation.tree import (
    MOMENTS,
    TWO,
    ZERO,
    Node,
    add,
    equal,
    factors,
    fresh,
    mul,
    power,
    sub,
    substitute,
    transpose,
)
from derive.solver.algebra.linearity import (
    applied,
    body_of,
    covariance,
    covariances,
    opened_inside,
    varies_under,
    with_body,
)
from derive.solver.board import Board
from derive.solver.identities.rule import replaced, rule, unless_same
from derive.solver.identities.sums import means


def is_of_mean(board: Board, node: Node) -> bool:
    return node.kind in MOMENTS and any(d.head in node.args for d in means(board))


@rule("definition", "Write out the mean.", "Recognise the mean.")
def unfold_mean(board: Board, node: Node) -> Node:
    return expand(node, means(board)) if is_of_mean(board, node) else node


def _is_spread(board: Board, node: Node) -> bool:
    return node.kind in ("var", "cov") and not board.algebra.is_matrix(node.args[0])


def _parts(board: Board, node: Node) -> list[Node]:
    algebra = board.algebra
    return [algebra.built(term) for term in algebra.terms(node, lambda _, exponent: exponent == 1)]


@rule("shift", "Adding a constant changes no variance or covariance.")
def drop_constants(board: Board, node: Node) -> Node:
    if not _is_spread(board, node):
        return node
    sides = [_parts(board, side) for side in node.args[:-1]]
    random = [[part for part in side if varies_under(board.algebra, node, part)] for side in sides]
    if random == sides:
        return node
    return (
        node.with_args((*(add(*side) for side in random), node.args[-1])) if all(random) else ZERO
    )


@rule(
    "bilinearity",
    "The variance of a sum is the sum of the variances, plus twice each covariance.",
    "These variances and covariances make up the variance of a sum.",
)
def variance_of_sum(board: Board, node: Node) -> Node:
    parts = _parts(board, node.args[0]) if node.kind == "var" and _is_spread(board, node) else []
    if len(parts) < 2:
        return node
    crossed = (mul(TWO, Node("cov", (*pair, node.args[-1]))) for pair in combinations(parts, 2))
    return add(*(with_body(node, part) for part in parts), *crossed)


@rule(
    "bilinearity",
    "Covariance is additive in each argument.",
    "Gather these into one covariance, which is additive in each argument.",
)
def covariance_of_sums(board: Board, node: Node) -> Node:
    if node.kind != "cov" or not _is_spread(board, node):
        return node
    left, right = (_parts(board, side) for side in node.args[:2])
    pairs = [node.with_args((first, second, node.args[-1])) for first in left for second in right]
    return add(*pairs) if pairs[1:] else node


@rule(
    "symmetry",
    "Covariance is symmetric, and a variable's covariance with itself is its variance.",
    whole=True,
)
def symmetry(board: Board, node: Node) -> Node:
    for part in node.walk():
        if part.kind == "cov" and _is_spread(board, part):
            first, second, given = part.args
            mirror = part.with_args((second, first, given))
            if node.contains(mirror):
                node = replaced(node, mirror, covariance(first, second, given))
                node = replaced(node, part, covariance(first, second, given))
    return node


@rule(
    "scale",
    "A constant factor comes out of a covariance, and comes out of a variance squared.",
    "Move the constant factors inside.",
)
def scale(board: Board, node: Node) -> Node:
    if not _is_spread(board, node):
        return node
    result = board.algebra.build(covariances(board.algebra, node))
    is_bare = result.kind in ("var", "cov") and set(result.args) == set(node.args)
    return node if is_bare else unless_same(board, node, result)


@rule("independence", "By independence, the covariances vanish.")
def uncorrelated(board: Board, node: Node) -> Node:
    if node.kind == "var" and node.args[0].kind == "sum":
        termwise = with_body(node.args[0], with_body(node, body_of(node.args[0])))
        return termwise if board.proves(equal(node, termwise)) else node
    is_independent = any(fact.text == r"\perp" for fact in board.context.facts)
    return (
        ZERO if node.kind == "cov" and is_independent and board.proves(equal(node, ZERO)) else node
    )


@rule(
    "bilinearity",
    "The variance of a sum is the sum of all the covariances.",
    "These covariances add up to the variance of the sum.",
)
def double_sum(board: Board, node: Node) -> Node:
    if node.kind != "var" or node.args[0].kind != "sum":
        return node
    index, over, body = node.args[0].args
    other = fresh(node.names | {index.text}, "j", "k", "l")
    pair = covariance(body, substitute(body, {index: other}), node.args[1])
    return Node("sum", (index, over, Node("sum", (other, over, pair))))


@rule(
    "expand", "Multiply out inside the expectation.", "Factor inside the expectation.", whole=True
)
def open_inside(board: Board, node: Node) -> Node:
    def opened(part: Node) -> Node:
        # A constant times one bracket is left to linearity.
        terms = board.algebra.terms(body_of(part)) if part.kind == "expect" else []
        random = [
            f for term in terms for f in term.factors if varies_under(board.algebra, part, f[0])
        ]
        if part.kind != "expect" or (len(terms) == 1 and [e for _, e in random] == [1]):
            return part.map(opened)
        return opened_inside(board.algebra, part, ("expect",))

    return opened(node)


@rule(
    "linearity",
    "Linearity of expectation: split it, and take out what is not random.",
    "Gather these into one expectation, by linearity.",
)
def linearity(board: Board, node: Node) -> Node:
    if node.kind != "expect":
        return node
    algebra, body = board.algebra, body_of(node)
    if body.kind == "sum":
        return with_body(body, with_body(node, body_of(body)))
    return unless_same(board, node, algebra.build(applied(algebra, node, algebra.terms(body))))


def _conditional(node: Node) -> tuple[Node, list[Node]] | None:
    """In E[E[Y|X] Z], the inner expectation and the other factors."""
    parts = list(factors(body_of(node))) if node.kind == "expect" else []
    for k, part in enumerate(parts):
        if part.kind == "expect" and node.args[1].names < part.args[1].names:
            return part, parts[:k] + parts[k + 1 :]
    return None


@rule("total-expectation", "The law of total expectation.")
def tower(board: Board, node: Node) -> Node:
    inner, others = _conditional(node) or (node, [])
    if inner is node or any(
        other.has("expect") or varies_under(board.algebra, inner, other) for other in others
    ):
        return node
    return with_body(node, board.algebra.tidy(mul(*others, body_of(inner))))


@rule(
    "total-expectation",
    "The law of total expectation: condition first, and take out what is then known.",
    "The law of total expectation.",
)
def condition(board: Board, node: Node) -> Node:
    inner, others = _conditional(node) or (node, [])
    unknown = [other for other in others if varies_under(board.algebra, inner, other)]
    if not unknown:
        return node
    known = [other for other in others if other not in unknown]
    return with_body(node, board.algebra.tidy(mul(*known, inner, with_body(inner, mul(*unknown)))))


@rule(
    "independence",
    "By independence, the expectation of the product is the product of the expectations.",
    "By independence, the expectations combine.",
)
def independent(board: Board, node: Node) -> Node:
    if node.kind != "expect" or body_of(node).kind != "mul":
        return node
    apart = mul(*(with_body(node, part) for part in body_of(node).args))
    return apart if board.proves(equal(node, apart)) else node


@rule(
    "second-moment",
    "A mean square is the variance plus the square of the mean.",
    "The variance plus the square of the mean is the mean square.",
)
def second_moment(board: Board, node: Node) -> Node:
    square = body_of(node) if node.kind == "expect" else ZERO
    if square.kind != "pow" or square.args[1].text != "2":
        return node
    names = expand(square, means(board)).names
    if not any(f.args[0].kind == "var" and f.args[0].names & names for f in board.context.facts):
        return node
    return add(
        Node("var", (square.args[0], node.args[1])), power(with_body(node, square.args[0]), 2)
    )


@rule(
    "variance",
    "Write each variance and covariance with expectations.",
    "Recognise the variances and covariances.",
)
def as_expectations(board: Board, node: Node) -> Node:
    if node.kind not in ("var", "cov"):
        return node
    first, second = node.args[0], node.args[-2]
    left, right = (Node("expect", (side, node.args[-1])) for side in (first, second))
    if board.algebra.is_matrix(first):
        second, right = transpose(second), transpose(right)
    joint = with_body(left, board.algebra.tidy(mul(first, second)))
    return sub(joint, power(left, 2) if left == right else mul(left, right))
