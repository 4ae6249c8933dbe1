"""The result of `ggm check`: what was read, without any fit."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ggm.analysis.result import Result, roles_in_brief
from ggm.core.settings import Settings
from ggm.core.wording import count
from ggm.data.blanks import blanks_notes
from ggm.data.table import Table

_MOST_SHOWN = 40
# Columns with more than this share of blanks are listed first.
_COSTLY_BLANKS = 0.25


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CheckResult(Result):
    """A table that passed the checks.

    `columns` has one row for each of `variables`: kind, blanks, distinct, mean and sd, and group
    and label if there are any. `n_complete` is None for a matrix.
    """

    command: ClassVar[str] = "check"

    variables: tuple[str, ...]
    columns: pd.DataFrame
    n_complete: int | None

    def summary(self) -> str:
        size = count(len(self.variables), "variable")
        if self.n_complete is None:
            shape = f"a matrix of {size} from {count(self.n_samples, 'row')}"
        else:
            shape = f"{size} and {count(self.n_samples, 'row')}, {self.n_complete:,} complete"
        encoding = f" ({self.source.encoding})" if self.source.encoding else ""
        shown = self.columns
        if self.n_complete is not None:
            costly = shown["blanks"].where(shown["blanks"] > _COSTLY_BLANKS * self.n_samples, 0)
            shown = shown.iloc[np.argsort(-costly.to_numpy(), kind="stable")]
        shown = shown.head(_MOST_SHOWN).reset_index()
        hidden = len(self.columns) - len(shown)
        lines = [
            f"{self.source.name}{encoding}: {shape}.",
            shown.to_string(index=False, float_format="{:.4g}".format, max_colwidth=40, na_rep=""),
            *([f"... and {count(hidden, 'more variable')}."] if hidden else []),
            *self._role_lines(),
            "No check refused the data" + (", but see the notes." if self.notes else "."),
        ]
        return "\n".join(lines)

    def _role_lines(self) -> Iterator[str]:
        brief = roles_in_brief(self.roles)
        yield "Roles:"
        for row in brief.head(_MOST_SHOWN).itertuples():
            kind = f" ({row.type})" if row.type and row.role in ("node", "covariate") else ""
            undo = f" To undo: {row.undo}" if row.undo else ""
            yield f"  {row.role}{kind}: {row.columns}; {row.reason}.{undo}"
        if len(brief) > _MOST_SHOWN:
            yield "  ... and more, which the exports list."

    def contents(self) -> dict[str, Any]:
        return {"columns": self.columns, "variables": self.variables, "n_complete": self.n_complete}


def describe_table(table: Table, settings: Settings) -> CheckResult:
    index = pd.Index(table.variables, name="variable")
    if table.matrix is not None:
        columns = pd.DataFrame({"kind": "matrix", "sd": np.sqrt(np.diag(table.matrix))}, index)
        n_complete = None
    else:
        values = table.rows("Describing")
        columns = pd.DataFrame(map(_describe, values.T, table.ordinal), index)
        for name in (name for name, levels in table.categories.items() if len(levels) > 2):
            columns.loc[name, ["kind", "mean", "sd"]] = ["nominal", np.nan, np.nan]
        n_complete = int(np.count_nonzero(~np.isnan(values).any(axis=1)))
    for heading, words in (("group", table.groups), ("label", table.labels)):
        if words:
            columns[heading] = [words.get(name, "") for name in table.variables]
    return CheckResult(
        n_samples=table.n_rows,
        settings=settings,
        notes=(*table.notes, *blanks_notes(table, "auto")),
        source=table.source,
        variables=table.variables,
        columns=columns,
        n_complete=n_complete,
    )


def _describe(column: np.ndarray, ordinal: bool) -> dict[str, Any]:
    values = np.sort(column)
    values = values[: np.searchsorted(values, np.nan)]
    distinct = 1 + int(np.count_nonzero(values[1:] != values[:-1]))
    mean = values.mean()
    values -= mean
    return {
        "kind": "binary" if distinct == 2 else "ordinal" if ordinal else "continuous",
        "blanks": len(column) - len(values),
        "distinct": distinct,
        "mean": mean,
        "sd": np.sqrt(np.einsum("i,i", values, values) / (len(values) - 1)),
    }
