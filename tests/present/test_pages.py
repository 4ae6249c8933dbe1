"""The reports of every kind of result, in a browser."""

import re

import numpy as np
import pandas as pd
import pytest

import ggm
from ggm.present.scene.diagram import network_diagram
from ggm.present.scene.placement import build_scene
from ggm.present.text import decimal
from tests.present.driving import edge_set, edges_in_view, place_of

KINDS = [
    "linked",
    "link",
    "empty",
    "matrix",
    "bootstrap",
    "cca",
    "ridge",
    "pair",
    "compare",
    "check",
]


@pytest.mark.parametrize("kind", KINDS)
def test_every_report_opens_and_fits_a_phone(show, results, kind):
    page = show(results[kind], device={"viewport": {"width": 375, "height": 740}})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    for choice in page.locator(".choice > .segments label:last-child input:visible").all()[::-1]:
        choice.check()
    text = page.inner_text("body")
    assert not {"nan", "undefined", "null", "[object"} & set(text.lower().split())
    assert page.locator("tbody tr").count() > 0


@pytest.mark.parametrize("kind", ["blocks", "dynamics", "linked", "compare", "selected"])
def test_the_details_of_a_pair_and_a_node_are_words(show, results, other_models, kind):
    page = show((results | other_models)[kind])
    for button in ("#strongest button", "#detail h3 button"):
        page.click(f"{button} >> nth=0")
        text = page.inner_text("#detail").lower()
        assert not re.search(r"\b(object|undefined|null|nan|false)\b", text)
        assert ("loadings in" in text) == (kind == "blocks" and "strongest" in button)


def test_the_component_selector_shows_each_correlation_and_its_loadings(show, results):
    cca = results["cca"]
    page = show(cca)
    for component, correlation in enumerate(cca.correlations):
        page.check(f"#link input[value='{component}']")
        texts = page.locator("#link figure:visible >> nth=0 >> text").all_text_contents()
        assert f"r = {decimal(correlation)}" in texts
        assert {decimal(value) for value in cca.y_loadings.iloc[:, component]} <= set(texts)


def test_the_link_is_shown_alone_and_under_controls(show, results):
    network = results["linked"]
    page = show(network)
    for choice, cca in (("The blocks alone", network.cca), ("Given 4 other", network.link.cca)):
        page.get_by_label(choice).check()
        assert f"r = {decimal(cca.correlations[0])}" in page.inner_text("#blocks")
    page.click("#blocks figure:visible circle[data-key] >> nth=0")
    assert page.inner_text("#detail h3") == "a1"
    assert page.locator("#penalty figure").count() == 2


def test_a_bootstrap_shows_its_coefficients_and_inclusion(show, results):
    bootstrap = results["bootstrap"]
    page = show(bootstrap)
    texts = page.locator("[data-name=case-dropping] text").all_text_contents()
    assert [text for text in texts if text.startswith("CS")] == [
        f"CS {value:.2f}" + ": do not interpret" * (value < 0.25)
        for value in bootstrap.cs_coefficients.values()
    ]
    edge = bootstrap.edges.nlargest(1, "partial_correlation").iloc[0]
    page.click("[data-name=edge-intervals] circle >> nth=0")
    assert f"{decimal(edge.ci_low, 3)} to {decimal(edge.ci_high, 3)}" in page.inner_text("#detail")


def test_a_comparison_links_its_table_to_its_networks(show, results):
    comparison = results["compare"]
    page, clearest = show(comparison), comparison.differing.iloc[0]
    page.click("#edges tbody tr >> nth=0")
    assert decimal(clearest.difference, 3) in page.inner_text("#edges tr[aria-current]")
    tips = page.locator("polyline.picked title").all_text_contents()
    assert f"{clearest.source} – {clearest.target}: {decimal(clearest.difference, 3)}" in tips


def test_dark_mode_print_and_copy(show, network):
    permissions = ["clipboard-read", "clipboard-write"]
    page = show(network, device={"color_scheme": "dark", "permissions": permissions})
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(21, 24, 29)"
    page.click("#theme")
    assert page.evaluate(background) == "rgb(255, 255, 255)"
    page.click("[data-copy='#command']")
    assert page.evaluate("navigator.clipboard.readText()") == page.text_content("#command")
    page.pdf()
    page.emulate_media(media="print")
    assert page.is_visible("#printed svg") and page.is_hidden("#network")
    assert page.locator("#printed svg > polyline").count() == len(network.edges) + len(
        network.variables
    )


def test_a_comparison_has_the_explorer(show, results):
    comparison = results["compare"]
    page, clearest = show(comparison, device={"color_scheme": "dark"}), comparison.differing.iloc[0]
    assert edges_in_view(page) == edge_set(comparison.differing)
    for name, network in comparison.networks.items():
        page.get_by_label(f"half = {name}", exact=True).check()
        assert edges_in_view(page) == edge_set(network.edges) and page.is_hidden("#changed")
    page.mouse.click(*place_of(page, clearest.source))
    assert set(page.locator("#detail .name").all_inner_texts()) == set(
        network.graph[clearest.source]
    )
    page.click("#edges tbody tr >> nth=0")
    assert decimal(clearest.first_estimate, 3) in page.inner_text("#detail")
    page.locator("#networks svg:visible text[data-key]", has_text="b3").first.click()
    assert page.inner_text("#detail h3") == "b3"
    other = page.locator("#networks svg:visible text[data-key]:not(.picked)").first
    assert other.evaluate("(text) => getComputedStyle(text).fill") == "rgb(231, 234, 238)"


def test_long_labels_stay_readable_on_a_phone(show, frame):
    labels = [f"I mostly sleep well on day {day}" for day in range(frame.shape[1])]
    groups = pd.DataFrame({"variable": frame.columns, "group": "A", "label": labels})
    result = ggm.fit_network(frame, groups=groups)
    page = show(result, device={"viewport": {"width": 390, "height": 844}}, layout="circle")
    assert page.locator("#edges tbody tr").first.bounding_box()["height"] < 80
    scene = build_scene(network_diagram(result), "circle")
    # At the smallest font, from each node to the far end of its label.
    offsets = scene.placement.label_offsets.real
    reach = (offsets + np.sign(offsets) * scene.style.half_sizes[:, 0]) * 9 / scene.style.font_size
    ends = reach + [place_of(page, name)[0] for name in frame]
    stage = page.locator("#network").bounding_box()
    assert stage["x"] <= ends.min() and ends.max() <= stage["x"] + stage["width"]
