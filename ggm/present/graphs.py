"""The network for Gephi, Cytoscape and igraph."""

import io
from typing import TYPE_CHECKING, Any

import networkx as nx
import pandas as pd

from ggm.present.text import printable

if TYPE_CHECKING:
    from ggm.network.result import NetworkResult


def graph_file(network: "NetworkResult", extension: str) -> bytes:
    """GraphML or GEXF, with every node's measures and every edge's test."""
    graph = nx.Graph()
    measures = network.nodes.to_dict("index")
    for name, attributes in network.graph.nodes(data=True):
        graph.add_node(printable(name), **_writable(measures[name] | attributes))
    graph.add_edges_from(
        (printable(source), printable(target), _writable(attributes))
        for source, target, attributes in network.graph.edges(data=True)
    )
    buffer = io.BytesIO()
    {"graphml": nx.write_graphml_xml, "gexf": nx.write_gexf}[extension](graph, buffer)
    return buffer.getvalue()


def _writable(attributes: dict[str, Any]) -> dict[str, Any]:
    return {
        name: printable(value) if isinstance(value, str) else value
        for name, value in attributes.items()
        if not pd.isna(value)
    }
