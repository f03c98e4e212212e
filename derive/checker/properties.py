"""The shapes and facts that words such as "symmetric" stand for."""

from collections.abc import Callable, Iterator
from itertools import combinations

from derive.checker import phrases
from derive.checker.conventions import logistic
from derive.checker.scope import Scope
from derive.meaning.context import MATRIX, SCALAR, SQUARE, VECTOR, Shape
from derive.meaning.facts import full_rank, independent_draws, is_integer
from derive.meaning.names import IDENTITY
from derive.notation.tree import (
    ONE,
    ZERO,
    Kind,
    Node,
    joined,
    moment,
    mul,
    neg,
    power,
    rel,
    sym,
    transpose,
)

_FIRST_TWO: tuple[Kind, ...] = ("expect", "var")


def properties_in(words: str) -> set[str]:
    found = {
        name for name, pattern in phrases.PROPERTIES.items() if words and pattern.search(words)
    }
    return found - {"binary"} if "sign" in found else found


PAIRED: dict[str, Callable[[Node, Node], Node]] = {
    "mean": lambda x, value: rel(moment("expect", x), "=", value),
    "variance": lambda x, value: rel(moment("var", x), "=", value),
    "deviation": lambda x, value: rel(moment("var", x), "=", power(value, 2)),
    "independent of": lambda x, other: rel(x, r"\perp", other),
    "uncorrelated with": lambda x, other: rel(moment("cov", x, other), "=", ZERO),
}
SINGLE: dict[str, Callable[[Node], Node]] = {
    "symmetric": lambda x: rel(transpose(x), "=", x),
    "definite": lambda x: rel(x, r"\succ", ZERO),
    "semidefinite": lambda x: rel(x, r"\succeq", ZERO),
    "idempotent": lambda x: rel(mul(x, x), "=", x),
    "orthogonal": lambda x: rel(mul(transpose(x), x), "=", sym("I")),
    "positive": lambda x: rel(x, ">", ZERO),
    "skew": lambda x: rel(transpose(x), "=", neg(x)),
    "unit": lambda x: rel(mul(transpose(x), x), "=", ONE),
    "negative": lambda x: rel(x, "<", ZERO),
    "non-positive": lambda x: rel(x, r"\le", ZERO),
    "sign": lambda x: joined("or", (rel(x, "=", value) for value in (ONE, neg(ONE)))),
    "non-negative": lambda x: rel(x, r"\ge", ZERO),
    "non-zero": lambda x: rel(x, r"\ne", ZERO),
    "integer": is_integer,
    "binary": lambda x: joined("or", (rel(x, "=", value) for value in (ZERO, ONE))),
    "zero mean": lambda x: rel(moment("expect", x), "=", ZERO),
    "unit variance": lambda x: rel(moment("var", x), "=", ONE),
}
# The hint that the same words would give.
AS_HINT = {
    "definite": "symmetric", "semidefinite": "symmetric", "skew": "symmetric",
    "symmetric": "commute", "non-negative": "positive", "unit": "orthogonal", "sign": "binary",
}  # fmt: skip
_OF_MATRICES = ("skew", "symmetric", "definite", "semidefinite", "idempotent", "orthogonal")
_OF_NUMBERS = (
    "negative",
    "non-positive",
    "sign",
    "positive",
    "non-negative",
    "integer",
    "binary",
    "unit variance",
)


def give_kinds(subjects: list[Node], found: set[str], size: Shape | None, scope: Scope) -> None:
    shapes = {
        "square": SQUARE,
        "matrix": MATRIX,
        "row": ("1", "?"),
        "vector": VECTOR,
        "unit": VECTOR,
        "scalar": SCALAR,
    }
    shape = size or next((shape for name, shape in shapes.items() if name in found), None)
    if shape in (MATRIX, None) and found & {*_OF_MATRICES} - {"orthogonal", "symmetric"}:
        shape = SQUARE
    for name in (
        s.text
        for s in subjects
        if s.kind in ("sym", "idx") and not (shape and IDENTITY.fullmatch(s.text))
    ):
        known = scope.context.shapes.get(name)
        if shape and (
            size or known is None or [s == "1" for s in known] != [s == "1" for s in shape]
        ):
            scope.declare(name, shape)
        if found & {"random", "zero mean", "uncorrelated", "identical"}:
            scope.make_random(name)
        elif "constant" in found:
            scope.make_constant(name)
        if "rectangular" in found or (size and "1" not in size and size[0] != size[1]):
            scope.rectangular.add(name)
        if "distributed" in found:
            scope.obscure.add(name)
        if "function" in found and name not in scope.context.functions and not shape:
            scope.make_function(name, ())
        elif found & {"constant", "scalar", "positive", "integer"}:
            scope.make_plain(name)
        if "any sign" in found and not found & {"positive", "non-negative"}:
            scope.hints.add("any sign")


def facts_about(subject: Node, found: set[str], scope: Scope) -> Iterator[Node]:
    is_named = subject.kind in ("sym", "idx")
    shape = scope.context.shapes.get(subject.text, SCALAR)
    if (
        "symmetric" in found
        and is_named
        and subject.text not in scope.context.shapes
        and "random" not in found
    ):
        shape = scope.guessed_shapes.get(
            subject.text, SQUARE if "function" not in found else SCALAR
        )
    for name, fact in SINGLE.items():
        is_apt = (
            "1" not in shape if name in _OF_MATRICES else shape == SCALAR or name not in _OF_NUMBERS
        )
        if (
            name in found
            and "function" not in found
            and (is_apt if is_named else name in ("positive", "definite"))
        ):
            yield fact(subject)
    if "logistic" in found and subject.kind in ("sym", "call") and (law := logistic(subject)):
        yield law
    if "full rank" in found and is_named:
        yield full_rank(subject, scope.context)


def facts_between(subjects: list[Node], others: list[Node], found: set[str]) -> Iterator[Node]:
    named = [s for s in (*others, *subjects) if s.kind in ("sym", "idx")]
    pairs = [(a, b) for a, b in combinations(named, 2) if b in subjects and a.text != b.text]
    if "independent" in found:
        yield from (rel(a, r"\perp", b) for a, b in pairs)
        for family in (s for s in subjects if s.kind == "idx"):
            yield from independent_draws(family, "identical" in found)
    if "uncorrelated" in found:
        yield from (PAIRED["uncorrelated with"](a, b) for a, b in pairs)
    if "identical" in found:
        for a, b in pairs[:3]:
            yield from (rel(moment(kind, b), "=", moment(kind, a)) for kind in _FIRST_TWO)
