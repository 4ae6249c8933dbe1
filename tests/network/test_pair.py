import numpy as np
import pandas as pd
import pytest

import ggm
from benchmarks.calibration import simulate


@pytest.fixture
def frame():
    matrix = simulate.correlation_of(simulate.chain(5))
    rows = simulate.multivariate_t(np.random.default_rng(0), matrix, 300)
    return pd.DataFrame(rows, columns=list("abcde"))


@pytest.mark.parametrize("name", ["marks", "lifecyclesavings", "bfi"])
def test_chosen_controls_match_ppcor(shared, reference, name):
    data = pd.read_csv(shared / "data" / f"{name}.csv")
    for case in reference(f"{name}.pcor_given")["cases"]:
        options = {"given": case["given"], "correlation": case["method"], "missing": "listwise"}
        pair = ggm.partial_correlation(data, case["x"], case["y"], **options, test="t")
        assert pair.n_samples == case["n"]
        assert pair.estimate == pytest.approx(case["partial"]["estimate"], abs=1e-9)
        assert pair.p_value == pytest.approx(case["partial"]["p_value"], rel=1e-7, abs=1e-300)
        expected = case["semipartial_y_residualised"]["estimate"]
        assert pair.semi_partial == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["marks", "lifecyclesavings", "linnerud", "sachs"])
def test_semi_partials_match_spcor(shared, reference, name):
    stored = reference(f"{name}.spcor")
    names = stored["variables"]
    data = pd.read_csv(shared / "data" / stored["data"])[names]
    for i, j in np.argwhere(~np.eye(len(names), dtype=bool)):
        pair = ggm.partial_correlation(data, names[i], names[j], test="t")
        assert pair.semi_partial == pytest.approx(stored["estimate"][i][j], abs=1e-9)


def test_the_test_and_interval_are_the_networks(frame):
    pair = ggm.partial_correlation(frame, "d", "b")
    edge = ggm.fit_network(frame).pairs.set_index(["source", "target"]).loc["b", "d"]
    assert pair.settings.test == "robust"
    assert (pair.estimate, pair.ci_low, pair.ci_high, pair.p_value) == pytest.approx(
        tuple(edge[["partial_correlation", "ci_low", "ci_high", "p_value"]])
    )


def test_the_path_runs_from_the_marginal_to_the_estimate(frame):
    pair = ggm.partial_correlation(frame, "b", "d", correlation="pearson")
    assert pair.marginal == pytest.approx(frame["b"].corr(frame["d"]))
    assert pair.path["control"][0] == "c"
    assert sorted(pair.path["control"]) == ["a", "c", "e"]
    assert pair.marginal + pair.path["change"].sum() == pytest.approx(pair.estimate)
    assert pair.sentence in pair.summary()


def test_no_controls(frame):
    pair = ggm.partial_correlation(frame, "a", "b", given=[])
    assert pair.estimate == pytest.approx(pair.marginal) == pytest.approx(pair.semi_partial)
    assert pair.path.empty
    assert "nothing is controlled" in pair.summary()


def test_a_matrix_gives_the_answer_of_its_rows(frame):
    from_rows = ggm.partial_correlation(frame, "a", "c", given="b", test="t")
    from_matrix = ggm.partial_correlation(frame.cov(), "a", "c", given="b", n=300)
    assert from_matrix.p_value == pytest.approx(from_rows.p_value)
    assert from_matrix.sentence == from_rows.sentence


def test_more_controls_than_rows_are_refused():
    with pytest.raises(ggm.InputError, match="fewer controls with given="):
        ggm.partial_correlation(np.random.default_rng(0).normal(size=(10, 20)), "V1", "V2")


def test_dropped_rows_are_noted(frame):
    frame.loc[:4, "c"] = np.nan
    pair = ggm.partial_correlation(frame, "a", "b")
    assert pair.n_samples == 295
    assert [note.columns for note in pair.notes if note.kind == "blanks"] == [("c",)]


def test_a_continuous_pair_can_have_ordinal_controls(frame):
    frame["c"] = np.digitize(frame["c"], [-0.5, 0.5])
    pair = ggm.partial_correlation(frame, "b", "d", correlation="polychoric")
    network = ggm.fit_network(frame, correlation="polychoric")
    assert pair.estimate == pytest.approx(network.partial_correlations.loc["b", "d"])
