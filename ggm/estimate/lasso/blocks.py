"""An order of the variables in which the problem falls into diagonal blocks.

The lasso's connected components are those of the graph |S| > penalty (Witten, Friedman and Simon
2011; Mazumder and Hastie 2012). In the order of Prim's spanning tree each is a run of variables,
at every penalty. Related variables also lie together, so the rows they share stay in the cache.
"""

import numpy as np

from ggm.core.arrays import Floats, Integers
from ggm.core.compiled import Indices, inner_loop, kernel, long_loop
from ggm.estimate.lasso.simd import pick_for, prefetch, store, width_for
from ggm.estimate.lasso.state import Estimate

# Only the chunk with the largest link is searched for its position (benchmarks.speed.lasso).
_CHUNK = 128
_NO_SIGN = 2**63 - 1


def linkage_order(sample: Floats) -> tuple[Indices, Floats]:
    """The order, and each position's largest |covariance| with an earlier one."""
    size = len(sample)
    order, links = np.zeros(size, np.uint32), np.zeros(size)
    _grow_tree(sample.view(np.int64), order, links.view(np.int64), np.zeros(size, np.int64))
    return order, links


@inner_loop
def block_end(links: Floats, start: int, penalty: float) -> int:
    """Where the block that begins at `start` stops."""
    stop = start + 1
    while stop < len(links) and links[stop] > penalty:
        stop += 1
    return stop


@long_loop
def _grow_tree(sample: Integers, order: Indices, links: Integers, bits: Integers) -> None:
    # Non-negative floats sort as their bits do, and a maximum of integers vectorises. A variable
    # that is in the tree has all its bits set.
    size = len(order)
    for position in range(1, size):
        bits[order[position - 1]] = -1
        row, best, winner = sample[order[position - 1]], -1, 0
        for start in range(0, size, _CHUNK):
            top = -1
            for index in range(start, min(start + _CHUNK, size)):
                bits[index] = link = max(bits[index], row[index] & _NO_SIGN) | bits[index] >> 63
                top = max(top, link)
            if top > best:
                best, winner = top, start
        while bits[winner] != best:
            winner += 1
        order[position], links[position] = winner, best


@kernel
def lay_out(estimate: Estimate) -> None:
    """Fill `sample` from the original, and `covariance` with the empty graph's."""
    original, order, size = estimate.original, estimate.order, len(estimate.order)
    for variable in range(len(estimate.sample)):
        sample, covariance, at = estimate.sample[variable], estimate.covariance[variable], 0
        if variable < size:
            source, following = original[order[variable]], original[order[(variable + 1) % size]]
            while at + width_for(sample) <= size:
                prefetch(following, at)
                store(sample, at, pick_for(sample, source, order, at))
                at += width_for(sample)
            for column in range(at, size):
                sample[column] = source[order[column]]
            at = size
        for column in range(at, len(sample)):
            sample[column] = 0.0
        for column in range(len(covariance)):
            covariance[column] = 0.0
        covariance[variable] = sample[variable]
