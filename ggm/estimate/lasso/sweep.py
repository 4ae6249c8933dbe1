"""Block coordinate ascent on the covariance estimate (Friedman, Hastie and Tibshirani 2008).

Loops over a block's columns round outwards to whole lanes. That is harmless: outside the block W
is zero, and S is within the penalty.
"""

import numpy as np

from ggm.arrays import Floats
from ggm.compiled import inner_loop
from ggm.estimate.lasso.lanes import (
    WIDTH,
    absolute,
    four_from,
    largest,
    largest_size,
    load,
    maximum,
    pack,
    repeat,
    steps,
    store,
)
from ggm.estimate.lasso.regression import pad, regress
from ggm.estimate.lasso.state import (
    CHUNK,
    Block,
    Estimate,
    Regression,
    recall,
    remember,
    signed,
    span,
)

FAILED = -1.0
_MOST_ROUNDS = 50


@inner_loop
def sweep(
    estimate: Estimate,
    work: Regression,
    block: Block,
    tolerance: float,
    slack: float,
    momentum: float,
) -> float:
    """Update each variable of a block once. Returns the largest change in W, or FAILED.

    Regressions are solved to `tolerance`, and again if a variable breaks its bound by `slack`.
    """
    start, stop, _ = block
    covariance, change = estimate.covariance, 0.0
    # Writing a column of a large matrix is slow, so rows go first and columns follow in batches.
    batch = 1 if stop - start < 200 + 4 * estimate.counts[(start + stop) // 2] else 16
    first = start
    for variable in range(start, stop):
        _copy_column_to_row(covariance, variable, first, variable)
        size = _solve_column(estimate, work, variable, first, block, tolerance, slack)
        if size < 0:
            return FAILED
        moved = _store_row(estimate, work, variable, size, block, momentum)
        if moved == FAILED:
            return FAILED
        change = max(change, moved)
        if batch == 1:
            _copy_row_to_column(covariance, variable, start, stop)
            first = variable + 1
            continue
        _copy_row_to_column(covariance, variable, first, variable)
        if (variable + 1) % batch == 0 or variable + 1 == stop:
            for row in range(start, stop):
                _copy_column_to_row(covariance, row, first, variable + 1)
            first = variable + 1
    return change


@inner_loop
def _copy_row_to_column(matrix: Floats, variable: int, start: int, stop: int) -> None:
    for index in span(start, stop):
        matrix[index, np.uintp(variable)] = matrix[np.uintp(variable), index]


@inner_loop
def _copy_column_to_row(matrix: Floats, variable: int, start: int, stop: int) -> None:
    row, index = np.uintp(variable), start
    while index + WIDTH <= stop:
        a, b, c, d = four_from(index)
        store(
            matrix[row], index, pack(matrix[a, row], matrix[b, row], matrix[c, row], matrix[d, row])
        )
        index += WIDTH
    for at in span(index, stop):
        matrix[row, at] = matrix[at, row]


@inner_loop
def _solve_column(
    estimate: Estimate,
    work: Regression,
    variable: int,
    first: int,
    block: Block,
    tolerance: float,
    slack: float,
) -> int:
    """Leave β and Wβ in `work`. Columns `first` to `variable` of W have yet to be written."""
    start, stop, penalty = block
    size, current = recall(estimate, work, variable), signed(0)
    for _ in range(_MOST_ROUNDS):
        if first < variable:
            for slot in span(current, size):
                _copy_column_to_row(
                    estimate.covariance, signed(work.members[slot]), first, variable
                )
        if not regress(estimate, work, variable, size, penalty, tolerance):
            return -1
        current = drop_zeros(work, size)
        combine_rows(estimate.covariance, work, current, start, stop)
        size, worst = admit_violators(estimate, work, variable, current, block)
        if worst <= slack:
            break
    return size


@inner_loop
def drop_zeros(work: Regression, size: int) -> int:
    """Remove the members with no coefficient, and return how many are left."""
    kept = np.uintp(0)
    for slot in span(0, size):
        coefficient = work.coefficients[slot]
        work.members[kept], work.coefficients[kept] = work.members[slot], coefficient
        kept += np.uintp(coefficient != 0)
    return signed(kept)


@inner_loop
def combine_rows(covariance: Floats, work: Regression, size: int, start: int, stop: int) -> None:
    """column = Wβ, four rows at a time."""
    column, members, coefficients = work.column, work.members, work.coefficients
    pad(work, size, len(covariance) - 1)
    for at in steps(0, max(size, 1)):
        a, b = covariance[members[at]], covariance[members[at + 1]]
        c, d = covariance[members[at + 2]], covariance[members[at + 3]]
        of_a, of_b = repeat(coefficients[at]), repeat(coefficients[at + 1])
        of_c, of_d = repeat(coefficients[at + 2]), repeat(coefficients[at + 3])
        for index in steps(start, stop):
            part = load(column, index) if at else repeat(0.0)
            part = part + of_a * load(a, index) + of_b * load(b, index)
            store(column, index, part + of_c * load(c, index) + of_d * load(d, index))


@inner_loop
def admit_violators(
    estimate: Estimate, work: Regression, variable: int, size: int, block: Block
) -> tuple[int, float]:
    """Add the variables that most want a coefficient. Returns the new size and the worst excess."""
    start, stop, penalty = block
    column, members, excesses = work.column, work.members, work.product
    sample, peaks = estimate.sample[variable], estimate.peaks[variable]
    column[variable] = sample[variable]
    for slot in span(0, size):  # hide the members from the scan
        work.direction[slot], column[members[slot]] = column[members[slot]], sample[members[slot]]
    found, worst = np.uintp(size), 0.0
    for chunk in range(start & -CHUNK, stop, CHUNK):
        begin, end, gaps = max(chunk, start), min(chunk + CHUNK, stop), repeat(0.0)
        room = penalty - peaks[np.uintp(chunk) // np.uintp(CHUNK)]
        if room > 0 and largest_size(column, begin, end) <= room:
            continue
        for at in steps(begin, end):
            gaps = maximum(gaps, absolute(load(column, at) - load(sample, at)))
        if largest(gaps) > penalty:
            worst = max(worst, largest(gaps) - penalty)
            for index in span(begin, end):
                excess = abs(column[index] - sample[index]) - penalty
                members[found], excesses[found], work.coefficients[found] = index, excess, 0.0
                found += np.uintp(excess > 0)
    for slot in span(0, size):
        column[members[slot]] = work.direction[slot]
    return _keep_worst(work, size, signed(found)), worst


@inner_loop
def _keep_worst(work: Regression, size: int, found: int) -> int:
    """Halve the newcomers until they do not swamp the working set: a few explain the rest."""
    members, excesses = work.members, work.product
    while found - size > 16 + size:
        mean = 0.0
        for slot in span(size, found):
            mean += excesses[slot]
        mean *= (1 - 1e-9) / (found - size)
        kept = np.uintp(size)
        for slot in span(size, found):
            excess = excesses[slot]
            members[kept], excesses[kept] = members[slot], excess
            kept += np.uintp(excess >= mean)
        if signed(kept) == found:
            break
        found = signed(kept)
    return found


@inner_loop
def _store_row(
    estimate: Estimate, work: Regression, variable: int, size: int, block: Block, momentum: float
) -> float:
    """Move a row of W to Wβ and `momentum` beyond it. Returns the largest change, or FAILED."""
    start, stop, _ = block
    row, column = estimate.covariance[variable], work.column
    residual = row[variable]
    for slot in span(0, size):
        residual -= work.coefficients[slot] * column[work.members[slot]]
    remember(estimate, work, variable, size)
    estimate.residual_variances[variable] = residual
    if not 0 < residual <= row[variable]:
        return FAILED
    change = repeat(0.0)
    for at in steps(start, stop):
        step = load(column, at) - load(row, at)
        store(row, at, load(column, at) + repeat(momentum) * step)
        change = maximum(change, absolute(step))
    for slot in span(0, size):  # an edge stays on its bound
        row[work.members[slot]] = column[work.members[slot]]
    return largest(change)
