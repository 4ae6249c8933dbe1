"""What polychoric and polyserial correlations share: thresholds, and the search for a maximum."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, Integers
from ggm.core.settings import Settings
from ggm.data.table import MOST_ORDINAL_LEVELS, Table

# Stands for infinity: the normal tail beyond it is lost in rounding.
FAR = 9.0
LARGEST_CORRELATION = 0.9995
# A column with no value in this share of its rows loses under 1% of its latent variance.
_MANY_TIES, _ROWS_FOR_TIES = 0.05, 500


def density(z: Floats) -> Floats:
    return np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)


@dataclass(frozen=True, eq=False)
class Items:
    """Ordinal columns as cuts of standard normal variables.

    `codes` is (rows, items): the level from 0, or `n_levels` for a blank. `bounds` is
    (items, n_levels + 1) from -FAR to FAR; an item with fewer levels is padded with FAR.
    `bound_influence[item, code, bound]` is how a row with that code moves that bound.
    """

    codes: Integers
    bounds: Floats
    shares: Floats
    bound_influence: Floats

    @property
    def n_levels(self) -> int:
        return int(self.shares.shape[1])

    @property
    def level_means(self) -> Floats:
        """The mean of the latent variable in each level."""
        return -np.diff(density(self.bounds)) / np.maximum(self.shares, 1e-12)

    @property
    def reliability(self) -> Floats:
        """The share of the latent variance that each item keeps."""
        return np.sum(self.shares * self.level_means**2, axis=1)

    def scores(self, item: int) -> Floats:
        """Each row's level mean, standardised, with 0 for a blank."""
        means = self.level_means[item] / np.sqrt(self.reliability[item])
        return np.append(means, 0.0)[self.codes[:, item]]


def cut_items(columns: Floats, levels: list[Floats]) -> Items:
    """Thresholds are normal quantiles of each item's cumulative shares, on all of its rows."""
    n_levels = max(map(len, levels))
    codes = np.column_stack(
        [np.searchsorted(*pair).astype(np.int8) for pair in zip(levels, columns.T, strict=True)]
    )
    codes[np.isnan(columns)] = n_levels
    counts = np.array([np.bincount(item, minlength=n_levels + 1)[:-1] for item in codes.T])
    observed = counts.sum(axis=1, keepdims=True)
    below = np.pad(np.cumsum(counts, axis=1), ((0, 0), (1, 0))) / observed
    bounds = np.clip(special.ndtri(below), -FAR, FAR)
    is_below = np.arange(n_levels)[:, None] < np.arange(n_levels + 1)
    slope = np.where(np.abs(bounds) < FAR, len(codes) / observed / density(bounds), 0.0)
    moves = (is_below - below[:, None, :]) * slope[:, None, :]
    return Items(codes, bounds, counts / observed, np.pad(moves, ((0, 0), (0, 1), (0, 0))))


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


def maximise(
    derivatives: Callable[[Floats, Integers], tuple[Floats, Floats]], start: Floats
) -> Floats:
    """Maximise many one-parameter likelihoods at once: Newton steps, kept inside a bracket.

    `derivatives(correlations, which)` gives the slopes and minus the curvatures of those asked for.
    """
    current = np.clip(start, -0.9, 0.9)
    low, high = np.full((2, len(start)), [[-LARGEST_CORRELATION], [LARGEST_CORRELATION]])
    which = np.arange(len(start))
    for _ in range(100):
        here = current[which]
        slope, information = derivatives(here, which)
        low[which] = np.where(slope > 0, here, low[which])
        high[which] = np.where(slope > 0, high[which], here)
        newton = here + slope / np.maximum(information, 1e-12)
        inside = (newton >= low[which]) & (newton <= high[which])
        current[which] = np.where(inside, newton, (low[which] + high[which]) / 2)
        which = which[np.abs(current[which] - here) > 1e-7]
        if not len(which):
            break
    return current
