"""LaTeX for the page: the same formulas as `notation.latex` prints, spelled for their reader."""

import re

from derive.notation.latex import Latex
from derive.notation.tree import Node

_WORD = re.compile(r"\\mathrm\{\w{2,}\}")
_LAST_WORD = re.compile(rf"(?<![_^]){_WORD.pattern}(?:[_^](?:\w|\{{[^{{}}]*\}}))*$")


class PageLatex(Latex):
    """A fraction of numbers takes a slash where a bar would be cramped, and words keep apart."""

    def beside(self, left: str, right: str) -> str:
        has_word = _WORD.match(right) or _LAST_WORD.search(left)
        return rf"{left} \, {right}" if has_word else super().beside(left, right)

    def fraction(self, top: str, bottom: str, node: Node) -> str:
        return super().fraction(_with_slash(top), _with_slash(bottom), node)

    def table(self, rows: list[list[str]], style: str) -> str:
        return super().table([[_with_slash(entry) for entry in row] for row in rows], style)


def _with_slash(source: str) -> str:
    return re.sub(r"^(-?)\\frac\{(\d+)\}\{(\d+)\}$", r"\1\2/\3", source)


class WordLatex(PageLatex):
    """Word stores structure: a pair of brackets is one object, and a sum holds its terms."""

    def bracket(self, inner: str, opener: str, tall: bool) -> str:
        return super().bracket(inner, opener, tall=True)

    def name(self, text: str) -> str:
        # As operators, a star and a wide space are lost by LibreOffice.
        return (
            super()
            .name(text)
            .replace("*", r"{\text{*}}")
            .replace(r"\qquad", "\\text{\u2003\u2003}")
        )

    def _sum(self, node: Node) -> str:
        return f"{self.big_operator(node)} {{{self.term(node.args[2])}}}"

    _prod = _sum
