"""The state of one reading of a formula, and the ways in which syntax is taken apart."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from derive.meaning.context import Context
from derive.notation.tree import NOTHING, Node
from derive.notation.vocabulary import MOMENT_NAMES

ROUND = ("(",)
BRACKETS = ("(", "[", r"\{")


def unscript(item: Node) -> tuple[Node, Node, Node, str]:
    """An item's core, subscript, superscript and primes."""
    if item.kind == "script":
        return item.args[0], item.args[1], item.args[2], item.text
    return item, NOTHING, NOTHING, ""


def items_of(syntax: Node) -> list[Node]:
    return list(syntax.args) if syntax.kind == "seq" else [syntax]


def sequence(items: Sequence[Node]) -> Node:
    return items[0] if len(items) == 1 else Node("seq", tuple(items), span=cover(items))


def cover(items: Sequence[Node]) -> tuple[int, int] | None:
    first, last = items[0].span, items[-1].span
    return (first[0], last[1]) if first and last else None


def bracket_of(item: Node, shapes: tuple[str, ...] = BRACKETS) -> Node | None:
    """The bracketed group at the core of an item, if it has one of these shapes."""
    core = item
    while core.kind == "script" or (
        core.kind == "group" and core.text == "{" and core.args[0].kind == "group"
    ):
        core = core.args[0]
    return core if core.kind == "group" and core.text in shapes else None


def is_operator(item: Node, *texts: str) -> bool:
    core = item.args[0] if item.kind == "script" else item
    return core.kind == "op" and core.text in texts


class Survey:
    """What a first look at some formulas shows: its letters, calls, numbers and indices."""

    def __init__(self, trees: Sequence[Node]) -> None:
        self.plain: set[str] = set()
        self.has_moments = self.has_error_term = False
        self.called: set[str] = set()
        self.numbers: set[str] = set()
        self.indices: set[str] = set()
        self.limits: dict[str, tuple[Node, Node]] = {}
        self.integrated: list[Node] = []
        self.expectations: set[Node] = set()
        for tree in trees:
            self._visit(tree)

    def _visit(self, node: Node) -> None:
        if node.kind == "sym":
            self.plain.add(node.text)
        elif node.kind == "num":
            self.numbers.add(node.text)
        elif node.kind == "seq":
            for item, following in zip(node.args, (*node.args[1:], NOTHING), strict=True):
                core = item.args[0] if item.kind == "script" else item
                if core.kind != "sym" or not bracket_of(following):
                    self._visit(item)
                elif item is not core:
                    self._scripts(item)
                elif following.text == "(" and following.args[0].kind == "sym":
                    self.called.add(core.text)
                self.has_moments |= core.text in MOMENT_NAMES and core.text != "E"
                if core.text in ("d", r"\mathrm{d}") and following.kind == "sym":
                    self.integrated.append(following)
        elif node.kind == "script":
            if node.args[1] is NOTHING or node.args[0].kind != "sym":
                self._visit(node.args[0])
            self._scripts(node)
        else:
            if node.kind == "add":
                self._note_terms(node)
            for arg in node.args:
                self._visit(arg)

    def _note_terms(self, total: Node) -> None:
        """The e of x + e is an error term, and that of e − 1 or e^x + e is Euler's number."""
        if any((term.args[0] if term.kind == "neg" else term).text == "e" for term in total.args):
            letters = [node.text for node in total.walk() if node.kind == "sym"]
            self.has_error_term |= letters.count("e") == 1 < len(letters)

    def _scripts(self, node: Node) -> None:
        core, lower, upper = node.args
        if is_operator(core, r"\sum", r"\prod"):
            index = lower.args[0] if lower.kind == "rel" else lower
            self.indices.update(part.text for part in index.walk() if part.kind == "sym")
            if lower.kind == "rel" and lower.text == "=" and upper is not NOTHING:
                self.limits.setdefault(index.text, (lower.args[1], upper))
            self._visit(upper)
        elif letter_is_expectation(core.text) and lower is not NOTHING:
            self.expectations.add(lower)
        elif upper.text != "T" and upper is not NOTHING:
            self._visit(upper)


def letter_is_expectation(name: str) -> bool:
    return name in ("E", r"\mathbb{E}", r"\mathrm{E}")


class Reader:
    """One reading. Each ambiguity has a name, and `toggled` names those read the other way."""

    def __init__(
        self,
        context: Context,
        survey: Survey,
        toggled: frozenset[str],
        resolve: Callable[["Reader", Node], Node],
    ) -> None:
        self.context = context
        self.survey = survey
        self.toggled = toggled
        self.ambiguities: dict[str, None] = {}
        self.bound: list[str] = []
        self._resolve = resolve

    def read(self, syntax: Node) -> Node:
        return self._resolve(self, syntax)

    def read_all(self, items: Sequence[Node]) -> Node:
        return self.read(sequence(items))

    def choose(self, ambiguity: str, default: bool) -> bool:
        self.ambiguities[ambiguity] = None
        return default != (ambiguity in self.toggled)

    def is_index(self, letter: str) -> bool:
        return (
            letter in self.context.indices
            or letter in self.bound
            or letter in self.survey.indices
            or letter in self.context.ranges
        )

    def is_plain(self, name: str) -> bool:
        return name in self.context.variables or name in self.survey.plain or name in self.bound

    @contextmanager
    def binding(self, *letters: str) -> Iterator[None]:
        self.bound += letters
        try:
            yield
        finally:
            del self.bound[len(self.bound) - len(letters) :]
