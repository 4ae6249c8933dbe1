"""Whether items, or columns with a floor, are coarse enough to make edges, and what mends that."""

from dataclasses import replace

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, to_pairs
from ggm.estimate.correlation.base import Correlation
from ggm.estimate.correlation.singular import cholesky_inverse
from ggm.estimate.correlation.ties import item_noise, with_coarse_columns
from ggm.estimate.precision import partial_correlations
from ggm.inference.variance.item_bias import coarse_bias, rows_show_every_link, without_thresholds
from ggm.models.rows import Plain

# All were set by the calibration study "shapes".
# The z score of a link that is no chance.
_SURE = 3.0
# The z score, over all pairs, of a bias whose absence can be seen.
_PLAIN_BIAS = 8.0
# The predicted bias may be this many times the real one.
_ROUGH_FOR_ITEMS, _ROUGH_FOR_FLOORS = 5, 20
# The z score at which pairs pass, and how many times as many false ones the bias may let pass.
_PASSING, _HARMLESS, _GRAVE = 2.5, 1.03, 1.5
# Latent correlations need this many rows, over the square of the share that the noisiest item has
# of its residual variance in common with its latent variable. Past the second inflation an
# allowance costs so much power that they pay with fewer, down to half as many.
_ROWS_FOR_LATENT, _COSTLY = 130, 8.0
# In standard errors, with few rows.
_NOTICEABLE_LEAK = 1.5
# Past the first share of noise its estimate says little, and the second does no harm.
_MOST_NOISE, _HARMLESS_NOISE = 0.72, 0.01


def kinds_for_items(plain: Plain) -> tuple[str, ...]:
    """The kinds of correlation to try, the best first. None if coarseness does no harm."""
    table, coarse = plain.table, with_coarse_columns(plain.table, plain.settings)
    if not coarse.ordinal.any():
        return ()
    names, whole = np.array(table.variables), plain.of_numbers.whole or plain.of_numbers
    flagged = replace(whole.table, ordinal=np.isin(whole.table.variables, names[coarse.ordinal]))
    numbers = replace(plain.of_numbers, whole=replace(whole, table=flagged))
    noise, own = item_noise(flagged), flagged.positions(numbers.table.variables)
    if table.subject or plain.adjustment.filters:  # these magnify the noise
        return ("items",) * bool(noise[own].max() > _HARMLESS_NOISE)
    if not shows_bias(numbers):
        return ("items",) * _could_leak(numbers, noise[own])
    best = ("items",) if plain.adjustment.trend or table.categories else ("latent", "items")
    shares = noise[own] * numbers.inverse.diagonal()
    has_floor = np.isin(numbers.table.variables, names[coarse.ordinal & ~table.ordinal])
    if (shares[has_floor] > _MOST_NOISE).any():
        return best  # its neighbours have taken over its links, so no bias can be predicted
    shifts = coarse_bias(numbers, noise) * np.sqrt(numbers.n_samples)
    passing = special.ndtr(shifts - _PASSING) + special.ndtr(-shifts - _PASSING)
    inflation = passing.mean() / (2 * special.ndtr(-_PASSING))
    roughness = _ROUGH_FOR_FLOORS if has_floor.any() else _ROUGH_FOR_ITEMS
    if inflation < _HARMLESS or _bias_is_absent(numbers, noise, roughness):
        return ()
    needed = _ROWS_FOR_LATENT / np.clip(inflation / _COSTLY, 1, 2)
    enough = (1 - min(shares.max(), _MOST_NOISE)) ** 2 * numbers.n_samples > needed
    return best if inflation > _GRAVE and enough else ("items",)


def shows_bias(correlation: Correlation) -> bool:
    """Whether the rows are enough for a bias in the partial correlations to show."""
    ample = rows_show_every_link(correlation)
    return ample and cholesky_inverse(correlation.matrix, 1e-9) is not None


def z_scores(correlation: Correlation) -> Floats:
    return to_pairs(partial_correlations(correlation.inverse)) * np.sqrt(correlation.n_samples)


def _could_leak(correlation: Correlation, noise: Floats) -> bool:
    """Whether some item would leave its two closest variables linked, judged without an inverse."""
    squares = np.minimum(correlation.matrix**2, 0.99)
    np.fill_diagonal(squares, 0.0)
    closest = np.partition(squares, -min(2, len(squares)))[:, -2:]
    leaks = np.sqrt(np.prod(closest / (1 - closest), axis=1)) * noise / (1 - noise)
    return bool(leaks.max() * np.sqrt(correlation.n_samples) > _NOTICEABLE_LEAK)


def _bias_is_absent(correlation: Correlation, noise: Floats, roughness: float) -> bool:
    """Whether the pairs show none of a predicted bias that would be plain to see. That is so when
    answers act on each other as they are given, as in an Ising model."""
    bias = coarse_bias(without_thresholds(correlation, noise), noise, _SURE)
    bias *= np.sqrt(correlation.n_samples)
    expected, most = float(np.linalg.norm(bias)), np.abs(bias) + _SURE
    shown = z_scores(correlation).clip(-most, most) @ bias / max(expected, 1e-12)
    return bool(expected > _PLAIN_BIAS and shown < max(2, expected / roughness))
