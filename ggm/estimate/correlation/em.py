"""The maximum-likelihood correlation matrix of rows with blanks."""

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.wording import Phrase, count
from ggm.data.blanks import blanks_refusal
from ggm.data.table import Table
from ggm.estimate.correlation.base import Correlation, standardise
from ggm.estimate.correlation.em_influence import likelihood_influence
from ggm.estimate.correlation.em_iteration import EM
from ggm.estimate.correlation.pairwise import shared_rows


def em_correlation(table: Table, values: Floats) -> Correlation:
    """Valid when blanks depend only on values that were observed."""
    n_rows, size = values.shape
    if n_rows < 1.5 * size:
        raise blanks_refusal(
            table,
            f"EM cannot estimate missing values from {count(n_rows, 'row')} of {size:,} "
            "variables; it needs half as many rows again as variables.",
        )
    scores, spread = standardise(values, table.variables)
    blank = np.isnan(values)
    weights = table.relative_weights
    em = EM(scores, blank, weights)
    shares = shared_rows(table, scores[em.rows], blank[em.rows])[0] / n_rows
    mean, covariance = em.maximise(table)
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
