"""An order of elimination that keeps a sparse matrix sparse: fewest neighbours first."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from ggm.core.arrays import Floats
from ggm.core.compiled import Indices, inner_loop, intrinsic, kernel, lowest_bit
from ggm.estimate.lasso.blocks import block_end
from ggm.estimate.lasso.sparse import Sparse

Bits = NDArray[np.uint64]

# LAPACK takes over when each variable left has more neighbours than both (benchmarks.speed.lasso).
_FEW_NEIGHBOURS = 12
_CORE_SHARE = 1 / 3


class Ordering(NamedTuple):
    """`variables` by position, and `positions` by variable. The last position goes first.

    `starts`, `cores` and `stops` say where each position's diagonal block starts, where its dense
    core ends, and where it stops. `graph` has a bit for each neighbour that a variable has when its
    turn comes, and `degrees` counts them.
    """

    variables: Indices
    positions: Indices
    starts: Indices
    cores: Indices
    stops: Indices
    degrees: Indices
    graph: Bits

    @classmethod
    def room_for(cls, size: int) -> "Ordering":
        graph = np.empty((size, size // 64 + 1), np.uint64)
        return cls._make([*np.empty((6, size), np.uint32), graph])


@kernel
def order_elimination(matrix: Sparse, links: Floats, penalty: float, ordering: Ordering) -> None:
    """Order each of the blocks that `links` give at this `penalty`."""
    variables, positions, starts, cores, stops, degrees, graph = ordering
    for variable in range(len(links)):
        variables[variable], degrees[variable] = variable, 0
        for word in range(graph.shape[1]):
            graph[variable, word] = 0
    for edge in range(matrix.n_edges[0]):
        row, column = matrix.rows[edge], matrix.columns[edge]
        _flip(graph[row], column)
        _flip(graph[column], row)
        degrees[row] += 1
        degrees[column] += 1
    stop = 0
    while stop < len(links):
        start, stop = stop, block_end(links, stop, penalty)
        core = _order_block(graph, degrees, variables, positions, start, stop)
        for position in range(start, stop):
            starts[position], cores[position], stops[position] = start, core, stop
    for position in range(len(links)):
        positions[variables[position]] = position


@inner_loop
def earlier_neighbours(ordering: Ordering, position: int, found: Indices) -> int:
    """Write the positions that a position is linked to when its turn comes, and count them."""
    bits = ordering.graph[ordering.variables[position]]
    count = _list_bits(bits, ordering.starts[position], ordering.stops[position], found)
    for slot in range(count):
        found[slot] = ordering.positions[found[slot]]
    return count


@inner_loop
def _order_block(
    graph: Bits, degrees: Indices, variables: Indices, room: Indices, start: int, stop: int
) -> int:
    """Move variables with few neighbours to the block's end. Returns where the core ends."""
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
                fewest = min(fewest, degrees[variable])
        # Taking near ties together saves passes and costs little fill.
        most = max(fewest + fewest // 8, most + 1)
    return core


@inner_loop
def _link_neighbours(
    graph: Bits, degrees: Indices, variable: int, room: Indices, start: int, stop: int
) -> None:
    """Take a variable out of the graph, which links its neighbours with one another."""
    own = graph[variable]
    for slot in range(_list_bits(own, start, stop, room)):
        bits, degree = graph[room[slot]], 0
        for word in _words(start, stop):
            bits[word] |= own[word]
            degree += _count_bits(bits[word])
        _flip(bits, variable)
        _flip(bits, room[slot])
        degrees[room[slot]] = degree - 2


@inner_loop
def _words(start: int, stop: int) -> range:
    return range(start >> 6, (stop + 63) >> 6)


@inner_loop
def _flip(bits: Bits, index: int) -> None:
    bits[(index >> 6)] ^= np.uint64(1) << np.uint64(index & 63)


@inner_loop
def _list_bits(bits: Bits, start: int, stop: int, found: Indices) -> int:
    count = 0
    for word in _words(start, stop):
        left = bits[word]
        while left:
            found[count] = 64 * word + lowest_bit(left)
            count += 1
            left &= left - np.uint64(1)
    return count


@intrinsic
def _count_bits(_: Any, word: Any) -> Any:
    return types.int64(word), lambda context, builder, signature, values: builder.ctpop(*values)
