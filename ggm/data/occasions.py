"""Which row follows which: the steps between a subject's occasions, with gaps and nights."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ggm.core.arrays import Flags, Floats, Integers
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import count, name_list, row_list
from ggm.data.roles.cast import Cast
from ggm.data.roles.times import read_times
from ggm.data.table import Measure

# Nothing carries over so many steps.
FAR = 1000
# A night adds this many steps.
_NIGHT = 2
# An interval is one step up to this many times the usual one.
_LONGEST_STEP = 1.5
_DAY = re.compile(r"day|date|^tag|^dag|jour|日", re.I)
# Dates as days, seconds or milliseconds: the range of each, and how many make a day.
_STAMPS = ((5e3, 6e4, 1.0), (1e8, 4e9, 86400.0), (1e11, 4e12, 864e5))


@dataclass(frozen=True, eq=False)
class Occasions(Measure):
    """`values` count from each subject's first occasion. A row directly follows another if its
    `steps` are one more. Where days have several occasions, `hours` place each within its day."""

    steps: Integers
    hours: Floats | None = None

    def take(self, rows: Integers | Flags) -> "Occasions":
        hours = None if self.hours is None else self.hours[rows]
        return replace(self, values=self.values[rows], steps=self.steps[rows], hours=hours)


def occasions_of(cast: Cast, *, nights: bool) -> Occasions:
    """The time of `cast`, or else the order of its rows. Two rows for one occasion are refused."""
    subjects = cast.subjects()
    if cast.time is None:
        cast.notes.append(Note("occasions/rows"))
        cast.time = cast.time_by_rows()
    columns = [name for name in (cast.roles.day, cast.roles.time) if name and name != "rows"]
    columns += [name for name, (role, _) in cast.guesses.items() if role == "time"]
    rows = cast.ordered(np.flatnonzero(cast.rows & ~np.isnan(cast.values).all(axis=0)))
    times, same = cast.time.values[rows], np.diff(subjects[rows]) == 0
    gaps = np.diff(times)
    _refuse_repeats(cast, columns, rows, same & (gaps == 0))
    days = _days(cast, columns, rows) if nights else None
    night = np.zeros(len(gaps), bool) if days is None else same & (np.diff(days // 1) != 0)
    # In a daily diary, the day is the step.
    has_nights = days is not None and 3 * np.sum(same & ~night) > np.sum(night)
    night &= has_nights
    hours = np.zeros(len(cast.rows)) if has_nights else None
    if hours is not None and days is not None:
        hours[rows] = days % 1
    usual = _usual_step(gaps[same & ~night])
    apart = np.clip(np.floor(gaps / usual + 2 - _LONGEST_STEP), 1, FAR) + _NIGHT * night
    elapsed, steps = np.zeros((2, len(cast.rows)))
    steps[rows[1:]] = np.where(same, apart, FAR).cumsum()
    elapsed[rows] = times - pd.Series(times).groupby(subjects[rows]).transform("min")
    return Occasions(cast.time.name, elapsed, steps.astype(np.intp), hours)


def _usual_step(gaps: Floats) -> float:
    """The median of the intervals in which no occasion was missed, found from the short end."""
    if not len(gaps):
        return 1.0
    gaps = np.sort(gaps)
    at = len(gaps) // 5
    while (middle := int(np.searchsorted(gaps, _LONGEST_STEP * gaps[at])) // 2) > at:
        at = middle
    return float(gaps[at])


def _days(cast: Cast, columns: list[str], rows: Integers) -> Floats | None:
    """The day of each of `rows` plus a share of it, if any column tells the day."""
    assert cast.time is not None
    named = [name for name in columns if name == cast.roles.day or _DAY.search(name)]
    for name in columns:
        times = read_times(cast.cells, name)[rows]
        for low, high, per_day in _STAMPS:
            if low < times.min() and times.max() < high and ((days := times / per_day) % 1).any():
                # A day begins at the quietest hour, whatever the time zone: at best, at 3 a.m.
                busy = np.bincount(((days * 24 - 3) % 24).astype(np.intp), minlength=24)
                days -= (3.5 + busy.argmin()) / 24
                declared = cast.roles.day not in (None, name)
                return cast.time.values[rows] // 1 + days % 1 if declared else days
    # Two columns have been joined as whole days and shares of a day.
    times = cast.time.values[rows]
    if len(columns) > 1 and (times % 1).any():
        return times
    if not named:
        return None
    return pd.Series(read_times(cast.cells, named[0])[rows]).ffill().bfill().to_numpy() // 1


def _refuse_repeats(cast: Cast, columns: list[str], rows: Integers, repeats: Flags) -> None:
    if not repeats.any():
        return
    both = rows[repeats.argmax() :][:2]
    names = [cast.subject.name, *columns] if cast.subject else columns
    cells = ", ".join(f"'{name}' = {cast.cells.column(name).iloc[both[0]]}" for name in names)
    remedy = "the column of days with `--day`" if cast.subject else "the subjects with `--subject`"
    raise InputError(
        f"There are two rows for one occasion: {row_list(sorted((both + 1).tolist()))} have "
        f"{cells}. In all, {count(int(repeats.sum()), 'row')} of the file repeat another's "
        f"{name_list(names)}. Remove the repeats, or if they are other occasions, name {remedy} "
        "and the finest time with `--time`."
    )
