"""An order of the variables in which the problem falls into diagonal blocks.

The lasso's connected components are those of the graph |S| > penalty (Witten, Friedman and Simon
2011; Mazumder and Hastie 2012). In the order of Prim's spanning tree each is a run of variables,
at every penalty. Related variables also lie together, so the rows they share stay in the cache.
"""

import numpy as np

from ggm.arrays import Floats
from ggm.compiled import inner_loop, kernel
from ggm.estimate.lasso.state import Indices, span


def linkage_order(sample: Floats) -> tuple[Indices, Floats]:
    """The order, and each position's largest |covariance| with an earlier one."""
    size = len(sample)
    order, links = np.zeros(size, np.uint32), np.zeros(size)
    _grow_tree(sample, order, links, np.zeros(size))
    return order, links


def reordered(matrix: Floats, order: Indices, result: Floats) -> Floats:
    """Write matrix[order][:, order] to `result`, pad it with zeros, and return it."""
    result[len(order) :] = result[:, len(order) :] = 0
    _copy_in_order(matrix, order, result)
    return result


@inner_loop
def block_end(links: Floats, start: int, penalty: float) -> int:
    """Where the block that begins at `start` stops."""
    stop = start + 1
    while stop < len(links) and links[stop] > penalty:
        stop += 1
    return stop


@kernel
def _grow_tree(sample: Floats, order: Indices, links: Floats, strongest: Floats) -> None:
    # Non-negative floats sort as their bits do, and a maximum of integers vectorises.
    bits = strongest.view(np.int64)
    for position in range(1, len(order)):
        strongest[order[position - 1]] = -1.0
        row, best = sample[order[position - 1]], 0
        for index in span(0, len(order)):
            link, entry = strongest[index], abs(row[index])
            strongest[index] = entry if (link >= 0) & (entry > link) else link
        for index in span(0, len(order)):
            best = max(best, bits[index])
        for index in span(0, len(order)):
            if bits[index] == best:
                order[position], links[position] = index, strongest[index]
                break


@kernel
def _copy_in_order(matrix: Floats, order: Indices, result: Floats) -> None:
    for row in span(0, len(order)):
        source = matrix[order[row]]
        for column in span(0, len(order)):
            result[row, column] = source[order[column]]
