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

from ggm.core.arrays import Floats, Integers
from ggm.data.means import cluster_totals
from ggm.estimate.correlation.em_influence import FEWEST_VARIABLES_TO_CHECK
from ggm.models.canonical.contributions import pooled, pooled_products
from ggm.models.canonical.problem import Problem
from ggm.models.canonical.variates import Variates

# Units are pooled into at most this many, which bounds the cost and loses 1/128 of the evidence.
_MOST_UNITS = 128
_FEWEST_POOLED_UNITS = 32
_MOST_CELLS = 2**24
_MOST_LEVERAGE = 0.9
# An influence that was measured against EM itself needs only a margin for that measure's noise.
# Set by the calibration cell "20% blanks, larger blocks".
_MARGIN_ONCE_CHECKED = 0.35


@dataclass(frozen=True, eq=False)
class Agreement:
    """How far the units agree on a link: the `total` of G, less what it would be by `chance`.

    With no link that is like the sum of `terms` with each unit's sign drawn at random. `df`
    counts the correlations tested.
    """

    total: float
    terms: Floats
    chance: float
    df: int


def robust_tests(variates: Variates) -> dict[str, Floats]:
    """For each component, the test that it and all later ones are absent."""
    chi_square, df = np.array([moment_chi_square(part) for part in agreements(variates)][::-1]).T
    return {"chi_square": chi_square, "df": df, "p_value": special.chdtrc(df, chi_square)}


def agreements(variates: Variates) -> Iterator[Agreement]:
    """The agreement of the variates from each component on, the last component first."""
    units = variates.problem.units.clusters_of(variates.rows)
    n_units, (n_x, n_y) = int(units.max()) + 1, variates.shape
    n_pools = min(n_units, _MOST_UNITS, max(_FEWEST_POOLED_UNITS, _MOST_CELLS // (n_x * n_y)))
    sums = _contributions(variates, units % n_pools)
    pools = np.arange(n_units) % n_pools
    leverage = np.bincount(pools, _leverage(variates.controls, units)) / np.bincount(pools)
    spillover, inflation = _spillover(variates), _inflation_by_em(variates.problem)
    inflation *= variates.problem.blocks.correlation.gain**2
    products = np.zeros((n_pools, n_pools))
    for k in reversed(range(min(n_x, n_y))):
        for border in (sums[:, k, k:], np.ascontiguousarray(sums[:, k + 1 :, k])):
            products += border @ border.T
        # A strong earlier component is in effect one more control.
        taken = leverage + np.sum(variates.correlations[:k] ** 2) / n_units
        stretch = 1 / np.sqrt(1 - np.minimum(taken, _MOST_LEVERAGE))
        terms = products * np.outer(inflation * stretch, stretch)
        chance = terms.trace() + spillover[k]
        np.fill_diagonal(terms, 0.0)
        total = variates.beyond_bias(k) ** 2 * products.sum()
        yield Agreement(total - chance, terms, chance, (n_x - k) * (n_y - k))


def moment_chi_square(agreement: Agreement) -> tuple[float, float]:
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
    blocks, wide = variates.problem.blocks, variates.wide
    if blocks.complete:
        sums = pooled_products(*variates.scores, pools)
    else:
        assert blocks.correlation.influence is not None
        sums = pooled(blocks.correlation.influence, variates.rows, pools, wide.x, wide.y)
    # What the sums miss of the estimate is shared among the rows.
    missed = variates.cross_correlations - sums.sum(axis=0) / len(pools)
    for pool, size in zip(sums, np.bincount(pools), strict=True):
        pool += size * missed
    return sums


def _inflation_by_em(problem: Problem) -> float:
    """How much more EM's correlations vary than their rows' influence shows.

    EM regresses on all variables in the rows that have a pair. That uses up a larger part of
    those rows than whitening does of all rows, which is all that complete data lose.
    """
    correlation = problem.blocks.correlation
    if problem.settings.missing != "em" or correlation.influence is None:
        return 1.0
    used = len(correlation.matrix) / correlation.n_samples
    shares = np.broadcast_to(correlation.influence.information(), correlation.matrix.shape)
    left = 1 - np.minimum(used / shares, _MOST_LEVERAGE)
    actual, shown = 1 / (shares * left), 1 / (shares * (1 - used))
    across = np.ix_(problem.blocks.x, problem.blocks.y)
    # Blanks in the controls, or within a block, show only in the sum over all pairs.
    most = max(actual[across].sum() / shown[across].sum(), actual.sum() / shown.sum(), 1.0)
    if len(correlation.matrix) >= FEWEST_VARIABLES_TO_CHECK:
        most **= _MARGIN_ONCE_CHECKED
    stretch = correlation.influence.stretch_across(problem.blocks.x, problem.blocks.y)
    return float(most) * stretch**2


def _spillover(variates: Variates) -> Floats:
    """For each component, what rows with both a large variance and a large leverage add by chance.

    Removing the controls spreads such a row's residual over the others, which then seem to agree.
    A row's variance is estimated as (e² - h (1 - h) s̄) / (1 - h)², where s̄ is the mean variance.
    """
    size = min(variates.shape)
    if not variates.problem.blocks.given or variates.problem.plan.dependence.cluster:
        return np.zeros(size)
    leverage = np.minimum(np.sum(variates.controls**2, axis=1), _MOST_LEVERAGE)
    kept = 1 - leverage
    u, v = (from_each(block**2, axis=1)[:, :size] for block in variates.scores)
    u_mean, v_mean = ((leverage / kept) @ squares / leverage.sum() for squares in (u, v))
    return (leverage / kept**2) @ (u * v - kept[:, None] * (u_mean * v + v_mean * u) / 2)


def from_each(values: Floats, axis: int) -> Floats:
    """The sum from each position to the end."""
    return np.flip(np.flip(values, axis).cumsum(axis), axis)


def _leverage(controls: Floats, units: Integers) -> Floats:
    """The share of each unit's variance that removing the controls takes away."""
    sizes = np.bincount(units)
    of_rows = np.bincount(units, np.einsum("ij,ij->i", controls, controls))
    of_mean = np.sum(cluster_totals(controls, units) ** 2, axis=1)
    return np.maximum(of_rows, of_mean) / sizes
