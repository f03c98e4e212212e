"""Reduce tokens to those that carry meaning: one spelling each, and no spacing or decoration.

A name in a font becomes one token, such as `\\mathbf{x}` or `\\mathrm{Var}`. Prose becomes one
`\\text` token, with its words as the style. A note above a sign becomes that sign's style.
"""

import re

from derive import limits
from derive.errors import LimitError
from derive.notation import vocabulary as known
from derive.notation.macros import Macros, common_macros, expand
from derive.notation.tokens import (
    Token,
    skip_spaces,
    spell,
    take_argument,
    take_if,
    take_until,
    tokenize,
)

PROSE = r"\text"
_BARE_WORDS = frozenset(known.BARE_WORDS)
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9.\-/]*")
_STACKED = (r"\overset", r"\stackrel", r"\underset")
_BRACED = (r"\underbrace", r"\overbrace")
_ROW_SKIP = re.compile(r"-?[\d.]+ ?[a-z]{2}")
_SPECIAL = frozenset(
    {*known.INVISIBLE, *known.SIZES, *known.FONTS, *known.DROP_ARGUMENT, *known.TRANSPARENT}
    | {*known.OPERATOR_COMMANDS, *known.FONT_SWITCHES, *_BARE_WORDS, *_STACKED, *_BRACED}
    | {r"\begin", r"\end", "\\\\", r"\not", r"\intertext", r"\shortintertext", r"\eqref", r"\ref"}
)


def lex(
    source: str, macros: Macros | None = None, span: tuple[int, int] | None = None
) -> list[Token]:
    """The meaningful tokens of a formula, which may be a span of a longer source."""
    tokens = tokenize(source, *span) if span else tokenize(source)
    if len(tokens) > limits.FORMULA_TOKENS:
        raise LimitError(f"the formula passes the limit of {limits.FORMULA_TOKENS:,} tokens")
    return _tidy(expand(tokens, common_macros() if macros is None else macros), 0)


def is_letter(text: str) -> bool:
    return text in known.GREEK or (len(text) == 1 and text.isascii() and text.isalpha())


def _tidy(tokens: list[Token], depth: int) -> list[Token]:
    if depth > limits.NESTING:
        raise LimitError(f"the formula passes the limit of {limits.NESTING} levels of nesting")
    stack, done = tokens[::-1], []
    while stack:
        token = stack.pop()
        text = token.text
        if text in _SPECIAL:
            if text not in known.INVISIBLE:
                done += _special(token, stack, depth + 1)
        elif text in known.SYNONYMS:
            done.append(Token(known.SYNONYMS[text], token.start, token.end, token.style or text))
        elif text.isascii() or not _is_foreign(text):
            done.append(token)
        elif done and done[-1].text == PROSE:
            done[-1] = Token(PROSE, done[-1].start, token.end, done[-1].style + text)
        else:
            done.append(Token(PROSE, token.start, token.end, text))
    return done


def _is_foreign(character: str) -> bool:
    """Words in another script are prose, even with no command around them."""
    return (
        character[0] >= "\u3000"
        and character[0] < "\U0001d400"
        or "\u0400" <= character[0] < "\u0700"
    )


def _special(token: Token, stack: list[Token], depth: int) -> list[Token]:
    text, start, end, _ = token
    if text in known.SIZES:
        return _sized(token, stack)
    if text in known.FONTS:
        take_if(stack, "*")
        content = take_argument(stack)
        return _in_font(token, content, _end_of(content, end, stack), depth)
    if text in known.OPERATOR_COMMANDS or text in _BARE_WORDS:
        word = text.removeprefix("\\")
        return [Token(rf"\mathrm{{{word}}}", start, end)]
    if text in known.FONT_SWITCHES:
        content = take_until(stack, "}")
        stack.append(Token("}", *(content[-1][1:3] if content else (start, end))))
        return _in_font(Token(known.FONT_SWITCHES[text], start, end), content, stack[-1].end, depth)
    if text in (r"\begin", r"\end"):
        return _environment(token, stack)
    if text == "\\\\":
        if stack and stack[-1].text == "[" and _ROW_SKIP.match(spell(stack[-2:-7:-1])):
            take_until(stack, "]")
        return [token]
    if text == r"\not":
        negated = take_argument(stack)
        return [Token(r"\ne" if spell(negated) == "=" else r"\notin", start, end)]
    take_if(stack, "*")
    content = take_argument(stack)
    if text in _STACKED:
        return _stacked(token, content, _tidy(take_argument(stack), depth), depth)
    if text in _BRACED:
        if take_if(stack, "_") or take_if(stack, "^"):
            take_argument(stack)
        return _tidy(content, depth)
    if text in known.TRANSPARENT:
        stack += content[::-1]
    elif text not in known.DROP_ARGUMENT:
        return [Token(PROSE, start, _end_of(content, end, stack), spell(content))]
    return []


def _end_of(content: list[Token], fallback: int, stack: list[Token]) -> int:
    """Where an argument ends, its closing brace included."""
    end = max(content[-1].end, fallback) if content else fallback
    braced = bool(content) and content[0].start > fallback and len(content[0].text) > 0
    return end + 1 if braced and not (stack and stack[-1].start <= end) else end


def _sized(size: Token, stack: list[Token]) -> list[Token]:
    """A sized bar says whether it opens or closes."""
    skip_spaces(stack)
    if not stack:
        return []
    bracket = stack.pop()
    text = known.SYNONYMS.get(bracket.text, bracket.text)
    opens, closes = size.text.endswith(("left", "l")), size.text.endswith(("right", "r"))
    if text == "|" and stack and spell(stack[-2:]) in (r"|\left", r"|\right"):
        del stack[-2:]
        text = r"\|"
    if text in ("|", r"\|", "<", ">") and (opens or closes):
        name = {"|": "vert", r"\|": "Vert"}.get(text, "angle")
        text = f"\\{'l' if opens else 'r'}{name}"
    return [] if text == "." else [Token(text, size.start, bracket.end)]


def _environment(token: Token, stack: list[Token]) -> list[Token]:
    content = take_argument(stack)
    name = spell(content).rstrip("*")
    if token.text == r"\begin" and name in ("array", "alignat", "alignedat"):
        take_argument(stack)
    if name in known.MATRIX_ENVIRONMENTS:
        return [Token(token.text, token.start, _end_of(content, token.end, stack), name)]
    return []


def _stacked(command: Token, note: list[Token], main: list[Token], depth: int) -> list[Token]:
    if len(main) == 1 and (main[0].text in known.RELATIONS or main[0].text in known.CONNECTIVES):
        return [main[0]._replace(style=spell(note))]
    is_remark = any(token.text in (r"\times", r"\eqref", r"\ref", r"\text") for token in note)
    if is_remark and not any(word in spell(main) for word in ("max", "min", "lim", "sum")):
        return main
    script = "_" if command.text == r"\underset" else "^"
    marks = [Token(text, command.start, command.end) for text in (script, "{", "}")]
    return [*main, *marks[:2], *_tidy(note, depth), marks[2]]


def _in_font(command: Token, content: list[Token], end: int, depth: int) -> list[Token]:
    font = known.FONTS[command.text]
    words = spell([token for token in content if token.text not in ("{", "}")])
    name = re.sub(r"\\[,;:!]|~|\\(?:rm|bf|sf|it|normalfont)\b", " ", words).strip()
    is_name = bool(_NAME.fullmatch(name))
    if name.lower().rstrip(",:") in known.LINKING_WORDS or (
        command.text in known.TEXT_FONTS and not is_name and name not in known.GREEK
    ):
        return [Token(PROSE, command.start, end, name)] if name.strip(".") else []
    if is_name and font == r"\mathcal" and name[1:] and name.isupper():
        return [Token(rf"\mathcal{{{name}}}", command.start, end)]
    if is_name and (font == r"\mathrm" or f"\\mathrm{{{name}}}" in known.MOMENT_NAMES and name[1:]):
        return [Token(rf"\mathrm{{{name}}}", command.start, end)]
    tokens = _tidy(content, depth)
    if len(tokens) == 1:
        tokens = [Token(tokens[0].text, command.start, end)]
    if font == r"\mathrm":
        return tokens
    in_script = False
    for k, token in enumerate(tokens):
        if not in_script and (is_letter(token.text) or token.text == "1"):
            tokens[k] = token._replace(text=f"{font}{{{token.text}}}")
        in_script = token.text in "_^" or (in_script and token.text == "{")
    return tokens
