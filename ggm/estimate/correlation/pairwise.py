"""Pearson's correlation of each pair on the rows where both are present."""

from dataclasses import dataclass

import numpy as np

from ggm.core.arrays import Flags, Floats, Integers, to_pairs
from ggm.core.errors import BlanksError
from ggm.core.wording import Phrase, count, name_list
from ggm.data.table import Table
from ggm.estimate.correlation.base import Correlation, Influence, incomplete_rows, standardise

_FEWEST_SHARED_ROWS = 3


@dataclass(frozen=True, eq=False)
class PairwiseInfluence(Influence):
    """`values` are read only for their blanks; `shares` is the share of rows that a pair has."""

    matrix: Floats
    scores: Floats
    values: Floats
    shares: Floats

    def contributions(self, rows: Integers) -> Floats:
        scores, present = self.scores[rows], ~np.isnan(self.values[rows])
        # A row moves a correlation by (z_i z_j - r (z_i² + z_j²) / 2) / share if it has both.
        # Adding its effect on the variances lets a test see how far an outlier lies out.
        stretch = (scores**2 - present) / (2 * self.shares.diagonal())
        half = (scores**2)[:, :, None] * present[:, None, :]
        half *= -0.5 / self.shares
        half += 0.5 + stretch[:, :, None]
        contributions = half + half.transpose(0, 2, 1)
        contributions *= self.matrix
        products = np.multiply(scores[:, :, None], scores[:, None, :], out=half)
        products /= self.shares
        contributions += products
        return contributions

    def information(self) -> Floats:
        return self.shares


def pairwise_correlation(table: Table, values: Floats) -> Correlation:
    """As R's `cor(use="pairwise")`: each pair has its own means and standard deviations."""
    scores, spread = standardise(values, table.variables)
    incomplete = np.flatnonzero(incomplete_rows(values))
    counts, means, variances = shared_rows(table, scores[incomplete], np.isnan(values[incomplete]))
    matrix = (scores.T @ scores / counts - means * means.T) / np.sqrt(variances * variances.T)
    np.fill_diagonal(matrix, 1.0)
    return Correlation(
        matrix=matrix,
        n_samples=float(to_pairs(counts).mean()),
        scale=spread * np.sqrt(counts.diagonal() / (counts.diagonal() - 1)),
        table=table,
        scores=scores,
        influence=PairwiseInfluence(matrix, scores, values, counts / len(values)),
        departures=(Phrase("of/pairwise"),),
    )


def shared_rows(table: Table, scores: Floats, blank: Flags) -> tuple[Floats, Floats, Floats]:
    """How many rows each pair has, and the first variable's mean and variance in them. A pair
    whose rows cannot show a correlation is refused.

    `scores` and `blank` are of the incomplete rows only: a standardised column's sum over a pair's
    rows is its known whole sum, less the rows that the other lacks.
    """
    lacks, variables = blank.astype(float), table.variables
    both = lacks.T @ lacks
    counts = table.n_rows - both.diagonal()[:, None] - both.diagonal() + both
    if counts.min() < _FEWEST_SHARED_ROWS:
        raise _apart(counts, variables)
    means = -(scores.T @ lacks) / counts
    variances = (counts.diagonal()[:, None] - (scores**2).T @ lacks) / counts - means**2
    if variances.min() < 1e-10:
        flat, other = np.unravel_index(variances.argmin(), variances.shape)
        raise BlanksError(
            f"'{variables[flat]}' does not vary in the rows where '{variables[other]}' is "
            "present, so they have no correlation.",
            (variables[other],),
        )
    return counts, means, variances


def _apart(counts: Floats, variables: tuple[str, ...]) -> BlanksError:
    """The refusal for a nearly empty column, or for two sets of columns that few rows share."""
    names, own = np.array(variables, dtype=object), counts.diagonal()
    if own.min() < _FEWEST_SHARED_ROWS:
        name = names[own.argmin()]
        finding = f"'{name}' has only {count(own.min(), 'value')}, too few for a correlation."
        return BlanksError(finding, (name,))
    second, first = counts[list(np.unravel_index(counts.argmin(), counts.shape))] == counts.min()
    shared = f"only {count(counts.min(), 'row')}" if counts.min() else "no row"
    return BlanksError(
        f"Because of missing values, {name_list(names[first])} on one side and "
        f"{name_list(names[second])} on the other share {shared}, so nothing shows how they are "
        "related."
    )
