"""The correlations of what the previous occasion does not explain."""

from dataclasses import dataclass

import numpy as np

from ggm.core.arrays import Floats, Integers
from ggm.core.wording import Phrase
from ggm.data.table import Table
from ggm.estimate.correlation.base import Correlation, Influence, Products, standardise
from ggm.models.dynamics.pairs import Lagged
from ggm.models.dynamics.slopes import Slopes, Variation, residual_sums


@dataclass(frozen=True, eq=False)
class _BySubject(Influence):
    """Every row contributes the mean of its subject's."""

    means: Floats
    subjects: Integers

    def contributions(self, rows: Integers) -> Floats:
        return self.means[self.subjects[rows]]


def residual_correlation(
    table: Table,
    lagged: Lagged,
    slopes: Slopes,
    variation: Variation | None,
    departures: tuple[Phrase, ...],
) -> Correlation:
    """`table` has the later row of each pair. What subjects' own slopes would explain is left
    out."""
    size, df, n_pairs = lagged.size, lagged.df.sum(), len(lagged.rows)
    mixed, squares = residual_sums(lagged.sums, slopes.estimate)
    if variation:
        squares -= variation.excess
    covariance = squares.sum(axis=0) / df
    earlier, later = lagged.scaled()
    residuals, spread = later - earlier @ slopes.estimate, np.sqrt(covariance.diagonal())
    influence: Influence = Products(residuals / spread * np.sqrt(n_pairs / df))
    if slopes.influence is not None:
        # In short series the residuals lean on the predictors, so the slopes' error counts.
        moved = slopes.influence.mT @ mixed.sum(axis=0)
        errors = squares - lagged.df[:, None, None] * covariance - moved - moved.mT
        means = covariance + errors * (n_pairs / df / lagged.sizes)[:, None, None]
        influence = _BySubject(_standardised(means, covariance), lagged.subjects)
    # Controlling for a noisy variable costs more than one row.
    noisy = (
        0
        if slopes.influence is not None
        else min(2 * size * (lagged.inflation**2 - 1), df / 2 - size)
    )
    scores = standardise(residuals, table.variables)[0]
    return Correlation(
        matrix=_standardised(covariance, covariance),
        n_samples=n_pairs,
        scale=spread,
        table=table,
        scores=scores,
        influence=influence if departures or slopes.influence is not None else Products(scores),
        departures=departures,
        lost_df=int(n_pairs - df) - lagged.within + size + lagged.lost_df + round(noisy),
    )


def _standardised(matrices: Floats, covariance: Floats) -> Floats:
    return matrices / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
