"""A text with its formulas located."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from derive.checker.report import Excerpt
from derive.notation.macros import MacroDefinition
from derive.notation.tree import Span

_DIRECTIVE = re.compile(r"derive:\s*(ignore|assume)\b[ \t]*(.*?)\s*(?:-->|$)", re.I | re.M)
_NOT_A_LINE_END = re.compile(r"[^\n]")


class Formula(NamedTuple):
    start: int
    end: int
    is_displayed: bool
    outer: Span  # With its delimiters.


class Directive(NamedTuple):
    position: int
    verb: str
    argument: str


@dataclass
class Source:
    """A file, or one cell of a notebook."""

    text: str
    cell: int | None = None
    formulas: list[Formula] = field(default_factory=list)
    directives: list[Directive] = field(default_factory=list)
    definitions: list[MacroDefinition] = field(default_factory=list)
    # The text with code and comments blanked out, so that offsets still match.
    visible: str = ""

    def __post_init__(self) -> None:
        self.visible = self.text

    def hide(self, spans: list[Span]) -> None:
        pieces, done = [], 0
        for start, end in sorted(spans):
            start = max(start, done)
            pieces += [self.visible[done:start], _NOT_A_LINE_END.sub(" ", self.visible[start:end])]
            done = max(start, end)
        self.visible = "".join(pieces) + self.visible[done:]

    def read_comment(self, start: int, end: int) -> None:
        for match in _DIRECTIVE.finditer(self.text, start, end):
            self.directives.append(Directive(match.start(), match[1].lower(), match[2].strip("$")))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text)), len(self.text) + 1]

    def line_of(self, position: int) -> int:
        return bisect_right(self._line_starts, min(position, len(self.text)))

    def column_of(self, position: int) -> int:
        return position - self._line_starts[self.line_of(position) - 1] + 1

    def excerpt(self, span: Span) -> Excerpt:
        """The line on which a span starts."""
        line = self.line_of(span[0])
        start, end = self._line_starts[line - 1], self._line_starts[line] - 1
        return Excerpt(line, self.text[start:end], span[0] - start, min(span[1], end) - start)
