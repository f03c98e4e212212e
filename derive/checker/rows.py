"""Undo a display's layout: brackets across rows, idle braces, and tables used for aligning."""

from derive.notation import vocabulary as known
from derive.notation.tidy import PROSE, is_letter
from derive.notation.tokens import Token

_ROW = "\\\\"
_BARS = (r"\lvert", r"\rvert")
_TAKES_ARGUMENT = frozenset({"^", "_", "}", "]", r"\frac", r"\binom", r"\sqrt", *known.ACCENTS})
_CHANGES = (
    {opener: 1 for opener in (*known.OPENERS, r"\begin") if opener not in _BARS}
    | {closer: -1 for closer in (*known.CLOSERS, r"\end") if closer not in _BARS}
)  # fmt: skip
# Marks a bracket that we supplied, since a step that needed one is never called wrong.
SUPPLIED = "supplied"


def depth_change(token: Token) -> int:
    return _CHANGES.get(token.text, 0)


def flattened(tokens: list[Token]) -> tuple[list[Token], bool]:
    """The tokens with balanced brackets, and whether they were a system of equations."""
    texts = [token.text for token in tokens]
    in_system = False
    if r"\begin" in texts:
        tokens, in_system = _without_layout_table(_with_cases(tokens))
    if "," in texts:
        tokens = _with_thousands(tokens)
    if r"\Delta" in texts:
        tokens = _with_changes(tokens)
    return _balanced(_without_idle_braces(tokens) if "{" in texts else tokens), in_system


def _with_cases(tokens: list[Token]) -> list[Token]:
    """A lone brace before a table makes it a list of cases."""
    texts = [token.text for token in tokens]
    if texts.count(r"\{") <= texts.count(r"\}"):
        return tokens
    kept: list[Token] = []
    for token in tokens:
        if token.text == r"\begin" and kept and kept[-1].text == r"\{":
            kept[-1] = token._replace(style="cases")
        else:
            kept.append(token)
    return kept


def _without_layout_table(tokens: list[Token]) -> tuple[list[Token], bool]:
    """A table that stands alone and holds signs only lays out equations."""
    texts = [token.text for token in tokens]
    start = texts.index(r"\begin")
    is_alone = start == 0 or texts[start - 1] in (_ROW, "&", r"\quad", ":", *known.CONNECTIVES)
    depth = 0
    for end in range(start, len(texts)):
        depth += (texts[end] == r"\begin") - (texts[end] == r"\end")
        if not depth:
            break
    if not is_alone or not _has_outer_sign(texts[start + 1 : end]):
        return tokens, False
    kept = [*tokens[:start], *tokens[start + 1 : end], *tokens[end + 1 :]]
    return kept, "cases" in tokens[start].style


def _with_thousands(tokens: list[Token]) -> list[Token]:
    kept: list[Token] = []
    for token in tokens:
        is_group = len(token.text.partition(".")[0]) == 3 and token.text[0].isdigit()
        if is_group and kept[1:] and kept[-1].text == "," and kept[-2].text.isdigit():
            head = kept[-2]
            if head.end + 1 == token.start and head.text[0] != "0":
                kept[-2:] = [Token(head.text + token.text, head.start, token.end)]
                continue
        kept.append(token)
    return kept


def _with_changes(tokens: list[Token]) -> list[Token]:
    """Δx is one name. As a product it would cancel in Δy/Δx."""
    kept: list[Token] = []
    for k, token in enumerate(tokens):
        is_script = k > 1 and tokens[k - 2].text in ("_", "^")
        if kept and kept[-1].text == r"\Delta" and is_letter(token.text) and not is_script:
            kept[-1] = Token(rf"\Delta{{{token.text}}}", kept[-1].start, token.end)
        else:
            kept.append(token)
    return kept


def _without_idle_braces(tokens: list[Token]) -> list[Token]:
    """Braces that are no argument only group for TeX: `{}` and `{\\color{red} + 9}`."""
    dropped: set[int] = set()
    opened: list[int] = []
    for k, token in enumerate(tokens):
        if token.text == "{":
            opened.append(k)
        elif token.text == "}" and opened:
            start = opened.pop()
            before = tokens[start - 1].text if start else ""
            inner = [t.text for t in tokens[start + 1 : k][:200]]
            if before in _TAKES_ARGUMENT and (before not in "}]" or inner):
                continue
            is_idle = not inner or inner[0] in ("+", "-") and before not in ("", "=")
            if is_idle or (not opened and _has_outer_sign(inner)):
                dropped |= {start, k}
    return [token for k, token in enumerate(tokens) if k not in dropped] if dropped else tokens


def _has_outer_sign(texts: list[str]) -> bool:
    depth = 0
    for text in texts:
        depth += _CHANGES.get(text, 0)
        if not depth and text in known.STEP_SIGNS:
            return True
    return False


def _balanced(tokens: list[Token]) -> list[Token]:
    """Close what a row leaves open before the next sign, and drop layout inside brackets."""
    kept: list[Token] = []
    opened: list[Token] = []
    is_balanced = sum(map(depth_change, tokens)) == 0

    def close_all() -> None:
        while opened:
            end, opener = kept[-1].end, opened.pop().text
            kept.append(Token(known.OPENERS.get(opener, r"\end"), end, end, SUPPLIED))

    for k, token in enumerate(tokens):
        text, change = token.text, depth_change(token)
        if change > 0:
            opened.append(token)
        elif change < 0 and opened:
            opened.pop()
        elif change < 0:
            kept += [kept.pop()._replace(style=SUPPLIED)] if kept and kept[-1].text != PROSE else []
            continue
        elif opened and opened[-1].text != r"\begin":
            if text in known.STEP_SIGNS and (
                tokens[k - 1].text in ("&", _ROW) or not is_balanced and _never_closes(tokens, k)
            ):
                close_all()
            elif (
                text in ("&", _ROW)
                and opened[-1].text != "{"
                or text == "&"
                or text in (r"\cdot", r"\times", "+")
                and kept[-1].text == text
            ):
                continue
        kept.append(token)
    close_all()
    return kept


def _never_closes(tokens: list[Token], k: int) -> bool:
    depth = 0
    for token in tokens[k : k + 600]:
        depth += depth_change(token)
        if depth < 0:
            return False
    return True
