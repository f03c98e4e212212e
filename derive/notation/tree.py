"""The immutable tree that every layer shares."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import chain
from operator import is_
from typing import Literal, get_args

Span = tuple[int, int]

Kind = Literal[
    # Leaves. The text of an `idx` is a template such as `x_{#}`, and its arguments fill each `#`.
    "num", "sym", "idx", "const", "identity", "ones", "dots",
    # Algebra. A `fn` is a function that we know; a `call` is any other.
    "add", "neg", "pm", "mul", "div", "pow", "fn", "call",
    # Binders: (variable, range, body), where a range is a `list` of two limits or any other node.
    "sum", "prod", "int", "mean", "limit",
    # Calculus: deriv(body, variable) and at(body, variable, value).
    "deriv", "at",
    # Moments. The last argument is the `list` of conditions.
    "expect", "var", "cov",
    # Matrices. A `matrix` holds one `list` for each row.
    "matrix", "transpose", "inverse", "trace", "det",
    # Statements. The text of a `rel` is its signs, separated by spaces.
    "rel", "and", "or", "implies", "list",
    # Syntax only: `meaning.resolve` replaces these.
    "word", "op", "seq", "group", "script", "accent", "frac", "root", "unknown",
]  # fmt: skip

BINDERS = frozenset({"sum", "prod", "int", "mean", "limit"})
MOMENTS = frozenset({"expect", "var", "cov"})


class Node:
    """One node. `style` (the author's spelling) and `span` stay out of equality."""

    __slots__ = ("_hash", "_kinds", "_names", "_nodes", "args", "kind", "span", "style", "text")

    def __init__(
        self,
        kind: Kind,
        args: tuple[Node, ...] = (),
        text: str = "",
        style: str = "",
        span: Span | None = None,
    ) -> None:
        self.kind = kind
        self.args = args
        self.text = text
        self.style = style
        self.span = span
        self._hash = 0
        self._kinds: frozenset[str] | None = None
        self._names: frozenset[str] | None = None
        self._nodes: list[Node] | None = None

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Node)
            and self.kind == other.kind
            and self.text == other.text
            and self.args == other.args
        )

    def __hash__(self) -> int:
        if not self._hash:
            self._hash = hash((self.kind, self.text, self.args))
        return self._hash

    def __repr__(self) -> str:
        if not self.args:
            return self.text or self.kind
        return f"{self.kind}{self.text and ':' + self.text}({', '.join(map(repr, self.args))})"

    @property
    def names(self) -> frozenset[str]:
        """The free symbols and families."""
        if self._names is None:
            kind, args = self.kind, self.args
            if kind == "sym":
                names = frozenset((self.text,))
            elif kind in BINDERS:
                names = args[2].names - {args[0].text} | args[1].names
            elif kind == "at":
                names = args[0].names - {args[1].text} | args[2].names
            else:
                names = frozenset((self.text,)) if kind == "idx" else frozenset()
                for arg in args:
                    inner = arg.names if arg._names is None else arg._names
                    names = names | inner if names else inner
            self._names = names
        return self._names

    def with_args(self, args: Iterable[Node]) -> Node:
        return Node(self.kind, tuple(args), self.text, self.style, self.span)

    def styled(self, style: str) -> Node:
        return Node(self.kind, self.args, self.text, style, self.span)

    def map(self, change: Callable[[Node], Node]) -> Node:
        """This node with each argument changed; the same object if none was."""
        args = tuple(map(change, self.args))
        if all(map(is_, args, self.args)):
            return self
        return Node(self.kind, args, self.text, self.style, self.span)

    def walk(self) -> Iterator[Node]:
        """Every node, parents first and in reading order."""
        if not self.args:
            return iter((self,))
        if self._nodes is None:
            self._nodes = nodes = []
            stack = list(self.args[::-1])
            while stack:
                node = stack.pop()
                nodes.append(node)
                if node._nodes is not None:
                    nodes += node._nodes
                elif node.args:
                    stack += node.args[::-1]
        return chain((self,), self._nodes)

    @property
    def kinds(self) -> frozenset[str]:
        """The kinds of all its nodes."""
        if self._kinds is None:
            kinds = _ALONE[self.kind]
            for arg in self.args:
                inner = arg._kinds or arg.kinds
                if not inner <= kinds:
                    kinds |= inner
            self._kinds = kinds
        return self._kinds

    def has(self, *kinds: str) -> bool:
        return not (self._kinds or self.kinds).isdisjoint(kinds)

    def find(self, *kinds: str) -> list[Node]:
        """Its nodes of some kinds. Most trees have none, which is known without a walk."""
        return [node for node in self.walk() if node.kind in kinds] if self.has(*kinds) else []

    def contains(self, part: Node) -> bool:
        return part in self.find(part.kind)


_ALONE = {kind: frozenset((kind,)) for kind in get_args(Kind)}


def sym(name: str) -> Node:
    return Node("sym", (), name)


def num(value: int | Fraction) -> Node:
    if value < 0:
        return neg(num(-value))
    if value.denominator != 1:
        return div(num(value.numerator), num(value.denominator))
    return Node("num", (), str(value.numerator))


def neg(arg: Node) -> Node:
    return Node("neg", (arg,))


def add(*terms: Node) -> Node:
    return Node("add", terms) if len(terms) > 1 else terms[0] if terms else ZERO


def sub(left: Node, right: Node) -> Node:
    return add(*summands(left), neg(right))


def mul(*factors: Node) -> Node:
    return Node("mul", factors) if len(factors) > 1 else factors[0] if factors else ONE


def div(top: Node, bottom: Node) -> Node:
    return Node("div", (top, bottom))


def power(base: Node, exponent: Node | int) -> Node:
    return Node("pow", (base, num(exponent) if isinstance(exponent, int) else exponent))


def fn(name: str, *args: Node) -> Node:
    return Node("fn", args, name)


def call(name: str, *args: Node) -> Node:
    """An unknown function. Its text is a template, as in `p(#|#)`."""
    return Node("call", args, f"{name}({','.join('#' * len(args))})")


def moment(kind: Kind, *bodies: Node) -> Node:
    """An expectation, variance or covariance with no condition."""
    return Node(kind, (*bodies, NOTHING))


def listed(*items: Node) -> Node:
    return Node("list", items)


def transpose(arg: Node) -> Node:
    return Node("transpose", (arg,))


def matrix(rows: Iterable[Iterable[Node]]) -> Node:
    return Node("matrix", tuple(listed(*row) for row in rows))


def in_brackets(entries: Iterable[Node]) -> Node:
    """A row that is written as a tuple."""
    return Node("matrix", (listed(*entries),), style="tuple")


def column(entries: Iterable[Node]) -> Node:
    return matrix([entry] for entry in entries)


def rel(left: Node, sign: str, right: Node) -> Node:
    return Node("rel", (left, right), sign)


def equal(*sides: Node) -> Node:
    """A chain of equal sides, with a side left out where it repeats the one before."""
    kept = [side for k, side in enumerate(sides) if k == 0 or side != sides[k - 1]]
    kept = kept if len(kept) > 1 else kept * 2
    return Node("rel", tuple(kept), " ".join("=" * (len(kept) - 1)))


def extend(chain: Node, sign: str, side: Node) -> Node:
    return Node("rel", (*chain.args, side), f"{chain.text} {sign}")


def links(chain: Node) -> list[Node]:
    """The two-sided relations of a chain."""
    if len(chain.args) == 2:
        return [chain]
    signs = chain.text.split()
    return [rel(chain.args[k], sign, chain.args[k + 1]) for k, sign in enumerate(signs)]


def joined(kind: Kind, parts: Iterable[Node]) -> Node:
    """An `and` or an `or`, or the only part."""
    args = tuple(parts)
    return args[0] if len(args) == 1 else Node(kind, args)


def summands(node: Node) -> tuple[Node, ...]:
    return node.args if node.kind == "add" else (node,)


def factors(node: Node) -> tuple[Node, ...]:
    return node.args if node.kind == "mul" else (node,)


def rational(node: Node) -> Fraction | None:
    """The value of a written number or fraction of numbers."""
    if node.kind == "num":
        return Fraction(int(node.text)) if node.text.isdigit() else Fraction(node.text)
    if node.kind == "neg":
        value = rational(node.args[0])
        return None if value is None else -value
    if node.kind == "div":
        top, bottom = map(rational, node.args)
        return top / bottom if top is not None and bottom else None
    return None


def size(node: Node) -> int:
    return len(list(node.walk()))


def unique(nodes: Iterable[Node]) -> list[Node]:
    return list(dict.fromkeys(nodes))


def indices_in(*trees: Node) -> set[str]:
    """The names in the subscripts of family members."""
    members = (node for tree in trees for node in tree.walk() if node.kind == "idx")
    return {name for member in members for index in member.args for name in index.names}


def symbols(*trees: Node) -> list[Node]:
    """The free symbols and family members, in order of first appearance."""
    return unique(
        node
        for tree in trees
        for node in tree.walk()
        if node.kind in ("sym", "idx") and node.text in tree.names
    )


def fresh(taken: Iterable[str], *choices: str) -> Node:
    """The first of the choices that is not taken, or the first with a numeral attached."""
    used = set(taken)
    numbered = (f"{choices[0]}_{{{k}}}" for k in range(len(used) + 1))
    return sym(next(name for name in (*choices, *numbered) if name not in used))


def substitute(tree: Node, changes: Mapping[Node, Node]) -> Node:
    """Replace whole subtrees at once, renaming a bound variable rather than capturing it."""
    found = changes.get(tree)
    if found is not None:
        return found
    if tree.kind in BINDERS:
        variable, over, body = tree.args
        variable, body = _substitute_under(variable, body, changes)
        return tree.with_args((variable, substitute(over, changes), body))
    if tree.kind == "at":
        variable, body = _substitute_under(tree.args[1], tree.args[0], changes)
        return tree.with_args((body, variable, substitute(tree.args[2], changes)))
    if tree.kind == "deriv" and tree.args[1] in changes:
        variable = tree.args[1]
        return substitute(Node("at", (tree, variable, variable)), changes)
    return tree.map(lambda arg: substitute(arg, changes)) if tree.args else tree


def _substitute_under(
    variable: Node, body: Node, changes: Mapping[Node, Node]
) -> tuple[Node, Node]:
    inner = {
        old: new
        for old, new in changes.items()
        if variable.text not in old.names and old.names <= body.names
    }
    if not inner:
        return variable, body
    if variable.kind == "sym" and any(variable.text in new.names for new in inner.values()):
        taken = body.names.union(*(new.names for new in inner.values()))
        renamed = fresh(taken, "j", "k", "l", "r", "s")
        return renamed, substitute(_rename(body, variable, renamed), inner)
    return variable, substitute(body, inner)


def _rename(tree: Node, old: Node, new: Node) -> Node:
    if tree == old:
        return new
    return tree.map(lambda arg: _rename(arg, old, new)) if old.text in tree.names else tree


ZERO = Node("num", (), "0")
ONE = Node("num", (), "1")
TWO = Node("num", (), "2")
NOTHING = Node("list")
INFINITY = Node("const", (), r"\infty")
