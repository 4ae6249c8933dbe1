"""Networks over time, from the file to the report."""

import json
import shlex

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import ggm
from benchmarks.calibration.dynamics import Study
from ggm.cli import app
from ggm.inference.variance.moderation import moderated
from ggm.present.report.command import reproduce

DIARY = Study(30, 24, beeps=6, effect=0.25)


def drawn(study, seed=0):
    return study.draw(np.random.default_rng(seed))


def effects(result):
    return result.temporal.effects.to_numpy()


@pytest.fixture(scope="module")
def diary():
    frame = drawn(DIARY)
    return frame, DIARY.fit(frame)


@pytest.mark.parametrize(
    "study",
    [
        Study(2500, 8, missed=0.3),
        Study(1200, 8, blank=0.1),
        Study(600, 14, margin="Likert"),
        Study(150, 60, spread=0.1),
    ],
    ids=str,
)
def test_average_effects_and_partial_correlations_have_no_bias(study):
    result, (truth, within, between) = study.fit(drawn(study)), study.truth
    assert abs(effects(result).diagonal().mean() - study.loop) < 0.02
    tests = result.temporal.network.tests
    assert 0.6 < np.std((tests.estimate - truth.ravel()) / tests.standard_error) < 1.4
    partial = result.contemporaneous.partial_correlations.to_numpy()
    assert abs(partial.diagonal(1).mean() + within[0, 1]) < 0.02
    found = result.between.partial_correlations.to_numpy()
    assert np.abs(np.triu(found + between, 1)).max() < 4.5 / np.sqrt(study.subjects)


def test_one_short_series_has_no_bias_and_no_between():
    study = Study(1, 80, spread=0.0)
    results = [study.fit(drawn(study, seed), correlation="pearson") for seed in range(25)]
    assert abs(np.mean([effects(result).diagonal() for result in results]) - study.loop) < 0.025
    assert results[0].between is None
    assert results[0].temporal.differences is None


def test_subjects_own_effects_make_no_edges():
    study = Study(400, 150, spread=0.07, alike=True)
    partial = study.fit(drawn(study), correlation="pearson").contemporaneous.partial_correlations
    assert abs(partial.to_numpy()[np.triu_indices(6, 2)].mean()) < 0.0035


def test_blanks_in_short_series_weaken_no_edge():
    study = Study(3000, 8, spread=0.0, blank=0.25)
    partial = study.fit(drawn(study), correlation="pearson").contemporaneous.partial_correlations
    assert partial.to_numpy().diagonal(1).mean() == pytest.approx(0.35, abs=0.015)


@pytest.mark.parametrize("shape", [(60, 60), (400, 8)])
def test_wild_cells_are_taken_for_blanks(shape):
    clean, wild = (Study(*shape, margin=margin) for margin in ("normal", "wild cells"))
    result = wild.fit(drawn(wild))
    assert "wild" in [note.kind for note in result.notes]
    assert np.trace(effects(result) - effects(clean.fit(drawn(clean)))) == pytest.approx(
        0, abs=0.04
    )
    np.testing.assert_allclose(
        effects(wild.fit(drawn(wild), correlation="student")), effects(result)
    )


def test_two_items_that_are_nearly_one_leave_the_other_loops_whole():
    study = Study(100, 60, spread=0.0)
    frame = drawn(study)
    frame["v1"] = frame["v0"] + 0.2 * frame["v1"]
    frame.iloc[:, :6] = np.digitize(frame.iloc[:, :6], [-1.3, -0.45, 0.45, 1.3])
    result = study.fit(frame)
    assert effects(result).diagonal()[3:].mean() == pytest.approx(study.loop, abs=0.03)


def test_series_too_short_for_the_gap_do_not_count_between_subjects():
    study = Study(600, 8)
    frame = drawn(study).query("id <= 500 or beep <= 2")
    assert study.fit(frame, correlation="pearson").between.n_samples == 500


def test_a_covariate_in_which_subjects_do_not_differ_leaves_the_between_network():
    study = Study(100, 20)
    frame = drawn(study).assign(weather=np.random.default_rng(1).normal(size=2000))
    with_it, without = study.fit(frame, given="weather"), study.fit(frame, exclude="weather")
    pd.testing.assert_frame_equal(with_it.between.edges, without.between.edges)


def test_pairs_cross_no_night_gap_or_subject(diary):
    frame, result = diary
    assert (result.n_pairs, result.n_subjects) == (30 * 4 * 5, 30)
    assert DIARY.fit(frame[frame["beep"] != 3]).n_pairs == 30 * 4 * 3


def test_day_none_lets_pairs_cross_midnight(diary):
    result = ggm.fit_dynamics(diary[0], day="none")
    assert result.n_pairs == 30 * 23 and "--day=none" in reproduce(result).line
    with pytest.raises(ggm.InputError, match="only `ggm dynamics`"):
        ggm.fit_network(diary[0], day="none")


def test_order_of_rows_and_form_of_missed_beeps_do_not_matter():
    frame = drawn(Study(30, 24, beeps=6, missed=0.3))
    blank = DIARY.fit(frame.assign(arm=frame["id"] % 2))
    absent = DIARY.fit(frame.dropna().sample(frac=1, random_state=0))
    assert blank.n_pairs == absent.n_pairs
    assert [note.columns for note in blank.notes if note.kind == "stable"] == [("arm",)]
    np.testing.assert_allclose(effects(blank), effects(absent), atol=1e-4)


@pytest.mark.parametrize("form", ["text", "zoned", "seconds"])
@pytest.mark.parametrize(("beeps", "hours"), [(6, 2), (2, 12)])
def test_timestamps_give_the_pairs_of_counters(form, beeps, hours):
    study = Study(15, 36, beeps=beeps, missed=0.2)
    frame, rng = drawn(study).dropna(), np.random.default_rng(1)
    elapsed = 24 * (frame["day"] + frame["id"]) + 9 + hours * (frame["beep"] - 1)
    elapsed += rng.uniform(-0.3, 0.3, len(frame))
    sent = (pd.Timestamp("2024-03-01") + pd.to_timedelta(elapsed, unit="h")).dt.floor("s")
    forms = {
        "text": sent.astype(str),
        "zoned": sent.dt.tz_localize("Europe/Moscow"),
        "seconds": (sent - pd.Timestamp(0)).dt.total_seconds(),
    }
    stamped = frame.drop(columns=["day", "beep"]).assign(sent=forms[form])
    assert ggm.fit_dynamics(stamped, subject="id", time="sent").n_pairs == study.fit(frame).n_pairs


def test_a_daily_diary_steps_from_day_to_day():
    frame = drawn(Study(12, 20))
    frame["date"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(frame.pop("beep"), unit="D")
    assert ggm.fit_dynamics(frame).n_pairs == 12 * 19


def test_a_running_counter_stops_at_night(diary):
    frame = diary[0].assign(beep=lambda rows: rows["beep"] + 6 * rows["day"])
    assert DIARY.fit(frame).n_pairs == ggm.fit_dynamics(frame).n_pairs == diary[1].n_pairs


def test_two_rows_for_one_occasion_are_refused_by_name(diary):
    frame = pd.concat([diary[0], diary[0].iloc[[30]].assign(v0=0.5)])
    with pytest.raises(
        ggm.InputError, match="rows 31 and 721 have 'id' = 2, 'day' = 2, 'beep' = 1"
    ):
        DIARY.fit(frame)


def test_a_subject_who_never_varies_changes_no_effect(diary):
    frame = diary[0]
    flat = frame[frame["id"] == 1].assign(id=99, **{f"v{j}": 0.1 * j for j in range(6)})
    result = DIARY.fit(pd.concat([frame, flat]), correlation="pearson")
    assert np.abs(effects(result) - effects(diary[1])).max() < 0.01


@pytest.mark.parametrize("cause", ["trend", "cycle", "covariate"])
def test_what_drives_all_variables_makes_no_arrows(cause):
    study = Study(60, 48, beeps=6, effect=0.0)
    frame, options = drawn(study), {}
    drive = {"trend": frame["day"] / 4, "cycle": (frame["beep"] - 3) ** 2 / 6}.get(cause)
    if drive is None:
        drive = pd.Series(np.random.default_rng(1).normal(size=len(frame))).rolling(3, 1).sum() / 2
        frame["weather"], options = drive, {"given": "weather"}
    frame.iloc[:, :6] += drive.to_numpy()[:, None]
    graph = study.fit(frame, correction="holm", level=0.01, **options).temporal.graph
    assert list(graph.edges) == [(name, name) for name in graph]


def test_subjects_are_said_to_differ_only_where_they_do():
    study = Study(60, 80, spread=0.0)
    frame = drawn(study)
    frame["v4"] += 0.4 * (frame["id"] % 2 * 2 - 1) * frame.groupby("id")["v0"].shift().fillna(0)
    table = study.fit(frame, correction="holm", correlation="pearson").temporal.differences
    assert table.loc[0, ["source", "target", "differs"]].tolist() == ["v0", "v4", True]
    assert not study.fit(drawn(study), correction="holm").temporal.differences["differs"].any()


def test_a_wide_panel_is_a_plain_regression_on_the_previous_wave(tmp_path):
    study = Study(300, 2)
    frame = drawn(study)
    wide = frame.pivot(index="id", columns="beep")
    first, second = (wide.xs(wave, axis=1, level=1) for wave in (1, 2))
    wide.columns = [f"{name}_t{wave}" for name, wave in wide.columns]
    wide.to_csv(tmp_path / "wide.csv", index=False)
    result = ggm.fit_dynamics(tmp_path / "wide.csv", correlation="pearson")
    assert (result.separates, result.between, result.n_pairs) == (False, None, 300)
    assert any(note.kind == "panel" and note.serious for note in result.notes)
    spread = np.sqrt((first.var() + second.var()) / 2)
    slopes = np.linalg.lstsq(*((part - part.mean()) / spread for part in (first, second)))[0]
    np.testing.assert_allclose(effects(result), slopes, atol=1e-8)
    np.testing.assert_allclose(effects(study.fit(frame, correlation="pearson")), slopes, atol=1e-8)
    assert reproduce(result).line == "ggm dynamics wide.csv --correlation=pearson"


def test_what_cannot_be_served_is_refused_with_a_remedy_that_works(diary):
    frame = diary[0]
    with pytest.raises(ggm.InputError, match=r"20 pairs .* need at least 29"):
        DIARY.fit(frame[frame["id"] == 1])
    evenings = frame.assign(v2=frame["v2"].where(frame["beep"] == 6))
    with pytest.raises(ggm.InputError, match='exclude="v2"'):
        DIARY.fit(evenings)
    assert len(DIARY.fit(evenings, exclude="v2").variables) == 5
    placed = frame.assign(place=np.random.default_rng(0).choice(["home", "out", "work"], 720))
    with pytest.raises(ggm.InputError, match='given="place"'):
        DIARY.fit(placed)
    assert DIARY.fit(placed, given="place").n_pairs == 600


def test_flows_leave_out_loops_and_know_their_direction():
    study = Study(60, 60, graph="hub", effect=0.25)
    temporal = study.fit(drawn(study)).temporal
    assert isinstance(temporal.graph, nx.DiGraph)
    assert temporal.graph.has_edge("v0", "v1")
    assert temporal.nodes.loc["v0", "out_strength"] == pytest.approx(0.7, abs=0.15)
    assert temporal.nodes.loc["v0", "in_strength"] < 0.1


def test_the_bootstrap_draws_subjects_and_agrees_with_the_tests(diary, tmp_path):
    result = diary[1].bootstrap(40)
    stability = result.temporal.stability
    assert "'id'" in stability.resampled
    assert "out_strength" in stability.cs_coefficients
    widths = [(t["ci_high"] - t["ci_low"]).mean() for t in (stability.edges, result.temporal.pairs)]
    assert widths[0] == pytest.approx(widths[1], rel=0.25)
    names = [path.name for path in result.export_figures(tmp_path / "a.svg")]
    assert {"a-temporal.svg", "a-temporal-edge-intervals.svg", "a-between.svg"} <= set(names)


def test_the_command_its_exports_and_its_reproduction(diary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    diary[0].to_csv("diary.csv", index=False)
    exports = [f"--export=out.{kind}" for kind in ("csv", "json", "graphml", "xlsx", "svg")]
    assert CliRunner().invoke(app, ["dynamics", "diary.csv", *exports]).exit_code == 0
    page = (tmp_path / "reports" / "diary-dynamics.html").read_text("utf-8")
    assert "a prediction, not a cause" in page
    assert "Nickell, S. (1981)" in page
    assert pd.read_csv("out.csv")["weight"].tolist() == pytest.approx(
        diary[1].edges["weight"].tolist()
    )
    assert set(nx.read_graphml("out.graphml").edges) == set(diary[1].temporal.graph.edges)
    words = shlex.split(reproduce(ggm.fit_dynamics("diary.csv")).line)[1:]
    again = json.loads(CliRunner().invoke(app, [*words, "--json", "--no-report"]).stdout)
    assert again["edges"] == json.loads((tmp_path / "out.json").read_text("utf-8"))["edges"]
    assert "ggm dynamics" in CliRunner().invoke(app, ["network", "diary.csv", "--no-report"]).stderr


def test_rowland_agrees_with_mlvar(shared):
    theirs = json.loads((shared / "studies" / "rowland.mlvar.json").read_text("utf-8"))
    result = ggm.fit_dynamics(shared / "studies" / "rowland.csv")
    assert result.variables == theirs["variables"]
    upper = np.triu_indices(8, 1)
    ours = result.contemporaneous.partial_correlations.to_numpy()
    assert np.corrcoef(ours[upper], np.array(theirs["contemporaneous"])[upper])[0, 1] > 0.97
    assert np.corrcoef(effects(result).T.ravel(), np.ravel(theirs["temporal"]))[0, 1] > 0.95


@pytest.mark.parametrize(
    ("name", "pairs"), [("one_patient", 876), ("two_waves", 403), ("netsim", 1194)]
)
def test_public_studies_run_to_the_report(shared, tmp_path, name, pairs):
    result = ggm.fit_dynamics(shared / "studies" / f"{name}.csv")
    assert result.n_pairs == pairs
    assert 'data-layer="contemporaneous"' in result.report(tmp_path / "a.html").read_text("utf-8")


def test_variances_borrow_from_each_other_unless_one_stands_out():
    variances = np.random.default_rng(0).chisquare(20, 30) / 20
    variances[0] = 3.0
    steadied, df = moderated(variances, np.full(30, 20.0))
    assert (steadied[0], df[0]) == pytest.approx((3.0, 20), rel=0.01)
    assert steadied[1:].std() < 0.7 * variances[1:].std()
