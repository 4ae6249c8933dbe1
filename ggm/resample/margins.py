"""Put two groups' rows on common terms, so that a row does not show which group it came from."""

from collections.abc import Sequence

import numpy as np

from ggm.core.arrays import Floats
from ggm.models.base import Fit
from ggm.resample.refit import generator_for


def pooled_values(fits: Sequence[Fit]) -> list[Floats]:
    """All rows of `fits`, once for each group: as they would read if they belonged to it.

    Standardising within the groups is enough for Pearson's correlation. The other kinds look at
    the order of values, where it would split every tie by group. So there a column with many ties
    is recoded to the receiving group's own values, quantile for quantile.
    """
    raw = [fit.table.rows("Comparing groups") for fit in fits]
    scores = np.concatenate([fit.rows for fit in fits])
    scores[np.isnan(np.concatenate(raw))] = np.nan
    if fits[0].model.settings.correlation == "pearson":
        return [scores] * len(fits)
    generator = generator_for(fits[0].model.settings.seed)
    pooled = [scores.copy() for _ in fits]
    for column, is_ordinal in enumerate(fits[0].table.ordinal):
        seen = [values[~np.isnan(values[:, column]), column] for values in raw]
        if is_ordinal or any(len(np.unique(values)) <= len(values) / 2 for values in seen):
            quantiles = np.concatenate([_quantiles(values, generator) for values in seen])
            for receiving, values in zip(pooled, seen, strict=True):
                recoded = np.sort(values)[(quantiles * len(values)).astype(int)]
                receiving[~np.isnan(scores[:, column]), column] = recoded
    return pooled


def _quantiles(values: Floats, generator: np.random.Generator) -> Floats:
    """Each value's place in its group, from 0 to 1, with ties in random order."""
    ranks = np.lexsort((generator.random(len(values)), values)).argsort()
    return (ranks + 0.5) / len(values)
