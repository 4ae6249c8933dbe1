import dataclasses

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ggm
from benchmarks.calibration import simulate as sim
from ggm.core.arrays import pair_ends, to_pairs, to_square

R_NAMES = {"holm": "holm", "bh": "BH", "by": "BY", "bonferroni": "bonferroni"}


@pytest.fixture
def frame():
    partial = sim.chain(6)
    partial[4, 5] = partial[5, 4] = 0
    partial[0, 1] = partial[1, 0] = -0.4
    rows = sim.gaussian(np.random.default_rng(3), sim.correlation_of(partial), 400)
    return pd.DataFrame(rows, columns=list("abcdef"))


@pytest.mark.parametrize("kind", ["ppcor", "ppcor_spearman"])
@pytest.mark.parametrize("name", ["marks", "lifecyclesavings", "linnerud", "bfi", "sachs"])
def test_ppcor_answers(shared, reference, name, kind):
    answer = reference(f"{name}.{kind}")
    for correction, r_name in R_NAMES.items():
        network = ggm.fit_network(
            shared / "data" / answer["data"],
            columns=answer["variables"],
            correlation="spearman" if "spearman" in kind else "pearson",
            missing="listwise",
            test="t",
            correction=correction,
        )
        assert network.n_samples == answer["n"]
        assert_allclose(network.partial_correlations, answer["estimate"], atol=1e-9)
        assert_allclose(network.pairs.p_value, to_pairs(np.array(answer["p_value"])), atol=1e-9)
        adjusted = to_pairs(np.array(answer["p_adjusted"][r_name]))
        assert_allclose(network.pairs.p_adjusted, adjusted, atol=1e-9)
        assert len(network.edges) == answer["edges_at_0.05"][r_name]


def test_the_graph_has_signed_weights_and_isolated_variables(frame):
    network = ggm.fit_network(frame, correction="holm")
    assert list(network.graph) == list("abcdef")
    assert sorted(network.graph.edges) == [("a", "b"), ("b", "c"), ("c", "d"), ("d", "e")]
    assert network.graph["a"]["b"]["weight"] == network.partial_correlations.loc["a", "b"] < 0


def test_the_precision_is_in_the_units_of_the_data(frame):
    frame *= [1, 10, 100, 0.1, 5, 2]
    assert_allclose(ggm.fit_network(frame).precision, np.linalg.inv(frame.cov()))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"test": "robust"},
        {"missing": "em"},
        {"missing": "pairwise"},
        {"method": "glasso", "keep": "selected"},
        {"method": "shrinkage"},
        {"method": "stepwise", "keep": "selected"},
    ],
    ids=str,
)
def test_units_offsets_and_column_order_change_nothing(frame, options):
    generator = np.random.default_rng(0)
    if "missing" in options:
        frame = frame.mask(generator.random(frame.shape) < 0.1)
    moved = (frame + generator.normal(0, 1e3, 6)) * 10.0 ** generator.integers(-9, 9, 6)
    first, second = (ggm.fit_network(x, **options) for x in (frame, moved[list("dafceb")]))
    for name in ("partial_correlations", "p_adjusted"):
        reordered = getattr(second, name).loc[first.variables, first.variables]
        assert_allclose(reordered, getattr(first, name), atol=1e-6)
    assert {*map(frozenset, first.graph.edges)} == {*map(frozenset, second.graph.edges)}


def test_a_lasso_edge_is_tested_on_its_unpenalised_estimate(frame):
    lasso, inverse = ggm.fit_network(frame, method="glasso", penalty=0.2), ggm.fit_network(frame)
    pd.testing.assert_frame_equal(lasso.edges.drop(columns="regularised"), inverse.edges)
    assert_allclose(lasso.pairs.regularised, to_pairs(lasso.partial_correlations.to_numpy()))
    assert (lasso.edges.regularised.abs() < lasso.edges.partial_correlation.abs()).all()


def test_selected_edges_are_called_untested(frame):
    network = ggm.fit_network(frame, method="glasso", keep="selected")
    assert len(network.edges) == np.count_nonzero(to_pairs(network.precision.to_numpy()))
    assert network.edges[["ci_low", "ci_high", "p_value", "p_adjusted"]].isna().all(axis=None)
    assert "not tested" in network.summary()
    assert "significant" not in network.summary()


def test_a_penalty_asks_for_the_lasso(frame):
    assert ggm.fit_network(frame, penalty=0.1).settings.method == "glasso"


def test_min_weight_drops_edges_but_not_verdicts(frame):
    every = ggm.fit_network(frame)
    strong = ggm.fit_network(frame, min_weight=every.edges.partial_correlation.abs().iloc[1])
    assert len(strong.edges) == 2
    assert strong.status_counts == every.status_counts


def test_a_matrix_gives_the_network_of_its_rows(frame):
    from_matrix = ggm.fit_network(frame.cov(), n=len(frame))
    pd.testing.assert_frame_equal(from_matrix.pairs, ggm.fit_network(frame, test="t").pairs)


def test_results_are_frozen(frame):
    with pytest.raises(dataclasses.FrozenInstanceError):
        ggm.fit_network(frame).n_samples = 3


@pytest.mark.parametrize("size", [2, 3, 17])
def test_pairs_are_listed_in_one_order(size):
    positions = np.arange(size * (size - 1) // 2)
    square = to_square(positions, size)
    assert np.array_equal(pair_ends(positions, size), np.triu_indices(size, 1))
    assert np.array_equal(to_pairs(square.T), positions)
