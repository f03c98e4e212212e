"""What a rule is. `catalogue.RULES` lists them all."""

from collections.abc import Callable
from typing import NamedTuple

from derive.notation.tree import Node
from derive.solver.board import Board

# Returns the node itself where the rule does not apply.
Rewrite = Callable[[Board, Node], Node]


class Rule(NamedTuple):
    name: str
    forwards: str
    backwards: str  # Its reason when the move is read from right to left.
    rewrite: Rewrite


def rule(
    name: str, forwards: str, backwards: str = "", whole: bool = False
) -> Callable[[Rewrite], Rule]:
    """Make a rule. It is applied to each innermost part that it changes, or else to the `whole`."""

    def make(rewrite: Rewrite) -> Rule:
        def inside(board: Board, node: Node) -> Node:
            changed = node.map(lambda arg: inside(board, arg))
            return rewrite(board, node) if changed == node else changed

        return Rule(name, forwards, backwards or forwards, rewrite if whole else inside)

    return make


def unless_same(board: Board, node: Node, new: Node) -> Node:
    return node if board.algebra.terms(new) == board.algebra.terms(node) else new


def replaced(node: Node, old: Node, new: Node) -> Node:
    """Unlike `substitute`, this also reaches what a sum binds."""
    return new if node == old else node.map(lambda arg: replaced(arg, old, new))
