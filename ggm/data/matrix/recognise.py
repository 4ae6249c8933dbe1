"""Tell a matrix from rows of observations, also when it is laid out as a journal prints it."""

from dataclasses import dataclass

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.errors import InputError
from ggm.data.cells import is_number
from ggm.data.matrix.grid import Grid, bare_grid, without_number
from ggm.data.read.sheet import Sheet, numbered_names

_MOST_EXTRAS = 10
_MOST_ROWS_EACH = 4


@dataclass(frozen=True, eq=False)
class Matrix:
    """Square `entries` as they were given, NaN where there was none."""

    names: tuple[str, ...]
    entries: Floats
    printed: bool


def find_matrix(sheet: Sheet, expected: bool) -> Matrix | None:
    """The matrix that `sheet` holds, or None if it holds observations."""
    n_rows, n_columns = sheet.frame.shape
    matrix = None
    # Several rows for each variable, as SPSS prints them, need a column of words to mark them.
    most = n_columns + _MOST_EXTRAS
    if any(dtype.kind in "OU" for dtype in sheet.dtypes[:3]):
        most = _MOST_ROWS_EACH * n_columns + _MOST_EXTRAS
    if n_columns and max(1, n_columns - _MOST_EXTRAS) <= n_rows <= most:
        grid = bare_grid(sheet)
        if abs(len(grid.frame) - len(grid.header)) <= 1 and grid.frame.size:
            matrix = _as_matrix(grid, sheet.headless, expected)
    if expected and matrix is None:
        raise InputError(
            "`--n` says that the data are a correlation or covariance matrix, but these "
            f"{n_rows:,} rows and {n_columns:,} columns are not a square or a triangle of numbers. "
            "For rows of observations, leave `--n` out."
        )
    return matrix


def _as_matrix(grid: Grid, headless: bool, expected: bool) -> Matrix | None:
    entries, header = grid.entries(), grid.header
    labels = grid.labels or []
    if not set(header) & set(labels):
        labels = [without_number(label) for label in labels]
    numbered = headless or all(is_number(name.strip("().")) for name in header)
    named_twice = not headless and len(set(labels) & set(header)) >= max(2, len(header) - 1)
    if named_twice and labels != header and (matrix := _by_name(entries, labels, grid)):
        return matrix

    square = _squared(entries)
    if square is None or not (expected or (named_twice and not numbered) or _is_matrix(square)):
        return None
    size = len(square)
    if len(labels) == size and (numbered or len(header) < size) and not is_number(labels[0]):
        return Matrix(tuple(labels), square, grid.printed)
    names = numbered_names(size) if headless or len(header) < size else tuple(header)
    return Matrix(names, square, grid.printed)


def _by_name(entries: Floats, labels: list[str], grid: Grid) -> Matrix | None:
    """Match rows to columns by name: either may lack one variable, or be in another order."""
    header = grid.header
    rows_lead = len(labels) > len(header) or labels[1:] == header[:-1]
    names = list(dict.fromkeys([*labels, *header] if rows_lead else [*header, *labels]))
    shifted = labels[:-1] == header[1:] or labels[1:] == header[:-1]
    misspelt = len(labels) == len(header) < len(names) and not shifted
    repeats = len(set(header)) < len(header) or len(set(labels)) < len(labels)
    if misspelt or repeats:
        return None
    place = {name: position for position, name in enumerate(names)}
    square = np.full((len(names), len(names)), np.nan)
    square[np.ix_([place[name] for name in labels], [place[name] for name in header])] = entries
    return Matrix(tuple(names), square, grid.printed)


def _squared(entries: Floats) -> Floats | None:
    """Restore the row or column that a triangle leaves empty, or align one typed flush left."""
    n_rows, n_columns = entries.shape
    given = ~np.isnan(entries)
    size = max(n_rows, n_columns)
    square = np.full((size, size), np.nan)
    if n_rows < n_columns and not np.triu(given, 1).any():
        square[1:] = entries
    elif n_rows < n_columns and not np.tril(given, -1).any():
        square[:-1] = entries
    elif n_rows > n_columns and not np.triu(given, 1).any():
        square[:, :-1] = entries
    elif n_rows > n_columns and not np.tril(given, -1).any():
        square[:, 1:] = entries
    elif n_rows != n_columns:
        return None
    elif size > 2 and given[0, -1] and not np.tril(given[:, ::-1], -1).any():
        square = np.array([np.roll(row, shift) for shift, row in enumerate(entries)])
    else:
        return entries
    return square


def _is_matrix(square: Floats) -> bool:
    """Whether unnamed numbers form a triangle, have a unit diagonal, or are symmetric."""
    above = ~np.tri(len(square), dtype=bool)
    upper, lower, diagonal = square[above], square.T[above], np.diag(square)
    both = np.append(upper, lower)
    if np.isnan(both).all() or np.isinf(square).any():
        return False
    if np.isnan(upper).all() or np.isnan(lower).all():
        return True
    fractional = bool((both % 1 > 0).any())
    bounded = fractional and not (np.abs(both) > 1).any()
    if bounded and ((diagonal == 1) | np.isnan(diagonal)).all():
        return True
    if (diagonal < 0).any() or not (diagonal.all() or bounded):
        return False
    if not upper.any() or not lower.any():
        return fractional
    mirrored = np.mean(np.abs(upper / 2 - lower / 2) <= 1e-4 * np.abs(upper))
    return bool(mirrored == 1 or (mirrored >= 0.8 and fractional and np.mean(both == 0) < 0.5))
