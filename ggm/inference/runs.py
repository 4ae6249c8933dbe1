"""A file sorted into a few groups looks like a persistent series. Tell the two apart."""

import numpy as np

from ggm.core.arrays import Floats
from ggm.inference.autoregression import estimated_partials
from ggm.inference.dependence import FEWEST_CLUSTERS, FEWEST_CLUSTERS_FOUND

_SHORTEST_RUN = 8
_AUTOREGRESSIVE_TERMS = 6


def without_runs(scores: Floats) -> tuple[Floats, int]:
    """`scores` less the means of their runs, and the number of runs.

    Runs are found by splitting again and again where the means differ most. They count only as
    far as they describe the series better than its own past does, by BIC. Enough runs to be
    clusters are no groups, and are left to count as a series.
    """
    n_rows, size = scores.shape
    best, best_runs, best_cost, explained = scores, 1, None, 0.0
    levelled, runs = scores.copy(), [(*_best_split(scores), 0, n_rows)]
    while len(runs) < FEWEST_CLUSTERS_FOUND - 1 and max(runs)[0] > 0:
        runs.sort()
        gain, split, start, stop = runs.pop()
        for first, last in ((start, start + split), (start + split, stop)):
            levelled[first:last] -= levelled[first:last].mean(axis=0)
            runs.append((*_best_split(levelled[first:last]), first, last))
        explained, penalty = explained + gain, (len(runs) - 1) * (size + 2) * np.log(n_rows)
        if explained < penalty / 2:
            continue  # it cannot pay, and the autoregressions are slow to fit
        best_cost = series_cost(scores) if best_cost is None else best_cost
        cost = series_cost(levelled) + penalty
        if cost < best_cost:
            best, best_runs, best_cost = levelled.copy(), len(runs), cost
    return (best, best_runs) if best_runs < FEWEST_CLUSTERS else (scores, 1)


def _best_split(centred: Floats) -> tuple[float, int]:
    """The most sum of squares that one change of mean explains, and where."""
    before = np.arange(_SHORTEST_RUN, len(centred) - _SHORTEST_RUN + 1)
    if not len(before):
        return 0.0, 0
    totals = np.cumsum(centred, axis=0)[before[0] - 1 : before[-1]]
    gains = np.einsum("ij,ij->i", totals, totals) / before * len(centred) / (len(centred) - before)
    return float(gains.max()), int(before[gains.argmax()])


def series_cost(series: Floats) -> float:
    """The BIC of the best autoregression of each column, summed."""
    n_rows = len(series)
    partials = estimated_partials(series, min(_AUTOREGRESSIVE_TERMS, n_rows // 4))
    by_order = np.cumsum(n_rows * np.log1p(-(partials**2)) + np.log(n_rows), axis=0)
    # A column that only names the runs is flat within them, and must not decide alone.
    variances = np.maximum(np.einsum("ij,ij->j", series, series) / n_rows, 0.01)
    return float(np.sum(n_rows * np.log(variances) + np.minimum(by_order.min(axis=0), 0.0)))
