"""Fold `a_1 + a_2 + \\dots + a_n` into a sum, and the same for products."""

from collections.abc import Sequence

from derive.meaning.reader import sequence
from derive.notation.tree import NOTHING, Node, fresh, rel


def folded(operator: str, parts: Sequence[Node]) -> list[Node] | None:
    """The parts with one run of dots written as a big operator, if its pattern is plain."""
    position = next(k for k, part in enumerate(parts) if part.kind == "dots")
    if position == 0 or position + 1 == len(parts):
        return None
    taken = {node.text for part in parts for node in part.walk()}
    index, end = fresh(taken, "i", "j", "k", "l"), len(parts) - 1
    for last in range(end, position, -1):
        for first in range(position):
            limits: list[tuple[Node, Node]] = []
            body = _pattern(parts[first], parts[last], index, limits)
            if (
                len(set(limits)) != 1
                or limits[0][0].kind != "num"
                or not limits[0][0].text.isdigit()
            ):
                continue
            low, high = limits[0]
            written = parts[first:position]
            expected = [_filled(body, index, int(low.text) + k) for k in range(len(written))]
            if list(written) == expected and last == position + 1:
                head = Node("script", (Node("op", (), operator), rel(index, "=", low), high))
                whole = Node("group", (sequence([head, Node("group", (body,), "(")]),), "{")
                return [*parts[:first], whole, *parts[last + 1 :]]
    return None


def _pattern(first: Node, last: Node, index: Node, limits: list[tuple[Node, Node]]) -> Node:
    """What two terms share, with the index where they differ."""
    if first == last:
        return first
    if first.args and (first.kind, first.text, len(first.args)) == (
        last.kind,
        last.text,
        len(last.args),
    ):
        pairs = zip(first.args, last.args, strict=True)
        return first.with_args(_pattern(a, b, index, limits) for a, b in pairs)
    limits.append((first, last))
    return index


def _filled(body: Node, index: Node, value: int) -> Node:
    if body == index:
        return Node("num", (), str(value))
    return body if body is NOTHING else body.map(lambda arg: _filled(arg, index, value))
