"""One concrete instance: a value for each symbol, drawn when it is first needed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from random import Random
from typing import Any, Literal, NamedTuple

from derive import limits
from derive.errors import LimitError
from derive.kernel.concrete.numbers import Undefined, Value, compare, exactly
from derive.kernel.setting import MIRRORED, ORDER, Setting
from derive.notation.tree import Node, rational

# A symbol's name, its indices and, if it is random, which of its values this is.
Cell = tuple[str, tuple[Any, ...], Any]


_INSTANCES_OF_WORK = 4


# Floating point is for a quick look. Only with quadrature is an integral really evaluated.
Arithmetic = Literal["exact", "float", "quadrature"]


class Style(NamedTuple):
    """A way of drawing numbers. Claims fail in different corners, so we try several."""

    draw: Callable[[Random], Value]
    counts: tuple[int, ...]
    outcomes: int = 4
    diagonal: int = 0  # Added there, it keeps a determinant positive and an inverse tame.


def _signed(random: Random, value: Value) -> Value:
    return value if random.random() < 0.5 else -value


def _ratio(random: Random, tops: int, bottom: int) -> Value:
    return exactly(Fraction(1 + int(random.random() * tops), bottom))


WHOLE = Style(lambda r: _signed(r, 2 + int(r.random() * 18)), (3, 2, 3))
POSITIVE = Style(lambda r: 2 + int(r.random() * 11), (2, 3, 4), diagonal=20)
UNIT = Style(lambda r: _ratio(r, 16, 17), (2, 3))
BROKEN = Style(lambda r: _signed(r, _ratio(r, 24, 7)), (1, 5, 6, 7), 6)
SPREAD = Style(lambda r: _ratio(r, 40, 1) if r.random() < 0.5 else _ratio(r, 10, 11), (4, 6, 8))
WIDE = Style(lambda r: _signed(r, _ratio(r, 30, 3) * 10 ** r.randrange(4)), (1, 2, 9, 12))
TINY = Style(lambda r: _signed(r, _ratio(r, 9, 10 ** r.randrange(1, 5))), (2, 5))
MILD = Style(lambda r: _ratio(r, 14, 7) + Fraction(8, 7), (2, 3))
NEAR_ONE = Style(lambda r: 0.4 + 1.3 * r.random(), (3,), diagonal=2)
EITHER_SIGN = Style(lambda r: _signed(r, 0.3 + 2 * r.random()), (2, 3))
BELOW_ONE = Style(lambda r: 0.1 + 0.8 * r.random(), (2, 3))
SMALLEST = Style(lambda r: r.choice((1, 2, 2, 3)), (2,), 2)
SMALL = Style(lambda r: r.choice((-2, -1, 0, 1, 2, 3, 4)), (2, 3), 3)
HALVES = Style(lambda r: Fraction(r.choice((1, 2, 3)), 4), (2, 3))


@dataclass(frozen=True)
class Data:
    """The user's values: numbers, matrices, and columns for families and random variables."""

    values: Mapping[str, Value] = field(default_factory=dict)
    first_index: Mapping[str, int] = field(default_factory=dict)
    outcomes: int = 0


class Missing(Exception):
    """The data give no value for a symbol."""


class Instance:
    def __init__(
        self,
        setting: Setting,
        style: Style,
        seed: int,
        evaluate: Callable[[Instance, Node], Value],
        arithmetic: Arithmetic = "exact",
        data: Data | None = None,
    ) -> None:
        self.setting, self.style, self.seed, self.data = setting, style, seed, data
        self.arithmetic, self.rough = arithmetic, arithmetic != "exact"
        self.random = Random(seed)
        self.cells: dict[Cell, Value] = {}
        self.hidden: dict[Any, Any] = {}
        self.memo: dict[Any, Value] = {}
        self.is_model = False  # Whether an integral was replaced by a sum over a few points.
        self.is_approximate = False  # Whether its facts were solved numerically.
        self.equations = setting.equations  # What fitting is to make true.
        self.work = 0
        self._evaluate = evaluate
        self._drawing: set[str] = set()

    def spend(self, work: int) -> None:
        self.work += work
        setting = self.setting
        setting.evaluated += work
        most = limits.EVALUATION_WORK * setting.effort
        if (
            self.work > most or setting.evaluated > _INSTANCES_OF_WORK * most
        ) and self.data is None:
            raise LimitError(
                f"evaluating passes the limit of {limits.EVALUATION_WORK:,} operations"
            )

    def cell(self, key: Cell) -> Value:
        value = self.cells.get(key)
        if value is None:
            if self.data is not None:
                raise Missing(key[0])
            value = self._draw(key[0]) + self._lift(key)
            is_whole = key[0] in self.setting.integers
            self.cells[key] = value = float(value) if self.rough and not is_whole else value
        return value

    def dimension(self, name: str) -> int:
        name = self.setting.shapes.dimension(name)
        if name.isdigit() and int(name) > 12 and self.data is None:
            raise LimitError("a matrix passes the limit of 12 rows or columns for evaluation")
        size = int(name) if name.isdigit() else int(self.cell((name, (), None)))
        if size < 1:
            raise Undefined
        return size

    def _draw(self, name: str) -> Value:
        setting, random = self.setting, self.random
        for choice in setting.choices:
            if all(part.text == "=" and part.args[0].text == name for part in choice.args):
                return self._evaluate(self, random.choice(choice.args).args[1])
        is_count = name in setting.counts or name.startswith("?")
        is_whole = is_count or name in setting.integers
        if is_count:
            value = self._count()
        elif name in setting.indices:
            counts = [count for count in self._plain_counts if count not in self._drawing]
            self._drawing.add(name)
            value = random.randint(1, min(map(self.dimension, counts), default=3))
            self._drawing.discard(name)
        elif is_whole:
            value = random.randint(0 if name in setting.naturals else -3, 7)
        else:
            value = self.style.draw(random)
        return self._within_bounds(name, value, is_whole) if name in self._bounds else value

    def _lift(self, key: Cell) -> int:
        """A large diagonal makes it likely that a sum such as A + A' is definite."""
        if len(key[1]) == 2 and key[1][0] == key[1][1]:
            for fact in self.setting.definite:
                terms = fact.args[0].args if fact.args[0].kind == "add" else ()
                if any(self.setting.entries.get(term.text) == key[0] for term in terms):
                    return 40 if "succ" in fact.text else -40
            if key[0] in self.setting.entries.values() and key[0] not in self._bounds:
                return self.style.diagonal
        return 0

    @cached_property
    def _plain_counts(self) -> list[str]:
        return sorted(name for name in self.setting.counts if "#" not in name)

    def _count(self) -> int:
        """Matrices stay small and have distinct sizes, and so do families of independent draws."""
        setting = self.setting
        if setting.shapes.assigned:
            used = [value for (name, _, _), value in self.cells.items() if name in setting.counts]
            return self.random.choice([size for size in (2, 3) if size not in used] or [2, 3, 4])
        count = max(self.random.choice(self.style.counts), setting.least_count)
        is_costly = setting.independent or len(setting.ranges) > 2
        return min(count, 3) if is_costly else min(count, 7) if len(setting.ranges) > 1 else count

    @cached_property
    def _bounds(self) -> dict[str, list[tuple[str, Node]]]:
        bounds: dict[str, list[tuple[str, Node]]] = {}
        for fact in (*self.setting.inequalities, *self.setting.domain):
            if fact.text in ORDER:
                left, right = fact.args
                for subject, sign, bound in (
                    (left, fact.text, right),
                    (right, MIRRORED[fact.text], left),
                ):
                    if subject.kind in ("sym", "idx") and not bound.has("idx"):
                        bounds.setdefault(subject.text, []).append((sign, bound))
        return bounds

    def _within_bounds(self, name: str, value: Value, is_whole: bool) -> Value:
        low: Value = None
        high: Value = None
        if name in self._drawing:
            return value
        self._drawing.add(name)
        for sign, bound in self._bounds[name]:
            if bound.names & self._drawing:
                continue
            number = rational(bound) if not bound.names else None
            limit: Value = self._evaluate(self, bound) if number is None else exactly(number)
            step = int(is_whole and sign in "<>")
            if sign in (">", r"\ge"):
                low = limit + step if low is None or compare(limit + step, low) > 0 else low
            else:
                high = limit - step if high is None or compare(limit - step, high) < 0 else high
        self._drawing.discard(name)
        if (low is None or compare(value, low) > -is_whole) and (
            high is None or compare(value, high) < is_whole
        ):
            return value
        if low is None or high is None:
            size = abs(value) or 1
            return low + size if high is None else high + -size
        if compare(low, high) > 0:
            raise Undefined
        if is_whole:
            return self.random.randint(int(low), int(high))
        parts = 4 if self.style in (SMALLEST, SMALL, HALVES) else 19
        return low + (high + -low) * Fraction(self.random.randrange(1, parts), parts)

    @cached_property
    def sources(self) -> dict[str, tuple[int, ...]]:
        """Each variable's sources of chance: one for each largest group that may depend."""
        setting = self.setting
        trees = (setting.claim, *setting.equations)
        names = sorted(setting.random & frozenset[str]().union(*(tree.names for tree in trees)))
        groups = [frozenset(names)]
        for pair in map(frozenset, combinations(names, 2)):
            if pair in setting.independent:
                split = [g - {name} if pair <= g else g for g in groups for name in sorted(pair)]
                groups = [g for g in dict.fromkeys(split) if not any(g < other for other in split)]
        return {name: tuple(k for k, group in enumerate(groups) if name in group) for name in names}

    @cached_property
    def conditioned_on(self) -> set[str]:
        trees = (self.setting.claim, *self.setting.equations)
        nodes = [
            node for tree in trees for node in tree.walk() if node.kind in ("expect", "var", "cov")
        ]
        return {name for node in nodes for name in node.args[-1].names}
