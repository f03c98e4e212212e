"""How a line of argument comes to nothing."""

from derive.errors import LimitError
from derive.kernel.verdict import Unsupported
from derive.meaning.shapes import ShapeError
from derive.solver.derivation import Part, say


class Stuck(Exception):
    """A strategy cannot go on. It carries the reason, in words for the reader."""

    def __init__(self, template: str, *parts: Part) -> None:
        super().__init__(template)
        self.reason = say(template, *parts)


class PastLimit(Stuck):
    """The work has grown past a limit."""


FAILURES = (Stuck, Unsupported, LimitError, ShapeError)


def as_stuck(failure: Exception) -> Stuck:
    if isinstance(failure, Stuck):
        return failure
    if isinstance(failure, LimitError):
        return PastLimit("{}", str(failure))
    return Stuck(
        "we have no rule for {}" if isinstance(failure, Unsupported) else "{}", str(failure)
    )
