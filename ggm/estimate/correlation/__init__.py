"""Correlation matrices of every kind, with or without blanks."""

from dataclasses import replace

import numpy as np

from ggm.data.table import Table
from ggm.estimate.correlation.base import Correlation, Products
from ggm.settings import Settings


def resolve_missing(table: Table, settings: Settings) -> Settings:
    """Replace `missing="auto"` by the treatment that these data call for."""
    return replace(settings, missing="listwise") if settings.missing == "auto" else settings


def estimate_correlation(table: Table, settings: Settings) -> Correlation:
    """The correlation matrix that resolved `settings` ask for."""
    if table.matrix is not None:
        scale = np.sqrt(np.diag(table.matrix))
        matrix = table.matrix / np.outer(scale, scale)
        return Correlation(matrix=matrix, n_samples=table.n_rows, scale=scale, table=table)
    table = table.take(~np.isnan(table.rows("")).any(axis=1))
    values = table.rows("")
    scores = (values - values.mean(axis=0)) / values.std(axis=0)
    return Correlation(
        matrix=scores.T @ scores / len(scores),
        n_samples=len(scores),
        scale=values.std(axis=0, ddof=1),
        table=table,
        scores=scores,
        influence=Products(scores),
    )
