"""What polychoric and polyserial correlations share: thresholds, and the search for a maximum."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, Integers

# Stands for infinity: the normal tail beyond it is lost in rounding.
FAR = 9.0
LARGEST_CORRELATION = 0.9995


def density(z: Floats) -> Floats:
    return np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)


@dataclass(frozen=True, eq=False)
class Items:
    """Ordinal columns as cuts of standard normal variables.

    `codes` is (rows, items): the level from 0, or `n_levels` for a blank. `bounds` is
    (items, n_levels + 1) from -FAR to FAR; an item with fewer levels is padded with FAR.
    `bound_influence[item, code, bound]` is how a row with that code moves that bound.
    """

    codes: Integers
    bounds: Floats
    shares: Floats
    bound_influence: Floats

    @property
    def n_levels(self) -> int:
        return int(self.shares.shape[1])

    @property
    def level_means(self) -> Floats:
        """The mean of the latent variable in each level."""
        return -np.diff(density(self.bounds)) / np.maximum(self.shares, 1e-12)

    @property
    def reliability(self) -> Floats:
        """The share of the latent variance that each item keeps."""
        return np.sum(self.shares * self.level_means**2, axis=1)

    def scores(self, item: int) -> Floats:
        """Each row's level mean, standardised, with 0 for a blank."""
        means = self.level_means[item] / np.sqrt(self.reliability[item])
        return np.append(means, 0.0)[self.codes[:, item]]


def cut_items(columns: Floats, levels: list[Floats]) -> Items:
    """Thresholds are normal quantiles of each item's cumulative shares, on all of its rows."""
    n_levels = max(map(len, levels))
    codes = np.column_stack(
        [np.searchsorted(*pair).astype(np.int8) for pair in zip(levels, columns.T, strict=True)]
    )
    codes[np.isnan(columns)] = n_levels
    counts = np.array([np.bincount(item, minlength=n_levels + 1)[:-1] for item in codes.T])
    observed = counts.sum(axis=1, keepdims=True)
    below = np.pad(np.cumsum(counts, axis=1), ((0, 0), (1, 0))) / observed
    bounds = np.clip(special.ndtri(below), -FAR, FAR)
    is_below = np.arange(n_levels)[:, None] < np.arange(n_levels + 1)
    slope = np.where(np.abs(bounds) < FAR, len(codes) / observed / density(bounds), 0.0)
    moves = (is_below - below[:, None, :]) * slope[:, None, :]
    return Items(codes, bounds, counts / observed, np.pad(moves, ((0, 0), (0, 1), (0, 0))))


def maximise(
    derivatives: Callable[[Floats, Integers], tuple[Floats, Floats]], start: Floats
) -> Floats:
    """Maximise many one-parameter likelihoods at once: Newton steps, kept inside a bracket.

    `derivatives(correlations, which)` gives the slopes and minus the curvatures of those asked for.
    """
    current = np.clip(start, -0.9, 0.9)
    low, high = np.full((2, len(start)), [[-LARGEST_CORRELATION], [LARGEST_CORRELATION]])
    which = np.arange(len(start))
    for _ in range(100):
        here = current[which]
        slope, information = derivatives(here, which)
        low[which] = np.where(slope > 0, here, low[which])
        high[which] = np.where(slope > 0, high[which], here)
        newton = here + slope / np.maximum(information, 1e-12)
        inside = (newton >= low[which]) & (newton <= high[which])
        current[which] = np.where(inside, newton, (low[which] + high[which]) / 2)
        which = which[np.abs(current[which] - here) > 1e-7]
        if not len(which):
            break
    return current
