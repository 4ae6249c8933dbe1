"""A figure as a list of marks, which SVG and matplotlib both draw.

Lengths are in pixels at natural size, and y points down. A mark's `key` names its node or pair,
so that the page can link it to other views, and `tip` is shown on hover.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ggm.present.scene.palette import INK

Point = tuple[float, float]
# A dash and a gap, each as its least length and its growth with the line's width.
DASH = ((5.0, 1.4), (3.5, 0.3))
DOTS = ((0.0, 1.0), (2.0, 1.0))
LINE_HEIGHT = 1.18
# The width of a figure that a phone shows at about its natural size.
NARROW = 380.0


@dataclass(slots=True)
class Line:
    points: Sequence[Point]
    colour: str
    width: float = 1.0
    opacity: float = 1.0
    dashed: bool = False
    key: tuple[str, ...] = ()
    tip: str = ""
    dotted: bool = False

    @property
    def dashes(self) -> list[float]:
        """Dash and gap, if any: longer for a wide line, which would look like rungs."""
        pattern = DOTS if self.dotted else DASH if self.dashed else ()
        return [length + growth * self.width for length, growth in pattern]


@dataclass(slots=True)
class Area:
    points: Sequence[Point]
    colour: str
    opacity: float = 1.0
    key: tuple[str, ...] = ()
    tip: str = ""


@dataclass(slots=True)
class Disc:
    centre: Point
    radius: float
    colour: str
    outline: str | None = None
    opacity: float = 1.0
    key: tuple[str, ...] = ()
    tip: str = ""


@dataclass(slots=True)
class Text:
    """One line, centred vertically on `at`. An `upright` text reads from bottom to top."""

    at: Point
    text: str
    size: float = 12.0
    colour: str = INK
    anchor: str = "middle"
    bold: bool = False
    halo: bool = False
    upright: bool = False
    key: tuple[str, ...] = ()
    tip: str = ""


Mark = Line | Area | Disc | Text


@dataclass
class Drawing:
    """Marks in the order in which they are painted, and what a screen reader says of them."""

    width: float
    height: float
    description: str = ""
    marks: list[Mark] = field(default_factory=list)

    def add(self, *marks: Mark) -> None:
        self.marks.extend(marks)

    def absorb(self, other: "Drawing", left: float, top: float) -> None:
        """Move the marks of `other` into this drawing, with its corner at (left, top)."""
        for mark in other.marks:
            _move(mark, left, top)
        self.marks += other.marks
        other.marks = []

    def scaled(self, factor: float) -> "Drawing":
        """This drawing, enlarged in place."""
        for mark in self.marks:
            _move(mark, 0, 0, factor)
            for length in {"width", "radius", "size"}.intersection(mark.__slots__):
                setattr(mark, length, factor * getattr(mark, length))
        self.width, self.height = factor * self.width, factor * self.height
        return self


def _move(mark: Mark, left: float, top: float, factor: float = 1.0) -> None:
    def moved(point: Point) -> Point:
        return factor * point[0] + left, factor * point[1] + top

    if isinstance(mark, Line | Area):
        mark.points = [moved(point) for point in mark.points]
    elif isinstance(mark, Disc):
        mark.centre = moved(mark.centre)
    else:
        mark.at = moved(mark.at)


def as_points(places: Any) -> list[Point]:
    """Points from an array of complex numbers."""
    return list(zip(places.real.tolist(), places.imag.tolist(), strict=True))


def rectangle(left: float, top: float, right: float, bottom: float) -> list[Point]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def text_block(at: Point, lines: Sequence[str], size: float, **look: Any) -> list[Text]:
    """`lines`, centred vertically on `at`."""
    top = at[1] - (len(lines) - 1) / 2 * size * LINE_HEIGHT
    return [
        Text((at[0], top + n * size * LINE_HEIGHT), line, size, **look)
        for n, line in enumerate(lines)
    ]


def side_by_side(drawings: Sequence[Drawing], gap: float = 24.0) -> Drawing:
    """One row of `drawings`, centred vertically."""
    row = Drawing(-gap, max(part.height for part in drawings), drawings[0].description)
    for part in drawings:
        row.absorb(part, row.width + gap, (row.height - part.height) / 2)
        row.width += gap + part.width
    return row


def stacked(drawings: Sequence[Drawing], gap: float = 12.0) -> Drawing:
    """One column of `drawings`, centred horizontally."""
    column = Drawing(max(part.width for part in drawings), -gap, drawings[0].description)
    for part in drawings:
        column.absorb(part, (column.width - part.width) / 2, column.height + gap)
        column.height += gap + part.height
    return column
