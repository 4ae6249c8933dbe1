"""Which columns have many ties, and how much of the variable behind them that hides."""

from dataclasses import replace

import numpy as np
from scipy import special

from ggm.core.arrays import Floats
from ggm.core.settings import Settings
from ggm.data.table import MOST_ORDINAL_LEVELS, Table
from ggm.estimate.correlation.latent import density

# A column with no value in this share of its rows loses under 1% of its latent variance.
_MANY_TIES, _ROWS_FOR_TIES = 0.05, 500


def with_coarse_columns(table: Table, settings: Settings) -> Table:
    """`table` with every node that has many ties, as at a floor, counted as ordinal too, unless the
    user has listed those."""
    if settings.ordinal is not None:
        return table
    values = table.rows("Items")
    sample = np.sort(values[:: len(values) // _ROWS_FOR_TIES + 1], axis=0)
    reach = max(int(_MANY_TIES * len(sample)), 3)
    tied = (sample[reach:] == sample[:-reach]).any(axis=0)
    if not (tied & ~table.ordinal).any():
        return table
    tied[table.positions([*table.given, *table.columns_of(list(table.categories))])] = False
    return replace(table, ordinal=table.ordinal | tied)


def item_noise(table: Table) -> Floats:
    """The share of each latent normal variable's variance that its column's levels lose."""
    return 1 - hermite_terms(table, 1)[0] ** 2


def hermite_terms(table: Table, number: int) -> Floats:
    """Each column's correlation with the first Hermite polynomials of its latent variable,
    where a level is scored by its latent mean."""
    ordered = np.sort(table.rows("Items").T[table.ordinal])
    item, place = np.nonzero(ordered[:, 1:] > ordered[:, :-1])
    below = (place + 1) / np.count_nonzero(~np.isnan(ordered), axis=1)[item]
    cuts, orders = special.ndtri(below), np.arange(number)[:, None]
    height, is_first = density(cuts), np.diff(item, prepend=-1) > 0
    is_last = np.roll(is_first, -1)
    # The latent means of the levels on either side of each cut.
    lower = (np.roll(height, 1) * ~is_first - height) / (below - np.roll(below, 1) * ~is_first)
    upper = np.where(is_last, height / (1 - below), np.roll(lower, -1))
    steps = (upper - lower) * height
    shapes = special.eval_hermitenorm(orders, cuts) / np.sqrt(special.gamma(orders + 2))
    sums = np.add.reduceat(shapes * steps, np.flatnonzero(is_first), axis=1)
    terms = np.eye(number, 1).repeat(len(table.variables), axis=1)
    # With many levels a column is coarse only at its floor or its ceiling.
    columns = np.flatnonzero(table.ordinal)[item[is_first]]
    if (is_fine := np.bincount(item)[item[is_first]] >= MOST_ORDINAL_LEVELS).any():
        alone = _alone_at_the_end(table.rows("Items"))[columns[is_fine]]
        sums[0, is_fine] = 1 - (1 - sums[0, is_fine]) * alone
        sums[1:, is_fine] *= alone**2
    terms[:, columns] = sums / np.sqrt(sums[0])
    return terms


def _alone_at_the_end(values: Floats) -> Floats:
    """How far each column is at an end of its scale while its close variables are not. What a
    floor hides leaves links behind only where those variables show it."""
    sample = values[:: len(values) // _ROWS_FOR_TIES + 1]
    at_end = (sample == np.fmin.reduce(sample)) | (sample == np.fmax.reduce(sample))
    is_high = sample > np.nanmedian(sample, axis=0)
    levels, ends = (part - part.mean(axis=0) for part in (is_high, at_end))
    levels, ends = (part / (np.linalg.norm(part, axis=0) + 1e-12) for part in (levels, ends))
    closeness = (levels.T @ levels) ** 4 * (1 - np.eye(values.shape[1])) + 1e-12
    return 1 - np.average(ends.T @ ends, axis=1, weights=closeness).clip(0)
