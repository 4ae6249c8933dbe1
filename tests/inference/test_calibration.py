"""A quick run of the calibration study, on cells where the textbook test fails."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration import simulate
from benchmarks.calibration.edge_cells import CELLS, Cell
from benchmarks.calibration.edges import run_cell

BY_NAME = {cell.name: cell for cell in CELLS}


@pytest.mark.parametrize(
    ("name", "least_power"),
    [
        ("t, 5 df / partners / 300 × 20", 0.54),
        ("contaminated / partners / 300 × 20", 0.47),
        ("skewed ordinal, polychoric / chain / 500 × 10", 0.95),
        ("30% MCAR, pairwise / chain / 250 × 10", 0.5),
        ("MAR / chain / 250 × 10", 0.9),
        ("AR(1) 0.5 / partners / 250 × 12", 0.57),
        ("AR(2) 0.5, 0.3 / hub / 1000 × 10", 0.75),
        ("clusters of 8 / partners / 800 × 12", 0.9),
    ],
)
def test_the_default_holds_where_the_t_test_does_not(name, least_power):
    ours, textbook = run_cell(BY_NAME[name], sets=100)
    assert (ours.refused, ours.failures(BY_NAME[name].n)) == (0, [])
    assert np.mean(ours.power) > least_power
    assert "FWER" in textbook.failures(BY_NAME[name].n)


def test_outliers_among_many_variables_do_not_hide_behind_their_leverage():
    ours, _ = run_cell(BY_NAME["contaminated / chain / 1200 × 110"], sets=20)
    assert np.mean(ours.false_share) < 0.06
    assert 0.94 < np.mean(ours.covered) < 0.96


def test_one_wild_row_makes_no_edge():
    ours, _ = run_cell(BY_NAME["t + wild cells / empty / 400 × 40"], sets=100)
    assert ours.failures(400) == []


@pytest.mark.parametrize(("first", "n_rows", "size"), [(600, 400, 40), (780, 80, 100)])
def test_stock_returns_with_random_signs_have_no_edge(shared, first, n_rows, size):
    # Every cell keeps its size, so splits and crashes stay in their rows, but nothing correlates.
    returns = pd.read_csv(shared / "data" / "stocks.csv").to_numpy()[first : first + n_rows]

    def flipped(generator, *_):
        signs = generator.choice([-1, 1], (n_rows, size))
        return generator.permutation(returns, axis=1)[:, :size] * signs

    ours, _ = run_cell(Cell("stocks", simulate.empty, n_rows, size, flipped), sets=120)
    assert (ours.refused, ours.failures(n_rows)) == (0, [])


def test_gaussian_data_keep_the_power_of_the_t_test():
    ours, textbook = run_cell(BY_NAME["Gaussian / partners / 300 × 20"], sets=200)
    assert ours.failures(300) == []
    assert np.mean(ours.power) > np.mean(textbook.power) - 0.02


@pytest.mark.parametrize(
    ("name", "least_power"),
    [
        ("wide Gaussian / chain / 100 × 150", 0.83),
        ("wide t, 5 df / tight chain / 100 × 150", 0.3),
    ],
)
def test_more_variables_than_rows(name, least_power):
    ours, _ = run_cell(BY_NAME[name], sets=25)
    assert ours.failures(100) == []
    assert np.mean(ours.bh_power) > least_power
