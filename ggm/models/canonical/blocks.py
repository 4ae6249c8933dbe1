"""Two blocks of variables with their controls removed, in all rows or in some."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from ggm.core.arrays import Floats, Integers
from ggm.estimate.correlation.base import Correlation, Products, scores_of
from ggm.estimate.steps import NO_VARIANCE, Rows, residualise
from ggm.models.canonical.contributions import take, total


@dataclass(frozen=True, eq=False)
class Weights:
    """One column per component, for the standardised variables of each block."""

    x: Floats
    y: Floats


@dataclass(frozen=True, eq=False)
class Sample:
    """The blocks as matrices whose inner products are their correlations given the controls.

    They have no more rows than the data have rows or variables, so tall and wide data both come
    out small. `slopes` on the controls and the residual `spread` list x and then y.
    """

    x: Floats
    y: Floats
    slopes: Floats
    spread: Floats
    lost_df: int = 0

    def correlations(self, weights: Weights) -> Floats:
        """The correlation of each pair of variates."""
        products = unit_columns(self.x @ weights.x) * unit_columns(self.y @ weights.y)
        return np.clip(products.sum(axis=0), -1.0, 1.0)

    def unit_variance(self, weights: Weights) -> Weights:
        """The same variates, scaled to variance 1."""
        return Weights(
            weights.x / lengths(self.x @ weights.x), weights.y / lengths(self.y @ weights.y)
        )

    def with_fixed_signs(self, weights: Weights) -> Weights:
        """Make each component's largest x loading positive, and then its correlation."""
        loadings = self.x.T @ (self.x @ weights.x)
        largest = loadings[np.abs(loadings).argmax(axis=0), np.arange(loadings.shape[1])]
        x_signs = np.where(largest < 0, -1.0, 1.0)
        y_signs = np.where(self.correlations(weights) < 0, -x_signs, x_signs)
        return Weights(weights.x * x_signs + 0.0, weights.y * y_signs + 0.0)  # no -0.0


@dataclass(frozen=True, eq=False)
class Blocks:
    """The positions of both blocks and of the controls in a correlation matrix."""

    correlation: Correlation
    x: list[int]
    y: list[int]
    given: list[int]

    @property
    def n_free(self) -> float:
        """The rows that are left once every step, and each control, has taken its share."""
        return self.correlation.n_samples - self.sample.lost_df

    @property
    def scores(self) -> Floats:
        """The rows on the scale of the correlations. Matrix input has none."""
        return scores_of(self.correlation)

    @property
    def complete(self) -> bool:
        """Whether the correlations are plain mean products of `scores`."""
        return isinstance(self.correlation.influence, Products)

    @cached_property
    def sample(self) -> Sample:
        """The blocks in all rows."""
        if self._is_wide(self.correlation.n_samples):
            return self.sample_of(np.arange(int(self.correlation.n_samples)))
        return self._controlled(root(self.correlation.matrix))

    def names(self, positions: list[int]) -> list[str]:
        return [self.correlation.table.variables[position] for position in positions]

    def sample_of(self, rows: Integers) -> Sample:
        """The blocks as `rows` alone would show them."""
        if self._is_wide(len(rows)):
            scores = take(self.scores, rows)
            return self._controlled((scores - scores.mean(axis=0)) / np.sqrt(len(rows)))
        matrix = total(self.correlation, rows) / len(rows)
        if self.complete:
            mean = np.bincount(rows, minlength=len(self.scores)) / len(rows) @ self.scores
            matrix -= np.outer(mean, mean)
        return self._controlled(root(matrix))

    def products(self, rows: Integers, weights: Floats) -> Floats:
        """The sums over `rows` of the products of variates with `weights` on all variables."""
        if self._is_wide(len(rows)):
            variates = take(self.scores, rows) @ weights
            return variates.T @ variates
        return weights.T @ total(self.correlation, rows) @ weights

    def on_all_variables(self, sample: Sample, weights: Weights) -> Weights:
        """Weights for every variable of the matrix, which also subtract the controls."""

        def widen(block: Floats, positions: list[int], part: slice) -> Floats:
            wide = np.zeros((len(self.correlation.matrix), block.shape[1]))
            wide[positions] = block / sample.spread[part, None]
            wide[self.given] = -sample.slopes[:, part] @ wide[positions]
            return wide

        n_x = len(self.x)
        return Weights(
            widen(weights.x, self.x, slice(n_x)), widen(weights.y, self.y, slice(n_x, None))
        )

    def _is_wide(self, n_rows: float) -> bool:
        return self.complete and n_rows <= len(self.correlation.matrix)

    def _controlled(self, columns: Floats) -> Sample:
        both = Rows(columns[:, self.x + self.y], self.correlation.lost_df)
        residuals, slopes = residualise(both, columns[:, self.given])
        spread = lengths(residuals.values)
        x, y = np.hsplit(residuals.values / spread, [len(self.x)])
        return Sample(x, y, slopes, spread, residuals.lost_df)


def lengths(columns: Floats) -> Floats:
    """Each column's length; infinite for an empty one, so that dividing leaves it at zero."""
    squares = np.einsum("ij,ij->j", columns, columns)
    return np.sqrt(np.where(squares > NO_VARIANCE, squares, np.inf))


def unit_columns(columns: Floats) -> Floats:
    return columns / lengths(columns)


def root(matrix: Floats) -> Floats:
    """F with FᵀF = `matrix`, which may be singular."""
    factor, failed = lapack.dpotrf(matrix.T)
    if not failed:
        return factor
    values, vectors = np.linalg.eigh(matrix)
    kept = values > NO_VARIANCE
    return (vectors[:, kept] * np.sqrt(values[kept])).T
