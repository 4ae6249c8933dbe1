"""Arrays and the files of omics tools: NumPy, Matrix Market, GEO, AnnData and R."""

import csv
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from io import BytesIO
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.data.cells import TEXT
from ggm.data.limits import check_shape
from ggm.data.read.sheet import Sheet
from ggm.data.read.stream import Stream, open_stream, refusing_damage
from ggm.data.read.text import read_text
from ggm.data.read.typed import read_object

_TABLE_BEGINS, _TABLE_ENDS = b"!series_matrix_table_begin", b"!series_matrix_table_end"


def read_npy(stream: Stream, settings: Settings) -> Sheet:
    with refusing_damage("NumPy"):
        return replace(read_object(np.load(stream.file, allow_pickle=False)), source=stream.source)


def read_matrix_market(stream: Stream, settings: Settings) -> Sheet:
    from scipy.io import mmread

    with refusing_damage("Matrix Market"):
        size = next(line for line in stream.file if line.strip() and not line.startswith(b"%"))
        check_shape(*sorted(map(int, size.split()[:2]), reverse=True))
        sheet = replace(
            read_object(mmread(BytesIO(stream.head(stream.size)))), source=stream.source
        )
        genes, cells = (_listed_beside(stream, names) for names in ("features genes", "barcodes"))
    if not genes or len(genes[1]) != len(sheet.frame):
        return sheet
    sheet.frame.index = pd.Index([row[:2][-1] for row in genes[1]], dtype=object)
    if cells and len(cells[1]) == len(sheet.header):
        sheet = replace(sheet, header=tuple(row[0] for row in cells[1]), headless=False)
    paths = (*stream.source.paths, *(str(found[0]) for found in (genes, cells) if found))
    note = Note("features", name=genes[0].name)
    return replace(sheet, sideways=True, notes=(note,), source=replace(sheet.source, paths=paths))


def _listed_beside(stream: Stream, names: str) -> tuple[Path, list[list[str]]] | None:
    """The rows of a list that Cell Ranger writes beside its matrix.mtx, with the list's path."""
    for matrix, name, ending in product(map(Path, stream.source.paths), names.split(), ("", ".gz")):
        prefix, found, _ = matrix.name.partition("matrix.mtx")
        if found and (path := matrix.with_name(f"{prefix}{name}.tsv{ending}")).is_file():
            with open_stream(path) as listed:
                lines = listed.head(listed.size).decode().splitlines()
            return path, [line.split("\t") for line in lines if line]
    return None


def read_geo(stream: Stream, settings: Settings) -> Sheet:
    """A series matrix: lines about the series and its samples, then probes by samples."""
    above, _, table = stream.head(stream.size).partition(_TABLE_BEGINS)
    lines = [
        line.decode(errors="replace") for line in above.splitlines() if b"!Sample_" in line[:9]
    ]
    table = table.partition(_TABLE_ENDS)[0].removeprefix(b'"').rstrip(b'"')
    if len(table[: 2**22].strip().splitlines()) < 3:
        raise InputError(
            "This GEO series matrix has no table of values. Series from sequencing keep theirs "
            "in a supplementary file: give that one, with `--transpose`."
        )
    sheet = read_text(Stream(BytesIO(table), len(table), stream.source), settings)
    facts: dict[str, dict[str, str]] = {}
    with refusing_damage("GEO"):
        for name, sample, value in _sample_facts(lines, sheet.header[1:]):
            facts.setdefault(name, {}).setdefault(sample, value)
    samples = pd.DataFrame(facts, index=sheet.header[1:], dtype=TEXT)
    return replace(sheet, sideways=True, samples=samples.loc[:, samples.nunique(dropna=False) > 1])


def _sample_facts(lines: Sequence[str], samples: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """A characteristic carries its name in every cell, and samples may list theirs in any order."""
    rows = list(csv.reader(lines, delimiter="\t"))
    samples = next((row[1:] for row in rows if row[0] == "!Sample_geo_accession"), samples)
    for heading, *cells in rows:
        heading = heading.removeprefix("!Sample_").removesuffix("_ch1")
        for sample, cell in zip(samples, cells, strict=False):
            name, colon, value = cell.partition(":")
            if heading == "characteristics" and colon:
                yield name.strip(), sample, value.strip()
            elif cell and heading in ("characteristics", "title", "source_name", "platform_id"):
                yield heading, sample, cell


def read_h5ad(stream: Stream, settings: Settings) -> Sheet:
    """The matrix X, under the names in `var`, with `obs` as its sample sheet."""
    from scipy import sparse

    h5py = _extra("h5py", "h5ad")
    with refusing_damage("AnnData"), h5py.File(stream.file) as file:
        if not all(name in file for name in ("X", "obs", "var")):
            raise InputError(
                "This HDF5 file holds no AnnData matrix X. Save the data as .h5ad, .npy or CSV."
            )
        matrix, obs, var = file["X"], file["obs"], file["var"]
        shape = tuple(matrix.attrs["shape"] if isinstance(matrix, h5py.Group) else matrix.shape)
        check_shape(*shape)
        if isinstance(matrix, h5py.Group):
            by_row = matrix.attrs["encoding-type"] == "csr_matrix"
            parts = tuple(matrix[name][()] for name in ("data", "indices", "indptr"))
            matrix = (sparse.csr_array if by_row else sparse.csc_array)(parts, shape=shape)
            matrix.check_format()
        values = matrix.toarray() if sparse.issparse(matrix) else matrix[()]
        rows, names = (_h5_column(group[group.attrs["_index"]]) for group in (obs, var))
        columns = {name: _h5_column(obs[name]) for name in obs.attrs["column-order"]}
        sheet = read_object(pd.DataFrame(values, rows, names, copy=False))
        return replace(sheet, samples=pd.DataFrame(columns, rows), source=stream.source)


def _h5_column(stored: Any) -> Any:
    if hasattr(stored, "dtype"):
        return (stored.asstr() if stored.dtype.kind in "OS" else stored)[()]
    if "categories" in stored:
        categories = _h5_column(stored["categories"])
        return pd.Categorical.from_codes(
            stored["codes"][()], categories, bool(stored.attrs["ordered"])
        )
    return pd.Series(_h5_column(stored["values"])).mask(stored["mask"][()]).to_numpy()


def read_rds(stream: Stream, settings: Settings) -> Sheet:
    rdata = _extra("rdata", "rds")
    # It warns of every class that it does not know, such as a tibble's.
    with refusing_damage("R"), warnings.catch_warnings(action="ignore"):
        parsed = rdata.parser.parse_data(stream.head(stream.size), extension=".rds")
        held = rdata.conversion.convert(parsed, default_encoding=settings.encoding)
    if getattr(held, "ndim", None) != 2:
        raise InputError(
            "This R file holds neither a data frame nor a matrix. Take the table out of the object "
            "in R, and save that with saveRDS()."
        )
    return replace(read_object(held), source=stream.source)


def _extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f'Reading .{extra} files needs {module}. Install it with pip install "ggm[{extra}]".'
        ) from None
