"""Which side of its node a label takes, and how far one must zoom before it has room."""

import numpy as np

from ggm.core.arrays import Flags, Floats, Integers, blocks
from ggm.present.scene.diagram import Diagram
from ggm.present.scene.layout.force import SMALL, Points
from ggm.present.scene.layout.spacing import centred
from ggm.present.scene.nodes import LABEL_GAP, NodeStyle

# Below comes first: it is the side for which the force layout makes room.
_SIDES = np.array([1j, -1j, 1, -1, 1 + 1j, -1 + 1j, 1 - 1j, -1 - 1j])
_EDGES_AVOIDED = 300
_DEEPEST_ZOOM = 40.0
_CLASH = 1000
_INK_CELLS = 160


def label_offsets(points: Points, diagram: Diagram, style: NodeStyle, outward: bool) -> Points:
    """From each node to the middle of its label, clear of other nodes, labels and most edges."""
    count = len(points)
    if style.inside:
        return np.zeros(count, dtype=complex)
    half = style.half_sizes
    options = (style.radius + LABEL_GAP) * _SIDES / np.abs(_SIDES)
    options = options + half[:, :1] * _SIDES.real + 1j * half[:, 1:] * _SIDES.imag
    wanted = np.exp(1j * np.angle(centred(points))) if outward else np.full(count, 1j)
    cost = np.abs(np.angle(_SIDES / wanted[:, None])) * (6.0 if outward else 0.3)
    sides = cost.argmin(axis=1)
    if count <= SMALL:
        places = points[:, None] + options
        cost += 1.5 * (np.abs(_SIDES) > 1) * (not outward)
        cost += _edges_covered(places, half, points, diagram)
        cost += _nodes_covered(places, half, points, style.radius)
        sides = _clear_sides(places, half, cost)
    offsets: Points = options[np.arange(count), sides]
    return offsets


def is_crowded(points: Points, offsets: Points, style: NodeStyle) -> bool:
    """Whether any node or label touches another."""
    clashes = np.abs(points[:, None] - points) < 2.1 * style.radius
    if not style.inside:
        centres, half = points + offsets, style.half_sizes
        clashes |= _overlaps(centres[:, None] - centres, half[:, None] + half)
        clashes |= _overlaps(centres[:, None] - points, half[:, None] + style.radius)
    np.fill_diagonal(clashes, False)
    return bool(clashes.any())


def label_zooms(points: Points, offsets: Points, diagram: Diagram, style: NodeStyle) -> Floats:
    """The zoom from which each label is clear of those of all stronger nodes.

    Zooming spreads the points and leaves the labels at their size. A small screen is a zoom
    below 1.
    """
    count = len(points)
    if style.inside:
        return np.zeros(count)
    order = np.argsort(-diagram.strength, kind="stable")
    # In a crowd, labels keep their distance so that the nodes still show between them.
    half = (style.half_sizes[order] + (0 if count <= SMALL else (9, 7))).astype(np.float32)
    places, shifts = (
        np.array([part.real[order], part.imag[order]], dtype=np.float32)
        for part in (points, offsets)
    )
    zooms = np.empty(count)
    for rows in blocks(count, count, cells=2**16):
        needed, touching = np.array(_DEEPEST_ZOOM, np.float32), np.array(True)
        for axis in (0, 1):
            apart = places[axis, rows, None] - places[axis, : rows.stop]
            shift = shifts[axis, rows, None] - shifts[axis, : rows.stop]
            gap = half[rows, axis, None] + half[: rows.stop, axis]
            touching = touching & (np.abs(apart + shift) < gap)
            clear_at = (gap - np.sign(apart) * shift) / (np.abs(apart) + np.float32(1e-3))
            needed = np.minimum(needed, clear_at)
        needed = np.where(touching, needed, np.minimum(needed, 1))
        zooms[order[rows]] = np.tril(needed, rows.start - 1).max(axis=1)
    return np.minimum(zooms, 1) if style.all_labelled else zooms


def _overlaps(offset: Points, reach: Floats) -> Flags:
    """Whether boxes `offset` apart overlap, if their half widths and heights sum to `reach`."""
    return (np.abs(offset.real) < reach[..., 0]) & (np.abs(offset.imag) < reach[..., 1])


def _nodes_covered(places: Points, half: Floats, points: Points, radius: float) -> Floats:
    """The cost of a label that hides another node, or lies so near as to be taken for its label."""
    offset, others = places[..., None] - points, ~np.eye(len(points), dtype=bool)[:, None]
    hidden, near = (
        _overlaps(offset, half[:, None, None] + share * radius) & others for share in (1, 1.9)
    )
    cost: Floats = _CLASH * hidden.sum(axis=2) + 8.0 * near.any(axis=2)
    return cost


def _clear_sides(places: Points, half: Floats, cost: Floats) -> Integers:
    """Each label's cheapest side. Those that then touch move in turn, given where the rest are."""
    sides: Integers = cost.argmin(axis=1)
    chosen, reach = places[np.arange(len(sides)), sides], half[:, None] + half
    unsettled = np.zeros(len(sides), dtype=bool)
    for _ in range(3):
        unsettled |= _overlaps(chosen[:, None] - chosen, reach).sum(axis=1) > 1
        for node in np.flatnonzero(unsettled):
            chosen[node] = np.inf
            clashes = _overlaps(places[node, :, None] - chosen, reach[node]).sum(axis=1)
            sides[node] = (cost[node] + _CLASH * clashes).argmin()
            chosen[node] = places[node, sides[node]]
    return sides


def _edges_covered(places: Points, half: Floats, points: Points, diagram: Diagram) -> Floats:
    """How much edge, weighted by size, a label would hide at each of its `places`."""
    edges = slice(_EDGES_AVOIDED)
    start, end = points[diagram.first[edges]], points[diagram.second[edges]]
    steps = np.linspace(0.03, 0.97, 16)
    samples = (start[:, None] + (end - start)[:, None] * steps).ravel()
    ink = np.repeat(np.abs(diagram.weight[edges] * (end - start)) / len(steps), len(steps))
    # With the ink summed from one corner of a grid, that in any box is read off its four corners.
    grid, xs, ys = np.histogram2d(samples.real, samples.imag, _INK_CELLS, weights=ink)
    summed = np.pad(grid.cumsum(axis=0).cumsum(axis=1), (1, 0))
    reach = np.multiply.outer([-1, 1], half.T + 3)[..., None]
    left, right = np.searchsorted(xs[1:], places.real + reach[:, 0])
    top, bottom = np.searchsorted(ys[1:], places.imag + reach[:, 1])
    hidden: Floats = summed[right, bottom] - summed[left, bottom]
    return hidden - summed[right, top] + summed[left, top]
