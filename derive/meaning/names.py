"""How symbols are named, and how `x_1` is found to be a member of the family `x_i`."""

import re
from collections.abc import Container
from functools import lru_cache

from derive.notation.latex import latex
from derive.notation.tree import Node, sym

_SCRIPTED = re.compile(r"(.+?(?:_\{|\^\{\())([\w,#]+)(\)?\}(?:\^.*|'+)?)")
_LETTER = re.compile(r"(?:\\[A-Za-z]+\{)*(\\?[A-Za-z0-9]+)")
_ACCENTED = re.compile(r"\\(?:hat|tilde|bar)\{((?:[^{}]|\{[^{}]*\})*)\}")
IDENTITY = re.compile(r"(?:I|\\math(?:bf|bb|rm)\{I\})(?:_\{(.*)\})?")
ONES = re.compile(r"\\math(?:bf|bb)\{1\}(?:_\{(.*)\})?|1_\{(.*)\}")


@lru_cache(maxsize=4096)
def letter_of(name: str) -> str:
    """The letter under any font, accent and scripts."""
    match = _LETTER.match(name)
    return match.group(1) if match else name


def stem_of(name: str) -> str:
    """The name without its scripts."""
    return re.split(r"[_^']", name, maxsplit=1)[0]


@lru_cache(maxsize=4096)
def is_capital(name: str) -> bool:
    letter = letter_of(name).lstrip("\\")
    return letter[:1].isupper() and not is_word(name)


def is_word(name: str) -> bool:
    return name.startswith(r"\mathrm{") and len(letter_of(name)) > 1


@lru_cache(maxsize=4096)
def undecorated(name: str) -> str:
    """The name without hats, bars and stars."""
    return _ACCENTED.sub(r"\1", name).replace("^{*}", "")


def accented(node: Node, accent: str) -> Node:
    """A symbol, family member or power of one, with an accent on its letter."""
    if node.kind == "pow":
        return node.with_args((accented(node.args[0], accent), node.args[1]))
    stem = stem_of(node.text)
    return Node(node.kind, node.args, f"{accent}{{{stem}}}{node.text[len(stem) :]}", node.style)


@lru_cache(maxsize=4096)
def without_index(name: str) -> str:
    """The name of a family as a whole: `x` for `x_i` and `x^{(i)}`, `x_1` for `x_{i1}`."""
    name = re.sub(r"#,?|,#", "", name)
    return name.replace("_{}", "").replace("^{()}", "")


def shown(name: str) -> str:
    """A name as a message gives it."""
    return latex(sym(without_index(name)))


def entry_template(name: str, indices: int) -> str:
    """The family that holds the entries of a vector or matrix."""
    return f"{name}_{{{','.join('#' * indices)}}}"


def families_of(name: str) -> list[str]:
    """Every family that a name is written like a member of."""
    return [template for template, _ in _generalisations(name)]


def family_of(name: str, families: Container[object]) -> str | None:
    """The one of the families that a name is written like a member of."""
    for template, _ in _generalisations(name):
        if template in families:
            return template
    return None


def as_member(node: Node, families: Container[str]) -> Node | None:
    """The node as a member of one of the families, if it is written like one."""
    for template, slots in _generalisations(node.text):
        if template in families:
            own = iter(node.args)
            args = [
                next(own) if slot == "#" else Node("num", (), slot) if slot.isdigit() else sym(slot)
                for slot in slots
            ]
            return Node("idx", tuple(args), template, node.style, node.span)
    return None


@lru_cache(maxsize=4096)
def _generalisations(name: str) -> tuple[tuple[str, tuple[str, ...]], ...]:
    match = _SCRIPTED.fullmatch(name)
    if not match or "#" in match[1] + match[3]:
        return ()
    start, inner, end = match.groups()
    splits = dict.fromkeys([tuple(inner.split(",")), tuple(inner.replace(",", ""))])
    return tuple(
        (start + ",".join("#" * len(slots)) + end, slots)
        for slots in splits
        if set(slots) != {"#"} and all(re.fullmatch(r"\d+|[#a-wKMNT]", slot) for slot in slots)
    )


def link(trees: list[Node]) -> list[Node]:
    """The trees with `x_1` and `x_n` made members of the family `x_i`, where that occurs."""
    names = frozenset[str]().union(*(tree.names for tree in trees))
    families = {name for name in names if "#" in name}
    if not families:
        return trees
    members = {name for name in names if family_of(name, families)}
    if not members:
        return trees

    def linked(node: Node) -> Node:
        if members.isdisjoint(node.names):
            return node
        node = node.map(linked)
        return (node.kind in ("sym", "idx") and as_member(node, families)) or node

    return [linked(tree) for tree in trees]
