"""How an edge looks: its width, its opacity and its shape."""

from dataclasses import dataclass

import numpy as np

from ggm.core.arrays import Floats, Integers
from ggm.present.scene.layout.force import Points

_GRADES = 48
# The angle at which an arrow leaves and meets its nodes, which keeps it clear of its opposite.
_BEND = 0.3
# A loop is a circle this far from its node's centre and this large, in node radii.
LOOP_DISTANCE, LOOP_RADIUS = 1.55, 0.9


@dataclass(frozen=True, eq=False)
class Strokes:
    """The look of an edge, in grades of size from nothing up to `largest`.

    Nodes can be dragged, so `links` and `loops` are shapes in an edge's own frame, whose real axis
    runs from source to target. Each point is a share of that distance and an offset in pixels.
    The last `head` points are the corners of an arrowhead.
    """

    largest: float
    widths: tuple[float, ...]
    opacities: tuple[float, ...]
    links: Points
    loops: Points
    head: int

    def grades(self, weights: Floats) -> Integers:
        share = np.minimum(np.abs(np.nan_to_num(weights)) / self.largest, 1)
        return np.rint(share * (_GRADES - 1)).astype(np.intp)

    def outline(self, grade: int, start: complex, end: complex, loop_angle: float | None) -> Points:
        """An edge's shape between two places. `picture.js` places it likewise."""
        shares, offsets = (self.links if loop_angle is None else self.loops)[grade].T
        heading = np.exp(1j * (np.angle(end - start) if loop_angle is None else loop_angle))
        return np.asarray(start + (end - start) * shares + heading * offsets)


def curve(start: complex, end: complex) -> Points:
    """A line between two places on a circle round the origin, which dips inside the circle.
    `picture.js` draws it likewise."""
    along, middle = np.linspace(0, 1, 13), (start + end) / 2
    pull = min(1.0, 0.25 + abs(end - start) / (abs(start) + abs(end)))
    return np.asarray(start + (end - start) * along - 2 * along * (1 - along) * pull * middle)


def edge_strokes(weights: Floats, radius: float, directed: bool) -> Strokes:
    """A scale for `weights`, between nodes of `radius`. Tiny ones are not made to look strong."""
    share = np.linspace(0, 1, _GRADES)
    # The more edges there are, the less ink each one gets.
    edges, counts = len(weights), [15, 120, 300, 2000]
    widest = np.clip(0.8 + 0.5 * radius, 1.7, 10) * np.interp(edges, counts, [1, 1, 1, 0.7])
    thinnest = np.clip(0.05 * radius, 0.35, 0.7)
    faintest = np.interp(edges, counts, [0.55, 0.16, 0.15, 0.12])
    darkest = np.interp(edges, counts, [0.95, 0.95, 0.9, 0.7])
    darkness = np.minimum(1.8 * share, 1) ** 1.5
    widths = np.round(thinnest + (widest - thinnest) * share**1.2, 2)
    links = loops = np.tile([[0j, 0], [1, 0]], (_GRADES, 1, 1))
    if directed:
        widths = np.round(np.maximum(0.6 * widths, thinnest), 2)  # to leave the heads their room
        heads = 0.3 * radius + 1.7 * widths
        links, loops = (np.array([shape(radius, h) for h in heads]) for shape in (_arrow, _loop))
    opacities = np.round(faintest + (darkest - faintest) * darkness, 2)
    largest = float(np.abs(weights).max(initial=0.15))
    return Strokes(largest, tuple(widths), tuple(opacities), links, loops, head=3 * directed)


def _arrow(radius: float, head: float) -> Points:
    """A bow from rim to rim."""
    along, leaving = np.linspace(0, 1, 17), np.exp(1j * _BEND)
    tip, base = -radius / leaving, -(radius + head) / leaving
    shares = along + 0.7j * _BEND * along * (1 - along)
    return _with_head(shares, (1 - along) * radius * leaving + along * base, tip)


def _loop(radius: float, head: float) -> Points:
    """The part of a circle that lies outside its node."""
    reach = np.arccos((1 - LOOP_DISTANCE**2 - LOOP_RADIUS**2) / (2 * LOOP_DISTANCE * LOOP_RADIUS))
    angles = np.append(np.linspace(-reach, reach - head / (LOOP_RADIUS * radius), 25), reach)
    circle = radius * (LOOP_DISTANCE + LOOP_RADIUS * np.exp(1j * angles))
    return _with_head(np.zeros(25), circle[:-1], circle[-1])


def _with_head(shares: np.ndarray, offsets: Points, tip: complex) -> Points:
    corners = offsets[-1] + (tip - offsets[-1]) * np.array([0.5j, 1, -0.5j])
    return np.column_stack([np.append(shares, [shares[-1]] * 3), np.append(offsets, corners)])
