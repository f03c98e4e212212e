"""The small edits that turn what was written into what may have been meant."""

from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from derive.meaning.context import SCALAR, Context
from derive.notation.tree import (
    BINDERS,
    ONE,
    TWO,
    Node,
    Span,
    add,
    div,
    factors,
    fn,
    mul,
    neg,
    num,
    power,
    rational,
    size,
    sub,
    substitute,
    summands,
    symbols,
    transpose,
    unique,
)

Rebuild = Callable[[Node], Node]

_COPIED = 7
# An assumption that the page has not shown us could make a step true without one of these edits.
NEEDS_A_CLOSED_STEP = frozenset({"term", "missing factor", "order", "transpose", "symbol", "limit"})
_SAFE_IF_SHARED = ("missing factor", "symbol")
DIAGNOSES = {
    "sign": "a sign looks wrong",
    "factor": "a numerical factor looks wrong",
    "number": "a number looks wrong",
    "power": "a power looks wrong",
    "bracket": "a bracket looks misplaced",
    "fraction": "something looks upside down",
    "function": "a function looks wrong",
    "limit": "a limit or an index looks wrong",
    "term": "a term looks lost or left over",
    "missing factor": "a factor looks lost or left over",
    "order": "the order of the factors looks wrong",
    "transpose": "a transpose or an inverse looks wrong",
    "symbol": "a symbol looks wrong",
    "direction": "the inequality points the wrong way",
}


class Edit(NamedTuple):
    kind: str
    tree: Node
    span: Span | None


class Place(NamedTuple):
    """A part of a tree, and how to put something else there."""

    node: Node
    parent: str
    rebuild: Rebuild
    span: Span | None

    @property
    def is_term(self) -> bool:
        return self.parent in ("", "add", "body") and self.node.kind not in ("add", "list")


def places(tree: Node, other: Node) -> list[Place]:
    """Every part, except those deep inside something copied unchanged from the other side."""
    copied = set(other.walk())
    found: list[Place] = []
    pending = [Place(tree, "", lambda new: new, tree.span)]
    while pending:
        found.append(place := pending.pop())
        node, parent, rebuild, span = place
        if node in copied and size(node) > _COPIED and node.kind not in ("add", "neg", "mul"):
            continue
        for k, arg in reversed(list(enumerate(node.args))):
            if (k == 0 and node.kind in BINDERS) or (k == 1 and node.kind in ("deriv", "at")):
                continue
            is_body = node.kind in ("fn", "list", *BINDERS) or (node.kind, k) == ("pow", 1)
            is_limit = parent == "body" and node.kind == "list"
            role = "limit" if is_limit else "body" if is_body else node.kind
            pending.append(Place(arg, role, _in_place(node, k, rebuild), arg.span or span))
    return sorted(found, key=lambda place: place.node in copied)


def _in_place(node: Node, k: int, rebuild: Rebuild) -> Rebuild:
    def put(new: Node) -> Node:
        spliced = new.args if new.kind == node.kind and node.kind in ("add", "mul") else (new,)
        return rebuild(node.with_args((*node.args[:k], *spliced, *node.args[k + 1 :])))

    return put


def scaled(node: Node, factor: Node) -> Node:
    """A term times a number, with its sign and its own number merged in."""
    value = rational(factor) or Fraction(0)
    if node.kind == "neg":
        return scaled(node.args[0], num(-value))
    if value < 0:
        return neg(scaled(node, num(-value)))
    first, *rest = factors(node)
    own = rational(first)
    if own is not None:
        return mul(*([num(value * own)] if value * own != 1 else []), *rest)
    if first.kind == "div" and first.args[1].names:
        top, bottom = first.args
        below = rational(factors(bottom)[0])
        if below and (below / value).denominator == 1:
            return mul(div(top, scaled(bottom, num(1 / value))), *rest)
        if value.denominator == 1:
            return mul(div(scaled(top, factor), bottom), *rest)
    return node if value == 1 else mul(factor, first, *rest)


def small_edits(tree: Node, other: Node, context: Context, is_closed: bool) -> Iterator[Edit]:
    """The likeliest kinds of slip first."""
    found, seen = places(tree, other), {tree}
    pool = _Pool(other, context)
    repeats = Counter(place.node for place in found)
    for kind, variations in _KINDS:
        is_safe = is_closed or kind not in NEEDS_A_CLOSED_STEP
        for place in found if is_safe or kind in _SAFE_IF_SHARED else ():
            for new in variations(place, pool):
                if not is_safe and not pool.is_shared(place.node, new, tree):
                    continue
                is_repeated = (
                    repeats[place.node] > 1
                    and kind in ("power", "symbol", "transpose")
                    and place.node.kind != "num"
                )
                for edited in [
                    place.rebuild(new),
                    *([substitute(tree, {place.node: new})] if is_repeated else []),
                ]:
                    if edited not in seen:
                        seen.add(edited)
                        yield Edit(kind, edited, place.span)


class _Pool:
    """What the other side offers to put in."""

    def __init__(self, other: Node, context: Context) -> None:
        self.symbols = symbols(other, *(d.body for d in context.definitions))[:12]
        self.bound = unique(node for node in other.walk() if node.kind == "idx")[:6]
        self.terms = summands(other)[:12]
        self.parts = set(other.walk())
        self.shapes = context.shapes
        bodies = [other, *(d.body for d in context.definitions)]
        self.names = frozenset[str]().union(*(body.names for body in bodies))
        self.inverses = unique(
            n
            for body in bodies
            for n in body.walk()
            if n.kind == "pow" and n.args[0].kind == "sym" and self.is_matrix(n)
        )[:2]

    def is_shared(self, old: Node, new: Node, tree: Node) -> bool:
        """If both sides still use the symbols at stake, no hidden fact has done away with them."""
        is_swap = old.kind in ("sym", "idx") and new.kind == old.kind
        if is_swap:
            return (
                {old.text, new.text} <= self.names & tree.names
                and old.text != new.text
                and sum(node == old for node in tree.walk()) > 1
            )
        return (
            size(new) >= size(old)
            and new.names <= self.names & tree.names
            and not new.has("sum", "int", "expect")
        )

    def is_matrix(self, node: Node) -> bool:
        return node.kind != "call" and any(
            self.shapes.get(name, SCALAR) != SCALAR for name in node.names
        )


def _signs(place: Place, pool: _Pool) -> Iterator[Node]:
    node = place.node
    if (
        place.is_term
        or (place.parent == "div" and node.kind in ("neg", "add"))
        or place.parent in ("mul", "add", "")
        and node.kind == "add"
    ):
        yield node.args[0] if node.kind == "neg" else neg(node)


def _factors(place: Place, pool: _Pool) -> Iterator[Node]:
    if place.is_term and place.node.kind != "num" or not place.parent:
        yield scaled(place.node, TWO)
        yield scaled(place.node, div(ONE, TWO))


def _numbers(place: Place, pool: _Pool) -> Iterator[Node]:
    if (
        place.node.kind == "num"
        and place.node.text.isdigit()
        and place.parent not in ("limit", "idx")
    ):
        value = int(place.node.text)
        yield from map(
            num,
            {value - 1: 0, value + 1: 0, 2 * value: 0, value // 2: 0}.keys() - {0}
            if value < 1000
            else (),
        )


def _powers(place: Place, pool: _Pool) -> Iterator[Node]:
    node = place.node
    if node.kind == "pow" or (node.kind == "fn" and node.text == "sqrt"):
        yield node.args[0]
    if node.kind == "pow" and (exponent := rational(node.args[1])):
        nearby = (exponent - 1, exponent + 1, 2 * exponent, exponent / 2)
        yield from (power(node.args[0], num(e)) for e in nearby if e not in (0, 1))
        return
    is_quantity = (node.names or node.kind == "call") and node.kind not in ("neg", "list")
    if (
        is_quantity
        and place.parent not in ("idx", "limit", "pow", "call")
        and not pool.is_matrix(node)
    ):
        yield power(node, 2)
        if node.kind in ("mul", "div") or place.parent == "div":
            yield fn("sqrt", node)


def _brackets(place: Place, pool: _Pool) -> Iterator[Node]:
    node = place.node
    if node.kind == "pow" and node.args[0].kind in ("add", "mul", "div"):
        raised = partial(_inside_sign, change=lambda core: power(core, node.args[1]))
        yield from (_at(node.args[0], k, raised) for k in (0, -1))
    if node.kind in ("add", "mul", "div"):
        last = node.args[-1].args[0] if node.args[-1].kind == "neg" else node.args[-1]
        if last.kind == "pow":
            lowered = partial(_inside_sign, change=lambda core: core.args[0])
            yield power(_at(node, -1, lowered), last.args[1])
    if node.kind in ("mul", "neg") and node.args[-1].kind == "add":
        first, *rest = node.args[-1].args
        yield add(_at(node, -1, lambda _: first), *rest)
    for k, term in enumerate(node.args[:-1] if node.kind == "add" else ()):
        for end in sorted({k + 2, len(node.args)}) if term.kind in ("mul", "neg") else ():
            longer = _inside_sign(term, partial(_reaching_over, node.args[k + 1 : end]))
            yield add(*node.args[:k], longer, *node.args[end:])


def _reaching_over(terms: tuple[Node, ...], product: Node) -> Node:
    """The product with the terms after it drawn into its last factor."""
    *front, last = factors(product)
    return mul(*front, add(*summands(last), *terms))


def _at(node: Node, k: int, change: Rebuild) -> Node:
    args = list(node.args)
    args[k] = change(args[k])
    return node.with_args(args)


def _inside_sign(term: Node, change: Rebuild) -> Node:
    return neg(change(term.args[0])) if term.kind == "neg" else change(term)


def _fractions(place: Place, pool: _Pool) -> Iterator[Node]:
    node = place.node
    for k in range(len(node.args) - 1) if node.kind == "mul" and pool.is_matrix(node) else ():
        if (inverse := power(mul(*node.args[k : k + 2]), -1)) in pool.parts:
            yield mul(*node.args[:k], inverse, *node.args[k + 2 :])
    if node.kind == "mul" and node.args[0].kind == "div" and not pool.is_matrix(node):
        (top, bottom), rest = node.args[0].args, node.args[1:]
        yield div(bottom, mul(*[top] * (top != ONE), *rest))
    if node.kind == "div" and node.names:
        yield node.args[1] if node.args[0] == ONE else div(node.args[1], node.args[0])


def _functions(place: Place, pool: _Pool) -> Iterator[Node]:
    node = place.node
    if node.kind == "fn" and node.text in ("log", "exp") and node.args[0].kind == "fn":
        yield node.args[0]
    if node.kind == "call" and place.parent != "call" and "|" in node.text:
        yield fn("log", node)
    if node.kind == "fn" and node.text in ("sin", "cos"):
        yield fn("cos" if node.text == "sin" else "sin", *node.args)
    if node.kind == "div" and all(arg.kind == "fn" and arg.text == "log" for arg in node.args):
        yield node.args[0].with_args([div(*(arg.args[0] for arg in node.args))])


def _limits(place: Place, pool: _Pool) -> Iterator[Node]:
    node = place.node
    if place.parent in ("limit", "idx"):
        value = rational(node)
        yield from (
            (num(value + 1), num(value - 1))
            if value is not None
            else (add(*summands(node), ONE), sub(node, ONE), ONE)
        )
        yield from node.args[:1] if node.kind == "add" else ()
        yield from (
            unique(index for member in pool.bound for index in member.args)
            if place.parent == "idx"
            else ()
        )


def _terms(place: Place, pool: _Pool) -> Iterator[Node]:
    node = place.node
    if node.kind == "add":
        yield from (add(*node.args[:k], *node.args[k + 1 :]) for k in range(len(node.args)))
    if not place.parent:
        yield from (add(*summands(node), term) for term in pool.terms if term not in summands(node))


def _missing_factors(place: Place, pool: _Pool) -> Iterator[Node]:
    node = place.node
    if node.kind == "mul":
        yield from (mul(*node.args[:k], *node.args[k + 1 :]) for k in range(len(node.args)))
    if node.kind == "mul" and pool.is_matrix(node):
        for inverse in pool.inverses:
            yield from (
                mul(*node.args[:k], inverse, *node.args[k:]) for k in range(1, len(node.args) + 1)
            )
    if place.is_term or place.parent in ("", "body") and node.kind == "add":
        for extra in unique([*pool.symbols, *pool.bound]):
            for change in _ways_to_bring_in(extra, pool.is_matrix(extra)):
                yield _inside_sign(node, change)


def _ways_to_bring_in(extra: Node, is_matrix: bool) -> list[Rebuild]:
    def before(factor: Node) -> Rebuild:
        return lambda term: factor if term == ONE else mul(factor, *factors(term))

    def after(term: Node) -> Node:
        return mul(*factors(term), extra)

    if is_matrix:
        return [before(transpose(extra)), before(extra), after]
    return [after if extra.kind == "idx" else before(extra), lambda term: div(term, extra)]


def _orders(place: Place, pool: _Pool) -> Iterator[Node]:
    node = place.node
    if node.kind == "mul" and (pool.is_matrix(node) or node.has("matrix")):
        args = node.args
        yield from (
            mul(*args[:k], args[k + 1], args[k], *args[k + 2 :]) for k in range(len(args) - 1)
        )
        yield from (mul(*args[::-1]), mul(args[-1], *args[:-1]), mul(*args[1:], args[0]))


def _transposes(place: Place, pool: _Pool) -> Iterator[Node]:
    node = place.node
    if node.kind == "transpose":
        yield node.args[0]
    elif (
        pool.is_matrix(node) and node.kind in ("sym", "idx", "add") and place.parent != "transpose"
    ):
        yield transpose(node)
        yield power(node, -1)


def _symbols(place: Place, pool: _Pool) -> Iterator[Node]:
    if place.node.kind in ("sym", "idx") and place.parent not in ("idx", "limit"):
        yield from unique([*pool.symbols, *pool.bound])


_KINDS: list[tuple[str, Callable[[Place, _Pool], Iterator[Node]]]] = [
    ("sign", _signs),
    ("power", _powers),
    ("factor", _factors),
    ("number", _numbers),
    ("fraction", _fractions),
    ("function", _functions),
    ("bracket", _brackets),
    ("order", _orders),
    ("transpose", _transposes),
    ("limit", _limits),
    ("term", _terms),
    ("symbol", _symbols),
    ("missing factor", _missing_factors),
]
