"""The network as a still figure, and its legend."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ggm.arrays import Floats, Integers
from ggm.errors import count
from ggm.present.scene.drawing import (
    Disc,
    Drawing,
    Line,
    Mark,
    Point,
    Text,
    line_centres,
    side_by_side,
)
from ggm.present.scene.palette import (
    FAINT,
    INK,
    MUTED,
    NEGATIVE,
    ON_NODE,
    PAPER,
    POSITIVE,
    RING,
    RULE,
    UNGROUPED,
    sign_colour,
)
from ggm.present.scene.placement import MOST_DRAWN, Scene, Strokes
from ggm.present.text import decimal, text_width, wrap

Edges = tuple[Integers, Integers, Floats]
UNTESTED = "Edges were selected, not tested."
_GROUPS_IN_LEGEND = 16
_ROW = 21.0


def network_figure(scene: Scene, edge_count: int, remark: str = "") -> Drawing:
    """The network beside its legend."""
    diagram = scene.diagram
    strokes = scene.strokes(diagram.weight)
    picture = network_drawing(scene, (diagram.first, diagram.second, diagram.weight), strokes)
    if edge_count > MOST_DRAWN:
        remark = f"The strongest {MOST_DRAWN:,} of {edge_count:,} edges. {remark}"
    return side_by_side([picture, legend(scene, strokes, "Partial correlation", remark)])


def network_drawing(scene: Scene, edges: Edges, strokes: Strokes, linked: bool = False) -> Drawing:
    """`edges`, strongest first, on the scene's nodes. `linked` marks can be selected in a page."""
    left, top, right, bottom = scene.placement.box
    points = [(point.real - left, point.imag - top) for point in scene.placement.points.tolist()]
    first, second = (ends[:MOST_DRAWN][::-1] for ends in edges[:2])
    weights = edges[2][:MOST_DRAWN][::-1]
    names = scene.diagram.names
    description = f"Network of {count(len(names), 'variable')} and {count(len(weights), 'edge')}"
    drawing = Drawing(right - left, bottom - top, description)
    for i, j, weight, grade in zip(first, second, weights, strokes.grades(weights), strict=True):
        width, opacity = strokes.widths[grade], strokes.opacities[grade]
        line = Line([points[i], points[j]], sign_colour(weight), width, opacity, weight < 0)
        if linked:
            line.key = (names[i], names[j])
            line.tip = f"{names[i]} – {names[j]}: {decimal(weight, 3)}"
        drawing.add(line)
    drawing.add(*_nodes(scene, points, linked), *_labels(scene, points))
    return drawing


def faint_lines(scene: Scene, edges: Edges, strokes: Strokes) -> list[Line]:
    """Grey edges, to lie beneath those of a `network_drawing`."""
    lines = [
        mark for mark in network_drawing(scene, edges, strokes, True).marks if type(mark) is Line
    ]
    return [replace(line, colour=FAINT, opacity=0.45) for line in lines if line.key]


def legend(scene: Scene, strokes: Strokes, title: str, remark: str = "") -> Drawing:
    """What the lines, fills and rings mean."""
    diagram, style = scene.diagram, scene.style
    key = _Legend()
    key.heading(title)
    for colour, word in ((POSITIVE, "Positive"), (NEGATIVE, "Negative")):
        key.line(word, colour, 2.5, 1.0)
    for size in legend_sizes(strokes):
        (grade,) = strokes.grades(np.array([size]))
        key.line(f"{size:g}", RING, strokes.widths[grade], strokes.opacities[grade])
    if 0 < len(diagram.group_names) <= _GROUPS_IN_LEGEND:
        key.heading(diagram.grouping)
        for name, colour in zip(diagram.group_names, style.group_colours, strict=True):
            key.entry(name, Disc((15, key.y), 7, colour))
    elif diagram.group_names:
        key.heading(f"Fill: {len(diagram.group_names):,} {diagram.grouping.lower()}")
    if style.ring_width:
        key.heading("Ring")
        centre = (15, key.y)
        discs = Disc(centre, 9, RULE), Disc(centre, 6.5, UNGROUPED)
        key.entry("Variance explained (R²)", *discs, Line(_arc(centre, 7.75, 0.35), RING, 2.5))
    if remark:
        key.remark(remark)
    return key.drawing


def legend_sizes(strokes: Strokes) -> list[float]:
    """Three round sizes that span the scale."""
    steps = 10 if strokes.largest >= 0.3 else 20
    top = int(strokes.largest * steps + 1e-9)
    return [1 / steps, (top + 1) // 2 / steps, top / steps]


def _nodes(scene: Scene, points: list[Point], linked: bool) -> Iterator[Mark]:
    style, diagram = scene.style, scene.diagram
    if style.ring_width:
        yield from (Disc(point, style.radius, RULE, PAPER) for point in points)
    outline = PAPER if style.radius > 3 else None
    for point, fill, name in zip(points, style.fills, diagram.names, strict=True):
        disc = Disc(point, style.radius - style.ring_width, fill, outline)
        if linked:
            disc.key, disc.tip = (name,), name
        yield disc
    if style.ring_width and diagram.rings is not None:
        middle = style.radius - style.ring_width / 2
        for point, share in zip(points, diagram.rings, strict=True):
            yield Line(_arc(point, middle, share), RING, style.ring_width - 0.6)


def _labels(scene: Scene, points: list[Point]) -> Iterator[Text]:
    style, placement = scene.style, scene.placement
    colour = ON_NODE if style.inside else INK
    for node in np.flatnonzero(placement.label_zooms <= 1):
        (x, y), offset, lines = points[node], placement.label_offsets[node], style.lines[node]
        heights = line_centres(y + offset.imag, len(lines), style.font_size)
        for line, height in zip(lines, heights, strict=True):
            at = (x + offset.real, height)
            yield Text(at, line, style.font_size, colour, halo=not style.inside)


def _arc(centre: Point, radius: float, share: float) -> list[Point]:
    """Clockwise from the top."""
    angles = np.linspace(0, 2 * np.pi * share, 2 + int(48 * share))
    x, y = centre[0] + radius * np.sin(angles), centre[1] - radius * np.cos(angles)
    return list(zip(x.tolist(), y.tolist(), strict=True))


class _Legend:
    """Rows of a legend, added from the top."""

    def __init__(self) -> None:
        self.drawing = Drawing(0, 0, "Legend")
        self.y = 0.0

    def heading(self, text: str) -> None:
        self.y += 12
        self._write([text], 0, 12.5, bold=True)

    def line(self, text: str, colour: str, width: float, opacity: float) -> None:
        ends = [(0, self.y), (30, self.y)]
        self.entry(text, Line(ends, colour, width, opacity, dashed=colour == NEGATIVE))

    def entry(self, text: str, *marks: Mark) -> None:
        self.drawing.add(*marks)
        self._write(wrap(text, 12.5, 170), 40, 12.5)

    def remark(self, text: str) -> None:
        self.y += 8
        self._write(wrap(text, 11, 190), 0, 11, colour=MUTED)

    def _write(
        self, lines: list[str], left: float, size: float, colour: str = INK, bold: bool = False
    ) -> None:
        for line in lines:
            self.drawing.add(Text((left, self.y), line, size, colour, "start", bold))
            self.drawing.width = max(self.drawing.width, left + text_width(line, size) + 14)
            self.y += 1.25 * size
        self.y += _ROW - 1.25 * size
        self.drawing.height = self.y
