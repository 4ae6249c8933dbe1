"""The maximum-likelihood fit of a given graph (Hastie, Tibshirani and Friedman 2009, §17.3.1).

Its covariance W agrees with S on the edges and the diagonal, and has the largest determinant of
all matrices that do. So any other such matrix gives a lower bound, log det W + p, on the loss
tr(SK) - log det K, and each sweep of regressions raises that bound until it is the loss.
"""

from dataclasses import dataclass

import numpy as np

from ggm.arrays import Flags, Floats
from ggm.compiled import inner_loop, kernel
from ggm.errors import ConvergenceError
from ggm.estimate.lasso.state import Indices, signed, span

_MOST_SWEEPS = 20_000


@dataclass(frozen=True, eq=False)
class Refit:
    """A graph, as a symmetric matrix of flags with an empty diagonal, and its fit."""

    graph: Flags
    covariance: Floats
    loss: float


def refit(
    sample: Floats, graph: Flags, start: Floats, tolerance: float, ceiling: float = np.inf
) -> Refit | None:
    """Fit `graph` from the covariance `start`. None as soon as its loss must exceed `ceiling`."""
    # A start that disagrees with S on an edge can fail, and S itself cannot.
    for guess in (start, sample):
        covariance = guess.copy()
        room = (
            np.empty_like(sample),
            np.empty(len(sample), np.uint32),
            *np.empty((2, len(sample))),
        )
        loss = _ascend(sample, graph, covariance, tolerance, ceiling, *room)
        if not np.isnan(loss):
            return Refit(graph, covariance, loss) if loss <= ceiling else None
    raise ConvergenceError(
        "A graph could not be fitted without a penalty, since some variables almost determine one "
        "another. Leave out near-duplicates with --exclude, or use --method glasso."
    )


@kernel
def toggle_bounds(sample: Floats, graph: Flags, covariance: Floats) -> Floats:
    """Entry (i, j) is a lower bound on the change in loss from adding or removing that edge.

    It is the change in log det W from redoing the regression of variable i alone.
    """
    size = len(sample)
    bounds, root, members = (
        np.zeros((size, size)),
        np.empty((size, size)),
        np.empty(size, np.uint32),
    )
    target, other = np.empty(size), np.empty(size)
    for variable in range(size):
        degree = _neighbours(graph[variable], members)
        _factorise(covariance, members, degree, root)
        residual = sample[variable, variable] - _whiten(
            root, sample[variable], members, degree, target
        )
        _back_substitute(root, degree, target)
        for partner in range(size):
            if partner != variable and not graph[variable, partner]:
                left = sample[partner, partner] - _whiten(
                    root, covariance[partner], members, degree, other
                )
                share = (sample[variable, partner] - covariance[variable, partner]) ** 2 / (
                    left * residual
                )
                bounds[variable, partner] = np.log1p(-share) if share < 1 else -np.inf
        unit = np.zeros(size)
        for slot in range(degree):
            unit[members[slot]] = 1.0
            variance = _whiten(root, unit, members, degree, other)
            bounds[variable, members[slot]] = np.log1p(target[slot] ** 2 / (variance * residual))
            unit[members[slot]] = 0.0
    return bounds


@kernel
def _ascend(
    sample: Floats,
    graph: Flags,
    covariance: Floats,
    tolerance: float,
    ceiling: float,
    root: Floats,
    members: Indices,
    coefficients: Floats,
    column: Floats,
) -> float:
    """Sweep until W settles or the bound passes `ceiling`. Returns the bound, or NaN."""
    size = len(sample)
    for _ in range(_MOST_SWEEPS):
        change = 0.0
        for variable in range(size):
            degree = _neighbours(graph[variable], members)
            _factorise(covariance, members, degree, root)
            if (
                not _whiten(root, sample[variable], members, degree, coefficients)
                < sample[variable, variable]
            ):
                return np.nan
            _back_substitute(root, degree, coefficients)
            change = max(
                change, _replace_column(covariance, variable, members, degree, coefficients, column)
            )
        for variable in range(size):
            members[variable] = variable
        bound = size + _factorise(covariance, members, size, root)
        if change <= tolerance or not bound <= ceiling:
            return bound
    return np.nan


@inner_loop
def _neighbours(linked: Flags, members: Indices) -> int:
    degree = np.uintp(0)
    for index in span(0, len(linked)):
        members[degree] = index
        degree += np.uintp(linked[index])
    return signed(degree)


@inner_loop
def _factorise(covariance: Floats, members: Indices, degree: int, root: Floats) -> float:
    """Cholesky of the members' block, with reciprocals on the diagonal. Returns its log det."""
    log_determinant = 0.0
    for slot in range(degree):
        row = covariance[members[slot]]
        pivot = max(row[members[slot]] - _whiten(root, row, members, slot, root[slot]), 1e-100)
        root[slot, slot] = 1 / np.sqrt(pivot)
        log_determinant += np.log(pivot)
    return log_determinant


@inner_loop
def _whiten(root: Floats, row: Floats, members: Indices, degree: int, result: Floats) -> float:
    """result = root⁻¹·row[members]. Returns its squared length."""
    length = 0.0
    for slot in span(0, degree):
        entry = row[members[slot]]
        for earlier in span(0, slot):
            entry -= root[slot, earlier] * result[earlier]
        result[slot] = entry * root[slot, slot]
        length += result[slot] * result[slot]
    return length


@inner_loop
def _back_substitute(root: Floats, degree: int, vector: Floats) -> None:
    for slot in range(degree - 1, -1, -1):
        vector[slot] = entry = vector[slot] * root[slot, slot]
        for earlier in span(0, slot):
            vector[earlier] -= entry * root[slot][earlier]


@inner_loop
def _replace_column(
    covariance: Floats,
    variable: int,
    members: Indices,
    degree: int,
    coefficients: Floats,
    column: Floats,
) -> float:
    """Set a row and column of W to Wβ, and return the largest change."""
    size, change = len(covariance), 0.0
    for index in span(0, size):
        column[index] = 0.0
    for slot in span(0, degree):
        row, coefficient = covariance[members[slot]], coefficients[slot]
        for index in span(0, size):
            column[index] += coefficient * row[index]
    column[variable] = covariance[variable, variable]
    for index in span(0, size):
        change = max(change, abs(column[index] - covariance[variable, index]))
        covariance[variable, index] = covariance[index, variable] = column[index]
    return change
