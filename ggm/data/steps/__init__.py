"""Steps from a sheet as a tool wrote it to a sheet of plain variables."""

from collections.abc import Iterator
from dataclasses import replace

from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import Phrase, option
from ggm.data.choose import Roles
from ggm.data.finder import ColumnFinder
from ggm.data.read.sheet import Sheet
from ggm.data.steps.answers import score_answers
from ggm.data.steps.base import Choice
from ggm.data.steps.ticks import fill_checkboxes, set_ticks_aside
from ggm.data.steps.tools import blank_previews, set_tool_columns_aside
from ggm.data.table import Table

_STEPS = (set_tool_columns_aside, set_ticks_aside, fill_checkboxes, blank_previews, score_answers)
_NEED_ROWS = ("answers",)


def make_plain(
    sheet: Sheet, finder: ColumnFinder, roles: Roles, settings: Settings
) -> tuple[Sheet, Roles]:
    """The sheet after every step, and the roles of the columns that are still in use."""
    for step in _STEPS:
        sheet = step(sheet, Choice(finder, roles, settings))
        roles = roles.keeping(name for name in roles.variables if name not in sheet.unused)
    return replace(sheet, notes=(*sheet.notes, *_unused_notes(sheet))), roles


def refuse_steps(settings: Settings) -> None:
    for name in _NEED_ROWS:
        if settings[name] != Settings()[name]:
            raise InputError(f"{option(name)} does not apply to a matrix. Leave it out.")


def with_reasons(table: Table, sheet: Sheet) -> Table:
    """`table`, whose columns say why a step set them aside."""
    columns = (
        column._replace(reason=sheet.unused[column.name])
        if column.role == "unused" and column.name in sheet.unused
        else column
        for column in table.columns
    )
    return replace(table, columns=tuple(columns)) if sheet.unused else table


def _unused_notes(sheet: Sheet) -> Iterator[Note]:
    names: dict[Phrase, list[str]] = {}
    for name, reason in sheet.unused.items():
        names.setdefault(reason, []).append(name)
    return (Note("unused", names[reason], reason=reason) for reason in names)
