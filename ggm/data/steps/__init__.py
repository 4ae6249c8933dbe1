"""Steps from a sheet as a tool wrote it to a sheet of plain variables."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import Phrase
from ggm.data.choose import Choice
from ggm.data.matrix.recognise import Matrix, find_matrix
from ggm.data.read import read_sheet
from ggm.data.read.sheet import Sheet, distinct_names
from ggm.data.steps.answers import score_answers, unmark_scales
from ggm.data.steps.counts import transform_nodes
from ggm.data.steps.no_answers import blank_no_answers
from ggm.data.steps.several import are_paths, stack_files
from ggm.data.steps.sideways import turn_upright
from ggm.data.steps.ticks import fill_checkboxes, set_ticks_aside
from ggm.data.steps.tools import blank_previews, set_row_names_aside, set_tool_columns_aside

_STEPS = (
    set_row_names_aside,
    set_tool_columns_aside,
    set_ticks_aside,
    fill_checkboxes,
    blank_previews,
    score_answers,
    unmark_scales,
    blank_no_answers,
    transform_nodes,
)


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
        return sheet, matrix, settings
    return turn_upright(sheet, settings), None, settings


def with_own_samples(sheet: Sheet) -> tuple[Sheet, tuple[str, ...]]:
    """`sheet` with the columns that its file has about the samples, and their names."""
    if sheet.samples is None or not sheet.samples.shape[1]:
        return sheet, ()
    names = distinct_names([*sheet.header, *sheet.samples])[len(sheet.header) :]
    parts = [sheet.frame, sheet.samples.set_axis(sheet.frame.index)]
    frame = pd.concat(parts, axis=1, ignore_index=True)
    sheet = replace(sheet, frame=frame, header=sheet.header + names)
    return sheet.noting(Note("own_samples", names)), names


def make_plain(sheet: Sheet, choice: Choice) -> tuple[Sheet, Choice]:
    """The sheet after every step, and the choice without the columns that they set aside."""
    for step in _STEPS:
        sheet = step(sheet, choice)
        if sheet.unused:
            kept = (name for name in choice.roles.variables if name not in sheet.unused)
            choice = replace(choice, roles=choice.roles.keeping(kept))
    unused: dict[Phrase, list[str]] = {}
    for name, reason in sheet.unused.items():
        unused.setdefault(reason, []).append(name)
    return sheet.noting(*(Note("unused", unused[why], reason=why) for why in unused)), choice
