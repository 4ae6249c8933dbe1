"""From what the user gave to a checked table."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ggm.core.notes import Note
from ggm.core.progress import stage
from ggm.core.settings import Settings
from ggm.data.choose import Choice, Needs, choose_columns
from ggm.data.finder import ColumnFinder
from ggm.data.groups import read_groups
from ggm.data.matrix.checks import table_of_matrix
from ggm.data.read.sheet import distinct_names
from ggm.data.request import Request, spelt_as_text
from ggm.data.roles.samples import join_samples
from ggm.data.rows import table_of_rows
from ggm.data.steps import make_plain, read_input, with_own_samples
from ggm.data.table import Table
from ggm.data.wide_panel import stack_waves

_NETWORK = Needs()


def prepare_table(data: Any, settings: Settings, command: str, needs: Needs = _NETWORK) -> Table:
    """Read `data`, choose the columns that the analysis `needs`, and check them.

    `command` is only kept, so that a report can say how to get the result again.
    """
    sheet, matrix, settings = read_input(data, settings)
    sheet, beside = with_own_samples(sheet)
    if settings.samples is not None and matrix is None:
        sheet, joined = join_samples(sheet, settings.samples)
        beside += joined
    asked = settings
    if needs.occasions and matrix is None:
        sheet, settings = stack_waves(sheet, settings)
    arranged = {role: asked[role] for role in ("subject", "time") if settings is not asked}
    header = sheet.header if matrix is None else matrix.names
    names = distinct_names(header)
    grouping = read_groups(settings.groups, names)
    finder = ColumnFinder(names, grouping.groups)
    settings = spelt_as_text(settings, finder, command)
    choice = Choice(finder, choose_columns(finder, settings, needs, beside), settings, needs)
    with stage("Checking the data"):
        if matrix is None:
            sheet, choice = make_plain(sheet, choice)
            table = table_of_rows(sheet, choice)
        else:
            table = table_of_matrix(matrix, choice)
    used = set(table.variables)
    labels = {**sheet.labels, **grouping.labels}
    source = replace(sheet.source, paths=sheet.source.paths + grouping.paths)
    return replace(
        table,
        labels={name: label for name, label in labels.items() if name in used and label},
        groups={name: grouping.groups[name] for name in table.variables if name in grouping.groups},
        source=Request(
            **vars(source),
            command=command,
            settings=replace(settings, **arranged),
            columns=table.columns,
        ),
        notes=(*sheet.notes, *_renaming_notes(header, names, used), *grouping.notes, *table.notes),
    )


def _renaming_notes(
    header: Sequence[str], names: Sequence[str], used: Collection[str]
) -> Iterator[Note]:
    for written, times in Counter(header).items():
        if times > 1 and written:
            given = tuple(new for old, new in zip(header, names, strict=True) if old == written)
            if any(name in used for name in given):
                yield Note("renamed", given, times=times, written=written)
