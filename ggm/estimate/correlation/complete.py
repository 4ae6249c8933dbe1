"""Pearson's correlation of rows without blanks."""

import numpy as np

from ggm.arrays import Floats
from ggm.data.table import Table
from ggm.estimate.correlation.base import Correlation, Products, standardise


def complete_correlation(table: Table, values: Floats) -> Correlation:
    """Correlate `values`, which are the table's own or a transform of them."""
    scores, spread = standardise(values, table.variables)
    n_samples = len(scores)
    matrix = scores.T @ scores
    matrix /= n_samples
    np.fill_diagonal(matrix, 1.0)
    return Correlation(
        matrix=matrix,
        n_samples=n_samples,
        scale=spread * np.sqrt(n_samples / (n_samples - 1)),
        table=table,
        scores=scores,
        influence=Products(scores),
    )
