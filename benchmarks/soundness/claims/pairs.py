"""Draw an identity, spoil it, and label both claims by evaluating them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from random import Random

from .areas import AREAS
from .evaluate import EQUAL, UNEQUAL, Point, Value, evaluate, gap
from .identity import Identity, Sampler, Setting
from .latex import choose_style, latex
from .scalars import Undefined
from .spoil import spoilings
from .terms import Term

POINTS, DRAWS = 3, 8
TRAP_SHARE = 0.8

Trial = tuple[Point, Value]  # a point, and the left side's value there


@dataclass(frozen=True)
class Claim:
    area: str
    text: str
    true: bool
    kind: str  # the rule behind a true claim, or how a false one was spoiled


def pair(seed: int, number: int) -> tuple[Claim, Claim]:
    """A true claim and its false twin. They depend on nothing but the two arguments."""
    rng = Random(f"{seed}:{number}")
    area = list(AREAS)[number % len(AREAS)]
    while True:
        rule = rng.choice(AREAS[area])
        identity = rule(rng)
        if twin := label(identity, rng):
            break
    style = choose_style(rng)

    def document(setting: Setting, right: Term) -> str:
        formula = f"{latex(identity.left, style)} = {latex(right, style)}"
        return f"{setting.sentence} Then\n\n$$\n{formula}\n$$\n"

    kind, setting, right = twin
    return (
        Claim(area, document(identity.setting, identity.right), True, rule.__name__),
        Claim(area, document(setting, right), False, kind),
    )


def label(identity: Identity, rng: Random) -> tuple[str, Setting, Term] | None:
    """Confirm the identity and find a twin that fails; None if either cannot be done."""
    left, trap = identity.left, identity.trap
    known = trials(left, identity.setting.sample, rng)
    found = list(gaps(known, identity.right))
    if len(found) < POINTS or left == identity.right:
        return None
    if max(found) > EQUAL:
        raise AssertionError(f"a rule gave a false identity: {identity}")
    if trap and rng.random() < TRAP_SHARE:
        mild = gaps(trials(left, trap.mild, rng, count=1), trap.right)
        hidden = max(mild, default=1) <= EQUAL
        if hidden and fails(trials(left, trap.setting.sample, rng), trap.right):
            return trap.kind, trap.setting, trap.right
    for kind, right in spoilings(identity.right, rng):
        if fails(known, right):
            return kind, identity.setting, right
    return None


def trials(left: Term, sample: Sampler, rng: Random, count: int = POINTS) -> list[Trial]:
    def defined() -> Iterator[Trial]:
        for _ in range(DRAWS):
            point = sample(rng)
            with suppress(Undefined):
                yield point, evaluate(left, point)

    return list(islice(defined(), count))


def gaps(known: list[Trial], right: Term) -> Iterator[float]:
    """A point counts only if both sides are defined there."""
    for point, value in known:
        with suppress(Undefined):
            yield gap(value, evaluate(right, point))


def fails(known: list[Trial], right: Term) -> bool:
    return any(size > UNEQUAL for size in gaps(known, right))
