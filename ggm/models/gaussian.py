"""The Gaussian graphical model: partial correlations, each given all other nodes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from ggm.core.arrays import Floats, Integers, to_pairs
from ggm.core.errors import InputError
from ggm.core.network import STATUSES, Network, Pairs
from ggm.core.progress import stage
from ggm.core.settings import Settings
from ggm.core.wording import Phrase
from ggm.data.table import Table
from ggm.estimate.adjustment import Adjustment
from ggm.estimate.correlation.base import Correlation, Products, scores_of, unweighted_scores
from ggm.estimate.correlation.controlled import partial_out
from ggm.estimate.correlation.redrawn import Redrawn
from ggm.estimate.methods import estimate_precision, resolve_method, rows_are_ample
from ggm.estimate.precision import Precision, partial_correlations
from ggm.inference.controls.base import AllOthers
from ggm.inference.dependence import Dependence
from ggm.inference.edges import assess_edges, few_rows_notes
from ggm.inference.plan import Plan, choose_test
from ggm.inference.variance.sandwich import Borrowed
from ggm.models.base import Fit, Model, Shortcut
from ggm.models.categories import with_categories
from ggm.models.kinds import suited_plain
from ggm.models.rows import Plain

MAIN = "network"


@dataclass(frozen=True, eq=False, kw_only=True)
class GaussianNetwork(Network):
    """A network, with the rows that it was read from.

    `correlation` and `precision` are of the nodes that are numbers, given everything else.
    """

    plain: Plain
    precision: Precision

    @property
    def correlation(self) -> Correlation:
        return self.plain.of_numbers

    @property
    def rows_are_ample(self) -> bool:
        return rows_are_ample(self.correlation)

    def explained(self) -> Floats:
        whole = self.plain.of_nodes
        try:
            inverse = whole.inverse
        except InputError:  # the lasso can fit a singular matrix, which has no such regression
            return super().explained()
        if not self.unsigned:
            return 1 - 1 / inverse.diagonal()
        # For a category, the mean of its squared canonical correlations with the rest.
        parts = (whole.table.positions(whole.table.columns_of([name])) for name in self.nodes)
        cells = [np.ix_(part, part) for part in parts]
        return 1 - np.array(
            [np.linalg.inv(inverse[at] @ whole.matrix[at]).diagonal().mean() for at in cells]
        )

    def on_all_nodes(self, matrix: Floats, rest: Floats | float = np.nan) -> Floats:
        """A `matrix` of the numbers, with the entries of `rest` for the categories."""
        if not self.unsigned:
            return matrix
        whole, at = (
            np.zeros([len(self.nodes)] * 2) + rest,
            np.delete(np.arange(len(self.nodes)), self.unsigned),
        )
        own = self.correlation.table.positions([self.nodes[node] for node in at])
        whole[np.ix_(at, at)] = matrix[np.ix_(own, own)]
        return whole

    def regularised(self, positions: Integers) -> Floats | None:
        return None if self.settings.method == "inverse" else self._own_estimate(positions)

    def influence(self, positions: Integers) -> Floats:
        u, v = (self._residuals[:, ends] for ends in self.pairs.ends(positions))
        partial = np.nan_to_num(self._own_estimate(positions))
        return (u * v + partial / 2 * (u**2 + v**2)) / (1 - partial**2)

    def _own_estimate(self, positions: Integers) -> Floats:
        first, second = self.pairs.ends(positions)
        matrix = self.on_all_nodes(self.precision.matrix)
        roots = np.sqrt(matrix.diagonal())
        return 0.0 - matrix[first, second] / (roots[first] * roots[second])

    @cached_property
    def _residuals(self) -> Floats:
        whole = self.plain.of_nodes
        # A category's first indicator stands for it.
        firsts = whole.table.positions([whole.table.columns_of([name])[0] for name in self.nodes])
        weights = whole.inverse[:, firsts] if self.unsigned else self.precision.matrix
        residuals = scores_of(whole) @ weights
        return residuals / residuals.std(axis=0)


def gaussian_network(plain: Plain, plan: Plan | None) -> tuple[GaussianNetwork, Plan | None]:
    """Estimate and test the network of plain rows, by `plan` or else by the one that suits them."""
    correlation, table = plain.of_numbers, plain.table
    settings = resolve_method(correlation, plain.settings)
    with stage("Estimating the network"):
        precision = estimate_precision(correlation, settings)
    tests, notes = None, plain.notes + correlation.notes + precision.notes
    if settings.keep == "selected":
        estimate = to_pairs(partial_correlations(precision.matrix))
        kept = estimate != 0
        if settings.test == "auto":
            settings = replace(settings, test=None)
    else:
        with stage("Testing edges"):
            plan = plan or choose_test(correlation, settings)
            tests = assess_edges(correlation, plan, settings)
        notes += plan.notes + few_rows_notes(correlation)
        estimate, kept = tests.estimate, tests.status == STATUSES.index("present")
    network = GaussianNetwork(
        nodes=correlation.table.variables,
        pairs=Pairs(len(correlation.matrix)),
        estimate=estimate,
        kept=kept,
        tests=tests,
        n_samples=correlation.n_samples,
        settings=settings,
        method=precision.description,
        papers=precision.papers,
        steps=plain.steps + (Phrase("done/given", names=table.given),) * bool(table.given),
        marginal=correlation.matrix,
        groups=table.groups,
        labels=table.labels,
        notes=notes,
        plain=plain,
        precision=precision,
    )
    if categories := [name for name in table.nodes if name in correlation.table.indicators]:
        fields = with_categories(network, plain, plan or _dependence_of(correlation, settings))
        steps = (*network.steps, Phrase("done/categories", names=categories))
        network = replace(network, steps=steps, **fields)
    if settings.min_weight:
        network.kept[np.abs(network.estimate) < settings.min_weight] = False
    if tests and plan:
        settings = plan.resolving(settings)
        # A category's test is robust where the numbers' need not be, so t would not repeat it.
        settings = replace(settings, test=plain.settings.test) if categories else settings
        network = replace(network, settings=settings)
    return network, plan


@dataclass(frozen=True, eq=False)
class GaussianModel(Model):
    """The first fit and every refit come through here. `together` is what its steps keep whole."""

    adjustment: Adjustment | None = None
    together: Dependence = field(default_factory=Dependence)

    @property
    def dependence(self) -> Dependence:
        found = super().dependence
        return found if found.cluster or not self.together else self.together

    def fit(self, table: Table) -> Fit:
        return self.of(suited_plain(table, self.settings, self.adjustment), self.plan)

    @classmethod
    def of(cls, plain: Plain, plan: Plan | None) -> Fit:
        """The fit of rows that are already plain."""
        network, plan = gaussian_network(plain, plan)
        model = cls(network.settings, plan, plain.adjustment, plain.drawn_together)
        return Fit(model, plain.table, {MAIN: network}, plain.of_numbers.scores)

    def for_draws(self, fit: Fit, *, repeats_rows: bool, own_errors: bool = False) -> Model:
        network, settings = main_network(fit), self.settings
        plan = self.plan or _dependence_of(network.correlation, settings)
        if network.tests and plan.sandwich and not (own_errors or network.unsigned):
            plan = replace(plan, variance=Borrowed.of(network.tests, network.n_samples))
        if settings.keep == "tested":
            # Tested edges are the same under every estimator, so refits take the cheapest.
            method = "inverse" if plan.controls is AllOthers else "shrinkage"
            settings = replace(settings, method=method, penalty="ebic")
        elif repeats_rows and settings.penalty == "cv" and network.precision.penalty is not None:
            # Copies of a row would land in different folds and reward overfitting.
            settings = replace(settings, penalty=network.precision.penalty)
        return replace(self, settings=settings, plan=plan)

    def shortcut(self, table: Table) -> Shortcut | None:
        if table.values is None or self.adjustment is None:
            return None
        plain = suited_plain(table, self.settings, self.adjustment)
        joint = plain.correlation.whole or plain.correlation
        # Pearson's correlation of complete rows is as quick to find again.
        if self.settings.correlation == "pearson" and isinstance(joint.influence, Products):
            return None
        return partial(self._stepped, plain, Redrawn(joint))

    def _stepped(
        self, plain: Plain, joint: Redrawn, rows: Integers, take: Callable[[Table], Table]
    ) -> Fit | None:
        if (found := joint.at(rows, take(joint.full.table))) is None:
            return None
        table = found.table if joint.full.table is plain.table else take(plain.table)
        found = partial_out(found, range(len(plain.correlation.matrix), len(found.matrix)))
        found = replace(found, filtered=True) if plain.correlation.filtered else found
        return self.of(replace(plain, table=table, correlation=found), self.plan)

    def for_pooling(self, fit: Fit) -> Fit:
        plain = main_network(fit).plain
        table, whole = plain.table, plain.of_nodes
        scores = unweighted_scores(whole)
        if not (plain.steps or table.given or table.categories or table.time):
            return replace(fit, scores=scores)
        # Each group has its own slopes, means and trend, so the rows go in without them.
        table = replace(table.without(table.given), subject=None, time=None, weights=None)
        values, categories = table.rows("Comparing groups").copy(), {}
        for column, name in zip(values.T, table.variables, strict=True):
            if name in whole.table.indicators:
                categories[name] = table.categories[name]
            else:
                column += scores[:, whole.table.variables.index(name)] - column
        table = replace(table, values=values, categories=categories)
        settings = replace(self.settings, correlation="student" if whole.unweighted else "pearson")
        return Fit(GaussianModel(settings, self.plan, Adjustment()), table, fit.networks, values)


def main_network(fit: Fit) -> GaussianNetwork:
    network = fit.networks[MAIN]
    assert isinstance(network, GaussianNetwork)
    return network


def try_network(table: Table, settings: Settings) -> None:
    """Go through every step at which a network can be refused, and fit nothing."""
    plain = suited_plain(table, settings)
    if settings.keep == "tested":
        choose_test(plain.of_numbers, resolve_method(plain.of_numbers, plain.settings))


def _dependence_of(correlation: Correlation, settings: Settings) -> Plan:
    if settings.test == "t" and not correlation.table.cluster:
        return Plan()
    # No test will be run, so the lack of one for this kind of correlation is no obstacle.
    return choose_test(replace(correlation, influence=None), replace(settings, test="auto"))
