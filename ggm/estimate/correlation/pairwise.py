"""Pearson's correlation of each pair on the rows where both are present."""

from dataclasses import dataclass

import numpy as np

from ggm.arrays import Floats, Integers, to_pairs
from ggm.data.table import Table
from ggm.errors import InputError, count, name_list
from ggm.estimate.correlation.base import Correlation, Influence, standardise

_FEWEST_SHARED_ROWS = 3


@dataclass(frozen=True, eq=False)
class PairwiseInfluence(Influence):
    """`present` is 1 where a cell has a value; `shares` is the share of rows that a pair has."""

    matrix: Floats
    scores: Floats
    present: Floats
    shares: Floats

    def deviations(self, rows: Integers) -> Floats:
        """The influence of each row on each correlation; zero on the diagonal."""
        scores, present = self.scores[rows], self.present[rows]
        squares = (scores**2)[:, :, None] * present[:, None, :]
        deviations = scores[:, :, None] * scores[:, None, :]
        deviations -= self.matrix / 2 * (squares + squares.transpose(0, 2, 1))
        deviations /= self.shares
        return deviations

    def contributions(self, rows: Integers) -> Floats:
        # Adding each row's effect on the variances lets a test see how far an outlier lies out.
        stretch = (self.scores[rows] ** 2 - self.present[rows]) / (2 * self.shares.diagonal())
        contributions = self.deviations(rows)
        contributions += self.matrix * (1 + stretch[:, :, None] + stretch[:, None, :])
        return contributions

    def information(self) -> Floats:
        return self.shares


def pairwise_correlation(table: Table, values: Floats) -> Correlation:
    """As R's `cor(use="pairwise")`: each pair has its own means and standard deviations."""
    scores, spread = standardise(values, table.variables)
    present = 1.0 - np.isnan(values)
    counts = shared_rows(present, table.variables)
    matrix = pairwise_matrix(scores, present, counts, table.variables)
    return Correlation(
        matrix=matrix,
        n_samples=float(to_pairs(counts).mean()),
        scale=spread * np.sqrt(counts.diagonal() / (counts.diagonal() - 1)),
        table=table,
        scores=scores,
        influence=PairwiseInfluence(matrix, scores, present, counts / len(values)),
        departures=("pairwise deletion of blanks",),
    )


def pairwise_matrix(
    scores: Floats, present: Floats, counts: Floats, variables: tuple[str, ...]
) -> Floats:
    """The correlations of `scores`, in which a blank is 0."""
    means = scores.T @ present / counts
    variances = (scores**2).T @ present / counts - means**2
    if variances.min() < 1e-12:
        flat, other = np.unravel_index(variances.argmin(), variances.shape)
        raise InputError(
            f"'{variables[flat]}' does not vary in the rows where '{variables[other]}' is "
            "present, so they have no correlation. Leave one of them out with --exclude."
        )
    matrix = (scores.T @ scores / counts - means * means.T) / np.sqrt(variances * variances.T)
    np.fill_diagonal(matrix, 1.0)
    return matrix


def shared_rows(present: Floats, variables: tuple[str, ...]) -> Floats:
    """How many rows each pair has; a refusal if some pair has next to none."""
    counts = present.T @ present
    if counts.min() < _FEWEST_SHARED_ROWS:
        pair = np.unravel_index(counts.argmin(), counts.shape)
        names = dict.fromkeys(variables[index] for index in pair)
        raise InputError(
            f"Because of missing values, only {count(counts.min(), 'row')} can show "
            f"{name_list(names)} together, too few for a correlation. Leave one out with --exclude."
        )
    return counts
