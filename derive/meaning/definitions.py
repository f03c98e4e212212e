"""Replace defined names by what they stand for."""

import re
from collections.abc import Mapping, Sequence

from derive import limits
from derive.errors import LimitError
from derive.meaning.context import Context, Definition
from derive.meaning.names import as_member, letter_of, stem_of, without_index
from derive.notation.tree import (
    BINDERS,
    ONE,
    Node,
    div,
    fn,
    mul,
    power,
    rational,
    substitute,
    sym,
    symbols,
    unique,
)
from derive.notation.vocabulary import GREEK

_REMEMBERED = 24
_MODELS = ("f", "g", "h", "p", "q", r"\pi")


def define(head: Node, body: Node) -> Definition:
    """A definition whose parameters are the letters that its head is written with."""
    letters = [arg for arg in head.args if _letter(arg) is not None and arg.names <= body.names]
    is_general = head.kind in ("idx", "call") and len(set(letters)) == len(letters)
    return Definition(head, body, tuple(letters) if is_general else ())


def _letter(node: Node) -> Node | None:
    """The symbol in `x` or `\\sigma^2`."""
    inner = node.args[0] if node.kind == "pow" and node.args[1].text == "2" else node
    return inner if inner.kind == "sym" else None


def instance_of(definition: Definition, node: Node) -> Node | None:
    """The definition's body as it applies to this node, or None if it does not."""
    head, body, parameters = definition
    if node == head:
        return body
    if head.kind == "pow" and node.kind == "pow" and node.args[0] == head.args[0]:
        exponent, unit = rational(node.args[1]), rational(head.args[1])
        if exponent and unit and (exponent / unit).denominator == 1:
            return power(body, int(exponent / unit))
    if head.kind == "call" and node.kind == "sym" and head.text.startswith(node.text + "("):
        wholes = set(map(without_index, body.names))
        return body if all(a in parameters or a.text in wholes for a in head.args) else None
    if not parameters:
        return None
    if head.kind == "idx" and node.kind in ("sym", "idx") and node.text != head.text:
        node = as_member(node, (head.text,)) or node
    if (node.kind, node.text) != (head.kind, head.text):
        return None
    changes: dict[Node, Node] = {}
    for written, actual in zip(head.args, node.args, strict=True):
        if written == actual:
            continue
        if written not in parameters:
            return None
        changes[written] = actual
        if written.kind == "pow":
            changes[written.args[0]] = (actual.kind == "pow" and _letter(actual)) or fn(
                "sqrt", actual
            )
    return substitute(body, changes)


def expand(tree: Node, definitions: Sequence[Definition]) -> Node:
    """Unfold every definition, the later of two with one head first, and none inside itself."""
    return Expansion(definitions).whole(tree)


def expansion_for(context: Context) -> "Expansion":
    """A search unfolds the same definitions in the same sides many times over."""
    recent = context.unfolded
    if not context.definitions:
        return Expansion(())
    found: Expansion = recent.pop(context.definitions, None) or Expansion(context.definitions)
    recent[context.definitions] = found
    if len(recent) > _REMEMBERED:
        del recent[next(iter(recent))]
    return found


def _too_large() -> LimitError:
    return LimitError(f"the definitions unfold past the limit of {limits.TREE_NODES:,} terms")


def _check_size(tree: Node, sizes: dict[int, int]) -> int:
    """Shared parts are counted once and then looked up, so a vast tree is refused quickly."""
    count = 1
    for arg in tree.args:
        count += (sizes.get(id(arg)) or _check_size(arg, sizes)) if arg.args else 1
    if count > limits.TREE_NODES:
        raise _too_large()
    sizes[id(tree)] = count
    return count


class Expansion:
    """Remembers its results, since edits of one formula share most of their parts."""

    def __init__(self, definitions: Sequence[Definition]) -> None:
        self.by_kind: dict[str, list[Definition]] = {}
        for definition in reversed(definitions):
            self.by_kind.setdefault(definition.head.kind, []).append(definition)
        self.by_kind["sym"] = [
            d for kind in ("sym", "idx", "call") for d in self.by_kind.get(kind, ())
        ]
        self.is_idle = not definitions
        self._sizes: dict[int, int] = {}  # By identity: `done` keeps those trees alive.
        self.done: dict[tuple[Node, tuple[Node, ...], frozenset[str]], Node] = {}

    def whole(self, tree: Node) -> Node:
        if self.is_idle:
            return tree
        unfolded = self.of(tree, (), frozenset())
        _check_size(unfolded, self._sizes)
        return unfolded

    def of(self, node: Node, active: tuple[Node, ...], bound: frozenset[str]) -> Node:
        if not node.args and node.kind != "sym" and node.kind != "call":
            return node
        key = (node, active, bound)
        found = self.done.get(key)
        if found is None:
            found = self.done[key] = self._unfold(node, active, bound)
        return found

    def _unfold(self, node: Node, active: tuple[Node, ...], bound: frozenset[str]) -> Node:
        for definition in self.by_kind.get(node.kind, ()):
            if definition.head in active or node.text in bound:
                continue
            body = instance_of(definition, node)
            if body is not None:
                if len(active) > limits.NESTING // 4:
                    raise _too_large()
                if node.kind == "call" and node != definition.head:
                    # Its arguments may call the same function, as in f(f(x)).
                    body = (
                        instance_of(definition, node.map(lambda a: self.of(a, active, bound)))
                        or body
                    )
                return self.of(body, (*active, definition.head), bound)
        if node.kind in BINDERS:
            variable, over, body = node.args
            inner = self.of(body, active, bound | {variable.text})
            return node.with_args((variable, self.of(over, active, bound), inner))
        if node.kind in ("deriv", "at"):
            return self._calculus(node, active, bound)
        return node.map(lambda arg: self.of(arg, active, bound)) if node.args else node

    def _calculus(self, node: Node, active: tuple[Node, ...], bound: frozenset[str]) -> Node:
        """A variable keeps its name while we differentiate, and takes its value afterwards."""
        body, variable, *value = node.args
        held = bound | ({variable.text} if variable.kind == "idx" else variable.names)
        inner = self.of(body, (*active, variable), frozenset(held))
        result = node.with_args((inner, variable, *(self.of(v, active, bound) for v in value)))
        point = (
            self.of(variable, active, bound) if variable.kind == "sym" and not value else variable
        )
        return result if point == variable else Node("at", (result, variable, point))


def with_dependence(trees: list[Node]) -> list[Node]:
    """Writing dy/dx says that y is a function of x, so make it one."""
    trees = _with_scripts_as_arguments(trees)
    depends: dict[Node, list[Node]] = {}
    for tree in trees:
        for node in tree.walk() if tree.has("deriv") else ():
            if (
                node.kind == "deriv"
                and node.args[0].kind == "sym"
                and node.args[0].names - node.args[1].names
            ):
                depends.setdefault(node.args[0], []).append(node.args[1])
    variables = {variable for used in depends.values() for variable in used}
    changes = {
        name: Node("call", args, f"{name.text}({','.join('#' * len(args))})")
        for name, used in depends.items()
        for args in [tuple(unique(used))]
        if name not in variables
    }
    if len(changes) < len(depends):
        raise LimitError("we cannot yet follow a chain of implicit dependences")

    return [_replaced(tree, changes) for tree in trees] if changes else trees


def _with_scripts_as_arguments(trees: list[Node]) -> list[Node]:
    """Beside d/dt, k_t is a function of t. Beside a gradient in θ, so is p_θ(x) of θ."""
    if not any(tree.has("deriv") for tree in trees):
        return trees
    nodes = [node for tree in trees for node in tree.walk()]
    variables = unique(node.args[1] for node in nodes if node.kind == "deriv")
    times = {variable.text for variable in variables}
    members = [node for node in nodes if node.kind == "idx"]
    families = {m.text for m in members if any(index.names & times for index in m.args)}

    def opened(node: Node) -> Node:
        node = node.map(opened)
        is_function = node.kind == "call" or (
            node.kind == "sym" and letter_of(node.text) in _MODELS
        )
        labels = [v for v in variables if is_function and _is_labelled_by(node, v)]
        if labels or (node.kind == "idx" and node.text in families):
            return Node("call", (*node.args, *labels), node.text + " #" * len(labels))
        return node

    return list(map(opened, trees))


def _is_labelled_by(node: Node, variable: Node) -> bool:
    """Whether a parameter is in a name's subscript. The x of f_x or p_x is only a label."""
    whole = stem_of(variable.text)
    is_parameter = variable.kind in ("sym", "idx") and letter_of(whole) in (*GREEK, "w")
    return is_parameter and f"_{{{whole}}}" in node.text and variable.text not in node.names


def _replaced(node: Node, changes: Mapping[Node, Node]) -> Node:
    return changes.get(node) or node.map(lambda arg: _replaced(arg, changes))


def mean_by_convention(barred: Node, trees: Sequence[Node], context: Context) -> Definition | None:
    """A bar over `x` or `xy` is the mean of `x_i` or `x_i y_i`, if the index has a known range."""
    stem = re.fullmatch(r"\\bar\{(.+?)\}(?:_\{[nNmT]\})?", barred.text)
    if stem is None:
        return None
    body = barred.args[0] if barred.kind == "call" else sym(stem[1])
    nodes = [node for tree in trees for node in tree.walk()]
    ranges = {**context.ranges, **{n.args[0].text: n.args[1] for n in nodes if n.kind == "sum"}}
    members = {
        sym(without_index(n.text)): n for n in nodes[::-1] if n.kind == "idx" and not n.args[1:]
    }
    index = next((members[letter].args[0] for letter in symbols(body) if letter in members), None)
    over = ranges.get(index.text) if index else None
    if index is None or over is None or over.kind != "list" or over.args[0] != ONE:
        return None
    if over.args[1].kind == "add":
        return None  # A sum that stops at n - 1 leaves out a member.
    term = substitute(
        body, {letter: member.with_args([index]) for letter, member in members.items()}
    )
    return Definition(barred, mul(div(ONE, over.args[1]), Node("sum", (index, over, term))))
