"""Name the variables that keep a correlation matrix from being positive definite."""

import numpy as np

from ggm.arrays import Floats


def weakest_direction(matrix: Floats, variables: tuple[str, ...]) -> list[str]:
    """The variables that make up the eigenvector with the smallest eigenvalue."""
    weights = np.abs(np.linalg.eigh(matrix)[1][:, 0])
    return [variables[index] for index in np.flatnonzero(weights > 0.15 * weights.max())]


def contradictory_variables(matrix: Floats, variables: tuple[str, ...]) -> list[str]:
    """Variables whose correlations cannot all hold in any data; none for a valid matrix."""
    try:
        np.linalg.cholesky(matrix + 1e-10 * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        return weakest_direction(matrix, variables)
    return []
