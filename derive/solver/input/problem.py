"""A problem, as the solver takes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from derive.kernel.concrete.instance import Data
from derive.meaning.context import Context
from derive.meaning.definitions import expand
from derive.meaning.names import IDENTITY, ONES
from derive.meaning.shapes import involves_matrices
from derive.notation.tree import Node, symbols


@dataclass(frozen=True)
class Problem:
    task: str  # minimize, maximize, prove or expand
    formula: Node
    context: Context
    title: str = ""
    meaning: str = ""
    name: Node | None = None
    unknowns: Mapping[str, Node] = field(default_factory=dict)
    constraints: tuple[Node, ...] = ()
    model: Node | None = None
    data: Data | None = None
    inputs: tuple[Path, ...] = ()
    # Whether an assumption names a distribution, of which the context holds only two moments.
    has_distribution: bool = False

    @property
    def trees(self) -> list[Node]:
        """The formula and the constraints, with every name written out."""
        return [expand(t, self.context.definitions) for t in (self.formula, *self.constraints)]

    @property
    def parameters(self) -> list[Node]:
        """The symbols that data may give values to."""
        context, trees = self.context, self.trees
        taken = {*context.ranges, *(name for u in self.unknowns.values() for name in letters_of(u))}
        bounds = [
            f for f in context.facts if f.names & (taken - set(context.ranges)) and f.kind == "rel"
        ]
        found = {s.text: s for s in symbols(*trees, *bounds) if s.text not in taken}
        is_matrix = involves_matrices(trees, context.shapes)
        return [
            symbol
            for name, symbol in found.items()
            if not (is_matrix and (IDENTITY.fullmatch(name) or ONES.fullmatch(name)))
        ]


def letters_of(unknown: Node) -> frozenset[str]:
    """The names that an unknown takes up. A family's index is not one of them."""
    return unknown.names if unknown.kind == "pow" else frozenset([unknown.text])
