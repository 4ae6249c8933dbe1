"""Tests, intervals and verdicts, against formulas written out pair by pair."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import ggm
from benchmarks.calibration import simulate as sim
from ggm.inference.autoregression import autocorrelations
from ggm.inference.variance import moments
from ggm.inference.variance.normal import two_sided_t


def draw(rows, partial, n_rows, seed=0):
    return rows(np.random.default_rng(seed), sim.correlation_of(partial), n_rows)


def residuals_given_the_rest(rows):
    design = np.column_stack([np.ones(len(rows)), rows[:, 2:]])
    left = rows[:, :2] - design @ np.linalg.lstsq(design, rows[:, :2])[0]
    return (left / left.std(axis=0)).T


def test_the_t_test_is_that_of_a_regression_coefficient():
    rows = draw(sim.gaussian, sim.chain(5), 40)
    r = np.mean(np.prod(residuals_given_the_rest(rows), axis=0))
    pair = ggm.fit_network(rows, test="t", level=0.1).pairs.iloc[0]
    assert pair.p_value == pytest.approx(2 * stats.t.sf(abs(r) * np.sqrt(35 / (1 - r * r)), 35))
    fisher = np.tanh(np.arctanh(r) + stats.norm.ppf([0.05, 0.95]) / np.sqrt(34))
    assert_allclose([pair.ci_low, pair.ci_high], fisher)


@pytest.mark.parametrize("clustered", [False, True])
def test_the_robust_interval_ends_where_the_score_test_just_rejects(clustered):
    rows = draw(sim.multivariate_t, sim.chain(5), 400)
    u, v = residuals_given_the_rest(rows)
    basis = np.linalg.qr(np.column_stack([np.ones(400), rows]))[0]
    leverage = np.sum(basis**2, axis=1)
    inverse = np.linalg.inv(np.cov(rows.T, ddof=0))
    residuals = (rows - rows.mean(axis=0)) @ inverse / np.sqrt(inverse.diagonal())
    breadth = np.abs(residuals).sum(axis=1) ** 2 / np.sum(residuals**2, axis=1)
    weights = (1 - leverage.mean()) * (1 - np.average(leverage, weights=leverage * breadth))
    weights /= (1 - leverage) ** 2
    r = np.mean(u * v)
    if not clustered:  # single rows are relieved of each variable's own leverage
        mixing = np.array([[1, -r], [-r, 1]]) / np.sqrt(1 - r**2)
        own = residuals.T[:2]
        u, v = np.linalg.solve(mixing, own / np.sqrt(1 + 2 * own**2 / 400 / (1 - leverage)))
    data = np.column_stack([rows, np.arange(400)]) if clustered else rows
    options = {"cluster": "V6"} if clustered else {"test": "robust"}
    pair = ggm.fit_network(data, correlation="pearson", **options).pairs.iloc[0]
    for end in (pair.ci_low, pair.ci_high):
        score = u * v - end * (u**2 + v**2) / 2
        error = np.sqrt(np.mean(weights * (score - score.mean()) ** 2) / 395)
        assert abs(r - end) / error == pytest.approx(stats.t.ppf(0.975, 395))


@pytest.mark.parametrize("seed", range(12))
def test_every_interval_holds_its_estimate_and_every_verdict_its_interval(seed):
    generator = np.random.default_rng(seed)
    rows = [sim.gaussian, sim.multivariate_t, sim.autoregressive(0.7)][seed % 3]
    n_rows, size = [(12, 40), (60, 6), (80, 100), (2500, 8)][seed % 4]
    data = draw(rows, sim.partners(size, generator.uniform(0.2, 0.99)), n_rows, seed)
    pairs = ggm.fit_network(data, correction="holm").pairs
    assert pairs.partial_correlation.between(pairs.ci_low, pairs.ci_high).all()
    assert pairs.ci_low.ge(-1).all() and pairs.ci_high.le(1).all()
    assert pairs.p_adjusted.between(pairs.p_value, 1).all()
    assert (pairs.status == "present").equals(pairs.p_adjusted <= 0.05)
    present, absent = pairs.query("status == 'present'"), pairs.query("status == 'absent'")
    assert (present.ci_low * present.ci_high > 0).all()
    assert absent.partial_correlation.abs().lt(0.1).all()


def test_the_quick_t_tail_is_scipys():
    t, df = (
        grid.ravel() for grid in np.meshgrid(np.linspace(0, 30, 200), np.geomspace(1, 1e6, 99))
    )
    assert_allclose(two_sided_t(t, df), 2 * stats.t.sf(t, df), rtol=1e-9)


def test_absence_takes_a_large_sample():
    def counts(n_rows, **options):
        network = ggm.fit_network(draw(sim.gaussian, sim.chain(6), n_rows), **options)
        return network.status_counts

    assert counts(200, correction="holm") == {"present": 5, "absent": 0, "undecided": 10}
    assert counts(8000, correction="holm") == {"present": 5, "absent": 10, "undecided": 0}
    assert counts(8000, correction="holm", negligible=0.01)["absent"] == 0


@pytest.mark.parametrize("rows", [sim.gaussian, sim.multivariate_t])
def test_an_edge_of_the_detectable_size_is_found_four_times_in_five(rows):
    def fit(weight, seed):
        return ggm.fit_network(
            draw(rows, sim.partners(10, weight), 500, seed), correction="bonferroni"
        )

    size = np.median([fit(0.0, seed).detectable for seed in range(9)])
    found = np.mean([len(fit(size, seed).edges) / 5 for seed in range(80)])
    assert 0.7 < found < 0.88


def test_autocorrelations_recover_an_autoregression():
    series = draw(sim.autoregressive(0.5, 0.3), sim.empty(4), 20_000)
    first = 0.5 / (1 - 0.3)
    expected = [first, 0.5 * first + 0.3, 0.5 * (0.5 * first + 0.3) + 0.3 * first]
    assert_allclose(autocorrelations(series - series.mean(axis=0))[:3].T, [expected] * 4, atol=0.02)


def test_em_tests_keep_their_level_with_many_variables_and_blanks():
    generator = np.random.default_rng(0)
    rows = generator.standard_normal((400, 110))
    rows[generator.random(rows.shape) < 0.1] = np.nan
    pairs = ggm.fit_network(rows, method="inverse").pairs
    assert 0.02 < (pairs.p_value < 0.05).mean() < 0.055
    shuffled = ggm.fit_network(generator.permutation(rows), method="inverse").pairs
    assert_allclose(shuffled.p_value, pairs.p_value, rtol=1e-3)


@pytest.mark.parametrize("size", [9, 10, 11])
def test_taking_the_variables_in_strips_changes_nothing(monkeypatch, size):
    rows = draw(sim.multivariate_t, sim.chain(size), 200)
    whole = ggm.fit_network(rows, test="robust").pairs
    monkeypatch.setattr(moments, "_VARIABLES_AT_ONCE", 3)
    pd.testing.assert_frame_equal(ggm.fit_network(rows, test="robust").pairs, whole, rtol=1e-9)
