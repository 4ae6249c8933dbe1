"""A draw that steps from the full fit, against one that is fitted from nothing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ggm
from benchmarks.calibration import simulate
from ggm.inference.units import Drawn
from ggm.models.gaussian import GaussianModel
from ggm.resample.refit import Refitter


def table(change, n_rows=600, size=16, seed=0):
    generator = np.random.default_rng(seed)
    rows = simulate.gaussian(generator, simulate.correlation_of(simulate.chain(size)), n_rows)
    return pd.DataFrame(change(generator, rows)).add_prefix("v")


def refitter(result):
    model = result.fitted.model.for_draws(result.fitted, repeats_rows=True)
    return Refitter.of(result.fitted.table, model, result.name)


BLANKS = simulate.blank_completely_at_random(0.06)
KINDS = {
    "EM": (BLANKS, {}),
    "EM, a covariate": (BLANKS, {"given": "v3"}),
    "pairwise": (BLANKS, {"missing": "pairwise"}),
    "copula": (simulate.log_normal, {}),
    "student": (simulate.heavy_tails(4), {}),
    "polychoric": (simulate.cut_into(5), {"correlation": "polychoric"}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_steps_follow_refits(kind):
    change, options = KINDS[kind]
    fitter = refitter(result := ggm.fit_network(table(change), **options))
    generator, moves = np.random.default_rng(1), []
    for _ in range(8):
        rows = generator.integers(result.table.n_rows, size=result.table.n_rows)
        both = fitter.fit(Drawn(rows)), fitter.fit_table(fitter.table.take(rows))
        moves.append([network.estimate - result.network.estimate for network in both])
    stepped, refitted = np.concatenate(moves, axis=1)
    assert not np.allclose(stepped, refitted)
    assert np.corrcoef(stepped, refitted)[0, 1] > 0.96
    assert stepped.std() == pytest.approx(refitted.std(), rel=0.05)


@pytest.mark.parametrize("kind", KINDS)
def test_a_draw_of_every_row_once_is_the_full_fit(kind):
    change, options = KINDS[kind]
    result = ggm.fit_network(table(change), **options)
    drawn = refitter(result).fit(Drawn(np.arange(result.table.n_rows)))
    np.testing.assert_allclose(drawn.estimate, result.network.estimate, atol=1e-6)
    np.testing.assert_allclose(
        drawn.tests.standard_error, result.network.tests.standard_error, 1e-5
    )


def test_a_draw_that_lies_too_far_is_fitted_from_nothing():
    fitter, rows = refitter(ggm.fit_network(table(BLANKS))), np.arange(30)
    expected = fitter.fit_table(fitter.table.take(rows))
    np.testing.assert_array_equal(fitter.fit(Drawn(rows)).estimate, expected.estimate)


def test_a_subsample_borrows_errors_of_the_size_that_it_would_show():
    result = ggm.fit_network(table(BLANKS, n_rows=2000))
    fitter, drawn = refitter(result), Drawn(np.arange(600))
    own = replace(fitter, model=replace(fitter.model, plan=result.fitted.model.plan))
    borrowed, shown = (one.fit(drawn).tests.standard_error for one in (fitter, own))
    assert borrowed.mean() == pytest.approx(shown.mean(), rel=0.04)


def test_permutations_that_step_find_what_refits_find(monkeypatch):
    frame = pd.concat([table(BLANKS, 300, seed=seed).assign(arm=seed) for seed in (1, 2)])
    stepped = ggm.compare_networks(frame, by="arm", permutations=39)
    monkeypatch.setattr(GaussianModel, "shortcut", lambda self, table: None)
    refitted = ggm.compare_networks(frame, by="arm", permutations=39)
    assert stepped.structure_p_value == pytest.approx(refitted.structure_p_value, abs=0.2)
    frame.loc[frame.arm == 1, "v0"] *= -1
    monkeypatch.undo()
    assert ggm.compare_networks(frame, by="arm", permutations=39).structure_p_value == 1 / 40
