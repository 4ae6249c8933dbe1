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


def select(matrix: Floats, thresholds: Floats, known: Flags, least_gain: float) -> Selection:
    """At step k, a neighbour needs a squared partial correlation above `thresholds[k]`, unless the
    pair is `known` to be linked.

    What follows the difference of like variables correlates with none of them, and so selects none.
    But each of them finds it once the others are chosen. So a variable whose squared correlation
    with another rises by `least_gain` on the way starts afresh from that one and its neighbours.
    """
    size, known = len(matrix), known.copy()
    forward, width = partial(_forward, matrix, thresholds, known), min(size, _SHORTLIST)
    first, shortlists = np.empty((size, len(thresholds)), np.intp), np.empty((size, width), np.intp)

    def choose(nodes: Integers) -> Floats:
        first[nodes], closeness = forward(nodes, nodes)
        shortlists[nodes] = np.argpartition(closeness, -width)[:, -width:]
        return closeness

    hidden = []
    with stage("Choosing controls", size) as advance:
        for block in blocks(size, size, _CELLS_AT_ONCE):
            gain = choose(np.arange(size)[block]) - known[block] - matrix[block] ** 2
            hidden.append(np.flatnonzero(gain > least_gain) + block.start * size)
            advance(len(gain))
    finders, followers = np.divmod(np.concatenate(hidden), size)
    unaware = (first[followers] != finders[:, None]).all(axis=1)
    finders, followers = finders[unaware], followers[unaware]
    sets = np.c_[finders, first[finders]]
    rows, slots = np.nonzero(sets >= 0)
    known[followers[rows], sets[rows, slots]] = True
    followers = np.unique(followers)
    for block in blocks(len(followers), size, _CELLS_AT_ONCE):
        choose(followers[block])
    nodes, slots = np.nonzero(first >= 0)
    barred, found_again = first[nodes, slots], []
    for block in blocks(len(nodes), width, _CELLS_AT_ONCE):
        among = shortlists[nodes[block]] if size > width else None
        found_again.append(forward(nodes[block], barred[block], among)[0])
    lists = np.concatenate([first, *found_again])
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
