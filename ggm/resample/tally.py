"""Gather bootstrap draws in memory that does not grow as draws times pairs."""

from collections import Counter

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, Integers, blocks
from ggm.core.network import Network
from ggm.network.communities import NO_COMMUNITY
from ggm.resample.draws import Resample
from ggm.resample.refit import Failure

MOST_STORED_VALUES = 2**23
_FEWEST_STORED_PAIRS = 100


def percentile_interval(draws: np.ndarray, tail: float) -> Floats:
    """The `tail` and 1 - `tail` quantiles of each column of `draws`: (2, columns)."""
    interval = np.empty((2, draws.shape[1]))
    for columns in blocks(draws.shape[1], len(draws)):
        # The k-th of N draws has k / (N + 1) of the distribution below it, on average.
        interval[:, columns] = np.quantile(
            draws[:, columns], [tail, 1 - tail], axis=0, method="weibull"
        )
    return interval


class PairTally:
    """Every draw of the strongest pairs, as many as fit in a fixed space; moments of the rest.

    `stored` lists the pairs whose draws are held, edges first and strongest first.
    """

    def __init__(self, network: Network, draws: int) -> None:
        room = max(MOST_STORED_VALUES // draws, _FEWEST_STORED_PAIRS)
        self.stored: Integers = np.lexsort((-np.abs(network.estimate), ~network.kept))[:room].copy()
        self.stores_all = len(self.stored) == len(network.kept)
        self.count = 0
        self._draws = np.empty((draws, len(self.stored)), np.float32)
        self._times_kept = np.zeros(len(network.kept), np.int32)
        self._sum, self._squares = np.zeros((2, len(network.kept)))
        self._lowest = np.full(len(network.kept), np.inf, np.float32)
        self._highest = -self._lowest

    def add(self, resample: Resample) -> None:
        estimate = resample.estimate
        self._draws[self.count] = estimate[self.stored]
        self.count += 1
        self._times_kept += resample.kept
        self._sum += estimate
        if not self.stores_all:
            self._squares += np.square(estimate, dtype=float)
            np.minimum(self._lowest, estimate, out=self._lowest)
            np.maximum(self._highest, estimate, out=self._highest)

    @property
    def draws(self) -> np.ndarray:
        return self._draws[: self.count]

    @property
    def mean(self) -> Floats:
        return self._sum / self.count

    @property
    def inclusion(self) -> Floats:
        return self._times_kept / self.count

    def interval(self, tail: float) -> Floats:
        """Percentiles for stored pairs; else a normal interval, cut to the range of the draws."""
        mean = self.mean
        variance = (self._squares - self.count * mean**2).clip(0) / max(self.count - 1, 1)
        half = -special.ndtri(tail) * np.sqrt(variance)
        interval = np.clip([mean - half, mean + half], self._lowest, self._highest)
        interval[:, self.stored] = percentile_interval(self.draws, tail)
        return interval


class BootstrapTally:
    """What the draws of a bootstrap add up to."""

    def __init__(self, network: Network, community: Integers, n_measures: int, draws: int) -> None:
        self.pairs = PairTally(network, draws)
        self.agreement = np.full((draws, n_measures + 1), np.nan)
        self.times_stayed = np.zeros(len(community), int)
        self.failed_resamples: Counter[str] = Counter()
        self.failed_subsamples: Counter[str] = Counter()
        self._node_draws = np.empty((draws, n_measures, len(community)), np.float32)
        self._community = community
        self._seen = 0

    def add(self, draw: tuple[Resample | Failure, Floats | Failure]) -> None:
        resample, agreement = draw
        if isinstance(resample, Failure):
            self.failed_resamples[resample.reason] += 1
        else:
            self._node_draws[self.pairs.count] = resample.measures
            self.pairs.add(resample)
            self.times_stayed += stayed(self._community, resample.community)
        if isinstance(agreement, Failure):
            self.failed_subsamples[agreement.reason] += 1
        else:
            self.agreement[self._seen] = agreement
        self._seen += 1

    @property
    def node_draws(self) -> np.ndarray:
        """(resamples, measures, nodes)."""
        return self._node_draws[: self.pairs.count]


def stayed(before: Integers, after: Integers) -> np.ndarray:
    """Whether each node is in the community of `after` that succeeds its community in `before`.

    Communities are paired one to one, largest overlap first, so that a merger or a split counts
    against the smaller part. A node with no community stays if it still has none.
    """
    overlaps = Counter(zip(before.tolist(), after.tolist(), strict=True))
    successor = np.full(before.max() + 1, -1)
    successor[NO_COMMUNITY] = NO_COMMUNITY
    taken = {NO_COMMUNITY}
    for (old, new), _ in overlaps.most_common():
        if successor[old] < 0 and new not in taken:
            successor[old] = new
            taken.add(new)
    return successor[before] == after
