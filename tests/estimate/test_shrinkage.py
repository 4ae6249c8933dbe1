"""Schäfer-Strimmer shrinkage."""

import numpy as np
import pandas as pd
import pytest

import ggm
from benchmarks import problems
from ggm.estimate.correlation.base import Products


def shrink(data, **options):
    return ggm.fit_network(data, method="shrinkage", keep="selected", **options)


@pytest.mark.parametrize("name", ["marks", "ecoli", "stocks", "nutrimouse"])
def test_matches_corpcor(name, shared, reference):
    stored = reference(f"{name}.shrink")
    network = shrink(pd.read_csv(shared / "data" / stored["data"])[stored["variables"]])
    assert network.penalty == pytest.approx(stored["lambda"], abs=1e-9)
    np.testing.assert_allclose(network.partial_correlations, stored["estimate"], 0, 1e-9)


@pytest.mark.parametrize("shape", [(40, 6), (10, 25)])
@pytest.mark.parametrize("factored", [True, False])
def test_follows_the_paper(shape, factored, monkeypatch):
    if not factored:
        monkeypatch.setattr(Products, "factors", lambda self: None)
    rows, (n, size) = problems.modules(*shape), shape
    scores, sample = (rows - rows.mean(0)) / rows.std(0, ddof=1), problems.correlation(rows)
    first, second = np.triu_indices(size, 1)
    variances = n**2 / (n - 1) ** 3 * np.var(scores[:, first] * scores[:, second], axis=0)
    intensity = variances.sum() / np.sum(sample[first, second] ** 2)
    network = shrink(rows)
    assert network.penalty == pytest.approx(intensity)
    expected = np.linalg.inv((1 - intensity) * sample + intensity * np.eye(size))
    np.testing.assert_allclose(network.fit.precision.matrix, expected, atol=1e-10)


def test_blanks_and_coarse_items_call_for_more_shrinkage():
    rows = problems.modules(400, 8, count=2, strongest=0.7)
    blanked = np.where(np.random.default_rng(0).random(rows.shape) < 0.3, np.nan, rows)
    complete = shrink(rows).penalty
    assert 1.3 * complete < shrink(blanked, missing="pairwise").penalty < 3 * complete
    assert 1.1 * complete < shrink(blanked, missing="em").penalty < 3 * complete
    assert (
        1.3 * complete < shrink(1.0 * (rows > 0), correlation="polychoric").penalty < 4 * complete
    )


def test_a_matrix_gets_about_the_intensity_of_its_normal_rows():
    rows = problems.modules(500, 20)
    from_matrix = shrink(problems.correlation(rows), n=500).penalty
    assert from_matrix == pytest.approx(shrink(rows).penalty, rel=0.05)


def test_correlations_no_larger_than_their_noise_are_shrunk_away():
    network = shrink(np.eye(4) * 0.99 + 0.01, n=30)
    assert network.penalty == 1
    assert network.edges.empty


def test_a_number_as_penalty_is_the_intensity():
    network = shrink(np.array([[1, 0.8], [0.8, 1]]), n=50, penalty=0.25)
    assert network.partial_correlations.iloc[0, 1] == pytest.approx(0.6)


@pytest.mark.parametrize("penalty", ["cv", 1.5])
def test_other_penalties_are_refused(penalty):
    with pytest.raises(ggm.InputError, match="intensity from 0 to 1"):
        shrink(problems.chain(30, 4), penalty=penalty)
