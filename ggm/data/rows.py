"""From a sheet of observations to checked rows of numbers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ggm.core.arrays import Flags, Floats, Integers
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.settings import ORDINAL_KINDS
from ggm.core.wording import Phrase, count, option, row_list, some
from ggm.data.checks import check_columns
from ggm.data.checks.columns import Columns
from ggm.data.checks.repeats import copies_key
from ggm.data.checks.restating import LOOSELY, check_categories, class_of
from ggm.data.choose import Choice, Roles, declines, require_enough
from ggm.data.convert import Converted
from ggm.data.kinds import left_out_notes, refuse_named, unusable_numbers
from ggm.data.limits import check_variables
from ggm.data.occasions import occasions_of
from ggm.data.read.sheet import Sheet
from ggm.data.roles.cast import Cast, follow_options
from ggm.data.roles.categories import as_category
from ggm.data.roles.describe import describe_columns, keeping_a_number
from ggm.data.roles.guess import guess_roles, sorting_column
from ggm.data.roles.names import GROUP
from ggm.data.table import MOST_ORDINAL_LEVELS, Key, Table
from ggm.data.totals import computed_summaries, labelled_summaries

_FEWEST_ROWS = 3
# Beyond these, the powers that the tests need overflow or vanish.
_LARGEST, _SMALLEST = 1e70, 1e-70


def table_of_rows(sheet: Sheet, choice: Choice) -> Table:
    roles, settings = choice.roles, choice.settings
    _require_rows(len(sheet.frame))
    check_variables(len(sheet.frame), len(roles.variables))
    notes = list(sheet.short_row_notes())
    converted, totals = read_numbers(sheet, roles.variables, choice)
    cast = _cast(sheet, choice, converted, totals)
    follow_options(cast)
    refuse_named(cast.left_out, roles.named)
    guess_roles(cast, choice)
    unused = {name: kind for name, kind in cast.left_out.items() if name not in cast.guesses}
    left_out = list(left_out_notes(unused))
    usable = roles.keeping(name for name in roles.variables if name not in cast.left_out)
    require_enough(usable, settings, " ".join(str(note) for note in left_out))
    if choice.needs.occasions:
        cast.time = occasions_of(cast, nights=not declines(choice.finder, settings, "day"))
    elif declines(choice.finder, settings, "day"):
        raise InputError("`--day none` does not apply: only `ggm dynamics` stops at night.")
    columns, categories = _usable_columns(cast)
    rows = columns.row_numbers - 1
    notes += [
        *left_out,
        # A transform has read the numbers before.
        *(note for note in converted.notes if note not in sheet.notes),
        *cast.notes,
        *_category_notes(categories, usable),
        *_coded_notes(cast, choice),
        *_blank_row_notes(sheet, np.append(rows, np.flatnonzero(~cast.rows))),
    ]

    by, cluster, subject = (key and key.take(rows) for key in (cast.by, cast.cluster, cast.subject))
    spare = tuple(key.take(rows) for key in cast.labels)
    sets = (cluster, subject, *spare, *categories.values())
    columns = replace(columns, clusters=tuple(key.codes for key in sets if key))
    amounts = columns.without(categories)
    if amounts.names:
        notes += check_columns(amounts, choice.real, roles.free_blocks)
    notes += check_categories(amounts, categories, usable.given, roles.nominal)
    if by:
        notes += _berkson_notes(by, amounts, usable)
    spare = tuple(key for key in spare if not _is_class(key, amounts))
    if any(note.kind == "repeated_rows" for note in notes):
        spare += (copies_key(amounts),)
    if declines(choice.finder, settings, "cluster"):
        spare = ()
    ordinal = _ordinal(columns, converted.ordered, choice)
    ordinal &= [name not in categories for name in columns.names]
    types = dict(
        zip(columns.names, np.where(ordinal, "ordinal", "continuous").tolist(), strict=True)
    )
    types |= cast.left_out | dict.fromkeys(categories, "nominal")
    described = describe_columns(
        replace(choice, roles=usable), types, cast.guesses, sheet.unused, converted.left_out
    )
    return Table(
        variables=usable.variables,
        values=columns.values.T,
        n_rows=len(rows),
        ordinal=ordinal,
        categories={name: key.levels for name, key in categories.items()},
        x=usable.x,
        y=usable.y,
        given=usable.given,
        by=by,
        cluster=cluster,
        subject=subject,
        time=cast.time and cast.time.take(rows),
        weights=cast.weights and cast.weights.take(rows),
        sorted_by=sorting_column(cast),
        possible_clusters=spare,
        row_numbers=columns.row_numbers,
        missing=choice.missing,
        log_ratios=sheet.log_ratios,
        columns=described,
        notes=tuple(notes),
    )


def read_numbers(sheet: Sheet, names: Sequence[str], choice: Choice) -> tuple[Converted, list[int]]:
    """The columns `names` as numbers, and the rows of totals, which are made blank."""
    converted = choice.cells(sheet).numbers(names, choice.roles.nominal)
    if totals := _summary_rows(sheet, converted.values):
        converted.notes.append(Note("layout/totals", rows=[row + 1 for row in totals]))
        converted.values = np.require(converted.values, requirements="W")
        converted.values[:, totals] = np.nan
    return converted, totals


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


def _cast(sheet: Sheet, choice: Choice, converted: Converted, totals: list[int]) -> Cast:
    """The candidates for variables, with those left out that are plainly no measurements."""
    roles, names, values = choice.roles, choice.roles.variables, converted.values
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    _refuse_extremes(names, values, np.maximum(-low, high))
    left_out = unusable_numbers(names, values, low, high, roles.named) | converted.left_out
    rows = np.ones(values.shape[1], dtype=bool)
    rows[totals] = False
    return Cast(choice.cells(sheet), roles, values, low, high, left_out, rows)


def _usable_columns(cast: Cast) -> tuple[Columns, dict[str, Key]]:
    """The variables in the rows that have any, in their order. A category holds its codes."""
    usable = np.flatnonzero([name not in cast.left_out for name in cast.roles.variables])
    names = tuple(cast.roles.variables[slot] for slot in usable)
    values, low, high = cast.values, cast.low[usable], cast.high[usable]
    if cast.left_out:
        values = _only(values, usable)
    for name, key in cast.categories.items():
        values = np.require(values, requirements="W")
        values[names.index(name)] = np.where(key.codes < 0, np.nan, 0)

    blank = np.isnan(values)
    rows = cast.ordered(np.flatnonzero(~blank.all(axis=0) & cast.rows))
    _require_rows(len(rows))
    complete = np.asarray(~blank.any(axis=0))[rows]
    if len(rows) < values.shape[1] or (np.diff(rows) < 0).any():
        values = values.take(rows, axis=1)
        low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    categories = {}
    for slot in (j for j, name in enumerate(names) if name in cast.categories):
        name = names[slot]
        key, notes = as_category(cast.categories[name].take(rows), name not in cast.roles.given)
        categories[name], cast.notes = key, cast.notes + notes
        values[slot] = np.where(key.codes < 0, np.nan, key.codes)
        low[slot], high[slot] = 0, len(key.levels) - 1
        complete &= key.codes >= 0
    for slot in np.flatnonzero(~(low < high)).tolist():
        raise InputError(
            f"'{names[slot]}' is constant in the rows that are left. Leave it out with "
            f"{option('exclude', [names[slot]])}."
        )
    return Columns(names, values, low, high, rows + 1, complete), categories


def _is_class(key: Key, amounts: Columns) -> bool:
    """Classes of the variables' own values are no clusters, and no groups to compare."""
    is_label = key.named_as_identifier or GROUP.fullmatch(key.name)
    return not is_label and bool(class_of(key, amounts.names, amounts.values, LOOSELY))


def _berkson_notes(by: Key, amounts: Columns, roles: Roles) -> Iterator[Note]:
    nodes = amounts.without(roles.given)
    if parts := class_of(by, nodes.names, nodes.values, LOOSELY):
        yield Note("berkson", [by.name], serious=True, parts=parts)


def _coded_notes(cast: Cast, choice: Choice) -> Iterator[Note]:
    for name, (role, reason) in cast.guesses.items():
        if reason.code == "why/coded":
            yield Note("coded", [name], remedy=keeping_a_number(name, role, choice))


def _category_notes(categories: Mapping[str, Key], roles: Roles) -> Iterator[Note]:
    nodes = {name: key.levels for name, key in categories.items() if name not in roles.given}
    if two := {name: levels[1] for name, levels in nodes.items() if len(levels) == 2}:
        places = [Phrase("at/level", name=name, level=level) for name, level in two.items()]
        yield Note("categories/two", two, places=places)
    if many := [name for name in nodes if name not in two]:
        yield Note("categories/many", many)


def _only(values: Floats, usable: Integers) -> Floats:
    """`values[usable]`, in place if possible, to spare another copy of a large table."""
    if not values.flags.writeable:
        return values[usable]
    for new, old in enumerate(usable):
        values[new] = values[old]
    return values[: len(usable)]


def _require_rows(n_rows: int) -> None:
    if n_rows < _FEWEST_ROWS:
        raise InputError(
            f"The data have {count(n_rows, 'row')} of values, and a correlation needs at least "
            f"{_FEWEST_ROWS}. Give a table with a row for each observation and a column for each "
            "variable."
        )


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


def _ordinal(columns: Columns, ordered: set[str], choice: Choice) -> Flags:
    settings = choice.settings
    if settings.ordinal is not None:
        wanted = choice.finder.find(settings.ordinal, "`--ordinal`")
        return np.array([name in wanted for name in columns.names])
    ordinal = np.array([name in ordered for name in columns.names])
    if choice.needs.ordinal or settings.correlation in ORDINAL_KINDS:
        spans = columns.high - columns.low
        for j in np.flatnonzero((columns.low % 1 == 0) & (columns.high % 1 == 0)).tolist():
            column, is_short = columns.values[j], spans[j] < MOST_ORDINAL_LEVELS
            if is_short or len(np.unique(column[:100])) <= MOST_ORDINAL_LEVELS + 1:
                is_few = is_short or len(np.unique(columns.present(j))) <= MOST_ORDINAL_LEVELS
                ordinal[j] |= is_few and not (column > np.floor(column)).any()
    return ordinal
