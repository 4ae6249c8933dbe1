import numpy as np
import pyreadstat
import pytest

import ggm

SCALE = {1: "Never", 2: "Rarely", 3: "Sometimes", 4: "Often", 5: "Always"}


@pytest.fixture(params=[pyreadstat.write_sav, pyreadstat.write_dta])
def labelled(request, tmp_path):
    def write(frame, **labels):
        request.param(frame, tmp_path / "survey", variable_value_labels=labels)
        return tmp_path / "survey"

    return write


@pytest.mark.parametrize(
    "label",
    [
        *("Don't know", "DON’T KNOW", "Dont know/Refused", "6. Refused", "(6) No answer", "N/A"),
        *("Not applicable (no children)", "(VOL) Don't know", "[Skipped]", "Missing - by design"),
        *(
            "DK/NA",
            "N/A, lives alone",
            "Not sure",
            "不知道",
            "拒绝回答／不适用",
            "Weiß nicht",
            "NS/NC",
        ),
    ],
)
def test_no_answer_is_a_blank(prepare, items, labelled, label):
    items.loc[:9, "q1"] = 6
    table = prepare(labelled(items, q1=SCALE | {6: label}))
    np.testing.assert_array_equal(table.values, items.mask(items == 6))
    assert f"\"{label}\" (code 6, 10 cells) in 'q1'" in table.notes[0].message


@pytest.mark.parametrize(
    "label",
    [
        *("None", "Never", "Neither agree nor disagree", "No", "Never / not applicable", "5", "无"),
        *("Refused treatment", "Missing teeth", "Skipped a meal", "No, don't know him", "不同意"),
    ],
)
def test_an_answer_is_data(prepare, items, labelled, label):
    np.testing.assert_array_equal(prepare(labelled(items, q1=SCALE | {5: label})).values, items)


def test_undecided_is_an_answer_in_the_middle_of_a_scale(prepare, items, labelled):
    middle = SCALE | {3: "Not sure", 9: "Refused"}
    table = prepare(labelled(items, q1=middle, q2=SCALE | {3: "Refused"}))
    np.testing.assert_array_equal(table.values, items.assign(q2=items.q2.mask(items.q2 == 3)))


def test_the_note_says_how_to_keep_the_values(prepare, items, labelled):
    items.loc[:9, ["q1", "q2"]] = 6, -8
    path = labelled(items, q1={6: "Don't know"}, q2={-8: "Refused"})
    codes = prepare(path).notes[0].message.partition("use real_values=")[2].strip('."')
    np.testing.assert_array_equal(prepare(path, real_values=codes).values, items)
    blanks = np.isnan(prepare(path, real_values={"q1": [6.0]}).values).sum(axis=0)
    assert blanks[:2].tolist() == [0, 10]
    assert "no_answers" not in [note.kind for note in prepare(path, columns="q3..q8").notes]


def test_no_answer_is_neither_a_group_nor_a_cluster(prepare, items, labelled):
    items["arm"] = np.resize([1, 2, 9], len(items))
    path = labelled(items, arm={1: "Yes", 2: "No", 9: "Refused"})
    for key in (prepare(path, "compare", by="arm").by, prepare(path, cluster="arm").cluster):
        assert (key.levels, key.codes[:3].tolist()) == (("Yes", "No"), [0, 1, -1])
    kept = prepare(path, "compare", by="arm", real_values="arm:9")
    assert kept.by.levels == ("Yes", "No", "Refused")


def test_a_survey_with_dont_know_gives_its_chain(shared):
    network = ggm.fit_network(shared / "field-inputs" / "spss-dont-know.sav")
    chain = {frozenset((f"Q1_{j}", f"Q1_{j + 1}")) for j in range(1, 8)}
    assert set(map(frozenset, network.graph.edges)) == chain


def test_no_answer_is_a_blank_before_any_transform(prepare, chain, labelled):
    amounts = np.exp(chain)
    amounts.loc[:4, "a"] = 99
    table = prepare(labelled(amounts, a={99: "Refused"}), transform="log")
    np.testing.assert_allclose(table.values, chain.mask(amounts == 99), atol=1e-12)
