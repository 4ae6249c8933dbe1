"""What a picture of a network is made from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ggm.analysis.network import NetworkResult
from ggm.core.arrays import Flags, Floats, Integers, largest
from ggm.core.network import Pairs
from ggm.network.communities import NO_COMMUNITY

MOST_CANDIDATES = 200
_OF_LINES = ("first", "second", "weight", "doubtful")


@dataclass(frozen=True, eq=False, kw_only=True)
class Diagram:
    """Nodes, and edges from strongest to weakest. A `directed` edge runs from `first` to `second`.

    Lines that are `doubtful` come last, and are candidates, not edges. No edge of an `unsigned`
    node has a sign.

    `group` indexes `group_names`, with -1 for none, and `grouping` says what the groups are.
    `rings` is each node's predictability, and `blocks` the two sets of nodes that CCA links.
    `pairs` is the order in which the network lists its pairs.
    """

    names: tuple[str, ...]
    labels: tuple[str, ...]
    first: Integers
    second: Integers
    weight: Floats
    doubtful: Flags
    community: Integers
    group: Integers
    group_names: tuple[str, ...]
    grouping: str
    rings: Floats | None = None
    blocks: tuple[list[int], list[int]] | None = None
    unsigned: tuple[int, ...] = ()
    pairs: Pairs

    def __len__(self) -> int:
        return len(self.names)

    @property
    def directed(self) -> bool:
        return self.pairs.directed

    @property
    def signed(self) -> bool:
        """Whether any pair has a sign."""
        return len(self) - len(self.unsigned) > (not self.directed)

    @cached_property
    def has_sign(self) -> Flags:
        return ~np.isin(self.first, self.unsigned) & ~np.isin(self.second, self.unsigned)

    @cached_property
    def strength(self) -> Floats:
        size = np.abs(self.weight)
        ends = np.concatenate([self.first, self.second])
        return np.bincount(ends, np.tile(size, 2), len(self)).astype(float)

    def with_weights(self, weights: Floats, most: int) -> "Diagram":
        """The same nodes with the `most` strongest of other `weights`, one for each pair."""
        kept = np.flatnonzero(weights)
        kept = kept[largest(np.abs(weights[kept]), most)]
        first, second = self.pairs.ends(kept)
        doubtful = np.zeros(len(kept), bool)
        return replace(self, first=first, second=second, weight=weights[kept], doubtful=doubtful)

    def with_candidates(self, weights: Floats, most: int) -> "Diagram":
        """These lines, and the `most` strongest of other `weights` as doubtful ones."""
        other = self.with_weights(weights, most)
        other = replace(other, doubtful=~other.doubtful)
        lines: dict[str, Any] = {
            n: np.append(getattr(self, n), getattr(other, n)) for n in _OF_LINES
        }
        return replace(self, **lines)

    def without_loops(self) -> "Diagram":
        apart = self.first != self.second
        return replace(self, **{name: getattr(self, name)[apart] for name in _OF_LINES})


def shared_diagram(result: NetworkResult, sizes: Floats, most: int) -> Diagram:
    """The nodes of `result`, to be placed by `sizes` and to serve other networks too."""
    shared = replace(network_diagram(result).with_weights(sizes, most), rings=None)
    if result.table.groups:
        return shared
    # Communities belong to one network, so they must not colour the others.
    return replace(shared, group=np.full(len(shared), -1), group_names=())


def network_diagram(result: NetworkResult) -> Diagram:
    """The diagram of a fitted network. Nodes take their colour from groups, or else communities."""
    table, nodes, pairs = result.table, result.nodes, result.network.pairs
    edges = result.strongest_edges(most=max(20_000, 10 * len(table.variables)))
    lines = np.append(edges, result.candidate_pairs[0][:MOST_CANDIDATES])
    first, second = pairs.ends(lines)
    community = nodes["community"].to_numpy()
    if table.groups:
        group, levels = pd.factorize(pd.Series([table.groups.get(n) for n in table.variables]))
        group_names, grouping = tuple(map(str, levels)), "Groups"
    else:
        linked = nodes["community"].where(community != NO_COMMUNITY)
        group, levels = pd.factorize(linked, sort=True)
        group_names, grouping = tuple(f"Community {level:.0f}" for level in levels), "Communities"
    blocks = (table.positions(table.x), table.positions(table.y)) if table.x else None
    if blocks is None and table.groups and len(group_names) == 2:
        blocks = (np.flatnonzero(group == 0).tolist(), np.flatnonzero(group == 1).tolist())
    rings = nodes["predictability"].to_numpy(float)
    return Diagram(
        names=table.variables,
        labels=_without_stem([table.labels.get(name, name) for name in table.variables]),
        first=first,
        second=second,
        weight=result.network.estimate[lines],
        doubtful=np.arange(len(lines)) >= len(edges),
        community=community,
        group=group,
        group_names=group_names,
        grouping=grouping,
        rings=np.nan_to_num(rings).clip(0, 1) if np.isfinite(rings).any() else None,
        blocks=blocks,
        unsigned=result.network.unsigned,
        pairs=pairs,
    )


def _without_stem(labels: list[str]) -> tuple[str, ...]:
    """Survey tools put the question before each of its items: "How true? - I sleep well". If there
    is only one such question, it tells no node from another."""
    stems = [label.partition(" - ")[0] for label in labels if " - " in label]
    short = tuple(label.split(" - ", 1)[-1] for label in labels)
    is_shared = len(stems) > 2 and len(set(stems)) == 1
    return short if is_shared and len(set(short)) == len(set(labels)) else tuple(labels)
