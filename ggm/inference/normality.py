"""Whether a sample is close enough to multivariate normal for the t test to be exact."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ggm.core.arrays import Flags, Floats, blocks
from ggm.estimate.correlation.base import Correlation

# Each false alarm costs Gaussian data a little power, and each miss lets false edges through. Set
# by the calibration cells "Gaussian", "t, 5 df" and "contaminated".
_MARDIA_FALSE_ALARMS = 0.05
_COLUMN_FALSE_ALARMS = 0.01
FEWEST_ROWS_TO_INSPECT = 20


@dataclass(frozen=True, eq=False)
class Shape:
    """`skewed` marks the columns lopsided enough to hide their edges from Pearson's correlation."""

    heavy_tails: bool
    other_departure: bool
    skewed: Flags


def inspect_shape(correlation: Correlation, invertible: bool) -> Shape:
    """Test each column's skewness and kurtosis, and the joint kurtosis where it exists."""
    scores, matrix = correlation.scores, correlation.matrix
    assert scores is not None
    n_rows, size = scores.shape
    joint = _mardia(correlation.distances, size) if invertible else 0.0
    heavy = joint > -special.ndtri(_MARDIA_FALSE_ALARMS)
    if n_rows < FEWEST_ROWS_TO_INSPECT:
        return Shape(bool(heavy), False, np.zeros(size, dtype=bool))
    skewness, kurtosis = np.zeros((2, size))
    for block in blocks(n_rows, size, 2**16):
        squares = scores[block] ** 2
        skewness += np.einsum("ij,ij->j", squares, scores[block]) / n_rows
        kurtosis += np.einsum("ij,ij->j", squares, squares) / n_rows
    tails, lean = _kurtosis_z(kurtosis, n_rows), _skewness_z(skewness, n_rows)
    limit = -special.ndtri(_COLUMN_FALSE_ALARMS / (4 * size))
    # The kurtoses of two normal columns correlate as the fourth power of their correlation.
    spread = np.sqrt(sum(np.sum(np.square(matrix[block] ** 2)) for block in blocks(size, size)))
    # The transform's mean is off by up to 0.02, which thousands of columns would add up.
    pooled = np.sum(tails - 0.02) / spread
    heavy = heavy or tails.max() > limit or pooled > -special.ndtri(_COLUMN_FALSE_ALARMS)
    other = tails.min() < -limit - 1 or np.abs(lean).max() > limit
    return Shape(bool(heavy), bool(other), (np.abs(lean) > limit) & (np.abs(skewness) > 2))


def _mardia(distances: Floats, size: int) -> float:
    """Multivariate kurtosis as a z score, with its exact mean and variance (Mardia 1970, 1974)."""
    n, p = float(len(distances)), float(size)
    variance = 8 * p * (p + 2) * (n - 3) * (n - p - 1) * (n - p + 1)
    variance /= (n + 1) ** 2 * (n + 3) * (n + 5)
    if variance <= 0:
        return 0.0
    kurtosis = np.mean(distances**2)
    return float((kurtosis - p * (p + 2) * (n - 1) / (n + 1)) / np.sqrt(variance))


def _kurtosis_z(kurtosis: Floats, n: float) -> Floats:
    """Anscombe and Glynn's (1983) transform to a standard normal."""
    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    standardised = (kurtosis - 3 * (n - 1) / (n + 1)) / np.sqrt(variance)
    skew = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9))
    skew *= np.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    df = 6 + 8 / skew * (2 / skew + np.sqrt(1 + 4 / skew**2))
    ratio = (1 - 2 / df) / np.maximum(1 + standardised * np.sqrt(2 / (df - 4)), 1e-3)
    return (1 - 2 / (9 * df) - np.cbrt(ratio)) / np.sqrt(2 / (9 * df))


def _skewness_z(skewness: Floats, n: float) -> Floats:
    """D'Agostino's (1970) transform to a standard normal."""
    standardised = skewness * np.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    kurtosis = 3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3)
    kurtosis /= (n - 2) * (n + 5) * (n + 7) * (n + 9)
    width = np.sqrt(2 * (kurtosis - 1)) - 1
    return np.arcsinh(standardised * np.sqrt((width - 1) / 2)) / np.sqrt(np.log(width) / 2)
