"""What a figure's lines, fills and rings mean."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ggm.present.scene.diagram import Diagram
from ggm.present.scene.drawing import (
    Area,
    Disc,
    Drawing,
    Line,
    Mark,
    Point,
    Text,
    as_points,
    rectangle,
)
from ggm.present.scene.edges import Strokes
from ggm.present.scene.nodes import arc
from ggm.present.scene.palette import MUTED, NEGATIVE, POSITIVE, RING, RULE, UNGROUPED
from ggm.present.scene.placement import Scene
from ggm.present.text import text_width, wrap

_MOST_GROUPS = 16
_ROW = 21.0
# Where a row's sample stands, from the row's left end.
_SPAN, _MIDDLE = ((0, 0), (30, 0)), (15, 0)


def legend(scene: Scene, strokes: Strokes, title: str) -> Drawing:
    diagram, style, key = scene.diagram, scene.style, Drawing(0, 0, "Legend")
    _heading(key, title)
    for samples in line_samples(strokes, diagram):
        for text, line in samples:
            _entry(key, text, line)
    if 0 < len(diagram.group_names) <= _MOST_GROUPS:
        _heading(key, diagram.grouping)
        for name, colour in zip(diagram.group_names, style.group_colours, strict=True):
            _entry(key, name, Disc(_MIDDLE, 7, colour))
    elif diagram.group_names:
        _heading(key, f"Fill: {len(diagram.group_names):,} {diagram.grouping.lower()}")
    if style.ring_width:
        _heading(key, "Ring")
        discs = Disc(_MIDDLE, 9, RULE), Disc(_MIDDLE, 6.5, UNGROUPED)
        ring = Line(as_points(complex(*_MIDDLE) + arc(7.75, 0.35)), RING, 2.5)
        _entry(key, "Variance explained (R²)", *discs, ring)
    return key


def shade_key(before: str, shades: Sequence[tuple[str, float]], after: str = "") -> Drawing:
    """A row of swatches, each a colour and an opacity, between two words."""
    left = text_width(before, 11) + 6 * bool(before)
    right = left + 13 * len(shades)
    key = Drawing(right + text_width(after, 11) + 6, 16)
    for at, shade in enumerate(shades):
        key.add(Area(rectangle(left + 13 * at, 2, left + 13 * at + 12, 14), *shade))
    key.add(
        Text((left - 5, 8), before, 11, MUTED, "end"),
        Text((right + 4, 8), after, 11, MUTED, "start"),
    )
    return key


def footnoted(drawing: Drawing, text: str) -> Drawing:
    """`drawing` with `text` beneath, for what a saved figure must say without its page."""
    # A wide figure is shrunk to the page, and its footnote must stay legible there.
    size = max(11, drawing.width / 110)
    for line in wrap(text, size, drawing.width - 8) if text else []:
        drawing.add(Text((4, drawing.height + 0.8 * size), line, size, MUTED, "start"))
        drawing.height += 1.45 * size
    return drawing


def candidate_line(points: Sequence[Point]) -> Line:
    """The same for every candidate, so that none looks like an edge of some size and sign."""
    return Line(points, MUTED, 1.5, dotted=True)


def line_samples(strokes: Strokes, diagram: Diagram) -> list[list[tuple[str, Line]]]:
    """Named lines: the signs if there are any, three round sizes, and any candidates."""
    steps = 10 if strokes.largest >= 0.3 else 20
    top = int(strokes.largest * steps + 1e-9)
    sizes = np.array([1, (top + 1) // 2, top]) / steps
    scale = [
        (f"{size:g}", Line(_SPAN, RING, strokes.widths[grade], strokes.opacities[grade]))
        for size, grade in zip(sizes, strokes.grades(sizes), strict=True)
    ]
    positive, negative = Line(_SPAN, POSITIVE, 2.5), Line(_SPAN, NEGATIVE, 2.5, dashed=True)
    signs = [("Positive", positive), ("Negative", negative)] * diagram.signed
    signs += [("No sign", Line(_SPAN, RING, 2.5))] * (diagram.signed and bool(diagram.unsigned))
    doubtful = [("Candidate: did not pass", candidate_line(_SPAN))] * bool(diagram.doubtful.any())
    return [samples for samples in (signs, scale, doubtful) if samples]


def _heading(key: Drawing, text: str) -> None:
    key.height += 12
    _write(key, wrap(text, 12.5, 190), 0, 12.5, bold=True)


def _entry(key: Drawing, text: str, *sample: Mark) -> None:
    key.absorb(Drawing(0, 0, marks=list(sample)), 0, key.height)
    _write(key, wrap(text, 12.5, 170), 40, 12.5)


def _write(key: Drawing, lines: list[str], left: float, size: float, **look: Any) -> None:
    """Add a row at the bottom."""
    stretch = 1.15 if look.get("bold") else 1.0
    for line in lines:
        key.add(Text((left, key.height), line, size, anchor="start", **look))
        key.width = max(key.width, left + stretch * text_width(line, size) + 14)
        key.height += 1.25 * size
    key.height += _ROW - 1.25 * size
