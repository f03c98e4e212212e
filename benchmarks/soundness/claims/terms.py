"""Formulas as trees, tidied just enough to print as a person would write them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Term:
    op: str
    args: tuple[Term, ...] = ()
    name: str = ""  # of a symbol, a sequence, or the variable that an operator binds
    number: int = 0

    def __add__(self, other: Term | int) -> Term:
        return add(self, other)

    def __radd__(self, other: int) -> Term:
        return add(other, self)

    def __sub__(self, other: Term | int) -> Term:
        return add(self, -other)

    def __rsub__(self, other: int) -> Term:
        return add(other, -self)

    def __mul__(self, other: Term | int) -> Term:
        return multiply(self, other)

    def __rmul__(self, other: int) -> Term:
        return multiply(other, self)

    def __truediv__(self, other: Term | int) -> Term:
        return self if self == ZERO else apply("div", self, other)

    def __rtruediv__(self, other: int) -> Term:
        return apply("div", other, self)

    def __pow__(self, other: Term | int) -> Term:
        return self if lift(other) == ONE else apply("pow", self, other)

    def __neg__(self) -> Term:
        if self.op == "neg":
            return self.args[0]
        return self if self == ZERO else Term("neg", (self,))

    @property
    def T(self) -> Term:
        return apply("transpose", self)


ZERO, ONE = Term("number"), Term("number", number=1)


def lift(value: Term | int) -> Term:
    if isinstance(value, Term):
        return value
    return Term("number", number=value) if value >= 0 else -lift(-value)


def symbols(names: str) -> list[Term]:
    return [Term("symbol", name=name) for name in names.split()]


def apply(op: str, *args: Term | int, name: str = "") -> Term:
    return Term(op, tuple(map(lift, args)), name)


def add(*terms: Term | int) -> Term:
    parts, constant = [], 0
    for term in map(lift, terms):
        for part in term.args if term.op == "add" else (term,):
            if part.op == "number":
                constant += part.number
            elif part.op == "neg" and part.args[0].op == "number":
                constant -= part.args[0].number
            else:
                parts.append(part)
    if constant or not parts:
        parts.append(lift(constant))
    return parts[0] if len(parts) == 1 else Term("add", tuple(parts))


def multiply(*terms: Term | int) -> Term:
    """Numbers and signs move to the front; other factors keep their order, as matrices need."""
    parts, constant = [], 1
    for term in map(lift, terms):
        if term.op == "neg":
            term, constant = term.args[0], -constant
        for part in term.args if term.op == "mul" else (term,):
            if part.op == "number":
                constant *= part.number
            else:
                parts.append(part)
    if not constant or not parts:
        return lift(constant)
    if abs(constant) != 1:
        parts.insert(0, lift(abs(constant)))
    product = parts[0] if len(parts) == 1 else Term("mul", tuple(parts))
    return product if constant > 0 else -product


def rebuild(term: Term, args: list[Term]) -> Term:
    """The same operator on new arguments, tidied again."""
    match term.op:
        case "add":
            return add(*args)
        case "mul":
            return multiply(*args)
        case "neg":
            return -args[0]
        case "pow":
            return args[0] ** args[1]
    return Term(term.op, tuple(args), term.name, term.number)


def substitute(term: Term, old: Term, new: Term | int) -> Term:
    if term == old:
        return lift(new)
    return rebuild(term, [substitute(arg, old, new) for arg in term.args])


def walk(term: Term, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Term]]:
    yield path, term
    for position, arg in enumerate(term.args):
        yield from walk(arg, (*path, position))


def replace(term: Term, path: tuple[int, ...], new: Term) -> Term:
    if not path:
        return new
    args = list(term.args)
    args[path[0]] = replace(args[path[0]], path[1:], new)
    return rebuild(term, args)
