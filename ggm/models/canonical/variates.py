"""The canonical variates that a test looks at."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ggm.core.arrays import Floats, Integers, product_blocks
from ggm.estimate.correlation.base import squared_distances
from ggm.inference.variance.blank_bias import both_estimates
from ggm.models.canonical.blocks import Sample, Weights, root
from ggm.models.canonical.contributions import take
from ggm.models.canonical.problem import Problem
from ggm.models.canonical.ridge import ridge_weights
from ggm.models.canonical.validation import train

_REWEIGHTINGS = 3
_NUDGE = 1e-9
# Even a perfect correlation must have a finite test statistic.
ALMOST_ONE = 1 - 1e-14


@dataclass(frozen=True, eq=False)
class Variates:
    """A classical CCA in `sample`, with the larger block's unpaired variates at the end.

    Component k and all later ones are absent if the variates from k on are uncorrelated across
    the blocks. `rows` are those behind the sample; matrix input has none.
    """

    problem: Problem
    rows: Integers
    sample: Sample
    weights: Weights

    @property
    def shape(self) -> tuple[int, int]:
        return self.weights.x.shape[1], self.weights.y.shape[1]

    @property
    def n_free(self) -> float:
        blocks = self.problem.blocks
        share = len(self.rows) / len(blocks.scores) if len(self.rows) else 1.0
        return share * blocks.correlation.n_samples - self.sample.lost_df

    @cached_property
    def cross_correlations(self) -> Floats:
        """The correlation of every x variate with every y variate."""
        cross = (self.sample.x @ self.weights.x).T @ (self.sample.y @ self.weights.y)
        return np.clip(cross, -ALMOST_ONE, ALMOST_ONE)

    @property
    def correlations(self) -> Floats:
        return self.cross_correlations.diagonal()

    def beyond_bias(self, k: int) -> float:
        """The part of the link from component k on that pairwise deletion cannot have made.

        The bias is known only roughly, so its size is taken off whichever way it points.
        """
        if not self.problem.plan.biased:
            return 1.0
        size, bias = (
            np.linalg.norm(part[k:, k:]) for part in (self.cross_correlations, self._bias)
        )
        return float(1 - bias / size) if size > bias else 0.0

    @cached_property
    def _bias(self) -> Floats:
        pairwise, by_em, shares = both_estimates(self.problem.blocks.correlation, self.rows)
        return self.wide.x.T @ ((pairwise - by_em) / np.outer(shares, shares)) @ self.wide.y

    @cached_property
    def wide(self) -> Weights:
        """The weights on all variables."""
        return self.problem.blocks.on_all_variables(self.sample, self.weights)

    @cached_property
    def scores(self) -> tuple[Floats, Floats]:
        """Both blocks' variates in each row, centred."""
        u, v = np.hsplit(self.side_by_side, [self.shape[0]])
        return u, v

    @cached_property
    def side_by_side(self) -> Floats:
        """The same in one matrix."""
        both = take(self.problem.blocks.scores, self.rows) @ np.hstack([self.wide.x, self.wide.y])
        both -= both.mean(axis=0)
        return both

    @cached_property
    def controls(self) -> Floats:
        """An orthonormal basis, over the rows, of a constant and the controls."""
        blocks = self.problem.blocks
        controls = blocks.scores[:, blocks.given][self.rows]
        return np.linalg.qr(np.column_stack([np.ones(len(self.rows)), controls]))[0]


def all_variates(problem: Problem) -> Variates:
    """Every variate of both blocks, in all rows."""
    rows = np.arange(len(problem.blocks.scores) if problem.has_rows else 0)
    return Variates(problem, rows, problem.blocks.sample, _canonical(problem.blocks.sample))


def held_out_variates(problem: Problem) -> Iterator[Variates]:
    """Fit a penalised model to half of the rows; yield its first 1, 2, ... pairs in the other half.

    If the blocks share fewer than k components, then so do any k variates of each. The last
    component of the k-th CCA therefore tests the k-th pair. It stops when the rows run out.
    """
    rng = np.random.default_rng(problem.settings.seed)
    halves = list(problem.units.splits(np.arange(len(problem.blocks.scores)), 2, rng))
    for training, rows in halves[:1]:
        trained, weights = train(problem, training, rng)
        sample = problem.blocks.sample_of(rows)
        # Each half has its own standard deviations, which are infinite for a constant column.
        rescale = np.where(np.isinf(sample.spread), 0.0, sample.spread) / trained.spread
        x, y = np.split(rescale[:, None] * np.vstack([weights.x, weights.y]), [len(weights.x)])
        for size in range(1, problem.n_components + 1):
            inner = _canonical(replace(sample, x=sample.x @ x[:, :size], y=sample.y @ y[:, :size]))
            pairs = Weights(x[:, :size] @ inner.x, y[:, :size] @ inner.y)
            variates = Variates(problem, rows, sample, pairs)
            if variates.n_free < 2 * size + 2:
                return
            yield variates


def steadied(variates: Variates) -> Variates:
    """The same variates, turned into the order that they have when far-out rows count for less."""
    rows = variates.side_by_side
    scatter, nudge = rows.T @ rows / len(rows), _NUDGE * np.eye(rows.shape[1])
    for _ in range(_REWEIGHTINGS):
        distances = squared_distances(rows, np.linalg.inv(scatter + nudge))
        shrinkage = np.maximum(distances / np.median(distances).clip(_NUDGE), 1) ** -0.5
        parts = (rows[part] * shrinkage[part, None] for part in product_blocks(*rows.shape))
        scatter = sum((part.T @ part for part in parts), np.zeros_like(scatter)) / len(rows)
    x, y = np.hsplit(root(scatter), [variates.shape[0]])
    inner = _canonical(replace(variates.sample, x=x, y=y))
    # Orthogonalising from the last variate keeps the span of the variates from each one on.
    x_turn, y_turn = (np.linalg.qr(block[:, ::-1])[0][:, ::-1] for block in (inner.x, inner.y))
    return replace(
        variates, weights=Weights(variates.weights.x @ x_turn, variates.weights.y @ y_turn)
    )


def _canonical(sample: Sample) -> Weights:
    n_x, n_y = sample.x.shape[1], sample.y.shape[1]
    weights = ridge_weights(sample, np.zeros(1), max(n_x, n_y))[0]
    return Weights(weights.x[:, :n_x], weights.y[:, :n_y])
