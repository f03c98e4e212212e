"""The one model of a page, from which every format is written."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from zlib import crc32

from derive.notation.tree import Node, joined
from derive.render.layout import typeset_width
from derive.render.words import tally
from derive.solver.derivation import Derivation, Figure, Phrase, Reference, Step, Strong

BLANK = "______"
_WIDEST_INLINE = 42
_LONGEST_DISPLAY = 600
_LABELS = {"tested": "Checked on instances, not proved."}


class Link(NamedTuple):
    """A step's number as the page shows it, and a name for it that other pages do not share."""

    number: str
    anchor: str


Words = Sequence[str | Node | Reference | Link | Strong]


@dataclass(frozen=True)
class Block:
    """A heading, text, step or figure. Text and steps may have a formula on lines of its own."""

    kind: str
    text: Words = field(default_factory=list)
    formula: Node | None = None
    number: str = ""
    anchor: str = ""
    boxed: bool = False
    continues: bool = False
    space: int = 0  # Lines left for the student to write on.
    figure: Figure | None = None


@dataclass(frozen=True)
class Part:
    """One problem. It has a title and a number only where the page needs them."""

    title: str
    statement: list[Block]
    blocks: list[Block]
    number: str = ""


class Heading(NamedTuple):
    title: str = ""
    course: str = ""
    author: str = ""
    date: str = ""
    labels: tuple[str, ...] = ()  # Such as "Variant 2" and "Answer key".


@dataclass(frozen=True)
class Document:
    title: str
    parts: list[Part]
    course: str = ""
    author: str = ""
    date: str = ""
    labels: tuple[str, ...] = ()
    reveals: bool = True  # Whether a web page shows its steps one at a time.
    summary: str = ""

    @property
    def byline(self) -> str:
        return " · ".join(filter(None, (self.course, self.author, self.date, *self.labels)))

    @property
    def figures(self) -> list[Block]:
        return [block for part in self.parts for block in part.blocks if block.figure]


def paragraphs(phrase: Phrase) -> list[Block]:
    """Text, with each formula that is too wide for a line of it set apart."""
    blocks: list[Block] = []
    text: Phrase = []
    for part in phrase:
        if isinstance(part, Node) and typeset_width(part) > _WIDEST_INLINE:
            blocks.append(Block("text", text, part))
            text = []
        elif text or not blocks or not isinstance(part, str):
            text.append(part)
        elif trimmed := part.lstrip(".,; "):
            text.append(trimmed)
    return blocks + [Block("text", text)] * bool(text)


def step_blocks(step: Step) -> list[Block]:
    """One block, or several for a system of equations that is too long to keep on one page."""
    is_rounded = any(r"\approx" in node.text for node in step.formula.walk() if node.kind == "rel")
    label = None if is_rounded or step.rule == "result" else _LABELS.get(step.verdict)
    is_long = step.formula.kind == "and" and typeset_width(step.formula) > _LONGEST_DISPLAY
    first, *rest = _in_groups(step.formula.args) if is_long else [step.formula]
    reason = [*step.reason, " " + label] if label else step.reason
    return [
        Block("step", reason, first, str(step.number), boxed=step.boxed, continues=step.continues),
        *(Block("step", formula=formula, boxed=step.boxed) for formula in rest),
    ]


def _in_groups(parts: Sequence[Node]) -> list[Node]:
    size = max(1, int(_LONGEST_DISPLAY / max(map(typeset_width, parts))))
    return [joined("and", parts[k : k + size]) for k in range(0, len(parts), size)]


def worked(derivation: Derivation, figure: Figure | None = None) -> Part:
    blocks = []
    for section in derivation.sections:
        blocks += [Block("heading", section.title)] * bool(section.title)
        for item in section.items:
            blocks += step_blocks(item) if isinstance(item, Step) else paragraphs(item)
    blocks += [Block("figure", figure.caption, figure=figure)] if figure else []
    return Part(derivation.title, paragraphs(derivation.statement), blocks)


def assembled(heading: Heading, parts: Sequence[Part], reveals: bool = True) -> Document:
    """The parts under one title. With several, the steps of the second are (2.1), (2.2) …"""
    if parts[1:]:
        title = heading.title or "Problems"
        named = [
            replace(part, title=part.title or "Problem", number=str(k))
            for k, part in enumerate(parts, 1)
        ]
    else:
        title = heading.title or parts[0].title or "Derivation"
        named = [replace(part, title="" if part.title == title else part.title) for part in parts]
    linked = [_linked(part, _slug(own)) for part, own in zip(named, parts, strict=True)]
    return Document(title, linked, *heading[1:], reveals=reveals)


def single(derivation: Derivation) -> Document:
    counts = Counter(str(step.verdict) for step in derivation.steps).most_common()
    summary = f"Outcome: {derivation.outcome}." + f" {tally(dict(counts))}." * bool(counts)
    return replace(assembled(Heading(), [worked(derivation)]), summary=summary)


def _slug(part: Part) -> str:
    """Fragments of several derivations may go into one LaTeX document, so labels must differ."""
    words = re.findall("[a-z0-9]+", part.title.lower())
    slug = "-".join([word for word in words if word not in ("a", "an", "the", "of")][:4])
    question = repr([(block.text, block.formula) for block in part.statement])
    return slug or f"eq{crc32(question.encode()) % 10_000}"


def _linked(part: Part, slug: str) -> Part:
    def link(number: object) -> Link:
        shown = f"{part.number}.{number}" if part.number else str(number)
        return Link(shown, f"{slug}:{shown}")

    def block(old: Block) -> Block:
        text = [link(item.number) if isinstance(item, Reference) else item for item in old.text]
        own = link(old.number) if old.number else Link("", f"{slug}-{part.number}".strip("-"))
        return replace(old, text=text, number=own.number, anchor=own.anchor)

    return replace(
        part, statement=list(map(block, part.statement)), blocks=list(map(block, part.blocks))
    )
