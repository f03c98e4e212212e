"""Print a resolved tree as Unicode."""

import re
import unicodedata

from derive.notation.latex import Latex
from derive.notation.tree import Node
from derive.notation.vocabulary import ACCENTS, GLYPHS, GREEK, SUBSCRIPTS, SUPERSCRIPTS

_SYMBOLS = GLYPHS | {r"\mid": "|", r"\,": " ", r"\qquad": "  ", r"\mathbb{E}": "E", r"\top": "T"}
_BRACKETS = {r"\{": "{}", r"\lVert": "‖‖", r"\langle": "⟨⟩", "(": "()", "[": "[]", "|": "||"}
_COMMAND = re.compile(r"\\mathbb\{\w\}|\\[A-Za-z]+(?![A-Za-z{]) ?|\\[,|]")
_WRAPPER = re.compile(r"(\\[A-Za-z]+|[_^])\{([^{}]*)\}")


class Terminal(Latex):
    def name(self, text: str) -> str:
        text = _COMMAND.sub(
            lambda match: (
                _SYMBOLS.get(match[0].strip(), match[0]) + " " * (match[0] in (r"\times ", r"\in "))
            ),
            text,
        )
        count = 1
        while count:
            text, count = _WRAPPER.subn(self._unwrap, text)
        return "−" if text == "-" else text.replace(r"\{", "{").replace(r"\}", "}")

    def _unwrap(self, match: re.Match[str]) -> str:
        command, inner = match.groups()
        if command in "_^":
            return self.script("", command, inner)
        return GREEK.get(command, "") + inner + ACCENTS.get(command, "")

    def operator(self, word: str) -> str:
        return self.name(word)

    def bracket(self, inner: str, opener: str, tall: bool) -> str:
        return _BRACKETS[opener][0] + inner + _BRACKETS[opener][1]

    def script(self, base: str, mark: str, text: str) -> str:
        small = SUBSCRIPTS if mark == "_" else SUPERSCRIPTS | {"*": "*", "N": "ᴺ", "m": "ᵐ"}
        plain = text.replace("−", "-").replace(" ", "")
        if all(char in small for char in plain):
            return base + "".join(small[char] for char in plain)
        return (
            base
            + mark
            + (text if plain.isalnum() and (mark == "_" or not text[1:]) else f"({text})")
        )

    def fraction(self, top: str, bottom: str, node: Node) -> str:
        if node.kind == "div":
            top = (
                f"({top})"
                if node.args[0].has("add", "div", "sum", "prod") and not _is_closed(node.args[0])
                else top
            )
            bottom = bottom if _is_closed(node.args[1]) else f"({bottom})"
        return f"{top}/{bottom}"

    def factor(self, node: Node, is_last: bool) -> str:
        return self.wrapped(node) if node.kind == "div" else super().factor(node, is_last)

    def root(self, arg: Node) -> str:
        return "√" + (self.show(arg) if arg.kind in ("num", "sym", "idx") else self.wrapped(arg))

    def beside(self, left: str, right: str) -> str:
        spaced = re.match(r"[A-Za-z]{2}|[∑∏∫∂∇]|E[\[(]", right) or re.search(r"[_^]\w+$", left)
        return f"{left} {right}" if spaced and not left.isdigit() else left + right

    def table(self, rows: list[list[str]], style: str) -> str:
        return "[" + "; ".join(", ".join(row) for row in rows) + "]"

    def words(self, text: str) -> str:
        return f" {text} "

    def binomial(self, node: Node) -> str:
        return self.applied("C", node.args)


def _is_closed(node: Node) -> bool:
    """Whether a slash beside this node cannot be misread."""
    return node.kind not in ("add", "neg", "mul", "div", "sum", "prod", "deriv") and not (
        node.kind == "fn" and node.text == "log"
    )


class Display(Terminal):
    """For a formula on lines of its own, where `drawn` gives each matrix its rows."""

    def table(self, rows: list[list[str]], style: str) -> str:
        widths = [max(map(visible_length, column)) for column in zip(*rows, strict=True)]
        padded = (
            " ".join(
                " " * (w - visible_length(e)) + e + " " for e, w in zip(row, widths, strict=True)
            )
            for row in rows
        )
        return "\v" + "\r".join(padded) + "\v"


def visible_length(text: str) -> int:
    return sum(not unicodedata.combining(char) for char in text)


def drawn(text: str) -> list[str]:
    """One line from `Display` as several, with its matrices standing up."""
    blocks = []
    for position, part in enumerate(text.split("\v")):
        rows = part.split("\r")
        edges = ["[]"] if len(rows) == 1 else ["⎡⎤", *["⎢⎥"] * (len(rows) - 2), "⎣⎦"]
        blocks.append(
            [f"{e[0]} {row}{e[1]}" for row, e in zip(rows, edges, strict=True)]
            if position % 2
            else rows
        )
    height = max(map(len, blocks))
    columns = []
    for block in blocks:
        blank, above = " " * visible_length(block[0]), (height - len(block)) // 2
        columns.append([blank] * above + block + [blank] * (height - len(block) - above))
    return ["".join(parts).rstrip() for parts in zip(*columns, strict=True)]


unicode = Terminal().show
