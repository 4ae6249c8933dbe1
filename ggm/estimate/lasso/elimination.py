"""The determinant and the inverse of a sparse symmetric matrix, by Gaussian elimination.

Variables with few neighbours are eliminated one by one, and each block's dense core by LAPACK. The
work is done in `work.room`, in the order of an `Ordering`. Only entries that fill in are set.
"""

import numpy as np
from scipy.linalg import lapack

from ggm.compiled import inner_loop, kernel, signed, span
from ggm.estimate.lasso.ordering import Ordering, earlier_neighbours
from ggm.estimate.lasso.rows import (
    combine_rows,
    copy_column_to_row,
    mirror_in_batches,
)
from ggm.estimate.lasso.sparse import Sparse
from ggm.estimate.lasso.state import Regression


@kernel
def log_determinant(matrix: Sparse, ordering: Ordering, work: Regression) -> float:
    """NaN if the matrix is not positive definite."""
    total = _eliminate(matrix, ordering, work)
    for block in range(len(ordering.blocks)):
        start, core = ordering.blocks[block, 0], ordering.blocks[block, 1]
        if core > start:
            try:
                root = np.linalg.cholesky(work.room[start:core, start:core])
            except Exception:
                return np.nan
            for row in span(0, len(root)):
                total += 2 * np.log(root[row, row])
    return total


def invert(matrix: Sparse, ordering: Ordering, work: Regression) -> bool:
    """Write the inverse's diagonal blocks to `work.room`. False if it is not positive definite."""
    if np.isnan(_eliminate(matrix, ordering, work)):
        return False
    blocks = ordering.blocks
    for start, stop, _ in blocks[blocks[:, 1] > blocks[:, 0]].tolist():
        core = work.room[start:stop, start:stop].T
        root, failed = lapack.dpotrf(core, clean=False)
        if failed:
            return False
        core[:] = lapack.dpotri(root, overwrite_c=True)[0]
    _extend_inverse(ordering, work)
    return True


@kernel
def _eliminate(matrix: Sparse, ordering: Ordering, work: Regression) -> float:
    """Leave the cores' Schur complements in the lower triangle, and each other variable's row as it
    was at its turn. Returns the log of the pivots' product, or NaN if one is not positive.
    """
    _lay_out(matrix, ordering, work)
    room, members, entries, total = work.room, work.members, work.coefficients, 0.0
    for block in range(len(ordering.blocks)):
        for position in range(ordering.blocks[block, 2] - 1, ordering.blocks[block, 1] - 1, -1):
            row = room[position]
            pivot, size = row[position], earlier_neighbours(ordering, position, block, members)
            if not pivot > 0:
                return np.nan
            total += np.log(pivot)
            for one in span(0, size):
                entries[one] = row[members[one]]
                first, factor = members[one], entries[one] / pivot
                for two in span(0, signed(one) + 1):
                    second = members[two]
                    room[max(first, second), min(first, second)] -= factor * entries[two]
    return total


@inner_loop
def _lay_out(matrix: Sparse, ordering: Ordering, work: Regression) -> None:
    for block in range(len(ordering.blocks)):
        start, core = ordering.blocks[block, 0], ordering.blocks[block, 1]
        for position in range(start, ordering.blocks[block, 2]):
            row = work.room[position]
            if position < core:
                for column in span(start, position):
                    row[column] = 0.0
            else:
                for slot in span(0, earlier_neighbours(ordering, position, block, work.members)):
                    row[work.members[slot]] = 0.0
            row[position] = matrix.diagonal[ordering.variables[position]]
    for edge in span(0, len(matrix.entries)):
        one, two = ordering.positions[matrix.rows[edge]], ordering.positions[matrix.columns[edge]]
        work.room[max(one, two), min(one, two)] = matrix.entries[edge]


@kernel
def _extend_inverse(ordering: Ordering, work: Regression) -> None:
    """From the cores' inverses, add the other variables in turn (Takahashi's recurrence)."""
    for block in range(len(ordering.blocks)):
        start, core = ordering.blocks[block, 0], ordering.blocks[block, 1]
        first, stop = start, ordering.blocks[block, 2]
        for position in range(start, stop):
            if position >= core:
                _add_row(ordering, work, block, position, first)
            first = mirror_in_batches(work.room, position, first, start, stop, first)


@inner_loop
def _add_row(ordering: Ordering, work: Regression, block: int, position: int, first: int) -> None:
    """A variable is a regression on its earlier neighbours, plus noise of variance 1 / pivot."""
    start, room, members = ordering.blocks[block, 0], work.room, work.members
    row = room[position]
    size, noise = earlier_neighbours(ordering, position, block, members), 1 / row[position]
    for slot in span(0, size):
        work.coefficients[slot] = -noise * row[members[slot]]
        copy_column_to_row(room, signed(members[slot]), first, position)
    combine_rows(room, work, size, work.column, start, position)
    for column in span(start, position):
        row[column] = work.column[column]
    row[position] = noise
    for slot in span(0, size):
        row[position] += work.coefficients[slot] * row[members[slot]]
