"""Controls for more variables than rows: each variable's own few neighbours.

As in Liu (2013), a pair is tested through two sparse regressions. These are found by forward
selection and fitted without a penalty, so strongly correlated neighbours are removed in full
where a lasso would leave part of them in. Where one of a pair selects the other, its controls are
selected again without it; otherwise they would be the ones that flatter the pair. The pair's
estimate controls for both sets (double selection; Belloni, Chernozhukov and Hansen 2014). Either
set alone separates two variables that have no edge, and costs less power than both, so the
test takes the mean of the two correlations given one set, held close to the estimate.
"""

import numpy as np
from scipy import sparse, special

from ggm.core.arrays import Floats, blocks, to_pairs
from ggm.core.wording import Phrase
from ggm.estimate.correlation.base import Correlation, scores_of
from ggm.inference.controls.base import Controls
from ggm.inference.dependence import Dependence

# These were set by the calibration cells "wide".
_MOST_NEIGHBOURS = 40
# The share of regressions that admit a neighbour by chance.
_CHANCE_NEIGHBOURS = 0.02
# Pairs whose residuals correlate by more standard errors than this are fitted one by one.
_WORTH_REFITTING = 2.3


class Neighbours(Controls):
    """Every regression has its own controls, so a row's length has to speak for its leverage."""

    subject = Phrase("subject/neighbours")
    papers = ("Liu, 2013",)

    @classmethod
    def of(cls, correlation: Correlation, dependence: Dependence, heavy_tails: bool) -> Controls:
        from ggm.inference.controls import forward  # loads numba

        matrix, scores = correlation.matrix, correlation.scores
        size, n_samples = len(matrix), correlation.n_samples - correlation.lost_df
        guide, inflation, tails = matrix, 1.0, 1.0
        if scores is not None:
            inflation = dependence.inflation(scores, correlation.table)
            if heavy_tails:
                guide, tails = _with_equal_rows(scores)
        most = int(min(_MOST_NEIGHBOURS, n_samples // 5, size - 1))
        df = (n_samples - 2 - np.arange(most)) / inflation
        critical = special.stdtrit(df, _CHANCE_NEIGHBOURS / size / 2) ** 2
        selections = forward.select(guide, critical / (critical + df))
        del guide
        weights = _residual_weights(matrix, selections[:, 0])
        estimate = np.empty((size, size))
        for block in blocks(size, size):
            estimate[block] = (weights[:, block].T @ matrix) @ weights
        np.clip(estimate, -forward.LARGEST, forward.LARGEST, out=estimate)
        residual_correlation = to_pairs(estimate)
        lost_df = 1.0 + (selections[:, 0] >= 0).sum(axis=1)
        df = (n_samples - 2 * lost_df.mean()) / (inflation * tails)
        overdispersion = _overdispersion(residual_correlation, df)
        forward.refit(matrix, selections, _WORTH_REFITTING * np.sqrt(overdispersion / df), estimate)
        tested = to_pairs(estimate), to_pairs(estimate.T), residual_correlation
        return cls(correlation, weights, *tested, lost_df, overdispersion)

    @staticmethod
    def distances(correlation: Correlation, totals: Floats | None = None) -> Floats:
        rows = scores_of(correlation) if totals is None else totals
        return np.einsum("ij,ij->i", rows, rows)

    def series(self, scores: Floats) -> tuple[Floats, Floats]:
        return scores @ self.weights, scores


def _with_equal_rows(scores: Floats) -> tuple[Floats, float]:
    """The correlations of rows scaled to one length, so that a few large rows do not choose the
    controls; and how many times their unequal lengths inflate a chance correlation's variance."""
    lengths = np.mean(scores**2, axis=1)
    equal = scores / np.sqrt(np.maximum(lengths, 1e-6))[:, None]
    equal /= np.linalg.norm(equal, axis=0)
    return equal.T @ equal, float(np.mean(lengths**2) / np.mean(lengths) ** 2)


def _residual_weights(matrix: Floats, neighbours: np.ndarray) -> sparse.csc_array:
    members, weights = [], []
    for node, chosen in enumerate(neighbours):
        involved = np.append(node, chosen[chosen >= 0])
        column = np.linalg.inv(matrix[np.ix_(involved, involved)])[0]
        members.append(involved)
        weights.append(column / np.sqrt(column[0]))
    starts = np.cumsum([0, *map(len, members)])
    return sparse.csc_array((np.concatenate(weights), np.concatenate(members), starts))


def _overdispersion(correlations: Floats, df: float) -> float:
    """Nearly all pairs are null, so extra spread among them is confounding that the few controls
    left in (an empirical null; Efron 2004)."""
    sample = correlations[:: len(correlations) // 200_000 + 1]
    return max(1.0, float(np.quantile(sample**2, 0.9) * df / special.chdtri(1, 0.1)))
