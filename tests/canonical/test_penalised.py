import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

import ggm
from ggm.models.canonical.blocks import Sample, unit_columns
from ggm.models.canonical.problem import METHODS
from ggm.models.canonical.sparse import bounded_direction, sparse_weights

BLOCKS = {"x": "x*", "y": "y*"}
both_methods = pytest.mark.parametrize("method", ["ridge", "sparse"])


@both_methods
def test_wide_noise_has_no_held_out_correlation(linked, method):
    fits = [ggm.fit_cca(linked(80, 60, 50, 0, seed=s), **BLOCKS, method=method) for s in range(4)]
    assert np.mean([fit.correlations[0] for fit in fits]) > 0.5
    assert abs(np.mean([fit.cross_validated[0] for fit in fits])) < 0.15
    assert sum(fit.n_significant for fit in fits) <= 1
    assert all("overfitting" in [note.kind for note in fit.notes] for fit in fits)


@both_methods
def test_a_planted_pair_is_recovered(linked, method):
    result = ggm.fit_cca(linked(80, 60, 50, 5, loading=1.5), **BLOCKS, method=method)
    assert result.cross_validated[0] > 0.75
    assert result.n_significant == 1
    assert result.penalty in list(result.penalty_path["penalty"])
    for block, weights in (("x", result.x_weights["CC1"]), ("y", result.y_weights["CC1"])):
        assert set(weights.abs().nlargest(5).index) == {f"{block}{j}" for j in range(5)}
        assert method == "ridge" or np.count_nonzero(weights) < 20


@pytest.mark.parametrize("seed", range(3))
def test_a_few_linked_variables_are_found_among_very_many(seed):
    rows = np.random.default_rng(seed).normal(size=(100, 2501))
    rows[:, [*range(5), *range(2000, 2005)]] += rows[:, -1:]
    rows = unit_columns(rows - rows.mean(axis=0))
    sample = Sample(rows[:, :2000], rows[:, 2000:-1], slopes=None, spread=None)
    weights = sparse_weights(sample, np.array([0.06]), 1)[0]
    assert np.sum(weights.x[:5] ** 2) > 0.8


@pytest.mark.parametrize("n_rows", [12, 100])
def test_ridge_solves_its_eigenproblem(linked, n_rows):
    frame = linked(n_rows, 15, 4)
    result = ggm.fit_cca(frame, **BLOCKS, method="ridge", penalty=0.7)
    matrix = frame.corr().to_numpy() + 0.7 * np.eye(19)
    r11, r12, r22 = matrix[:15, :15], matrix[:15, 15:], matrix[15:, 15:]
    values, vectors = np.linalg.eig(np.linalg.solve(r11, r12) @ np.linalg.solve(r22, r12.T))
    weights = result.x_weights["CC1"].to_numpy()
    cosine = weights @ vectors[:, values.real.argmax()].real / np.linalg.norm(weights)
    assert abs(cosine) == pytest.approx(1)


@both_methods
def test_collinear_blocks_are_welcome(linked, method):
    frame = linked()
    frame["x4"] = frame["x0"] + frame["x1"]
    with pytest.raises(ggm.InputError, match="'x4'"):
        ggm.fit_cca(frame, **BLOCKS)
    result = ggm.fit_cca(frame, **BLOCKS, method=method)
    assert result.n_significant == 1
    assert_allclose(result.x_scores.std(), 1)


@both_methods
def test_columns_that_are_constant_in_a_fold_do_no_harm(linked, method):
    frame = linked(40, 30, 20, 5, loading=2)
    frame["x29"] = np.arange(40) == 7
    result = ggm.fit_cca(frame, **BLOCKS, method=method, permutations=199)
    assert result.cross_validated[0] > 0.7
    assert result.tests["p_value"][0] < 0.05


@both_methods
@pytest.mark.parametrize("shape", [(60, 9, 5), (60, 5, 9), (20, 30, 25)])
def test_a_fold_gets_the_same_variates_along_a_path_as_one_penalty_alone(linked, method, shape):
    rows = linked(*shape, loading=2).to_numpy()
    x, y = np.hsplit(unit_columns(rows - rows.mean(axis=0)), [shape[1]])
    sample, penalties = Sample(x, y, slopes=None, spread=None), np.array([0.45, 0.7, 1.0])
    path = METHODS[method].solve(sample, penalties, 2, rough=True)
    for penalty, rough in zip(penalties, path, strict=True):
        [exact] = METHODS[method].solve(sample, penalty[None], 2)
        assert_allclose(abs(rough.x), abs(exact.x), atol=1e-8 if method == "ridge" else 0.05)
        assert_allclose(abs(rough.y), abs(exact.y), atol=1e-8 if method == "ridge" else 0.05)


def test_a_penalised_matrix_is_untested(linked):
    result = ggm.fit_cca(linked().corr(), **BLOCKS, n=200, method="sparse", penalty=0.7)
    assert result.tests["p_value"].isna().all()
    assert "untested" in result.summary()


@pytest.mark.parametrize("bound", [1.0, 1.01, 1.7, 3.0, 10.0])
def test_bounded_direction_agrees_with_root_finding(bound):
    target = np.random.default_rng(0).normal(size=30)

    def thresholded(level):
        kept = np.sign(target) * np.maximum(np.abs(target) - level, 0)
        return kept / np.linalg.norm(kept)

    def excess(level):
        return np.abs(thresholded(level)).sum() - bound

    level = optimize.brentq(excess, 0, np.abs(target).max() - 1e-9) if excess(0) > 0 else 0
    assert_allclose(
        bounded_direction(target[None], np.array([bound]))[0], thresholded(level), atol=1e-7
    )


def test_bounded_direction_survives_ties_and_zeros():
    found = bounded_direction(np.array([[2.0, -2.0, 1.0], [0.0, 0.0, 0.0]]), np.ones(2))
    assert_allclose(found, [[0.5**0.5, -(0.5**0.5), 0], [0, 0, 0]], atol=1e-7)
