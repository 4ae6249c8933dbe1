"""Bootstrap a network: the accuracy of its edges and the stability of its measures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ggm.analysis.network import NetworkResult
from ggm.analysis.result import MOST_EXPORTED_PAIRS, Result
from ggm.core.arrays import Floats, Integers
from ggm.core.commands import make_settings
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import count, name_list, suggestion
from ggm.inference.units import Units
from ggm.resample.draws import BootstrapJob
from ggm.resample.refit import failure_notes
from ggm.resample.stability import (
    LOWEST_INTERPRETABLE,
    case_dropping_table,
    cs_coefficients,
    difference_table,
    unstable_measures,
)
from ggm.resample.tally import BootstrapTally, percentile_interval
from ggm.resample.workers import run_draws

# The difference tables compare every two of this many of the strongest edges, or highest nodes.
MOST_COMPARED = 50
_FEW_UNITS = 20
# With fewer, a drop level has under 20 draws, and "more than 95%" can only mean all of them.
_FEW_DRAWS = 200
_FEW_ROWS_PER_VARIABLE = 5


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BootstrapResult(Result):
    """The accuracy and stability of the result `of`, from `n_draws` resamples and as many
    subsamples.

    `resampled` says what was drawn, `measures` names the node measures that were followed, and
    intervals leave out the share `tail` of the draws at each end.
    """

    command = "network"

    of: NetworkResult
    n_draws: int
    resampled: str
    measures: tuple[str, ...]
    tail: float
    tally: BootstrapTally

    @property
    def n_failed(self) -> int:
        """How many fits failed, among resamples and subsamples together."""
        return self.tally.failed_resamples.total() + self.tally.failed_subsamples.total()

    @property
    def penalised(self) -> bool:
        """Whether the intervals are of selected or shrunken weights, and so are not tests."""
        return self.of.network.tests is None

    @property
    def interval_description(self) -> str:
        """What the intervals are, in words fit for a paper."""
        start = f"{100 * (1 - self.settings.level):g}% bootstrap intervals"
        if not self.penalised:
            quantity = self.of.network.quantity.replace("_", " ")
            return f"{start} of the {quantity}s, before any threshold."
        return (
            f"{start} of the estimator's own weights. They show how much a weight varies, and are "
            "not tests: whether one holds zero says nothing about significance."
        )

    @cached_property
    def edges(self) -> pd.DataFrame:
        """Every pair: its estimate, its interval, and the share of resamples that kept it."""
        return self.edges_at(np.arange(len(self.of.network.kept)))

    def edges_at(self, positions: Integers) -> pd.DataFrame:
        """The rows of `edges` at `positions`, without building the rest."""
        network, names = self.of.network, np.array(self.of.variables, dtype=object)
        first, second = network.pairs.ends(positions)
        return pd.DataFrame(
            {
                "source": names[first],
                "target": names[second],
                network.quantity: network.estimate[positions],
                "mean": self.tally.pairs.mean[positions],
                "ci_low": self._intervals[0, positions],
                "ci_high": self._intervals[1, positions],
                "inclusion": self.tally.pairs.inclusion[positions],
                "kept": network.kept[positions],
            }
        )

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """Each node's `community`, and the share of resamples in which it stayed there."""
        stability = self.tally.times_stayed / self.tally.pairs.count
        return self.of.nodes[["community"]].assign(community_stability=stability)

    @cached_property
    def node_ranges(self) -> pd.DataFrame:
        """How each node's measures vary over resamples. The ranges are not confidence intervals."""
        tables = []
        for index, measure in enumerate(self.measures):
            draws = self.tally.node_draws[:, index]
            low, high = percentile_interval(draws, self.tail)
            columns = {
                "measure": measure,
                "variable": self.of.variables,
                "value": self.of.nodes[measure].to_numpy(),
                "mean": draws.mean(axis=0, dtype=float),
            }
            tables.append(pd.DataFrame({**columns, "low": low, "high": high}))
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def case_dropping(self) -> pd.DataFrame:
        """For each measure and share `dropped`, how subsamples correlate with the full sample."""
        return case_dropping_table(self.tally.agreement, (*self.measures, "edge_weight"))

    @cached_property
    def cs_coefficients(self) -> dict[str, float]:
        """The share of cases that each measure can lose. Below 0.25, do not interpret it."""
        return cs_coefficients(self.case_dropping)

    @cached_property
    def edge_differences(self) -> pd.DataFrame:
        """Every two of the strongest edges. `differs` is not corrected for their number."""
        n_edges = self.of.network.n_edges
        return self._compare_edges(np.arange(min(n_edges, MOST_COMPARED)))

    @cached_property
    def node_differences(self) -> pd.DataFrame:
        """Every two of the highest nodes on each measure, likewise."""
        tables = []
        for measure in self.measures:
            highest = np.argsort(-self.of.nodes[measure].to_numpy(), kind="stable")
            tables.append(self._compare_nodes(highest[:MOST_COMPARED], measure))
        return pd.concat(tables, ignore_index=True)

    def edge_difference(self, first: Sequence[str], second: Sequence[str]) -> pd.Series:
        """Compare two pairs, each given as the names of its two variables."""
        columns = [self._stored_column(pair) for pair in (first, second)]
        return self._compare_edges(np.array(columns)).iloc[0].rename(None)

    def node_difference(self, first: str, second: str, measure: str = "strength") -> pd.Series:
        """Compare two nodes on one measure."""
        if measure not in self.measures:
            raise InputError(f"{measure!r} is not a measure. Use {name_list(self.measures)}.")
        nodes = np.array([self._position(first), self._position(second)])
        return self._compare_nodes(nodes, measure).iloc[0].rename(None)

    def summary(self) -> str:
        failed = f"; {count(self.n_failed, 'fit')} failed" if self.n_failed else ""
        lines = [
            f"Bootstrap: {count(self.n_draws, 'resample')} of {self.resampled}, and as many "
            f"case-dropping subsamples{failed}.",
            self.interval_description,
        ]
        inclusion = self.tally.pairs.inclusion[self.of.network.kept]
        if len(inclusion):
            lines.append(
                f"Kept in at least 90% of resamples: {np.count_nonzero(inclusion >= 0.9):,} of "
                f"{count(len(inclusion), 'edge')}."
            )
        lines.append("CS coefficients:")
        width = max(map(len, self.cs_coefficients))
        for name, value in self.cs_coefficients.items():
            verdict = "  do not interpret" if value < LOWEST_INTERPRETABLE else ""
            lines.append(f"  {name.replace('_', ' '):<{width}}  {value:.2f}{verdict}")
        return "\n".join(lines)

    def contents(self) -> dict[str, Any]:
        listed = self.of.network.kept | (self.tally.pairs.inclusion > 0)
        small = len(listed) <= MOST_EXPORTED_PAIRS
        return {
            "n_draws": self.n_draws,
            "n_failed": self.n_failed,
            "resampled": self.resampled,
            "interval_description": self.interval_description,
            "cs_coefficients": self.cs_coefficients,
            "edges": self.edges if small else self.edges_at(np.flatnonzero(listed)),
            "nodes": self.nodes,
            "node_ranges": self.node_ranges,
            "case_dropping": self.case_dropping,
            "edge_differences": self.edge_differences,
            "node_differences": self.node_differences,
        }

    @cached_property
    def _intervals(self) -> Floats:
        return self.tally.pairs.interval(self.tail)

    def _compare_edges(self, columns: Integers) -> pd.DataFrame:
        pairs, names = self.tally.pairs, self.of.variables
        positions = pairs.stored[columns]
        ends = zip(*self.of.network.pairs.ends(positions), strict=True)
        joint = "→" if self.of.network.pairs.directed else "–"
        labels = [f"{names[source]} {joint} {names[target]}" for source, target in ends]
        values = self.of.network.estimate[positions]
        return difference_table(labels, values, pairs.draws[:, columns], self.tail)

    def _compare_nodes(self, nodes: Integers, measure: str) -> pd.DataFrame:
        values = self.of.nodes[measure].iloc[nodes]
        draws = self.tally.node_draws[:, self.measures.index(measure), nodes]
        table = difference_table(list(values.index), values.to_numpy(), draws, self.tail)
        table.insert(0, "measure", measure)
        return table

    def _position(self, name: str) -> int:
        names = self.of.variables
        if name not in names:
            raise InputError(f"The network has no variable {name!r}.{suggestion(str(name), names)}")
        return names.index(name)

    def _stored_column(self, pair: Sequence[str]) -> int:
        has_loops = self.of.network.pairs.directed
        if isinstance(pair, str) or len(pair) != 2 or (pair[0] == pair[1] and not has_loops):
            raise InputError(f"Give an edge as two variables, such as ('a', 'b'), not {pair!r}.")
        stored, ends = self.tally.pairs.stored, np.array([self._position(name) for name in pair])
        found = np.flatnonzero(stored == self.of.network.pairs.positions(*ends))
        if not len(found):
            raise InputError(
                f"Draws are held only for the {len(stored):,} strongest pairs, and "
                f"{name_list(pair)} are not among them. Fewer draws leave room for more pairs."
            )
        return int(found[0])


def bootstrap_network(
    network: NetworkResult,
    draws: int | None,
    *,
    seed: int | None,
    jobs: int | None,
    scheduler: str | None,
) -> BootstrapResult:
    """Refit `network` on `draws` resamples and as many case-dropping subsamples.

    An argument that is None is taken from the network's settings.
    """
    settings = _settings(network, bootstrap=draws, seed=seed, jobs=jobs, scheduler=scheduler)
    nodes = {name: column.to_numpy() for name, column in network.nodes.items()}
    job = BootstrapJob.of(network.fitted, network.name, nodes, settings.seed)
    tally = BootstrapTally(
        network.network, nodes["community"], len(job.measures), settings.bootstrap
    )
    run_draws(job, settings.bootstrap, tally.add, settings, "Bootstrapping")
    if not tally.pairs.count:
        raise InputError(
            "No resample could be fitted. A resample holds only about 63% of the distinct rows, "
            "which may be too few for this model: try `--method glasso` `--keep selected`, or "
            f"fewer columns. The most common cause: {tally.failed_resamples.most_common(1)[0][0]}"
        )
    result = BootstrapResult(
        n_samples=network.n_samples,
        settings=settings,
        notes=(),
        source=network.source,
        of=network,
        n_draws=settings.bootstrap,
        resampled=job.units.description,
        measures=job.measures,
        tail=_tail(settings.level, job.units.count),
        tally=tally,
    )
    return result.noting(*_notes(result, job.units))


def _settings(network: NetworkResult, **given: object) -> Settings:
    options = {name: network.settings[name] if v is None else v for name, v in given.items()}
    checked = make_settings("network", options | ({"jobs": 1} if options["scheduler"] else {}))
    if not checked.bootstrap:
        raise InputError("A bootstrap needs at least one draw. 1,000 is usual.")
    return replace(network.settings, **{name: checked[name] for name in options})


def _tail(level: float, n_units: int) -> float:
    # The expanded percentile interval (Hesterberg 2015). The plain one is too narrow when units
    # are few, just as a z interval is beside a t interval.
    reach = special.stdtrit(n_units - 1, level / 2) * np.sqrt(n_units / (n_units - 1))
    return float(special.ndtr(reach))


def _notes(result: BootstrapResult, units: Units) -> Iterator[Note]:
    tally, draws = result.tally, result.n_draws
    if unstable := [name.replace("_", " ") for name in unstable_measures(result.cs_coefficients)]:
        yield Note("unstable_measures", serious=True, measures=unstable, least=LOWEST_INTERPRETABLE)
    yield from failure_notes(tally.failed_resamples, draws, "resamples")
    yield from failure_notes(tally.failed_subsamples, draws, "subsamples")
    if draws < _FEW_DRAWS:
        yield Note("few_draws", draws=draws)
    if units.count < _FEW_UNITS:
        yield Note("few_units", serious=True, units=count(units.count, units.noun))
    if result.n_samples < _FEW_ROWS_PER_VARIABLE * len(result.of.variables):
        yield Note("few_rows_to_resample", rows=_FEW_ROWS_PER_VARIABLE)
    if not tally.pairs.stores_all:
        yield Note("approximate_intervals", pairs=len(tally.pairs.stored))
