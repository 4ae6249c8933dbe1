import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ggm
from ggm.models.canonical.checks import chance_correlation

BLOCKS = {"x": "x*", "y": "y*"}


@pytest.mark.parametrize("sizes", [(4, 3), (2, 5), (1, 3), (1, 1)])
def test_the_definition(linked, sizes):
    frame, n_x = linked(100, *sizes), sizes[0]
    result, matrix = ggm.fit_cca(frame, **BLOCKS), frame.corr().to_numpy()
    r11, r12, r22 = matrix[:n_x, :n_x], matrix[:n_x, n_x:], matrix[n_x:, n_x:]
    squares = np.linalg.eigvals(np.linalg.solve(r11, r12) @ np.linalg.solve(r22, r12.T)).real
    assert_allclose(result.correlations**2, np.sort(squares)[::-1][: min(sizes)], atol=1e-12)
    a, x = result.x_weights.to_numpy(), frame[result.x]
    assert_allclose(a.T @ r11 @ a, np.eye(min(sizes)), atol=1e-12)
    assert_allclose(result.x_loadings, r11 @ a, atol=1e-12)
    assert_allclose(result.y_cross_loadings, r12.T @ a, atol=1e-12)
    assert_allclose(result.x_scores, (x - x.mean()) / x.std() @ a, atol=1e-12)
    assert_allclose(result.x_scores, (x - x.mean()) @ result.x_weights_raw, atol=1e-12)
    assert_allclose(result.x_scores.corrwith(result.y_scores), result.correlations)


@pytest.mark.parametrize("seed", range(4))
def test_units_offsets_and_order_do_not_matter(linked, seed):
    frame, generator = linked(seed=seed), np.random.default_rng(seed)
    changed = (frame + generator.normal(0, 100, 7)) * 10.0 ** generator.integers(-6, 7, 7)
    changed = changed[generator.permutation(frame.columns)]
    first, second = (ggm.fit_cca(data, **BLOCKS, test="robust") for data in (frame, changed))
    assert_allclose(second.x_loadings.loc[first.x], first.x_loadings, atol=1e-8)
    assert_allclose(second.y_weights.loc[first.y], first.y_weights, atol=1e-8)
    assert_allclose(second.cross_validated, first.cross_validated, atol=1e-8)
    assert_allclose(second.tests["p_value"], first.tests["p_value"], rtol=1e-5)


def test_controls_are_regressed_out_of_both_blocks(linked):
    frame = linked()
    z = np.column_stack([np.ones(200), np.random.default_rng(1).normal(size=200)])
    frame += 2 * z[:, 1:]
    residuals = frame - z @ np.linalg.lstsq(z, frame)[0]
    result = ggm.fit_cca(frame.assign(z=z[:, 1]), **BLOCKS, given="z", test="t")
    # Wilks' test loses one row to the control.
    expected = ggm.fit_cca(residuals.cov(), **BLOCKS, n=199)
    for field in ("correlations", "x_weights", "y_weights_raw", "x_loadings"):
        assert_allclose(getattr(result, field), getattr(expected, field), atol=1e-10)
    assert_allclose(result.tests["p_value"], expected.tests["p_value"])
    assert_allclose(result.x_scores, ggm.fit_cca(residuals, **BLOCKS).x_scores, atol=1e-10)


def test_a_matrix_has_no_rows_to_score_validate_or_permute(linked):
    matrix = linked().corr()
    result = ggm.fit_cca(matrix, **BLOCKS, n=200)
    assert result.x_scores is None
    assert np.isnan(result.cross_validated).all()
    assert "CC1" in result.summary()
    for options in ({"permutations": 99}, {"method": "ridge"}, {"test": "robust"}):
        with pytest.raises(ggm.InputError, match="needs the rows"):
            ggm.fit_cca(matrix, **BLOCKS, n=200, **options)


@pytest.mark.parametrize("correlation", ["pearson", "spearman", "npn", "polychoric"])
def test_fitted_rows_score_the_same_as_new_rows(linked, correlation):
    frame = linked().assign(z=np.cos(np.arange(200) ** 2))
    frame["x0"] = np.digitize(frame["x0"], [-1, 0, 1])
    result = ggm.fit_cca(frame, **BLOCKS, given="z", correlation=correlation)
    x_scores, y_scores = result.transform(frame.iloc[10:13, ::-1])
    assert list(x_scores.index) == [10, 11, 12]
    assert_allclose(x_scores, result.x_scores[10:13], atol=1e-9)
    assert_allclose(y_scores, result.y_scores[10:13], atol=1e-9)


def test_new_rows_keep_the_layout_of_an_array(linked):
    rows = linked().to_numpy()
    result = ggm.fit_cca(rows, x="V5..V7", y="V1..V4")
    assert_allclose(result.transform(rows[:1])[0], result.x_scores[:1])


def test_a_range_of_missing_codes_means_the_same_columns_in_reordered_rows(linked):
    frame = linked()
    result = ggm.fit_cca(frame, **BLOCKS, na_values="x0..x2:999")
    new = frame[["x1", *frame.columns.drop("x1")]].head(2).copy()
    new.loc[0, "x1"] = 999
    assert list(result.transform(new)[0]["CC1"].isna()) == [True, False]


def test_new_rows_may_have_blanks_codes_or_one_block_only(linked):
    frame = linked()
    result = ggm.fit_cca(frame, **BLOCKS, na_values="-99,y0:999")
    new = frame[result.x].head(3).copy()
    new.iloc[0, 0], new.iloc[1, 1] = np.nan, -99
    x_scores, y_scores = result.transform(new)
    assert list(x_scores["CC1"].isna()) == [True, True, False]
    assert y_scores.isna().all(axis=None)
    with pytest.raises(ggm.InputError, match="lack 'x0'"):
        result.transform(frame.to_numpy())


def test_scores_name_the_rows_that_were_used(linked):
    frame = linked()
    frame.iloc[3, 0] = np.nan
    assert list(ggm.fit_cca(frame, **BLOCKS).x_scores.index[:5]) == [0, 1, 2, 4, 5]


def test_unrelated_blocks_reach_the_stated_chance_correlation(linked):
    noise = ggm.fit_cca(linked(500, 150, 100, shared=0), **BLOCKS, test="t")
    assert noise.correlations[0] == pytest.approx(chance_correlation(150, 100, 500), abs=0.02)


def test_exports_hold_no_scores(linked):
    contents = ggm.fit_cca(linked(), **BLOCKS).contents()
    sized = [part for part in contents.values() if isinstance(part, np.ndarray | pd.DataFrame)]
    assert max(map(len, sized)) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": "x0,y0"}, "'x0'"),
        ({"penalty": 0.5}, "Classical CCA has no penalty"),
        ({"method": "sparse", "penalty": 2}, "at most 1"),
        ({"method": "sparse", "penalty": 0}, "above 0"),
    ],
)
def test_options_that_do_not_fit_are_refused(linked, options, message):
    with pytest.raises(ggm.InputError, match=message):
        ggm.fit_cca(linked(), **BLOCKS | options)


def test_as_many_columns_as_rows_are_refused(linked):
    with pytest.raises(ggm.InputError, match=r"10 \+ 10 columns against 20 rows.*method=.ridge"):
        ggm.fit_cca(linked(20, 10, 10), **BLOCKS)
    assert ggm.fit_cca(linked(24, 10, 10), **BLOCKS).n_significant == 0
