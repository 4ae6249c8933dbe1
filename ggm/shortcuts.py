"""The one place where imports point down: the convenience methods of results.

Each method hands its result to a later stage, which is imported only when it is called.
"""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ggm.analysis.bootstrap import BootstrapResult


class Presentable:
    """Ways to show and save any result."""

    def report(
        self: Any, path: str | PathLike[str], *, layout: Any = None, show_rows: bool = False
    ) -> Path:
        """Write the interactive report, one offline HTML file, and return its path.

        `layout` is force, circle, groups, blocks or a file of saved positions. The report holds
        no row of the data unless `show_rows` is true.
        """
        from ggm.present.report.html import write_report

        return write_report(self, path, layout=layout, show_rows=show_rows)

    def export(self: Any, path: str | PathLike[str], *, layout: Any = None) -> Path:
        """Write csv, xlsx, json, graphml, gexf, svg, png or pdf, as the extension says."""
        from ggm.present.export.formats import write_export

        return write_export(self, path, layout=layout)[0]

    def export_figures(
        self: Any, path: str | PathLike[str], *, layout: Any = None, show_rows: bool = False
    ) -> list[Path]:
        """Write every figure of the report: "a.pdf" gives a-network.pdf, a-centrality.pdf, ..."""
        from ggm.present.export.formats import write_figures

        return write_figures(self, path, layout=layout, show_rows=show_rows)

    def plot(self: Any, ax: "Axes | None" = None, *, layout: Any = None) -> "Axes":
        """Draw the result's main figure with matplotlib."""
        from ggm.present.render.painter import paint
        from ggm.present.report.pages import main_figure

        return paint(main_figure(self, layout), ax)

    def _repr_html_(self: Any) -> str:
        from ggm.present.report.html import notebook_html

        return notebook_html(self)


class Resamplable:
    """Resampling of a fitted network."""

    def bootstrap(
        self: Any,
        draws: int = 1000,
        *,
        seed: int | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> "BootstrapResult":
        """Refit this model on `draws` resamples and as many case-dropping subsamples.

        An option left out is taken from the network's settings.
        """
        from ggm.analysis.bootstrap import bootstrap_network

        return bootstrap_network(self, draws, seed=seed, jobs=jobs, scheduler=scheduler)
