"""A result's main figure: on matplotlib axes, or as a file."""

from typing import TYPE_CHECKING, Any

from ggm.present.drawing import Drawing
from ggm.present.page import Options
from ggm.present.pages import presenter, whole
from ggm.present.svg import to_svg
from ggm.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def main_figure(result: Result, layout: Any = None) -> Drawing:
    drawing: Drawing = presenter(result).figure(whole(result), Options(layout))
    return drawing


def plot_result(result: Result, ax: "Axes | None" = None, *, layout: Any = None) -> "Axes":
    """Draw on `ax`, or on a new pyplot figure of the drawing's natural size."""
    from ggm.present.painter import figure_size, paint

    drawing = main_figure(result, layout)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=figure_size(drawing)).add_axes((0, 0, 1, 1))
    paint(drawing, ax)
    return ax


def figure_file(result: Result, extension: str, layout: Any = None) -> bytes:
    """The figure as svg, png or pdf."""
    drawing = main_figure(result, layout)
    if extension == "svg":
        return to_svg(drawing).encode()
    from ggm.present.painter import painted_file

    return painted_file(drawing, extension)
