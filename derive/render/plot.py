"""Fit a figure into a frame: its ranges, ticks and coordinates."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from derive.notation.terminal import unicode
from derive.render.document import Block
from derive.render.markup import Text
from derive.solver.derivation import Point


class Tick(NamedTuple):
    position: float
    label: str


class Axis:
    """A range of values, laid between two positions in a picture."""

    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        least, most = min(values), max(values)
        margin = (most - least) * 0.04 or abs(most) * 0.1 or 1
        self.low, self.high = least - margin, most + margin
        self.start, self.end = start, end
        self.middle = (start + end) / 2

    def position(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def rounded(self, value: float) -> str:
        """With enough digits to place it within a ten-thousandth of the range."""
        return f"{round(value, 4 - math.floor(math.log10(self.high - self.low))) + 0.0:.12g}"

    @property
    def ticks(self) -> list[Tick]:
        rough = (self.high - self.low) / 7
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [
            Tick(self.position(k * step), f"{k * step:.10g}".replace("-", "−")) for k in multiples
        ]


class Plot:
    width, height = 420, 270

    def __init__(self, block: Block) -> None:
        assert block.figure is not None
        self.figure = figure = block.figure
        self.description = Text().text(block.text)
        self.labels = [unicode(axis) for axis in figure.axes]
        lines = (*figure.curves, *figure.guides, figure.points, figure.optima)
        xs, ys = zip(*(point for line in lines for point in line), strict=True)
        self.y = Axis(ys, self.height - 42, 8)
        left = 32 + 7 * max(len(tick.label) for tick in self.y.ticks)
        self.x = Axis(xs, left, self.width - 12)

    def positions(self, points: Sequence[Point]) -> str:
        return " ".join(f"{self.x.position(x):g},{self.y.position(y):g}" for x, y in points)

    def coordinates(self, points: Sequence[Point]) -> list[str]:
        return [f"({self.x.rounded(x)},{self.y.rounded(y)})" for x, y in points]
