"""Two blocks, their variates and the bridge between them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ggm.analysis.cca import CCAResult
from ggm.core.arrays import largest
from ggm.present.charts.axes import row_chart
from ggm.present.charts.legend import footnoted
from ggm.present.scene.drawing import Disc, Drawing, Line, Point, Text, as_points, text_block
from ggm.present.scene.palette import (
    FAINT,
    INK,
    MUTED,
    ON_NODE,
    PAPER,
    RING,
    UNGROUPED,
    group_colours,
    sign_colour,
)
from ggm.present.text import decimal, named, p_text, text_width, wrap

MOST_SHOWN = 14
_FAN, _BRIDGE, _VARIATE = 250.0, 250.0, 32.0


def _shown_loadings(cca: CCAResult, component: int) -> tuple[pd.Series, pd.Series]:
    """Each block's loadings by variable: all of them, or the largest of a wide block."""
    x, y = (loadings.iloc[:, component].fillna(0) for loadings in (cca.x_loadings, cca.y_loadings))
    x, y = (
        part if len(part) <= MOST_SHOWN else part.iloc[largest(part.abs().to_numpy(), MOST_SHOWN)]
        for part in (x, y)
    )
    return x, y


def _block_title(cca: CCAResult, side: int) -> str:
    """The group that a block's variables share, if they do."""
    groups = {cca.table.groups.get(name) for name in (cca.x, cca.y)[side]}
    return (groups.pop() if len(groups) == 1 else None) or f"Block {'XY'[side]}"


def bridge_chart(
    cca: CCAResult, component: int, fills: Mapping[str, str], narrow: bool = False
) -> Drawing:
    """Variables at the sides, loadings as links, and the canonical correlation as the bridge."""
    if narrow:
        return _upright_bridge_chart(cca, component, fills)
    sides = _shown_loadings(cca, component)
    labels = [[wrap(_label(cca, name), 13, 170) for name in side.index] for side in sides]
    titles = _block_title(cca, 0), _block_title(cca, 1)
    margin = 28 + max(text_width(line, 13) for side in labels for lines in side for line in lines)
    margin = max(margin, *(text_width(title, 13.5) + 6 for title in titles))
    pitch = max(
        15 + 15 * max(len(lines) for side in labels for lines in side), 46 - max(map(len, sides))
    )
    height = max(190, pitch * max(map(len, sides))) + 64
    description = f"Loadings and canonical correlation of component {component + 1}"
    drawing = Drawing(2 * (margin + _FAN) + _BRIDGE, height, description)
    middle = (drawing.width / 2, height / 2 + 8)
    _bridge(drawing, cca.components.iloc[component], middle)
    for side, direction in enumerate((-1, 1)):
        variate = (middle[0] + direction * _BRIDGE / 2, middle[1])
        x, colour = variate[0] + direction * _FAN, _block_colour(cca, side, fills)
        anchor = "end" if direction < 0 else "start"
        drawing.add(Text((x - direction * 8, 14), titles[side], 13.5, INK, anchor, bold=True))
        for row, (name, loading) in enumerate(sides[side].items()):
            node = (x, middle[1] + pitch * (row - (len(sides[side]) - 1) / 2))
            _loading(drawing, node, variate, str(name), loading, fills.get(name, colour))
            drawing.add(
                *text_block((x + direction * 15, node[1]), labels[side][row], 13, anchor=anchor)
            )
        if rest := len((cca.x, cca.y)[side]) - len(sides[side]):
            drawing.add(
                Text((x - direction * 8, height - 10), f"+ {rest:,} more", 12, MUTED, anchor)
            )
        drawing.add(*_variate(variate, side, component, colour))
    return drawing


def _upright_bridge_chart(cca: CCAResult, component: int, fills: Mapping[str, str]) -> Drawing:
    """The same for a phone: one block above the other, with the bridge at their right."""
    drawing, variates = Drawing(350, 0, f"Loadings of component {component + 1}"), []
    for side, loadings in enumerate(_shown_loadings(cca, component)):
        block, colour = (cca.x, cca.y)[side], _block_colour(cca, side, fills)
        labels = [wrap(_label(cca, name), 12, 105) for name in loadings.index]
        pitch, top = 14 + 14 * max(map(len, labels)), drawing.height + 50 * side + 24
        title = _block_title(cca, side)
        title += f": {len(loadings)} of {len(block):,}" * (len(loadings) < len(block))
        drawing.add(Text((2, top - 14), title, 13, INK, "start", bold=True))
        drawing.height = top + max(pitch * len(labels), 90)
        variates.append((300.0, (top + drawing.height) / 2))
        for row, (name, loading) in enumerate(loadings.items()):
            node = (124, top + pitch * (row + 0.6))
            _loading(drawing, node, variates[side], str(name), loading, fills.get(name, colour))
            drawing.add(*text_block((110, node[1]), labels[row], 12, anchor="end"))
        if not side:
            between = drawing.height + 22
    row = cca.components.iloc[component]
    drawing.add(Line(variates, RING, 1.5 + 16 * abs(row["correlation"])))
    lines = [f"r = {decimal(row['correlation'])}", *_evidence(row)]
    drawing.add(*text_block((284, between), lines, 12, anchor="end"))
    for side, variate in enumerate(variates):
        drawing.add(*_variate(variate, side, component, _block_colour(cca, side, fills)))
    return drawing


def loadings_chart(
    cca: CCAResult, component: int, fills: Mapping[str, str], narrow: bool = False
) -> Drawing:
    """A bar for each loading, and a dot for each cross-loading."""
    x, y = _shown_loadings(cca, component)
    loadings = pd.concat([x, y])
    across = pd.concat([cca.x_cross_loadings, cca.y_cross_loadings]).iloc[:, component].fillna(0)
    names = [_label(cca, name) for name in loadings.index]
    axes = row_chart("Loadings and cross-loadings", names, (-1, 1), 400, narrow)
    axes.x_axis("Correlation with the variate")
    axes.vertical(0)
    axes.horizontal(len(x) - 0.5, FAINT)
    for row, (name, loading) in enumerate(loadings.items()):
        key, colour = (str(name),), fills.get(name, group_colours(2)[row >= len(x)])
        tip = f"{name}: loading {decimal(loading)}, cross-loading {decimal(across[name])}"
        axes.bar(row, loading, colour, key=key, tip=tip)
        axes.drawing.add(Disc(axes.at(across[name], row), 3.4, INK, PAPER, 1, key, tip))
    cut = f"The largest {len(loadings)} of {len(across):,} loadings."
    return footnoted(axes.drawing, cut * (len(loadings) < len(across)))


def _block_colour(cca: CCAResult, side: int, fills: Mapping[str, str]) -> str:
    colours = {fills.get(name, group_colours(2)[side]) for name in (cca.x, cca.y)[side]}
    return colours.pop() if len(colours) == 1 else UNGROUPED


def _label(cca: CCAResult, name: str) -> str:
    return named(name, cca.table.labels)


def _bridge(drawing: Drawing, row: pd.Series, middle: Point) -> None:
    x, y = middle
    ends = [(x - _BRIDGE / 2, y), (x + _BRIDGE / 2, y)]
    drawing.add(Line(ends, RING, 1.5 + 16 * abs(row["correlation"])))
    drawing.add(Text((x, y - 28), f"r = {decimal(row['correlation'])}", 20, bold=True))
    lines = _evidence(row)
    drawing.add(*(Text((x, y + 25 + 17 * at), line, 12, MUTED) for at, line in enumerate(lines)))


def _variate(centre: Point, side: int, component: int, fill: str) -> tuple[Disc, Text]:
    name = f"{'XY'[side]}{component + 1}"
    return Disc(centre, _VARIATE, fill, PAPER), Text(centre, name, 16, ON_NODE, bold=True)


def _evidence(row: pd.Series) -> list[str]:
    lines = [p_text(row["p_value"])]
    if np.isfinite(row["cross_validated"]):
        lines.insert(0, f"{decimal(row['cross_validated'])} cross-validated")
    return lines


def _loading(
    drawing: Drawing, node: Point, variate: Point, name: str, loading: float, fill: str
) -> None:
    along = np.linspace(0, 1, 25)
    bend = np.clip((along - 0.26) / 0.74, 0, 1)
    x = node[0] + (variate[0] - node[0]) * along
    y = node[1] + (variate[1] - node[1]) * bend**2 * (2 - bend)
    size, key, tip = abs(loading), (name,), f"{name}: loading {decimal(loading, 3)}"
    curve = as_points(x + 1j * y)
    look = sign_colour(loading), 0.7 + 5.5 * size**1.5, 0.3 + 0.6 * size, loading < 0
    drawing.add(Line(curve, *look, key, tip), Disc(node, 8, fill, PAPER, 1, key, tip))
    above = (node[0] + np.copysign(40, x[1] - x[0]), node[1] - 11)
    drawing.add(Text(above, decimal(loading), 11, MUTED, key=key))
