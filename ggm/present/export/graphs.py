"""The network for Gephi, Cytoscape and igraph."""

import io
import re
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import SubElement

import networkx as nx
import pandas as pd

from ggm.analysis.network import NetworkResult
from ggm.present.scope import threshold
from ggm.present.text import printable

# GraphML's schema takes only XML name tokens as ids.
_UNFIT_FOR_IDS = re.compile(
    "[^-.:_0-9A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u3001-\ud7ff]"
)


def graph_file(network: NetworkResult, extension: str) -> bytes:
    """GraphML or GEXF, with every node's name and measures and every edge's test."""
    scope = threshold(network.settings)
    names, graph = network.variables, type(network.graph)(scope=scope)
    ids = _tokens(names) if extension == "graphml" else {name: printable(name) for name in names}
    measures = network.nodes.to_dict("index")
    for name, attributes in network.graph.nodes(data=True):
        named = {"name": name, "label": name}
        graph.add_node(ids[name], **_writable(measures[name] | named | attributes))
    graph.add_edges_from(
        (ids[source], ids[target], _writable(attributes))
        for source, target, attributes in network.graph.edges(data=True)
    )
    buffer = io.BytesIO()
    if extension == "graphml":
        nx.write_graphml_xml(graph, buffer)
    else:
        writer = nx.readwrite.gexf.GEXFWriter(graph)
        writer.graph_element.attrib.pop("name", None)  # networkx adds it; the schema has none
        SubElement(writer.xml[0], "description").text = scope
        writer.write(buffer)
    return buffer.getvalue()


def _tokens(names: Sequence[str]) -> dict[str, str]:
    """A distinct id for each name: the name itself wherever it can be one."""
    ids, taken = {}, set(names)
    for name in names:
        token = _UNFIT_FOR_IDS.sub("_", name)
        while token != name and token in taken:
            token += "_"
        ids[name] = token
        taken.add(token)
    return ids


def _writable(attributes: dict[str, Any]) -> dict[str, Any]:
    return {
        name: printable(value) if isinstance(value, str) else value
        for name, value in attributes.items()
        if not pd.isna(value)
    }
