"""What a bootstrap shows: edge intervals, case dropping and difference tests."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ggm.analysis.bootstrap import BootstrapResult
from ggm.present.charts.axes import chart, padded, row_chart
from ggm.present.charts.legend import footnoted, shade_key
from ggm.present.scene.drawing import (
    NARROW,
    Area,
    Disc,
    Drawing,
    Line,
    Text,
    rectangle,
    side_by_side,
    stacked,
)
from ggm.present.scene.palette import INK, MUTED, NEGATIVE, POSITIVE, RING, RULE, sign_colour
from ggm.present.text import decimal, heading, named, percent, text_width
from ggm.resample.stability import LOWEST_INTERPRETABLE

MOST_INTERVALS = 400
MOST_NAMED = 25
_CELL = 15.0


def interval_chart(stability: BootstrapResult, narrow: bool = False) -> Drawing:
    """Each edge's weight and interval, in order of weight."""
    network, positions = stability.of.network, stability.of.strongest_edges(MOST_INTERVALS)
    edges = stability.edges_at(positions).assign(signed=network.has_sign(positions))
    edges = edges.rename(columns={network.quantity: "weight"}).sort_values(
        "weight", ascending=False
    )
    values = edges[["ci_low", "ci_high", "weight"]].to_numpy()
    span = padded(min(0, np.nanmin(values)), max(0, np.nanmax(values)))
    description, in_rows = "Bootstrap intervals of the edges", len(edges) <= MOST_NAMED
    ends = zip(edges["source"], edges["target"], strict=True)
    joint = " → " if network.pairs.directed else " – "
    names = [joint.join(named(name, network.labels) for name in pair) for pair in ends]
    if in_rows:
        axes = row_chart(description, names, span, 420, narrow)
        axes.x_axis(heading(network.quantity))
        axes.vertical(0)
    else:
        axes = chart(description, (NARROW if narrow else 900, 320), (-1, len(edges)), span)
        axes.y_axis(heading(network.quantity))
        axes.horizontal(0)
        place = (axes.at(len(edges) / 2, 0)[0], 296)
        axes.drawing.add(Text(place, "Edges, from most positive to most negative", 12, MUTED))
    width = float(np.clip((200 if narrow and not in_rows else 560) / len(edges), 1.2, 5))
    for rank, edge in enumerate(edges.itertuples()):
        low, high, value = (axes.at(v, rank) if in_rows else axes.at(rank, v) for v in values[rank])
        key, colour = (edge.source, edge.target), sign_colour(edge.weight, edge.signed)
        tip = (
            f"{names[rank]}: {decimal(edge.weight, 3)} "
            f"({decimal(edge.ci_low, 3)} to {decimal(edge.ci_high, 3)})"
        )
        axes.drawing.add(Line([low, high], colour, width, 0.35, False, key, tip))
        axes.drawing.add(Disc(value, 0.6 + 0.5 * width, colour, None, 1, key, tip))
    cut = f"The strongest {len(edges)} of {network.n_edges:,} edges."
    return footnoted(axes.drawing, cut * (len(edges) < network.n_edges))


def case_dropping_chart(stability: BootstrapResult, narrow: bool = False) -> Drawing:
    """One small panel for each measure, with its CS coefficient."""
    measures, (width, height) = stability.cs_coefficients, (200 if narrow else 226, 196)
    columns = min(2 if narrow else 4, len(measures))
    drawing = Drawing(columns * width + 16, -(-len(measures) // columns) * height + 16)
    drawing.description = "Correlation with the full sample as cases are dropped"
    for index, (measure, coefficient) in enumerate(measures.items()):
        rows = stability.case_dropping.query("measure == @measure").dropna()
        left, top = 16 + width * (index % columns), height * (index // columns)
        unstable = coefficient < LOWEST_INTERPRETABLE
        verdict = f"CS {coefficient:.2f}" + (": do not interpret" if unstable else "")
        drawing.add(Text((left + 12, top + 12), heading(measure), 12.5, INK, "start", bold=True))
        drawing.add(
            Text((left + 12, top + 28), verdict, 12, NEGATIVE if unstable else MUTED, "start")
        )
        drawing.absorb(_dropping_panel(rows, (width, height - 14), unstable), left, top + 28)
    across = Text((drawing.width / 2, drawing.height - 9), "Share of cases dropped", 12, MUTED)
    title = "Correlation with the full sample"
    drawing.add(across, Text((9, drawing.height / 2), title, 12, MUTED, upright=True))
    return drawing


def difference_chart(
    differences: pd.DataFrame, labels: Mapping[str, str], narrow: bool = False
) -> Drawing:
    """A triangle with a cell for every two of the leading items, which says whether they differ."""
    names = list(pd.unique(pd.concat([differences["first"], differences["second"]])))[:MOST_NAMED]
    texts = ["".join(named(end, labels) for end in re.split("( [–→] )", name)) for name in names]
    reach = np.array([_CELL * at + text_width(text, 11.5) + 12 for at, text in enumerate(texts)])
    reach = np.maximum.accumulate(reach)
    fitting = max(int(np.sum(reach < 1.15 * NARROW)), 2) if narrow else len(names)
    names, texts, width = names[:fitting], texts[:fitting], max(reach[fitting - 1], 240)
    place = {name: index for index, name in enumerate(names)}
    drawing = Drawing(width, _CELL * len(names) + 8, "Which differences the bootstrap can tell")
    for at, text in enumerate(texts):
        drawing.add(Text((_CELL * at + 6, _CELL * (at + 0.5) + 3), text, 11.5, INK, "start"))
    among = differences["first"].isin(names) & differences["second"].isin(names)
    for pair in differences[among].itertuples():
        left, top = 3 + _CELL * place[pair.first], 3 + _CELL * place[pair.second]
        tip = f"{pair.first} against {pair.second}: {decimal(pair.difference, 3)}"
        cell = rectangle(left, top, left + _CELL - 1.5, top + _CELL - 1.5)
        drawing.add(Area(cell, RING if pair.differs else RULE, tip=tip))
    keys = [shade_key("", [(RING, 1)], "Differ"), shade_key("", [(RULE, 1)], "Not told apart")]
    text = f"The {len(names)} largest, in order. Not corrected for the number of tests."
    return footnoted(stacked([drawing, side_by_side(keys)], 6), text)


def _dropping_panel(rows: pd.DataFrame, size: tuple[float, float], unstable: bool) -> Drawing:
    axes = chart("", size, (0, 0.78), (0, 1), left=34)
    axes.x_axis("", percent, ticks=(0, 0.25, 0.5, 0.75))
    axes.y_axis("")
    if len(rows):
        heights = (rows[name].clip(0, 1) for name in ("mean", "low", "high"))
        axes.band(rows["dropped"], heights, NEGATIVE if unstable else POSITIVE)
    axes.horizontal(0.7, MUTED, dashed=True)
    return axes.drawing
