"""Each variable's residual given its controls, and the partial correlations between them.

Controls also say how far a row or a cluster pulls their regressions towards itself. Its residuals
are then too small: leaving it out would make each 1 / (1 - leverage) times as large.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ggm.core.arrays import Floats, Integers, blocks, to_pairs
from ggm.core.wording import Phrase
from ggm.estimate.correlation.base import Correlation, scores_of, squared_distances
from ggm.estimate.precision import partial_correlations
from ggm.inference.dependence import Dependence

HIGHEST_LEVERAGE = 0.98


@dataclass(frozen=True, eq=False)
class Controls(ABC):
    """Column i of `weights`, which may be sparse, is non-zero for i and its unpenalised controls.

    `estimate` has each pair's partial correlation and `residual_correlation` that of the two
    residuals. `evidence` is the correlation that is tested against zero. A pair's test loses
    `lost_df[i] + lost_df[j]` degrees of freedom, and its variance is `overdispersion` times what
    theory gives.
    """

    # How a methods section says what was estimated.
    subject: ClassVar[Phrase]

    correlation: Correlation
    weights: Any
    estimate: Floats
    evidence: Floats
    residual_correlation: Floats
    lost_df: Floats
    overdispersion: float = 1.0

    @classmethod
    @abstractmethod
    def of(cls, correlation: Correlation, dependence: Dependence, heavy_tails: bool) -> "Controls":
        """Fit every variable's regression."""

    @abstractmethod
    def distances(self, totals: Floats | None = None) -> Floats:
        """The squared distance from the centre of each row, or of the clusters' `totals`."""

    @abstractmethod
    def series(self, scores: Floats) -> tuple[Floats, Floats]:
        """The residuals of rows that follow each other, and the series that show how they do."""

    @property
    def projection(self) -> Any:
        """`scores @ projection` are the residuals, with variance 1."""
        return self.weights

    def row_leverage(self) -> Floats:
        distances, regressors = self.distances(), self._n_regressors()
        leverage = 1 / len(distances) + distances * regressors / distances.sum()
        return np.minimum(leverage, HIGHEST_LEVERAGE)

    def cluster_leverage(self, totals: Floats, sizes: Integers) -> Floats:
        """The leverage of each cluster's mean, which is where its rows' shared error lies."""
        n_rows, distances = sizes.sum(), self.distances(totals)
        return np.minimum((sizes + distances / sizes) / n_rows, HIGHEST_LEVERAGE)

    def _n_regressors(self) -> float:
        """The mean of the rows' distances."""
        return len(self.lost_df)

    def leverage_weights(self, leverage: Floats, residuals: Floats, of_rows: Floats) -> Floats:
        """Weights that make the sum of squared scores unbiased, if rows differ only in their scale.

        The degrees of freedom already make up for the mean leverage of a row.
        """
        # A left-out residual also holds the other rows' errors, which `passed_on` takes out again.
        # A row whose leverage comes from a few wild cells passes little on to the other variables.
        breadth = np.concatenate([_breadth(residuals[rows]) for rows in _batches(residuals)])
        passed_on = np.average(leverage, weights=leverage * breadth)
        return (1 - of_rows.mean()) * (1 - passed_on) / (1 - leverage) ** 2

    def discounted(self, residuals: Floats, leverage: Floats) -> Floats:
        """Standardised residuals, which may be overwritten, as they are to be weighted."""
        # A row's leverage h counts every variable, but a pair's two shares a and b of it are no
        # controls. So its weight should fall as 1 / (1 - h + a + b)². (1 - h + 2a)(1 - h + 2b) is
        # never larger than that square, and has one factor for each variable.
        for rows in _batches(residuals):
            shares = residuals[rows] ** 2 * (self._own_share() / len(residuals))
            residuals[rows] /= np.sqrt(1 + shares * (2 / (1 - leverage[rows, None])))
        return residuals

    def _own_share(self) -> float:
        """How much of a variable's own squared residual its row's leverage counts."""
        return 1.0


class AllOthers(Controls):
    """Each variable is regressed on every other one, so leverage is known exactly."""

    subject = Phrase("subject/unpenalised")

    @classmethod
    def of(cls, correlation: Correlation, dependence: Dependence, heavy_tails: bool) -> Controls:
        inverse = correlation.inverse
        estimate = to_pairs(partial_correlations(inverse))
        lost_df = np.full(len(inverse), len(inverse) / 2)
        weights = inverse / np.sqrt(inverse.diagonal())
        return cls(correlation, weights, estimate, estimate, -estimate, lost_df)

    def distances(self, totals: Floats | None = None) -> Floats:
        if totals is None:
            return self.correlation.distances
        scores = scores_of(self.correlation)
        return squared_distances(totals, np.linalg.inv(scores.T @ scores / len(scores)))

    def series(self, scores: Floats) -> tuple[Floats, Floats]:
        # Regression on persistent series fits their slow swings and hides them from the residuals,
        # so the coefficients come from the changes between rows.
        changes = np.diff(scores, axis=0)
        gram = changes.T @ changes / len(changes)
        residuals = scores @ np.linalg.inv(gram + 1e-9 * np.eye(len(gram)))
        return residuals, residuals


def _breadth(rows: Floats) -> Floats:
    """Over about how many variables each row's length is spread."""
    sizes = np.abs(rows) + 1e-100
    return sizes.sum(axis=1) ** 2 / np.einsum("ij,ij->i", sizes, sizes)


def _batches(rows: Floats) -> Iterator[slice]:
    return blocks(len(rows), rows.shape[1], 2**15)
