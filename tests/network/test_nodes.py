"""Node measures against hand-worked graphs, networkx and qgraph."""

import subprocess
import sys
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import ggm
from benchmarks.calibration import cells, simulate
from benchmarks.calibration import nodes as study
from ggm.core.arrays import to_pairs
from ggm.core.settings import Settings
from ggm.data.table import Table
from ggm.models.gaussian import GaussianModel, main_network
from ggm.network import nodes
from ggm.network.communities import NO_COMMUNITY, find_communities
from ggm.network.measures import Links
from ggm.network.nodes import node_notes, node_table


def fit_table(table, settings):
    return main_network(GaussianModel(settings).fit(table))


def fit_of(values, names=None, **fields):
    size = values.shape[1]
    names = tuple(names or (f"v{index}" for index in range(size)))
    table = Table(
        variables=names, values=values, n_rows=len(values), ordinal=np.zeros(size, bool), **fields
    )
    return fit_table(table, Settings(test="t", missing="listwise"))


def fit_with(network, names=None, **fields):
    """A fit whose edges are exactly those of the matrix `network`."""
    weights = to_pairs(np.asarray(network, dtype=float))
    noise = np.random.default_rng(0).normal(size=(4 * len(network), len(network)))
    return replace(fit_of(noise, names, **fields), estimate=weights, kept=weights != 0, tests=None)


def random_network(seed, tied=False):
    generator = np.random.default_rng(seed)
    size = generator.integers(4, 30)
    shape = (size, size)
    sizes = generator.choice([0.5, -0.25], shape) if tied else generator.uniform(-0.5, 0.5, shape)
    upper = np.triu(sizes * (generator.random(shape) < generator.uniform(0.05, 0.5)), 1)
    return upper + upper.T


def links_of(network):
    return Links.of(fit_with(network))


def test_a_path_beside_an_isolated_node():
    table = node_table(fit_with([[0, 0.5, 0, 0], [0.5, 0, -0.25, 0], [0, -0.25, 0, 0], [0] * 4]))
    assert table.strength.tolist() == [0.5, 0.75, 0.25, 0]
    assert table.expected_influence.tolist() == [0.5, 0.25, -0.25, 0]
    assert table.betweenness.tolist() == [0, 1, 0, 0]
    np.testing.assert_allclose(table.closeness, np.array([2 / 8, 2 / 6, 2 / 10, 0]) * 2 / 3)
    assert table.community.tolist() == [1, 1, 1, NO_COMMUNITY]


def test_an_empty_network_has_zeros():
    table = node_table(fit_with(np.zeros((3, 3))))
    assert (table.drop(columns="predictability") == 0).all(axis=None)


def two_triangles():
    network = np.kron(np.eye(2), 0.4 * (1 - np.eye(3)))
    network[2, 3] = network[3, 2] = -0.1
    return network


def test_bridges_go_by_community_unless_groups_are_given():
    table = node_table(fit_with(two_triangles()))
    assert table.community.tolist() == [1, 1, 1, 2, 2, 2]
    assert table.bridge_expected_influence.tolist() == [0, 0, -0.1, -0.1, 0, 0]
    assert "group" not in table
    table = node_table(fit_with(two_triangles(), groups={"v0": "a"}, labels={"v1": "Sleep"}))
    assert table.bridge_strength.tolist() == [0.8, 0.4, 0.4, 0, 0, 0]
    assert (table.group["v0"], table.label["v1"]) == ("a", "Sleep")


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_path_measures_equal_networkx(seed, tied):
    network = random_network(seed, tied)
    graph = nx.from_numpy_array(np.divide(1, abs(network), where=network != 0, out=0 * network))
    expected = {
        "closeness": nx.closeness_centrality(graph, distance="weight"),
        "betweenness": nx.betweenness_centrality(graph, weight="weight", normalized=False),
    }
    found = node_table(fit_with(network))
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], list(values.values()), rtol=1e-12)


def test_communities_are_as_good_as_networkx():
    ours, theirs = [], []
    for seed in range(25):
        network = random_network(seed)
        if not network.any():
            continue
        labels = find_communities(links_of(network), seed)
        graph = nx.from_numpy_array(abs(network))
        parts = [set(np.flatnonzero(labels == label)) for label in set(labels)]
        ours.append(nx.community.modularity(graph, parts))
        theirs.append(
            nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0))
        )
    assert np.mean(ours) >= np.mean(theirs)
    assert np.min(np.subtract(ours, theirs)) > -0.02


@pytest.mark.parametrize("name", ["marks", "bfi"])
def test_centrality_matches_qgraph(reference, name):
    answer = reference(f"{name}.centrality")
    names = answer["variables"]
    groups = dict(zip(names, answer.get("groups", []), strict=False))
    table = node_table(fit_with(answer["network"], names, groups=groups))
    table["closeness"] /= len(names) - 1
    table["betweenness"] *= 2
    compared = [measure for measure in nodes.MEASURES if measure in answer]
    assert len(compared) == (6 if groups else 4)
    for measure in compared:
        np.testing.assert_allclose(table[measure], answer[measure], atol=1e-9)


def r_squared(values, node, predictors):
    design = np.column_stack([np.ones(len(values)), values[:, predictors]])
    residual = np.linalg.lstsq(design, values[:, node])[1][0]
    return 1 - residual / (len(values) * values[:, node].var())


@pytest.mark.parametrize("method", ["inverse", "glasso"])
def test_predictability_is_the_regression_r_squared(method):
    values = np.random.default_rng(1).normal(size=(60, 5)).cumsum(axis=1)
    fit = fit_table(fit_of(values).correlation.table, Settings(method=method))
    expected = [r_squared(values, node, np.arange(5) != node) for node in range(5)]
    np.testing.assert_allclose(node_table(fit).predictability, expected, atol=1e-10)
    assert not any(node_notes(fit))


def test_with_few_rows_predictability_uses_the_strongest_neighbours():
    values = np.random.default_rng(2).normal(size=(25, 40)).cumsum(axis=1)
    table = replace(fit_of(values[:, :2]).correlation.table, values=values)
    table = replace(table, variables=tuple(map(str, range(40))), ordinal=np.zeros(40, bool))
    fit = fit_table(table, Settings(method="glasso", penalty=0.3, keep="selected"))
    partial = np.abs(fit.precision.matrix[20]) / np.sqrt(fit.precision.matrix.diagonal())
    strongest = np.argsort(-partial)[1:3]
    assert node_table(fit).predictability["20"] == pytest.approx(r_squared(values, 20, strongest))
    assert [note.kind for note in node_notes(fit)] == ["predictability_from_neighbours"]


def test_past_the_size_limit_paths_are_left_out_until_asked_for(monkeypatch):
    fit = fit_with(two_triangles())
    whole = node_table(fit)
    monkeypatch.setattr(nodes, "MOST_PATH_WORK", 10)
    assert node_table(fit)[["closeness", "betweenness"]].isna().all(axis=None)
    assert "every_measure=True" in next(node_notes(fit)).message
    pd.testing.assert_frame_equal(node_table(fit, every_measure=True), whole)


def test_an_ordinary_table_does_not_load_numba():
    script = (
        "import sys, numpy, ggm\n"
        "rows = numpy.random.default_rng(0).normal(size=(500, 25)).cumsum(axis=1)\n"
        "assert ggm.fit_network(rows).nodes.betweenness.max() > 0\n"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("partial", [simulate.dense(20), simulate.weak_hubs(50)])
def test_strength_follows_the_truth_better_than_the_lasso_or_the_edges(partial):
    found = cells.measure(study.cell("", lambda: partial, 200), 8).value
    rivals = found["strength by the lasso"], found["strength by tested edges"]
    assert found["strength"] > max(*rivals, 0.45)


def test_no_symptom_of_221_patients_has_no_strength(shared):
    assert ggm.fit_network(shared / "studies" / "ptsd.csv").nodes.strength.min() > 0.1


def test_the_noise_of_many_pairs_does_not_swamp_strength():
    partial = np.eye(600)
    partial[:200, :200] = simulate.chain(200)
    rows = simulate.gaussian(np.random.default_rng(0), simulate.correlation_of(partial), 200)
    network = study.fit(rows)
    strength = node_table(network).strength
    assert strength[:200].mean() == pytest.approx(0.8, abs=0.15) and strength[200:].mean() < 0.1
    assert len(Links.of(network).firm_only.weights) / 2 < 2 * 199


def test_measures_do_not_turn_on_the_threshold_or_on_how_an_item_is_keyed():
    rows = simulate.gaussian(
        np.random.default_rng(0), simulate.correlation_of(simulate.hub(20)), 150
    )
    usual = ggm.fit_network(rows).nodes
    pd.testing.assert_frame_equal(ggm.fit_network(rows, level=0.001, min_weight=0.3).nodes, usual)
    rows[:, ::3] *= -1
    np.testing.assert_allclose(ggm.fit_network(rows).nodes.strength, usual.strength, rtol=1e-6)


@pytest.mark.parametrize("options", [{}, {"keep": "selected"}])
def test_a_node_with_no_edge_is_still_predictable(options):
    matrix = simulate.correlation_of(simulate.modules(60))
    result = ggm.fit_network(simulate.gaussian(np.random.default_rng(0), matrix, 30), **options)
    assert min(dict(result.graph.degree).values()) == 0 and result.nodes.predictability.min() > 0.25
