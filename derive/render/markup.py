"""How each format writes text and mathematics. Users' text is always escaped."""

import re
import textwrap
from dataclasses import replace
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING

from derive.notation.terminal import Display, drawn, unicode, visible_length
from derive.notation.tree import Node
from derive.notation.vocabulary import GLYPHS, SUBSCRIPTS, SUPERSCRIPTS
from derive.render.document import BLANK, Block, Link, Words
from derive.render.layout import Breaker, Row
from derive.render.printers import PageLatex, WordLatex
from derive.render.words import one_line
from derive.solver.derivation import Reference, Strong

if TYPE_CHECKING:
    from math_core import LatexToMathML

_PAGE_WIDTH = 74


class Markup:
    """The plain case: text as it is, and LaTeX between dollars."""

    printer = PageLatex()

    def plain(self, text: str) -> str:
        return self.escaped(one_line(text))

    def escaped(self, text: str) -> str:
        return text

    def inline(self, source: str) -> str:
        return f"${source}$"

    def strong(self, text: str) -> str:
        return text

    def math(self, node: Node) -> str:
        return self.inline(self.printer.show(node))

    def link(self, link: Link) -> str:
        return self.plain(f"({link.number})")

    def text(self, words: Words) -> str:
        return "".join(map(self._part, words)).strip()

    def _part(self, part: str | Node | Reference | Link | Strong) -> str:
        if isinstance(part, Node):
            return self.math(part)
        if isinstance(part, Link):
            return self.link(part)
        if isinstance(part, Reference):
            return self.plain(f"({part.number})")
        return self.strong(self.text(part.parts)) if isinstance(part, Strong) else self.plain(part)

    def source(self, block: Block, room: float = _PAGE_WIDTH) -> str:
        """A block's formula as LaTeX, broken to fit."""
        assert block.formula is not None
        rows = Breaker(self.printer, room - 3 * block.boxed).layout(block.formula, block.continues)
        body = self.stacked(rows) if rows[1:] else rows[0].whole
        return rf"\boxed{{{body}}}" if block.boxed else body

    def stacked(self, rows: list[Row]) -> str:
        lines = " \\\\\n".join("  " + f"{left} &{right}".lstrip() for left, right in rows)
        return f"\\begin{{aligned}}\n{lines}\n\\end{{aligned}}"

    def display(self, block: Block) -> str:
        return self.source(block)


class Text(Markup):
    WIDTH = 80
    _INDENT = " " * 8

    def math(self, node: Node) -> str:
        return unicode(node).replace(" ", "\u00a0")

    def paragraph(self, block: Block) -> str:
        """Wrapped, with a step's number hanging in the margin."""
        first = f"({block.number})".ljust(4) + " " if block.number else ""
        return textwrap.fill(
            self.text(block.text),
            self.WIDTH,
            initial_indent=first,
            subsequent_indent=" " * len(first),
            break_on_hyphens=False,
            break_long_words=False,
        ).replace("\u00a0", " ")

    def display(self, block: Block) -> str:
        assert block.formula is not None
        room = self.WIDTH - len(self._INDENT) - 4 * block.boxed
        rows = Breaker(Display(), room).layout(block.formula, block.continues)
        margin = max(visible_length(drawn(row.left)[0]) for row in rows)
        lines = [
            line
            for left, right in rows
            for line in drawn(f"{_padded(left, margin)} {right}" if margin else right)
        ]
        if block.boxed:
            size = max(map(visible_length, lines))
            lines = [
                f"┌─{'─' * size}─┐",
                *(f"│ {line}{' ' * (size - visible_length(line))} │" for line in lines),
                f"└─{'─' * size}─┘",
            ]
        return "\n".join(self._INDENT + line for line in lines)


def _padded(left: str, width: int) -> str:
    return " " * (width - visible_length(drawn(left)[0])) + left


class Tex(Markup):
    _ESCAPES = str.maketrans(
        {char: "\\" + char for char in "&%$#_{}"}
        | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
        | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "−": "$-$"}
        | {glyph: f"${command}$" for command, glyph in GLYPHS.items() if command != r"\sqrt"}
        | {small: rf"\textsubscript{{{char}}}" for char, small in SUBSCRIPTS.items()}
        | {small: rf"\textsuperscript{{{char}}}" for char, small in SUPERSCRIPTS.items()}
        | {"·": r"\textperiodcentered{}"}
    )
    # Outside these, pdflatex stops at a character that has not been declared.
    _UNUSUAL = re.compile(
        r"[^\0-\u0125\u0128-\u0137\u0139-\u013e\u0141-\u0148\u014a-\u0165\u0168-\u017e–—‘’“”„€]"
    )

    def escaped(self, text: str) -> str:
        return r"\rule{3em}{0.4pt}" if text == BLANK else text.translate(self._ESCAPES)

    def strong(self, text: str) -> str:
        return rf"\textbf{{{text}}}"

    def link(self, link: Link) -> str:
        return rf"\eqref{{{link.anchor}}}"

    def unusual(self, *texts: str) -> list[str]:
        """The code points in the texts for which pdflatex has no glyph."""
        return sorted(
            {f"{ord(char):04X}" for char in self._UNUSUAL.findall(self.escaped("".join(texts)))}
        )


class Word(Markup):
    """CommonMark, which pandoc turns into a Word document."""

    printer = WordLatex()
    STYLES = "reference.docx"
    _NOTHING = "\\text{\u200b}"
    _WIDTH = 64

    def escaped(self, text: str) -> str:
        return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)

    def strong(self, text: str) -> str:
        return f"**{text}**"

    def stacked(self, rows: list[Row]) -> str:
        # LibreOffice shows alignment marks as signs, and a sign with nothing before it as an error.
        lines = r" \\ ".join(f"{self._NOTHING} {row.whole}" for row in rows)
        return rf"\begin{{array}}{{l}} {lines} \end{{array}}"

    def display(self, block: Block) -> str:
        return self._NOTHING * block.continues + self.source(block, self._WIDTH)


class Markdown(Markup):
    """For GitHub, which reads the Markdown in a formula before its mathematics, and Jupyter."""

    _SAFE = (
        ("^*", r"^{\ast}"), ("*", r"\ast "), ("<", r"\lt "), (">", r"\gt "), (r"\,", " "),
        (r"\{", r"\lbrace "), (r"\}", r"\rbrace "), (r"\operatorname", r"\mathrm"),
    )  # fmt: skip
    # An underscore after a bracket opens emphasis, if a later one before a brace can close it.
    _EMPHASIS = re.compile(r"(?<=[^\w\s\\])_(?=\S)(?=.*_[{\\])", re.DOTALL)

    def escaped(self, text: str) -> str:
        # Jupyter finds mathematics after it has read the Markdown, unless a tag splits the dollars.
        entities = escape(text, quote=False).replace("\\", "&#92;")
        marked = re.sub(r"[`*_\[\]$|~]|(?<!&)#|^[-+=]", r"\\\g<0>", entities)
        marked = re.sub(r"^(\d+)([.)] )", r"\1\\\2", marked)
        return marked.replace(r"\$", r"<span>\$</span>")

    def _safe(self, source: str) -> str:
        for old, new in self._SAFE:
            source = source.replace(old, new)
        return re.sub(r"(?<=\S) +([ }])", r"\1", source).strip()

    def text(self, words: Words) -> str:
        return self._EMPHASIS.sub("_ ", super().text(words))

    def inline(self, source: str) -> str:
        return "$" + self._safe(source).replace("\\\\", r"\cr") + "$"

    def strong(self, text: str) -> str:
        return f"**{text}**"

    def display(self, block: Block) -> str:
        # GitHub keeps a double backslash only at the end of a line.
        return self._EMPHASIS.sub("_ ", self._safe(self.source(block))).replace("\\\\ ", "\\\\\n")


class Html(Markup):
    _NARROW = 37
    # A browser would start a line with the comma after a formula.
    _PUNCTUATED = re.compile(r"<math>(?:(?!</math>).)*</math>[.,;:)]+")

    @cached_property
    def _converter(self) -> "LatexToMathML":
        from math_core import LatexToMathML

        return LatexToMathML(continue_on_error=True)

    def escaped(self, text: str) -> str:
        return escape(text)

    def mathml(self, source: str, is_display: bool = True) -> str:
        return str(self._converter.convert_with_local_state(source, displaystyle=is_display))

    def inline(self, source: str) -> str:
        return self.mathml(source, False)

    def strong(self, text: str) -> str:
        return f"<strong>{text}</strong>"

    def text(self, words: Words) -> str:
        html = re.sub(r"(</strong>)([.,;:])", r"\2\1", super().text(words))
        return self._PUNCTUATED.sub(r'<span class="unbroken">\g<0></span>', html)

    def link(self, link: Link) -> str:
        return f'<a href="#{link.anchor}">({link.number})</a>'

    def display(self, block: Block) -> str:
        """With a second layout for narrow screens, where that differs."""
        wide, narrow = (
            self.source(replace(block, boxed=False), room) for room in (_PAGE_WIDTH, self._NARROW)
        )
        if wide == narrow:
            return self.mathml(wide)
        return (
            f'<div class="wide">{self.mathml(wide)}</div>'
            f'<div class="narrow">{self.mathml(narrow)}</div>'
        )


class Typst(Markup):
    """Formulas are left as LaTeX in holes, so that one run of pandoc can convert them all."""

    HOLE = re.compile("\0([^\0]*)\0")

    def escaped(self, text: str) -> str:
        # As a string, where only the quote and the backslash mean anything.
        return f"#{self.string(text)};" if text else ""

    def string(self, text: str) -> str:
        return '"' + re.sub(r'["\\]', r"\\\g<0>", one_line(text)) + '"'

    def inline(self, source: str) -> str:
        # Pandoc would leave a gap between an operator's name and its bracket, and none before it.
        spaced = re.sub(r"(?<=[\w})\]]) ?(?=\\operatorname)", r"\\,", source)
        return "\0" + spaced.replace(r"\operatorname", r"\mathrm") + "\0"

    def strong(self, text: str) -> str:
        return f"#strong[{text}];"

    def display(self, block: Block) -> str:
        return self.inline(self.source(replace(block, boxed=False)).replace("\n", " "))
