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
_CLEARLY_LARGER = 1.12


def serial_inflation(controls: Controls) -> Floats:
    """Bartlett's formula on each pair's residuals, raised where it falls short over all pairs."""
    residuals, series = controls.series(without_runs(scores_of(controls.correlation))[0])
    acf = autocorrelations(series)
    inflation = 1 + 2 * to_pairs(acf.T @ acf)
    direct, modelled = _mean_inflation(residuals), inflation.mean()
    if direct > _CLEARLY_LARGER * modelled:
        inflation *= direct / modelled
    return inflation


def _mean_inflation(residuals: Floats) -> float:
    """The mean over pairs, from the autocovariance of the products themselves. This also sees
    dependence that comes in runs, which no autoregression describes."""
    residuals = residuals[:_MOST_ROWS_FOR_CHECK]
    residuals = residuals / np.maximum(residuals.std(axis=0), 1e-300)
    n_rows, size = residuals.shape
    gram = residuals @ residuals.T if n_rows < size else residuals.T @ residuals
    squared_means = (np.sum(gram**2) - np.sum(np.sum(residuals**2, axis=0) ** 2)) / n_rows**2
    covariances: list[float] = []
    for lag in range(min(_MOST_LAGS_FOR_CHECK, n_rows // 4)):
        products = residuals[lag:] * residuals[: n_rows - lag]
        over_pairs = np.sum(products.sum(axis=1) ** 2) - np.sum(products**2)
        covariance = (over_pairs - len(products) * squared_means) / n_rows
        if covariance <= 0:
            break
        covariances.append(covariance)
    if not covariances:
        return 1.0
    # Measuring about the sample mean takes the window's share out of the sum.
    return (2 * sum(covariances) / covariances[0] - 1) / (1 - (2 * len(covariances) - 1) / n_rows)
