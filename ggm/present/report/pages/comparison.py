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
from ggm.present.charts.legend import UNTESTED, legend
from ggm.present.charts.network import edge_marks, network_drawing
from ggm.present.report import methods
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
from ggm.present.scene.palette import FAINT
from ggm.present.scene.placement import MOST_DRAWN, Scene, build_scene
from ggm.present.text import decimal, heading, p_text, text_width

_MOST_DRAWN_PAIRINGS = 10
_GUIDE = (
    "Two pictures can differ by chance.",
    "An edge that is drawn in one group and not in the other need not differ between them. Only "
    "the difference network and the tests show that.",
)


def figure(comparison: ComparisonResult, options: Options) -> Drawing:
    """The two groups that differ most clearly."""
    return _networks(comparison, _scene(comparison, options), _pairings(comparison)[0])


def page(comparison: ComparisonResult, options: Options) -> Page:
    scene, pairings = _scene(comparison, options), _pairings(comparison)
    panels = {
        f"{test.first_group} and {test.second_group}": _panel(comparison, scene, test)
        for test in pairings[:_MOST_DRAWN_PAIRINGS]
    }
    blocks = next(iter(panels.values())) if len(pairings) == 1 else [Choice("Groups", panels)]
    sections = [
        Section("networks", "The networks", blocks, "Networks"),
        Section("edges", "Differences, pair by pair", [_edge_table(comparison)], "Edges"),
    ]
    if len(pairings) > 1:
        formats = {name: (heading(name), "p") for name in comparison.tests if "_p_" in name}
        table = Listing("tests", comparison.tests, columns=formats)
        sections.append(Section("tests", "Every two groups", [table], "Tests"))
    return Page(
        kind=f"Networks compared by {comparison.by}",
        lede=list(_lede(comparison)),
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


def _networks(comparison: ComparisonResult, scene: Scene, test: Any) -> Drawing:
    """Both networks above their difference, all on one scale."""
    pairs = len(comparison.edges) // len(comparison.tests)
    rows = comparison.edges.iloc[test.Index * pairs : (test.Index + 1) * pairs]
    names = (test.first_group, test.second_group)
    networks = [comparison.networks[name] for name in names]
    weights = [result.network.weights for result in networks]
    weights.append(rows["difference"].where(rows["differs"], 0).to_numpy())
    size = len(scene.diagram)
    edges = [scene.diagram.with_weights(part, MOST_DRAWN) for part in weights]
    strokes = scene.strokes(np.concatenate([part.weight for part in edges]))
    titles = [
        f"{comparison.by} = {name} ({count(result.n_samples, 'row')})"
        for name, result in zip(names, networks, strict=True)
    ]
    found = count(rows["differs"].sum(), "pair differs", "pairs differ")
    titles.append(f"Difference, {names[0]} minus {names[1]} ({found})")
    scale = _enlargement(size) ** 1.5
    pictures = [network_drawing(scene, part, strokes, linked=True) for part in edges]
    unproven = scene.diagram.with_weights(
        rows["difference"].mask(rows["differs"], 0).to_numpy(), size
    )
    beneath = edge_marks(scene, unproven, strokes, linked=True)
    pictures[2].marks[:0] = [replace(mark, colour=FAINT, opacity=0.45) for mark in beneath]
    first, second, difference = (
        stacked([_title(title).scaled(scale), picture], gap=0)
        for title, picture in zip(titles, pictures, strict=True)
    )
    remark = "Grey: the largest differences that chance could explain. "
    remark += "" if networks[0].network.tests else UNTESTED
    # The legend is enlarged, but its samples must stay as wide as the edges they stand for.
    samples = replace(strokes, widths=tuple(width / scale for width in strokes.widths))
    key = legend(scene, samples, "Partial correlation, or difference", remark).scaled(scale)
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
        "All three share one layout and one scale. In the third, only the coloured differences "
        "pass their corrected test. Click a line or a node to follow it through all three."
    )
    name = "networks" if len(comparison.tests) == 1 else f"networks-{test.Index + 1}"
    return [Facts(facts), Figure(name, _networks(comparison, scene, test), caption)]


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
    return Listing("differences", edges, ("source", "target"), ("difference",), title, titles)
