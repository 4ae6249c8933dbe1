import re
import shlex

import numpy as np
import pandas as pd
import pytest

import ggm
from benchmarks.calibration import checks
from ggm.data.blanks import blanks_notes


def quoted(message):
    return set(re.findall(r"'([^']+)'", message))


def notes(table):
    return {note.kind: note for note in table.notes}


def test_no_false_alarm_on_a_thousand_clean_tables():
    alarms = {seed: checks.refusal(checks.clean_table(seed)[1]) for seed in range(1000)}
    assert {seed: alarm for seed, alarm in alarms.items() if alarm} == {}


@pytest.mark.parametrize("fault", checks.FAULTS)
@pytest.mark.parametrize("shape", [(200, 10, 0), (3000, 12, 0), (300, 60, 0.05)])
def test_planted_faults_are_named(fault, shape):
    assert "'planted'" in checks.refusal(checks.faulty_table(fault, shape, seed=0))


@pytest.mark.parametrize(
    "fault", ["reversed copy", "total", "total, two reversed", "mean, one decimal"]
)
def test_faults_are_named_with_more_columns_than_rows(fault):
    assert "'planted'" in checks.refusal(checks.faulty_table(fault, (60, 100, 0), seed=0))


@pytest.mark.parametrize(
    "fault", ["copy", "total", "total of scattered items", "mean, two decimals"]
)
@pytest.mark.parametrize("shape", [(60, 100, 0), (150, 1500, 0)])
def test_a_score_far_from_its_parts_is_found_in_a_wide_table(fault, shape):
    frame = checks.faulty_table(fault, shape, seed=1)
    frame.insert(shape[1] // 2, "planted", frame.pop("planted"))
    assert "'planted'" in checks.refusal(frame)


@pytest.mark.parametrize("decimals", [2, 15])
def test_the_remedy_for_subscales_works(prepare, refusal, items, decimals):
    scored = items.assign(
        first=items.loc[:, :"q3"].mean(axis=1),
        second=items.loc[:, "q4":].mean(axis=1),
        both=items.mean(axis=1),
    ).round(decimals)
    exclude = shlex.split(refusal(scored).rpartition("--exclude")[2].rstrip("."))[0]
    assert prepare(scored, exclude=exclude).variables == tuple(items)


def test_a_mean_of_the_available_items(refusal, items):
    items = items.mask(np.random.default_rng(0).random(items.shape) < 0.4)
    assert quoted(refusal(items.assign(m=items.mean(axis=1).round(2)))) == {"m", *items}


def test_a_difference_score_is_the_one_to_leave_out(refusal, chain):
    message = refusal(chain.assign(change=chain.a - chain.e))
    assert message.startswith("'change' is the sum or difference of 'a' and 'e'")
    assert "--exclude change" in message


def test_other_units_with_rounding(refusal, chain):
    height = 170 + 10 * chain.pop("a")
    assert quoted(refusal(chain.assign(cm=height.round(), inches=(height / 2.54).round(1)))) == {
        "cm",
        "inches",
    }


def test_a_rare_duplicate_is_found_beyond_the_sample(refusal):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50_000, 3))).add_prefix("x")
    frame["rare"] = frame["again"] = frame.index.isin([7, 11_111, 40_001])
    assert quoted(refusal(frame)) == {"rare", "again"}


def test_shares(prepare, refusal, chain):
    rng = np.random.default_rng(0)
    shares = pd.DataFrame(100 * rng.dirichlet([9, 5, 2, 1], 120), columns=list("wxyz")).round(1)
    message = refusal(chain.join(shares))
    assert quoted(message) == set("wxyz")
    assert "log-ratios" in message
    assert "constant sum" in refusal(rng.dirichlet(np.ones(90), 20).round(4))
    wide = pd.DataFrame(rng.normal(size=(30, 60))).join(shares)
    assert notes(prepare(wide))["shares"].columns == tuple("wxyz")


def test_a_match_by_chance_is_not_called_a_mistake(refusal, chain):
    symptoms = (chain[:20] > 0.8).astype(int)
    assert "can be chance" in refusal(symptoms.assign(f=symptoms.a))
    assert "chance" not in refusal(chain.assign(f=chain.a))


def one_by_one(frame):
    frame = frame.copy()
    for statistic in ("sum", "mean", "std"):
        frame.loc[statistic] = frame.agg(statistic)
    return frame


SUMMARIES = {
    "describe": lambda f: pd.concat([f, f.describe()]),
    "describe, rounded": lambda f: pd.concat([f, f.describe().round(2)]),
    "describe, on top": lambda f: pd.concat([f.describe(), f]),
    "percentiles": lambda f: pd.concat([f, f.describe(percentiles=[0.05, 0.3, 0.95])]),
    "range first": lambda f: pd.concat([f, f.agg(["min", "max", "mean", "std"])]),
    "mean and sd": lambda f: pd.concat([f, f.agg(["mean", "std"])]),
    "one by one": one_by_one,
}


@pytest.mark.parametrize("form", SUMMARIES)
@pytest.mark.parametrize("labels", ["index", "column", "none"])
def test_rows_of_statistics_are_left_out(prepare, chain, items, form, labels):
    for frame in (chain * [1, 10, 100, 1, 0.1] + 50, items.mask(items.cumsum() % 17 == 0)):
        data = SUMMARIES[form](frame.rename(index="p{}".format))
        data = data if labels == "index" else data.reset_index(drop=labels == "none")
        for given in (data, data.to_csv(index=labels == "index")):
            table = prepare(given)
            np.testing.assert_allclose(table.values, frame, rtol=1e-15)
            assert "layout" in notes(table)


def test_a_total_of_unrounded_values_and_a_summary_of_words(prepare, chain):
    chain += 5
    assert prepare(pd.concat([chain, chain.agg(["sum"])]).round(1).to_numpy()).n_rows == len(chain)
    chain["sex"] = np.resize(["f", "m"], len(chain))
    assert prepare(pd.concat([chain, chain.describe(include="all")])).n_rows == len(chain)


def test_ordinary_rows_are_not_taken_for_statistics(prepare, chain):
    for last in ("SD", "Max", "N"):
        data = chain.rename(index="p{}".format).rename(index={"p119": last})
        assert prepare(data).n_rows == prepare(data.to_csv()).n_rows == len(chain)
    rated = chain.set_axis(["average"] * 9 + ["good", "poor"] * 55 + ["average"]).reset_index()
    assert prepare(rated).n_rows == prepare(rated.to_csv(index=False)).n_rows == len(chain)
    rng = np.random.default_rng(0)
    for n_rows in (100, 200, 400, 800):
        ratings = rng.integers(1, 6, (n_rows, 8))
        ratings[50] = rng.integers(500, 700, 8)
        assert prepare(ratings).n_rows == n_rows
    spectra = rng.normal(size=(100, 1)) + 0.01 * rng.normal(size=(100, 20))
    spectra[-1] = spectra[:-1].mean() + 0.01 * rng.normal(size=20)
    assert prepare(spectra).n_rows == len(spectra)
    chain.iloc[-3] = chain[:-3].mean()
    assert prepare(chain).n_rows == len(chain)


def test_high_correlation_is_no_fault(prepare, chain):
    noise = np.random.default_rng(0).normal(size=(2, len(chain)))
    chain["twin"] = (chain.a + 0.01 * noise[0]).round(3)
    chain["blend"] = (chain.b + chain.c + 0.02 * noise[1]).round(3)
    assert prepare(chain).variables == tuple(chain)


def test_penalised_cca_allows_dependence_inside_a_block_only(prepare, refusal, chain):
    chain["sum"] = chain.a + chain.b
    assert prepare(chain, "cca", x="a,b,sum", y="c..e", method="ridge").x == ("a", "b", "sum")
    assert "'sum'" in refusal(chain, "cca", x="a,b,sum", y="c..e", method="classical")
    assert "'sum'" in refusal(chain, "cca", x="a,b", y="c..sum", method="ridge")


def test_declaring_codes(prepare, refusal, items):
    items.loc[:5, "q1"], items.loc[6:9, "q1"] = 9, 8
    items["years"] = np.resize(np.arange(5, 16), len(items))
    assert "--na-values q1:9,q1:8" in refusal(items)
    assert np.isnan(prepare(items, na_values="q1:9,q*:8").values).sum() == 10
    assert np.isnan(prepare(items, na_values={"q1": [8, 9]}).values).sum() == 10
    assert not np.isnan(prepare(items, real_values=[8, 9]).values).any()
    assert "8 in 'q1'" in refusal(items, na_values=9)


def test_codes_in_single_precision(prepare, refusal, chain):
    chain.loc[:3, "b"] = -99.9
    assert "--na-values=-99.9" in refusal(chain.astype("float32"))
    assert np.isnan(prepare(chain.astype("float32"), na_values="-99.9").values).sum() == 4


@pytest.mark.parametrize("code", [0, -100, 2000, 65535, -32768, 1e30])
def test_codes_that_are_on_no_list(prepare, refusal, chain, code):
    chain = (100 + 15 * chain).assign(children=np.resize([0, 1, 2, 0, 1, 3, 0], len(chain)))
    chain.loc[:4, ["a", "e"]] = code
    message = refusal(chain)
    assert quoted(message) == {"a", "e"}
    remedy = declared_missing(message)
    assert np.isnan(prepare(chain, na_values=remedy).values).sum() == 10
    assert prepare(chain.drop(columns="e"), real_values=code).n_rows == len(chain)


def test_doses_and_true_zeros_are_not_codes(prepare, chain):
    rng = np.random.default_rng(0)
    chain["dose"] = rng.choice([0, 1, 10, 100, 1000, 10_000], len(chain))
    chain["salary"] = rng.normal(50_000, 8_000, len(chain)) * (rng.random(len(chain)) < 0.7)
    chain["spent"] = rng.lognormal(size=len(chain)) * (rng.random(len(chain)) < 0.95)
    assert prepare(chain).variables == tuple(chain)


def test_repeated_rows_are_noted_unless_chance_explains_them(prepare, chain, items):
    (note,) = prepare(pd.concat([chain, chain[:40]])).notes
    assert (note.kind, note.serious) == ("repeated_rows", True)
    assert "40 rows repeat" in note.message
    assert "rows 121, 122" in note.message
    assert not prepare(items.iloc[:, :4]).notes


def test_values_in_place_of_a_column_name(refusal, chain):
    for data in (chain, chain.to_csv()):
        assert "name of one column, not a Series" in refusal(data, cluster=chain.a)


def test_one_huge_row_is_an_outlier_and_makes_no_duplicate(prepare, refusal, chain):
    chain.loc[7, ["a", "e"]] = 3.1e8, 4.7e8
    assert "row 8 in 'a' and 'e'" in prepare(chain).notes[0].message
    assert "'copy' duplicates 'a'" in refusal(chain.assign(copy=2.5 * chain.a))


def test_a_clock_numbers_the_rows(prepare, chain):
    assert prepare(chain.assign(t=1.7e9 + 3600 * np.arange(len(chain)))).variables == tuple(chain)


def test_dependent_rows_are_not_taken_for_curves(prepare):
    rng = np.random.default_rng(0)
    for _ in range(10):
        series = pd.DataFrame(rng.normal(size=(250, 8))).ewm(alpha=0.06, adjust=False).mean()
        subjects = np.repeat(rng.normal(size=(20, 8)), 12, axis=0)
        visits = pd.DataFrame(subjects + 0.5 * rng.normal(size=subjects.shape))
        visits = visits.assign(subject=np.arange(240) // 12).sample(frac=1, random_state=0)
        assert "curvature" not in {n.kind for f in (series, visits) for n in prepare(f).notes}


@pytest.mark.parametrize("order", ["x", "z"])
def test_a_curve_is_found_in_a_sorted_table(prepare, order):
    z, first, second = np.random.default_rng(0).normal(size=(3, 300))
    frame = pd.DataFrame({"x": z**2 + first, "y": z**2 + second, "z": z}).sort_values(order)
    assert "curvature" in {note.kind for note in prepare(frame).notes}


def test_real_nines_are_accepted(prepare, chain):
    rng = np.random.default_rng(0)
    chain["percentile"] = np.minimum(rng.integers(1, 130, len(chain)), 99)
    chain["rating"] = rng.choice([1, 3, 5, 7, 9], len(chain))
    chain["contrast"] = rng.choice([-1, 1], len(chain))
    assert prepare(chain).variables == tuple(chain)


def test_stray_text_and_infinities(prepare, refusal, chain):
    frame = chain.astype(object)
    frame.loc[:70, "b"], frame.loc[3, "c"] = "<LOD", "."
    assert "'b' has '<LOD' in rows 1, 2" in refusal(frame)
    assert notes(prepare(frame, na_values="<LOD"))["placeholders"].columns == ("c",)
    chain.loc[4, "d"] = -np.inf
    assert "infinite: 'd' (row 5)" in refusal(chain)
    assert np.isnan(prepare(chain, na_values="inf,-inf").values[4, 3])


def test_columns_that_are_left_out(prepare, refusal, chain):
    rng, n_rows = np.random.default_rng(0), len(chain)
    frame = chain.assign(
        dose=np.resize([0.1 + 0.2, 0.3], n_rows),
        unused=np.nan,
        trial=np.arange(n_rows),
        userId=rng.integers(10**6, size=n_rows),
        seen=pd.date_range("2024-01-01", periods=n_rows),
        visit_date=rng.integers(20240101, 20240128, n_rows),
        remark=[f"slept {minutes} minutes" for minutes in rng.integers(500, size=n_rows)],
        lipid=rng.integers(100, size=n_rows),
    )
    for data in (frame, frame.to_csv(index=False)):
        table = prepare(data, time="none")
        assert table.variables == (*chain, "lipid")
        assert {note.kind: note.columns for note in table.notes} == {
            "constant": ("dose",),
            "empty": ("unused",),
            "identifier": ("trial", "userId"),
            "date": ("seen", "visit_date"),
            "text": ("remark",),
        }
    assert "trial" in prepare(frame, columns="*,trial").variables
    assert "'dose' cannot be a variable: it is constant" in refusal(frame, columns="a,b,dose")
    assert "it holds dates" in refusal(frame, "cca", x="a", y="seen")


def test_ranks_are_not_identifiers(prepare, chain):
    assert prepare(chain.rank(method="first").sort_values("a")).variables == tuple(chain)


def test_notes_count_rows_as_the_user_does(prepare, chain):
    chain.loc[2] = np.nan
    chain.loc[9, ["b", "d"]] = 31.4
    table = prepare(chain)
    assert table.n_rows == 119
    assert table.take(np.array([2])).row_numbers.tolist() == [4]
    assert "row 10 in 'b' and 'd'" in notes(table)["outliers"].message
    assert "31" not in notes(table)["outliers"].message


def test_floors_ceilings_and_curves(prepare, chain):
    assert prepare(chain).notes == ()
    chain["d"], chain["e"] = chain.d.clip(lower=0.5), chain.e.clip(upper=-0.5)
    chain["b"] += chain.a**2
    found = notes(prepare(chain))
    assert (found["floor"].columns, found["ceiling"].columns) == (("d",), ("e",))
    assert found["curvature"].columns == ("a", "b")


def test_the_note_on_blanks(prepare, chain):
    assert not any(blanks_notes(prepare(chain), "listwise"))
    chain.loc[:19, "b"] = chain.loc[20:44, "d"] = np.nan
    (note,) = blanks_notes(prepare(chain), "listwise")
    assert note.message.startswith("75 of 120 rows are complete")
    assert (note.columns, note.serious) == (("d", "b"), True)
    assert not next(blanks_notes(prepare(chain), "em")).serious


def test_check_describes_each_variable(chain):
    result = ggm.check(chain.assign(a=chain.a > 0, b=chain.b.round().clip(-2, 2).mask(chain.c > 1)))
    assert result.columns.kind.tolist()[:3] == ["binary", "ordinal", "continuous"]
    assert result.columns.blanks["b"] == (chain.c > 1).sum() == 120 - result.n_complete
    assert [note.kind for note in result.notes] == ["blanks"]
    assert "5 variables and 120 rows" in result.summary()
    assert "a matrix of 5 variables" in ggm.check(chain.corr(), n=120).summary()


@pytest.mark.parametrize("design", checks.BLANKS)
def test_blanks_make_no_relation_and_hide_none(design):
    for seed in range(12):
        assert checks.refusal(checks.survey_with_blanks(design, seed)) == ""
    for seed, score in enumerate(2 * list(checks.SCORES)):
        message = checks.refusal(checks.survey_with_blanks(design, seed, score))
        assert message.startswith("'planted' is")
        assert quoted(message) == {"planted", *(f"x{j}" for j in range(8))}


def declared_missing(message):
    return message.partition("--na-values")[2][1:].partition(", or real")[0].strip("'\"")


@pytest.mark.parametrize("scale", [(1, 5), (1, 7), (0, 4), (0, 10)])
@pytest.mark.parametrize("code", range(-9, 0))
def test_the_remedy_blanks_each_negative_code_beside_a_scale(prepare, refusal, scale, code):
    for seed in range(3):
        frame = checks.coded_survey(scale, code, seed)
        table = prepare(frame, na_values=declared_missing(refusal(frame)))
        np.testing.assert_array_equal(table.values, frame.mask(frame == code))


@pytest.mark.parametrize("codes", [[-2], [-1, -2, -3], [-1, -2, -3, -4, -5, -8]])
def test_rare_codes_and_sets_of_codes(refusal, items, codes):
    items.loc[: len(codes) - 1, "q2"] = codes
    assert declared_missing(refusal(items)) == ",".join(map(str, sorted(codes)))


def test_a_code_in_one_scale_may_be_an_answer_in_another(prepare, refusal, items):
    items[["q1", "q2"]] -= 3
    items["q3"] = items.q3.clip(upper=4) - 1
    items.loc[:9, ["q3", "q8"]] = -2
    assert declared_missing(refusal(items)) == "q3:-2,q8:-2"


def test_bipolar_scales_hold_no_codes(prepare, items):
    surveys = (checks.bipolar_survey(seed) for seed in range(200))
    assert not any("--na-values" in checks.refusal(survey) for survey in surveys)
    for answers in ([-3, -1, 0, 1, 3], [-2, -1, 1, 2, 2], [-2, -1, 0, 1, 2], [-3, -1, 1, 3, 3]):
        assert not prepare(items.replace([1, 2, 3, 4, 5], answers)).notes


@pytest.mark.parametrize(
    ("name", "n_edges"), [("code-minus-2.csv", 0), ("skip-code-minus-3.xlsx", 7)]
)
def test_declared_codes_give_the_true_network(shared, refusal, name, n_edges):
    path = shared / "field-inputs" / name
    result = ggm.fit_network(path, na_values=declared_missing(refusal(path)), correction="holm")
    assert len(result.edges) == n_edges


def test_zeros_are_values_in_sparse_data_only(prepare, refusal):
    rng = np.random.default_rng(0)
    seen = rng.random((300, 12)) < np.linspace(0.93, 0.05, 12)
    genes = pd.DataFrame(rng.uniform(1, 4, seen.shape) * seen).add_prefix("gene")
    assert prepare(genes).variables == tuple(genes)
    pressure = rng.normal(125, 15, 300).round() * seen[:, 0]
    assert quoted(refusal(genes.assign(pressure=pressure))) == {"pressure"}


def test_rare_answers_are_no_outliers_but_slips_are(prepare):
    rng = np.random.default_rng(0)
    answers = pd.DataFrame(rng.choice(5, (500, 4), p=[0.7, 0.23, 0.03, 0.02, 0.02]))
    answers["slider"] = rng.exponential(12, 500).round().clip(0, 100)
    answers.loc[0, "slider"] = 100
    assert "outliers" not in notes(prepare(answers))
    answers.loc[6, 1] = 33
    assert "row 7" in notes(prepare(answers))["outliers"].message
