"""Cholesky's steps on a few `members` of a matrix, where calling LAPACK would cost the most."""

import numpy as np

from ggm.arrays import Floats
from ggm.compiled import Indices, inner_loop


@inner_loop
def factorise(matrix: Floats, members: Indices, count: int, root: Floats) -> float:
    """Write the root of the members' block, with reciprocals on its diagonal. Returns log det."""
    log_determinant = 0.0
    for slot in range(count):
        row = matrix[members[slot]]
        pivot = max(row[members[slot]] - whiten(root, row, members, slot, root[slot]), 1e-100)
        root[slot, slot] = 1 / np.sqrt(pivot)
        log_determinant += np.log(pivot)
    return log_determinant


@inner_loop
def whiten(root: Floats, row: Floats, members: Indices, count: int, result: Floats) -> float:
    """result = root⁻¹·row[members]. Returns its squared length."""
    length = 0.0
    for slot in range(count):
        entry = row[members[slot]]
        for earlier in range(slot):
            entry -= root[slot, earlier] * result[earlier]
        result[slot] = entry * root[slot, slot]
        length += result[slot] * result[slot]
    return length


@inner_loop
def back_substitute(root: Floats, count: int, vector: Floats) -> None:
    """vector = root⁻ᵀ·vector."""
    for slot in range(count - 1, -1, -1):
        vector[slot] = entry = vector[slot] * root[slot, slot]
        for earlier in range(slot):
            vector[earlier] -= entry * root[slot][earlier]
