"""One module for each command's results, with its `page` and its main `figure`."""

from dataclasses import replace
from importlib import import_module
from typing import Any

from ggm.present.report.page import Figure, Options
from ggm.present.scene.drawing import Drawing
from ggm.result import Result

_MODULES = {
    "network": "network",
    "cca": "canonical",
    "link": "link",
    "pair": "pair",
    "compare": "comparison",
    "check": "check",
}


def presenter(result: Result) -> Any:
    return import_module(f"{__name__}.{_MODULES[result.command]}")


def whole(result: Any) -> Any:
    """A bootstrap is shown as its network with the stability added; anything else as it is."""
    network = getattr(result, "network", None)
    if network is None:
        return result
    notes = tuple(dict.fromkeys(network.notes + result.notes))
    return replace(network, stability=result, notes=notes)


def main_figure(result: Result, layout: Any = None) -> Drawing:
    drawing: Drawing = presenter(result).figure(whole(result), Options(layout))
    return drawing


def every_figure(result: Result, layout: Any, show_rows: bool) -> dict[str, Drawing]:
    """The figures of the report, by name."""
    page = presenter(result).page(whole(result), Options(layout, show_rows))
    figures = {figure.name: figure.drawing for figure in page.every(Figure)}
    # The page paints a network itself, and leaves out a chart that has nothing to show.
    if page.explorer or not figures:
        return {result.command: main_figure(result, layout), **figures}
    return figures
