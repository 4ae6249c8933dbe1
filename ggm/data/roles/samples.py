"""A sample sheet, whose columns are put beside those of the data."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ggm.core.arrays import Integers
from ggm.core.errors import InputError, refusals_about
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import count, name_list, row_list
from ggm.data.cells import as_text, parse_numbers
from ggm.data.kinds import may_name_rows
from ggm.data.read import read_sheet
from ggm.data.read.sheet import UNNAMED, Sheet, distinct_names


class _Labels(NamedTuple):
    """What each row is called, by the column `name` or else by the index."""

    name: str | None
    cells: pd.Series
    are_words: bool


def join_samples(sheet: Sheet, given: Any) -> tuple[Sheet, tuple[str, ...]]:
    """`sheet` with the columns of the sample sheet `given`, and those that cannot be nodes."""
    with refusals_about("`--samples`"):
        samples = read_sheet(
            given.to_frame() if isinstance(given, pd.Series) else given, Settings()
        )
    ours, theirs = _label_pair(sheet, samples) or (None, None)
    rows = _by_label(ours, theirs, sheet) if ours and theirs else _by_order(sheet, samples)
    names, added = distinct_names(sheet.header), {}
    for position, name in enumerate(distinct_names(samples.header)):
        if (theirs and name == theirs.name) or name.startswith(UNNAMED):
            continue
        column = _under_own_decimal(samples.column(position), samples.decimal, sheet.decimal)
        column = column.reset_index(drop=True).reindex(rows).set_axis(sheet.frame.index)
        if name not in names:
            added[name] = column
        elif not as_text(column).equals(as_text(sheet.column(names.index(name)))):
            raise InputError(
                f"The data and the sheet of `--samples` both have a column '{name}', with "
                "different values. Put their rows in one order, or rename one of the two."
            )
    label = [ours.name] if ours and ours.name else []
    joined = replace(
        sheet,
        frame=pd.concat([sheet.frame, *added.values()], axis=1, ignore_index=True),
        header=(*sheet.header, *added),
        labels={**samples.labels, **sheet.labels},
        value_labels={**samples.value_labels, **sheet.value_labels},
        source=replace(sheet.source, paths=sheet.source.paths + samples.source.paths),
        notes=(*sheet.notes, Note("samples/label" if ours else "samples/order", added)),
    )
    return joined, (*added, *label)


def _labels(sheet: Sheet, shared: set[str]) -> Iterator[_Labels]:
    """The index and the columns that could say which sample a row is."""
    index = sheet.frame.index
    columns: dict[str | None, pd.Series] = {}
    if index.nlevels == 1 and (index.name or index.dtype.kind not in "iu"):
        columns[None] = index.to_series()
    for position, name in enumerate(distinct_names(sheet.header)):
        is_text = sheet.dtypes[position].kind in "OUM"
        if may_name_rows(name) or (is_text and (position == 0 or name in shared)):
            columns[name] = sheet.column(position)
    for heading, column in columns.items():
        text = as_text(column, blanks=("",))
        words = len(parse_numbers(text, ".").stray) > 0
        cells = pd.Series(text.to_pylist(), dtype=object)
        # The other file may have read 007 as a number.
        yield _Labels(
            heading, cells if words else cells.replace(r"^0+(?=\d)", "", regex=True), words
        )


def _label_pair(sheet: Sheet, samples: Sheet) -> tuple[_Labels, _Labels] | None:
    """The labels on each side that agree best, if both sides have any."""
    shared = set(sheet.header) & set(samples.header)
    distinct = [
        labels
        for labels in _labels(samples, shared)
        if labels.cells.nunique() > 0.6 * labels.cells.count()
    ]
    pairs = []
    for ours, theirs in product(_labels(sheet, shared), distinct):
        matched = ours.cells.dropna().isin(theirs.cells).sum()
        alike = ours.name == theirs.name or all(
            side.cells.is_unique and (side.name is None or may_name_rows(side.name))
            for side in (ours, theirs)
        )
        # R numbers the rows of every file anew, so such numbers tell least.
        numbering = not theirs.are_words and str(theirs.name).startswith(UNNAMED)
        if matched or (alike and not numbering):
            rank = (not numbering, matched > 0, ours.name == theirs.name, matched)
            pairs.append((rank, ours, theirs))
    return max(pairs, key=lambda pair: pair[0])[1:] if pairs else None


def _by_label(ours: _Labels, theirs: _Labels, sheet: Sheet) -> Integers:
    """Each row's place in the sample sheet. An empty row has none, and gets -1."""
    known = theirs.cells.dropna()
    where = f"'{theirs.name}'" if theirs.name else "the index"
    if len(repeated := known[known.duplicated() & known.isin(ours.cells)].unique()):
        raise InputError(
            f"The sheet of `--samples` has {name_list(repeated)} more than once in {where}. "
            "Keep one row for each sample."
        )
    known = known.drop_duplicates()
    rows = np.append(known.index, -1)[pd.Index(known).get_indexer(pd.Index(ours.cells))]
    lost = np.flatnonzero(rows < 0)
    lost = lost[sheet.frame.iloc[lost].replace("", None).notna().any(axis=1).to_numpy()]
    if len(lost):
        absent = ours.cells.iloc[lost].dropna().unique()
        faults = name_list(absent) or f"{row_list((lost + 1).tolist())}, with no label"
        spare = name_list(known[~known.isin(ours.cells)], most=5)
        raise InputError(
            f"The sheet of `--samples` has no row in {where} for {faults}."
            + (f" It has {spare}, which the data do not." if spare else "")
            + " Make the labels agree, or add the rows."
        )
    return rows


def _by_order(sheet: Sheet, samples: Sheet) -> Integers:
    if len(samples.frame) != len(sheet.frame):
        raise InputError(
            f"The sheet of `--samples` has {count(len(samples.frame), 'row')} and the data have "
            f"{len(sheet.frame):,}, with no labels to match them by. Give both a column of "
            "labels under one name, such as id, or the same rows in the same order."
        )
    return np.arange(len(sheet.frame))


def _under_own_decimal(column: pd.Series, own: str | None, of_data: str | None) -> pd.Series:
    """Numbers that are still text would otherwise be read with the data's decimal mark."""
    if own is None or own == of_data or not isinstance(column.dtype, pd.StringDtype):
        return column
    parsed = parse_numbers(as_text(column), own)
    return column if len(parsed.stray) else pd.Series(parsed.numbers)
