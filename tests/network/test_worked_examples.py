"""The examples of docs/reading-a-network.md, whose answers are known by hand."""

import numpy as np
import pandas as pd
import pytest

import ggm

N_ROWS = 5000


@pytest.fixture
def normals():
    return np.random.default_rng(0).standard_normal((3, N_ROWS))


def pair_of(x, y, z):
    return ggm.partial_correlation(pd.DataFrame({"X": x, "Y": y, "Z": z}), "X", "Y", given="Z")


def test_a_common_linear_cause_is_removed(normals):
    z, e1, e2 = normals
    pair = pair_of(z + e1, z + e2, z)
    assert (pair.marginal, pair.estimate) == pytest.approx((1 / 2, 0), abs=0.04)
    assert "explained by Z" in pair.sentence
    assert not pair.notes


def test_a_curved_common_cause_is_not(normals):
    z, e1, e2 = normals
    pair = pair_of(z**2 + e1, z**2 + e2, z)
    assert (pair.marginal, pair.estimate) == pytest.approx((2 / 3, 2 / 3), abs=0.04)
    assert "hardly changed" in pair.sentence
    assert any("Z" in note.columns and "linear" in note.message for note in pair.notes)


def test_zero_is_not_independence(normals):
    x = np.random.default_rng(1).uniform(-1, 1, N_ROWS)
    pair = pair_of(x, x**2, normals[0])
    assert (pair.marginal, pair.estimate) == pytest.approx((0, 0), abs=0.04)
    assert "No linear association" in pair.sentence
    assert "curved" in pair.sentence


def test_a_control_can_create_an_edge(normals):
    x, y, e = normals
    pair = pair_of(x, y, x + y + e)
    assert (pair.marginal, pair.estimate) == pytest.approx((0, -1 / 2), abs=0.04)
    assert "appears only once Z is controlled" in pair.sentence


@pytest.mark.parametrize("n_controls", [1, 4])
def test_three_routes_agree(n_controls):
    generator, size = np.random.default_rng(n_controls), 2 + n_controls
    rows = generator.normal(size=(100, size)) @ (np.eye(size) + generator.random((size, size)))
    estimate = ggm.partial_correlation(rows, "V1", "V2").estimate

    controls = np.column_stack([np.ones(100), rows[:, 2:]])
    residuals = rows[:, :2] - controls @ np.linalg.lstsq(controls, rows[:, :2])[0]
    assert estimate == pytest.approx(np.corrcoef(residuals.T)[0, 1], abs=1e-12)

    s = np.cov(rows.T)
    schur = s[:2, :2] - s[:2, 2:] @ np.linalg.solve(s[2:, 2:], s[2:, :2])
    assert estimate == pytest.approx(schur[0, 1] / np.sqrt(schur[0, 0] * schur[1, 1]), abs=1e-12)

    omega = np.linalg.inv(s)
    assert estimate == pytest.approx(-omega[0, 1] / np.sqrt(omega[0, 0] * omega[1, 1]), abs=1e-12)


def test_the_formula_for_one_control(normals):
    z, x, y = normals.cumsum(axis=0)
    (_, xy, xz), (_, _, yz), _ = np.corrcoef([x, y, z])
    expected = (xy - xz * yz) / np.sqrt((1 - xz**2) * (1 - yz**2))
    assert pair_of(x, y, z).estimate == pytest.approx(expected, abs=1e-12)


def test_a_variable_that_its_controls_determine_is_refused(normals):
    y, a, b = normals
    frame = pd.DataFrame({"X": a + 2 * b, "Y": y, "A": a, "B": b})
    with pytest.raises(ggm.InputError, match=r"(?s)(?=.*'X')(?=.*'A')(?=.*'B')"):
        ggm.partial_correlation(frame, "X", "Y")


def test_cca_agrees_with_scikit_learn(normals):
    from sklearn.cross_decomposition import CCA

    rows = np.random.default_rng(2).normal(size=(300, 5)) + normals[0, :300, None]
    u, v = CCA(n_components=2, tol=1e-12).fit_transform(rows[:, :3], rows[:, 3:])
    result = ggm.fit_cca(rows, x="V1..V3", y="V4..V5")
    assert result.correlations == pytest.approx(np.corrcoef(u.T, v.T).diagonal(2), abs=5e-4)
    assert np.abs(result.x_loadings.to_numpy()).max() <= 1
