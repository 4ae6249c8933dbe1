"""Excel and OpenDocument workbooks."""

import re
import zipfile
from dataclasses import replace
from typing import Any

from ggm.data.cells import is_number
from ggm.data.limits import check_shape
from ggm.data.read.grid import collect_rows, make_sheet
from ggm.data.read.layout import Row, find_layout
from ggm.data.read.sheet import Sheet
from ggm.data.read.stream import Stream, refusing_damage
from ggm.errors import InputError, name_list, suggestion
from ggm.notes import Note
from ggm.settings import Settings


def read_workbook(stream: Stream, settings: Settings) -> Sheet:
    from python_calamine import CalamineWorkbook

    with refusing_damage("Excel"):
        _check_extents(stream)
        stream.file.seek(0)
        book = CalamineWorkbook.from_filelike(stream.file)
        names = book.sheet_names
        if settings.sheet is None:
            name = next((name for name in names if _holds_numbers(_rows(book, name, 50))), names[0])
        else:
            name = _find_sheet(settings.sheet, names)
        rows = _rows(book, name)
    layout = find_layout(rows[:300])
    body, short = collect_rows(rows[layout.first_row :], layout)
    sheet = make_sheet(body, layout, rows, short)
    notes = sheet.notes
    if settings.sheet is None and len(names) > 1:
        others = name_list(other for other in names if other != name)
        notes += (Note("sheet", f"Read the sheet '{name}'. Use --sheet for {others}."),)
    # Cells that Excel holds as numbers are written with a point here, whatever the locale.
    has_points = any("." in cell and is_number(cell) for row in rows[:300] for cell in row[:100])
    return replace(sheet, decimal="." if has_points else None, source=stream.source, notes=notes)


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


def _rows(book: Any, name: str, most: int | None = None) -> list[Row]:
    return [list(map(_text, row)) for row in book.get_sheet_by_name(name).to_python(nrows=most)]


def _text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _holds_numbers(rows: list[Row]) -> bool:
    return sum(sum(map(is_number, row[:100])) > 1 for row in rows) > 1
