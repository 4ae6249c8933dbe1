"""How far a precision matrix is from optimal.

With W = K⁻¹, the violation is the largest of |W_ij - S_ij - λ·sign K_ij| where K_ij ≠ 0,
|W_ij - S_ij| - λ where it is zero, and |W_ii - S_ii|.
"""

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.compiled import Indices, kernel
from ggm.estimate.lasso.elimination import invert
from ggm.estimate.lasso.ordering import Ordering
from ggm.estimate.lasso.simd import WIDTH, largest, load, pick_for, prefetch, repeat
from ggm.estimate.lasso.sparse import Sparse
from ggm.estimate.lasso.state import CACHE_LINE, Regression, padded


class Certificate:
    """The exact inverse of a K whose blocks are those of `links` at `penalty`, kept in `work`.

    K's variable j is at `order[j]` in S and in the inverse.
    """

    def __init__(
        self, precision: Sparse, order: Indices, links: Floats, penalty: float, work: Regression
    ) -> None:
        self.precision, self._order, self._penalty = precision, order, penalty
        self._ordering, self._room = Ordering.room_for(len(order)), work.room
        self.definite = invert(precision, links, penalty, self._ordering, work)

    @classmethod
    def of_dense(cls, precision: Floats, penalty: float) -> "Certificate":
        size = len(precision)
        order, links = np.arange(size, dtype=np.uint32), np.full(size, np.inf)
        work = Regression.room_for(size, *padded(size, np.float64))
        return cls(Sparse.from_dense(precision), order, links, penalty, work)

    def violation(self, sample: Floats) -> float:
        """Infinite if K is not positive definite."""
        if not self.definite:
            return np.inf
        inverse = self._room, self._ordering, self._places()
        return float(_violation(sample, self.precision, self._penalty, *inverse))

    def inverse(self, result: Floats) -> Floats:
        """Write W to `result`, and return it."""
        _scatter(self._room, self._ordering, self._places(), result)
        return result

    def _places(self) -> Indices:
        """Where the variable at each position of the elimination is in S."""
        return self._order[self._ordering.variables]


@kernel
def _violation(
    sample: Floats,
    precision: Sparse,
    penalty: float,
    inverse: Floats,
    ordering: Ordering,
    places: Indices,
) -> float:
    positions, worst, gaps = ordering.positions, 0.0, repeat(0.0)
    for position in range(len(places)):
        start, stop = ordering.starts[position], ordering.stops[position]
        row, target, at = inverse[position], sample[places[position]], start
        # A finite diagonal bounds the rest, so no comparison below meets a NaN.
        if not np.isfinite(row[position]):
            return np.inf
        worst = max(worst, abs(row[position] - target[places[position]]))
        following = sample[places[min(position + 1, len(places) - 1)]]
        for column in range(start, stop, CACHE_LINE):
            prefetch(following, column)
        while at + WIDTH <= position:
            gaps = max(gaps, abs(load(row, at) - pick_for(row, target, places, at)))
            at += WIDTH
        for column in range(at, position):
            worst = max(worst, abs(row[column] - target[places[column]]) - penalty)
    for edge in range(precision.n_edges[0]):
        one, two = positions[precision.rows[edge]], positions[precision.columns[edge]]
        gap = inverse[one, two] - sample[places[one], places[two]]
        worst = max(worst, abs(gap - np.copysign(penalty, precision.entries[edge])))
    return max(worst, largest(gaps) - penalty)


@kernel
def _scatter(inverse: Floats, ordering: Ordering, places: Indices, result: Floats) -> None:
    for position in range(len(places)):
        start, stop = ordering.starts[position], ordering.stops[position]
        row, source = result[places[position]], inverse[position]
        for column in range(len(row)):
            row[column] = 0.0
        for column in range(start, stop):
            row[places[column]] = source[column]
