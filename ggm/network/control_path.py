"""Why a pair's correlation changes under controls: add them one at a time and watch it move.

Each step adds the control that moves the correlation most. That is a pivoted Cholesky
factorisation, so a step costs one row of the matrix per pair, and many pairs go at once.
"""

from dataclasses import dataclass

import numpy as np

from ggm.core.arrays import Floats, Integers, blocks

# A control with less than this share of its variance left adds nothing but rounding error.
_NO_VARIANCE = 1e-10


@dataclass(frozen=True, eq=False)
class ControlPaths:
    """One row per pair, one column per step.

    `controls` holds the variable added at each step, or -1 once none can be. `correlations` holds
    the partial correlation after that step, and `marginal` the correlation before any.
    """

    marginal: Floats
    controls: Integers
    correlations: Floats


def control_paths(
    matrix: Floats, first: Integers, second: Integers, most_steps: int = 5
) -> ControlPaths:
    """The paths of the pairs (`first`, `second`) through a correlation matrix's other variables.

    The matrix may be singular: a control that would leave either variable no variance is skipped.
    """
    first, second = np.asarray(first), np.asarray(second)
    steps = max(0, min(most_steps, len(matrix) - 2))
    paths = ControlPaths(
        matrix[first, second],
        np.empty((len(first), steps), dtype=np.intp),
        np.empty((len(first), steps)),
    )
    for part in blocks(len(first), len(matrix), cells=2**14):
        _walk(matrix, first[part], second[part], paths.controls[part], paths.correlations[part])
    return paths


def _walk(
    matrix: Floats, first: Integers, second: Integers, controls: Integers, correlations: Floats
) -> None:
    """Fill `controls` and `correlations`. All covariances are given the controls so far."""
    pairs, steps = np.arange(len(first)), controls.shape[1]
    with_x, with_y = matrix[first], matrix[second]
    variances = np.ones_like(with_x)
    factors = np.empty((len(first), steps, len(matrix)))
    current = matrix[first, second]
    for step in range(steps):
        # Each candidate's partial correlation, with numerator and denominator times its variance.
        x_left = with_x[pairs, first, None] * variances - with_x * with_x
        y_left = with_y[pairs, second, None] * variances - with_y * with_y
        shared = with_x[pairs, second, None] * variances - with_x * with_y
        usable = np.minimum(x_left, y_left) > _NO_VARIANCE
        after = shared / np.sqrt(np.where(usable, x_left * y_left, 1.0))
        best = np.where(usable, np.abs(after - current[:, None]), -1.0).argmax(axis=1)
        found = usable[pairs, best]
        current = np.where(found, np.clip(after[pairs, best], -1.0, 1.0), current)
        controls[:, step], correlations[:, step] = np.where(found, best, -1), current
        if step + 1 < steps:
            factor = matrix[best] - (factors[pairs, :step, best][:, None] @ factors[:, :step])[:, 0]
            factor /= np.sqrt(np.where(found, variances[pairs, best], np.inf))[:, None]
            factors[:, step] = factor
            with_x -= factor[pairs, first, None] * factor
            with_y -= factor[pairs, second, None] * factor
            variances -= factor * factor
