"""A small count is a noisy measure of its part, so as a control it leaves links behind."""

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, to_pairs, to_square
from ggm.inference.controls.base import Controls

# These were set by the calibration study "compositions", on its chains and hubs.
_MOST_NOISE, _CHANCE = 0.95, 1.5
# Among many parts, no more links than this count for each by chance, or they would add up.
_CHANCE_LINKS = 8
# The noisier a part, the more of its links its neighbours take over, and the wider its margin.
_NOISES, _MARGINS = (0.0, 0.5), (0.4, 1.4)


def counting_allowance(controls: Controls) -> Floats:
    """What to add to each pair's variance, for the link that other parts' noise may leave it.

    Two neighbours of a part keep the product of their partial correlations with it, times the
    ratio of noise to signal in its residual. Where a residual is nearly all noise, that product is
    large by chance. Controls only lessen the link, so that of the plain correlations bounds it.
    """
    correlation, table = controls.correlation, controls.correlation.table
    noise = np.array([table.log_ratios.get(name, 0.0) for name in table.variables])
    noise /= correlation.scale**2
    squares = correlation.matrix**2 * (1 - np.eye(len(noise)))
    least_z = max(_CHANCE, -special.ndtri(min(_CHANCE_LINKS / len(noise), 1) / 2))
    squares[squares < least_z**2 / correlation.n_samples] = 0.0
    alone = squares / np.maximum(1 - squares, 1e-9) * _odds(noise)
    partials = to_square(controls.estimate, len(noise))
    given_all = partials**2 * _odds(noise * controls.projection.diagonal() ** 2)
    leaks = np.minimum(alone, given_all) * np.interp(noise, _NOISES, _MARGINS)
    return to_pairs(leaks @ leaks.T)


def _odds(shares: Floats) -> Floats:
    shares = np.minimum(shares, _MOST_NOISE)
    return shares / (1 - shares)
