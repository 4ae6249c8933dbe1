"""Two blocks of variables with their controls removed, in all rows or in some."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ggm.arrays import Floats, Integers, blocks
from ggm.estimate.correlation.base import Correlation, Products

# A variance below this, on the correlation scale, is rounding error.
NO_VARIANCE = 1e-11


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
        """The rows that are left once the controls have taken one each."""
        return self.correlation.n_samples - len(self.given)

    @property
    def scores(self) -> Floats:
        """The rows on the scale of the correlations. Matrix input has none."""
        assert self.correlation.scores is not None
        return self.correlation.scores

    @cached_property
    def sample(self) -> Sample:
        """The blocks in all rows."""
        if self._is_wide(self.correlation.n_samples):
            return self.sample_of(np.arange(int(self.correlation.n_samples)))
        return self._controlled(_root(self.correlation.matrix))

    def names(self, positions: list[int]) -> list[str]:
        return [self.correlation.table.variables[position] for position in positions]

    def sample_of(self, rows: Integers) -> Sample:
        """The blocks as `rows` alone would show them."""
        influence = self.correlation.influence
        if isinstance(influence, Products):
            centred = influence.scores[rows]
            centred -= centred.mean(axis=0)
            centred /= np.sqrt(len(rows))
            return self._controlled(
                centred if self._is_wide(len(rows)) else _root(centred.T @ centred)
            )
        return self._controlled(_root(self._contributed(rows) / len(rows)))

    def products(self, rows: Integers, left: Floats, right: Floats) -> Floats:
        """The sums over `rows` of the products of variates with these weights on all variables."""
        influence = self.correlation.influence
        if isinstance(influence, Products):
            scores = influence.scores[rows]
            return (scores @ left).T @ (scores @ right)
        return left.T @ self._contributed(rows) @ right

    def pooled_products(
        self, rows: Integers, pools: Integers, left: Floats, right: Floats
    ) -> Floats:
        """`products` for each pool of the rows: (pools, columns of left, columns of right)."""
        order, sizes = np.argsort(pools, kind="stable"), np.bincount(pools)
        influence = self.correlation.influence
        assert influence is not None
        sums = np.zeros((len(sizes), left.shape[1], right.shape[1]))
        if isinstance(influence, Products):
            starts = sizes.cumsum() - sizes
            for size in np.unique(sizes):
                chosen = np.flatnonzero(sizes == size)
                scores = influence.scores[rows[order[starts[chosen, None] + np.arange(size)]]]
                sums[chosen] = (scores @ left).transpose(0, 2, 1) @ (scores @ right)
            return sums
        for part in blocks(len(rows), self.correlation.matrix.size):
            chosen, starts = np.unique(pools[order[part]], return_index=True)
            contributions = np.add.reduceat(influence.contributions(rows[order[part]]), starts)
            sums[chosen] += left.T @ contributions @ right
        return sums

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

    def _contributed(self, rows: Integers) -> Floats:
        # Scores with their blanks filled in would carry one block into the other; these do not.
        matrix, influence = self.correlation.matrix, self.correlation.influence
        assert influence is not None
        n_rows = len(self.scores)
        if 2 * len(rows) > n_rows:
            return n_rows * matrix - self._contributed(np.setdiff1d(np.arange(n_rows), rows))
        total = np.zeros_like(matrix)
        for part in blocks(len(rows), matrix.size):
            total += influence.contributions(rows[part]).sum(axis=0)
        return total

    def _is_wide(self, n_rows: float) -> bool:
        complete = isinstance(self.correlation.influence, Products)
        return complete and n_rows <= len(self.correlation.matrix)

    def _controlled(self, root: Floats) -> Sample:
        both, controls = root[:, self.x + self.y], root[:, self.given]
        slopes, residuals = np.zeros((0, both.shape[1])), both
        if self.given:
            # Controls that repeat one another do no harm: only their span matters.
            slopes = np.linalg.pinv(controls, rcond=np.sqrt(NO_VARIANCE)) @ both
            residuals = both - controls @ slopes
        spread = lengths(residuals)
        residuals /= spread
        return Sample(residuals[:, : len(self.x)], residuals[:, len(self.x) :], slopes, spread)


def lengths(columns: Floats) -> Floats:
    """Each column's length; infinite for an empty one, so that dividing leaves it at zero."""
    squares = np.einsum("ij,ij->j", columns, columns)
    return np.sqrt(np.where(squares > NO_VARIANCE, squares, np.inf))


def unit_columns(columns: Floats) -> Floats:
    return columns / lengths(columns)


def _root(matrix: Floats) -> Floats:
    """F with FᵀF = `matrix`, which may be singular."""
    try:
        return np.linalg.cholesky(matrix).T.astype(float, copy=False)
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(matrix)
        kept = values > NO_VARIANCE
        return (vectors[:, kept] * np.sqrt(values[kept])).T
