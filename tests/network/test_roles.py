"""The model that each role of a column calls for, in every analysis."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ggm
from benchmarks.calibration import roles
from benchmarks.calibration import simulate as sim

CHAIN = sim.chain(roles.SIZE, 0.35)
TRUE = {frozenset((f"v{j}", f"v{j + 1}")) for j in range(roles.SIZE - 1)}
PEARSON = {"correlation": "pearson"}


def drawn(*changes, seed=0):
    frame, options, _ = roles.draw(changes, CHAIN, np.random.default_rng(seed))
    return frame, options


def edge_set(network, among="v"):
    edges = network.graph.edges
    return {frozenset(edge) for edge in edges if all(end.startswith(among) for end in edge)}


@pytest.mark.parametrize("blanks", [(), (roles.blanks,)], ids=["complete", "blanks"])
def test_covariates_give_the_p_values_of_the_larger_network(blanks):
    frame, options = drawn(roles.covariates, *blanks)
    adjusted = ggm.fit_network(frame, test="t", **options)
    larger = ggm.fit_network(pd.get_dummies(frame, drop_first=True, dtype=float), test="t")
    nodes = adjusted.variables
    assert nodes == list(adjusted.nodes.index) == [f"v{j}" for j in range(10)]
    pd.testing.assert_frame_equal(adjusted.p_values, larger.p_values.loc[nodes, nodes], rtol=1e-5)


def test_a_matrix_takes_numeric_covariates():
    frame = drawn()[0]
    from_matrix = ggm.fit_network(frame.corr(), n=len(frame), given="v4")
    from_rows = ggm.fit_network(frame, given="v4", test="t")
    pd.testing.assert_frame_equal(from_matrix.p_values, from_rows.p_values)


def test_a_categorys_edge_is_the_f_test_of_its_regression():
    frame, options = drawn(roles.category)
    network = ggm.fit_network(frame, test="t", **options)
    wide = pd.get_dummies(frame, dtype=float)
    full, less = (
        np.linalg.lstsq(columns, wide["v7"])[1][0]
        for columns in (wide.drop(columns="v7"), frame.drop(columns=["v7", "site"]).assign(one=1))
    )
    f_value = (less - full) / 4 / (full / (len(frame) - 14))
    assert network.p_values.loc["site", "v7"] == pytest.approx(
        stats.f.sf(f_value, 4, len(frame) - 14)
    )
    assert network.partial_correlations.loc["site", "v7"] == pytest.approx(np.sqrt(1 - full / less))


@pytest.mark.parametrize("others", [(), (roles.blanks,)], ids=["complete", "blanks"])
def test_a_category_is_the_same_under_any_coding(others):
    frame, options = drawn(roles.category, *others)
    recoded = frame.assign(site=frame["site"].map(dict(zip("vwxyz", [3, 9, 1, 4, 2], strict=True))))
    first, second = (ggm.fit_network(data, **options) for data in (frame, recoded))
    pd.testing.assert_frame_equal(first.pairs, second.pairs, atol=1e-4)
    assert first.graph.degree["site"] >= 3
    assert (first.pairs.query("target == 'site'")["partial_correlation"] > 0).all()


def test_two_levels_give_a_signed_edge():
    frame = drawn()[0]
    frame["arm"] = np.where(np.random.default_rng(1).normal(frame["v0"], 1.5) > 0, "a", "b")
    assert ggm.fit_network(frame, nominal="arm").graph.edges["v0", "arm"]["weight"] < -0.2


def test_the_order_of_dated_rows_changes_nothing():
    frame = drawn(roles.series, roles.trend)[0]
    ordered, shuffled = (
        ggm.fit_network(data, correction="holm")
        for data in (frame, frame.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(ordered.pairs, shuffled.pairs)
    assert edge_set(ordered) == TRUE
    assert {"trend", "dependent_rows"} <= {note.kind for note in ordered.notes}


def test_a_date_that_only_records_when_costs_nothing():
    frame = drawn()[0]
    days = pd.to_timedelta(np.random.default_rng(0).integers(300, size=len(frame)), "D")
    dated = ggm.fit_network(frame.assign(date=pd.Timestamp("2021-01-01") + days))
    pd.testing.assert_frame_equal(dated.pairs, ggm.fit_network(frame).pairs)


def test_a_trend_without_a_date_is_asked_about_and_the_answer_removes_it():
    frame = drawn(roles.trend)[0].drop(columns="date")
    with pytest.raises(ggm.InputError, match=r'time="rows" to remove it.*time="none"'):
        ggm.fit_network(frame)
    assert edge_set(ggm.fit_network(frame, time="rows", correction="holm")) == TRUE
    assert edge_set(ggm.fit_network(frame, time="none", correction="holm")) - TRUE


def test_a_filtered_series_is_resampled_as_precisely_as_it_is_tested():
    network = ggm.fit_network(drawn(roles.series)[0])
    stability = network.bootstrap(80)
    widths = [
        (table["ci_high"] - table["ci_low"]).mean() for table in (stability.edges, network.pairs)
    ]
    assert "blocks" in stability.resampled
    assert widths[0] == pytest.approx(widths[1], rel=0.25)


def test_the_networks_within_and_between_subjects_are_told_apart():
    generator = np.random.default_rng(0)
    subject = np.arange(4000) // 4
    within = sim.gaussian(generator, sim.correlation_of(sim.chain(4, 0.4)), 4000)
    means = sim.gaussian(generator, sim.correlation_of(sim.hub(4, 0.4)), 1000)
    frame = pd.DataFrame(within + means[subject]).add_prefix("v").assign(person=subject)
    frame["trait"] = generator.normal(size=1000)[subject]
    network = ggm.fit_network(frame, subject="person", correction="holm")
    assert edge_set(network, "") == {frozenset((f"v{j}", f"v{j + 1}")) for j in range(3)}
    assert edge_set(network.between, "") == {frozenset(("v0", f"v{j}")) for j in (1, 2, 3)}
    assert network.between.variables[-1] == "trait"
    assert network.between.bootstrap(5).n_failed == network.bootstrap(5).n_failed == 0
    pooled = ggm.fit_network(frame, cluster="person")
    assert pooled.between is None
    assert "two_levels" in {note.kind for note in pooled.notes}


@pytest.mark.parametrize("others", [(), (roles.blanks,)], ids=["complete", "blanks"])
def test_whole_weights_give_the_estimates_of_repeated_rows(others):
    frame = drawn(*others)[0]
    times = np.random.default_rng(0).integers(1, 4, len(frame))
    weighted = ggm.fit_network(frame.assign(w=times), weights="w", **PEARSON)
    repeated = ggm.fit_network(frame.loc[frame.index.repeat(times)], test="t")
    pd.testing.assert_frame_equal(weighted.correlation, repeated.correlation, atol=1e-5)
    rescaled = ggm.fit_network(frame.assign(w=1000 * times), weights="w", **PEARSON)
    pd.testing.assert_frame_equal(weighted.pairs, rescaled.pairs, atol=1e-6)


@pytest.mark.parametrize("role", roles.ROLES, ids=lambda role: role.__name__)
def test_every_analysis_honours_a_role(role, tmp_path):
    frame, options = drawn(role, seed=1)
    network = ggm.fit_network(
        frame, x="v0,v1", y="v2,v3", bootstrap=10, correction="holm", **options
    )
    assert edge_set(network) == TRUE
    assert network.stability.n_failed == 0
    rest = [name for name in frame if name in ("age", "batch", "site") or name[0] == "v"][2:]
    roles_only = {name: value for name, value in options.items() if name != "given"}
    pair = ggm.partial_correlation(frame, "v0", "v1", given=rest, **roles_only)
    cca = ggm.fit_cca(frame, "v0", "v1", given=rest, **roles_only)
    expected = network.graph.edges["v0", "v1"]["weight"]
    assert [pair.estimate, cca.correlations[0]] == pytest.approx([expected] * 2, abs=0.01)
    halves = frame.assign(half=np.arange(len(frame)) * 2 // len(frame))
    comparison = ggm.compare_networks(halves, "half", permutations=19, level=0.001, **options)
    assert (comparison.n_failed, len(comparison.differing)) == (0, 0)
    for result in (network, pair, cca, comparison):
        result.report(tmp_path / "a.html")


def test_a_pair_may_hold_a_category():
    frame, options = drawn(roles.category)
    pair = ggm.partial_correlation(frame, "site", "v2", **options)
    assert pair.estimate == pytest.approx(
        ggm.fit_network(frame, **options).graph.edges["site", "v2"]["weight"]
    )
    assert abs(pair.path["partial_correlation"].iloc[-1]) == pytest.approx(pair.estimate)


@pytest.mark.parametrize(
    "name",
    [
        "trend",
        "growth-series",
        "walk-unsorted",
        "three-sites",
        "numbered-regions",
        "numbered-schools",
    ],
)
def test_field_inputs_have_no_edge_among_independent_columns(shared, name):
    network = ggm.fit_network(shared / "field-inputs" / f"{name}.csv", correction="holm")
    assert edge_set(network) == set()


def test_two_subjects_give_their_chain(shared):
    network = ggm.fit_network(shared / "field-inputs" / "two-subjects.csv", correction="holm")
    assert edge_set(network, "") == {frozenset((f"v{j}", f"v{j + 1}")) for j in range(5)}


def test_rowland_within_and_between(shared):
    network = ggm.fit_network(
        shared / "studies" / "rowland.csv", exclude="group", time="none", **PEARSON
    )
    levels = [
        part.partial_correlations.loc["anxious", "sad"] for part in (network, network.between)
    ]
    assert levels == pytest.approx([0.21, 0.79], abs=0.03)


def test_subjects_means_do_not_weaken_the_filter():
    fits = (drawn(roles.series, roles.subjects, seed=seed) for seed in range(6))
    filters = [ggm.fit_network(f, **options).fit.plain.adjustment.filters for f, options in fits]
    assert np.mean([own[1][0] for own in filters]) == pytest.approx(0.8, abs=0.03)


def test_a_missed_occasion_that_holds_a_trait_is_no_row_with_blanks():
    frame, options = drawn(roles.subjects)
    frame["trait"] = np.cos(frame["person"])
    frame.loc[::3, "v0":"v9"] = np.nan
    assert "blanks" not in [note.kind for note in ggm.fit_network(frame, **options).notes]
    frame.loc[1::30, "v0"] = np.nan
    assert "304 of 320 rows are complete" in repr(ggm.fit_network(frame, **options))
    assert ggm.fit_dynamics(frame, **options).roles.loc["trait", "role"] == "unused"


@pytest.mark.parametrize("n_rows", [58, 70])
def test_categories_need_few_rows(n_rows):
    """Two categories follow one number of 40, and have no link to each other."""
    found = []
    for seed in range(6):
        generator = np.random.default_rng(seed)
        frame = pd.DataFrame(sim.gaussian(generator, sim.correlation_of(sim.chain(40)), n_rows))
        frame = frame.add_prefix("v")
        for name in "ab":
            pull = np.outer(frame["v5"], [2, 0, -2]) + generator.gumbel(size=(n_rows, 3))
            frame[name] = np.array(list("xyz"))[pull.argmax(axis=1)]
        p_values = ggm.fit_network(frame, nominal="a,b", method="shrinkage").p_values
        found.append(p_values.loc["a", ["v5", "b"]])
    linked, apart = np.median(found, axis=0)
    assert linked < 0.005 and apart > 0.1
