"""Stepwise BIC selection, and the unpenalised fit of a graph."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import ggm
from benchmarks import problems
from ggm.estimate.refit import refit, toggle_bounds


def stepwise(data, **options):
    return ggm.fit_network(data, method="stepwise", keep="selected", **options)


def neighbouring_graphs(graph):
    for one, two in combinations(range(len(graph)), 2):
        other = graph.copy()
        other[one, two] = other[two, one] = not graph[one, two]
        yield one, two, other


@pytest.mark.parametrize("name", ["marks", "lifecyclesavings", "linnerud"])
def test_matches_qgraph(name, shared, reference):
    stored = reference(f"{name}.ggmmodselect")
    network = stepwise(pd.read_csv(shared / "data" / stored["data"])[stored["variables"]])
    converged = stored["converged"]
    assert len(network.edges) == stored["edges"]
    np.testing.assert_allclose(network.fit.precision.matrix, converged["precision"], 0, 1e-6)
    expected = {figure: converged[figure] for figure in ("bic", "deviance", "df")}
    assert network.diagnostics == pytest.approx(expected, abs=1e-6)


def test_marks_give_the_butterfly(shared):
    graph = stepwise(shared / "data" / "marks.csv").graph
    wings = [("mechanics", "vectors", "algebra"), ("algebra", "analysis", "statistics")]
    expected = {frozenset(pair) for wing in wings for pair in combinations(wing, 2)}
    assert set(map(frozenset, graph.edges)) == expected


def test_the_fit_of_a_chain_multiplies_correlations_along_it():
    sample = np.array([[1, 0.5, 0.1], [0.5, 1, -0.4], [0.1, -0.4, 1]])
    fit = refit(sample, abs(sample - np.eye(3)) > 0.2, sample, 1e-12)
    assert fit.covariance[0, 2] == pytest.approx(-0.2)
    assert fit.loss == pytest.approx(3 + np.log(0.75 * 0.84))


@pytest.mark.parametrize("seed", range(4))
def test_no_single_change_lowers_bic_and_the_bounds_hold(seed):
    rows = problems.factors(150, 9, seed, count=3, noise=0.1 + 0.3 * seed)
    network, sample = stepwise(rows), problems.correlation(rows)
    precision = network.fit.precision.matrix
    graph = (precision != 0) & ~np.eye(9, dtype=bool)
    np.testing.assert_allclose(np.linalg.inv(precision)[precision != 0], sample[precision != 0])
    fit = refit(sample, graph, sample, 1e-12)
    bounds = toggle_bounds(sample, graph, fit.covariance)
    for one, two, other in neighbouring_graphs(graph):
        loss = refit(sample, other, sample, 1e-12).loss
        assert 150 * loss + np.log(150) * other.sum() / 2 > network.diagnostics["bic"]
        assert max(bounds[one, two], bounds[two, one]) <= loss - fit.loss + 1e-9


def test_ample_rows_recover_a_chain():
    truth = 0.5 ** abs(np.subtract.outer(np.arange(8), np.arange(8)))
    network = stepwise(truth, n=1000)
    assert len(network.edges) == 7
    assert network.diagnostics["deviance"] == pytest.approx(0, abs=1e-8)


def test_noise_gives_no_edge():
    assert stepwise(np.eye(5), n=100).diagnostics["df"] == 10


@pytest.mark.parametrize("shape", [(300, 101), (20, 30)])
def test_too_many_variables_are_refused(shape):
    with pytest.raises(ggm.InputError, match=f"{shape[0]} rows of {shape[1]}.*glasso"):
        stepwise(problems.chain(*shape))


def test_a_penalty_is_refused():
    with pytest.raises(ggm.InputError, match="no penalty"):
        stepwise(problems.chain(50, 4), penalty=0.1)


def test_a_refit_that_fails_names_the_options_as_python_spells_them(monkeypatch):
    monkeypatch.setattr("ggm.estimate.refit._ascend", lambda *arguments: np.nan)
    with pytest.raises(ggm.ConvergenceError, match=r'with exclude=, or use method="glasso"\.'):
        refit(np.eye(3), np.zeros((3, 3), bool), np.eye(3), 1e-6)
