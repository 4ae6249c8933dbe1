"""The graphical lasso on arrays."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ggm.core.arrays import Floats
from ggm.core.errors import InputError
from ggm.estimate.lasso.certificate import Certificate
from ggm.estimate.lasso.checks import checked_covariance
from ggm.estimate.lasso.solver import LassoSolver


@dataclass(frozen=True, eq=False)
class LassoResult:
    """A symmetric, positive-definite `precision`, and its inverse.

    `violation` is the largest violation of the optimality conditions there.
    """

    precision: Floats
    covariance: Floats
    violation: float


def graphical_lasso(matrix: ArrayLike, penalty: float, tol: float = 1e-6) -> LassoResult:
    """Minimise tr(SK) - log det K + penalty·Σ|K_ij| over K, with the sum over all i ≠ j.

    Parameters
    ----------
    matrix
        S, a (p, p) covariance or correlation matrix. It may be singular if the penalty is above 0.
    penalty, tol
        In the units of S; variances below 1 tighten `tol` in proportion. An answer whose violation
        exceeds `tol` is never returned: that is a `ConvergenceError`.

    Examples
    --------
    >>> graphical_lasso([[1, 0.5], [0.5, 1]], 0.2).covariance.round(2).tolist()
    [[1.0, 0.3], [0.3, 1.0]]
    """
    sample = checked_covariance(matrix)
    if not (isinstance(penalty, Real) and 0 <= penalty < np.inf):
        raise InputError(f"The penalty cannot be {penalty!r}. Use a number of at least 0.")
    if not (isinstance(tol, Real) and 0 < tol < np.inf):
        raise InputError(f"tol cannot be {tol!r}. Use a number above 0, such as 1e-6.")
    tolerance = float(tol) * min(1.0, float(sample.diagonal().mean()))
    if penalty == 0:
        return _inverse(sample, tolerance)
    solver = LassoSolver(sample)
    violation = solver.solve(float(penalty), tolerance)
    return LassoResult(*solver.finish(), violation)


def _inverse(sample: Floats, tolerance: float) -> LassoResult:
    if (of_sample := Certificate.of_dense(sample, 0.0)).definite:
        precision = of_sample.inverse(np.empty_like(sample))
        check = Certificate.of_dense(precision, 0.0)
        if (violation := check.violation(sample)) <= tolerance:
            return LassoResult(precision, check.inverse(np.empty_like(sample)), violation)
    raise InputError(
        "With a penalty of 0 the matrix is inverted, and this one is singular or not positive "
        "definite. Use a penalty above 0."
    )
