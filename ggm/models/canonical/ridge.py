"""Classical and ridge CCA: whiten each block, then take one singular value decomposition."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from ggm.core.arrays import Floats
from ggm.estimate.steps import NO_VARIANCE
from ggm.models.canonical.blocks import Sample, Weights


def ridge_weights(
    sample: Sample, penalties: Floats, n_components: int, rough: bool = False
) -> list[Weights]:
    """For each penalty λ, CCA with R + λI in place of each block's own correlations.

    At λ = 0 this is classical CCA. Variates have variance 1. Components beyond a block's rank
    have zero weights, and the larger block's spare ones are uncorrelated with the other block.
    `rough` weights, for cross-validation, have half the digits for correlations near zero.
    """
    decompose = _rough_singular_vectors if rough else _singular_vectors
    x, y = map(_Basis.principal if penalties.any() else _Basis.quickest, (sample.x, sample.y))
    cross = np.linalg.multi_dot([x.weights.T, sample.x.T, sample.y, y.weights])
    path = []
    for penalty in penalties:
        x_scale = 1 / np.sqrt(x.variances + penalty)[:, None]
        y_scale = 1 / np.sqrt(y.variances + penalty)[:, None]
        left, right = decompose(x_scale * cross * y_scale.T, n_components)
        x_weights = x.combined(x_scale * left, n_components)
        path.append(Weights(x_weights, y.combined(y_scale * right, n_components)))
    return path


def ridge_penalties(sample: Sample) -> Floats:
    """From a penalty that all but ignores the correlations within a block to almost none."""
    width = max(sample.x.shape[1], sample.y.shape[1])
    return np.geomspace(10.0 * width, 1e-3, 12)


@dataclass(frozen=True, eq=False)
class _Basis:
    """The `weights` and `variances` of uncorrelated variates that span a block."""

    weights: Floats
    variances: Floats

    @classmethod
    def principal(cls, block: Floats) -> "_Basis":
        """Principal components, whose weights are orthonormal, as a penalty needs."""
        wide = block.shape[1] > len(block)
        variances, vectors = np.linalg.eigh(block @ block.T if wide else block.T @ block)
        kept = variances > NO_VARIANCE
        variances, vectors = variances[kept], vectors[:, kept]
        return cls(block.T @ (vectors / np.sqrt(variances)) if wide else vectors, variances)

    @classmethod
    def quickest(cls, block: Floats) -> "_Basis":
        """Those of Cholesky's factor, unless the block is singular."""
        factor, failed = linalg.lapack.dpotrf(block.T @ block)
        if failed or factor.diagonal().min() ** 2 <= 100 * NO_VARIANCE:
            return cls.principal(block)
        return cls(linalg.lapack.dtrtri(factor, overwrite_c=True)[0], np.ones(len(factor)))

    def combined(self, mixtures: Floats, number: int) -> Floats:
        """Weights with variance 1 for the first `number` mixtures of the basis; then zeros."""
        mixtures = mixtures[:, :number]
        spread = np.sqrt(self.variances @ mixtures**2)
        weights = np.zeros((len(self.weights), number))
        weights[:, : len(spread)] = self.weights @ (mixtures / np.where(spread, spread, np.inf))
        return weights


def _singular_vectors(matrix: Floats, number: int) -> tuple[Floats, Floats]:
    """That `number` of left and right singular vectors, or all that the matrix has."""
    left, _, right = np.linalg.svd(matrix, full_matrices=number > min(matrix.shape))
    return left, right.T


def _rough_singular_vectors(matrix: Floats, number: int) -> tuple[Floats, Floats]:
    """From the smaller of the matrix's two products with itself. Their lengths are arbitrary."""
    size = matrix.shape[1]
    if size > len(matrix):
        return _rough_singular_vectors(matrix.T, number)[::-1]
    if number < size:
        right = linalg.eigh(matrix.T @ matrix, subset_by_index=(size - number, size - 1))[1]
    else:
        right = np.linalg.eigh(matrix.T @ matrix)[1]
    return matrix @ right[:, ::-1], right[:, ::-1]
