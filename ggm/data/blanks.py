"""What blanks cost."""

from collections.abc import Iterator

import numpy as np

from ggm.core.errors import BlanksError
from ggm.core.notes import Note
from ggm.core.wording import Phrase, count, name_list
from ggm.data.table import Table

_MOST_NAMED = 5


def blanks_notes(table: Table, missing: str) -> Iterator[Note]:
    """How many rows are complete, which columns cost the others, and the treatment `missing`."""
    if table.values is None or not (blanks := _blanks_by_column(table)):
        return
    lost, n_rows = np.count_nonzero(np.isnan(table.values).any(axis=1)), len(table.values)
    costs = [f"'{name}' ({cells:,})" for name, cells in blanks.items()]
    more = f" and {count(len(costs) - _MOST_NAMED, 'other column')}" * (len(costs) > _MOST_NAMED)
    listed = ", ".join(costs[:_MOST_NAMED]) + more
    where = Phrase("at/blanks", complete=n_rows - lost, rows=n_rows, costs=listed)
    # Listwise deletion loses whole rows; the other treatments lose only the blank cells.
    share_lost = (lost if missing == "listwise" else max(blanks.values())) / n_rows
    yield Note(f"blanks/{missing}", blanks, serious=share_lost > 0.25, where=where, lost=lost)


def blanks_refusal(table: Table, finding: str) -> BlanksError:
    """`finding`, followed by where the blanks are."""
    complete = np.count_nonzero(~np.isnan(table.rows("Blanks")).any(axis=1))
    return BlanksError(
        f"{finding} {complete:,} of {table.n_rows:,} rows are complete, and most blanks are in "
        f"{name_list(_blanks_by_column(table), _MOST_NAMED)}."
    )


def _blanks_by_column(table: Table) -> dict[str, int]:
    """The columns that have blanks, most first."""
    cells = np.count_nonzero(np.isnan(table.rows("Blanks")), axis=0)
    order = np.argsort(-cells, kind="stable")[: np.count_nonzero(cells)]
    return {table.variables[j]: int(cells[j]) for j in order}
