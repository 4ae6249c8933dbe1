"""The report of a network."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ggm.errors import count
from ggm.inference.corrections import CORRECTIONS
from ggm.network.result import NetworkResult
from ggm.present.charts.centrality import centrality_chart
from ggm.present.charts.legend import UNTESTED, legend
from ggm.present.charts.network import network_drawing
from ggm.present.charts.paths import penalty_chart
from ggm.present.report.explorer import explorer_data
from ggm.present.report.methods import network_sentences
from ggm.present.report.page import Block, Figure, Listing, Options, Page, Paragraph, Row, Section
from ggm.present.report.pages import guide
from ggm.present.scene.diagram import Diagram, network_diagram
from ggm.present.scene.drawing import Drawing, side_by_side
from ggm.present.scene.placement import MOST_DRAWN, build_scene
from ggm.present.text import decimal, percent

_CRITERIA = {"ebic": "EBIC", "held_out_loss": "Held-out loss", "edges": "Edges"}


def figure(network: NetworkResult, options: Options) -> Drawing:
    scene = build_scene(network_diagram(network), options.layout)
    remark = "" if network.fit.tests else UNTESTED
    if (edges := np.count_nonzero(network.fit.kept)) > MOST_DRAWN:
        remark = f"The strongest {MOST_DRAWN:,} of {edges:,} edges. {remark}"
    strokes = scene.strokes(scene.diagram.weight)
    picture = network_drawing(scene, scene.diagram, strokes, linked=False)
    return side_by_side([picture, legend(scene, strokes, "Partial correlation", remark)])


def page(network: NetworkResult, options: Options) -> Page:
    scene = build_scene(network_diagram(network), options.layout)
    if scene.diagram.group_names:
        fills = dict(zip(scene.diagram.names, scene.style.fills, strict=True))
        options = replace(options, fills=fills)
    absence = guide.UNDECIDED if network.fit.tests else guide.SELECTED
    return Page(
        kind="Partial-correlation network",
        lede=list(_lede(network, scene.diagram)),
        explorer=explorer_data(network, scene),
        edge_text=_edge_text(network),
        sections=list(_sections(network, options)),
        methods=network_sentences(network),
        guide=[
            guide.PARTIAL,
            absence,
            guide.NOT_CAUSES,
            guide.LINEAR,
            guide.GAUSSIAN,
            guide.POSITIONS,
        ],
    )


def _lede(network: NetworkResult, diagram: Diagram) -> Iterator[str]:
    yield (
        f"A network of {len(diagram):,} variables, from {count(network.n_samples, 'row')}: a line "
        "joins two variables that stay correlated when all the others are held constant."
    )
    edges, pairs = int(np.count_nonzero(network.fit.kept)), count(len(network.fit.kept), "pair")
    found = f"Of {pairs}, {f'{edges:,}' if edges else 'none'} {'are' if edges > 1 else 'is'} joined"
    yield f"{found}{_standard(network)}."
    if edges:
        ends = " and ".join(diagram.labels[end[0]] for end in (diagram.first, diagram.second))
        yield f"The strongest link is between {ends} ({decimal(diagram.weight[0])})."
    elif network.detectable is not None and network.detectable > 0.95:
        yield "These data say too little to reveal any but an almost perfect link."
    elif network.detectable is not None:
        yield f"Links smaller than about {network.detectable:.2f} could well have been missed."


def _standard(network: NetworkResult) -> str:
    settings = network.settings
    size = f" by a link of at least {settings.min_weight:g}" if settings.min_weight else ""
    if network.fit.tests is None:
        return f"{size}; the estimator chose, and nothing was tested"
    controls = CORRECTIONS[settings.correction].controls
    article = "an" if controls.startswith("e") else "a"
    return f"{size}, at {article} {controls} of {percent(settings.level)}"


def _edge_text(network: NetworkResult) -> str:
    counts, settings = network.status_counts, network.settings
    if counts is None:
        return f"These are the non-zero entries left by {network.fit.precision.description}."
    size = "No edge" if network.detectable == 1 else f"An edge of {network.detectable:.2g}"
    return (
        f"As run, {count(counts['present'], 'pair is', 'pairs are')} present, {counts['absent']:,} "
        f"absent (shown to be within ±{settings.negligible:g}) and {counts['undecided']:,} "
        f"undecided. {size} would be found with 80% power. "
        f"Lower and upper are the limits of {percent(1 - settings.level)} intervals."
    )


def _sections(network: NetworkResult, options: Options) -> Iterator[Section]:
    yield _nodes(network, options)
    path = network.penalty_path
    if path is not None and len(path) > 1:
        yield _penalty(network)
    if network.cca and network.link:
        from ggm.present.report.pages.link import link_section

        yield link_section(network.link, options, network.cca)
    if network.stability:
        from ggm.present.report.pages.stability import stability_section

        yield stability_section(network.stability)


def _nodes(network: NetworkResult, options: Options) -> Section:
    nodes, unstable = network.nodes, []
    nodes = nodes.assign(community=nodes["community"].where(nodes["community"] > 0))
    text = (
        "Strength sums the sizes of a variable's edges, and expected influence sums them with "
        "their signs. Bridge measures count only edges to other groups. All are as run. "
    )
    if network.stability is None:
        text += "Their order can change from sample to sample: --bootstrap shows how much."
    else:
        from ggm.present.report.pages.stability import stability_verdict
        from ggm.resample.stability import unstable_measures

        nodes = nodes.join(network.stability.nodes["community_stability"])
        text += stability_verdict(network.stability)
        unstable = unstable_measures(network.stability.cs_coefficients)
    first = [name for name in ("label", "group") if name in nodes]
    nodes = nodes[[*first, *nodes.columns.difference(first, sort=False)]]
    bars, formats = ("strength", "predictability"), {"community": ("Community", "whole")}
    blocks: list[Block] = [Listing("nodes", nodes, ("variable",), bars, columns=formats)]
    if network.fit.kept.any():
        drawing = centrality_chart(nodes, network.table.labels, options.fills, unstable)
        blocks.append(Figure("centrality", drawing, "Raw values, in order of strength."))
    return Section("nodes", "Node measures", [Paragraph(text), *blocks], "Nodes")


def _penalty(network: NetworkResult) -> Section:
    path = network.penalty_path
    assert path is not None
    text = f"The model was estimated by {network.fit.precision.description}."
    if network.fit.tests:
        text += " The penalty shapes the regularised estimates; the edges come from the tests."
    charts = [
        Figure(f"path-{name}", penalty_chart(path, name, title, network.penalty), "")
        for name, title in _CRITERIA.items()
        if name in path
    ]
    return Section("penalty", "Penalty path", [Paragraph(text), Row(charts)], "Penalty")
