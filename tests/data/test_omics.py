"""Omics and imaging tables: their formats, variables in rows, and one file for each subject."""

import gzip
import io
import shlex
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
import rdata
from click.testing import CliRunner
from scipy import sparse
from scipy.io import mmwrite

import ggm
from ggm.cli import app
from ggm.present.report.command import reproduce

SEX = ["F", "M"] * 8


@pytest.fixture
def genes():
    """Samples by genes, whose levels differ far more than the samples do."""
    rng = np.random.default_rng(3)
    values = rng.uniform(4, 14, 60) + rng.normal(size=(16, 60)) / 2
    index = [f"GSM{j}" for j in range(100, 116)]
    return pd.DataFrame(values.round(3), index, [f"gene{j}" for j in range(60)])


def geo(genes):
    def line(name, cells):
        return "\t".join([f"!Sample_{name}", *(f'"{cell}"' for cell in cells)])

    facts = [[f"sex: {sex}", f"age: {20 + j**2 % 31}"] for j, sex in enumerate(SEX)]
    facts[3].reverse()
    lines = ['!Series_title\t"A, b"', "", line("geo_accession", genes.index)]
    lines += [line("characteristics_ch1", cells) for cells in zip(*facts, strict=True)]
    table = genes.T.to_csv(sep="\t", index_label="ID_REF", quoting=2)
    return "\n".join([*lines, "!series_matrix_table_begin", table + "!series_matrix_table_end\n"])


def h5ad(genes, path, layout=None):
    with h5py.File(path, "w") as file:
        if layout is None:
            file["X"] = genes.to_numpy()
        else:
            matrix = sparse.coo_array(genes.to_numpy()).asformat(layout)
            for part in ("data", "indices", "indptr"):
                file[f"X/{part}"] = getattr(matrix, part)
            file["X"].attrs.update({"shape": genes.shape, "encoding-type": f"{layout}_matrix"})
        file["obs/_index"], file["var/_index"] = list(genes.index), list(genes)
        file["obs/sex/categories"], file["obs/sex/codes"] = ["F", "M"], [0, 1] * 8
        file["obs/sex"].attrs["ordered"] = False
        file["obs"].attrs.update({"_index": "_index", "column-order": ["sex"]})
        file["var"].attrs["_index"] = "_index"


def cell_ranger(genes, path):
    matrix = io.BytesIO()
    mmwrite(matrix, sparse.coo_array(genes.T.to_numpy()))
    path.write_bytes(gzip.compress(matrix.getvalue()))
    path.with_name("features.tsv").write_text("".join(f"E{g}\t{g}\tGene\n" for g in genes))
    path.with_name("barcodes.tsv").write_text("\n".join(genes.index))


def rds(frame, path):
    rdata.write_rds(path, frame.set_axis(frame.index.astype(object)))


def annotated(genes):
    return genes.T.assign(Length=range(900, 960), Description="a gene").rename_axis("Geneid")


# Each form by its file's name, with its writer, and whether it must be turned.
FORMS = {
    "rows.tsv": (lambda g, to: g.T.to_csv(to, sep="\t"), True),
    "commas.csv": (lambda g, to: g.T.to_csv(to, sep=";", decimal=","), True),
    "no-corner.txt": (lambda g, to: g.T.to_csv(to, sep=" ", index_label=False), True),
    "annotated.csv": (lambda g, to: annotated(g).to_csv(to), True),
    "names-last.csv": (lambda g, to: g.T.assign(gene=g.columns).to_csv(to, index=False), True),
    "rows.xlsx": (lambda g, to: g.T.to_excel(to), True),
    "rows.parquet": (lambda g, to: g.T.to_parquet(to), True),
    "rows.rds": (lambda g, to: rds(g.T, to), True),
    "frame.rds": (rds, None),
    "geo-cr.txt": (lambda g, to: to.write_bytes(geo(g).replace("\n", "\r").encode()), None),
    "geo.txt.gz": (lambda g, to: to.write_bytes(gzip.compress(geo(g).encode())), None),
    "dense.h5ad": (h5ad, None),
    "csr.h5ad": (lambda g, to: h5ad(g, to, "csr"), None),
    "csc.h5ad": (lambda g, to: h5ad(g, to, "csc"), None),
    "matrix.mtx.gz": (cell_ranger, None),
    "plain.mtx": (lambda g, to: mmwrite(to, g.to_numpy()), None),
    "plain.npy": (lambda g, to: np.save(to, g), None),
    "plain-rows.npy": (lambda g, to: np.save(to, g.T), True),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_one_table(prepare, refusal, genes, tmp_path, form):
    write, transpose = FORMS[form]
    write(genes, path := tmp_path / form)
    table = prepare(path, transpose=transpose)
    np.testing.assert_allclose(table.values, genes, 1e-14)
    if not form.startswith("plain"):
        assert table.variables == tuple(genes)
        assert not transpose or "--transpose" in refusal(path)


@pytest.mark.parametrize(
    "form", ["geo.txt.gz", "dense.h5ad", "frame.rds", "plain.mtx", "plain.npy"]
)
def test_a_file_that_is_cut_short_is_refused(refusal, genes, tmp_path, form):
    FORMS[form][0](genes, path := tmp_path / form)
    assert "cannot be read" in refusal(path.read_bytes()[:-900])


@pytest.mark.parametrize("form", ["geo.txt.gz", "csr.h5ad"])
def test_a_file_is_its_own_sample_sheet(prepare, genes, tmp_path, form):
    FORMS[form][0](genes, tmp_path / form)
    table = prepare(tmp_path / form, given="sex")
    assert table.nodes == tuple(genes)
    assert [table.categories["sex"][int(code)] for code in table.values[:, -1]] == SEX


def test_a_sample_sheet_is_joined_to_the_turned_table(prepare, genes):
    sheet = pd.DataFrame({"sample": genes.index, "age": np.arange(16.0) ** 1.1})
    table = prepare(genes.T, transpose=True, samples=sheet[::-1], given="age")
    np.testing.assert_array_equal(table.values[:, -1], sheet["age"])


@pytest.mark.parametrize(("form", "module"), [("dense.h5ad", "h5py"), ("frame.rds", "rdata")])
def test_a_missing_extra_is_named(refusal, genes, tmp_path, monkeypatch, form, module):
    FORMS[form][0](genes, tmp_path / form)
    monkeypatch.setitem(sys.modules, module, None)
    assert f"ggm[{form.partition('.')[2]}]" in refusal(tmp_path / form)


def test_no_pickle_is_run_and_an_empty_series_is_explained(refusal, genes, tmp_path):
    np.save(tmp_path / "a.npy", genes.to_numpy(object))
    assert "allow_pickle" in refusal(tmp_path / "a.npy")
    assert "supplementary" in refusal(geo(genes[[]]))


def words(size, style):
    letters = np.random.default_rng(0).choice(list("abcdefghiklmnoprst"), (size, 5))
    return [style("".join(word)) for word in letters]


@pytest.mark.parametrize(
    ("heading", "labels", "is_sideways"),
    [
        ("", words(60, str.upper), True),
        ("", words(60, str.title), True),
        ("metabolite", [f"m{j}" for j in range(60)], True),
        ("gene_id", range(7000, 7180, 3), True),
        ("participant", [f"P{j}" for j in range(60)], False),
        ("ID", words(60, str.upper), True),
        ("subject", words(60, str.upper), False),
        ("date", pd.date_range("2020", periods=60).astype(str), False),
    ],
)
def test_variables_in_rows_are_noticed(prepare, refusal, genes, heading, labels, is_sideways):
    table = genes.T.set_axis(labels).set_axis(words(17, str.lower)[1:], axis=1)
    text = table.to_csv(index_label=heading)
    if is_sideways:
        assert "--no-transpose" in refusal(text)
        assert prepare(text, transpose=True).variables == tuple(map(str, labels))
    assert prepare(text, transpose=False if is_sideways else None).n_rows == 60


@pytest.mark.parametrize("corner", ["", False])
@pytest.mark.parametrize("label", ["00{}.11{}", "{}{}", "r{}{}"])
def test_numbers_beside_row_names_are_names(prepare, chain, corner, label):
    chain.index = [label.format(j + 1, j % 7) for j in range(120)]
    chain.columns = ["275881", "2019", "870096", "4", "975067"]
    table = prepare(chain.to_csv(index_label=corner, quoting=2))
    assert table.variables == tuple(chain)
    np.testing.assert_array_equal(table.values, chain)


def test_masses_beside_row_numbers_are_names(prepare, chain):
    chain.columns = ["1.25", "0.5", "2.125", "0.75", "1.5"]
    assert prepare(chain.to_csv()).variables == tuple(chain)


@pytest.fixture
def subjects(chain, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chain[:40].to_csv("ann.csv", index=False)
    chain.iloc[40:80, ::-1].to_csv("bo.csv", index=False)
    chain[80:].to_excel("cy.xlsx", index=False)
    return ["ann.csv", "bo.csv", "cy.xlsx"]


def test_several_files_are_subjects(prepare, refusal, chain, subjects):
    table = prepare(subjects)
    np.testing.assert_array_equal(table.values, chain)
    assert table.subject.levels == ("ann", "bo", "cy")
    assert table.subject.codes.tolist() == [0] * 40 + [1] * 40 + [2] * 40
    assert prepare(subjects, subject="none").subject is None
    assert prepare(subjects, "compare", by="subject").by.levels == ("ann", "bo", "cy")
    assert "same contents" in refusal([*subjects, "bo.csv"])
    chain[list("abcd")].to_csv("di.csv", index=False)
    assert "'di.csv': Only one of this file and the first has 'e'" in refusal([*subjects, "di.csv"])


def test_the_command_for_several_files_gives_all_their_pairs(subjects):
    network = ggm.fit_network(subjects, transpose=False)
    words = shlex.split(reproduce(network).line)[1:]
    assert "--no-transpose" in words

    def run(*more):
        return CliRunner().invoke(app, [*words, "--no-report", "--export-pairs", *more]).exit_code

    assert (run("all.csv"), run("bo.csv"), run("all.pdf")) == (0, 2, 2)
    pairs = pd.read_csv("all.csv")
    assert len(pairs) == 10
    np.testing.assert_allclose(pairs["p_value"], network.pairs["p_value"])


def test_tables_from_the_field(shared, prepare, refusal):
    folder = shared / "field-inputs"
    assert "--transpose" in refusal(folder / "genes-in-rows.tsv")
    turned = prepare(folder / "genes-in-rows.tsv", transpose=True)
    series = prepare(folder / "geo-series-matrix.txt", given="sex")
    assert series.nodes == turned.nodes
    np.testing.assert_array_equal(series.values[:, :120], turned.values)
    assert prepare(folder / "counts-numeric-names.csv").values.shape == (200, 40)
    assert not np.isnan(prepare(folder / "single-cell-zeros.csv").values).any()


def test_short_rows_are_not_lost_in_turning(prepare, refusal, genes):
    lines = genes.T.round(3).to_csv(index_label="gene").splitlines()
    lines[3] = lines[3].rpartition(",")[0]
    table = prepare("\n".join(lines), transpose=True)
    assert "fewer cells than column names in row 3." in " ".join(n.message for n in table.notes)
    assert "which are blank" in refusal("\n".join(lines).replace(",", " "), transpose=True)
