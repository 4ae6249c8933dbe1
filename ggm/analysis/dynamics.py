"""The networks of repeated measures: temporal, contemporaneous and between subjects."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from ggm.analysis.combined import GaussianAnalysis, NetworkAnalysis
from ggm.analysis.result import Result
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import Phrase, count, option, some
from ggm.data.request import leaving_out
from ggm.data.table import Table
from ggm.estimate.correlation import KINDS
from ggm.inference.corrections import adjust
from ggm.models.between import BETWEEN
from ggm.models.dynamics.between import between_subjects
from ggm.models.dynamics.design import margins, node_values
from ggm.models.dynamics.model import CONTEMPORANEOUS, TEMPORAL, DynamicsModel
from ggm.models.dynamics.temporal import TemporalNetwork
from ggm.models.rows import varying_within

if TYPE_CHECKING:
    import networkx as nx

TITLES = {TEMPORAL: "Temporal", CONTEMPORANEOUS: "Contemporaneous", BETWEEN: "Between subjects"}


class TemporalAnalysis(NetworkAnalysis):
    """Lagged effects: each `source` at one occasion predicts its `target` at the next."""

    command = "dynamics"

    @property
    def fit(self) -> TemporalNetwork:
        assert isinstance(self.network, TemporalNetwork)
        return self.network

    @property
    def networks(self) -> dict[str, NetworkAnalysis]:
        return {TEMPORAL: self}

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Every standardised effect, from its row to its column, with no threshold."""
        return self._square(self.network.pairs.to_matrix(self.network.estimate))

    @cached_property
    def differences(self) -> pd.DataFrame | None:
        """For every effect, its standard deviation among subjects, and whether they clearly differ.

        There is none for few subjects, or for very short series.
        """
        if (found := self.fit.differences) is None:
            return None
        adjusted = adjust(found.p_value.ravel(), self.settings.correction)
        table = self.pairs[["source", "target", "effect"]].assign(
            sd=np.sqrt(found.variance.ravel().clip(0)),
            p_value=found.p_value.ravel(),
            p_adjusted=adjusted,
            differs=adjusted <= self.settings.level,
        )
        return table.sort_values("p_value", kind="stable", ignore_index=True)

    @property
    def verdict_on_differences(self) -> str:
        if (table := self.differences) is None:
            return ""
        clear = table[table["differs"]]
        names = (clear["source"] + " → " + clear["target"]).tolist()
        if not names:
            return "Subjects do not clearly differ in any effect."
        return f"Subjects clearly differ in {count(len(names), 'effect')}: {some(names)}."

    def correlation_words(self) -> str:
        return KINDS[margins(self.settings.correlation)].title

    def _findings(self) -> list[str]:
        return [*super()._findings(), *filter(None, [self.verdict_on_differences])]

    def _parts(self) -> dict[str, Any]:
        differences = {} if self.differences is None else {"differences": self.differences}
        return {"effects": self.effects.to_numpy(), **differences, **super()._parts()}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DynamicsResult(Result):
    """Up to three networks of the same variables, from `n_samples` occasions.

    `n_pairs` counts the pairs of consecutive occasions that were used, and `n_subjects` those who
    gave any. Unless the result `separates` within from between, it is a cross-lagged panel network.
    """

    command = "dynamics"

    temporal: TemporalAnalysis
    contemporaneous: NetworkAnalysis
    between: NetworkAnalysis | None

    @property
    def n_pairs(self) -> int:
        return int(self.temporal.n_samples)

    @property
    def n_subjects(self) -> int:
        return self.temporal.fit.n_subjects

    @property
    def separates(self) -> bool:
        return self.temporal.fit.within

    @property
    def variables(self) -> list[str]:
        return self.temporal.variables

    @property
    def networks(self) -> dict[str, NetworkAnalysis]:
        """Those of the three that there are, by name."""
        return {name: found for name in TITLES if (found := getattr(self, name))}

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The edges of all the networks. `weight` is the effect or the partial correlation."""
        tables = {
            name: part.edges.rename(columns={part.network.quantity: "weight"})
            for name, part in self.networks.items()
        }
        return pd.concat(tables, names=["network"]).reset_index(level=0).reset_index(drop=True)

    @property
    def nodes(self) -> pd.DataFrame:
        """The node measures of the temporal network."""
        return self.temporal.nodes

    @property
    def graph(self) -> "nx.Graph":
        """The temporal network, as a `DiGraph`."""
        return self.temporal.graph

    def bootstrap(
        self,
        draws: int = 1000,
        *,
        seed: int | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Self:
        """This result with a `stability` on each network, from resamples of subjects or, where
        those are few, of stretches of occasions."""
        parts: dict[str, Any] = {
            name: part.with_stability(
                part.bootstrap(draws, seed=seed, jobs=jobs, scheduler=scheduler)
            )
            for name, part in self.networks.items()
        }
        used = parts[TEMPORAL].stability.settings
        settings = replace(self.settings, bootstrap=used.bootstrap, seed=used.seed)
        notes = (_in(name, note) for name, part in parts.items() for note in part.stability.notes)
        return replace(self, settings=settings, **parts).noting(*notes)

    def summary(self) -> str:
        parts = (f"{TITLES[name]}\n{part.summary()}" for name, part in self.networks.items())
        return "\n\n".join([sample_sentence(self.temporal), *parts])

    def contents(self) -> dict[str, Any]:
        names = ("variables", "n_subjects", "n_pairs", "separates", "edges")
        return {name: getattr(self, name) for name in names} | self.networks


def sample_sentence(temporal: TemporalAnalysis) -> str:
    fit, occasions = temporal.fit, temporal.table.n_rows
    return (
        f"There are {count(occasions, 'occasion')} of {len(fit.nodes):,} variables, with "
        f"{count(fit.n_samples, 'pair')} of consecutive occasions from "
        f"{count(fit.n_subjects, 'subject')}."
    )


def fit_over_time(table: Table, settings: Settings) -> DynamicsResult:
    table.rows("A network over time")
    varying = varying_within(table)[0].nodes
    notes = table.notes
    if stable := [name for name in table.nodes if name not in varying]:
        remedy = option("given", [*table.given, *stable])
        notes += (Note("stable", stable, remedy=remedy),)
        source = leaving_out(table.source, stable, Phrase("why/stable"), remedy)
        table = replace(table.without(stable), source=source)
    table = replace(table, notes=notes)
    # A missed beep may still have a covariate, or something that never varies.
    if (missed := np.isnan(node_values(table)).all(axis=1)).any():
        table = table.take(np.flatnonzero(~missed))
    fit = DynamicsModel(settings).fit(table)
    temporal = TemporalAnalysis.of(table, fit, TEMPORAL)
    bare = replace(table, notes=())
    contemporaneous = GaussianAnalysis.of(bare, fit, CONTEMPORANEOUS)
    notes, between = temporal.notes, None
    notes += tuple(_in(CONTEMPORANEOUS, note) for note in contemporaneous.network.notes)
    if temporal.fit.within and temporal.fit.n_subjects > 1:
        if isinstance(found := between_subjects(fit), Note):
            notes += (found,)
        else:
            between = GaussianAnalysis.of(bare, found, BETWEEN)
            notes += tuple(_in(BETWEEN, note) for note in between.network.notes)
    return DynamicsResult(
        n_samples=table.n_rows,
        settings=temporal.settings,
        notes=notes,
        source=table.source,
        temporal=temporal,
        contemporaneous=contemporaneous,
        between=between,
    )


def _in(name: str, note: Note) -> Note:
    return Note("in_network", note.columns, serious=note.serious, name=TITLES[name], note=note)
