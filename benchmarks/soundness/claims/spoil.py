"""Small edits that imitate slips. An edit may leave a claim true; the caller checks."""

from collections.abc import Callable, Iterator
from random import Random

from .terms import Term, add, lift, multiply, rebuild, replace, walk

Edit = Callable[[Term, Random], Term | None]


def sign(term: Term, rng: Random) -> Term | None:
    if term.op == "add":
        position = rng.randrange(len(term.args))
        return replace(term, (position,), -term.args[position])
    return -term if term.op == "neg" else None


def factor(term: Term, rng: Random) -> Term | None:
    if term.op == "mul":
        dropped = rng.randrange(len(term.args))
        return multiply(*term.args[:dropped], *term.args[dropped + 1 :])
    if term.op in ("div", "sum", "E", "cov", "log", "trace"):
        return 2 * term
    return lift(term.number + 1) if term.op == "number" else None


def power(term: Term, rng: Random) -> Term | None:
    if term.op != "pow":
        return None
    base, exponent = term.args
    return base if rng.random() < 0.4 or exponent == lift(-1) else base ** (exponent + 1)


def index(term: Term, rng: Random) -> Term | None:
    if term.op not in ("entry", "sum", "prod"):
        return None
    position = 0 if term.op == "entry" else rng.randrange(2)
    return replace(term, (position,), term.args[position] + rng.choice((-1, 1)))


def bracket(term: Term, rng: Random) -> Term | None:
    """Close a bracket too early, or open it too late."""
    if term.op == "pow" and term.args[0].op == "add":
        *first, last = term.args[0].args
        return add(*first, last ** term.args[1])
    if term.op in ("mul", "neg", "log", "sum") and term.args[-1].op == "add":
        first_term, *rest = term.args[-1].args
        return add(rebuild(term, [*term.args[:-1], first_term]), *rest)
    return None


def order(term: Term, rng: Random) -> Term | None:
    return rebuild(term, list(term.args[::-1])) if term.op in ("mul", "div") else None


def transpose(term: Term, rng: Random) -> Term | None:
    return term.args[0] if term.op == "transpose" else None


EDITS: list[Edit] = [sign, factor, power, index, bracket, order, transpose]


def spoilings(term: Term, rng: Random) -> Iterator[tuple[str, Term]]:
    """One spoiled copy for each kind of edit that applies, in random order."""
    places = list(walk(term))
    rng.shuffle(places)
    for edit in rng.sample(EDITS, len(EDITS)):
        for path, part in places:
            if (edited := edit(part, rng)) is not None:
                yield edit.__name__, replace(term, path, edited)
                break
