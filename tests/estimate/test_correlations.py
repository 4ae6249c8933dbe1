import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import ggm
from benchmarks.calibration import simulate as sim
from ggm.core.commands import make_settings
from ggm.data.prepare import prepare_table
from ggm.estimate.correlation import estimate_correlation
from ggm.estimate.precision import partial_correlations


def chain_rows(n_rows, size=4, seed=0):
    generator = np.random.default_rng(seed)
    return generator, sim.gaussian(generator, sim.correlation_of(sim.chain(size, 0.45)), n_rows)


def fit_reference(shared, answer, **options):
    return ggm.fit_network(shared / "data" / answer["data"], columns=answer["variables"], **options)


@pytest.mark.parametrize("name", ["polychoric", "polyserial"])
def test_latent_correlations_match_lavaan(shared, reference, name):
    answer = reference(f"bfi.{name}")
    for missing, key in [("auto", "correlation"), ("listwise", "correlation_listwise")]:
        network = fit_reference(shared, answer, correlation="polychoric", missing=missing)
        assert_allclose(network.correlation, answer[key], atol=1e-6)


def test_em_matches_lavaan(shared, reference):
    answer = reference("bfi.fiml")
    network = fit_reference(shared, answer, correlation="pearson")
    assert (network.settings.missing, network.n_samples) == ("em", 2800)
    assert_allclose(network.correlation, answer["correlation"], atol=1e-6)
    assert_allclose(np.linalg.inv(network.precision), answer["covariance"], atol=1e-6)


def test_pairwise_matches_r_and_counts_rows_as_bootnet_does(shared, reference):
    answer = reference("bfi.ebicglasso")
    network = fit_reference(shared, answer, correlation="pearson", missing="pairwise")
    assert_allclose(network.correlation, answer["correlation"], atol=1e-12)
    assert network.n_samples == pytest.approx(2761.19333)


@pytest.mark.parametrize("name", ["marks", "lifecyclesavings"])
def test_normal_scores_match_huge(shared, reference, name):
    answer = reference(f"{name}.npn")
    network = fit_reference(shared, answer, correlation="npn")
    assert_allclose(network.correlation, answer["shrinkage"]["correlation"], atol=1e-9)


def test_pairwise_and_spearman_match_pandas():
    generator, rows = chain_rows(80)
    tied = pd.DataFrame(rows.round(1))
    assert_allclose(
        ggm.fit_network(tied, correlation="spearman").correlation, tied.corr("spearman")
    )
    blanked = tied.mask(generator.random(tied.shape) < 0.2)
    assert_allclose(ggm.fit_network(blanked, missing="pairwise").correlation, blanked.corr())


@pytest.mark.parametrize("correlation", ["spearman", "npn"])
def test_ranks_ignore_monotone_transforms(correlation):
    _, rows = chain_rows(100)
    plain, bent = (ggm.fit_network(x, correlation=correlation) for x in (rows, np.exp(rows)))
    assert_allclose(plain.p_values, bent.p_values)


def test_tetrachoric_of_even_splits_has_a_closed_form():
    rows = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [40, 10, 10, 40], axis=0)
    rows = np.random.default_rng(0).permutation(rows)
    found = ggm.fit_network(rows, correlation="polychoric").correlation.iloc[0, 1]
    assert found == pytest.approx(np.cos(2 * np.pi * 0.1), abs=1e-8)


def test_an_empty_cell_gets_half_a_row_and_a_note():
    rows = np.repeat([[0, 0], [0, 1], [1, 0]], [70, 20, 10], axis=0)
    network = ggm.fit_network(np.random.default_rng(0).permutation(rows), correlation="polychoric")
    assert -0.9 < network.correlation.iloc[0, 1] < 0
    assert "sparse_cells" in [note.kind for note in network.notes]


def test_polyserial_maximises_the_likelihood():
    _, rows = chain_rows(300, size=2)
    level = np.digitize(rows[:, 1], [-0.5, 0.8])
    z = stats.zscore(rows[:, 0])
    bounds = stats.norm.ppf(np.cumsum([0, *np.bincount(level)]) / len(level))

    def loss(r):
        upper, lower = ((bounds[level + k] - r * z) / np.sqrt(1 - r * r) for k in (1, 0))
        return -np.log(stats.norm.cdf(upper) - stats.norm.cdf(lower)).sum()

    best = optimize.minimize_scalar(loss, bounds=(-0.9, 0.9), options={"xatol": 1e-9}).x
    network = ggm.fit_network(np.column_stack([z, level]), correlation="polychoric")
    assert network.correlation.iloc[0, 1] == pytest.approx(best, abs=1e-6)


def test_em_has_the_closed_form_of_one_incomplete_column():
    _, rows = chain_rows(200, size=2)
    seen = rows[:, 0] < 0.3
    slope, intercept = np.polyfit(*rows[seen].T, 1)
    left = np.var(rows[seen, 1] - slope * rows[seen, 0] - intercept)
    explained = slope**2 * rows[:, 0].var()
    rows[~seen, 1] = np.nan
    found = ggm.fit_network(rows).correlation.iloc[0, 1]
    assert found == pytest.approx(np.sqrt(explained / (explained + left)), abs=1e-7)


@pytest.mark.parametrize(("lost", "expected"), [(5, "listwise"), (6, "em")])
def test_auto_is_listwise_up_to_one_row_in_twenty(lost, expected):
    _, rows = chain_rows(100)
    rows[:lost, 0] = np.nan
    assert ggm.fit_network(rows).settings.missing == expected


@pytest.mark.parametrize(
    ("changes", "options"),
    [
        ([], {"missing": "listwise"}),
        ([sim.blank_at_random], {"missing": "em"}),
        ([sim.blank_completely_at_random(0.015)], {"missing": "em"}),
        ([sim.blank_completely_at_random(0.2)], {"missing": "pairwise"}),
        (
            [sim.half_ordinal, sim.blank_completely_at_random(0.2)],
            {"correlation": "polychoric", "missing": "pairwise"},
        ),
    ],
)
def test_influence_predicts_what_leaving_out_a_row_does(changes, options):
    generator, rows = chain_rows(2000)
    for change in changes:
        rows = change(generator, rows)
    settings = make_settings("network", {"correlation": "pearson"} | options)
    table = prepare_table(rows, settings, "network")
    whole = estimate_correlation(table, settings)

    def partial(matrix):
        return partial_correlations(np.linalg.inv(matrix))

    moves = (whole.influence.contributions(np.arange(20)) - whole.matrix) / table.n_rows
    predicted = np.array([partial(whole.matrix - move) for move in moves]) - partial(whole.matrix)
    without = (table.take(np.arange(table.n_rows) != row) for row in range(20))
    actual = np.array([partial(estimate_correlation(t, settings).matrix) for t in without])
    actual -= partial(whole.matrix)
    assert np.linalg.norm(predicted - actual) < 0.1 * np.linalg.norm(actual)


@pytest.mark.parametrize("missing", ["auto", "pairwise", "listwise"])
def test_contradictory_blanks_are_refused_not_repaired(missing):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(np.nan, index=range(150), columns=list("abc"))
    for third, (pair, sign) in enumerate([("ab", 1), ("bc", 1), ("ac", -1)]):
        rows = sim.gaussian(generator, np.array([[1, 0.9 * sign], [0.9 * sign, 1]]), 50)
        frame.loc[third * 50 : third * 50 + 49, list(pair)] = rows
    with pytest.raises(ggm.InputError, match="'a', 'b' and 'c'") as refusal:
        ggm.fit_network(frame, missing=missing)
    assert "missing" in str(refusal.value)


@pytest.mark.parametrize("missing", ["auto", "pairwise", "listwise"])
def test_the_shared_file_of_contradictory_blanks_is_refused(shared, missing):
    path = shared / "hard-inputs" / "pairwise-not-positive-definite.csv"
    with pytest.raises(ggm.InputError, match="'a', 'b' and 'c'"):
        ggm.fit_network(path, missing=missing)


def test_sparse_items_are_refused_for_polychoric(shared):
    with pytest.raises(ggm.InputError, match="sparse cells"):
        ggm.fit_network(shared / "hard-inputs" / "sparse-ordinal.csv", correlation="polychoric")


def test_a_column_that_is_constant_in_the_complete_rows_is_named():
    _, rows = chain_rows(60)
    frame = pd.DataFrame(rows, columns=list("abcd")).assign(d=0.1)
    frame.loc[:19, "a"], frame.loc[:19, "d"] = np.nan, rows[:20, 3]
    with pytest.raises(ggm.InputError, match="no variation in 'd'"):
        ggm.fit_network(frame, missing="listwise")


def test_polychoric_needs_items_and_has_no_em():
    generator, rows = chain_rows(200)
    with pytest.raises(ggm.InputError, match="ordinal="):
        ggm.fit_network(rows, correlation="polychoric")
    items = sim.blank_completely_at_random(0.1)(generator, sim.skewed_ordinal(generator, rows))
    with pytest.raises(ggm.InputError, match='missing="pairwise"'):
        ggm.fit_network(items, correlation="polychoric", missing="em")


@pytest.mark.parametrize("missing", ["auto", "pairwise"])
def test_a_question_put_to_one_category_only_has_no_correlation_with_it(missing):
    frame = pd.DataFrame(chain_rows(200)[1], columns=["smokes", "cigarettes", "c", "d"])
    frame["smokes"] = frame["smokes"] > 0
    frame["cigarettes"] = frame["cigarettes"].where(frame["smokes"])
    with pytest.raises(ggm.InputError, match="'smokes' does not vary in the rows where 'cig"):
        ggm.fit_network(frame, missing=missing)
