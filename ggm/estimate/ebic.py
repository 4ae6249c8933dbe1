"""The lasso penalty with the lowest extended BIC (Foygel and Drton 2010), on qgraph's path.

EBIC = n·loss + cost·edges, where loss = tr(SK) - log det K and cost = log n + 4γ·log p.
Nearly all of a path's time goes to penalties that cannot win, so those are left out.
docs/estimators.md states the rules.
"""

from functools import cached_property

import numpy as np

from ggm.core.arrays import Floats, Integers
from ggm.core.progress import stage
from ggm.estimate.lasso.path import FINE, N_PENALTIES, ROUGH, SCOUTING, Solver, penalty_grid

# The calibration study "penalty" checks these rules and the margins below against the whole path.
# Up to this many variables, the path is followed to its end in short strides.
SMALL_SIZE = 30
# Above this many, the path is scouted in strides and then searched around its lowest point.
SCOUTED_SIZE = 400
# Variables times edges is the cost of a sweep. Above this, that point is only interpolated.
MOST_WORK = 1e8
_STRIDE = 8
_SHORT_STRIDE = 4
# How far a small graph's edge count may dip, within a short stride, below that at both its ends.
_DIP = 2


class EbicSearch:
    """Searches one matrix's path, from the largest penalty down. What is not tried is NaN."""

    def __init__(self, solver: Solver, sample: Floats, n_samples: float, gamma: float) -> None:
        self._solver, self._sample, self._n_samples = solver, sample, n_samples
        self._size = len(sample)
        self._cost = np.log(n_samples) + 4 * gamma * np.log(self._size)
        # Below this, chance correlations enter, and the edge count starts to grow for good.
        self._noise_level = np.sqrt(self._cost / n_samples)
        # Small problems converge fast, so that a large last change leaves little error.
        self._rough = 3 * ROUGH if self._size <= SMALL_SIZE else ROUGH
        self._losses, self._edges, self._ebic = np.full((3, N_PENALTIES), np.nan)
        self._trusted = np.zeros(N_PENALTIES, bool)
        self.penalties = penalty_grid(solver.largest_penalty)
        self._term = 0.0
        self.interpolated = False

    def best_penalty(self) -> float:
        """Run the search."""
        scouted = self._size > SCOUTED_SIZE
        with stage("Choosing the penalty by EBIC", N_PENALTIES) as advance:
            reached = 0
            for batch in self._first_pass(scouted):
                if scouted and batch[0]:
                    self._scout(reached, int(batch[0]))
                else:
                    self._try(batch, self._rough)
                advance(int(batch[-1]) - reached)
                reached = int(batch[-1])
                if self._size > SMALL_SIZE and self._rest_is_hopeless():
                    break
            if scouted:
                self._search_valley()
            elif len(batch := self._not_ruled_out()):
                self._try(batch, self._rough)
            if len(batch := self._close_calls()) > 1 and not self.interpolated:
                self._try(batch, FINE)
            advance(N_PENALTIES - reached)
        rising = batch[::-1]  # as in qgraph, a tie goes to the smaller penalty
        return float(self.penalties[rising[self._ebic[rising].argmin()]])

    def path(self) -> dict[str, np.ndarray]:
        """The penalties that were tried, smallest first, with their edge counts and EBIC."""
        tried = self._tried()[::-1]
        edges = self._edges[tried].astype(int)
        return {"penalty": self.penalties[tried], "edges": edges, "ebic": self._ebic[tried]}

    def _try(self, positions: Integers, accuracy: float) -> None:
        self._record(positions, *self._solver.trace(self.penalties[positions], accuracy))
        self._trusted[positions] = accuracy < SCOUTING

    def _scout(self, last: int, position: int) -> None:
        """Take a quick look. Where a determinant is dear, the loss is integrated from `last`.

        The objective, loss + penalty term, falls by that term for each unit of -log(penalty).
        """
        before, (term, edges) = self._term, self._solver.scout(self.penalties[position], SCOUTING)
        self._term = term
        if self._size * edges <= MOST_WORK:
            return self._try(np.array([position]), SCOUTING)
        if term > 2 * before:  # a leap cannot be integrated, and leaves K too rough to factorise
            return self._try(np.array([position]), ROUGH)
        fall = (term + before) / 2 * np.log(self.penalties[last] / self.penalties[position])
        self._record(position, self._losses[last] + before - fall - term, edges)

    def _record(self, positions: Integers | int, losses: Floats, edges: Floats | int) -> None:
        self._losses[positions], self._edges[positions] = losses, edges
        self._ebic[positions] = self._n_samples * losses + self._cost * edges

    def _tried(self) -> Integers:
        return (self._edges >= 0).nonzero()[0]

    def _first_pass(self, scouted: bool) -> list[Integers]:
        """Batches of positions, in strides while the penalty is likely to be too large."""
        if self._size <= SMALL_SIZE:
            return [np.append(np.arange(0, N_PENALTIES, _SHORT_STRIDE), N_PENALTIES - 1)]
        chosen = (self.penalties <= 1.8 * self._noise_level) & (not scouted)
        chosen[::_STRIDE] = chosen[-1] = True
        positions = np.flatnonzero(chosen)
        length = 1 if scouted else max(1, 200 // self._size)
        return [positions[start : start + length] for start in range(0, len(positions), length)]

    def _rest_is_hopeless(self) -> bool:
        """Whether all smaller penalties lose, given that edges keep coming as fast as now."""
        tried = self._tried()
        last = tried[-1]
        before = tried[max(0, np.searchsorted(tried, last - 3, "right") - 1)]
        edges = self._edges[last]
        if self.penalties[last] > self._noise_level or edges <= self._edges[before]:
            return False
        rising = np.diff(self._ebic[tried]) > 0
        if self._size * edges > MOST_WORK and rising[-1] and not rising.all():
            return True  # past a valley, where every further step is dear
        # Rates are per unit of -log(penalty). In the long run the loss falls by at most p.
        step = np.log(self.penalties[before] / self.penalties[last])
        ahead = np.log(self.penalties[last] / self.penalties[last + 1 :])
        saturated = max(edges, self._size * min(self._size, self._n_samples) / 4)
        fewest = np.minimum(edges + ahead * (edges - self._edges[before]) / step, saturated)
        fall = (self._losses[before] - self._losses[last]) / step
        fastest = max(fall, min(self._size, 2 * fall + self._size / 4))
        lowest = np.maximum(self._losses[last] - ahead * fastest, self._unpenalised_loss)
        floor = self._n_samples * lowest + self._cost * fewest - self._margin(edges)
        return bool((floor > self._ebic[tried].min()).all())

    @cached_property
    def _unpenalised_loss(self) -> float:
        if self._n_samples <= self._size:
            return -np.inf
        sign, log_determinant = np.linalg.slogdet(self._sample)
        return float(log_determinant + self._size) if sign > 0 else -np.inf

    def _not_ruled_out(self) -> Integers:
        """The skipped penalties that might win, given that the loss rises with the penalty."""
        tried = self._tried()
        skipped = np.flatnonzero(np.isnan(self._edges[: tried[-1]]))
        after = np.searchsorted(tried, skipped)
        above, below = tried[after - 1], tried[after]
        floor = self._n_samples * self._losses[below] - self._margin(self._edges[below])
        if self._size <= SMALL_SIZE:
            floor += self._cost * np.maximum(np.minimum(*self._edges[[above, below]]) - _DIP, 0)
        return skipped[floor <= self._ebic[tried].min()]

    def _search_valley(self) -> None:
        """Fit a parabola to the lowest scouted points, and walk from its bottom."""
        tried = self._tried()
        around = tried[max(0, self._ebic[tried].argmin() - 1) :][:3]
        between = np.arange(around[0], around[-1] + 1)
        parabola = np.polyfit(around, self._ebic[around], len(around) - 1)
        start = between[np.polyval(parabola, between).argmin()]
        self._try(np.array([start]), ROUGH)
        self.interpolated = bool(self._size * self._edges[start] > MOST_WORK)
        if self.interpolated:  # quick looks miss edges, so line them up with the closer one
            self._ebic[~self._trusted] += self._ebic[start] - np.polyval(parabola, start)
        while not self.interpolated and len(batch := self._next_to_best()):
            self._try(batch[:1], ROUGH)

    def _next_to_best(self) -> Integers:
        """Untrusted positions at or beside an EBIC that is within a step's jitter of the best."""
        tried = self._tried()
        growth = np.abs(np.gradient(self._edges[tried], tried))
        lowest = self._ebic[tried] - self._cost * (2 + 2 * np.sqrt(growth))
        near = tried[lowest <= self._ebic[self._trusted].min()]
        near = near[np.argsort(self._ebic[near])]
        beside = np.clip(near[:, None] + [0, 1, -1], 0, N_PENALTIES - 1).ravel()
        return beside[~self._trusted[beside]]

    def _close_calls(self) -> Integers:
        """The penalties whose rough EBIC is too near the best to tell."""
        trusted = np.flatnonzero(self._trusted)
        ebic, margin = self._ebic[trusted], self._margin(self._edges[trusted])
        return trusted[ebic - margin <= (ebic + margin).min()]

    def _margin(self, edges: Floats) -> Floats:
        """How far a rough EBIC may be out: by a few edges, and by a little of the loss."""
        return self._cost * (1.1 + 0.0015 * edges) + 2e-5 * self._n_samples * self._size
