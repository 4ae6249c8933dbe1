"""Array types, and the one order in which pairs of variables are listed."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]


def _above_diagonal(height: int, width: int) -> Flags:
    return np.arange(height, dtype=np.int32)[:, None] < np.arange(width, dtype=np.int32)


def to_pairs(matrix: np.ndarray) -> np.ndarray:
    """The entries above the diagonal, in the order (0, 1), (0, 2), ..., (1, 2), ..."""
    return matrix[_above_diagonal(*matrix.shape)]


def to_square(pairs: np.ndarray, size: int, diagonal: float = 0.0) -> Floats:
    """The symmetric matrix whose entries above the diagonal are `pairs`."""
    matrix = np.full((size, size), diagonal, dtype=float)
    above = _above_diagonal(size, size)
    matrix[above] = pairs
    matrix.T[above] = pairs
    return matrix


def triangle_places(size: int) -> Integers:
    """The position of each entry of a symmetric matrix in its `numpy.triu_indices`."""
    places, (first, second) = np.empty((size, size), np.intp), np.triu_indices(size)
    places[first, second] = places[second, first] = np.arange(len(first))
    return places


def pair_ends(positions: np.ndarray, size: int) -> tuple[Integers, Integers]:
    """The two variables of the pairs at `positions` in that order."""
    rows = np.arange(size)
    starts = rows * (2 * size - rows - 1) // 2
    first = np.searchsorted(starts, positions, side="right") - 1
    return first, positions - starts[first] + first + 1


def blocks(length: int, width: int, cells: int = 2**19) -> Iterator[slice]:
    """Slices of `length` rows, each about `cells` numbers, to keep temporaries small."""
    step = max(1, cells // max(1, width))
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


def product_blocks(length: int, width: int) -> Iterator[slice]:
    """Blocks that fit the cache if they can, but have enough rows for a fast matrix product."""
    return blocks(length, width, max(2**16, 512 * width))


def largest(values: Floats, most: int) -> Integers:
    """The positions of the `most` largest values, largest first."""
    if len(values) > most:
        chosen = np.sort(np.argpartition(values, -most)[-most:])
        return chosen[np.argsort(-values[chosen], kind="stable")]
    return np.argsort(-values, kind="stable")
