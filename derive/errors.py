"""The errors that users see."""

from collections.abc import Iterable


class DeriveError(Exception):
    """Input that cannot be used. The message gives the place, the cause and a likely fix."""


class NotationError(DeriveError):
    """A formula that cannot be read, with the offsets of the part at fault."""

    def __init__(self, message: str, span: tuple[int, int] | None) -> None:
        super().__init__(message)
        self.span = span


class LimitError(DeriveError):
    """Work past one of the limits in `derive.limits`."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest choice, or nothing if none is close."""
    from difflib import get_close_matches

    closest = get_close_matches(word, list(choices), n=1)
    return f" Did you mean {closest[0]}?" if closest else ""
