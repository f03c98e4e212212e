"""LaTeX, with Beamer and Sweave."""

import re
from collections.abc import Mapping

from derive.checker.scanners.delimiters import OPENER, Closer
from derive.checker.scanners.source import Source
from derive.notation.macros import Macros
from derive.notation.tree import Span

_VERBATIM = "verbatim|Verbatim|comment|lstlisting|minted|alltt|Sinput|Soutput|filecontents"
_SKIPPED = re.compile(
    r"(?P<comment>%.*)"
    r"|\\(?:verb\*?|lstinline)(?P<mark>[^A-Za-z\s{]).{0,500}?(?P=mark)"
    r"|\\(?:url|Sexpr|href|texttt)\{[^{}]*\}"
    rf"|(?P<block>\\begin\{{(?:{_VERBATIM})\*?\}}|\\iffalse\b|^<<.*>>=|\\end\{{document\}})"
    r"|(?P<escape>\\[\\%])",
    re.MULTILINE,
)
_CONDITIONAL = re.compile(r"\\(?:if(?!f\b|thenelse)[a-z]*|fi|else)\b")
_OPENS = re.compile(OPENER)


def visible_part(text: str) -> Source:
    """The text with comments, verbatim blocks and program code hidden."""
    source, hidden, position = Source(text), list[Span](), 0
    while match := _SKIPPED.search(text, position):
        position = _block_end(text, match) if match["block"] else match.end()
        if match["comment"]:
            source.read_comment(*match.span())
        if not match["escape"]:
            hidden.append((match.start(), position))
    source.hide(hidden)
    return source


def _block_end(text: str, match: re.Match[str]) -> int:
    opener = match["block"]
    if opener == r"\iffalse":
        depth = 1
        for mark in _CONDITIONAL.finditer(text, match.end()):
            depth += {r"\fi": -1, r"\else": -(depth == 1)}.get(mark.group(), 1)
            if not depth:
                return mark.end()
        return len(text)
    closer = "\n@" if opener[0] == "<" else opener.replace(r"\begin", r"\end")
    close = text.find(closer, match.end())
    return len(text) if close < 0 else close + len(closer)


def locate_formulas(source: Source, macros: Macros) -> None:
    aliases = _delimiter_macros(macros)
    marks = "|".join([*(re.escape(name) + r"(?![A-Za-z])" for name in aliases), OPENER])
    pattern = re.compile(rf"({marks})|\\.")
    closer, position = Closer(source.visible, False, aliases), 0
    while match := pattern.search(source.visible, position):
        formula = closer.formula(*match.span()) if match[1] else None
        position = formula.outer[1] if formula else match.end()
        source.formulas += [formula] if formula else []


def _delimiter_macros(macros: Macros) -> Mapping[str, str]:
    """Pairs such as \\be and \\ee, which open and close a display."""
    bodies = {"".join(m.body).strip(): name for name, m in macros.items() if not m.arity}
    pairs = {
        name: bodies.get(body.replace(r"\begin", r"\end").replace("[", "]"))
        for body, name in bodies.items()
        if _OPENS.fullmatch(body)
    }
    return {opener: closer for opener, closer in pairs.items() if closer and closer != opener}
