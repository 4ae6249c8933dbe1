"""Rows at either end of a table that hold totals or other statistics of the rest."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ggm.core.arrays import Flags, Floats

_LONGEST_SUMMARY = 16
_SUMMARY = re.compile(
    r"(grand )?totals?|sum|summe|means?|average|median|std\.?( ?dev\.?)?|合计|总计|平均值?", re.I
)
# These could label an ordinary row, as SD does a state, so they count only beside one of the above.
_BESIDE_SUMMARY = re.compile(
    r"n|sd|count|min(imum)?|max(imum)?|range|var(iance)?|sem?|[\d.]+%|skew(ness)?|kurt(osis)?|"
    r"unique|top|freq",
    re.I,
)
_QUANTILES = np.array([0, 1, 2.5, 5, 10, 25, 50, 75, 90, 95, 97.5, 99, 100]) / 100
_N_MOMENTS = 6
_SUM = 0
_FEWEST_ROWS = 8
_MOST_UNKNOWN = 3
_COLUMNS_SCREENED, _ROWS_COMPARED = 4, 40
# In standard deviations, to allow for rounding.
_TOLERANCE = 0.05
# For each statistic, as a share of it. Only in a sum do the rounding errors of the rows add up.
_DRIFT = 0.005 * (np.arange(_N_MOMENTS + len(_QUANTILES)) == _SUM)
# How often an ordinary value meets a statistic: once that is rounded, and to many digits or
# outside the column's range.
_CHANCE_ROUNDED, _CHANCE_UNUSUAL = 0.04, 1e-3
# A value that this share of the column has is no evidence.
_COMMON = 0.2
_BEYOND_DOUBT = 2e-6


def name_summaries(labels: Sequence[str]) -> list[bool]:
    """Which of the `labels` of neighbouring rows name a statistic."""
    labels = [label.rstrip(":") for label in labels]
    kinds = [_SUMMARY, _BESIDE_SUMMARY] if any(map(_SUMMARY.fullmatch, labels)) else []
    return [
        any(kind.fullmatch(label) for kind in kinds) and labels.count(label) == 1
        for label in labels
    ]


def labelled_summaries(labels: pd.Index) -> int:
    """How many of the last rows are statistics by their `labels`."""
    last = [str(label) for label in labels[::-1][:_LONGEST_SUMMARY].tolist()]
    size = [*name_summaries(last), False].index(False)
    if not any(name_summaries(last[:size])):
        return 0
    # A label that other rows have too is a category, as "average" is beside "good".
    return 0 if labels[:-size].isin(last[:size]).any() else size


def computed_summaries(values: Floats) -> int:
    """How many of the last rows are statistics of those above. `values` is (columns, rows)."""
    n_rows = values.shape[1]
    if n_rows <= _FEWEST_ROWS:
        return 0
    with np.errstate(all="ignore"):  # Infinities are refused later.
        starts = _likely_starts(values, max(_FEWEST_ROWS, n_rows - _LONGEST_SUMMARY))
        return next((n_rows - start for start in starts if _summarise(values, start)), 0)


def _likely_starts(values: Floats, first: int) -> list[int]:
    """The rows from `first` on, at or under which a row has the moments of the rows above."""
    # A mean of 3 is no sign among ratings, many of which are 3.
    last, before = values[:, first:], values[:, max(0, first - _ROWS_COMPARED) : first]
    telling = (last[:, :, None] != before[:, None]).all(axis=2) & (np.abs(last) > 0)
    if telling.sum(axis=0).max() < 2:
        return []
    screened = np.argsort(-telling.sum(axis=1), kind="stable")[:_COLUMNS_SCREENED]
    columns = values[screened]
    moments, spread = _moments(columns, first)
    margins = _TOLERANCE * spread[:, None] + _DRIFT[:_N_MOMENTS, None] * np.abs(moments)
    cells = columns[:, None, None, first:]
    near = np.abs(cells - moments[..., None]) <= margins[..., None]
    found = (near & telling[screened, None, None]).sum(axis=0) >= 2
    found &= (near | np.isnan(cells)).all(axis=0)
    _, starts, rows = found.nonzero()
    return sorted({first + int(start) for start in starts[starts <= rows]})


def _moments(columns: Floats, first: int) -> tuple[Floats, Floats]:
    """Six moments of the rows above each row from `first` on, and their standard deviations.

    The shapes are (columns, moments, rows) and (columns, rows).
    """

    def above(terms: np.ndarray) -> Floats:
        before = terms[:, :first].sum(axis=1, keepdims=True, dtype=float)
        return np.concatenate([before, terms[:, first:-1]], axis=1).cumsum(axis=1)

    middle = columns[:, first // 2, None]
    origin = np.where(np.isfinite(middle), middle, 0)
    shifted = columns - origin
    blank = np.isnan(shifted)
    shifted[blank] = 0
    size, total = above(~blank), above(shifted)
    variance = (above(np.square(shifted, out=shifted)) - total**2 / size) / (size - 1)
    mean, spread = origin + total / size, np.sqrt(variance)
    return np.stack([mean * size, size, mean, spread, variance, spread / size**0.5], 1), spread


def _summarise(values: Floats, start: int) -> bool:
    """Whether the rows from `start` on are statistics of those above, beyond coincidence."""
    filled = ~np.isnan(values[:, start:]).all(axis=0)
    agrees: Flags = np.ones((values.shape[1] - start, len(_DRIFT)), dtype=bool)
    chances = np.ones(agrees.shape)
    for column in values:
        if np.count_nonzero(~np.isnan(column[:start])) > 1:
            fits, chance = _compare(column, start)
            agrees &= fits
            chances *= chance
            if not agrees[filled, :_N_MOMENTS].any():
                return False
    # Any row can lie at a quantile, so only moments are evidence, and each counts once.
    evidence = np.where(agrees, chances, 1)[:, :_N_MOMENTS]
    found = {int(row.argmin()): row.min() for row in evidence if row.min() < 1}
    # Statistics that were added one by one take in those above them, and so match nothing.
    most_unknown = _MOST_UNKNOWN if _SUM in found or len(found) > 1 else 0
    is_run = agrees[0].any() and np.count_nonzero(~agrees.any(axis=1)) <= most_unknown
    return bool(is_run and math.prod(found.values()) < _BEYOND_DOUBT)


def _compare(column: Floats, start: int) -> tuple[Flags, Floats]:
    """For each cell from `start` on and each statistic of those above: whether they agree, and
    the chance that an ordinary value would agree as well."""
    cells, above = column[start:, None], np.sort(column[:start][~np.isnan(column[:start])])
    moments, spread = _moments(column[None, : start + 1], start)
    statistics = np.append(moments, np.quantile(above, _QUANTILES))
    # One huge value would widen the margin until any row fits.
    margin = _TOLERANCE * min(spread.item(), np.ptp(np.quantile(above, [0.1, 0.9])) or np.inf)
    near = np.abs(cells - statistics) <= margin + _DRIFT * np.abs(statistics)
    written = np.any([np.abs(cells - statistics.round(k)) < 1e-12 for k in (1, 2, 3, 4)], axis=0)
    exact = (np.abs(cells - statistics) < margin / 1000) & (cells != cells.round(3))
    outside = (cells + margin < above[0]) | (cells - margin > above[-1])
    alike = above.searchsorted(cells + margin, "right") - above.searchsorted(cells - margin)
    chance = np.select(
        [exact | (near & outside), near & written & (alike < _COMMON * len(above))],
        [_CHANCE_UNUSUAL, np.maximum(alike / len(above), _CHANCE_ROUNDED)],
        1.0,
    )
    return near | written | np.isnan(cells), chance
