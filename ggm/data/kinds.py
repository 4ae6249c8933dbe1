"""Columns that are not measurements: constant, empty, identifiers, dates and text."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from ggm.core.arrays import Floats
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import Phrase
from ggm.data.read.sheet import UNNAMED

_UNITS = (
    "participant|subject|subj|sub|respondent|response|patient|person|student|user|sample|record|"
    "case|household|family|school|class|site|cluster|study|animal|mouse|row|obs|customer|employee"
)
_IDENTIFIER = re.compile(
    rf"(?i:(.*[\W_])?(id|uid|uuid)|id[\W_]+[^\W\d_]{{2,}}|({_UNITS})[\W_]*(id|no|nr|num|number|code)"
    r"|participant|subject|subj|respondent|patient|person|pid|ppn|vpn?|seqn|idno|idnum|usubjid)\.?"
    rf"|.*[a-z](ID|Id)|.*(编号|序号|学号|工号)|被试|{UNNAMED}[01]|\.\.\.1|rownames|__index_level_0__"
)
# These are identifiers only if no value repeats.
_NUMBERING = re.compile(rf"({_UNITS}|index|idx|no|nr|num|number|code|serial|#)\.?", re.I)
_DATED = re.compile(
    r"(?i:(.*[\W_])?(date|datum|datetime|timestamp|dob)([\W_].*)?)|.*[a-z]Date|.*日期"
)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(\d{{1,4}}([-/.])\d{{1,2}}\2\d{{1,4}}|\d{{4}}[-/年]q?\d|\d{{1,2}}:\d\d|"
    rf"\d{{1,2}}\W*{_MONTH}\W*\d|{_MONTH}\W+\d).*",
    re.I,
)
# Spreadsheet days, yyyymmdd, and seconds or milliseconds since 1970.
_DATE_RANGES = ((1e4, 6e4), (19e6, 21e6), (1e8, 4e9), (1e11, 4e12))
_SHORTEST_COUNT = 12

_NOTED = ("empty", "constant", "identifier", "date", "text", "codes")


def is_identifier_name(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(name))


def may_name_rows(name: str) -> bool:
    return is_identifier_name(name) or bool(_NUMBERING.fullmatch(name))


def kind_of_text(name: str, cells: Sequence[str]) -> str:
    if is_identifier_name(name):
        return "identifier"
    return "date" if 2 * sum(bool(_DATE.match(cell)) for cell in cells) > len(cells) else "text"


def is_dated_number(name: str, column: Callable[[str], pd.Series]) -> bool:
    """Whether the numbers under `name` are dates. They are only fetched if the name says so."""
    return bool(_DATED.fullmatch(name)) and _spans_dates(column(name).min(), column(name).max())


def _spans_dates(low: float, high: float) -> bool:
    return not pd.isna(low) and any(a < low and high < b for a, b in _DATE_RANGES)


def numbers_rows(name: str, column: Floats) -> bool:
    return _is_named_identifier(name, column) or _counts_rows(column[None], 0)


def unusable_numbers(
    names: Sequence[str], values: Floats, low: Floats, high: Floats, named: Collection[str]
) -> dict[str, str]:
    """Why numeric columns cannot be variables. One that the user `named` is taken at its word."""
    # 0.1 + 0.2 and 0.3 are one value.
    constant = high - low <= 4 * np.spacing(np.abs(high))
    reasons = {names[j]: "constant" for j in np.flatnonzero(constant).tolist()}
    reasons |= {names[j]: "empty" for j in np.flatnonzero(np.isnan(low)).tolist()}
    n_rows = values.shape[1]
    # A count of the rows, perhaps with gaps where some were removed, or in steps, as of a clock.
    could_count = (low % 1 == 0) & (high - low >= n_rows / 2)
    could_count &= (high - low < 2 * n_rows) | ((high - low) % (n_rows - 1) == 0)
    for j in np.flatnonzero((low % 1 == 0) | (low > _DATE_RANGES[0][0])).tolist():
        if (name := names[j]) in reasons or name in named:
            continue
        if _DATED.fullmatch(name) and _spans_dates(low[j], high[j]):
            reasons[name] = "date"
        elif _is_named_identifier(name, values[j]) or (could_count[j] and _counts_rows(values, j)):
            reasons[name] = "identifier"
    return reasons


def _is_named_identifier(name: str, column: Floats) -> bool:
    sure = is_identifier_name(name)
    if not sure and not _NUMBERING.fullmatch(name):
        return False
    column = column[~np.isnan(column)]
    if (column % 1).any():
        return False
    levels = len(np.unique(column))
    if sure:
        # With two values, "patient" tells patients from controls, and so do 0 and 1.
        return levels > 2 or (name.lower() != "patient" and column.min() > 0)
    in_order = bool((np.diff(column) > 0).all())
    return levels == len(column) > 5 and (in_order or bool(np.ptp(column) < 2 * levels))


def _counts_rows(values: Floats, position: int) -> bool:
    """Whole numbers in equal steps anywhere, or consecutive but shuffled in the first column."""
    column = values[position]
    if (column[:20] % 1 > 0).any():
        return False
    column = column[~np.isnan(column)]
    steps = np.diff(column)
    if len(column) < _SHORTEST_COUNT:
        return False
    if (steps == steps[0]).all():
        return not _are_ranks(values, position)
    if len(column) >= 30 and (steps >= 1).all() and np.mean(steps == 1) > 0.8:
        return True
    shuffled = position == 0 and bool((np.diff(np.sort(column)) == 1).all())
    return shuffled and not _are_ranks(values, position)


def _are_ranks(values: Floats, position: int) -> bool:
    """Whether the other columns hold the same numbers in another order, as ranks do."""
    others = [j for j in (len(values) - 1, len(values) // 2) if j != position]
    total = np.nansum(values[position])
    return any(np.nansum(values[j]) == total for j in others or [0] if j != position)


def refuse_named(reasons: Mapping[str, str], named: Collection[str]) -> None:
    """A column that was asked for by name is never left out."""
    for name, kind in reasons.items():
        if name in named:
            why = Phrase(f"why/left_out/{kind}")
            raise InputError(
                f"'{name}' cannot be a variable: {why}. Choose the columns without it."
            )


def left_out_notes(reasons: Mapping[str, str]) -> Iterator[Note]:
    for kind in _NOTED:
        if names := [name for name in reasons if reasons[name] == kind]:
            yield Note(kind, names)
