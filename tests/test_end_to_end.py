"""One quick pass through every dependency, which is also run at their lower bounds."""

import json
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import ggm
from ggm.cli import app

NAMES = list("abcdef")
CHAIN = {frozenset(pair) for pair in ("ab", "bc", "cd", "de", "ef")}


@pytest.fixture(scope="module")
def frame():
    """A chain with blanks, beside a column of words with blanks."""
    rng = np.random.default_rng(3)
    values = rng.normal(size=(400, 6)).cumsum(axis=1).round(3)
    values[rng.random(values.shape) < 0.05] = np.nan
    return pd.DataFrame(values, columns=NAMES).assign(arm=rng.choice(["x", "y", None], 400))


@pytest.fixture(scope="module")
def network(frame):
    return ggm.fit_network(frame, level=0.001)


def edges(graph):
    return set(map(frozenset, graph.edges))


def test_a_default_fit_uses_incomplete_rows_and_leaves_them_unchanged(frame):
    given = frame.copy()
    network = ggm.fit_network(given, level=0.001)
    assert (edges(network.graph), network.n_samples) == (CHAIN, 400)
    pd.testing.assert_frame_equal(given, frame)


@pytest.mark.parametrize(
    ("line", "field"),
    [
        ("network {}", "edges"),
        ("cca {} --x a,b --y c,d", "correlations"),
        ("pair {} a c", "semi_partial"),
        ("compare {} --by arm --permutations 20", "structure_p_value"),
        ("check {}", "variables"),
    ],
)
def test_each_command_writes_a_report(frame, tmp_path, monkeypatch, line, field):
    monkeypatch.chdir(tmp_path)
    frame.to_csv("study.csv", index=False)
    words = [*line.format("study.csv").split(), "--json", "-o", "report.html"]
    assert json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)[field]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "study.csv" in page and page.rstrip().endswith("</html>")


def test_exports_read_back(network, tmp_path):
    assert edges(nx.read_graphml(network.export(tmp_path / "n.graphml"))) == CHAIN
    assert edges(nx.read_gexf(network.export(tmp_path / "n.gexf"), relabel=True)) == CHAIN
    assert len(pd.read_csv(network.export(tmp_path / "n.csv"))) == len(network.edges)
    sheets = pd.read_excel(network.export(tmp_path / "n.xlsx"), sheet_name=None, engine="openpyxl")
    assert list(network.edges) in [list(sheet) for sheet in sheets.values()]
    assert set(NAMES) <= set(
        ElementTree.parse(network.export(tmp_path / "n.svg")).getroot().itertext()
    )


def test_the_estimator_scores_rows_with_blanks(frame):
    model = ggm.GaussianGraphicalModel().fit(frame[NAMES])
    assert model.score(frame[NAMES]) > model.score(frame[NAMES[::-1]].set_axis(NAMES, axis=1))
