"""The maximum-likelihood correlation matrix of rows with blanks, by the EM algorithm.

Dempster, Laird and Rubin (1977), accelerated by squared extrapolation (Varadhan and Roland 2008).
"""

from dataclasses import dataclass

import numpy as np

from ggm.arrays import Flags, Floats, Integers, blocks
from ggm.data.table import Table
from ggm.errors import InputError, count, name_list
from ggm.estimate.correlation.base import Correlation, incomplete_rows, standardise
from ggm.estimate.correlation.em_influence import likelihood_influence
from ggm.estimate.correlation.pairwise import shared_rows
from ggm.estimate.correlation.singular import cholesky_inverse, weakest_direction
from ggm.progress import stage

_TOLERANCE = 1e-7
_MOST_CYCLES = 400
# The likelihood is unbounded where the matrix turns singular, and EM then heads there.
_SMALLEST_RESIDUAL_VARIANCE = 1e-6


@dataclass(frozen=True, eq=False)
class _Gaps:
    """Rows with equally many blanks: `columns[pattern[k]]` are those of row `rows[k]`."""

    rows: Integers
    pattern: Integers
    columns: Integers
    repeats: Integers


class _Degenerate(Exception):
    """The covariance matrix has become singular."""


class _Expectation:
    """One EM step. Its parameters are one array: the covariance matrix with the mean below it."""

    def __init__(self, scores: Floats, blank: Flags) -> None:
        self.incomplete = blank.any(axis=1)
        complete = scores[~self.incomplete]
        self.complete_moments = np.vstack([complete.T @ complete, complete.sum(axis=0)])
        self.filled = scores[self.incomplete]
        self.gaps = _group_gaps(blank[self.incomplete])
        self.n_rows = len(scores)
        self.least_variance = 1.0
        self.uncertainty = np.zeros((scores.shape[1],) * 2)

    def step(self, parameters: Floats) -> Floats:
        precision = _precision(parameters[:-1])
        self.least_variance = 1 / precision.diagonal().max()
        self._fill(parameters[-1], precision)
        products = self.filled.T @ self.filled + self.uncertainty
        moments = self.complete_moments + np.vstack([products, self.filled.sum(axis=0)])
        moments /= self.n_rows
        moments[:-1] -= np.outer(moments[-1], moments[-1])
        return moments

    def _fill(self, mean: Floats, precision: Floats) -> None:
        """Set each blank to its conditional mean, and total their conditional covariances."""
        size = len(mean)
        pull = self.filled @ precision
        pull -= mean @ precision
        uncertainty = np.zeros(size * size)
        for gaps in self.gaps:
            cells = gaps.columns[:, :, None] * size + gaps.columns[:, None, :]
            covariances = np.linalg.inv(precision.take(cells))
            where = gaps.rows[:, None], gaps.columns[gaps.pattern]
            self.filled[where] -= np.einsum("kij,kj->ki", covariances[gaps.pattern], pull[where])
            covariances *= gaps.repeats[:, None, None]
            uncertainty += np.bincount(cells.ravel(), covariances.ravel(), size * size)
        self.uncertainty = uncertainty.reshape(size, size)


def em_correlation(table: Table, values: Floats) -> Correlation:
    """Valid when blanks depend only on values that were observed."""
    n_rows, size = values.shape
    if n_rows < 1.5 * size:
        raise _too_few_rows(table, values)
    scores, spread = standardise(values, table.variables)
    blank = np.isnan(values)
    expectation = _Expectation(scores, blank)
    shares = shared_rows(1.0 * blank[expectation.incomplete], n_rows, table.variables) / n_rows
    with stage("Filling in blanks by EM"):
        parameters = _maximise(expectation, scores, table.variables)
    deviation = np.sqrt(parameters.diagonal())
    matrix = parameters[:-1] / np.outer(deviation, deviation)
    matrix = (matrix + matrix.T) / 2
    np.fill_diagonal(matrix, 1.0)
    scores[expectation.incomplete] = expectation.filled
    scores -= parameters[-1]
    scores /= deviation
    uncertainty = expectation.uncertainty / np.outer(deviation, deviation) / n_rows
    return Correlation(
        matrix=matrix,
        n_samples=n_rows,
        scale=spread * deviation,
        table=table,
        scores=scores,
        influence=likelihood_influence(matrix, scores, blank, shares, uncertainty),
        departures=("blanks handled by maximum likelihood (EM)",),
    )


def _maximise(expectation: _Expectation, scores: Floats, variables: tuple[str, ...]) -> Floats:
    start = scores.T @ scores / len(scores)
    np.fill_diagonal(start, 1.0)
    current = second = np.vstack([start, np.zeros(len(start))])
    try:
        for _ in range(_MOST_CYCLES):
            first = expectation.step(current)
            # Steps also shrink on the way to a singular matrix, but only as its variance does.
            if np.abs(first - current).max() < _TOLERANCE * expectation.least_variance:
                return first
            second = expectation.step(first)
            current = _extrapolated(expectation, current, first, second)
    except _Degenerate:
        pass
    raise InputError(
        f"With these missing values, the correlations of "
        f"{name_list(weakest_direction(second[:-1], variables))} cannot be estimated together: "
        "too few rows have them all, or the rows that have some of them contradict each other. "
        "Leave out the columns with the most blanks with --exclude."
    )


def _extrapolated(
    expectation: _Expectation, start: Floats, first: Floats, second: Floats
) -> Floats:
    change, bend = first - start, second - 2 * first + start
    length = np.clip(np.linalg.norm(change) / (np.linalg.norm(bend) + 1e-300), 1.0, 20.0)
    try:
        return expectation.step(start + 2 * length * change + length**2 * bend)
    except _Degenerate:
        return second


def _precision(covariance: Floats) -> Floats:
    precision = cholesky_inverse(covariance, _SMALLEST_RESIDUAL_VARIANCE)
    if precision is None:
        raise _Degenerate
    return precision


def _group_gaps(blank: Flags) -> list[_Gaps]:
    per_row = blank.sum(axis=1)
    groups = []
    for width in np.unique(per_row):
        alike = np.flatnonzero(per_row == width)
        for block in blocks(len(alike), width**2, 2**21):
            rows = alike[block]
            packed = np.packbits(blank[rows], axis=1)
            _, first, pattern, repeats = np.unique(
                packed.view(f"V{packed.shape[1]}").ravel(),
                return_index=True,
                return_inverse=True,
                return_counts=True,
            )
            columns = np.nonzero(blank[rows[first]])[1].reshape(-1, width)
            groups.append(_Gaps(rows, pattern, columns, repeats))
    return groups


def _too_few_rows(table: Table, values: Floats) -> InputError:
    blanks = np.isnan(values).sum(axis=0)
    worst = [table.variables[j] for j in np.argsort(-blanks, kind="stable") if blanks[j]]
    complete = int((~incomplete_rows(values)).sum())
    return InputError(
        f"EM cannot estimate missing values from {count(len(values), 'row')} of "
        f"{values.shape[1]:,} variables; it needs half as many rows again as variables. The blanks "
        f"are in {name_list(worst, most=6)}. Leave those out with --exclude, or use the "
        f"{count(complete, 'complete row')} with --missing listwise."
    )
