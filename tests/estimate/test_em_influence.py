"""An average row's information, against the observed information that it stands in for."""

import numpy as np
import pytest

import ggm
from benchmarks.calibration import simulate
from ggm.estimate.correlation import em_influence


def by_pages(generator, rows):
    rows[generator.random(len(rows)) < 0.3, :8] = np.nan
    return rows


def by_a_screening_item(generator, rows):
    rows[rows[:, 0] > 0.5, 5:12] = np.nan
    return rows


@pytest.mark.parametrize(
    "blanks",
    [
        simulate.blank_completely_at_random(0.08),
        simulate.blank_at_random,
        by_pages,
        by_a_screening_item,
    ],
)
def test_errors_are_those_of_the_observed_information(blanks, monkeypatch):
    generator = np.random.default_rng(0)
    rows = simulate.gaussian(generator, simulate.correlation_of(simulate.hub(16)), 2000)
    rows = blanks(generator, rows)
    quick = ggm.fit_network(rows, correlation="pearson").network.tests.standard_error
    monkeypatch.setattr(em_influence, "FEWEST_VARIABLES_TO_CHECK", 99)
    exact = ggm.fit_network(rows, correlation="pearson").network.tests.standard_error
    assert not np.allclose(quick, exact)
    assert (quick / exact).min() > 0.95 and np.mean(quick / exact) < 1.05
