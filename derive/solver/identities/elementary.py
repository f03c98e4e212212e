"""Rules for definitions, derivatives, logarithms, powers and fractions."""

from derive.meaning.definitions import expand
from derive.notation.tree import ONE, Node, div, fn, mul, power, sub, substitute
from derive.solver.algebra.calculus import LAWS, Differentiator, logarithms_split
from derive.solver.algebra.powers import merged_powers
from derive.solver.algebra.terms import always
from derive.solver.board import Board
from derive.solver.identities.rule import Rule, replaced, rule, unless_same
from derive.solver.identities.sums import means


@rule("definition", "Write out the definition.", "Recognise the definition.", whole=True)
def unfold(board: Board, node: Node) -> Node:
    return expand(node, [d for d in board.context.definitions if d not in means(board)])


@rule("assumption", "Use the assumptions.", whole=True)
def use_facts(board: Board, node: Node) -> Node:
    for fact in board.context.facts:
        if fact.text != "=" or not fact.args[0].args:
            continue
        member = next((part for part in fact.args[0].walk() if part.kind == "idx"), None)
        indices = dict.fromkeys(
            part.args for part in node.walk() if member and part.text == member.text
        )
        for index in indices or [()]:
            changes = dict(zip(member.args if member else (), index))
            node = replaced(node, *(substitute(side, changes) for side in fact.args))
    return node


def _derivative(law: str, words: str) -> Rule:
    @rule(
        f"{law}-rule" if law else "differentiate",
        f"Differentiate{words}.",
        f"Recognise a derivative{words}.",
    )
    def differentiate(board: Board, node: Node) -> Node:
        if (
            node.kind != "deriv"
            or node.args[0].has("deriv")
            or board.algebra.is_matrix(node.args[1])
        ):
            return node
        worker = Differentiator(board.algebra, node.args[1])
        slope = board.algebra.build(worker.of(node.args[0]))
        return slope if not law or law in worker.rules else node

    return differentiate


DERIVATIVES = (
    *(_derivative(law, f", by the {law} rule") for law in LAWS),
    _derivative("", " term by term"),
)


@rule(
    "log-rules",
    "The logarithm of a product is a sum, and a power comes down as a factor.",
    "Gather the logarithms into one.",
    whole=True,
)
def logarithms(board: Board, node: Node) -> Node:
    return logarithms_split(board.algebra, node, everywhere=True)


@rule("collect", "Collect like terms.", "Add and subtract the same terms.")
def collect(board: Board, node: Node) -> Node:
    if node.kind != "add":
        return node
    negated = [term.args[0] for term in node.args if term.kind == "neg"]
    terms = board.algebra.terms(
        node, lambda bracket, exponent: exponent == 1 and bracket in negated
    )
    collected = board.algebra.collect(terms)
    return board.algebra.build(collected) if len(collected) < len(terms) else node


@rule("expand", "Multiply out.", "Factor.", whole=True)
def multiply_out(board: Board, node: Node) -> Node:
    algebra = board.algebra

    def repeated(part: Node) -> Node:
        part = part.map(repeated)
        is_power = (
            part.kind == "pow" and part.args[1].text in ("2", "3") and algebra.is_matrix(part)
        )
        return mul(*[part.args[0]] * int(part.args[1].text)) if is_power else part

    if node.kind == "div" and node.args[1].kind == "add":
        top = multiply_out.rewrite(board, node.args[0])
        if top != node.args[0]:
            return div(top, node.args[1])
        if not board.context.shapes and not board.adviser.factored(node).has("div"):
            return node  # The divisor is about to cancel.
    terms = algebra.terms(repeated(node), always)
    return node if terms == algebra.terms(node) else algebra.build(terms)


@rule(
    "exponent-rules", "Powers of one base multiply by adding their exponents.", "Split the power."
)
def add_exponents(board: Board, node: Node) -> Node:
    if node.kind not in ("mul", "div", "pow"):
        return node
    algebra = board.algebra
    merged = algebra.build(merged_powers(algebra, term) for term in algebra.terms(node))
    return (
        node
        if algebra.terms(merged) == algebra.multiply(algebra.terms(node))
        else unless_same(board, node, merged)
    )


@rule("pythagoras", "The squares of the sine and the cosine add up to 1.")
def pythagoras(board: Board, node: Node) -> Node:
    if node.kind == "pow" and node.args[0].text == "cos" and node.args[1].text == "2":
        return sub(ONE, power(fn("sin", *node.args[0].args), 2))
    return node


@rule(
    "common-denominator",
    "Put the terms over a common denominator, and cancel.",
    "Split the fraction.",
    whole=True,
)
def common_denominator(board: Board, node: Node) -> Node:
    terms = board.algebra.terms(node)
    has_divisor = any(e < 0 and base.kind == "add" for term in terms for base, e in term.factors)
    return board.adviser.factored(node) if has_divisor and not board.context.shapes else node
