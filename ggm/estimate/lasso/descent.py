"""From the solution at one penalty to the solution at the next."""

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.compiled import inner_loop, kernel, long_loop
from ggm.estimate.lasso.blocks import block_end
from ggm.estimate.lasso.simd import WIDTH, load, repeat_for, steps_for, store, total, width_for
from ggm.estimate.lasso.state import (
    Component,
    Estimate,
    PathState,
    Regression,
    recall,
    remember,
    variance,
)
from ggm.estimate.lasso.sweep import FAILED, admit_violators, drop_zeros, sweep

_BOLD, _WARM, _COLD = range(3)
_MOST_SWEEPS = 1000
# The rest only affect speed, as every answer is checked. benchmarks.speed.lasso measures them.
# As shares of the change that a sweep is expected to make: how exactly each regression is solved,
# and how far a variable may break its bound before the regression is repeated with it.
_INNER_TOLERANCE = 0.002
_SLACK = 0.06
# A guess is given up if keeping it within bounds moves the mean row by this many variances.
_MOST_BEND = 1.5
_MOST_MOMENTUM = 0.7
_STALLED_SWEEPS = 4
_LEAST_DARING = 0.01


@kernel
def descend(
    estimate: Estimate,
    work: Regression,
    path: PathState,
    penalty: float,
    tolerance: float,
    afresh: bool,
) -> bool:
    """Solve at `penalty`, until a sweep changes no covariance by `tolerance`. False if that fails.

    A bold first guess saves sweeps but may be indefinite, so safer ones follow. With `afresh`,
    nothing is taken over from the last solution. Sweeps that stall in single precision end early
    with True, and set `path.too_coarse`.
    """
    last, before = path.penalties[0], path.penalties[1]
    reach = (penalty - last) / (last - before) if last != before else 0.0
    reach = reach if 0 < reach < 1.5 and abs(penalty - last) < 0.2 * last else 0.0
    expected = max(0.3 * min(abs(penalty - last), penalty), tolerance)
    if penalty > last:
        _detach(estimate, work, path, penalty)
    stop = 0
    while stop < len(path.links):
        start, stop = stop, block_end(path.links, stop, penalty)
        if stop == start + 1:
            continue
        block, guess = Component(start, stop, penalty), _COLD if afresh else _BOLD
        if penalty != last and not _extrapolate(estimate, work, path, block, reach):
            guess = max(guess, _WARM)
        while True:
            if guess != _BOLD:
                _retreat(estimate, path, block, guess == _WARM)
            if _converge(estimate, work, path, block, tolerance, expected * (guess != _COLD)):
                break
            if guess == _COLD or path.interrupted[0]:
                return False
            guess = _WARM if guess == _BOLD and penalty != last else _COLD
    if penalty != last:
        path.penalties[0], path.penalties[1] = penalty, last
    return True


@inner_loop
def _detach(estimate: Estimate, work: Regression, path: PathState, penalty: float) -> None:
    """Cut each block off from the variables that it was linked to at a smaller penalty."""
    earlier, start, stop = path.earlier, 0, 0
    for variable in range(len(earlier)):
        if variable == stop:
            start, stop = stop, block_end(path.links, stop, penalty)
        for index in range(len(earlier)):
            if not start <= index < stop:
                estimate.covariance[variable][index] = earlier[variable][index] = 0.0
        size = recall(estimate, work, variable)
        for slot in range(size):
            if not start <= work.members[slot] < stop:
                work.coefficients[slot] = 0.0
        remember(estimate, work, variable, drop_zeros(work, size))
        estimate.residual_variances[variable] = variance(estimate, variable)


@inner_loop
def _extrapolate(
    estimate: Estimate, work: Regression, path: PathState, block: Component, reach: float
) -> bool:
    """Carry on along the path's last step, within |W - S| ≤ penalty. False if that bends it far."""
    start, stop, penalty = block
    guess, variances = estimate.column, 0.0
    bend, bound = repeat_for(guess, 0.0), repeat_for(guess, penalty)
    for variable in range(start, stop):
        row, sample = estimate.covariance[variable], estimate.sample[variable]
        if _has_moved(path):
            _step_on(row, path.earlier[variable], start, stop, reach)
        row[variable] = sample[variable]
        for at in steps_for(guess, start, stop):
            entries, centre = load(row, at), load(sample, at)
            bounded = min(centre + bound, max(centre - bound, entries))
            store(guess, at, entries)
            store(row, at, bounded)
            bend = bend + abs(bounded - entries)
        variances += sample[variable]
        # The pairs that ran into a bound are the edges about to enter.
        size = recall(estimate, work, variable)
        size, _ = admit_violators(estimate, work, variable, size, block)
        remember(estimate, work, variable, size)
    return total(bend) < _MOST_BEND * variances


@long_loop
def _step_on(row: Floats, old: Floats, start: int, stop: int, reach: float) -> None:
    for index in range(start, stop):
        old[index], row[index] = row[index], row[index] + reach * (row[index] - old[index])


@inner_loop
def _has_moved(path: PathState) -> bool:
    """Whether anything has been solved. Until then `earlier` is zero, and best left untouched."""
    return min(path.penalties[0], path.penalties[1]) < path.largest_penalty


@inner_loop
def _retreat(estimate: Estimate, path: PathState, block: Component, warm: bool) -> None:
    """Mix S with the last solution or the empty graph: that is feasible and positive definite."""
    start, stop, penalty = block
    share = min(penalty / (path.penalties[0] if warm else path.largest_penalty), 1.0)
    for variable in range(start, stop):
        row, sample = estimate.covariance[variable], estimate.sample[variable]
        kept = share if warm and _has_moved(path) else 0.0
        _mix(row, sample, 1 - share, path.earlier[variable], kept, start, stop)
        row[variable] = sample[variable]
        if not warm:
            estimate.counts[variable] = 0


@long_loop
def _mix(
    row: Floats, one: Floats, of_one: float, two: Floats, of_two: float, start: int, stop: int
) -> None:
    for index in range(start, stop):
        row[index] = of_one * one[index] + (of_two * two[index] if of_two else 0.0)


@inner_loop
def _converge(
    estimate: Estimate,
    work: Regression,
    path: PathState,
    block: Component,
    tolerance: float,
    expected: float,
) -> bool:
    """Sweep to `tolerance`. If no change is `expected`, all regressions are solved that exactly."""
    start, stop, _ = block
    momentum, daring, last, least, stalled = path.momentum[0], 1.0, 0.0, np.inf, 0
    for done in range(_MOST_SWEEPS):
        inner = max(_INNER_TOLERANCE * expected, 0.1 * tolerance) * max(daring, _LEAST_DARING)
        slack = max(_SLACK * expected, 0.4 * tolerance) * max(daring, _LEAST_DARING)
        for variable in range(start, stop):
            estimate.clearances[variable] -= last if done else np.inf
        change = sweep(estimate, work, block, inner, slack, momentum if done else 0.0)
        if change == FAILED or path.interrupted[0]:
            return False
        # Over-relaxation and inexact regressions save time, but can circle for ever.
        least, stalled = min(least, change), 0 if change < least else stalled + 1
        if stalled == _STALLED_SWEEPS:
            if width_for(estimate.column) > WIDTH:  # single precision may be to blame
                path.too_coarse[0] = True
                return True
            daring, stalled = 0.7 * daring, 0
        # The best momentum is about the rate of convergence.
        if done >= 1 + (momentum > 0.1) and last > 0:
            momentum += 0.6 * (min(change / last, daring * _MOST_MOMENTUM) - momentum)
        if max(change, inner) <= tolerance:
            if 2 * (stop - start) > len(path.links):
                path.momentum[0] = momentum
            return True
        expected, last = change if expected else 0.0, change
    return False
