"""Edges of nodes that have several columns, as categories and groups do: partial canonical
correlations, whatever the coding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, Integers
from ggm.core.network import STATUSES, Network, Pairs
from ggm.core.settings import Settings
from ggm.estimate.correlation.base import Correlation, Influence, scores_of
from ggm.inference.controls.ridge import Ridge
from ggm.inference.controls.selected import Neighbours
from ggm.inference.corrections import adjust
from ggm.inference.plan import Plan
from ggm.inference.units import units_for
from ggm.models.canonical.contributions import pooled
from ggm.models.canonical.robust import Agreement, moment_chi_square
from ggm.models.canonical.textbook import wilks_tests
from ggm.models.canonical.variates import ALMOST_ONE
from ggm.models.rows import Plain

# Units are pooled into at most this many, as in the robust test of CCA.
_MOST_POOLS = 128
# Up to this many columns, every pool's whole contribution is worked out once.
_MOST_COLUMNS_AT_ONCE = 250
_ROWS_PER_CONTROL, _CHANCE_NEIGHBOURS = 10, 0.2


@dataclass(frozen=True, eq=False)
class BlockTests:
    """Tests between blocks of a `correlation`'s columns, each given the other columns."""

    correlation: Correlation
    plan: Plan
    settings: Settings

    def between(self, first: list[int], second: list[int]) -> tuple[float, ...]:
        """The largest canonical correlation, its standard error, its interval and its p-value."""
        left, right, cross, n_controls = self._variates(first, second)
        sizes = np.minimum(np.linalg.svd(cross, compute_uv=False), ALMOST_ONE)
        n_free = self.correlation.n_samples - self.correlation.lost_df - n_controls
        rows = max(n_free * self._worth(first, second), sum(cross.shape) + 2)
        p_value = float(wilks_tests(sizes, len(first), len(second), rows)["p_value"][0])
        has_rows = self.correlation.influence is not None
        if has_rows and (self.settings.test != "t" or self.plan.robust):
            stretch = self._influence.stretch_across(first, second)
            agreement = self._agreement(left * stretch, right, cross, n_free)
            p_value = max(p_value, special.chdtrc(*moment_chi_square(agreement)[::-1]))
            rows = min(rows, cross.size * self.correlation.table.n_rows**2 / agreement.chance)
        low, high = _interval(sizes, cross.size, rows, self.settings.level)
        p_value, size = (
            self._p_value(first, second, p_value),
            self.weight(sizes[0], cross.shape, rows),
        )
        low = min(low, size) if p_value <= self.settings.level else 0.0
        return size, (1 - size**2) / np.sqrt(rows), low, max(high, size), p_value

    def weight(self, size: float, shape: tuple[int, ...], rows: float) -> float:
        """What a canonical correlation of `size` is reported as."""
        return size

    def _p_value(self, first: list[int], second: list[int], found: float) -> float:
        return found

    def _variates(
        self, first: list[int], second: list[int]
    ) -> tuple[Floats, Floats, Floats, float]:
        """Weights for each block's uncorrelated residuals, the correlations between the two sets,
        and how many controls that took."""
        weights, n_controls = self._residuals(first + second)
        products = weights.T @ self.correlation.matrix @ weights
        ends = slice(len(first)), slice(len(first), None)
        one, two = (np.linalg.inv(np.linalg.cholesky(products[at, at])).T for at in ends)
        cross = one.T @ products[ends] @ two
        return weights[:, ends[0]] @ one, weights[:, ends[1]] @ two, cross, n_controls

    def _residuals(self, own: list[int]) -> tuple[Floats, float]:
        """Weights for each of these columns given the others of them and the controls."""
        return self.correlation.inverse[:, own], len(self.correlation.matrix) - len(own)

    def _worth(self, first: list[int], second: list[int]) -> float:
        influence = self.correlation.influence
        worth = influence.information() if influence else 1.0
        return float(worth[np.ix_(first, second)].min() if isinstance(worth, np.ndarray) else worth)

    def _agreement(self, left: Floats, right: Floats, cross: Floats, n_free: float) -> Agreement:
        sizes = np.bincount(self._pools)
        sums: Floats
        if len(left) <= _MOST_COLUMNS_AT_ONCE:
            sums = left.T @ self._contributions @ right
        else:
            sums = pooled(self._influence, np.arange(sizes.sum()), self._pools, left, right)
        # What the sums miss of the estimate is shared among the rows.
        sums = sums + sizes[:, None, None] * (cross - sums.sum(axis=0) / sizes.sum())
        flat = sums.reshape(len(sizes), -1)
        terms = flat @ flat.T
        total = terms.sum()
        terms *= 1 if self.plan.dependence.cluster else sizes.sum() / n_free
        chance = terms.trace()
        np.fill_diagonal(terms, 0.0)
        return Agreement(total - chance, terms, chance, cross.size)

    @property
    def _influence(self) -> Influence:
        assert self.correlation.influence is not None
        return self.correlation.influence

    @cached_property
    def _pools(self) -> Integers:
        table, scores = self.correlation.table, scores_of(self.correlation)
        return units_for(table, self.plan.dependence, scores).codes % _MOST_POOLS

    @cached_property
    def _contributions(self) -> Floats:
        same = np.eye(len(self.correlation.matrix))
        return pooled(self._influence, np.arange(len(self._pools)), self._pools, same, same)


@dataclass(frozen=True, eq=False)
class _FewRowsTests(BlockTests):
    """A pair is given every indicator and its own columns' `neighbours` in full, and the other
    columns under a ridge `penalty`, as a pair of numbers is."""

    indicators: list[int]
    neighbours: Mapping[int, list[int]]
    penalty: float

    def _residuals(self, own: list[int]) -> tuple[Floats, float]:
        near = (other for column in own for other in self.neighbours.get(column, ()))
        free = [*own, *sorted({*self.indicators, *near} - {*own})]
        (ridge, damped, lost), size = self._ridge, len(self.correlation.matrix)
        inverse = np.linalg.pinv(damped[np.ix_(free, free)], hermitian=True)
        weights: Floats = np.zeros((size, len(own)))
        weights[free] = inverse[:, : len(own)]
        weights = ridge.projection(weights)
        # Each column less its controls alone, and then given the others exactly.
        weights = weights @ np.linalg.inv(weights[own])
        weights = weights @ np.linalg.inv(weights.T @ self.correlation.matrix @ weights)
        return weights, len(free) - len(own) + lost * (1 - len(free) / size)

    def linked_numbers(self, block: list[int]) -> list[int]:
        """The numbers that a category is plainly linked to, the strongest first."""
        numbers, rows = np.array(list(self.neighbours)), self.correlation.n_samples
        sizes = np.array([np.sum(self._variates(block, [at])[2] ** 2) for at in numbers])
        least = special.chdtri(len(block), _CHANCE_NEIGHBOURS / len(numbers)) / rows
        most = min(np.count_nonzero(sizes > least), int(rows) // _ROWS_PER_CONTROL)
        return list(numbers[np.argsort(-sizes)[:most]])

    @cached_property
    def _ridge(self) -> tuple[Ridge, Floats, float]:
        ridge = Ridge.of(self.correlation.matrix, self.penalty)
        damped = ridge.damped()
        n_free = self.correlation.n_samples - self.correlation.lost_df
        return ridge, damped, ridge.lost_rows(damped, n_free)


def _interval(sizes: Floats, df: int, rows: float, level: float) -> tuple[float, float]:
    """From the root of a noncentral chi-square, which is about normal."""
    statistic = rows * np.sum(sizes**2 / (1 - sizes**2))
    reach = -special.ndtri(level / 2) * np.sqrt(1 + statistic / rows)
    ends = np.maximum(np.sqrt(statistic) + np.array([-reach, reach]), 0) ** 2 - (df - 1)
    # The link may be spread over all components, or lie in the first.
    ends = np.maximum(ends, 0) / [len(sizes), 1]
    low, high = np.sqrt(ends / (ends + rows))
    return low, high


def with_categories(network: Network, plain: Plain, plan: Plan) -> dict[str, Any]:
    """The fields of `network`, which is that of the numbers, with the categories put back."""
    tests = BlockTests(plain.of_nodes, plan, network.settings)
    if plan.controls is Neighbours and plain.of_numbers is not plain.of_nodes:
        tests = _few_rows_tests(plain, plan, network.settings)
    return with_blocks(network, tests, {name: [name] for name in plain.table.nodes})


def with_blocks(
    network: Network, tests: BlockTests, members: Mapping[str, Sequence[str]]
) -> dict[str, Any]:
    """The fields of a network whose nodes have these `members`. Two single numbers keep the edge
    that they have in `network`."""
    whole, settings, nodes = tests.correlation, network.settings, tuple(members)
    pairs, table = Pairs(len(nodes)), whole.table
    columns = [table.positions(table.columns_of(names)) for names in members.values()]
    place = {name: at for at, name in enumerate(network.nodes)}
    single = np.array([place.get(own[0], -1) for own in members.values()])
    is_block = [len(own) > 1 or own[0] in table.indicators for own in members.values()]
    unsigned = tuple(np.flatnonzero(is_block).tolist())
    sources, targets = pairs.ends(np.arange(len(pairs)))
    tested = np.flatnonzero(np.isin(sources, unsigned) | np.isin(targets, unsigned))
    rest = np.delete(np.arange(len(pairs)), tested)
    known = network.pairs.positions(single[sources[rest]], single[targets[rest]])
    ends = list(zip(sources[tested], targets[tested], strict=True))
    found = np.array([tests.between(columns[one], columns[two]) for one, two in ends]).T

    def merged(of_numbers: np.ndarray, of_blocks: np.ndarray | float) -> Floats:
        values = np.empty(len(pairs))
        values[rest], values[tested] = of_numbers[known], of_blocks
        return values

    marginal = whole.matrix[np.ix_(*[[part[0] for part in columns]] * 2)]
    for one, two in ends:
        both, shape = columns[one] + columns[two], (len(columns[one]), len(columns[two]))
        size, _ = first_component(whole.matrix[np.ix_(both, both)], shape[0])
        marginal[one, two] = marginal[two, one] = tests.weight(size, shape, whole.n_samples)
    estimate, p_value = merged(network.estimate, found[0]), found[4]
    fields = {"nodes": nodes, "pairs": pairs, "unsigned": unsigned, "marginal": marginal}
    if (own := network.tests) is None:
        # No estimator selects a category's edges, so they are tested among themselves.
        kept = merged(network.kept, adjust(p_value, "bh") <= settings.level) > 0
        return fields | {"estimate": np.where(kept, estimate, 0.0), "kept": kept}
    p_value = merged(own.p_value, p_value)
    p_adjusted = adjust(p_value, settings.correction)
    kept, absent = (
        p_adjusted <= settings.level,
        merged(own.status == STATUSES.index("absent"), 0) > 0,
    )
    merged_tests = replace(
        own,
        estimate=estimate,
        standard_error=merged(own.standard_error, found[1]),
        ci_low=merged(own.ci_low, found[2]),
        ci_high=merged(own.ci_high, found[3]),
        p_value=p_value,
        p_adjusted=p_adjusted,
        status=np.select([kept, absent], [*map(STATUSES.index, ("present", "absent"))]).astype(
            np.int8
        ),
    )
    return fields | {"estimate": estimate, "kept": kept, "tests": merged_tests}


def _few_rows_tests(plain: Plain, plan: Plan, settings: Settings) -> BlockTests:
    whole, table = plain.of_nodes, plain.of_nodes.table
    names = [name for name in plain.table.nodes if name in table.indicators]
    blocks = [table.positions(table.columns_of([name])) for name in names]
    controls = Neighbours.of(plain.of_numbers, plan.dependence, plan.sandwich)
    assert isinstance(controls, Neighbours)
    places = table.positions(plain.of_numbers.table.variables)
    neighbours: dict[int, list[int]] = {place: [] for place in places}
    for other, own in zip(*controls.weights.nonzero(), strict=True):
        neighbours[places[own]].append(places[other])
    indicators = [column for block in blocks for column in block]
    tests = _FewRowsTests(whole, plan, settings, indicators, neighbours, controls.ridge.penalty)
    if len(blocks) == 1:
        return tests
    return replace(tests, neighbours=neighbours | {b[0]: tests.linked_numbers(b) for b in blocks})


def first_component(covariance: Floats, split: int) -> tuple[float, Floats]:
    """The largest canonical correlation of the columns before `split` with the rest, and each
    column's loading on its own side's variate. The first side's largest is positive."""
    one, two = (np.linalg.cholesky(covariance[at, at]) for at in (slice(split), slice(split, None)))
    cross = np.linalg.solve(two, np.linalg.solve(one, covariance[:split, split:]).T).T
    left, sizes, right = np.linalg.svd(cross, full_matrices=False)
    loadings = np.append(one @ left[:, 0], two @ right[0]) / np.sqrt(covariance.diagonal())
    return float(sizes[0]), loadings * np.sign(loadings[np.abs(loadings[:split]).argmax()])
