"""Classical and ridge CCA: whiten each block, then take one singular value decomposition."""

from dataclasses import dataclass

import numpy as np

from ggm.arrays import Floats
from ggm.canonical.blocks import NO_VARIANCE, Sample, Weights


@dataclass(frozen=True, eq=False)
class _Axes:
    """A block's principal components: their `variances`, `weights` and values in the sample."""

    variances: Floats
    weights: Floats
    values: Floats

    @classmethod
    def of(cls, block: Floats) -> "_Axes":
        wide = block.shape[1] > len(block)
        variances, vectors = np.linalg.eigh(block @ block.T if wide else block.T @ block)
        kept = variances > NO_VARIANCE
        variances, vectors = variances[kept], vectors[:, kept]
        weights = block.T @ (vectors / np.sqrt(variances)) if wide else vectors
        return cls(variances, weights, block @ weights)


def ridge_weights(sample: Sample, penalties: Floats, n_components: int) -> list[Weights]:
    """For each penalty λ, CCA with R + λI in place of each block's own correlations.

    At λ = 0 this is classical CCA. Variates have variance 1. Components beyond a block's rank
    have zero weights, and the larger block's spare ones are uncorrelated with the other block.
    """
    x, y = _Axes.of(sample.x), _Axes.of(sample.y)
    cross = x.values.T @ y.values
    spare = n_components > min(cross.shape)
    path = []
    for penalty in penalties:
        x_scale = 1 / np.sqrt(x.variances + penalty)[:, None]
        y_scale = 1 / np.sqrt(y.variances + penalty)[:, None]
        left, _, right = np.linalg.svd(x_scale * cross * y_scale.T, full_matrices=spare)
        x_weights = x.weights @ _first(x_scale * left, n_components)
        y_weights = y.weights @ _first(y_scale * right.T, n_components)
        # Heavy penalties shrink the weights, which must not be mistaken for empty ones.
        growth = np.sqrt(1 + penalty)
        path.append(sample.unit_variance(Weights(x_weights * growth, y_weights * growth)))
    return path


def ridge_penalties(sample: Sample) -> Floats:
    """From a penalty that all but ignores the correlations within a block to almost none."""
    width = max(sample.x.shape[1], sample.y.shape[1])
    return np.geomspace(10.0 * width, 1e-3, 12)


def _first(columns: Floats, number: int) -> Floats:
    padded = np.zeros((len(columns), number))
    padded[:, : columns.shape[1]] = columns[:, :number]
    return padded
