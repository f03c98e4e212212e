"""Read a document's macro definitions, and expand them on tokens."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from derive import limits
from derive.errors import LimitError
from derive.notation.tokens import Token, spell, take_argument, take_if, take_until, tokenize


class Macro(NamedTuple):
    body: tuple[str, ...]
    arity: int = 0
    default: tuple[str, ...] | None = None


class MacroDefinition(NamedTuple):
    name: str
    macro: Macro
    span: tuple[int, int]


Macros = Mapping[str, Macro]

DEFINER = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|DeclareRobustCommand|DeclareMathOperator|"
    r"DeclarePairedDelimiter|[gex]?def|let)(?![A-Za-z])"
)

# What the bm, physics and mathtools packages define, and names that mean the same to everyone.
_COMMON = r"""
\def\abs#1{\lvert#1\rvert} \def\norm#1{\lVert#1\rVert} \def\qty{} \def\dd{\mathrm{d}}
\def\pqty#1{(#1)} \def\bqty#1{[#1]} \def\Bqty#1{\{#1\}} \def\vqty#1{\lvert#1\rvert}
\def\vb#1{\mathbf{#1}} \def\va#1{\vec{#1}} \def\grad{\nabla} \def\expval#1{\langle#1\rangle}
\newcommand{\dv}[3][1]{\frac{d^{#1}#2}{d#3^{#1}}} \def\qq#1{\quad\text{#1}\quad}
\newcommand{\pdv}[3][1]{\frac{\partial^{#1}#2}{\partial#3^{#1}}} \def\flatfrac#1#2{(#1)/(#2)}
\def\tr{\mathrm{tr}} \def\Tr{\mathrm{Tr}} \def\rank{\mathrm{rank}} \def\erf{\mathrm{erf}}
\def\diag{\mathrm{diag}} \def\E{\mathbb{E}} \def\Var{\mathrm{Var}} \def\Cov{\mathrm{Cov}}
\def\var{\mathrm{Var}} \def\cov{\mathrm{Cov}} \def\R{\mathbb{R}} \def\argmin{\mathrm{argmin}}
\def\argmax{\mathrm{argmax}} \def\defeq{:=} \def\vcentcolon{:}
"""


@cache
def common_macros() -> Macros:
    return read_definitions(_COMMON)


def read_definitions(source: str) -> dict[str, Macro]:
    return {definition.name: definition.macro for definition in definitions_in(source)}


def definitions_in(source: str) -> list[MacroDefinition]:
    found: list[MacroDefinition] = []
    macros: dict[str, Macro] = {}
    end = 0
    for match in DEFINER.finditer(source):
        if match.start() < end:
            continue
        window = _extent(source, match.end())
        stack = tokenize(source, match.end(), window)[::-1]
        name, macro = _definition(match.group(), stack)
        end = stack[-1].start if stack else window
        if match.group() == r"\providecommand":
            macro = macros.get(name, macro)
        elif match.group() == r"\let" and macro.body:
            macro = macros.get(macro.body[0], macro)
        macros[name] = macro
        found.append(
            MacroDefinition(name if name[:1] == "\\" else "\\", macro, (match.start(), end))
        )
    return found


def _extent(source: str, start: int) -> int:
    """An offset past the end of a definition, so that the whole file is not tokenized each time."""
    depth = groups = 0
    end = min(start + 4000, len(source))
    for brace in re.compile(r"\\.|[{}]").finditer(source, start, end):
        depth += (brace.group() == "{") - (brace.group() == "}")
        groups += depth == 0 and brace.group() == "}"
        if groups == 4:
            return brace.end()
    return end


def _definition(definer: str, stack: list[Token]) -> tuple[str, Macro]:
    def texts(tokens: list[Token]) -> tuple[str, ...]:
        return tuple(token.text for token in tokens)

    take_if(stack, "*")
    name = spell(take_argument(stack)).strip()
    if definer == r"\let":
        take_if(stack, "=")
        return name, Macro(texts(take_argument(stack)))
    if definer == r"\DeclareMathOperator":
        return name, Macro((r"\operatorname", "{", *texts(take_argument(stack)), "}"))
    if definer == r"\DeclarePairedDelimiter":
        left, right = texts(take_argument(stack)), texts(take_argument(stack))
        return name, Macro((r"\left", *left, "#", "1", r"\right", *right), 1)
    arity, default = 0, None
    if definer.endswith("def"):
        while stack and stack[-1].text != "{":
            arity += stack.pop().text == "#"
    elif take_if(stack, "["):
        count = spell(take_until(stack, "]")).strip()
        arity = int(count) if count in tuple("123456789") else 0
        default = texts(take_until(stack, "]")) if take_if(stack, "[") else None
    return name, Macro(texts(take_argument(stack)), arity, default)


def expand(tokens: list[Token], macros: Macros) -> list[Token]:
    """Expand every macro. Tokens from a macro's body take the span of its call."""
    if not any(token.text in macros for token in tokens):
        return tokens
    stack, done, expansions = tokens[::-1], [], 0
    while stack:
        token = stack.pop()
        macro = macros.get(token.text)
        if token.text == r"\ifx" and expansions:
            stack += _chosen_branch(stack)[::-1]
            continue
        if macro is None:
            done.append(token)
            continue
        expansions += 1
        if expansions > limits.MACRO_EXPANSIONS or len(stack) > limits.FORMULA_TOKENS:
            raise LimitError(
                f"{token.text} passes the limit of {limits.MACRO_EXPANSIONS:,} macro expansions "
                f"or {limits.FORMULA_TOKENS:,} tokens in a formula"
            )
        stack += _instantiate(macro, token, stack)[::-1]
    return done


def _chosen_branch(stack: list[Token]) -> list[Token]:
    """`\\ifx` compares the next two tokens."""
    is_same = spell(take_argument(stack)) == spell(take_argument(stack))
    branches: list[list[Token]] = [[]]
    depth = 0
    while stack and (depth or stack[-1].text != r"\fi"):
        token = stack.pop()
        depth += (token.text == r"\ifx") - (token.text == r"\fi")
        if token.text == r"\else" and not depth:
            branches.append([])
        else:
            branches[-1].append(token)
    del stack[-1:]
    return branches[0] if is_same else branches[1] if branches[1:] else []


def _instantiate(macro: Macro, name: Token, stack: list[Token]) -> list[Token]:
    arguments = []
    if macro.default is not None:
        default = [Token(text, name.start, name.end) for text in macro.default]
        arguments.append(take_until(stack, "]") if take_if(stack, "[") else default)
    elif macro.arity and spell(stack[-2:]) == "{*":
        stack.pop()
    while len(arguments) < macro.arity:
        arguments.append(take_argument(stack))
    end = max(name.end, stack[-1].start) if stack and macro.arity else name.end
    result: list[Token] = []
    after_hash = False
    for text in macro.body:
        if after_hash and text[0] in "123456789"[: macro.arity]:
            result += arguments[int(text[0]) - 1]
        elif text != "#":
            result.append(Token(text, name.start, end))
        after_hash = text == "#"
    return result
