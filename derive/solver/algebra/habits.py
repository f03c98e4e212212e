"""The order in which people write the factors of a product."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from derive.meaning.context import Context
from derive.meaning.names import letter_of
from derive.notation.tree import (
    BINDERS,
    MOMENTS,
    Node,
)


class Habits(NamedTuple):
    """How the author writes things."""

    totals: Mapping[Node, Node]  # The sums that have a name, such as n times a mean.
    places: Mapping[str, str]  # What to sort a constant by, if not by its own name.


def places_of(formula: Node, unknowns: Container[str]) -> dict[str, str]:
    """Constants that the author wrote side by side stay in that order, as the KD of KD/q."""
    places: dict[str, str] = {}
    for node in formula.walk():
        names = [arg.text for arg in node.args if arg.kind == "sym" and arg.text not in unknowns]
        if node.kind == "mul" and names[1:] and not any(name in places for name in names):
            places |= {name: f"{names[0]}~{k}" for k, name in enumerate(names)}
    return places


def rank(base: Node, context: Context, unknowns: Container[str], habits: Habits) -> tuple[int, str]:
    """Constants, then unknowns, then data, then brackets, functions and sums."""
    kind, name = base.kind, base.text
    if kind in ("num", "const"):
        return 0, ""
    if kind in ("sym", "idx"):
        place = _rank_of_symbol(base, context, unknowns)
        name = habits.places.get(name, name) if place == 2 else name
        return place, letter_of(name).replace("\\", " ") + name + repr(base.args)
    if kind == "pow":
        return 6 + (base.args[0].kind == "const"), ""
    if kind in BINDERS or kind in MOMENTS:
        return 9, repr(base)
    return (8 if kind == "fn" else 6), ""


def _rank_of_symbol(symbol: Node, context: Context, unknowns: Container[str]) -> int:
    name = symbol.text
    if name in unknowns:
        return 5 if symbol.args else 3
    if symbol.args or name in context.random or name.startswith((r"\bar", "S_")):
        return 4
    return 1 if any(name in over.names for over in context.ranges.values()) else 2
