"""EM for rows that are too few to regress a column on all others: it gets a few neighbours.

Each blank is put at its value predicted by those, and the variance that this leaves out is added
to its column's. The neighbours must stand out among all pairs, so chance links do not grow.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse, special

from ggm.core.arrays import Floats, Integers
from ggm.core.notes import Note
from ggm.core.wording import Phrase
from ggm.data.table import Table
from ggm.estimate.correlation.base import (
    Correlation,
    Influence,
    complete_correlation,
    scores_of,
    standardise,
)

_SELECTIONS, _STEPS = 3, 4
_MOST_NEIGHBOURS = 12
_MILD_BLANKS = 0.25
# The share of columns that get a neighbour by chance.
_CHANCE_NEIGHBOURS = 0.05


@dataclass(frozen=True, eq=False)
class _Filled(Influence):
    """`unseen` is the share of each variance that the filled rows lack."""

    scores: Floats
    unseen: Floats

    def contributions(self, rows: Integers) -> Floats:
        return self.scores[rows, :, None] * self.scores[rows, None, :] + np.diag(self.unseen)

    def factors(self) -> Floats:
        return self.scores


def neighbour_correlation(table: Table, values: Floats) -> Correlation:
    """The matrix is one of products, so it is valid whatever the blanks are."""
    scores, spread = standardise(values, table.variables)
    blank = np.isnan(values)
    columns = np.flatnonzero(blank.any(axis=0))
    unseen = blank.mean(axis=0)
    for _ in range(_SELECTIONS):
        slopes = sparse.lil_array((len(columns), values.shape[1]))
        for place, column in enumerate(columns.tolist()):
            seen = ~blank[:, column]
            chosen, slopes_found, left = _regress(scores[seen], column, unseen)
            slopes[place, chosen], unseen[column] = slopes_found, left * (1 - seen.mean())
        for _ in range(_STEPS):
            predicted = (slopes.tocsr() @ scores.T).T
            scores[:, columns] = np.where(blank[:, columns], predicted, scores[:, columns])
            scores -= scores.mean(axis=0)
    filled = complete_correlation(table, scores)
    deviation = np.sqrt(filled.scale**2 + unseen)
    seen, matrix = filled.scale / deviation, filled.matrix
    matrix *= seen
    matrix *= seen[:, None]
    np.fill_diagonal(matrix, 1.0)
    scores = scores_of(filled) * seen
    # A predicted cell adds less noise than a real one, so a few leave the usual test valid.
    is_mild = blank.mean(axis=0).max() <= _MILD_BLANKS and len(blank) < 1.5 * len(seen)
    return replace(
        filled,
        scale=spread * deviation,
        scores=scores,
        influence=_Filled(scores, 1 - seen**2),
        departures=() if is_mild else (Phrase("of/neighbour_em"),),
        notes=(Note("neighbour_em"),),
    )


def _regress(rows: Floats, column: int, unseen: Floats) -> tuple[list[int], Floats, float]:
    """Forward selection: the neighbours of `column`, their slopes and the variance left."""
    n_rows, size = rows.shape
    rows = rows - rows.mean(axis=0)
    variances = np.einsum("ij,ij->j", rows, rows) / n_rows + unseen
    variances[column] -= unseen[column]
    covariances, left = rows[:, column] @ rows / n_rows, variances[column]
    target, variances[column] = covariances.copy(), 0.0
    chosen: list[int] = []
    factor = np.empty((0, size))
    for df in range(n_rows - 2, max(n_rows - 2 - _MOST_NEIGHBOURS, n_rows // 2), -1):
        gains = covariances**2 / np.where(variances > 1e-8, variances, np.inf)
        best, critical = int(gains.argmax()), special.stdtrit(df, _CHANCE_NEIGHBOURS / size / 2)
        if gains[best] * df <= critical**2 * max(left - gains[best], 1e-8):
            break
        own = rows[:, best] @ rows / n_rows - factor[:, best] @ factor
        own[best] += unseen[best]
        own /= np.sqrt(variances[best])
        covariances -= own * covariances[best] / own[best]
        variances, left = variances - own**2, left - gains[best]
        chosen, factor = [*chosen, best], np.vstack([factor, own])
    return chosen, np.linalg.solve(factor[:, chosen].T @ factor[:, chosen], target[chosen]), left
