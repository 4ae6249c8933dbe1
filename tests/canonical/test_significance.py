"""Error rates on a small scale; benchmarks/calibration/cca.py measures them closely."""

from dataclasses import replace

import numpy as np
import pytest

import ggm
from benchmarks.calibration.cca import CELLS, Cell, draw_frame, p_values, rejection_rates

BY_NAME = {cell.name: cell for cell in CELLS}


@pytest.mark.parametrize(
    "name",
    [
        "multivariate t, 5 df",
        "multivariate t, 5 df, many controls",
        "15 clusters of 12",
        "AR(1) rows, 0.5, unfiltered",
    ],
)
def test_tests_hold_where_wilks_fails(name):
    textbook, *valid = rejection_rates(BY_NAME[name], 60)
    assert textbook[0] > 0.17
    for first, second, power in (rates for rates in valid if np.isfinite(rates).all()):
        assert first + second < 0.22
        assert power > 0.8


def test_em_invents_no_link_in_few_rows():
    cell = replace(BY_NAME["20% blank, EM"], n_rows=150, sizes=(12, 10, 0))
    generator = np.random.default_rng(0)
    first = [p_values(*draw_frame(cell, 0.0, generator), ["default"])[0, 0] for _ in range(40)]
    assert 0.4 < np.mean(first) < 0.7


def test_the_bias_of_pairwise_deletion_is_not_taken_for_a_link():
    [[first, second, power]] = rejection_rates(
        BY_NAME["blank by a control, pairwise"], 20, ["default"]
    )
    assert first + second <= 0.15
    assert power > 0.7


def test_permutations_hold_after_a_strong_component_in_few_rows():
    cell = Cell("few Gaussian rows", n_rows=26, sizes=(11, 11, 0), strength=0.99)
    generator = np.random.default_rng(0)
    frames = (draw_frame(cell, cell.strength, generator) for _ in range(60))
    second = [p_values(*drawn, ["permutations"])[0, 1] for drawn in frames]
    assert np.mean(second) > 0.44


def test_permutations_agree_with_wilks_on_gaussian_rows(linked):
    frame = linked(loading=0.3)
    textbook = ggm.fit_cca(frame, x="x*", y="y*", test="t")
    permuted = ggm.fit_cca(frame, x="x*", y="y*", permutations=2000)
    expected = np.maximum.accumulate(textbook.tests["p_value"].to_numpy())
    assert permuted.tests["p_value"].to_numpy() == pytest.approx(expected, abs=0.05)


def test_permutations_follow_the_seed_and_never_give_zero(linked):
    first, again, other = (
        list(ggm.fit_cca(linked(), x="x*", y="y*", permutations=199, seed=seed).tests["p_value"])
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert first[0] == 1 / 200


def test_serial_rows_are_not_permuted():
    frame, options = draw_frame(BY_NAME["AR(1) rows, 0.9"], 0.0, np.random.default_rng(0))
    with pytest.raises(ggm.InputError, match="Leave out permutations="):
        ggm.fit_cca(frame, **options, permutations=99, time="none")


@pytest.mark.parametrize("name", ["15 clusters of 12", "AR(1) rows, 0.9", "20% blank, EM"])
def test_nothing_leaks_into_held_out_rows(name):
    generator, held_out = np.random.default_rng(0), []
    for _ in range(20):
        frame, options = draw_frame(BY_NAME[name], 0.0, generator)
        held_out.append(ggm.fit_cca(frame, **options).cross_validated[0])
    assert np.mean(held_out) < 0.09
