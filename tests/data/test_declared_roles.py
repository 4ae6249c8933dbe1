"""Covariates, categories, subjects, time, weights and sample sheets, as the user names them."""

import numpy as np
import pandas as pd
import pytest

from ggm.present.document import public_settings
from ggm.present.report.command import reproduce


def column(table, name):
    return table.values[:, table.variables.index(name)]


def spelt_out(table, name):
    return [
        None if np.isnan(code) else table.categories[name][int(code)]
        for code in column(table, name)
    ]


def kinds(table):
    return {note.code for note in table.notes}


def test_covariates_are_no_nodes_and_may_be_text(prepare, chain):
    chain["site"] = ["Hull", " york.", "York", None, "Bath", "?"] * 20
    chain["batch"] = np.repeat([1, 2, 99], 40)
    table = prepare(chain, given="e,site,batch", nominal="batch")
    assert (table.nodes, table.given) == (tuple("abcd"), ("e", "site", "batch"))
    assert spelt_out(table, "site")[:6] == ["Hull", "York", "York", None, "Bath", None]
    assert table.categories["batch"] == ("1", "2", "99")


def test_rare_levels_of_a_node_are_pooled_or_blank(prepare, chain):
    chain["kind"] = ["x", "y"] * 57 + list("aabbcc")
    assert spelt_out(prepare(chain, nominal="kind"), "kind")[-6:] == ["(rare)"] * 6
    assert len(prepare(chain, given="kind").categories["kind"]) == 5
    table = prepare(chain[:-3], nominal="kind")
    assert spelt_out(table, "kind")[-4:] == ["y", None, None, None]
    assert "1 is 'y' in 'kind'" in table.notes[-1].message


def test_rows_go_by_subject_and_time(prepare, chain):
    chain = chain.assign(who=np.repeat(list("pq"), 60), d=np.tile(np.arange(60) // 3, 2))
    shuffled = chain.assign(t=["9:00", "12:30", "6:00 PM"] * 40).sample(frac=1, random_state=0)
    table = prepare(shuffled, subject="who", day="d", time="t")
    np.testing.assert_array_equal(column(table, "a"), chain.a)
    np.testing.assert_array_equal(shuffled.a.iloc[table.row_numbers - 1], chain.a)
    assert table.variables == tuple("abce") and (np.diff(table.time.values[:60]) > 0).all()
    own = prepare(shuffled.drop(columns="t"), subject="who", time="rows")
    assert own.time.values.tolist() == [*range(60)] * 2


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%d %b %Y", "%Y%m%d", "%Y年%m月%d日"],
)
@pytest.mark.parametrize("step", ["D", "MS"])
def test_dates_in_any_spelling(prepare, chain, form, step):
    dates = pd.date_range("2001-01-01", periods=len(chain), freq=step).strftime(form)
    shuffled = chain.assign(when=dates).sample(frac=1, random_state=1)
    table = prepare(shuffled.to_csv(index=False), time="when")
    np.testing.assert_array_equal(table.values, chain)


def test_weights(prepare, refusal, chain):
    chain["w"] = [0, np.nan, *range(1, 119)]
    table = prepare(chain, weights="w")
    assert table.weights.values.tolist() == [*range(1, 119)] and "w" not in table.variables
    assert "lost_rows/weights" in kinds(table) and "blank_rows" not in kinds(table)
    assert "negative in row 1" in refusal(chain.assign(w=chain.w - 1), weights="w")


def test_clusters_numbered_within_strata(prepare, chain):
    chain = chain.assign(s=np.arange(120) // 20, u=[1, 2] * 60)
    for cluster in ("s,u", ["s", "u"]):
        table = prepare(chain, cluster=cluster)
        assert table.cluster.sizes().tolist() == [10] * 12 and table.variables == tuple("abcde")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"subject": "a", "time": "a"}, "Give it one role"),
        ({"weights": "a", "given": "a"}, "Give it one role"),
        ({"day": "a", "time": "none"}, "does not apply"),
        ({"nominal": "a"}, "is no category"),
        ({"nominal": "a", "columns": "b..e"}, "neither a node nor a covariate"),
        ({"given": "a..d"}, "only 'e'"),
    ],
)
def test_roles_that_cannot_be(refusal, chain, options, words):
    assert words in refusal(chain, **options)


def test_a_matrix_takes_numeric_covariates_only(prepare, refusal, chain):
    assert prepare(chain.corr(), n=120, given="a").nodes == tuple("bcde")
    for options in ({"nominal": "a"}, {"subject": "a"}, {"time": "rows"}, {"samples": chain}):
        assert "covariance matrix" in refusal(chain.corr(), n=120, **options)


@pytest.fixture
def labelled(chain):
    rng = np.random.default_rng(3)
    labels = [f"s{row}" for row in range(len(chain))]
    sheet = pd.DataFrame(
        {"sample": labels, "age": rng.integers(20, 70, 120), "bmi": rng.random(120)}
    )
    return chain.assign(sample=labels), sheet


def test_a_sample_sheet_is_joined_by_label_or_by_order(prepare, labelled):
    data, sheet = labelled
    shuffled = sheet.sample(frac=1, random_state=0)
    for rows, samples in (
        (data, shuffled),
        (data[:100], shuffled.rename(columns={"sample": "name"})),
        (data.set_index("sample"), shuffled.set_index("sample")),
        (data.drop(columns="sample"), sheet),
        (data, sheet.age),
    ):
        table = prepare(rows, samples=samples, given="age")
        assert table.variables == (*"abcde", "age")
        np.testing.assert_array_equal(column(table, "age"), sheet.age[: len(rows)])


def test_a_sample_sheet_that_does_not_match(refusal, labelled):
    data, sheet = labelled
    message = refusal(data, samples=sheet.replace({"s7": "S07"}))
    assert "for 's7'" in message and "It has 'S07'" in message
    assert "'s0'" in refusal(data, samples=sheet.assign(sample=sheet["sample"] + "x"))
    assert "'s3' more than once" in refusal(data, samples=pd.concat([sheet, sheet[3:4]]))
    assert "119 rows" in refusal(data, samples=sheet[1:].drop(columns="sample"))
    assert "cannot be a node" in refusal(data, samples=sheet, columns="a,b,bmi")


def test_a_sample_sheet_is_an_input_and_stays_out_of_outputs(labelled, tmp_path):
    import ggm

    data, sheet = labelled
    sheet.to_csv(path := tmp_path / "people.csv", index=False)
    result = ggm.check(data, samples=path, given="age")
    assert "--samples=people.csv" in reproduce(result).words
    with pytest.raises(ggm.InputError):
        result.export(path)
    assert public_settings(ggm.check(data, samples=sheet))["samples"] == "samples.csv"


def test_labels_with_leading_zeros_join_a_sample_sheet(prepare, chain, tmp_path):
    labels = [f"{k:03}" for k in range(1, 121)]
    sheet = pd.DataFrame({"id": labels, "arm": ["a", "b", "b"] * 40})
    sheet[::-1].to_csv(tmp_path / "samples.csv", index=False)
    data = chain.assign(id=labels).to_csv(index=False)
    table = prepare(data, samples=tmp_path / "samples.csv", given="arm")
    np.testing.assert_array_equal(table.values[:, -1], [0, 1, 1] * 40)
