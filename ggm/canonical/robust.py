"""A score test of the remaining components that assumes no distribution.

Let W_c be unit c's contribution to the correlations between the remaining variates, and G_cd the
inner product of W_c and W_d. Pillai's trace is proportional to the sum of G. Its diagonal holds
what heavy tails, clusters and estimated correlations add by chance. The rest is a U-statistic
with mean zero under the hypothesis, which is referred to the chi-square distribution that has
its first three moments.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from ggm.arrays import Floats, Integers
from ggm.canonical.variates import Variates
from ggm.inference.dependence import autocorrelations

# Units are pooled into at most this many, which bounds the cost and loses 1/256 of the evidence.
_MOST_UNITS = 256
_FEWEST_POOLED_UNITS = 32
_MOST_CELLS = 2**24
_MOST_LEVERAGE = 0.9


@dataclass(frozen=True, eq=False)
class Agreement:
    """How far the units agree on a link: their `total`, which by chance would be the sum of
    `terms` with each unit's sign drawn at random. `df` counts the correlations tested."""

    total: float
    terms: Floats
    df: int


def robust_tests(variates: Variates) -> dict[str, Floats]:
    """For each component, the test that it and all later ones are absent."""
    chi_square, df = np.array([_chi_square(part) for part in agreements(variates)][::-1]).T
    return {"chi_square": chi_square, "df": df, "p_value": special.chdtrc(df, chi_square)}


def agreements(variates: Variates) -> Iterator[Agreement]:
    """The agreement of the variates from each component on, the last component first."""
    units = variates.model.units.among(variates.rows)
    n_units, (n_x, n_y) = int(units.max()) + 1, variates.shape
    n_pools = min(n_units, _MOST_UNITS, max(_FEWEST_POOLED_UNITS, _MOST_CELLS // (n_x * n_y)))
    sums = _contributions(variates, units % n_pools)
    pools = np.arange(n_units) % n_pools
    leverage = np.bincount(pools, _leverage(variates.controls, units)) / np.bincount(pools)
    serial = _SerialInflation(variates) if variates.model.units.serial else None
    products = np.zeros((n_pools, n_pools))
    for k in reversed(range(min(n_x, n_y))):
        border = np.hstack([sums[:, k, k:], sums[:, k + 1 :, k]])
        products += border @ border.T
        inflation, unevenness = serial.from_component(k) if serial else (1.0, 1.0)
        # A strong earlier component is in effect one more control.
        taken = inflation * (leverage + np.sum(variates.correlations[:k] ** 2) / n_units)
        stretch = 1 / np.sqrt(1 - np.minimum(taken, _MOST_LEVERAGE))
        terms = products * np.outer(stretch, stretch)
        total = products.sum() / inflation - terms.trace()
        np.fill_diagonal(terms, 0.0)
        df = max(1, round((n_x - k) * (n_y - k) / unevenness))
        yield Agreement(total / np.sqrt(unevenness), terms, df)


def _chi_square(agreement: Agreement) -> tuple[float, float]:
    """The statistic and degrees of freedom of the chi-square with the same three moments."""
    terms, squares = agreement.terms, agreement.terms**2
    variance = 2 * squares.sum()
    if variance < 1e-20:
        return 0.0, 1.0
    third_moment = 8 * np.vdot(terms @ terms, terms) + 4 * np.vdot(squares, terms)
    skewness = max(third_moment / variance**1.5, np.sqrt(8 / agreement.df))
    df = max(8 / skewness**2, 1.0)
    return max(df + agreement.total * np.sqrt(2 * df / variance), 0.0), df


def _contributions(variates: Variates, pools: Integers) -> Floats:
    """Each pool's part of the correlations between the x and y variates."""
    blocks, wide, sizes = variates.model.blocks, variates.wide, np.bincount(pools)
    members = np.split(variates.rows[np.argsort(pools, kind="stable")], sizes.cumsum()[:-1])
    sums = np.array([blocks.products(rows, wide.x, wide.y) for rows in members])
    # Some of the rows are centred on the mean of all, so their sum is a little off.
    missed = np.eye(*variates.shape) * len(pools)
    missed[np.diag_indices(min(variates.shape))] *= variates.correlations
    return sums + (sizes / len(pools))[:, None, None] * (missed - sums.sum(axis=0))


def _leverage(controls: Floats, units: Integers) -> Floats:
    """The share of each unit's variance that removing the controls takes away."""
    sizes = np.bincount(units)
    of_rows = np.bincount(units, np.einsum("ij,ij->i", controls, controls))
    of_mean = sum(np.bincount(units, column) ** 2 for column in controls.T)
    return np.maximum(of_rows, of_mean) / sizes


class _SerialInflation:
    """Bartlett's factor on the variance of each correlation between two autocorrelated series."""

    def __init__(self, variates: Variates) -> None:
        self._scores = variates.scores

    def from_component(self, k: int) -> tuple[float, float]:
        """The mean factor, and the mean square of the factors over that mean."""
        u, v = (_by_persistence(block[:, k:]) for block in self._scores)
        lagged = autocorrelations(np.hstack([u, v]))
        factors = np.maximum(1 + 2 * lagged[:, : u.shape[1]].T @ lagged[:, u.shape[1] :], 1.0)
        return factors.mean(), np.mean(factors**2) / factors.mean() ** 2


def _by_persistence(series: Floats) -> Floats:
    """Rotate uncorrelated series so that each follows its own past and not the others'."""
    lagged = series[1:].T @ series[:-1]
    return series @ np.linalg.eigh(lagged + lagged.T)[1]
