"""The labelled result of any one network."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from ggm.analysis.result import EDGES_IN_SUMMARY, Result, correction_words
from ggm.core.arrays import Floats, Integers, largest
from ggm.core.network import STATUSES, Network
from ggm.core.notes import Note
from ggm.core.wording import Phrase, count, spelt
from ggm.data.blanks import blanks_notes
from ggm.data.table import Table
from ggm.models.base import Fit
from ggm.models.between import BETWEEN
from ggm.models.gaussian import MAIN
from ggm.models.rows import varying_within
from ggm.network.candidates import advice, find_candidates
from ggm.network.nodes import node_basis, node_notes, node_table
from ggm.shortcuts import Resamplable

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NetworkResult(Result, Resamplable):
    """The network called `name` in `fitted`, a fit of `table`. Tables are built when read."""

    command = "network"

    table: Table
    fitted: Fit
    name: str

    @classmethod
    def of(cls, table: Table, fitted: Fit, name: str = MAIN) -> Self:
        """Label one network of a fit, and gather the notes of every step."""
        network = fitted.networks[name]
        return cls(
            n_samples=network.n_samples,
            settings=network.settings,
            notes=(*notes_on(table, network), *node_notes(network)),
            source=table.source,
            table=table,
            fitted=fitted,
            name=name,
        )

    @property
    def network(self) -> Network:
        return self.fitted.networks[self.name]

    @property
    def variables(self) -> list[str]:
        return list(self.network.nodes)

    @property
    def test_description(self) -> str:
        """Which test was used and why, in words fit for a paper."""
        return str(self.network.tests.description if self.network.tests else Phrase("tested/not"))

    @property
    def tests_apart(self) -> bool:
        """Whether the edges are estimated by their tests, and not by `network.method`."""
        return False

    @property
    def detectable(self) -> float | None:
        """The smallest partial correlation that this sample would find with 80% power."""
        return self.network.tests.detectable if self.network.tests else None

    @property
    def status_counts(self) -> dict[str, int] | None:
        """How many pairs are present, absent and undecided."""
        if (tests := self.network.tests) is None:
            return None
        return {name: int((tests.status == code).sum()) for code, name in enumerate(STATUSES)}

    @cached_property
    def p_values(self) -> pd.DataFrame:
        return self._square(self.network.pairs.to_matrix(self._tested("p_value"), np.nan))

    @cached_property
    def p_adjusted(self) -> pd.DataFrame:
        return self._square(self.network.pairs.to_matrix(self._tested("p_adjusted"), np.nan))

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The pairs that were kept, strongest first."""
        return self.pairs_at(self.strongest_edges(self.network.n_edges))

    def strongest_edges(self, most: int) -> Integers:
        """The positions, among all pairs, of the strongest edges."""
        kept = np.flatnonzero(self.network.kept)
        return kept[largest(np.abs(self.network.estimate[kept]), most)]

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """The pairs that came closest to passing. They are not edges.

        `false_share` is the share of false edges to expect if a pair and those above it were.
        """
        positions, shares = self.candidate_pairs
        return self.pairs_at(positions).assign(false_share=shares)

    @cached_property
    def candidate_pairs(self) -> tuple[Integers, Floats]:
        """The positions of `candidates` among all pairs, and their false shares."""
        return find_candidates(self.network)

    @property
    def advice(self) -> list[str]:
        """Why there are few edges or none, and what would give more."""
        return [spelt(str(phrase)) for phrase in advice(self.network)]

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Every pair, kept or not."""
        return self.pairs_at(np.arange(len(self.network.pairs)))

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """Node measures, indexed by variable."""
        return node_table(self.network)

    @cached_property
    def graph(self) -> "nx.Graph":
        """Every variable as a node, and each edge with its signed `weight`."""
        import networkx as nx

        graph = nx.DiGraph() if self.network.pairs.directed else nx.Graph()
        graph.add_nodes_from(self.variables)
        nx.set_node_attributes(graph, dict(self.network.groups), "group")
        nx.set_node_attributes(graph, dict(self.network.labels), "label")
        edges = self.edges.rename(columns={self.network.quantity: "weight"})
        records = edges.dropna(axis="columns", how="all").to_dict("records")
        graph.add_edges_from((edge.pop("source"), edge.pop("target"), edge) for edge in records)
        return graph

    def pairs_at(self, positions: Integers) -> pd.DataFrame:
        """The rows of `pairs` at `positions`, without building the rest."""
        network, names = self.network, np.array(self.variables, dtype=object)
        first, second = network.pairs.ends(positions)
        columns = {
            "source": names[first],
            "target": names[second],
            network.quantity: network.estimate[positions],
        }
        for name in ("ci_low", "ci_high", "p_value", "p_adjusted"):
            columns[name] = self._tested(name)[positions]
        if network.tests is None:
            return pd.DataFrame({**columns, "status": "untested"})
        columns["status"] = np.array(STATUSES, dtype=object)[network.tests.status[positions]]
        if (regularised := network.regularised(positions)) is not None:
            columns["regularised"] = regularised
        return pd.DataFrame(columns)

    def summary(self) -> str:
        return "\n".join(
            [
                self._heading(),
                f"Based on {self.correlation_words()}.",
                *map(str, self.network.steps),
                *self._findings(),
                str(node_basis(self.network)),
                *self._strongest(),
                *self._candidates(),
                *self.advice,
            ]
        )

    def contents(self) -> dict[str, Any]:
        names = (
            "variables",
            "test_description",
            "status_counts",
            "detectable",
            "edges",
            "candidates",
            "nodes",
        )
        matrices = {name: getattr(self, name).to_numpy() for name in ("p_values", "p_adjusted")}
        return {name: getattr(self, name) for name in names} | matrices

    def _heading(self) -> str:
        how, rows = f"estimated by {self.network.method}", count(self.n_samples, "row")
        if self.tests_apart:
            selected = self.settings.test == "neighbours"
            given = "its selected neighbours" if selected else "all other variables"
            how = f"found by testing each pair given {given}.\nThe precision matrix was {how}"
        rows += " (one for each subject)" * (self.name == BETWEEN)
        return f"Network of {len(self.variables):,} variables from {rows}, {how}."

    def _findings(self) -> list[str]:
        settings, counts = self.settings, self.status_counts
        found = (
            f"{count(self.network.n_edges, 'edge')} among {count(len(self.network.pairs), 'pair')}"
        )
        if settings.min_weight:
            found += f" with a size of at least {settings.min_weight:g}"
        if counts is None:
            return [f"{found}, selected but not tested: no error rate applies."]
        detectable = "none" if self.detectable == 1 else f"{self.detectable:.2g}"
        return [
            f"{found} {correction_words(settings)}.",
            f"Pairs: {counts['present']:,} present, {counts['absent']:,} absent "
            f"(within ±{settings.negligible:g}), {counts['undecided']:,} undecided.",
            f"Smallest edge detectable with 80% power: {detectable}.",
            self.test_description,
        ]

    def _strongest(self) -> list[str]:
        # Loops are nearly always the strongest, and would leave no room for the arrows.
        edges = self.strongest_edges(EDGES_IN_SUMMARY + len(self.variables))
        edges = edges[np.not_equal(*self.network.pairs.ends(edges))]
        lines = self._pair_lines(edges[:EDGES_IN_SUMMARY])
        heading = f"Strongest edges{', loops aside' * self.network.pairs.directed}:"
        return [heading, *lines] if lines else []

    def _candidates(self) -> list[str]:
        positions, shares = self.candidate_pairs
        shown = positions[: self.settings.top or EDGES_IN_SUMMARY]
        rows = zip(self._pair_lines(shown), shares, strict=False)
        lines = [f"{line}  {share:4.0%}" for line, share in rows]
        heading = "Candidates, which did not pass, and the share of false edges if they had:"
        return [heading, *lines] if lines else []

    def _pair_lines(self, positions: Integers) -> list[str]:
        table = self.pairs_at(positions).rename(columns={self.network.quantity: "weight"})
        pairs, joint = list(table.itertuples()), "->" if self.network.pairs.directed else "-"
        names = [f"{pair.source} {joint} {pair.target}" for pair in pairs]
        width, lines = max(map(len, names), default=0), []
        for name, pair, signed in zip(names, pairs, self.network.has_sign(positions), strict=True):
            form = "+.3f" if signed else " .3f"
            interval = f"  [{pair.ci_low:{form}}, {pair.ci_high:{form}}]" * bool(self.network.tests)
            lines.append(f"  {name:<{width}}  {pair.weight:{form}}{interval}")
        return lines

    def _square(self, matrix: Floats) -> pd.DataFrame:
        return pd.DataFrame(matrix, index=self.variables, columns=self.variables, copy=False)

    def _tested(self, name: str) -> Floats:
        if self.network.tests is None:
            return np.broadcast_to(np.nan, self.network.kept.shape)
        column: Floats = getattr(self.network.tests, name)
        return column


def notes_on(table: Table, network: Network) -> tuple[Note, ...]:
    """The notes of every step from `table`, which may have more rows than were used."""
    # A missed occasion is no row with blanks, though it may hold what never varies.
    seen = varying_within(table)[0] if network.settings.subject not in (None, "none") else table
    return (*table.notes, *blanks_notes(seen, network.settings.missing), *network.notes)
