"""Conditions, in words."""

from collections.abc import Sequence

from derive.meaning.definitions import expand
from derive.notation.tree import ONE, Node, factors, summands
from derive.solver.algebra.terms import Algebra, Term
from derive.solver.board import Board
from derive.solver.derivation import Phrase, say


def provided(board: Board, *conditions: Node) -> Phrase:
    """`provided ...`, with what a single condition says about the data where that is plain."""
    is_plain = len(conditions) == 1 and conditions[0].text in (">", r"\succ")
    words = _in_words(board, conditions[0].args[0]) if is_plain else []
    return say("**provided {}**", conditions) + (say(", that is, {}", words) if words else [])


def if_provided(conditions: Sequence[Node]) -> Phrase:
    """`, provided ...`, or nothing if there are no conditions."""
    return say(", **provided {}**", tuple(conditions)) if conditions else []


def by_scaling(algebra: Algebra, divisor: Term) -> Phrase:
    """` and divide by 2`, or ` and multiply by n`, whichever avoids a fraction."""
    if algebra.built(divisor) == ONE:
        return []
    if algebra.built(divisor).has("div") and not algebra.built(divisor.inverted).has("div"):
        return say(" and multiply by {}", algebra.built(divisor.inverted))
    return say(" and divide by {}", algebra.built(divisor))


def _in_words(board: Board, quantity: Node) -> Phrase:
    for definition in board.context.definitions:
        if definition.head == quantity:
            quantity = definition.body
    if quantity.kind == "var":
        return say("{} is not almost surely constant", quantity.args[0])
    if (
        quantity.kind == "mul"
        and quantity.args[0].args[:1] == quantity.args[-1:]
        and quantity.args[0].kind == "transpose"
    ):
        return say("the columns of {} are linearly independent", quantity.args[-1])
    if quantity.kind not in ("sum", "expect"):
        return []
    body = factors(quantity.args[2 if quantity.kind == "sum" else 0])[-1]
    base = (
        body.args[0]
        if (body.kind == "pow" and body.args[1].text == "2") or body.text == "abs"
        else body
    )
    if quantity.kind == "expect":
        return say("{} is not almost surely zero", base)
    first, *rest = summands(base)
    if len(rest) == 1 and rest[0].kind == "neg" and not rest[0].args[0].has("idx"):
        is_mean = expand(rest[0].args[0], board.context.definitions).contains(first)
        return (
            say("the {} are not all equal", first)
            if is_mean
            else say("not every {} equals {}", first, rest[0].args[0])
        )
    return say("the {} are not all zero", base) if not rest else []
