"""Formulas spelled as the author spells them."""

from derive.notation.tree import MOMENTS, Node


def spellings_of(formula: Node) -> dict[str, str]:
    """The author's way of writing E, Var, log and transposes."""
    habits: dict[str, str] = {}
    for node in formula.walk():
        is_plain = node.style in "(["
        if (
            node.kind in MOMENTS
            or node.text == "log"
            or (node.kind == "transpose" and not is_plain)
        ):
            habits.setdefault(node.text or node.kind, "" if is_plain else node.style)
    return habits


def spelled(node: Node, habits: dict[str, str], implied: tuple[str, Node] | None) -> Node:
    """A sum over the `implied` index and range is written without its limits."""
    node = node.map(lambda arg: spelled(arg, habits, implied))
    if node.kind == "sum":
        index, over, body = node.args
        is_indexed = any(index in part.args for part in body.walk() if part.kind == "idx")
        return node.styled("bare" if is_indexed and implied == (index.text, over) else "")
    habit = habits.get(node.text if node.kind == "fn" else node.kind)
    return node if habit is None else node.styled(habit)
