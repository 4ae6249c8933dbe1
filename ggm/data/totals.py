"""Rows that hold the totals of the other rows, with or without a label."""

import numpy as np

from ggm.arrays import Floats

_FEWEST_ROWS = 8
# A mean or a standard deviation may stand under the totals.
_MOST_ROWS_BELOW = 3
# In standard deviations, to allow for rounding.
_TOLERANCE = 0.02


def total_rows(values: Floats) -> list[int]:
    """A first row of totals, or a late one with the rows under it. `values` is (columns, rows)."""
    n_rows = values.shape[1]
    if n_rows <= _FEWEST_ROWS + _MOST_ROWS_BELOW:
        return []
    with np.errstate(all="ignore"):  # Infinities are refused later.
        for row in reversed(range(n_rows - 1 - _MOST_ROWS_BELOW, n_rows)):
            if _are_totals(values[:, row], values[:, :row]):
                return list(range(row, n_rows))
        return [0] if _are_totals(values[:, 0], values[:, 1:]) else []


def _are_totals(totals: Floats, values: Floats) -> bool:
    shown = 0
    for j in np.flatnonzero(~np.isnan(totals)):
        column = values[j][~np.isnan(values[j])]
        margin = _TOLERANCE * column.std() if len(column) else 0
        if not abs(totals[j] - column.sum()) <= margin:
            return False
        # Centred columns add up to zero, and a row of zeros among them is no total.
        shown += bool(np.count_nonzero(column) >= _FEWEST_ROWS and abs(totals[j]) > margin)
    return shown >= 2
