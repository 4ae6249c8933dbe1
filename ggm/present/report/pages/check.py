"""The report of a checked table."""

from functools import partial

from ggm.analysis.check import CheckResult
from ggm.core.wording import count
from ggm.present.charts.axes import padded, row_chart
from ggm.present.report.page import Element, Listing, Options, Page, Section, responsive
from ggm.present.scene.drawing import Drawing
from ggm.present.scene.palette import POSITIVE
from ggm.present.text import percent

_MOST_BARS = 25


def figure(check: CheckResult, options: Options, narrow: bool = False) -> Drawing:
    """The share of blanks in the columns that have most."""
    blanks = check.columns.assign(share=check.columns.get("blanks", 0) / check.n_samples)["share"]
    blanks = blanks.nlargest(_MOST_BARS)
    span = (0, padded(0, max(blanks.max(), 0.01))[1])
    axes = row_chart("Blanks by column", list(blanks.index), span, 400, narrow)
    axes.x_axis("Share of rows that are blank", percent)
    for row, (name, share) in enumerate(blanks.items()):
        axes.bar(row, share, POSITIVE, opacity=0.75, key=(str(name),), tip=f"{name}: {share:.1%}")
    return axes.drawing


def page(check: CheckResult, options: Options) -> Page:
    variables, rows = count(len(check.variables), "variable"), count(check.n_samples, "row")
    elements: list[Element] = [Listing("columns", check.columns, ("variable",))]
    if check.n_complete is None:
        read = f"A matrix of {variables} was read, from {rows}."
    else:
        read = f"{variables} and {rows} were read; {check.n_complete:,} rows are complete."
        if check.n_complete < check.n_samples:
            caption = f"Up to {_MOST_BARS} columns, those with most blanks first."
            elements.append(
                responsive("blanks", partial(figure, check, options), caption, "Blanks")
            )
    return Page(
        kind="Data check",
        lede=[read, "Nothing stands in the way of an analysis, and nothing has been fitted."],
        sections=[Section("columns", "Columns", elements)],
        methods=[read],
        guide=[],
    )
