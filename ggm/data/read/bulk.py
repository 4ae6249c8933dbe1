"""Large, regular text files, read straight into one array of numbers."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ggm.data.cells import BLANKS
from ggm.data.limits import check_shape
from ggm.data.read.layout import Layout, Row
from ggm.data.read.stream import Stream

_CELLS_AT_ONCE = 2**20
_FEWEST_ROWS_AT_ONCE = 512


@dataclass(frozen=True)
class Dialect:
    """How a text file is written. `preamble` is its lines above the data."""

    encoding: str
    separator: str
    decimal: str | None
    # Whether spaces come between a separator and a quote.
    padded: bool
    preamble: Sequence[str]

    @property
    def splits_as_bytes(self) -> bool:
        """Whether its lines can be found without decoding it."""
        return not self.encoding.startswith(("utf-16", "utf-32"))


def read_in_bulk(
    stream: Stream, dialect: Dialect, layout: Layout, examples: Sequence[Row]
) -> pd.DataFrame | None:
    """The rows below the header, or None if a row or a cell needs a closer look."""
    width = len(layout.header)
    examples = [row for row in examples[: max(5, 5000 // width)] if len(row) >= width]
    if not examples:
        return None
    # While the decimal mark is in doubt, only whole numbers are plain. Long ones are codes.
    fraction = rf"([{dialect.decimal}][0-9]+)?" if dialect.decimal else ""
    plain = re.compile(rf"-?[0-9]{{0,15}}{fraction}([eE][-+]?[0-9]+)?|NA|NaN|nan")
    numeric = np.ones(len(examples[0]), dtype=bool)
    numeric[:width] = [all(plain.fullmatch(row[j]) for row in examples) for j in range(width)]
    line_ends = _count(stream, "\n") or _count(stream, "\r")
    check_shape(line_ends, width)
    frame = None
    try:
        while frame is None and numeric.any():
            frame = _parse(stream, dialect, layout.first_row, numeric, line_ends + 1)
    except (ValueError, OverflowError, pd.errors.ParserWarning):
        return None
    if frame is None or not _is_regular(frame, stream, dialect, numeric, width):
        return None
    return frame.iloc[:, :width]


def _parse(
    stream: Stream, dialect: Dialect, skipped: int, numeric: np.ndarray, most_rows: int
) -> pd.DataFrame | None:
    """None if text turns up in a `numeric` column, which is then marked for another try."""
    positions, others = np.flatnonzero(numeric), np.flatnonzero(~numeric).tolist()
    numbers, texts, done = np.empty((len(positions), most_rows)), [], 0
    skipped = 0 if _move_past_preamble(stream, dialect) else skipped
    with (
        warnings.catch_warnings(action="error", category=pd.errors.ParserWarning),
        pd.read_csv(
            stream.file,
            sep=r"\s+" if dialect.separator == " " else dialect.separator,
            encoding=dialect.encoding,
            decimal=dialect.decimal or ".",
            skiprows=skipped or None,
            skipinitialspace=dialect.padded,
            names=range(len(numeric)),
            index_col=False,
            dtype=dict.fromkeys(others, "str") or None,
            keep_default_na=False,
            na_values=dict.fromkeys(positions.tolist(), BLANKS) if others else BLANKS,
            chunksize=max(_FEWEST_ROWS_AT_ONCE, _CELLS_AT_ONCE // len(numeric)),
            low_memory=False,
        ) as chunks,
    ):
        for chunk in chunks:
            found = [dtype.kind in "fiu" for dtype in chunk.dtypes]
            if (numeric > found).any():
                numeric &= found
                return None
            part = chunk.iloc[:, positions] if others else chunk
            numbers[:, done : done + len(chunk)] = part.to_numpy(float).T
            texts += [chunk[others]] if others else []
            done += len(chunk)
    frame = pd.DataFrame(numbers[:, :done].T, columns=positions, copy=False)
    if not others:
        return frame
    return pd.concat([frame, pd.concat(texts, ignore_index=True)], axis=1).sort_index(axis=1)


def _move_past_preamble(stream: Stream, dialect: Dialect) -> bool:
    """Go to the first row if its byte can be found, since `skiprows` slows pandas by a fifth."""
    stream.file.seek(0)
    lines = b"".join(stream.file.readline(4 * len(line) + 4) for line in dialect.preamble)
    text = lines.decode(dialect.encoding, "replace").replace("\r\n", "\n")
    if text == "".join(dialect.preamble) and dialect.splits_as_bytes:
        return True
    stream.file.seek(0)
    return False


def _is_regular(
    frame: pd.DataFrame, stream: Stream, dialect: Dialect, numeric: np.ndarray, width: int
) -> bool:
    """Whether every row has all its cells and no more, and no quote runs on to another line."""
    texts = [frame[j].str for j in np.flatnonzero(~numeric)]
    if any(text.contains("\n", regex=False).any() for text in texts):
        return False
    if frame.iloc[:, width:].notna().any(axis=None):
        return False
    last = frame.iloc[:, -1]
    if last.notna().all() and (numeric[-1] or (last != "").all()):
        return True
    # pandas pads a short row with blanks; the number of separators shows whether it did.
    quoted = sum(text.count(re.escape(dialect.separator)).sum() for text in texts)
    above = "".join(dialect.preamble).count(dialect.separator)
    expected = above + len(frame) * (len(numeric) - 1) + quoted
    return dialect.separator != " " and _count(stream, dialect.separator) == expected


def _count(stream: Stream, character: str) -> int:
    stream.file.seek(0)
    chunks = (np.frombuffer(part, np.uint8) for part in iter(lambda: stream.file.read(2**18), b""))
    return sum(int(np.count_nonzero(chunk == ord(character))) for chunk in chunks)
