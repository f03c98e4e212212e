"""Inner products are numbers: name them, or differentiate through them by the chain rule."""

from dataclasses import replace
from functools import partial

from derive.meaning.names import ONES
from derive.notation.tree import (
    ZERO,
    Node,
    equal,
    fresh,
    mul,
    num,
    substitute,
    sym,
    transpose,
)
from derive.solver.algebra.calculus import derivative
from derive.solver.algebra.degree import degree
from derive.solver.algebra.linearity import body_of, constants_out
from derive.solver.algebra.terms import Term, single
from derive.solver.algebra.vectors import Vectors, expanded, without_norms
from derive.solver.board import Board
from derive.solver.derivation import say
from derive.solver.optimise import curvature, numerical
from derive.solver.optimise.goal import Ending, Goal
from derive.solver.optimise.matrices import gradient_of
from derive.solver.optimise.prepare import rewrite
from derive.solver.stuck import Stuck


class Names:
    """One letter for each inner product, and the same for its transpose."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self.definitions: tuple[Node, ...] = ()

    def of(self, terms: list[Term]) -> Node:
        return self.board.algebra.build(self.board.algebra.collect(map(self._named, terms)))

    def _named(self, term: Term) -> Term:
        board = self.board
        word, scalars = term.part(board.algebra.is_matrix)
        if not word.factors:
            return term
        product = board.algebra.built(word)
        if board.involves_unknowns(product):
            raise Stuck("an unknown is inside {}", product)
        ones = word.factors[-1][0]
        if (
            ONES.fullmatch(ones.text)
            and product == mul(transpose(ones), ones)
            and ones.text in board.context.shapes
        ):
            size = board.context.shapes[ones.text][0]
            return board.algebra.multiply(
                [scalars], board.algebra.terms(num(int(size)) if size.isdigit() else sym(size))
            )[0]
        same = (d.args[0] for d in self.definitions if board.proves(equal(d.args[1], product)))
        name = next(same, None)
        if name is None:
            name = board.name(product, *"ABCDFGKMPR")
            self.definitions += (equal(name, product),)
        return board.algebra.multiply([scalars], [single(name)])[0]


def named(board: Board, goal: Goal) -> Goal:
    """With numbers for unknowns, each inner product of known vectors is just a coefficient."""
    algebra, plain = board.algebra, without_norms(goal.body)
    words = (term.part(algebra.is_matrix) for term in algebra.terms(plain))
    if not any(board.involves_unknowns(algebra.built(word)) for word, _ in words) and not (
        degree(plain, goal.names) == 2 and plain.has("transpose") and not plain.has("sum")
    ):
        return goal
    goal = rewrite(board, goal, expanded(board, plain), "expand", ["Multiply out."])
    names = Names(board)
    body = names.of(algebra.terms(goal.body))
    reason = say("Each inner product is a number. Write {}.", names.definitions)
    return replace(rewrite(board, goal, body, "name", reason), written=body)


def no_closed_form(board: Board, goal: Goal) -> Ending:
    """A sum of functions of inner products with the unknown vector, and perhaps a quadratic."""
    unknown = goal.unknowns[0]
    if goal.is_stage or goal.domain or board.context.shapes[unknown.text][1] != "1":
        raise Stuck("the objective is not quadratic in {}", unknown)
    gradient, hessian = map(board.algebra.build, _derivatives(board, goal))
    board.section("First-order condition")
    reason = say(
        "Differentiate by the chain rule; the gradient of an inner product is its other vector."
    )
    slope = board.show(equal(gradient_of(goal.head, unknown), gradient), "chain-rule", reason)
    numerical.impose(board, goal, [slope])
    is_curved = curvature.weakly(board, goal)
    numerical.say_if_global(board, goal, is_curved)
    search = partial(
        numerical.on_data, goal=goal, gradient=gradient, hessian=hessian, is_curved=is_curved
    )
    return Ending("no-closed-form", numerically=search)


def _derivatives(board: Board, goal: Goal) -> tuple[list[Term], list[Term]]:
    """The gradient and the Hessian."""
    algebra, unknown = board.algebra, goal.unknowns[0]
    vectors = Vectors(board, unknown)
    terms = algebra.terms(without_norms(goal.body))
    curved = [term for term in terms if degree(algebra.built(term), goal.names) > 2]
    form = vectors.form(algebra.build(term for term in terms if term not in curved))
    hessian = vectors.doubled(form.quadratic)
    gradient = [*form.linear, *vectors.between(None, hessian, unknown)]
    for term in curved:
        total, front = term.part(board.involves_unknowns)
        operator = algebra.built(total)
        if operator.kind != "sum":
            raise Stuck("the objective is not quadratic in {}", unknown)
        column, slope, weight = _through_one_product(board, unknown, body_of(operator))
        bodies = (mul(slope, column), mul(weight, column, transpose(column)))
        for found, body in zip((gradient, hessian), bodies):
            found += algebra.multiply([front], constants_out(algebra, operator, body))
    return gradient, hessian


def _through_one_product(board: Board, unknown: Node, body: Node) -> tuple[Node, Node, Node]:
    """For a function of w' x: the vector x, and the function's first and second derivatives."""
    letter = fresh(board.context.variables, r"\eta")
    products: dict[Node, Node] = {}

    def replaced(node: Node) -> Node:
        if node.kind != "mul" or not {unknown, transpose(unknown)} & set(node.args):
            return node.map(replaced)
        word, scalars = board.algebra.terms(node)[0].part(board.algebra.is_matrix)
        product = board.algebra.built(word)
        products.setdefault(
            board.algebra.build(Vectors(board, unknown).form(product).linear), product
        )
        return mul(replaced(board.algebra.built(scalars)), letter)

    plain = replaced(body)
    if len(products) != 1 or ZERO in products or unknown.text in plain.names:
        raise Stuck("the objective depends on {} through more than one inner product", unknown)
    ((column, product),) = products.items()
    slope = derivative(board.algebra, plain, letter)
    weight = board.adviser.factored(derivative(board.algebra, slope, letter))
    return column, substitute(slope, {letter: product}), substitute(weight, {letter: product})
