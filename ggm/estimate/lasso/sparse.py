"""The precision matrix as a list of its edges."""

from typing import NamedTuple

import numpy as np

from ggm.core.arrays import Floats, Integers
from ggm.core.compiled import Indices, kernel
from ggm.estimate.lasso.state import Estimate


class Sparse(NamedTuple):
    """A symmetric matrix: its diagonal, and the first `n_edges[0]` of `entries` below that."""

    diagonal: Floats
    rows: Indices
    columns: Indices
    entries: Floats
    n_edges: Integers

    @classmethod
    def room_for(cls, size: int) -> "Sparse":
        """Only the part that edges fill takes memory."""
        most = size * (size - 1) // 2 + 1
        rows, columns = np.empty((2, most), np.uint32)
        return cls(np.empty(size), rows, columns, np.empty(most), np.zeros(1, np.intp))

    @classmethod
    def from_dense(cls, matrix: Floats) -> "Sparse":
        rows, columns = np.array(np.tril(matrix, -1).nonzero(), np.uint32)
        n_edges = np.array([len(rows)])
        return cls(matrix.diagonal().copy(), rows, columns, matrix[rows, columns], n_edges)

    def to_dense(self, order: Indices) -> Floats:
        """The matrix with variable j at `order[j]`."""
        matrix, used = np.zeros((len(order), len(order))), slice(self.n_edges[0])
        rows, columns = order[self.rows[used]], order[self.columns[used]]
        matrix[rows, columns] = matrix[columns, rows] = self.entries[used]
        matrix[order, order] = self.diagonal
        return matrix


@kernel
def assemble(estimate: Estimate, scratch: Floats, precision: Sparse) -> int:
    """Write the K that the regressions imply. It has an edge where those at both ends agree.

    Returns the mean of the edge counts from either end, which is nearer the final one than K's own.
    """
    diagonal, rows, columns, entries, n_edges = precision
    neighbours, found, ends = estimate.neighbours, 0, 0
    for variable in range(len(diagonal)):
        diagonal[variable] = 1 / estimate.residual_variances[variable]
        for slot in range(estimate.counts[variable]):
            scratch[neighbours[slot, variable], variable] = 0.0
    for variable in range(len(diagonal)):
        for slot in range(estimate.counts[variable]):
            other = neighbours[slot, variable]
            one = -diagonal[variable] * estimate.coefficients[slot, variable]
            scratch[variable, other], two = one, scratch[other, variable]
            rows[found], columns[found], entries[found] = variable, other, (one + two) / 2
            found += one * two > 0
            ends += one != 0
    n_edges[0] = found
    return ends // 2


@kernel
def trace_of_product(sparse: Sparse, dense: Floats, order: Indices) -> float:
    """With `sparse`'s variable j at `order[j]` in `dense`."""
    total = 0.0
    for variable in range(len(sparse.diagonal)):
        total += sparse.diagonal[variable] * dense[order[variable], order[variable]]
    for edge in range(sparse.n_edges[0]):
        total += (
            2 * sparse.entries[edge] * dense[order[sparse.rows[edge]], order[sparse.columns[edge]]]
        )
    return total
