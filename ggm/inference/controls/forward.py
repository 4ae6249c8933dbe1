"""Forward selection of each variable's neighbours, for many regressions at once."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ggm.core.arrays import Flags, Floats, Integers, blocks
from ggm.core.progress import stage

# Selecting again looks only at the candidates that came closest the first time.
_SHORTLIST = 96
_CELLS_AT_ONCE = 2**16


@dataclass(frozen=True, eq=False)
class Selection:
    """Lists of variables, each filled up with -1. Row i has the neighbours of variable i, and row
    `again[i, k]` those that it selects when its k-th is barred."""

    lists: Integers
    again: Integers

    @property
    def neighbours(self) -> Integers:
        return self.lists[: len(self.again)]

    def links(self) -> tuple[Integers, Integers]:
        """Every variable that selected another, and that other."""
        nodes, slots = np.nonzero(self.neighbours >= 0)
        return nodes, self.lists[nodes, slots]

    def without(self, nodes: Integers, partners: Integers) -> Integers:
        """The neighbours of each of `nodes`, chosen without its partner."""
        rows = nodes.copy()
        pairs, slots = np.nonzero(self.lists[nodes] == partners[:, None])
        rows[pairs] = self.again[nodes[pairs], slots]
        return self.lists[rows]


def select(matrix: Floats, thresholds: Floats, known: Flags) -> Selection:
    """At step k, a neighbour needs a squared partial correlation above `thresholds[k]`, unless the
    pair is `known` to be linked."""
    size, forward = len(matrix), partial(_forward, matrix, thresholds, known)
    everyone, found, found_again = np.arange(size), [], []
    with stage("Choosing controls", size) as advance:
        for block in blocks(size, size, _CELLS_AT_ONCE):
            nodes = everyone[block]
            chosen, closeness = forward(nodes, nodes)
            rows, slots = np.nonzero(chosen >= 0)
            shortlists = None
            if size > _SHORTLIST:
                shortlists = np.argpartition(closeness, -_SHORTLIST)[rows, -_SHORTLIST:]
            barred = chosen[rows, slots]
            found.append(chosen)
            found_again.append(forward(nodes[rows], barred, shortlists)[0])
            advance(len(nodes))
    lists = np.concatenate(found + found_again)
    lists = lists[:, : np.count_nonzero((lists >= 0).any(axis=0))]
    again = size - 1 + np.cumsum(lists[:size] >= 0).reshape(lists[:size].shape)
    return Selection(lists, again)


def _forward(
    matrix: Floats,
    thresholds: Floats,
    known: Flags,
    nodes: Integers,
    barred: Integers,
    shortlists: Integers | None = None,
) -> tuple[Integers, Floats]:
    """For each of `nodes`, add the candidate with the largest squared partial correlation while it
    passes. Gives the chosen, and the largest value that each candidate reached."""
    going, unexplained = np.arange(len(nodes)), np.ones(len(nodes))

    def rows(square: np.ndarray, of: Integers) -> np.ndarray:
        return square[of] if shortlists is None else square[of[:, None], shortlists[going]]

    candidates = np.arange(len(matrix)) if shortlists is None else shortlists
    covariance, first = rows(matrix, nodes), rows(known, nodes)
    variance = 1.0 * ((candidates != nodes[:, None]) & (candidates != barred[:, None]))
    chosen, closeness = np.full((len(nodes), len(thresholds)), -1), np.zeros(variance.shape)
    basis: list[Floats] = []
    for step, threshold in enumerate(thresholds):
        variance[variance < 1e-8] = np.inf
        squared = covariance**2 / (variance * unexplained[:, None])
        merit = squared + (first & (variance < np.inf))
        closeness[going] = np.maximum(closeness[going], merit)
        best = merit.argmax(axis=1)
        at = np.arange(len(going)), best
        passes = (merit[at] > threshold) & (unexplained * (1 - squared[at]) > 1e-8)
        if not passes.any():
            break
        if not passes.all():
            state = (going, best, unexplained, covariance, variance, first, *basis)
            going, best, unexplained, covariance, variance, first, *basis = (
                a[passes] for a in state
            )
        at = np.arange(len(going)), best
        chosen[going, step] = added = best if shortlists is None else shortlists[going, best]
        direction = rows(matrix, added)
        for earlier in basis:
            direction -= earlier[at][:, None] * earlier
        scale = 1 / np.sqrt(variance[at])
        explained = covariance[at] * scale
        direction *= scale[:, None]
        unexplained -= explained**2
        covariance -= explained[:, None] * direction
        variance -= direction**2
        basis.append(direction)
    return chosen, closeness
