"""The order of the rows in time: from the options, from dates, and from counters."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations
from math import prod

import numpy as np
import pandas as pd

from ggm.core.arrays import Flags, Floats, Integers
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import Phrase, option
from ggm.data.cells import as_text
from ggm.data.kinds import is_dated_number, kind_of_text
from ggm.data.roles.cast import Cast
from ggm.data.roles.names import BIRTH, COUNTER
from ggm.data.roles.times import days_of, is_clock, is_in_order, read_times, within_days
from ggm.data.table import Key, Measure

# With more blanks than this, a column cannot place the rows that lack it.
_MOST_BLANK = 0.2
_FEWEST_ROWS = 12
# Counters give nearly every row a place of its own, and fill a good part of all places.
_NEARLY_ALL, _LEAST_FILLED = 0.97, 0.3
_MOST_UNEVEN_WAVES, _MOST_COUNTERS = 12, 5


@dataclass(frozen=True, eq=False)
class Timing:
    """The columns that may tell the time."""

    cast: Cast

    @cached_property
    def dates(self) -> dict[str, Floats]:
        """Dates and clocks, chosen or not. First come those that the file is in the order of."""
        cells = self.cast.cells
        found = {name: read_times(cells, name) for name in filter(self._is_dated, self._free)}
        if isinstance(index := cells.sheet.frame.index, pd.DatetimeIndex):
            name = str(index.name or "index")
            if name not in cells.finder.position:
                found = {name: days_of(index.to_series())} | found
        usable = [n for n, days in found.items() if self._is_filled(days) and not BIRTH.search(n)]
        return {n: found[n] for n in sorted(usable, key=lambda n: not is_in_order(found[n]))}

    @cached_property
    def counters(self) -> dict[str, Floats]:
        """Columns named as a day, a wave or a beep is, from the coarsest to the finest."""
        ranks = {name: m.lastindex or 0 for name in self._free if (m := COUNTER.fullmatch(name))}
        names = sorted((name for name in ranks if name not in self.dates), key=ranks.__getitem__)
        read = {name: read_times(self.cast.cells, name) for name in names[:_MOST_COUNTERS]}
        return {name: times for name, times in read.items() if self._is_filled(times)}

    def is_panel(self, key: Key) -> bool:
        """Whether each set of `key` has one row for each of the same times."""
        units = key.clusters()
        if any(self._fills([units], [days], 2 * _LEAST_FILLED) for days in self.dates.values()):
            return True
        return bool(self._indexing([units]))

    def settle(self, units: Key | None, may_guess: bool) -> None:
        """Set the time, which runs within `units`. Counters stop being variables."""
        cast, roles = self.cast, self.cast.roles
        declared = [name for name in (roles.day, roles.time) if name and name != "rows"]
        codes = units.clusters() if units else np.zeros(len(cast.rows), dtype=np.intp)
        found = self._found(codes, declared) if may_guess else {}
        parts = found
        if declared:
            parts = {name: self._declared(name) for name in declared}
            has_ties = self._distinct(codes, *parts.values()) < _NEARLY_ALL * self._filled.sum()
            if len(declared) == 1 and declared[0] in found and has_ties:
                parts = found
        if roles.time == "rows" and not declared:
            cast.time = cast.time_by_rows()
        elif parts:
            cast.time = Measure([*declared, *parts][0], self._joined(parts, codes))
        for name in [name for name in (*found, *self._following(found)) if name not in declared]:
            is_date = name in self.dates
            cast.guess(name, "time", Phrase("why/date" if is_date else "why/counter"))
            cast.set_aside(name, "date" if is_date else "counter")

    def _found(self, units: Integers, declared: Sequence[str]) -> dict[str, Floats]:
        """A date, and what orders the rows within it or without it."""
        usable = {
            name: times
            for name, times in self.dates.items()
            if self._distinct(units, times) > self._distinct(units)
        }
        clocks = [name for name in usable if is_clock(self.cast.cells, name)]
        days = sorted(
            (name for name in usable if name not in clocks), key=lambda n: n not in declared
        )
        names = self._indexing([units])
        if days:
            names = names or self._indexing([units, np.floor(usable[days[0]])])
            has_ties = self._distinct(units, usable[days[0]]) < 0.7 * self._filled.sum()
            names = [days[0], *(names or clocks[:1] * int(has_ties))]
        return {name: (self.dates | self.counters)[name] for name in names}

    def _indexing(self, sets: list[np.ndarray]) -> list[str]:
        """The fewest counters that number the rows within `sets`."""
        if not self.counters:
            return []
        has_sets = self._distinct(*sets) > 1
        even = [name for name, times in self.counters.items() if _is_even(times, has_sets)]
        for names in (names for size in (1, 2, 3) for names in combinations(even, size)):
            if self._fills(sets, [self.counters[name] for name in names], _LEAST_FILLED):
                return list(names)
        rising = (name for name in self.counters if has_sets and _rises(self.counters[name], sets))
        return list(rising)[:1]

    def _following(self, found: Mapping[str, Floats]) -> Iterator[str]:
        """Counters that only repeat the time, as the week repeats the day."""
        for name, times in self.counters.items():
            if name not in found and any(is_in_order(times[np.argsort(t)]) for t in found.values()):
                yield name

    def _fills(self, sets: list[np.ndarray], times: list[Floats], least: float) -> bool:
        n_rows, n_sets = int(self._filled.sum()), self._distinct(*sets)
        return (
            max(_FEWEST_ROWS, n_sets / 0.7) <= n_rows
            and self._distinct(*sets, *times) >= _NEARLY_ALL * n_rows
            and n_rows >= least * n_sets * prod(map(self._distinct, times))
        )

    def _distinct(self, *columns: np.ndarray) -> int:
        """How many different rows the columns have. A blank is like no other."""
        cells = pd.DataFrame({j: column[self._filled] for j, column in enumerate(columns)})
        blank = cells.isna().any(axis=1) & (len(columns) > 1)
        return len(cells[~blank].drop_duplicates()) + int(blank.sum())

    def _joined(self, parts: Mapping[str, Floats], units: Integers) -> Floats:
        """One number for each row. A part counts only if it breaks ties in those before it."""

        def refined(coarse: Floats, fine: Floats) -> Floats:
            helps = self._distinct(units, coarse, fine) > self._distinct(units, coarse)
            return within_days(coarse, fine) if helps else coarse

        return reduce(refined, (self._placed(name, times, units) for name, times in parts.items()))

    def _placed(self, name: str, times: Floats, units: Integers) -> Floats:
        """A row without a time follows the one above it if the file is in order, or else stands in
        the middle."""
        lacking = np.isnan(times)
        if rows := (np.flatnonzero(lacking & self._filled & self.cast.rows) + 1).tolist():
            self.cast.notes.append(Note("untimed_rows", [name], number=len(rows), rows=rows))
        if lacking.any() and (is_in_order(times) or _rises(times, [units])):
            times = pd.Series(times).groupby(units).ffill().groupby(units).bfill().to_numpy()
        return np.where(np.isnan(times), np.nanmedian(times), times)

    def _declared(self, name: str) -> Floats:
        times = read_times(self.cast.cells, name)
        if np.isnan(times).all():
            role = option(self.cast.roles.keys[name])
            raise InputError(
                f"{role}: '{name}' holds no dates, times or numbers. Name a column that does, or "
                "use `--time rows` if the rows are in order."
            )
        if not self._is_filled(times):
            self.cast.keep_rows(~np.isnan(times), "time", name)
        return times

    def _is_filled(self, times: Floats) -> bool:
        return bool(np.isnan(times[self._filled]).sum() <= _MOST_BLANK * self._filled.sum())

    def _is_dated(self, name: str) -> bool:
        cast, cells = self.cast, self.cast.cells
        if name in self._variables:
            return cast.left_out.get(name) == "date"
        kind = cells.sheet.dtypes[cells.finder.position[name]].kind
        if kind in "OU":
            first = as_text(cells.column(name).dropna()[:50]).drop_null().to_pylist()
            return kind_of_text(name, first) == "date"
        return kind == "M" or (kind in "fiu" and is_dated_number(name, cells.column))

    @cached_property
    def _variables(self) -> frozenset[str]:
        return frozenset(self.cast.roles.variables)

    @cached_property
    def _free(self) -> list[str]:
        """The columns that no option gives another role."""
        roles = self.cast.roles
        taken = {*roles.named, *roles.amounts, *roles.nominal, *roles.keys}
        taken -= {roles.day, roles.time}
        return [name for name in self.cast.cells.finder.names if name not in taken]

    @cached_property
    def _filled(self) -> Flags:
        """The rows that hold anything."""
        return self.cast.rows & ~np.isnan(self.cast.values).all(axis=0)


def _is_even(times: Floats, may_be_waves: bool) -> bool:
    steps = np.diff(np.unique(times[~np.isnan(times)]))
    if not len(steps) or (may_be_waves and len(steps) < _MOST_UNEVEN_WAVES):
        return bool(len(steps))
    return bool(np.isclose(steps, np.median(steps), rtol=0.01).mean() >= 0.7)


def _rises(times: Floats, sets: list[np.ndarray]) -> bool:
    """Whether, within each set, nearly every row is later than the one above it."""
    steps = pd.Series(times).groupby(sets).diff().dropna()
    return len(steps) >= 2 * _FEWEST_ROWS and bool((steps > 0).mean() >= _NEARLY_ALL)
