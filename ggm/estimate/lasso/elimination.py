"""The determinant and the inverse of a sparse symmetric matrix, by Gaussian elimination.

Variables with few neighbours are eliminated one by one, and each block's dense core by LAPACK. The
work is done in `work.room`, in the order of an `Ordering`. Only entries that fill in are set.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address

from ggm.core.arrays import Floats
from ggm.core.bare import address
from ggm.core.compiled import inner_loop, intrinsic, kernel, long_loop
from ggm.estimate.lasso.ordering import Ordering, earlier_neighbours, order_elimination
from ggm.estimate.lasso.rows import combine_rows, copy_column_to_row, mirror_in_batches
from ggm.estimate.lasso.sparse import Sparse
from ggm.estimate.lasso.state import Regression


def _lapack(name: str) -> Any:
    """That routine for kernels: (matrix, offset, size, stride), in place on a lower triangle."""
    # Stored machine code finds it by a name, since its address changes from run to run.
    symbol = f"ggm_{name}"
    binding.add_symbol(symbol, get_cython_function_address("scipy.linalg.cython_lapack", name))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        numbers = cgutils.int8_t(ord("U")), *values[2:], cgutils.int32_t(0)
        side, size, stride, failure = (cgutils.alloca_once_value(builder, n) for n in numbers)
        pointers = side, size, address(builder, *values[:2]), stride, failure
        kind = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), pointers)
        return builder.load(failure)

    def routine(_: Any, matrix: Any, offset: Any, size: Any, stride: Any) -> Any:
        return types.int32(matrix, types.intp, types.int32, types.int32), emit

    return intrinsic(routine)


_cholesky, _inverse_from_cholesky = _lapack("dpotrf"), _lapack("dpotri")


@kernel
def log_determinant(
    matrix: Sparse, links: Floats, penalty: float, ordering: Ordering, work: Regression
) -> float:
    """NaN unless the matrix, whose blocks are those of `links` at `penalty`, is positive definite.

    Leaves the cores' Cholesky factors, and each other variable's row as it was at its turn.
    """
    order_elimination(matrix, links, penalty, ordering)
    _lay_out(matrix, ordering, work)
    room, stride, total = work.room, work.room.shape[1], 0.0
    for position in range(len(links) - 1, -1, -1):
        start, core = ordering.starts[position], ordering.cores[position]
        if position >= core:
            if not room[position, position] > 0:
                return np.nan
            _eliminate(ordering, work, position)
        elif position == core - 1 and _cholesky(room, start * (stride + 1), core - start, stride):
            return np.nan
        total += np.log(room[position, position]) * (1 + (position < core))
    return total


@kernel
def invert(
    matrix: Sparse, links: Floats, penalty: float, ordering: Ordering, work: Regression
) -> bool:
    """Write the inverse's diagonal blocks to `work.room`. False if it is not positive definite.

    To each core's inverse, the other variables are added in turn (Takahashi's recurrence).
    """
    if np.isnan(log_determinant(matrix, links, penalty, ordering, work)):
        return False
    room, stride, first = work.room, work.room.shape[1], 0
    for position in range(len(links)):
        start, core = ordering.starts[position], ordering.cores[position]
        if position >= core:
            _add_row(ordering, work, position, first)
        elif position == start:
            _inverse_from_cholesky(room, start * (stride + 1), core - start, stride)
        first = mirror_in_batches(room, position, first, start, ordering.stops[position], first)
    return True


@kernel
def _eliminate(ordering: Ordering, work: Regression, position: int) -> None:
    """Take a variable's part out of its earlier neighbours' entries in the lower triangle."""
    room, members, entries = work.room, work.members, work.coefficients
    row, pivot = room[position], room[position, position]
    for one in range(earlier_neighbours(ordering, position, members)):
        entries[one] = row[members[one]]
        first, factor = members[one], entries[one] / pivot
        for two in range(one + 1):
            second = members[two]
            room[max(first, second), min(first, second)] -= factor * entries[two]


@inner_loop
def _lay_out(matrix: Sparse, ordering: Ordering, work: Regression) -> None:
    for position in range(len(matrix.diagonal)):
        row = work.room[position]
        if position < ordering.cores[position]:
            for column in range(ordering.starts[position], position):
                row[column] = 0.0
        else:
            for slot in range(earlier_neighbours(ordering, position, work.members)):
                row[work.members[slot]] = 0.0
        row[position] = matrix.diagonal[ordering.variables[position]]
    for edge in range(matrix.n_edges[0]):
        one, two = ordering.positions[matrix.rows[edge]], ordering.positions[matrix.columns[edge]]
        work.room[max(one, two), min(one, two)] = matrix.entries[edge]


@inner_loop
def _add_row(ordering: Ordering, work: Regression, position: int, first: int) -> None:
    """A variable is a regression on its earlier neighbours, plus noise of variance 1 / pivot."""
    start, room, members = ordering.starts[position], work.room, work.members
    row = room[position]
    size, noise = earlier_neighbours(ordering, position, members), 1 / row[position]
    for slot in range(size):
        work.coefficients[slot] = -noise * row[members[slot]]
        copy_column_to_row(room, members[slot], first, position)
    combine_rows(room, work, size, work.column, start, position)
    _copy(work.column, row, start, position)
    row[position] = noise
    for slot in range(size):
        row[position] += work.coefficients[slot] * row[members[slot]]


@long_loop
def _copy(source: Floats, target: Floats, start: int, stop: int) -> None:
    for index in range(start, stop):
        target[index] = source[index]
