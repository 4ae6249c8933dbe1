"""One variable's lasso regression on a small working set.

It minimises βᵀGβ/2 - sᵀβ + penalty·‖β‖₁, where G is the working set's block of the covariance
estimate. `gradient` holds s - Gβ throughout. Coordinate steps find the signs, and conjugate
gradients the sizes, since among correlated variables coordinate steps only zigzag.
"""

from ggm.core.arrays import Floats
from ggm.core.compiled import inner_loop
from ggm.estimate.lasso.rows import pad
from ggm.estimate.lasso.simd import (
    WIDTH,
    Vector,
    if_above,
    largest,
    load,
    pick_for,
    repeat,
    steps,
    store,
    store_tile,
    total,
    transposed,
)
from ggm.estimate.lasso.state import Estimate, Regression

_SOLVED, _BLOCKED, _INDEFINITE = range(3)
_MOST_PASSES = 100
_MOST_CONJUGATE_STEPS = 100


@inner_loop
def regress(
    estimate: Estimate, work: Regression, variable: int, size: int, penalty: float, tolerance: float
) -> bool:
    """Solve for the first `size` coefficients, to `tolerance`. False if G is indefinite.

    `targets` are left as the fitted covariances, Gβ.
    """
    width = pad(work, size, len(estimate.counts))
    _gather(estimate, work, variable, size, width)
    outcome = _SOLVED
    for _ in range(_MOST_PASSES):
        if outcome == _BLOCKED or _worst_zero(work, width, penalty) > tolerance:
            _coordinate_pass(work, size, width, penalty)
        outcome = _conjugate_steps(work, width, penalty, tolerance)
        if outcome == _INDEFINITE:
            return False
        if outcome == _SOLVED and _worst_zero(work, width, penalty) <= tolerance:
            break
    for at in steps(0, width):
        store(work.targets, at, load(work.targets, at) - load(work.gradient, at))
    return True


@inner_loop
def _gather(estimate: Estimate, work: Regression, variable: int, size: int, width: int) -> None:
    covariance, members, gram = estimate.covariance, work.members, work.gram
    original = estimate.original[estimate.order[variable]]
    store(work.targets, max(width - WIDTH, 0), repeat(0.0))  # for the padding
    for slot in range(size):
        work.targets[slot] = original[estimate.order[members[slot]]]
    for at in steps(0, width):
        a, b = covariance[members[at]], covariance[members[at + 1]]
        c, d = covariance[members[at + 2]], covariance[members[at + 3]]
        for index in steps(0, at + 1):
            of_a, of_b = pick_for(gram, a, members, index), pick_for(gram, b, members, index)
            tile = of_a, of_b, pick_for(gram, c, members, index), pick_for(gram, d, members, index)
            store_tile(gram, at * width + index, width, tile)
            if index < at:
                store_tile(gram, index * width + at, width, transposed(tile))
    for slot in range(width):
        work.weights[slot] = 1 / max(gram[slot * (width + 1)], 1e-300)
    for at in steps(0, width):
        fitted = _gram_times(gram, work.coefficients, at, width)
        store(work.gradient, at, load(work.targets, at) - fitted)


@inner_loop
def _gram_times(gram: Floats, vector: Floats, at: int, width: int) -> Vector:
    """Four entries of G·vector."""
    a = b = c = d = repeat(0.0)
    for index in steps(0, width):
        part = load(vector, index)
        a = a + part * load(gram, at * width + index)
        b = b + part * load(gram, (at + 1) * width + index)
        c = c + part * load(gram, (at + 2) * width + index)
        d = d + part * load(gram, (at + 3) * width + index)
    a, b, c, d = transposed((a, b, c, d))
    return (a + b) + (c + d)


@inner_loop
def _worst_zero(work: Regression, width: int, penalty: float) -> float:
    """By how much the gradient of a zero coefficient exceeds the penalty."""
    worst = zero = repeat(0.0)
    for at in steps(0, width):
        pull = abs(load(work.gradient, at))
        worst = max(worst, if_above(abs(load(work.coefficients, at)), zero, zero, pull))
    return largest(worst) - penalty


@inner_loop
def _coordinate_pass(work: Regression, size: int, width: int, penalty: float) -> None:
    for slot in range(size):
        start, old = slot * width, work.coefficients[slot]
        pull = work.gradient[slot] + old * work.gram[start + slot]
        new = (pull - min(max(pull, -penalty), penalty)) * work.weights[slot]
        if new != old:
            work.coefficients[slot], step = new, repeat(new - old)
            for at in steps(0, width):
                store(
                    work.gradient, at, load(work.gradient, at) - step * load(work.gram, start + at)
                )


@inner_loop
def _conjugate_steps(work: Regression, width: int, penalty: float, tolerance: float) -> int:
    """Solve for the non-zero coefficients, unless one of them is blocked at zero first."""
    coefficients, direction, product = work.coefficients, work.direction, work.product
    zero, last_norm = repeat(0.0), 0.0
    for _ in range(_MOST_CONJUGATE_STEPS):
        norm, worst = _steepest_descent(work, width, penalty)
        if worst <= tolerance:
            break
        for at in steps(0, width):
            kept = repeat(norm / last_norm) * load(direction, at) if last_norm > 0 else zero
            store(direction, at, load(product, at) + kept)
        curvature = zero
        for at in steps(0, width):
            part = _gram_times(work.gram, direction, at, width)
            store(product, at, part)
            curvature = curvature + part * load(direction, at)
        if total(curvature) <= 0:
            return _INDEFINITE
        step, last_norm = norm / total(curvature), norm
        allowed = _longest_step(coefficients, direction, width, step)
        for at in steps(0, width):
            store(coefficients, at, load(coefficients, at) + repeat(allowed) * load(direction, at))
            store(work.gradient, at, load(work.gradient, at) - repeat(allowed) * load(product, at))
        if allowed < step:
            return _BLOCKED
    return _SOLVED


@inner_loop
def _steepest_descent(work: Regression, width: int, penalty: float) -> tuple[float, float]:
    """Write that direction, scaled, to `product`. Returns its norm and the worst slope."""
    norm = worst = zero = repeat(0.0)
    for at in steps(0, width):
        coefficients = load(work.coefficients, at)
        slope = load(work.gradient, at) - if_above(
            coefficients, zero, repeat(penalty), repeat(-penalty)
        )
        slope = if_above(abs(coefficients), zero, slope, zero)
        scaled = slope * load(work.weights, at)
        store(work.product, at, scaled)
        norm, worst = norm + slope * scaled, max(worst, abs(slope))
    return total(norm), largest(worst)


@inner_loop
def _longest_step(coefficients: Floats, direction: Floats, width: int, step: float) -> float:
    """`step`, or the part of it after which a coefficient would change sign."""
    crossing = zero = repeat(0.0)
    for at in steps(0, width):
        old = load(coefficients, at)
        crossing = max(crossing, zero - old * (old + repeat(step) * load(direction, at)))
    if largest(crossing) > 0:
        for slot in range(width):
            if coefficients[slot] * (coefficients[slot] + step * direction[slot]) < 0:
                step = -coefficients[slot] / direction[slot]
    return step
