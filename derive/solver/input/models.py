"""A model to be fitted: its index, and the sum of its squared residuals."""

import re
from collections.abc import Collection

from derive.meaning.names import letter_of, without_index
from derive.notation.tree import (
    Node,
    add,
    fn,
    fresh,
    listed,
    neg,
    num,
    power,
    rational,
    substitute,
    summands,
    sym,
    symbols,
)

_NOISE = (r"\varepsilon", r"\epsilon", "e", "u")
_INDEX = re.compile(r"(?:_\{|\^\{\()([a-z])\b")
_NUMBERED = re.compile(r"([A-Za-z]|\\mathrm\{\w+\})(?:_\{(\d+)\})?")


def running_index(observed: Node) -> Node | None:
    """The letter that numbers the observations, as the t of w_t, even if no sum has shown it."""
    for symbol in symbols(observed):
        if symbol.args and (letters := symbols(*symbol.args)):
            return letters[0]
        if match := _INDEX.search(symbol.text):
            return sym(match[1])
    return None


def with_index(model: Node, index: Node, constants: Collection[str]) -> Node:
    """`y = a + b x` as `y_i = a + b x_i`: any other Latin letter or word is a column of data."""
    changes = {}
    for symbol in symbols(model):
        match = _NUMBERED.fullmatch(symbol.text)
        if match and symbol.text not in constants:
            template = f"{match[1]}_{{#{',' + match[2] if match[2] else ''}}}"
            changes[symbol] = Node("idx", (index,), template)
    return substitute(model, changes)


def limits_of(model: Node, index: Node) -> Node:
    """The index starts late enough for each lag to have a value."""
    members = [node for node in model.walk() if node.kind == "idx"]
    shifts = [rational(term) or 0 for member in members for term in summands(member.args[0])]
    taken = {letter_of(name) for name in model.names}
    return listed(num(1 - min([0, *shifts])), fresh(taken, *"TNnM"[index.text != "t" :]))


def squared_residuals(model: Node, ranges: dict[str, Node], reserved: Collection[str]) -> Node:
    """An error term is left out, unless its name is `reserved` for data or an unknown."""
    observed, fitted = model.args
    *terms, last = summands(fitted)
    name = without_index(last.text)
    is_error = (
        terms and last.kind in ("sym", "idx", "const") and name in _NOISE and name not in reserved
    )
    terms += [] if is_error else [last]
    residual = add(observed, *(term.args[0] if term.kind == "neg" else neg(term) for term in terms))
    for index, over in ranges.items():
        if index in residual.names:
            return Node("sum", (sym(index), over, power(residual, 2)))
    return power(fn("norm", residual), 2)
