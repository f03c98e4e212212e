"""Cut a formula into statements, and each statement into its sides and signs."""

from dataclasses import dataclass, field

from derive.checker.rows import depth_change, flattened
from derive.notation import vocabulary as known
from derive.notation.tidy import PROSE
from derive.notation.tokens import Token

_ROW = "\\\\"
_GAPS = ("&", r"\quad")
_STOPS = (",", ";", ".", ":", "?")
_JOINING = frozenset({"+", "-", r"\pm", r"\mp", *known.OPERATORS})
_QUANTIFIERS = {r"\forall": "for all", r"\exists": "for some", r"\vee": "or", r"\wedge": "and"}
_CLOSE_UP = ("(", "[")


@dataclass
class Statement:
    """A chain of sides. Its first side is empty if it goes on from an earlier formula."""

    joint: str = ""  # What comes before it: a connective, a new row, punctuation or nothing.
    words: str = ""
    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    signs: list[Token] = field(default_factory=list)
    subjects: list[list[Token]] = field(default_factory=list)  # The `a` of `a, b > 0`.
    tail: list[list[Token]] = field(default_factory=list)  # The rest of `i = 1, \dots, n`.
    in_system: bool = False

    @property
    def is_empty(self) -> bool:
        return not self.signs and not self.sides[0]


def statements_of(tokens: list[Token]) -> list[Statement]:
    tokens, in_system = flattened(tokens)
    found = _Splitter(tokens).split()
    for statement in found:
        statement.in_system = in_system
    return found


class _Splitter:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.found: list[Statement] = []
        self.current = Statement()
        self.outside: list[bool] = []
        depth = 0
        for token in tokens:
            change = depth_change(token)
            self.outside.append(depth == 0 and change == 0)
            depth = max(depth + change, 0)

    def split(self) -> list[Statement]:
        for k, token in enumerate(self.tokens):
            text = token.text
            if not self.outside[k]:
                self.current.sides[-1].append(token)
            elif text in _QUANTIFIERS:
                self._start("", _QUANTIFIERS[text])
            elif text in known.CONNECTIVES or (text == r"\to" and self._joins_statements(k)):
                self._start(text)
            elif text in known.RELATIONS:
                self._sign(token)
            elif text == _ROW:
                self._row(k)
            elif text in _GAPS:
                self._gap(k)
            elif text in _STOPS:
                self._start(text)
            elif text == PROSE and self._is_remark(k):
                self._start("", token.style)
            else:
                self.current.sides[-1].append(token)
        self._start("")
        return self.found

    def _sign(self, token: Token) -> None:
        current = self.current
        if current.is_empty and self.found and current.joint not in known.CONNECTIVES:
            # A remark or a stop came between two links of one chain.
            self.current = current = self.found.pop()
        if current.signs and not current.sides[-1]:
            # The sign is repeated where the line breaks.
            current.signs[-1] = token
        else:
            current.signs.append(token)
            current.sides.append([])

    def _start(self, joint: str, words: str = "") -> None:
        """End the current statement. A piece with no sign belongs to a list, or is an aside."""
        current, subjects = self.current, []
        if current.is_empty:
            is_kept = current.joint in known.CONNECTIVES or not joint
            joint = current.joint if is_kept else joint
            words = f"{current.words} {words}".strip()
        elif current.signs:
            self.found.append(current)
        elif (
            current.joint == ","
            and self.found
            and self.found[-1].signs
            and not self._lists(current)
        ):
            self.found[-1].tail.append(current.sides[0])
        elif joint == "," and not words:
            subjects, words = [*current.subjects, current.sides[0]], current.words
            joint = current.joint
        elif joint != ":" and (not self.found or current.words):
            self.found.append(current)
        self.current = Statement(joint, words, subjects=subjects)

    def _lists(self, piece: Statement) -> bool:
        """Whether a piece is a subject of the relation after it, not a value of the one before."""
        before = self.found[-1]
        is_name = piece.sides[0][0].text != r"\dots" and not piece.sides[0][0].text[0].isdigit()
        return is_name and not before.tail

    def _ahead(self, k: int, stops: tuple[str, ...]) -> list[str]:
        """What stands outside brackets from here to the next stop, with `(` for the rest."""
        texts: list[str] = []
        for m in range(k + 1, min(k + 600, len(self.tokens))):
            text = self.tokens[m].text
            if self.outside[m] and text in stops and (texts or text == _ROW):
                break
            if text not in _GAPS:
                texts.append(text if self.outside[m] else "(")
        return texts

    def _is_waiting(self) -> bool:
        """Whether the statement so far ends in a sign or an operator."""
        side = self.current.sides[-1]
        return side[-1].text in _JOINING if side else bool(self.current.signs)

    def _joins_statements(self, k: int) -> bool:
        has_sign = bool(self.current.signs) or self.current.is_empty
        return has_sign and not known.STEP_SIGNS.isdisjoint(self._ahead(k, (_ROW, ",")))

    def _row(self, k: int) -> None:
        row = self._ahead(k, (_ROW,))
        if not row or row[0] in known.RELATIONS:
            return
        side = self.current.sides[-1]
        if self._is_waiting():
            if side and side[-1].text == row[0] != "-":
                side.pop()
            return
        has_sign = not known.RELATIONS.isdisjoint(row)
        is_indented = self.tokens[k + 1].text in _GAPS and self.tokens[k + 2].text in _GAPS
        goes_on = row[0] in _JOINING and (row[0] != "-" or not has_sign or is_indented)
        if not goes_on and (has_sign or row[0] == PROSE or not self.current.signs):
            self._start(_ROW)

    def _gap(self, k: int) -> None:
        if (
            not self.current.signs
            or self._is_waiting()
            or self.tokens[k - 1].text in (_ROW, *_GAPS)
        ):
            return
        following = self._ahead(k, (_ROW,))
        if following and following[0] not in known.RELATIONS:
            starts_statement = self.tokens[k].text == "&" and "=" in following
            is_indent = self.tokens[k].text == "&" and self.tokens[k + 1].text not in (
                *_GAPS,
                PROSE,
                "(",
            )
            if starts_statement or (
                following[0] not in _JOINING
                and not (is_indent and known.RELATIONS.isdisjoint(following))
            ):
                self._start(self.tokens[k].text)

    def _is_remark(self, k: int) -> bool:
        """Words may also be a quantity, as in `\\text{total cost} = \\dots`."""
        words = self.tokens[k].style.lower().replace(",", " ").split() or [""]
        following = self._ahead(k, (_ROW, *_STOPS))[:1]
        if words[0] in known.LINKING_WORDS or words[0].startswith(_CLOSE_UP):
            return not self._is_waiting()
        is_operand = bool(following) and (
            following[0] in known.RELATIONS or following[0] in _JOINING
        )
        return (
            not self._is_waiting()
            and not is_operand
            and not (
                self.current.sides[-1]
                and self.current.sides[-1][-1].text[0].isdigit()
                and not words[1:]
            )
        )
