"""Push sums and moments down: constants out, and one operator for each term."""

from collections.abc import Iterable
from fractions import Fraction

from derive.meaning.context import Definition
from derive.notation.tree import MOMENTS, NOTHING, ONE, Node, add, fresh, mul, neg, sub, substitute
from derive.solver.algebra.terms import UNIT, Algebra, Opens, Term, always, never, single

_UNIT = Fraction(1)


def body_of(node: Node) -> Node:
    return node.args[2] if node.kind in ("sum", "prod") else node.args[0]


def with_body(node: Node, body: Node) -> Node:
    if node.kind in ("sum", "prod"):
        return node.with_args((*node.args[:2], body))
    return node.with_args((body, *node.args[1:]))


def random_in(algebra: Algebra, node: Node) -> frozenset[str]:
    """The random variables that a node's value depends on."""
    context = algebra.context
    if node.kind in MOMENTS:
        return node.args[-1].names
    if node.kind in ("sym", "idx"):
        defined = (random_in(algebra, d.body) for d in context.definitions if d.head == node)
        return next(defined, context.random & {node.text})
    return frozenset[str]().union(*(random_in(algebra, arg) for arg in node.args))


def varies_under(algebra: Algebra, operator: Node, factor: Node) -> bool:
    if operator.kind in ("sum", "prod"):
        return operator.args[0].text in factor.names
    return not random_in(algebra, factor) <= operator.args[-1].names


def sums_over(node: Node, member: Node) -> bool:
    """Whether some sum in a tree runs through the family of this member."""
    return any(
        part.text == member.text and total.args[0] in part.args
        for total in node.walk()
        if total.kind == "sum"
        for part in total.args[2].walk()
    )


def count_of(algebra: Algebra, operator: Node) -> list[Term]:
    low, high = operator.args[1].args
    return algebra.expand(add(high, neg(low), ONE))


def _split(algebra: Algebra, operator: Node, term: Term) -> tuple[Term, Term, Term]:
    """What goes in front, what stays inside, and the matrices that go behind."""
    word, scalars = term.part(algebra.is_matrix)
    inside, front = scalars.part(lambda base: varies_under(algebra, operator, base))
    moving = [
        k for k, (base, _) in enumerate(word.factors) if varies_under(algebra, operator, base)
    ]
    start, end = (moving[0], moving[-1] + 1) if moving else (0, 0)
    return (
        Term(front.coefficient, front.factors + word.factors[:start]),
        Term(_UNIT, inside.factors + word.factors[start:end]),
        Term(_UNIT, word.factors[end:]),
    )


def applied(algebra: Algebra, operator: Node, terms: list[Term]) -> list[Term]:
    """A sum or an expectation of these terms, term by term."""
    result = []
    for term in terms:
        front, inside, behind = _split(algebra, operator, term)
        if inside.factors:
            core = [single(with_body(operator, algebra.built(inside)))]
        else:
            core = (
                [algebra.as_factor(count_of(algebra, operator))]
                if operator.kind == "sum"
                else [UNIT]
            )
        result += algebra.multiply([front], core, [behind])
    return result


def constants_out(algebra: Algebra, operator: Node, body: Node) -> list[Term]:
    """The operator on a body that is kept in one piece, with its constant factors in front."""
    terms = algebra.collect(algebra.terms(body))
    if len(terms) > 1 and any(
        varies_under(algebra, operator, base) for t in terms for base, _ in t.factors
    ):
        return [single(with_body(operator, algebra.build(algebra.leading_plus(terms))))]
    return applied(algebra, operator, terms)


def covariances(algebra: Algebra, node: Node) -> list[Term]:
    """Var and Cov are linear in each argument, and blind to constants."""
    left, right = (
        algebra.terms(side, lambda _, exponent: exponent == 1)
        for side in (node.args[0], node.args[-2])
    )
    result = []
    for first in left:
        for second in right:
            (a, x, _), (b, y, _) = _split(algebra, node, first), _split(algebra, node, second)
            if x.factors and y.factors:
                result += algebra.multiply(
                    [a],
                    [b],
                    [single(covariance(algebra.built(x), algebra.built(y), node.args[-1]))],
                )
    return sorted(algebra.collect(result), key=lambda term: term.factors[-1][0].kind != "var")


def covariance(first: Node, second: Node, given: Node = NOTHING) -> Node:
    if first == second:
        return Node("var", (first, given))
    return Node("cov", (*sorted((first, second), key=repr), given))


def pushed(algebra: Algebra, node: Node, opens: Opens = always) -> Node:
    """Every sum and moment in a tree split by linearity, innermost first."""
    if not node.has("sum", *MOMENTS):
        return node
    node = node.map(lambda arg: pushed(algebra, arg, opens))
    if node.kind in ("sum", "expect") and (node.kind == "expect" or node.args[1].kind == "list"):
        return algebra.build(
            algebra.collect(applied(algebra, node, algebra.terms(body_of(node), opens)))
        )
    return algebra.build(covariances(algebra, node)) if node.kind in ("var", "cov") else node


def flattened(algebra: Algebra, node: Node) -> list[Term]:
    """Everything multiplied out and every operator split."""
    return algebra.expand(substitute(pushed(algebra, node), algebra.habits.totals))


def opened_inside(algebra: Algebra, node: Node, kinds: tuple[str, ...] = ("sum", "expect")) -> Node:
    """With the brackets inside each sum or expectation multiplied out."""
    node = node.map(lambda arg: opened_inside(algebra, arg, kinds))
    if node.kind in kinds and algebra.terms(body_of(node), always) != algebra.terms(
        body_of(node), never
    ):
        return with_body(node, algebra.tidy(body_of(node), always))
    return node


def with_indices_apart(tree: Node, taken: set[str]) -> Node:
    """A sum gets another index if its own is also free, as in n_k over the sum of the n_j."""

    def renamed(node: Node) -> Node:
        if node.kind != "sum" or node.args[0].text not in tree.names:
            return node.map(renamed)
        index, over, body = node.args
        other = fresh(taken | body.names, "j", "l", "r")
        return Node("sum", (other, over, substitute(body, {index: other})))

    return renamed(tree)


def totals_of(algebra: Algebra, means: Iterable[Definition]) -> dict[Node, Node]:
    """The sum in each mean, as the number of terms times that mean."""
    totals = {}
    for mean in means:
        terms = algebra.terms(mean.body)
        total, scale = algebra.as_factor(terms).part(lambda base: base.kind == "sum")
        if mean.head.text.startswith(r"\bar") and len(total.factors) == 1:
            totals[algebra.built(total)] = mul(algebra.built(scale.inverted), mean.head)
    return totals


def difference(algebra: Algebra, equation: Node) -> list[Term]:
    return flattened(algebra, sub(equation.args[0], equation.args[-1]))
