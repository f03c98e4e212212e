"""A figure, where one helps: a fitted curve, the objective, or its contours."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from derive.kernel.concrete.columns import Column
from derive.kernel.concrete.instance import Data
from derive.kernel.data import Calculator
from derive.meaning.context import Context
from derive.meaning.names import without_index
from derive.notation.tree import ZERO, Node, sub, substitute, sym, symbols
from derive.solver.algebra.degree import degree
from derive.solver.algebra.terms import Algebra
from derive.solver.derivation import Derivation, Figure, Point, say
from derive.solver.input.problem import Problem

_SAMPLES = 80
_GRID = 36
_MOST_POINTS = 200
Function = Callable[..., float | None]


def figure_for(problem: Problem, derivation: Derivation) -> Figure | None:
    unknowns = list(problem.unknowns.values())
    values: list[Any] = [derivation.values.get(text) for text in problem.unknowns]
    is_plain = all(
        u.kind in ("sym", "pow") and u.text not in problem.context.shapes for u in unknowns
    )
    if not unknowns or not is_plain or any(value is None for value in values):
        return None
    columns = [
        [float(v) for v in (value if isinstance(value, list) else [value])] for value in values
    ]
    optima = list(zip(*columns, strict=True))
    drawing = _Drawing(problem, unknowns)
    fitted = drawing.fitted_curve(optima[0])
    if fitted or len(unknowns) > 2 or (len(unknowns) == 1 and problem.constraints):
        return fitted
    return (
        drawing.objective([x for (x,) in optima], derivation)
        if len(unknowns) == 1
        else drawing.contours(optima)
    )


def _steps(low: float, high: float, count: int) -> list[float]:
    return [low + (high - low) * k / count for k in range(count + 1)]


def _runs(points: Sequence[tuple[float, float | None]]) -> list[list[Point]]:
    """The stretches on which a function has a value."""
    runs: list[list[Point]] = [[]]
    for x, y in points:
        if y is None:
            runs.append([])
        else:
            runs[-1].append((x, y))
    return [run for run in runs if len(run) > 1]


class _Drawing:
    def __init__(self, problem: Problem, unknowns: list[Node]) -> None:
        self.problem, self.unknowns = problem, unknowns
        self.data = problem.data or Data()
        self.calculator = Calculator(self.data)

    def function(self, tree: Node, *extra: Node) -> Function:
        """Of the unknowns, where the assumptions allow them, and then of any extra symbols."""
        context: Context = self.problem.context
        letters = [*(u.args[0] if u.kind == "pow" else u for u in self.unknowns), *extra]
        names = {letter.text for letter in letters}
        bounds = [
            sub(*(f.args if f.text in (">", r"\ge") else f.args[::-1]))
            for f in context.facts
            if f.names & names and f.text in ("<", ">", r"\le", r"\ge")
        ]
        main, *margins = (
            self.calculator.function(part, letters, context) for part in (tree, *bounds)
        )

        def value(*point: float) -> float | None:
            squares = [k for k, unknown in enumerate(self.unknowns) if unknown.kind == "pow"]
            if any(point[k] <= 0 for k in squares):
                return None
            roots = [x**0.5 if k in squares else x for k, x in enumerate(point)]
            return main(*roots) if all((margin(*roots) or 0) >= 0 for margin in margins) else None

        return value

    def _regression(self) -> tuple[Node, Node, Node] | None:
        """A squared residual in two columns of data, its predictor, and its response."""
        names = {name for unknown in self.unknowns for name in unknown.names}
        squares = (
            n for n in self.problem.formula.walk() if n.kind == "pow" and n.args[1].text == "2"
        )
        residual = next(
            (n.args[0] for n in squares if n.names & names and n.args[0].kind == "add"), ZERO
        )
        members = [s for s in symbols(residual) if isinstance(self.data.values.get(s.text), Column)]
        if len(members) != 2 or members[0].text == members[1].text:
            return None
        algebra = Algebra(self.problem.context)
        terms = [algebra.built(term).names for term in algebra.expand(residual)]
        fitted = {name for own in terms if own & names for name in own}
        predictor, response = sorted(members, key=lambda member: member.text not in fitted)
        is_plain = predictor.text in fitted and response.text not in fitted
        return (
            (residual, predictor, response)
            if is_plain and degree(residual, {response.text}) == 1
            else None
        )

    def fitted_curve(self, optimum: tuple[float, ...]) -> Figure | None:
        if (found := self._regression()) is None:
            return None
        (residual, predictor, response), letters = found, (sym("~x"), sym("~y"))
        gap = self.function(
            substitute(residual, dict(zip((predictor, response), letters))), *letters
        )

        def fit(x: float) -> float | None:
            at_zero, at_one = gap(*optimum, x, 0.0), gap(*optimum, x, 1.0)
            return (
                None
                if at_zero is None or at_one is None or at_one == at_zero
                else at_zero / (at_zero - at_one)
            )

        xs, ys = (self.data.values[member.text] for member in (predictor, response))
        points = [
            (float(xs[k]), float(ys[k])) for k in range(0, len(xs), -(-len(xs) // _MOST_POINTS))
        ]
        low, high = min(x for x, _ in points), max(x for x, _ in points)
        margin = (high - low) * 0.15 or 1
        guides = [
            [(x, y), (x, height)]
            for x, y in points
            if len(points) <= 40 and (height := fit(x)) is not None
        ]
        curve = _runs([(x, fit(x)) for x in _steps(low - margin, high + margin, _SAMPLES)])
        some = "Some of the data" if len(points) < len(xs) else "The data"
        axes = (sym(without_index(predictor.text)), sym(without_index(response.text)))
        return Figure(
            [f"{some} and the fit." + " The dashed lines are the residuals." * bool(guides)],
            axes,
            curve,
            guides,
            points,
        )

    def objective(self, optima: list[float], derivation: Derivation) -> Figure | None:
        function = self.function(self.problem.formula)
        reach = (max(optima) - min(optima)) * 0.25 or abs(optima[0]) * 0.9 or 1
        curve = _runs(
            [(x, function(x)) for x in _steps(min(optima) - reach, max(optima) + reach, _SAMPLES)]
        )
        marks = [(x, y) for x in optima if (y := function(x)) is not None]
        if not curve or not marks:
            return None
        # Leave out the far ends of a curve that runs off to a pole.
        heights = sorted(abs(y - marks[0][1]) for run in curve for _, y in run)
        curve = [
            r
            for run in curve
            for r in _runs(
                [
                    (x, y if abs(y - marks[0][1]) <= 3 * heights[len(heights) * 3 // 4] else None)
                    for x, y in run
                ]
            )
        ]
        name = next(step.left for step in derivation.steps if step.rule == "objective")
        return Figure(
            [f"The objective, with its optim{'a' if marks[1:] else 'um'} marked."],
            (self.unknowns[0], name),
            curve,
            optima=marks,
        )

    def contours(self, optima: list[tuple[float, ...]]) -> Figure | None:
        function = self.function(self.problem.formula)
        axes = []
        for values in zip(*optima, strict=True):
            reach = (max(values) - min(values)) * 0.4 or abs(values[0]) * 0.95 or 1
            axes.append(_steps(min(values) - reach, max(values) + reach, _GRID))
        grid = [[function(x, y) for y in axes[1]] for x in axes[0]]
        heights = sorted(height for row in grid for height in row if height is not None)
        best = function(*optima[0])
        if len(heights) < _GRID or best is None:
            return None
        # Averaged, since a contour through a point of the grid would hang on rounding.
        levels = [sum(heights[len(heights) * k // 8 :][:4]) / 4 for k in range(1, 8)]
        guides = [line for level in levels for line in _level_lines(axes, grid, level)]
        curves = []
        for constraint in self.problem.constraints:
            gap = self.function(sub(*constraint.args))
            curves += _level_lines(axes, [[gap(x, y) for y in axes[1]] for x in axes[0]], 0)
            guides = [
                line for level in (*levels[::2], best) for line in _level_lines(axes, grid, level)
            ]
        words = (
            "Contours of the objective (dashed), the constraint (solid) and the optimum."
            if curves
            else f"Contours of the objective, with the optim{'a' if optima[1:] else 'um'} marked."
        )
        return Figure(
            say(words),
            (self.unknowns[0], self.unknowns[1]),
            curves,
            guides,
            optima=[(x, y) for x, y in optima],
        )


def _level_lines(
    axes: list[list[float]], grid: list[list[float | None]], level: float
) -> list[list[Point]]:
    """Marching squares: a segment wherever the level crosses a cell, joined end to end."""
    neighbours: dict[Point, list[Point]] = {}
    for j in range(len(axes[0]) - 1):
        for k in range(len(axes[1]) - 1):
            corners = [(j, k), (j + 1, k), (j + 1, k + 1), (j, k + 1), (j, k)]
            crossings = []
            for (a, b), (c, d) in map(sorted, pairwise(corners)):
                start, end = grid[a][b], grid[c][d]
                if start is not None and end is not None and (start < level) != (end < level):
                    share = (level - start) / (end - start)
                    crossings.append(
                        (
                            axes[0][a] + share * (axes[0][c] - axes[0][a]),
                            axes[1][b] + share * (axes[1][d] - axes[1][b]),
                        )
                    )
            for first, second in zip(crossings[::2], crossings[1::2], strict=False):
                neighbours.setdefault(first, []).append(second)
                neighbours.setdefault(second, []).append(first)
    lines = []
    for start_point in sorted(neighbours, key=lambda point: len(neighbours[point])):
        line = [start_point]
        while neighbours[line[-1]]:
            line.append(neighbours[line[-1]].pop())
            neighbours[line[-1]].remove(line[-2])
        lines += [line] * (len(line) > 1)
    return lines
