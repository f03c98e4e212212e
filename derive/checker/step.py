"""One sign with its two sides, and how the page presents it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from derive.checker.goal import Finding, Goal, has_constant_term
from derive.checker.occasion import Occasion
from derive.checker.prose import Cue
from derive.checker.reading import Chain, Side
from derive.checker.rows import SUPPLIED
from derive.checker.solving import Premise
from derive.meaning.names import letter_of
from derive.notation.tree import Node, call, symbols
from derive.notation.vocabulary import GREEK


@dataclass
class Step:
    chain: Chain
    left: Side
    sign: str
    right: Side
    occasion: Occasion
    is_first: bool = False
    is_continued: bool = False  # Another link follows it.
    is_imposed: bool = False
    states_law: bool = False  # It says how its left side is distributed.
    only_confirms: bool = False
    before: Finding | None = None  # What we found for the link before it.
    premise: Premise | None = None
    alternatives: tuple[Node, ...] = ()

    @property
    def cue(self) -> Cue:
        return self.occasion.cue

    @property
    def is_quiet(self) -> bool:
        """Whether, whatever we find, it is no ground for an alarm."""
        is_sloppy = any(
            token.style == SUPPLIED for token in (*self.left.tokens, *self.right.tokens)
        )
        return self.only_confirms or is_sloppy or self.occasion.is_quiet

    @property
    def is_loose(self) -> bool:
        """Whether the author may be dropping constants."""
        is_proportional = any(sign.text == r"\propto" for sign in self.chain.signs)
        return self.cue.is_loose or is_proportional or any(map(has_constant_term, self.chain.trees))

    def goals(self) -> Iterator[Goal]:
        """The claim in each plausible reading, the likeliest first."""
        assert self.left.tree is not None and self.right.tree is not None
        yield (goal := self._goal(self.left.tree, self.right.tree))
        if goal.is_up_to_a_constant and goal.variables and all(map(_is_data, goal.variables)):
            # A likelihood is a function of what stands after its bar.
            rest = (s for s in symbols(self.chain.trees[0]) if s not in goal.variables)
            if others := tuple(s for s in rest if s.text in goal.right.names):
                yield replace(goal, variables=others)
        for trees, context, proviso, is_strained in self.chain.other_readings(
            [self.left, self.right]
        ):
            yield replace(
                self._goal(*trees), context=context, proviso=proviso, is_strained=is_strained
            )

    def _goal(self, left: Node, right: Node) -> Goal:
        left = law_of(left) if self.states_law else left
        variables = _variables(self.chain.trees[0])
        return Goal(left, self.sign, right, self.chain.context, None, self.alternatives, variables)


def law_of(variable: Node) -> Node:
    return call(r"\mathrm{law}", variable)


def _is_data(variable: Node) -> bool:
    """Parameters are Greek letters, or weights."""
    return letter_of(variable.text) not in (*GREEK, "w", "W")


def _variables(head: Node) -> tuple[Node, ...]:
    """What the head of a chain is a function of: the θ of log p(θ | y)."""
    head = head.args[0] if head.kind == "fn" else head
    if head.kind != "call":
        return ()
    name, _, slots = head.text.partition("(")
    count = slots.replace(";", "|").partition("|")[0].count("#")
    return tuple(symbols(*head.args[name.count("#") :][:count]))
