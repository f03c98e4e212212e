"""What an expression is made of, so that two can be compared before any algebra."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from derive.meaning.names import IDENTITY, entry_template, families_of, without_index
from derive.notation.tree import MOMENTS, Node, indices_in, sym

# Names, and operations that an equation may give a value to.
Mark = str | Node
Marks = frozenset[Mark]

_COMPOUND = frozenset({"sum", "prod", "int", "mean", "deriv", "at", "det", "trace", *MOMENTS})


def is_name(node: Node) -> bool:
    """Whether an expression only names a quantity, so that an equation may define it."""
    if node.kind in ("sym", "idx", "call"):
        return True
    if node.kind in MOMENTS:
        return all(
            part.kind in ("sym", "idx", "call", "pow") and is_name(part) for part in node.args[:-1]
        )
    if node.kind in ("pow", "deriv", "at", "transpose", "det", "trace", "fn"):
        return is_name(node.args[0]) and not (node.kind == "pow" and node.args[1].names)
    return False


@lru_cache(maxsize=4096)
def marks_of(tree: Node) -> Marks:
    indices = indices_in(tree)
    found: set[str | Node] = {
        name
        for name in _outside_limits(tree) - indices
        if not IDENTITY.fullmatch(name) or (name == "I" and not _is_matrix_algebra(tree))
    }
    found.update(sym(name) for name in tree.names - indices if name not in found and name[0] != "I")
    for node in tree.walk():
        if node.kind == "call" and not node.text.startswith(
            ("[#]_{#", "# =", "# <", "# >", r"# \le", r"# \ge")
        ):
            found.add(node.text)
        elif node.kind in _COMPOUND:
            found.add(node)
    return frozenset(found)


def _is_matrix_algebra(tree: Node) -> bool:
    """Elsewhere a plain I may be investment, or an integral."""
    powers = (node for node in tree.walk() if node.kind == "pow" and "I" in node.names)
    return tree.has("transpose") or any(
        node.args[0].kind == "add" and node.args[1].kind == "neg" for node in powers
    )


def _outside_limits(tree: Node) -> frozenset[str]:
    """The free names, less those that only say how far a sum runs."""
    counts = [node.args[1] for node in tree.find("sum", "prod")]
    if not counts:
        return tree.names
    uses = Counter(node.text for node in tree.walk() if node.kind == "sym")
    uses.subtract(node.text for count in counts for node in count.walk() if node.kind == "sym")
    return frozenset(name for name in tree.names if uses[name] or "#" in name)


def unpaired(marks: Marks, others: Marks) -> set[str]:
    return {m for m in marks - others if isinstance(m, str) and _partners(m).isdisjoint(others)}


@lru_cache(maxsize=4096)
def _partners(name: str) -> Marks:
    """A vector, its entries and one of them are alike, and a count may come from a sum's limit."""
    return frozenset((sym(name), without_index(name), entry_template(name, 1), *families_of(name)))


def names_in(marks: Iterable[str | Node]) -> set[str]:
    return {mark for mark in marks if isinstance(mark, str)}


def variables_of(tree: Node) -> frozenset[str]:
    """What its derivatives are taken in."""
    return frozenset(name for node in tree.find("deriv") for name in node.args[1].names)
