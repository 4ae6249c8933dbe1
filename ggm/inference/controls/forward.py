"""Forward selection of each variable's controls, and each pair's fit given them."""

import numpy as np

from ggm.core.arrays import Floats, Integers, blocks
from ggm.core.compiled import kernel, kernel_input, long_loop
from ggm.core.progress import stage

LARGEST = 1 - 1e-9
# Selecting again looks only at the candidates that came closest the first time.
_SHORTLIST = 96
# Evidence far above the estimate means that one set lacks a control which the other has. Set by the
# calibration cells "wide".
_MOST_EVIDENCE_PER_ESTIMATE = 1.3


def select(matrix: Floats, thresholds: Floats) -> np.ndarray:
    """Entry [i, 0] lists the neighbours of i, and [i, k] those found without the k-th; then -1."""
    matrix, size, most = kernel_input(matrix), len(matrix), len(thresholds)
    selections = np.full((size, most + 1, most), -1, dtype=np.int32)
    room = np.empty(size, np.intp), np.empty((most, size)), np.empty((3, size))
    with stage("Choosing controls", size) as advance:
        for block in blocks(size, size):
            _select_each(matrix, thresholds, block.start, selections[block], *room)
            advance(block.stop - block.start)
    return selections


@kernel
def _select_each(
    matrix: Floats,
    thresholds: Floats,
    first: int,
    selections: np.ndarray,
    candidates: Integers,
    basis: Floats,
    work: Floats,
) -> None:
    for row in range(len(selections)):
        node, size, neighbours = first + row, len(matrix), selections[row, 0]
        for k in range(size):
            candidates[k] = k
        _forward(matrix, candidates, size, node, node, thresholds, neighbours, basis, work)
        if neighbours[0] < 0:
            continue
        work[0, node] = 3.0
        size = _shortlist(work[0], candidates)
        for slot in range(len(neighbours)):
            if neighbours[slot] >= 0:
                barred, again = neighbours[slot], selections[row, slot + 1]
                _forward(matrix, candidates, size, node, barred, thresholds, again, basis, work)


@long_loop
def _shortlist(closeness: Floats, candidates: Integers) -> int:
    """Write the variables that came closest, and count them."""
    cutoff = 1e-4
    while True:
        size = 0
        for k in range(len(closeness)):
            size += closeness[k] >= cutoff
        if size <= _SHORTLIST:
            break
        cutoff *= 1.3
    size = 0
    for k in range(len(closeness)):
        candidates[size] = k
        size += closeness[k] >= cutoff
    return size


@long_loop
def _forward(
    matrix: Floats,
    candidates: Integers,
    size: int,
    node: int,
    barred: int,
    thresholds: Floats,
    chosen: np.ndarray,
    basis: Floats,
    work: Floats,
) -> None:
    """Of the first `size` candidates, add the one with the largest squared partial correlation
    while it passes. Leaves in work[0] the largest value that each reached, and 2 for the chosen."""
    closeness, covariance, variance = work[0], work[1], work[2]
    for k in range(size):
        closeness[k], covariance[k] = 0.0, matrix[node, candidates[k]]
        variance[k] = 0.0 if candidates[k] == node or candidates[k] == barred else 1.0
    unexplained = 1.0
    for step in range(len(thresholds)):
        best, highest = -1, thresholds[step]
        for k in range(size):
            if variance[k] > 1e-8:
                squared = covariance[k] ** 2 / (variance[k] * unexplained)
                closeness[k] = max(closeness[k], squared)
                if squared > highest:
                    best, highest = k, squared
        if best < 0 or unexplained * (1 - highest) < 1e-8:
            break
        chosen[step], closeness[best] = candidates[best], 2.0
        direction = basis[step]
        for k in range(size):
            direction[k] = matrix[candidates[best], candidates[k]]
        for earlier in range(step):
            overlap = basis[earlier, best]
            for k in range(size):
                direction[k] -= overlap * basis[earlier, k]
        scale = 1 / np.sqrt(variance[best])
        explained = covariance[best] * scale
        unexplained -= explained**2
        for k in range(size):
            direction[k] *= scale
            covariance[k] -= explained * direction[k]
            variance[k] -= direction[k] ** 2


def refit(matrix: Floats, selections: np.ndarray, cutoff: float, pairs: Floats) -> None:
    """Where a pair's residuals correlate beyond `cutoff`, or one selected the other, write its
    estimate above the diagonal of `pairs` and its evidence below."""
    nodes, slots = np.nonzero(selections[:, 0] >= 0)
    others, most = selections[nodes, 0, slots], 2 * selections.shape[2] + 2
    pairs[np.minimum(nodes, others), np.maximum(nodes, others)] = np.inf
    room = np.empty(most, np.intp), np.empty((most, most))
    _refit_each(kernel_input(matrix), selections, cutoff, pairs, *room)


@kernel
def _refit_each(
    matrix: Floats,
    selections: np.ndarray,
    cutoff: float,
    pairs: Floats,
    involved: Integers,
    work: Floats,
) -> None:
    size = len(matrix)
    for first in range(size):
        for second in range(first + 1, size):
            if abs(pairs[first, second]) < cutoff:
                continue
            split = _list_controls(selections[first], second, involved, 0)
            end = _list_controls(selections[second], first, involved, split)
            estimate = _partial(matrix, involved, 0, end, first, second, work)
            sign = np.sign(estimate)
            one = sign * _partial(matrix, involved, 0, split, first, second, work)
            two = sign * _partial(matrix, involved, split, end, first, second, work)
            most_evidence = min(_MOST_EVIDENCE_PER_ESTIMATE * abs(estimate), LARGEST)
            pairs[first, second] = estimate
            pairs[second, first] = max(0.0, min((one + two) / 2, most_evidence))


@kernel
def _list_controls(selection: np.ndarray, partner: int, involved: Integers, start: int) -> int:
    """Write the controls chosen without `partner` from `start` on, and return where they end."""
    version = 0
    for slot in range(selection.shape[1]):
        if selection[0, slot] == partner:
            version = slot + 1
    for slot in range(selection.shape[1]):
        if selection[version, slot] >= 0:
            involved[start] = selection[version, slot]
            start += 1
    return start


@kernel
def _partial(
    matrix: Floats, involved: Integers, start: int, end: int, first: int, second: int, work: Floats
) -> float:
    """Two variables' correlation given involved[start:end], by Gaussian elimination."""
    size, kept = end - start + 2, (involved[end], involved[end + 1])
    involved[end], involved[end + 1] = first, second
    for i in range(size):
        for j in range(i + 1):
            work[i, j] = matrix[involved[start + i], involved[start + j]]
    involved[end], involved[end + 1] = kept
    for pivot in range(size - 2):
        # A control that both have comes twice, and has no variance left the second time.
        if work[pivot, pivot] > 1e-9:
            for i in range(pivot + 1, size):
                factor = work[i, pivot] / work[pivot, pivot]
                for j in range(pivot + 1, i + 1):
                    work[i, j] -= factor * work[j, pivot]
    left = work[size - 2, size - 2] * work[size - 1, size - 1]
    partial = work[size - 1, size - 2] / np.sqrt(left) if left > 1e-18 else 0.0
    return max(-LARGEST, min(LARGEST, partial))
