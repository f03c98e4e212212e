"""What a rule returns: an identity, the context it holds in, and perhaps a subtle twin."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from .evaluate import Point
from .terms import Term

Sampler = Callable[[Random], Point]


@dataclass(frozen=True)
class Setting:
    """A sentence of context, and a way to draw points at which it holds."""

    sentence: str
    sample: Sampler


@dataclass(frozen=True)
class Trap:
    """A right side that is false in `setting`, yet true at the points that `mild` draws."""

    kind: str
    right: Term
    setting: Setting
    mild: Sampler


@dataclass(frozen=True)
class Identity:
    setting: Setting
    left: Term
    right: Term
    trap: Trap | None = None


Rule = Callable[[Random], Identity]
