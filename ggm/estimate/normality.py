"""Whether a sample is close enough to multivariate normal for Pearson's correlation and the t
test."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ggm.core.arrays import Flags, Floats, blocks
from ggm.estimate.correlation.base import Correlation, scores_of

# Each false alarm costs Gaussian data a little power, and each miss lets false edges through. Set
# by the calibration cells "Gaussian", "t, 5 df" and "contaminated".
_MARDIA_FALSE_ALARMS = 0.05
_COLUMN_FALSE_ALARMS = 0.01
# Leaving Pearson's correlation takes more evidence, and a bias of about this many standard errors.
_CHANGE_FALSE_ALARMS, _HARMLESS_BEND = 0.002, 0.2
FEWEST_ROWS_TO_INSPECT = 20


@dataclass(frozen=True, eq=False)
class Shape:
    heavy_tails: bool
    other_departure: bool


def inspect_shape(correlation: Correlation, invertible: bool) -> Shape:
    """Test each column's skewness and kurtosis, and the joint kurtosis where it exists."""
    scores = scores_of(correlation)
    n_rows, size = scores.shape
    joint = _mardia(correlation.distances, size) if invertible else 0.0
    heavy = joint > -special.ndtri(_MARDIA_FALSE_ALARMS)
    if n_rows < FEWEST_ROWS_TO_INSPECT:
        return Shape(bool(heavy), False)
    lean, tails, _ = _column_shapes(scores, np.isnan(correlation.table.rows("A check")))
    limit = -special.ndtri(_COLUMN_FALSE_ALARMS / (4 * size))
    pooled = _pooled_tails(tails, correlation.matrix)
    heavy = heavy or tails.max() > limit or pooled > -special.ndtri(_COLUMN_FALSE_ALARMS)
    other = tails.min() < -limit - 1 or np.abs(lean).max() > limit
    return Shape(bool(heavy), bool(other))


def margins_depart(scores: Floats, blank: Flags, matrix: Floats) -> bool:
    """Whether columns are so far from normal, beyond doubt, that it costs power or makes edges."""
    lean, tails, bends = _column_shapes(scores, blank)
    bent = bends > _HARMLESS_BEND
    limit = -special.ndtri(_CHANGE_FALSE_ALARMS / (4 * len(matrix)))
    alone = (np.abs(lean) > limit) | (tails > limit) | (tails < -limit - 1)
    # Squared skewnesses of normal columns correlate as the sixth power of their correlation.
    pooled_df = len(matrix) ** 2 / _sum_of_powers(matrix, 3)
    leaning = special.chdtrc(pooled_df, np.mean(lean**2) * pooled_df)
    together = min(leaning, special.ndtr(-_pooled_tails(tails, matrix))) < _CHANGE_FALSE_ALARMS
    return bool((alone & bent).any() or (together and bent.any()))


def _column_shapes(scores: Floats, blank: Flags) -> tuple[Floats, Floats, Floats]:
    """The z scores of each column's skewness and kurtosis; and in standard errors, the share of its
    variance that is not linear in the normal variable behind it."""
    counts = (len(blank) - np.count_nonzero(blank, axis=0)).astype(float)
    centre, moments = np.sum(scores, axis=0, where=~blank) / counts, np.zeros((3, len(counts)))
    for block in blocks(len(scores), len(counts), 2**16):
        seen = np.where(blank[block], 0.0, scores[block] - centre)
        squares = seen**2
        moments[0] += squares.sum(axis=0)
        moments[1] += np.einsum("ij,ij->j", squares, seen)
        moments[2] += np.einsum("ij,ij->j", squares, squares)
    moments /= counts
    skewness, kurtosis = moments[1:] / np.maximum(moments[0], 1e-100) ** np.array([[1.5], [2]])
    counts = counts.clip(FEWEST_ROWS_TO_INSPECT)
    bends = (skewness**2 / 18 + (kurtosis - 3) ** 2 / 96) * np.sqrt(counts)
    return _skewness_z(skewness, counts), _kurtosis_z(kurtosis, counts), bends


def _pooled_tails(tails: Floats, matrix: Floats) -> float:
    # The kurtoses of two normal columns correlate as the fourth power of their correlation.
    # The transform's mean is off by up to 0.02, which thousands of columns would add up.
    return float(np.sum(tails - 0.02) / np.sqrt(_sum_of_powers(matrix, 2)))


def _sum_of_powers(matrix: Floats, power: int) -> float:
    """Of the squared entries."""
    return float(sum(np.sum((matrix[block] ** 2) ** power) for block in blocks(*matrix.shape)))


def _mardia(distances: Floats, size: int) -> float:
    """Multivariate kurtosis as a z score, with its exact mean and variance (Mardia 1970, 1974)."""
    n, p = float(len(distances)), float(size)
    variance = 8 * p * (p + 2) * (n - 3) * (n - p - 1) * (n - p + 1)
    variance /= (n + 1) ** 2 * (n + 3) * (n + 5)
    if variance <= 0:
        return 0.0
    kurtosis = np.mean(distances**2)
    return float((kurtosis - p * (p + 2) * (n - 1) / (n + 1)) / np.sqrt(variance))


def _kurtosis_z(kurtosis: Floats, n: Floats | float) -> Floats:
    """Anscombe and Glynn's (1983) transform to a standard normal."""
    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    standardised = (kurtosis - 3 * (n - 1) / (n + 1)) / np.sqrt(variance)
    skew = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9))
    skew *= np.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    df = 6 + 8 / skew * (2 / skew + np.sqrt(1 + 4 / skew**2))
    ratio = (1 - 2 / df) / np.maximum(1 + standardised * np.sqrt(2 / (df - 4)), 1e-3)
    return (1 - 2 / (9 * df) - np.cbrt(ratio)) / np.sqrt(2 / (9 * df))


def _skewness_z(skewness: Floats, n: Floats | float) -> Floats:
    """D'Agostino's (1970) transform to a standard normal."""
    standardised = skewness * np.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    kurtosis = 3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3)
    kurtosis /= (n - 2) * (n + 5) * (n + 7) * (n + 9)
    width = np.sqrt(2 * (kurtosis - 1)) - 1
    return np.arcsinh(standardised * np.sqrt((width - 1) / 2)) / np.sqrt(np.log(width) / 2)
