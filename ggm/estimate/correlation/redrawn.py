"""The correlation of a resample or a subsample, as one step from that of all the rows.

To first order an estimate is the mean of its rows' contributions, so a draw needs only another
mean of them: no ranks, weights, thresholds or filled blanks are found again.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from ggm.core.arrays import Floats, Integers, triangle_places
from ggm.data.table import Table
from ggm.estimate.correlation.base import Correlation, Influence, Taken, row_blocks, scores_of

# Contributions that are no products are kept, in single precision, up to this many numbers.
_MOST_STORED = 2**25
# A step is too long if it leaves a direction less than this share of the variance in the drawn
# factors, or where there are none, in all rows. Set by the calibration study "bootstrap".
_LEAST_OF_FACTORS, _LEAST_OF_ALL = 0.6, 0.15


@dataclass(frozen=True, eq=False)
class Redrawn:
    """Steps from `full`, which has rows."""

    full: Correlation

    def at(self, rows: Integers, table: Table) -> Correlation | None:
        """That of the `table` of these `rows`, unless it lies too far for one step."""
        full, share = self.full, len(rows) / self.full.table.n_rows
        factors = None if self._factors is None else self._factors.take(rows, axis=0)
        floor: Floats
        if factors is not None:
            drawn = factors.T @ factors / len(rows)
            step, floor = drawn - self._mean_product, _LEAST_OF_FACTORS * drawn
        elif self._moves is not None:
            counts = np.bincount(rows, minlength=len(self._moves)).astype(np.float32)
            step, floor = (
                (counts @ self._moves / len(rows))[self._cell],
                _LEAST_OF_ALL * full.matrix,
            )
        else:
            return None
        if np.ndim(stretch := self._influence.stretch()):
            step = full.matrix @ (full.inverse @ step @ full.inverse * stretch) @ full.matrix
        # The gain is all but 1 in a wide table, whose singular matrix it would make indefinite.
        matrix = full.matrix + step * (full.gain if full.n_samples > len(step) else 1.0)
        if lapack.dpotrf(matrix - floor + 1e-9 * np.eye(len(matrix)))[1]:
            return None
        spread = np.sqrt(matrix.diagonal())
        matrix /= np.outer(spread, spread)
        np.fill_diagonal(matrix, 1.0)
        return replace(
            full,
            matrix=matrix,
            n_samples=full.n_samples * share,
            table=table,
            scores=scores_of(full).take(rows, axis=0) / spread,
            influence=Taken(self._influence, rows, spread, factors),
            lost_df=round(full.lost_df * share),
            unweighted=None,
        )

    @property
    def _influence(self) -> Influence:
        assert self.full.influence is not None
        return self.full.influence

    @cached_property
    def _factors(self) -> Floats | None:
        factors = self._influence.factors()
        return None if factors is None else np.ascontiguousarray(factors)

    @cached_property
    def _mean_product(self) -> Floats:
        assert self._factors is not None
        return self._factors.T @ self._factors / len(self._factors)

    @cached_property
    def _cell(self) -> Integers:
        return triangle_places(len(self.full.matrix))

    @cached_property
    def _moves(self) -> Floats | None:
        """The triangle of each row's contribution, less the mean one."""
        (n_rows, size), upper = scores_of(self.full).shape, np.triu_indices(len(self.full.matrix))
        if n_rows * len(upper[0]) > _MOST_STORED:
            return None
        moves = np.empty((n_rows, len(upper[0])), np.float32)
        for rows in row_blocks(n_rows, size * size):
            moves[rows] = (self._influence.contributions(rows) - self.full.matrix)[:, *upper]
        moves -= moves.mean(axis=0, dtype=float)
        return moves
