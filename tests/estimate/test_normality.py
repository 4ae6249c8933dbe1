"""The z scores of the normality checks, against scipy and against their null distribution."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from ggm.estimate.normality import _kurtosis_z, _mardia, _skewness_z


@pytest.mark.parametrize("n_rows", [20, 300])
def test_skewness_and_kurtosis_match_scipy(n_rows):
    rows = np.random.default_rng(0).standard_t(6, (n_rows, 30))
    assert_allclose(_skewness_z(stats.skew(rows), n_rows), stats.skewtest(rows).statistic)
    kurtosis = stats.kurtosis(rows, fisher=False)
    assert_allclose(_kurtosis_z(kurtosis, n_rows), stats.kurtosistest(rows).statistic)


def test_mardias_kurtosis_is_standardised_even_in_small_samples():
    samples = np.random.default_rng(0).standard_normal((5000, 15, 6))
    bases = np.linalg.qr(samples - samples.mean(axis=1, keepdims=True))[0]
    z = [_mardia(distances, 6) for distances in 15 * np.sum(bases**2, axis=2)]
    assert (np.mean(z), np.std(z)) == pytest.approx((0, 1), abs=0.05)
