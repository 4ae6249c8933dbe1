"""The roles of a table's columns while they are being settled."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ggm.core.arrays import Flags, Floats, Integers
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import Phrase, row_list
from ggm.data.cells import as_text, parse_numbers
from ggm.data.checks.columns import spread_rows, standardised
from ggm.data.choose import Roles
from ggm.data.keys import Cells
from ggm.data.roles.categories import tidied
from ggm.data.table import Key, Measure

_MOST_WITNESSES = 60
# In standard deviations.
_FARTHEST = 2.5


@dataclass(eq=False)
class Cast:
    """Everything here is in the rows of the file. `values` has a row for each of `roles.variables`.

    Such a candidate ends as a number, as one of `categories`, or `left_out` as a kind of column.
    """

    cells: Cells
    roles: Roles
    values: Floats
    low: Floats
    high: Floats
    left_out: dict[str, str]
    # The rows that can be used.
    rows: Flags
    categories: dict[str, Key] = field(default_factory=dict)
    by: Key | None = None
    cluster: Key | None = None
    subject: Key | None = None
    time: Measure | None = None
    weights: Measure | None = None
    # Columns that are no variables, and whose values repeat.
    labels: list[Key] = field(default_factory=list)
    # For each column whose role was guessed: that role, and why.
    guesses: dict[str, tuple[str, Phrase]] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    def numbers(self) -> dict[str, int]:
        """The variables that are amounts, each with its row of `values`."""
        return {
            name: slot
            for slot, name in enumerate(self.roles.variables)
            if name not in self.left_out and name not in self.categories
        }

    def column(self, name: str) -> Floats:
        return self.values[self.roles.variables.index(name)]

    def scores(self, rows: Integers, without: Collection[str] = ()) -> tuple[list[str], Floats]:
        """Some of the amounts as evidence: (rows, amounts), standardised, with outliers clipped."""
        numbers = [item for item in self.numbers().items() if item[0] not in without]
        chosen = dict(numbers[j] for j in spread_rows(len(numbers), _MOST_WITNESSES))
        values = self.values[np.ix_(list(chosen.values()), rows)]
        root = np.sqrt(len(rows))
        clipped = np.clip(standardised(values) * root, -_FARTHEST, _FARTHEST)
        return list(chosen), (standardised(clipped) * root).T

    def guess(self, name: str, role: str, reason: Phrase) -> None:
        self.guesses[name] = (role, reason)

    def set_aside(self, name: str, kind: str) -> None:
        """`name` is no variable, if it was one."""
        self.categories.pop(name, None)
        if name in self.roles.variables:
            self.left_out[name] = kind

    def keep_rows(self, usable: Flags, role: str, name: str) -> None:
        """Leave out the other rows, which lack what the column `name` should give them."""
        lost = np.flatnonzero(self.rows & ~usable)
        self.rows = self.rows & usable
        if rows := (lost[~np.isnan(self.values[:, lost]).all(axis=0)] + 1).tolist():
            facts = {"serious": 3 * len(rows) > self.rows.sum(), "number": len(rows), "rows": rows}
            self.notes.append(Note(f"lost_rows/{role}", [name], **facts))

    def make_category(self, key: Key) -> None:
        self.left_out.pop(key.name, None)
        self.categories[key.name] = tidied(key)

    def subjects(self) -> Integers:
        """Each row's subject; without any, all rows are one's."""
        return self.subject.clusters() if self.subject else np.zeros(len(self.rows), np.intp)

    def time_by_rows(self) -> Measure:
        """Each row's place among those of its subject."""
        subjects = self.subjects()
        return Measure("rows", pd.Series(subjects).groupby(subjects).cumcount().to_numpy(float))

    def ordered(self, rows: Integers) -> Integers:
        """`rows` by subject and then by time. Ties stay as they are in the file."""
        keys: list[np.ndarray] = [self.time.values] if self.time else []
        keys += [self.subject.clusters()] if self.subject else []
        return rows[np.lexsort([key[rows] for key in keys])] if keys else rows


def follow_options(cast: Cast) -> None:
    """Give the roles that the user declared."""
    cells, roles = cast.cells, cast.roles
    cast.by, cast.subject = (
        cells.key(name) if name else None for name in (roles.by, roles.subject)
    )
    cast.cluster = cells.joint_key(roles.cluster) if roles.cluster else None
    for name in _declared_categories(cast):
        cast.make_category(cells.key(name))
    if roles.weights:
        cast.weights = _weights(cast, roles.weights)


def _declared_categories(cast: Cast) -> Iterator[str]:
    """Those of `--nominal`, and text that was asked for by name."""
    roles = cast.roles
    for name in roles.variables:
        kind = cast.left_out.get(name)
        is_text = kind == "text" or (kind == "identifier" and name in roles.given)
        if name in roles.nominal or (is_text and name in roles.named):
            yield name


def _weights(cast: Cast, name: str) -> Measure:
    cells = cast.cells
    column = cells.column(name)
    if column.dtype.kind in "fiub":
        weights = column.to_numpy(float, na_value=np.nan, copy=True)
        stray = np.zeros(0, dtype=np.intp)
    else:
        parsed = parse_numbers(as_text(column), cells.decimal or ".", cells.missing.texts(name))
        weights, stray = parsed.numbers.copy(), parsed.stray
    weights[cells.missing.matches(name, weights)] = np.nan
    for fault, rows in (
        ("not a number", np.append(stray, np.flatnonzero(np.isinf(weights)))),
        ("negative", np.flatnonzero(weights < 0)),
    ):
        if len(rows := rows[cast.rows[rows]]):
            raise InputError(
                f"The weight '{name}' is {fault} in {row_list((rows + 1).tolist())}. Correct it, "
                "or declare such values missing with `--na-values`."
            )
    if not (weights > 0).any():
        raise InputError(f"`--weights`: '{name}' holds no weight above 0. Name a column that does.")
    cast.keep_rows(weights > 0, "weights", name)
    return Measure(name, weights)
