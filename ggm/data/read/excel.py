"""Excel and OpenDocument workbooks."""

import re
import zipfile
from dataclasses import replace
from itertools import chain
from typing import Any

from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import name_list, suggestion
from ggm.data.cells import cells_of_numbers, decimal_mark, is_number
from ggm.data.limits import check_shape
from ggm.data.read.grid import collect_rows, make_sheet
from ggm.data.read.heading import CELLS_SEEN, find_heading
from ggm.data.read.sheet import Sheet
from ggm.data.read.stream import Stream, refusing_damage

_ROWS_SEEN = 300


def read_workbook(stream: Stream, settings: Settings) -> Sheet:
    from python_calamine import CalamineWorkbook

    with refusing_damage("Excel"):
        _check_extents(stream)
        stream.file.seek(0)
        book = CalamineWorkbook.from_filelike(stream.file)
        names = book.sheet_names
        if settings.sheet is None:
            with_data = (name for name in names if len(names) == 1 or _holds_numbers(book, name))
            name = next(with_data, names[0])
        else:
            name = _find_sheet(settings.sheet, names)
        cells = _cells(book, name)
    # Numbers that were typed as text set the decimal mark, and true numbers are spelt to match.
    top = [row[:CELLS_SEEN] for row in cells[:_ROWS_SEEN]]
    typed = [[cell.strip() if isinstance(cell, str) else "" for cell in row] for row in top[1:]]
    decimal = settings.decimal or decimal_mark(cells_of_numbers(typed))
    if decimal is None and any(isinstance(cell, float) and cell % 1 for cell in chain(*top)):
        decimal = "."
    rows = [[_text(cell, decimal or ".") for cell in row] for row in cells]
    del cells
    heading = find_heading(rows[:_ROWS_SEEN])
    body, short = collect_rows(rows[heading.first_row :], heading)
    sheet = make_sheet(body, heading, rows, short)
    if settings.sheet is None and len(names) > 1:
        sheet = sheet.noting(Note("sheet", name=name, others=[n for n in names if n != name]))
    return replace(sheet, decimal=decimal, source=stream.source)


def _check_extents(stream: Stream) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away can exhaust memory."""
    if stream.head(2) != b"PK":
        return
    archive = zipfile.ZipFile(stream.file)
    for name in archive.namelist():
        with archive.open(name) as member:
            extent = re.search(rb'<dimension ref="\w+:([A-Z]+)([0-9]+)"', member.read(4096))
        if extent:
            letters = enumerate(reversed(extent[1]))
            check_shape(int(extent[2]), sum((code - 64) * 26**place for place, code in letters))


def _find_sheet(wanted: str | int, names: list[str]) -> str:
    if str(wanted) in names:
        return str(wanted)
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(
        f"There is no sheet '{wanted}'.{suggestion(str(wanted), names)} "
        f"The workbook has {name_list(names)}; give a name, or a number counting from 1."
    )


def _cells(book: Any, name: str, most: int | None = None) -> list[list[Any]]:
    return list(book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=most))


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell)


def _holds_numbers(book: Any, name: str) -> bool:
    """Whether a sheet is data, as against a cover or a codebook."""
    rows = _cells(book, name, 50)
    return sum(sum(is_number(str(cell)) for cell in row[:CELLS_SEEN]) > 1 for row in rows) > 1
