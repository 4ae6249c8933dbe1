"""The inverse of a correlation matrix shrunk towards the identity (Schäfer and Strimmer 2005)."""

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.errors import InputError
from ggm.core.settings import Settings
from ggm.estimate.correlation.base import Correlation, Influence, Products, row_blocks
from ggm.estimate.correlation.singular import invert
from ggm.estimate.precision import Precision


def fit_shrinkage(correlation: Correlation, settings: Settings) -> Precision:
    """Invert (1 - intensity)·R + intensity·I. A number given as the penalty is the intensity."""
    if settings.penalty == Settings.penalty:
        intensity = shrinkage_intensity(correlation)
    elif isinstance(settings.penalty, str) or settings.penalty > 1:
        raise InputError(
            f"Shrinkage cannot use `--penalty` {settings.penalty}. Give an intensity from 0 to 1, "
            "or leave the option out to have it estimated."
        )
    else:
        intensity = float(settings.penalty)
    return Precision(
        matrix=_shrunk_inverse(correlation, intensity),
        description=f"Schäfer-Strimmer shrinkage with an intensity of {intensity:.3g}",
        papers=("Schäfer & Strimmer, 2005",),
        penalty=intensity,
    )


def shrinkage_intensity(correlation: Correlation) -> float:
    """Σ Var(r_ij) / Σ r_ij² over all pairs, and at most 1."""
    size, signal = len(correlation.matrix), _squares_off_diagonal(correlation.matrix)
    if correlation.influence is None or correlation.scores is None:
        # Without rows, take the variance that a product of two normal scores has: 1 + r².
        noise = (size * (size - 1) + signal) / (correlation.n_samples - 1)
    else:
        n_rows = len(correlation.scores)
        noise = _scatter(correlation.influence, n_rows, size) / (n_rows * (n_rows - 1))
    return max(noise, 0.0) / signal if noise < signal else 1.0


def _scatter(influence: Influence, n_rows: int, size: int) -> float:
    """The sum, over rows and pairs, of squared deviations of a contribution from its mean."""
    factors = influence.factors()
    if factors is not None:
        squares = factors**2
        gram = factors @ factors.T if n_rows < size else factors.T @ factors
        of_rows = np.sum(squares.sum(axis=1) ** 2) - np.vdot(squares, squares)
        of_sums = np.vdot(gram, gram) - np.sum(squares.sum(axis=0) ** 2)
        return float(of_rows - of_sums / n_rows)
    of_rows, sums = 0.0, np.zeros((size, size))
    for rows in row_blocks(n_rows, size * size):
        contributions = influence.contributions(rows)
        of_rows += _squares_off_diagonal(contributions)
        sums += contributions.sum(axis=0)
    return float(of_rows - _squares_off_diagonal(sums) / n_rows)


def _squares_off_diagonal(matrices: Floats) -> float:
    diagonals = matrices.diagonal(axis1=-2, axis2=-1)
    return float(np.vdot(matrices, matrices) - np.vdot(diagonals, diagonals))


def _shrunk_inverse(correlation: Correlation, intensity: float) -> Floats:
    size, influence = len(correlation.matrix), correlation.influence
    if isinstance(influence, Products) and len(influence.scores) < size and intensity > 1e-6:
        # Woodbury's identity: with few rows, only a matrix of rows by rows is factorised.
        rows = influence.scores * np.sqrt((1 - intensity) / len(influence.scores))
        root = np.linalg.cholesky(rows @ rows.T + intensity * np.eye(len(rows)))
        whitened = np.linalg.solve(root, rows)
        inverse = whitened.T @ whitened
        inverse /= -intensity
        inverse[np.diag_indices(size)] += 1 / intensity
        return inverse
    shrunk = (1 - intensity) * correlation.matrix
    np.fill_diagonal(shrunk, 1.0)
    return invert(shrunk, correlation.table.variables)
