"""The part of a report that shows a bootstrap."""

from collections.abc import Iterator
from functools import partial

from ggm.analysis.bootstrap import BootstrapResult
from ggm.core.wording import count
from ggm.present.charts import stability as charts
from ggm.present.report.page import Element, Paragraph, Section, Tabs, responsive
from ggm.present.text import heading
from ggm.resample.stability import LOWEST_INTERPRETABLE, unstable_measures


def stability_verdict(stability: BootstrapResult) -> str:
    """Which measures must not be interpreted."""
    unstable = [name.replace("_", " ") for name in unstable_measures(stability.cs_coefficients)]
    if not unstable:
        return f"Every measure has a CS coefficient of at least {LOWEST_INTERPRETABLE}."
    return f"Do not interpret {', '.join(unstable)}: CS is below {LOWEST_INTERPRETABLE}."


def stability_section(stability: BootstrapResult) -> Section:
    failed = f" {count(stability.n_failed, 'fit')} failed." if stability.n_failed else ""
    text = (
        f"The model was refitted on {count(stability.n_draws, 'resample')} of "
        f"{stability.resampled}, and on as many subsamples with cases dropped.{failed} "
        + stability_verdict(stability)
    )
    elements = [Paragraph(text), *_figures(stability)]
    return Section("stability", "Accuracy and stability", elements, "Stability")


def _figures(stability: BootstrapResult) -> Iterator[Element]:
    edges = stability.of.network.n_edges
    if edges:
        draw, caption = partial(charts.interval_chart, stability), stability.interval_description
        yield responsive("edge-intervals", draw, caption, "How precise are the edges?")
    yield responsive(
        "case-dropping",
        partial(charts.case_dropping_chart, stability),
        "The mean and 95% range over subsamples. CS is the largest share of cases that can be "
        "dropped while over 95% of subsamples stay above the dashed line at 0.7. It should be at "
        "least 0.25, and preferably 0.5.",
        "How stable are the measures?",
    )
    tables = {"edges": stability.edge_differences}
    tables |= dict(iter(stability.node_differences.groupby("measure", sort=False)))
    caption = "A cell compares the one named in its row with the one at the top of its column."
    labels = stability.of.network.labels
    panels = {
        heading(name): [
            responsive(
                f"differences-{name}", partial(charts.difference_chart, table, labels), caption
            )
        ]
        for name, table in tables.items()
        if len(table)
    }
    if edges and panels:
        yield Tabs("Which differ from each other?", panels)
