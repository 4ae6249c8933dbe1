"""Groups that no column marks: separate inputs, their matrices, or the waves of a wide table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ggm.core.commands import make_settings
from ggm.core.errors import InputError, refusals_about
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import count, name_list
from ggm.data.prepare import prepare_table
from ggm.data.request import Request
from ggm.data.steps import read_input
from ggm.data.steps.several import are_paths, joint_source, name_files, stack_inputs
from ggm.data.table import Key, Table
from ggm.data.wide_panel import stack_waves

_BY = "group"


def prepare_groups(data: Any, settings: Settings, n: Any) -> tuple[Table, dict[str, Table]]:
    """A table whose `by` gives the groups. With sample sizes `n`, also each group's matrix."""
    inputs, files = _separate(data)
    if n is not None:
        if settings.by is not None:
            raise InputError("`--by` names a column, and matrices have none. Leave it out.")
        return _of_matrices(inputs, files, settings, n)
    if settings.by is not None and not isinstance(data, Mapping):
        return prepare_table(data, settings, "compare"), {}
    if settings.by is not None:
        raise InputError("`--by` does not apply: each input is one group. Leave it out.")
    if len(inputs) < 2:
        return _of_waves(data, settings), {}
    sheet = stack_inputs(list(inputs.items()), files, settings, _BY)
    # As categories, the groups keep the order in which they were given.
    ordered = pd.Categorical(sheet.column(-1), list(inputs))
    sheet = sheet.with_columns({len(sheet.header) - 1: pd.Series(ordered)})
    table = prepare_table(sheet, replace(settings, by=sheet.header[-1]), "compare")
    return _as_asked(table, by=None), {}


def _of_waves(data: Any, settings: Settings) -> Table:
    """Each wave is a group, and a row's waves belong together."""
    wide, matrix, _ = read_input(data, settings)
    sheet, long = stack_waves(wide, replace(settings, subject=None, time=None, day=None))
    if matrix or sheet is wide:
        raise InputError(
            "Name the column that says which group a row is in, with `--by`, or give one file for "
            "each group. Waves side by side need names such as sleep_t1 and sleep_t2, or sleep_pre "
            "and sleep_post."
        )
    *notes, stacked = sheet.notes
    sheet = replace(sheet, notes=(*notes, Note("waves", stacked.columns, rows=len(wide.frame))))
    paired = replace(settings, by=long.time, cluster=settings.cluster or long.subject)
    table = prepare_table(sheet, paired, "compare")
    return _as_asked(table, by=None, **{} if settings.cluster else {"cluster": None})


def _separate(data: Any) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The inputs by the names of their groups, and the files that they are or could be saved as."""
    if are_paths(data):
        names, files = name_files(data)
        if len(set(names)) < len(names):
            raise InputError("A file is given twice. Give each group once.")
        return dict(zip(names, data, strict=True)), files
    inputs = {str(name): part for name, part in data.items()} if isinstance(data, Mapping) else {}
    return inputs, tuple(f"{name}.csv" for name in inputs)


def _of_matrices(
    inputs: Mapping[str, Any], files: tuple[str, ...], settings: Settings, n: Any
) -> tuple[Table, dict[str, Table]]:
    if isinstance(n, Mapping):
        n = [size for name in inputs for key, size in n.items() if str(key) == name]
    sizes = n.split(",") if isinstance(n, str) else list(n) if np.iterable(n) else [n]
    if len(inputs) < 2 or len(sizes) != len(inputs):
        raise InputError(
            "To compare matrices, give two or more, and the sample size of each in the same "
            f"order, as in `--n 526,365`. This is {count(len(sizes), 'size')} for "
            f"{count(max(len(inputs), 1), 'input')}."
        )
    tables: dict[str, Table] = {}
    for (name, data), size in zip(inputs.items(), sizes, strict=True):
        with refusals_about(f"'{name}'"):
            own = replace(settings, n=make_settings("network", {"n": size}).n)
            table = prepare_table(data, own, "compare")
        first = next(iter(tables.values()), table)
        if odd := set(table.variables) ^ set(first.variables):
            raise InputError(
                f"Only one of '{name}' and the first matrix has {name_list(sorted(odd), 5)}. Give "
                "the variables the same names, or choose those that all have with `--columns`."
            )
        tables[name] = table.select(first.variables)
    notes = (note for table in tables.values() for note in table.notes if note.kind != "matrix")
    whole = replace(
        first,
        by=Key(_BY, np.zeros(0, np.intp), tuple(tables)),
        source=joint_source([table.source for table in tables.values()], files),
        notes=(Note("matrix/compared", serious=True), *dict.fromkeys(notes)),
    )
    whole = _as_asked(whole, n=",".join(f"{table.n_rows:.12g}" for table in tables.values()))
    return whole, {name: replace(table, source=whole.source) for name, table in tables.items()}


def _as_asked(table: Table, **options: Any) -> Table:
    """`table` with the `options` that a command would repeat, in place of those worked out here."""
    request = table.source
    assert isinstance(request, Request)
    return replace(table, source=replace(request, settings=replace(request.settings, **options)))
