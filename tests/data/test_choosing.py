import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize(
    ("options", "variables"),
    [
        ({"columns": "c, a"}, "ca"),
        ({"columns": "b..d"}, "bcd"),
        ({"columns": "[a-c],e", "exclude": "b"}, "ace"),
        ({"columns": [0, -1]}, "ae"),
        ({"columns": "mood", "groups": {"mood": ["b", "e"]}}, "be"),
        ({"columns": "a,b", "x": "a", "y": "d"}, "abd"),
        ({"exclude": ["a", "d..e"]}, "bc"),
    ],
)
def test_ways_to_choose(prepare, chain, options, variables):
    table = prepare(chain, **options)
    assert table.variables == tuple(variables)
    np.testing.assert_array_equal(table.values, chain[list(variables)])


def test_an_exact_name_wins(prepare, chain):
    chain.columns = ["a,b", "a*", "a..b", "a", 0]
    assert prepare(chain, columns="a,b,a*,a..b").variables == ("a,b", "a*", "a..b")
    assert prepare(chain, columns=[0, 1]).variables == ("0", "a*")
    assert prepare(chain, columns="a..b..0").variables == ("a..b", "a", "0")


def test_mistakes_are_explained(refusal, chain):
    chain = chain.rename(columns={"a": "anxiety"})
    assert "Did you mean 'anxiety'" in refusal(chain, columns="anxeity,b")
    assert "Write b..d" in refusal(chain, columns="d..b")
    assert "no column matches 'z*'" in refusal(chain, exclude="z*")
    assert "'c' cannot be in both --x and --y" in refusal(chain, "cca", x="b,c", y="c..e")
    assert "only 'b'" in refusal(chain, columns="b")


def test_controls_of_a_pair(prepare, refusal, chain):
    chain["town"] = "Leeds"
    pair = {"x": ["d"], "y": ["b"]}
    assert prepare(chain, "pair", **pair).variables == tuple("dbace")
    assert prepare(chain, "pair", **pair, given="a..d").given == ("a", "c")
    assert prepare(chain, "pair", **pair, given="").given == ()
    assert "'b' is given twice" in refusal(chain, "pair", **pair, given="b")


def test_keys_are_the_same_from_a_frame_and_a_file(prepare, chain):
    chain["dose"] = np.resize([10, 2, np.nan], len(chain))
    chain["arm"] = np.resize(["None", "drug", "drug "], len(chain))
    for data in (chain, chain.to_csv(index=False)):
        table = prepare(data, "compare", by="dose", cluster="arm")
        assert table.variables == tuple("abcde")
        assert (table.by.levels, table.by.codes[:3].tolist()) == (("2", "10"), [1, 0, -1])
        assert table.cluster.levels == ("None", "drug")


def test_repeating_identifiers_may_be_clusters_even_if_not_chosen(prepare, chain):
    chain["subject"] = np.repeat(np.arange(1, 21), 6)
    chain["ward"] = np.resize(list("xyz"), len(chain))
    chain["name"] = [f"n{row}" for row in range(len(chain))]
    for options in ({"exclude": "ward"}, {"columns": "a..e"}):
        table = prepare(chain, **options)
        assert table.variables == tuple("abcde")
        assert [key.name for key in table.possible_clusters] == ["subject", "ward"]


@pytest.mark.parametrize(
    "content",
    [
        "variable,group,label\na,Low mood,Sad 2 weeks\nb,Low mood,\nc,Sleep,12\n",
        "Label;Variable;Group\nSad 2 weeks;a;Low mood\n;b;Low mood\n12;c;Sleep\n",
        "a\tLow mood\tSad 2 weeks\nb\tLow mood\t\nc\tSleep\t12\n",
    ],
)
def test_groups_files(prepare, chain, tmp_path, content):
    (tmp_path / "groups.csv").write_text(content)
    table = prepare(chain, groups=tmp_path / "groups.csv")
    assert table.groups == {"a": "Low mood", "b": "Low mood", "c": "Sleep"}
    assert table.labels == {"a": "Sad 2 weeks", "c": "12"}
    assert table.source.paths == (str(tmp_path / "groups.csv"),)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("variable", ["v{}", "Item {}"])
@pytest.mark.parametrize("group", ["Scale {}", "{} Mood", "Wave 202{} 1 2", "Parts {}, 7, 8", "{}"])
def test_numbers_in_the_names_of_groups(
    prepare, chain, tmp_path, separator, header, variable, group
):
    if (separator, header, variable, group) == (",", False, "Item {}", "{}"):
        variable = "Item {}b"  # Nothing tells "Item 0,1" from a name and a decimal.
    groups = {variable.format(j): group.format(1 + j // 2) for j in range(5)}
    listing = pd.DataFrame(groups.items(), columns=["variable", "group"])
    listing.to_csv(tmp_path / "groups.csv", sep=separator, header=header, index=False)
    table = prepare(chain.set_axis(list(groups), axis=1), groups=tmp_path / "groups.csv")
    assert table.groups == groups


def test_the_kind_of_space_makes_no_second_group(prepare, chain):
    groups = {"a": "Scale 1", "b": "Scale\u00a01", "c": "Scale  1"}
    assert set(prepare(chain, groups=groups).groups.values()) == {"Scale 1"}


def test_groups_that_do_not_fit(prepare, refusal, chain):
    assert "no variable a group" in refusal(chain, groups=pd.DataFrame({"v": ["a"], "g": [""]}))
    assert "'z'" in prepare(chain, groups={"a": 1, "z": 2}).notes[0].message
    assert "names no column" in refusal(chain, groups={"z": "mood"})
    assert "'a' in both" in refusal(chain, groups=pd.DataFrame({"v": ["a", "a"], "g": ["x", "y"]}))


def test_ordinal_columns(prepare, items):
    items["q8"] = np.arange(len(items)) % 8
    items.loc[0, "q1"] = np.nan
    assert prepare(items, correlation="polychoric").ordinal.tolist() == [True] * 7 + [False]
    assert prepare(items, ordinal="q8").ordinal.tolist() == [False] * 7 + [True]


def test_numbered_groups_of_an_array_without_a_header(prepare, chain, tmp_path):
    (tmp_path / "groups.csv").write_text("V1,1\nV2,1\nV3,2\n")
    table = prepare(chain.to_numpy(), groups=tmp_path / "groups.csv")
    assert table.groups == {"V1": "1", "V2": "1", "V3": "2"}
