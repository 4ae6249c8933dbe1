"""What blanks cost."""

import numpy as np

from ggm.data.table import Table
from ggm.errors import BlanksError, count, name_list
from ggm.notes import Note

_TREATMENTS = {
    "listwise": "Only these were used; --missing em would use the other {lost:,} too.",
    "pairwise": "Each correlation uses the rows in which both of its columns have a value.",
    "em": "All rows were used, by EM, which assumes that values are missing at random.",
}
_MOST_NAMED = 5


def blanks_note(table: Table, missing: str) -> Note | None:
    """How many rows are complete and which columns cost the others, if there are blanks.

    `missing` is listwise, pairwise or em; any other word leaves the treatment unsaid.
    """
    if table.values is None:
        return None
    blank = np.isnan(table.values)
    blank = blank[blank.any(axis=1)]
    lost, n_rows = len(blank), len(table.values)
    if not lost:
        return None
    per_column = blank.sum(axis=0)
    order = np.argsort(-per_column, kind="stable")[: np.count_nonzero(per_column)]
    costs = [f"'{table.variables[j]}' ({per_column[j]:,})" for j in order[:_MOST_NAMED]]
    others = len(order) - len(costs)
    more = f" and {count(others, 'other column')}" if others else ""
    message = (
        f"{n_rows - lost:,} of {n_rows:,} rows are complete. "
        f"The blanks are in {', '.join(costs)}{more}. "
        + _TREATMENTS.get(missing, "").format(lost=lost)
    )
    # Listwise deletion loses whole rows; the other treatments lose only the blank cells.
    share_lost = (lost if missing == "listwise" else per_column.max()) / n_rows
    columns = tuple(table.variables[j] for j in order)
    return Note("blanks", message.strip(), columns, serious=bool(share_lost > 0.25))


def blanks_refusal(table: Table, finding: str) -> BlanksError:
    """`finding`, followed by where the blanks are."""
    blank = np.isnan(table.rows("Blanks"))
    per_column = blank.sum(axis=0)
    order = np.argsort(-per_column, kind="stable")[: np.count_nonzero(per_column)]
    return BlanksError(
        f"{finding} {np.count_nonzero(~blank.any(axis=1)):,} of {len(blank):,} rows are complete, "
        f"and most blanks are in {name_list([table.variables[j] for j in order], _MOST_NAMED)}."
    )
