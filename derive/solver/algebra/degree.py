"""How high a power of some symbols an expression holds."""

from math import inf

from derive.notation.tree import Node


def degree(node: Node, names: set[str]) -> float:
    """The degree as a polynomial in the named symbols, or infinity."""
    if not node.names & names:
        return 0
    kind, args = node.kind, node.args
    if kind in ("sym", "idx"):
        return 1 if node.text in names else inf
    if kind in ("add", "neg", "expect", "transpose", "trace") or (
        kind == "sum" and not args[1].names & names
    ):
        return max(degree(arg, names) for arg in args)
    if kind in ("mul", "cov") or (kind == "div" and not args[1].names & names):
        return sum(degree(arg, names) for arg in args)
    if kind == "pow" and args[0].text == "norm" and args[1].text == "2":
        return 2 * degree(args[0].args[0], names)
    if kind == "var" or (kind == "pow" and args[1].text.isdigit()):
        return degree(args[0], names) * (2 if kind == "var" else int(args[1].text))
    return inf
