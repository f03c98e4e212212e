"""Small pieces of wording that derivations and reports share."""

import re
from collections.abc import Mapping

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def one_line(text: str) -> str:
    """With a space for each control character, so that no terminal or log obeys one."""
    return _CONTROL.sub(" ", text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def tally(counts: Mapping[str, int]) -> str:
    """Such as "3 steps: 2 proved, 1 given"."""
    verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items())
    return f"{counted(sum(counts.values()), 'step')}: {verdicts}"
