"""Break a formula into lines that fit a given width."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from derive.notation.latex import Latex, is_tall, is_tight, needs_brackets
from derive.notation.terminal import Terminal, drawn, unicode, visible_length
from derive.notation.tree import Node, sym

_CLOSERS = {"(": ")", "[": "]", r"\{": r"\}"}


class Row(NamedTuple):
    """A line, split where it aligns with the others."""

    left: str
    right: str

    @property
    def whole(self) -> str:
        return " ".join(filter(None, self))


class _Piece(NamedTuple):
    text: str
    width: float


class _Typeset(Terminal):
    """Text that is about as long as the typeset formula is wide."""

    def script(self, base: str, mark: str, text: str) -> str:
        is_limit = base.startswith(("∑", "∏"))
        return base if is_limit else base + "x" * ((len(text.replace(" ", "")) * 3 + 3) // 4)

    def fraction(self, top: str, bottom: str, node: Node) -> str:
        return max(top, bottom, key=len) + " "

    def factor(self, node: Node, is_last: bool) -> str:
        return Latex.factor(self, node, is_last)

    def bracket(self, inner: str, opener: str, tall: bool) -> str:
        return f"({inner})" + " " * tall

    def _matrix(self, node: Node) -> str:
        if node.style == "tuple":
            return super()._matrix(node)
        # In a matrix, a fraction of numbers is printed with a slash.
        columns = (
            [self.show(entry) if entry.names else unicode(entry) for entry in column]
            for column in zip(*(row.args for row in node.args))
        )
        return "(" + "  ".join(max(column, key=len) for column in columns) + ") "


def _length(text: str) -> float:
    wide = len(re.findall("[∑∏∫]", text)) * 2 + len(re.findall("[A-Zmw]", text)) * 0.4
    return visible_length(text) + wide - 0.2 * text.count(" ")


def typeset_width(node: Node) -> float:
    return _length(_Typeset().show(node))


class Breaker:
    def __init__(self, printer: Latex, room: float) -> None:
        self.printer, self.room = printer, room
        self.is_text = isinstance(printer, Terminal)

    def width(self, node: Node) -> float:
        return (
            max(map(visible_length, drawn(self.printer.show(node))))
            if self.is_text
            else typeset_width(node)
        )

    def layout(self, formula: Node, continues: bool = False) -> list[Row]:
        if formula.kind not in ("and", "or"):
            return self._chain(formula, continues)
        if formula.kind == "or":
            opening, closing = f"{self.printer.words('or').lstrip()} ", ""
            joint = f" {self.printer.words('or')} "
        else:
            opening, closing, joint = "", ",", self.printer.name(r", \qquad ")
        if any(self.width(part) > self.room - 7 for part in formula.args):
            groups = self._one_below_another(formula.args)
        else:
            pieces = [_Piece(self.printer.show(p), self.width(p) + 6) for p in formula.args]
            groups = [[Row("", line)] for line in _filled(pieces, self.room + 6, joint)]
        for before, after in pairwise(groups):
            before[-1] = Row(before[-1].left, before[-1].right + closing)
            left, right = after[0]
            after[0] = Row(opening + left, right) if left else Row("", opening + right)
        return [row for group in groups for row in group]

    def _one_below_another(self, parts: Sequence[Node]) -> list[list[Row]]:
        """Aligned at their signs if every left side is short, and otherwise at the margin."""
        chains = [self._chain(part, False) for part in parts]
        if all(part.kind == "rel" and self._is_short(part.args[0]) for part in parts):
            return chains
        return [[Row("", row.whole) for row in chain] for chain in chains]

    def _is_short(self, left: Node) -> bool:
        return self.width(left) <= self.room * 0.15

    def _chain(self, chain: Node, continues: bool) -> list[Row]:
        show, name = self.printer.show, self.printer.name
        if chain.kind != "rel":
            return self._wrapped("", "", chain, self.room)
        first, *rest = chain.args
        signs = [name(sign) for sign in chain.text.split()]
        if not continues and self.width(chain) <= self.room:
            later = (f"{sign} {show(side)}" for sign, side in zip(signs, rest, strict=True))
            return [Row(show(first), " ".join(later))]
        fits = self.width(first) + 3 + max(map(self.width, rest)) <= self.room
        is_beside = continues or fits or self._is_short(first)
        room = self.room - 3 - (self.width(first) if is_beside and not continues else 0)
        rows = [] if is_beside else self._wrapped("", "", first, room)
        for k, (sign, side) in enumerate(zip(signs, rest, strict=True)):
            if k and self.width(side) < 6 and self.width(rest[k - 1]) + 9 < room:
                rows[-1] = Row(rows[-1].left, f"{rows[-1].right} {sign} {show(side)}")
            else:
                left = show(first) if is_beside and not continues and not k else ""
                rows += self._wrapped(left, sign + " ", side, room)
        return rows

    def _wrapped(self, left: str, sign: str, node: Node, room: float) -> list[Row]:
        lines = (
            [self.printer.show(node)]
            if self.width(node) <= room
            else _filled(self._pieces(node, room - 6), room - 4, " ")
        )
        indent = "    " if self.is_text else r"\quad {}"
        return [Row(left, sign + lines[0]), *(Row("", f"{indent} {line}") for line in lines[1:])]

    def _pieces(self, node: Node, room: float) -> list[_Piece]:
        """The node as parts between which a line may break."""
        # However deep it is, a part that takes half a line stays in one piece.
        room = max(room, self.room * 0.55)
        whole = _Piece(self.printer.show(node), self.width(node))
        return (whole.width > room and self._split(node, room)) or [whole]

    def _split(self, node: Node, room: float) -> list[_Piece]:
        """Nothing, for a kind of node that has no place to break."""
        printer = self.printer
        match node.kind:
            case "add":
                terms = (self._signed(t, "+ " * (k > 0), room) for k, t in enumerate(node.args))
                return [piece for pieces in terms for piece in pieces]
            case "neg":
                return self._signed(node, "", room)
            case "mul":
                return self._factors(node.args, room)
            case "div":
                top, bottom = (self._operand(s, not is_tight(s), room - 3) for s in node.args)
                return [*top, *_prefixed("/ ", bottom)]
            case "pow" | "transpose" if not is_tight(node.args[0]):
                mark = printer.show(node.with_args((sym("x"), *node.args[1:])))[1:]
                return _suffixed(self._operand(node.args[0], True, room - 3), mark)
            case "sum" | "prod":
                term = self._operand(node.args[2], node.args[2].kind in ("add", "neg"), room - 5)
                return _prefixed(printer.big_operator(node) + " ", term, 4)
            case "expect" | "var" if not node.args[1].args:
                head, opener = printer.moment_head(node)
                return _prefixed(head, self._bracketed(node.args[0], opener, room - 4), 3)
            case "fn" if node.text in ("log", "exp"):
                head = printer.operator(node.style or node.text)
                return _prefixed(head, self._bracketed(node.args[0], "(", room - 4), 3)
            case "matrix" if node.style == "tuple":
                *others, last = (_Piece(printer.show(e), self.width(e)) for e in node.args[0].args)
                items = [_Piece(text + ",", width + 1) for text, width in others]
                return _suffixed(_prefixed("(", [*items, _Piece(last.text, last.width + 1)]), ")")
        return []

    def _factors(self, factors: Sequence[Node], room: float) -> list[_Piece]:
        """A line that breaks between two factors starts with a dot."""
        pieces: list[_Piece] = []
        for k, factor in enumerate(factors, 1):
            is_last = k == len(factors)
            part = self._operand(factor, needs_brackets(factor, is_last), room - 3, is_last)
            if not pieces:
                pieces = part
            elif pieces[-1].width + part[0].width > room or part[0].text[0].isdigit():
                pieces += _prefixed(self.printer.command("cdot") + " ", part)
            else:
                pieces[-1:] = _prefixed(pieces[-1].text + " ", part, pieces[-1].width)
        return pieces

    def _signed(self, term: Node, plus: str, room: float) -> list[_Piece]:
        inner = term.args[0] if term.kind == "neg" else term
        sign = self.printer.name("-") + " " * bool(plus) if term.kind == "neg" else plus
        return _prefixed(sign, self._operand(inner, inner.kind in ("add", "neg"), room - 3))

    def _operand(
        self, node: Node, in_brackets: bool, room: float, is_last: bool = True
    ) -> list[_Piece]:
        if in_brackets:
            return self._bracketed(node, node.style if node.style in _CLOSERS else "(", room)
        if self.width(node) <= room and not is_last:
            return [_Piece(self.printer.factor(node, False), self.width(node))]
        return self._pieces(node, room)

    def _bracketed(self, node: Node, opener: str, room: float) -> list[_Piece]:
        if self.width(node) + 3 <= room:
            return [_Piece(self.printer.wrapped(node, opener), self.width(node) + 3)]
        # A pair of \left and \right cannot span two lines.
        left, right = ("", "") if self.is_text or not is_tall(node) else (r"\Bigl", r"\Bigr")
        name = self.printer.name
        return _suffixed(
            _prefixed(left + name(opener), self._pieces(node, room - 3)),
            right + name(_CLOSERS[opener]),
        )


def _prefixed(text: str, pieces: list[_Piece], width: float = 2) -> list[_Piece]:
    return [_Piece(text + pieces[0].text, pieces[0].width + width * bool(text)), *pieces[1:]]


def _suffixed(pieces: list[_Piece], text: str) -> list[_Piece]:
    return [*pieces[:-1], _Piece(pieces[-1].text + text, pieces[-1].width + 1.5)]


def _filled(pieces: list[_Piece], room: float, joint: str) -> list[str]:
    lines: list[list[str]] = []
    used = room
    for text, width in pieces:
        if used + width > room or not lines:
            lines.append([])
            used = 0
        lines[-1].append(text)
        used += width + 0.8
    return [joint.join(line) for line in lines]
