"""The roles of a table's columns while they are being settled."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ggm.core.arrays import Flags, Floats, Integers
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import Phrase, option, row_list
from ggm.data.cells import as_text, parse_numbers
from ggm.data.choose import Roles
from ggm.data.keys import Cells
from ggm.data.roles.categories import tidied
from ggm.data.roles.times import read_times, within_days
from ggm.data.table import Key, Measure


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

    def make_category(self, key: Key) -> None:
        self.left_out.pop(key.name, None)
        self.categories[key.name] = tidied(key)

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
    if roles.time or roles.day:
        cast.time = _time(cast)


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
    _keep_rows(cast, weights > 0, "weights", name, "weight above 0")
    return Measure(name, weights)


def _time(cast: Cast) -> Measure:
    cells, roles = cast.cells, cast.roles
    parts = {}
    for role, name in (("day", roles.day), ("time", roles.time)):
        if name in cells.finder.position:
            parts[name] = read_times(cells, name)
            _keep_rows(cast, ~np.isnan(parts[name]), role, name, "date, time or number")
    if not parts:
        subjects = cast.subject.clusters() if cast.subject else np.zeros(len(cast.rows))
        return Measure("rows", pd.Series(subjects).groupby(subjects).cumcount().to_numpy(float))
    name, *finer = parts
    return Measure(str(name), within_days(*parts.values()) if finer else parts[name])


def _keep_rows(cast: Cast, usable: Flags, role: str, name: str, wanted: str) -> None:
    lost = np.flatnonzero(cast.rows & ~usable)
    if not (cast.rows & usable).any():
        raise InputError(f"{option(role)}: '{name}' holds no {wanted}. Name a column that does.")
    # Rows with no value at all are noted as such.
    lost = lost[~np.isnan(cast.values[:, lost]).all(axis=0)]
    cast.rows = cast.rows & usable
    if len(lost):
        serious = len(lost) > cast.rows.sum() / 3
        rows = (lost + 1).tolist()
        cast.notes.append(
            Note(f"lost_rows/{role}", [name], serious=serious, rows=rows, number=len(rows))
        )
