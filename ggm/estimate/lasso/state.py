"""The arrays that the lasso's kernels share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ggm.core.arrays import Flags, Floats
from ggm.core.compiled import Indices, inner_loop

_LINE_BYTES = 64
CACHE_LINE = _LINE_BYTES // 8


def padded(size: int, *dtypes: Any, rows: int | None = None) -> list[Floats]:
    """An unset matrix of each type, by default square, wider than `size` and cache-aligned.

    Fresh memory costs as much as a sweep. So they share one piece, which comes in large pages.
    """
    layout, length = [], 0
    for dtype in map(np.dtype, dtypes):
        line = _LINE_BYTES // dtype.itemsize
        # An odd number of lines keeps a column's entries from competing for one cache set.
        width = ((size + line // 2) // line + 1 | 1) * line
        layout.append(((rows or width, width), dtype, length))
        length += (rows or width) * width * dtype.itemsize
    piece = np.empty(length + _LINE_BYTES, np.uint8)
    first = -piece.ctypes.data % _LINE_BYTES
    return [np.ndarray(shape, dtype, piece, first + start) for shape, dtype, start in layout]


class Estimate(NamedTuple):
    """The covariance estimate W, and each variable's regression on the others under W.

    `original` is S as it was given, and all else has the variables in `order`. `sample` is S and
    `covariance` is W, both padded with zeros, and `column` is room for one of their rows. Those
    three are in single or in double precision.

    Column j of `neighbours` and `coefficients` holds `counts[j]` entries, so a sparse graph touches
    only their first few rows. `clearances` is how far each row of W may move before another
    variable could enter its regression. Until then a sweep leaves that row of S unread.
    """

    original: Floats
    order: Indices
    sample: Floats
    covariance: Floats
    column: Floats
    neighbours: Indices
    coefficients: Floats
    counts: Indices
    residual_variances: Floats
    clearances: Floats


class Component(NamedTuple):
    """The variables from `start` to `stop`, which no edge leaves at this `penalty`."""

    start: int
    stop: int
    penalty: float


class Regression(NamedTuple):
    """Room for one variable's regression on a working set of the others, its `members`.

    `room` is a padded matrix whose last row is zero. Between sweeps it holds the factors of K.
    During one it is `gram`, the members' block of W with no gaps between its rows.
    `targets` are the members' covariances with the variable: those in S, then the fitted ones.
    """

    members: Indices
    room: Floats
    gram: Floats
    coefficients: Floats
    gradient: Floats
    targets: Floats
    column: Floats
    direction: Floats
    product: Floats
    weights: Floats

    @classmethod
    def room_for(cls, size: int, room: Floats) -> "Regression":
        members = np.zeros(size + 8, np.uint32)
        (vectors,) = padded(size, np.float64, rows=7)
        vectors[:] = room[-1] = 0
        return cls(members, room, room.ravel(), *vectors)


class PathState(NamedTuple):
    """What a solver remembers from one penalty to the next.

    `links` comes from `linkage_order`. `earlier` is W at the penalty before the last; it only
    guides a guess, so single precision will do. `penalties` holds the last penalty and the one
    before it. `momentum` and the flags are single values that can be set. `too_coarse` says that
    sweeps in single precision have stalled.
    """

    links: Floats
    earlier: NDArray[np.float32]
    penalties: Floats
    momentum: Floats
    interrupted: Flags
    too_coarse: Flags
    largest_penalty: float

    @classmethod
    def from_empty_graph(cls, links: Floats) -> "PathState":
        earlier, largest = np.zeros((len(links), len(links)), np.float32), links.max()
        interrupted, too_coarse = np.zeros((2, 1), bool)
        return cls(
            links, earlier, np.full(2, largest), np.full(1, 0.2), interrupted, too_coarse, largest
        )


@inner_loop
def recall(estimate: Estimate, work: Regression, variable: int) -> int:
    """Copy a variable's regression into `work`, and return its size."""
    for slot in range(estimate.counts[variable]):
        work.members[slot] = estimate.neighbours[slot, variable]
        work.coefficients[slot] = estimate.coefficients[slot, variable]
    return estimate.counts[variable]


@inner_loop
def remember(estimate: Estimate, work: Regression, variable: int, size: int) -> None:
    """Keep the regression in `work` as that variable's."""
    estimate.counts[variable] = size
    for slot in range(size):
        estimate.neighbours[slot, variable] = work.members[slot]
        estimate.coefficients[slot, variable] = work.coefficients[slot]


@inner_loop
def variance(estimate: Estimate, variable: int) -> float:
    """Its entry of S, which unlike `sample` is never rounded."""
    index = estimate.order[variable]
    return estimate.original[index, index]
