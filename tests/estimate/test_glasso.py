"""The lasso as an estimator: fixed penalties, EBIC and cross-validation."""

from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import ggm
from benchmarks import problems
from benchmarks.calibration import penalty as study
from ggm.core.progress import reporting_to
from ggm.data.table import Key, Table
from ggm.estimate import ebic
from ggm.estimate.cross_validation import N_FOLDS, assign_folds

ALERTS = {"dense_network", "smallest_penalty"}


def lasso(data, **options):
    return ggm.fit_network(data, **{"method": "glasso", "keep": "selected", **options})


def lasso_of(stored, shared, **options):
    frame = pd.read_csv(shared / "data" / stored["data"])[stored["variables"]]
    return lasso(frame, missing="pairwise", **options)


def kinds(network):
    return {note.kind for note in network.notes}


@pytest.mark.parametrize(
    "name", ["marks", "lifecyclesavings", "bfi", "ecoli", "stocks", "sachs", "nutrimouse"]
)
def test_fixed_penalties_match_r_glasso(name, shared, reference):
    stored = reference(f"{name}.glasso")
    for fit in stored["fits"]:
        network = lasso_of(stored, shared, penalty=fit["lambda"])
        np.testing.assert_allclose(network.fit.precision.matrix, fit["precision"], 0, 1e-6)
        assert len(network.edges) == fit["edges"]


@pytest.mark.parametrize(
    "name", ["marks", "lifecyclesavings", "linnerud", "bfi", "stocks", "sachs"]
)
def test_ebic_matches_qgraph(name, shared, reference):
    stored = reference(f"{name}.ebicglasso")
    network, converged = lasso_of(stored, shared), stored["converged"]
    assert network.penalty == pytest.approx(converged["chosen_lambda"], rel=1e-9)
    assert len(network.edges) == converged["edges"]
    np.testing.assert_allclose(network.fit.precision.matrix, converged["precision"], 0, 1e-6)
    assert bool(kinds(network) & ALERTS) == bool(stored["notes"])

    path = network.penalty_path
    positions = np.searchsorted(stored["lambda_path"], path["penalty"] * (1 - 1e-9))
    np.testing.assert_allclose(path["edges"], np.take(converged["edges_path"], positions), 2e-3, 1)
    np.testing.assert_allclose(path["ebic"], np.take(converged["ebic"], positions), 5e-4)


def test_ebic_on_polychoric_correlations_matches_qgraph(shared, reference):
    stored = reference("bfi.ebicglasso_polychoric")
    network = lasso_of(stored, shared, correlation="polychoric")
    assert network.penalty == pytest.approx(stored["chosen_lambda"], rel=1e-4)
    weights = network.partial_correlations - np.eye(25)
    np.testing.assert_allclose(weights, stored["converged"]["network"], 0, 1e-4)


def test_near_collinear_columns(shared):
    network = lasso(shared / "hard-inputs" / "near-collinear.csv", penalty=0.01)
    assert len(network.edges) == 61
    assert network.partial_correlations.loc["x6", "x12"] == pytest.approx(-0.627, abs=5e-4)
    assert np.linalg.eigvalsh(network.precision)[0] > 0


@pytest.mark.parametrize("penalty", ["ebic", "cv", 0.05])
def test_nine_rows_of_102_genes_give_a_valid_precision_and_a_warning(penalty, shared):
    network = lasso(shared / "data" / "ecoli.csv", penalty=penalty)
    precision = network.fit.precision.matrix
    assert np.array_equal(precision, precision.T)
    assert np.linalg.eigvalsh(precision)[0] > 0
    assert any(note.kind == "few_rows" and note.serious for note in network.notes)


@pytest.mark.parametrize(
    ("sizes", "seeds", "scouted_size"),
    [((4, 30), [*range(40), 364], 400), ((31, 60), range(16), 400), ((101, 110), range(4), 100)],
)
def test_the_search_finds_the_best_of_the_whole_path(sizes, seeds, scouted_size):
    tried = []
    for seed in seeds:
        problem = study.random_problem(seed, sizes)
        position, count = study.searched(*problem, scouted_size)
        assert position == study.whole_path(*problem).argmin(), seed
        tried.append(count)
    assert np.mean(tried) < 95


def test_the_search_crosses_a_hump_of_dense_graphs():
    # With one strong factor nearly all pairs enter at once, and half of them leave again.
    rows = problems.modules(400, 60, count=1, weakest=0.8, strongest=0.8)
    criterion = study.whole_path(problems.correlation(rows), 400, 0.5)
    position, _ = study.searched(problems.correlation(rows), 400, 0.5)
    assert criterion[:position].max() > 1.2 * criterion[0]
    assert position == criterion.argmin() > 0


def test_a_huge_problem_says_that_its_penalty_is_interpolated(monkeypatch):
    rows = problems.modules(800, 60, count=6)
    exact = lasso(rows)
    monkeypatch.setattr(ebic, "SCOUTED_SIZE", 10)
    monkeypatch.setattr(ebic, "MOST_WORK", 10)
    network = lasso(rows)
    assert "interpolated" in network.fit.precision.description
    assert network.penalty == pytest.approx(exact.penalty, rel=0.25)
    assert network.diagnostics["violation"] <= 1e-6


@pytest.mark.parametrize("penalty", [0.1, "ebic", "cv"])
def test_units_offsets_and_column_order_change_nothing(penalty):
    frame = pd.DataFrame(problems.modules(150, 9, count=3)).add_prefix("v")
    moved = (frame * np.geomspace(1e-6, 1e6, 9) + np.geomspace(1e-4, 1e8, 9)).iloc[:, ::-1]
    one, two = lasso(frame, penalty=penalty), lasso(moved, penalty=penalty)
    assert len(one.edges) == len(two.edges) > 5
    np.testing.assert_allclose(
        one.partial_correlations, two.partial_correlations.iloc[::-1, ::-1], atol=1e-7
    )


@pytest.mark.parametrize("penalty", [0.15, "ebic"])
def test_the_two_solvers_agree(penalty):
    rows = problems.chain(120, 6)
    native, scikit = lasso(rows, penalty=penalty), lasso(rows, penalty=penalty, solver="sklearn")
    assert scikit.penalty == pytest.approx(native.penalty)
    assert len(scikit.edges) == len(native.edges) > 0
    np.testing.assert_allclose(scikit.precision, native.precision, atol=1e-6)


def test_gamma_trades_fit_for_fewer_edges():
    rows = problems.modules(150, 15)
    counts = [len(lasso(rows, gamma=gamma).edges) for gamma in (0, 0.5, 3)]
    assert counts[0] > counts[1] > counts[2]


def test_noise_gives_an_empty_network_with_a_note():
    network = lasso(np.random.default_rng(0).standard_normal((100, 10)))
    assert network.edges.empty
    assert "empty_network" in kinds(network)


def test_exactly_uncorrelated_columns_give_an_empty_network():
    assert lasso(np.eye(4), n=50).edges.empty


def test_no_penalty_is_inversion():
    rows = problems.chain(60, 5)
    expected = ggm.fit_network(rows, method="inverse").precision
    np.testing.assert_allclose(lasso(rows, penalty=0).precision, expected)


def test_cross_validation_is_seeded_and_predicts_nearly_as_well_as_the_best_penalty():
    everyone = problems.chain(20_000, 25)
    rows, truth = everyone[:100], problems.correlation(everyone)

    def risk(penalty):
        precision = ggm.graphical_lasso(problems.correlation(rows), penalty).precision
        return np.vdot(truth, precision) - np.linalg.slogdet(precision)[1]

    network = lasso(rows, penalty="cv")
    assert risk(network.penalty) < min(map(risk, np.geomspace(0.02, 0.5, 20))) + 0.1
    assert network.penalty_path.equals(lasso(rows, penalty="cv").penalty_path)
    assert not network.penalty_path.equals(lasso(rows, penalty="cv", seed=1).penalty_path)


def test_folds_keep_clusters_whole():
    codes = np.repeat(np.arange(-1, 11), 4)
    cluster = Key("subject", codes, tuple("abcdefghijk"))
    table = Table(
        variables=("x",), values=np.ones((48, 1)), n_rows=48, ordinal=[False], cluster=cluster
    )
    folds = assign_folds(table, seed=0).reshape(12, 4)
    assert (folds[1:] == folds[1:, :1]).all()
    assert len(np.unique(folds)) == N_FOLDS


def test_cross_validation_refuses_a_matrix_and_too_few_rows():
    rows = problems.chain(100, 4)
    with pytest.raises(ggm.InputError, match=r"Cross-validation .* needs the rows"):
        lasso(problems.correlation(rows), n=100, penalty="cv")
    with pytest.raises(ggm.InputError, match="at least 8 rows"):
        lasso(rows[:7], penalty="cv")


def test_the_search_reports_its_progress_to_the_end():
    steps = []

    @contextmanager
    def listener(description, total):
        yield steps.append if "EBIC" in description else lambda done: None

    with reporting_to(listener):
        lasso(problems.chain(200, 60))
    assert len(steps) > 2
    assert sum(steps) == 100
