"""The numbers of a would-be matrix, without the labels and statistics printed around them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ggm.core.arrays import Floats
from ggm.data.cells import NO_VALUE, as_text
from ggm.data.read.sheet import UNNAMED, Sheet

_SD = re.compile(r"(m ?\()?s\.?d\.?\)?|std\.? ?dev\w*\.?|standard deviations?", re.I)
_STATISTIC = re.compile(
    rf"{_SD.pattern}|m|means?|n|α|ω|alpha|omega|cronbach.*|reliability|ave|cr|"
    r"range|min|max|median|skew\w*|kurt\w*",
    re.I,
)
# SPSS and SAS print several rows for each variable, and mark the one with the coefficients.
_COEFFICIENT_ROW = re.compile(r"pearson correlation|correlation coefficient|corr|pearson's r", re.I)
_NUMBERED = re.compile(r"\(?\d+[.)]?\s+(.+)")
_NUMBER = r"[-+]?\s?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_ENTRY = re.compile(rf"[(\[]?\s*({_NUMBER})[)\]]?[\s*∗⁎†‡+a-dns]*")
_SPELLINGS = str.maketrans("−–,", "--.")


@dataclass(eq=False)
class Grid:
    frame: pd.DataFrame
    header: list[str]
    labels: list[str] | None = None
    # Whether the layout shows that these are correlations, whatever is on the diagonal.
    printed: bool = False

    def keep_rows(self, keep: np.ndarray) -> None:
        if not keep.all():
            self.frame = self.frame.iloc[keep]
            self.labels = self.labels and [self.labels[row] for row in np.flatnonzero(keep)]

    def entries(self) -> Floats:
        """NaN where a cell holds no number. Stars and footnote marks are dropped."""
        if all(dtype.kind in "fiu" for dtype in self.frame.dtypes):
            return self.frame.to_numpy(float, na_value=np.nan)
        return np.column_stack([self._numbers(column) for _, column in self.frame.items()])

    def _numbers(self, column: pd.Series) -> Floats:
        if column.dtype.kind in "fiu":
            return column.to_numpy(float, na_value=np.nan)
        cells = _cells(column)
        self.printed |= any(cell.endswith(("*", ")")) for cell in cells)
        return np.array([_entry(cell) for cell in cells])


def bare_grid(sheet: Sheet) -> Grid:
    grid = Grid(sheet.frame, list(sheet.header))
    index = sheet.frame.index
    if index.dtype.kind == "O":
        grid.labels = list(map(str, index))
    last = sheet.column(-1)
    if last.dtype.kind == "O" and set(_cells(last)) == set(grid.header[:-1]):
        return Grid(sheet.frame.iloc[:, :-1], grid.header[:-1], _cells(last))
    _take_labels(grid)
    if grid.labels is not None:
        _drop_statistics(grid, grid.labels)
    return grid


def without_number(label: str) -> str:
    """A label such as 2. Stress, without its number."""
    numbered = _NUMBERED.fullmatch(label)
    return numbered[1] if numbered else label


def _cells(column: pd.Series) -> list[str]:
    cells: list[str] = as_text(column, ("",)).fill_null("").to_pylist()
    return cells


def _entry(cell: str) -> float:
    found = _ENTRY.fullmatch(cell.translate(_SPELLINGS))
    if not found:
        return np.nan
    # Brackets mark a negative number, or a reliability on the diagonal, which is not used.
    number = float("".join(found[1].split()))
    return -abs(number) if cell.startswith("(") else number


def _take_labels(grid: Grid) -> None:
    """Move the leading columns of names or numbering out of the grid."""
    keep = np.ones(len(grid.frame), dtype=bool)
    taken = 0
    for position, name in enumerate(grid.header[:-1][:3]):
        column = grid.frame.iloc[:, position]
        if _STATISTIC.fullmatch(name) or (position and column.dtype.kind in "fiu"):
            break
        cells = _cells(column)
        filled = [cell for cell in cells if cell not in NO_VALUE]
        marks = np.array([bool(_COEFFICIENT_ROW.fullmatch(cell)) for cell in cells])
        are_words = 2 * sum(np.isnan(_entry(cell)) for cell in filled) > len(filled)
        counted = all(cell.rstrip(".") == str(k + 1) for k, cell in enumerate(filled))
        is_index = position == 0 and (counted or name in ("", f"{UNNAMED}0"))
        if marks.sum() > 1:
            keep = marks
        elif len(filled) > 1 and (are_words or is_index):
            grid.labels = cells
        else:
            break
        taken += 1
    grid.header, grid.frame = grid.header[taken:], grid.frame.iloc[:, taken:]
    grid.keep_rows(keep)


def _drop_statistics(grid: Grid, labels: list[str]) -> None:
    """Drop the means, standard deviations and the like that are printed beside a matrix."""
    shared = set(grid.header) & set(map(without_number, labels))

    def are_variables(names: list[str]) -> np.ndarray:
        return np.array([n in shared or not _STATISTIC.fullmatch(n) for n in names], dtype=bool)

    columns, rows = are_variables(grid.header), are_variables(labels)
    grid.printed = any(_SD.fullmatch(name) for name in {*grid.header, *labels} - shared)
    grid.header = [name for name, kept in zip(grid.header, columns, strict=True) if kept]
    grid.frame = grid.frame.iloc[:, columns]
    grid.keep_rows(rows & np.array([bool(label) for label in labels], dtype=bool))
