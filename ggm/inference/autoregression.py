"""Autoregressions of every column at once, and the autocorrelations that they imply."""

import numpy as np

from ggm.core.arrays import Floats

# Set by the calibration cells "AR".
_MOST_AUTOREGRESSIVE_TERMS = 12
_MOST_LAGS = 500
_MOST_PERSISTENT = 0.99


def lagged_sum(series: Floats, lag: int) -> Floats:
    """Each column's sum of products with itself `lag` rows earlier."""
    return np.einsum("ij,ij->j", series[lag:], series[: len(series) - lag])


def estimated_partials(series: Floats, terms: int) -> Floats:
    """Partial autocorrelations, less their bias of order 1/n towards zero and below."""
    sums = np.array([lagged_sum(series, lag) for lag in range(terms + 1)])
    partials = _partial_autocorrelations(sums / np.maximum(sums[0], 1e-300))
    lag = np.arange(1, terms + 1)[:, None]
    partials += (2 - lag % 2 + (lag + 3) * partials) / (len(series) - lag - 3)
    return np.clip(partials, -_MOST_PERSISTENT, _MOST_PERSISTENT)


def autocorrelations(series: Floats) -> Floats:
    """Autocorrelations of centred columns, (lags from 1, columns), from autoregressive fits.

    They are tapered so that the variance of the correlation of independent columns i and j is
    1 + 2 acf[:, i] @ acf[:, j] times that of independent rows (Bartlett 1935).
    """
    n_rows = len(series)
    terms = int(np.clip(n_rows // 15, 2, _MOST_AUTOREGRESSIVE_TERMS))
    partials = _pooled(estimated_partials(series, terms), n_rows)
    n_lags = min(n_rows - 1, _MOST_LAGS)
    taper = np.sqrt(1 - np.arange(1, n_lags + 1) / n_rows)
    return _implied_autocorrelations(partials, n_lags) * taper[:, None]


def _pooled(partials: Floats, n_rows: int) -> Floats:
    """Shrink each column's noisy estimates towards the mean of all, unless it stands out; and set
    to zero the lags at which nothing does."""
    mean = partials.mean(axis=1, keepdims=True)
    noise = (1 - mean**2 + 0.1) / n_rows
    spread = partials.var(axis=1, keepdims=True)
    own = np.maximum(1 - noise / np.maximum(spread, 1e-12), 0.0)
    common = np.where(mean**2 * partials.shape[1] * n_rows > 4, mean, 0.0)
    stands_out = (partials - mean) ** 2 > max(9.0, 2 * np.log(partials.shape[1]) + 3) * noise
    return np.where(stands_out, partials, common + own * (partials - mean))


def _next_order(coefficients: Floats, partial: Floats) -> Floats:
    return np.vstack([coefficients - partial * coefficients[::-1], partial])


def _partial_autocorrelations(acf: Floats) -> Floats:
    """The Durbin-Levinson recursion, for every column at once. `acf` starts at lag 0."""
    coefficients, unexplained = acf[:0], np.ones(acf.shape[1])
    partials = np.empty_like(acf[1:])
    for order in range(len(partials)):
        expected = np.sum(coefficients * acf[order:0:-1], axis=0)
        partials[order] = np.clip((acf[order + 1] - expected) / unexplained, -0.9999, 0.9999)
        coefficients = _next_order(coefficients, partials[order])
        unexplained *= 1 - partials[order] ** 2
    return partials


def _implied_autocorrelations(partials: Floats, n_lags: int) -> Floats:
    """The same recursion backwards, continued until the autocorrelations have died out."""
    size = partials.shape[1]
    coefficients, unexplained = partials[:0], np.ones(size)
    acf = np.zeros((n_lags + 1, size))
    for lag in range(1, n_lags + 1):
        recent = acf[lag - len(coefficients) : lag][::-1]
        acf[lag] = np.sum(coefficients * recent, axis=0)
        if lag <= len(partials):
            acf[lag] += partials[lag - 1] * unexplained
            coefficients = _next_order(coefficients, partials[lag - 1])
            unexplained *= 1 - partials[lag - 1] ** 2
        elif np.abs(recent).max() < 0.003:
            break
    return acf[1:]
