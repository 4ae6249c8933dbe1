"""Comparing the networks of groups."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ggm
from benchmarks.calibration import comparisons, simulate
from benchmarks.calibration.cells import failures, measure
from ggm.present.report.command import reproduce
from ggm.resample.margins import pooled_values
from ggm.resample.permutation import p_values
from ggm.resample.relabel import Relabelling


def stacked(**groups):
    return pd.concat([part.assign(arm=name) for name, part in groups.items()], ignore_index=True)


def compare(frame, permutations=99, **options):
    return ggm.compare_networks(frame, by="arm", permutations=permutations, **options)


@pytest.fixture(scope="module")
def alike(chain_rows):
    return stacked(x=chain_rows(300), y=chain_rows(200, seed=1))


@pytest.fixture(scope="module")
def unlike(chain_rows):
    """The edge a - b is missing from y."""
    return stacked(x=chain_rows(400), y=chain_rows(400, seed=1).assign(a=chain_rows(400, seed=2).a))


def test_a_missing_edge_is_found_by_every_test(unlike):
    result = compare(unlike)
    assert result.structure_p_value == 0.01
    assert result.strength_p_value <= 0.05
    assert result.differing[["source", "target"]].to_numpy().tolist() == [["a", "b"]]
    assert "a - b" in result.summary()
    assert list(result.networks) == ["x", "y"]


def test_edge_tests_are_fishers_test_of_two_correlations(alike):
    result = compare(alike, 0, test="t", correction="none", level=0.4)
    first, second = (network.pairs.partial_correlation for network in result.networks.values())
    z = (np.arctanh(first) - np.arctanh(second)) / np.sqrt(1 / (300 - 7) + 1 / (200 - 7))
    edges = result.edges
    np.testing.assert_allclose(edges.difference, first - second)
    np.testing.assert_allclose(edges.p_value, 2 * stats.norm.sf(abs(z)), atol=0.003)
    assert edges.differs.any()
    assert (edges.differs == (edges.ci_low * edges.ci_high > 0)).all()
    assert np.isnan(result.structure_p_value)


@pytest.mark.parametrize(
    "options", [{}, {"correlation": "spearman"}, {"keep": "selected"}, {"missing": "pairwise"}]
)
def test_means_and_scales_change_nothing(alike, options):
    frame = alike.copy()
    frame.loc[::17, "c"] = np.nan
    moved = frame.copy()
    moved.loc[frame.arm == "y", list("abcdef")] *= [1, 20, 0.1, 3, 1, 5]
    moved.loc[frame.arm == "y", list("abcdef")] += [9, -40, 2, 0, 100, 3]
    before, after = compare(frame, 30, **options), compare(moved, 30, **options)
    pd.testing.assert_frame_equal(before.tests, after.tests, atol=1e-6)
    pd.testing.assert_frame_equal(before.edges, after.edges, atol=1e-6)


def test_ordinal_rows_take_on_the_answers_of_the_group_they_join(alike):
    frame = alike.copy()
    frame[list("abcdef")] = np.digitize(frame[list("abcdef")], [0]) * 1.0
    frame.loc[frame.arm == "y", "a"] = np.digitize(alike.a[alike.arm == "y"], [0.8, 1.3])
    result = compare(frame, 19, correlation="polychoric")
    fits = [network.fitted for network in result.networks.values()]
    as_x, as_y = pooled_values(fits)
    np.testing.assert_array_equal(as_x[:300], fits[0].table.values)
    np.testing.assert_array_equal(as_y[300:], fits[1].table.values)
    np.testing.assert_allclose(as_y[:300].mean(axis=0), as_y[300:].mean(axis=0), atol=0.01)
    assert result.n_failed == 0
    assert result.structure_p_value > 0.05


def test_the_level_holds_with_unequal_groups():
    groups = comparisons.Groups("Gaussian", (80, 400), size=5)
    assert failures(measure(comparisons.cell(groups), 40)) == []


def test_edge_tests_keep_their_power_over_hundreds_of_pairs():
    groups = comparisons.Groups("Gaussian", (500, 500), size=25, shifts=(0, -0.3))
    found = measure(comparisons.cell(groups), 20).value
    assert found["FDR"] <= 0.15 < 0.7 <= found["power"]


def test_p_values_count_the_observed_statistic_and_each_tail():
    permuted = np.column_stack([np.arange(9.0), np.arange(9.0) + 10])
    assert p_values(np.vstack([(7.0, 0.0), permuted])) == (0.3, 0.2)
    assert p_values(np.zeros((10, 2))) == (1, 1)


def test_three_groups_give_every_pair_with_a_correction(unlike, chain_rows):
    frame = pd.concat([unlike, chain_rows(400, seed=5).assign(arm="z")], ignore_index=True)
    result = compare(frame)
    tests = result.tests.set_index(["first_group", "second_group"])
    assert tests.index.tolist() == [("x", "y"), ("x", "z"), ("y", "z")]
    assert (tests.structure_p_adjusted <= 0.05).tolist() == [True, False, True]
    assert result.structure_p_value == pytest.approx(0.03)
    assert len(result.edges) == 45
    picked = compare(frame, 0, between="z, y")
    assert picked.groups == ["z", "y"]
    np.testing.assert_allclose(picked.edges.difference, -result.edges.difference[30:])


def test_the_omnibus_tests_find_the_edge_and_its_groups(unlike, chain_rows):
    frame = pd.concat([unlike, chain_rows(400, seed=5).assign(arm="z")], ignore_index=True)
    result = compare(frame, 39)
    assert result.omnibus_p_value == 0.025 < result.structure_p_value
    found = result.omnibus_edges.query("differs")
    assert found[["source", "target", "lowest_group"]].to_numpy().tolist() == [["a", "b", "y"]]
    bonferroni = 3 * result.edges.p_value.to_numpy().reshape(3, -1).min(axis=0)
    assert (result.omnibus_edges.p_value <= bonferroni + 1e-12).all()
    summary = result.summary()
    assert summary.index("omnibus") < summary.index("across all") < summary.index("x against y")
    two = compare(unlike, 39)
    assert two.omnibus_p_value == two.structure_p_value


@pytest.mark.parametrize("matrices", [False, True])
def test_the_omnibus_tests_hold_their_level(matrices):
    rows = simulate.gaussian if matrices else simulate.multivariate_t
    groups = comparisons.Groups("Test", (60, 300, 120), size=4, rows=(rows,), matrices=matrices)
    assert failures(measure(comparisons.cell(groups), 15)) == []


def test_subjects_shuffle_only_the_groups_that_they_are_in():
    units, sides = np.array([0, 0, 0, 1, 1, 1, 2, 3]), np.array([0, 1, 2, 0, 2, 2, 0, 1])
    relabelling, generator = Relabelling.of(units, sides), np.random.default_rng(0)
    dealt = {tuple(relabelling.draw(generator)) for _ in range(300)}
    thrice, twice = itertools.permutations(range(3)), [(0, 2, 2), (2, 0, 2)]
    assert dealt == {sum(parts, ()) for parts in itertools.product(thrice, twice, [(0, 1), (1, 0)])}


def test_separate_inputs_give_what_one_table_does(unlike, tmp_path):
    parts = {name: unlike[unlike.arm == name].drop(columns="arm") for name in "yx"}
    for name, part in parts.items():
        part.to_csv(tmp_path / f"{name}.csv", index=False)
    expected = compare(unlike, 0, between="y,x").edges
    for data in (parts, [tmp_path / "y.csv", tmp_path / "x.csv"]):
        result = ggm.compare_networks(data, permutations=0)
        pd.testing.assert_frame_equal(result.edges, expected)
        assert reproduce(result).words[:4] == ("ggm", "compare", "y.csv", "x.csv")
        assert "--by" not in reproduce(result).line


def test_matrices_give_the_textbook_tests_of_their_rows(unlike, tmp_path):
    x, y = (part.drop(columns="arm").cov() for _, part in unlike.groupby("arm"))
    result = ggm.compare_networks({"x": x, "y": y.iloc[::-1, ::-1]}, n=[400, 400], permutations=99)
    pd.testing.assert_frame_equal(result.edges, compare(unlike, 0, test="t").edges)
    assert result.structure_p_value == 0.01
    assert "normal theory" in repr(result)
    assert "--n=400,400" in reproduce(result).words
    assert "normal rows" in result.report(tmp_path / "report.html").read_text()
    for inputs, n, words in [
        ({"x": x, "y": y}, None, "n="),
        ({"x": x, "y": y}, 400, "1 size for 2 inputs"),
        ({"x": x, "y": y}, "400,many", "'y'.*'many'"),
        ({"x": x, "y": y.iloc[1:, 1:]}, "400,400", "'a'"),
    ]:
        with pytest.raises(ggm.InputError, match=words):
            ggm.compare_networks(inputs, n=n)


def test_groups_can_be_picked_by_number_or_with_a_comma(alike):
    coded = alike.assign(arm=np.arange(500) % 3)
    assert compare(coded, 0, between=(2.0, 0)).groups == ["2", "0"]
    named = alike.replace({"x": "ill, treated"})
    assert compare(named, 0, between="ill, treated,y").groups == ["ill, treated", "y"]


def test_all_groups_get_the_choices_of_the_most_demanding(chain_rows):
    heavy = chain_rows(150, rows=simulate.contaminated)
    gappy = chain_rows(300, seed=1)
    gappy.loc[::4, "b"] = np.nan
    for network in compare(stacked(x=heavy, y=gappy), 0).networks.values():
        assert (network.settings.missing, network.settings.test) == ("em", "robust")
    small = compare(stacked(x=chain_rows(300, 10), y=chain_rows(14, 10, 1)), 0)
    assert {network.settings.method for network in small.networks.values()} == {"glasso"}


def test_selective_blanks_in_either_group_widen_the_tests_of_both(chain_rows):
    x, y = chain_rows(600), chain_rows(600, seed=1)
    x.loc[::9, "b"] = np.nan
    y.loc[y["a"] > 0.5, "b"] = np.nan
    for frame in (stacked(x=x, y=y), stacked(x=y, y=x)):
        result = compare(frame, 0, missing="pairwise")
        assert all(network.fitted.model.plan.biased for network in result.networks.values())
        assert "selective_blanks" in {note.kind for note in result.notes}


def test_copies_of_rows_within_clusters_add_no_evidence(alike):
    copied = alike.loc[alike.index.repeat(4)].assign(subject=lambda frame: frame.index)
    plain = compare(alike, test="robust")
    clustered = compare(copied, cluster="subject", correlation="pearson")
    assert "clusters" in clustered.permuted
    assert clustered.structure_p_value == pytest.approx(plain.structure_p_value, abs=0.1)
    np.testing.assert_allclose(clustered.edges.p_value, plain.edges.p_value, atol=0.06)


@pytest.mark.parametrize("options", [{"cluster": "subject"}, {}])
def test_the_same_subjects_twice_are_compared_with_themselves(chain_rows, options):
    before = chain_rows(150)
    after = before + 0.2 * chain_rows(150, seed=1)
    after["a"] -= 0.25 * after["b"]
    frame = stacked(x=before, y=after)
    assert not compare(frame, 0).edges.differs.any()
    result = compare(frame.assign(subject=[f"s{i % 150}" for i in range(300)]), **options)
    assert "within each 'subject'" in result.permuted
    assert result.edges.differs[0]
    assert result.structure_p_value <= 0.05


@pytest.mark.parametrize("waves", [("t0", "t3"), ("pre", "post")])
def test_waves_side_by_side_give_what_the_long_table_does(chain_rows, waves):
    before = chain_rows(150)
    after = before + 0.2 * chain_rows(150, seed=1)
    long = stacked(x=before, y=after).assign(id=np.arange(300) % 150)
    wide = after.add_suffix(f"_{waves[1]}").join(before.add_suffix(f"_{waves[0]}"))
    result, expected = ggm.compare_networks(wide, permutations=9), compare(long, 9, cluster="id")
    assert result.groups == list(waves)
    assert [note.kind for note in result.notes if note.serious] == ["few_permutations"]
    np.testing.assert_allclose(result.edges.p_value, expected.edges.p_value)
    assert result.structure_p_value == expected.structure_p_value
    assert not {"--by", "--cluster"} & {word.partition("=")[0] for word in reproduce(result).words}
    with pytest.raises(ggm.InputError, match="by="):
        ggm.compare_networks(before)


def test_dependent_rows_are_permuted_in_blocks(chain_rows):
    x, y = (chain_rows(600, seed=seed, rows=simulate.autoregressive(0.9)) for seed in (0, 1))
    result, naive = compare(stacked(x=x, y=y), 39), compare(stacked(x=x, y=y), 39, test="t")
    assert "blocks" in result.permuted
    assert naive.structure_p_value <= 0.05 < result.structure_p_value
    assert naive.edges.differs.any() and not result.edges.differs.any()


def test_strength_is_not_tested_when_permuting_would_change_the_group_sizes(chain_rows):
    x = chain_rows(400).assign(subject=np.arange(400) // 20)
    y = chain_rows(60, seed=1).assign(subject=20 + np.arange(60) // 3)
    result = compare(stacked(x=x, y=y), 39, cluster="subject")
    assert np.isnan(result.strength_p_value)
    assert result.structure_p_value > 0.05
    assert "unequal_clusters" in {note.kind for note in result.notes}


def test_rows_without_a_group_and_too_few_permutations_are_noted(alike):
    result = compare(alike.assign(arm=alike.arm.where(alike.index >= 7)), 5)
    assert result.n_samples == 493
    assert any("7 rows" in note.message for note in result.notes)
    assert "few_permutations" in {note.kind for note in result.notes}


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        ({"arm": "x"}, {}, "'arm'"),
        ({"arm": np.arange(500) % 25}, {}, "between="),
        ({"arm": np.where(np.arange(500) < 4, "tiny", "rest")}, {}, "Group 'tiny'.*4 rows"),
        ({"c": lambda frame: frame.c.where(frame.arm == "x", 0.1)}, {}, "Group 'y'.*'c'"),
        ({}, {"between": "x,w"}, "'x' and 'y'"),
        ({}, {"between": "x,x"}, "two different"),
        ({}, {"between": 1}, "two different"),
    ],
)
def test_refusals_name_the_cause(alike, change, options, words):
    with pytest.raises(ggm.InputError, match=words):
        compare(alike.assign(**change), **options)
