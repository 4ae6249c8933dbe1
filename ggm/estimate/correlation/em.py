"""The maximum-likelihood correlation matrix of rows with blanks."""

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.errors import BlanksError
from ggm.core.wording import Phrase
from ggm.data.table import Table
from ggm.estimate.correlation.base import Correlation, standardise
from ggm.estimate.correlation.em_influence import likelihood_influence
from ggm.estimate.correlation.em_iteration import EM, MOST_CYCLES
from ggm.estimate.correlation.few_rows import neighbour_correlation
from ggm.estimate.correlation.pairwise import shared_rows

_FEW_ROWS = 4
# With few rows, an EM that is slow is creeping towards a singular matrix. Cycles times variables.
_PATIENCE, _FEWEST_CYCLES = 4000, 16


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
    # With rows to spare, EM fails by how the blanks lie, which fewer controls do not mend.
    is_short = n_rows * shares.min() <= _FEW_ROWS * size and shares.min() >= 0.5
    cycles = (
        int(np.clip(_PATIENCE / size, _FEWEST_CYCLES, MOST_CYCLES)) if is_short else MOST_CYCLES
    )
    try:
        mean, covariance = em.maximise(table, cycles=cycles)
    except BlanksError:
        if not is_short:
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
