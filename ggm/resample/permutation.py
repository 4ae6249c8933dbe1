"""Permutation tests of two networks' structure and global strength."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ggm.arrays import Flags, Floats
from ggm.network.fit import Fit
from ggm.resample.contrast import on_z_scale
from ggm.resample.model import Failure, Model, generator_for
from ggm.resample.relabel import Relabelling


def statistics(first: Fit, second: Fit) -> tuple[float, float]:
    """The largest edge difference, and the difference in global strength.

    For tested edges both are in units of their standard errors, which keeps a permutation test
    valid when the groups differ in size and shape (Chung and Romano 2013).
    """
    strength = matched_strength_difference(first, second)
    if first.tests is None or second.tests is None:
        return float(np.abs(first.estimate - second.estimate).max()), strength
    (first_z, first_variance), (second_z, second_variance) = map(on_z_scale, (first, second))
    gaps = (first_z - second_z) / np.sqrt(first_variance + second_variance)
    errors = np.hypot(first.tests.standard_error, second.tests.standard_error)
    spread = float(np.linalg.norm(errors[first.kept | second.kept]))
    return float(np.abs(gaps).max()), strength / spread if spread else 0.0


def matched_strength_difference(first: Fit, second: Fit) -> float:
    """The difference in summed sizes, over the pairs that are an edge in either group.

    Summing each group's own edges would favour the group whose tests have more power.
    """
    either = first.kept | second.kept
    return float(np.abs(first.estimate[either]).sum() - np.abs(second.estimate[either]).sum())


@dataclass(frozen=True, eq=False)
class Pool:
    """The rows of two groups, in one model for each group that they may be dealt to."""

    models: Sequence[Model]
    relabelling: Relabelling

    def statistics(self, in_first: Flags) -> tuple[float, float] | Failure:
        fits = []
        for model, rows in zip(self.models, (in_first, ~in_first), strict=True):
            clusters = None
            if model.plan.cluster:
                clusters = np.unique(self.relabelling.units[rows], return_inverse=True)[1]
            fit = model.fit(model.table.take(rows), clusters)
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

    Between groups of unequal size, differences in strength do not centre on zero. Each tail is
    therefore counted by itself, and the smaller is doubled.
    """
    if not len(permuted):
        return np.nan, np.nan
    gaps = permuted - observed
    at_least, at_most = (
        (1 + np.count_nonzero(side * gaps >= -1e-9, axis=0)) / (1 + len(permuted))
        for side in (1, -1)
    )
    return float(at_least[0]), float(min(1, 2 * at_least[1], 2 * at_most[1]))
