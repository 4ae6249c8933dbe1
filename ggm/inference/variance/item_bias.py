"""An item is a coarse measure of what lies behind it, so as a control it leaves links behind."""

import numpy as np

from ggm.core.arrays import Floats, to_pairs
from ggm.estimate.correlation.base import Correlation
from ggm.estimate.correlation.singular import cholesky_inverse
from ggm.estimate.precision import partial_correlations

# These were set by the calibration study "shapes".
_MOST_NOISE, _MARGIN, _MOST_USUAL = 0.6, 1.3, 0.5
_NOISE_OF_YES_NO = 0.35
_CHANCE, _MAIN, _BEYOND_LEAK = 1.0, 0.7, 1.5


def allowance(correlation: Correlation) -> Floats:
    """What to add to each pair's variance. A pair that is high by chance weakens the links that
    would explain it, so its bias is taken with a margin, and with yes/no items as no less than
    the usual pair's."""
    assert correlation.noise is not None
    bias = np.abs(coarse_bias(correlation, correlation.noise))
    if correlation.noise.max() < _NOISE_OF_YES_NO:
        return (_MARGIN * bias) ** 2
    usual = min(float(np.median(bias)), _MOST_USUAL / np.sqrt(correlation.n_samples))
    return np.maximum(_MARGIN * bias, _MARGIN * usual) ** 2


def coarse_bias(correlation: Correlation, noise: Floats, least_z: float = _CHANCE) -> Floats:
    """The partial correlation that each pair would show if its latent variables had none.

    Two neighbours of an item stay linked, by the share of its residual variance that is `noise`.
    """
    whole, size = correlation.whole or correlation, len(correlation.matrix)
    precision = cholesky_inverse(whole.matrix, 1e-11)
    if precision is None:
        return np.zeros(size * (size - 1) // 2)
    links = partial_correlations(precision) - np.eye(len(precision))
    share = np.minimum(noise * precision.diagonal(), _MOST_NOISE)
    leak = share / (1 - share)
    # Links that are chance, or are such a leak themselves, pass nothing on.
    links[np.abs(links) * np.sqrt(whole.n_samples) < least_z] = 0.0
    largest = np.abs(links).max(axis=0)
    main = links * (np.abs(links) > _MAIN * np.minimum.outer(largest, largest))
    links[(main == 0) & (links**2 < _BEYOND_LEAK * links * ((main * leak) @ main))] = 0.0
    own = links[whole.table.positions(correlation.table.variables)]
    return to_pairs((own * leak) @ own.T)
