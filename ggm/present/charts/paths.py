"""Paths: of a criterion over penalties, and of a correlation over controls."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ggm.present.charts.axes import chart, padded, plain, row_chart
from ggm.present.scene.drawing import Disc, Drawing, Line, Text
from ggm.present.scene.palette import FAINT, INK, PAPER, POSITIVE, sign_colour
from ggm.present.text import decimal, named

if TYPE_CHECKING:
    from ggm.analysis.pair import PairResult

_MOST_STEPS = 12


def penalty_chart(path: pd.DataFrame, column: str, title: str, chosen: float | None) -> Drawing:
    """One column of a penalty path, on a logarithmic scale of penalties."""
    path = path[(path["penalty"] > 0) & np.isfinite(path[column])].sort_values("penalty")
    x, y = np.log10(path["penalty"].to_numpy(float)), path[column].to_numpy(float)
    span = padded(x.min(), x.max())
    axes = chart(f"{title} by penalty", (440, 260), span, padded(y.min(), y.max()), left=78)
    sizes = (1,) if span[1] - span[0] > 2.5 else (1, 2, 5)
    ticks = np.log10(np.outer(10.0 ** np.arange(-8, 8), sizes).ravel())
    inside = ticks[(ticks >= span[0]) & (ticks <= span[1])].tolist()
    axes.x_axis("Penalty", lambda tick: plain(float(f"{10**tick:.2g}")), inside)
    axes.y_axis(title)
    axes.drawing.add(Line([axes.at(*point) for point in zip(x, y, strict=True)], POSITIVE, 2))
    if chosen:
        nearest = np.abs(x - np.log10(chosen)).argmin()
        axes.vertical(x[nearest], FAINT, dashed=True)
        tip = f"Chosen: {chosen:.3g}"
        axes.drawing.add(Disc(axes.at(x[nearest], y[nearest]), 5, INK, PAPER, tip=tip))
    return axes.drawing


def pair_names(pair: "PairResult") -> tuple[str, str]:
    return named(pair.x, pair.table.labels), named(pair.y, pair.table.labels)


def control_chart(pair: "PairResult", narrow: bool = False) -> Drawing:
    """The correlation as each control is added, down to the estimate and its interval."""
    steps = pair.path.head(_MOST_STEPS)
    names = ["No controls", *(f"+ {named(name, pair.table.labels)}" for name in steps["control"])]
    both = " and ".join(pair_names(pair))
    values = [pair.marginal, *steps["partial_correlation"]]
    if len(steps) < len(pair.given):
        names, values = [*names, "All controls"], [*values, pair.estimate]
    low, high = min(0, pair.ci_low, *values), max(0, pair.ci_high, *values)
    axes = row_chart(f"Control path of {both}", names, padded(low, high), 400, narrow)
    axes.drawing.width += 50
    axes.x_axis(f"Correlation of {both}")
    axes.vertical(0)
    points = [axes.at(value, row) for row, value in enumerate(values)]
    interval = [axes.at(end, len(values) - 1) for end in (pair.ci_low, pair.ci_high)]
    axes.drawing.add(Line(points, FAINT, 1.5), Line(interval, sign_colour(pair.estimate), 6, 0.35))
    for point, value in zip(points, values, strict=True):
        axes.drawing.add(Disc(point, 5, sign_colour(value), PAPER))
        axes.drawing.add(
            Text((axes.drawing.width - 8, point[1]), decimal(value, 3), 12, INK, "end")
        )
    return axes.drawing
