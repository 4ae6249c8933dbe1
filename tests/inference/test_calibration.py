"""A quick run of the calibration study, on cells where the textbook test fails."""

import pandas as pd
import pytest

from benchmarks.calibration import edges, simulate
from benchmarks.calibration.cells import failures, measure
from benchmarks.calibration.designs import Design

BY_NAME = {cell.name: cell for cell in edges.CELLS}


def kept_promises(cell, sets):
    figures = measure(cell, sets)
    assert failures(figures) == [] and "refused" not in figures.index
    return figures.value


@pytest.mark.parametrize(
    ("name", "least_power"),
    [
        ("t, 5 df / partners / 300 × 20", 0.74),
        ("contaminated / partners / 300 × 20", 0.58),
        ("skewed ordinal, polychoric / chain / 500 × 10", 0.95),
        ("30% MCAR, pairwise / chain / 250 × 10", 0.74),
        ("MAR / chain / 250 × 10", 0.95),
        ("AR(1) 0.5, unfiltered / partners / 250 × 12", 0.7),
        ("AR(2) 0.5, 0.3 / hub / 1000 × 10", 0.95),
        ("clusters of 8 / partners / 800 × 12", 0.95),
    ],
)
def test_the_default_holds_where_the_t_test_does_not(name, least_power):
    found = kept_promises(BY_NAME[name], 100)
    assert found["power"] > least_power
    assert found["textbook FWER"] > 0.1


def test_outliers_among_many_variables_do_not_hide_behind_their_leverage():
    found = kept_promises(BY_NAME["contaminated / chain / 1200 × 110"], 20)
    assert 0.94 < found["coverage"] < 0.96


def test_one_wild_row_makes_no_edge():
    assert kept_promises(BY_NAME["t + wild cells / empty / 400 × 40"], 100)["textbook FWER"] > 0.9


@pytest.mark.parametrize(("first", "n_rows", "size"), [(600, 400, 40), (780, 80, 100)])
def test_stock_returns_with_random_signs_have_no_edge(shared, first, n_rows, size):
    # Every cell keeps its size, so splits and crashes stay in their rows, but nothing correlates.
    returns = pd.read_csv(shared / "data" / "stocks.csv").to_numpy()[first : first + n_rows]

    def flipped(generator, *_):
        signs = generator.choice([-1, 1], (n_rows, size))
        return generator.permutation(returns, axis=1)[:, :size] * signs

    kept_promises(edges.cell(Design("stocks", simulate.empty, n_rows, size, flipped)), 120)


def test_gaussian_data_keep_the_power_of_the_t_test():
    found = kept_promises(BY_NAME["Gaussian / partners / 300 × 20"], 200)
    assert found["power"] > found["textbook power"] - 0.01


@pytest.mark.parametrize(
    ("graph", "rows", "least_power"),
    [
        (simulate.chain, simulate.gaussian, 0.83),
        (simulate.tight_chain, simulate.multivariate_t, 0.3),
    ],
)
def test_more_variables_than_rows(graph, rows, least_power):
    assert kept_promises(edges.cell(Design("", graph, 100, 150, rows)), 25)["power"] > least_power
