"""Rows that are not independent: finding them, and measuring what they cost."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from ggm.arrays import Flags, Floats, Integers
from ggm.data.table import Key, Table

if TYPE_CHECKING:
    from ggm.inference.plan import Plan

_FALSE_ALARMS = 0.004
_LAGS_SCREENED = 3
_MOST_AUTOREGRESSIVE_TERMS = 12
_MOST_LAGS = 500
_MOST_PERSISTENT = 0.99
# Dependence that adds less than this to any pair's variance is not worth a weaker test.
_NEGLIGIBLE_INFLATION = 0.05


def cluster_codes(table: Table, plan: "Plan") -> Integers | None:
    """Each row's cluster, from 0, if the plan has clusters."""
    keys = (table.cluster, *table.possible_clusters)
    return next((key_codes(key) for key in keys if key and key.name == plan.cluster), None)


def key_codes(key: Key) -> Integers:
    """Codes from 0 without gaps. A row with a blank key is a cluster of its own."""
    alone = key.codes.max() + 1 + np.arange(len(key.codes))
    return np.unique(np.where(key.codes < 0, alone, key.codes), return_inverse=True)[1]


def clustered_columns(scores: Floats, codes: Integers) -> tuple[Flags, float]:
    """The columns whose means differ between clusters, if that matters to any pair, and about
    how many times it inflates the variance of a typical correlation."""
    (n_rows, size), sizes = scores.shape, np.bincount(codes)
    between_df, within_df = len(sizes) - 1, n_rows - len(sizes)
    if min(between_df, within_df) < 1:
        return np.zeros(size, dtype=bool), 1.0
    totals = np.array([np.bincount(codes, column) for column in scores.T])
    between = totals**2 @ (1 / sizes)
    within = np.maximum(np.einsum("ij,ij->j", scores, scores) - between, 1e-12)
    ratio = (between / between_df) / (within / within_df)
    p_values = special.fdtrc(between_df, within_df, ratio)
    shared = np.clip((ratio - 1) / (ratio + n_rows / len(sizes) - 1), 0, 1)
    companions = sizes @ sizes / n_rows - 1
    flagged = _flagged(-special.ndtri(np.clip(p_values, 1e-300, 1 - 1e-9)), scores)
    if companions * np.prod(np.sort(shared)[-2:]) < _NEGLIGIBLE_INFLATION:
        flagged[:] = False
    return flagged, float(1 + companions * shared.mean() ** 2)


def serial_columns(scores: Floats, matrix: Floats) -> Flags:
    """The columns that depend on their previous rows, if that matters to any pair."""
    series = _without_sort_order(scores, matrix)
    lags = range(1, _LAGS_SCREENED + 1)
    if len(series) < 4 * _LAGS_SCREENED:
        return np.zeros(len(matrix), dtype=bool)
    squares = series**2
    sums = np.array([_lagged_sum(series, lag) for lag in lags])
    # Scaled by their own spread, so that outliers and changing variance raise no alarm.
    spread = np.array([_lagged_sum(squares, lag) for lag in lags])
    chi_square = np.sum(sums**2 / np.maximum(spread, len(series) / 4), axis=0)
    strength = np.sum((sums / np.maximum(squares.sum(axis=0), len(series) / 100)) ** 2, axis=0)
    if 2 * np.sqrt(np.prod(np.sort(strength)[-2:])) < _NEGLIGIBLE_INFLATION:
        return np.zeros(len(matrix), dtype=bool)
    p_values = np.clip(special.chdtrc(len(lags), chi_square), 1e-300, 1 - 1e-9)
    return _flagged(-special.ndtri(p_values), scores)


def _flagged(z: Floats, scores: Floats) -> Flags:
    """The columns with a high z, if there is evidence in many or in two. It takes two dependent
    columns to mislead a correlation."""
    single = z > -special.ndtri(np.sqrt(_FALSE_ALARMS) / len(z))
    gram = scores @ scores.T if len(scores) < len(z) else scores.T @ scores
    pooled = np.minimum(z, 4.0).sum() / np.linalg.norm(gram / len(scores))
    if pooled > -special.ndtri(_FALSE_ALARMS):
        return z >= min(2.0, np.sort(z)[-2])
    return single if single.sum() >= 2 else np.zeros(len(z), dtype=bool)


def _without_sort_order(scores: Floats, matrix: Floats) -> Floats:
    """Remove the column or the sum of columns that the rows are sorted by, if there is one."""
    n_rows, size = scores.shape
    probes = np.diff(scores[:: max(1, n_rows // 200)], axis=0)
    # A blank stands at its expected value, so a sorted column may have a few steps back.
    backwards = np.minimum((probes > 0).mean(axis=0), (probes < 0).mean(axis=0))
    order = np.linspace(-np.sqrt(3), np.sqrt(3), n_rows)
    trend = order @ scores / n_rows
    sorted_by = np.flatnonzero((backwards < 0.1) & (np.abs(trend) > 0.5))
    if len(sorted_by):
        key = scores[:, sorted_by[np.abs(trend[sorted_by]).argmax()]]
    elif n_rows > 3 * size and trend @ (weights := np.linalg.solve(matrix, trend)) > 0.75:
        key = scores @ weights
    else:
        return scores
    return scores - np.outer(key, key @ scores / (key @ key))


def _lagged_sum(series: Floats, lag: int) -> Floats:
    return np.einsum("ij,ij->j", series[lag:], series[: len(series) - lag])


def persistence(series: Floats) -> float:
    """The median lag-1 autocorrelation of centred columns."""
    return float(np.median(_lagged_sum(series, 1) / _lagged_sum(series, 0)))


def autocorrelations(series: Floats) -> Floats:
    """Autocorrelations of centred columns, (lags from 1, columns), from autoregressive fits.

    They are tapered so that the variance of the correlation of independent columns i and j is
    1 + 2 acf[:, i] @ acf[:, j] times that of independent rows (Bartlett 1935).
    """
    n_rows = len(series)
    terms = int(np.clip(n_rows // 15, 2, _MOST_AUTOREGRESSIVE_TERMS))
    sums = np.array([_lagged_sum(series, lag) for lag in range(terms + 1)])
    partials = _partial_autocorrelations(sums / np.maximum(sums[0], 1e-300))
    gains = np.cumsum(-n_rows * np.log1p(-(partials**2)) - np.log(n_rows), axis=0)
    lag = np.arange(1, terms + 1)[:, None]
    # Estimates are biased towards zero and below it, to order 1/n (Tjøstheim and Paulsen 1983).
    partials += (1 + (lag + 3) * partials) / n_rows
    partials = np.clip(partials, -_MOST_PERSISTENT, _MOST_PERSISTENT) * (lag <= gains.argmax(0) + 1)
    n_lags = min(n_rows - 1, _MOST_LAGS)
    taper = np.sqrt(1 - np.arange(1, n_lags + 1) / n_rows)
    return _implied_autocorrelations(partials, n_lags) * taper[:, None]


def _next_order(coefficients: Floats, partial: Floats) -> Floats:
    return np.vstack([coefficients - partial * coefficients[::-1], partial])


def _partial_autocorrelations(acf: Floats) -> Floats:
    """The Durbin-Levinson recursion, for every column at once. `acf` starts at lag 0."""
    coefficients, unexplained = np.empty((0, acf.shape[1])), np.ones(acf.shape[1])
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
    coefficients, unexplained = np.empty((0, size)), np.ones(size)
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
