"""The test for few rows: selected neighbours in full, and the rest under a ridge penalty."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ggm
from benchmarks.calibration import edges
from benchmarks.calibration import simulate as sim
from benchmarks.calibration.cells import failures, measure
from benchmarks.calibration.designs import Design
from benchmarks.calibration.sparsity import dense_positive, differences
from ggm.core.arrays import to_pairs
from ggm.inference.controls import forward, selected
from ggm.inference.controls.ridge import Ridge


def draw(graph, n_rows, size, rows=sim.gaussian):
    return rows(np.random.default_rng(0), sim.correlation_of(graph(size)), n_rows)


@pytest.mark.parametrize("n_rows", [8, 40])
def test_a_pair_given_the_ridge_is_that_of_the_penalised_regression(n_rows):
    matrix, penalty = np.corrcoef(draw(sim.chain, n_rows, 12).T), 0.7
    penalised = np.isin(np.arange(12), [0, 1, 4, 9], invert=True)
    expected = sim.partial_of(matrix + np.diag(penalty * penalised))[0, 1]
    ridge = Ridge.of(matrix, penalty)
    found = ridge.given(ridge.damped(), np.array([0]), np.array([1]), np.array([[9, -1, 4, 9]]))
    assert found[0] == pytest.approx(expected)


@pytest.mark.parametrize("size", [12, 130])
def test_selection_is_that_of_one_regression_at_a_time(size):
    matrix = np.corrcoef(draw(sim.tight_chain, 200, size).T)

    def one_by_one(node, barred):
        chosen = []
        while len(chosen) < 5:
            others = [k for k in range(size) if k not in (node, barred, *chosen)]
            sets = ([node, k, *chosen] for k in others)
            squared = [sim.partial_of(matrix[np.ix_(each, each)])[0, 1] ** 2 for each in sets]
            if max(squared) <= 0.06:
                break
            chosen.append(others[np.argmax(squared)])
        return chosen

    selection = forward.select(matrix, np.full(5, 0.06), np.zeros((size, size), dtype=bool), 1.0)
    for node, barred in [(0, 1), (5, 6), (5, 11), (size - 2, size - 3)]:
        (found,) = selection.without(np.array([node]), np.array([barred]))
        assert found[found >= 0].tolist() == one_by_one(node, barred)


@pytest.mark.parametrize("rows", [sim.gaussian, sim.multivariate_t])
def test_it_becomes_the_ordinary_test_as_the_rows_become_ample(rows):
    data = draw(sim.hub, 359, 20, rows)
    ours, ordinary = (
        ggm.fit_network(data, correlation="pearson", method=method)
        for method in ("auto", "inverse")
    )
    assert ours.settings.test == "neighbours" != ordinary.settings.test
    columns = ["partial_correlation", "ci_low", "ci_high", "p_value"]
    assert_allclose(ours.pairs[columns], ordinary.pairs[columns], atol=0.01)


def test_one_more_row_costs_no_power():
    fewer, more = (measure(edges.cell(Design("", sim.chain, n, 50)), 25) for n in (74, 80))
    assert more.value["power"] > fewer.value["power"] > 0.7
    assert failures(more) == []


@pytest.mark.parametrize(
    ("graph", "n_rows", "size"),
    [(dense_positive, 300, 40), (differences, 120, 40), (sim.one_driver, 60, 60)],
)
def test_the_rate_holds_where_a_few_neighbours_do_not_suffice(graph, n_rows, size):
    found = measure(edges.cell(Design("", graph, n_rows, size)), 40).value
    assert found["FDR"] < 0.08
    assert found["coverage"] > 0.93


def test_a_series_with_independent_residuals_keeps_its_edges(shared):
    scan = pd.read_csv(shared / "studies" / "netsim.csv", index_col="subject").loc[1]
    scan = scan.reset_index(drop=True)
    ordered, shuffled = map(ggm.fit_network, (scan, scan.sample(frac=1, random_state=0)))
    assert len(ordered.edges) > 0.85 * len(shuffled.edges) > 40


def test_the_edges_are_the_same_for_every_estimator_and_for_a_matrix():
    frame = pd.DataFrame(draw(sim.chain, 60, 15)).add_prefix("x")
    first = ggm.fit_network(frame)
    others = [
        ggm.fit_network(frame, method="shrinkage"),
        ggm.fit_network(frame, method=first.settings.method, test=first.settings.test),
        ggm.fit_network(frame.corr(), n=60),
    ]
    for other in others:
        assert_allclose(other.pairs.p_value, first.pairs.p_value)
    assert "given its selected neighbours" in first.summary().splitlines()[0]


@pytest.mark.parametrize("options", [{"test": "t"}, {"method": "inverse"}])
def test_everything_can_still_be_controlled_for(options):
    data = draw(sim.chain, 60, 15)
    found = ggm.fit_network(data, **options).pairs.partial_correlation
    assert_allclose(found, sim.partial_of(np.corrcoef(data.T))[np.triu_indices(15, 1)])


def test_sparse_weights_change_nothing(monkeypatch):
    data = draw(sim.chain, 60, 30, sim.multivariate_t)
    dense = ggm.fit_network(data, correlation="pearson").pairs
    monkeypatch.setattr(selected, "_MOST_DENSE", 0)
    pd.testing.assert_frame_equal(ggm.fit_network(data, correlation="pearson").pairs, dense)


def test_a_small_table_loads_no_compiler():
    code = (
        "import sys, numpy, ggm;"
        "network = ggm.fit_network(numpy.random.default_rng(0).normal(size=(80, 50)));"
        "print(network.settings.test, 'numba' in sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert run.stdout.split() == ["neighbours", "False"]


@pytest.mark.parametrize("n_rows", [40, 70])
def test_two_that_follow_a_contrast_of_others_are_not_linked(n_rows):
    causes = np.eye(5)
    causes[2, :3], causes[3:, 2] = (0.69, 0.69, 0.22), 1.0
    partial = sim.partial_of(np.kron(np.eye(12), causes @ causes.T))
    kept = ggm.fit_network(draw(lambda _: partial, n_rows, 60), method="shrinkage").network.kept
    is_edge = to_pairs(partial) != 0
    assert kept[is_edge].mean() > 0.7
    assert kept[~is_edge].sum() <= 2
