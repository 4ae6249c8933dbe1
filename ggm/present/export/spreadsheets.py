"""CSV and Excel, in which a name is never a formula."""

import io
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from ggm.analysis.bootstrap import BootstrapResult
from ggm.analysis.network import NetworkResult
from ggm.analysis.result import Result
from ggm.core.errors import InputError
from ggm.present.document import flat_table, public_settings, to_json
from ggm.present.scope import scope_of
from ggm.present.text import FORMULA, printable
from ggm.version import VERSION

_EXCEL_ROWS = 1_048_575
_WIDEST_MATRIX = 500
_LONGEST_SHEET_NAME = 31
_LONGEST_CELL = 32_767
_UNFIT_FOR_TITLES = re.compile(r"[^ -\ud7ff]|[\[\]:*?/\\'_]")

# The keys that lead to a part of a result's contents.
Place = tuple[str, ...]


def csv_file(result: Result) -> bytes:
    """The result's first table."""
    table, scope = _first_table(result), scope_of(result)
    if isinstance(result, BootstrapResult):
        scope = f"{len(table):,} of {len(result.of.network.pairs):,} pairs, edges or not. {scope}"
    return csv_of(table, scope)


def csv_of(table: pd.DataFrame, scope: str) -> bytes:
    """`scope` is a last column, since a comment line stops some programs from reading a file."""
    table = flat_table(table).assign(**{"scope": scope} if scope else {})
    text_columns = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    table = table.assign(**{name: _inert(table[name]) for name in text_columns})
    header = _inert(pd.Series(table.columns)).tolist()
    text = table.to_csv(index=False, header=header, lineterminator="\r\n")
    # Excel reads a file as UTF-8 only if it starts with a byte-order mark.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def workbook_file(result: Result) -> bytes:
    """One sheet for each table and matrix, then the single figures, settings and notes."""
    import xlsxwriter

    sheets: dict[str, pd.DataFrame] = {}
    figures = {}
    for place, part in _leaves(result):
        if isinstance(part, pd.DataFrame):
            title = _sheet_title(place, {name.casefold() for name in sheets})
            sheets[title] = part
            if len(place) > 2:
                figures[f"sheet {title}"] = " ".join(place)
        else:
            figures[" ".join(place)] = part
    about = {
        "ggm version": VERSION,
        "source": printable(result.source.name),
        "sha256": result.source.sha256,
        "n_samples": result.n_samples,
        "scope": scope_of(result),
        **figures,
    }
    notes = [(note.kind, note.message) for note in result.notes]
    sheets["roles"] = flat_table(result.roles)
    sheets["about"] = pd.DataFrame(about.items(), columns=["name", "value"])
    sheets["settings"] = pd.DataFrame(public_settings(result).items(), columns=["name", "value"])
    sheets["notes"] = pd.DataFrame(notes, columns=["kind", "message"])
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        for name, table in sheets.items():
            _write_sheet(book, name, table)
    return buffer.getvalue()


def _inert(column: pd.Series) -> pd.Series:
    """Put an apostrophe before text that a spreadsheet would run."""
    return column.astype("string[python]").str.replace(FORMULA, "'", regex=True)


def _first_table(result: Result) -> pd.DataFrame:
    # A network's contents include five square matrices, which its edges need not wait for.
    if isinstance(result, NetworkResult):
        return result.edges
    return next(part for part in result.contents().values() if isinstance(part, pd.DataFrame))


def _leaves(owner: Result | Mapping[str, Any], within: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Every table, matrix and single value, with its place in the contents."""
    for key, part in (owner.contents() if isinstance(owner, Result) else owner).items():
        place = (*within, str(key))
        if isinstance(part, Result | Mapping):
            yield from _leaves(part, place)
        elif isinstance(part, pd.DataFrame):
            yield place, flat_table(part)
        elif isinstance(part, np.ndarray) and part.ndim == 2:
            yield place, _matrix_table(pd.DataFrame(getattr(owner, key, part), copy=False))
        elif key != "variables":
            yield place, part


def _matrix_table(matrix: pd.DataFrame) -> pd.DataFrame | str:
    if matrix.shape[1] > _WIDEST_MATRIX:
        return f"Left out above {_WIDEST_MATRIX} variables. The JSON export holds it."
    return matrix.reset_index(names=matrix.index.name or "", allow_duplicates=True)


def _sheet_title(place: Place, taken: Collection[str]) -> str:
    """The whole place if it fits. Otherwise the table's name, after both ends of its owner's."""
    whole = "".join(letter if letter.isalnum() else " " for letter in " ".join(place))
    if len(whole) <= _LONGEST_SHEET_NAME and whole.casefold() not in taken:
        return whole
    owner, table = (_UNFIT_FOR_TITLES.sub(" ", name) for name in ("", *place)[-2:])
    endings = (f" {table[:20]}" + f" {number}" * (number > 1) for number in count(1))
    titles = (_shortened(owner, _LONGEST_SHEET_NAME - len(end)) + end for end in endings)
    return next(title for title in titles if title.casefold() not in taken)


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def _write_sheet(book: Any, name: str, table: pd.DataFrame) -> None:
    if len(table) > _EXCEL_ROWS:
        raise InputError(
            f"The table '{name}' has {len(table):,} rows, more than an Excel sheet holds. "
            "Export to .csv or .json."
        )
    sheet = book.add_worksheet(name)
    bold = book.add_format({"bold": True, "bottom": 1})
    for column, (heading, values) in enumerate(table.items()):
        _write_text(sheet, 0, column, str(heading), False, bold)
        for row, value in enumerate(values.tolist(), start=1):
            _write_cell(sheet, row, column, value, is_last=column == table.shape[1] - 1)
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, table.shape[1], 18)


def _write_cell(sheet: Any, row: int, column: int, value: Any, is_last: bool) -> None:
    if isinstance(value, str):
        _write_text(sheet, row, column, value, is_last)
    elif isinstance(value, bool | np.bool_):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, int | float | np.number):
        if np.isfinite(value):
            sheet.write_number(row, column, value)
    elif value is not None and value is not pd.NA:
        _write_text(sheet, row, column, to_json(value), is_last)


def _write_text(sheet: Any, row: int, column: int, text: str, is_last: bool, *look: Any) -> None:
    """Text that is too long for a cell runs on to the right, if nothing stands there."""
    # Excel counts in UTF-16, where a rare character takes two places.
    most = _LONGEST_CELL // (2 if max(text, default="") > "\uffff" else 1)
    if len(text) > most and not is_last:
        raise InputError(f"'{text[:40]}…' is too long for Excel. Export to .csv or .json.")
    for step, start in enumerate(range(0, len(text), most)):
        sheet.write_string(row, column + step, text[start : start + most], *look)
