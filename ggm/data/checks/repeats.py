"""Rows that are in the table more than once, as after a merge that matched too often."""

import math
from collections.abc import Iterator

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.notes import Note
from ggm.data.checks.columns import Columns
from ggm.data.table import COPIES, Key

_FEWEST_DISTINCT = 20
_FEWEST_REPEATED = 5
_NOTABLE_SHARE = 0.05
_SERIOUS_SHARE = 0.2
_FEWEST_COLUMNS = 4


def repeat_notes(columns: Columns) -> Iterator[Note]:
    """Identical rows, if half of the columns would have been enough to tell rows apart."""
    size, n_rows = columns.values.shape
    if size < _FEWEST_COLUMNS:
        return
    prints, distinct = np.zeros(n_rows), []
    # One column of measurements, or else half of the items, usually shows that all rows differ.
    for part in (range(1), range(1, size // 2), range(size // 2, size)):
        prints += _fingerprints(columns, part)
        ordered = np.sort(prints)
        distinct.append(1 + np.count_nonzero(ordered[1:] != ordered[:-1]))
        if distinct[-1] > (1 - _NOTABLE_SHARE) * n_rows:
            return
    _, first, times = np.unique(prints, return_index=True, return_counts=True)
    # One row that comes often, such as all zeros, is an answer and not a copy.
    repeated = np.count_nonzero(times > 1)
    if repeated < max(_FEWEST_REPEATED, _NOTABLE_SHARE * len(first)):
        return
    if distinct[1] < 0.95 * distinct[2] or distinct[2] < _FEWEST_DISTINCT:
        return
    copies = np.delete(columns.row_numbers, first).tolist()
    serious = len(copies) > _SERIOUS_SHARE * n_rows
    yield Note("repeated_rows", serious=serious, number=len(copies), rows=copies)


def copies_key(columns: Columns) -> Key:
    """Identical rows as clusters, so that copying a row adds no certainty."""
    prints = _fingerprints(columns, range(len(columns.values)))
    distinct, codes = np.unique(prints, return_inverse=True)
    return Key(COPIES, codes, ("",) * len(distinct))


def _fingerprints(columns: Columns, positions: range) -> Floats:
    """A sum in which each column has a scale of its own, so that different rows differ."""
    prints = np.zeros(columns.values.shape[1])
    for j in positions:
        low, high = columns.low[j], columns.high[j]
        # No sum of small multiples of these weights is zero. A blank counts as -pi.
        weight = 2 + math.sin(j + 1)
        prints += np.fmax((columns.values[j] - low) * (weight / (high - low)), -math.pi * weight)
    return prints
