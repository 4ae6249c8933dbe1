"""Sparse CCA by penalised matrix decomposition (Witten, Tibshirani and Hastie 2009).

It maximises uᵀ R_xy v over unit vectors with ‖u‖₁ ≤ penalty·sqrt(length of u), and likewise v.
All penalties are iterated together, one row of u and v each.
"""

import numpy as np

from ggm.arrays import Floats
from ggm.canonical.blocks import Sample, Weights
from ggm.errors import ConvergenceError

_MOST_STEPS = 20_000
_TOLERANCE = 1e-9
# Weights that are only scored on held-out rows need far fewer digits.
_ROUGH_STEPS = 40
_ROUGH_TOLERANCE = 3e-3


def sparse_weights(sample: Sample, penalties: Floats, n_components: int) -> list[Weights]:
    """Unit-length weights for each penalty, converged."""
    return _decompose(sample, penalties, n_components, rough=False)


def rough_sparse_weights(sample: Sample, penalties: Floats, n_components: int) -> list[Weights]:
    """The same to two or three digits, for cross-validation."""
    return _decompose(sample, penalties, n_components, rough=True)


def sparse_penalties(sample: Sample) -> Floats:
    """From one or two variables of the larger block to all of them."""
    width = max(sample.x.shape[1], sample.y.shape[1])
    return np.geomspace(min(1.2 / np.sqrt(width), 0.9), 1.0, 10)


def _decompose(sample: Sample, penalties: Floats, n_components: int, rough: bool) -> list[Weights]:
    u = np.zeros((len(penalties), n_components, sample.x.shape[1]))
    v = np.zeros((len(penalties), n_components, sample.y.shape[1]))
    sizes = np.zeros((len(penalties), n_components))
    x_bounds, y_bounds = (np.maximum(1.0, penalties * np.sqrt(w.shape[2])) for w in (u, v))

    def pull(source: Floats, target: Floats, own: Floats, other: Floats, k: int) -> Floats:
        """The cross-correlations, less the earlier components, times component k of `own`."""
        product = own[:, k] @ source.T @ target
        if k:
            overlap = sizes[:, :k] * np.einsum("pkj,pj->pk", own[:, :k], own[:, k])
            product -= np.einsum("pk,pkj->pj", overlap, other[:, :k])
        return product

    steps, tolerance = (_ROUGH_STEPS, _ROUGH_TOLERANCE) if rough else (_MOST_STEPS, _TOLERANCE)
    for k, start in enumerate(_starts(sample, n_components)):
        v[:, k] = start
        for _ in range(steps):
            previous = v[:, k].copy()
            u[:, k] = bounded_direction(pull(sample.y, sample.x, v, u, k), x_bounds)
            towards = pull(sample.x, sample.y, u, v, k)
            v[:, k] = bounded_direction(towards, y_bounds)
            if np.abs(v[:, k] - previous).max() < tolerance:
                break
        else:
            if not rough:
                raise ConvergenceError(
                    f"Sparse component {k + 1} did not settle in {steps:,} steps, as two sets of "
                    "weights fit almost equally well. Try another --penalty, or --method ridge."
                )
        sizes[:, k] = (towards * v[:, k]).sum(axis=1)
    return [Weights(x.T, y.T) for x, y in zip(u, v, strict=True)]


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
    length = np.sqrt(np.einsum("ij,ij->i", kept, kept))
    return np.copysign(kept / np.maximum(length, 1e-300)[:, None], targets)
