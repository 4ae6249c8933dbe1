"""The precision matrix that the regressions imply, and its log-likelihood."""

import numpy as np

from ggm.arrays import Floats
from ggm.compiled import inner_loop, kernel
from ggm.estimate.lasso.state import Estimate, Indices, Regression, signed, span


@kernel
def assemble(
    estimate: Estimate, order: Indices, other: Floats, precision: Floats
) -> tuple[int, float]:
    """Write K, with variable j at `order[j]`. Returns its edge count and tr(other·K).

    Each entry has two estimates, one from either regression. K has an edge where both do.
    Until they agree, their mean count is the better guess at the final one.
    """
    for row in span(0, len(order)):
        for column in span(0, len(order)):
            precision[row, column] = 0.0
    ends, trace = 0, 0.0
    for variable in span(0, len(order)):
        row, diagonal = order[variable], 1 / estimate.residual_variances[variable]
        precision[row, row] = diagonal
        trace += diagonal * other[variable, variable]
        for slot in span(0, estimate.counts[variable]):
            column = order[estimate.neighbours[slot, variable]]
            precision[row, column] = -diagonal * estimate.coefficients[slot, variable]
    for variable in span(0, len(order)):
        for slot in span(0, estimate.counts[variable]):
            neighbour = estimate.neighbours[slot, variable]
            row, column = order[variable], order[neighbour]
            one, two = precision[row, column], precision[column, row]
            entry = (one + two) / 2 if one * two > 0 else 0.0
            precision[row, column] = precision[column, row] = entry
            ends += estimate.coefficients[slot, variable] != 0
            trace += entry * other[variable, neighbour]
    return ends // 2, trace


@kernel
def log_determinant(matrix: Floats, work: Regression, start: int, stop: int) -> float:
    """log det of a sparse diagonal block, which is destroyed. NaN if it is not positive definite.

    Variables with few neighbours are eliminated one by one, and the dense core by LAPACK.
    """
    size, total, remaining = stop - start, 0.0, work.remaining
    for slot in span(0, size):
        remaining[slot] = start + signed(slot)
    most = signed(4)
    while size > 32 and most <= size // 10:
        size, part = _eliminate(matrix, work, start, stop, remaining, size, most)
        total += part
        if size < 0:
            return np.nan
        most *= 2
    core = matrix[start : start + size, start : start + size]
    for row in span(0, size):
        for column in span(0, row + np.uintp(1)):
            core[row, column] = matrix[remaining[row], remaining[column]]
    try:
        root = np.linalg.cholesky(core)
    except Exception:
        return np.nan
    for row in span(0, size):
        total += 2 * np.log(root[row, row])
    return total


@inner_loop
def nonzeros(row: Floats, start: int, stop: int, work: Regression) -> int:
    """Copy a sparse row's entries into `work.members` and `work.coefficients`, and count them."""
    found = np.uintp(0)
    for chunk in range(start, stop, 64):
        end, filled = min(chunk + 64, stop), 0
        for index in span(chunk, end):
            filled += row[index] != 0
        if filled:
            for index in span(chunk, end):
                work.members[found], work.coefficients[found] = index, row[index]
                found += np.uintp(row[index] != 0)
    return signed(found)


@inner_loop
def _eliminate(
    matrix: Floats,
    work: Regression,
    start: int,
    stop: int,
    remaining: Indices,
    size: int,
    most: int,
) -> tuple[int, float]:
    """Take Schur complements of the variables with at most `most` neighbours."""
    kept, total = 0, 0.0
    for slot in span(0, size):
        variable = remaining[slot]
        pivot, matrix[variable, variable] = matrix[variable, variable], 0.0
        if pivot <= 0:
            return -1, 0.0
        degree = nonzeros(matrix[variable], start, stop, work)
        if degree > most:
            matrix[variable, variable], remaining[kept] = pivot, variable
            kept += 1
            continue
        total += np.log(pivot)
        for one in span(0, degree):
            row, factor = matrix[work.members[one]], work.coefficients[one]
            row[variable] = 0.0
            for two in span(0, degree):
                row[work.members[two]] -= factor * work.coefficients[two] / pivot
    return kept, total
