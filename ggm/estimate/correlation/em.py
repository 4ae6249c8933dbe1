"""The maximum-likelihood correlation matrix of rows with blanks."""

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.errors import BlanksError
from ggm.core.wording import Phrase
from ggm.data.table import Table
from ggm.estimate.correlation.base import Correlation, standardise
from ggm.estimate.correlation.em_influence import likelihood_influence
from ggm.estimate.correlation.em_iteration import EM
from ggm.estimate.correlation.few_rows import neighbour_correlation
from ggm.estimate.correlation.pairwise import shared_rows

_FEW_ROWS = 4


def em_correlation(table: Table, values: Floats) -> Correlation:
    """Valid when blanks depend only on values that were observed."""
    n_rows, size = values.shape
    scores, spread = standardise(values, table.variables)
    blank = np.isnan(values)
    incomplete = blank.any(axis=1)
    shares = shared_rows(table, scores[incomplete], blank[incomplete])[0] / n_rows
    if n_rows < 1.5 * size:
        return neighbour_correlation(table, values)
    weights = table.relative_weights
    em = EM(scores, blank, weights)
    try:
        mean, covariance = em.maximise(table)
    except BlanksError:
        # With rows to spare, the cause is how the blanks lie, which fewer controls do not mend.
        if n_rows * shares.min() > _FEW_ROWS * size or shares.min() < 0.5:
            raise
        return neighbour_correlation(table, values)
    deviation = np.sqrt(covariance.diagonal())
    matrix = covariance / np.outer(deviation, deviation)
    np.fill_diagonal(matrix, 1.0)
    scores[em.rows] = em.filled[:, :-1] / em.filled[:, -1:]
    scores -= mean
    scores *= 1 / deviation
    uncertainty = em.uncertainty[:-1, :-1] / np.outer(deviation, deviation) / n_rows
    return Correlation(
        matrix=matrix,
        n_samples=n_rows,
        scale=spread * deviation,
        table=table,
        scores=scores if weights is None else scores * np.sqrt(weights)[:, None],
        influence=likelihood_influence(matrix, scores, blank, shares, uncertainty, table),
        departures=(Phrase("of/em"),),
    )
