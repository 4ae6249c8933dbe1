"""The report of a network."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ggm.analysis.combined import NetworkAnalysis
from ggm.core.wording import count, spelt
from ggm.inference.corrections import CORRECTIONS
from ggm.network.communities import NO_COMMUNITY
from ggm.network.nodes import node_basis
from ggm.present.charts import heatmap
from ggm.present.charts.centrality import centrality_chart, without_empty_sums
from ggm.present.charts.network import network_figure
from ggm.present.charts.paths import penalty_chart
from ggm.present.report import methods
from ggm.present.report.explorer import explorer_data, weight_title
from ggm.present.report.page import (
    Element,
    Figure,
    Listing,
    Options,
    Page,
    Paragraph,
    Section,
    SideBySide,
    responsive,
)
from ggm.present.report.pages import guide
from ggm.present.report.pairs import grid_nodes
from ggm.present.scene.diagram import MOST_CANDIDATES, Diagram, network_diagram
from ggm.present.scene.drawing import Drawing
from ggm.present.scene.placement import build_scene
from ggm.present.text import decimal, named, percent

_CRITERIA = {"ebic": "EBIC", "held_out_loss": "Held-out loss", "edges": "Pairs the lasso selects"}


def figure(result: NetworkAnalysis, options: Options) -> Drawing:
    scene = build_scene(network_diagram(result), options.layout)
    return network_figure(scene, weight_title(result), result.network.n_edges)


def page(result: NetworkAnalysis, options: Options) -> Page:
    scene = build_scene(network_diagram(result), options.layout)
    if scene.diagram.group_names:
        fills = dict(zip(scene.diagram.names, scene.style.fills, strict=True))
        options = replace(options, fills=fills)
    absence = guide.UNDECIDED if result.network.tests else guide.SELECTED
    return Page(
        kind="Partial-correlation network",
        lede=list(_lede(result, scene.diagram)),
        explorer=explorer_data(result, scene),
        edge_text=edge_text(result),
        labels=result.network.labels,
        painted={
            "network": partial(network_figure, scene, weight_title(result), result.network.n_edges),
            "heatmap": lambda: heatmap.heatmap_chart(
                result.network, grid_nodes(scene.diagram, heatmap.MOST_NODES)
            ),
        },
        sections=list(_sections(result, options)),
        methods=[
            *methods.data_sentences(result, result.table),
            methods.model_sentence(result),
            *methods.network_sentences(result),
        ],
        guide=[
            guide.PARTIAL,
            absence,
            guide.NOT_CAUSES,
            guide.LINEAR,
            guide.GAUSSIAN,
            guide.POSITIONS,
        ],
    )


def _lede(result: NetworkAnalysis, diagram: Diagram) -> Iterator[str]:
    yield (
        f"A network of {len(diagram):,} variables, from {count(result.n_samples, 'row')}: a line "
        "joins two variables that stay correlated when all the others are held constant."
    )
    yield from map(str, result.network.steps)
    edges, pairs = result.network.n_edges, count(len(result.network.kept), "pair")
    found = f"Of {pairs}, {f'{edges:,}' if edges else 'none'} {'are' if edges > 1 else 'is'} joined"
    yield f"{found}{_standard(result)}."
    if edges:
        ends = " and ".join(
            named(diagram.names[end[0]], result.network.labels)
            for end in (diagram.first, diagram.second)
        )
        yield f"The strongest link is between {ends} ({decimal(diagram.weight[0])})."
    if diagram.doubtful.any():
        yield guide.CANDIDATES
    yield from result.advice


def _standard(result: NetworkAnalysis) -> str:
    settings = result.settings
    size = f" by a link of at least {settings.min_weight:g}" if settings.min_weight else ""
    if result.network.tests is None:
        return f"{size}; the estimator chose, and nothing was tested"
    controls = CORRECTIONS[settings.correction].controls
    article = "an" if controls.startswith("e") else "a"
    return f"{size}, at {article} {controls} of {percent(settings.level)}"


def edge_text(result: NetworkAnalysis) -> str:
    counts, settings = result.status_counts, result.settings
    if counts is None:
        return f"These are the non-zero entries left by {result.network.method}."
    size = "No edge" if result.detectable == 1 else f"An edge of {result.detectable:.2g}"
    uncorrected = (
        " A status is corrected for the number of pairs and an interval is not, so an undecided "
        "pair's interval can exclude zero or be narrow."
    )
    return (
        f"As run, {count(counts['present'], 'pair is', 'pairs are')} present, {counts['absent']:,} "
        f"absent (shown to be within ±{settings.negligible:g}) and {counts['undecided']:,} "
        f"undecided. {size} would be found with 80% power. "
        f"Lower and upper are the limits of {percent(1 - settings.level)} intervals."
        + uncorrected
        * (settings.correction != "none")
    )


def _sections(result: NetworkAnalysis, options: Options) -> Iterator[Section]:
    if len(result.candidates):
        yield _candidates(result)
    yield _nodes(result, options)
    if result.between:
        yield _between(result.between)
    path = result.penalty_path
    if path is not None and len(path) > 1:
        yield _penalty(result)
    if result.cca and result.link:
        from ggm.present.report.pages.link import link_section

        yield link_section(result.link, options, result.cca)
    if result.stability:
        from ggm.present.report.pages.stability import stability_section

        yield stability_section(result.stability)


def _candidates(result: NetworkAnalysis) -> Section:
    text = (
        "These pairs did not pass, and are not edges. Beside each is the share of false edges to "
        "expect in the whole network if it and those above it were let in."
    )
    if len(result.candidates) > MOST_CANDIDATES:
        text += f" The first {MOST_CANDIDATES} are drawn."
    titles = {"false_share": ("False edges if let in", "percent")}
    table = result.candidates.drop(columns=["status", "regularised"], errors="ignore")
    table.insert(3, "false_share", table.pop("false_share"))
    keys, scope = ("source", "target"), "Candidates, not edges."
    listing = Listing("candidates", table, keys, columns=titles, scope=scope)
    return Section("candidates", "Candidates", [Paragraph(text), listing])


def _between(between: NetworkAnalysis) -> Section:
    text = (
        f"The network above is about changes within a subject. This one is about how the "
        f"{between.n_samples:,.0f} subjects differ from each other, and need not agree with it."
    )
    steps = [*map(str, between.network.steps), between.test_description]
    elements: list[Element] = [Paragraph(" ".join([text, *steps]))]
    if between.edges.empty:
        elements.append(Paragraph("No pair passes its test between subjects."))
    else:
        edges = between.edges.drop(columns=["status", "p_value"])
        names = dict.fromkeys(("source", "target"), ("Variable", "name"))
        draw, scope = partial(_between_figure, between), "Between subjects."
        elements += [
            responsive("between", draw, scope),
            Listing(
                "between-edges", edges, bars=("partial_correlation",), columns=names, scope=scope
            ),
        ]
    return Section("between", "Between subjects", elements, "Between")


def _between_figure(between: NetworkAnalysis, narrow: bool = False) -> Drawing:
    scene = build_scene(network_diagram(between), enlarge=1.6 if narrow else 1.0)
    return network_figure(
        scene, "Partial correlation between subjects", between.network.n_edges, narrow
    )


def _nodes(result: NetworkAnalysis, options: Options) -> Section:
    nodes = without_empty_sums(result.nodes, result.network)
    nodes["community"] = nodes["community"].where(nodes["community"] != NO_COMMUNITY)
    text = (
        f"{node_basis(result.network)} Strength sums the sizes of a variable's links, and expected "
        "influence sums them with their signs. Bridge measures count only links to other groups. "
        "Closeness is how near it is to the others, and betweenness how many shortest paths run "
        "through it, where a stronger link is a shorter step. All are as run. "
    )
    if result.stability is None:
        text += spelt(guide.UNSTABLE_ORDER)
    else:
        from ggm.present.report.pages.stability import stability_verdict

        nodes = nodes.join(result.stability.nodes["community_stability"])
        text += stability_verdict(result.stability)
    nodes, first = nodes.drop(columns="label", errors="ignore"), ["group"] * ("group" in nodes)
    nodes = nodes[[*first, *nodes.columns.difference(first, sort=False)]]
    bars, formats = ("strength", "predictability"), {"community": ("Community", "whole")}
    listing = Listing("nodes", nodes, ("variable",), bars, columns=formats)
    elements = [Paragraph(text), listing, *centrality(result, options)]
    return Section("nodes", "Node measures", elements, "Nodes")


def centrality(result: NetworkAnalysis, options: Options) -> list[Element]:
    """The chart of the node measures, unless they are all zero."""
    if not result.nodes["strength"].any():
        return []
    unstable = []
    if result.stability:
        from ggm.resample.stability import unstable_measures

        unstable = unstable_measures(result.stability.cs_coefficients)
    draw = partial(centrality_chart, result.nodes, result.network, options.fills, unstable)
    return [responsive("centrality", draw, "Raw values, in order of the first measure.")]


def _penalty(result: NetworkAnalysis) -> Section:
    path = result.penalty_path
    assert path is not None
    text = f"The model was estimated by {result.network.method}."
    if result.network.tests:
        text += (
            " The penalty shapes the regularised estimates. The pairs that the lasso selects are "
            f"not the {count(result.network.n_edges, 'edge')} of this report, which come from the "
            "tests."
        )
    charts = [
        Figure(f"path-{name}", penalty_chart(path, name, title, result.penalty), "")
        for name, title in _CRITERIA.items()
        if name in path
    ]
    return Section("penalty", "Penalty path", [Paragraph(text), SideBySide(charts)], "Penalty")
