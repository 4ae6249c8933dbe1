"""A plotting area with two linear scales and quiet axes."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ggm.present.scene.drawing import (
    NARROW,
    Area,
    Disc,
    Drawing,
    Line,
    Point,
    Text,
    rectangle,
    text_block,
)
from ggm.present.scene.palette import FAINT, MUTED, PAPER, RULE
from ggm.present.text import text_width, wrap

Range = tuple[float, float]
Format = Callable[[float], str]


def plain(value: float) -> str:
    return f"{round(value, 10):z,g}".replace("-", "−")


def round_ticks(low: float, high: float, about: int = 5) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten, between `low` and `high`."""
    rough = (high - low) / about
    power = 10 ** math.floor(math.log10(rough))
    step = min((power * size for size in (1, 2, 5, 10)), key=lambda size: abs(size - rough))
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [step * index for index in range(first, last + 1)]


def padded(low: float, high: float) -> Range:
    margin = 0.05 * (high - low) or 0.1
    return low - margin, high + margin


@dataclass
class Axes:
    """The box (left, top, right, bottom) of `drawing` onto which the ranges are mapped."""

    drawing: Drawing
    box: tuple[float, float, float, float]
    x_range: Range
    y_range: Range

    def at(self, x: float, y: float) -> Point:
        left, top, right, bottom = self.box
        (x_low, x_high), (y_low, y_high) = self.x_range, self.y_range
        return (
            left + (right - left) * (x - x_low) / (x_high - x_low),
            bottom - (bottom - top) * (y - y_low) / (y_high - y_low),
        )

    def vertical(self, x: float, colour: str = FAINT, dashed: bool = False) -> None:
        self.drawing.add(Line([self.at(x, y) for y in self.y_range], colour, dashed=dashed))

    def horizontal(self, y: float, colour: str = FAINT, dashed: bool = False) -> None:
        self.drawing.add(Line([self.at(x, y) for x in self.x_range], colour, dashed=dashed))

    def bar(self, row: int, value: float, colour: str, **look: Any) -> None:
        (zero, height), (end, _) = self.at(0, row), self.at(value, row)
        self.drawing.add(Area(rectangle(zero, height - 6, end, height + 6), colour, **look))

    def band(self, xs: Collection[float], heights: Iterable[Iterable[float]], colour: str) -> None:
        """A curve within its limits. `heights` are the means, the lower and the upper limits."""
        mean, low, high = (list(map(self.at, xs, ys)) for ys in heights)
        self.drawing.add(Area([*low, *high[::-1]], colour, 0.18), Line(mean, colour, 1.8))
        self.drawing.add(*(Disc(point, 2.6, colour, PAPER) for point in mean))

    def x_axis(
        self, title: str, show: Format = plain, ticks: Sequence[float] = (), colour: str = MUTED
    ) -> None:
        left, _, right, bottom = self.box
        for tick in ticks or round_ticks(*self.x_range, about=max(2, int(right - left) // 75)):
            self.vertical(tick, RULE)
            self.drawing.add(Text((self.at(tick, 0)[0], bottom + 12), show(tick), 11, MUTED))
        for index, line in enumerate(wrap(title, 12, right - left + 28)):
            self.drawing.add(Text(((left + right) / 2, bottom + 32 + 14 * index), line, 12, colour))
            self.drawing.height = max(self.drawing.height, bottom + 44 + 14 * index)

    def y_axis(self, title: str, show: Format = plain) -> None:
        left, top, _, bottom = self.box
        for tick in round_ticks(*self.y_range, about=max(2, int(bottom - top) // 50)):
            self.horizontal(tick, RULE)
            self.drawing.add(Text((left - 7, self.at(0, tick)[1]), show(tick), 11, MUTED, "end"))
        self.drawing.add(Text((10, (top + bottom) / 2), title, 12, MUTED, upright=True))


def chart(description: str, size: Range, x_range: Range, y_range: Range, left: float = 60) -> Axes:
    width, height = size
    return Axes(
        Drawing(width, height, description), (left, 14, width - 16, height - 44), x_range, y_range
    )


def row_chart(
    description: str, names: Sequence[str], x_range: Range, width: float, narrow: bool = False
) -> Axes:
    """One named row at each y = 0, 1, ... from the top. `width` is without the names."""
    labels = [wrap(name, 12, 115 if narrow else 230) for name in names]
    left = 14 + max(text_width(line, 12) for lines in labels for line in lines)
    width = max(NARROW - left - 16, 160) if narrow else width
    pitch = 7 + 14 * max(map(len, labels))
    size = (left + width + 16, pitch * len(names) + 58)
    axes = chart(description, size, x_range, (len(names) - 0.5, -0.5), left)
    for row, lines in enumerate(labels):
        axes.drawing.add(*text_block((left - 8, axes.at(0, row)[1]), lines, 12, anchor="end"))
    return axes
