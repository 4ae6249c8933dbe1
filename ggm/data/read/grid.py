"""From rows of text cells, as in a CSV file or a worksheet, to a sheet."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa

from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import count
from ggm.data.cells import DASHES, NO_VALUE, TEXT, is_number
from ggm.data.limits import check_shape
from ggm.data.read.heading import CELLS_SEEN, Heading, TextRow, filled_length, first_cells
from ggm.data.read.sheet import Sheet
from ggm.data.totals import name_summaries

_CELLS_AT_ONCE = 2**18
LONGEST_FOOTER = 30
_REMARK = re.compile(r"[#*©]|(notes?|sources?|exported|generated)\b|[^\W\d]+: ", re.I)


def collect_rows(rows: Iterable[TextRow], heading: Heading) -> tuple[pd.DataFrame, tuple[int, ...]]:
    """The rows below the header as text columns, and the numbers of those that were short."""
    width = len(heading.header)
    header = list(heading.header)
    # Files that were joined end to end repeat their header.
    repeats = header if not is_number(header[-1]) and heading.header_row is not None else None
    rows = (row for row in rows if (len(row) > 1 or filled_length(row)) and row != repeats)
    batches, short, done = [pa.array([], pa.large_string())], [], 0
    while batch := list(islice(rows, max(1, _CELLS_AT_ONCE // width))):
        cells: list[str] = []
        for number, row in enumerate(batch, done + 1):
            if len(row) != width:
                if len(row) < width and filled_length(row):
                    short.append(number)
                row = fitted(row, width, number)
            cells += row
        batches.append(pa.array(cells, pa.large_string()))
        done += len(batch)
        check_shape(done, width)
    flat = pa.concat_arrays(batches)
    del batches
    columns = {j: pd.array(flat.take(np.arange(j, len(flat), width)), TEXT) for j in range(width)}
    return pd.DataFrame(columns, copy=False), tuple(short)


def make_sheet(
    body: pd.DataFrame,
    heading: Heading,
    above: Sequence[TextRow],
    short: Sequence[int] = (),
    footer: Sequence[TextRow] | None = None,
) -> Sheet:
    """Put the `body` under its header, and cut off its `footer` unless that was done beforehand.

    `above` are the rows before the body, and `short` the numbers of rows that lacked cells.
    """
    if footer is None:
        last = body.iloc[-LONGEST_FOOTER:, :CELLS_SEEN].to_numpy(object, na_value="")
        footer = find_footer(last.tolist(), heading)
        body = body.iloc[: len(body) - len(footer)]
    return Sheet(
        frame=body,
        header=heading.header,
        headless=heading.header_row is None,
        labels=dict(zip(heading.header, heading.labels, strict=False)),
        short_rows=tuple(number for number in short if number <= len(body)),
        notes=tuple(_skipped(heading, above, sum(map(any, footer)))),
    )


def fitted(row: TextRow, width: int, number: int) -> TextRow:
    """`row` with exactly `width` cells. A sentence that holds the separator becomes one cell."""
    if filled_length(row) <= width:
        return [*row[:width], *[""] * (width - len(row))]
    if not any(map(is_number, row)):
        return [" ".join(row), *[""] * (width - 1)]
    raise InputError(
        f"Row {number:,} has {count(filled_length(row), 'cell')}, but the header has {width:,}. "
        "A cell may hold the separator, as a decimal comma does in a comma-separated file. "
        "Put such cells in quotes, or give every column a name."
    )


def find_footer(rows: Sequence[TextRow], heading: Heading) -> Sequence[TextRow]:
    """Those of the last `rows` that are remarks, such as a source, or totals of the rows above."""
    rows = first_cells(rows)
    if 2 * sum(any(map(is_number, row)) for row in rows) < sum(map(any, rows)):
        return []
    labels = [next(filter(None, row), "") for row in rows]
    # Whether "average" is one of a column's categories shows only once all of it is read.
    words = [row[0] for row in rows if row[0] and not is_number(row[0])]
    categories = set(words) if 2 * len(set(words)) < len(words) else set()
    length = 0
    for row, label, is_summary in reversed(
        [*zip(rows, labels, name_summaries(labels), strict=True)]
    ):
        filled = [cell for cell in row if cell not in NO_VALUE]
        is_prose = _REMARK.match(label) or not any(map(is_number, filled))
        is_remark = is_prose and 2 * len(filled) <= len(row)
        is_summary &= label not in categories
        # The last row of an upper triangle has a label and at most a dash.
        is_variable = label in heading.header or row[-1] in DASHES or re.match(r"\d+\. ", label)
        if filled and (is_variable or not (is_remark or is_summary)):
            break
        length += 1
    return rows[len(rows) - length :]


def _filled(rows: Sequence[TextRow]) -> int:
    return sum(filled_length(row) > 0 for row in rows)


def _skipped(heading: Heading, above: Sequence[TextRow], footer: int) -> Iterable[Note]:
    top = heading.first_row if heading.header_row is None else heading.header_row
    if heading.stacked:
        yield Note("layout/stacked")
    if title := _filled(above[: top - heading.stacked]):
        yield Note("layout/title", lines=title)
    if heading.header_row is None:
        yield Note("layout/headless")
    elif extra := _filled(above[heading.header_row + 1 : heading.first_row]):
        yield Note("layout/descriptions", rows=extra)
    if footer:
        yield Note("layout/footer", rows=footer)
