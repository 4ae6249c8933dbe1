"""Sparse CCA by penalised matrix decomposition (Witten, Tibshirani and Hastie 2009).

It maximises uᵀ R_xy v over unit vectors with ‖u‖₁ ≤ penalty·sqrt(length of u), and likewise v.
All penalties are iterated together, one row of u and v each, until each has settled.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ggm.core.arrays import Floats, blocks
from ggm.core.errors import ConvergenceError
from ggm.models.canonical.blocks import Sample, Weights

_MOST_STEPS = 20_000
_TOLERANCE = 1e-9
# Weights that are only scored on held-out rows need far fewer digits.
_ROUGH_STEPS = 40
_ROUGH_TOLERANCE = 3e-3
# Answers agree with PMA's unless its start misses an optimum this many times as high.
_CLEARLY_BETTER = 1.2


def sparse_weights(
    sample: Sample, penalties: Floats, n_components: int, rough: bool = False
) -> list[Weights]:
    """Unit-length weights for each penalty: converged, or if `rough` to two or three digits."""
    search = _Search(sample, penalties, rough)
    for k, start in enumerate(_starts(sample, n_components)):
        found = search.climb(start)
        # In wide noise the leading singular vector misses a link between a few variables.
        if k == 0 and sample.x.shape[1] + sample.y.shape[1] > len(sample.x):
            other = search.climb(_most_linked(sample))
            better = other.size > _CLEARLY_BETTER * found.size
            found = _Pair(*(np.where(better, *both) for both in zip(other, found, strict=True)))
        search.found.append(found)
    spare = ((0, 0), (0, 0), (0, n_components - len(search.found)))
    u = np.pad(np.dstack([pair.u for pair in search.found]), spare)
    v = np.pad(np.dstack([pair.v for pair in search.found]), spare)
    return [Weights(*both) for both in zip(u, v, strict=True)]


def sparse_penalties(sample: Sample) -> Floats:
    """From one or two variables of the larger block to all of them."""
    width = max(sample.x.shape[1], sample.y.shape[1])
    return np.geomspace(min(1.2 / np.sqrt(width), 0.9), 1.0, 10)


class _Pair(NamedTuple):
    """One component, a row for each penalty. `size` is uᵀ R_xy v."""

    u: Floats
    v: Floats
    size: Floats


@dataclass(eq=False)
class _Search:
    """Looks for the next component in what those `found` leave of R_xy."""

    sample: Sample
    penalties: Floats
    rough: bool
    found: list[_Pair] = field(default_factory=list)

    def climb(self, start: Floats) -> _Pair:
        """Alternate between the best u for v and the best v for u, up to a local optimum."""
        x, y = self.sample.x, self.sample.y
        x_bounds, y_bounds = (np.maximum(1.0, self.penalties * z.shape[1] ** 0.5) for z in (x, y))
        n_penalties, tolerance = len(self.penalties), _ROUGH_TOLERANCE if self.rough else _TOLERANCE
        pair = _Pair(
            np.empty((n_penalties, x.shape[1])),
            np.tile(start, (n_penalties, 1)),
            np.empty((n_penalties, 1)),
        )
        moving, v, earlier = np.arange(n_penalties), pair.v, self.found
        for steps_left in reversed(range(_ROUGH_STEPS if self.rough else _MOST_STEPS)):
            taken = sum(other.size * _inner(other.v, v) * other.u for other in earlier)
            u = bounded_direction(v @ y.T @ x - taken, x_bounds[moving])
            taken = sum(other.size * _inner(other.u, u) * other.v for other in earlier)
            towards = u @ x.T @ y - taken
            previous, v = v, bounded_direction(towards, y_bounds[moving])
            unsettled = np.abs(v - previous).max(axis=1) >= tolerance
            if steps_left and unsettled.all():
                continue
            pair.u[moving], pair.v[moving], pair.size[moving] = u, v, _inner(towards, v)
            moving, v = moving[unsettled], v[unsettled]
            if not len(moving):
                break
            earlier = [_Pair(*(part[moving] for part in other)) for other in self.found]
        if len(moving) and not self.rough:
            raise ConvergenceError(
                f"Sparse component {len(self.found) + 1} did not settle, as two sets of weights "
                "fit almost equally well. Try another `--penalty`, or `--method ridge`."
            )
        return pair


def _inner(left: Floats, right: Floats) -> Floats:
    return np.vecdot(left, right)[:, None]


def _most_linked(sample: Sample) -> Floats:
    """All weight on the y variable with the most large correlations with x."""
    x, y = sample.x.astype(np.float32), sample.y.astype(np.float32)
    strength = np.empty(y.shape[1])
    for part in blocks(y.shape[1], x.shape[1]):
        powers = y[:, part].T @ x
        powers *= powers
        powers *= powers
        strength[part] = np.einsum("ij,ij->i", powers, powers)
    return 1.0 * (np.arange(len(strength)) == strength.argmax())


def _starts(sample: Sample, n_components: int) -> Floats:
    """The leading right singular vectors of R_xy, found without forming it when y is wide."""
    x, y = sample.x, sample.y
    if y.shape[1] <= len(y):
        cross = x.T @ y
        starts = np.linalg.eigh(cross.T @ cross)[1]
    else:
        basis, triangle = np.linalg.qr(y.T)
        starts = basis @ np.linalg.eigh(triangle @ (x @ x.T) @ triangle.T)[1]
    return starts[:, ::-1][:, :n_components].T


def bounded_direction(targets: Floats, bounds: Floats) -> Floats:
    """For each row, the unit vector nearest in direction whose sizes sum to at most its bound.

    That is a soft threshold. With the m largest sizes kept, ‖·‖₁ = bound·‖·‖₂ is a quadratic in
    the threshold, so a sort replaces the usual bisection.
    """
    sizes = np.abs(targets)
    descending = np.sort(sizes, axis=1)[:, ::-1]
    # Measured from the largest size, so that near ties at the top lose no digits.
    top = descending[:, :1]
    gaps = top - descending
    counts = np.arange(1.0, sizes.shape[1] + 1)
    mean_gap = gaps.cumsum(axis=1) / counts
    scatter = (gaps * gaps).cumsum(axis=1) - counts * mean_gap * mean_gap
    height = np.concatenate([gaps[:, 1:], top], axis=1) - mean_gap
    room = counts - bounds[:, None] ** 2
    exceeds = counts * height * height * room > bounds[:, None] ** 2 * scatter
    rows, last = np.arange(len(sizes)), exceeds.argmax(axis=1)
    ratio = np.maximum(scatter[rows, last], 0) / np.maximum((counts * room)[rows, last], 1e-300)
    depth = np.where(exceeds[rows, last], mean_gap[rows, last] + bounds * np.sqrt(ratio), top[:, 0])
    # A tie at the top that the bound cannot hold is shared equally.
    depth = np.maximum(depth, 1e-14 * top[:, 0])
    kept = np.maximum(depth[:, None] - (top - sizes), 0.0)
    length = np.sqrt(np.vecdot(kept, kept))
    return np.copysign(kept / np.maximum(length, 1e-300)[:, None], targets)
