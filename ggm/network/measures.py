"""Node measures in arrays, shared by the node table and by every bootstrap draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import heappop, heappush
from typing import Any

import numpy as np

from ggm.core.arrays import Flags, Floats, Integers, blocks
from ggm.core.loops import run_loop
from ggm.core.network import Network
from ggm.network.posterior import posterior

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
# A best estimate is firm from this many of its standard errors.
_FIRM = 0.5


@dataclass(frozen=True, eq=False)
class Links:
    """Weighted pairs from both of their ends, whatever their direction, sorted by `sources`.

    The links of node i are those from `starts[i]` up to `starts[i + 1]`. A link is `signed` if its
    sign means something, and `firm` if it is more than a trace. Paths and communities take only
    firm links, which are few enough for a large network.
    """

    starts: Integers
    sources: Integers
    targets: Integers
    weights: Floats
    signed: Flags
    firm: Flags

    @classmethod
    def of(cls, network: Network) -> "Links":
        """The best estimate of each pair, or the edges where nothing was tested. No loops."""
        if network.tests is None:
            positions = np.flatnonzero(network.kept)
            weights, firm = network.estimate[positions], network.kept[positions]
        else:
            found = posterior(network)
            positions, weights = found.positions, found.weights
            firm = np.abs(weights) > _FIRM * network.tests.standard_error[positions]
        first, second = network.pairs.ends(positions)
        sources, size = np.concatenate([second, first]), len(network.nodes)
        order = np.argsort(sources, kind="stable")
        order = order[np.tile(first != second, 2)[order]]
        pair = order % max(len(positions), 1)
        return cls(
            starts=np.searchsorted(sources[order], np.arange(size + 1)),
            sources=sources[order],
            targets=np.concatenate([first, second])[order],
            weights=weights[pair],
            signed=network.has_sign(positions)[pair],
            firm=firm[pair],
        )

    @cached_property
    def firm_only(self) -> "Links":
        firm = np.flatnonzero(self.firm)
        parts: Any = (self.sources, self.targets, self.weights, self.signed, self.firm)
        return Links(np.searchsorted(firm, self.starts), *(part[firm] for part in parts))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def totals(self, amounts: Floats) -> Floats:
        """The sum of `amounts`, one per link, at each node."""
        return np.bincount(self.sources, amounts, self.size).astype(float, copy=False)


def weight_sums(links: Links, membership: Integers) -> dict[str, Floats]:
    """Sums of |w| and of w over each node's links, and over those that leave its group.

    A link with no sign adds to strength only.
    """
    crossing = links.weights * (membership[links.sources] != membership[links.targets])
    return {
        "strength": links.totals(np.abs(links.weights)),
        "expected_influence": links.totals(links.weights * links.signed),
        "bridge_strength": links.totals(np.abs(crossing)),
        "bridge_expected_influence": links.totals(crossing * links.signed),
    }


def path_measures(links: Links) -> dict[str, Floats]:
    """Closeness and unnormalised betweenness as networkx defines them, with lengths 1/|w|."""
    links = links.firm_only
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
    return _explained_by_neighbours(network.marginal, links.firm_only, int(most))


def _explained_by_neighbours(matrix: Floats, links: Links, most: int) -> Floats:
    """Never less than the R² on the one best predictor, which a node with no link has too."""
    strongest_first = links.targets[np.lexsort((-np.abs(links.weights), links.sources))]
    counts = np.minimum(np.diff(links.starts), most)
    explained, by_best = np.zeros((2, links.size))
    for rows in blocks(links.size, links.size):
        squares = np.square(matrix[rows])
        np.fill_diagonal(squares[:, rows], 0)
        by_best[rows] = squares.max(axis=1)
    for count in np.unique(counts[counts > 0]):
        nodes = np.flatnonzero(counts == count)
        predictors = strongest_first[links.starts[nodes, None] + np.arange(count)]
        among = matrix[predictors[:, :, None], predictors[:, None, :]]
        with_node = matrix[nodes[:, None], predictors]
        # The ridge only keeps predictors that coincide in a resample from stopping the solver.
        slopes = np.linalg.solve(among + 1e-12 * np.eye(count), with_node[:, :, None])
        explained[nodes] = (slopes[:, :, 0] * with_node).sum(axis=1)
    return explained.clip(by_best, 1)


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
