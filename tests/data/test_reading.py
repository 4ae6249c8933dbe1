import bz2
import gzip
import hashlib
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlwt

from ggm.core.errors import InputError
from ggm.data import limits
from ggm.data.read import bulk, text


def csv(frame, **options):
    return frame.to_csv(**{"index": False, **options})


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export.csv", content)
    return buffer.getvalue()


def write_xls(frame, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row, cells in enumerate([frame.columns, *frame.to_numpy(object, na_value=None)]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(path)


def under_header(frame, *lines):
    header, _, body = csv(frame).partition("\n")
    return "\n".join([header, *lines, body])


TEXT_FORMS = {
    "plain": csv,
    "tabs": lambda f: csv(f, sep="\t"),
    "pipes": lambda f: csv(f, sep="|"),
    "decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "spaces": lambda f: csv(f, sep=" ", na_rep="NA"),
    "aligned": lambda f: f.to_string(index=False) + "\n",
    "padded": lambda f: csv(f, quoting=1).replace(",", ", "),
    "all quoted": lambda f: csv(f, quoting=1),
    "crlf": lambda f: csv(f, lineterminator="\r\n"),
    "cr": lambda f: csv(f, lineterminator="\r").encode(),
    "sep line": lambda f: "sep=;\n" + csv(f, sep=";"),
    "title": lambda f: "Sleep study, wave 2\nExported,2024-05-01\nN,120\n\n" + csv(f),
    "padded title": lambda f: "Sleep study,,,,\n,,,,\n" + csv(f),
    "title of two lines": lambda f: '"Sleep\nstudy"\n' + csv(f),
    "comments": lambda f: "# made by a device\n# 1 2 3\n" + csv(f),
    "numpy header": lambda f: "# " + csv(f, sep=" ", na_rep="nan"),
    "headings above names": lambda f: "Mood,,,Sleep,\n" + csv(f),
    "units": lambda f: under_header(f, "kg,cm,s,s,kg"),
    "footer": lambda f: csv(f) + "\nSource: the lab, 2024\n",
    "totals row": lambda f: csv(f.rename(index="p{}".format), index=True) + "Total,1,2,3,4,5\n",
    "totals under categories": lambda f: (
        csv(f.rename(index=lambda _: "x"), index=True) + "Total,1,2,3,4,5\n"
    ),
    "long footer": lambda f: csv(f) + "Note: weights, heights, ages, scores, times, and doses\n",
    "unlabelled totals": lambda f: csv(pd.concat([f, f.sum().round(4).to_frame().T])),
    "summary rows": lambda f: csv(
        pd.concat([f.rename(index="p{}".format), f.describe()]), index=True
    ),
    "totals first": lambda f: csv(pd.concat([f.agg(["sum"]), f])),
    "totals and means": lambda f: csv(pd.concat([f, f.agg(["sum", "mean"])])),
    "two indexes": lambda f: csv(f.set_index([f.index // 10, f.index % 10]), index=True),
    "utf-16 without a mark": lambda f: csv(f, sep="\t").encode("utf-16-le"),
    "blank rows": lambda f: under_header(f, "", ",,,,") + "\n,,,,\n",
    "joined files": lambda f: csv(f[:50]) + csv(f[50:]),
    "trailing separators": lambda f: csv(f, lineterminator=",\n"),
    "trailing in rows only": lambda f: "a,b,c,d,e\n" + csv(f, header=False, lineterminator=",\n"),
    "index": lambda f: csv(f, index=True),
    "R row names": lambda f: csv(f, index=True, index_label=False, sep=" ", na_rep="NA"),
    "unicode minus": lambda f: csv(f).replace("-", "−"),
    "SAS dots": lambda f: csv(f, na_rep="."),
    "bom": lambda f: csv(f).encode("utf-8-sig"),
    "utf-16": lambda f: csv(f, sep="\t").encode("utf-16"),
    "gzip": lambda f: gzip.compress(csv(f).encode()),
    "bzip2": lambda f: bz2.compress(csv(f).encode()),
    "quick bzip2": lambda f: bz2.compress(csv(f).encode(), 1),
    "xz": lambda f: lzma.compress(csv(f).encode()),
    "zip": lambda f: zipped(csv(f)),
}
BINARY_FORMS = {
    "xlsx": lambda f, path: f.to_excel(path, index=False, startrow=2, startcol=1),
    "ods": lambda f, path: f.to_excel(path, index=False, startrow=2, engine="odf"),
    "xls": write_xls,
    "parquet": lambda f, path: f.to_parquet(path),
    "sav": lambda f, path: pyreadstat.write_sav(f, path),
    "zsav": lambda f, path: pyreadstat.write_sav(f, path, compress=True),
    "dta": lambda f, path: f.to_stata(path, write_index=False),
    "new.dta": lambda f, path: pyreadstat.write_dta(f, path),
    "xpt": lambda f, path: pyreadstat.write_xport(f, path),
}


def random_table(seed):
    rng = np.random.default_rng(seed)
    values = (rng.normal(size=(70, 5)) * 10.0 ** rng.integers(0, 3, 5)).round(2)
    values[:, rng.integers(5)] = rng.integers(1, 6, 70)
    values[rng.random(values.shape) < 0.04 * seed] = np.nan
    return pd.DataFrame(values, columns=list("abcde"))


@pytest.fixture(params=["row by row", "in bulk", "in small chunks"])
def either_route(request, monkeypatch):
    if request.param == "row by row":
        monkeypatch.setattr(text, "read_in_bulk", lambda *_: None)
    elif request.param == "in small chunks":
        monkeypatch.setattr(bulk, "_CELLS_AT_ONCE", 0)
        monkeypatch.setattr(bulk, "_FEWEST_ROWS_AT_ONCE", 40)


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_every_text_form_gives_the_same_table(prepare, form, either_route):
    for frame in map(random_table, range(3)):
        table = prepare(TEXT_FORMS[form](frame))
        assert table.variables == tuple("abcde")
        np.testing.assert_allclose(table.values, frame, rtol=1e-15)


@pytest.mark.parametrize("form", BINARY_FORMS)
def test_every_binary_form_gives_the_same_table(prepare, form, tmp_path):
    frame, path = random_table(1), tmp_path / f"table.{form}"
    BINARY_FORMS[form](frame, path)
    for data in (path, io.BytesIO(path.read_bytes()), gzip.compress(path.read_bytes())):
        table = prepare(data)
        assert table.variables == tuple("abcde")
        np.testing.assert_allclose(table.values, frame, rtol=1e-14)


def mangled(content, rng):
    content = bytearray(content)
    for _ in range(rng.integers(1, 6)):
        at = int(rng.integers(len(content) + 1) * rng.choice([0.05, 1]))
        junk = [rng.bytes(3), b'"', b"\n", b",", b"\0", b"", b"e999", b" ", b"\xff"][
            rng.integers(9)
        ]
        content[
            at : at + rng.choice([0, 1, len(junk), 40, 10**6], p=[0.3, 0.3, 0.3, 0.07, 0.03])
        ] = junk
    return bytes(content)


def test_mangled_bytes_give_a_table_or_a_refusal(prepare, tmp_path, either_route):
    frame, rng = random_table(1)[:25], np.random.default_rng(0)
    contents = [write(frame) for write in TEXT_FORMS.values()] + [frame.corr().to_csv()]
    for form, write in BINARY_FORMS.items():
        write(frame, tmp_path / f"t.{form}")
        contents.append((tmp_path / f"t.{form}").read_bytes())
    outcomes = set()
    for content in contents * 3:
        content = content.encode() if isinstance(content, str) else content
        try:
            outcomes.add(type(prepare(mangled(content, rng))).__name__)
        except InputError:
            outcomes.add("refusal")
    assert outcomes == {"Table", "refusal"}


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", ["睡眠质量", "焦虑", "抑郁", "压力", "疲劳"]),
        ("cp932", ["睡眠の質", "不安", "抑うつ", "ストレス", "疲労"]),
        ("cp1252", ["Größe", "Müdigkeit", "Ärger", "Übung", "Preis€"]),
        ("cp1252", ["anxiété", "fatigué", "âge", "stress", "santé"]),
    ],
)
def test_legacy_encodings_are_read_and_stated(prepare, chain, encoding, names):
    content = csv(chain.set_axis(names, axis=1)).encode(encoding)
    table = prepare(content)
    assert list(table.variables) == names
    assert table.source.encoding in table.notes[0].message
    assert prepare(content, encoding=encoding).notes == ()


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16", "utf-16-be"])
def test_the_encoding_is_found_wherever_its_sample_ends(prepare, chain, monkeypatch, encoding):
    content = csv(chain.rename(columns={"a": "焦虑"}).assign(city="北京市海淀区")).encode(encoding)
    for size in range(2000, 2100, 2):
        monkeypatch.setattr(text, "_HEAD_BYTES", size)
        assert prepare(content).variables[0] == "焦虑"


@pytest.mark.parametrize(
    "names", ["µg/m³ ±σ °C ≥5 →", "😀 😐 🙁 ★★ ©®", "é b c d e", "сон 焦虑 عمر âge 수면"]
)
def test_utf8_is_never_taken_for_another_encoding(prepare, chain, names):
    for n_rows in (8, 120):
        table = prepare(csv(chain[:n_rows].set_axis(names.split(), axis=1)))
        assert (list(table.variables), table.source.encoding) == (names.split(), "utf-8")


@pytest.mark.parametrize(
    ("separator", "remark"),
    [
        *[(separator, "Visit 12 2024 10") for separator in ",;\t|"],
        *[(separator, "ticked 10,20,30,40") for separator in ";\t"],
        *[(",", "a;b"), (" ", "sp|P04637|P53"), (" ", "a,b"), (" ", "Smith, J")],
    ],
)
def test_separators_inside_cells_do_not_split_them(prepare, items, separator, remark):
    table = prepare(csv(items[["q1", "q2"]].astype(int).assign(remark=remark), sep=separator))
    assert table.variables == ("q1", "q2")
    np.testing.assert_array_equal(table.values, items[["q1", "q2"]])


def test_a_wrong_encoding_is_refused(refusal, chain):
    content = csv(chain.rename(columns={"a": "é"})).encode("cp1252")
    assert "--encoding" in refusal(content, encoding="utf-8")
    assert "'klingon'" in refusal(content, encoding="klingon")


def test_source_names_the_file_without_its_folder(prepare, chain, tmp_path):
    source = prepare(csv(chain)).source
    assert (source.name, source.encoding) == ("table.csv", "utf-8")
    assert source.sha256 == hashlib.sha256(csv(chain).encode()).hexdigest()
    assert source.paths == (str(tmp_path / "table.csv"),)


def test_standard_input_and_open_files(prepare, chain, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(csv(chain).encode())))
    for data in ("-", io.StringIO(csv(chain))):
        np.testing.assert_array_equal(prepare(data).values, chain)


def test_a_first_row_of_numbers_is_data_unless_it_numbers_the_columns(prepare, chain, items):
    for frame in (chain, items):
        table = prepare(csv(frame, header=False))
        assert (table.variables[0], table.n_rows) == ("V1", len(frame))
        assert "first row" in table.notes[0].message
        for start in (0, 2001):
            names = range(start, start + frame.shape[1])
            table = prepare(csv(frame.set_axis(names, axis=1)))
            assert (table.variables[0], table.n_rows) == (str(start), len(frame))


def test_qualtrics_questions_become_labels(prepare, chain, either_route):
    questions = 'Sad?,"Tired,\nor worn out?",Calm?,Tense?,Sleepy?'
    table = prepare(under_header(chain, questions, ",".join(['"{""ImportId"":""QID""}"'] * 5)))
    np.testing.assert_array_equal(table.values, chain)
    assert table.labels["a"] == "Sad?"


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "12", "2,000", "-3.5"], [1234.5, 12, 2000, -3.5]),
        (["1.234,5", "12", "2.000", "3,5-"], [1234.5, 12, 2000, -3.5]),
        (["1 234,5", "12", "2\u00a0000", "−3,5"], [1234.5, 12, 2000, -3.5]),
        (["$1,234.50", "$12", "($3.50)", "-$4"], [1234.5, 12, -3.5, -4]),
        (["12%", "7.5 %", "0", "40%"], [12, 7.5, 0, 40]),
        (["TRUE", "false", "True", "FALSE"], [1, 0, 1, 0]),
        (["１２", "+3", "1E-02", " 4 "], [12, 3, 0.01, 4]),
    ],
)
def test_spellings_of_numbers(prepare, cells, numbers):
    table = prepare(csv(pd.DataFrame({"x": cells, "y": [1, 4, 2, 2]}), sep="\t"))
    assert table.values[:, 0].tolist() == numbers


def test_an_ambiguous_mark_is_not_guessed(prepare, refusal, either_route):
    content = "x;y\n1,234;3\n987;1\n2,500;2\n12;7\n"
    assert "'x' has '1,234' in row 1" in refusal(content)
    assert prepare(content, decimal=",").values[0, 0] == 1.234
    assert prepare(content, decimal=".").values[0, 0] == 1234


def test_rows_of_the_wrong_length(prepare, refusal, chain, either_route):
    assert "Row 121 has 6 cells" in refusal(csv(chain) + "1,2,3,4,5,6\n")
    assert "Row 1 has 10 cells" in refusal(
        "a,b,c,d,e\n" + csv(chain, header=False).replace(".", ",")
    )
    assert "row 121" in prepare(csv(chain) + "1,2\n").notes[0].message
    assert "row 121" in refusal(csv(chain, sep=" ") + "1 2\n")


@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize("row", [40, 41, 42, 81])
def test_a_long_row_is_refused_wherever_it_falls(refusal, chain, either_route, row, separator):
    lines = csv(chain, sep=separator).splitlines()
    lines[row] += f"{separator}7"
    assert f"Row {row} has 6 cells" in refusal("\n".join(lines))


def test_an_unclosed_quote_loses_no_rows(refusal, chain, either_route):
    lines = csv(chain.assign(remark="fine")).splitlines()
    lines[100] = lines[100].replace("fine", '"fine')
    assert "line 101" in refusal("\n".join(lines))


def test_text_far_down_a_large_file_is_found(refusal, either_route):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 3)).round(3)).astype(object)
    frame.iloc[4321, 1] = "oops"
    assert "'x1' has 'oops' in row 4322" in refusal(csv(frame.add_prefix("x")))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_title_and_a_footer_leave_a_large_file_to_the_bulk_reader(prepare, monkeypatch, pack):
    monkeypatch.delattr(text, "collect_rows")
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 5)), columns=list("abcde"))
    table = prepare(pack(f"Study 2\n\n{csv(frame)}\nSource: the lab, 2024\n".encode()))
    np.testing.assert_allclose(table.values, frame)
    assert "Skipped 1 row at the end" in table.notes[1].message


@pytest.mark.parametrize("form", ["SAS dots", "decimal commas", "aligned", "utf-16", "cr", "index"])
def test_common_forms_are_read_in_bulk(prepare, monkeypatch, form):
    monkeypatch.delattr(text, "collect_rows")
    np.testing.assert_allclose(prepare(TEXT_FORMS[form](random_table(2))).values, random_table(2))


def test_rows_that_get_shorter_all_find_room(prepare, monkeypatch):
    monkeypatch.setattr(bulk, "_CELLS_AT_ONCE", 0)
    values = np.random.default_rng(0).integers(1, 6, (150_000, 2)).astype(object)
    values[:12_000] += 1 / 3
    table = prepare(csv(pd.DataFrame(values).add_prefix("x")))
    np.testing.assert_allclose(table.values, values.astype(float), rtol=1e-15)


@pytest.mark.parametrize(
    "names", ["400.5 411.2 420.5 437.5 440.1", "0.5 1.0 1.5 2.0 2.5", "7157 672 1956 4609 3845"]
)
def test_numbers_as_column_names(prepare, chain, names):
    frame = (20 * chain).abs().round().set_axis(names.split(), axis=1).astype(int)
    labelled = frame.rename(index="s{}".format)
    for content in (csv(frame), csv(labelled, index=True), labelled.to_csv(index_label="sample")):
        table = prepare(content)
        assert (table.variables, table.n_rows) == (tuple(names.split()), len(chain))


def test_a_large_first_row_of_a_covariance_matrix_is_no_header(prepare):
    values = np.random.default_rng(0).normal(size=(200, 14)).cumsum(axis=1)
    matrix = (pd.DataFrame(values) * [1000, *[1] * 13]).cov().round(3)
    assert len(prepare(csv(matrix, header=False), n=200).variables) == 14


def test_points_beside_hundreds_may_group_thousands(prepare, refusal, chain):
    frame = (1000 + 200 * chain).round().astype(int)
    content = csv(frame.map("{:,}".format), sep="\t").replace(",", ".")
    assert "--decimal" in refusal(content)
    np.testing.assert_array_equal(prepare(content, decimal=",").values, frame)


def test_a_slip_in_the_first_row_does_not_make_it_the_header(refusal, chain):
    frame = chain.astype(object)
    frame.loc[0, "b"] = "oops"
    assert "'b' has 'oops' in row 1" in refusal(csv(frame, index=True))


def test_sheets(prepare, refusal, chain, items, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["A study"]}).to_excel(book, sheet_name="Cover", index=False)
        chain.to_excel(book, sheet_name="Wave 1", index=False)
        items.to_excel(book, sheet_name="Wave 2", index=False)
    assert "Read the sheet 'Wave 1'" in prepare(path).notes[0].message
    assert prepare(path, sheet="Wave 2").n_rows == prepare(path, sheet="3").n_rows == len(items)
    assert "Did you mean 'Wave 2'" in refusal(path, sheet="wave2")


def test_spss_labels_and_declared_codes(prepare, items, tmp_path):
    items.loc[:9, "q1"] = 99
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(items, path, column_labels={"q1": "Sad"}, missing_ranges={"q1": [99]})
    table = prepare(path)
    assert table.labels == {"q1": "Sad"}
    assert np.isnan(table.values[:, 0]).sum() == 10


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels_name_the_groups(prepare, items, tmp_path, write):
    items["arm"], path = np.resize([2, 1, 3], len(items)), tmp_path / "survey"
    write(items, path, variable_value_labels={"arm": {1: "Placebo", 2: "Drug"}})
    for data in (path, io.BytesIO(path.read_bytes())):
        by = prepare(data, "compare", by="arm").by
        assert (by.levels, by.codes[:3].tolist()) == (("Placebo", "Drug", "3"), [1, 0, 2])
    write(items, path, variable_value_labels={"arm": {1: "Drug", 2: "Drug"}})
    assert prepare(path, "compare", by="arm").by.levels == ("1", "2", "3")


def test_codes_of_groups_are_read_as_written(prepare, chain, either_route):
    content = csv(chain.assign(family=np.resize(["1.1", "1.10", "1.2"], len(chain))))
    assert set(prepare(content, cluster="family").cluster.levels) == {"1.1", "1.10", "1.2"}


def test_frames_of_every_type_are_read_and_left_unchanged(prepare, chain):
    rating = pd.cut(chain.c, 3, labels=["low", "middle", "high"])
    frame = pd.DataFrame(
        {
            0: chain.a.astype("Float64").mask(chain.index == 3),
            1.5: (chain.b > 0).astype("boolean").mask(chain.index == 4),
            ("x", "y"): rating,
            "object": chain.d.astype(object),
            "written": chain.e.astype(str),
            "category": (chain.a * chain.e > 0).astype(int).astype("category"),
        }
    )
    before = frame.copy()
    table = prepare(frame, na_values=chain.d[0], correlation="polychoric")
    pd.testing.assert_frame_equal(frame, before)
    assert table.variables == ("0", "1.5", "x_y", "object", "written", "category")
    assert table.ordinal.tolist() == [False, True, True, False, False, False]
    assert list(table.categories) == ["category"]
    np.testing.assert_array_equal(table.values[:, 2], rating.cat.codes + 1)
    assert np.isnan(table.values[[3, 4, 0], [0, 1, 3]]).all()


def test_arrays_are_copied(prepare, chain):
    array = chain.to_numpy(copy=True)
    table = prepare(array)
    assert table.variables[:2] == ("V1", "V2")
    assert not np.shares_memory(table.values, array)
    masked = np.ma.masked_greater(array, 2)
    assert np.isnan(prepare(masked).values).sum() == masked.mask.sum()


@pytest.mark.parametrize(
    "data",
    [
        None,
        3,
        np.arange(5.0),
        np.ones((2, 2, 2)),
        [[1, 2], [3]],
        pd.DataFrame(),
        pd.DataFrame(index=range(20)),
        b"",
        b"a,b\n",
        b"\0\1" * 99,
    ],
)
def test_things_that_are_no_table(refusal, data):
    assert refusal(data)


def test_a_missing_file_gets_a_suggestion(refusal, tmp_path):
    (tmp_path / "survey.csv").touch()
    assert "Did you mean 'survey.csv'" in refusal(tmp_path / "survy.csv")
    assert "cannot be opened" in refusal(tmp_path)


def test_limits(refusal, chain, monkeypatch, tmp_path):
    assert "rows" in refusal(np.broadcast_to(1.0, (10**8, 3)))
    assert "--columns" in refusal(np.broadcast_to(1.0, (5, 30_000)))
    with pd.ExcelWriter(tmp_path / "far.xlsx", engine="xlsxwriter") as book:
        chain.to_excel(book)
        book.sheets["Sheet1"].write("XFD1000000", 1)
    assert "cells" in refusal(tmp_path / "far.xlsx")
    monkeypatch.setattr(limits, "memory", lambda: 10**6)
    assert "decompressed" in refusal(gzip.compress(b"1,2\n" * 10**6))
    assert "cells" in refusal(b"a,b\n" + b"1,2\n" * 10**5)
    assert "200 variables" in refusal(np.ones((5, 200)))


def test_names_stand_above_units_though_some_columns_are_empty(prepare, chain):
    table = prepare(
        "a,b,c,d,e,f,g\nkg,m,s,V,K,,mol\n"
        + chain.assign(f="", g="").to_csv(index=False, header=False)
    )
    assert table.variables == tuple("abcde")


def test_row_names_do_not_settle_the_decimal_mark(refusal):
    counts = np.random.default_rng(0).integers(500, 1500, (40, 3))
    rows = [f"1333.{k};" + ";".join(f"{n:,}" for n in row) for k, row in enumerate(counts)]
    assert "--decimal" in refusal("\n".join([";a;b;c", *rows]).replace(",", "."))


def test_subjects_1_1_and_1_10_are_two(prepare, chain):
    who = np.repeat(np.arange(1, 13), 10)
    data = chain.add(who % 5, axis=0).assign(who=[f"1.{k}" for k in who])
    text = data.to_csv(index=False)
    assert len(prepare(text, subject="who").subject.levels) == 12
    assert len(prepare(text, nominal="who").categories["who"]) == 12
