"""A derivation, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from derive.kernel.verdict import Status
from derive.meaning.context import Context
from derive.notation.tree import Node

Outcome = Literal[
    "unique", "several", "infinitely-many", "local-only", "no-optimum", "no-closed-form",
    "undecided", "proved", "tested", "wrong",
]  # fmt: skip


class Reference(NamedTuple):
    number: int


class Strong(NamedTuple):
    parts: "Phrase"


# Running text. Its strings are plain words, which each format escapes.
Phrase = list[str | Node | Reference | Strong]


@dataclass(frozen=True)
class Step:
    number: int
    formula: Node
    rule: str
    reason: Phrase
    verdict: Status
    conditions: tuple[Node, ...] = ()
    boxed: bool = False
    continues: bool = False  # Whether its left side is the right side of the step before.

    @property
    def left(self) -> Node:
        return self.formula.args[0]

    @property
    def right(self) -> Node:
        return self.formula.args[-1]


@dataclass
class Section:
    title: Phrase
    items: list[Step | Phrase] = field(default_factory=list)


Point = tuple[float, float]


@dataclass(frozen=True)
class Figure:
    caption: Phrase
    axes: tuple[Node, Node]
    curves: Sequence[Sequence[Point]] = ()
    guides: Sequence[Sequence[Point]] = ()
    points: Sequence[Point] = ()
    optima: Sequence[Point] = ()


@dataclass
class Derivation:
    title: str
    statement: Phrase
    sections: list[Section]
    outcome: Outcome
    conditions: list[Node]
    # Keyed as the unknowns were spelled. A formula is a `list` when there are several optima.
    solution: dict[str, Node] = field(default_factory=dict)
    values: dict[str, object] = field(default_factory=dict)
    # What each name in the steps stands for, and the symbol for each unknown's optimum.
    context: Context = field(default_factory=Context)
    optima: dict[str, Node] = field(default_factory=dict)
    counterexample: dict[str, str] | None = None

    @property
    def steps(self) -> list[Step]:
        return steps_of(self.sections)


def steps_of(sections: Sequence[Section]) -> list[Step]:
    return [item for section in sections for item in section.items if isinstance(item, Step)]


Part = str | Node | Step | Sequence[Node] | Sequence[Step] | Sequence[Phrase] | Phrase


def say(template: str, *parts: Part) -> Phrase:
    """Fill each `{}`. A step becomes its number, a tuple is listed with "and", and `**` is bold."""
    remaining = iter(parts)
    phrase: Phrase = []
    for position, run in enumerate(template.split("**")):
        first, *rest = run.split("{}")
        filled: Phrase = [first]
        for text in rest:
            filled += [*_phrase(next(remaining)), text]
        filled = [item for item in filled if not isinstance(item, str) or item]
        phrase += [Strong(filled)] if position % 2 else filled
    return phrase


def _phrase(part: Part) -> Phrase:
    if isinstance(part, Step):
        return [Reference(part.number)]
    if isinstance(part, str | Node):
        return [part]
    if isinstance(part, list):
        return part
    items: Sequence[Part] = part
    joints = [", "] * (len(items) - 2) + [" and "] * (len(items) > 1) + [""]
    return [piece for item, joint in zip(items, joints) for piece in (*_phrase(item), joint)]
