"""The arrays that the lasso's kernels share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ggm.arrays import Flags, Floats
from ggm.compiled import inner_loop

# Unsigned, so that compiled loops need not check for indices that count from the end.
Indices = NDArray[np.uint32]


@inner_loop
def span(start: int, stop: int) -> range:
    """A range of unsigned indices, over which loops vectorise."""
    return range(np.uintp(start), np.uintp(stop))


class Estimate(NamedTuple):
    """The covariance estimate W, and each variable's regression on the others under W.

    Column j of `neighbours` and `coefficients` holds `counts[j]` entries, so only the first few
    rows of either are ever touched and a sparse graph takes little memory.
    """

    sample: Floats
    covariance: Floats
    neighbours: Indices
    coefficients: Floats
    counts: Indices
    residual_variances: Floats

    @classmethod
    def empty_graph(cls, sample: Floats) -> "Estimate":
        size, variances = len(sample), sample.diagonal().copy()
        return cls(
            sample=sample,
            covariance=np.diag(variances),
            neighbours=np.empty((size, size), np.uint32),
            coefficients=np.empty((size, size)),
            counts=np.zeros(size, np.uint32),
            residual_variances=variances,
        )


class Regression(NamedTuple):
    """Room for one variable's lasso regression on a working set of the others."""

    members: Indices
    remaining: Indices
    coefficients: Floats
    gradient: Floats
    gram: Floats
    column: Floats
    direction: Floats
    product: Floats
    weights: Floats

    @classmethod
    def room_for(cls, size: int) -> "Regression":
        padded = size + 8
        coefficients, gradient, *vectors = np.zeros((6, padded))
        members, remaining = np.zeros((2, padded), np.uint32)
        return cls(members, remaining, coefficients, gradient, np.empty(padded * padded), *vectors)


class Course(NamedTuple):
    """What a solver remembers from one penalty to the next.

    `links` comes from `linkage_order`. `earlier` is W at the penalty before the last; it only
    guides a guess, so single precision will do. `penalties` holds the last penalty, the one before
    it and the smallest so far. `momentum` and `interrupted` are single numbers that can be set.
    """

    links: Floats
    earlier: NDArray[np.float32]
    penalties: Floats
    momentum: Floats
    interrupted: Flags

    @classmethod
    def from_empty_graph(cls, links: Floats) -> "Course":
        earlier = np.zeros((len(links), len(links)), np.float32)
        return cls(links, earlier, np.full(3, links.max()), np.full(1, 0.2), np.zeros(1, bool))
