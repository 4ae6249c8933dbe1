"""How far a precision matrix is from optimal.

With W = K⁻¹, the violation is the largest of |W_ij - S_ij - λ·sign K_ij| where K_ij ≠ 0,
|W_ij - S_ij| - λ where it is zero, and |W_ii - S_ii|.
"""

import numpy as np
from scipy.linalg import lapack

from ggm.arrays import Floats
from ggm.compiled import kernel
from ggm.estimate.lasso.likelihood import log_determinant, nonzeros
from ggm.estimate.lasso.state import Regression, signed, span
from ggm.estimate.lasso.sweep import combine_rows


def exact_violation(
    sample: Floats, precision: Floats, covariance: Floats, penalty: float, start: int, stop: int
) -> float:
    """The violation in a diagonal block, whose inverse is written to `covariance`.

    It is infinite if the block is not positive definite.
    """
    block = np.s_[start:stop, start:stop]
    root, failed = lapack.dpotrf(precision[block].T, clean=False)
    if failed:
        return np.inf
    covariance[block] = lapack.dpotri(root, overwrite_c=True)[0].T
    _mirror_lower(covariance, start, stop)
    exact = np.zeros(stop)
    return float(
        _largest_violation(sample, precision, covariance, penalty, start, stop, exact, exact)
    )


def violation_bound(
    sample: Floats,
    precision: Floats,
    covariance: Floats,
    penalty: float,
    start: int,
    stop: int,
    work: Regression,
    tolerance: float,
) -> float:
    """An upper bound on that violation, from an approximate inverse W. The block of K is destroyed.

    With R = I - KW, the inverse is W + K⁻¹R. So its entry (i, j) differs from W's by at most
    ‖row i of W‖·‖column j of R‖ / (1 - ‖R‖). For a sparse K this costs one sweep, not an inversion.
    A bound within `tolerance` is given only if K is positive definite.
    """
    squares = np.zeros((2, stop))
    _add_squared_norms(precision, covariance, start, stop, work, *squares)
    residuals, lengths = np.sqrt(squares)
    whole = np.linalg.norm(residuals)
    if not whole < 1:
        return np.inf
    lengths /= 1 - whole
    bound = _largest_violation(
        sample, precision, covariance, penalty, start, stop, residuals, lengths
    )
    if bound <= tolerance and np.isnan(log_determinant(precision, work, start, stop)):
        return np.inf
    return float(bound)


@kernel
def _mirror_lower(matrix: Floats, start: int, stop: int) -> None:
    for first in range(start, stop, 16):
        for row in span(first, stop):
            for column in span(first, min(first + 16, signed(row))):
                matrix[column, row] = matrix[row, column]


@kernel
def _add_squared_norms(
    precision: Floats,
    covariance: Floats,
    start: int,
    stop: int,
    work: Regression,
    residuals: Floats,
    lengths: Floats,
) -> None:
    for variable in span(start, stop):
        combine_rows(
            covariance, work, nonzeros(precision[variable], start, stop, work), start, stop
        )
        work.column[variable] -= 1
        row = covariance[variable]
        for index in span(start, stop):
            residuals[index] += work.column[index] * work.column[index]
            lengths[index] += row[index] * row[index]


@kernel
def _largest_violation(
    sample: Floats,
    precision: Floats,
    covariance: Floats,
    penalty: float,
    start: int,
    stop: int,
    residuals: Floats,
    lengths: Floats,
) -> float:
    # Non-negative floats, NaN above all, sort as their bits do, and integer maxima vectorise.
    worst = np.int64(0)
    for row in span(start, stop):
        gap = abs(covariance[row, row] - sample[row, row]) + residuals[row] * lengths[row]
        worst = max(worst, np.float64(abs(gap)).view(np.int64))
        for column in span(signed(row) + 1, stop):
            gap, entry = covariance[row, column] - sample[row, column], precision[row, column]
            gap = abs(gap) - penalty if entry == 0 else abs(gap - np.copysign(penalty, entry))
            one, two = residuals[row] * lengths[column], residuals[column] * lengths[row]
            gap += one if one < two else two
            worst = max(worst, np.float64(0.0 if gap < 0 else abs(gap)).view(np.int64))
    violation = np.int64(worst).view(np.float64)
    return np.inf if np.isnan(violation) else violation
