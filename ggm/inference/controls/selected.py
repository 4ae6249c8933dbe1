"""Controls for few rows: each variable's own few neighbours in full, and the rest in part.

Neighbours are found by forward selection and fitted without a penalty, so that a strong one is
removed in full where a lasso would leave part of it in. Many weak links add up, so all other
variables enter too, under a ridge penalty that vanishes as the rows become ample.

Where one of a pair selects the other, its neighbours are selected again without it; otherwise they
would be the ones that flatter the pair. The pair's estimate controls for both sets (double
selection; Belloni, Chernozhukov and Hansen 2014). Either set alone separates two variables that
have no edge, and costs less power than both, so the test takes the mean of the two correlations
given one set, held close to the estimate.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse, special

from ggm.core.arrays import Flags, Floats, Integers, blocks, pair_ends, to_pairs
from ggm.core.wording import Phrase
from ggm.estimate.correlation.base import Correlation, scores_of
from ggm.estimate.methods import shortage_of_rows
from ggm.estimate.precision import partial_correlations
from ggm.inference.controls.base import Controls
from ggm.inference.controls.forward import Selection, select
from ggm.inference.controls.ridge import LARGEST, Ridge, parts_of
from ggm.inference.dependence import Dependence, serial_columns

# These were set by the calibration cells "tuned" of the study "sparsity".
_MOST_NEIGHBOURS = 40
# The share of regressions that admit a neighbour by chance, in each of the three ways.
_CHANCE_NEIGHBOURS, _CHANCE_HIDDEN, _CHANCE_GIVEN_ALL = 0.005, 0.02, 0.2
# More finds more edges, and lets false ones into dense graphs of positive edges.
_PENALTY_PER_SHORTAGE, _LEAST_PENALTY = 15.0, 1e-3
# A factor common to all variables has an eigenvalue in proportion to their number. What the
# ridge leaves of it shows more as the rows grow.
_MOST_PER_VARIABLE = 1 / 7
# Pairs whose residuals correlate by more standard errors than this are fitted one by one.
_WORTH_REFITTING = 2.3
# Evidence far above the estimate means that one set lacks a control which the other has.
_MOST_EVIDENCE_PER_ESTIMATE = 1.4
# Sparse products are slow to start, and pay only with more variables than this.
_MOST_DENSE = 200
_FEWEST_DF_GIVEN_ALL = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Neighbours(Controls):
    """Every regression has its own neighbours, so the `ridge` has to speak for a row's leverage."""

    ridge: Ridge

    subject = Phrase("subject/neighbours")

    @classmethod
    def of(cls, correlation: Correlation, dependence: Dependence, heavy_tails: bool) -> Controls:
        matrix, scores = correlation.matrix, correlation.scores
        size, n_samples = len(matrix), correlation.n_samples - correlation.lost_df
        guide, inflation, tails, copies = matrix, 1.0, 1.0, 0
        if scores is not None:
            inflation = dependence.inflation(scores, correlation.table)
            # A resample repeats rows, which leaves fewer to control for everything with.
            copies = len(scores) - len(np.unique(scores @ np.cos(np.arange(size))))
            if heavy_tails:
                guide, tails = _with_equal_rows(scores)
        most = int(min(_MOST_NEIGHBOURS, n_samples // 5, size - 1))
        thresholds = _threshold(
            _CHANCE_NEIGHBOURS / size, (n_samples - 2 - np.arange(most)) / inflation
        )
        linked = _plainly_linked(guide, (n_samples - copies - size) / inflation)
        least_gain = _threshold(_CHANCE_HIDDEN / size, (n_samples - 2) / inflation)
        selection = select(guide, thresholds, linked, float(least_gain))
        del guide
        penalty = _PENALTY_PER_SHORTAGE * shortage_of_rows(correlation)
        highest = _MOST_PER_VARIABLE * size * np.sqrt(min(size / n_samples, 1))
        ridge = Ridge.of(matrix, max(min(penalty, highest), _LEAST_PENALTY))
        damped = ridge.damped()
        weights = _free_weights(damped, selection.neighbours)
        # A test has one variable's neighbours at a time.
        lost_df = 1 + (selection.neighbours >= 0).sum(axis=1) / 2
        lost_df += (size / 2 - lost_df) * ridge.lost_rows(damped, n_samples) / size
        df = max(n_samples - 2 * lost_df.mean(), 1.0) / (inflation * tails)
        square = ridge.between_residuals(weights)
        nodes, others = selection.links()
        square[nodes, others] = square[others, nodes] = np.nan
        estimate = to_pairs(square)
        del square
        overdispersion = _overdispersion(estimate, df, size / n_samples)
        cutoff = _WORTH_REFITTING * np.sqrt(overdispersion / df)
        evidence, doubtful = estimate.copy(), np.flatnonzero(~(np.abs(estimate) < cutoff))
        for block in blocks(len(doubtful), 32):
            pairs = doubtful[block]
            ends = pair_ends(pairs, size)
            estimate[pairs], evidence[pairs] = _refit(ridge, damped, selection, *ends)
        del damped
        residuals = ridge.residual_root(weights)
        scale = 1 / np.linalg.norm(residuals, axis=0)
        residuals *= scale
        weights = weights * scale if isinstance(weights, np.ndarray) else (weights * scale).tocsc()
        of_residuals = np.clip(to_pairs(residuals.T @ residuals), -LARGEST, LARGEST)
        tested = estimate, evidence, of_residuals
        return cls(correlation, weights, *tested, lost_df, overdispersion, ridge=ridge)

    @cached_property
    def projection(self) -> Floats:
        return self.ridge.projection(self.weights)

    def distances(self, totals: Floats | None = None) -> Floats:
        rows = scores_of(self.correlation) if totals is None else totals
        return self.ridge.distances(rows) * (self._n_regressors() / self.ridge.n_fitted)

    def _n_regressors(self) -> float:
        size, fitted = len(self.lost_df), self.ridge.n_fitted
        neighbours = len(self.weights.nonzero()[0]) / size - 1
        return fitted + neighbours * (1 - fitted / size)

    def _own_share(self) -> float:
        return 1 / (1 + self.ridge.penalty)

    def series(self, scores: Floats) -> tuple[Floats, Floats]:
        # Chance neighbours flatten a persistent series, so the columns speak for their residuals,
        # unless those show no dependence at all.
        residuals = scores @ self.weights
        residuals /= residuals.std(axis=0)
        dependent = serial_columns(residuals, self.correlation).any()
        return residuals, scores if dependent else residuals


def _with_equal_rows(scores: Floats) -> tuple[Floats, float]:
    """The correlations of rows scaled to one length, so that a few large rows do not choose the
    controls; and how many times their unequal lengths inflate a chance correlation's variance."""
    lengths = np.mean(scores**2, axis=1)
    equal = scores / np.sqrt(np.maximum(lengths, 1e-6))[:, None]
    equal /= np.linalg.norm(equal, axis=0)
    return equal.T @ equal, float(np.mean(lengths**2) / np.mean(lengths) ** 2)


def _threshold(chance: float, df: Floats | float) -> Floats:
    """The squared partial correlation that is exceeded with this `chance`."""
    critical = special.stdtrit(df, chance / 2) ** 2
    return critical / (critical + df)


def _plainly_linked(matrix: Floats, df: float) -> Flags:
    """The pairs that pass given all other variables. Adding one at a time can miss them: no
    one part of a long sum says much about it."""
    if df < _FEWEST_DF_GIVEN_ALL:
        return np.broadcast_to(False, matrix.shape)
    inverse = np.linalg.inv(matrix + _LEAST_PENALTY * np.eye(len(matrix)))
    return partial_correlations(inverse) ** 2 > _threshold(_CHANCE_GIVEN_ALL / len(matrix), df)


def _free_weights(matrix: Floats, neighbours: Integers) -> Any:
    parts = []
    for nodes, involved, squares in parts_of(matrix, np.arange(len(matrix)), neighbours):
        inverses = np.linalg.inv(squares)
        weights = inverses[:, 0] / np.sqrt(np.abs(inverses[:, 0, :1]))
        parts.append((weights.ravel(), involved.ravel(), np.repeat(nodes, involved.shape[1])))
    values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    entries = sparse.coo_array((values, (rows, columns)), shape=matrix.shape)
    return entries.toarray() if len(matrix) <= _MOST_DENSE else entries.tocsc()


def _refit(
    ridge: Ridge, damped: Floats, selection: Selection, first: Integers, second: Integers
) -> tuple[Floats, Floats]:
    """These pairs' estimates, and their evidence."""
    one, other = selection.without(first, second), selection.without(second, first)
    none = np.full_like(one, -1)
    sets = np.block([[one, other], [one, none], [other, none]])
    estimate, *by_one = ridge.given(damped, np.tile(first, 3), np.tile(second, 3), sets).reshape(
        3, -1
    )
    most = np.minimum(_MOST_EVIDENCE_PER_ESTIMATE * np.abs(estimate), LARGEST)
    return estimate, np.clip(np.sign(estimate) * np.mean(by_one, axis=0), 0.0, most)


def _overdispersion(correlations: Floats, df: float, variables_per_row: float) -> float:
    """In a wide table nearly all pairs are null, so extra spread among the unlinked is confounding
    that the controls left in (an empirical null; Efron 2004). In a tall one it is weak edges."""
    squares = correlations[:: len(correlations) // 200_000 + 1] ** 2
    squares = np.sort(squares[~np.isnan(squares)])
    if not len(squares):
        return 1.0
    excess = squares[int(0.9 * len(squares))] * df / special.chdtri(1, 0.1) - 1
    return float(1 + max(excess, 0.0) * min(variables_per_row / 2, 1.0) ** 2)
