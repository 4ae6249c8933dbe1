import numpy as np
import pandas as pd
import pytest

ITEMS = [f"'q{j}'" for j in range(1, 7)]
REFUSED = {
    "duplicate-column": ["'x2'", "'x2_copy'"],
    "total-score": ["'total'", *ITEMS],
    "rounded-mean-score": ["'mean_score'", *ITEMS],
    "shares-sum-to-one": ["'share1'", "'share5'", "constant sum", "log-ratios"],
    "missing-codes": ["-99 in 'x1'", "-99 in 'x5'", "999 in 'x3'", "--na-values", "--real-values"],
    "correlation-matrix": ["--n"],
    "lower-triangle": ["--n"],
    "impossible-matrix": ["among 'a', 'b' and 'c' cannot"],
    "cca-shared-variable": ["'x2'", "'y4'"],
    "text-in-numbers": ["'x4' has '<0.01' in row 78", "'x2' (rows 5 and 31)"],
}
NOTED = {
    "constant-columns": "'site' and 'dose'",
    "id-column": "'participant_id'",
    "one-outlier": "row 57 in 'x2' and 'x5'",
    "sparse-ordinal": "floor effect",
    "nonlinear-common-cause": "'z' has a curved relation with 'x' and 'y'",
    "repeated-header": "'score' and 'score (2)'",
    "chinese-headers-gbk": "gb18030",
}
SILENT = (
    *("clean-chain", "mixed-scales", "tiny-units", "huge-offset", "semicolon-decimal-comma"),
    *("awkward-labels", "near-collinear", "one-spare-row", "fewer-rows-than-columns", "cca-noise"),
)
TABLES = (
    "bfi",
    "cca_example",
    "ecoli",
    "lifecyclesavings",
    "linnerud",
    "marks",
    "nutrimouse",
    "sachs",
    "stocks",
)


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(shared, refusal, name):
    message = refusal(shared / "hard-inputs" / f"{name}.csv")
    assert [words for words in REFUSED[name] if words not in message] == []
    assert "sleep" not in message


@pytest.mark.parametrize("name", NOTED)
def test_notes(shared, prepare, name):
    table = prepare(shared / "hard-inputs" / f"{name}.csv")
    assert any(NOTED[name] in note.message for note in table.notes)


@pytest.mark.parametrize("name", SILENT)
def test_sound_files_get_no_note(shared, prepare, name):
    assert prepare(shared / "hard-inputs" / f"{name}.csv").notes == ()


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("missing-codes", {"na_values": "-99,999"}, 0.284957),
        ("text-in-numbers", {"na_values": "<0.01"}, 0.276643),
        ("correlation-matrix", {"n": 200}, 0.286108),
        ("lower-triangle", {"n": 200}, 0.286729),
        ("total-score", {"exclude": "total"}, 0.341830),
    ],
)
def test_remedies_give_the_right_first_edge(shared, prepare, name, options, expected):
    table = prepare(shared / "hard-inputs" / f"{name}.csv", **options)
    matrix = pd.DataFrame(table.values).dropna().corr() if table.matrix is None else table.matrix
    precision = np.linalg.inv(matrix)
    partial = -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
    assert partial == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", TABLES)
def test_real_tables_are_accepted_whole(shared, prepare, name):
    groups = shared / "data" / f"{name}_groups.csv"
    table = prepare(shared / "data" / f"{name}.csv", groups=groups if groups.exists() else None)
    np.testing.assert_allclose(table.values, pd.read_csv(shared / "data" / f"{name}.csv"), 1e-14)
    if groups.exists():
        assert table.groups == dict(pd.read_csv(groups).to_numpy())
