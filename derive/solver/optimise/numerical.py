"""First-order conditions with no elementary solution: say so, and solve them on the data."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice, product
from math import inf

from derive.kernel.concrete.columns import Column
from derive.kernel.concrete.matrices import Matrix, entries, inverse, is_definite, matrix, rows_of
from derive.kernel.concrete.numbers import Undefined, Value, inexact
from derive.kernel.data import as_tree
from derive.kernel.verdict import Verdict
from derive.notation.tree import ZERO, Node, column, joined, rel, sym
from derive.solver.board import Board
from derive.solver.derivation import Step, say
from derive.solver.optimise import curvature, domain
from derive.solver.optimise.example import Example
from derive.solver.optimise.goal import Ending, Goal, put
from derive.solver.optimise.hessian import second_derivatives
from derive.solver.optimise.stationary import by_inspection
from derive.solver.squares import unsquared
from derive.solver.stuck import Stuck

_STARTS = (0, 1, Fraction(1, 2), -1, 3, -3, 10)
_MOST_STARTS = 8
_MOST_TRIED = 400
_MOST_STEPS = 80
_LONG_DATA = 1000


def no_closed_form(board: Board, goal: Goal, slopes: Sequence[Step]) -> Ending:
    if any(unknown.args for unknown in goal.unknowns):
        raise Stuck("we cannot solve the first-order conditions")
    has_symbols = bool(goal.body.names - goal.names)
    # With numbers alone, the search below tells whether such a point is the best.
    if has_symbols and (point := by_inspection(board, goal, slopes)):
        raise Stuck(
            "{} is stationary, and we cannot find the other such points", goal.stating(point)
        )
    impose(board, goal, slopes)
    is_curved = bool(curvature.strictly(board, goal, slopes)) or curvature.weakly(board, goal)
    say_if_global(board, goal, is_curved)
    gradient, hessian = column(s.right for s in slopes), second_derivatives(board, goal, slopes)
    search = partial(on_data, goal=goal, gradient=gradient, hessian=hessian, is_curved=is_curved)
    return Ending("no-closed-form", numerically=search)


def impose(board: Board, goal: Goal, slopes: Sequence[Step]) -> None:
    conditions = joined("and", (rel(goal.marked(slope.right), "=", ZERO) for slope in slopes))
    plural = "s" * (len(slopes) > 1)
    reason = say(
        "Set the derivative{} to zero. No rearranging frees the unknown{}: "
        "there is **no closed form** in elementary functions.",
        plural,
        plural,
    )
    board.write(conditions, "set-to-zero", reason, Verdict("given"))
    board.box_last()
    board.section("Is a solution a {}?", goal.kind)


def say_if_global(board: Board, goal: Goal, is_curved: bool) -> None:
    template = (
        "So {} is {}, and any solution of these conditions is a **global {}**."
        if is_curved
        else "We have not shown that {} is {}, so a solution need not be a global {}."
    )
    board.remark(say(template, sym(goal.name), goal.curved, goal.optimiser))


def on_data(
    example: Example, goal: Goal, gradient: Node, hessian: Node, is_curved: bool
) -> dict[Node, Value]:
    """Empty if the data leave some symbol without a value."""
    known = example.calculator.data.values
    if any(
        s.text not in known and s.text in gradient.names for s in example.board.problem.parameters
    ):
        return {}
    newton = _Newton(example, goal, gradient, hessian)
    # On a bowl, one start does as well as any other.
    starts = islice(newton.starts(), 1 if is_curved else None)
    points = [point for point in map(newton.descend, starts) if point is not None]
    if not points:
        raise Stuck(
            "Newton's method found no {} on these data; the objective may keep improving for ever",
            goal.kind,
        )
    lowest = min(points, key=newton.height)
    if not is_curved:
        _require_better_than_ends(example, goal, newton.height(lowest))
    best = newton.values(lowest)
    if not goal.body.has("sum", "expect") and all(map(_is_simple, best.values())):
        raise Stuck("the best point that we found is a plain number, but we could not derive it")
    claims = (rel(goal.marks[u], r"\approx", as_tree(v, rounded=True)) for u, v in best.items())
    reason = say(
        "A numerical solution, by Newton's method. It has converged to ten digits, "
        "and there the Hessian is {} definite.",
        goal.signed,
    )
    example.board.write(joined("and", claims), "numerical", reason, Verdict("tested"), boxed=True)
    return best


def _require_better_than_ends(example: Example, goal: Goal, height: Value) -> None:
    """An optimum on the boundary satisfies no first-order condition."""
    if not any(fact.text in domain.STRICT for fact in goal.domain):
        return
    if goal.unknowns[1:]:
        raise Stuck("the {} may lie on the boundary", goal.kind)
    interval = domain.interval_of(example.board, goal, goal.unknowns[0])
    for edge in (edge for edge in (interval.low, interval.high) if edge and edge.is_closed):
        value = example.value(put(goal.body, {goal.unknowns[0]: edge.place}))
        if value is not None and goal.sense * inexact(value) <= height:
            raise Stuck(
                "the end {} does better than any stationary point that we found", edge.place
            )


def _is_simple(value: Value) -> bool:
    return bool(abs(value * 12 - round(value * 12)) < 1e-9)


class _Newton:
    def __init__(self, example: Example, goal: Goal, gradient: Node, hessian: Node) -> None:
        self.example, self.goal, self.gradient, self.hessian = example, goal, gradient, hessian
        shape = example.board.context.shapes.get(goal.unknowns[0].text)
        self.is_vector = example.board.algebra.is_matrix(goal.unknowns[0])
        known = example.calculator.data.values
        self.size = int(known.get(shape[0], shape[0])) if shape else len(goal.unknowns)

    def values(self, point: list[Value]) -> dict[Node, Value]:
        parts = [matrix([[entry] for entry in point])] if self.is_vector else point
        return dict(zip(self.goal.unknowns, parts, strict=True))

    def starts(self) -> Iterator[list[Value]]:
        """Plain numbers, and with one unknown the data too, since local optima sit near them."""
        columns = [v for v in self.example.calculator.data.values.values() if isinstance(v, Column)]
        is_long = any(len(values) > _LONG_DATA for values in columns)
        own = [values[k] for values in columns for k in range(min(len(values), 12))]
        numbers = list(dict.fromkeys([*_STARTS, *own] if self.size == 1 else _STARTS))
        diagonal = ([number] * self.size for number in numbers)
        others = (list(p) for p in product(numbers, repeat=self.size) if len(set(p)) > 1)
        tried = (*diagonal, *islice(others, _MOST_TRIED))
        allowed = (start for start in tried if self.height(start) is not None)
        return islice(allowed, 2 if is_long else _MOST_STARTS * (3 if self.size == 1 else 1))

    def _at(self, point: list[Value]) -> Example:
        values = {}
        for unknown, value in self.values(point).items():
            # A squared unknown is read by the kernel through its root.
            root = unsquared(unknown)
            if root != unknown and value >= 0:
                values[root.args[0].text] = inexact(value) ** 0.5
            values[unknown.text] = value
        return Example(self.example.board, self.example.calculator.given(values))

    def height(self, point: list[Value]) -> Value:
        """The objective, turned so that lower is better. None outside the domain."""
        here = self._at([inexact(Fraction(e)) if isinstance(e, int) else inexact(e) for e in point])
        is_inside = all(map(here.holds, domain.interior(self.goal.domain)))
        value = here.value(self.goal.body) if is_inside else None
        return None if value is None else self.goal.sense * inexact(value)

    def _step(self, point: list[Value]) -> tuple[list[Value], bool]:
        """Newton's step where the objective is a bowl, and otherwise a short one downhill."""
        here, sense = self._at(point), self.goal.sense
        gradient, bend = here.value(self.gradient), here.value(self.hessian)
        if gradient is None or bend is None:
            raise Undefined
        if is_definite(Matrix(rows_of(bend)) * sense, strictly=True):
            return entries(inverse(bend) * gradient), True
        steepest = max(map(abs, entries(gradient)))
        reach = (1 + max(map(abs, point))) / 2 / steepest if steepest else 0
        return [entry * sense * reach for entry in entries(gradient)], False

    def _is_worse_beyond(self, start: list[Value], point: list[Value], height: Value) -> bool:
        """An objective that levels off for ever looks, to within rounding, like an optimum."""
        travel = [a - inexact(Fraction(b)) for a, b in zip(point, start)]
        longest = max(map(abs, travel))
        if not longest:
            return True
        scale = max(map(abs, point)) / longest / 20 + 1e-3 / longest
        beyond = self.height([a + b * scale for a, b in zip(point, travel)])
        return bool(beyond is None or beyond > height + 1e-12 * (1 + abs(height)))

    def descend(self, start: list[Value]) -> list[Value] | None:
        point = [inexact(Fraction(entry)) for entry in start]
        current, length = self.height(point), inf
        for _ in range(_MOST_STEPS):
            try:
                step, is_bowl = self._step(point)
            except Undefined:
                return None
            length, before = max(map(abs, step)), length
            if length < 1e-11 * (1 + max(map(abs, point))):
                # Towards a flat point or an edge the steps only halve; at an optimum they collapse.
                is_found = is_bowl and length < before / 10
                is_found = is_found and self._is_worse_beyond(start, point, current)
                last = [a - b for a, b in zip(point, step)]
                return last if is_found and self.height(last) is not None else None
            for halvings in range(40):
                trial = [a - b / 2**halvings for a, b in zip(point, step)]
                height = self.height(trial)
                if height is not None and height <= current + 1e-13 * abs(current):
                    point, current = trial, height
                    break
            else:
                return None
        return None
