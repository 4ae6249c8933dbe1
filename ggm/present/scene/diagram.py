"""What a picture of a network is made from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ggm.arrays import Floats, Integers, pair_ends
from ggm.network.communities import NO_COMMUNITY
from ggm.network.result import NetworkResult


@dataclass(frozen=True, eq=False, kw_only=True)
class Diagram:
    """Nodes, and edges from strongest to weakest.

    `group` indexes `group_names`, with -1 for none, and `grouping` says what the groups are.
    `rings` is each node's predictability, and `blocks` the two sets of nodes that CCA links.
    """

    names: tuple[str, ...]
    labels: tuple[str, ...]
    first: Integers
    second: Integers
    weight: Floats
    community: Integers
    group: Integers
    group_names: tuple[str, ...]
    grouping: str
    rings: Floats | None = None
    blocks: tuple[list[int], list[int]] | None = None

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def strength(self) -> Floats:
        size = np.abs(self.weight)
        ends = np.concatenate([self.first, self.second])
        return np.bincount(ends, np.tile(size, 2), len(self)).astype(float)


def largest(values: Floats, most: int) -> Integers:
    """The positions of the `most` largest values, largest first."""
    if len(values) > most:
        chosen = np.sort(np.argpartition(values, -most)[-most:])
        return chosen[np.argsort(-values[chosen], kind="stable")]
    return np.argsort(-values, kind="stable")


def strongest_edges(network: NetworkResult, most: int) -> Integers:
    """The positions, among all pairs, of the strongest edges."""
    kept = np.flatnonzero(network.fit.kept)
    return kept[largest(np.abs(network.fit.estimate[kept]), most)]


def network_diagram(network: NetworkResult) -> Diagram:
    """The diagram of a fitted network. Nodes take their colour from groups, or else communities."""
    table, nodes = network.table, network.nodes
    edges = strongest_edges(network, most=max(20_000, 10 * len(table.variables)))
    first, second = pair_ends(edges, len(table.variables))
    community = nodes["community"].to_numpy()
    if table.groups:
        group, levels = pd.factorize(pd.Series([table.groups.get(n) for n in table.variables]))
        group_names, grouping = tuple(map(str, levels)), "Groups"
    else:
        group, group_names = _community_groups(nodes["community"])
        grouping = "Communities"
    blocks = (table.positions(table.x), table.positions(table.y)) if table.x else None
    if blocks is None and table.groups and len(group_names) == 2:
        blocks = (np.flatnonzero(group == 0).tolist(), np.flatnonzero(group == 1).tolist())
    rings = nodes["predictability"].to_numpy(float)
    return Diagram(
        names=table.variables,
        labels=tuple(table.labels.get(name, name) for name in table.variables),
        first=first,
        second=second,
        weight=network.fit.estimate[edges],
        community=community,
        group=group,
        group_names=group_names,
        grouping=grouping,
        rings=np.nan_to_num(rings).clip(0, 1) if np.isfinite(rings).any() else None,
        blocks=blocks,
    )


def _community_groups(community: pd.Series) -> tuple[Integers, tuple[str, ...]]:
    """Communities as groups. A node with no edge has none."""
    group, levels = pd.factorize(community.where(community != NO_COMMUNITY), sort=True)
    return group, tuple(f"Community {level:.0f}" for level in levels)
