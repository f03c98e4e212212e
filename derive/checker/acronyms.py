"""Take MC or SSB for one name where the page gives it a value, and not for a product."""

from collections.abc import Iterator

from derive.checker.scope import Scope
from derive.notation.tokens import Token

_BEFORE_A_SIDE = ("\\\\", ",", ";", ":", "&", r"\quad", r"\implies", r"\iff", r"\text")
_LONGEST = 5


def with_acronyms(tokens: list[Token], scope: Scope) -> list[Token]:
    """A run of capitals is a product if each of its letters also stands for something alone."""
    runs = {run: "".join(token.text for token in tokens[run[0] : run[1]]) for run in _runs(tokens)}
    words = scope.acronyms | {word for run, word in runs.items() if _is_left_side(tokens, *run)}
    runs = {run: word for run, word in runs.items() if word in words}
    taken = {k for run in runs for k in range(*run)}
    alone = {token.text for k, token in enumerate(tokens) if k not in taken} if runs else set()
    merged = tokens
    for (start, end), word in reversed(runs.items()):
        if not all(letter in alone or letter in scope.seen for letter in word):
            scope.acronyms.add(word)
            name = Token(rf"\mathrm{{{word}}}", tokens[start].start, tokens[end - 1].end)
            merged = [*merged[:start], name, *merged[end:]]
    return merged


def _runs(tokens: list[Token]) -> Iterator[tuple[int, int]]:
    """Where capitals touch."""
    capitals = {k for k, t in enumerate(tokens) if len(t.text) == 1 and t.text.isupper()}
    touching = {k for k in capitals if k - 1 in capitals and tokens[k - 1].end == tokens[k].start}
    for start in sorted({k - 1 for k in touching} - touching):
        end = next(k for k in range(start + 1, len(tokens) + 1) if k not in touching)
        if end - start <= _LONGEST and not (start and tokens[start - 1].text in "^_"):
            yield start, end


def _is_left_side(tokens: list[Token], start: int, end: int) -> bool:
    after = [token.text for token in tokens[end : end + 8] if token.text != "&"]
    if after[:1] == ["_"]:
        after = after[after.index("}") + 1 if after[1:2] == ["{"] and "}" in after else 2 :]
    return after[:1] == ["="] and (not start or tokens[start - 1].text in _BEFORE_A_SIDE)
