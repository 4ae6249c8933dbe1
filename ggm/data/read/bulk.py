"""Regular text files, read straight into one array of numbers."""

import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ggm.core.arrays import Flags, Floats
from ggm.core.errors import InputError
from ggm.data.cells import BLANKS, TEXT
from ggm.data.limits import check_shape
from ggm.data.read.heading import TextRow
from ggm.data.read.stream import Stream

# A chunk should stay in the cache, and yet have enough rows to repay the cost of each column.
_CELLS_AT_ONCE = 2**18
_FEWEST_ROWS_AT_ONCE = 2048
_EXAMPLES = 5
# While the decimal mark is in doubt, only whole numbers are plain.
_NO_MARK = "\x01"
# pandas 2 drops the extra cells of a chunk's first row, unless they have a column to go to.
_NEEDS_SPARE_COLUMN = pd.__version__.startswith("2.")


@dataclass(frozen=True)
class Body:
    """The rows of a UTF-8 `stream`, from the byte `start` to the byte `end`, as a file."""

    stream: Stream
    start: int
    end: int
    separator: str
    decimal: str | None

    def read(self, size: int) -> bytes:
        piece: bytes = self.stream.file.read(min(size, self.end - self.stream.file.tell()))
        return piece

    def __iter__(self) -> Iterator[bytes]:
        self.stream.file.seek(self.start)
        return iter(lambda: self.read(2**18), b"")


def read_in_bulk(
    body: Body, header: TextRow, examples: Sequence[TextRow], keep_text: Collection[str]
) -> pd.DataFrame | None:
    """The rows below the `header`, or None if one of them needs a closer look.

    Columns of plain numbers become floats, unless they are named in `keep_text`.
    """
    width, examples = len(header), [row for row in examples if row][:_EXAMPLES]
    if len(set(map(len, examples))) != 1 or len(examples[0]) < width:
        return None
    # Long runs of digits are codes.
    number = rf"-?[0-9]{{0,15}}([{body.decimal or _NO_MARK}][0-9]+)?([eE][-+]?[0-9]+)?"
    plain = re.compile("|".join([number, *BLANKS]))
    numeric = np.array([all(map(plain.fullmatch, cells)) for cells in zip(*examples, strict=True)])
    numeric[:width] &= [name not in keep_text for name in header]
    # Alone among words, as in a table of groups, numbers are names.
    numeric[:width] &= np.count_nonzero(numeric[:width]) > 1
    try:
        frame = _parse(body, numeric)
    except InputError:
        raise
    except (ValueError, OverflowError, pd.errors.ParserWarning):
        return None
    if not _is_regular(frame, body, header):
        return None
    return frame if frame.shape[1] == width else frame.iloc[:, :width]


def _parse(body: Body, numeric: Flags) -> pd.DataFrame:
    """If text turns up in a `numeric` column, the file is read again with that column as text."""
    positions, others = np.flatnonzero(numeric), np.flatnonzero(~numeric).tolist()
    numbers: Floats = np.empty((len(positions), 0))
    texts, done, found = [], 0, numeric
    # Between spaces, an empty cell can only be the padding of a short row.
    blanks = [blank for blank in BLANKS if blank or body.separator != " "]
    body.stream.file.seek(body.start)
    with (
        warnings.catch_warnings(action="error", category=pd.errors.ParserWarning),
        pd.read_csv(
            body,
            sep=r"\s+" if body.separator == " " else body.separator,
            engine="c",
            decimal=body.decimal or _NO_MARK,
            names=range(len(numeric) + _NEEDS_SPARE_COLUMN),
            converters={len(numeric): bool} if _NEEDS_SPARE_COLUMN else None,
            index_col=False,
            dtype=dict.fromkeys(others, TEXT) or None,
            keep_default_na=False,
            na_values=dict.fromkeys(positions.tolist(), blanks) if others else blanks,
            chunksize=max(_FEWEST_ROWS_AT_ONCE, _CELLS_AT_ONCE // len(numeric)),
            low_memory=False,
        ) as chunks,
    ):
        for chunk in chunks:
            if _NEEDS_SPARE_COLUMN and chunk.pop(len(numeric)).any():
                raise ValueError("A row is too long.")
            found = found & [dtype.kind in "fiu" for dtype in chunk.dtypes.tolist()]
            if (found != numeric).any():
                if done:
                    continue  # To find every such column in one pass.
                break
            if done + len(chunk) > numbers.shape[1]:
                numbers = _with_room(numbers[:, :done], done + len(chunk), len(numeric), body)
            part = chunk.iloc[:, positions] if others else chunk
            numbers[:, done : done + len(chunk)] = part.to_numpy(float).T
            texts += [chunk[others]] if others else []
            done += len(chunk)
    if (found != numeric).any():
        del numbers
        return _parse(body, found)
    frame = pd.DataFrame(numbers[:, :done].T, columns=positions, copy=False)
    if not others:
        return frame
    return pd.concat([frame, pd.concat(texts, ignore_index=True)], axis=1).sort_index(axis=1)


def _with_room(numbers: Floats, n_rows: int, width: int, body: Body) -> Floats:
    """`numbers` with room for all the rows, judging by the `n_rows` that have been read."""
    unread = (body.end - body.start) / (body.stream.file.tell() - body.start) - 1
    check_shape(n_rows * (1 + unread), width)
    # The parser reads ahead of its rows. Spare room that is never written to costs no memory.
    larger = np.empty((len(numbers), int(n_rows * (1 + 2 * unread))))
    larger[:, : numbers.shape[1]] = numbers
    return larger


def _is_regular(frame: pd.DataFrame, body: Body, header: TextRow) -> bool:
    """Whether every row has all its cells and no more, and is neither a header nor misquoted."""
    width = len(header)
    texts = {j: frame[j] for j, dtype in enumerate(frame.dtypes.tolist()) if dtype.kind != "f"}
    if any(text.str.contains('^ +"|[\r\n]').any() for text in texts.values()):
        return False
    if width - 1 in texts and (texts[width - 1] == header[-1]).any():
        return False
    if frame.shape[1] > width and frame.iloc[:, width:].notna().any(axis=None):
        return False
    # pandas pads a short row with blanks; the number of separators shows whether it did.
    last = frame[frame.shape[1] - 1].array
    is_padded = last.dtype.kind != "f" and (last == "").any()
    if not is_padded and (body.separator == " " or not last.isna().any()):
        return True
    quoted = sum(text.str.count(re.escape(body.separator)).sum() for text in texts.values())
    counted = sum(np.count_nonzero(np.frombuffer(b, np.uint8) == ord(body.separator)) for b in body)
    return bool(body.separator != " " and counted == len(frame) * (frame.shape[1] - 1) + quoted)
