import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import ggm
from benchmarks.calibration import simulate as sim


@pytest.fixture
def rows():
    return sim.gaussian(np.random.default_rng(0), sim.correlation_of(sim.chain(12)), 60) * 3 + 10


@pytest.mark.parametrize("method", ["auto", "glasso"])
def test_scikit_learn_accepts_it(method):
    results = check_estimator(ggm.GaussianGraphicalModel(method=method), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30


def test_a_grid_search_prefers_a_moderate_penalty(rows):
    pipeline = make_pipeline(StandardScaler(), ggm.GaussianGraphicalModel(method="glasso"))
    grid = {"gaussiangraphicalmodel__penalty": [0.001, 0.1, 0.9]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(rows)
    assert search.best_estimator_[-1].network_.penalty == 0.1


def test_the_score_is_the_likelihood_of_the_observed_cells(rows):
    model = ggm.GaussianGraphicalModel().fit(rows)
    mean, covariance = rows.mean(axis=0), np.cov(rows.T)
    whole = stats.multivariate_normal(mean, covariance).logpdf(rows[0])
    part = stats.multivariate_normal(mean[1:], covariance[1:, 1:]).logpdf(rows[1, 1:])
    rows[1, 0] = np.nan
    assert_allclose(model.score(rows[:2]), (whole + part) / 2)


def test_names_reach_the_graph_and_no_column_is_dropped(rows):
    frame = pd.DataFrame(rows).add_prefix("item ")
    assert list(ggm.GaussianGraphicalModel().fit(frame).graph_) == list(frame)
    with pytest.raises(ggm.InputError, match="site"):
        ggm.GaussianGraphicalModel().fit(frame.assign(site=1.0))
