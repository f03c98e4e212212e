"""Split LaTeX into tokens that remember where they came from."""

import re
from functools import partial
from typing import NamedTuple

from derive.notation.vocabulary import ACCENTS, BARE_WORDS, SUBSCRIPTS, SUPERSCRIPTS


class Token(NamedTuple):
    text: str
    start: int
    end: int
    style: str = ""


# A third of the time of calling the class.
_token = partial(tuple.__new__, Token)
_PLAIN = {raised: ("^", plain) for plain, raised in SUPERSCRIPTS.items()} | {
    lowered: ("_", plain) for plain, lowered in SUBSCRIPTS.items()
}
_COMBINING = {mark: command for command, mark in ACCENTS.items()}
_TOKEN = re.compile(
    r"[{}()_^+,-]|\\[A-Za-z@]+|\\.|\s+|"
    r"(?<![\d^_.])[1-9]\d{0,2}(?:\\,\d{3})+(?:\.\d+)?(?!\d)|"
    r"\d+(?:(?:\.|\{,\})\d+)*|(?<![\d.])\.\d+|:=|=:|<=|>=|\.\.\.|"
    rf"(?<![A-Za-z^])(?<!frac )(?:{'|'.join(BARE_WORDS)})(?![A-Za-z])|"
    r"(?:Var|Cov)(?=[(\[]|\\left)|"
    rf"[{''.join(SUPERSCRIPTS.values())}]+|[{''.join(SUBSCRIPTS.values())}]+|.",
    re.DOTALL,
)


def tokenize(source: str, start: int = 0, end: int | None = None) -> list[Token]:
    tokens: list[Token] = []
    end = len(source) if end is None else end
    for text in _TOKEN.findall(source, start, end):
        # The pattern matches every character, so each token starts where the last one ended.
        position, start = start, start + len(text)
        first = text[0]
        if first.isspace() or (first == "\\" and text[1:].isspace()):
            text = " "
        elif first in "123456789":
            text = text.replace("\\,", "")  # A thin space groups thousands.
        elif first in _PLAIN:
            spelled = [_PLAIN[first][0], "{", *_script_parts(text), "}"]
            tokens += [Token(part, position, start) for part in spelled]
            continue
        elif first in _COMBINING and tokens:
            tokens.insert(-1, Token(_COMBINING[first], tokens[-1].start, start))
            continue
        tokens.append(_token((text, position, start, "")))
    return tokens


def _script_parts(text: str) -> list[str]:
    return re.findall(r"\d+|.", "".join(_PLAIN[char][1] for char in text))


def take_argument(stack: list[Token]) -> list[Token]:
    """Pop one TeX argument, without its braces, from a stack of tokens (next token last)."""
    skip_spaces(stack)
    if not stack:
        return []
    token = stack.pop()
    if token.text == "{":
        return take_until(stack, "}")
    if len(token.text) > 1 and token.text[0].isdigit():
        # TeX takes one digit: x^12 is x to the power 1, times 2.
        stack.append(Token(token.text[1:], token.start + 1, token.end))
        return [Token(token.text[0], token.start, token.start + 1)]
    return [token]


def take_until(stack: list[Token], closer: str) -> list[Token]:
    """Pop tokens up to a closer that is outside all braces."""
    taken, depth = [], 0
    while stack:
        token = stack.pop()
        if depth == 0 and token.text == closer:
            break
        depth += (token.text == "{") - (token.text == "}")
        taken.append(token)
    return taken


def take_if(stack: list[Token], text: str) -> bool:
    skip_spaces(stack)
    found = bool(stack) and stack[-1].text == text
    if found:
        stack.pop()
    return found


def skip_spaces(stack: list[Token]) -> None:
    while stack and stack[-1].text == " ":
        stack.pop()


def spell(tokens: list[Token]) -> str:
    return "".join(token.text for token in tokens)
