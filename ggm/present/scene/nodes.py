"""How the nodes of a diagram look: their size, fill and label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ggm.core.arrays import Floats
from ggm.present.scene.diagram import Diagram
from ggm.present.scene.drawing import LINE_HEIGHT
from ggm.present.scene.palette import UNGROUPED, group_colours
from ggm.present.text import text_width, wrap

# Up to this many nodes, a layout makes room for every label.
ALL_LABELLED = 60
_ROOM_FOR_LABELS = 220_000
_SMALLEST_RINGED = 7.0
LABEL_GAP = 3.0


@dataclass(frozen=True, eq=False, kw_only=True)
class NodeStyle:
    """`radius` includes the ring. Short labels stand `inside` the nodes, and others beside them.

    `lines` is each label broken into lines, and `half_sizes` is half its width and height.
    `ring_arcs` are the filled parts of any rings, around the origin.
    """

    radius: float
    ring_width: float
    ring_arcs: list[np.ndarray]
    font_size: float
    inside: bool
    group_colours: list[str]
    fills: list[str]
    lines: list[list[str]]
    half_sizes: Floats

    @property
    def all_labelled(self) -> bool:
        return len(self.lines) <= ALL_LABELLED

    @cached_property
    def labels_take_room(self) -> bool:
        """Whether the force layout keeps a place free for each label."""
        across, down = self.half_sizes.T
        area = 4 * np.sum((np.maximum(across, self.radius) + 4) * (down + self.radius + 4))
        return not self.inside and (self.all_labelled or area < _ROOM_FOR_LABELS)

    @property
    def drop(self) -> Floats:
        """How far the middle of each node's room lies below the node."""
        return (self.half_sizes[:, 1] + LABEL_GAP / 2) * self.labels_take_room

    def room(self, with_labels: bool = False) -> Floats:
        """Half the width and height that each node needs, with its label beneath it if labels take
        room or that is asked for."""
        if self.inside or not (self.labels_take_room or with_labels):
            # Enough that the edges between neighbours still show.
            share = np.interp(len(self.lines), [300, 1500], [1.7, 1.22])
            return np.full((len(self.lines), 2), share * self.radius)
        margin = 0.4 * self.radius
        across = np.maximum(self.half_sizes[:, 0], self.radius)
        down = self.radius + self.half_sizes[:, 1] + LABEL_GAP / 2
        return np.column_stack([across, down]) + margin


def node_style(diagram: Diagram, enlarge: float = 1.0) -> NodeStyle:
    """Nodes shrink as they grow in number. `enlarge` is for a figure that is shown small."""
    count = len(diagram)
    radius = enlarge * min(22.0, 62 / count**0.41)
    font_size = enlarge * float(np.interp(count, [10, 25, 60, 300], [15, 13.5, 12, 11]))
    widest = max(text_width(label, font_size) for label in diagram.labels)
    inside = count <= ALL_LABELLED and widest <= 2.05 * radius
    if inside:
        radius *= 1.4
    lines = [_label_lines(label, font_size) for label in diagram.labels]
    sizes = [
        (max(text_width(line, font_size) for line in label), len(label) * font_size * LINE_HEIGHT)
        for label in lines
    ]
    small = radius < _SMALLEST_RINGED
    colours = group_colours(len(diagram.group_names), small)
    shares = [] if small or diagram.rings is None else diagram.rings.tolist()
    ring_width = 0.9 + 0.11 * radius if shares else 0.0
    return NodeStyle(
        radius=radius,
        ring_width=ring_width,
        ring_arcs=[arc(radius - ring_width / 2, share) for share in shares],
        font_size=font_size,
        inside=inside,
        group_colours=colours,
        fills=[[*colours, UNGROUPED][group] for group in diagram.group],
        lines=lines,
        half_sizes=np.array(sizes) / 2,
    )


def arc(radius: float, share: float) -> np.ndarray:
    """Points on a `share` of a circle, clockwise from the top."""
    return -1j * radius * np.exp(1j * np.linspace(0, 2 * np.pi * share, 2 + int(48 * share)))


def _label_lines(label: str, size: float) -> list[str]:
    """A compact block: the longer the label, the longer its lines."""
    return wrap(label, size, max(6.5 * size, (3.4 * size * text_width(label, size)) ** 0.5))
