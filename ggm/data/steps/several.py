"""One input for each subject or group, as one sheet."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ggm.core.errors import InputError, refusals_about
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import name_list
from ggm.data.cells import TEXT, as_text
from ggm.data.limits import check_shape
from ggm.data.matrix.recognise import find_matrix
from ggm.data.read import read_sheet
from ggm.data.read.sheet import Sheet, distinct_names
from ggm.data.steps.sideways import turn_upright
from ggm.data.table import Source


def are_paths(data: Any) -> bool:
    is_list = isinstance(data, list | tuple) and len(data) > 0
    return is_list and all(isinstance(item, str | os.PathLike) for item in data)


def name_files(paths: Sequence[Any]) -> tuple[list[str], tuple[str, ...]]:
    """A short name for each path, and the path as seen from the folder that holds them all."""
    whole = [os.path.abspath(os.path.expanduser(path)) for path in paths]  # noqa: PTH100, PTH111
    folder = os.path.commonpath([Path(path).parent for path in whole])
    files = [Path(path).relative_to(folder).as_posix() for path in whole]
    stems = [file.removesuffix(".gz").rpartition(".")[0] or file for file in files]
    return stems if len(set(stems)) == len(files) else files, tuple(files)


def stack_files(paths: Sequence[Any], settings: Settings) -> Sheet:
    """The files one under the other, each as a subject."""
    names, files = name_files(paths)
    return stack_inputs(list(zip(names, paths, strict=True)), files, settings, "subject")


def stack_inputs(
    inputs: Sequence[tuple[str, Any]], files: tuple[str, ...], settings: Settings, role: str
) -> Sheet:
    """Named inputs one under the other. The last column says which one a row is from."""
    sheets: list[Sheet] = []
    for (_, path), file in zip(inputs, files, strict=True):
        with refusals_about(f"'{file}'"):
            sheets.append(_one_of_several(path, settings, sheets))
    first, names = sheets[0], distinct_names(sheets[0].header)
    decimal = next((sheet.decimal for sheet in sheets if sheet.decimal), None)
    frames = [s.frame.set_axis(distinct_names(s.header), axis=1)[list(names)] for s in sheets]
    for position, name in enumerate(names):
        if len({frame.dtypes.iloc[position].kind in "fiu" for frame in frames}) > 1:
            frames = [frame.assign(**{name: _spelt(frame[name], decimal)}) for frame in frames]
    subjects = np.repeat([name for name, _ in inputs], list(map(len, frames)))
    column = distinct_names([*names, "file" if role in names else role])[-1]
    frame = pd.concat(frames, ignore_index=True)
    frame = pd.concat([frame, pd.Series(subjects, dtype=TEXT)], axis=1, ignore_index=True)
    starts = np.cumsum([0, *map(len, frames)])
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
        source=joint_source([sheet.source for sheet in sheets], files),
        notes=(*notes, Note("several_files", [column], files=len(files))),
    )


def joint_source(sources: Sequence[Source], files: tuple[str, ...]) -> Source:
    digests = [source.sha256 or "" for source in sources]
    return replace(
        sources[0],
        name=f"{Path(files[0]).name} and {len(files) - 1} more",
        sha256=hashlib.sha256("".join(digests).encode()).hexdigest() if all(digests) else None,
        paths=tuple(path for source in sources for path in source.paths),
        files=files,
    )


def _one_of_several(path: Any, settings: Settings, earlier: Sequence[Sheet]) -> Sheet:
    sheet = read_sheet(path, settings)
    if find_matrix(sheet, expected=settings.n is not None):
        raise InputError(
            "This is a matrix, not rows of observations. Several matrices can only be compared, "
            "with the sample size of each, as in `--n 526,365`."
        )
    sheet = turn_upright(sheet, settings)
    check_shape(sum(len(other.frame) for other in (*earlier, sheet)), len(sheet.header))
    if sheet.source.sha256 and any(other.source.sha256 == sheet.source.sha256 for other in earlier):
        raise InputError("An earlier file has the same contents. Give each once.")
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
