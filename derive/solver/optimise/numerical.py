"""First-order conditions with no elementary solution: say so, and solve them numerically on the data."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import islice, product

from derive.kernel.concrete.matrices import Matrix, entries, inverse, is_definite, rows_of
from derive.kernel.concrete.numbers import Undefined, Value, inexact
from derive.kernel.data import as_tree
from derive.kernel.verdict import Verdict
from derive.notation.tree import ZERO, Node, column, joined, rel, sym
from derive.solver.board import Board, Stuck, unsquared
from derive.solver.derivation import Step, say
from derive.solver.optimise import domain, hessian
from derive.solver.optimise.example import Example
from derive.solver.optimise.goal import Ending, Goal

_STARTS = (0, 1, Fraction(1, 2), -1, 3, -3, 10)
_MOST_STARTS = 12
_MOST_STEPS = 80


def no_closed_form(board: Board, goal: Goal, slopes: Sequence[Step]) -> Ending:
    conditions = joined("and", (rel(goal.marked(slope.right), "=", ZERO) for slope in slopes))
    reason = say(
        "Set the derivative{} to zero. No rearranging frees the unknown{}: there is **no closed form** in elementary functions.",
        *["s" * (len(slopes) > 1)] * 2,
    )
    board.write(conditions, "set-to-zero", reason, Verdict("given"), boxed=True)
    board.section("Is a solution a {}?", [goal.kind])
    is_curved = domain.is_convex(board, goal) and (
        hessian.is_curved(board, goal, slopes) or hessian.is_weakly_curved(board, goal, slopes)
    )
    if is_curved:
        board.remark(
            say(
                "So {} is {}, and any solution of these conditions is a **global {}**.",
                sym(goal.name),
                goal.curved,
                goal.optimiser,
            )
        )
    else:
        board.remark(
            say(
                "We have not shown that {} is {}, so a solution may be only a local {}, or none at all.",
                sym(goal.name),
                goal.curved,
                goal.kind,
            )
        )
    return Ending(
        "no-closed-form",
        numerically=partial(_on_data, goal=goal, slopes=slopes, is_curved=is_curved),
    )


def _on_data(
    example: Example, goal: Goal, slopes: Sequence[Step], is_curved: bool
) -> dict[Node, Value]:
    newton = _Newton(example, goal, slopes)
    data = [
        entry
        for value in example.calculator.data.values.values()
        if hasattr(value, "total") and len(value) < 30
        for entry in (value[k] for k in range(len(value)))
    ]
    starts = product(
        (*_STARTS, *dict.fromkeys(data)) if len(slopes) == 1 else _STARTS, repeat=len(slopes)
    )
    allowed = (
        list(start) for start in islice(starts, 3000) if newton.height(list(start)) is not None
    )
    found = []
    for start in islice(allowed, _MOST_STARTS * (3 if len(slopes) == 1 else 1)):
        if (point := newton.descend(start)) is not None:
            found.append(point)
            if is_curved:
                break
    if not found:
        if goal.body.names - set(example.calculator.data.values) - newton.names:
            return {}
        raise Stuck(
            "Newton's method found no {} on these data; the objective may keep improving for ever",
            goal.kind,
        )
    best = min(found, key=newton.height)
    claims = (
        rel(mark, r"\approx", as_tree(value, rounded=True))
        for mark, value in zip(goal.optima, best, strict=True)
    )
    reason = say(
        "A numerical solution, by Newton's method. It has converged to 12 digits, and there the Hessian is {} definite.",
        goal.signed,
    )
    example.board.write(joined("and", claims), "numerical", reason, Verdict("tested"), boxed=True)
    return dict(zip(goal.unknowns, best, strict=True))


class _Newton:
    def __init__(self, example: Example, goal: Goal, slopes: Sequence[Step]) -> None:
        self.example, self.goal = example, goal
        self.names = {unknown.text for unknown in goal.unknowns}
        self.gradient = column(slope.right for slope in slopes)
        self.hessian = hessian.second_derivatives(example.board, goal, slopes)

    def _at(self, point: list[Value]) -> Example:
        values = {
            unknown.text: value for unknown, value in zip(self.goal.unknowns, point, strict=True)
        }
        # A squared unknown is read by the kernel through its root.
        roots = {
            unsquared(u).args[0].text: inexact(v) ** 0.5
            for u, v in zip(self.goal.unknowns, point, strict=True)
            if unsquared(u) != u and v >= 0
        }
        return Example(self.example.board, self.example.calculator.given(values | roots))

    def height(self, point: list[Value]) -> Value:
        """The objective, turned so that lower is better. None outside the domain."""
        here = self._at(point)
        value = (
            here.value(self.goal.body)
            if all(map(here.holds, domain.interior(self.goal.domain)))
            else None
        )
        return None if value is None else self.goal.sense * inexact(value)

    def descend(self, start: list[Value]) -> list[Value] | None:
        point, sense = [inexact(Fraction(entry)) for entry in start], self.goal.sense
        for _ in range(_MOST_STEPS):
            here = self._at(point)
            gradient, curvature = here.value(self.gradient), here.value(self.hessian)
            if gradient is None or curvature is None:
                return None
            is_bowl = is_definite(Matrix(rows_of(curvature)) * sense, strictly=True)
            try:
                step = entries(inverse(curvature) * gradient if is_bowl else gradient * sense)
            except Undefined:
                return None
            if max(map(abs, step)) < 1e-13 * (1 + max(map(abs, point))):
                return [a + -b for a, b in zip(point, step, strict=True)] if is_bowl else None
            current = self.height(point)
            for halvings in range(40):
                trial = [
                    a + -b * Fraction(1, 2**halvings) for a, b in zip(point, step, strict=True)
                ]
                height = self.height(trial)
                if height is not None and height <= current + 1e-14 * abs(current):
                    point = trial
                    break
            else:
                return None
        return None
