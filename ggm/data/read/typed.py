"""Inputs whose columns come with names and types: frames, arrays, Parquet, SPSS, Stata and SAS."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ggm.core.errors import InputError
from ggm.core.settings import Settings
from ggm.data.limits import check_shape
from ggm.data.read.sheet import Sheet, numbered_names
from ggm.data.read.stream import Stream, refusing_damage


def read_object(data: Any) -> Sheet:
    """A DataFrame, an array, or something that pandas or numpy can make one of."""
    if hasattr(data, "to_pandas"):
        data = data.to_pandas()
    if isinstance(data, pd.DataFrame):
        check_shape(*data.shape)
        return Sheet(frame=data, header=tuple(map(_name, data.columns.tolist())))
    try:
        first = data[0] if isinstance(data, list) and data else data
        if isinstance(first, Mapping) or getattr(getattr(data, "dtype", None), "names", None):
            return read_object(pd.DataFrame(data))
        shape = np.shape(data)
    except (ValueError, TypeError) as error:
        raise InputError(f"The data do not form a table: {error}") from error
    if len(shape) != 2:
        raise InputError(
            "The data must be a path, a DataFrame, or an array with a row for each observation and "
            f"a column for each variable. This is a {type(data).__name__} of shape {shape}."
        )
    check_shape(*shape)
    frame = pd.DataFrame(data.toarray() if hasattr(data, "toarray") else data, copy=False)
    return Sheet(frame=frame, header=numbered_names(shape[1]), headless=True)


def _name(label: Any) -> str:
    if isinstance(label, tuple):
        return "_".join(filter(None, map(str, label)))
    return str(label)


def read_parquet(stream: Stream, settings: Settings) -> Sheet:
    import pyarrow.parquet

    with refusing_damage("Parquet"):
        file = pyarrow.parquet.ParquetFile(stream.file)
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read(use_threads=False)
        table.validate(full=True)
        return replace(read_object(table.to_pandas(split_blocks=True)), source=stream.source)


def read_labelled(kind: str, function: str, stream: Stream, settings: Settings) -> Sheet:
    """Read with pyreadstat's `function`, which turns declared missing codes into blanks."""
    import pyreadstat

    read = getattr(pyreadstat, function)
    options = {"encoding": settings.encoding} if settings.encoding else {}
    if options and function == "read_por":
        raise InputError("A portable file names its own characters. Leave `--encoding` out.")
    with refusing_damage(kind):
        stream.file.seek(0)
        _, about = read(stream.file, metadataonly=True, **options)
        check_shape(about.number_rows or 0, about.number_columns)
        stream.file.seek(0)
        frame, about = read(stream.file, **options)
    labels = {name: label for name, label in about.column_names_to_labels.items() if label}
    value_labels = {
        name: {str(code).removesuffix(".0"): label.strip() for code, label in codes.items()}
        for name, codes in about.variable_value_labels.items()
    }
    source = replace(stream.source, encoding=about.file_encoding and about.file_encoding.lower())
    nominal = frozenset(name for name, kind in about.variable_measure.items() if kind == "nominal")
    sheet = replace(read_object(frame), labels=labels, value_labels=value_labels)
    return replace(sheet, nominal=nominal, source=source)
