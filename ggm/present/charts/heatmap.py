"""Every pair as a cell, as a still figure. The page paints its own, which can be explored."""

import numpy as np

from ggm.core.arrays import Integers
from ggm.core.network import Network
from ggm.present.charts.legend import footnoted, shade_key
from ggm.present.scene.drawing import Area, Disc, Drawing, Line, Text, rectangle, stacked
from ggm.present.scene.palette import FAINT, INK, RING, sign_colour
from ggm.present.text import decimal, named, text_width

MOST_NODES = 100


def heatmap_chart(network: Network, nodes: Integers) -> Drawing:
    """Partial correlations of `nodes` above the diagonal and marginal ones below, or if directed
    the edge from each row to each column."""
    size, directed = len(nodes), network.pairs.directed
    rows, columns = np.nonzero(np.ones((size, size)) - np.eye(size) * (not directed))
    positions = network.pairs.positions(nodes[rows], nodes[columns])
    partial = directed | (rows < columns)
    marginal = 0 if network.marginal is None else network.marginal[nodes[rows], nodes[columns]]
    values = np.nan_to_num(np.where(partial, network.estimate[positions], marginal))
    limit, cell = max(np.ceil(10 * np.abs(values).max()) / 10, 0.1), np.clip(640 / size, 10, 46)
    names, font = [named(network.nodes[node], network.labels) for node in nodes], min(12, cell)
    margin = 10 + max(text_width(name, font) for name in names)
    drawing = Drawing(margin + cell * size, margin + cell * size, "Heatmap of every pair")
    for place, name in enumerate(names):
        middle = margin + cell * (place + 0.5)
        drawing.add(Text((margin - 6, middle), name, font, INK, "end"))
        drawing.add(Text((middle, margin - 6), name, font, INK, "start", upright=True))
    if not directed:
        drawing.add(Line([(margin, margin), (drawing.width, drawing.height)], FAINT))
    lefts, tops, signed = margin + cell * columns, margin + cell * rows, network.has_sign(positions)
    for left, top, value, has_sign in zip(lefts, tops, values, signed, strict=True):
        square = rectangle(left + 0.5, top + 0.5, left + cell - 0.5, top + cell - 0.5)
        drawing.add(Area(square, sign_colour(value, has_sign), abs(value) / limit))
    for at in np.flatnonzero(network.kept[positions] & partial):
        drawing.add(Disc((lefts[at] + cell / 2, tops[at] + cell / 2), min(2, cell / 8), INK))
    shades = [(sign_colour(share), abs(share)) for share in np.linspace(-1, 1, 11)]
    keys = [shade_key(decimal(-limit, 1), shades, decimal(limit, 1))] * bool(signed.any())
    if not signed.all():
        shades = [(RING, share) for share in np.linspace(0, 1, 6)]
        keys.append(shade_key("No sign: 0", shades, decimal(limit, 1)))
    text = (
        "Each cell runs from its row to its column."
        if directed
        else "Marginal correlations are below the diagonal, and partial ones above."
    )
    if size < len(network.nodes):
        text += f" The {size} best-connected of {len(network.nodes):,} variables."
    return footnoted(stacked([drawing, *keys]), f"{text} Dots mark edges.")
