"""The lasso penalty with the lowest extended BIC (Foygel and Drton 2010), on qgraph's path.

EBIC = n·loss + cost·edges, where loss = tr(SK) - log det K and cost = log n + 4γ·log p.
Nearly all of a path's time goes to penalties that cannot win, so those are left out.
docs/estimators.md states the rules.
"""

from functools import cached_property

import numpy as np

from ggm.arrays import Floats, Integers
from ggm.estimate.lasso.path import FINE, N_PENALTIES, ROUGH, Solver, penalty_grid
from ggm.progress import stage

# Up to this many variables, a penalty is left out only if it provably loses.
_PROVEN_SIZE = 30
# Above this many, the path is tried at intervals, which are then halved around the best.
_COARSE_SIZE = 400
_STRIDE = 8


class EbicSearch:
    """Searches one matrix's path, from the largest penalty down. What is not tried is NaN."""

    def __init__(self, solver: Solver, sample: Floats, n_samples: float, gamma: float) -> None:
        self._solver, self._sample, self._n_samples = solver, sample, n_samples
        self._size = len(sample)
        self._cost = np.log(n_samples) + 4 * gamma * np.log(self._size)
        self.penalties = penalty_grid(solver.largest_penalty)
        self.losses, self.edges = np.full((2, N_PENALTIES), np.nan)
        # Below this, chance correlations start to enter, and the edge count to grow for good.
        self._noise_level = np.sqrt(self._cost / n_samples)

    @property
    def ebic(self) -> Floats:
        return self._n_samples * self.losses + self._cost * self.edges

    def run(self) -> int:
        """The position of the best penalty."""
        with stage("Choosing the penalty by EBIC", N_PENALTIES) as advance:
            reached = 0
            for batch in self._batches():
                self._try(batch, ROUGH)
                advance(int(batch[-1]) - reached)
                reached = int(batch[-1])
                if self._size > _PROVEN_SIZE and self._rest_is_hopeless():
                    break
            while len(batch := self._open_gaps()):
                self._try(batch, ROUGH)
            if len(batch := self._close_calls()) > 1:
                self._try(batch, FINE)
            advance(N_PENALTIES - reached)
        # As in qgraph, a tie goes to the smaller penalty.
        return int(batch[::-1][self.ebic[batch][::-1].argmin()])

    def path(self) -> dict[str, np.ndarray]:
        """The penalties that were tried, smallest first, with their edge counts and EBIC."""
        tried = self._tried()[::-1]
        edges = self.edges[tried].astype(int)
        return {"penalty": self.penalties[tried], "edges": edges, "ebic": self.ebic[tried]}

    def _try(self, positions: Integers, accuracy: float) -> None:
        found = self._solver.trace(self.penalties[positions], accuracy)
        self.losses[positions], self.edges[positions] = found

    def _tried(self) -> Integers:
        return np.flatnonzero(self.edges >= 0)

    def _batches(self) -> list[Integers]:
        """The first pass: long strides while the penalty is likely to be too large."""
        positions = np.arange(N_PENALTIES)
        likely = (self.penalties <= 1.5 * self._noise_level) & (self._size <= _COARSE_SIZE)
        chosen = positions[likely | (positions % _STRIDE == 0) | (positions == N_PENALTIES - 1)]
        length = N_PENALTIES if self._size <= _PROVEN_SIZE else max(1, 200 // self._size)
        return [chosen[start : start + length] for start in range(0, len(chosen), length)]

    def _rest_is_hopeless(self) -> bool:
        """Whether every smaller penalty loses, if edges keep coming and the fit improves at most."""
        tried = self._tried()
        last = tried[-1]
        before = tried[max(0, np.searchsorted(tried, last - 3, "right") - 1)]
        edges, step = self.edges[last], np.log(self.penalties[before] / self.penalties[last])
        if self.penalties[last] > self._noise_level or edges <= self.edges[before]:
            return False
        ahead = np.log(self.penalties[last] / self.penalties[last + 1 :])
        saturated = max(edges, self._size * min(self._size, self._n_samples) / 4)
        fewest = np.minimum(edges + ahead * (edges - self.edges[before]) / step, saturated)
        rate = (self.losses[before] - self.losses[last]) / step
        fastest = max(rate, min(self._size, 2 * rate + self._size / 4))
        lowest = np.maximum(self.losses[last] - ahead * fastest, self._lowest_loss)
        floor = self._n_samples * lowest + self._cost * (fewest - self._miscount(edges))
        return bool((floor > self.ebic[tried].min()).all())

    @cached_property
    def _lowest_loss(self) -> float:
        """The loss with no penalty."""
        if self._n_samples <= self._size:
            return -np.inf
        sign, log_determinant = np.linalg.slogdet(self._sample)
        return float(log_determinant + self._size) if sign > 0 else -np.inf

    def _open_gaps(self) -> Integers:
        """Penalties that were stepped over and might yet win."""
        tried = self._tried()
        ebic = self.ebic[tried]
        if self._size <= _COARSE_SIZE:
            # The loss can only rise with the penalty, so the next one tried bounds it from below.
            skipped = np.flatnonzero(np.isnan(self.edges[: tried[-1]]))
            below = tried[np.searchsorted(tried, skipped)]
            floor = self._n_samples * self.losses[below]
            return skipped[floor <= ebic.min() + self._margin(self.edges[below])]
        jitter = self._cost * (3 + 2 * np.sqrt(np.abs(np.diff(self.edges[tried]))))
        floor = np.where(np.diff(tried) > 1, np.minimum(ebic[:-1], ebic[1:]) - jitter, np.inf)
        gap = np.argsort(floor)[:1]
        gap = gap[floor[gap] <= ebic.min()]
        return (tried[gap] + tried[gap + 1]) // 2

    def _close_calls(self) -> Integers:
        """The penalties whose rough EBIC is too near the best to tell."""
        tried = self._tried()
        ebic, margin = self.ebic[tried], self._margin(self.edges[tried])
        return tried[ebic - margin <= (ebic + margin).min()]

    def _margin(self, edges: Floats) -> Floats:
        """How far a rough EBIC may be out."""
        return self._cost * self._miscount(edges) + 2e-5 * self._n_samples * self._size

    @staticmethod
    def _miscount(edges: Floats) -> Floats:
        return 1 + 0.002 * edges
