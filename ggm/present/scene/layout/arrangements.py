"""The named layouts. Each places the nodes of a diagram around the origin, in pixels."""

import numpy as np

from ggm.core.arrays import Flags, Floats, Integers
from ggm.present.scene.diagram import Diagram
from ggm.present.scene.layout.force import SMALL, Points, force_points
from ggm.present.scene.layout.spacing import canvas, centred, off_edges, push_apart, scaled_to
from ggm.present.scene.nodes import ALL_LABELLED, NodeStyle

_LONGEST_RING = 12
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


def by_force(diagram: Diagram, style: NodeStyle) -> Points:
    """Linked nodes by their forces, and the rest in rows beneath them."""
    linked = diagram.strength > 0
    if not linked.any() and style.all_labelled:
        return by_circle(diagram, style)
    width, height = canvas(len(diagram))
    room = style.room()
    points = np.zeros(len(diagram), dtype=complex)
    alone = _in_group_order(diagram, np.flatnonzero(~linked))
    points[alone] = _rows(style.room(with_labels=len(alone) <= ALL_LABELLED)[alone], width)
    if linked.any():
        index = np.cumsum(linked) - 1
        first, second = index[diagram.first], index[diagram.second]
        free = force_points(first, second, np.abs(diagram.weight), diagram.community[linked])
        left_over = max(height / 2, height - points.imag.max())
        # A few linked nodes among many are not flung to the corners.
        most = (90 + 2 * room[:, 0].mean()) * linked.sum() ** 0.5
        box = min(width, 1.4 * most), min(left_over, most)
        points[linked] = _settled(free, box, (first, second), style, linked)
        points[alone] += 1j * (points[linked].imag + 2 * room[linked, 1] + 8).max()
    return points


def by_circle(diagram: Diagram, style: NodeStyle) -> Points:
    """One circle, group after group."""
    order = _in_group_order(diagram, np.arange(len(diagram)))
    points = np.empty(len(diagram), dtype=complex)
    touching = min(len(order), SMALL) * 1.1 * style.radius / np.pi
    points[order] = _ring(len(order)) * max(canvas(len(order))[1] / 2, touching)
    return points


def by_groups(diagram: Diagram, style: NodeStyle) -> Points:
    """A small circle for each group, on one large circle."""
    members = [np.flatnonzero(diagram.group == group) for group in np.unique(diagram.group)]
    clusters = [_cluster(len(nodes)) for nodes in members]
    reach = np.array([np.abs(cluster).max() + 0.45 for cluster in clusters])
    angles = 2 * np.pi * (np.cumsum(reach) - reach - reach[0]) / reach.sum()
    directions = -1j * np.exp(1j * angles)
    gaps = np.abs(directions[:, None] - directions) + np.diag(np.full(len(reach), np.inf))
    distance = ((reach[:, None] + reach) / gaps).max()
    points = np.empty(len(diagram), dtype=complex)
    for nodes, cluster, direction in zip(members, clusters, directions, strict=True):
        wide = complex(1.45 * direction.real, direction.imag)
        points[nodes] = cluster + distance * wide
    return scaled_to(points, *canvas(len(diagram)))


def by_blocks(diagram: Diagram, style: NodeStyle) -> Points:
    """The two blocks as facing arcs or crowds, with any other nodes in a ring beneath them."""
    assert diagram.blocks is not None
    width, height = canvas(len(diagram))
    points = np.empty(len(diagram), dtype=complex)
    others = np.setdiff1d(np.arange(len(diagram)), np.concatenate(diagram.blocks))
    tall = height * (0.56 if len(others) else 1.0)
    for side, block in zip((-1, 1), diagram.blocks, strict=True):
        along = _along(len(block))
        points[block] = side * width * (0.4 - 0.13 * along**2) + 0.5j * tall * along
        if not style.all_labelled and 2.2 * style.radius * len(block) > tall:
            crowd = scaled_to(_cluster(len(block)), 0.45 * width, tall, stretch=1.5)
            points[block] = crowd + 0.3 * side * width
    if len(others):
        rest = _ring(len(others)) if style.all_labelled else _cluster(len(others))
        share = min(1.0, len(others) / 12)
        rest = scaled_to(rest, 0.55 * width * share, 0.36 * height * share, stretch=2.2)
        points[_in_group_order(diagram, others)] = rest + 1j * (0.75 * tall + 0.17 * height * share)
    return points


def _settled(
    points: Points,
    box: tuple[float, float],
    ends: tuple[Integers, Integers],
    style: NodeStyle,
    linked: Flags,
) -> Points:
    """Fill the box, with nodes and their labels clear of each other and of the strong edges."""
    room, drop = style.room()[linked], 1j * style.drop[linked]
    if style.all_labelled and len(ends[0]) < len(points):
        room = room + 0.6 * style.radius  # small pieces draw so close as to hide their lines
    first, second = (end[: 3 * len(points)] for end in ends)

    def apart(points: Points) -> Points:
        return push_apart(points + drop, room, style.labels_take_room) - drop

    points = apart(scaled_to(points, *box, stretch=1.35))
    # A crowd that has spread out of the box is pressed back, and so flows into the free corners.
    for _ in range(8 if len(points) <= SMALL else 0):
        if np.ptp(points.imag) > 1.03 * box[1]:
            points = apart(scaled_to(points, *box, stretch=1.2))
    for _ in range(20 if style.all_labelled else 0):
        points = apart(off_edges(points, first, second, 1.35 * style.radius))
    return centred(points)


def _in_group_order(diagram: Diagram, nodes: Integers) -> Integers:
    last = np.where(diagram.group < 0, len(diagram), diagram.group)
    return nodes[np.argsort(last[nodes], kind="stable")]


def _along(count: int) -> Floats:
    return np.linspace(-1, 1, count) if count > 1 else np.zeros(count)


def _ring(count: int) -> Points:
    """Clockwise from the top."""
    return -1j * np.exp(2j * np.pi * np.arange(count) / count)


def _cluster(count: int) -> Points:
    """Points about one unit apart: a ring, or a sunflower's spiral where that would be vast."""
    if count == 1:
        return np.zeros(1, dtype=complex)
    if count <= _LONGEST_RING:
        return _ring(count) / (2 * np.sin(np.pi / count))
    steps = np.arange(count)
    return 0.6 * np.sqrt(steps + 0.5) * np.exp(1j * _GOLDEN_ANGLE * steps)


def _rows(room: Floats, width: float) -> Points:
    if not len(room):
        return np.zeros(0, dtype=complex)
    across, down = 2.1 * room.max(axis=0)
    row_count = np.ceil(len(room) / max(1, width // across))
    per_row = int(np.ceil(len(room) / row_count))
    row, column = np.divmod(np.arange(len(room)), per_row)
    in_row = np.bincount(row)[row]
    return across * (column - (in_row - 1) / 2) + 1j * down * (row + 0.5)
