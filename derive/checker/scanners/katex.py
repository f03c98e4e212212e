"""Text copied from a KaTeX page, where each formula stands as glyphs and then as LaTeX."""

import re
import unicodedata
from itertools import accumulate
from typing import NamedTuple

from derive import limits
from derive.checker.scanners.source import Formula, Source
from derive.notation.vocabulary import GLYPHS, OPERATOR_COMMANDS, SYNONYMS

_PIECE = re.compile(r"\\(?:begin|end)\{[a-z*]+\}|\\[A-Za-z]+|\\.|.")
_SILENT = frozenset("{}^_&~ˉ˙\u2061\u2062\u200b\u20d7")
_MARKUP = re.compile(r"[\\{_]")
_LONGEST = 400


class _Glyph(NamedTuple):
    text: str
    start: int
    end: int


def scan(source: Source) -> Source:
    text = source.visible
    for line in re.finditer(r".+", text):
        if len(line.group()) <= limits.PASTED_LINE:
            source.formulas += _formulas(text, *line.span())
    return source


def _glyphs(text: str, start: int, end: int) -> list[_Glyph]:
    """What a line would show if its LaTeX were typeset."""
    found = []
    for piece in _PIECE.finditer(text, start, end):
        name = SYNONYMS.get(piece.group(), piece.group())
        name = {r"\mid": "|", r"\{": "(", r"\}": ")", r"\%": "%"}.get(name, name)
        if name in OPERATOR_COMMANDS:
            shown = name[1:]
        elif len(piece.group()) == 1 and name.startswith(r"\math"):
            shown = name[-2]
        elif name in GLYPHS or name[0] != "\\":
            shown = unicodedata.normalize("NFKC", GLYPHS.get(name, name))
        else:
            continue
        found += [_Glyph(c, *piece.span()) for c in shown if c not in _SILENT and not c.isspace()]
    return found


def _formulas(text: str, start: int, end: int) -> list[Formula]:
    glyphs = _glyphs(text, start, end)
    # Scripts change places when typeset, so the copies are compared without regard to order.
    totals = [0, *accumulate(ord(glyph.text) ** 3 for glyph in glyphs)]
    found, k = list[Formula](), 0
    while k < len(glyphs):
        is_word_start = glyphs[k].start == start or not text[glyphs[k].start - 1].isalnum()
        length = _copy_length(text, glyphs, totals, k) if is_word_start else 0
        if not length:
            k += 1
            continue
        first, last = glyphs[k + length - 1].end, glyphs[k + 2 * length - 1].end
        last += len(text[last:end]) - len(text[last:end].lstrip("}"))
        copies = 3 if _is_copy(totals, k + length, length) else 2
        outer = (glyphs[k].start, max(last, glyphs[k + copies * length - 1].end))
        is_alone = not (text[start : outer[0]] + text[outer[1] : end]).strip()
        found.append(Formula(first, last, is_alone, outer))
        k += copies * length
    return found


def _is_copy(totals: list[int], k: int, length: int) -> bool:
    return k + 2 * length < len(totals) and (
        totals[k + 2 * length] - totals[k + length] == totals[k + length] - totals[k]
    )


def _copy_length(text: str, glyphs: list[_Glyph], totals: list[int], k: int) -> int:
    for length in range(min(_LONGEST, (len(glyphs) - k) // 2), 0, -1):
        if glyphs[k + length].text != glyphs[k].text or not _is_copy(totals, k, length):
            continue
        middle, end = glyphs[k + length - 1].end, glyphs[k + 2 * length - 1].end
        shown, typed = text[glyphs[k].start : middle], text[middle:end]
        is_prose = typed.replace(" ", "").isalpha() and (
            length > 2 or text[end : end + 1].isalpha()
        )
        if not is_prose and not _MARKUP.search(shown) and not text[end : end + 1].isdigit():
            return length
    return 0
