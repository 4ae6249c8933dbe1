"""Answers from R's cancor, CCP, manova and PMA, and the hard inputs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ggm

FIELDS = (
    "weights",
    "weights_raw",
    "loadings",
    "cross_loadings",
    "variance_extracted",
    "redundancy",
)


def fit_stored(shared, stored, **options):
    return ggm.fit_cca(shared / "data" / stored["data"], x=stored["x"], y=stored["y"], **options)


@pytest.mark.parametrize("name", ["marks", "lifecyclesavings", "linnerud", "bfi", "stocks"])
def test_classical_cca_matches_r(shared, reference, name):
    stored = reference(f"{name}.cca")
    result = fit_stored(shared, stored, test="t", missing="listwise")
    assert result.n_samples == stored["n"]
    for field in ["correlations", *(f"{block}_{field}" for block in "xy" for field in FIELDS)]:
        assert_allclose(getattr(result, field), stored[field], rtol=0, atol=1e-9, err_msg=field)
    wilks = stored["tests"]["Wilks"]
    for column in ("statistic", "F", "df1", "df2"):
        assert_allclose(result.tests[column], wilks[column], rtol=1e-9)
    assert_allclose(result.tests["p_value"], wilks["p_value_upper_tail"], rtol=1e-8)
    for test, row in result.overall_tests.iterrows():
        assert row.to_dict() == pytest.approx(stored["overall_manova"][test], rel=1e-8, abs=1e-300)


def test_lecture_example(shared, reference):
    stored = reference("cca_example.cca")
    result = fit_stored(shared, stored)
    for field in ("correlations", "x_loadings", "y_loadings"):
        assert_allclose(getattr(result, field), stored[field], atol=1e-9)


@pytest.mark.parametrize("name", ["ecoli", "nutrimouse"])
def test_first_sparse_component_matches_pma(shared, reference, name):
    stored = reference(f"{name}.sparse_cca")
    for fit in stored["fits"]:
        result = fit_stored(
            shared, stored, method="sparse", penalty=fit["penalty_x"], correlation="pearson"
        )
        assert result.correlations[0] == pytest.approx(fit["correlations"][0], abs=1e-4)
        for field in ("x_weights", "y_weights"):
            ours, theirs = getattr(result, field)["CC1"], np.array(fit[field])[:, 0]
            assert_allclose(ours * np.sign(ours @ theirs), theirs, atol=1e-4)


def fit_hard(shared, name, x="x*", y="y*", **options):
    return ggm.fit_cca(shared / "hard-inputs" / f"{name}.csv", x=x, y=y, **options)


def test_chain(shared):
    result = fit_hard(shared, "clean-chain", "x1..x3", "x4..x6")
    assert_allclose(result.correlations, [0.419585, 0.129512, 0.031058], atol=1e-6)
    assert_allclose(result.tests["p_value"], [4.317e-06, 0.4785, 0.6640], rtol=1e-3)
    assert not result.notes


def test_too_few_rows(shared):
    with pytest.raises(
        ggm.InputError, match=r"9 \+ 9 columns against 16 rows.*3 correlations.*ridge"
    ):
        fit_hard(shared, "cca-too-few-rows")


def test_noise_is_not_significant_and_is_called_overfitted(shared):
    textbook, default = fit_hard(shared, "cca-noise", test="t"), fit_hard(shared, "cca-noise")
    assert textbook.tests["p_value"][0] == pytest.approx(0.2355, abs=1e-4)
    assert default.correlations[0] == pytest.approx(0.9628, abs=1e-4)
    assert default.n_significant == 0
    assert default.cross_validated[0] < 0.5
    assert any(note.kind == "overfitting" and note.serious for note in default.notes)


def test_shared_variable(shared):
    with pytest.raises(ggm.InputError, match=r"(?s)(?=.*'x2')(?=.*'y4')"):
        fit_hard(shared, "cca-shared-variable")


@pytest.mark.parametrize("name", ["one-outlier", "heavy-tails", "autocorrelated-rows"])
def test_default_finds_no_link_where_wilks_does(shared, name):
    names = ggm.fit_network(shared / "hard-inputs" / f"{name}.csv").variables
    blocks = {"x": names[:3], "y": names[3:]}
    assert fit_hard(shared, name, **blocks, test="t").n_significant
    assert not fit_hard(shared, name, **blocks).n_significant
