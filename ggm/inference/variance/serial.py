"""How much serial dependence inflates the variance of each partial correlation."""

import numpy as np

from ggm.core.arrays import Floats, to_pairs
from ggm.estimate.correlation.base import scores_of
from ggm.inference.autoregression import autocorrelations
from ggm.inference.controls.base import Controls
from ggm.inference.runs import without_runs

_MOST_ROWS_FOR_CHECK = 50_000
_MOST_LAGS_FOR_CHECK = 200
# The direct measure is noisy, so it overrules the autoregressions only when clearly larger.
# Set by the calibration cells "AR" and "clusters of 10, undeclared".
_STANDARD_ERRORS = 1.5
_FEWEST_LAGS_FOR_CHECK = 8


def serial_inflation(controls: Controls) -> Floats:
    """Bartlett's formula on each pair's residuals, raised where it falls short over all pairs."""
    residuals, series = controls.series(without_runs(scores_of(controls.correlation))[0])
    acf = autocorrelations(series)
    inflation = 1 + 2 * to_pairs(acf.T @ acf)
    (direct, error), modelled = _mean_inflation(residuals), inflation.mean()
    if direct > modelled * (1 + _STANDARD_ERRORS * error):
        inflation *= direct / modelled
    return inflation


def _mean_inflation(residuals: Floats) -> tuple[float, float]:
    """The mean over pairs, from the autocovariance of the products themselves, and its relative
    error. This also sees dependence that comes in runs, which no autoregression describes."""
    residuals = residuals[:_MOST_ROWS_FOR_CHECK]
    residuals = residuals / np.maximum(residuals.std(axis=0), 1e-300)
    n_rows, size = residuals.shape
    gram = residuals @ residuals.T if n_rows < size else residuals.T @ residuals
    squared_means = (np.sum(gram**2) - np.sum(np.sum(residuals**2, axis=0) ** 2)) / n_rows**2

    def covariance(lag: int) -> float:
        products = residuals[lag:] * residuals[: n_rows - lag]
        over_pairs = np.sum(products.sum(axis=1) ** 2) - np.sum(products**2)
        return float(over_pairs - len(products) * squared_means)

    # What a filter leaves is faint at any one lag, so the window doubles for as long as that adds.
    variance, noise = covariance(0), np.sqrt(2 / (n_rows * max(size * (size - 1), 2)))
    most = min(_MOST_LAGS_FOR_CHECK, n_rows // 4)
    window = min(_FEWEST_LAGS_FOR_CHECK, most)
    total = sum(map(covariance, range(1, window + 1)))
    while 2 * window <= most:
        further = sum(map(covariance, range(window + 1, 2 * window + 1)))
        if further <= variance * noise * np.sqrt(window) / 2:
            break
        total, window = total + further, 2 * window
    # Measuring about the sample mean takes the window's share out of the sum.
    mean = (1 + 2 * total / max(variance, 1e-300)) / (1 - (2 * window + 1) / n_rows)
    return mean, 2 * noise * np.sqrt(window)
