"""The report of one pair under its controls."""

from collections.abc import Iterator
from functools import partial

from ggm.analysis.pair import PairResult
from ggm.core.wording import count, name_list
from ggm.present.charts.density import density_caption, density_chart
from ggm.present.charts.paths import control_chart, pair_names
from ggm.present.report.methods import data_sentences, transform_sentences
from ggm.present.report.page import (
    Element,
    Facts,
    Figure,
    Listing,
    Options,
    Page,
    Section,
    SideBySide,
    responsive,
)
from ggm.present.report.pages import guide
from ggm.present.report.references import cited
from ggm.present.scene.drawing import Drawing
from ggm.present.text import decimal, named, p_text, percent

_SEMI_PARTIAL = (
    "Three correlations.",
    "The marginal one holds nothing constant, the partial one removes the controls from both "
    "variables, and the semi-partial one removes them from the second only.",
)


def figure(pair: PairResult, options: Options) -> Drawing:
    return control_chart(pair)


def page(pair: PairResult, options: Options) -> Page:
    controls = name_list((named(name, pair.table.labels) for name in pair.given), 5) or "nothing"
    x, y = pair_names(pair)
    sections = [Section("pair", "The correlation", list(_overview(pair, options)), "Correlation")]
    if pair.given:
        sections.append(Section("path", "Control path", _path(pair)))
    return Page(
        kind=f"Partial correlation of {x} and {y}",
        labels=pair.table.labels,
        lede=[
            f"'{x}' and '{y}' in {count(pair.n_samples, 'row')}, controlling for {controls}.",
            pair.sentence,
        ],
        sections=sections,
        methods=[
            *data_sentences(pair, pair.table),
            f"The partial correlation of {pair.x} and {pair.y} was estimated given "
            f"{count(len(pair.given), 'control')}.",
            *map(str, pair.steps),
            cited(pair.test_description, *pair.papers),
        ],
        guide=[_SEMI_PARTIAL, guide.NOT_CAUSES, guide.LINEAR, guide.GAUSSIAN],
    )


def _overview(pair: PairResult, options: Options) -> Iterator[Element]:
    interval = f"{decimal(pair.ci_low, 3)} to {decimal(pair.ci_high, 3)}"
    yield Facts(
        [
            (decimal(pair.estimate, 3), f"partial, {p_text(pair.p_value)}"),
            (interval, f"its {percent(1 - pair.settings.level)} interval"),
            (decimal(pair.marginal, 3), "marginal"),
            (decimal(pair.semi_partial, 3), "semi-partial"),
        ]
    )
    if (rows := pair.standardised_rows) is None:
        return
    caption, names = density_caption(options.show_rows), pair_names(pair)
    if pair.steps or pair.settings.correlation != "pearson" or transform_sentences(pair):
        caption += " Values are not as measured, but transformed as the methods describe."
    if (drawn := rows[0].shape[1]) < pair.correlation.table.n_rows:
        caption += f" Only the {count(drawn, 'row')} with both values are drawn."
    before, after = (density_chart(x, y, names, options.show_rows) for x, y in rows)
    figures = [Figure("marginal", before, caption, "With no controls")]
    if pair.given:
        figures.append(Figure("partial", after, caption, "With the controls removed"))
    yield SideBySide(figures)


def _path(pair: PairResult) -> list[Element]:
    caption = (
        "Controls are added one at a time, the one that moves the correlation most first. The "
        "band is the interval of the final estimate."
    )
    steps = Listing(
        "path",
        pair.path,
        bars=("change",),
        columns={"change": ("Change", "signed"), "control": ("Control", "name")},
    )
    return [responsive("control-path", partial(control_chart, pair), caption), steps]
