"""What every result has."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from ggm.core.notes import Note, note_lines
from ggm.core.settings import Settings
from ggm.data.table import Source
from ggm.shortcuts import Presentable


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Presentable, ABC):
    """An analysis of `n_samples` rows, with the `settings` used and the `notes` it raised."""

    # The command that produces this kind of result.
    command: ClassVar[str]

    n_samples: float
    settings: Settings
    notes: tuple[Note, ...]
    source: Source

    @abstractmethod
    def summary(self) -> str:
        """A few lines of plain text on what was found. Notes are not repeated in it."""

    @abstractmethod
    def contents(self) -> dict[str, Any]:
        """This result's own fields as exports write them, without any row of the data.

        An array is a matrix, a DataFrame is a table (a named index counts as its first column),
        and a Result or a dict nests. The first table is the one that a CSV export holds.
        """

    def noting(self, *notes: Note) -> Self:
        """This result with those of `notes` added that it does not have yet."""
        return replace(self, notes=tuple(dict.fromkeys(self.notes + notes)))

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *note_lines(self.notes)])
