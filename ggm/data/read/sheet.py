"""A table as it was read, before any column is chosen or checked."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import Phrase
from ggm.data.table import Source

UNNAMED = "Unnamed: "


@dataclass(frozen=True, eq=False, kw_only=True)
class Sheet:
    """The columns of `frame` go by position; `header` has their names as they were written."""

    frame: pd.DataFrame
    header: tuple[str, ...]
    # Whether the names were made up because the data had none.
    headless: bool = False
    labels: Mapping[str, str] = field(default_factory=dict)
    # For a column of codes, what each stands for.
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # The columns that an SPSS file marks as nominal.
    nominal: frozenset[str] = frozenset()
    separator: str | None = None
    decimal: str | None = None
    # Rows, counted from 1, that had fewer cells than the header.
    short_rows: tuple[int, ...] = ()
    # Whether the format keeps its variables in rows.
    sideways: bool = False
    # What the file itself says about its samples, by their labels.
    samples: pd.DataFrame | None = None
    # Columns that are no variables, by their distinct names, and why.
    unused: Mapping[str, Phrase] = field(default_factory=dict)
    log_ratios: Mapping[str, float] = field(default_factory=dict)
    source: Source = field(default=Source("data"))
    notes: tuple[Note, ...] = ()

    @cached_property
    def dtypes(self) -> list[Any]:
        """The columns' types, which pandas works out anew each time."""
        return list(self.frame.dtypes.tolist())

    def column(self, position: int) -> pd.Series:
        return self.frame.iloc[:, position]

    def short_row_notes(self) -> Iterator[Note]:
        """For a table of observations; a matrix may well be a triangle."""
        if not self.short_rows:
            return
        finding = Phrase("at/short_rows", rows=self.short_rows)
        if self.separator == " ":
            raise InputError(
                f"{finding}. With spaces between the cells, it is unclear which are blank. Write "
                "NA for a blank, put names that hold spaces in quotes, or save the table as CSV."
            )
        yield Note("short_rows", finding=finding)

    def noting(self, *notes: Note) -> "Sheet":
        return replace(self, notes=self.notes + notes) if notes else self

    def without(self, reasons: Mapping[str, Phrase]) -> "Sheet":
        """The sheet with more columns `unused`."""
        return replace(self, unused={**self.unused, **reasons}) if reasons else self

    def with_columns(self, columns: Mapping[int, Any], *notes: Note) -> "Sheet":
        """The sheet with other values at some positions, and with `notes` that say so."""
        if not columns:
            return self.noting(*notes)
        # All at once, since pandas copies a wide frame's other columns each time one is set.
        frame = self.frame.set_axis(range(len(self.header)), axis=1).drop(columns=list(columns))
        new = {j: getattr(values, "array", values) for j, values in columns.items()}
        frame = pd.concat([frame, pd.DataFrame(new, frame.index)], axis=1).sort_index(axis=1)
        return replace(self, frame=frame, notes=self.notes + notes)


def numbered_names(size: int) -> tuple[str, ...]:
    return tuple(f"V{position + 1}" for position in range(size))


def distinct_names(header: Iterable[str]) -> tuple[str, ...]:
    """A name for every column: blank ones as pandas calls them, and repeats with a number."""
    names = [name or f"{UNNAMED}{position}" for position, name in enumerate(header)]
    taken, seen = set(names), Counter[str]()
    for position, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            names[position] = f"{name} ({seen[name]})"
    return tuple(names)
