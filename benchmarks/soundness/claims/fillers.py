"""Random expressions to put into the slots of an identity."""

from collections.abc import Sequence
from random import Random

from .terms import Term, add, lift, multiply


def nonzero(rng: Random, largest: int = 5) -> int:
    return rng.choice((-1, 1)) * rng.randint(1, largest)


def coefficient(rng: Random, constants: Sequence[Term] = ()) -> Term:
    """Never 1, so that moving it is a real step."""
    if constants and rng.random() < 0.5:
        return rng.randint(1, 4) * rng.choice(constants)
    return lift(rng.randint(2, 9))


def combination(
    rng: Random, atoms: Sequence[Term], constants: Sequence[Term] = (), signed: bool = True
) -> Term:
    """One or two different atoms with coefficients."""
    parts = []
    for atom in rng.sample(atoms, rng.choice((1, 2, 2))):
        sign = -1 if signed and rng.random() < 0.3 else 1
        parts.append(multiply(sign, coefficient(rng, constants) if rng.random() < 0.7 else 1, atom))
    return add(*parts)
