"""EM for rows that are too few to regress a column on all others: it gets a few neighbours.

Each blank is put at its value predicted by those, and the variance that this leaves out is added
to its column's. The neighbours must stand out among all pairs, so chance links do not grow.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse, special

from ggm.core.arrays import Flags, Floats, Integers, blocks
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
        parts = [columns[block] for block in blocks(len(columns), max(values.shape), 2**17)]
        found = [_regress(scores, ~blank[:, part].T, part, unseen) for part in parts]
        slopes = sparse.vstack([slopes for slopes, _ in found], format="csr")
        unseen[columns] = np.concatenate([left for _, left in found]) * blank[:, columns].mean(0)
        for _ in range(_STEPS):
            predicted = (slopes @ scores.T).T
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


def _regress(rows: Floats, seen: Flags, columns: Integers, unseen: Floats) -> tuple[Any, Floats]:
    """Forward selection for each of `columns`, on the rows where it is `seen`: the sparse slopes
    of its neighbours, and the variance left."""
    counts, size = seen.sum(axis=1), rows.shape[1]
    shares, going = seen / counts[:, None], np.arange(len(columns))
    means = shares @ rows

    def covariances_of(others: Integers) -> Floats:
        return ((rows.T[others] - means[going, others, None]) * shares[going]) @ rows

    covariances, variances = covariances_of(columns), shares @ rows**2 - means**2 + unseen
    left, variances[going, columns] = covariances[going, columns], 0.0
    # The Cholesky factor of each column's neighbours, and its loadings on their new parts.
    factor = np.zeros((len(columns), _MOST_NEIGHBOURS, size))
    chosen, loadings = np.full(factor.shape[:2], -1), np.zeros(factor.shape[:2])
    for step in range(_MOST_NEIGHBOURS):
        gains = covariances[going] ** 2 / np.where(
            variances[going] > 1e-8, variances[going], np.inf
        )
        best, gain, df = gains.argmax(axis=1), gains.max(axis=1), counts[going] - 2 - step
        critical = special.stdtrit(np.maximum(df, 1), _CHANCE_NEIGHBOURS / size / 2)
        passes = gain * df > critical**2 * np.maximum(left[going] - gain, 1e-8)
        passes &= df > counts[going] // 2
        going, best = going[passes], best[passes]
        if not len(going):
            break
        own, root = covariances_of(best), np.sqrt(variances[going, best])
        own -= np.einsum("ck,ckv->cv", factor[going, :step, best], factor[going, :step])
        own[np.arange(len(going)), best] += unseen[best]
        own /= root[:, None]
        factor[going, step], chosen[going, step] = own, best
        loadings[going, step] = covariances[going, best] / root
        covariances[going] -= own * loadings[going, step, None]
        variances[going] -= own**2
        left[going] -= gain[passes]
    triangles = np.triu(np.take_along_axis(factor, chosen[:, None], 2) * (chosen[:, None] >= 0))
    triangles += np.eye(_MOST_NEIGHBOURS) * (chosen[:, None] < 0)
    slopes, at = np.linalg.solve(triangles, loadings[:, :, None])[:, :, 0], np.nonzero(chosen >= 0)
    return sparse.coo_array((slopes[at], (at[0], chosen[at])), shape=means.shape), left
