"""What is known when a formula is read or a claim is judged."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from derive.notation.tree import Node

# Rows and columns, each a numeral, a symbol's name, or a name starting with "?" if unknown.
Shape = tuple[str, str]
SCALAR: Shape = ("1", "1")
VECTOR: Shape = ("?", "1")
MATRIX: Shape = ("?", "?")
SQUARE: Shape = ("?=", "?=")


class Definition(NamedTuple):
    """`head` stands for `body`, whatever is put in place of the parameters."""

    head: Node
    body: Node
    parameters: tuple[Node, ...] = ()


@dataclass(frozen=True)
class Context:
    # What is true. A fact with a free running index holds for every value of that index.
    definitions: tuple[Definition, ...] = ()
    facts: tuple[Node, ...] = ()
    random: frozenset[str] = frozenset()
    shapes: Mapping[str, Shape] = field(default_factory=dict)
    sizes: Mapping[str, str] = field(default_factory=dict)  # Dimensions whose numbers are known.
    # How to read: the parameters of each function, the letters that are plain quantities,
    # those that are running indices in any subscript, and the limits over which each index runs.
    functions: Mapping[str, tuple[Node, ...]] = field(default_factory=dict)
    variables: frozenset[str] = frozenset()
    indices: tuple[str, ...] = ("i", "j")
    ranges: Mapping[str, Node] = field(default_factory=dict)
    # Work done in unfolding definitions, shared with every context that is made from this one.
    unfolded: dict[tuple[Definition, ...], Any] = field(
        default_factory=dict, compare=False, repr=False
    )

    def assuming(self, *facts: Node) -> Context:
        return replace(self, facts=(*self.facts, *facts)) if facts else self

    def defining(self, *definitions: Definition) -> Context:
        return replace(self, definitions=(*self.definitions, *definitions)) if definitions else self
