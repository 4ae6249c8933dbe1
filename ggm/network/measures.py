"""Node measures in arrays, shared by the node table and by every bootstrap draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Any

import numpy as np

from ggm.core.arrays import Floats, Integers
from ggm.core.loops import run_loop
from ggm.core.network import Network

MEASURES = (
    "strength",
    "expected_influence",
    "closeness",
    "betweenness",
    "bridge_strength",
    "bridge_expected_influence",
    "predictability",
)

# Without rows for the full regression, a node gets one predictor for this many rows.
ROWS_PER_PREDICTOR = 10
_MOST_PREDICTORS = 50


@dataclass(frozen=True, eq=False)
class Links:
    """Every edge from both of its ends, sorted by `sources`.

    The links of node i are those from `starts[i]` up to `starts[i + 1]`.
    """

    starts: Integers
    sources: Integers
    targets: Integers
    weights: Floats

    @classmethod
    def of(cls, network: Network) -> "Links":
        """The edges that `network` kept, whatever their direction, and without loops."""
        edges, size = np.flatnonzero(network.kept), len(network.nodes)
        first, second = network.pairs.ends(edges)
        edges, first, second = (part[first != second] for part in (edges, first, second))
        sources = np.concatenate([second, first])
        order = np.argsort(sources, kind="stable")
        sources = sources[order]
        return cls(
            starts=np.searchsorted(sources, np.arange(size + 1)),
            sources=sources,
            targets=np.concatenate([first, second])[order],
            weights=network.estimate[np.concatenate([edges, edges])[order]],
        )

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def totals(self, amounts: Floats) -> Floats:
        """The sum of `amounts`, one per link, at each node."""
        return np.bincount(self.sources, amounts, self.size).astype(float, copy=False)


def weight_sums(links: Links, membership: Integers) -> dict[str, Floats]:
    """Sums of |w| and of w over each node's edges, and over those that leave its group."""
    crossing = links.weights * (membership[links.sources] != membership[links.targets])
    return {
        "strength": links.totals(np.abs(links.weights)),
        "expected_influence": links.totals(links.weights),
        "bridge_strength": links.totals(np.abs(crossing)),
        "bridge_expected_influence": links.totals(crossing),
    }


def path_measures(links: Links) -> dict[str, Floats]:
    """Closeness and unnormalised betweenness as networkx defines them, with lengths 1/|w|."""
    lengths = 1 / np.abs(links.weights)
    steps = 3 * min(links.size, len(lengths)) * len(lengths)
    graph = (links.starts, links.targets, lengths)
    closeness, betweenness = run_loop(_walk_shortest_paths, *graph, steps=steps)
    return {"closeness": closeness, "betweenness": betweenness}


def _walk_shortest_paths(starts: Integers, targets: Integers, lengths: Floats) -> Any:
    # Brandes (2001): Dijkstra's search from each node, then path counts passed back along it.
    size = len(starts) - 1
    closeness, betweenness = np.zeros(size), np.zeros(size)
    distance, paths, credit = np.full(size, np.inf), np.zeros(size), np.zeros(size)
    reached = np.empty(size, np.intp)
    for source in range(size):
        distance[source], paths[source] = 0.0, 1.0
        queue = [(0.0, source)]
        n_reached, total = 0, 0.0
        while queue:
            so_far, node = heappop(queue)
            if so_far > distance[node]:
                continue
            reached[n_reached] = node
            n_reached += 1
            total += so_far
            for link in range(starts[node], starts[node + 1]):
                other, further = targets[link], so_far + lengths[link]
                if further < distance[other]:
                    distance[other], paths[other] = further, paths[node]
                    heappush(queue, (further, other))
                elif further == distance[other]:
                    paths[other] += paths[node]
        for rank in range(n_reached - 1, 0, -1):
            node, onward = reached[rank], 0.0
            for link in range(starts[node], starts[node + 1]):
                if distance[node] + lengths[link] == distance[targets[link]]:
                    onward += credit[targets[link]]
            betweenness[node] += paths[node] * onward / 2
            credit[node] = 1 / paths[node] + onward
        for rank in range(n_reached):
            distance[reached[rank]], credit[reached[rank]] = np.inf, 0.0
        if n_reached > 1:
            closeness[source] = (n_reached - 1) ** 2 / (total * (size - 1))
    return closeness, betweenness


def predictability(network: Network, links: Links, *, from_all: bool) -> Floats:
    """Each node's regression R², on all other variables or else on its strongest neighbours."""
    if from_all or network.marginal is None:
        return network.explained()
    most = np.clip(network.n_samples // ROWS_PER_PREDICTOR, 1, _MOST_PREDICTORS)
    return _explained_by_neighbours(network.marginal, links, int(most))


def _explained_by_neighbours(matrix: Floats, links: Links, most: int) -> Floats:
    strongest_first = links.targets[np.lexsort((-np.abs(links.weights), links.sources))]
    counts = np.minimum(np.diff(links.starts), most)
    explained = np.zeros(links.size)
    for count in np.unique(counts[counts > 0]):
        nodes = np.flatnonzero(counts == count)
        predictors = strongest_first[links.starts[nodes, None] + np.arange(count)]
        among = matrix[predictors[:, :, None], predictors[:, None, :]]
        with_node = matrix[nodes[:, None], predictors]
        # The ridge only keeps predictors that coincide in a resample from stopping the solver.
        slopes = np.linalg.solve(among + 1e-12 * np.eye(count), with_node[:, :, None])
        explained[nodes] = (slopes[:, :, 0] * with_node).sum(axis=1)
    return explained.clip(0, 1)


def bridge_membership(
    variables: Sequence[str], groups: Mapping[str, str], community: Integers
) -> Integers:
    """The sets that bridges join: the user's groups, or else the communities.

    Variables that the user gave no group form one further set.
    """
    named = [groups.get(variable) for variable in variables]
    if all(group is None for group in named):
        return community
    codes = {group: code for code, group in enumerate(dict.fromkeys(named))}
    return np.array([codes[group] for group in named])
