"""Dates, clocks and counters as numbers that rise with time."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ggm.core.arrays import Floats
from ggm.data.cells import as_text, parse_numbers
from ggm.data.keys import Cells

_CLOCK = r"\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?"
_YEAR_LAST = r"\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}\b"
# "T2", "wave 10": one number among words that are the same in every row.
_NUMBERED = r"^(\D*?)(\d+(?:\.\d+)?)(\D*)$"
_EPOCH = pd.Timestamp(0, tz="UTC")


def read_times(cells: Cells, name: str) -> Floats:
    """The column `name`, with dates in days, and NaN for whatever tells no time."""
    column = cells.column(name)
    if column.dtype.kind == "M":
        return days_of(column)
    if column.dtype.kind == "m":
        return (column / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
    if getattr(column.dtype, "ordered", False):
        return np.where(column.isna(), np.nan, column.cat.codes)
    if column.dtype.kind in "fiub":
        numbers = column.to_numpy(float, na_value=np.nan)
    else:
        text = as_text(column, ("", *cells.missing.words(name)))
        parsed = parse_numbers(text, cells.decimal or ".")
        numbers = parsed.numbers
        if len(parsed.stray) > np.count_nonzero(~np.isnan(numbers)):
            codes, words = pd.factorize(text.to_pandas())
            return np.append(_of_words(pd.Series(words, dtype=object), codes), np.nan)[codes]
    numbers = np.where(cells.missing.matches(name, numbers) | np.isinf(numbers), np.nan, numbers)
    if np.fmin.reduce(numbers) > 19e6 and np.fmax.reduce(numbers) < 21e6:
        digits = as_text(pd.Series(numbers)).to_pandas()
        days = days_of(pd.to_datetime(digits, format="%Y%m%d", errors="coerce", utc=True))
        return days if np.isnan(days).sum() == np.isnan(numbers).sum() else numbers
    return numbers


def days_of(stamps: pd.Series) -> Floats:
    elapsed = pd.to_datetime(stamps, utc=True) - _EPOCH
    return (elapsed / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan, copy=True)


def is_clock(cells: Cells, name: str) -> bool:
    if name not in cells.finder.position:
        return False
    first = as_text(cells.column(name).dropna()[:20]).drop_null().to_pylist()
    return bool(pd.Series(first, dtype=object).str.fullmatch(_CLOCK).all())


def within_days(days: Floats, times: Floats) -> Floats:
    """Whole days, plus the share of the day that `times` stands for."""
    if (days % 1 > 0).any():
        days = np.where(np.isnan(days), np.nan, np.unique(days, return_inverse=True)[1])
    low, high = np.fmin.reduce(times), np.fmax.reduce(times)
    steps = np.diff(np.unique(times[~np.isnan(times)]))
    return days + (times - low) / (high - low + (np.median(steps) if len(steps) else 1))


def is_in_order(times: Floats) -> bool:
    """Whether nearly every row follows the one before it, or nearly every row precedes it."""
    steps = np.diff(times[~np.isnan(times)])
    return bool(min(np.sum(steps > 0), np.sum(steps < 0)) <= 0.02 * np.count_nonzero(steps))


def _of_words(words: pd.Series, codes: np.ndarray) -> Floats:
    parts = words.str.extract(_NUMBERED)
    if parts[1].notna().all() and len(parts[[0, 2]].drop_duplicates()) == 1:
        return parts[1].to_numpy(float)
    words = words.str.replace("[年月]", "-", regex=True).str.replace("日", "").str.rstrip("-")
    words = words.mask(words.str.fullmatch(_CLOCK), "1970-01-01 " + words)
    orders = (True, False) if words.str.match(_YEAR_LAST).any() else (False,)
    readings: Sequence[Floats] = [_dates(words, day_first) for day_first in orders]
    return min(readings, key=lambda days: _oddness(days[codes[codes >= 0]]))


def _dates(words: pd.Series, day_first: bool) -> Floats:
    with warnings.catch_warnings(action="ignore"):  # pandas warns of each format that it infers
        days = days_of(pd.to_datetime(words, errors="coerce", dayfirst=day_first, utc=True))
        if np.isnan(days).any():
            mixed = pd.to_datetime(
                words[np.isnan(days)], errors="coerce", dayfirst=day_first, utc=True, format="mixed"
            )
            days[np.isnan(days)] = days_of(mixed)
    if (year_last := words.str.match(_YEAR_LAST).to_numpy(bool)).any():
        # pandas would swap day and month for the cells that do not fit.
        month = words[year_last].str.split(r"[-/.]").str[int(day_first)].astype(int)
        days[np.flatnonzero(year_last)[month > 12]] = np.nan
    return days


def _oddness(days: Floats) -> tuple[int, bool, float]:
    """03/04 is read in the way that fits all cells, then the file's order, then leaves no gaps."""
    gaps = np.diff(np.unique(days[~np.isnan(days)]))
    return int(np.isnan(days).sum()), not is_in_order(days), float(gaps @ gaps)
