"""The report of a comparison of groups."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ggm.analysis.comparison import ComparisonResult
from ggm.core.arrays import largest
from ggm.core.wording import count, name_list
from ggm.present.charts.legend import footnoted, legend
from ggm.present.charts.network import network_drawing
from ggm.present.report import methods
from ggm.present.report.explorer import Layer, several_data
from ggm.present.report.page import (
    MOST_ROWS,
    Element,
    Facts,
    Figure,
    Listing,
    Options,
    Page,
    Section,
    Tabs,
)
from ggm.present.report.pages import guide
from ggm.present.report.references import cited
from ggm.present.scene.diagram import shared_diagram
from ggm.present.scene.drawing import Drawing, Text, side_by_side, stacked
from ggm.present.scene.placement import MOST_DRAWN, Scene, build_scene
from ggm.present.scope import scope_of, threshold
from ggm.present.text import decimal, heading, p_text, text_width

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
    return _networks(scene, _layers(comparison, scene, [test]))


def page(comparison: ComparisonResult, options: Options) -> Page:
    scene, pairings = _scene(comparison, options), _pairings(comparison)
    drawn = pairings[:_MOST_DRAWN_PAIRINGS]
    panels = {
        f"{test.first_group} and {test.second_group}": _panel(comparison, scene, test)
        for test in drawn
    }
    cut = f" (the {len(drawn)} clearest of {len(pairings)} pairings)" * (drawn != pairings)
    elements = next(iter(panels.values())) if len(drawn) == 1 else [Tabs(f"Groups{cut}", panels)]
    sections = [
        Section("edges", "Differences, pair by pair", [_edge_table(comparison)], "Edges"),
        Section("networks", "Side by side", elements),
    ]
    if len(pairings) > 1:
        formats = {name: (heading(name), "p") for name in comparison.tests if "_p_" in name}
        table = Listing("tests", comparison.tests, columns=formats)
        sections.append(Section("tests", "Every two groups", [table], "Tests"))
        across = comparison.omnibus_edges.sort_values("p_value", kind="stable")
        table = Listing("omnibus", across, ("source", "target"))
        sections.append(Section("omnibus", "Each pair across all groups", [table], "All groups"))
    layers = {f"layer{at}": layer for at, layer in enumerate(_layers(comparison, scene, drawn))}
    return Page(
        kind=f"Networks compared by {comparison.by}",
        lede=list(_lede(comparison)),
        explorer=several_data(scene, layers, {"differences": ""}),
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
    yield from comparison.steps
    yield from comparison.by_group(
        lambda n: [methods.model_sentence(n), *methods.edge_sentences(n)]
    )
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
    shared = shared_diagram(max(networks, key=lambda result: result.n_samples), sizes, MOST_DRAWN)
    return build_scene(shared, options.layout, enlarge=_enlargement(len(shared)))


def _enlargement(size: int) -> float:
    """Two large pictures side by side are shown small, so their marks are drawn large."""
    return float(np.interp(size, [6, 20], [1.0, 1.4]))


def _layers(comparison: ComparisonResult, scene: Scene, tests: list[Any]) -> list[Layer]:
    """The difference in each of `tests`, then the network of each group in them, on one scale."""
    pairs, diagram = len(comparison.edges) // len(comparison.tests), scene.diagram
    layers = []
    for test in tests:
        rows = comparison.edges.iloc[test.Index * pairs : (test.Index + 1) * pairs]
        difference, differs = rows["difference"].to_numpy(), rows["differs"].to_numpy()
        lines = diagram.with_weights(difference * differs, MOST_DRAWN)
        lines = lines.with_candidates(difference * ~differs, min(len(diagram) // 2, _MOST_DOUBTFUL))
        name = f"{test.first_group} minus {test.second_group}"
        title, found = f"Difference, {name}", int(differs.sum())
        layers.append((name, title, "difference", scope_of(comparison), found, lines))
    for name in dict.fromkeys(name for t in tests for name in (t.first_group, t.second_group)):
        network = comparison.networks[name].network
        name = f"{comparison.by} = {name}"
        title = f"{name} ({count(network.n_samples, 'row')})"
        lines = diagram.with_weights(network.weights, MOST_DRAWN)
        layers.append((name, title, "edge", threshold(network.settings), network.n_edges, lines))
    strokes = scene.strokes(np.concatenate([lines.weight for *_, lines in layers]))
    return [Layer(*layer, strokes) for layer in layers]


def _networks(scene: Scene, layers: list[Layer]) -> Drawing:
    """Both networks and their difference, which is the first of `layers`."""
    scale, strokes = _enlargement(len(scene.diagram)) ** 1.5, layers[0].strokes
    difference, first, second = (
        stacked(
            [
                _title(f"{layer.title}: {count(layer.count, layer.noun)}").scaled(scale),
                network_drawing(scene, layer.lines, strokes, linked=True),
            ],
            gap=0,
        )
        for layer in layers
    )
    # The legend is enlarged, but its samples must stay as wide as the edges they stand for.
    samples = replace(strokes, widths=tuple(width / scale for width in strokes.widths))
    key = legend(
        replace(scene, diagram=layers[0].lines), samples, "Partial correlation, or difference"
    )
    text = layers[1].remark
    if any(layer.count > MOST_DRAWN for layer in layers):
        text += f" The strongest {MOST_DRAWN:,} of each are drawn."
    key = footnoted(key, text).scaled(scale)
    key.width = max(key.width, second.width - 60)
    return stacked([side_by_side([first, second], 60), side_by_side([difference, key], 120)], 30)


def _title(text: str) -> Drawing:
    width = 1.1 * text_width(text, 14)
    return Drawing(
        width, 30, "Two networks and their difference", [Text((width / 2, 12), text, 14, bold=True)]
    )


def _panel(comparison: ComparisonResult, scene: Scene, test: Any) -> list[Element]:
    structure, strength = p_text(test.structure_p_adjusted), p_text(test.strength_p_adjusted)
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
    layers = _layers(comparison, scene, [test])
    narrow = footnoted(Drawing(340, 0, _TOO_WIDE), _TOO_WIDE)
    return [Facts(facts), Figure(name, _networks(scene, layers), caption, narrow=narrow)]


def _edge_table(comparison: ComparisonResult) -> Listing:
    edges = comparison.edges.iloc[largest(-comparison.edges["p_value"].to_numpy(), MOST_ROWS)]
    titles = {
        "ci_low": ("Difference: lower", "decimal"),
        "ci_high": ("Difference: upper", "decimal"),
    }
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
    keys, scope = ("source", "target"), f"{title}." * bool(title)
    return Listing("differences", edges, keys, ("difference",), title, titles, scope)
