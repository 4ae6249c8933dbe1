"""Two standardised scores against each other, without giving any row away."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from ggm.core.arrays import Floats
from ggm.present.charts.axes import Axes, chart, round_ticks
from ggm.present.charts.legend import footnoted, shade_key
from ggm.present.scene.drawing import Area, Disc, Drawing, Line, rectangle, stacked
from ggm.present.scene.palette import INK, POSITIVE

_MOST_POINTS = 3000
_LIMIT = 3.5
_BINS = 28
_SHADES = 7
# A cell is shaded only if this many rows lie in it and around it, so a lone row leaves no mark.
_FEWEST_NEARBY = 3


def density_chart(x: Floats, y: Floats, titles: tuple[str, str], show_rows: bool) -> Drawing:
    """A smoothed, binned density on fixed axes; or the points themselves if `show_rows`."""
    x, y = ((part - part.mean()) / (part.std() or 1.0) for part in (x, y))
    limit = max(_LIMIT, 1.05 * np.abs([x, y]).max()) if show_rows else _LIMIT
    span = (-limit, limit)
    axes = chart(f"{titles[1]} against {titles[0]}", (348, 338), span, span, left=52)
    axes.x_axis(titles[0], ticks=round_ticks(*span))
    axes.y_axis(titles[1])
    if show_rows:
        rows = np.random.default_rng(0).permutation(len(x))[:_MOST_POINTS]
        opacity = float(np.interp(len(rows), [50, 2000], [0.75, 0.25]))
        axes.drawing.add(*(Disc(axes.at(x[r], y[r]), 2.4, POSITIVE, None, opacity) for r in rows))
    else:
        axes.drawing.add(*_cells(axes, _shades(x, y)))
    slope = float(np.mean(x * y))
    axes.drawing.add(Line([axes.at(end, slope * end) for end in span], INK, 1.2, 0.7))
    if show_rows:
        cut = f"{_MOST_POINTS:,} of {len(x):,} rows, chosen at random."
        return footnoted(axes.drawing, cut * (len(x) > _MOST_POINTS))
    shades = [(POSITIVE, _opacity(shade + 1)) for shade in range(_SHADES)]
    return stacked([axes.drawing, shade_key("Fewer rows", shades, "More rows")], 0)


def density_caption(show_rows: bool) -> str:
    rows = "Each point is one row." if show_rows else "No single row is shown."
    return f"In standard deviations. {rows}"


def _opacity(shade: int) -> float:
    return float(0.92 * (shade / _SHADES) ** 1.15)


def _cells(axes: Axes, shades: np.ndarray) -> Iterator[Area]:
    """One rectangle for each run of equal shades in a column."""
    edges = np.linspace(-_LIMIT, _LIMIT, _BINS + 1).tolist()
    for column, cells in enumerate(shades.tolist()):
        for shade, run in groupby(range(_BINS), cells.__getitem__):
            rows = list(run)
            start = axes.at(edges[column], edges[rows[0]])
            end = axes.at(edges[column + 1], edges[rows[-1] + 1])
            if shade:
                yield Area(rectangle(*start, *end), POSITIVE, _opacity(shade))


def _shades(x: Floats, y: Floats) -> np.ndarray:
    inside = (np.abs(x) < _LIMIT) & (np.abs(y) < _LIMIT)
    column, row = (((part[inside] + _LIMIT) * (_BINS / 2 / _LIMIT)).astype(int) for part in (x, y))
    counts = np.bincount(column * _BINS + row, minlength=_BINS**2)[: _BINS**2].reshape(_BINS, _BINS)
    # Scott's rule, in bins: the fewer the rows, the more they are blurred.
    bandwidth = max(0.7, len(x) ** (-1 / 6) * _BINS / 2 / _LIMIT * 0.8)
    distance = np.abs(np.subtract.outer(np.arange(_BINS), np.arange(_BINS)))
    blur, near = np.exp(-0.5 * (distance / bandwidth) ** 2), 1.0 * (distance <= 1.5 * bandwidth)
    density = blur @ counts @ blur
    shades: np.ndarray = np.rint(_SHADES * (density / (density.max() or 1.0)) ** 0.7)
    return shades * (near @ counts @ near >= _FEWEST_NEARBY)
