"""From a sheet of observations to checked rows of numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ggm.core.arrays import Flags, Floats, Integers
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import Phrase, count, row_list, some
from ggm.data.checks import check_columns
from ggm.data.checks.columns import Columns
from ggm.data.checks.repeats import copies_key
from ggm.data.choose import Needs, Roles, declines, require_enough
from ggm.data.convert import Converted, convert
from ggm.data.declared import read_declared
from ggm.data.finder import ColumnFinder
from ggm.data.keys import make_key, possible_clusters
from ggm.data.kinds import left_out_notes, refuse_named, unusable_numbers
from ggm.data.limits import check_variables
from ggm.data.no_answers import blank_no_answers
from ggm.data.read.sheet import Sheet
from ggm.data.table import Table
from ggm.data.totals import computed_summaries, labelled_summaries

FEWEST_ROWS = 3
MOST_ORDINAL_LEVELS = 7
# Beyond these, the powers that the tests need overflow or vanish.
_LARGEST, _SMALLEST = 1e70, 1e-70


def table_of_rows(
    sheet: Sheet, finder: ColumnFinder, roles: Roles, settings: Settings, needs: Needs
) -> Table:
    _require_rows(len(sheet.frame))
    check_variables(len(sheet.frame), len(roles.variables))
    notes = list(_short_row_notes(sheet))
    missing = read_declared(settings.na_values, finder, "`--na-values`")
    real = read_declared(settings.real_values, finder, "`--real-values`")
    asked = (*roles.variables, roles.by, roles.cluster)
    sheet, no_answers = blank_no_answers(sheet, finder, asked, real)
    notes += no_answers
    positions = {name: finder.position[name] for name in roles.variables}
    converted = convert(sheet, positions, missing, settings.decimal)
    if totals := _summary_rows(sheet, converted.values):
        notes.append(Note("layout/totals", rows=[row + 1 for row in totals]))
        converted.values = np.require(converted.values, requirements="W")
        converted.values[:, totals] = np.nan

    columns, left_out = _usable_columns(converted, roles, settings)
    roles = roles.keeping(columns.names)
    rows = columns.row_numbers - 1
    notes += [
        *left_out,
        *converted.notes,
        *_blank_row_notes(sheet, np.append(rows, np.array(totals, int))),
    ]

    by, cluster = (
        None if name is None else make_key(sheet, finder, name, missing)
        for name in (roles.by, roles.cluster)
    )
    in_use = {*roles.variables, *filter(None, (roles.by, roles.cluster))}
    spare = tuple(key.take(rows) for key in possible_clusters(sheet, finder, in_use, missing))
    by, cluster = by and by.take(rows), cluster and cluster.take(rows)
    columns = replace(columns, clusters=tuple(key.codes for key in (cluster, *spare) if key))
    uses_ranks = settings.correlation != "pearson"
    notes += check_columns(columns, real, roles.free_blocks, uses_ranks)
    if any(note.kind == "repeated_rows" for note in notes):
        spare += (copies_key(columns),)
    if declines(finder, settings, "cluster"):
        spare = ()
    ordinal = _ordinal(columns, converted.ordered, finder, settings, needs)
    types = dict(
        zip(columns.names, np.where(ordinal, "ordinal", "continuous").tolist(), strict=True)
    )
    reasons = {name: note.kind for note in left_out for name in note.columns}
    return Table(
        variables=roles.variables,
        values=columns.values.T,
        n_rows=len(rows),
        ordinal=ordinal,
        x=roles.x,
        y=roles.y,
        given=roles.given,
        by=by,
        cluster=cluster,
        possible_clusters=spare,
        row_numbers=columns.row_numbers,
        missing=missing,
        columns=roles.describe(finder.names, types, reasons),
        notes=tuple(notes),
    )


def _summary_rows(sheet: Sheet, values: Floats) -> list[int]:
    """The rows of totals and other statistics at the top and the bottom, with or without labels."""
    labels, n_rows = _row_labels(sheet), values.shape[1]
    top, bottom = computed_summaries(values[:, ::-1]), computed_summaries(values)
    if labels is not None:
        top = max(top, labelled_summaries(labels[::-1]))
        bottom = max(bottom, labelled_summaries(labels))
    return [*range(top), *range(max(top, n_rows - bottom), n_rows)]


def _row_labels(sheet: Sheet) -> pd.Index | None:
    """The index or else the first column, if it holds words."""
    if sheet.frame.index.dtype.kind == "O":
        return sheet.frame.index
    return pd.Index(sheet.column(0)) if sheet.header and sheet.dtypes[0].kind in "OU" else None


def _usable_columns(
    converted: Converted, roles: Roles, settings: Settings
) -> tuple[Columns, list[Note]]:
    """The columns that are measurements, in the rows that have any, and why others are not."""
    names, values = roles.variables, converted.values
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    _refuse_extremes(names, values, np.maximum(-low, high))
    reasons = unusable_numbers(names, values, low, high, roles.named) | converted.left_out
    refuse_named(reasons, roles.named)
    notes = list(left_out_notes(reasons))
    roles = roles.keeping(name for name in names if name not in reasons)
    require_enough(roles, settings, " ".join(str(note) for note in notes))
    usable = np.flatnonzero([name not in reasons for name in names])
    if reasons:
        values = _only(values, usable)

    blank = np.isnan(values)
    rows = np.flatnonzero(~blank.all(axis=0))
    _require_rows(len(rows))
    if len(rows) < values.shape[1]:
        values = values.take(rows, axis=1)
    complete = np.asarray(~blank.any(axis=0))[rows]
    return Columns(roles.variables, values, low[usable], high[usable], rows + 1, complete), notes


def _only(values: Floats, usable: Integers) -> Floats:
    """`values[usable]`, in place if possible, to spare another copy of a large table."""
    if not values.flags.writeable:
        return values[usable]
    for new, old in enumerate(usable):
        values[new] = values[old]
    return values[: len(usable)]


def _require_rows(n_rows: int) -> None:
    if n_rows < FEWEST_ROWS:
        raise InputError(
            f"The data have {count(n_rows, 'row')} of values, and a correlation needs at least "
            f"{FEWEST_ROWS}. Give a table with a row for each observation and a column for each "
            "variable."
        )


def _short_row_notes(sheet: Sheet) -> Iterator[Note]:
    if not sheet.short_rows:
        return
    finding = Phrase("at/short_rows", rows=sheet.short_rows)
    if sheet.separator == " ":
        raise InputError(
            f"{finding}. With spaces between the cells, it is unclear which are blank. Write NA "
            "for a blank, put names that hold spaces in quotes, or save the table as CSV."
        )
    yield Note("short_rows", finding=finding)


def _blank_row_notes(sheet: Sheet, kept: Integers) -> Iterator[Note]:
    """Rows that are empty from end to end are only spacing, and need no note."""
    if len(kept) == len(sheet.frame):
        return
    dropped = np.delete(np.arange(len(sheet.frame)), kept)
    cells = sheet.frame.iloc[dropped].to_numpy(object, na_value="")
    if numbers := (dropped[np.any(cells != "", axis=1)] + 1).tolist():
        yield Note("blank_rows", number=len(numbers), rows=numbers)


def _refuse_extremes(names: Sequence[str], values: Floats, sizes: Floats) -> None:
    for fault, columns, codes in (
        ("infinite", sizes == np.inf, " inf,-inf"),
        ("too large to compute with", sizes > _LARGEST, ""),
    ):
        rows = {
            names[j]: (np.flatnonzero(np.abs(values[j]) > _LARGEST) + 1).tolist()
            for j in np.flatnonzero(columns).tolist()
        }
        if rows:
            places = some([f"'{name}' ({row_list(rows[name])})" for name in rows])
            raise InputError(
                f"Some values are {fault}: {places}. Correct them, or declare them missing with "
                f"`--na-values{codes}`."
            )
    for j in np.flatnonzero((sizes > 0) & (sizes < _SMALLEST)).tolist():
        raise InputError(f"The values of '{names[j]}' are too small to compute with. Rescale them.")


def _ordinal(
    columns: Columns, ordered: set[str], finder: ColumnFinder, settings: Settings, needs: Needs
) -> Flags:
    if settings.ordinal is not None:
        wanted = finder.find(settings.ordinal, "`--ordinal`")
        return np.array([name in wanted for name in columns.names])
    ordinal = np.array([name in ordered for name in columns.names])
    if needs.ordinal or settings.correlation == "polychoric":
        for j in np.flatnonzero((columns.low % 1 == 0) & (columns.high % 1 == 0)).tolist():
            levels = np.unique(columns.present(j))
            ordinal[j] |= len(levels) <= MOST_ORDINAL_LEVELS and not (levels % 1).any()
    return ordinal
