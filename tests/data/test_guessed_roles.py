"""The roles that a table shows by itself, and the options that undo each guess."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

import ggm
from benchmarks.calibration.checks import grouped_table, miscast, study_table
from ggm.core.wording import on_command_line
from tests.present.driving import inflated


def roles(table):
    """The columns that are not plain nodes."""
    described = {c.name: "nominal" if c.type == "nominal" else c.role for c in table.columns}
    return {name: role for name, role in described.items() if role != "node"}


def codes(table):
    return {note.code for note in table.notes}


@pytest.fixture
def diary():
    """Twelve people, five days and four beeps, in order."""
    rng = np.random.default_rng(4)
    who, day, beep = np.indices((12, 5, 4)).reshape(3, -1)
    frame = pd.DataFrame(rng.normal(size=(240, 4)) + rng.normal(size=(12, 4))[who]).add_prefix("v")
    return frame.assign(id=who + 1, day=day + 1, beep=beep + 1)


def test_text_with_few_levels_is_a_category_and_other_text_is_not(prepare, chain):
    rng = np.random.default_rng(0)
    frame = chain.assign(
        arm=rng.choice(["drug", "placebo"], 120),
        kind=pd.Categorical(rng.choice([10, 20, 30], 120)),
        name=[f"n{row}" for row in range(120)],
        remark=rng.choice(["tired", "late", None], 120, p=[0.1, 0.1, 0.8]),
    )
    table = prepare(frame)
    assert table.categories == {"arm": ("drug", "placebo"), "kind": ("10", "20", "30")}
    assert table.variables == (*chain, "arm", "kind")
    assert not prepare(frame, columns="a..e,kind").categories


def test_spss_nominal_variables_but_not_items_marked_so_by_default(prepare, items, tmp_path):
    import pyreadstat

    rng = np.random.default_rng(0)
    frame = items.assign(faith=rng.integers(1, 5, 200), often=rng.integers(1, 4, 200))
    frame["children"] = rng.integers(0, 4, 200)
    labels = {name: {code: f"{name[0]}{'!' * code}" for code in range(1, 6)} for name in items}
    labels["faith"] = dict(enumerate(["Hindu", "Muslim", "Sikh", "Other"], 1))
    labels["often"] = dict(enumerate(["Never", "Sometimes", "Often"], 1))
    marks = dict.fromkeys(frame, "nominal")
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, variable_measure=marks)
    assert prepare(path).categories == {"faith": ("Hindu", "Muslim", "Sikh", "Other")}
    assert not prepare(path, columns="*,faith").categories


def test_plain_tables_keep_their_roles():
    assert [found for seed in range(40) if (found := miscast(study_table(seed)))] == []


@pytest.mark.parametrize(("n_groups", "role"), [(3, "nominal"), (7, "nominal"), (30, "subject")])
def test_codes_are_told_from_amounts(prepare, n_groups, role):
    frame = grouped_table(1, n_groups, 600, 0.4).drop(columns="date")
    for data in (frame, frame.sort_values("x")):
        assert roles(prepare(data)) == {"x": role}
    assert roles(prepare(frame, columns="v*,x")) == roles(prepare(frame, ordinal="x")) == {}
    assert roles(prepare(frame, given="x")) == {"x": "nominal"}


def test_a_missing_code_makes_no_category(refusal, chain):
    frame = pd.concat([chain] * 5, ignore_index=True) + np.random.default_rng(0).normal(
        size=(600, 5)
    )
    item = pd.qcut(frame.sum(axis=1), 5, labels=False) + 1
    assert "--na-values" in refusal(frame.assign(item=item.mask(frame.index % 5 == 0, 99)))


def test_whole_numbers_in_a_series_or_of_a_subject_are_amounts(prepare, diary):
    for seed in range(5):
        walks = pd.DataFrame(np.random.default_rng(seed).normal(size=(400, 5)).cumsum(axis=0))
        assert roles(prepare(walks.add_prefix("v").assign(v0=walks[0].round()))) == {}
    height = np.random.default_rng(0).integers(160, 190, 12)[diary.id - 1]
    assert "height" not in roles(prepare(diary.assign(height=height)))


def test_a_diary_is_put_in_order(prepare, diary):
    shuffled = diary.sample(frac=1, random_state=0)
    table = prepare(shuffled)
    assert roles(table) == {"id": "subject", "day": "time", "beep": "time"}
    np.testing.assert_array_equal(table.values, diary.iloc[:, :4])
    # What a report repeats is the name of the time.
    for again in (prepare(shuffled, time=table.time.name), prepare(shuffled, columns="v*")):
        np.testing.assert_array_equal(again.values, table.values)
    assert prepare(shuffled, cluster="id").subject is None


def test_series_side_by_side_are_not_interleaved(prepare, chain):
    dates = np.tile(pd.date_range("2020-01-01", periods=40), 3)
    frame = chain.assign(country=np.repeat(["Chad", "Mali", "Peru"], 40), date=dates)
    for options in ({}, {"columns": "a..e"}, {"given": "country"}):
        np.testing.assert_array_equal(prepare(frame, **options).values[:, :5], chain)


def test_no_subject_without_repeats_to_work_with(prepare, diary):
    two = diary[diary.day == 1].drop(columns="day").assign(id=np.arange(48) // 2, beep=[1, 2] * 24)
    assert prepare(two).subject.name == "id"
    assert prepare(two, "compare", by="beep").subject is None
    assert prepare(pd.concat([two[::2]] * 2).drop(columns="beep")).subject is None
    assert prepare(two.assign(v0=two.id % 5), "pair", x=["v0"], y=["v1"]).subject is None


def test_a_date_of_answering_costs_nothing(prepare, chain):
    rng = np.random.default_rng(0)
    dates = pd.Series(
        pd.date_range("2024-01-01", periods=9).strftime("%d/%m/%Y")[rng.integers(9, size=120)]
    )
    for date in (
        dates.mask(chain.index % 9 == 0),
        dates.mask(chain.index > 30),
        dates.replace(dates[0], "?"),
    ):
        table = prepare(chain.assign(date=date))
        np.testing.assert_array_equal(table.values[np.argsort(table.row_numbers)], chain)
    assert prepare(chain.assign(birth_date=dates)).time is None


def test_dates_in_the_index_order_the_rows(prepare, chain):
    dated = chain.set_axis(pd.date_range("2020-01-01", periods=120))
    np.testing.assert_array_equal(prepare(dated.sample(frac=1, random_state=0)).values, chain)


def test_the_column_that_a_file_is_sorted_by(prepare, chain):
    frame = chain.assign(number=range(120)).sort_values("e").assign(row=range(120))
    assert prepare(frame, columns="a..d").sorted_by == "e"
    assert prepare(frame, columns="a..c,e").sorted_by is None


def test_a_surveys_design_is_set_aside(prepare, chain):
    rng = np.random.default_rng(0)
    frame = chain.assign(weight=rng.normal(70, 9, 120), pweight=rng.uniform(1, 9, 120))
    frame = frame.assign(strata=np.arange(120) // 12, psu=[1, 2] * 60, freq=rng.integers(1, 9, 120))
    table = prepare(frame)
    assert table.variables == (*chain, "weight") and table.weights is None
    advice = " ".join(note.message for note in table.notes)
    assert 'weights="pweight"' in advice and "cluster=" not in advice
    assert "strata,psu" in [key.name for key in table.possible_clusters]


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (lambda f: pd.cut(f.z, [-9, -0.5, 1, 9], labels=list("lmh")), "a class of 'z'"),
        (lambda f: np.where(f.loc[:, "q1":"q5"].sum(axis=1) > 16, "case", "well"), "'q4' and 'q5'"),
        (lambda f: f.town.isin(["A", "B"]).map({True: "north", False: "south"}), "from 'town'"),
        (lambda f: f.q1.map(dict(enumerate("_vwxyz"))), "determines 'q1'"),
    ],
)
def test_a_category_that_restates_other_columns(prepare, refusal, items, kind, words):
    rng = np.random.default_rng(0)
    frame = items.assign(z=rng.normal(size=200), town=rng.choice(list("ABCDE"), 200))
    message = refusal(frame := frame.assign(kind=np.asarray(kind(frame))))
    assert words in message and message.endswith("--exclude kind.")
    assert "kind" not in prepare(frame, exclude="kind").variables


@pytest.mark.parametrize("shift", [1, 2, 3, 5, 9])
def test_a_category_that_is_merely_related_is_a_node(prepare, shift):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        kind = rng.integers(2, size=(60, 300)[seed % 2])
        frame = pd.DataFrame(
            rng.normal(size=(len(kind), 4)) + np.outer(kind, [shift, shift / 2, 0, 0])
        )
        assert "kind" in prepare(frame.assign(kind=np.array(["x", "y"])[kind])).categories


def test_covariates_that_determine_a_node(refusal, chain):
    site = np.arange(120) % 3
    frame = chain.assign(site=np.array(list("xyz"))[site], a=chain.e + np.array([0, 5, 2])[site])
    assert "determine 'a'" in refusal(frame, given="site,e")
    assert "--exclude a." in refusal(frame.assign(a=site**2), given="site")


def test_groups_defined_from_the_nodes(prepare, items):
    total, rng = items.sum(axis=1), np.random.default_rng(0)
    for case in (total > 25, (items >= 4).sum(axis=1) >= 4):
        frame = items.assign(dx=np.where(case, "case", "well"))
        assert "berkson" in codes(prepare(frame, "compare", by="dx"))
        assert not prepare(frame, exclude="dx").possible_clusters
    sex = rng.integers(2, size=200)
    assert "berkson" not in codes(
        prepare(items.add(sex, axis=0).assign(sex=sex), "compare", by="sex")
    )


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("network", {}),
        ("network", {"exclude": "v3", "given": "region"}),
        ("pair", {"x": ["v0"], "y": ["v1"]}),
        ("cca", {"x": "v0,v1", "y": "v2,reg*,pw*"}),
        ("cca", {"x": "v0,v1", "y": "v2,v3", "given": "region,ar*"}),
    ],
)
def test_each_undo_undoes(prepare, diary, command, options):
    rng = np.random.default_rng(0)
    region = rng.integers(7, size=240)
    diary.iloc[:, :4] += rng.normal(size=(7, 4))[region]
    frame = diary.assign(region=region, arm=rng.choice(list("ab"), 240), row=np.arange(240))
    frame["pweight"] = rng.uniform(1, 2, 240)
    guessed = [column for column in prepare(frame, command, **options).columns if column.undo]
    assert {"id", "day", "beep", "region"} <= {column.name for column in guessed}
    for before in guessed:
        flag, value = shlex.split(before.undo.strip("`"))
        table = prepare(frame, command, **options | {flag[2:]: value})
        (after,) = (column for column in table.columns if column.name == before.name)
        assert (after.role, after.type) != (before.role, before.type), before
        assert before.role != "unused" or before.name in table.variables


def test_roles_are_in_every_result_and_export(diary, tmp_path):
    result = ggm.check(diary)
    assert result.roles.loc["id", ["role", "undo"]].tolist() == ["subject", 'subject="none"']
    with on_command_line():
        assert "To undo: --time none" in result.summary()
    pair = ggm.partial_correlation(diary, "v0", "v1")
    listed = json.loads(pair.export(tmp_path / "a.json").read_text())["roles"]
    assert [row["role"] for row in listed[1:5]] == ["node", "covariate", "covariate", "subject"]
    assert (
        b"--subject none" in inflated(pair.report(tmp_path / "a.html").read_text("utf-8"))["data"]
    )


def test_thousands_of_columns_take_one_line():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3000))).add_prefix("g")
    assert "g5, g6, g7, g8 and 2,991 more" in ggm.check(wide, columns="g0..g4").summary()
