"""One module for each command's results, with its `page` and its main `figure`.

A figure gets its result's scope as it leaves the page: here, or in `page.js`.
"""

from importlib import import_module
from typing import Any

from ggm.analysis.blocks import BlockAnalysis
from ggm.analysis.bootstrap import BootstrapResult
from ggm.analysis.combined import NetworkAnalysis
from ggm.analysis.result import Result
from ggm.present.charts.legend import footnoted
from ggm.present.report.page import Figure, Options
from ggm.present.scene.drawing import Drawing
from ggm.present.scope import scope_of


def presenter(result: Result) -> Any:
    name = "blocks" if isinstance(result, BlockAnalysis) else as_shown(result).command
    return import_module(f"{__name__}.{name}")


def as_shown(result: Any) -> Any:
    """A bootstrap is shown as its network with the stability added; anything else as it is."""
    is_bootstrap = isinstance(result, BootstrapResult) and isinstance(result.of, NetworkAnalysis)
    return result.of.with_stability(result) if is_bootstrap else result


def main_figure(result: Result, layout: Any = None) -> Drawing:
    drawing: Drawing = presenter(result).figure(as_shown(result), Options(layout))
    return footnoted(drawing, scope_of(result))


def every_figure(result: Result, layout: Any, show_rows: bool) -> dict[str, Drawing]:
    """The figures of the report, by name."""
    page = presenter(result).page(as_shown(result), Options(layout, show_rows))
    figures = {name: draw() for name, draw in page.painted.items()}
    figures |= {figure.name: figure.drawing for figure in page.every(Figure)}
    # A page leaves out a chart that has nothing to show.
    if not figures:
        return {result.command: main_figure(result, layout)}
    return {name: footnoted(drawing, scope_of(result)) for name, drawing in figures.items()}
