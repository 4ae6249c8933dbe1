"""Planning the size of a study."""

import shlex

import numpy as np
import pytest
from click.testing import CliRunner

import ggm
from benchmarks.calibration import planning, simulate
from benchmarks.calibration.cells import measure
from ggm.cli import app
from ggm.present.report.command import reproduce
from ggm.resample.planning import shrunk_weights

SMALL = {"variables": 6, "edges": 6, "weight": 0.2, "simulations": 20}


@pytest.fixture(scope="module")
def plan():
    return ggm.plan_study(**SMALL)


@pytest.mark.parametrize("options", [{}, {"likert": 3, "weight_recovery": 0.85}])
def test_fresh_studies_of_the_planned_size_meet_the_target(options):
    plan = ggm.plan_study(**SMALL | options | {"simulations": 40})
    fresh = (planning.fresh(plan, np.random.default_rng(seed)) for seed in range(60))
    assert abs(np.mean([found["less the target"] for found in fresh])) < 0.06
    assert plan.interval[0] < plan.n_samples < plan.interval[1]


def test_one_edge_needs_what_fishers_formula_says():
    plan = ggm.plan_study(variables=2, edges=1, weight=0.3, simulations=60)
    assert plan.n_samples == pytest.approx(85, rel=0.2)


def test_the_users_own_analysis_is_simulated(plan):
    assert ggm.plan_study(**SMALL, correction="holm", level=0.001).n_samples > 1.5 * plan.n_samples
    assert ggm.plan_study(**SMALL, likert=2).n_samples > 1.5 * plan.n_samples


def test_the_reports_command_gives_the_same_plan(plan, tmp_path):
    words = shlex.split(reproduce(plan).line)[1:]
    result = CliRunner().invoke(app, [*words, "-o", str(tmp_path / "plan.html")])
    assert plan.summary() in result.output
    page = (tmp_path / "plan.html").read_text()
    assert page.count("<figure") == 4 and "planned by simulation" in page


def test_a_pilot_is_shrunk_whatever_form_it_has(chain_rows):
    rows, options = chain_rows(120), {"simulations": 5}
    network = ggm.fit_network(rows, correction="holm")
    of_rows, of_network = ggm.plan_study(rows, **options), ggm.plan_study(network, **options)
    assert of_network.edges.equals(of_rows.edges)
    assert "Holm" in of_network.preregistration
    assert reproduce(of_network).words[:3] == ("ggm", "plan", "data.csv")
    assert len(ggm.plan_study(rows.corr(), n=120, **options).edges) >= 3
    found = measure(planning.pilot(100), 15).value
    assert abs(found["bias, shrunk"]) < found["bias"] / 2


def test_a_dense_pilot_is_not_planned_for_its_traces():
    partial = np.eye(12) + 0.03 * (1 - np.eye(12)) + simulate.chain(12, 0.25) - np.eye(12)
    rows = simulate.gaussian(np.random.default_rng(0), simulate.correlation_of(partial), 600)
    assert 11 <= np.count_nonzero(shrunk_weights(ggm.fit_network(rows).network)) < 30


def test_a_pilots_items_are_not_weakened_twice(chain_rows):
    rows = simulate.skewed_ordinal(None, chain_rows(10_000, 3).to_numpy())
    plan = ggm.plan_study(rows, power=0.9, simulations=5)
    np.testing.assert_allclose(plan.edges.partial_correlation[:2], [0.5, 0.2], atol=0.04)
    drawn = plan.population.sample(np.random.default_rng(0), 5000).values
    assert np.mean(drawn == 1) == pytest.approx(np.mean(rows == 0), abs=0.02)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"weight": None}, "all of"),
        ({"edges": 16}, "only 15 pairs"),
        ({"edges": 15, "weight": 0.3}, r"weight=0\.19[56]"),
        ({"edges": 15, "weight": 0.1, "strength_recovery": 0.8}, "all equal"),
        ({"min_weight": 0.5}, "Even 100,000 rows"),
        ({"columns": "a,b"}, "there is none"),
        ({"data": np.random.default_rng(0).normal(size=(50, 4))}, "the pilot gives"),
    ],
)
def test_refusals_name_the_cause(options, words):
    with pytest.raises(ggm.InputError, match=words):
        ggm.plan_study(**SMALL | options)
