"""Tests of whole networks: by permuting rows or, for matrices, by drawing under normal theory."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, Integers
from ggm.core.errors import InputError
from ggm.core.network import Network
from ggm.core.settings import Settings
from ggm.inference.corrections import upper_tail
from ggm.inference.units import FEWEST_UNITS, Drawn
from ggm.models.base import Fit
from ggm.models.gaussian import MAIN, main_network
from ggm.resample.batches import one_blas_thread
from ggm.resample.contrast import on_z_scale
from ggm.resample.margins import pooled_values
from ggm.resample.refit import Failure, Refitter, generator_for
from ggm.resample.relabel import Compared, Relabelling
from ggm.resample.workers import run_draws

# The omnibus statistic sums exp(t² / this). Lower favours one large difference, and higher many
# small ones. From 2 on, the corrected pairwise tests can be the quicker to find a single one.
_TEMPER = 1.5

Statistics = tuple[float, ...]


def permute(sets: Sequence[Compared], settings: Settings) -> tuple[list[Floats], Counter[str]]:
    """Each set's statistics, and the failures. The first row is of the real groups, and the others
    of each draw that could be fitted."""
    each, found = settings.permutations or 0, []
    outcomes: list[Statistics | Failure] = []
    pools = [_Pool.of(one) if one.relabelling else _NormalPool.of(one) for one in sets if each]
    if each:
        job, doing = _Job(pools, each, settings.seed), sets[0].relabelling and "Permuting"
        run_draws(job, each * len(sets), outcomes.append, settings, doing or "Simulating")
    for index, one in enumerate(sets):
        drawn = [o for o in outcomes[index * each :][:each] if not isinstance(o, Failure)]
        # A test is exact only if the real groups are fitted just as the permuted ones are.
        with one_blas_thread():
            pool = pools[index] if each else None
            real = _statistics_of(pool.real()) if isinstance(pool, _Pool) else None
        if real is None or isinstance(real, Failure):
            real = statistics([group.network for group in one.groups])
        found.append(np.array([real, *drawn]))
    return found, Counter(outcome.reason for outcome in outcomes if isinstance(outcome, Failure))


def _statistics_of(fits: Iterator[Network | Failure]) -> Statistics | Failure:
    networks = []
    for network in fits:
        if isinstance(network, Failure):
            return network
        networks.append(network)
    return statistics(networks)


def statistics(networks: Sequence[Network]) -> Statistics:
    """For two groups, the largest edge difference and the difference in global strength. For
    more, the evidence of all edge differences together.

    For tested edges these are in units of their standard errors, which keeps a permutation test
    valid when the groups differ in size and shape (Chung and Romano 2013).
    """
    first, second, *others = networks
    if first.tests is None or second.tests is None:
        largest = float(np.ptp([network.estimate for network in networks], axis=0).max())
        return (largest,) if others else (largest, matched_strength_difference(first, second))
    squares = (
        (z - other_z) ** 2 / (variance + other_variance)
        for (z, variance), (other_z, other_variance) in combinations(map(on_z_scale, networks), 2)
    )
    if others:
        return (
            float(np.logaddexp.reduce([special.logsumexp(part / _TEMPER) for part in squares])),
        )
    errors = np.hypot(first.tests.standard_error, second.tests.standard_error)
    spread = float(np.linalg.norm(errors[first.kept | second.kept]))
    strength = matched_strength_difference(first, second) / spread if spread else 0.0
    return float(np.sqrt(next(squares).max())), strength


def matched_strength_difference(first: Network, second: Network) -> float:
    """The difference in summed sizes, over the pairs that are an edge in either group.

    Summing each group's own edges would favour the group whose tests have more power.
    """
    either = first.kept | second.kept
    return float(np.abs(first.estimate[either]).sum() - np.abs(second.estimate[either]).sum())


def p_values(found: Floats) -> tuple[float, float]:
    """For structure and for strength, from what `permute` has `found` for two groups.

    Between groups of unequal size, differences in strength do not centre on zero. Each tail is
    therefore counted by itself, and the smaller is doubled.
    """
    observed, permuted = found[0], found[1:]
    if not len(permuted):
        return np.nan, np.nan
    structure, above = upper_tail(observed, permuted)
    below = upper_tail(-observed[1], -permuted[:, 1])
    return float(structure), min(1.0, 2 * float(above), 2 * float(below))


@dataclass(frozen=True, eq=False)
class _Pool:
    """The rows of all groups, in one refitter for each group that they may be dealt to."""

    refitters: Sequence[Refitter]
    relabelling: Relabelling

    @classmethod
    def of(cls, compared: Compared) -> "_Pool":
        groups, relabelling = compared.groups, compared.relabelling
        assert relabelling is not None
        for group, units in zip(groups, relabelling.present.sum(axis=0), strict=True):
            if units < FEWEST_UNITS:
                raise InputError(
                    f"The rows depend on each other, so permutations move {compared.permuted}. "
                    f"Group '{group.name}' has only {units}, and needs {FEWEST_UNITS}. Use "
                    "`--permutations 0` for the tests of single edges alone."
                )
        fits = [group.fit.model.for_pooling(group.fit) for group in groups]
        base, order = _refitter(fits[0]), np.argsort(np.concatenate([g.rows for g in groups]))
        pooled = pooled_values(fits)
        tables = (replace(base.table, values=v[order], n_rows=len(v), breaks=None) for v in pooled)
        return cls([replace(base, table=table) for table in tables], relabelling)

    def draw(self, generator: np.random.Generator) -> Iterator[Network | Failure]:
        """The networks of one random relabelling."""
        return self._networks(self.relabelling.draw(generator))

    def real(self) -> Iterator[Network | Failure]:
        return self._networks(self.relabelling.sides)

    def _networks(self, sides: Integers) -> Iterator[Network | Failure]:
        for side, refitter in enumerate(self.refitters):
            rows = np.flatnonzero(sides == side)
            yield refitter.fit(Drawn(rows, self.relabelling.units[rows]))


@dataclass(frozen=True, eq=False)
class _NormalPool:
    """One normal population for all groups. `root` is that of their pooled correlations."""

    refitter: Refitter
    root: Floats
    sizes: Sequence[float]

    @classmethod
    def of(cls, compared: Compared) -> "_NormalPool":
        fits = [group.fit for group in compared.groups]
        sizes = [fit.table.n_rows for fit in fits]
        matrices = [main_network(fit).plain.correlation.matrix for fit in fits]
        variances, axes = np.linalg.eigh(np.average(matrices, axis=0, weights=sizes))
        return cls(_refitter(fits[0]), axes * np.sqrt(variances.clip(0)), sizes)

    def draw(self, generator: np.random.Generator) -> Iterator[Network | Failure]:
        """The networks of fresh sample matrices, by Bartlett's decomposition."""
        for n_rows in self.sizes:
            rank = min(len(self.root), int(n_rows) - 1)
            lower = np.tril(generator.standard_normal((len(self.root), rank)))
            np.fill_diagonal(
                lower[:rank], np.sqrt(generator.chisquare(n_rows - 1 - np.arange(rank)))
            )
            factor = self.root @ lower
            table = replace(self.refitter.table, matrix=factor @ factor.T, n_rows=n_rows)
            yield self.refitter.fit_table(table)


def _refitter(fit: Fit) -> Refitter:
    return Refitter.of(
        fit.table, fit.model.for_draws(fit, repeats_rows=False, own_errors=True), MAIN
    )


@dataclass(frozen=True, eq=False)
class _Job:
    """Numbers the draws of all `pools` in turn."""

    pools: Sequence[_Pool | _NormalPool]
    permutations: int
    seed: int

    def __call__(self, number: int) -> Statistics | Failure:
        pool, permutation = divmod(number, self.permutations)
        return _statistics_of(self.pools[pool].draw(generator_for(self.seed, permutation)))
