"""A report's words agree with its numbers, and a saved file says what it shows."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import ggm
from ggm.present.charts.centrality import centrality_chart
from ggm.present.report import pairs
from ggm.present.report.html import report_html
from ggm.present.report.page import Figure, Options
from ggm.present.report.pages import as_shown, presenter
from ggm.present.scene.diagram import network_diagram
from ggm.present.scene.drawing import Area, Disc
from tests.present.driving import SVG, click_cell, column, place_of, saved, settle, words


def figures(result, **options):
    page = presenter(result).page(as_shown(result), Options(**options))
    return {figure.name: figure for figure in page.every(Figure)}


def test_no_caption_names_a_shade_and_a_key_has_the_colour_of_its_cells(show, results):
    for result in results.values():
        captions = " ".join(figure.caption for figure in figures(result).values())
        assert not re.search(r"\b(dark|light|grey|black|white|pale)", captions.lower())
    assert "More rows" in report_html(results["pair"], Options())
    page = show(results["bootstrap"], device={"color_scheme": "dark"})
    fills = page.locator("[data-name=differences-edges] polygon").evaluate_all(
        "(marks) => marks.map((mark) => [mark.textContent, getComputedStyle(mark).fill])"
    )
    *cells, (_, differ), (_, alike) = fills
    rows = results["bootstrap"].edge_differences
    expected = dict(zip(rows["first"] + " against " + rows["second"], rows.differs, strict=True))
    assert {fill for _, fill in cells} == {differ, alike}
    assert all((fill == differ) == expected[tip.split(":")[0]] for tip, fill in cells)


@pytest.mark.parametrize("n_rows", [9, 40, 300, 3000])
def test_every_sentence_agrees_with_its_numbers(make_frame, n_rows):
    result = ggm.fit_network(make_frame(n_rows, n_factors=5))
    positions = np.arange(len(result.pairs))
    text = pairs.path_arrays(result, network_diagram(result), positions)["sentences"]
    for sentence, pair in zip(
        text.tobytes().decode().split("\0"), result.pairs.itertuples(), strict=True
    ):
        before, after = (
            abs(result.correlation.loc[pair.source, pair.target]),
            abs(pair.partial_correlation),
        )
        assert "No linear association" not in sentence or max(before, after) <= 0.15
        assert "is explained by" not in sentence or after <= 0.15
        assert "appears only" not in sentence or (before <= 0.15 and pair.status == "present")
        assert not re.search("not ruled out|too few", sentence) or pair.status == "undecided"
        assert "shown to be small" not in sentence or pair.status == "absent"


def test_an_undecided_pair_says_why_its_interval_looks_decided(show, network):
    pair = network.pairs.query("status == 'undecided' and ci_low * ci_high > 0").iloc[0]
    page = show(network)
    click_cell(page, pair.source, pair.target)
    assert "The interval is not" in page.inner_text("#detail")
    assert "an interval is not" in page.inner_text("#edges")


def test_saved_files_and_prints_state_their_threshold_and_filter(show, network, tmp_path):
    page, as_run = show(network), "false discovery rate of 5%, Benjamini-Hochberg correction."
    for path in (network.export(tmp_path / "a.svg"), saved(page, "#save-svg")):
        assert as_run in words(path) and "as run" not in words(path)
    page.select_option("#correction", "holm")
    page.select_option("#level", "0.2")
    page.fill("#minimum", "0.15")
    page.fill("#edges input[type=search]", "b1")
    changed = "rate of 20%, Holm correction. Minimum size 0.15. Not the analysis as run."
    assert all(changed in words(saved(page, button)) for button in ("#save-svg", "#heatmap-svg"))
    (scope,) = set(pd.read_csv(saved(page, "#edges >> text=Download CSV"))["scope"])
    assert changed in scope and 'Filtered by "b1"' in scope
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert "Holm" in page.text_content("#printed") and scope in page.inner_text("#edges")


def test_every_chart_and_table_saved_from_a_page_states_its_scope(show, results):
    page = show(results["linked"])
    page.get_by_label("Given 4 other").check()
    texts = [
        words(saved(page, f"[data-name={name}] [data-save=svg]"))
        for name in ("centrality", "link-1")
    ]
    texts.append(pd.read_csv(saved(page, "#nodes >> text=Download CSV"))["scope"][0])
    assert all("false discovery rate of 5%" in text for text in texts)
    assert "Controlling for 'c1', 'c2', 'c3' and 'c4'" in texts[1]
    page.emulate_media(media="print")
    assert "false discovery rate of 5%, Benjamini" in page.inner_text("header .scope:visible")


def test_the_pair_report_draws_only_what_was_measured(frame):
    blanks = frame.assign(a1=frame["a1"].mask(frame.index % 4 == 0))
    drawn = figures(ggm.partial_correlation(blanks, "a1", "b1"), show_rows=True)["marginal"]
    assert sum(isinstance(mark, Disc) for mark in drawn.drawing.marks) == 300
    ranks = figures(ggm.partial_correlation(frame, "a1", "b1", correlation="spearman"))
    assert "not as measured" in ranks["marginal"].caption


def test_small_amounts_keep_their_digits_and_cuts_are_named(show, make_frame, results):
    frame = make_frame(n_factors=7) * 1e5
    cca = ggm.fit_cca(frame, x="a1..d1", y="d2..g2", given="g3")
    page = show(cca)
    page.get_by_label("Raw weights").check()
    shown = [float(cell.replace("−", "-")) for cell in column(page, "[data-table=weights_raw]", 3)]
    assert shown[:13] == pytest.approx(list(cca.x_weights_raw["CC1"]), rel=0.01)
    text = page.inner_text("body")
    assert all(part in text for part in ("first 12 of 13", "first 6 of 13", "controlling for 'g3'"))
    sparse = ggm.fit_cca(frame, x="a*", y="b*", method="sparse", penalty=0.4, permutations=0)
    kept = np.count_nonzero(sparse.x_weights["CC1"])
    assert f"selected {kept} of 4 in X" in report_html(sparse, Options())
    six = ggm.compare_networks(frame.iloc[:, :3].assign(g=frame.index % 6), "g", permutations=0)
    assert "10 clearest of 15 pairings" in report_html(six, Options())
    edges = len(results["linked"].edges)
    assert f"are not the {edges} edges" in report_html(results["linked"], Options())


def test_a_saved_figure_keeps_the_zoom_and_the_highlight(show, network):
    page = show(network)
    page.click("#zoom-in")
    page.click("#zoom-in")
    on_screen = np.hypot(*place_of(page, "a1") - place_of(page, "a2"))
    path = saved(page, "#save-svg")
    picture = ElementTree.parse(path).getroot().find(f"{SVG}svg")
    lengths = [
        np.hypot(*np.diff(np.array(line.get("points").split(","), float).reshape(-1, 2), axis=0)[0])
        for line in picture.findall(f"{SVG}polyline")[: len(network.edges)]
    ]
    assert np.abs(np.array(lengths) - on_screen).min() < 0.1 and "Zoomed in" in words(path)
    page.click("#nodes tbody tr >> nth=0")
    path = saved(page, "[data-name=centrality] [data-save=svg]")
    dots = ElementTree.parse(path).getroot().findall(f"{SVG}circle")
    full = {dot.get("data-key") for dot in dots if dot.get("fill-opacity") == "1"}
    assert full == {'["a1"]'} and "Highlighted: a1" in words(path)


def test_a_dragged_name_is_saved_whole_and_survives_other_layouts(show, awkward):
    page, name = show(awkward), awkward.variables[-1]
    start, corner = place_of(page, name), page.locator("#network").bounding_box()
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(corner["x"] + 12, start[1], steps=6)
    page.mouse.up()
    dragged = saved(page, "#save-positions").read_text("utf-8")
    for layout in ("circle", "force"):
        page.select_option("#layout", layout)
    assert saved(page, "#save-positions").read_text("utf-8") == dragged
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    lefts = page.locator("#printed > svg > text").evaluate_all(
        "(all) => all.map((t) => t.getBBox().x)"
    )
    assert min(lefts) >= 0


def test_the_heatmap_is_saved_and_exported(show, network, tmp_path):
    page = show(network)
    assert saved(page, "#heatmap-png").read_bytes().startswith(b"\x89PNG")
    dots = ElementTree.parse(saved(page, "#heatmap-svg")).getroot().iter(f"{SVG}circle")
    assert len(list(dots)) == len(network.edges)
    assert tmp_path / "a-heatmap.svg" in network.export_figures(tmp_path / "a.svg")
    drawing = presenter(network).page(network, Options()).painted["heatmap"]()
    cells = [mark.opacity for mark in drawing.marks if isinstance(mark, Area)][: 12 * 11]
    sizes = np.abs(
        [*network.pairs["partial_correlation"], *network.correlation.values[np.triu_indices(12, 1)]]
    )
    np.testing.assert_allclose(np.sort(cells) / max(cells), np.sort(sizes) / sizes.max())


def test_edges_in_a_large_circle_curve_clear_of_the_nodes(show, make_frame, tmp_path):
    result = ggm.fit_network(make_frame(n_factors=15))
    paths = (
        result.export(tmp_path / "a.svg", layout="circle"),
        saved(show(result, layout="circle"), "#save-svg"),
    )
    middles = []
    for root in (ElementTree.parse(path).getroot() for path in paths):
        lines = root.findall(f"{SVG}polyline")[: len(result.edges)]
        points = np.array([re.split("[ ,]", line.get("points")) for line in lines], float)
        middles.append(points[:, 12:14])
    np.testing.assert_allclose(*middles, atol=0.8)
    discs = np.array(
        [[disc.get(n) for n in ("cx", "cy", "r")] for disc in root.findall(f"{SVG}circle")], float
    )
    assert (discs[:, 2] < np.hypot(*(middles[1][:, None] - discs[:, :2]).T).T).all()


def test_labels_and_names_are_both_shown_and_found(show, frame):
    groups = pd.DataFrame({"variable": ["a1", "a2"], "group": "A", "label": ["Sleep", "Worry"]})
    page = show(ggm.fit_network(frame, groups=groups))
    for wanted in ("worry", "a2"):
        page.fill("#search", wanted)
        page.press("#search", "Enter")
        assert page.inner_text("#detail h3") == "Worry (a2)"
    assert "Sleep (a1)" in page.locator("#detail .name").all_inner_texts()
    page.fill("#edges input[type=search]", "sleep")
    assert column(page, "#edges", 1) == ["Sleep (a1)"] == column(page, "#nodes", 1)[:1]
    assert "Sleep (a1)" in words(saved(page, "#heatmap-svg"))
    pair = ggm.partial_correlation(frame, "a1", "a2", groups=groups)
    assert "of Sleep (a1) and Worry (a2)" in report_html(pair, Options())


def test_finding_filtering_and_sorting_keep_the_readers_place(show, network):
    page, edge_filter = show(network), "#edges input[type=search]"
    page.fill("#search", "b2")
    for _ in range(2):
        page.press("#search", "Enter")
        assert page.inner_text("#detail h3") == "b2"
        page.click("#detail .close")
    page.fill("#search", "zz")
    page.press("#search", "Enter")
    assert "No variable matches" in page.inner_text("#remark")
    for text, rows in (("n", 0), ("a1 – a2", 1), ("present a1", network.graph.degree["a1"])):
        page.fill(edge_filter, text)
        assert len(column(page, "#edges", 1)) == rows
    click_cell(page, "b1", "b2")
    assert "b1 – b2 is hidden by the filter" in page.inner_text("#edges .pager")
    page.fill(edge_filter, "")
    click_cell(page, "a1", "b2")
    assert "a1 – b2 is not in this list" in page.inner_text("#edges .pager")
    page.select_option("#edge-scope", "all")
    page.click("#edges th[data-name=p_value] button")
    assert page.inner_text("#edges .pager").startswith("1–12")
    page.click("#nodes tbody tr >> nth=0")
    own = column(page, "#edges", 2)
    page.click("#detail .bars button >> nth=0")
    assert column(page, "#edges", 2) == own
    assert set(page.locator("#detail .others .name").all_inner_texts()) == set(network.graph["a1"])


PHONE = {"viewport": {"width": 390, "height": 740}}
SMALLEST_TEXT = """(texts) => Math.min(...texts.filter((text) => text.getBoundingClientRect().width)
    .map((text) => text.getAttribute("font-size") * text.ownerSVGElement.getScreenCTM().a))"""


@pytest.mark.parametrize("kind", ["compare", "cca", "pair", "plan", "bootstrap", "linked", "check"])
def test_figures_fit_a_phone_and_can_be_read(show, results, other_models, kind):
    page = show((results | other_models)[kind], device=PHONE)
    for choice in page.locator(".choice > .segments label:last-child input:visible").all()[::-1]:
        choice.check()
    assert page.locator("figure svg:visible").count() == page.locator("figure:visible").count() > 0
    assert all(
        svg.bounding_box()["width"] <= 390 for svg in page.locator("figure svg:visible").all()
    )
    assert page.locator("figure text").evaluate_all(SMALLEST_TEXT) >= 8.5
    if kind == "compare":
        box = page.locator("#edges th[data-name=p_adjusted]").bounding_box()
        assert box["x"] + box["width"] <= 390


def test_the_network_between_subjects_can_be_read_on_a_phone(show, make_frame):
    means = make_frame(n_rows=150, n_factors=2).add_prefix("mood ")
    rows = means.loc[means.index.repeat(6)].rename_axis("id")
    rows += np.random.default_rng(0).normal(size=rows.shape)
    page = show(ggm.fit_network(rows.reset_index(), subject="id"), device=PHONE)
    assert 8.5 <= page.locator("#between figure text").evaluate_all(SMALLEST_TEXT) < 20


def test_the_network_stays_in_sight_on_small_screens(show, network):
    page = show(network, device={"viewport": {"width": 1366, "height": 650}})
    box = page.locator("#network").bounding_box()
    assert box["y"] + box["height"] <= 650
    page = show(network, device=PHONE)
    page.mouse.click(*place_of(page, "a1"))
    top = page.locator("#detail").bounding_box()["y"]
    assert all(0 < place_of(page, name)[1] < top for name in network.variables)


def test_a_crowded_heatmap_zooms_in_and_small_measures_are_told_apart(show, make_frame):
    frame = make_frame(n_rows=600, n_factors=26, per_factor=7)
    result = ggm.fit_network(frame, test="t")
    page = show(result)
    for _ in ("zoom in", "pick"):
        click_cell(page, "c2", "t5")
        settle(page)
    assert page.inner_text("#detail h3") == "c2 – t5"
    page.click("#heatmap-out")
    assert page.is_hidden("#heatmap-out") and "Closeness is" in page.inner_text("#nodes")
    place = page.locator("#nodes th").all_inner_texts().index("Closeness") + 1
    shown = [float(cell) for cell in column(page, "#nodes", place)]
    assert shown == pytest.approx(list(result.nodes["closeness"][:12]), rel=0.006)
    nodes = result.nodes.assign(betweenness=-result.nodes["strength"])
    drawn = {mark.key for mark in centrality_chart(nodes, result.network, {}, []).marks}
    assert {(nodes["betweenness"].idxmax(),), (nodes["strength"].idxmax(),)} <= drawn


@pytest.mark.parametrize("kind", ["dynamics", "blocks"])
def test_other_models_state_their_threshold_too(show, other_models, tmp_path, kind):
    page = show(other_models[kind], device=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    table = pd.read_csv(saved(page, "#edges button:visible >> text=Download CSV"))
    for text in (table["scope"][0], words(other_models[kind].export(tmp_path / "a.svg"))):
        assert "false discovery rate of 5%" in text
