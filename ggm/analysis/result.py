"""What every result has."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import pandas as pd

from ggm.core.notes import Note, note_lines
from ggm.core.settings import Settings
from ggm.core.wording import Phrase, joined, spelt
from ggm.data.request import Request
from ggm.data.table import Source
from ggm.estimate.correlation import KINDS
from ggm.inference.corrections import CORRECTIONS
from ggm.shortcuts import Presentable

# Past this many pairs, an export lists only those that matter.
MOST_EXPORTED_PAIRS = 50_000
EDGES_IN_SUMMARY = 5
_MOST_NAMED = 4


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Presentable, ABC):
    """An analysis of `n_samples` rows, with the `settings` used and the `notes` it raised."""

    # The command that produces this kind of result.
    command: ClassVar[str]

    n_samples: float
    settings: Settings
    notes: tuple[Note, ...]
    source: Source

    @property
    def roles(self) -> pd.DataFrame:
        """For each column of the file: its role and type, why, and the option that undoes it."""
        columns = self.source.columns if isinstance(self.source, Request) else ()
        reasons = {reason: spelt(str(reason or "")) for reason in {c.reason for c in columns}}
        rows = [(c.role, c.type or "", reasons[c.reason], spelt(c.undo or "")) for c in columns]
        index = pd.Index([column.name for column in columns], name="column")
        return pd.DataFrame(rows, index, ["role", "type", "reason", "undo"])

    @abstractmethod
    def summary(self) -> str:
        """A few lines of plain text on what was found. Notes are not repeated in it."""

    @abstractmethod
    def contents(self) -> dict[str, Any]:
        """This result's own fields as exports write them, without any row of the data.

        An array is a matrix, a DataFrame is a table (a named index counts as its first column),
        and a Result or a dict nests. The first table is the one that a CSV export holds.
        """

    def correlation_words(self) -> str:
        """The kind of correlation and, if it was left to `auto`, why it was chosen."""
        # A model that chooses no kind leaves the values as they are.
        kind, source = self.settings.correlation.replace("auto", "pearson"), self.source
        was_open = isinstance(source, Request) and source.settings.correlation == "auto"
        return KINDS[kind].title + (str(Phrase(f"chosen/{kind}")) if was_open else "")

    def noting(self, *notes: Note) -> Self:
        """This result with those of `notes` added that it does not have yet."""
        return replace(self, notes=tuple(dict.fromkeys(self.notes + notes)))

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *note_lines(self.notes)])


def roles_in_brief(roles: pd.DataFrame) -> pd.DataFrame:
    """`roles` with one row for all columns that are alike in everything."""
    alike = roles.reset_index().groupby(list(roles.columns), sort=False)["column"]
    brief = alike.agg(lambda names: joined(names, most=_MOST_NAMED)).reset_index(name="columns")
    return brief[["columns", *roles.columns]]


def correction_words(settings: Settings, over: str = "") -> str:
    rule = CORRECTIONS[settings.correction]
    return f"({rule.name} correction{over}, {rule.controls} {settings.level:g})"


def p_words(p_value: float) -> str:
    if pd.isna(p_value):
        return "not tested"
    return f"p = {p_value:.2g}" if p_value else "p < 1e-300"
