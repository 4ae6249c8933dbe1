"""Controls for more variables than rows: each variable's own few neighbours.

As in Liu (2013), a pair is tested through the residuals of two sparse regressions. These are
found by forward selection and fitted without a penalty, so strongly correlated neighbours are
removed in full where a lasso would leave part of them in.
"""

import numpy as np
from scipy import sparse, special

from ggm.arrays import Floats, Integers, blocks, to_pairs
from ggm.compiled import kernel
from ggm.inference.controls import Controls
from ggm.progress import stage

_MOST_NEIGHBOURS = 60
# Each regression admits about this many neighbours by chance, so that few real ones are missed.
_CHANCE_NEIGHBOURS = 1.0


def control_for_neighbours(matrix: Floats, n_samples: float) -> Controls:
    """Select and fit every regression from the correlation matrix alone."""
    size = len(matrix)
    matrix = np.ascontiguousarray(matrix)
    most = int(min(_MOST_NEIGHBOURS, n_samples // 5, size - 1))
    df = n_samples - 2 - np.arange(most)
    critical = special.stdtrit(df, min(_CHANCE_NEIGHBOURS / size, 0.05) / 2) ** 2
    neighbours = np.full((size, most), -1)
    with stage("Choosing controls", size) as advance:
        for block in blocks(size, size):
            _select_forward(matrix, critical / (critical + df), block.start, neighbours[block])
            advance(block.stop - block.start)
    weights = _residual_weights(matrix, neighbours)
    estimate = np.empty((size, size))
    for block in blocks(size, size):
        estimate[block] = (weights[:, block].T @ matrix) @ weights
    residual_correlation = to_pairs(estimate)
    _refit_neighbours(matrix, neighbours, estimate)
    spent = 1.0 + (neighbours >= 0).sum(axis=1)
    overdispersion = _overdispersion(residual_correlation, n_samples - 2 * spent.mean())
    return Controls(weights, to_pairs(estimate), residual_correlation, spent, overdispersion)


def _residual_weights(matrix: Floats, neighbours: Integers) -> sparse.csc_array:
    members, weights = [], []
    for node, chosen in enumerate(neighbours):
        involved = np.append(node, chosen[chosen >= 0])
        column = np.linalg.inv(matrix[np.ix_(involved, involved)])[0]
        members.append(involved)
        weights.append(column / np.sqrt(column[0]))
    starts = np.cumsum([0, *map(len, members)])
    return sparse.csc_array((np.concatenate(weights), np.concatenate(members), starts))


def _overdispersion(correlations: Floats, df: float) -> float:
    """Nearly all pairs are null, so extra spread among them is confounding that the few controls
    left in (an empirical null; Efron 2004)."""
    sample = correlations[:: len(correlations) // 200_000 + 1]
    return max(1.0, float(np.quantile(sample**2, 0.9) * df / special.chdtri(1, 0.1)))


@kernel
def _select_forward(matrix: Floats, thresholds: Floats, first: int, chosen: Integers) -> None:
    """Add the candidate with the largest squared partial correlation while it passes."""
    size = len(matrix)
    basis = np.empty((len(thresholds), size))
    for row in range(len(chosen)):
        node = first + row
        covariance, variance = matrix[node].copy(), np.ones(size)
        for step in range(len(thresholds)):
            best, gain = -1, thresholds[step] * variance[node]
            for other in range(size):
                passes = covariance[other] ** 2 > gain * variance[other]
                if passes and other != node and variance[other] > 1e-8:
                    best, gain = other, covariance[other] ** 2 / variance[other]
            if best < 0 or variance[node] - gain < 1e-8:
                break
            chosen[row, step] = best
            direction = basis[step]
            for other in range(size):
                direction[other] = matrix[best, other]
            for earlier in range(step):
                overlap = basis[earlier, best]
                for other in range(size):
                    direction[other] -= overlap * basis[earlier, other]
            length = np.sqrt(variance[best])
            explained = direction[node] / length
            for other in range(size):
                direction[other] /= length
                covariance[other] -= explained * direction[other]
                variance[other] -= direction[other] ** 2


@kernel
def _refit_neighbours(matrix: Floats, neighbours: Integers, estimate: Floats) -> None:
    """Where one of a pair controls the other, its partial correlation given the controls of both."""
    involved = np.empty(2 * neighbours.shape[1] + 2, dtype=np.int64)
    work = np.empty((len(involved), len(involved)))
    for node in range(len(matrix)):
        for other in neighbours[node]:
            if other < 0:
                break
            used = 0
            for end in (node, other):
                for control in neighbours[end]:
                    if control >= 0 and control != node and control != other:
                        involved[used] = control
                        used += 1
            involved[used], involved[used + 1] = node, other
            for i in range(used + 2):
                for j in range(i + 1):
                    work[i, j] = matrix[involved[i], involved[j]]
            for pivot in range(used):
                # A control that both have comes twice, and has no variance left the second time.
                if work[pivot, pivot] > 1e-9:
                    for i in range(pivot + 1, used + 2):
                        factor = work[i, pivot] / work[pivot, pivot]
                        for j in range(pivot + 1, i + 1):
                            work[i, j] -= factor * work[j, pivot]
            left = work[used, used] * work[used + 1, used + 1]
            value = work[used + 1, used] / np.sqrt(left) if left > 1e-18 else 0.0
            estimate[node, other] = estimate[other, node] = max(-1 + 1e-9, min(1 - 1e-9, value))
