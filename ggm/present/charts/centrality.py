"""The node measures side by side, as papers on networks show them."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from ggm.present.charts.axes import padded, row_chart
from ggm.present.scene.drawing import Disc, Drawing, Line, Text
from ggm.present.scene.palette import FAINT, INK, MUTED, NEGATIVE, POSITIVE, RING
from ggm.present.text import heading, named

_MOST_NODES = 40
_MEASURES = ("strength", "expected_influence", "closeness", "betweenness")
_WIDTH, _GAP = 170.0, 28.0


def centrality_chart(
    nodes: pd.DataFrame, labels: Mapping[str, str], fills: Mapping[str, str], unstable: list[str]
) -> Drawing:
    """A panel for each measure, with the strongest node first."""
    measures = nodes[list(_MEASURES)].dropna(axis="columns")
    ranks = measures.rank(ascending=False, method="first").min(axis="columns")
    shown = measures.loc[ranks.nsmallest(_MOST_NODES).index]
    shown = shown.sort_values("strength", ascending=False)
    names = [named(name, labels) for name in shown.index]
    rows = row_chart("Centrality of the nodes", names, (0, 1), _WIDTH)
    left, top, _, bottom = rows.box
    if len(shown) < len(nodes):
        remark = f"The {len(shown)} of {len(nodes):,} variables that rank highest on some measure"
        rows.drawing.add(Text((left, 7), remark, 11, MUTED, "start"))
    for measure, values in shown.items():
        span = padded(min(0, values.min()), values.max())
        axes = replace(rows, box=(left, top, left + _WIDTH, bottom), x_range=span)
        axes.x_axis("")
        axes.vertical(0)
        warning = ": do not interpret" * (measure in unstable)
        title = (left + _WIDTH / 2, bottom + 32), heading(str(measure)) + warning
        axes.drawing.add(Text(*title, 12, NEGATIVE if warning else INK))
        for row, (name, value) in enumerate(values.items()):
            end, key, tip = axes.at(value, row), (name,), f"{name}: {value:.3g}"
            dot = Disc(end, 4.5, fills.get(name, POSITIVE), RING, key=key, tip=tip)
            axes.drawing.add(Line([axes.at(0, row), end], FAINT, key=key), dot)
        left += _WIDTH + _GAP
    rows.drawing.width = left - _GAP + 16
    return rows.drawing
