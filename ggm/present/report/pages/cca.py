"""The report of a canonical correlation analysis."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from ggm.analysis.cca import CCAResult
from ggm.core.wording import count, name_list
from ggm.present.charts.canonical import MOST_SHOWN, bridge_chart, loadings_chart
from ggm.present.charts.density import density_caption, density_chart
from ggm.present.charts.paths import penalty_chart
from ggm.present.report.methods import cca_sentences, data_sentences
from ggm.present.report.page import (
    Element,
    Figure,
    Listing,
    Options,
    Page,
    Paragraph,
    Section,
    SideBySide,
    Tabs,
    responsive,
)
from ggm.present.report.pages import guide
from ggm.present.scene.drawing import Drawing
from ggm.present.text import decimal, named, percent

_MOST_COMPONENTS = 6
_SHARES = {
    f"{block}_{name}": (f"{block.upper()} {title}", "percent")
    for block in "xy"
    for name, title in (("variance_extracted", "variance"), ("redundancy", "redundancy"))
}
_GUIDE = [
    (
        "A variate is a weighted sum of one block.",
        "The first two variates are the sums that correlate most. Each later pair is the best "
        "that is left once the earlier ones are removed.",
    ),
    (
        "Trust the cross-validated correlation.",
        "The weights were chosen to fit these rows, so the in-sample value is too high, and far "
        "too high when variables are many and rows few.",
    ),
    (
        "Loadings name a variate.",
        "A loading is a variable's correlation with its own block's variate. Redundancy is the "
        "share of a block's variance that the other block's variate accounts for.",
    ),
    ("A link is not a cause.", "It has no direction, and an unmeasured variable can make it."),
    guide.LINEAR,
    guide.GAUSSIAN,
]


def figure(cca: CCAResult, options: Options) -> Drawing:
    return bridge_chart(cca, 0, options.fills)


def page(cca: CCAResult, options: Options) -> Page:
    controls = f", controlling for {name_list(cca.given, most=5)}" if cca.given else ""
    sections = [
        Section("link", "The link", [component_choice(cca, "cca", options)], "Link"),
        Section("components", "Components", list(_components(cca))),
        Section("weights", "Weights and loadings", [_coefficients(cca)], "Weights"),
    ]
    return Page(
        kind="Canonical correlation",
        lede=[
            f"How a block of {count(len(cca.x), 'variable')} is linked to a block of "
            f"{len(cca.y):,}, in {count(cca.n_samples, 'row')}{controls}.",
            *findings(cca),
        ],
        sections=sections,
        methods=[*data_sentences(cca, cca.table), *cca_sentences(cca)],
        guide=_GUIDE,
        labels=cca.table.labels,
    )


def findings(cca: CCAResult) -> Iterator[str]:
    held_out = cca.cross_validated[0]
    check = f", and at {decimal(held_out)} in rows held out" if np.isfinite(held_out) else ""
    yield f"The two blocks' best summaries correlate at {decimal(cca.correlations[0])}{check}."
    if cca.tests["p_value"].notna().any():
        found = cca.n_significant
        yield (
            f"Of {count(len(cca.correlations), 'component')}, {found or 'none'} "
            f"{'are' if found > 1 else 'is'} significant at {percent(cca.settings.level)}."
        )


def component_choice(cca: CCAResult, name: str, options: Options) -> Tabs:
    """The bridge, the loadings and the variates of each leading component."""
    components = range(min(len(cca.correlations), _MOST_COMPONENTS))
    panels = {f"{at + 1}": _component(cca, at, f"{name}-{at + 1}", options) for at in components}
    return Tabs(f"Component{_first_of(cca, _MOST_COMPONENTS)}", panels)


def _first_of(cca: CCAResult, most: int) -> str:
    return f" (the first {most} of {len(cca.correlations):,})" * (len(cca.correlations) > most)


def component_table(cca: CCAResult, name: str) -> Listing:
    return Listing(name, cca.components, bars=("correlation",), columns=_SHARES)


def _component(cca: CCAResult, at: int, name: str, options: Options) -> list[Element]:
    caption = (
        "Each curve is a loading: wider is stronger, and dashed is negative. The bar in the middle "
        "is the canonical correlation."
    )
    if max(len(cca.x), len(cca.y)) > MOST_SHOWN:
        caption += f" A wide block shows its {MOST_SHOWN} largest loadings."
    bars = "Bars are loadings. Dots are cross-loadings, on the other block's variate."
    details = [
        responsive(f"{name}-loadings", partial(loadings_chart, cca, at, options.fills), bars)
    ]
    if cca.x_scores is not None and cca.y_scores is not None:
        x, y = (part.iloc[:, at].to_numpy() for part in (cca.x_scores, cca.y_scores))
        titles = f"Variate X{at + 1}", f"Variate Y{at + 1}"
        drawing = density_chart(x, y, titles, options.show_rows)
        details.append(Figure(f"{name}-variates", drawing, density_caption(options.show_rows)))
    bridge = responsive(name, partial(bridge_chart, cca, at, options.fills), caption)
    selected = [_selected(cca, at)] if cca.settings.method == "sparse" else []
    return [*selected, bridge, SideBySide(details)]


def _selected(cca: CCAResult, at: int) -> Paragraph:
    sentences = []
    for letter, weights in (("X", cca.x_weights.iloc[:, at]), ("Y", cca.y_weights.iloc[:, at])):
        chosen = weights[weights != 0].abs().sort_values(ascending=False).index
        names = name_list((named(name, cca.table.labels) for name in chosen), most=60)
        sentences.append(
            f"The fit selected {len(chosen):,} of {len(weights):,} in {letter}: {names}."
        )
    return Paragraph(" ".join(sentences))


def _components(cca: CCAResult) -> Iterator[Element]:
    yield Paragraph(cca.test_description)
    yield component_table(cca, "components")
    if cca.overall_tests is not None:
        yield Listing("overall-tests", cca.overall_tests, title="Is there any link at all?")
    path = cca.penalty_path
    if path is not None and len(path.dropna()) > 1:
        drawing = penalty_chart(path, "correlation", "Held-out correlation", cca.penalty)
        yield Figure("penalty-path", drawing, "The dot is the penalty used.", "Penalty path")


def _coefficients(cca: CCAResult) -> Tabs:
    titles = {
        "loadings": "Loadings",
        "cross_loadings": "Cross-loadings",
        "weights": "Standardised weights",
        "weights_raw": "Raw weights",
    }
    cut = _first_of(cca, 2 * _MOST_COMPONENTS)
    panels, scope = {}, f"Components{cut}. An export holds them all."
    for name, title in titles.items():
        parts = [getattr(cca, f"{b}_{name}").iloc[:, : 2 * _MOST_COMPONENTS] for b in "xy"]
        table = pd.concat(parts)
        table.insert(0, "block", ["X"] * len(cca.x) + ["Y"] * len(cca.y))
        formats = {column: (column, "amount") for column in parts[0] if "weights" in name}
        panels[title] = [
            Listing(name, table, ("variable",), columns=formats, scope=scope * bool(cut))
        ]
    return Tabs(f"Components{cut}", panels)
