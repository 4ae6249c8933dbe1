"""From covariances of answers on a few levels to those of the normal variables behind them.

Rounding is error of measurement: it weakens an autoregression, and leaves a trace in every related
variable. The covariance of two step functions of normal variables is a power series in their
correlation (Mehler's formula), which is inverted here.
"""

import numpy as np
from numpy.polynomial import hermite_e, polynomial
from scipy import special

from ggm.core.arrays import Floats, Integers

_TERMS = 12
# A column is coarse if two of its values are the same with at least this chance.
_TIES = 0.005
_NEWTON_STEPS = 8


def any_coarse(values: Floats) -> bool:
    present = (column[~np.isnan(column)] for column in values.T)
    return any(_has_ties(np.unique(column, return_counts=True)[1]) for column in present)


def latent_gains(scores: Floats, total: Floats, within: Floats) -> Floats:
    """What to multiply each covariance `within` subjects by. It and the `total` covariance are of
    the columns of `scores` at one occasion and then at the next."""
    terms = np.array([_hermite_terms(column[~np.isnan(column)]) for column in scores.T] * 2)
    variances = np.tile(np.nanvar(scores, axis=0), 2)
    series = np.einsum("ik,jk->kij", terms, terms)
    slope = polynomial.polyder(series)

    def latent(covariance: Floats) -> Floats:
        r = np.clip(covariance / series[1], -0.9, 0.9)
        for _ in range(_NEWTON_STEPS):
            excess = polynomial.polyval(r, series, tensor=False) - covariance
            r = np.clip(r - excess / steepness(r), -0.99, 0.99)
        return r

    def steepness(r: Floats) -> Floats:
        return np.maximum(polynomial.polyval(r, slope, tensor=False), series[1] / 5)

    high, low = latent(total), latent(total - within)
    gains = 6 / (steepness(low) + 4 * steepness((low + high) / 2) + steepness(high))
    # A variance holds the rounding error too.
    own = (total.diagonal() / variances - low.diagonal()) / within.diagonal()
    is_coarse = terms[:, 2:].any(axis=1)
    np.fill_diagonal(gains, np.where(is_coarse, own, 1 / variances))
    return gains


def bearable(gains: Floats, covariance: Floats, df: int) -> tuple[Floats, float]:
    """`gains` that take out only so much of the rounding error as leaves every direction more
    variance than chance could give it, and that share. What stays is then too small to be seen."""
    scale = np.tile(np.sqrt(gains.diagonal(len(gains) // 2)), 2)
    plain = np.outer(scale, scale)
    change = np.linalg.pinv(covariance) @ (covariance * (gains / plain - 1))
    room = 1 - np.sqrt(len(covariance) / df)
    share = float(room / max(-np.linalg.eigvals(change).real.min(), room))
    return plain + share * (gains - plain), share


def _has_ties(counts: Integers) -> bool:
    return bool(counts @ (counts - 1.0) > _TIES * float(counts.sum()) ** 2)


def _hermite_terms(column: Floats) -> Floats:
    """A column's Hermite coefficients as a function of a normal variable."""
    terms = np.zeros(_TERMS + 1)
    levels, counts = np.unique(column, return_counts=True)
    if not _has_ties(counts):
        terms[1] = column.std()
    else:
        cuts = special.ndtri(counts.cumsum()[:-1] / len(column))
        jumps = np.diff(levels) * np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi)
        terms[1:] = jumps @ hermite_e.hermevander(cuts, _TERMS - 1)
    return terms / np.sqrt(special.factorial(np.arange(_TERMS + 1)))
