"""Row operations on a padded symmetric matrix.

Writing one column of a large matrix costs a cache line for each entry. So new rows are written
first, and their columns follow in batches.
"""

from ggm.core.arrays import Floats
from ggm.core.compiled import inner_loop
from ggm.estimate.lasso.simd import (
    WIDTH,
    Tile,
    load,
    load_tile,
    prefetch,
    repeat_for,
    steps,
    steps_for,
    store,
    store_tile,
    transposed,
    width_for,
)
from ggm.estimate.lasso.state import Regression

# In rows: a cache line of single precision, and time for memory to answer (benchmarks.speed.lasso).
_BATCH = 16
_LOOKAHEAD = 16


@inner_loop
def pad(work: Regression, size: int, nobody: int) -> int:
    """Fill the last lanes with a member whose row is all zeros, and return the new length."""
    for slot in range(size, size + WIDTH):
        work.members[slot], work.coefficients[slot] = nobody, 0.0
    return (size + WIDTH - 1) & -WIDTH


@inner_loop
def combine_rows(
    matrix: Floats, work: Regression, size: int, column: Floats, start: int, stop: int
) -> None:
    """Sum the members' rows, times their coefficients, into `column`."""
    members, coefficients = work.members, work.coefficients
    pad(work, size, len(matrix) - 1)
    for at in steps(0, max(size, 1)):
        a, b = matrix[members[at]], matrix[members[at + 1]]
        c, d = matrix[members[at + 2]], matrix[members[at + 3]]
        of_a = repeat_for(column, coefficients[at])
        of_b = repeat_for(column, coefficients[at + 1])
        of_c = repeat_for(column, coefficients[at + 2])
        of_d = repeat_for(column, coefficients[at + 3])
        for index in steps_for(column, start, stop):
            part = load(column, index) if at else repeat_for(column, 0.0)
            part = part + of_a * load(a, index) + of_b * load(b, index)
            store(column, index, part + of_c * load(c, index) + of_d * load(d, index))


@inner_loop
def copy_row_to_column(matrix: Floats, variable: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        matrix[index, variable] = matrix[variable, index]


@inner_loop
def copy_column_to_row(matrix: Floats, variable: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        matrix[variable, index] = matrix[index, variable]


@inner_loop
def mirror_in_batches(
    matrix: Floats, row: int, first: int, start: int, stop: int, length: int
) -> int:
    """Copy a new row of a block to its column, at once only within the batch from `first`.

    A batch's last row completes its columns, up to `length`. Returns the next row's `first`.
    """
    copy_row_to_column(matrix, row, first, row)
    if (row + 1) % _BATCH and row + 1 < stop:
        return first
    if length > start:
        _mirror_tiles(matrix, first, row + 1, start, length)
    return row + 1


@inner_loop
def _mirror_tiles(matrix: Floats, first: int, last: int, start: int, stop: int) -> None:
    width = matrix.shape[1]
    for row in steps_for(matrix, start, stop):
        for column in steps_for(matrix, first, last):
            store_tile(matrix, row * width + column, width, mirror_image(matrix, row, column))


@inner_loop
def mirror_image(matrix: Floats, row: int, column: int) -> Tile:
    """The transpose's tile at (row, column), for a caller that works down a strip."""
    stride, width = matrix.shape[1], width_for(matrix)
    at = column * stride + row
    # A cache line spans two tiles, so each asks for half of the lines ahead, on either side.
    below = (row + _LOOKAHEAD + (column & width) // 2) * stride + column
    beside = at + (row & width) // 2 * stride + 8 * width
    for line in range(width // 2):
        prefetch(matrix, below + line * stride)
        prefetch(matrix, beside + line * stride)
    return transposed(load_tile(matrix, at, stride))
