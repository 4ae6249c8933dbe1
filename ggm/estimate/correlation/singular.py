"""Invert a positive definite matrix, or name the variables that keep it from being one."""

import numpy as np
from scipy.linalg import lapack

from ggm.core.arrays import Floats
from ggm.core.errors import InputError
from ggm.core.wording import name_list

# Below this share of variance left by the other variables, an inverse is mostly rounding error.
_SMALLEST_RESIDUAL_VARIANCE = 1e-11


def invert(matrix: Floats, variables: tuple[str, ...]) -> Floats:
    """The inverse of a correlation matrix, or a refusal naming the variables that prevent it."""
    inverse = cholesky_inverse(matrix, _SMALLEST_RESIDUAL_VARIANCE)
    if inverse is not None:
        return inverse
    raise InputError(
        f"{name_list(weakest_direction(matrix, variables))} determine one another exactly in the "
        "rows used, so they have no partial correlations. Leave one out with `--exclude`, or if "
        "one row is enormous in all of them, correct it."
    )


def cholesky_inverse(matrix: Floats, smallest_residual_variance: float) -> Floats | None:
    """The inverse, or None if some variable has less variance than that left by the others."""
    factor, failed = lapack.dpotrf(matrix.T)
    if failed:
        return None
    root = lapack.dtrtri(factor, overwrite_c=True)[0]
    inverse: Floats = root @ root.T
    return inverse if inverse.diagonal().max() < 1 / smallest_residual_variance else None


def weakest_direction(matrix: Floats, variables: tuple[str, ...]) -> list[str]:
    """The variables that make up the eigenvector with the smallest eigenvalue."""
    weights = np.abs(np.linalg.eigh(matrix)[1][:, 0])
    return [variables[index] for index in np.flatnonzero(weights > 0.15 * weights.max())]


def contradictory_variables(matrix: Floats, variables: tuple[str, ...]) -> list[str]:
    """Variables whose correlations cannot all hold in any data; none for a valid matrix."""
    _, failed = lapack.dpotrf(matrix + 1e-10 * np.eye(len(matrix)))
    return weakest_direction(matrix, variables) if failed else []
