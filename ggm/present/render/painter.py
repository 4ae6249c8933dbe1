"""A drawing on matplotlib axes, for PNG, PDF and `result.plot()`."""

import io
from collections.abc import Callable
from functools import cache
from itertools import groupby
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.patheffects import Stroke

from ggm.present.scene.drawing import Area, Disc, Drawing, Line, Text
from ggm.present.scene.palette import FONTS, PAPER
from ggm.present.text import printable

PIXELS_PER_INCH = 96
_PRINT_DPI = 300
_LONGEST_SIDE = 8000
_CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "PingFang SC"),
    *("Hiragino Sans GB", "Microsoft YaHei", "SimHei", "WenQuanYi Zen Hei", "Arial Unicode MS"),
)
_ALIGNMENT = {"start": "left", "middle": "center", "end": "right"}


def _figure_size(drawing: Drawing) -> tuple[float, float]:
    """The drawing's natural size in inches."""
    return drawing.width / PIXELS_PER_INCH, drawing.height / PIXELS_PER_INCH


def painted_file(drawing: Drawing, extension: str) -> bytes:
    """PNG at print resolution, or PDF with embedded TrueType text, as journals ask."""
    figure = Figure(figsize=_figure_size(drawing), facecolor=PAPER)
    paint(drawing, figure.add_axes((0, 0, 1, 1)))
    buffer = io.BytesIO()
    dpi = min(_PRINT_DPI, _LONGEST_SIDE / max(_figure_size(drawing)))
    undated = {"CreationDate": None} if extension == "pdf" else None
    with matplotlib.rc_context({"pdf.fonttype": 42, "savefig.bbox": "standard"}):
        figure.savefig(buffer, format=extension, dpi=dpi, metadata=undated)
    return buffer.getvalue()


def paint(drawing: Drawing, ax: Axes | None) -> Axes:
    """Fill `ax` with the drawing, with lines and text in proportion to the axes' present size.

    Without `ax`, a pyplot figure of the drawing's natural size is made.
    """
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=_figure_size(drawing)).add_axes((0, 0, 1, 1))
    ax.set(xlim=(0, drawing.width), ylim=(drawing.height, 0), aspect="equal")
    ax.set_axis_off()
    ax.apply_aspect()
    points_per_pixel = ax.bbox.width / ax.figure.dpi * 72 / drawing.width
    for layer, (kind, marks) in enumerate(groupby(drawing.marks, type)):
        _PAINTERS[kind](ax, list(marks), points_per_pixel, layer)
    return ax


def _lines(ax: Axes, lines: list[Line], scale: float, layer: int) -> None:
    # matplotlib measures dashes in line widths.
    styles: list[Any] = [
        (0, [length / line.width for length in line.dashes]) if line.dashes else "-"
        for line in lines
    ]
    collection = LineCollection(
        [line.points for line in lines],
        colors=[to_rgba(line.colour, line.opacity) for line in lines],
        linewidths=[line.width * scale for line in lines],
        linestyles=styles,
        capstyle="butt",
        zorder=layer,
    )
    ax.add_collection(collection, autolim=False)


def _areas(ax: Axes, areas: list[Area], scale: float, layer: int) -> None:
    colours = [to_rgba(area.colour, area.opacity) for area in areas]
    outlines = [area.points for area in areas]
    collection = PolyCollection(outlines, facecolors=colours, linewidths=0, zorder=layer)
    ax.add_collection(collection, autolim=False)


def _discs(ax: Axes, discs: list[Disc], scale: float, layer: int) -> None:
    diameters = [2 * disc.radius for disc in discs]
    collection = EllipseCollection(
        diameters,
        diameters,
        0,
        units="xy",
        offsets=[disc.centre for disc in discs],
        offset_transform=ax.transData,
        facecolors=[to_rgba(disc.colour, disc.opacity) for disc in discs],
        edgecolors=[to_rgba(disc.outline or "none") for disc in discs],
        linewidths=scale,
        zorder=layer,
    )
    ax.add_collection(collection, autolim=False)


def _texts(ax: Axes, texts: list[Text], scale: float, layer: int) -> None:
    for text in texts:
        style: dict[str, Any] = {
            "color": text.colour,
            "fontsize": text.size * scale,
            "fontfamily": _installed_fonts(),
            "fontweight": "bold" if text.bold else "normal",
            "horizontalalignment": _ALIGNMENT[text.anchor],
            "verticalalignment": "center_baseline",
            "rotation": 90 * text.upright,
            "rotation_mode": "anchor",
            "parse_math": False,
            "usetex": False,
            "zorder": layer,
        }
        # A path effect turns letters into outlines, so the halo is a copy beneath the real text.
        if text.halo:
            halo = Stroke(linewidth=3 * scale, foreground=PAPER)
            ax.text(*text.at, printable(text.text), path_effects=[halo], **style)
        ax.text(*text.at, printable(text.text), **style)


@cache
def _installed_fonts() -> list[str]:
    """One Latin font, then fallbacks for the letters that it lacks."""
    installed = {font.name for font in fontManager.ttflist}
    latin, cjk = ([name for name in names if name in installed] for names in (FONTS, _CJK_FONTS))
    return [*latin[-1:], "DejaVu Sans", *cjk[:1]]


_PAINTERS: dict[type, Callable[..., None]] = {
    Line: _lines,
    Area: _areas,
    Disc: _discs,
    Text: _texts,
}
