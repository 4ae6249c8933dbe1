"""Finding rows that are not independent: clusters, and series."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ggm.core.arrays import Flags, Floats, Integers
from ggm.data.means import (
    FALSE_ALARMS,
    NEGLIGIBLE_INFLATION,
    between_clusters,
    cluster_totals,
    clustered_columns,
    flagged_columns,
)
from ggm.data.table import Table
from ggm.estimate.correlation.base import Correlation
from ggm.inference.autoregression import autocorrelations, lagged_sum

FEWEST_CLUSTERS = 6
# Fewer sets than this are groups to compare, not clusters to average over.
FEWEST_CLUSTERS_FOUND = 10
# The rest were set by the calibration cells "AR" and "clusters", and the plain ones beside them.
_LAGS_SCREENED = 3
# What is left of a column that a removed direction all but equals says nothing.
_LEAST_VARIANCE = 0.01


@dataclass(frozen=True)
class Dependence:
    """Rows are clustered by the table's key named `cluster`, or follow each other if `serial`.

    Resampling keeps at least `shortest_run` such rows together.
    """

    cluster: str | None = None
    serial: bool = False
    shortest_run: int = 0

    def __bool__(self) -> bool:
        return bool(self.cluster or self.serial)

    def clusters(self, table: Table) -> Integers | None:
        """Each row's cluster, from 0, if there are clusters."""
        keys = (table.cluster, table.subject, *table.possible_clusters)
        return next((key.clusters() for key in keys if key and key.name == self.cluster), None)

    def inflation(self, scores: Floats, table: Table) -> float:
        """How many times this inflates the variance of a chance correlation."""
        if (clusters := self.clusters(table)) is not None:
            return clustered_columns(scores, clusters)[1]
        return 1 + 2 * np.sum(autocorrelations(scores).mean(axis=1) ** 2) if self.serial else 1.0


def grades_the_nodes(
    correlation: Correlation, scores: Floats, rows: Flags, codes: Integers
) -> bool:
    """Whether the sets `codes` of `rows` are classes of the nodes' own values, and so no clusters.

    Such sets are bands of one column, or else differ along a single scale, as the grades of a
    total do. Real clusters differ in as many directions as there are columns that they touch.
    """
    values, sizes = correlation.table.rows("Clusters")[rows], np.bincount(codes)
    ordered, starts = values[np.argsort(codes, kind="stable")], np.cumsum(sizes) - sizes
    low, high = (np.sort(end.reduceat(ordered, starts), axis=0) for end in (np.fmin, np.fmax))
    # A trait of the subject, such as age, also keeps the sets apart, but varies in none.
    if ((low[1:] >= high[:-1]).all(axis=0) & (np.mean(high > low, axis=0) > 0.5)).any():
        return True
    if len(sizes) < 3:
        return False
    weighted = cluster_totals(scores, codes) / np.sqrt(sizes)[:, None]
    scale = np.linalg.svd(weighted, full_matrices=False)[2][0]
    rest = _without(scores, _best_predictor(scores, correlation, scale))
    p_values = between_clusters(rest, codes, _LEAST_VARIANCE)[1]
    return not (
        p_values.min() * len(p_values) < FALSE_ALARMS or flagged_columns(p_values, rest).any()
    )


def serial_columns(scores: Floats, correlation: Correlation) -> Flags:
    """The columns that depend on their previous rows, if that matters to any pair."""
    # Removing a direction puts some of it into each column, so it may only clear a suspicion.
    if len(scores) < 4 * _LAGS_SCREENED or not _autocorrelated(scores, scores).any():
        return np.zeros(scores.shape[1], dtype=bool)
    return _autocorrelated(_without_sort_order(scores, correlation), scores)


def _autocorrelated(series: Floats, scores: Floats) -> Flags:
    lags = range(1, _LAGS_SCREENED + 1)
    sums = np.array([lagged_sum(series, lag) for lag in lags])
    total = np.maximum(lagged_sum(series, 0), _LEAST_VARIANCE * len(series))
    strength = np.sum((sums / total) ** 2, axis=0)
    if 2 * np.sqrt(np.prod(np.sort(strength)[-2:])) < NEGLIGIBLE_INFLATION:
        return np.zeros(len(strength), dtype=bool)
    # Scaled by their own spread, so that outliers and changing variance raise no alarm. Rare
    # values that happen never to be neighbours make that too small, so it stays near a shuffle's.
    squares = np.square(series)
    spread = np.array([lagged_sum(squares, lag) for lag in lags])
    least = np.maximum(0.7 * total**2 / len(series), len(series) / 4)
    chi_square = np.sum(sums**2 / np.maximum(spread, least), axis=0)
    return flagged_columns(special.chdtrc(len(lags), chi_square), scores)


def _without_sort_order(scores: Floats, correlation: Correlation) -> Floats:
    """Sorting makes neighbours alike without making rows dependent. Remove the one direction in
    which the rows best follow their order."""
    n_rows = len(scores)
    probes = np.diff(scores[:: max(1, n_rows // 200)], axis=0)
    # A blank stands at its expected value, so a sorted column may have a few steps back.
    backwards = np.minimum((probes > 0).mean(axis=0), (probes < 0).mean(axis=0))
    trend = np.linspace(-np.sqrt(3), np.sqrt(3), n_rows) @ scores / n_rows
    sorted_by = np.flatnonzero((backwards < 0.1) & (np.abs(trend) > 0.5))
    if len(sorted_by):
        return _without(scores, scores[:, sorted_by[np.abs(trend[sorted_by]).argmax()]])
    return _without(scores, _best_predictor(scores, correlation, trend))


def _best_predictor(scores: Floats, correlation: Correlation, covariances: Floats) -> Floats:
    """The sum of columns that best follows something with which they have these `covariances`."""
    ample = len(scores) > 3 * scores.shape[1]
    return scores @ (correlation.inverse @ covariances if ample else covariances)


def _without(scores: Floats, direction: Floats) -> Floats:
    residuals = np.outer(direction, direction @ scores / -(direction @ direction + 1e-300))
    residuals += scores
    return residuals
