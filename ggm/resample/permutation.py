"""Permutation tests of two networks' structure and global strength."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ggm.arrays import Flags, Floats
from ggm.network.fit import Fit
from ggm.resample.contrast import on_z_scale
from ggm.resample.model import Failure, Model, generator_for
from ggm.resample.relabel import Relabelling


def statistics(first: Fit, second: Fit) -> tuple[float, float]:
    """The largest edge difference, and the difference in global strength.

    Tested edges differ in units of their standard errors, which keeps the permutation test valid
    when the groups differ in size and shape (Chung and Romano 2013).
    """
    gaps = first.estimate - second.estimate
    if first.tests:
        (first_z, first_variance), (second_z, second_variance) = map(on_z_scale, (first, second))
        gaps = (first_z - second_z) / np.sqrt(first_variance + second_variance)
    strength = np.abs(first.weights).sum() - np.abs(second.weights).sum()
    return float(np.abs(gaps).max()), float(strength)


@dataclass(frozen=True, eq=False)
class Pool:
    """The rows of two groups, each freed of its own means and scales, in `model.table`."""

    model: Model
    relabelling: Relabelling

    def statistics(self, in_first: Flags) -> tuple[float, float] | Failure:
        fits = []
        for rows in (np.flatnonzero(in_first), np.flatnonzero(~in_first)):
            clusters = None
            if self.model.plan.cluster:
                clusters = np.unique(self.relabelling.units[rows], return_inverse=True)[1]
            fit = self.model.fit(self.model.table.take(rows), clusters)
            if isinstance(fit, Failure):
                return fit
            fits.append(fit)
        return statistics(*fits)


@dataclass(frozen=True, eq=False)
class PermutationJob:
    """Called with a number, relabels one of `pools` and returns the statistics."""

    pools: Sequence[Pool]
    permutations: int
    seed: int

    def __call__(self, number: int) -> tuple[float, float] | Failure:
        pool = self.pools[number // self.permutations]
        generator = generator_for(self.seed, number % self.permutations)
        return pool.statistics(pool.relabelling.draw(generator))


def p_values(observed: tuple[float, float], permuted: Floats) -> tuple[float, float]:
    """For structure and for strength, from `permuted` statistics of shape (permutations, 2).

    A larger group keeps more edges, so differences in strength do not centre on zero. Each tail
    is therefore counted by itself, and the smaller is doubled.
    """
    if not len(permuted):
        return np.nan, np.nan
    gaps = permuted - observed
    at_least, at_most = (
        (1 + np.count_nonzero(side * gaps >= -1e-9, axis=0)) / (1 + len(permuted))
        for side in (1, -1)
    )
    return float(at_least[0]), float(min(1, 2 * at_least[1], 2 * at_most[1]))


def pool_of(fits: Sequence[Fit], order: np.ndarray, model: Model, relabelling: Relabelling) -> Pool:
    """Put the rows of `fits` into `order`, so that neither group's means or scales show."""
    values = np.concatenate([_without_margins(fit) for fit in fits])[order]
    table = replace(model.table, values=values, n_rows=len(values))
    return Pool(replace(model, table=table), relabelling)


def _without_margins(fit: Fit) -> Floats:
    correlation = fit.correlation
    assert correlation.scores is not None
    values = correlation.table.rows("Comparing groups")
    return np.where(np.isnan(values), np.nan, correlation.scores)
