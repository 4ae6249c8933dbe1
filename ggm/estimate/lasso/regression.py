"""One variable's lasso regression on a small working set.

It minimises βᵀGβ/2 - sᵀβ + penalty·‖β‖₁, where G is the working set's block of the covariance
estimate. `gradient` holds s - Gβ throughout.
"""

import numpy as np

from ggm.compiled import inner_loop
from ggm.estimate.lasso.state import Estimate, Regression, span

_MOST_PASSES = 200
_MOST_CONJUGATE_STEPS = 30


@inner_loop
def _padded(size: int) -> int:
    """Rows of G are padded with zeros to whole vector registers."""
    return np.uintp((size + 3) & ~3)


@inner_loop
def _subtract_row(target, gram, row, width, factor):
    start = row * width
    for index in range(width):
        target[index] -= factor * gram[start + index]


@inner_loop
def regress(estimate, work, variable, size, penalty, tolerance):
    """Improve the first `size` coefficients until no step moves a gradient by `tolerance`."""
    _gather(estimate, work, variable, size)
    last = np.inf
    for _ in range(_MOST_PASSES):
        largest, same_signs = _coordinate_pass(work, size, penalty)
        if largest <= tolerance or largest > 1e100:
            break
        # Among strongly correlated variables coordinate steps zigzag, and conjugate ones do not.
        if largest > 0.3 * last and (same_signs or size > 16):
            _conjugate_steps(work, size, penalty, tolerance)
            largest = np.inf
        last = largest


@inner_loop
def _gather(estimate, work, variable, size):
    width, members, gram = _padded(size), work.members, work.gram
    for row in span(0, size):
        source, start = estimate.covariance[members[row]], row * width
        fitted = 0.0
        for index in span(0, size):
            entry = source[members[index]]
            gram[start + index] = entry
            fitted += entry * work.coefficients[index]
        for index in span(size, width):
            gram[start + index] = 0.0
        work.gradient[row] = estimate.sample[variable, members[row]] - fitted
        work.weights[row] = 1 / gram[start + row]


@inner_loop
def _coordinate_pass(work, size, penalty):
    width, largest, same_signs = _padded(size), 0.0, True
    for index in span(0, size):
        old, variance = work.coefficients[index], work.gram[index * width + index]
        pull = work.gradient[index] + variance * old
        new = (pull - min(max(pull, -penalty), penalty)) * work.weights[index]
        if new != old:
            work.coefficients[index] = new
            _subtract_row(work.gradient, work.gram, index, width, new - old)
            largest = max(largest, abs(new - old) * variance)
            same_signs &= new * old > 0
    return largest, same_signs


@inner_loop
def _conjugate_steps(work, size, penalty, tolerance):
    """Conjugate gradients on the non-zero coefficients, until one of them reaches zero."""
    width, last_norm = _padded(size), 1.0
    coefficients, direction, product = work.coefficients, work.direction, work.product
    for index in span(0, size):
        direction[index] = 0.0
    for _ in range(_MOST_CONJUGATE_STEPS):
        norm = largest = 0.0
        for index in span(0, size):
            excess = work.gradient[index] - np.copysign(penalty, coefficients[index])
            excess = excess if coefficients[index] != 0 else 0.0
            product[index] = excess * work.weights[index]
            norm += excess * product[index]
            largest = max(largest, abs(excess))
        if largest <= 0.5 * tolerance:
            return
        for index in span(0, size):
            direction[index] = product[index] + norm / last_norm * direction[index]
            product[index] = 0.0
        for index in span(0, size):
            if direction[index] != 0:
                _subtract_row(product, work.gram, index, width, -direction[index])
        curvature = 0.0
        for index in span(0, size):
            curvature += direction[index] * product[index]
        if curvature <= 0:
            return
        step, blocked = norm / curvature, False
        for index in span(0, size):
            if coefficients[index] * (coefficients[index] + step * direction[index]) < 0:
                step, blocked = -coefficients[index] / direction[index], True
        for index in span(0, size):
            coefficients[index] += step * direction[index]
            work.gradient[index] -= step * product[index]
        if blocked:
            return
        last_norm = norm
