"""Block coordinate ascent on the covariance estimate (Friedman, Hastie and Tibshirani 2008)."""

import numpy as np

from ggm.compiled import inner_loop
from ggm.estimate.lasso.regression import regress
from ggm.estimate.lasso.state import Estimate, Regression, span

FAILED = -1.0
_MOST_ROUNDS = 50


@inner_loop
def sweep(estimate, work, start, stop, penalty, tolerance, slack, momentum):
    """Update each variable of a block once. Returns the largest change, or FAILED."""
    covariance, change = estimate.covariance, 0.0
    # Writing a column of a large matrix is slow, so rows go first and columns follow in batches.
    batch = 1 if stop - start < 200 else 16
    for first in range(start, stop, batch):
        last = min(first + batch, stop)
        for variable in span(first, last):
            size = _solve_column(
                estimate, work, variable, first, start, stop, penalty, tolerance, slack
            )
            moved = _store_row(estimate, work, variable, size, start, stop, momentum)
            if moved == FAILED:
                return FAILED
            change = max(change, moved)
            for other in span(first, last):
                covariance[other, variable] = covariance[variable, other]
        if batch == 1:
            for row in span(start, stop):
                covariance[row, np.uintp(first)] = covariance[np.uintp(first), row]
        else:
            for row in span(start, stop):
                _mirror(covariance, row, first, last)
    return change


@inner_loop
def _mirror(covariance, row, first, last):
    for column in span(first, last):
        covariance[row, column] = covariance[column, row]


@inner_loop
def _solve_column(estimate, work, variable, first, start, stop, penalty, tolerance, slack):
    size, current = np.intp(estimate.counts[variable]), 0
    for slot in span(0, size):
        work.members[slot] = estimate.neighbours[slot, variable]
        work.coefficients[slot] = estimate.coefficients[slot, variable]
    for _ in range(_MOST_ROUNDS):
        if first < variable:
            for slot in span(current, size):
                _mirror(estimate.covariance, work.members[slot], first, variable)
        regress(estimate, work, variable, size, penalty, tolerance)
        current = _drop_zeros(work, size)
        combine_rows(estimate.covariance, work, current, start, stop)
        size, worst = _admit_violators(
            estimate.sample[variable], work, variable, current, start, stop, penalty
        )
        if worst <= slack:
            break
    return size


@inner_loop
def _drop_zeros(work, size):
    kept = 0
    for slot in span(0, size):
        if work.coefficients[slot] != 0:
            work.members[np.uintp(kept)] = work.members[slot]
            work.coefficients[np.uintp(kept)] = work.coefficients[slot]
            kept += 1
    return kept


@inner_loop
def combine_rows(covariance, work, size, start, stop):
    """column = Wβ, four rows at a time."""
    column, members, coefficients = work.column, work.members, work.coefficients
    for index in span(start, stop):
        column[index] = 0.0
    for slot in span(size, size + 3):
        members[slot], coefficients[slot] = members[0], 0.0
    for slot in range(0, size, 4):
        a, b = covariance[members[slot]], covariance[members[slot + 1]]
        c, d = covariance[members[slot + 2]], covariance[members[slot + 3]]
        of_a, of_b = coefficients[slot], coefficients[slot + 1]
        of_c, of_d = coefficients[slot + 2], coefficients[slot + 3]
        for index in span(start, stop):
            column[index] += of_a * a[index] + of_b * b[index] + of_c * c[index] + of_d * d[index]


@inner_loop
def _admit_violators(sample, work, variable, size, start, stop, penalty):
    """Add the variables that most want a coefficient. Returns the new size and the worst excess."""
    column, members, excesses = work.column, work.members, work.product
    column[variable] = sample[variable]
    for slot in span(0, size):
        work.direction[slot] = column[members[slot]]
        column[members[slot]] = sample[members[slot]]
    found, worst = np.uintp(size), 0.0
    for chunk in range(start, stop, 128):
        end, violators = min(chunk + 128, stop), 0
        for index in span(chunk, end):
            violators += abs(column[index] - sample[index]) > penalty
        if violators:
            for index in span(chunk, end):
                excess = abs(column[index] - sample[index]) - penalty
                members[found], excesses[found] = index, excess
                found += np.uintp(excess > 0)
    for slot in span(0, size):
        column[members[slot]] = work.direction[slot]
    for slot in span(size, found):
        work.coefficients[slot] = 0.0
        worst = max(worst, excesses[slot])
    return _keep_worst(work, size, np.intp(found)), worst


@inner_loop
def _keep_worst(work, size, found):
    """Halve the newcomers until they do not swamp the working set: a few explain the rest."""
    members, excesses = work.members, work.product
    while found - size > 16 + size:
        mean = 0.0
        for slot in span(size, found):
            mean += excesses[slot]
        mean /= found - size
        kept = np.uintp(size)
        for slot in span(size, found):
            excess = excesses[slot]
            members[kept], excesses[kept] = members[slot], excess
            kept += np.uintp(excess >= mean)
        if np.intp(kept) == found or np.intp(kept) == size:
            break
        found = np.intp(kept)
    return found


@inner_loop
def _store_row(estimate, work, variable, size, start, stop, momentum):
    """Move a row of W to Wβ and `momentum` beyond it, as far as W stays positive definite."""
    row, column = estimate.covariance[variable], work.column
    residual, backlash = row[variable], 0.0
    for slot in span(0, size):
        member, coefficient = work.members[slot], work.coefficients[slot]
        estimate.neighbours[slot, variable] = member
        estimate.coefficients[slot, variable] = coefficient
        residual -= coefficient * column[member]
        backlash += coefficient * (column[member] - row[member])
    estimate.counts[variable] = size
    estimate.residual_variances[variable] = residual
    if not 0 < residual <= row[variable]:
        return FAILED
    if 4 * momentum * backlash > (1 - momentum) * residual:
        momentum = 0.0
    change = 0.0
    for index in span(start, stop):
        step = column[index] - row[index]
        row[index] = column[index] + momentum * step
        change = max(change, abs(step))
    return change
