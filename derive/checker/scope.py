"""What the page has said so far about its symbols."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from derive.checker.marks import marks_of, names_in
from derive.checker.memory import Known, Memory
from derive.kernel.setting import MIRRORED, ORDER, is_symmetry
from derive.meaning.context import Context, Shape
from derive.meaning.guess import is_noise
from derive.meaning.names import undecorated
from derive.notation.tree import MOMENTS, Node, rational, rel

_MOST_FACTS = 80


@dataclass
class Scope:
    # Declared shapes and random variables, and how to read names. Its facts stay empty.
    context: Context = field(default_factory=lambda: Context(indices=("i", "j", "t")))
    # Bounds, independence, symmetry: whatever is not an equation to substitute.
    facts: list[Node] = field(default_factory=list)
    memory: Memory = field(default_factory=Memory)
    guessed_shapes: dict[str, Shape] = field(default_factory=dict)
    guessed_random: set[str] = field(default_factory=set)
    constants: set[str] = field(default_factory=set)
    hints: set[str] = field(default_factory=set)
    old_hints: set[str] = field(default_factory=set)  # From earlier sections.
    # Names that have appeared; that the prose speaks of in words we do not know; and those about
    # which more is known than we can use, such as a distribution or an unread formula.
    seen: set[str] = field(default_factory=set)
    mentioned: set[str] = field(default_factory=set)
    obscure: set[str] = field(default_factory=set)
    laws: set[str] = field(default_factory=set)  # Names that were given a distribution.
    acronyms: set[str] = field(default_factory=set)
    rectangular: set[str] = field(default_factory=set)
    inputs: dict[str, frozenset[str]] = field(default_factory=dict)  # What a name is defined by.
    # What was said under an "if"; and what no longer confirms a step, though it may excuse one.
    hypotheses: list[Node | Known] = field(default_factory=list)
    withdrawn: set[Node | Known] = field(default_factory=set)
    section: int = 0
    old_shapes: Mapping[str, Shape] = field(default_factory=dict)

    def copy(self) -> "Scope":
        own = {name: value.copy() for name, value in vars(self).items() if hasattr(value, "copy")}
        return replace(self, **own, memory=Memory(self.memory.knowns))

    def start_section(self) -> None:
        """Letters often change their meaning here, so what we only guessed is forgotten."""
        self.section += 1
        self.old_hints |= self.hints
        self.old_shapes = self.context.shapes
        self.guessed_shapes, self.hints, self.obscure = {}, set(), set()
        self.inputs = {}
        self.drop_hypotheses()

    def drop_hypotheses(self) -> None:
        self.withdrawn.update(self.hypotheses)
        self.hypotheses = []

    def withdraw(self, name: str) -> None:
        """The page starts afresh with a symbol. What is defined by way of it stays."""
        self.withdrawn.update(fact for fact in self.facts if name in fact.names)
        self.withdrawn.update(
            known
            for known in self.memory.knowns
            if name in known.sides[0].names and known.sides[0].kind not in ("sym", "idx", "call")
        )

    def varies(self, name: str, derivative: Node) -> bool:
        """Whether the page makes a name under a derivative change with its variable."""
        body, variable = derivative.args
        formulas = self.memory.formulas_for(name)
        inputs = self.inputs.get(name, formulas[-1].names if formulas else frozenset[str]())
        if not (inputs & variable.names or self.memory.depends(name, variable.names)):
            return False
        # In y − Xβ and m − px, the name is set against its own formula, so it is data.
        needed = {name, *(other for other in inputs if not is_noise(other))}
        sums = (node.names for node in body.walk() if node.kind == "add" and inputs)
        return not any(needed <= {*names, *map(undecorated, names)} for names in sums)

    def is_declared_here(self, name: str) -> bool:
        return self.context.shapes.get(name) not in (None, self.old_shapes.get(name))

    def declare(self, name: str, shape: Shape) -> None:
        self.context = replace(self.context, shapes={**self.context.shapes, name: shape})

    def make_random(self, *names: str) -> None:
        self.constants.difference_update(names)
        self.context = replace(self.context, random=self.context.random.union(names))

    def make_constant(self, *names: str) -> None:
        self.constants.update(names)
        self.context = replace(self.context, random=self.context.random.difference(names))

    def make_plain(self, *names: str) -> None:
        if not self.context.variables.issuperset(names):
            self.context = replace(self.context, variables=self.context.variables.union(names))

    def make_function(self, name: str, parameters: tuple[Node, ...]) -> None:
        self.context = replace(self.context, functions={**self.context.functions, name: parameters})

    def set_range(self, index: str, over: Node) -> None:
        if self.context.ranges.get(index) != over:
            self.context = replace(self.context, ranges={**self.context.ranges, index: over})

    def assume(self, fact: Node, place: str) -> None:
        """A new bound replaces one that it contradicts, as when a page moves to its next case."""
        if fact.kind == "rel" and fact.text == "=" and not is_symmetry(fact):
            self.memory.add(Known(list(fact.args), place, ["given"], self.section))
            return
        if fact.text in ORDER and not fact.args[0].names:
            fact = rel(fact.args[1], MIRRORED[fact.text], fact.args[0])
        if any(_supersedes(fact, old) and old.text != fact.text for old in self.facts):
            self.withdraw(fact.args[0].text)
        self.facts = [old for old in self.facts[-_MOST_FACTS:] if not _supersedes(fact, old)]
        self.facts.append(fact)
        self.withdrawn.discard(fact)

    def facts_about(self, trees: list[Node]) -> tuple[Node, ...]:
        if not self.facts:
            return ()
        names = set[str]().union(*(names_in(marks_of(tree)) | tree.names for tree in trees))
        has_moments = any(tree.has(*MOMENTS) for tree in trees)
        families = {name.partition("_")[0] for name in names}
        return tuple(
            fact
            for fact in self.facts
            if (has_moments or fact.text not in (r"\perp", r"\sim"))
            and all(
                name in names or ("#" in name and name.partition("_")[0] in families)
                for name in names_in(marks_of(fact.args[0] if fact.text == r"\in" else fact))
            )
        )


def _supersedes(new: Node, old: Node) -> bool:
    if new == old or new.text not in ORDER or old.text not in ORDER:
        return new == old
    if set(new.args) == set(old.args):
        return True
    if new.args[0] != old.args[0]:
        return False
    low, high = (new, old) if new.text in (">", r"\ge") else (old, new)
    ends = rational(low.args[1]), rational(high.args[1])
    if (new.text in (">", r"\ge")) == (old.text in (">", r"\ge")):
        return None not in ends
    return ends[0] is not None and ends[1] is not None and ends[0] >= ends[1]
