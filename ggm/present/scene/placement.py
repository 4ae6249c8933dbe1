"""The picture of a network, worked out once for both the page and the exported figures."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.errors import InputError
from ggm.core.progress import stage
from ggm.present.scene.diagram import Diagram
from ggm.present.scene.edges import LOOP_DISTANCE, LOOP_RADIUS, Strokes, edge_strokes
from ggm.present.scene.layout import LAYOUTS, check_layout
from ggm.present.scene.layout.force import Points
from ggm.present.scene.layout.labels import is_crowded, label_offsets, label_zooms
from ggm.present.scene.layout.saved import saved_points
from ggm.present.scene.nodes import NodeStyle, node_style

# A picture opens on this many of the strongest edges. More would only be a blot.
MOST_DRAWN = 5000
_MARGIN = 14.0
_MOST_ON_STRAIGHT_CIRCLE = 16


@dataclass(frozen=True, eq=False)
class Placement:
    """One layout: nodes, the offsets of their labels, and the zoom at which each label appears.

    Edges without arrows are `curved` towards the origin where straight ones would run under other
    nodes. `loop_angles` say on which side of its node a loop stands. `box` is the left, top, right
    and bottom of everything shown before zooming.
    """

    points: Points
    label_offsets: Points
    label_zooms: Floats
    loop_angles: Floats
    box: tuple[float, float, float, float]
    curved: bool = False

    @property
    def in_box(self) -> Points:
        return self.points - complex(*self.box[:2])


@dataclass(frozen=True, eq=False)
class Scene:
    """A diagram with its node style and its chosen layout."""

    diagram: Diagram
    style: NodeStyle
    layout: str
    placement: Placement

    def strokes(self, weights: Floats) -> Strokes:
        return edge_strokes(weights, self.style.radius, self.diagram.directed)

    def placements(self) -> dict[str, Placement]:
        """The chosen layout first, then every other that applies."""
        others = (n for n in LAYOUTS if n != self.layout and LAYOUTS[n].applies(self.diagram))
        with stage("Placing the nodes"):
            rest = {name: _named_placement(name, self.diagram, self.style) for name in others}
        return {self.layout: self.placement, **rest}


def build_scene(diagram: Diagram, layout: Any = None, enlarge: float = 1.0) -> Scene:
    """`layout` is a name, a file of positions or a mapping of them."""
    chosen, style = check_layout(layout), node_style(diagram, enlarge)
    if not isinstance(chosen, str):
        points = saved_points(chosen, diagram.names)
        offsets = label_offsets(points, diagram, style, outward=False)
        return Scene(diagram, style, "saved", _placement(points, offsets, diagram, style))
    if not LAYOUTS[chosen].applies(diagram):
        raise InputError(f"The {chosen} layout needs {LAYOUTS[chosen].needs}, or choose another.")
    with stage("Placing the nodes"):
        return Scene(diagram, style, chosen, _named_placement(chosen, diagram, style))


def _named_placement(name: str, diagram: Diagram, style: NodeStyle) -> Placement:
    layout, diagram = LAYOUTS[name], diagram.without_loops()
    outward = layout.labels_outward or (style.all_labelled and not len(diagram.weight))
    compact = layout.place(diagram, style)
    for growth in 1.1 ** np.arange(20):
        points = compact * growth
        offsets = label_offsets(points, diagram, style, outward)
        if not style.all_labelled or not is_crowded(points, offsets, style):
            break
    curved = name == "circle" and len(diagram) > _MOST_ON_STRAIGHT_CIRCLE
    return replace(_placement(points, offsets, diagram, style), curved=curved)


def _loop_angles(points: Points, usual: Floats, labels: Points | None, diagram: Diagram) -> Floats:
    """For each node, the side that is freest of its lines and its label, and else the `usual`."""
    sides = usual[:, None] + np.linspace(0, 2 * np.pi, 24, endpoint=False)

    def closeness(angles: Floats) -> Floats:
        return np.exp(4 * (np.cos(angles) - 1))

    diagram = diagram.without_loops()
    ends, others = np.hstack([[diagram.first, diagram.second], [diagram.second, diagram.first]])
    crowding = -0.05 * closeness(sides - usual[:, None])
    lines = np.angle(points[others] - points[ends])
    np.add.at(crowding, ends, closeness(sides[ends] - lines[:, None]))
    if labels is not None:
        crowding += 6 * closeness(sides - np.angle(labels)[:, None])
    return sides[np.arange(len(points)), crowding.argmin(axis=1)]


def _placement(points: Points, offsets: Points, diagram: Diagram, style: NodeStyle) -> Placement:
    zooms = label_zooms(points, offsets, diagram, style)
    shown = zooms <= 1
    centres = np.concatenate([points, (points + offsets)[shown]])
    half = np.concatenate([np.full((len(points), 2), style.radius), style.half_sizes[shown]])
    angles = np.angle(points - points.mean() if style.inside else -offsets)
    if diagram.directed:
        angles = _loop_angles(points, angles, None if style.inside else offsets, diagram)
        centres = np.append(centres, points + LOOP_DISTANCE * style.radius * np.exp(1j * angles))
        half = np.vstack([half, np.full((len(points), 2), LOOP_RADIUS * style.radius)])
    middles = np.column_stack([centres.real, centres.imag])
    left, top = (middles - half).min(axis=0) - _MARGIN
    right, bottom = (middles + half).max(axis=0) + _MARGIN
    return Placement(points, offsets, zooms, angles, (left, top, right, bottom))
