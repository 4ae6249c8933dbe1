"""The table of node measures."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ggm.core.network import Network
from ggm.core.notes import Note
from ggm.core.progress import stage
from ggm.core.wording import Phrase
from ggm.network.communities import find_communities
from ggm.network.flows import flows
from ggm.network.measures import (
    MEASURES,
    ROWS_PER_PREDICTOR,
    Links,
    bridge_membership,
    path_measures,
    predictability,
    weight_sums,
)

# Shortest paths take time in proportion to nodes × edges. Past this, they wait to be asked for.
MOST_PATH_WORK = 20_000_000


def node_table(network: Network, *, every_measure: bool = False) -> pd.DataFrame:
    """One row per variable, with `MEASURES`, `community`, and `group` and `label` where given.

    A very large network gets closeness and betweenness only with `every_measure`.
    """
    links = Links.of(network)
    with stage("Measuring nodes"):
        community = find_communities(links, network.settings.seed)
        measures = weight_sums(links, bridge_membership(network.nodes, network.groups, community))
        measures["predictability"] = predictability(network, links, from_all=network.rows_are_ample)
        if every_measure or _path_work(links) <= MOST_PATH_WORK:
            measures |= path_measures(links)
    nodes = pd.DataFrame(
        {
            **flows(network),
            **{name: measures.get(name, np.nan) for name in MEASURES},
            "community": community,
        },
        index=pd.Index(network.nodes, name="variable"),
    )
    for name, given in (("group", network.groups), ("label", network.labels)):
        if any(variable in given for variable in network.nodes):
            nodes[name] = [given.get(variable) for variable in network.nodes]
    return nodes


def node_notes(network: Network) -> Iterator[Note]:
    """Where `node_table` departs from its usual contents. This computes none of the measures."""
    could_be_slow = len(network.nodes) * len(network.pairs) > MOST_PATH_WORK
    if could_be_slow and _path_work(Links.of(network)) > MOST_PATH_WORK:
        yield Note("path_measures_skipped", most=MOST_PATH_WORK)
    if not network.rows_are_ample:
        yield Note("predictability_from_neighbours", rows=ROWS_PER_PREDICTOR)


def node_basis(network: Network) -> Phrase:
    """What the measures are taken from."""
    return Phrase("nodes/estimated" if network.tests else "nodes/kept")


def _path_work(links: Links) -> int:
    ends = int(links.firm.sum())
    return min(links.size, ends) * ends // 2
