"""Error rates on a small scale; benchmarks/calibration/cca.py measures them closely."""

from dataclasses import replace

import numpy as np
import pytest

import ggm
from benchmarks.calibration.cca import DESIGNS, Design, cell, draw_frame, p_values
from benchmarks.calibration.cells import failures, measure

BY_NAME = {design.name: design for design in DESIGNS}


@pytest.mark.parametrize(
    "name",
    [
        "t, 5 df, Pearson",
        "t, 5 df, many controls, Pearson",
        "15 clusters of 12",
        "AR(1) 0.5, unfiltered",
    ],
)
def test_tests_hold_where_wilks_fails(name):
    figures = measure(cell(BY_NAME[name]), 60)
    assert figures.value["t: false first"] > 0.15
    assert failures(figures) == []
    assert figures.value.filter(like="power").min() > 0.8


def test_em_invents_no_link_in_few_rows():
    design = replace(BY_NAME["20% blanks"], n_rows=150, sizes=(12, 10, 0))
    generator = np.random.default_rng(0)
    first = [p_values(*draw_frame(design, 0.0, generator), ["default"])[0, 0] for _ in range(40)]
    assert 0.4 < np.mean(first) < 0.7


def test_the_bias_of_pairwise_deletion_is_not_taken_for_a_link():
    figures = measure(cell(BY_NAME["blank by a control, pairwise"], ["default"]), 20)
    assert failures(figures) == []
    assert figures.value["default: power"] > 0.7


def test_permutations_hold_after_a_strong_component_in_few_rows():
    design = Design("few Gaussian rows", n_rows=26, sizes=(11, 11, 0), strength=0.99)
    generator = np.random.default_rng(0)
    frames = (draw_frame(design, design.strength, generator) for _ in range(60))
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
    frame, options = draw_frame(BY_NAME["AR(1) 0.9"], 0.0, np.random.default_rng(0))
    with pytest.raises(ggm.InputError, match="Leave out permutations="):
        ggm.fit_cca(frame, **options, permutations=99, time="none")


@pytest.mark.parametrize("name", ["15 clusters of 12", "AR(1) 0.9", "20% blanks"])
def test_nothing_leaks_into_held_out_rows(name):
    generator, held_out = np.random.default_rng(0), []
    for _ in range(20):
        frame, options = draw_frame(BY_NAME[name], 0.0, generator)
        held_out.append(ggm.fit_cca(frame, **options).cross_validated[0])
    assert np.mean(held_out) < 0.09


def test_permutations_allow_for_the_weights_of_heavy_tails():
    figures = measure(cell(BY_NAME["t, 5 df"], ["permutations"]), 80)
    assert failures(figures) == []
    assert figures.value["permutations: power"] > 0.9
