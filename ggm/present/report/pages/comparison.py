"""The report of a comparison of groups."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from ggm.analysis.comparison import ComparisonResult
from ggm.core.arrays import largest
from ggm.core.wording import count, name_list
from ggm.present.charts.legend import footnoted, legend
from ggm.present.charts.network import network_drawing
from ggm.present.report import methods
from ggm.present.report.explorer import Measure, scene_data
from ggm.present.report.page import (
    MOST_ROWS,
    Block,
    Choice,
    Facts,
    Figure,
    Listing,
    Options,
    Page,
    Section,
)
from ggm.present.report.pages import guide
from ggm.present.report.references import cited
from ggm.present.scene.diagram import network_diagram
from ggm.present.scene.drawing import Drawing, Text, side_by_side, stacked
from ggm.present.scene.placement import MOST_DRAWN, Scene, build_scene
from ggm.present.text import decimal, heading, p_text, percent, text_width

_MOST_DRAWN_PAIRINGS = 10
_MOST_DOUBTFUL = 10
_TOO_WIDE = (
    "This figure is too wide for the screen. Save it, or see each part in the network above."
)
_GUIDE = (
    "Two pictures can differ by chance.",
    "An edge that is drawn in one group and not in the other need not differ between them. Only "
    "the difference network and the tests show that.",
)


def figure(comparison: ComparisonResult, options: Options) -> Drawing:
    """The two groups that differ most clearly."""
    scene, test = _scene(comparison, options), _pairings(comparison)[0]
    return _networks(scene, _views(comparison, scene, [test]))


def page(comparison: ComparisonResult, options: Options) -> Page:
    scene, pairings = _scene(comparison, options), _pairings(comparison)
    drawn = pairings[:_MOST_DRAWN_PAIRINGS]
    panels = {
        f"{test.first_group} and {test.second_group}": _panel(comparison, scene, test)
        for test in drawn
    }
    cut = f" (the {len(drawn)} clearest of {len(pairings)} pairings)" * (drawn != pairings)
    blocks = next(iter(panels.values())) if len(drawn) == 1 else [Choice(f"Groups{cut}", panels)]
    sections = [
        Section("edges", "Differences, pair by pair", [_edge_table(comparison)], "Edges"),
        Section("networks", "Side by side", blocks),
    ]
    if len(pairings) > 1:
        formats = {name: (heading(name), "p") for name in comparison.tests if "_p_" in name}
        table = Listing("tests", comparison.tests, columns=formats)
        sections.append(Section("tests", "Every two groups", [table], "Tests"))
        across = comparison.omnibus_edges.sort_values("p_value", kind="stable")
        table = Listing("omnibus", across, ("source", "target"), scope=_differences(comparison))
        sections.append(Section("omnibus", "Each pair across all groups", [table], "All groups"))
    return Page(
        kind=f"Networks compared by {comparison.by}",
        lede=list(_lede(comparison)),
        explorer=_explorer(scene, _views(comparison, scene, drawn)),
        labels=comparison.networks[comparison.groups[0]].network.labels,
        sections=sections,
        methods=list(_methods(comparison)),
        guide=[_GUIDE, guide.PARTIAL, guide.NOT_CAUSES, guide.LINEAR, guide.GAUSSIAN],
    )


def _lede(comparison: ComparisonResult) -> Iterator[str]:
    yield (
        f"The network of {len(comparison.variables):,} variables was estimated separately where "
        f"'{comparison.by}' is {name_list(comparison.groups, most=6)}."
    )
    yield from comparison.verdicts(p_text)
    found = int(comparison.edges["differs"].sum())
    yield (
        f"Of {count(len(comparison.edges), 'test')} of single pairs, {found or 'none'} "
        f"{'show' if found > 1 else 'shows'} a difference."
    )


def _methods(comparison: ComparisonResult) -> Iterator[str]:
    networks = comparison.networks
    first = next(iter(networks.values()))
    yield from methods.data_sentences(comparison, first.table)
    sizes = "; ".join(f"{name}: n = {result.n_samples:,.0f}" for name, result in networks.items())
    yield f"Each group of '{comparison.by}' was fitted separately ({sizes})."
    # Each group chooses its own estimator and test, so a sentence may hold for one group only.
    accounts = ([methods.model_sentence(n), *methods.edge_sentences(n)] for n in networks.values())
    for sentences in zip_longest(*accounts):
        if len(set(sentences)) == 1:
            yield sentences[0]
        else:
            named = zip(networks, sentences, strict=True)
            yield from (f"Group {name}: {sentence}" for name, sentence in named if sentence)
    permuted = "van Borkulo et al., 2023" if comparison.n_permutations else None
    yield cited("The groups were then compared.", permuted)
    yield comparison.test_description


def _pairings(comparison: ComparisonResult) -> list[Any]:
    """The rows of `tests`, the clearest difference first."""
    return list(comparison.tests.sort_values("structure_p_value", kind="stable").itertuples())


def _scene(comparison: ComparisonResult, options: Options) -> Scene:
    """One layout for all groups, from the mean size of each edge."""
    networks = list(comparison.networks.values())
    sizes = np.mean([np.abs(result.network.weights) for result in networks], axis=0)
    diagram = network_diagram(max(networks, key=lambda result: result.n_samples))
    shared = replace(diagram.with_weights(sizes, MOST_DRAWN), rings=None)
    if not networks[0].table.groups:
        # Communities belong to one group's network, so they must not colour the others.
        shared = replace(shared, group=np.full(len(shared), -1), group_names=())
    return build_scene(shared, options.layout, enlarge=_enlargement(len(shared)))


def _enlargement(size: int) -> float:
    """Two large pictures side by side are shown small, so their marks are drawn large."""
    return float(np.interp(size, [6, 20], [1.0, 1.4]))


def _views(comparison: ComparisonResult, scene: Scene, tests: list[Any]) -> list[Measure]:
    """The difference in each of `tests`, then the network of each group in them, on one scale."""
    pairs, diagram = len(comparison.edges) // len(comparison.tests), scene.diagram
    views = []
    for test in tests:
        rows = comparison.edges.iloc[test.Index * pairs : (test.Index + 1) * pairs]
        difference, differs = rows["difference"].to_numpy(), rows["differs"].to_numpy()
        lines = diagram.with_weights(difference * differs, MOST_DRAWN)
        lines = lines.with_candidates(difference * ~differs, min(len(diagram) // 2, _MOST_DOUBTFUL))
        name = f"{test.first_group} minus {test.second_group}"
        views.append(
            (
                name,
                f"Difference, {name}",
                "difference",
                _differences(comparison),
                int(differs.sum()),
                lines,
            )
        )
    for name in dict.fromkeys(name for t in tests for name in (t.first_group, t.second_group)):
        network = comparison.networks[name].network
        name = f"{comparison.by} = {name}"
        title = f"{name} ({count(network.n_samples, 'row')})"
        lines = diagram.with_weights(network.weights, MOST_DRAWN)
        views.append(
            (name, title, "edge", methods.threshold(network.settings), network.n_edges, lines)
        )
    sizes = [view[-1].weight for view in views]
    strokes = scene.strokes(np.concatenate(sizes))
    return [Measure(*view, strokes) for view in views]


def _differences(comparison: ComparisonResult) -> str:
    settings = comparison.settings
    return f"Differences: {methods.error_rate(settings.correction, percent(settings.level))}."


def _explorer(scene: Scene, views: list[Measure]) -> dict[str, Any]:
    views = sorted(views, key=lambda view: not view.count)  # so as not to open on an empty one
    order, measures = scene.diagram.pairs, {f"view{at}": view for at, view in enumerate(views)}
    places = [order.positions(view.lines.first, view.lines.second) for view in views]
    listed = np.unique(np.concatenate(places))
    first, second = order.ends(listed)
    arrays: dict[str, np.ndarray] = {
        "first": first.astype(np.int32),
        "second": second.astype(np.int32),
    }
    for (name, view), place in zip(measures.items(), places, strict=True):
        arrays[name] = np.zeros(len(listed))
        arrays[name][np.searchsorted(listed, place)] = view.lines.weight * ~view.lines.doubtful
    run = {"tested": False, "minimum": 0, "pairs": len(order), "compared": True}
    return {**scene_data(scene, measures, arrays), "run": run}


def _networks(scene: Scene, views: list[Measure]) -> Drawing:
    """Both networks and their difference, which is the first of `views`."""
    scale, strokes = _enlargement(len(scene.diagram)) ** 1.5, views[0].strokes
    difference, first, second = (
        stacked(
            [
                _title(f"{view.title}: {count(view.count, view.noun)}").scaled(scale),
                network_drawing(scene, view.lines, strokes, linked=True),
            ],
            gap=0,
        )
        for view in views
    )
    # The legend is enlarged, but its samples must stay as wide as the edges they stand for.
    samples = replace(strokes, widths=tuple(width / scale for width in strokes.widths))
    key = legend(
        replace(scene, diagram=views[0].lines), samples, "Partial correlation, or difference"
    )
    text = f"{views[1].remark} {views[0].remark}"
    if any(view.count > MOST_DRAWN for view in views):
        text += f" The strongest {MOST_DRAWN:,} of each are drawn."
    key = footnoted(key, text).scaled(scale)
    key.width = max(key.width, second.width - 60)
    return stacked([side_by_side([first, second], 60), side_by_side([difference, key], 120)], 30)


def _title(text: str) -> Drawing:
    width = 1.1 * text_width(text, 14)
    return Drawing(
        width, 30, "Two networks and their difference", [Text((width / 2, 12), text, 14, bold=True)]
    )


def _panel(comparison: ComparisonResult, scene: Scene, test: Any) -> list[Block]:
    structure, strength = (
        p_text(value) if np.isfinite(value) else "not tested"
        for value in (test.structure_p_adjusted, test.strength_p_adjusted)
    )
    strengths = f"{decimal(test.first_strength)} and {decimal(test.second_strength)}"
    facts = [
        (decimal(test.largest_difference), f"largest edge difference, {structure}"),
        (
            decimal(test.matched_strength_difference),
            f"difference in global strength over the edges of either group, {strength}",
        ),
        (strengths, "global strength of each group's own edges"),
    ]
    caption = (
        "All three share one layout and one scale. In the third, the dotted lines are the largest "
        "differences that chance could explain. Click a line or a node to follow it through all "
        "three."
    )
    name = "networks" if len(comparison.tests) == 1 else f"networks-{test.Index + 1}"
    views = _views(comparison, scene, [test])
    narrow = footnoted(Drawing(340, 0, _TOO_WIDE), _TOO_WIDE)
    return [Facts(facts), Figure(name, _networks(scene, views), caption, narrow=narrow)]


def _edge_table(comparison: ComparisonResult) -> Listing:
    edges: pd.DataFrame = comparison.edges
    edges = edges.iloc[largest(-edges["p_value"].to_numpy(), MOST_ROWS)]
    titles = {}
    if len(comparison.tests) == 1:
        for side in ("first", "second"):
            group = comparison.tests[f"{side}_group"].iloc[0]
            titles[f"{side}_estimate"] = (f"{comparison.by} = {group}", "decimal")
        edges = edges.drop(columns=["first_group", "second_group"])
    title = f"The {MOST_ROWS:,} clearest" if len(edges) < len(comparison.edges) else ""
    # What a phone has room for comes first.
    groups = edges.columns.intersection(["first_group", "second_group"])
    first = ["source", "target", *groups, "difference", "p_adjusted", "differs"]
    edges = edges[[*first, *edges.columns.difference(first, sort=False)]]
    scope = _differences(comparison) + f" {title}." * bool(title)
    return Listing(
        "differences", edges, ("source", "target"), ("difference",), title, titles, scope
    )
