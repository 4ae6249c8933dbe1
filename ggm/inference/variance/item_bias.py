"""An item is a coarse measure of what lies behind it, so as a control it leaves links behind."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ggm.core.arrays import Floats, pair_ends, to_pairs
from ggm.estimate.correlation.base import Correlation
from ggm.estimate.correlation.controlled import partial_out
from ggm.estimate.correlation.singular import cholesky_inverse
from ggm.estimate.correlation.ties import hermite_terms
from ggm.estimate.precision import partial_correlations
from ggm.inference.controls.base import Controls
from ggm.inference.controls.selected import Neighbours
from ggm.inference.dependence import Dependence

# These were set by the calibration study "shapes".
_MOST_NOISE, _MARGIN, _MOST_USUAL = 0.6, 1.3, 0.5
_NOISE_OF_YES_NO = 0.35
_CHANCE, _MAIN, _BEYOND_LEAK = 1.0, 0.7, 1.5
# Thresholds count from this latent correlation on, unless two items lose less of it than this.
_STRONG, _FINE = 0.75, 0.08
_ROWS_PER_VARIABLE = 5
# With fewer, a link counts if its squared z score is this many times the log of the variables.
_CLEAR = 1.5
_TERMS, _HIGHEST, _LEAST_VARIANCE = 16, 0.97, 0.01


def rows_show_every_link(correlation: Correlation) -> bool:
    """Whether the plain partial correlations are precise enough to predict a bias from."""
    return correlation.n_samples >= _ROWS_PER_VARIABLE * len(correlation.matrix)


def allowance(controls: Controls) -> Floats:
    """What to add to each pair's variance: the square of its leak, or more if the pair is weaker
    once the thresholds' part is taken out."""
    correlation = controls.correlation
    assert correlation.noise is not None
    level = without_thresholds(correlation, correlation.noise)
    seen, leak = _with_squared_leak(correlation, controls)
    if level is correlation:
        return leak
    (left, its_leak), chance = _with_squared_leak(level), 1 / correlation.n_samples
    # This much gives the pair the z score that it has in `level`.
    matching = (chance + its_leak) * seen**2 / np.maximum(left**2, 1e-12) - chance
    return np.clip(matching, leak, leak + (_MARGIN * (seen - left)) ** 2)


def _with_squared_leak(
    correlation: Correlation, controls: Controls | None = None
) -> tuple[Floats, Floats]:
    if rows_show_every_link(correlation):
        return to_pairs(partial_correlations(correlation.inverse)), _squared_leak(correlation)
    controls = controls or Neighbours.of(correlation, Dependence(), False)
    return controls.estimate, (_MARGIN * _leak_of_clear_links(controls)) ** 2


def _squared_leak(correlation: Correlation) -> Floats:
    """A pair that is high by chance weakens the links that would explain it, so its bias is taken
    with a margin, and with yes/no items as no less than the usual pair's."""
    assert correlation.noise is not None
    bias = np.abs(coarse_bias(correlation, correlation.noise))
    if correlation.noise.max() >= _NOISE_OF_YES_NO:
        bias = bias.clip(min(np.median(bias), _MOST_USUAL / np.sqrt(correlation.n_samples)))
    return (_MARGIN * bias) ** 2


def _leak_of_clear_links(controls: Controls) -> Floats:
    """`coarse_bias` for few rows, from the links that stand out given their own controls."""
    correlation, size = controls.correlation, len(controls.lost_df)
    assert correlation.noise is not None
    own = (correlation.whole or correlation).table.positions(correlation.table.variables)
    share = np.minimum(correlation.noise[own] * controls.projection.diagonal() ** 2, _MOST_NOISE)
    df = max(correlation.n_samples - correlation.lost_df - 2 * controls.lost_df.mean(), 1.0)
    clear = np.flatnonzero(controls.estimate**2 > _CLEAR * np.log(size) / df)
    links = sparse.csr_array((controls.estimate[clear], pair_ends(clear, size)), (size, size))
    links = (links + links.T) * np.sqrt(share / (1 - share))
    return to_pairs((links @ links.T).toarray())


def without_thresholds(correlation: Correlation, noise: Floats) -> Correlation:
    """Of strongly linked items, those that are cut at the same place correlate more. Their
    correlation is a power series in the latent one, and this keeps only its first term."""
    whole = correlation.whole or correlation
    off = 1 - np.eye(len(whole.matrix))
    most = np.sqrt(np.outer(*[np.maximum(1 - noise, 0)] * 2))
    if not (np.abs(whole.matrix) * off > _STRONG * most)[most < 1 - _FINE].any():
        return correlation
    terms = hermite_terms(whole.table, _TERMS)
    first = np.outer(terms[0], terms[0])
    latent = np.zeros_like(first)
    for step in _HIGHEST / 2 ** np.arange(1, 11):
        implied = sum(np.outer(own, own) * latent**k for k, own in enumerate(terms, start=1))
        latent += step * np.sign(whole.matrix - implied)
    matrix = np.where(off, first * latent, 1.0)
    if not rows_show_every_link(correlation):
        variances, axes = np.linalg.eigh(matrix)
        root = axes * np.sqrt(np.maximum(variances, _LEAST_VARIANCE))
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        matrix = root @ root.T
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
