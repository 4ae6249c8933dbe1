"""The checked numbers that every analysis starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ggm.core.arrays import Flags, Floats, Integers
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import Phrase
from ggm.data.declared import Declared

# The name of the one key that is no column: it marks rows that are copies of each other.
COPIES = "identical values"
MOST_ORDINAL_LEVELS = 7


@dataclass(frozen=True)
class Source:
    """Where a table came from. `name` never holds a directory."""

    name: str
    sha256: str | None = None
    encoding: str | None = None
    # Files that were read, so that no output replaces one. Never written to any output.
    paths: tuple[str, ...] = field(default=(), repr=False)
    # Several inputs, as seen from the folder that holds them all.
    files: tuple[str, ...] = ()


class Column(NamedTuple):
    """What a column of the file was taken for: its role in the analysis, and its type if read."""

    name: str
    role: str
    type: str | None
    reason: Phrase | None = None
    # The option that takes a guess back.
    undo: str | None = None


@dataclass(frozen=True, eq=False)
class Key:
    """A column that sorts rows into sets. `codes` index `levels`; -1 is a blank."""

    name: str
    codes: Integers
    levels: tuple[str, ...]
    named_as_identifier: bool = False

    def take(self, rows: Integers | Flags) -> "Key":
        return replace(self, codes=self.codes[rows])

    def sizes(self) -> Integers:
        """How many rows each level has."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.levels))

    def clusters(self) -> Integers:
        """Codes from 0 without gaps. A row with a blank key is a cluster of its own."""
        alone = self.codes.max() + 1 + np.arange(len(self.codes))
        return np.unique(np.where(self.codes < 0, alone, self.codes), return_inverse=True)[1]


@dataclass(frozen=True, eq=False)
class Measure:
    """A column of numbers without blanks that is no variable."""

    name: str
    values: Floats

    def take(self, rows: Integers | Flags) -> "Measure":
        return replace(self, values=self.values[rows])


@dataclass(frozen=True, eq=False, kw_only=True)
class Table:
    """Rows of numbers, or a matrix that stands for them.

    `variables` are the `nodes` and the covariates, which are listed in `given`. One in `categories`
    is unordered, and its values are positions in its levels there. With a `subject` or a `time`,
    the rows are in the order of the one and then the other.

    `values` is (rows, variables) in the data's units, NaN for a blank, and is never written to.
    With matrix input it is None, and `matrix` holds the covariances or correlations of `n_rows`.
    """

    variables: tuple[str, ...]
    values: Floats | None
    n_rows: float
    ordinal: Flags
    matrix: Floats | None = None
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # For a category that has been replaced by columns of 0 and 1, their names.
    indicators: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    groups: Mapping[str, str] = field(default_factory=dict)
    x: tuple[str, ...] = ()
    y: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    by: Key | None = None
    cluster: Key | None = None
    subject: Key | None = None
    time: Measure | None = None
    # Sampling weights, all above 0.
    weights: Measure | None = None
    # A left-out column that the rows are sorted by, other than one that only numbers them.
    sorted_by: str | None = None
    # Left-out columns whose values repeat, such as a subject code: they may mark clusters.
    possible_clusters: tuple[Key, ...] = ()
    # The rows that do not directly follow the one above them, once some have been taken.
    breaks: Flags | None = None
    # Each row's place in the user's data, counting from 1.
    row_numbers: Integers | None = None
    # The codes that were read as blanks, which new rows are read with too.
    missing: Declared = field(default_factory=Declared)
    # Logs less a level of each row, which ranks would bring back, each with its counting variance.
    log_ratios: Mapping[str, float] = field(default_factory=dict)
    # Every column of the file, used or not.
    columns: tuple[Column, ...] = ()
    source: Source = Source("data")
    notes: tuple[Note, ...] = ()

    @property
    def nodes(self) -> tuple[str, ...]:
        covariates = set(self.given)
        return tuple(name for name in self.variables if name not in covariates)

    @property
    def relative_weights(self) -> Floats | None:
        """The sampling weights, with a mean of 1."""
        return self.weights.values / self.weights.values.mean() if self.weights else None

    def rows(self, purpose: str) -> Floats:
        """The values, or a refusal saying that `purpose` cannot work from a matrix."""
        if self.values is None:
            raise InputError(
                f"{purpose} needs the rows of the data, and this is a correlation or covariance "
                "matrix. Give the table that the matrix was computed from."
            )
        return self.values

    def columns_of(self, names: Sequence[str]) -> tuple[str, ...]:
        """`names`, with each replaced category as its indicators."""
        return tuple(part for name in names for part in self.indicators.get(name, [name]))

    def positions(self, names: Sequence[str]) -> list[int]:
        position = {name: index for index, name in enumerate(self.variables)}
        return [position[name] for name in names]

    def take(self, rows: Integers | Flags) -> "Table":
        """The same variables on other rows, as resampling needs. Nothing is checked again."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        values = self.rows("Resampling")
        values = values.take(rows, axis=0) if values.flags.c_contiguous else values[rows]
        breaks = np.ones(len(rows), dtype=bool)
        breaks[1:] = rows[1:] != rows[:-1] + 1
        return replace(
            self,
            breaks=breaks if self.breaks is None else breaks | self.breaks[rows],
            values=values,
            n_rows=len(values),
            row_numbers=None if self.row_numbers is None else self.row_numbers[rows],
            by=self.by and self.by.take(rows),
            cluster=self.cluster and self.cluster.take(rows),
            subject=self.subject and self.subject.take(rows),
            time=self.time and self.time.take(rows),
            weights=self.weights and self.weights.take(rows),
            possible_clusters=tuple(key.take(rows) for key in self.possible_clusters),
        )

    def without(self, names: Sequence[str]) -> "Table":
        """The same rows for all variables but `names`."""
        kept = [name for name in self.variables if name not in names]
        roles = (tuple(n for n in role if n not in names) for role in (self.x, self.y, self.given))
        x, y, given = roles
        return replace(self.select(kept), x=x, y=y, given=given)

    def select(self, names: Sequence[str]) -> "Table":
        """The same rows for some of the variables, in the order given."""
        columns = self.positions(names)
        return replace(
            self,
            variables=tuple(names),
            values=None if self.values is None else self.values[:, columns],
            matrix=None if self.matrix is None else self.matrix[np.ix_(columns, columns)],
            ordinal=self.ordinal[columns],
        )
