"""Tell an equation with no elementary solution from one that we merely cannot solve."""

from derive.meaning.context import Context
from derive.notation.tree import (
    Node,
)
from derive.solver.algebra.powers import as_power
from derive.solver.stuck import Stuck

PERIODIC = ("sin", "cos", "tan")


class NoClosedForm(Stuck):
    """The equation mixes an unknown with its exponential or logarithm, or buries it in a sum."""


def why_buried(context: Context, operators: list[Node], unknown: Node) -> Stuck:
    """Waves can be taken apart, and terms of two kinds can be counted, though we do neither."""
    counted = {fact.args[0].args[0].text for fact in context.facts if fact.kind == "or"}
    inner = [node for operator in operators for node in operator.walk()]
    curved = [
        n for n in inner if n.kind in ("fn", "pow", "div") and unknown.text in n.args[-1].names
    ]
    varying = {name for node in curved for name in node.names if "#" in name}
    if any(node.text in PERIODIC for node in inner) or (varying and varying <= counted):
        return Stuck("we cannot take {} out of the sum", unknown)
    return NoClosedForm("{} cannot be taken out of the sum", unknown)


def family(base: Node, unknown: Node) -> object:
    """Factors of two families are related by no algebraic equation."""
    root, exponent = as_power(base)
    if unknown.text in exponent.names:
        return "exponential"
    if exponent.names:
        return root, exponent.names
    if base.kind == "fn":
        return "periodic" if base.text in PERIODIC else base.text
    return "algebraic"
