"""An item is a coarse measure of what lies behind it, so as a control it leaves links behind."""

import numpy as np

from ggm.core.arrays import Floats, to_pairs
from ggm.estimate.correlation.base import Correlation
from ggm.estimate.correlation.singular import cholesky_inverse
from ggm.estimate.precision import partial_correlations

_MOST_NOISE = 0.6


def coarse_bias(correlation: Correlation, noise: Floats) -> Floats:
    """The partial correlation that each pair would show if its latent variables had none.

    Two neighbours of an item stay linked, by the share of its residual variance that is `noise`.
    """
    whole, size = correlation.whole or correlation, len(correlation.matrix)
    precision = cholesky_inverse(whole.matrix, 1e-11)
    if precision is None:
        return np.zeros(size * (size - 1) // 2)
    own = whole.table.positions(correlation.table.variables)
    links = (partial_correlations(precision) - np.eye(len(precision)))[own]
    share = np.minimum(noise * precision.diagonal(), _MOST_NOISE)
    return to_pairs((links * (share / (1 - share))) @ links.T)
