"""Operate each control of the network explorer, and compare the page with the Python result."""

import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

import ggm
from ggm.analysis.combined import NetworkAnalysis
from ggm.core.network import Pairs
from ggm.inference.corrections import CORRECTIONS
from ggm.present.report import pairs
from ggm.present.scene.palette import MUTED, NEGATIVE, POSITIVE, RING
from ggm.present.text import decimal
from tests.present.driving import (
    SVG,
    click_cell,
    column,
    edge_set,
    edges_in_view,
    picture,
    place_of,
    saved,
    settle,
)


def test_every_level_and_correction_shows_the_edges_of_that_analysis(show, network, frame):
    page = show(network)
    assert edges_in_view(page) == edge_set(network.edges)
    assert page.is_visible("#as-run") and page.is_hidden("#changed")
    as_run, counts = picture(page), set()
    for correction in CORRECTIONS:
        for level in (0.001, 0.2):
            page.select_option("#correction", correction)
            page.select_option("#level", str(level))
            expected = ggm.fit_network(frame, correction=correction, level=level).edges
            assert edges_in_view(page) == edge_set(expected)
            assert page.inner_text("#count") == f"{len(expected)} edges"
            assert page.is_visible("#changed") and page.is_hidden("#as-run")
            counts.add(len(expected))
    assert len(counts) > 3 and picture(page) != as_run
    page.click("#reset")
    assert edges_in_view(page) == edge_set(network.edges)
    assert page.is_hidden("#changed") and page.input_value("#correction") == "bh"
    assert picture(page) == as_run


def test_the_slider_and_the_marginal_switch(show, network, frame):
    page = show(ggm.fit_network(frame, min_weight=0.25))
    assert edges_in_view(page) == edge_set(network.edges.query("abs(partial_correlation) >= 0.25"))
    page.fill("#minimum", "0")
    assert edges_in_view(page) == edge_set(network.edges)
    page.check("#layer [value=marginal]")
    page.fill("#minimum", "0.4")
    sizes = network.correlation.abs().stack()
    assert edges_in_view(page) == {frozenset(p) for p in sizes[sizes.between(0.4, 0.999)].index}
    assert page.is_disabled("#level") and "not tested" in page.inner_text("#remark")


def test_a_selected_network_is_never_called_tested(show, results):
    page = show(results["selected"])
    assert edges_in_view(page) == edge_set(results["selected"].edges)
    assert page.locator("#level, #correction").count() == 0
    page.click("#strongest button >> nth=0")
    assert "not tested" in page.inner_text("#detail")
    text = page.inner_text("body").lower()
    assert not any(word in text for word in ("significant", "false discovery", "p-value"))


def test_a_clicked_node_shows_in_every_view(show, network):
    page = show(network)
    before = picture(page)
    page.mouse.click(*place_of(page, "b2"))
    neighbours = set(network.graph["b2"])
    assert set(page.locator("#detail .bars .name").all_inner_texts()) == neighbours
    assert decimal(network.nodes.loc["b2", "strength"], 3) in page.inner_text("#detail")
    assert page.inner_text("#nodes tr[aria-current] td >> nth=0") == "b2"
    assert {*column(page, "#edges", 1), *column(page, "#edges", 2)} == neighbours | {"b2"}
    assert picture(page) != before
    page.keyboard.press("Escape")
    assert page.is_hidden("#detail") and picture(page) == before
    page.click("#group-key button >> nth=1")
    assert picture(page) != before


def test_a_clicked_edge_gives_its_test(show, network):
    page, edge = show(network), network.edges.iloc[0]
    page.mouse.click(*(place_of(page, edge.source) + place_of(page, edge.target)) / 2)
    detail = page.inner_text("#detail")
    assert f"{decimal(edge.ci_low, 3)} to {decimal(edge.ci_high, 3)}" in detail
    assert decimal(network.correlation.loc[edge.source, edge.target], 3) in detail
    assert decimal(edge.partial_correlation, 3) in page.inner_text("#edges tr[aria-current]")


def test_a_heatmap_cell_says_why_an_edge_vanished(show, network, frame):
    page = show(network)
    pair = ggm.partial_correlation(frame, "a1", "b2")
    assert pair.marginal > 0.15 and not network.graph.has_edge("a1", "b2")
    click_cell(page, "b2", "a1")
    steps = pair.path.head(pairs.PATH_STEPS)
    assert page.locator("#detail .name").all_inner_texts()[1:-1] == list("+ " + steps["control"])
    values = [pair.marginal, *steps["partial_correlation"], pair.estimate]
    assert page.locator("#detail .value").all_inner_texts() == [decimal(v, 3) for v in values]
    assert page.inner_text("#detail .sentence") == pair.sentence
    status = network.pairs.set_index(["source", "target"]).loc[("a1", "b2"), "status"]
    assert page.text_content("#detail .status b") == status


def test_the_edge_table_sorts_filters_pages_and_downloads(show, network):
    page = show(network)
    page.select_option("#edge-scope", "all")
    page.click("#edges th[data-name=p_value] button")
    expected = network.pairs.sort_values("p_value")
    assert column(page, "#edges", 2) == list(expected["target"][:12])
    page.click("#edges .pager >> text=Next")
    assert column(page, "#edges", 2) == list(expected["target"][12:24])
    page.fill("#edges input[type=search]", "C3")
    expected = expected.query("source == 'c3' or target == 'c3'").reset_index(drop=True)
    table = pd.read_csv(saved(page, "#edges >> text=Download CSV"))
    pd.testing.assert_frame_equal(table[expected.columns], expected, check_dtype=False)


def test_search_zoom_and_layouts(show, network):
    page = show(network)
    page.fill("#search", "C2")
    page.press("#search", "Enter")
    assert page.inner_text("#detail h3") == "c2"
    page.fill("#detail input", "a3")
    page.press("#detail input", "Enter")
    assert page.inner_text("#detail h3") == "c2 – a3"

    def distance():
        return np.hypot(*place_of(page, "a1") - place_of(page, "c1"))

    page.click("#fit")
    fitted = distance()
    page.click("#zoom-in")
    assert distance() == pytest.approx(1.5 * fitted)
    page.click("#zoom-out")
    assert distance() == pytest.approx(fitted)
    page.select_option("#layout", "circle")
    places = np.array([place_of(page, name) for name in network.variables])
    assert np.ptp(np.hypot(*(places - places.mean(axis=0)).T)) < 1


def test_dragged_positions_are_saved_and_reused(show, network):
    page = show(network)
    start = place_of(page, "a1")
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*start + np.array([70, -45]), steps=8)
    page.mouse.up()
    assert np.hypot(*place_of(page, "a1") - start - [70, -45]) < 15
    path = saved(page, "#save-positions")
    again = show(network, layout=path)
    assert json.loads(saved(again, "#save-positions").read_text()) == json.loads(path.read_text())
    shapes = [
        np.array([place_of(shown, name) for name in network.variables]) for shown in (page, again)
    ]
    first, second = ((shape - shape[0]) / np.ptp(shape[:, 0]) for shape in shapes)
    np.testing.assert_allclose(first, second, atol=0.005)


def test_the_figure_saved_from_the_page_matches_the_export(show, network, tmp_path):
    page = show(network)
    own = ElementTree.parse(saved(page, "#save-svg")).getroot()
    exported = ElementTree.parse(network.export(tmp_path / "figure.svg")).getroot()

    def discs(root):
        found = [disc for disc in root.findall(f"{SVG}circle") if float(disc.get("r")) > 10]
        return sorted((d.get("fill"), float(d.get("cx")), float(d.get("cy"))) for d in found)

    def strokes(root):
        found = root.findall(f"{SVG}polyline")[: len(network.edges)]
        return [(line.get("stroke"), float(line.get("stroke-width"))) for line in found]

    assert len(discs(own)) == 2 * len(network.variables)
    for ours, theirs in zip(discs(own), discs(exported), strict=True):
        assert ours == pytest.approx(theirs, abs=0.6)
    assert strokes(own) == strokes(exported)
    assert saved(page, "#save-png").read_bytes().startswith(b"\x89PNG")


def test_the_keyboard_reaches_nodes_edges_cells_and_rows(show, network):
    page = show(network)
    for key in ("ArrowRight", "ArrowRight"):
        page.press("#network", key)
    assert page.inner_text("#detail h3") == "a2"
    page.press("#network", "ArrowDown")
    links = network.graph["a2"]
    strongest = max(links, key=lambda name: abs(links[name]["weight"]))
    assert page.inner_text("#detail h3") == f"a2 – {strongest}"
    page.press("#nodes tbody tr >> nth=0", "Enter")
    assert page.inner_text("#detail h3") == "a1"
    page.press("#heatmap-canvas", "ArrowRight")
    assert page.inner_text("#detail h3") == "a1 – a2"


def test_awkward_names_stay_text(show, awkward):
    page = show(awkward)
    assert column(page, "#nodes", 1) == awkward.variables
    for row in range(len(awkward.variables)):
        page.click(f"#nodes tbody tr >> nth={row}")
        assert page.inner_text("#detail h3") == awkward.variables[row]
    assert page.locator("img").count() == 0
    names = pd.read_csv(saved(page, "#nodes >> text=Download CSV"))["variable"]
    assert list(names) == [f"'{name}" if name[0] == "=" else name for name in awkward.variables]
    drawn = "".join(ElementTree.parse(saved(page, "#save-svg")).getroot().itertext())
    assert all(name.replace(" ", "") in drawn.replace(" ", "") for name in awkward.variables)


def test_a_large_network_says_what_it_leaves_out(show, make_frame, monkeypatch):
    monkeypatch.setattr("ggm.present.report.explorer.MOST_DRAWN", 100)
    monkeypatch.setattr(pairs, "MOST_DRAWN", 100)
    monkeypatch.setattr(pairs, "MOST_LISTED", 300)
    monkeypatch.setattr(pairs, "MOST_IN_GRID", 150)
    frame = make_frame(n_rows=1500, n_factors=20, per_factor=8)
    network = ggm.fit_network(frame, test="t")
    page = show(network)
    assert len(network.edges) > 300
    assert page.inner_text("#count") == f"{len(network.edges)} edges"
    assert "strongest 100" in page.inner_text("#remark")
    assert "150 best-connected of 160" in page.inner_text("#heatmap")
    page.select_option("#correction", "none")
    assert page.inner_text("#count") == f"{(network.pairs['p_value'] <= 0.05).sum():,} edges"
    page.fill("#minimum", "0.01")
    assert page.inner_text("#count").startswith("At least")
    unlisted = network.pairs.set_index(["source", "target"]).loc[("a1", "t1")]
    for _ in ("zoom in", "pick"):
        click_cell(page, "t1", "a1")
    interval = f"{decimal(unlisted.ci_low, 3)} to {decimal(unlisted.ci_high, 3)}"
    assert interval in page.inner_text("#detail") and "ggm pair" in page.inner_text("#detail")
    page.select_option("#heatmap-part", index=1)
    page.click("#heatmap-canvas", position={"x": 150, "y": 60})
    picked = page.inner_text("#detail h3").split(" – ")
    assert set(network.nodes.loc[picked, "community"]) == {1}


# Directed and unsigned networks, in the page, in SVG and in matplotlib.
NAMES = ["a1", "a2", "a3", "a4"]
# Strongest first: opposite arrows of opposite signs, loops, and a node with nothing but a loop.
ARROWS = {
    ("a1", "a2"): 0.5,
    ("a2", "a1"): -0.3,
    ("a1", "a1"): 0.25,
    ("a3", "a2"): 0.2,
    ("a4", "a4"): -0.1,
}


@pytest.fixture
def directed(frame):
    """A result that holds `ARROWS` in place of its own edges."""
    result = ggm.fit_network(frame[NAMES], method="inverse", keep="selected")
    weights = np.array([ARROWS.get((source, target), 0.0) for source in NAMES for target in NAMES])
    pairs = Pairs(len(NAMES), directed=True)
    network = replace(result.network, pairs=pairs, estimate=weights, kept=weights != 0)
    return NetworkAnalysis.of(result.table, replace(result.fitted, networks={"network": network}))


def outlines(path, tag, colours=(POSITIVE, NEGATIVE)):
    """The points of the first marks in these colours, which are the edges, strongest first."""
    marks = ElementTree.parse(path).getroot().findall(SVG + tag)
    edges = [m for m in marks if {m.get("stroke"), m.get("fill")} & set(colours)][: len(ARROWS)]
    return [np.array(re.split("[ ,]", m.get("points")), float).reshape(-1, 2) for m in edges[::-1]]


def centres(path):
    discs = ElementTree.parse(path).getroot().findall(f"{SVG}circle")[: len(NAMES)]
    places = [np.array([disc.get("cx"), disc.get("cy")], float) for disc in discs]
    return dict(zip(NAMES, places, strict=True)), float(discs[0].get("r"))


@pytest.mark.parametrize("layout", ["force", "circle"])
def test_arrows_run_from_rim_to_rim_and_opposite_ones_stay_apart(directed, tmp_path, layout):
    path = directed.export(tmp_path / "a.svg", layout=layout)
    lines, heads, (places, radius) = (
        outlines(path, "polyline"),
        outlines(path, "polygon"),
        centres(path),
    )
    for (source, target), line, head in zip(ARROWS, lines, heads, strict=True):
        assert np.hypot(*line[0] - places[source]) == pytest.approx(radius, abs=0.3)
        assert np.hypot(*head[1] - places[target]) == pytest.approx(radius, abs=0.3)
        assert np.hypot(*(line - places[source]).T).max() > 2 * radius and line.min() > 0
    assert np.hypot(*(lines[0][:, None] - lines[1]).T).min() > 10


def test_all_three_renderers_draw_the_same_arrows(show, directed, tmp_path):
    exported, own = directed.export(tmp_path / "a.svg"), saved(show(directed), "#save-svg")
    for tag in ("polyline", "polygon"):
        for ours, theirs in zip(outlines(own, tag), outlines(exported, tag), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=0.8)
    ax = directed.plot(Figure().subplots())
    painted = [c.get_paths()[0].vertices[:3] for c in ax.collections if type(c) is PolyCollection]
    np.testing.assert_allclose(painted[::-1], outlines(exported, "polygon"), atol=0.06)


def test_the_page_tells_an_arrow_from_its_opposite(show, directed, tmp_path):
    page, path = show(directed), directed.export(tmp_path / "a.svg")
    assert page.evaluate("explorer.edges()") == [list(ends) for ends in ARROWS]
    settle(page)
    places, corner = centres(path)[0], page.locator("#network").bounding_box()
    first, second = (np.array(page.evaluate(f"explorer.nodeOnScreen('{n}')")) for n in NAMES[:2])
    scale = np.hypot(*second - first) / np.hypot(*places["a2"] - places["a1"])
    for (ends, weight), line in zip(ARROWS.items(), outlines(path, "polyline"), strict=True):
        middle = first + scale * (line[len(line) // 2] - places["a1"])
        page.mouse.click(*middle + np.array([corner["x"], corner["y"]]))
        assert page.inner_text("#detail h3") == " → ".join(ends)
        assert f"{abs(weight):.3f}" in page.inner_text("#detail .figures")
        assert page.locator("#edges tr[aria-current] td").all_inner_texts()[:2] == list(ends)
        page.keyboard.press("Escape")
        settle(page)
    for ends in (("a1", "a2"), ("a2", "a1"), ("a1", "a1")):
        click_cell(page, *ends)
        assert page.inner_text("#detail h3") == " → ".join(ends)
    page.click("#nodes tbody tr >> nth=0")
    assert page.locator("#detail .name").all_inner_texts() == ["a1 → a2", "a2 → a1", "a1 → a1"]


def without_signs(result, names):
    unsigned = tuple(map(result.variables.index, names))
    sizes = replace(result.network, unsigned=unsigned)
    signed = sizes.has_sign(np.arange(len(sizes.pairs)))
    sizes = replace(sizes, estimate=np.where(signed, sizes.estimate, abs(sizes.estimate)))
    return NetworkAnalysis.of(result.table, replace(result.fitted, networks={"network": sizes}))


def test_an_unsigned_network_shows_no_sign(show, network, tmp_path):
    network = without_signs(network, network.variables)
    page = show(network)
    for path in (network.export(tmp_path / "a.svg"), saved(page, "#save-svg")):
        text = path.read_text("utf-8")
        assert not any(word in text for word in (POSITIVE, NEGATIVE, "Positive", "dasharray"))
        assert text.count(f'stroke="{RING}"') > len(network.edges) + len(network.variables)
    assert "Negative" not in page.inner_text("aside") and page.inner_text("#heat-low") == "0.0"
    page.click("#strongest button >> nth=0")
    assert page.locator("#detail :is(.positive, .negative)").count() == 0


def test_each_edge_has_its_own_sign_or_none(show, network, tmp_path):
    mixed = without_signs(network, ["a1"])
    page, edges = show(mixed), mixed.edges
    signs = np.where(edges["partial_correlation"] < 0, NEGATIVE, POSITIVE)
    expected = list(np.where(edges["source"] == "a1", RING, signs))[::-1]
    assert set(expected) == {RING, POSITIVE, NEGATIVE}
    for path in (mixed.export(tmp_path / "a.svg"), saved(page, "#save-svg")):
        lines = ElementTree.parse(path).getroot().findall(f"{SVG}polyline")[: len(edges)]
        assert [line.get("stroke") for line in lines] == expected and "No sign" in path.read_text()
    assert page.locator("#edges .bar .ring").count() == column(page, "#edges", 1).count("a1") > 0
    click_cell(page, "a1", "a2")
    assert "control path" not in page.inner_text("#detail").lower()
    click_cell(page, "a2", "a3")
    assert page.locator("#detail .name").all_inner_texts() == ["No controls", "All controls"]
    click_cell(page, "b1", "b2")
    assert "+ b" in page.inner_text("#detail") and "+ a1" not in page.inner_text("#detail")
    assert not re.search(r"a1 - .*\+", mixed.summary()) and "a1 - " in mixed.summary()
    assert mixed.nodes.loc["a1", "expected_influence"] == 0 < mixed.nodes.loc["a1", "strength"]


def test_an_empty_network_draws_its_candidates_and_says_what_to_try(show, frame, tmp_path):
    empty = ggm.fit_network(frame.head(30), level=1e-4)
    page, first = show(empty), empty.candidates.iloc[0]
    assert page.inner_text("#count") == "0 edges" and "would take about" in page.inner_text("#lede")
    assert column(page, "#candidates", 1) == list(empty.candidates["source"])
    for path in (empty.export(tmp_path / "a.svg"), saved(page, "#save-svg")):
        lines = ElementTree.parse(path).getroot().findall(f"{SVG}polyline")
        dotted = [line for line in lines if line.get("stroke") == MUTED]
        assert all(line.get("stroke-dasharray") for line in dotted)
        assert len(dotted) >= len(empty.candidates) > 0 and "Candidate: did not" in path.read_text()
    page.mouse.click(*(place_of(page, first.source) + place_of(page, first.target)) / 2)
    assert f"expect {first.false_share:.0%} of all edges" in page.inner_text("#detail")
    emptied = show(ggm.fit_network(frame, min_weight=0.9))
    assert "emptied the network" in emptied.inner_text("#lede")
