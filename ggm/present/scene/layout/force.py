"""A force-directed layout: edges pull, all nodes repel, and gravity keeps the parts together.

Points are complex numbers. A small graph uses the forces of Fruchterman and Reingold, as qgraph
does, and keeps the best of several starts. A large one starts from the layout of its communities,
pulls with linear springs so that clusters stand apart, and sums its repulsion on a mesh.
"""

from collections.abc import Callable
from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from ggm.core.arrays import Floats, Integers

Points = NDArray[np.complex128]

SMALL = 150
_GRAVITY = 0.5
# Stronger gravity from above and below gives a picture that is wider than it is tall.
_FLATTENING = 1.6


def force_points(first: Integers, second: Integers, size: Floats, community: Integers) -> Points:
    """Positions, in no particular unit, for a graph whose edges have the given `size`."""
    count = len(community)
    random = np.random.default_rng(0)
    # Springs inside a community count for more, or a few stray edges would blur the clusters.
    inside = community[first] == community[second]
    if count <= SMALL:
        pull = _pull_matrix(first, second, size**1.7 * (1 + 1.5 * inside), count)
        return _evened(_best_of_starts(pull, random))
    community = np.unique(community, return_inverse=True)[1]
    pull = size * count / size.sum() * (1 + 5 * inside) * min(1.0, count / 1000)
    start = _community_centres(first, second, size, community, random)[community]
    start *= np.sqrt(count / np.mean(np.abs(start) ** 2 + 1e-9))
    start += _scatter(random, count) * np.sqrt(np.bincount(community))[community] / 2
    return _relax_on_mesh(start, first, second, pull)


def _evened(points: Points) -> Points:
    """Draw in the outliers of a crowd, which would leave its core little of the picture."""
    points = points - points.mean()
    radius = np.hypot(points.real, _FLATTENING * points.imag) + 1e-9
    even = np.sqrt((np.argsort(np.argsort(radius)) + 0.5) / len(points))
    share = np.interp(len(points), [20, 80], [0, 0.7])
    evened: Points = points * (1 - share + share * even / even.mean() * radius.mean() / radius)
    return evened


def _scatter(random: np.random.Generator, *shape: int) -> Points:
    return np.asarray(random.normal(size=(*shape, 2)) @ np.array([1, 1j]), dtype=complex)


def _pull_matrix(first: Integers, second: Integers, size: Floats, count: int) -> Floats:
    pull = np.zeros((count, count))
    np.add.at(pull, (first, second), size)
    np.fill_diagonal(pull, 0)
    return pull + pull.T


def _gravity(points: Points) -> Points:
    return np.asarray(-_GRAVITY * (points.real + 1j * _FLATTENING * points.imag), dtype=complex)


def _cool(points: Points, force: Callable[[Points], Points], heat: float, steps: int) -> Points:
    """Follow `force`, in steps whose greatest length shrinks from `heat` to nearly nothing."""
    for limit in np.geomspace(heat, 0.02, steps):
        step = force(points)
        points = points + step * (limit / np.maximum(np.abs(step), limit))
    return points


def _best_of_starts(pull: Floats, random: np.random.Generator) -> Points:
    count = len(pull)
    # Measured against each node's own total, or hubs would clump and the rest drift off.
    totals = np.sqrt(pull.sum(axis=0) + 1e-12)
    pull = (1.6 * pull / np.outer(totals, totals)).astype(np.float32)
    stiffness, ones = 1 + 4 * pull.sum(axis=0), np.ones(count, np.float32)
    # No two nodes are quite at one place, and each is too far from itself to push.
    softening = (1e-6 + 1e12 * np.eye(count)).astype(np.float32)

    def distances(points: Points) -> np.ndarray:
        x, y = (part.astype(np.float32)[:, None] for part in (points.real, points.imag))
        return np.sqrt((x - x.mT) ** 2 + (y - y.mT) ** 2 + softening)

    def force(points: Points) -> Points:
        single, distance = points.astype(np.complex64), distances(points)
        push = 1 / distance**2 - pull * distance
        # The sum over j of push_ij (p_i - p_j), as a real matrix product.
        others = (push @ single[..., None].view(np.float32)).view(np.complex64)[..., 0]
        return 1.5 * (points * (push @ ones) - others + _gravity(points)) / stiffness

    starts = int(np.clip(5000 // count**2, 1, 8))
    points = _cool(_scatter(random, starts, count) * count**0.5, force, count**0.5, 200)
    distance = distances(points)
    energy = (pull * distance**3 / 3 - np.log(distance)).sum(axis=(1, 2))
    energy -= (_gravity(points) * points.conj()).real.sum(axis=1)
    best: Points = points[np.argmin(energy)]
    return best


def _community_centres(
    first: Integers,
    second: Integers,
    size: Floats,
    community: Integers,
    random: np.random.Generator,
) -> Points:
    count = int(community.max()) + 1
    across = community[first] != community[second]
    if count > 2 * SMALL or not across.any():
        return _scatter(random, count)
    pull = _pull_matrix(community[first], community[second], size, count)
    return _best_of_starts(pull, random)


def _relax_on_mesh(start: Points, first: Integers, second: Integers, pull: Floats) -> Points:
    count = len(start)
    ends, pulls = np.concatenate([first, second]), np.tile(pull, 2)
    others = np.concatenate([second, first])
    stiffness = 1 + np.bincount(ends, pulls, count)
    repulsion = _mesh_repulsion(cells=64 if count <= 2000 else 128)
    velocity, push = np.zeros((2, count), dtype=complex)
    # Repulsion is most of the work and changes slowly.
    is_due = cycle([True, False, False])

    def force(points: Points) -> Points:
        if next(is_due):
            push[:] = repulsion(points)
        tug = pulls * (points[others] - points[ends])
        springs = np.bincount(ends, tug.real, count) + 1j * np.bincount(ends, tug.imag, count)
        velocity[:] = 0.8 * velocity + (springs + push + _gravity(points)) / stiffness
        return velocity

    return _cool(start, force, count**0.5 / 2, 260)


def _mesh_repulsion(cells: int) -> Callable[[Points], Points]:
    """The sum of 1 / distance pushes from all points, as one convolution on a grid."""
    side = 2 * cells
    steps = np.fft.fftfreq(side, 1 / side)
    offset = steps[:, None] + 1j * steps[None, :]
    spectrum = np.fft.fft2(offset / (np.abs(offset) ** 2 + 0.25)).astype(np.complex64)

    def repulsion(points: Points) -> Points:
        shifted = points - points.real.min() - 1j * points.imag.min()
        spacing = max(shifted.real.max(), shifted.imag.max()) / (cells - 1.001)
        across, column = np.modf(shifted.real / spacing)
        down, row = np.modf(shifted.imag / spacing)
        corners = (column * cells + row).astype(int) + np.array([[0], [1], [cells], [cells + 1]])
        shares = np.array([a * d for a in (1 - across, across) for d in (1 - down, down)])
        density = np.bincount(corners.ravel(), shares.ravel(), cells**2).reshape(cells, cells)
        # The grid is padded to twice its side so that pushes do not wrap around. One axis at a
        # time, the padding need not be transformed back. "ortho" keeps numpy in single precision.
        waves = np.fft.fft2(density.astype(np.complex64), (side, side), norm="ortho") * spectrum
        field = np.fft.ifft(waves, axis=0, norm="ortho")[:cells]
        field = np.fft.ifft(field, norm="ortho")[:, :cells].ravel()
        push: Points = (field[corners] * shares).sum(axis=0) / spacing
        return push

    return repulsion
