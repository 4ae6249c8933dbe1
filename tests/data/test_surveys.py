"""Survey exports as their tools write them."""

from itertools import combinations

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import ggm
from ggm.data.steps.answers import known_scales

AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
WORDINGS = {
    "agreement": AGREE,
    "shouted": [word.upper() + "." for word in AGREE],
    "undecided in the middle": [*AGREE[:2], "Undecided", *AGREE[3:]],
    "frequency": ["Never", "Rarely", "Sometimes", "Often", "Always"],
    "intensity": ["Not at all", "A little", "Moderately", "Quite a bit", "Extremely"],
    "from none": ["None", "Mild", "Moderate", "Severe", "Very severe"],
    "chinese": ["非常不同意", "不同意", "一般", "同意", "非常同意"],
    "lettered": ["A.从不", "B.很少", "C.有时", "D.经常", "E.总是"],
    "dash": [f"{j} - {word}" for j, word in enumerate(AGREE, 1)],
    "space": [f"{j} {word}" for j, word in enumerate(AGREE, 1)],
    "number last": [f"{word} ({j})" for j, word in enumerate("vwxyz", 1)],
    "ends, unbroken": ["1\xa0(No)", "2", "3", "4", "5\xa0=\xa0Yes"],
    "ends": ["1 (Not at all)", "2", "3", "4", "5 (Very much)"],
    "codes": ["A1", "A2", "A3", "A4", "A5"],
}


def worded(items, words):
    return items.map(lambda score: words[int(score) - 1])


def messages(table):
    return " ".join(note.message for note in table.notes)


@pytest.mark.parametrize("wording", WORDINGS)
@pytest.mark.parametrize("form", ["frame", ",", ";", "\t", "xlsx"])
def test_every_wording_gives_the_same_numbers(prepare, items, wording, form, tmp_path):
    items.iloc[0], items.iloc[-1] = 1, 5
    items["q3"] = items["q3"].clip(lower=2)
    data = worded(items, WORDINGS[wording])
    if form == "xlsx":
        items = items.iloc[:60, :3]
        data.iloc[:60, :3].to_excel(data := tmp_path / "a.xlsx", index=False)
    elif form != "frame":
        data = data.to_csv(index=False, sep=form)
    table = prepare(data)
    assert table.variables == tuple(items)
    np.testing.assert_array_equal(table.values, items)
    assert "answers" in {note.kind for note in table.notes}


def test_no_two_scales_put_three_answers_in_different_orders():
    for first, second in combinations(known_scales(), 2):
        shared = combinations(sorted(first.keys() & second.keys()), 2)
        signs = {(a, b): (first[a] - first[b]) * (second[a] - second[b]) for a, b in shared}
        assert [pair for pair in signs if signs[pair] < 0] == []


@pytest.mark.parametrize(
    ("wording", "absent"),
    [
        ("agreement", "Don’t know"),
        ("agreement", "Not sure"),
        ("frequency", "Not sure"),
        ("chinese", "(跳过)"),
        ("dash", "9 - Don't know"),
        ("dash", "6 - Not sure"),
        ("ends", "Prefer not to say"),
    ],
)
def test_no_answer_is_a_blank(prepare, items, wording, absent):
    data = worded(items, WORDINGS[wording]).assign(age=[str(20 + j % 57) for j in range(200)])
    data.loc[[3, 8], ["q2", "age"]] = absent, "Refused"
    table = prepare(data)
    assert np.argwhere(np.isnan(table.values)).tolist() == [[3, 1], [3, 8], [8, 1], [8, 8]]
    np.testing.assert_array_equal(table.values[9:, :8], items[9:])
    assert absent in messages(table)


@pytest.mark.parametrize(
    "words",
    [
        ["Red", "Green", "Blue", "Grey", "Pink"],
        ["Never", "Rarely", "Seldom", "Often", "Always"],
        ["1 day", "2 weeks", "3 days", "4 months", "5 years"],
        ["A1", "A2", "A3", "A4", "A5"],
    ],
)
def test_an_order_is_never_guessed(prepare, items, words):
    table = prepare(items.assign(q1=worded(items, words)["q1"]))
    assert "q1" not in table.variables or "q1" in table.categories


def test_answers_gives_any_order(prepare, refusal, items):
    words = ["<1 year", "1-2", "3", "Don't know", "Ages"]
    data = worded(items, words).assign(q8=worded(items, AGREE)["q8"])
    table = prepare(data, answers=["<".join(words), " < ".join(AGREE[::-1])])
    np.testing.assert_array_equal(table.values, items.assign(q8=6 - items["q8"]))
    assert table.ordinal.all()
    assert "also has 'Ages'" in refusal(data, answers="<".join(words[:4]))
    assert "from least to most" in refusal(data, answers="a,b,c")


def test_one_odd_answer_is_pointed_out(prepare, items):
    data = worded(items, AGREE)
    data.loc[4, "q2"] = "Agre"
    assert "'q2' (row 5)" in messages(prepare(data))
    assert np.isnan(prepare(data, na_values="Agre").values).sum() == 1


@pytest.fixture
def qualtrics(items):
    rng = np.random.default_rng(0)
    own = {"Status": 0, "Progress": rng.integers(1, 100, 200), "LocationLatitude": rng.random(200)}
    export = pd.DataFrame(own | {"Duration (in seconds)": rng.integers(60, 900, 200)}).join(items)
    export.loc[:2, "Status"] = 1
    return export


def test_a_tools_columns_and_previews_are_left_out(prepare, qualtrics, items):
    before = qualtrics.copy()
    table = prepare(qualtrics)
    np.testing.assert_array_equal(table.values, items[3:])
    assert table.row_numbers[0] == 4
    assert [(c.role, "Qualtrics" in str(c.reason)) for c in table.columns[:4]] == [
        ("unused", True)
    ] * 4
    assert "Progress" in prepare(qualtrics, columns="q*,Progress").variables
    assert prepare(qualtrics, real_values="preview").n_rows == 200
    pd.testing.assert_frame_equal(qualtrics, before)


def test_common_names_alone_are_no_tool(prepare, chain):
    chain.columns = ["status", "progress", "finished", "seed", "start"]
    assert prepare(chain).variables == tuple(chain)


@pytest.mark.parametrize(
    ("upper", "lower", "names"),
    [
        ("Age,How true?,,Mood,", ",a,b,c,d", ["Age", "a", "b", "c", "d"]),
        ("pre,pre,post,post,x", "a,b,a,b,", ["pre - a", "pre - b", "post - a", "post - b", "x"]),
        ("v,w,x,y,z", ",Response,Response,Response,Response", list("vwxyz")),
        ("Survey 7\nAge,How true?,,Mood,", ",a,b,c,d", ["Age", "a", "b", "c", "d"]),
        ("Study,seven,,,", "a,b,c,d,e", list("abcde")),
    ],
)
@pytest.mark.parametrize("words", [AGREE, list("12345")])
@pytest.mark.parametrize("line_end", ["\n", "\r\r\n", "\n\n"])
def test_two_header_rows_give_one_name(prepare, items, upper, lower, names, words, line_end):
    body = worded(items.iloc[:, :5], words).to_csv(index=False, header=False)
    table = prepare(f"{upper}\n{lower}\n{body}".replace("\n", line_end))
    assert list(table.variables) == names
    np.testing.assert_array_equal(table.values, items.iloc[:, :5])


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("cells", [["1", "1,3", "2,4", "3", "1,2"], ["2", "1,2,10", "7"]])
def test_ticks_are_not_decimals(prepare, refusal, items, cells, separator):
    data = items.astype(int).assign(Q=np.resize(cells, 200)).to_csv(index=False, sep=separator)
    table = prepare(data)
    assert table.variables == tuple(items)
    assert "ticks" in messages(table)
    assert "ticks" in refusal(data, columns="q1,Q")


@pytest.mark.parametrize("cells", [["1", "1,5", "2", "2,5"], ["1,25", "1,5", "2"], ["1,3", "2,1"]])
def test_decimals_are_not_ticks(prepare, items, cells):
    table = prepare(items.astype(int).assign(Q=np.resize(cells, 200)).to_csv(index=False, sep=";"))
    assert table.values[1, -1] == float(cells[1].replace(",", "."))


@pytest.mark.parametrize("marks", [["1", "1", "1"], ["1", "2", "3"], ["Tea", "Milk", "Juice"]])
def test_checkboxes_are_yes_or_no(prepare, items, marks):
    ticked = items[["q6", "q7", "q8"]] > 3
    data = items.assign(
        **{q: np.where(ticked[q], m, "") for q, m in zip(ticked, marks, strict=True)}
    )
    data.iloc[5, 3:5], data.iloc[5, 5:] = np.nan, ""
    expected = np.array(ticked, float)
    expected[5] = np.nan
    np.testing.assert_array_equal(prepare(data.to_csv(index=False)).values[:, 5:], expected)


def test_constant_columns_with_blanks_are_no_checkboxes(prepare, items):
    data = items.assign(consent=1.0, eligible=1.0)
    data.loc[3, "consent"] = data.loc[7, "eligible"] = np.nan
    assert prepare(data).variables == tuple(items)


def test_spss_portable_files_and_encoding_faults(prepare, refusal, items, tmp_path):
    pyreadstat.write_por(items.rename(columns=str.upper), tmp_path / "a.por")
    np.testing.assert_array_equal(prepare(tmp_path / "a.por").values, items)
    pyreadstat.write_sav(items.assign(note="cafe"), tmp_path / "a.sav")
    faulty = (tmp_path / "a.sav").read_bytes().replace(b"cafe", b"c\xe9fe")
    assert "--encoding" in refusal(faulty)
    np.testing.assert_array_equal(prepare(faulty, encoding="cp1252").values, items)


@pytest.mark.parametrize(
    "name",
    [
        *("forms-likert-words.csv", "number-dash-label.csv", "endpoints-labelled.csv"),
        *("limesurvey-codes.csv", "qualtrics-numeric.csv", "qualtrics-choice-text.csv"),
        *("surveymonkey-two-headers.csv", "multi-select.csv", "yes-no.csv"),
        *("checkbox-one-or-blank.csv", "spss-portable.por"),
    ],
)
def test_exports_from_the_field_give_the_chain_of_their_items(shared, name):
    network = ggm.fit_network(shared / "field-inputs" / name, correction="holm")
    items = [item for item in network.variables if item != "How old are you?"]
    assert len(items) == 8
    assert set(map(frozenset, network.graph.edges)) == {
        frozenset(items[j : j + 2]) for j in range(7)
    }


@pytest.mark.parametrize("gap", ["", "\n", "  \n"])
@pytest.mark.parametrize(
    "cells", [str, {1: "Never", 2: "Rarely", 3: "Often", 4: "Often", 5: "Always"}]
)
def test_the_three_header_rows_of_qualtrics(prepare, items, gap, cells):
    answers = items.astype(int).apply(lambda item: item.map(cells))
    rows = [items.columns, "Ask " + items.columns, ['"{""ImportId"":""QID""}"'] * 8]
    heading = "".join(",".join(row) + "\n" + gap * at for at, row in enumerate(rows))
    table = prepare(heading + answers.to_csv(index=False, header=False))
    assert table.labels == {name: f"Ask {name}" for name in items}
    assert table.n_rows == len(items)
