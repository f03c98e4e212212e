"""The delimiters of mathematics that LaTeX and Markdown share."""

import re
from collections.abc import Mapping

from derive.checker.scanners.source import Formula

ENVIRONMENTS = (
    "equation|align|aligned|alignat|flalign|gather|gathered|multline|eqnarray|split|displaymath|"
    "math|dmath|IEEEeqnarray"
)
OPENER = rf"\$\$?|\\[\[(]|\\begin\s*\{{(?:{ENVIRONMENTS})\*?\}}"
_CLOSERS = {"$$": "$$", r"\[": r"\]", r"\(": r"\)", r"\\[": r"\\]", r"\\(": r"\\)", "{$$}": "{/$$}"}
_INLINE = re.compile(
    r"(?:\\(?:text|mbox)\w*\{[^{}]{0,200}\}|\\.|\n(?![ \t]*\n)|[^$\\\n]){1,5000}+\$", re.DOTALL
)
_WORDS = re.compile(r"(?<![\\\w{])[A-Za-z]{3,},? +[A-Za-z]{2,}")


class Closer:
    """Finds where formulas end, in time linear in the text however many are never closed."""

    def __init__(self, text: str, has_prices: bool, aliases: Mapping[str, str] | None = None):
        self.text = text
        self.has_prices = has_prices
        self.closers = _CLOSERS | dict(aliases or {})
        self._next: dict[str, int] = {}

    def formula(self, start: int, end: int) -> Formula | None:
        """The formula that `text[start:end]` opens."""
        opener = self.text[start:end]
        if opener == "$":
            return self._between_dollars(start)
        is_environment = opener.startswith(r"\begin")
        closer = r"\end" + opener[6:].strip() if is_environment else self.closers[opener]
        close = self.find(closer, end)
        if close < 0:
            return None
        # A second opener before the closer shows that this one was never closed.
        if opener != closer and 0 <= self.find(opener, end) < close and opener != r"\[":
            return None
        if opener == r"\[" and self.find("\n\n", end) in range(close) and self._reopens(end, close):
            return None
        outer = (start, close + len(closer))
        if is_environment:
            return Formula(start, close, opener != r"\begin{math}", outer)
        return Formula(end, close, not opener.endswith("("), outer)

    def find(self, part: str, start: int) -> int:
        found = self._next.get(part, 0)
        if part not in self._next or 0 <= found < start:
            found = self._next[part] = self.text.find(part, start)
        return found

    def _reopens(self, start: int, close: int) -> bool:
        again = self.find(r"\[", start)
        return 0 <= again < close and self.text[again - 1] != "\\"

    def _between_dollars(self, start: int) -> Formula | None:
        match = _INLINE.match(self.text, start + 1)
        if match is None:
            return None
        end = match.end()
        content = self.text[start + 1 : end - 1]
        if self.has_prices and _is_between_prices(
            content, self.text[start - 1 : start], end, self.text
        ):
            return None
        return Formula(start + 1, end - 1, False, (start, end))


def _is_between_prices(content: str, before: str, end: int, text: str) -> bool:
    is_spaced = content[0].isspace() or content[-1].isspace()
    if text[end : end + 1].isdigit():
        return is_spaced or content[0].isdigit()
    if before.isdigit() and content[0] in " ,.":
        return True
    return (
        (is_spaced or content[0].isdigit()) and "\\" not in content and bool(_WORDS.search(content))
    )
