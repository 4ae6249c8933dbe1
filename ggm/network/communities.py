"""Communities by the Louvain method (Blondel et al. 2008), on the sizes of the edge weights."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from ggm.core.arrays import Floats, Integers
from ggm.core.loops import run_loop
from ggm.network.measures import Links

# The label of a node with no firm link.
NO_COMMUNITY = 0

_RESTARTS = 5
# Moves settle after about this many passes over the links.
_USUAL_PASSES = 8


def find_communities(links: Links, seed: int) -> Integers:
    """Each node's community, numbered from 1 by falling size: the best of a few seeded searches."""
    links, labels = links.firm_only, np.full(links.size, NO_COMMUNITY)
    if not len(links.weights):
        return labels
    shares = np.abs(links.weights)
    shares /= shares.sum()
    degrees = links.totals(shares)
    graph = (links.starts, links.targets, shares, degrees)
    move = partial(run_loop, _move_units, *graph, steps=_USUAL_PASSES * len(shares))
    searches = [_search(move, order) for order in _visiting_orders(links.size, seed)]
    # Rounded, so that equally good partitions are not told apart by rounding error.
    _, best = max(searches, key=lambda search: round(search[0], 10))
    labels[degrees > 0] = _numbered_by_size(best[degrees > 0])
    return labels


@lru_cache(maxsize=1)
def _visiting_orders(size: int, seed: int) -> list[Integers]:
    generator = np.random.default_rng(seed)
    return [generator.permutation(size) for _ in range(_RESTARTS)]


def _search(move: Callable[..., float], order: Integers) -> tuple[float, Integers]:
    """Move single nodes, then whole communities, until neither raises the modularity."""
    nodes = np.arange(len(order))
    community, gain = nodes.copy(), 0.0
    while True:
        gain += move(order, nodes, community)
        by_merging = move(order, community.copy(), community)
        if not by_merging:
            return gain, community
        gain += by_merging


def _move_units(
    starts: Integers,
    targets: Integers,
    shares: Floats,
    degrees: Floats,
    order: Integers,
    unit_of: Integers,
    community: Integers,
) -> float:
    """Move each unit of nodes to its best `community` until none moves; return half the gain."""
    size = len(degrees)
    first_member, next_member = np.full(size, -1), np.full(size, -1)
    unit_degree, community_degree = np.zeros(size), np.zeros(size)
    for node in range(size):
        next_member[node], first_member[unit_of[node]] = first_member[unit_of[node]], node
        unit_degree[unit_of[node]] += degrees[node]
        community_degree[community[node]] += degrees[node]
    pull, touched = np.zeros(size), np.empty(size, np.intp)
    gain, moved = 0.0, True
    while moved:
        moved = False
        for unit in order:
            if unit_degree[unit] == 0:
                continue
            node, n_touched = first_member[unit], 0
            home = community[node]
            while node >= 0:
                for link in range(starts[node], starts[node + 1]):
                    if unit_of[targets[link]] != unit:
                        other = community[targets[link]]
                        if pull[other] == 0:
                            touched[n_touched] = other
                            n_touched += 1
                        pull[other] += shares[link]
                node = next_member[node]
            community_degree[home] -= unit_degree[unit]
            staying = pull[home] - unit_degree[unit] * community_degree[home]
            best, best_score = home, staying
            for other in touched[:n_touched]:
                score = pull[other] - unit_degree[unit] * community_degree[other]
                if score > best_score + 1e-12:
                    best, best_score = other, score
                pull[other] = 0.0
            community_degree[best] += unit_degree[unit]
            if best != home:
                gain, moved, node = gain + best_score - staying, True, first_member[unit]
                while node >= 0:
                    community[node], node = best, next_member[node]
    return float(gain)


def _numbered_by_size(community: Integers) -> Integers:
    # Equal sizes go by their first node, so the numbers do not depend on the search.
    sizes = np.bincount(community).tolist()
    ranked = sorted(dict.fromkeys(community.tolist()), key=lambda label: -sizes[label])
    numbers = np.empty(len(sizes), np.intp)
    numbers[ranked] = np.arange(1, len(ranked) + 1)
    return numbers[community]
