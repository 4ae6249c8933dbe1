"""From a sheet of observations to checked rows of numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ggm.arrays import Flags, Floats
from ggm.data.checks import check_columns
from ggm.data.checks.columns import Columns
from ggm.data.choose import Choice, ColumnFinder, free_blocks, require_enough
from ggm.data.convert import convert
from ggm.data.declared import read_declared
from ggm.data.keys import make_key, possible_clusters
from ggm.data.kinds import left_out_notes, refuse_named, unusable_numbers
from ggm.data.limits import check_variables
from ggm.data.read.sheet import Sheet
from ggm.data.table import Table
from ggm.data.wording import option, row_list, some
from ggm.errors import InputError, count
from ggm.notes import Note
from ggm.settings import Settings

FEWEST_ROWS = 3
MOST_ORDINAL_LEVELS = 7
# Beyond these, squares overflow or vanish.
_LARGEST, _SMALLEST = 1e100, 1e-100


def table_of_rows(
    sheet: Sheet, finder: ColumnFinder, choice: Choice, settings: Settings, command: str
) -> Table:
    names = choice.variables
    _require_rows(len(sheet.frame))
    check_variables(len(sheet.frame), len(names))
    notes = _short_row_notes(sheet)
    missing = read_declared(settings.na_values, finder, "--na-values")
    real = read_declared(settings.real_values, finder, "--real-values")
    converted = convert(sheet, {n: finder.position[n] for n in names}, missing, settings.decimal)
    values = converted.values
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    _refuse_extremes(names, values, low, high)

    reasons = unusable_numbers(names, values, low, high, choice.named) | converted.left_out
    refuse_named(reasons, choice.named)
    left_out = list(left_out_notes(reasons))
    choice = choice.keeping(name for name in names if name not in reasons)
    require_enough(choice, settings, " ".join(note.message for note in left_out))
    if reasons:
        usable = np.array([name not in reasons for name in names])
        values, low, high = _compacted(values, usable), low[usable], high[usable]

    blank = np.isnan(values)
    filled, complete = ~blank.all(axis=0), ~blank.any(axis=0)
    del blank
    rows = np.flatnonzero(filled)
    _require_rows(len(rows))
    if len(rows) < len(filled):
        values = values.compress(filled, axis=1)
        notes += _blank_row_notes(sheet, filled)
    columns = Columns(choice.variables, values, low, high, rows + 1, complete[filled])
    notes += [*left_out, *converted.notes]
    notes += check_columns(columns, real, free_blocks(choice, settings, command))

    keys = {
        name: make_key(name, sheet.column(finder.position[name]), missing).take(rows)
        for name in (choice.by, choice.cluster)
        if name is not None
    }
    spare = possible_clusters(sheet, finder, {*choice.variables, *keys}, missing)
    values.flags.writeable = False
    table = Table(
        variables=choice.variables,
        values=values.T,
        n_rows=len(rows),
        ordinal=_ordinal(columns, converted.ordered, finder, settings, command),
        possible_clusters=tuple(key.take(rows) for key in spare),
        row_numbers=columns.row_numbers,
        notes=tuple(notes),
    )
    return _with_roles(table, choice, keys)


def _with_roles(table: Table, choice: Choice, keys: Mapping) -> Table:
    return replace(
        table,
        x=choice.x,
        y=choice.y,
        given=choice.given,
        by=keys.get(choice.by),
        cluster=keys.get(choice.cluster),
    )


def _compacted(values: Floats, keep: Flags) -> Floats:
    """`values[keep]` without a second copy of a large table."""
    for new, old in enumerate(np.flatnonzero(keep)):
        values[new] = values[old]
    return values[: np.count_nonzero(keep)]


def _require_rows(n_rows: int) -> None:
    if n_rows < FEWEST_ROWS:
        raise InputError(
            f"The data have {count(n_rows, 'row')} of values, and a correlation needs at least "
            f"{FEWEST_ROWS}. Give a table with a row for each observation and a column for each "
            "variable."
        )


def _short_row_notes(sheet: Sheet) -> list[Note]:
    if not sheet.short_rows:
        return []
    finding = f"There are fewer cells than column names in {row_list(sheet.short_rows)}"
    if sheet.separator == " ":
        raise InputError(
            f"{finding}. With spaces between the cells, it is unclear which are blank. Write NA "
            "for a blank, put names that hold spaces in quotes, or save the table as CSV."
        )
    return [Note("short_rows", f"{finding}. The cells at the end were read as blanks.")]


def _blank_row_notes(sheet: Sheet, filled: Flags) -> list[Note]:
    """Rows that are empty from end to end are only spacing, and need no note."""
    others = sheet.frame.iloc[np.flatnonzero(~filled)]
    has_cells = (others.notna() & (others.astype(str) != "")).to_numpy(bool).any(axis=1)
    if not has_cells.any():
        return []
    numbers = (np.flatnonzero(~filled)[has_cells] + 1).tolist()
    message = f"Left out {count(len(numbers), 'row')} with no value in any variable"
    return [Note("blank_rows", f"{message}: {row_list(numbers)}.")]


def _refuse_extremes(names: Sequence[str], values: Floats, low: Floats, high: Floats) -> None:
    size = np.maximum(-low, high)
    for fault, cells, remedy in (
        ("infinite", size == np.inf, f"or declare them missing with {_INFINITIES}"),
        ("too large to compute with", size > _LARGEST, "or declare them with --na-values"),
    ):
        places = [
            f"'{names[j]}' ({row_list((np.flatnonzero(np.abs(values[j]) > _LARGEST) + 1).tolist())})"
            for j in np.flatnonzero(cells)
        ]
        if places:
            raise InputError(f"Some values are {fault}: {some(places)}. Correct them, {remedy}.")
    for j in np.flatnonzero((size > 0) & (size < _SMALLEST)):
        raise InputError(f"The values of '{names[j]}' are too small to compute with. Rescale them.")


_INFINITIES = option("--na-values", ["inf", "-inf"])


def _ordinal(
    columns: Columns, ordered: set[str], finder: ColumnFinder, settings: Settings, command: str
) -> Flags:
    if settings.ordinal is not None:
        wanted = finder.find(settings.ordinal, "--ordinal")
        return np.array([name in wanted for name in columns.names])
    ordinal = np.array([name in ordered for name in columns.names])
    if settings.correlation == "polychoric" or command == "check":
        for j in np.flatnonzero((columns.low % 1 == 0) & (columns.high % 1 == 0)).tolist():
            levels = np.unique(columns.present(j))
            ordinal[j] |= len(levels) <= MOST_ORDINAL_LEVELS and not (levels % 1).any()
    return ordinal
