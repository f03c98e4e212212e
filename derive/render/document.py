"""The one model of a page, from which every format is written."""

from dataclasses import dataclass, field

from derive.notation.tree import Node
from derive.render.layout import typeset_width
from derive.solver.derivation import Derivation, Figure, Phrase, Step

_WIDEST_INLINE = 42
_LABELS = {"tested": "Checked on instances, not proved."}


@dataclass(frozen=True)
class Block:
    """A heading, a paragraph, a step or a figure. A step is a paragraph with a numbered display."""

    kind: str
    text: Phrase = field(default_factory=list)
    formula: Node | None = None
    number: int = 0
    boxed: bool = False
    continues: bool = False
    space: int = 0  # Lines left for the student to write on.
    figure: Figure | None = None


@dataclass(frozen=True)
class Part:
    title: str
    statement: list[Block]
    blocks: list[Block]


@dataclass(frozen=True)
class Document:
    title: str
    parts: list[Part]
    course: str = ""
    author: str = ""
    date: str = ""
    label: str = ""  # Such as "Variant 2, key".
    reveals: bool = True  # Whether a web page shows its steps one at a time.

    @property
    def byline(self) -> list[str]:
        return [text for text in (self.course, self.author, self.date, self.label) if text]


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


def step_block(step: Step) -> Block:
    is_rounded = any(r"\approx" in node.text for node in step.formula.walk() if node.kind == "rel")
    label = None if is_rounded or step.rule == "result" else _LABELS.get(step.verdict)
    return Block(
        "step",
        step.reason + [" " + label] if label else step.reason,
        step.formula,
        step.number,
        step.boxed,
        step.continues,
    )


def worked(derivation: Derivation, figure: Figure | None = None) -> Part:
    blocks = []
    for section in derivation.sections:
        blocks += [Block("heading", section.title)] * bool(section.title)
        for item in section.items:
            blocks += [step_block(item)] if isinstance(item, Step) else paragraphs(item)
    blocks += [Block("figure", figure.caption, figure=figure)] if figure else []
    return Part(derivation.title, paragraphs(derivation.statement), blocks)


def single(derivation: Derivation) -> Document:
    return Document(derivation.title or "Derivation", [worked(derivation)])
