"""Pairwise deletion is biased when one column's blanks depend on another's values."""

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, Integers, to_pairs
from ggm.estimate.correlation.base import Correlation
from ggm.estimate.correlation.em import em_correlation
from ggm.estimate.correlation.pairwise import pairwise_correlation
from ggm.estimate.precision import partial_correlations

_FALSE_ALARMS = 0.001
# A mean shifted by this many standard errors biases a correlation by about half of one.
# Checked by the calibration cells "MAR, pairwise".
_HARMFUL_SHIFT = 3.0


def selective_blanks(correlation: Correlation, scores: Floats) -> tuple[str, str] | None:
    """A column and the one that its blanks depend on most, if any do enough to matter."""
    table = correlation.table
    present = 1.0 - np.isnan(table.rows("Pairwise deletion"))
    shared, observed = present.T @ present, present.sum(axis=0)
    # shift[a, b] is the mean score of b in the rows that have a; it is 0 over all of b's rows.
    shift = np.abs(present.T @ scores / shared)
    chance = np.sqrt(np.maximum(1 / shared - 1 / observed, 0.0))
    significant = shift > chance * -special.ndtri(_FALSE_ALARMS / shift.size / 2)
    harm = np.where(significant, shift * np.sqrt(shared), 0.0)
    if harm.max() <= _HARMFUL_SHIFT:
        return None
    blank, cause = np.unravel_index(harm.argmax(), harm.shape)
    return table.variables[blank], table.variables[cause]


def both_estimates(correlation: Correlation, rows: Integers) -> tuple[Floats, Floats, Floats]:
    """The scores' correlations in `rows`, pairwise and by EM, which has no such bias.

    Coarse items show a gap between their latent variables at a reduced size, so each variable's
    share of it comes third.
    """
    table, influence = correlation.table.take(rows), correlation.influence
    assert influence is not None and correlation.scores is not None
    blank = np.isnan(table.rows("Pairwise deletion"))
    scores = np.where(blank, np.nan, correlation.scores[rows])
    shown = np.diagonal(np.atleast_2d(influence.information())) / (1 - blank.mean(axis=0))
    pairwise, by_em = pairwise_correlation(table, scores), em_correlation(table, scores)
    return pairwise.matrix, by_em.matrix, np.sqrt(shown)


def squared_bias(correlation: Correlation) -> Floats:
    """An allowance for each pair, from how far pairwise deletion strays from EM on the scores.

    Scores show the bias of latent correlations only roughly, so a pair is given the product of
    its two variables' largest gaps.
    """
    *matrices, shares = both_estimates(correlation, np.arange(int(correlation.table.n_rows)))
    by_pairs, by_em = (partial_correlations(np.linalg.inv(matrix)) for matrix in matrices)
    largest = np.abs(by_em - by_pairs).max(axis=0) / shares
    return to_pairs(np.outer(largest, largest))
