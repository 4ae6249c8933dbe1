"""The network as a still figure."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ggm.core.wording import count
from ggm.present.charts.legend import candidate_line, footnoted, legend
from ggm.present.scene.diagram import Diagram
from ggm.present.scene.drawing import (
    NARROW,
    Area,
    Disc,
    Drawing,
    Line,
    Mark,
    Text,
    as_points,
    side_by_side,
    stacked,
    text_block,
)
from ggm.present.scene.edges import Strokes, curve
from ggm.present.scene.palette import INK, NEGATIVE, ON_NODE, PAPER, RING, RULE, sign_colour
from ggm.present.scene.placement import MOST_DRAWN, Scene
from ggm.present.text import decimal


def network_figure(scene: Scene, title: str, n_edges: int, narrow: bool = False) -> Drawing:
    """The scene's network with its legend, under the `title` of its weights."""
    strokes = scene.strokes(scene.diagram.weight)
    picture = network_drawing(scene, scene.diagram, strokes, linked=False)
    key = legend(scene, strokes, title)
    # A phone shrinks the whole, so the legend goes beneath, enlarged to stay legible.
    both = (
        stacked([picture, key.scaled(max(picture.width / NARROW, 1))])
        if narrow
        else side_by_side([picture, key])
    )
    cut = f"The strongest {MOST_DRAWN:,} of {n_edges:,} edges are drawn."
    return footnoted(both, cut * (n_edges > MOST_DRAWN))


def network_drawing(scene: Scene, edges: Diagram, strokes: Strokes, linked: bool) -> Drawing:
    """The `edges` on the scene's nodes. `linked` marks can be selected in a page."""
    left, top, right, bottom = scene.placement.box
    drawn = min(int(np.sum(~edges.doubtful)), MOST_DRAWN)
    description = f"Network of {count(len(edges), 'variable')} and {count(drawn, 'edge')}"
    marks = [
        *edge_marks(scene, edges, strokes, linked),
        *_nodes(scene, linked),
        *_labels(scene, linked),
    ]
    return Drawing(right - left, bottom - top, description, marks)


def edge_marks(scene: Scene, edges: Diagram, strokes: Strokes, linked: bool) -> list[Line | Area]:
    """Each edge's line and any arrowhead, the strongest on top."""
    places, grades = scene.placement.in_box, strokes.grades(edges.weight)
    marks: list[Line | Area] = []
    for at in reversed(range(min(len(grades), MOST_DRAWN))):
        i, j, weight, grade = edges.first[at], edges.second[at], edges.weight[at], grades[at]
        loop_angle = scene.placement.loop_angles[i] if i == j else None
        outline = strokes.outline(grade, places[i], places[j], loop_angle)
        if scene.placement.curved and not edges.directed:
            outline = curve(*scene.placement.points[[i, j]]) - complex(*scene.placement.box[:2])
        points, body = as_points(outline), len(outline) - strokes.head
        colour, opacity = sign_colour(weight, edges.has_sign[at]), strokes.opacities[grade]
        key = (edges.names[i], edges.names[j]) if linked else ()
        tip = f"{(' → ' if edges.directed else ' – ').join(key)}: {decimal(weight, 3)}" * linked
        line = Line(
            points[:body], colour, strokes.widths[grade], opacity, colour == NEGATIVE, key, tip
        )
        if edges.doubtful[at]:
            line = replace(candidate_line(line.points), key=key, tip=tip)
        marks.append(line)
        if strokes.head:
            marks.append(Area(points[body:], line.colour, line.opacity, key, tip))
    return marks


def _nodes(scene: Scene, linked: bool) -> Iterator[Mark]:
    style, places = scene.style, scene.placement.in_box
    if style.ring_width:
        yield from (Disc(point, style.radius, RULE, PAPER) for point in as_points(places))
    outline = PAPER if style.radius > 3 else None
    for point, fill, name in zip(as_points(places), style.fills, scene.diagram.names, strict=True):
        key, tip = ((name,), name) if linked else ((), "")
        yield Disc(point, style.radius - style.ring_width, fill, outline, key=key, tip=tip)
    for place, ring in zip(places, style.ring_arcs, strict=False):
        yield Line(as_points(place + ring), RING, style.ring_width - 0.6)


def _labels(scene: Scene, linked: bool) -> Iterator[Text]:
    style, placement = scene.style, scene.placement
    look = {"colour": ON_NODE if style.inside else INK, "halo": not style.inside}
    middles = as_points(placement.in_box + placement.label_offsets)
    for node in np.flatnonzero(placement.label_zooms <= 1):
        key = (scene.diagram.names[node],) * linked
        yield from text_block(middles[node], style.lines[node], style.font_size, key=key, **look)
