"""Markdown and its dialects: Quarto, R Markdown, MyST, kramdown, Leanpub and GitHub's."""

import re

from derive.checker.scanners.delimiters import OPENER, Closer
from derive.checker.scanners.source import Formula, Source
from derive.notation.tree import Span

_MARK = re.compile(
    r"^(?P<fence>[ \t>]*(?:`{3,}(?=[^`\n]*$)|~{3,}))(?P<info>.*)"
    r"|(?<=\n\n)(?P<indented>(?: {4}|\t).*(?:\n(?: {4}|\t).*)*)"
    r"|(?P<comment><!--)|(?P<html><(?:pre|code|script|style)\b)"
    r"|(?:\{math\}|\$)`(?P<quoted>[^`]{1,2000})`\$?"
    r"|(?P<code>`+)"
    rf"|(?P<opener>\{{\$\$\}}|\\\\[\[(]|{OPENER})|\\.",
    re.MULTILINE,
)
_MATH_FENCE = re.compile(r"\s*(?:math|\{math\}.*|\{=(?:la)?tex\}|katex)\s*")
_PROSE_FENCE = re.compile(
    r"\s*\{(?:prf:\w+|note|tip|hint|admonition|dropdown|theorem|proof|exercise|solution)\b.*"
)
_OPTIONS = re.compile(r"(?:\n[ \t]*:\w+:.*)*")
_LIST_ITEM = re.compile(r"[ \t]*(?:[-*+:]|\(?\w{1,3}[.)]|!!!|\?\?\?)[ \t]")
_QUOTE_MARKS = re.compile(r"(?<=\n)[ \t]*(?:>[ \t]?)+")
_TEX_COMMENT = re.compile(r"(?<=\s)%.*")


def scan(text: str, cell: int | None = None, has_indented_code: bool = True) -> Source:
    scanner = _Scanner(Source(text, cell), has_indented_code)
    position = 0
    while match := _MARK.search(text, position):
        position = scanner.past(match)
    scanner.source.hide(scanner.hidden)
    return scanner.source


class _Scanner:
    def __init__(self, source: Source, has_indented_code: bool) -> None:
        self.source, self.text = source, source.text
        self.has_indented_code = has_indented_code
        self.closer = Closer(source.text, has_prices=True)
        self.hidden: list[Span] = []
        self.prose_fences: list[str] = []

    def past(self, match: re.Match[str]) -> int:
        """Deal with a mark, and say where to look for the next."""
        start, end = match.span()
        if match["fence"]:
            return self._fence(match)
        if match["indented"]:
            is_code = self.has_indented_code and not self._is_in_list(start)
            return self._hide(start, end) if is_code else start + 1
        if match["quoted"]:
            return self._add(Formula(*match.span("quoted"), False, (start, end)))
        if match["opener"]:
            formula = self.closer.formula(start, end)
            return self._add(formula) if formula else end
        if match["comment"] or match["html"] or match["code"]:
            return self._enclosed(match)
        return end

    def _hide(self, start: int, end: int) -> int:
        self.hidden.append((start, end))
        return end

    def _add(self, formula: Formula) -> int:
        text, (start, end) = self.text, formula.outer
        if text.find("\n", start, end) >= 0:
            if text[text.rfind("\n", 0, start) + 1 : start].lstrip().startswith(">"):
                self.hidden += [mark.span() for mark in _QUOTE_MARKS.finditer(text, start, end)]
            for comment in _TEX_COMMENT.finditer(text, formula.start, formula.end):
                self.source.read_comment(*comment.span())
                self.hidden.append(comment.span())
        self.source.formulas.append(formula)
        return end

    def _fence(self, match: re.Match[str]) -> int:
        fence = match["fence"].lstrip(" \t>")
        if self.prose_fences[-1:] == [fence] and not match["info"].strip():
            self.prose_fences.pop()
            return match.end()
        if _PROSE_FENCE.fullmatch(match["info"]):
            self.prose_fences.append(fence)
            return match.end()
        closing = re.compile(rf"^[ \t>]*{fence}{fence[0]}*[ \t]*$|\Z", re.M)
        start, end = next(closing.finditer(self.text, match.end())).span()
        if not _MATH_FENCE.fullmatch(match["info"]):
            return self._hide(match.start(), end)
        first = next(_OPTIONS.finditer(self.text, match.end())).end()
        return self._add(Formula(first, start, True, (match.start(), end)))

    def _enclosed(self, match: re.Match[str]) -> int:
        start, end = match.span()
        closer = match["code"] or ("-->" if match["comment"] else f"</{match['html'][1:]}>")
        close = self.closer.find(closer, end)
        if close < 0 or (match["code"] and 0 <= self.closer.find("\n\n", end) < close):
            return end
        if match["comment"]:
            self.source.read_comment(start, close)
        return self._hide(start, close + len(closer))

    def _is_in_list(self, position: int) -> bool:
        """Under a list item, indented text is more of the item and not code."""
        for line in reversed(self.text[max(0, position - 4000) : position].split("\n")):
            if _LIST_ITEM.match(line):
                return True
            if line[:1].strip():
                return False
        return False
