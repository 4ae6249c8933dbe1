import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from ggm.inference.corrections import CORRECTIONS, adjust, passing


def test_by_hand():
    p_values = np.array([0.04, 0.01, 0.03, 0.5])
    assert_allclose(adjust(p_values, "holm"), [0.09, 0.04, 0.09, 0.5])
    assert_allclose(adjust(p_values, "bonferroni"), [0.16, 0.04, 0.12, 1.0])
    assert_allclose(adjust(p_values, "none"), p_values)


@pytest.mark.parametrize("name", ["bh", "by"])
@pytest.mark.parametrize("size", [200, 200_000])  # with many steps for the size, and with few
def test_false_discovery_rates_match_scipy(name, size):
    p_values = (np.random.default_rng(0).random(size) ** 4).round(3)
    assert_allclose(adjust(p_values, name), stats.false_discovery_control(p_values, method=name))


@pytest.mark.parametrize("name", CORRECTIONS)
def test_the_smallest_p_values_alone_give_the_same_decisions(name):
    p_values = np.random.default_rng(1).random(500) ** 6
    small = p_values <= 0.05
    alone = adjust(p_values[small], name, total=len(p_values)) <= 0.05
    assert 0 < alone.sum() == (adjust(p_values, name) <= 0.05).sum()


@pytest.mark.parametrize("name", CORRECTIONS)
@pytest.mark.parametrize("seed", range(5))
def test_passing_gives_the_decisions_of_the_adjusted_values(name, seed):
    p_values = np.random.default_rng(seed).random(300) ** 8
    expected = adjust(p_values, name, 400) <= 0.05
    assert expected.any() and (passing(p_values, name, 400, 0.05) == expected).all()


def test_holm_with_ties_follows_its_definition():
    p_values = (np.random.default_rng(2).random(60) ** 5).round(3)
    scaled = [p * (p_values >= p).sum() for p in p_values]
    expected = [min(1, np.max(scaled, where=p_values <= p, initial=0)) for p in p_values]
    assert_allclose(adjust(p_values, "holm"), expected)
