"""Simulate studies of a known network, and find the number of rows that meets a target."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, to_square
from ggm.core.errors import InputError
from ggm.core.network import Network, Pairs
from ggm.core.settings import Settings
from ggm.core.wording import option
from ggm.data.table import Table
from ggm.models.gaussian import MAIN, GaussianModel
from ggm.network.measures import Links, weight_sums
from ggm.network.posterior import posterior
from ggm.resample.refit import Failure, Refitter, generator_for
from ggm.resample.workers import run_draws

TARGETS = ("power", "weight_recovery", "strength_recovery")
OUTCOMES = (*TARGETS, "false_share")
FEWEST_ROWS, MOST_ROWS = 20, 100_000
# With an eigenvalue of 1 among its weights, a network is that of no population.
_LARGEST_EIGENVALUE = 0.98
_SCOUTS = 6
# The sizes on the curve, as powers of 2 times a first estimate.
_STEPS = (-1, -0.5, -0.25, 0, 0.25, 0.5, 1)


@dataclass(frozen=True, eq=False)
class Population:
    """Normal rows with these partial correlations, one for each pair of `nodes`.

    A column that has `cuts` is cut into levels there, and the share `blanks` of all cells is lost.
    """

    nodes: tuple[str, ...]
    weights: Floats
    cuts: Mapping[int, Floats] = field(default_factory=dict)
    blanks: float = 0.0

    @cached_property
    def strengths(self) -> Floats:
        return np.abs(to_square(self.weights, len(self.nodes), 0.0)).sum(axis=0)

    @cached_property
    def _root(self) -> Floats:
        precision = to_square(-self.weights, len(self.nodes), 1.0)
        root = np.linalg.cholesky(np.linalg.inv(precision))
        return root / np.linalg.norm(root, axis=1, keepdims=True)

    def sample(self, generator: np.random.Generator, n_rows: int) -> Table:
        values = generator.standard_normal((n_rows, len(self.nodes))) @ self._root.T
        ordinal = np.zeros(len(self.nodes), bool)
        for column, cuts in self.cuts.items():
            values[:, column], ordinal[column] = np.digitize(values[:, column], cuts) + 1, True
        if self.blanks:
            values[generator.random(values.shape) < self.blanks] = np.nan
        return Table(variables=self.nodes, values=values, n_rows=n_rows, ordinal=ordinal)


def random_weights(size: int, n_edges: int, weight: float, seed: int) -> Floats:
    """Equal, positive edges between pairs that are drawn at random."""
    weights = np.zeros(len(Pairs(size)))
    if n_edges > len(weights):
        raise InputError(f"{size} variables have only {len(weights):,} pairs. Lower `--edges`.")
    weights[generator_for(seed).choice(len(weights), n_edges, replace=False)] = weight
    if (room := _room(weights, size)) < 1:
        most = f"{np.floor(1000 * weight * room) / 1000:g}"
        raise InputError(
            f"No population has {n_edges:,} partial correlations of {weight:g} in this arrangement "
            f"of {size} variables. Use fewer edges, or at most {option('weight', [most])}."
        )
    return weights


def shrunk_weights(network: Network) -> Floats:
    """A pilot's edges and its likelier-than-not links, each at its empirical Bayes size."""
    # A large plain correlation would spare an edge its shrinking, yet shares its luck.
    found, weights = posterior(replace(network, marginal=None)), np.zeros(len(network.pairs))
    assert network.tests is not None
    # In a dense network every pair is likely to have some trace of a link.
    shown = network.tests.p_value[found.positions] <= network.settings.level
    likely = network.kept[found.positions] | (shown & (found.chance_of_none < 0.5))
    weights[found.positions[likely]] = found.weights[likely]
    if not weights.any():
        raise InputError(
            "The pilot shows no edge to plan for. In its place, describe the network that you "
            "expect, with `--variables`, `--edges` and `--weight`."
        )
    return weights * min(_room(weights, len(network.nodes)), 1)


def _room(weights: Floats, size: int) -> float:
    """The factor by which all weights could grow."""
    return float(_LARGEST_EIGENVALUE / np.linalg.eigvalsh(to_square(weights, size, 0.0))[-1])


def even_cuts(levels: int) -> Floats:
    """Equal steps over five standard deviations."""
    return np.linspace(-2.5, 2.5, levels + 1)[1:-1]


def cuts_like(column: Floats) -> Floats:
    """The cuts that give each level the share that it has in `column`."""
    counts = np.unique(column[~np.isnan(column)], return_counts=True)[1]
    return special.ndtri(counts.cumsum()[:-1] / counts.sum())


@dataclass(frozen=True, eq=False)
class Studies:
    """Numbers `each` simulated studies of every one of `sizes` in turn.

    Every study makes its own choices, as the user's will, so `settings` are left unresolved.
    """

    population: Population
    settings: Settings
    sizes: Sequence[int]
    each: int

    def __call__(self, number: int) -> Floats | Failure:
        n_rows, truth = self.sizes[number // self.each], self.population
        generator = generator_for(self.settings.seed, n_rows, self.each, number % self.each)
        table = truth.sample(generator, n_rows)
        network = Refitter(table, GaussianModel(self.settings), MAIN).fit_table(table)
        if isinstance(network, Failure):
            return network
        linked, together = truth.weights != 0, np.zeros(len(truth.nodes), np.intp)
        strengths = weight_sums(Links.of(network), together)["strength"]
        return np.array(
            [
                network.kept[linked].mean(),
                _agreement(network.weights, truth.weights),
                _agreement(strengths, truth.strengths),
                network.kept[~linked].sum() / max(network.n_edges, 1),
            ]
        )


def _agreement(found: Floats, truth: Floats) -> float:
    if np.ptp(truth) < 1e-12:
        return np.nan
    return float(np.corrcoef(found, truth)[0, 1]) if np.ptp(found) else 0.0


@dataclass(eq=False)
class Curve:
    """The `OUTCOMES` of the studies at each size. One that was refused has found nothing."""

    population: Population
    settings: Settings
    each: int
    outcomes: dict[int, Floats] = field(default_factory=dict)
    failures: Counter[str] = field(default_factory=Counter)

    def add(self, sizes: Iterable[float], description: str) -> None:
        bounded = {round(min(max(size, FEWEST_ROWS), MOST_ROWS)) for size in sizes}
        new, found = sorted(bounded - set(self.outcomes)), list[Floats | Failure]()
        job = Studies(self.population, self.settings, new, self.each)
        run_draws(job, len(new) * self.each, found.append, self.settings, description)
        self.failures.update(one.reason for one in found if isinstance(one, Failure))
        rows = [np.zeros(len(OUTCOMES)) if isinstance(one, Failure) else one for one in found]
        added = zip(new, np.reshape(rows, (len(new), self.each, -1)), strict=True)
        self.outcomes = dict(sorted([*self.outcomes.items(), *added], key=lambda item: item[0]))

    def rows_for(self, targets: Mapping[str, float]) -> float:
        """The size from which on studies meet all targets on average; infinite if none does."""
        means = np.array([part.mean(axis=0) for part in self.outcomes.values()])
        sizes = np.array(list(self.outcomes))
        return max(_crossing(sizes, means[:, OUTCOMES.index(n)], aim) for n, aim in targets.items())

    def resampled(self, generator: np.random.Generator) -> "Curve":
        drawn = {size: generator.choice(part, self.each) for size, part in self.outcomes.items()}
        return replace(self, outcomes=drawn)

    def extend(self, targets: Mapping[str, float], factor: float) -> None:
        """Add sizes until the targets are met between two of them, or at the fewest rows."""
        while True:
            needed, least, most = self.rows_for(targets), min(self.outcomes), max(self.outcomes)
            if np.isinf(needed) and most == MOST_ROWS:
                raise InputError(self._out_of_reach(targets))
            if np.isfinite(needed) and (needed > least or least == FEWEST_ROWS):
                return
            size = most * factor if np.isinf(needed) else least / factor
            self.add([size], f"Trying {size:,.0f} rows")

    def _out_of_reach(self, targets: Mapping[str, float]) -> str:
        best = dict(zip(OUTCOMES, self.outcomes[MOST_ROWS].mean(axis=0), strict=True))
        name = min(targets, key=lambda name: best[name] - targets[name])
        cause = f" {self.failures.most_common(1)[0][0]}" if self.failures else ""
        return (
            f"Even {MOST_ROWS:,} rows reach only {best[name]:.2f} for {option(name)}. Set a lower "
            f"target, or plan for larger edges.{cause}"
        )


def _crossing(sizes: Floats, means: Floats, target: float) -> float:
    # Noise may break the order of neighbouring sizes, and sorting mends that without bias.
    means = np.sort(means)
    if means[-1] < target:
        return np.inf
    above = int(np.argmax(means >= target))
    if not above:
        return float(sizes[0])
    share = (target - means[above - 1]) / (means[above] - means[above - 1])
    return float(sizes[above - 1] ** (1 - share) * sizes[above] ** share)


def trace_curve(population: Population, settings: Settings, targets: Mapping[str, float]) -> Curve:
    """A few studies find the region, and then many are run at sizes around it."""
    scouts = Curve(population, replace(settings, jobs=1, scheduler=None), _SCOUTS)
    typical = np.median(np.abs(population.weights[population.weights != 0]))
    scouts.add([len(population.nodes) + 10 / typical**2], "Finding the range")
    scouts.extend(targets, 2)
    curve = Curve(population, settings, settings.simulations)
    curve.add(scouts.rows_for(targets) * 2.0 ** np.array(_STEPS), "Simulating studies")
    curve.extend(targets, np.sqrt(2))
    return curve
