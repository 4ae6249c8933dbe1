"""The node measures side by side, as papers on networks show them."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from ggm.core.network import Network
from ggm.network.flows import FLOWS
from ggm.network.nodes import node_basis
from ggm.present.charts.axes import padded, row_chart
from ggm.present.charts.legend import footnoted
from ggm.present.scene.drawing import Disc, Drawing, Line, stacked
from ggm.present.scene.palette import FAINT, INK, NEGATIVE, POSITIVE, RING
from ggm.present.text import heading, named

_MOST_NODES = 40
_MEASURES = ("strength", "expected_influence", "closeness", "betweenness")
_PITCH, _GAP = 198.0, 28.0


def centrality_chart(
    nodes: pd.DataFrame,
    network: Network,
    fills: Mapping[str, str],
    unstable: list[str],
    narrow: bool = False,
) -> Drawing:
    """A panel for each measure, with the strongest node first. A narrow chart has two abreast."""
    wanted = FLOWS if network.pairs.directed else _MEASURES
    measures = without_empty_sums(nodes, network)[list(wanted)].dropna(axis="columns", how="all")
    ranks = measures.rank(ascending=False, method="first").min(axis="columns")
    shown = measures.loc[ranks.nsmallest(_MOST_NODES).index]
    shown = shown.sort_values(wanted[0], ascending=False)
    names = [named(name, network.labels) for name in shown.index]
    parts = [shown.iloc[:, :2], shown.iloc[:, 2:]] if narrow else [shown]
    drawing = stacked(
        [_panels(part, names, fills, unstable, narrow) for part in parts if not part.empty]
    )
    cut = f"The {len(shown)} of {len(nodes):,} variables that rank highest on some measure. "
    return footnoted(drawing, cut * (len(shown) < len(nodes)) + str(node_basis(network)))


def without_empty_sums(nodes: pd.DataFrame, network: Network) -> pd.DataFrame:
    """A node whose links have no sign has no expected influence to show, rather than one of 0."""
    nodes, unsigned = nodes.copy(), nodes.index[list(network.unsigned)]
    nodes.loc[unsigned, nodes.columns.str.endswith("expected_influence")] = float("nan")
    return nodes


def _panels(
    measures: pd.DataFrame,
    names: list[str],
    fills: Mapping[str, str],
    unstable: list[str],
    narrow: bool,
) -> Drawing:
    abreast = measures.shape[1]
    rows = row_chart("Centrality of the nodes", names, (0, 1), abreast * _PITCH - _GAP, narrow)
    start, top, end, bottom = rows.box
    pitch = (end - start + _GAP) / abreast
    for at, (measure, values) in enumerate(measures.items()):
        left, span = start + at * pitch, padded(min(0, values.min()), values.max())
        axes = replace(rows, box=(left, top, left + pitch - _GAP, bottom), x_range=span)
        warning = ": do not interpret" * (measure in unstable)
        axes.x_axis(heading(str(measure)) + warning, colour=NEGATIVE if warning else INK)
        axes.vertical(0)
        for row, (name, value) in enumerate(values.items()):
            if pd.isna(value):
                continue
            place, key, tip = axes.at(value, row), (name,), f"{name}: {value:.3g}"
            dot = Disc(place, 4.5, fills.get(name, POSITIVE), RING, key=key, tip=tip)
            axes.drawing.add(Line([axes.at(0, row), place], FAINT, key=key), dot)
    return rows.drawing
