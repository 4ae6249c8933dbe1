"""Intervals, stability and difference tests."""

import tracemalloc
from collections import Counter
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

import ggm
from benchmarks.calibration import bootstrap as study
from benchmarks.calibration import simulate
from benchmarks.calibration.cells import measure
from benchmarks.calibration.designs import Design
from ggm.core import progress
from ggm.inference.units import Drawn
from ggm.models.gaussian import GaussianModel
from ggm.resample import tally
from ggm.resample.draws import DROP_LEVELS, unit_deviations
from ggm.resample.refit import Refitter
from ggm.resample.stability import case_dropping_table, cs_coefficients


@pytest.fixture(scope="module")
def network(chain_rows):
    return ggm.fit_network(chain_rows(1000))


@pytest.fixture(scope="module")
def result(network):
    return network.bootstrap(400)


def kinds(result):
    return {note.kind for note in result.notes}


def width(table):
    return (table.ci_high - table.ci_low).mean()


def test_intervals_agree_with_normal_theory(network, result):
    assert result.edges[["source", "target"]].equals(network.pairs[["source", "target"]])
    for end in ("ci_low", "ci_high"):
        np.testing.assert_allclose(result.edges[end], network.pairs[end], atol=0.017)
    assert width(result.edges) == pytest.approx(width(network.pairs), rel=0.05)
    assert result.n_failed == 0


def test_intervals_cover():
    cell = study.cell(Design("Gaussian", simulate.chain, 300, 12), draws=79)
    assert 0.93 <= measure(cell, 12).value["coverage"] <= 0.975


def test_true_edges_are_always_kept_and_others_seldom(result):
    true = result.edges.target.map(ord) - result.edges.source.map(ord) == 1
    assert result.edges.inclusion[true].min() > 0.99
    assert result.edges.inclusion[~true].mean() < 0.25


def test_a_seed_fixes_the_result(network):
    first, again, other = (network.bootstrap(20, seed=seed).edges for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_the_option_and_the_method_agree(chain_rows):
    network = ggm.fit_network(chain_rows(200), bootstrap=20, seed=3)
    assert network.stability.edges.equals(network.bootstrap(20).edges)
    assert network.stability.settings.seed == 3


def test_differences_between_edges_and_between_nodes(result):
    clear = result.edge_difference(("b", "a"), ("b", "c"))
    assert clear.differs
    assert clear.ci_low < 0.5 - 0.2 < clear.ci_high
    assert not result.edge_difference(("a", "c"), ("a", "d")).differs
    listed = result.edge_differences.set_index(["first", "second"]).loc["a – b", "b – c"]
    assert listed.ci_low == clear.ci_low
    assert result.node_difference("d", "f").differs
    assert result.node_difference("f", "d").difference < 0
    assert len(result.node_differences) == 15 * len(result.measures)


def test_too_few_draws_show_no_difference(network):
    assert not network.bootstrap(3).edge_differences.differs.any()


def test_bad_questions_are_refused(result):
    with pytest.raises(ggm.InputError, match="no variable 'z'"):
        result.node_difference("a", "z")
    with pytest.raises(ggm.InputError, match="'strength'"):
        result.node_difference("a", "b", "degree")
    with pytest.raises(ggm.InputError, match="two variables"):
        result.edge_difference("ab", ("a", "c"))


def test_the_cs_coefficient_follows_its_definition():
    agreement = np.full((200, 4), 0.9)
    level = np.arange(200) % 10
    agreement[level > 3, 1] = 0.7  # not above 0.7
    agreement[9, 2] = np.nan  # 19 of 20 is not more than 95%
    agreement[:, 3] = 0
    found = cs_coefficients(case_dropping_table(agreement, list("wxyz")))
    assert found == {"w": 0.75, "x": 0.283, "y": 0.672, "z": 0}
    assert DROP_LEVELS[[0, -1]].tolist() == [0.05, 0.75]


def test_a_constant_vector_scores_zero():
    varied = np.array([1.0, 2, 4])
    others = unit_deviations(np.array([5 - varied, [0.1] * 3, [0] * 3, [1, 2, np.nan]]))
    assert others @ unit_deviations(varied) == pytest.approx([-1, 0, 0, 0])


def test_noise_is_unstable_and_a_clear_network_is_not(result):
    assert result.cs_coefficients["strength"] > 0.4
    noise = ggm.fit_network(np.random.default_rng(0).normal(size=(200, 6))).bootstrap(30)
    assert noise.cs_coefficients["strength"] == 0
    assert "unstable_measures" in kinds(noise)
    assert "do not interpret" in noise.summary()


def test_communities_are_matched_one_to_one():
    before = np.array([1, 1, 1, 2, 2, 0])
    assert tally.stayed(before, np.array([2, 2, 2, 1, 1, 0])).all()
    assert tally.stayed(before, np.ones(6, int)).tolist() == [True] * 3 + [False] * 3
    assert tally.stayed(before, np.array([1, 1, 3, 2, 0, 0])).tolist() == [1, 1, 0, 1, 0, 1]


def test_a_node_between_two_communities_is_the_least_settled():
    generator = np.random.default_rng(0)
    factors = generator.normal(size=(500, 2))
    loadings = np.array([[1, 1, 1, 0, 0, 0, 0.5], [0, 0, 0, 1, 1, 1, 0.5]])
    network = ggm.fit_network(factors @ loadings + generator.normal(size=(500, 7)))
    stability = network.bootstrap(60).nodes.community_stability.to_numpy()
    assert stability[:6].min() > 0.95 > stability[6]


def test_failed_draws_are_counted_and_named(chain_rows):
    frame = chain_rows(120).assign(rare=np.arange(120) < 2).astype(float)
    result = ggm.fit_network(frame).bootstrap(100)
    assert result.n_failed > 15
    assert result.case_dropping.failed.sum() > 0
    messages = [note.message for note in result.notes if note.kind == "failed_draws"]
    assert len(messages) == 2
    assert all("'rare'" in message for message in messages)
    assert result.edges.ci_low.notna().all()


def test_when_no_resample_can_be_fitted_the_refusal_says_why(chain_rows):
    with pytest.raises(ggm.InputError, match="No resample could be fitted"):
        ggm.fit_network(chain_rows(24, 20), method="inverse").bootstrap(5)


@pytest.mark.parametrize("keep", ["tested", "selected"])
def test_clusters_are_resampled_whole(chain_rows, keep):
    single = chain_rows(60)
    repeated = single.loc[single.index.repeat(5)].assign(subject=lambda frame: frame.index)
    options = {"keep": keep, "method": "inverse"}
    clustered = ggm.fit_network(repeated, cluster="subject", **options).bootstrap(100)
    plain = ggm.fit_network(single, **options).bootstrap(100)
    assert "'subject'" in clustered.resampled
    assert width(clustered.edges) == pytest.approx(width(plain.edges), rel=0.1)


def test_dependent_rows_are_resampled_in_blocks(chain_rows):
    frame = chain_rows(1000, rows=simulate.autoregressive(0.8))
    blocks, rows = (
        ggm.fit_network(frame, test=test, time="none").bootstrap(60) for test in ("auto", "t")
    )
    assert "blocks" in blocks.resampled
    assert width(blocks.edges) > 1.7 * width(rows.edges)


def test_lasso_intervals_are_not_called_tests(chain_rows, result):
    lasso = ggm.fit_network(chain_rows(300), keep="selected").bootstrap(10)
    assert "not tests" in lasso.summary()
    assert "not tests" not in result.summary()


def test_only_subsamples_are_cross_validated_again(chain_rows, monkeypatch):
    network = ggm.fit_network(chain_rows(100), penalty="cv", keep="selected")
    penalties, fit = Counter(), GaussianModel.fit

    def watched(model, table):
        penalties[model.settings.penalty, table.n_rows == 100] += 1
        return fit(model, table)

    monkeypatch.setattr(GaussianModel, "fit", watched)
    network.bootstrap(3)
    assert penalties == {(network.penalty, True): 3, ("cv", False): 3}


@pytest.mark.parametrize(
    ("shape", "options"), [((200, 6), {"method": "stepwise"}), ((30, 40), {"penalty": 0.3})]
)
def test_tested_edges_are_refitted_as_the_network_was(chain_rows, shape, options):
    result = ggm.fit_network(chain_rows(*shape), **options)
    fit, model = result.network, result.fitted.model.for_draws(result.fitted, repeats_rows=True)
    refit = Refitter.of(result.table, model, result.name).fit(Drawn(np.arange(shape[0])))
    np.testing.assert_allclose(refit.estimate, fit.estimate, atol=1e-9)
    np.testing.assert_array_equal(refit.kept, fit.kept)


def test_memory_does_not_grow_as_draws_times_pairs(chain_rows, monkeypatch):
    network = ggm.fit_network(chain_rows(600, 100), method="inverse")
    exact = network.bootstrap(80).edges
    monkeypatch.setattr(tally, "MOST_STORED_VALUES", 10_000)
    peaks = []
    for draws in (10, 80):
        tracemalloc.start()
        result = network.bootstrap(draws)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 70 * len(exact)  # under one byte for each draw of each pair
    assert "approximate_intervals" in kinds(result)
    pd.testing.assert_frame_equal(result.edges[exact.kept], exact[exact.kept])
    assert width(result.edges) == pytest.approx(width(exact), rel=0.06)


def test_progress_counts_the_draws_and_hides_the_refits(network):
    stages, steps = [], []

    def listener(description, total):
        stages.append(total)
        return nullcontext(steps.append)

    assert len(network.nodes)
    with progress.reporting_to(listener):
        network.bootstrap(7)
    assert (stages, sum(steps)) == ([7], 7)


@pytest.mark.parametrize(
    "arguments", [{"draws": 0}, {"draws": -1}, {"draws": 2.5}, {"seed": -1}, {"jobs": 0}]
)
def test_bad_arguments_are_refused(network, arguments):
    with pytest.raises(ggm.InputError):
        network.bootstrap(**arguments)


def test_a_matrix_cannot_be_resampled(chain_rows):
    with pytest.raises(ggm.InputError, match="needs the rows"):
        ggm.fit_network(chain_rows(100).corr(), n=100).bootstrap(10)
