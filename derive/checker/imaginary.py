"""Notice a letter that may be the imaginary unit, about which the kernel knows nothing."""

from collections.abc import Sequence

from derive.checker.marks import marks_of
from derive.checker.scope import Scope
from derive.notation.tree import Node, factors, summands

_UNITS = ("i", "j", r"\mathrm{i}", r"\mathrm{j}")


def units_in(trees: Sequence[Node]) -> list[str]:
    """The letters that could be it: an index could not."""
    return [unit for unit in _UNITS if any(unit in marks_of(tree) for tree in trees)]


def imaginary_units(trees: Sequence[Node], scope: Scope) -> list[str]:
    """Those that the text or an exponent marks out. An interest rate i is neither."""
    units = units_in(trees)
    if not units or "complex" in scope.hints | scope.old_hints:
        return units
    powers = (node for tree in trees for node in tree.walk() if _is_exponential(node))
    terms = (term for node in powers for term in summands(node.args[-1]))
    used = {factor.text for term in terms for factor in _factors(term)}
    return [unit for unit in units if unit in used]


def _is_exponential(node: Node) -> bool:
    return node.text == "exp" or (node.kind == "pow" and node.args[0].text == "e")


def _factors(term: Node) -> Sequence[Node]:
    return _factors(term.args[0]) if term.kind in ("neg", "div") else factors(term)
