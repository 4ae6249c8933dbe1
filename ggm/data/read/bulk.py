"""Large, regular text files, read straight into numbers."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ggm.data.cells import BLANKS
from ggm.data.read.layout import Layout, Row
from ggm.data.read.stream import Stream

# Given a path, pandas reads on several cores, but maps the whole file and skips lines, not rows.
_MOST_MAPPED = 3 * 10**8


@dataclass(frozen=True)
class Dialect:
    """How a text file is written. `preamble` is its lines above the data."""

    encoding: str
    separator: str
    decimal: str | None
    # Whether spaces come between a separator and a quote.
    padded: bool
    preamble: Sequence[str]


def read_in_bulk(
    stream: Stream, dialect: Dialect, layout: Layout, examples: Sequence[Row]
) -> pd.DataFrame | None:
    """The rows below the header, or None if a row or a cell needs a closer look."""
    width = len(layout.header)
    examples = [row for row in examples[: max(5, 5000 // width)] if len(row) >= width]
    if not examples:
        return None
    # While the decimal mark is in doubt, only whole numbers are plain.
    plain = re.compile(rf"-?[0-9]*[{dialect.decimal or 0}]?[0-9]+([eE][-+]?[0-9]+)?|NA|NaN|nan|")
    numeric = [all(plain.fullmatch(row[j]) for row in examples) for j in range(width)]
    numeric += [True] * (len(examples[0]) - width)
    try:
        frame = _parse(stream, dialect, layout, numeric)
        found = [dtype.kind in "fiu" for dtype in frame.dtypes]
        if not any(found):
            return None
        if found != numeric:
            # Text turned up further down, so those columns are read again as they were written.
            del frame
            numeric = found
            frame = _parse(stream, dialect, layout, numeric)
    except (ValueError, OverflowError, pd.errors.ParserWarning):
        return None
    text = [frame[j].str for j in range(width) if not numeric[j]]
    if any(column.contains("\n", regex=False).any() for column in text):
        return None
    if frame.iloc[:, width:].notna().any(axis=None):
        return None
    # pandas pads a short row with blanks; counting the separators shows whether it did.
    last = frame[len(numeric) - 1]
    if last.isna().any() if numeric[-1] else (last.fillna("") == "").any():
        quoted = sum(column.count(re.escape(dialect.separator)).sum() for column in text)
        expected = len(frame) * (len(numeric) - 1) + quoted
        if dialect.separator == " " or _separators_in_rows(stream, dialect) != expected:
            return None
    return frame.iloc[:, :width] if len(numeric) > width else frame


def _parse(stream: Stream, dialect: Dialect, layout: Layout, numeric: list[bool]) -> pd.DataFrame:
    stream.file.seek(0)
    by_path = (
        stream.path and stream.size < _MOST_MAPPED and len(dialect.preamble) == layout.first_row
    )
    with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        return pd.read_csv(
            stream.path if by_path else stream.file,
            sep=r"\s+" if dialect.separator == " " else dialect.separator,
            encoding=dialect.encoding,
            decimal=dialect.decimal or ".",
            compression=None,
            skiprows=layout.first_row,
            skipinitialspace=dialect.padded,
            names=range(len(numeric)),
            index_col=False,
            dtype={j: "str" for j, is_numeric in enumerate(numeric) if not is_numeric} or None,
            keep_default_na=False,
            na_values=BLANKS if all(numeric) else {j: BLANKS for j, n in enumerate(numeric) if n},
        )


def _separators_in_rows(stream: Stream, dialect: Dialect) -> int:
    stream.file.seek(0)
    chunks = (np.frombuffer(part, np.uint8) for part in iter(lambda: stream.file.read(2**18), b""))
    total = sum(int(np.count_nonzero(chunk == ord(dialect.separator))) for chunk in chunks)
    return total - "".join(dialect.preamble).count(dialect.separator)
