"""The report and the graph files of networks over time."""

import networkx as nx
import numpy as np
import pytest

from benchmarks.calibration.dynamics import Study
from ggm.analysis.dynamics import TITLES
from ggm.present.text import decimal
from tests.present.driving import place_of, saved, words


@pytest.fixture(scope="module")
def diary():
    study = Study(80, 30, effect=0.3)
    return study.fit(study.draw(np.random.default_rng(0)))


def test_the_explorer_and_the_tables_switch_together(show, diary):
    page = show(diary)
    for switch in ("#layer", "#nodes"):
        for name, part in reversed(diary.networks.items()):
            page.locator(switch).get_by_label(TITLES[name], exact=True).check()
            edges = part.edges[["source", "target"]].to_numpy().tolist()
            assert sorted(page.evaluate("explorer.edges()")) == sorted(edges)
            assert page.is_visible(f"[data-table={name}-edges]")
            figure = saved(page, "#save-svg")
            assert TITLES[name] in words(figure)
            assert ("<polygon" in figure.read_text("utf-8")) == (name == "temporal")


def test_a_pick_has_a_direction_only_among_arrows(show, diary):
    page = show(diary)
    page.mouse.click(*place_of(page, "v1"))
    assert decimal(diary.nodes.loc["v1", "out_strength"], 3) in page.inner_text("#detail dl")
    page.fill("#detail input", "v0")
    page.press("#detail input", "Enter")
    assert page.inner_text("#detail h3") == "v1 → v0"
    effects = [diary.temporal.effects.loc[ends] for ends in (("v0", "v1"), ("v1", "v0"))]
    partial = diary.contemporaneous.partial_correlations.loc["v0", "v1"]
    assert all(decimal(value, 3) in page.inner_text("#detail") for value in (*effects, partial))
    assert page.inner_text("#edges tr[aria-current]:visible").split()[:2] == ["v1", "v0"]
    page.locator("#layer").get_by_label("Contemporaneous").check()
    assert page.inner_text("#detail h3") == "v1 – v0"
    assert page.inner_text("#edges tr[aria-current]:visible").split()[:2] == ["v0", "v1"]


@pytest.mark.parametrize(("kind", "read"), [("graphml", nx.read_graphml), ("gexf", nx.read_gexf)])
def test_each_network_gets_a_graph_file(diary, tmp_path, kind, read):
    assert diary.export(tmp_path / f"a.{kind}") == tmp_path / f"a.{kind}"
    stems = ("a", "a-contemporaneous", "a-between")
    for stem, part in zip(stems, diary.networks.values(), strict=True):
        graph = read(tmp_path / f"{stem}.{kind}")
        assert graph.is_directed() == (stem == "a")
        np.testing.assert_array_equal(nx.to_numpy_array(graph), nx.to_numpy_array(part.graph))
