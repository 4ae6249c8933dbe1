"""The EM algorithm for normal rows with blanks.

Dempster, Laird and Rubin (1977), accelerated by squared extrapolation (Varadhan and Roland 2008).
Rows get a last column of ones, so that one matrix of mean products, the `moments`, holds both the
means and the covariances. Scaling a whole row, with its one, by √w gives it the weight w.
"""

from contextlib import suppress

import numpy as np

from ggm.core.arrays import Flags, Floats, Integers
from ggm.core.errors import BlanksError
from ggm.core.loops import run_loop
from ggm.core.progress import stage
from ggm.data.blanks import blanks_refusal
from ggm.data.table import Table
from ggm.estimate.correlation.singular import cholesky_inverse

_TOLERANCE = 1e-7
MOST_CYCLES = 400
# The likelihood is unbounded where the matrix turns singular, and EM then heads there.
_SMALLEST_RESIDUAL_VARIANCE = 1e-6


class _Degenerate(Exception):
    """The covariance matrix has become singular."""


class EM:
    """Blanks stand in `scores` at any finite value. After `maximise`, the incomplete `rows` are in
    `filled`, and `uncertainty` is the total conditional covariance of their blanks."""

    def __init__(self, scores: Floats, blank: Flags, weights: Floats | None = None) -> None:
        """`weights` must have a mean of 1."""
        self.n_rows, size = scores.shape
        ones = np.ones(self.n_rows)
        if weights is not None:
            ones = np.sqrt(weights)
            scores = scores * ones[:, None]
        incomplete = np.flatnonzero(np.bincount(np.flatnonzero(blank) // size))
        order, row_starts = _sort_by_pattern(blank[incomplete])
        self.rows = incomplete[order]
        pattern, columns = np.divmod(np.flatnonzero(blank[self.rows[row_starts[:-1]]]), size)
        widths = np.bincount(pattern)
        self._patterns = (row_starts, np.append(0, np.cumsum(widths)), columns)
        self._work = np.empty((widths.max(initial=0),) * 2)
        self._cost = float((widths + 2.0) ** 2 @ (widths / 2 + np.diff(row_starts)))
        self.filled = np.ascontiguousarray(np.column_stack([scores[self.rows], ones[self.rows]]))
        self._start: Floats = np.eye(size + 1)
        self._start[:-1, :-1] = scores.T @ scores / self.n_rows
        self._start[-1, :-1] = self._start[:-1, -1] = ones @ scores / self.n_rows
        self._complete = self.n_rows * self._start - self.filled.T @ self.filled
        self.uncertainty = np.zeros_like(self._start)
        self._least_variance = 1.0

    def maximise(
        self, table: Table, start: Floats | None = None, cycles: int = MOST_CYCLES
    ) -> tuple[Floats, Floats]:
        """The means and covariances of highest likelihood. `start` is a correlation matrix."""
        current = self._start
        if start is not None:
            current[:-1, :-1] = start
        np.fill_diagonal(current, 1.0)
        with stage("Filling in blanks by EM"), suppress(_Degenerate):
            for _ in range(cycles):
                first = self._step(current)
                # Steps also shrink on the way to a singular matrix, but only as its variance does.
                if np.abs(first - current).max() < _TOLERANCE * self._least_variance:
                    return _mean_and_covariance(first)
                second = self._step(first)
                current = self._extrapolated(current, first, second)
        raise inestimable(table)

    def _step(self, moments: Floats) -> Floats:
        precision = cholesky_inverse(moments, _SMALLEST_RESIDUAL_VARIANCE)
        if precision is None:
            raise _Degenerate
        self._least_variance = 1 / precision.diagonal().max()
        self.uncertainty[:] = 0.0
        arrays = (self.filled, self.filled @ precision, precision, self.uncertainty, self._work)
        run_loop(_fill, *arrays, *self._patterns, steps=self._cost)
        return (self.filled.T @ self.filled + self.uncertainty + self._complete) / self.n_rows

    def _extrapolated(self, start: Floats, first: Floats, second: Floats) -> Floats:
        change, bend = first - start, second - 2 * first + start
        ratio = float(np.linalg.norm(change) / (np.linalg.norm(bend) + 1e-300))
        length = min(max(ratio, 1.0), 20.0)
        try:
            return self._step(start + 2 * length * change + length**2 * bend)
        except _Degenerate:
            return second


def inestimable(table: Table) -> BlanksError:
    """The refusal for a likelihood with no proper maximum."""
    return blanks_refusal(
        table,
        "EM cannot estimate the correlations with these missing values: too few rows have the "
        "columns together, or the rows that have some of them contradict each other.",
    )


def _mean_and_covariance(moments: Floats) -> tuple[Floats, Floats]:
    mean = moments[-1, :-1]
    return mean, (moments + moments.T)[:-1, :-1] / 2 - np.outer(mean, mean)


def _sort_by_pattern(blank: Flags) -> tuple[Integers, Integers]:
    """An order that brings rows with the same blanks together, and the bounds of each such run."""
    packed = np.packbits(blank, axis=1)
    order = np.lexsort(packed.T)
    packed = packed[order]
    bounds = np.ones(len(blank) + 1, dtype=bool)
    bounds[1:-1] = (packed[1:] != packed[:-1]).any(axis=1)
    return order, np.flatnonzero(bounds)


def _fill(
    filled: Floats,
    pull: Floats,
    precision: Floats,
    uncertainty: Floats,
    work: Floats,
    row_starts: Integers,
    column_starts: Integers,
    columns: Integers,
) -> None:
    """Move each blank to its conditional mean, and total the conditional covariances.

    A row's blanks have as covariance the inverse of their block of `precision`, and lie that
    inverse times their `pull` from their conditional means.
    """
    for pattern in range(len(row_starts) - 1):
        blanks = columns[column_starts[pattern] : column_starts[pattern + 1]]
        rows, width = range(row_starts[pattern], row_starts[pattern + 1]), len(blanks)
        # The inverse grows by one row and column at a time; its new row starts as the slopes.
        for new in range(width):
            left = precision[blanks[new], blanks[new]]
            for i in range(new):
                work[new, i] = 0.0
            for j in range(new):
                entry = precision[blanks[new], blanks[j]]
                for i in range(new):
                    work[new, i] += entry * work[j, i]
            for i in range(new):
                left -= work[new, i] * precision[blanks[new], blanks[i]]
            for j in range(new):
                factor = work[new, j] / left
                for i in range(new):
                    work[j, i] += factor * work[new, i]
                work[j, new] = -factor
            for i in range(new):
                work[new, i] = work[i, new]
            work[new, new] = 1 / left
        weight = 0.0
        for row in rows:
            weight += filled[row, len(precision) - 1] * filled[row, len(precision) - 1]
        for i in range(width):
            for j in range(width):
                uncertainty[blanks[i], blanks[j]] += weight * work[i, j]
            for row in rows:
                shift = 0.0
                for j in range(width):
                    shift += work[i, j] * pull[row, blanks[j]]
                filled[row, blanks[i]] -= shift
