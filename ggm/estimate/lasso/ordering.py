"""An order of elimination that keeps a sparse matrix sparse: fewest neighbours first."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ggm.arrays import Floats, Integers
from ggm.compiled import Indices, inner_loop, intrinsic, kernel, lowest_bit, signed, span
from ggm.estimate.lasso.blocks import block_end
from ggm.estimate.lasso.sparse import Sparse

Bits = NDArray[np.uint64]

# LAPACK takes over when each variable left has more neighbours than both of these.
_FEW_NEIGHBOURS = 12
_CORE_SHARE = 1 / 3


class Ordering(NamedTuple):
    """`variables` by position, and `positions` by variable. The last position goes first.

    Each row of `blocks` says where a diagonal block starts, where its dense core ends, and where it
    stops. `graph` has a bit for each neighbour that a variable has when its turn comes.
    """

    variables: Indices
    positions: Indices
    blocks: Integers
    graph: Bits


@kernel
def elimination_order(matrix: Sparse, links: Floats, penalty: float) -> Ordering:
    """Order each of the blocks that `links` give at this `penalty`."""
    size = len(links)
    graph, degrees = np.zeros((size, size // 64 + 1), np.uint64), np.zeros(size, np.uint32)
    for edge in span(0, len(matrix.rows)):
        row, column = matrix.rows[edge], matrix.columns[edge]
        _flip(graph[row], column)
        _flip(graph[column], row)
        degrees[row] += 1
        degrees[column] += 1
    variables, positions = np.empty(size, np.uint32), np.empty(size, np.uint32)
    blocks, count, stop = np.empty((size, 3), np.intp), 0, signed(0)
    while stop < size:
        start, stop = stop, block_end(links, stop, penalty)
        core = _order_block(graph, degrees, variables, positions, start, stop)
        blocks[count, 0], blocks[count, 1], blocks[count, 2] = start, core, stop
        count += 1
    for position in span(0, size):
        positions[variables[position]] = position
    return Ordering(variables, positions, blocks[:count], graph)


@inner_loop
def earlier_neighbours(ordering: Ordering, position: int, block: int, found: Indices) -> int:
    """Write the positions that a position is linked to when its turn comes, and count them."""
    bits, blocks = ordering.graph[ordering.variables[position]], ordering.blocks
    count = _list_bits(bits, blocks[block, 0], blocks[block, 2], found)
    for slot in span(0, count):
        found[slot] = ordering.positions[found[slot]]
    return count


@inner_loop
def _order_block(
    graph: Bits, degrees: Indices, variables: Indices, room: Indices, start: int, stop: int
) -> int:
    """Move variables with few neighbours to the block's end. Returns where the core ends."""
    for position in span(start, stop):
        variables[position] = position
    core, most = stop, 0
    while core > start and most <= max(_FEW_NEIGHBOURS, _CORE_SHARE * (core - start)):
        fewest = stop
        for position in range(core - 1, start - 1, -1):
            variable = variables[position]
            if degrees[variable] <= most:
                core -= 1
                variables[position], variables[core] = variables[core], variable
                _link_neighbours(graph, degrees, variable, room, start, stop)
            else:
                fewest = min(fewest, signed(degrees[variable]))
        # Taking near ties together saves passes and costs little fill.
        most = max(fewest + fewest // 8, most + 1)
    return core


@inner_loop
def _link_neighbours(
    graph: Bits, degrees: Indices, variable: int, room: Indices, start: int, stop: int
) -> None:
    """Take a variable out of the graph, which links its neighbours with one another."""
    own = graph[variable]
    for slot in span(0, _list_bits(own, start, stop, room)):
        bits, degree = graph[room[slot]], np.uint64(0)
        for word in _words(start, stop):
            bits[word] |= own[word]
            degree += _count_bits(bits[word])
        _flip(bits, variable)
        _flip(bits, room[slot])
        degrees[room[slot]] = signed(degree) - 2


@inner_loop
def _words(start: int, stop: int) -> range:
    return span(start // 64, (stop + 63) // 64)


@inner_loop
def _flip(bits: Bits, index: int) -> None:
    bits[np.uintp(index >> 6)] ^= np.uint64(1) << np.uint64(index & 63)


@inner_loop
def _list_bits(bits: Bits, start: int, stop: int, found: Indices) -> int:
    count = np.uintp(0)
    for word in _words(start, stop):
        left = bits[word]
        while left:
            found[count] = np.uint64(64) * word + lowest_bit(left)
            count += np.uintp(1)
            left &= left - np.uint64(1)
    return signed(count)


@intrinsic
def _count_bits(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(*values)
