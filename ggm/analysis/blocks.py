"""The network of groups, with what carries each of its edges."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ggm.analysis.combined import GaussianAnalysis, NetworkAnalysis
from ggm.analysis.network import notes_on
from ggm.core.errors import InputError
from ggm.core.settings import Settings
from ggm.core.wording import count
from ggm.data.table import Table
from ggm.models.blocks import BLOCKS, BlockNetwork, fit_block_network


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BlockAnalysis(NetworkAnalysis):
    """Each node is a group of variables. `items` is the network of the variables themselves."""

    items: GaussianAnalysis

    @property
    def fit(self) -> BlockNetwork:
        assert isinstance(self.network, BlockNetwork)
        return self.network

    @cached_property
    def loadings(self) -> pd.DataFrame:
        """For each edge, every variable's correlation with its own group's canonical variate,
        given the other groups. `canonical_correlation` is the variates', with no correction."""
        table, records = self.fit.correlation.table, []
        for source, target in zip(self.edges["source"], self.edges["target"], strict=True):
            size, loadings = self.fit.component(source, target)
            for group in (source, target):
                names = sorted(
                    table.columns_of(self.fit.members[group]), key=lambda n: -abs(loadings[n])
                )
                records += [(source, target, size, group, n, loadings[n]) for n in names]
        columns = ["source", "target", "canonical_correlation", "group", "variable", "loading"]
        return pd.DataFrame(records, columns=columns)

    @cached_property
    def item_edges(self) -> pd.DataFrame:
        """The edges of `items` that run from one node to another, strongest first."""
        node = {name: group for group, names in self.fit.members.items() for name in names}
        edges = self.items.edges
        edges = edges.rename(columns={"source": "source_variable", "target": "target_variable"})
        ends = pd.DataFrame(
            {end: edges[f"{end}_variable"].map(node) for end in ("source", "target")}
        )
        return ends.join(edges)[ends["source"] != ends["target"]].reset_index(drop=True)

    @property
    def advice(self) -> list[str]:
        """None, since that on few edges is worked out for single variables."""
        return []

    def bootstrap(self, *draws: Any, **options: Any) -> NoReturn:
        raise InputError(
            "Resampling overstates canonical correlations anew, so a network of groups has no "
            "bootstrap. Its `edges` have intervals, and its `items` can be resampled."
        )

    def _heading(self) -> str:
        return (
            f"Network of {len(self.variables):,} nodes that hold {len(self.items.variables):,} "
            f"variables, from {count(self.n_samples, 'row')}. Edges are {self.network.method}."
        )

    def contents(self) -> dict[str, Any]:
        own = {"loadings": self.loadings, "item_edges": self.item_edges}
        return super().contents() | own | {"members": dict(self.fit.members)}


def link_groups(table: Table, settings: Settings) -> BlockAnalysis:
    fitted = fit_block_network(table, settings)
    items, network = GaussianAnalysis.of(table, fitted), fitted.networks[BLOCKS]
    nodes = Table(
        variables=network.nodes,
        values=None,
        n_rows=table.n_rows,
        ordinal=np.zeros(len(network.nodes), bool),
        labels=network.labels,
        source=table.source,
    )
    return BlockAnalysis(
        n_samples=network.n_samples,
        settings=network.settings,
        notes=notes_on(table, network),
        source=table.source,
        table=nodes,
        fitted=fitted,
        name=BLOCKS,
        items=items,
    )
