"""Fit points to the canvas, and move overlapping nodes apart."""

import numpy as np

from ggm.core.arrays import Floats, Integers
from ggm.present.scene.layout.force import SMALL, Points

WIDTH, HEIGHT = 860.0, 560.0


def canvas(count: int) -> tuple[float, float]:
    """The width and height over which `count` nodes are spread."""
    share = min(1.0, (count / 20) ** 0.4)
    return WIDTH * share, HEIGHT * share


def centred(points: Points) -> Points:
    x, y = points.real, points.imag
    return points - complex(x.min() + x.max(), y.min() + y.max()) / 2


def scaled_to(points: Points, width: float, height: float, stretch: float = 1.0) -> Points:
    """Centre and scale to a box, enlarging one direction by up to `stretch` times the other."""
    points = centred(points)
    scales = np.array([width, height]) / np.maximum(
        [np.ptp(points.real), np.ptp(points.imag)], 1e-9
    )
    across, down = np.minimum(scales, stretch * scales.min())
    return points.real * across + 1j * points.imag * down


def push_apart(points: Points, half_sizes: Floats, boxes: bool) -> Points:
    """Push nodes apart until none overlap, or for as long as a crowd is worth.

    `half_sizes` is (nodes, 2), of ellipses or else of `boxes`.
    """
    points = points + 1e-3 * np.exp(1j * np.arange(len(points)))
    for _ in range(400 if len(points) <= SMALL else 60):
        first, second = _neighbours(points, 2 * half_sizes.max())
        offset = points[first] - points[second]
        needed = half_sizes[first] + half_sizes[second]
        across, down = np.abs(offset.real) / needed[:, 0], np.abs(offset.imag) / needed[:, 1]
        apart = np.maximum(across, down) if boxes else np.hypot(across, down)
        close = apart < 1
        if not close.any():
            break
        push = offset[close] * (1.04 / apart[close] - 1) * 0.4
        np.add.at(points, first[close], push)
        np.add.at(points, second[close], -push)
    return points


def off_edges(points: Points, first: Integers, second: Integers, clearance: float) -> Points:
    """Nudge nodes off the edges that pass behind them, which would seem to end there."""
    start, along = points[first], points[second] - points[first]
    length = np.abs(along) + 1e-9
    relative = (points[:, None] - start) * along.conj() / length
    behind = (relative.real > 1) & (relative.real < length - 1)
    depth = np.maximum(clearance - np.abs(relative.imag), 0) * behind
    push = 0.3j * np.where(relative.imag < 0, -depth, depth) * along / length
    moved = points + push.sum(axis=1)
    for ends in (first, second):
        np.add.at(moved, ends, -push.sum(axis=0) / 2)
    return moved


def _neighbours(points: Points, reach: float) -> tuple[Integers, Integers]:
    if len(points) <= SMALL:
        first, second = np.triu_indices(len(points), 1)
        return first, second
    from scipy.spatial import KDTree

    tree = KDTree(np.column_stack([points.real, points.imag]))
    pairs = tree.query_pairs(reach, output_type="ndarray")
    return pairs[:, 0], pairs[:, 1]
