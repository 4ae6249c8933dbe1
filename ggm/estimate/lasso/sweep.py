"""Block coordinate ascent on the covariance estimate (Friedman, Hastie and Tibshirani 2008).

Loops over a block's columns round outwards to whole lanes. That is harmless: outside the block W
is zero, and S is within the penalty.
"""

import numpy as np

from ggm.core.compiled import inner_loop, lowest_bit
from ggm.estimate.lasso.regression import regress
from ggm.estimate.lasso.rows import (
    combine_rows,
    copy_column_to_row,
    copy_row_to_column,
    mirror_in_batches,
)
from ggm.estimate.lasso.simd import (
    flags_above,
    if_above,
    largest,
    load,
    prefetch,
    repeat_for,
    steps_for,
    store,
)
from ggm.estimate.lasso.state import Component, Estimate, Regression, recall, remember, variance

FAILED = -1.0
_MOST_ROUNDS = 50
# Below this share of the penalty an entry is dropped: on many processors underflow is slow.
_NEGLIGIBLE = 1e-18


@inner_loop
def sweep(
    estimate: Estimate,
    work: Regression,
    block: Component,
    tolerance: float,
    slack: float,
    momentum: float,
) -> float:
    """Update each variable of a block once. Returns the largest change in W, or FAILED.

    Regressions are solved to `tolerance`, and again if a variable breaks its bound by `slack`.
    """
    start, stop, _ = block
    covariance, change, first = estimate.covariance, 0.0, start
    # A batch costs each neighbour's row a repair, which pays only in a large, sparse graph.
    batched = stop - start >= 100 + 8 * estimate.counts[(start + stop) // 2]
    for variable in range(start, stop):
        if batched:
            _ask_for_targets(estimate, min(variable + 1, stop - 1))
        copy_column_to_row(covariance, variable, first, variable)
        size = _solve_column(estimate, work, variable, first, block, tolerance, slack)
        if size < 0:
            return FAILED
        moved = _store_row(estimate, work, variable, size, block, momentum)
        if moved == FAILED:
            return FAILED
        change = max(change, moved)
        if batched:
            first = mirror_in_batches(covariance, variable, first, start, stop, stop)
        else:
            copy_row_to_column(covariance, variable, start, stop)
            first = variable + 1
    return change


@inner_loop
def _ask_for_targets(estimate: Estimate, variable: int) -> None:
    """A regression's entries of the original S are seldom in the cache."""
    original = estimate.original[estimate.order[variable]]
    for slot in range(estimate.counts[variable]):
        prefetch(original, estimate.order[estimate.neighbours[slot, variable]])


@inner_loop
def _solve_column(
    estimate: Estimate,
    work: Regression,
    variable: int,
    first: int,
    block: Component,
    tolerance: float,
    slack: float,
) -> int:
    """Leave β in `work` and Wβ in `column`. W lacks its columns from `first` to `variable`."""
    start, stop, penalty = block
    size, current = recall(estimate, work, variable), 0
    for _ in range(_MOST_ROUNDS):
        if first < variable:
            for slot in range(current, size):
                copy_column_to_row(estimate.covariance, work.members[slot], first, variable)
        if not regress(estimate, work, variable, size, penalty, tolerance):
            return -1
        current = drop_zeros(work, size)
        combine_rows(estimate.covariance, work, current, estimate.column, start, stop)
        _finish_column(estimate, work, variable, current)
        if current == size and estimate.clearances[variable] > 0:
            break
        size, worst = admit_violators(estimate, work, variable, current, block)
        estimate.clearances[variable] = -worst
        if worst <= slack:
            break
    return size


@inner_loop
def _finish_column(estimate: Estimate, work: Regression, variable: int, size: int) -> None:
    """Take the members' entries from the regression, which knows them in double precision."""
    estimate.column[variable] = residual = variance(estimate, variable)
    for slot in range(size):
        estimate.column[work.members[slot]] = work.targets[slot]
        residual -= work.coefficients[slot] * work.targets[slot]
    estimate.residual_variances[variable] = residual


@inner_loop
def drop_zeros(work: Regression, size: int) -> int:
    """Remove the members with no coefficient, and return how many are left."""
    kept = 0
    for slot in range(size):
        coefficient = work.coefficients[slot]
        work.members[kept], work.coefficients[kept] = work.members[slot], coefficient
        work.targets[kept] = work.targets[slot]
        kept += coefficient != 0
    return kept


@inner_loop
def admit_violators(
    estimate: Estimate, work: Regression, variable: int, size: int, block: Component
) -> tuple[int, float]:
    """Add the variables that most want a coefficient. Returns the new size and the worst excess."""
    start, stop, penalty = block
    column, members, excesses = estimate.column, work.members, work.product
    sample = estimate.sample[variable]
    for slot in range(size):  # hide the members from the scan
        work.direction[slot], column[members[slot]] = column[members[slot]], sample[members[slot]]
    found, widest = size, repeat_for(column, 0.0)
    for at in steps_for(column, start, stop):
        gaps = abs(load(column, at) - load(sample, at))
        widest = max(widest, gaps)
        violators = flags_above(gaps, repeat_for(column, penalty))
        while violators:
            members[found] = index = at + lowest_bit(violators)
            excesses[found] = abs(column[index] - sample[index]) - penalty
            work.coefficients[found] = 0.0
            found, violators = found + 1, violators & violators - np.uint64(1)
    for slot in range(size):
        column[members[slot]] = work.direction[slot]
    return _keep_worst(work, size, found), largest(widest) - penalty


@inner_loop
def _keep_worst(work: Regression, size: int, found: int) -> int:
    """Halve the newcomers until they do not swamp the working set: a few explain the rest."""
    members, excesses = work.members, work.product
    while found - size > 16 + size:
        mean = 0.0
        for slot in range(size, found):
            mean += excesses[slot]
        mean *= (1 - 1e-9) / (found - size)
        kept = size
        for slot in range(size, found):
            excess = excesses[slot]
            members[kept], excesses[kept] = members[slot], excess
            kept += excess >= mean
        if kept == found:
            break
        found = kept
    return found


@inner_loop
def _store_row(
    estimate: Estimate,
    work: Regression,
    variable: int,
    size: int,
    block: Component,
    momentum: float,
) -> float:
    """Move a row of W to Wβ and `momentum` beyond it. Returns the largest change, or FAILED."""
    start, stop, _ = block
    row, column = estimate.covariance[variable], estimate.column
    remember(estimate, work, variable, size)
    if not 0 < estimate.residual_variances[variable] <= variance(estimate, variable):
        return FAILED
    change = zero = repeat_for(column, 0.0)
    negligible = repeat_for(column, _NEGLIGIBLE * block.penalty)
    for at in steps_for(column, start, stop):
        step = load(column, at) - load(row, at)
        moved = load(column, at) + repeat_for(column, momentum) * step
        store(row, at, if_above(abs(moved), negligible, moved, zero))
        change = max(change, abs(step))
    for slot in range(size):  # an edge stays on its bound
        row[work.members[slot]] = column[work.members[slot]]
    return largest(change)
