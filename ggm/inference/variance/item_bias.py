"""An item is a coarse measure of what lies behind it, so as a control it leaves links behind."""

from dataclasses import replace

import numpy as np

from ggm.core.arrays import Floats, to_pairs
from ggm.estimate.correlation.base import Correlation
from ggm.estimate.correlation.controlled import partial_out
from ggm.estimate.correlation.latent import hermite_terms
from ggm.estimate.correlation.singular import cholesky_inverse
from ggm.estimate.precision import partial_correlations

# These were set by the calibration study "shapes".
_MOST_NOISE, _MARGIN, _MOST_USUAL = 0.6, 1.3, 0.5
_NOISE_OF_YES_NO = 0.35
_CHANCE, _MAIN, _BEYOND_LEAK = 1.0, 0.7, 1.5
# Thresholds count from this latent correlation on, unless two items lose less of it than this.
_STRONG, _FINE = 0.75, 0.08
_TERMS, _HIGHEST = 16, 0.97


def allowance(correlation: Correlation) -> Floats:
    """What to add to each pair's variance: the square of its leak, or more if the pair is weaker
    once the thresholds' part is taken out."""
    leak, level = _squared_leak(correlation), without_thresholds(correlation)
    if level is correlation:
        return leak
    seen, left = (to_pairs(partial_correlations(part.inverse)) for part in (correlation, level))
    chance = 1 / correlation.n_samples
    # This much gives the pair the z score that it has in `level`.
    matching = (chance + _squared_leak(level)) * seen**2 / np.maximum(left**2, 1e-12) - chance
    return np.clip(matching, leak, leak + (_MARGIN * (seen - left)) ** 2)


def _squared_leak(correlation: Correlation) -> Floats:
    """A pair that is high by chance weakens the links that would explain it, so its bias is taken
    with a margin, and with yes/no items as no less than the usual pair's."""
    assert correlation.noise is not None
    bias = np.abs(coarse_bias(correlation, correlation.noise))
    if correlation.noise.max() >= _NOISE_OF_YES_NO:
        bias = bias.clip(min(np.median(bias), _MOST_USUAL / np.sqrt(correlation.n_samples)))
    return (_MARGIN * bias) ** 2


def without_thresholds(correlation: Correlation) -> Correlation:
    """Of strongly linked items, those that are cut at the same place correlate more. Their
    correlation is a power series in the latent one, and this keeps only its first term."""
    whole = correlation.whole or correlation
    terms = hermite_terms(whole.table, _TERMS)
    first, off = np.outer(terms[0], terms[0]), 1 - np.eye(len(whole.matrix))
    if not (np.abs(whole.matrix) * off > _STRONG * first)[first < 1 - _FINE].any():
        return correlation
    latent = np.zeros_like(first)
    for step in _HIGHEST / 2 ** np.arange(1, 11):
        implied = sum(np.outer(own, own) * latent**k for k, own in enumerate(terms, start=1))
        latent += step * np.sign(whole.matrix - implied)
    matrix = np.where(off, first * latent, 1.0)
    while cholesky_inverse(matrix, 1e-3) is None:
        if np.allclose(matrix := (matrix + whole.matrix) / 2, whole.matrix, atol=1e-3):
            return correlation
    own = whole.table.positions(correlation.table.variables)
    level = replace(whole, matrix=matrix, scores=None, influence=None, unweighted=None)
    return partial_out(level, np.delete(np.arange(len(matrix)), own).tolist())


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
