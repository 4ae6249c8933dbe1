"""One file for each subject, as one sheet."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import name_list
from ggm.data.cells import TEXT, as_text
from ggm.data.limits import check_shape
from ggm.data.matrix.recognise import find_matrix
from ggm.data.read import read_sheet
from ggm.data.read.sheet import Sheet, distinct_names
from ggm.data.steps.sideways import turn_upright


def are_paths(data: Any) -> bool:
    is_list = isinstance(data, list | tuple) and len(data) > 0
    return is_list and all(isinstance(item, str | os.PathLike) for item in data)


def stack_files(paths: Sequence[Any], settings: Settings) -> Sheet:
    """The files one under the other. The last column says which one a row is from."""
    whole = [os.path.abspath(os.path.expanduser(path)) for path in paths]  # noqa: PTH100, PTH111
    folder = os.path.commonpath([Path(path).parent for path in whole])
    files = [Path(path).relative_to(folder).as_posix() for path in whole]
    sheets: list[Sheet] = []
    for path, file in zip(paths, files, strict=True):
        try:
            sheets.append(_one_of_several(path, settings, sheets))
        except InputError as error:
            raise InputError(f"'{file}': {error.args[0]}") from error
    first, names = sheets[0], distinct_names(sheets[0].header)
    decimal = next((sheet.decimal for sheet in sheets if sheet.decimal), None)
    frames = [s.frame.set_axis(distinct_names(s.header), axis=1)[list(names)] for s in sheets]
    for position, name in enumerate(names):
        if len({frame.dtypes.iloc[position].kind in "fiu" for frame in frames}) > 1:
            frames = [frame.assign(**{name: _spelt(frame[name], decimal)}) for frame in frames]
    stems = [file.removesuffix(".gz").rpartition(".")[0] or file for file in files]
    subjects = np.repeat(stems if len(set(stems)) == len(files) else files, list(map(len, frames)))
    column = distinct_names([*names, "file" if "subject" in names else "subject"])[-1]
    frame = pd.concat(frames, ignore_index=True)
    frame = pd.concat([frame, pd.Series(subjects, dtype=TEXT)], axis=1, ignore_index=True)
    starts = np.cumsum([0, *map(len, frames)])
    source = replace(
        first.source,
        name=f"{Path(files[0]).name} and {len(files) - 1} more",
        sha256=hashlib.sha256("".join(str(s.source.sha256) for s in sheets).encode()).hexdigest(),
        paths=tuple(path for sheet in sheets for path in sheet.source.paths),
        files=tuple(files),
    )
    notes = dict.fromkeys(note for sheet in sheets for note in sheet.notes)
    return replace(
        first,
        frame=frame,
        header=(*first.header, column),
        decimal=decimal,
        samples=None,
        short_rows=tuple(
            int(at + n) for s, at in zip(sheets, starts, strict=False) for n in s.short_rows
        ),
        source=source,
        notes=(*notes, Note("several_files", [column], files=len(files))),
    )


def _one_of_several(path: Any, settings: Settings, earlier: Sequence[Sheet]) -> Sheet:
    sheet = read_sheet(path, settings)
    if find_matrix(sheet, expected=settings.n is not None):
        raise InputError("Several files must hold rows of observations, and this is a matrix.")
    sheet = turn_upright(sheet, settings)
    check_shape(sum(len(other.frame) for other in (*earlier, sheet)), len(sheet.header))
    if any(other.source.sha256 == sheet.source.sha256 for other in earlier):
        raise InputError("An earlier file has the same contents. Give each subject once.")
    if len({other.decimal for other in (*earlier, sheet)} - {None}) > 1:
        raise InputError("Its decimal mark is not that of the earlier files. Save them all alike.")
    names = set(distinct_names(sheet.header))
    if earlier and (odd := names ^ set(distinct_names(earlier[0].header))):
        raise InputError(
            f"Only one of this file and the first has {name_list(sorted(odd), 5)}. Give every "
            "file the same columns."
        )
    return sheet


def _spelt(column: pd.Series, decimal: str | None) -> Any:
    """A column as text, since another file holds it so."""
    text = pd.Series(as_text(column, blanks=()), index=column.index, dtype=TEXT)
    return text.str.replace(".", decimal or ".") if column.dtype.kind == "f" else text
