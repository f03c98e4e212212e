"""The moves from which `prove` and `expand` are made, in the order in which they are tried."""

from collections.abc import Callable
from typing import NamedTuple

from derive.meaning.context import Definition
from derive.meaning.definitions import expand
from derive.notation.tree import (
    MOMENTS,
    ZERO,
    Node,
    add,
    equal,
    factors,
    fresh,
    mul,
    power,
    size,
    sub,
    substitute,
    transpose,
)
from derive.solver.algebra.calculus import derivative, logarithms_split
from derive.solver.algebra.linearity import (
    applied,
    body_of,
    constants_out,
    covariance,
    covariances,
    opened_inside,
    random_in,
    single,
    with_body,
)
from derive.solver.algebra.terms import always
from derive.solver.algebra.vectors import Vectors, turned, with_transposes_down, without_norms
from derive.solver.board import Board

Rewrite = Callable[[Board, Node], Node]


class Rule(NamedTuple):
    name: str
    forwards: str
    backwards: str  # Its reason when the move is read from right to left.
    rewrite: Rewrite
    only_to_meet: bool = False  # A move that `expand` has no reason to make.


RULES: list[Rule] = []


def rule(
    name: str, forwards: str, backwards: str, only_to_meet: bool = False, whole: bool = False
) -> Callable[[Rewrite], Rewrite]:
    """Add a rule. It is applied to each innermost part that it changes, or else to the `whole`."""

    def register(rewrite: Rewrite) -> Rewrite:
        def inside(board: Board, node: Node) -> Node:
            changed = node.map(lambda arg: inside(board, arg))
            return rewrite(board, node) if changed == node else changed

        RULES.append(Rule(name, forwards, backwards, rewrite if whole else inside, only_to_meet))
        return rewrite

    return register


def _means(board: Board) -> list[Definition]:
    return [d for d in board.context.definitions if d.head.text.startswith(r"\bar")]


def _unless_same(board: Board, node: Node, new: Node) -> Node:
    algebra = board.algebra
    return node if algebra.terms(new) == algebra.terms(node) else new


@rule("definition", "Write out the definition.", "Recognise the definition.", whole=True)
def _unfold(board: Board, node: Node) -> Node:
    return expand(node, [d for d in board.context.definitions if d not in _means(board)])


@rule(
    "norm",
    "A squared norm is an inner product.",
    "An inner product with itself is a squared norm.",
    whole=True,
)
def _norms(board: Board, node: Node) -> Node:
    return without_norms(node) if any(part.text == "norm" for part in node.walk()) else node


@rule(
    "transpose",
    "Transposing a product reverses its order.",
    "Gather the transposes, reversing the order.",
    whole=True,
)
def _transposes(board: Board, node: Node) -> Node:
    return with_transposes_down(board, node)


@rule(
    "differentiate",
    "Differentiate, by the sum, product and chain rules.",
    "Recognise a derivative.",
)
def _differentiate(board: Board, node: Node) -> Node:
    if node.kind != "deriv" or board.algebra.is_matrix(node.args[1]):
        return node
    return derivative(board.algebra, *node.args)


@rule(
    "gradient",
    "Take the gradient of the linear terms and of the quadratic form.",
    "Recognise a gradient.",
)
def _gradient(board: Board, node: Node) -> Node:
    if node.kind != "deriv":
        return node
    algebra, vectors = board.algebra, Vectors(board, node.args[1])
    if (
        (opened := vectors.expanded(node.args[0])) != node.args[0]
        and node.args[0].has("add")
        and algebra.terms(opened) != algebra.terms(node.args[0])
    ):
        return node
    form = vectors.form(opened)
    mirrored = [algebra.terms(turned(board, algebra.built(term)))[0] for term in form.quadratic]
    return algebra.build(
        [
            *form.linear,
            *vectors.between(None, algebra.collect([*form.quadratic, *mirrored]), node.args[1]),
        ]
    )


@rule("expand", "Multiply out first.", "Factor.")
def _open_under_gradient(board: Board, node: Node) -> Node:
    if node.kind != "deriv":
        return node
    return node.with_args((Vectors(board, node.args[1]).expanded(node.args[0]), node.args[1]))


@rule("assumption", "Use the assumptions.", "Use the assumptions.", whole=True)
def _use_facts(board: Board, node: Node) -> Node:
    for fact in board.context.facts:
        if fact.text == "=" and fact.args[0].args:
            members = [part for part in fact.args[0].walk() if part.kind == "idx"]
            indices = dict.fromkeys(
                p.args for p in node.walk() if members and p.text == members[0].text
            )
            for index in indices or [()]:
                changes = dict(zip(members[0].args, index, strict=True)) if index else {}
                old, new = (substitute(side, changes) for side in fact.args)
                node = _replaced(node, old, new)
    return node


def _replaced(node: Node, old: Node, new: Node) -> Node:
    return new if node == old else node.map(lambda arg: _replaced(arg, old, new))


@rule("definition", "Write out the mean.", "Recognise the mean.")
def _mean_in_moment(board: Board, node: Node) -> Node:
    is_alone = node.kind in MOMENTS and any(
        arg == d.head for arg in node.args for d in _means(board)
    )
    return expand(node, _means(board)) if is_alone else node


@rule(
    "bilinearity",
    "Variance and covariance are linear in each argument, and ignore constants.",
    "Gather these into one variance or covariance, which are linear in each argument.",
)
def _bilinear(board: Board, node: Node) -> Node:
    if node.kind not in ("var", "cov") or board.algebra.is_matrix(node.args[0]):
        return node
    return _unless_same(board, node, board.algebra.build(covariances(board.algebra, node)))


@rule(
    "independence",
    "By independence, the covariances vanish.",
    "By independence, the covariances vanish.",
)
def _uncorrelated(board: Board, node: Node) -> Node:
    if node.kind == "var" and node.args[0].kind == "sum":
        termwise = with_body(node.args[0], node.with_args((body_of(node.args[0]), node.args[1])))
        return termwise if board.proves(equal(node, termwise)) else node
    return ZERO if node.kind == "cov" and board.proves(equal(node, ZERO)) else node


@rule(
    "bilinearity",
    "The variance of a sum is the sum of all the covariances.",
    "These covariances add up to the variance of the sum.",
)
def _double_sum(board: Board, node: Node) -> Node:
    if node.kind != "var" or node.args[0].kind != "sum":
        return node
    index, over, body = node.args[0].args
    other = fresh(node.names | {index.text}, "j", "k", "l")
    return Node(
        "sum",
        (
            index,
            over,
            Node(
                "sum",
                (other, over, covariance(body, substitute(body, {index: other}), node.args[1])),
            ),
        ),
    )


@rule(
    "log-rules",
    "The logarithm of a product is a sum, and a power comes down as a factor.",
    "Gather the logarithms into one.",
    whole=True,
)
def _logarithms(board: Board, node: Node) -> Node:
    return logarithms_split(board.algebra, node, everywhere=True)


@rule("expand", "Multiply out inside the sum.", "Factor inside the sum.", whole=True)
def _open_sums(board: Board, node: Node) -> Node:
    return opened_inside(board.algebra, node, ("sum",))


@rule(
    "linearity",
    "Split the sum and take out constants; a constant added over and over is multiplied by the count.",
    "Write these as one sum.",
)
def _split_sum(board: Board, node: Node) -> Node:
    if node.kind != "sum" or node.args[1].kind != "list":
        return node
    algebra = board.algebra
    return _unless_same(
        board, node, algebra.build(applied(algebra, node, algebra.terms(body_of(node))))
    )


@rule(
    "mean",
    "A sum is the number of terms times their mean.",
    "The number of terms times their mean is their sum.",
    whole=True,
)
def _sum_as_mean(board: Board, node: Node) -> Node:
    for mean in _means(board):
        terms = board.algebra.terms(mean.body)
        total, scale = terms[0].part(lambda base: base.kind == "sum")
        if len(terms) == 1 and node.contains(mean.head) and total.factors:
            node = _replaced(
                node,
                board.algebra.built(total),
                mul(board.algebra.built(scale.inverted), mean.head),
            )
    return node


@rule("collect", "Collect like terms.", "Add and subtract the same terms.")
def _collect(board: Board, node: Node) -> Node:
    algebra = board.algebra
    terms = (
        algebra.terms(node, lambda bracket, exponent: exponent == 1 and _is_bare(node, bracket))
        if node.kind == "add"
        else []
    )
    return (
        algebra.build(algebra.collect(terms)) if len(algebra.collect(terms)) < len(terms) else node
    )


def _is_bare(total: Node, bracket: Node) -> bool:
    """Whether a bracket has only a sign in front of it."""
    return any(term.kind == "neg" and term.args[0] == bracket for term in total.args)


@rule(
    "expand", "Multiply out inside the expectation.", "Factor inside the expectation.", whole=True
)
def _open_expectations(board: Board, node: Node) -> Node:
    return opened_inside(board.algebra, node, ("expect",))


@rule(
    "linearity",
    "Linearity of expectation; what is known comes outside.",
    "Gather these into one expectation, by linearity.",
)
def _linear(board: Board, node: Node) -> Node:
    if node.kind != "expect":
        return node
    algebra, body = board.algebra, body_of(node)
    if body.kind == "sum":
        return with_body(body, with_body(node, body_of(body)))
    terms = algebra.terms(body)
    return _unless_same(
        board,
        node,
        algebra.build(applied(algebra, node, terms))
        if terms[1:]
        else algebra.build(constants_out(algebra, node, body)),
    )


@rule("total-expectation", "The law of total expectation.", "The law of total expectation.")
def _tower(board: Board, node: Node) -> Node:
    parts = factors(body_of(node)) if node.kind == "expect" else ()
    for inner in (part for part in parts if part.kind == "expect" and part.args[1].args):
        others = [part for part in parts if part is not inner]
        if (
            all(random_in(board.algebra, other) <= inner.args[1].names for other in others)
            and node.args[1].names <= inner.args[1].names
        ):
            if not any(other.kind == "expect" for other in others):
                return with_body(node, board.algebra.tidy(mul(*others, body_of(inner))))
    return node


@rule(
    "independence",
    "By independence, the expectation of the product is the product of the expectations.",
    "By independence, the expectations combine.",
)
def _independent(board: Board, node: Node) -> Node:
    if node.kind != "expect" or body_of(node).kind != "mul":
        return node
    apart = mul(*(with_body(node, part) for part in body_of(node).args))
    return apart if board.proves(equal(node, apart)) else node


@rule(
    "second-moment",
    "A mean square is the variance plus the square of the mean.",
    "The variance plus the square of the mean is the mean square.",
)
def _second_moment(board: Board, node: Node) -> Node:
    square = body_of(node) if node.kind == "expect" else ZERO
    variances = [fact.args[0] for fact in board.context.facts if fact.args[0].kind == "var"]
    if square.kind != "pow" or square.args[1].text != "2" or not variances:
        return node
    if not any(variance.names & expand(square, _means(board)).names for variance in variances):
        return node
    return add(
        Node("var", (square.args[0], node.args[1])), power(with_body(node, square.args[0]), 2)
    )


@rule(
    "inverse",
    "The inverse of a product is the product of the inverses, in reverse order.",
    "Gather the inverses, reversing the order.",
)
def _inverse_of_product(board: Board, node: Node) -> Node:
    if node.kind != "pow" or node.args[0].kind != "mul" or not board.algebra.is_matrix(node):
        return node
    apart = mul(*(power(part, node.args[1]) for part in reversed(node.args[0].args)))
    return apart if board.proves(equal(node, apart)) else node


@rule(
    "inverse", "A matrix times its inverse is the identity.", "Insert a matrix times its inverse."
)
def _cancel(board: Board, node: Node) -> Node:
    parts = node.args if node.kind == "mul" else ()
    for k, part in enumerate(parts):
        if (
            part.kind == "pow"
            and part.args[1] == Node("neg", (Node("num", (), "1"),))
            and board.algebra.is_matrix(part)
        ):
            word = factors(part.args[0])
            for start, end in ((k, k + 1 + len(word)), (k - len(word), k + 1)):
                if (
                    start >= 0
                    and tuple(p for p in parts[start:end] if p is not part) == word
                    and len(parts) > end - start
                ):
                    return mul(*parts[:start], *parts[end:])
    return node


@rule("expand", "Multiply out.", "Factor.", whole=True)
def _multiply_out(board: Board, node: Node) -> Node:
    algebra = board.algebra
    if node.kind == "pow" and algebra.is_matrix(node) and node.args[1].text in ("2", "3"):
        node = mul(*[node.args[0]] * int(node.args[1].text))
    terms = algebra.terms(node, always)
    return node if terms == algebra.terms(node) else algebra.build(terms)


@rule(
    "transpose",
    "A number equals its own transpose.",
    "A number equals its own transpose.",
    whole=True,
)
def _same_number(board: Board, node: Node) -> Node:
    algebra, terms = board.algebra, board.algebra.terms(node)
    words = [term.part(algebra.is_matrix)[0] for term in terms]
    for k, word in enumerate(words):
        letters = [turned(board, base) for base, _ in reversed(word.factors)]
        mirror = algebra.multiply(*([single(letter)] for letter in letters))[0]
        if (
            letters
            and not algebra.is_matrix(algebra.built(word))
            and mirror != word
            and mirror in words[k:]
        ):
            terms[k] = algebra.multiply([terms[k].part(algebra.is_matrix)[1]], [mirror])[0]
            return algebra.build(terms)
    return node


@rule(
    "variance",
    "Write each variance and covariance with expectations.",
    "Recognise the variances and covariances.",
    only_to_meet=True,
)
def _as_expectations(board: Board, node: Node) -> Node:
    if node.kind not in ("var", "cov"):
        return node
    left, right = (Node("expect", (side, node.args[-1])) for side in (node.args[0], node.args[-2]))
    is_vector = board.algebra.is_matrix(node.args[0])
    second = transpose(node.args[-2]) if is_vector else node.args[-2]
    joint = with_body(left, board.algebra.tidy(mul(node.args[0], second)))
    return sub(
        joint,
        mul(left, transpose(right))
        if is_vector
        else power(left, 2)
        if left == right
        else mul(left, right),
    )


@rule("definition", "Write out the mean.", "Recognise the mean.", only_to_meet=True, whole=True)
def _unfold_means(board: Board, node: Node) -> Node:
    return expand(node, _means(board))


@rule(
    "common-denominator",
    "Put the terms over a common denominator, and cancel.",
    "Split the fraction.",
    whole=True,
)
def _cancel_fractions(board: Board, node: Node) -> Node:
    if (
        not any(part.kind == "div" and part.args[1].names for part in node.walk())
        or board.context.shapes
    ):
        return node
    simpler = board.adviser.factored(node)
    return simpler if size(simpler) < size(node) else node
