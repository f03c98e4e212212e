"""Rules for transposes, inverses, traces, determinants and gradients."""

from derive.meaning.names import IDENTITY
from derive.notation.tree import Node, equal, factors, mul, num, power, sym
from derive.solver.algebra.terms import single
from derive.solver.algebra.vectors import (
    Vectors,
    cancelled,
    expanded,
    turned,
    with_transposes_down,
    without_norms,
)
from derive.solver.board import Board
from derive.solver.identities.rule import rule, unless_same


@rule(
    "norm",
    "A squared norm is an inner product.",
    "An inner product with itself is a squared norm.",
    whole=True,
)
def norms(board: Board, node: Node) -> Node:
    return without_norms(node) if any(part.text == "norm" for part in node.walk()) else node


@rule(
    "transpose",
    "Transpose term by term; transposing a product reverses its order.",
    "Gather the transposes, reversing the order.",
    whole=True,
)
def transposes(board: Board, node: Node) -> Node:
    return with_transposes_down(board, node)


@rule("expand", "Multiply out first.", "Factor.")
def open_under_gradient(board: Board, node: Node) -> Node:
    if node.kind != "deriv" or not board.algebra.is_matrix(node.args[1]):
        return node
    body = unless_same(board, node.args[0], expanded(board, node.args[0]))
    return node.with_args((body, node.args[1]))


@rule(
    "gradient",
    "Take the gradient of the linear terms and of the quadratic form.",
    "Recognise a gradient.",
)
def gradient(board: Board, node: Node) -> Node:
    if node.kind != "deriv" or not board.algebra.is_matrix(node.args[1]):
        return node
    vectors = Vectors(board, node.args[1])
    form = vectors.form(node.args[0])
    bent = vectors.between(None, vectors.doubled(form.quadratic), node.args[1])
    return board.algebra.build([*form.linear, *bent])


@rule(
    "inverse",
    "The inverse of a product is the product of the inverses, in reverse order.",
    "Gather the inverses, reversing the order.",
)
def inverse_of_product(board: Board, node: Node) -> Node:
    if node.kind != "pow" or node.args[0].kind != "mul" or not board.algebra.is_matrix(node):
        return node
    apart = mul(*(power(part, node.args[1]) for part in reversed(node.args[0].args)))
    return apart if board.proves(equal(node, apart)) else node


cancel = rule(
    "inverse", "A matrix times its inverse is the identity.", "Insert a matrix times its inverse."
)(cancelled)


@rule("transpose", "A number equals its own transpose.", whole=True)
def same_number(board: Board, node: Node) -> Node:
    algebra, terms = board.algebra, board.algebra.terms(node)
    words = [term.part(algebra.is_matrix)[0] for term in terms]
    for k, word in enumerate(words):
        if not word.factors or algebra.is_matrix(algebra.built(word)):
            continue
        letters = [turned(board, base) for base, _ in reversed(word.factors)]
        mirror = algebra.multiply(*([single(letter)] for letter in letters))[0]
        is_wanted = mirror in words[k:] or (
            mirror not in words and board.problem.formula.contains(algebra.built(mirror))
        )
        if mirror != word and is_wanted:
            terms[k] = algebra.multiply([terms[k].part(algebra.is_matrix)[1]], [mirror])[0]
            return algebra.build(terms)
    return node


@rule("trace", "The trace is linear.", "Gather these into one trace, which is linear.")
def trace_of_sum(board: Board, node: Node) -> Node:
    if node.kind != "trace":
        return node
    algebra = board.algebra
    pairs = (term.part(algebra.is_matrix) for term in algebra.expand(node.args[0]))
    terms = [
        algebra.multiply([scalars], [single(node.with_args([algebra.built(word)]))])[0]
        for word, scalars in pairs
    ]
    return unless_same(board, node, algebra.build(terms))


@rule("trace", "The trace of an identity matrix is its size.")
def trace_of_identity(board: Board, node: Node) -> Node:
    match = IDENTITY.fullmatch(node.args[0].text) if node.kind == "trace" else None
    if not match or not match[1]:
        return node
    return num(int(match[1])) if match[1].isdigit() else sym(match[1])


def _rotations(node: Node) -> list[Node]:
    word = factors(node.args[0]) if node.kind == "trace" else ()
    return [mul(*word[k:], *word[:k]) for k in range(len(word))]


_CYCLIC = "The trace does not change when its factors are moved round in a cycle."


@rule("trace", _CYCLIC)
def cycle_to_cancel(board: Board, node: Node) -> Node:
    useful = (word for word in _rotations(node) if cancelled(board, word) != word)
    return next((node.with_args([word]) for word in useful), node)


@rule("trace", _CYCLIC)
def cycle(board: Board, node: Node) -> Node:
    return node.with_args([min(_rotations(node), key=repr)]) if node.kind == "trace" else node


@rule("trace", "A number is its own trace.", whole=True)
def number_as_trace(board: Board, node: Node) -> Node:
    algebra = board.algebra
    is_product = node.kind == "mul" and all(map(algebra.is_matrix, node.args))
    is_wanted = is_product and not algebra.is_matrix(node) and board.problem.formula.has("trace")
    return Node("trace", (node,)) if is_wanted else node


@rule(
    "determinant",
    "The determinant of a product of square matrices is the product of their determinants.",
    "Gather these into one determinant.",
)
def determinant_of_product(board: Board, node: Node) -> Node:
    if node.kind != "det" or node.args[0].kind != "mul":
        return node
    apart = mul(*(node.with_args([part]) for part in node.args[0].args))
    return apart if board.proves(equal(node, apart)) else node
