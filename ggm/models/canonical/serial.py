"""Wilks' test with an effective sample size, for rows that depend on their neighbours."""

import numpy as np
from scipy import special

from ggm.core.arrays import Floats
from ggm.inference.autoregression import autocorrelations
from ggm.inference.runs import without_runs
from ggm.models.canonical.robust import agreements
from ggm.models.canonical.textbook import wilks_tests
from ggm.models.canonical.variates import ALMOST_ONE, Variates


def serial_tests(variates: Variates) -> dict[str, Floats]:
    """For each component, the test that it and all later ones are absent."""
    size = min(variates.shape)
    noise = np.ones(size)
    if variates.problem.plan.sandwich:
        chance = np.array([part.chance / part.df for part in agreements(variates)][::-1])
        noise = np.maximum(chance * variates.n_free / len(variates.rows) ** 2, 1.0)
    u, v = np.hsplit(without_runs(variates.side_by_side)[0], [variates.shape[0]])
    found = [_test(variates, k, _bartlett(u[:, k:], v[:, k:]), noise[k]) for k in range(size)]
    rows, p_values = np.array(found).T
    return {"effective_rows": rows, "p_value": p_values}


def _test(variates: Variates, k: int, factors: Floats, noise: float) -> tuple[float, float]:
    n_x, n_y = factors.shape
    # Removing persistent controls hides some of the variates' persistence. The power of 3 is
    # what the autoregressive cells of the CCA calibration call for.
    taken = len(variates.problem.blocks.given) * (factors.mean() - 1) / len(variates.rows)
    rows = 1 + (variates.n_free - 1) * max(1 - taken, 0.0) ** 3 / (factors.mean() * noise)
    if rows < n_x + n_y + 1:
        return rows, 1.0
    correlations = np.linalg.svd(variates.cross_correlations[k:, k:], compute_uv=False)
    correlations *= variates.beyond_bias(k)
    p_value = wilks_tests(np.minimum(correlations, ALMOST_ONE), n_x, n_y, rows)["p_value"][0]
    # Unequal factors leave fewer degrees of freedom (Satterthwaite).
    unevenness = np.mean(factors**2) / factors.mean() ** 2
    chi_square = special.chdtri(n_x * n_y, p_value)
    return rows, special.chdtrc(n_x * n_y / unevenness, chi_square / unevenness)


def _bartlett(u: Floats, v: Floats) -> Floats:
    """Bartlett's factor on the variance of each correlation between the blocks."""
    lagged = autocorrelations(np.hstack([_by_persistence(u), _by_persistence(v)]))
    return np.maximum(1 + 2 * lagged[:, : u.shape[1]].T @ lagged[:, u.shape[1] :], 1.0)


def _by_persistence(series: Floats) -> Floats:
    """Rotate uncorrelated series so that each follows its own past and not the others'."""
    lagged = series[1:].T @ series[:-1]
    return series @ np.linalg.eigh(lagged + lagged.T)[1]
