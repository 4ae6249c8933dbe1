"""The maximum-likelihood fit of a given graph (Hastie, Tibshirani and Friedman 2009, §17.3.1).

Its covariance W agrees with S on the edges and the diagonal, and has the largest determinant of
all matrices that do. So any other such matrix gives a lower bound, log det W + p, on the loss
tr(SK) - log det K, and each sweep of regressions raises that bound until it is the loss.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ggm.core.arrays import Flags, Floats
from ggm.core.compiled import Indices, inner_loop, kernel, long_loop
from ggm.core.errors import ConvergenceError

_MOST_SWEEPS = 20_000


@dataclass(frozen=True, eq=False)
class Refit:
    """A graph, as a symmetric matrix of flags with an empty diagonal, and its fit."""

    graph: Flags
    covariance: Floats
    loss: float


class _Room(NamedTuple):
    """For one variable's regression on its neighbours, the `members`."""

    members: Indices
    root: Floats
    slopes: Floats
    column: Floats
    unit: Floats

    @classmethod
    def of_size(cls, size: int) -> "_Room":
        members, root = np.empty(size, np.uint32), np.empty((size, size))
        return cls(members, root, np.empty(size), np.empty(size), np.zeros(size))


def refit(
    sample: Floats, graph: Flags, start: Floats, tolerance: float, ceiling: float = np.inf
) -> Refit | None:
    """Fit `graph` from the covariance `start`. None as soon as its loss must exceed `ceiling`."""
    # A start that disagrees with S on an edge can fail, and S itself cannot.
    for guess in (start, sample):
        covariance = guess.copy()
        loss = _ascend(sample, graph, covariance, tolerance, ceiling, _Room.of_size(len(sample)))
        if not np.isnan(loss):
            return Refit(graph, covariance, loss) if loss <= ceiling else None
    raise ConvergenceError(
        "A graph could not be fitted without a penalty, since some variables almost determine one "
        "another. Leave out near-duplicates with `--exclude`, or use `--method glasso`."
    )


def toggle_bounds(sample: Floats, graph: Flags, covariance: Floats) -> Floats:
    """Entry (i, j) is a lower bound on the change in loss from adding or removing that edge.

    It is the change in log det W from redoing the regression of variable i alone.
    """
    bounds = np.zeros(sample.shape)
    _fill_bounds(sample, graph, covariance, bounds, _Room.of_size(len(sample)))
    return bounds


@kernel
def _fill_bounds(
    sample: Floats, graph: Flags, covariance: Floats, bounds: Floats, room: _Room
) -> None:
    size, (members, root, slopes, unused, unit) = len(sample), room
    for variable in range(size):
        degree, residual = _regress(sample, graph, covariance, variable, room)
        for partner in range(size):
            if partner != variable and not graph[variable, partner]:
                explained = _whiten(root, covariance[partner], members, degree, unused)
                gap = sample[variable, partner] - covariance[variable, partner]
                share = gap**2 / ((sample[partner, partner] - explained) * residual)
                bounds[variable, partner] = np.log1p(-share) if share < 1 else -np.inf
        for slot in range(degree):
            partner = members[slot]
            unit[partner] = 1.0
            variance = _whiten(root, unit, members, degree, unused)
            bounds[variable, partner] = np.log1p(slopes[slot] ** 2 / (variance * residual))
            unit[partner] = 0.0


@kernel
def _ascend(
    sample: Floats, graph: Flags, covariance: Floats, tolerance: float, ceiling: float, room: _Room
) -> float:
    """Sweep until W settles or the bound passes `ceiling`. Returns the bound, or NaN."""
    size, members, root = len(sample), room.members, room.root
    for _ in range(_MOST_SWEEPS):
        change = 0.0
        for variable in range(size):
            degree, residual = _regress(sample, graph, covariance, variable, room)
            if not residual > 0:
                return np.nan
            moved = _replace_column(covariance, variable, degree, room)
            change = max(change, moved)
        for variable in range(size):
            members[variable] = variable
        bound = size + _factorise(covariance, members, size, root)
        if change <= tolerance or not bound <= ceiling:
            return bound
    return np.nan


@inner_loop
def _regress(
    sample: Floats, graph: Flags, covariance: Floats, variable: int, room: _Room
) -> tuple[int, float]:
    """Regress a variable on its neighbours. Returns their number and the residual variance."""
    members, root, slopes, degree = room.members, room.root, room.slopes, 0
    for index in range(len(graph)):
        members[degree] = index
        degree += graph[variable, index]
    _factorise(covariance, members, degree, root)
    explained = _whiten(root, sample[variable], members, degree, slopes)
    _back_substitute(root, degree, slopes)
    return degree, sample[variable, variable] - explained


@long_loop
def _replace_column(covariance: Floats, variable: int, degree: int, room: _Room) -> float:
    """Set a row and column of W to Wβ, and return the largest change."""
    size, column, change = len(covariance), room.column, 0.0
    for index in range(size):
        column[index] = 0.0
    for slot in range(degree):
        row, slope = covariance[room.members[slot]], room.slopes[slot]
        for index in range(size):
            column[index] += slope * row[index]
    column[variable] = covariance[variable, variable]
    for index in range(size):
        change = max(change, abs(column[index] - covariance[variable, index]))
        covariance[variable, index] = covariance[index, variable] = column[index]
    return change


@inner_loop
def _factorise(matrix: Floats, members: Indices, count: int, root: Floats) -> float:
    """Write the root of the members' block, with reciprocals on its diagonal. Returns log det.

    For so few variables, calling LAPACK would cost more than the arithmetic.
    """
    log_determinant = 0.0
    for slot in range(count):
        row = matrix[members[slot]]
        pivot = max(row[members[slot]] - _whiten(root, row, members, slot, root[slot]), 1e-100)
        root[slot, slot] = 1 / np.sqrt(pivot)
        log_determinant += np.log(pivot)
    return log_determinant


@inner_loop
def _whiten(root: Floats, row: Floats, members: Indices, count: int, result: Floats) -> float:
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
def _back_substitute(root: Floats, count: int, vector: Floats) -> None:
    """vector = root⁻ᵀ·vector."""
    for slot in range(count - 1, -1, -1):
        vector[slot] = entry = vector[slot] * root[slot, slot]
        for earlier in range(slot):
            vector[earlier] -= entry * root[slot][earlier]
