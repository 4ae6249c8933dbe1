"""How each row moves the maximum-likelihood correlation matrix when there are blanks.

With g the precision-weighted residual of a row's observed cells and P their precision matrix
(zero at its blanks), the row's score is g for the mean and g gᵀ - P for the covariance. Its
influence is that score divided by the information.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ggm.core.arrays import Flags, Floats, Integers, triangle_places
from ggm.data.table import Table
from ggm.estimate.correlation.base import Influence, row_blocks, squared_distances
from ggm.estimate.correlation.em_iteration import EM, inestimable

# The information matrix has p⁴/4 entries. With every pair this complete, an average row's is as
# good.
_NEARLY_COMPLETE = 0.95
# An average row understates variances by up to ten times the strain, so past this it is checked.
_HARMLESS_STRAIN = 0.001
# The check averages over a variable's pairs, and needs enough of them.
FEWEST_VARIABLES_TO_CHECK = 15
# The variance of the log of a ratio, per pair and share of the movement that was not predicted.
# Normal theory gives 4; the calibration cells "MCAR" show more.
_NOISE = 6
# The z score, in some other column, from which a column's blank rows are unlike the rest.
_SELECTIVE = 3.5
_ROWS_FOR_STRETCH = 100_000


def likelihood_influence(
    matrix: Floats,
    scores: Floats,
    blank: Flags,
    shares: Floats,
    uncertainty: Floats,
    table: Table,
) -> Influence:
    """`shares` of rows have each pair; `uncertainty` is the blanks' mean conditional covariance."""
    n_rows, size = scores.shape
    blanks_per_row = size - shares.trace()
    strained = blanks_per_row * n_rows / (n_rows - size) ** 2 > _HARMLESS_STRAIN
    if size >= FEWEST_VARIABLES_TO_CHECK or (not strained and shares.min() >= _NEARLY_COMPLETE):
        return _AverageRow(matrix, scores, blank, shares, table, uncertainty, strained)
    return _FullInformation(matrix, scores, blank, shares, table)


@dataclass(frozen=True, eq=False)
class _Likelihood(Influence):
    matrix: Floats
    scores: Floats
    blank: Flags
    shares: Floats
    table: Table

    @cached_property
    def precision(self) -> Floats:
        return np.linalg.inv(self.matrix)

    @cached_property
    def weights(self) -> Floats:
        given = self.table.relative_weights
        return np.ones(len(self.scores)) if given is None else given

    def information(self) -> Floats:
        return self.shares

    def control_cost(self) -> Floats:
        # A slope is learnt only from the rows that have the variable.
        return 1 / self.shares.diagonal()


@dataclass(frozen=True, eq=False)
class _AverageRow(_Likelihood):
    """Takes the information to be that of a row with the mean P.

    That is right when rows are plentiful and columns go blank by chance, one by one. `stretch`
    allows for other blanks. When `strained`, with many blanks for the rows to spare, it is too
    hopeful, and is scaled up by what reweighting the rows shows.
    """

    uncertainty: Floats
    strained: bool

    @cached_property
    def _rows(self) -> Floats:
        rows = self.scores @ np.linalg.solve(self.matrix - self.uncertainty, self.matrix)
        if self.table.weights:
            rows *= np.sqrt(self.weights)[:, None]
        if not self.strained:
            return rows
        residuals = rows @ self.precision
        return residuals * self._shortfall(residuals) @ self.matrix

    def stretch(self) -> Floats:
        return self._stretch

    @cached_property
    def _stretch(self) -> Floats:
        """Columns that go blank together lose fewer rows than their shares suggest. And a slope is
        learnt less well where its predictor varies less in the rows that have the response."""
        own = self.shares.diagonal()
        together = self.shares / np.outer(own, own)
        some = slice(None, None, (len(self.scores) - 1) // _ROWS_FOR_STRETCH + 1)
        scores, blank = self.scores[some], self.blank[some]
        rows = np.c_[scores, np.ones(len(scores))]
        moments, squares = rows.T @ rows, (scores @ self.precision) ** 2
        usual, narrowing = np.linalg.inv(moments).diagonal()[:-1], np.ones_like(together)
        for column in _selective_columns(scores, blank):
            lost = blank[:, column]
            left = moments - rows[lost].T @ rows[lost] + 1e-6 * np.eye(len(moments))
            shown = 1 - squares[lost].sum(axis=0) / squares.sum(axis=0)
            ratio = np.linalg.inv(left).diagonal()[:-1] / usual / shown * together[column] ** 2
            narrowing[column] = np.sqrt(ratio / np.median(ratio))
        np.fill_diagonal(narrowing, 1.0)
        return narrowing * narrowing.T / together

    def _shortfall(self, residuals: Floats) -> Floats:
        """How many times each variable's `residuals` must grow to move its pairs as far as EM does
        when every row's weight is nudged up or down."""
        n_rows = len(residuals)
        # Signs go by each row's distance, so that the order of the rows changes nothing.
        nudges, order = np.empty(n_rows), np.argsort(squared_distances(self.scores, self.precision))
        nudges[order] = np.random.default_rng(0).choice([-1e-4, 1e-4], n_rows) * np.sqrt(n_rows)
        nudges -= self.weights @ nudges / n_rows
        _, moved = EM(self.scores, self.blank, self.weights * (1 + nudges)).maximise(
            self.table, self.matrix
        )
        moves = (
            self.precision @ (moved - self.matrix) @ self.precision,
            (residuals.T * nudges) @ residuals / n_rows * self._stretch,
        )
        units = 1 / np.mean(residuals**2, axis=0)
        actual, predicted = (move * np.sqrt(units) * (1 - np.eye(len(units))) for move in moves)
        ratio = np.log(np.sum(actual**2, axis=1) / np.sum(predicted**2, axis=1))
        # One nudge measures each ratio with an error, so they are shrunk to their mean.
        unlike = 1 - np.vdot(actual, predicted) ** 2 / np.sum(actual**2) / np.sum(predicted**2)
        real = max(1 - _NOISE * unlike / len(ratio) / max(ratio.var(), 1e-12), 0.0)
        # A pair's variance grows by the squares of both factors, so a ratio holds the mean one too.
        own = ratio.mean() / 2 + real * (ratio - ratio.mean())
        return np.exp(own.clip(0) / 2)

    @cached_property
    def _offset(self) -> Floats:
        return self.matrix - self._rows.T @ self._rows / len(self._rows)

    def information(self) -> Floats:
        if not self.strained:
            return self.shares
        spread = np.mean((self._rows @ self.precision) ** 2, axis=0) / self.precision.diagonal()
        return np.minimum(self.shares, 1 / (np.outer(spread, spread) * self._stretch))

    def factors(self) -> Floats:
        return self._rows

    def contributions(self, rows: Integers) -> Floats:
        return self._rows[rows, :, None] * self._rows[rows, None, :] + self._offset


def _selective_columns(scores: Floats, blank: Flags) -> Integers:
    """Those whose blank rows differ from the rest in the mean or the spread of a column."""
    lost = blank - blank.mean(axis=0)
    signs = np.hstack([scores, np.abs(scores)])
    chance = np.outer(np.linalg.norm(lost, axis=0), signs.std(axis=0))
    # A column's own filled values are always the narrower.
    others = ~np.tile(np.eye(lost.shape[1], dtype=bool), 2)
    return np.flatnonzero((others & (np.abs(lost.T @ signs) > _SELECTIVE * chance)).any(axis=1))


@dataclass(frozen=True, eq=False)
class _FullInformation(_Likelihood):
    """Uses the observed information, which stays right when blanks depend on observed values."""

    def contributions(self, rows: Integers) -> Floats:
        residuals, products, precisions = self._pieces(rows)
        moves = np.hstack([products - precisions, residuals]) @ self._inverse_information
        return self.matrix + (self.weights[rows, None] * moves)[:, self._cell]

    @cached_property
    def _triangle(self) -> tuple[Integers, ...]:
        return np.triu_indices(len(self.matrix))

    @cached_property
    def _cell(self) -> Integers:
        return triangle_places(len(self.matrix))

    def _pieces(self, rows: Integers) -> tuple[Floats, Floats, Floats]:
        """g, and the triangles of g gᵀ and P."""
        first, second = self._triangle
        residuals = self.scores[rows] @ self.precision
        patterns, pattern = np.unique(self.blank[rows], axis=0, return_inverse=True)
        seen = ~patterns[:, :, None] & ~patterns[:, None, :]
        precisions = np.linalg.inv(np.where(seen, self.matrix, np.eye(len(self.matrix)))) * seen
        products = residuals[:, first] * residuals[:, second]
        return residuals, products, precisions[:, first, second][pattern]

    @cached_property
    def _inverse_information(self) -> Floats:
        """The matrix that takes a row's scores to its influence on the covariances."""
        (first, second), cell = self._triangle, self._cell
        n_rows, size = self.scores.shape
        sums = np.zeros((len(first), len(first) + size + 1))
        for rows in row_blocks(n_rows, size * size // 32):
            residuals, products, precisions = self._pieces(rows)
            terms = np.hstack([products - precisions / 2, residuals, np.ones((len(rows), 1))])
            sums += precisions.T @ (self.weights[rows, None] * terms) / n_rows
        fourth, third, mean_precision = np.split(sums, [len(first), -1], axis=1)
        fourth = fourth + fourth.T
        with_covariances = (
            fourth[cell[np.ix_(first, first)], cell[np.ix_(second, second)]]
            + fourth[cell[np.ix_(first, second)], cell[np.ix_(second, first)]]
        )
        with_means = third[cell[first], second[:, None]] + third[cell[second], first[:, None]]
        # An entry off the diagonal stands twice in the matrix, and a variance once.
        once = np.where(first == second, 0.5, 1.0)[:, None]
        information = np.block(
            [
                [with_covariances * once, with_means * once],
                [with_means.T, mean_precision[cell, 0]],
            ]
        )
        try:
            return np.linalg.inv(information)[:, : len(first)]
        except np.linalg.LinAlgError:
            raise inestimable(self.table) from None
