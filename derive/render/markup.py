"""How each format writes text and mathematics. Users' text is always escaped."""

import re
import textwrap
from dataclasses import replace
from html import escape

from derive.notation.latex import Latex, latex
from derive.notation.terminal import Display, drawn, unicode, visible_length
from derive.notation.tree import Node
from derive.notation.vocabulary import GLYPHS, SUBSCRIPTS, SUPERSCRIPTS
from derive.render.document import Block
from derive.render.layout import Breaker
from derive.solver.derivation import Phrase, Reference, Strong

PAGE_WIDTH = 70
_CONTROL = re.compile(r"[\x00-\x1f\x7f\u2028\u2029]+")


class Markup:
    """The plain case: text as it is, and LaTeX between dollars."""

    def plain(self, text: str) -> str:
        return self.escaped(_CONTROL.sub(" ", text))

    def escaped(self, text: str) -> str:
        return text

    def inline(self, source: str) -> str:
        return f"${source}$"

    def strong(self, text: str) -> str:
        return text

    def math(self, node: Node) -> str:
        return self.inline(latex(node))

    def text(self, phrase: Phrase) -> str:
        return "".join(map(self._part, phrase))

    def _part(self, part: str | Node | Reference | Strong) -> str:
        if isinstance(part, Node):
            return self.math(part)
        if isinstance(part, Reference):
            return self.reference(part.number)
        return self.strong(self.text(part.parts)) if isinstance(part, Strong) else self.plain(part)

    def reference(self, number: int) -> str:
        return f"({number})"

    def source(self, block: Block, room: float = PAGE_WIDTH) -> str:
        """A block's formula as LaTeX, broken to fit."""
        assert block.formula is not None
        rows, is_aligned = Breaker(Latex(), room - 3 * block.boxed).layout(
            block.formula, block.continues
        )
        lines = [f"{left} {'&' * is_aligned}{right}".strip() for left, right in rows]
        name = "aligned" if is_aligned else "gathered"
        body = (
            "\n".join([rf"\begin{{{name}}}", " \\\\\n".join(lines), rf"\end{{{name}}}"])
            if lines[1:]
            else lines[0]
        )
        return rf"\boxed{{{body}}}" if block.boxed else body

    def display(self, block: Block) -> str:
        return self.source(block)


class Text(Markup):
    width = 88

    def math(self, node: Node) -> str:
        return unicode(node).replace(" ", "\u00a0")

    def paragraph(self, phrase: Phrase, first: str = "", indent: str = "") -> str:
        return textwrap.fill(
            self.text(phrase),
            self.width,
            initial_indent=first,
            subsequent_indent=indent,
            break_on_hyphens=False,
            break_long_words=False,
        ).replace("\u00a0", " ")

    def display(self, block: Block) -> str:
        assert block.formula is not None
        rows, _ = Breaker(Display(), self.width - 12).layout(block.formula, block.continues)
        margin = max(visible_length(drawn(row.left)[0]) for row in rows)
        lines = [
            line
            for left, right in rows
            for line in drawn(f"{left or ' ' * margin} {right}" if margin else right)
        ]
        if block.boxed:
            size = max(map(visible_length, lines))
            lines = [
                f"┌─{'─' * size}─┐",
                *(f"│ {line}{' ' * (size - visible_length(line))} │" for line in lines),
                f"└─{'─' * size}─┘",
            ]
        return "\n".join(" " * 8 + line for line in lines)


class Tex(Markup):
    _ESCAPES = str.maketrans(
        {char: "\\" + char for char in "&%$#_{}"}
        | {
            "\\": r"\textbackslash{}",
            "~": r"\textasciitilde{}",
            "^": r"\textasciicircum{}",
            "[": "{[}",
            "]": "{]}",
            "−": "$-$",
        }
        | {glyph: f"${command}$" for command, glyph in GLYPHS.items() if command != r"\sqrt"}
        | {small: rf"\textsubscript{{{char}}}" for char, small in SUBSCRIPTS.items()}
        | {small: rf"\textsuperscript{{{char}}}" for char, small in SUPERSCRIPTS.items()}
    )

    def escaped(self, text: str) -> str:
        return text.translate(self._ESCAPES)

    def strong(self, text: str) -> str:
        return rf"\textbf{{{text}}}"


class Markdown(Markup):
    """For GitHub and Jupyter, which read the Markdown in a formula before its mathematics."""

    _SAFE = (
        ("*", r"\ast "),
        ("<", r"\lt "),
        (">", r"\gt "),
        (r"\{", r"\lbrace "),
        (r"\}", r"\rbrace "),
        (r"\operatorname", r"\mathrm"),
        (r"\,", " "),
    )

    def escaped(self, text: str) -> str:
        entities = escape(text, quote=False).replace("\\", "&#92;")
        return re.sub(r"[`*_\[\]$|~]|(?<!&)#|^[-+](?= )", r"\\\g<0>", entities)

    def safe(self, source: str) -> str:
        source = source.replace("^*", "^{*}")
        for old, new in self._SAFE:
            source = source.replace(old, new)
        return re.sub(r" +([ }])", r"\1", source).strip()

    def inline(self, source: str) -> str:
        # With a space on each side, an underscore cannot start emphasis.
        return f"${self.safe(source).replace('}_', '} _ ')}$"

    def strong(self, text: str) -> str:
        return f"**{text}**"

    def display(self, block: Block) -> str:
        return self.safe(self.source(block))


class Html(Markup):
    NARROW = 34

    def __init__(self) -> None:
        from math_core import LatexToMathML

        self._converter = LatexToMathML()

    def escaped(self, text: str) -> str:
        return escape(text)

    def mathml(self, source: str, is_display: bool) -> str:
        return str(self._converter.convert_with_local_counter(source, displaystyle=is_display))

    def inline(self, source: str) -> str:
        return self.mathml(source, False)

    def strong(self, text: str) -> str:
        return f"<strong>{text}</strong>"

    def display(self, block: Block) -> str:
        """With a second layout for narrow screens, where that differs."""
        wide, narrow = (
            self.source(replace(block, boxed=False), room) for room in (PAGE_WIDTH, self.NARROW)
        )
        if wide == narrow:
            return self.mathml(wide, True)
        return f'<div class="wide">{self.mathml(wide, True)}</div><div class="narrow">{self.mathml(narrow, True)}</div>'


class Typst(Markup):
    """Formulas are left as numbered holes, so that one run of pandoc can convert them all."""

    HOLE = re.compile("\x00(\\d+)\x00")

    def __init__(self) -> None:
        self.formulas: dict[str, int] = {}

    def escaped(self, text: str) -> str:
        return '#"' + re.sub(r'["\\]', r"\\\g<0>", text) + '";' if text else ""

    def inline(self, source: str) -> str:
        return f"\x00{self.formulas.setdefault(f'${source}$', len(self.formulas))}\x00"

    def strong(self, text: str) -> str:
        return f"#strong[{text}];"

    def display(self, block: Block) -> str:
        source = self.source(replace(block, boxed=False)).replace("\n", " ")
        return self.inline(f"${source}$")
