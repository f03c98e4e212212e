"""An unknown such as sigma squared is one symbol to the solver, and a power to the kernel."""

import re

from derive.notation.tree import Node, fn, power, rational, sym

_SQUARED = re.compile(r"(.*)\^\{2\}(.*)")


def as_symbol(unknown: Node) -> Node:
    return sym(unknown.args[0].text + "^{2}") if unknown.kind == "pow" else unknown


def in_squares(node: Node, squares: list[Node]) -> Node:
    for square in squares:
        exponent = (
            rational(node.args[1])
            if node.kind == "pow" and node.args[0] == square.args[0]
            else None
        )
        if exponent is not None and exponent % 2 == 0:
            return (
                as_symbol(square) if exponent == 2 else power(as_symbol(square), int(exponent / 2))
            )
        if node == square.args[0]:
            return fn("sqrt", as_symbol(square))
    return node.map(lambda arg: in_squares(arg, squares))


def unsquared(node: Node) -> Node:
    if node.kind == "sym" and (match := _SQUARED.fullmatch(node.text)):
        return power(sym(match[1] + match[2]), 2)
    return node.map(unsquared)
