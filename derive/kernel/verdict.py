"""What the kernel says about a claim."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from derive.notation.tree import Node, unique

Status = Literal["proved", "tested", "wrong", "given", "undecided", "unread"]
_WORST_FIRST = ("wrong", "unread", "undecided", "tested", "proved", "given")


class Unsupported(Exception):
    """One of the two interpretations has no rule for part of a claim."""


class Counterexample(NamedTuple):
    values: dict[str, str]
    sides: tuple[str, ...]


@dataclass(frozen=True)
class Verdict:
    status: Status
    conditions: tuple[Node, ...] = ()
    note: str = ""
    # Set when some instance separates the sides, even one that is only a model of an integral.
    # Shrinking it costs time, so that is done on request.
    counterexample: Callable[[], Counterexample] | None = field(default=None, compare=False)

    @property
    def confirmed(self) -> bool:
        return self.status in ("proved", "tested")


def weakest(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on several claims together."""
    found = list(verdicts)
    worst = min(found, key=lambda verdict: _WORST_FIRST.index(verdict.status))
    if not worst.confirmed:
        return worst
    return Verdict(worst.status, tuple(unique(c for verdict in found for c in verdict.conditions)))
