"""The Gaussian graphical model: partial correlations, each given all other nodes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ggm.core.arrays import Floats, Integers, to_pairs
from ggm.core.errors import InputError
from ggm.core.network import STATUSES, Network, Pairs
from ggm.core.progress import stage
from ggm.core.settings import Settings
from ggm.data.table import Table
from ggm.estimate.correlation import estimate_correlation, resolve_missing
from ggm.estimate.correlation.base import Correlation, scores_of
from ggm.estimate.methods import estimate_precision, resolve_method, rows_are_ample
from ggm.estimate.precision import Precision, partial_correlations
from ggm.inference.controls.base import AllOthers
from ggm.inference.edges import assess_edges, few_rows_notes
from ggm.inference.plan import Plan, choose_test
from ggm.models.base import Fit, Model

MAIN = "network"


@dataclass(frozen=True, eq=False, kw_only=True)
class GaussianNetwork(Network):
    """A network, with the matrices that it was read from."""

    correlation: Correlation
    precision: Precision

    @property
    def rows_are_ample(self) -> bool:
        return rows_are_ample(self.correlation)

    def explained(self) -> Floats:
        try:
            return 1 - 1 / self.correlation.inverse.diagonal()
        except InputError:  # the lasso can fit a singular matrix, which has no such regression
            return super().explained()

    def regularised(self, positions: Integers) -> Floats | None:
        return None if self.settings.method == "inverse" else self._own_estimate(positions)

    def influence(self, positions: Integers) -> Floats:
        u, v = (self._residuals[:, ends] for ends in self.pairs.ends(positions))
        partial = self._own_estimate(positions)
        return (u * v + partial / 2 * (u**2 + v**2)) / (1 - partial**2)

    def _own_estimate(self, positions: Integers) -> Floats:
        first, second = self.pairs.ends(positions)
        matrix, roots = self.precision.matrix, np.sqrt(self.precision.matrix.diagonal())
        return 0.0 - matrix[first, second] / (roots[first] * roots[second])

    @cached_property
    def _residuals(self) -> Floats:
        residuals = scores_of(self.correlation) @ self.precision.matrix
        return residuals / residuals.std(axis=0)


class GaussianModel(Model):
    """The first fit and every refit come through here."""

    def fit(self, table: Table) -> Fit:
        settings = resolve_missing(table, self.settings)
        with stage("Estimating correlations"):
            correlation = estimate_correlation(table, settings)
        settings = resolve_method(correlation, settings)
        with stage("Estimating the network"):
            precision = estimate_precision(correlation, settings)
        plan, tests, notes = self.plan, None, correlation.notes + precision.notes
        if settings.keep == "selected":
            estimate = to_pairs(partial_correlations(precision.matrix))
            kept = estimate != 0
            if settings.test == "auto":
                settings = replace(settings, test=None)
        else:
            with stage("Testing edges"):
                plan = plan or choose_test(correlation, settings)
                tests = assess_edges(correlation, plan, settings)
            settings, notes = (
                plan.resolving(settings),
                notes + plan.notes + few_rows_notes(correlation),
            )
            estimate, kept = tests.estimate, tests.status == STATUSES.index("present")
        if settings.min_weight:
            kept &= np.abs(estimate) >= settings.min_weight
        network = GaussianNetwork(
            nodes=table.variables,
            pairs=Pairs(len(table.variables)),
            estimate=estimate,
            kept=kept,
            tests=tests,
            n_samples=correlation.n_samples,
            settings=settings,
            method=precision.description,
            papers=precision.papers,
            marginal=correlation.matrix,
            groups=table.groups,
            labels=table.labels,
            notes=notes,
            correlation=correlation,
            precision=precision,
        )
        model = GaussianModel(settings, plan)
        return Fit(model, correlation.table, {MAIN: network}, correlation.scores)

    def for_draws(self, fit: Fit, *, repeats_rows: bool) -> Model:
        network, settings = main_network(fit), self.settings
        plan = self.plan or _dependence_of(network.correlation, settings)
        if settings.keep == "tested":
            # Tested edges are the same under every estimator, so refits take the cheapest.
            method = "inverse" if plan.controls is AllOthers else "shrinkage"
            settings = replace(settings, method=method, penalty="ebic")
        elif repeats_rows and settings.penalty == "cv" and network.precision.penalty is not None:
            # Copies of a row would land in different folds and reward overfitting.
            settings = replace(settings, penalty=network.precision.penalty)
        return GaussianModel(settings, plan)


def main_network(fit: Fit) -> GaussianNetwork:
    network = fit.networks[MAIN]
    assert isinstance(network, GaussianNetwork)
    return network


def try_network(table: Table, settings: Settings) -> None:
    """Go through every step at which a network can be refused, and fit nothing."""
    settings = resolve_missing(table, settings)
    correlation = estimate_correlation(table, settings)
    if settings.keep == "tested":
        choose_test(correlation, resolve_method(correlation, settings))


def _dependence_of(correlation: Correlation, settings: Settings) -> Plan:
    if settings.test == "t" and not correlation.table.cluster:
        return Plan()
    # No test will be run, so the lack of one for this kind of correlation is no obstacle.
    return choose_test(replace(correlation, influence=None), replace(settings, test="auto"))
