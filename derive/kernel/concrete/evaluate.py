"""The value of a tree on an instance, straight from what each operation means."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any

from derive.kernel.concrete import matrices, numbers
from derive.kernel.concrete.columns import Column
from derive.kernel.concrete.functions import FUNCTIONS
from derive.kernel.concrete.infinite import limit_of, quadrature, series
from derive.kernel.concrete.instance import Cell, Instance, Missing
from derive.kernel.concrete.matrices import Matrix, entries, entrywise, matrix, rows_of
from derive.kernel.concrete.numbers import (
    Dual,
    Undefined,
    Value,
    function,
    plain,
    plus,
    power,
    rate_of,
    reciprocal,
)
from derive.kernel.verdict import Unsupported
from derive.meaning.context import SCALAR
from derive.notation.tree import INFINITY, Node, symbols

Place = tuple[str, tuple[Any, ...]]
# The outcome of each source of chance that has been settled so far.
World = dict[Any, Any]
_LONG = 200
_REMEMBERED = frozenset({"sum", "prod", "expect", "var", "cov", "inverse", "det", "int", "deriv"})


class _Unsettled(Exception):
    """Evaluation met a source of chance whose outcome the world does not give yet."""


def evaluate(instance: Instance, node: Node) -> Value:
    return Scope(instance, {}, None).value(node)


class Scope:
    """An instance with some variables bound, in one world."""

    __slots__ = ("bound", "instance", "is_root", "setting", "world")

    def __init__(self, instance: Instance, bound: dict[Place, Value], world: World | None) -> None:
        self.instance, self.bound, self.world = instance, bound, world
        self.setting = instance.setting
        self.is_root = not bound and world is None

    def binding(self, changes: dict[Place, Value]) -> Scope:
        self.instance.spend(5)
        return self.inner(self.bound | changes, self.world)

    def inner(self, bound: dict[Place, Value], world: World | None) -> Scope:
        return Scope(self.instance, bound, world)

    def value(self, node: Node) -> Value:
        kind = node.kind
        rule = _RULES.get(kind)
        if rule is None:
            raise Unsupported(f"a {kind} inside a formula")
        if not node.args or (not self.is_root and kind not in _REMEMBERED):
            return rule(self, node)
        key = node if self.is_root else self._memo_key(node)
        found = self.instance.memo.get(key)
        if found is None:
            found = self.instance.memo[key] = rule(self, node)
        return found

    def _memo_key(self, node: Node) -> Any:
        names, aliases = node.names, self.setting.entries
        used = tuple(p for p in self.bound.items() if p[0][0] in names or aliases)
        is_fixed = node.kind in ("expect", "var", "cov") and not node.args[-1].args
        if self.world is None or is_fixed or names.isdisjoint(self.setting.random):
            return (node, used) if used else node
        return node, used, tuple(self.world.items())

    # Symbols.

    def read(self, name: str, place: Place, indices: tuple[Any, ...]) -> Value:
        """One number: a symbol, a member of a family, or an entry of a matrix."""
        found = self.bound.get(place)
        if found is not None:
            return found
        instance, setting = self.instance, self.setting
        if instance.data is not None:
            return self._from_data(name, indices)
        if name not in setting.random:
            return instance.cell((place[0], place[1], None))
        family = indices if frozenset((name,)) in setting.independent else ()
        outcome = tuple(
            self._outcome((source, family)) for source in instance.sources.get(name, (0,))
        )
        if name in instance.conditioned_on:
            # Ties among its values keep conditioning from revealing everything.
            level = instance.hidden.setdefault(
                (name, outcome),
                instance.random.randrange(
                    instance.style.outcomes // 2 + (instance.style.outcomes < 4)
                ),
            )
            outcome = (level,)
        shared = place[1][len(indices) :] if name in setting.identical and family else place[1]
        key: Cell = (place[0], shared, outcome)
        return instance.cell(key)

    def _outcomes(self) -> int:
        instance = self.instance
        if instance.data is not None:
            return instance.data.outcomes
        return (
            min(instance.style.outcomes, 3) if self.setting.independent else instance.style.outcomes
        )

    def _outcome(self, source: Any) -> Any:
        if self.world is None:
            if self.instance.data is not None:
                raise Missing("an outcome")
            return self.instance.hidden.setdefault(
                source, self.instance.random.randrange(self._outcomes())
            )
        if source not in self.world:
            raise _Unsettled(source, self.world)
        return self.world[source]

    def _from_data(self, name: str, indices: tuple[Any, ...]) -> Value:
        data = self.instance.data
        if data is None or name not in data.values:
            raise Missing(name)
        value = data.values[name]
        if not isinstance(value, Column | list):
            return value
        position = (
            self._outcome(0)
            if name in self.setting.random
            else indices[0] + -data.first_index[name]
        )
        if isinstance(position, Column):
            if isinstance(value, list):
                members = zip(
                    *map(entries, value[position.values[0] : position.values[-1] + 1]), strict=True
                )
                return matrix([[Column.of([e.as_integer_ratio() for e in row])] for row in members])
            return Column(value.values[position.values[0] : position.values[-1] + 1], value.scale)
        if not 0 <= position < len(value):
            raise Missing(name)
        return value[position]

    def places(self, node: Node) -> list[list[Place]]:
        """Where a symbol's numbers are kept, row by row."""
        indices = tuple(plain(self.value(arg)) for arg in node.args)
        shape = self.setting.shapes.of_name(node.text)
        if shape == SCALAR:
            return [[(node.text, indices)]]
        rows, columns = (range(1, self.instance.dimension(size) + 1) for size in shape)
        family = self.setting.entries[node.text]
        if "1" in shape:
            return [[(family, (*indices, j * k)) for k in columns] for j in rows]
        return [[(family, (*indices, j, k)) for k in columns] for j in rows]

    def symbol(self, node: Node) -> Value:
        name, instance = node.text, self.instance
        indices = tuple(map(plain, map(self.value, node.args))) if node.args else ()
        if name in self.setting.shapes.assigned:
            return self._array(node, indices)
        # Most of all evaluating is reading plain numbers, so they are looked for first.
        found = None if self.is_root else self.bound.get((name, indices))
        if found is None:
            found = instance.cells.get((name, indices, None))
        return self.read(name, (name, indices), indices) if found is None else found

    def _array(self, node: Node, indices: tuple[Any, ...]) -> Value:
        name, memo = node.text, self.instance.memo
        family = self.setting.entries[name]
        if any(place[0] == family for place in self.bound):
            return self._entries(node, indices)
        world = self.world if name in self.setting.random else None
        key = (node, indices, world if world is None else tuple(world.items()))
        if key not in memo:
            memo[key] = self._entries(node, indices)
        return memo[key]

    def _entries(self, node: Node, indices: tuple[Any, ...]) -> Value:
        name = node.text
        if self.instance.data is not None and self.places(node)[0][0] not in self.bound:
            return self._from_data(name, indices)
        places = self.places(node)
        if name not in self.setting.symmetric:
            return matrix([[self.read(name, place, indices) for place in row] for row in places])
        return matrix(
            [[self._symmetric(name, place, indices, len(row)) for place in row] for row in places]
        )

    def _symmetric(self, name: str, place: Place, indices: tuple[Any, ...], size: int) -> Value:
        """An entry of a symmetric matrix. A definite one is made so by its large diagonal."""
        if place in self.bound:
            return self.bound[place]
        free = Scope(self.instance, {}, self.world)

        def entry(j: int, k: int) -> Value:
            return free.read(name, (place[0], (*indices, min(j, k), max(j, k))), indices)

        j, k = place[1][-2:]
        signs = [fact.text for fact in self.setting.definite if fact.args[0].text == name]
        if j != k or not signs:
            return entry(j, k)
        diagonal = plus(abs(plain(entry(j, m))) for m in range(1, size + 1))
        return diagonal if "succ" in signs[0] else -diagonal

    def call(self, node: Node) -> Value:
        """An unknown function is some smooth function, different for each name."""
        if node.text in ("[#]_{#}", "[#]_{#,#}") and isinstance(
            whole := self.value(node.args[0]), Matrix
        ):
            return _entry(whole, [plain(self.value(index)) for index in node.args[1:]])
        args = [entries(self.value(arg)) for arg in node.args]
        if self.instance.data is not None:
            raise Missing(node.text)
        self.instance.spend(8)
        if node.text not in self.setting.shapes.assigned:
            return self._smooth(node.text, (), args)
        rows, columns = map(self.instance.dimension, self.setting.shapes.of_name(node.text))
        return matrix(
            [[self._smooth(node.text, (j, k), args) for k in range(columns)] for j in range(rows)]
        )

    def _smooth(self, name: str, position: tuple[int, ...], args: list[list[Value]]) -> Value:
        instance = self.instance
        scale = instance.cell((name, position, None))
        if not args:
            return scale
        terms: list[Value] = []
        for k, values in enumerate([[1], *args]):
            weights = instance.hidden.setdefault((name, position, k), [])
            while len(weights) < len(values):
                weights.append(1 + int(9 * instance.random.random()))
            terms += map(operator.mul, weights, values)
        inner = plus(terms)
        square = inner * inner
        bump = (square + inner + 1) * reciprocal(square + (terms[0] + 9))
        # Nested calls would square the size of an exact fraction each time.
        if type(bump) is Fraction and bump.denominator.bit_length() > 200:
            bump = numbers.inexact(bump)
        if not self.setting.equations:
            return scale * bump
        # With a second number to fit, an equation need not force the function to zero.
        return plus((scale * bump, instance.cell((name, (*position, -1), None)) * bump * bump))

    # Arithmetic.

    def number(self, node: Node) -> Value:
        if self.instance.arithmetic == "float":
            return float(node.text)
        return int(node.text) if node.text.isdigit() else numbers.exactly(Fraction(node.text))

    def constant(self, node: Node) -> Value:
        if node == INFINITY:
            raise Unsupported("arithmetic with infinity")
        source = math if self.instance.rough else numbers.precise
        return +source.e if node.text == "e" else +source.pi

    def product(self, node: Node) -> Value:
        self.instance.spend(2)
        return reduce(operator.mul, map(self.value, node.args))

    def quotient(self, node: Node) -> Value:
        top, bottom = map(self.value, node.args)
        if type(top) is float and bottom and type(bottom) in (int, float):
            return top / bottom
        result = top * reciprocal(bottom)
        return numbers.exactly(result) if type(result) is Fraction else result

    def raised(self, node: Node) -> Value:
        base, exponent = node.args
        if base.kind == "const" and base.text == "e":
            return function("exp", self.value(exponent))
        value = self.value(base)
        is_negative = exponent.names and not isinstance(value, Column) and plain(value) < 0
        if is_negative and not self.setting.is_integer(exponent):
            raise Undefined
        return power(value, self.value(exponent))

    def named(self, node: Node) -> Value:
        args = [self.value(arg) for arg in node.args]
        if self.instance.arithmetic == "float":
            args = [float(arg) if numbers.is_exact(arg) else arg for arg in args]
        return (
            FUNCTIONS[node.text](*args) if node.text in FUNCTIONS else function(node.text, args[0])
        )

    # Binders.

    def _with(self, variable: Node, value: Value) -> Scope:
        if variable.kind == "sym" and variable.text not in self.setting.shapes.assigned:
            return self.binding({(variable.text, ()): value})
        places = [place for row in self.places(variable) for place in row]
        if len(places) != len(entries(value)):
            raise Undefined
        return self.binding(dict(zip(places, entries(value), strict=True)))

    def big_operator(self, node: Node) -> Value:
        variable, over, body = node.args
        if over.kind != "list" or over.contains(INFINITY):
            return self.integral(node)
        low, high = (plain(self.value(end)) for end in over.args)
        if low != int(low) or high != int(high) or high + 1 < low:
            raise Undefined
        self.instance.spend(int(high - low))
        steps = range(int(low), int(high) + 1)
        if len(steps) > _LONG and self.instance.data is not None and node.kind == "sum":
            terms = self._with(variable, Column(list(steps))).value(body)
            return entrywise(
                lambda t: t.total() if isinstance(t, Column) else t * len(steps), terms
            )
        terms = [self._with(variable, k).value(body) for k in steps]
        return plus(terms) if node.kind == "sum" else math.prod(terms)

    def integral(self, node: Node) -> Value:
        variable, over, body = node.args

        def integrand(point: Value) -> Value:
            return self._with(variable, point).value(body)

        ends = [
            math.inf * (-1 if end.kind == "neg" else 1)
            if end.contains(INFINITY)
            else self.value(end)
            for end in (over.args if over.kind == "list" else (over,))
        ]
        if (
            self.instance.arithmetic == "quadrature"
            and over.kind == "list"
            and ends
            and node.kind != "prod"
        ):
            return (series if node.kind == "sum" else quadrature)(integrand, *ends)
        # Any weighted sum over a few points obeys every law that comes from linearity.
        self.instance.is_model = True
        label = (node.kind, *(plain(end) for end in ends))
        is_bounded = node.kind == "int" and len(ends) == 2 and not over.contains(INFINITY)
        ratio: Callable[[int, int], Value] = operator.truediv if self.instance.rough else Fraction
        terms = []
        for k, parts in enumerate((2, 3, 6)):
            weight = ratio(1, parts)
            if is_bounded:
                width = plus((ends[1], -ends[0]))
                terms.append(
                    weight
                    * width
                    * integrand(ends[0] + width * ratio(2 * k + 1, 11 + self.instance.seed))
                )
                continue
            points = [
                [self._point(label, k, place[1]) for place in row] for row in self.places(variable)
            ]
            mass = 1 if node.kind == "mean" else abs(self._point(label, -1, ())) + 1
            terms.append(weight * mass * integrand(matrix(points)))
        return plus(terms) if node.kind != "prod" else math.prod(terms)

    def _point(self, label: Any, k: int, position: tuple[Any, ...]) -> Value:
        hidden, key = self.instance.hidden, (label, k, position)
        if key not in hidden:
            hidden[key] = self.instance.style.draw(self.instance.random)
        return hidden[key]

    def limit(self, node: Node) -> Value:
        variable, point, body = node.args
        target = (
            math.inf * (-1 if point.kind == "neg" else 1)
            if point.contains(INFINITY)
            else self.value(point)
        )
        return limit_of(lambda near: self._with(variable, near).value(body), target)

    def at(self, node: Node) -> Value:
        return self._with(node.args[1], self.value(node.args[2])).value(node.args[0])

    def derivative(self, node: Node) -> Value:
        body, written = node.args
        if not written.names:
            raise Unsupported("a derivative in a number")
        variable = written if written.kind in ("sym", "idx") else symbols(written)[0]
        tag = 1 + max((v.tag for v in self.bound.values() if isinstance(v, Dual)), default=0)
        rates = []
        for places, values in zip(
            self.places(variable), rows_of(self.value(variable)), strict=True
        ):
            row = []
            for place, value in zip(places, values, strict=True):
                scope = self.binding({place: Dual(value, 1, tag)})
                rate = entrywise(lambda entry: rate_of(entry, tag), scope.value(body))
                row.append(
                    rate
                    if written is variable
                    else rate * reciprocal(rate_of(scope.value(written), tag))
                )
            rates.append(row)
        if len(rates) > 1 and isinstance(rates[0][0], Matrix):
            return Matrix([entries(row[0]) for row in rates])
        return matrix(rates)

    # Moments.

    def over_outcomes(self, measure: Callable[[Scope], Value]) -> list[tuple[Value, Value]]:
        """The weight and the measure of each outcome, settling only the sources that matter."""
        found, count = [], self._outcomes()
        pending: list[tuple[World, int]] = [({}, 1)]
        while pending:
            world, ways = pending.pop()
            self.instance.spend(5)
            scope = self.inner(self.bound, world)
            try:
                found.append((ways, measure(scope)))
            except _Unsettled as unsettled:
                source, owner = unsettled.args
                if owner is not scope.world:
                    raise
                if count > _LONG:
                    pending.append(({source: Column(list(range(count)))}, 1))
                else:
                    pending += [(world | {source: k}, ways * count) for k in reversed(range(count))]
        finest = max(ways for ways, _ in found)
        return [(finest // ways, value) for ways, value in found]

    def mean(self, measure: Callable[[Scope], Value], given: Node) -> Value:
        seen = [entries(self.value(condition)) for condition in given.args]

        def if_consistent(scope: Scope) -> Value:
            return measure(scope) if [entries(scope.value(c)) for c in given.args] == seen else None

        found = [pair for pair in self.over_outcomes(if_consistent) if pair[1] is not None]
        total = plus(weight * value for weight, value in found) * reciprocal(
            sum(w for w, _ in found)
        )
        return entrywise(
            lambda t: t.total() * reciprocal(len(t)) if isinstance(t, Column) else t, total
        )

    def expectation(self, node: Node) -> Value:
        return self.mean(lambda scope: scope.value(node.args[0]), node.args[1])

    def covariance(self, node: Node) -> Value:
        sides, given = (node.args[0], node.args[-2]), node.args[-1]
        means = [self.value(Node("expect", (side, given))) for side in sides]

        def product(scope: Scope) -> Value:
            left, right = (plus((scope.value(s), -m)) for s, m in zip(sides, means, strict=True))
            return left * right

        return self.mean(product, given)


def _entry(whole: Matrix, indices: list[Value]) -> Value:
    found: Value = entries(whole) if len(indices) == 1 and 1 in whole.shape else whole.rows
    for index in indices:
        if isinstance(index, Matrix) or index != int(index) or not 1 <= index <= len(found):
            raise Undefined
        found = found[int(index) - 1]
    if isinstance(found, list):
        raise Unsupported("a row of a matrix")
    return found


_RULES: dict[str, Callable[[Scope, Node], Value]] = {
    "num": Scope.number,
    "const": Scope.constant,
    "sym": Scope.symbol,
    "idx": Scope.symbol,
    "call": Scope.call,
    "add": lambda scope, node: plus(map(scope.value, node.args)),
    "neg": lambda scope, node: -scope.value(node.args[0]),
    "mul": Scope.product,
    "div": Scope.quotient,
    "pow": Scope.raised,
    "fn": Scope.named,
    "sum": Scope.big_operator,
    "prod": Scope.big_operator,
    "int": Scope.integral,
    "mean": Scope.integral,
    "limit": Scope.limit,
    "at": Scope.at,
    "deriv": Scope.derivative,
    "expect": Scope.expectation,
    "var": Scope.covariance,
    "cov": Scope.covariance,
    "identity": lambda scope, node: matrices.identity(scope.instance.dimension(node.text)),
    "ones": lambda scope, node: matrix([[1]] * scope.instance.dimension(node.text)),
    "matrix": lambda scope, node: matrices.from_blocks(
        [list(map(scope.value, row.args)) for row in node.args]
    ),
    "transpose": lambda scope, node: matrix(
        Matrix(rows_of(scope.value(node.args[0]))).transposed().rows
    ),
    "inverse": lambda scope, node: matrices.inverse(scope.value(node.args[0])),
    "det": lambda scope, node: matrices.determinant(scope.value(node.args[0])),
    "trace": lambda scope, node: plus(
        row[k] for k, row in enumerate(rows_of(scope.value(node.args[0])))
    ),
}
