"""Tell a matrix from rows of observations, also when it is laid out as a journal prints it."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ggm.arrays import Floats
from ggm.data.cells import NO_VALUE, as_text, is_number
from ggm.data.read.sheet import UNNAMED, Sheet, numbered_names
from ggm.errors import InputError

_STATISTIC = re.compile(
    r"m|means?|m ?\(sd\)|s\.?d\.?|std\.? ?dev\w*\.?|standard deviations?|n|α|ω|alpha|omega|"
    r"cronbach.*|range|min|max|median|skew\w*|kurt\w*|ave|cr|reliability",
    re.I,
)
_SD = re.compile(r"s\.?d\.?|std.*|standard dev.*|m ?\(sd\)", re.I)
# SPSS and SAS print several rows for each variable, and mark the one with the coefficients.
_COEFFICIENT_ROW = re.compile(r"pearson correlation|correlation coefficient|corr|pearson's r", re.I)
_NUMBERED = re.compile(r"\(?(\d+)[.)]?\s+(.+)")
_ENTRY = re.compile(
    r"([(\[]?)\s*([-+]?\s?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[)\]]?[\s*†‡+a-dns]*"
)
_MOST_EXTRAS = 10


@dataclass(frozen=True, eq=False)
class Matrix:
    """Square `entries` as they were given, NaN where there was none."""

    names: tuple[str, ...]
    entries: Floats
    # Whether the layout shows that these are correlations, whatever is on the diagonal.
    printed: bool = False


@dataclass(eq=False)
class _Grid:
    frame: pd.DataFrame
    header: list[str]
    labels: list[str] | None = None
    printed: bool = False


def find_matrix(sheet: Sheet, expected: bool) -> Matrix | None:
    """The matrix that `sheet` holds, or None if it holds observations."""
    n_rows, n_columns = sheet.frame.shape
    grid = _Grid(sheet.frame, list(sheet.header))
    matrix = None
    if (
        n_rows
        and n_columns > 1
        and n_columns - _MOST_EXTRAS <= n_rows <= 4 * n_columns + _MOST_EXTRAS
    ):
        _take_labels(grid)
        _drop_statistics(grid)
        if abs(len(grid.frame) - len(grid.header)) <= 1 and len(grid.frame) and grid.header:
            matrix = _as_matrix(grid, sheet.headless, expected)
    if expected and matrix is None:
        raise InputError(
            f"--n says that the data are a correlation or covariance matrix, but these {n_rows:,} "
            f"rows and {n_columns:,} columns are not a square or a triangle of numbers. For rows "
            "of observations, leave --n out."
        )
    return matrix


def _cells(column: pd.Series) -> list[str]:
    cells: list[str] = as_text(column, ("",)).fill_null("").to_pylist()
    return cells


def _take_labels(grid: _Grid) -> None:
    """Move the leading columns of names or numbering out of the grid."""
    keep = np.ones(len(grid.frame), dtype=bool)
    if grid.frame.index.dtype.kind == "O" or list(map(str, grid.frame.index)) == grid.header:
        grid.labels = list(map(str, grid.frame.index))
    taken = 0
    for position in range(min(3, len(grid.header) - 1)):
        cells = _cells(grid.frame.iloc[:, position])
        filled = [cell for cell in cells if cell not in NO_VALUE]
        counted = [cell.rstrip(".") for cell in filled] == [str(k + 1) for k in range(len(filled))]
        marks = np.array([bool(_COEFFICIENT_ROW.fullmatch(cell)) for cell in cells])
        if marks.sum() > 1:
            keep = marks
        elif 2 * sum(np.isnan(_entry(cell)) for cell in filled) > max(1, len(filled)):
            grid.labels = cells
        elif position == 0 and (counted or grid.header[0] in ("", f"{UNNAMED}0")) and filled[1:]:
            grid.labels = cells
        else:
            break
        taken += 1
    grid.header = grid.header[taken:]
    grid.frame = grid.frame.iloc[:, taken:]
    _keep_rows(grid, keep)


def _keep_rows(grid: _Grid, keep: np.ndarray) -> None:
    if not keep.all():
        grid.frame = grid.frame.iloc[keep]
        grid.labels = grid.labels and [grid.labels[row] for row in np.flatnonzero(keep)]


def _drop_statistics(grid: _Grid) -> None:
    """Drop the means, standard deviations and the like that are printed beside a matrix."""
    if grid.labels is None:
        return
    shared = set(grid.header) & set(map(_plain, grid.labels))

    def are_variables(names: list[str]) -> np.ndarray:
        return np.array([n in shared or not _STATISTIC.fullmatch(n) for n in names], dtype=bool)

    columns, rows = are_variables(grid.header), are_variables(grid.labels)
    grid.printed = any(_SD.fullmatch(name) for name in {*grid.header, *grid.labels} - shared)
    grid.header = [name for name, kept in zip(grid.header, columns, strict=True) if kept]
    grid.frame = grid.frame.iloc[:, columns]
    _keep_rows(grid, rows & np.array([bool(label) for label in grid.labels]))


def _plain(label: str) -> str:
    numbered = _NUMBERED.fullmatch(label)
    return numbered[2] if numbered else label


def _entry(cell: str) -> float:
    found = _ENTRY.fullmatch(re.sub("[−–]", "-", cell).replace(",", "."))
    return float(found[2].replace(" ", "")) if found else np.nan


def _entries(grid: _Grid) -> Floats:
    if all(dtype.kind in "fiu" for dtype in grid.frame.dtypes):
        return grid.frame.to_numpy(float, na_value=np.nan)
    columns = []
    for position in range(len(grid.header)):
        column = grid.frame.iloc[:, position]
        if column.dtype.kind in "fiu":
            columns.append(column.to_numpy(float, na_value=np.nan))
            continue
        cells = _cells(column)
        grid.printed |= any(cell.endswith(("*", ")")) for cell in cells)
        columns.append(np.array([_entry(cell) for cell in cells]))
    return np.column_stack(columns)


def _as_matrix(grid: _Grid, headless: bool, expected: bool) -> Matrix | None:
    entries = _entries(grid)
    header = grid.header
    numbered = headless or all(is_number(name.strip("().")) for name in header)
    labels = grid.labels and [_plain(label) for label in grid.labels]
    if grid.labels and set(header) <= set(grid.labels):
        labels = grid.labels
    if labels and not numbered and len(set(labels) & set(header)) >= max(2, len(header) - 1):
        return _by_name(entries, labels, header, grid.printed)

    square = _squared(entries, expected)
    if square is None or not (expected or _looks_like_matrix(square)):
        return None
    if labels and len(labels) == len(square) and (numbered or len(header) < len(square)):
        header = labels if not all(map(is_number, labels)) else header
    names = tuple(header) if len(header) == len(square) else numbered_names(len(square))
    return Matrix(
        numbered_names(len(square)) if headless and not labels else names, square, grid.printed
    )


def _by_name(entries: Floats, labels: list[str], header: list[str], printed: bool) -> Matrix:
    """Rows and columns are matched by name, so either may lack one or be in another order."""
    names = list(dict.fromkeys([*header, *labels] if len(labels) <= len(header) else labels))
    if len(set(header)) < len(header) or len(set(labels)) < len(labels) or set(header) - set(names):
        if entries.shape[0] == entries.shape[1]:
            return Matrix(tuple(header), _squared(entries, False), printed)
        raise InputError(
            "The matrix repeats a name, or has rows and columns that differ. Name each variable once in both."
        )
    if labels == header:
        entries = _squared(entries, False)
    elif (
        len(labels) == len(header) == len(names) - 1
        and labels[:-1] != header[1:]
        and labels[1:] != header[:-1]
    ):
        # One name is spelt in two ways.
        return Matrix(tuple(header), entries, printed)
    place = {name: position for position, name in enumerate(names)}
    square = np.full((len(names), len(names)), np.nan)
    square[np.ix_([place[name] for name in labels], [place[name] for name in header])] = entries
    return Matrix(tuple(names), square, printed)


def _squared(entries: Floats, expected: bool) -> Floats | None:
    """Restore the row or column that a triangle leaves empty, and align one that was typed flush."""
    n_rows, n_columns = entries.shape
    given = ~np.isnan(entries)
    size = max(n_rows, n_columns)
    square = np.full((size, size), np.nan)
    if n_rows < n_columns and not np.triu(given, 2).any():
        square[1:] = entries
    elif n_rows < n_columns and not np.tril(given, -1).any():
        square[:-1] = entries
    elif n_rows > n_columns and not np.triu(given, 1).any():
        square[:, :-1] = entries
    elif n_rows != n_columns:
        return None
    elif size > 2 and given[1:, 0].any() and not np.tril(given[:, ::-1], -1).any():
        square = np.array([np.roll(row, shift) for shift, row in enumerate(entries)])
    else:
        return entries
    return square


def _looks_like_matrix(square: Floats) -> bool:
    above = ~np.tri(len(square), dtype=bool)
    upper, lower, diagonal = square[above], square.T[above], np.diag(square)
    both = np.append(upper, lower)
    if len(square) < 2 or np.isnan(both).all() or np.isinf(square).any() or (diagonal <= 0).any():
        return False
    if np.isnan(upper).all() or np.isnan(lower).all():
        return True
    bounded = not (np.abs(both) > 1).any() and (both % 1 > 0).any()
    if bounded and ((diagonal == 1) | np.isnan(diagonal)).all():
        return True
    if not upper.any() or not lower.any():
        return bool((both % 1 > 0).any())
    mirrored = np.mean(np.abs(upper - lower) <= 1e-4 * np.abs(upper))
    return bool(mirrored == 1 or (mirrored >= 0.8 and (both % 1 > 0).any()))
