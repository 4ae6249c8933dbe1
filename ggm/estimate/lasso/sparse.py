"""The precision matrix as a list of its edges."""

from typing import NamedTuple

import numpy as np

from ggm.arrays import Floats
from ggm.compiled import Indices, kernel, span
from ggm.estimate.lasso.state import Estimate


class Sparse(NamedTuple):
    """A symmetric matrix: its diagonal, and its non-zero `entries` below that."""

    diagonal: Floats
    rows: Indices
    columns: Indices
    entries: Floats

    @classmethod
    def from_dense(cls, matrix: Floats) -> "Sparse":
        rows, columns = np.array(np.tril(matrix, -1).nonzero(), np.uint32)
        return cls(matrix.diagonal().copy(), rows, columns, matrix[rows, columns])

    def to_dense(self, order: Indices) -> Floats:
        """The matrix with variable j at `order[j]`."""
        matrix = np.zeros((len(order), len(order)))
        rows, columns = order[self.rows], order[self.columns]
        matrix[rows, columns] = matrix[columns, rows] = self.entries
        matrix[order, order] = self.diagonal
        return matrix


@kernel
def assemble(estimate: Estimate, scratch: Floats) -> Sparse:
    """The K that the regressions imply. It has an edge where those at both ends agree on one."""
    diagonal, neighbours = 1 / estimate.residual_variances, estimate.neighbours
    most, found = estimate.counts.sum() // 2 + 1, np.uintp(0)
    rows, columns, entries = np.empty(most, np.uint32), np.empty(most, np.uint32), np.empty(most)
    for variable in span(0, len(diagonal)):
        for slot in span(0, estimate.counts[variable]):
            scratch[neighbours[slot, variable], variable] = 0.0
    for variable in span(0, len(diagonal)):
        for slot in span(0, estimate.counts[variable]):
            other = neighbours[slot, variable]
            one = scratch[variable, other] = (
                -diagonal[variable] * estimate.coefficients[slot, variable]
            )
            two = scratch[other, variable]
            rows[found], columns[found], entries[found] = variable, other, (one + two) / 2
            found += np.uintp(one * two > 0)
    return Sparse(diagonal, rows[:found], columns[:found], entries[:found])


@kernel
def trace_of_product(sparse: Sparse, dense: Floats, order: Indices) -> float:
    """With `sparse`'s variable j at `order[j]` in `dense`."""
    total = 0.0
    for variable in span(0, len(sparse.diagonal)):
        total += sparse.diagonal[variable] * dense[order[variable], order[variable]]
    for edge in span(0, len(sparse.entries)):
        total += (
            2 * sparse.entries[edge] * dense[order[sparse.rows[edge]], order[sparse.columns[edge]]]
        )
    return total


@kernel
def expected_edges(estimate: Estimate) -> int:
    """The mean of the edge counts from either end, which is nearer the final one than K's own."""
    ends = 0
    for variable in span(0, len(estimate.counts)):
        for slot in span(0, estimate.counts[variable]):
            ends += estimate.coefficients[slot, variable] != 0
    return ends // 2
