"""The correlation of a continuous column with the normal variable behind an ordinal item.

The two-step likelihood estimate of Olsson, Drasgow and Dorans (1982).
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, Integers
from ggm.estimate.correlation.latent import Items, density, maximise


def fit_polyserials(
    items: Items, item: int, scores: Floats, present: Floats, start: Floats
) -> tuple[Floats, Floats]:
    """One item's correlation with each column of `scores`, and each row's influence on them."""
    codes = items.codes[:, item]
    level = np.minimum(codes, items.n_levels - 1)
    both = present * (codes < items.n_levels)[:, None]
    limits = np.stack([items.bounds[item, level], items.bounds[item, level + 1]])[:, :, None]
    likelihood = _Likelihood(scores, both / both.sum(axis=0), limits)
    correlations = maximise(likelihood.derivatives, start)

    score, curvature, (lower, upper) = likelihood.rows(correlations, np.arange(len(start)))
    weighted = score * likelihood.weights
    marks = np.eye(items.n_levels + 1)
    by_bounds = marks[level + 1].T @ (weighted * upper) - marks[level].T @ (weighted * lower)
    by_location = weighted * correlations * (upper - lower)
    own_rows = present / present.mean(axis=0)
    moves = (
        weighted * len(codes)
        - items.bound_influence[item, codes] @ by_bounds
        - by_location.sum(axis=0) * scores * own_rows
        - np.sum(by_location * scores, axis=0) * (scores**2 - 1) / 2 * own_rows
    )
    information = np.maximum(np.sum(curvature * likelihood.weights, axis=0), 1e-6)
    return correlations, moves / information


@dataclass(frozen=True, eq=False)
class _Likelihood:
    """The item's level given each column. `limits` is (lower and upper bound, rows, 1)."""

    scores: Floats
    weights: Floats
    limits: Floats

    def derivatives(self, correlation: Floats, which: Integers) -> tuple[Floats, Floats]:
        score, curvature, _ = self.rows(correlation, which)
        weights = self.weights[:, which]
        return np.sum(score * weights, axis=0), np.sum(curvature * weights, axis=0)

    def rows(self, r: Floats, which: Integers) -> tuple[Floats, Floats, Floats]:
        """Each row's score, minus its curvature, and the size of its score for either limit."""
        z, rest = self.scores[:, which], 1 - r**2
        ends = (self.limits - r * z) / np.sqrt(rest)
        # Work in the nearer tail, where a small probability keeps its digits.
        side = np.where(ends[0] + ends[1] > 0, -1.0, 1.0)
        tails = special.ndtr(side * ends)
        hazard = density(ends) / np.maximum(side * (tails[1] - tails[0]), 1e-300)
        speed = (r * self.limits - z) / rest**1.5
        acceleration = self.limits / rest**1.5 + 3 * r * speed / rest
        score = np.diff(hazard * speed, axis=0)[0]
        bend = np.diff(hazard * (acceleration - ends * speed**2), axis=0)[0]
        return score, score**2 - bend, hazard / np.sqrt(rest)
