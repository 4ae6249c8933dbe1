"""The report of networks over time."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ggm.analysis.combined import NetworkAnalysis
from ggm.analysis.dynamics import TITLES, DynamicsResult, TemporalAnalysis, sample_sentence
from ggm.core.arrays import to_square
from ggm.core.wording import count, spelt
from ggm.estimate.correlation import KINDS
from ggm.inference.corrections import CORRECTIONS
from ggm.network.nodes import node_basis
from ggm.present.charts.legend import footnoted
from ggm.present.charts.network import network_figure
from ggm.present.report import methods
from ggm.present.report.explorer import Layer, several_data
from ggm.present.report.page import (
    Element,
    Figure,
    Listing,
    Options,
    Page,
    Paragraph,
    Section,
    Tabs,
)
from ggm.present.report.pages import guide
from ggm.present.report.pages.network import centrality, edge_text
from ggm.present.report.pages.stability import stability_section
from ggm.present.report.references import cited
from ggm.present.scene.diagram import network_diagram, shared_diagram
from ggm.present.scene.drawing import Drawing, stacked
from ggm.present.scene.placement import MOST_DRAWN, Scene, build_scene
from ggm.present.scope import threshold
from ggm.present.text import decimal, named, percent

Shown = DynamicsResult | TemporalAnalysis

_MEANINGS = {
    "temporal": "An arrow says that a higher value than usual predicts the other variable at the "
    "next occasion, given all the rest. A loop is a variable's effect on itself.",
    "contemporaneous": "A line joins two variables that move together on one occasion, beyond what "
    "the previous occasion and the other variables explain.",
    "between": "A line joins two variables whose usual levels go together among subjects, given "
    "the other variables.",
}
_GUIDE = (
    (
        "A lagged effect is a prediction, not a cause.",
        "Anything unmeasured that moves two variables, one sooner than the other, makes an arrow.",
    ),
    (
        "The interval matters.",
        "Arrows are about one step in time. Whatever acts faster shows in the contemporaneous "
        "network, without a direction, and whatever acts more slowly is missed.",
    ),
    (
        "The networks need not agree.",
        "What holds from moment to moment within a subject can be absent, or reversed, between "
        "subjects.",
    ),
)
_ENDS = {"source": ("Earlier", "text"), "target": ("Later", "text"), "effect": ("Effect", "signed")}


def figure(result: Shown, options: Options) -> Drawing:
    scene = _scene(result.networks, options)
    return stacked(
        [_picture(scene, layer) for layer in _layers(result.networks, scene).values()], 30
    )


def page(result: Shown, options: Options) -> Page:
    networks, scene = result.networks, _scene(result.networks, options)
    temporal = result.temporal if isinstance(result, DynamicsResult) else result
    layers = _layers(networks, scene)
    return Page(
        kind="Networks over time" if temporal.fit.within else "Cross-lagged panel network",
        lede=list(_lede(temporal, networks)),
        explorer=several_data(scene, layers, {f"{name}-edges": name for name in networks}),
        painted={name: partial(_picture, scene, layer) for name, layer in layers.items()},
        sections=list(_sections(temporal, networks)),
        methods=list(_methods(temporal, networks)),
        labels=temporal.table.labels,
        guide=[*_GUIDE, guide.UNDECIDED, guide.LINEAR, guide.POSITIONS],
    )


def _lede(temporal: TemporalAnalysis, networks: Mapping[str, NetworkAnalysis]) -> Iterator[str]:
    yield sample_sentence(temporal)
    edges, settings = temporal.edges, temporal.settings
    arrows = edges[edges["source"] != edges["target"]]
    found = [f"{count(len(arrows), 'arrow')} and {count(len(edges) - len(arrows), 'loop')} in time"]
    places = {"contemporaneous": "on one occasion", "between": "between subjects"}
    found += [
        f"{count(networks[name].network.n_edges, 'edge')} {place}"
        for name, place in places.items()
        if name in networks
    ]
    rate = f"{CORRECTIONS[settings.correction].controls} of {percent(settings.level)}"
    yield f"These passed their tests ({rate} in each network): {'; '.join(found)}."
    if len(arrows):
        source, target, effect = arrows.iloc[0][["source", "target", "effect"]]
        source, target = (named(name, temporal.table.labels) for name in (source, target))
        yield f"The strongest arrow runs from {source} to {target} ({decimal(effect)})."
    yield "A lagged effect is a prediction, not a cause."


def _scene(networks: Mapping[str, NetworkAnalysis], options: Options) -> Scene:
    """One layout for all, from the mean size of each pair's edges."""
    temporal = networks["temporal"]
    size = len(temporal.variables)
    sizes = np.abs(temporal.network.pairs.to_matrix(temporal.network.weights))
    sizes = np.triu(sizes + sizes.T, 1)
    for part in networks.values():
        if part is not temporal and part.variables == temporal.variables:
            sizes += np.triu(to_square(np.abs(part.network.weights), size, 0.0))
    shared = shared_diagram(temporal, sizes.ravel() / len(networks), MOST_DRAWN)
    return build_scene(shared, options.layout)


def _layers(networks: Mapping[str, NetworkAnalysis], scene: Scene) -> dict[str, Layer]:
    """Each network's lines on the shared nodes, some of which it may lack."""
    place, layers = {name: node for node, name in enumerate(scene.diagram.names)}, {}
    for name, part in networks.items():
        own = network_diagram(part)
        nodes = np.array([place[node] for node in own.names])
        lines = replace(
            scene.diagram,
            first=nodes[own.first],
            second=nodes[own.second],
            weight=own.weight,
            doubtful=own.doubtful,
            pairs=replace(own.pairs, size=len(place)),
        )
        weights = "standardised effect" if lines.directed else "partial correlation"
        layers[name] = Layer(
            name=TITLES[name],
            title=f"{TITLES[name]}: {weights}",
            noun="edge",
            remark=threshold(part.settings),
            count=part.network.n_edges,
            lines=lines,
            strokes=replace(scene, diagram=lines).strokes(lines.weight),
            meaning=_MEANINGS[name],
        )
    return layers


def _picture(scene: Scene, layer: Layer) -> Drawing:
    return network_figure(replace(scene, diagram=layer.lines), layer.title, layer.count)


def _sections(
    temporal: TemporalAnalysis, networks: Mapping[str, NetworkAnalysis]
) -> Iterator[Section]:
    edges = {TITLES[name]: _edges(name, part) for name, part in networks.items()}
    yield Section("edges", "Edges", [Tabs("Network", edges)])
    if (table := temporal.differences) is not None:
        text = (
            f"{temporal.verdict_on_differences} The arrows show the average effect, and SD is how "
            "much a subject's own effect differs from it."
        )
        listing = Listing("differences", table, ("source", "target"), ("sd",), columns=_ENDS)
        yield Section("subjects", "How subjects differ", [Paragraph(text), listing], "Subjects")
    yield _nodes(temporal, networks)
    panels = {
        TITLES[name]: [
            _renamed(element, name) for element in stability_section(part.stability).elements
        ]
        for name, part in networks.items()
        if part.stability
    }
    if panels:
        yield Section("stability", "Accuracy and stability", [Tabs("Network", panels)], "Stability")


def _edges(name: str, part: NetworkAnalysis) -> list[Element]:
    text = f"{edge_text(part)} The clearest come first."
    if len(part.candidates):
        text += f" {guide.CANDIDATES}"
    table = part.pairs.sort_values("p_value", kind="stable")
    titles = _ENDS if part.network.pairs.directed else {}
    bars = (part.network.quantity,)
    scope = "All pairs, edges or not."
    listing = Listing(
        f"{name}-edges", table, ("source", "target"), bars, columns=titles, scope=scope
    )
    return [Paragraph(text), listing]


def _nodes(temporal: TemporalAnalysis, networks: Mapping[str, NetworkAnalysis]) -> Section:
    text = (
        f"{node_basis(temporal.network)} Out-strength sums the sizes of a variable's effects on "
        "the others, and in-strength those of theirs on it. Expected influence sums them with "
        "their signs. Loops count in neither."
    )
    if temporal.stability is None:
        text += spelt(f" {guide.UNSTABLE_ORDER}")
    panels: dict[str, list[Element]] = {}
    for name, part in networks.items():
        lead = "^(out|in)_" if part.network.pairs.directed else "^(strength|expected|close|betw)"
        nodes = part.nodes.filter(regex=f"{lead}|^(group|predictability)$")
        bars = ("out_strength", "in_strength", "strength")
        panels[TITLES[name]] = [
            Listing(f"{name}-nodes", nodes, ("variable",), bars),
            *(_renamed(chart, name) for chart in centrality(part, Options())),
        ]
    return Section("nodes", "Node measures", [Paragraph(text), Tabs("Network", panels)], "Nodes")


def _renamed(element: Element, network: str) -> Element:
    """Each network's figures need names of their own, and must say whose they are."""
    if isinstance(element, Tabs):
        panels = {
            n: [_renamed(part, network) for part in parts] for n, parts in element.panels.items()
        }
        return replace(element, panels=panels)
    if isinstance(element, Figure):
        footnoted(element.drawing, f"Network: {TITLES[network].lower()}.")
        return replace(element, name=f"{network}-{element.name}")
    return element


def _methods(temporal: TemporalAnalysis, networks: Mapping[str, NetworkAnalysis]) -> Iterator[str]:
    fit, kind = temporal.fit, KINDS[temporal.settings.correlation]
    yield sample_sentence(temporal)
    yield from methods.transform_sentences(temporal)
    yield "No pair spans a missed occasion, two subjects or, where days have several, a night."
    if np.isnan(temporal.table.rows("A report").sum()):
        yield "Each product of two variables used the occasions that had both."
    if kind.steps:
        yield "Each variable was replaced by scores of its ranks."
    model = "A vector autoregression of order 1" if fit.within else "A cross-lagged panel network"
    yield cited(f"{model} was estimated by {fit.method}.", *fit.papers)
    if not fit.within:
        yield "It does not separate change within subjects from stable differences between them."
    yield from map(str, fit.steps)
    yield f"Effects are standardised{' within subjects' * (fit.within and fit.n_subjects > 1)}."
    yield from methods.edge_sentences(temporal)
    if temporal.differences is not None:
        yield (
            "Subjects were weighted as in a model with random slopes, and were said to differ in "
            "an effect if successive stretches of their series agreed on how they did."
        )
    accounts = {
        "contemporaneous": "The contemporaneous network has the partial correlations of the "
        "residuals.",
        "between": "The network between subjects has the partial correlations of their means.",
    }
    for name, account in accounts.items():
        if part := networks.get(name):
            yield account
            yield from map(str, part.network.steps if name == "between" else ())
            yield from methods.edge_sentences(part)
    yield methods.node_sentence(fit)
    if temporal.stability:
        yield from methods.bootstrap_sentences(temporal.stability)
