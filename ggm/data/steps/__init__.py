"""Steps from a sheet as a tool wrote it to a sheet of plain variables."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import Phrase, option
from ggm.data.choose import Needs, Roles
from ggm.data.finder import ColumnFinder
from ggm.data.matrix.recognise import Matrix, find_matrix
from ggm.data.read import read_sheet
from ggm.data.read.sheet import Sheet, distinct_names
from ggm.data.steps.answers import score_answers, unmark_scales
from ggm.data.steps.base import Choice
from ggm.data.steps.counts import transform_nodes
from ggm.data.steps.several import are_paths, stack_files
from ggm.data.steps.sideways import turn_upright
from ggm.data.steps.ticks import fill_checkboxes, set_ticks_aside
from ggm.data.steps.tools import blank_previews, set_row_names_aside, set_tool_columns_aside
from ggm.data.table import Table

_STEPS = (
    set_row_names_aside,
    set_tool_columns_aside,
    set_ticks_aside,
    fill_checkboxes,
    blank_previews,
    score_answers,
    unmark_scales,
    transform_nodes,
)
_NEED_ROWS = ("answers", "transpose", "transform", "most_variable")


def read_input(data: Any, settings: Settings) -> tuple[Sheet, Matrix | None, Settings]:
    """One input or several as a sheet with its variables in columns, and any matrix that it is.

    With several, the settings name the new column as the subject, unless they say otherwise.
    """
    if isinstance(data, Sheet):
        return data, None, settings
    if are_paths(data) and len(data) > 1:
        sheet = stack_files(data, settings)
        if settings.subject is None and sheet.header[-1] not in (settings.by, settings.cluster):
            settings = replace(settings, subject=sheet.header[-1])
        return sheet, None, settings
    sheet = read_sheet(data[0] if are_paths(data) else data, settings)
    if matrix := find_matrix(sheet, expected=settings.n is not None):
        for name in _NEED_ROWS:
            if settings[name] not in (None, False, "none"):
                raise InputError(f"{option(name)} does not apply to a matrix. Leave it out.")
        return sheet, matrix, settings
    return turn_upright(sheet, settings), None, settings


def with_own_samples(sheet: Sheet) -> tuple[Sheet, tuple[str, ...]]:
    """`sheet` with the columns that its file has about the samples, and their names."""
    if sheet.samples is None or not sheet.samples.shape[1]:
        return sheet, ()
    names = distinct_names([*sheet.header, *sheet.samples])[len(sheet.header) :]
    parts = [sheet.frame, sheet.samples.set_axis(sheet.frame.index)]
    frame, note = pd.concat(parts, axis=1, ignore_index=True), Note("own_samples", names)
    return replace(
        sheet, frame=frame, header=sheet.header + names, notes=(*sheet.notes, note)
    ), names


def make_plain(
    sheet: Sheet, finder: ColumnFinder, roles: Roles, settings: Settings, needs: Needs
) -> tuple[Sheet, Roles]:
    """The sheet after every step, and the roles of the columns that are still in use."""
    for step in _STEPS:
        sheet = step(sheet, Choice(finder, roles, settings, needs))
        if sheet.unused:
            roles = roles.keeping(name for name in roles.variables if name not in sheet.unused)
    return replace(sheet, notes=(*sheet.notes, *_unused_notes(sheet))), roles


def with_findings(table: Table, sheet: Sheet) -> Table:
    """`table` with what the steps found, such as why they set a column aside."""
    columns = (
        column._replace(reason=sheet.unused[column.name])
        if column.role == "unused" and column.name in sheet.unused
        else column
        for column in table.columns
    )
    notes = tuple(note for note in table.notes if note not in sheet.notes)
    return replace(table, columns=tuple(columns), notes=notes, log_ratios=sheet.log_ratios)


def _unused_notes(sheet: Sheet) -> Iterator[Note]:
    names: dict[Phrase, list[str]] = {}
    for name, reason in sheet.unused.items():
        names.setdefault(reason, []).append(name)
    return (Note("unused", names[reason], reason=reason) for reason in names)
