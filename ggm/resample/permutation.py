"""Permutation tests of two networks' structure and global strength."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.errors import InputError
from ggm.core.network import Network
from ggm.core.settings import Settings
from ggm.inference.corrections import upper_tail
from ggm.inference.units import FEWEST_UNITS, Drawn
from ggm.models.gaussian import MAIN
from ggm.resample.contrast import on_z_scale
from ggm.resample.margins import pooled_values
from ggm.resample.refit import Failure, Refitter, generator_for
from ggm.resample.relabel import Pairing, Relabelling
from ggm.resample.workers import run_draws


def permute(pairings: Sequence[Pairing], settings: Settings) -> tuple[list[Floats], Counter[str]]:
    """Each pairing's statistics, as (permutations that could be fitted, 2), and the failures."""
    each = settings.permutations or 0
    outcomes: list[tuple[float, float] | Failure] = []
    if each:
        job = _Job([_Pool.of(pairing) for pairing in pairings], each, settings.seed)
        run_draws(job, each * len(pairings), outcomes.append, settings, "Permuting")
    failures = Counter(outcome.reason for outcome in outcomes if isinstance(outcome, Failure))
    parts = (outcomes[index * each : (index + 1) * each] for index in range(len(pairings)))
    return [np.array([o for o in part if not isinstance(o, Failure)]) for part in parts], failures


def statistics(first: Network, second: Network) -> tuple[float, float]:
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


def matched_strength_difference(first: Network, second: Network) -> float:
    """The difference in summed sizes, over the pairs that are an edge in either group.

    Summing each group's own edges would favour the group whose tests have more power.
    """
    either = first.kept | second.kept
    return float(np.abs(first.estimate[either]).sum() - np.abs(second.estimate[either]).sum())


def p_values(observed: tuple[float, float], permuted: Floats) -> tuple[float, float]:
    """For structure and for strength, from `permuted` statistics of shape (permutations, 2).

    Between groups of unequal size, differences in strength do not centre on zero. Each tail is
    therefore counted by itself, and the smaller is doubled.
    """
    if not len(permuted):
        return np.nan, np.nan
    structure, above = upper_tail(np.array(observed), permuted)
    below = upper_tail(-observed[1], -permuted[:, 1])
    return float(structure), min(1.0, 2 * float(above), 2 * float(below))


@dataclass(frozen=True, eq=False)
class _Pool:
    """The rows of two groups, in one refitter for each group that they may be dealt to."""

    refitters: Sequence[Refitter]
    relabelling: Relabelling

    @classmethod
    def of(cls, pairing: Pairing) -> "_Pool":
        for group, is_first in ((pairing.first, True), (pairing.second, False)):
            if (units := pairing.relabelling.units_in(is_first)) < FEWEST_UNITS:
                raise InputError(
                    f"The rows depend on each other, so permutations move {pairing.permuted}. "
                    f"Group '{group.name}' has only {units}, and needs {FEWEST_UNITS}. Use "
                    "`--permutations 0` for the tests of single edges alone."
                )
        fits = [group.fit.model.for_pooling(group.fit) for group in (pairing.first, pairing.second)]
        fit = fits[0]
        order = np.argsort(np.concatenate([pairing.first.rows, pairing.second.rows]))
        base = Refitter.of(fit.table, fit.model.for_draws(fit, repeats_rows=False), MAIN)
        pooled = pooled_values(fits)
        tables = (replace(base.table, values=v[order], n_rows=len(v), breaks=None) for v in pooled)
        return cls([replace(base, table=table) for table in tables], pairing.relabelling)

    def draw(self, generator: np.random.Generator) -> tuple[float, float] | Failure:
        """The statistics of one random relabelling."""
        in_first, fits = self.relabelling.draw(generator), []
        for refitter, side in zip(self.refitters, (in_first, ~in_first), strict=True):
            fit = refitter.fit(Drawn(np.flatnonzero(side), self.relabelling.units[side]))
            if isinstance(fit, Failure):
                return fit
            fits.append(fit)
        return statistics(*fits)


@dataclass(frozen=True, eq=False)
class _Job:
    """Numbers the permutations of all `pools` in turn."""

    pools: Sequence[_Pool]
    permutations: int
    seed: int

    def __call__(self, number: int) -> tuple[float, float] | Failure:
        pool, permutation = divmod(number, self.permutations)
        return self.pools[pool].draw(generator_for(self.seed, permutation))
