"""Bend an instance until it satisfies the facts, by Newton's method on some of its numbers."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, product
from typing import Any

from derive.kernel.concrete.evaluate import Scope
from derive.kernel.concrete.instance import Cell, Instance
from derive.kernel.concrete.matrices import Matrix, eliminate, entries, is_definite
from derive.kernel.concrete.numbers import (
    Undefined,
    Value,
    compare,
    exactly,
    inexact,
    is_exact,
    plus,
    reciprocal,
)
from derive.kernel.setting import DEFINITE, ORDER
from derive.kernel.verdict import Unsupported
from derive.notation.tree import MOMENTS, ZERO, Node, add, num, rel

_HOLDS = {"=": (0,), "<": (-1,), ">": (1,), r"\le": (-1, 0), r"\ge": (0, 1), r"\ne": (-1, 1)}
_MOST_STEPS = 30
_MOST_STALLS = 3
_MOST_CELLS = 40
_UNRESOLVED = 1e-22


def holds(scope: Scope, statement: Node) -> bool:
    if statement.kind != "rel":
        results = [holds(scope, part) for part in statement.args]
        return all(results) if statement.kind == "and" else any(results)
    left, right = map(scope.value, statement.args)
    sign = statement.text
    if scope.instance.is_approximate and all(
        abs(a + -b) < _UNRESOLVED for a, b in _pairs(left, right)
    ):
        right = left
    if scope.instance.cells and not scope.instance.rough and _is_too_close(left, right):
        raise Undefined
    if sign in DEFINITE:
        gap = plus((left, -right) if "succ" in sign else (right, -left))
        return is_definite(gap, not sign.endswith("eq"))
    if sign not in _HOLDS:
        raise Unsupported(f"the relation {sign}")
    if not isinstance(left, Matrix) and not isinstance(right, Matrix):
        return compare(left, right) in _HOLDS[sign]
    if sign not in ("=", r"\ne"):
        raise Unsupported("an order between matrices")
    return any(compare(a, b) for a, b in _pairs(left, right)) == (sign != "=")


def _is_too_close(left: Value, right: Value) -> bool:
    """Cancellation can leave a gap this small between equal things, so it shows nothing."""
    gaps = [
        a + -b
        for a, b in zip(entries(left), entries(right))
        if not (is_exact(a) and is_exact(b)) and compare(a, b)
    ]
    return bool(gaps) and all(abs(gap) < _UNRESOLVED for gap in gaps)


def _pairs(left: Value, right: Value) -> list[tuple[Value, Value]]:
    first, second = entries(left), entries(right)
    if len(first) != len(second) and not (first == [0] or second == [0]):
        raise Undefined
    size = max(len(first), len(second))
    return list(zip(first * (size // len(first)), second * (size // len(second)), strict=True))


def _scopes(instance: Instance, fact: Node) -> list[Scope]:
    """One scope for each value of the fact's running indices."""
    root, setting = Scope(instance, {}, None), instance.setting
    running = setting.running_indices(fact)
    if not running:
        return [root]
    spans = []
    for index in running:
        over = setting.ranges.get(index) or next(iter(setting.ranges.values()), None)
        ends = (
            [root.value(end) for end in over.args]
            if over and not over.has("const", "idx") and not over.names & setting.indices
            else _unstated_range(setting.claim)
        )
        if any(isinstance(end, Matrix) for end in ends):
            raise Unsupported("a letter that is both a count and a matrix")
        spans.append(range(min(int(ends[0]), 1), int(ends[1]) + 1))
        instance.spend(len(spans[-1]))
    return [
        root.binding({(i, ()): v for i, v in zip(running, point, strict=True)})
        for point in product(*spans)
    ]


def _unstated_range(claim: Node) -> list[int]:
    """A free index is drawn from 1 to 3, and a claim about y_{t-2} looks beyond that."""
    is_shifted = any(node.kind == "idx" and node.has("add") for node in claim.walk())
    return [-2, 5] if is_shifted else [1, 3]


def _is_random(node: Node, random: frozenset[str]) -> bool:
    if node.kind in MOMENTS:
        return bool(node.args[-1].args)
    if not (random or node.has(*MOMENTS)):
        return False
    return node.text in random or any(_is_random(arg, random) for arg in node.args)


def _residuals(instance: Instance, kept: dict[Any, Value] | None = None) -> list[Value]:
    """Evaluated afresh, except for some values that are known not to have changed."""
    # A step on matrices of long numbers costs many of one on a float.
    weight = 4 if instance.rough or not instance.setting.has_matrices else 16
    instance.spend(weight * (len(instance.memo) - len(kept or ())) + 20)
    instance.memo = kept or {}
    found: list[Value] = []
    for equation in instance.equations:

        def gaps(scope: Scope, equation: Node = equation) -> list[Value]:
            return [plus((a, -b)) for a, b in _pairs(*map(scope.value, equation.args))]

        is_random = _is_random(equation, instance.setting.random)
        for scope in _scopes(instance, equation):
            for _, values in scope.over_outcomes(gaps) if is_random else [(1, gaps(scope))]:
                found += values
    return found


def fit(instance: Instance) -> None:
    """Make the instance satisfy every fact, or raise `Undefined`."""
    setting = instance.setting
    if setting.equations:
        _solve(instance)
    broken = _first_broken(instance)
    if (
        broken is not None
        and broken.text in ORDER
        and instance.seed
        and not broken.has("idx", *MOMENTS)
    ):
        # Few draws meet a bound such as 3q > 240, so solve for a point just inside it.
        margin = num(Fraction(instance.seed, 4) * (1 if broken.text in (">", r"\ge") else -1))
        instance.equations = [
            *setting.equations,
            rel(broken.args[0], "=", add(broken.args[1], margin)),
        ]
        _solve(instance)
        broken = _first_broken(instance)
    if broken is not None:
        raise Undefined


def _first_broken(instance: Instance) -> Node | None:
    setting = instance.setting
    for fact in (*setting.inequalities, *setting.choices, *setting.definite):
        if fact.text in DEFINITE and fact.args[0].kind == "sym" and not instance.equations:
            continue
        if not all(holds(scope, fact) for scope in _scopes(instance, fact)):
            return fact
    return None


def _unaffected(instance: Instance, name: str) -> dict[Any, Value]:
    """The remembered values of the whole formulas in which a symbol plays no part."""
    names = {name, *(whole for whole, own in instance.setting.entries.items() if own == name)}
    return {
        node: value
        for node, value in instance.memo.items()
        if isinstance(node, Node) and names.isdisjoint(node.names) and not node.has("call")
    }


def _column(instance: Instance, cell: Cell, step: Value, residuals: list[Value]) -> list[Value]:
    """How the residuals change with one cell, per unit."""
    before, memo = instance.cells[cell], instance.memo
    instance.cells[cell] = before + step
    try:
        moved = _residuals(instance, _unaffected(instance, cell[0]))
    finally:
        instance.cells[cell], instance.memo = before, memo
    if len(moved) != len(residuals):
        raise Undefined
    # Eliminating with this column takes work that grows with the length of its fractions.
    bits = max((value.denominator.bit_length() for value in moved if is_exact(value)), default=0)
    instance.spend(len(moved) ** 2 * (1 + bits // 16))
    return [plus((new, -old)) * reciprocal(step) for new, old in zip(moved, residuals, strict=True)]


def _linear_column(instance: Instance, cell: Cell, residuals: list[Value]) -> list[Value] | None:
    try:
        near, far = (_column(instance, cell, step, residuals) for step in (1, 3))
    except Undefined:
        return None
    return None if any(compare(a, b) for a, b in zip(near, far, strict=True)) else near


def _tangent(instance: Instance, cell: Cell, residuals: list[Value]) -> list[Value]:
    return _column(
        instance, cell, 1e-6 if instance.rough else inexact(Fraction(1, 10**17)), residuals
    )


def _newton_step(columns: list[list[Value]], residuals: list[Value]) -> list[Value] | None:
    """The change in each cell that cancels the residuals, if the columns can."""
    width = len(columns)
    rows, pivots, _ = eliminate(
        [[*row, -r] for *row, r in zip(*columns, residuals, strict=True)], width
    )
    scale = max(abs(float(r)) for r in residuals)
    if any(
        row[-1] and (is_exact(row[-1]) or abs(float(row[-1])) > 1e-9 * scale)
        for row in rows[len(pivots) :]
    ):
        return None
    changes = dict(zip(pivots, (row[-1] for row in rows), strict=False))
    return [changes.get(k, 0) for k in range(width)]


def _settle_values(instance: Instance) -> set[str]:
    """An equation such as `x = 0` needs no solving."""
    setting, settled = instance.setting, set()
    for name, value in (equation.args for equation in setting.equations):
        is_plain = name.kind == "sym" and name.text not in (
            *setting.random,
            *setting.shapes.assigned,
        )
        if is_plain and not value.names and not value.has("call"):
            instance.cells[name.text, (), None] = Scope(instance, {}, None).value(value)
            settled.add(name.text)
    return settled


def _free_cells(instance: Instance, settled: set[str]) -> list[list[Cell]]:
    """The cells that may be solved for, symbol by symbol. Each symbol has its turn to be first."""
    setting = instance.setting
    fixed = settled | setting.integers | {choice.args[0].args[0].text for choice in setting.choices}
    by_name: dict[str, list[Cell]] = {}
    for cell in instance.cells:
        if cell[0] not in fixed and not cell[0].startswith("?"):
            by_name.setdefault(cell[0], []).append(cell)
    names = list(by_name)
    turn = instance.seed % max(len(names), 1)
    # A symbol that stands alone on one side is the natural one to solve for. But to solve ab = 0
    # only for the a of a claim would never meet the branch b = 0.
    subjects = (*setting.equations, *[setting.claim] * (instance.seed < 2))
    alone = {setting.entries.get(side.text, side.text) for e in subjects for side in e.args}
    return [by_name[n] for n in sorted(names[turn:] + names[:turn], key=lambda n: n not in alone)]


def _solve(instance: Instance) -> None:
    settled = _settle_values(instance)
    residuals = _residuals(instance)
    if not any(residuals):
        return
    strict = (f.args for f in instance.setting.inequalities if f.text in (">", "<", r"\ne"))
    bounded = {subject.text for subject, bound in strict if bound == ZERO}
    unmet = sum(map(bool, residuals))
    chosen: dict[Cell, list[Value]] = {}
    for cell, column, is_last in islice(_columns(instance, settled, residuals), _MOST_CELLS):
        if any(column):
            chosen[cell] = column
        if not chosen or not (is_last or len(chosen) >= unmet):
            continue
        if (changes := _newton_step(list(chosen.values()), residuals)) is None:
            continue
        # A factor that the facts keep away from zero is not the one to solve for.
        last = next(reversed(chosen))
        if last[0] not in bounded or plus((instance.cells[last], changes[-1])):
            return _iterate(instance, dict(zip(chosen, changes, strict=True)))
        del chosen[last]
    raise Undefined


def _columns(
    instance: Instance, settled: set[str], residuals: list[Value]
) -> Iterator[tuple[Cell, list[Value], bool]]:
    """Each free cell, its column, and whether it is its symbol's last. Linear ones come first."""
    curved = []
    for cells in _free_cells(instance, settled):
        column = _linear_column(instance, cells[0], residuals)
        if column is None and instance.seed % 3 == 2 and 1 in (len(residuals), len(cells)):
            # Solving for whatever is linear may break its bounds every time.
            yield cells[0], _tangent(instance, cells[0], residuals), True
        elif column is None:
            curved.append(cells)
        else:
            yield cells[0], column, len(cells) == 1
            for cell in cells[1:]:
                yield cell, _column(instance, cell, 1, residuals), cell is cells[-1]
    for cells in curved:
        for cell in cells:
            yield cell, _tangent(instance, cell, residuals), cell is cells[-1]


def _iterate(instance: Instance, changes: dict[Cell, Value]) -> None:
    cells = list(changes)
    best, stalls = math.inf, 0
    for _ in range(_MOST_STEPS):
        residuals = _move(instance, changes)
        instance.is_approximate = not all(is_exact(instance.cells[cell]) for cell in cells)
        if not any(residuals) or _snap(instance, cells):
            return
        size = max(abs(float(residual)) for residual in residuals)
        best, stalls = min(best, size), stalls + (size > 0.6 * best)
        if stalls > _MOST_STALLS:
            break
        if not instance.rough:
            instance.cells.update({cell: inexact(instance.cells[cell]) for cell in cells})
        step = _newton_step([_tangent(instance, cell, residuals) for cell in cells], residuals)
        if step is None:
            break
        changes = dict(zip(cells, step, strict=True))
    raise Undefined


def _move(instance: Instance, changes: dict[Cell, Value]) -> list[Value]:
    """Take a step, halving it while it leaves the domain."""
    start = {cell: instance.cells[cell] for cell in changes}
    for halvings in range(6):
        for cell, change in changes.items():
            value = start[cell] + change * reciprocal(2**halvings)
            instance.cells[cell] = exactly(value) if type(value) is Fraction else value
        try:
            residuals = _residuals(instance)
        except Undefined:
            continue
        if not any(residuals):
            _snap(instance, list(changes))
        return residuals
    raise Undefined


def _snap(instance: Instance, cells: list[Cell]) -> bool:
    """Move to simple fractions close by, if they solve the equations exactly."""
    before = {cell: instance.cells[cell] for cell in cells}
    if all(map(is_exact, before.values())) or any(abs(value) > 10**9 for value in before.values()):
        return False
    simple = {
        cell: exactly(Fraction(float(value)).limit_denominator(24))
        for cell, value in before.items()
    }
    if any(abs(float(simple[cell]) - float(value)) > 2e-3 for cell, value in before.items()):
        return False
    instance.cells.update(simple)
    try:
        if not any(_residuals(instance)):
            return True
    except Undefined:
        pass
    instance.cells.update(before)
    instance.memo.clear()
    return False
