"""The graphical lasso on arrays."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ggm.arrays import Floats
from ggm.compiled import kernel, kernel_input
from ggm.errors import InputError
from ggm.estimate.lasso.certificate import exact_violation
from ggm.estimate.lasso.solver import LassoSolver
from ggm.estimate.lasso.state import signed, span

# Rounding, even in single precision, leaves a matrix less lopsided than this.
_ASYMMETRY = 1e-6


@dataclass(frozen=True, eq=False)
class LassoResult:
    """A symmetric, positive-definite `precision`, and its inverse to within the tolerance.

    `violation` is the largest violation of the optimality conditions at the exact inverse of
    `precision` or, for a large sparse problem, an upper bound on it.
    """

    precision: Floats
    covariance: Floats
    violation: float


def graphical_lasso(matrix: ArrayLike, penalty: float, tol: float = 1e-6) -> LassoResult:
    """Minimise tr(SK) - log det K + penalty·Σ|K_ij| over K, with the sum over all i ≠ j.

    `matrix` is S, a (p, p) covariance or correlation matrix, which may be singular if the penalty
    is above 0. `penalty` and `tol` are in its units; variances below 1 tighten `tol` in proportion.
    An answer whose violation exceeds `tol` is never returned: that is a `ConvergenceError`.
    """
    sample = _checked_matrix(matrix)
    if not (isinstance(penalty, Real) and 0 <= penalty < np.inf):
        raise InputError(f"The penalty cannot be {penalty!r}. Use a number of at least 0.")
    if not (isinstance(tol, Real) and 0 < tol < np.inf):
        raise InputError(f"tol cannot be {tol!r}. Use a number above 0, such as 1e-6.")
    tolerance = float(tol) * min(1.0, float(sample.diagonal().mean()))
    if penalty == 0:
        return _inverse(sample, tolerance)
    solver = LassoSolver(sample)
    violation = solver.solve(float(penalty), tolerance)
    return LassoResult(solver.precision(), solver.covariance(), violation)


def _inverse(sample: Floats, tolerance: float) -> LassoResult:
    size = len(sample)
    precision, covariance = np.zeros((2, size, size))
    definite = exact_violation(sample, sample, precision, 0.0, 0, size) < np.inf
    violation = exact_violation(sample, precision, covariance, 0.0, 0, size)
    if not definite or violation > tolerance:
        raise InputError(
            "With a penalty of 0 the matrix is inverted, and this one is singular or not positive "
            "definite. Use a penalty above 0."
        )
    return LassoResult(precision, covariance, violation)


def _checked_matrix(matrix: ArrayLike) -> Floats:
    try:
        if np.iscomplexobj(matrix):
            raise TypeError
        sample = kernel_input(matrix)
    except (TypeError, ValueError):
        raise InputError("The matrix must hold real numbers only. Leave out labels.") from None
    if sample.ndim != 2 or len(sample) != sample.shape[1] or not sample.size:
        raise InputError(
            f"The lasso needs a square covariance or correlation matrix, not shape {sample.shape}. "
            "For rows of data, use ggm.fit_network(data, method='glasso')."
        )
    variances = sample.diagonal()
    if not (variances > 0).all():
        index = np.argmin(variances > 0)
        raise InputError(f"Variable {index} has variance {variances[index]}. Leave it out.")
    row, column, lopsided = _first_fault(sample, np.sqrt(variances))
    if row >= 0:
        raise InputError(
            f"Entries ({row}, {column}) and ({column}, {row}) are {sample[row, column]} and "
            f"{sample[column, row]}. A covariance matrix is finite and symmetric, and implies no "
            "correlation beyond ±1. Check how it was computed."
        )
    return kernel_input((sample + sample.T) / 2) if lopsided else sample


@kernel
def _first_fault(sample: Floats, scale: Floats) -> tuple[int, int, bool]:
    """An entry that no covariance matrix has, or (-1, -1); and whether symmetry is only rough."""
    size, lopsided = len(sample), False
    for first in range(0, size, 16):
        for row in span(first, size):
            for column in span(first, min(first + 16, size)):
                entry, limit = sample[row, column], scale[row] * scale[column]
                gap = abs(entry - sample[column, row])
                if not (gap <= 1e-14 * limit and abs(entry) <= limit):
                    if not (gap <= _ASYMMETRY * limit and abs(entry) <= (1 + _ASYMMETRY) * limit):
                        return signed(row), signed(column), False
                    lopsided |= gap > 1e-14 * limit
    return -1, -1, lopsided
