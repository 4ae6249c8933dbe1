"""From rows of text cells, as in a CSV file or a worksheet, to a sheet."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

import pandas as pd
import pyarrow as pa

from ggm.data.cells import DASHES, NO_VALUE, is_number
from ggm.data.limits import check_shape
from ggm.data.read.layout import Layout, Row, filled_length
from ggm.data.read.sheet import Sheet
from ggm.errors import InputError, count
from ggm.notes import Note

_CELLS_AT_ONCE = 2**18
_LONGEST_FOOTER = 30
_SUMMARY = re.compile(
    r"(grand )?totals?|sum|summe|means?|average|median|sd|std\.?( ?dev\.?)?|合计|总计|平均值?", re.I
)


def collect_rows(rows: Iterable[Row], layout: Layout) -> tuple[pa.Table, tuple[int, ...]]:
    """The rows below the header as text columns, and the numbers of those that were short."""
    width = len(layout.header)
    header = list(layout.header)
    # Files that were joined end to end repeat their header.
    repeats = header if not is_number(header[-1]) and layout.header_row is not None else None
    rows = (row for row in rows if (len(row) > 1 or filled_length(row)) and row != repeats)
    batches, short, done = [pa.array([], pa.large_string())], [], 0
    while batch := list(islice(rows, max(1, _CELLS_AT_ONCE // width))):
        cells: list[str] = []
        for number, row in enumerate(batch, done + 1):
            if len(row) != width:
                if len(row) < width and filled_length(row):
                    short.append(number)
                row = _fitted(row, width, number)
            cells += row
        batches.append(pa.array(cells, pa.large_string()))
        done += len(batch)
        check_shape(done, width)
    flat = pa.concat_arrays(batches)
    del batches
    columns = [flat[position::width] for position in range(width)]
    return pa.table(columns, names=list(map(str, range(width)))), tuple(short)


def make_sheet(body: pa.Table, layout: Layout, above: Sequence[Row], short: Sequence[int]) -> Sheet:
    """Put the `body` under its header, without a footer. `above` are the rows before the body."""
    n_rows = body.num_rows - _footer_length(body, layout)
    footer = body.slice(n_rows)
    remarks = _remarks(layout, above, sum(map(any, _as_rows(footer))))
    return Sheet(
        frame=_to_frame(body.slice(0, n_rows)),
        header=layout.header,
        headless=layout.header_row is None,
        labels=dict(zip(layout.header, layout.labels, strict=False)),
        short_rows=tuple(number for number in short if number <= n_rows),
        notes=tuple(Note("layout", remark) for remark in remarks),
    )


def _to_frame(body: pa.Table) -> pd.DataFrame:
    numbers_in_place = {pa.float64(): pd.ArrowDtype(pa.float64())}
    return body.to_pandas(types_mapper=numbers_in_place.get, use_threads=False)


def _fitted(row: Row, width: int, number: int) -> Row:
    if filled_length(row) <= width:
        return [*row[:width], *[""] * (width - len(row))]
    if not any(map(is_number, row)):
        return [" ".join(row), *[""] * (width - 1)]
    raise InputError(
        f"Row {number:,} has {count(filled_length(row), 'cell')}, but the header has {width:,}. "
        "A cell may hold the separator, as a decimal comma does in a comma-separated file. "
        "Put such cells in quotes, or give every column a name."
    )


def _as_rows(table: pa.Table) -> list[Row]:
    columns = [column.to_pylist() for column in table.columns[:200]]
    rows = zip(*columns, strict=True)
    return [["" if cell is None else str(cell).strip() for cell in row] for row in rows]


def _footer_length(body: pa.Table, layout: Layout) -> int:
    """How many of the last rows are remarks, such as a source, or totals of the rows above."""
    rows = _as_rows(body.slice(max(0, body.num_rows - _LONGEST_FOOTER)))
    if not any(is_number(cell) for row in rows for cell in row):
        return 0
    labels = [next(filter(None, row), "").rstrip(":") for row in rows]
    length = 0
    for row, label in zip(reversed(rows), reversed(labels), strict=True):
        filled = [cell for cell in row if cell not in NO_VALUE]
        is_remark = not any(map(is_number, filled)) and 2 * len(filled) <= len(row)
        is_summary = _SUMMARY.fullmatch(label) and labels.count(label) == 1
        # The last row of an upper triangle has a label and at most a dash.
        is_variable = label in layout.header or row[-1] in DASHES or re.match(r"\d+\. ", label)
        if filled and (is_variable or not (is_remark or is_summary)):
            break
        length += 1
    return length


def _remarks(layout: Layout, above: Sequence[Row], footer: int) -> Iterable[str]:
    top = layout.first_row if layout.header_row is None else layout.header_row
    if title := sum(bool(filled_length(row)) for row in above[:top]):
        yield f"Skipped {count(title, 'line')} above the table, taken for a title."
    if layout.header_row is None:
        yield "The first row holds numbers, so it is read as data. The columns are V1, V2, ..."
    elif extra := layout.first_row - layout.header_row - 1:
        yield f"Skipped {count(extra, 'row')} of text under the header, taken for descriptions."
    if footer:
        yield f"Skipped {count(footer, 'row')} at the end, taken for remarks or totals."
