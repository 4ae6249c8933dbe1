"""One bootstrap draw: a resample for accuracy, and a case-dropping subsample for stability."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ggm.core.arrays import Flags, Floats, Integers
from ggm.core.errors import InputError
from ggm.core.network import Network
from ggm.inference.units import FEWEST_UNITS, Drawn, Units, units_for
from ggm.models.base import Fit
from ggm.network.communities import find_communities
from ggm.network.flows import FLOWS, flows
from ggm.network.measures import (
    MEASURES,
    Links,
    bridge_membership,
    path_measures,
    predictability,
    weight_sums,
)
from ggm.resample.refit import Failure, Refitter, generator_for

DROP_LEVELS = np.linspace(0.05, 0.75, 10)


@dataclass(frozen=True, eq=False)
class Resample:
    """A refit: `estimate` and `kept` per pair, `measures` as (measures, nodes), and communities."""

    estimate: np.ndarray
    kept: Flags
    measures: Floats
    community: Integers


@dataclass(frozen=True, eq=False, kw_only=True)
class BootstrapJob:
    """All that a worker needs. Called with a draw's number, it returns that draw.

    `node_values` (one row for each of `measures`) and `weights` are the `unit_deviations` of the
    full sample's, and bridges join the full sample's `membership` in every draw.
    """

    resampler: Refitter
    subsampler: Refitter
    units: Units
    seed: int
    measures: tuple[str, ...]
    node_values: Floats
    weights: Floats
    membership: Integers
    rows_are_ample: bool

    @classmethod
    def of(cls, fit: Fit, name: str, nodes: Mapping[str, np.ndarray], seed: int) -> "BootstrapJob":
        """The job for the network `name` of `fit`, whose node measures are `nodes`."""
        network, table = fit.networks[name], fit.table
        table.rows("The bootstrap")
        models = [fit.model.for_draws(fit, repeats_rows=repeats) for repeats in (True, False)]
        units = units_for(table, models[0].dependence, fit.rows)
        if units.count < FEWEST_UNITS:
            raise InputError(
                f"The bootstrap draws {units.description}, and needs at least {FEWEST_UNITS} of "
                f"them, not {units.count}. Run without `--bootstrap`."
            )
        resampler = Refitter.of(table, models[0], name)
        measures = tuple(
            name for name in (*FLOWS, *MEASURES) if not np.isnan(nodes.get(name, np.nan)).any()
        )
        return cls(
            resampler=resampler,
            subsampler=Refitter.of(resampler.table, models[1], name),
            units=units,
            seed=seed,
            measures=measures,
            node_values=unit_deviations(np.array([nodes[name] for name in measures])),
            weights=unit_deviations(network.weights),
            membership=bridge_membership(network.nodes, network.groups, nodes["community"]),
            rows_are_ample=network.rows_are_ample,
        )

    def __call__(self, number: int) -> tuple[Resample | Failure, Floats | Failure]:
        generator = generator_for(self.seed, number)
        dropped = DROP_LEVELS[number % len(DROP_LEVELS)]
        return (
            self._resample(self.units.resample(generator)),
            self._agreement(self.units.subsample(generator, dropped)),
        )

    def _resample(self, drawn: Drawn) -> Resample | Failure:
        network = self.resampler.fit(drawn)
        if isinstance(network, Failure):
            return network
        links = Links.of(network)
        community = find_communities(links, network.settings.seed)
        estimate = network.estimate.astype(np.float32)
        return Resample(estimate, network.kept, self._measure(network, links), community)

    def _agreement(self, drawn: Drawn) -> Floats | Failure:
        """How each measure, and last the edge weights, correlate with the full sample's."""
        network = self.subsampler.fit(drawn)
        if isinstance(network, Failure):
            return network
        of_nodes = np.vecdot(
            unit_deviations(self._measure(network, Links.of(network))), self.node_values
        )
        return np.append(of_nodes, unit_deviations(network.weights) @ self.weights)

    def _measure(self, network: Network, links: Links) -> Floats:
        found = weight_sums(links, self.membership) | flows(network)
        found["predictability"] = predictability(network, links, from_all=self.rows_are_ample)
        if "closeness" in self.measures:
            found |= path_measures(links)
        return np.array([found[name] for name in self.measures])


def unit_deviations(values: Floats) -> Floats:
    """Centred and of length 1 along the last axis, so that inner products are correlations.

    Values that are constant up to rounding, or blank, give zeros.
    """
    centred = values - values.sum(axis=-1, keepdims=True) / values.shape[-1]
    squares = np.vecdot(centred, centred)[..., None]
    varies = squares > 1e-24 * np.vecdot(values, values)[..., None]
    return np.divide(centred, np.sqrt(squares), out=np.zeros(values.shape), where=varies)
