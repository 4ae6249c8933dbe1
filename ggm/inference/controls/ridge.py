"""Regressions with a few free controls, and a ridge penalty on every other variable.

One matrix serves them all. For a correlation matrix S and a penalty δ, let D = S (I + S / δ)⁻¹.
For any set U of free variables, D[U, U]⁻¹ - I / δ is their precision matrix given the penalised
rest. It tends to S[U, U]⁻¹ as δ grows, and to S⁻¹[U, U], with everything controlled, as δ falls.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from ggm.core.arrays import Floats, Integers, blocks

LARGEST = 1 - 1e-9
# Copies of a column can meet among a pair's controls.
_JITTER = 1e-11


@dataclass(frozen=True, eq=False)
class Ridge:
    """D is `root.T @ root`, and S is the same of `inner @ root`."""

    root: Floats
    inner: Floats
    penalty: float

    @classmethod
    def of(cls, matrix: Floats, penalty: float) -> "Ridge":
        # A root with as many rows as the matrix has rank is quick for a wide table.
        factor, order, rank, _ = lapack.dpstrf(matrix.T, tol=1e-10, lower=True)
        root = np.tril(factor[:, :rank])[np.argsort(order)].T
        inner = np.linalg.cholesky(np.eye(rank) + root @ root.T / penalty)
        return cls(blas.dtrsm(1.0, inner, root, lower=True), inner, penalty)

    def damped(self) -> Floats:
        """D."""
        return self.root.T @ self.root

    @property
    def n_fitted(self) -> float:
        """How many free variables the penalised ones amount to."""
        return float(np.einsum("ij,ij->", self.root, self.root)) / self.penalty

    def lost_rows(self, damped: Floats, n_rows: float) -> float:
        """What the penalised variables cost a test, by Satterthwaite's approximation."""
        fitted = min(self.n_fitted, n_rows - 1)
        squares = min(np.vdot(damped, damped) / self.penalty**2, fitted)
        return float(n_rows - (n_rows - fitted) ** 2 / (n_rows - 2 * fitted + squares))

    def distances(self, rows: Floats) -> Floats:
        """xᵀ (S + δI)⁻¹ x for each row x."""
        along = np.sum((rows @ self.root.T) ** 2, axis=1) / self.penalty
        return (np.einsum("ij,ij->i", rows, rows) - along) / self.penalty

    def projection(self, weights: Any) -> Floats:
        """The weights of all variables in the residuals, from those of the free ones."""
        projection = self.root.T @ (self.root @ weights / -self.penalty)
        rows, columns = weights.nonzero()
        projection[rows, columns] += weights[rows, columns]
        return projection

    def residual_root(self, weights: Any) -> Floats:
        """Columns whose products are the covariances of those residuals."""
        return np.asarray(blas.dtrsm(1.0, self.inner, self.root @ weights, lower=True, trans_a=1))

    def between_residuals(self, weights: Any) -> Floats:
        """What `given` makes of the 2 x 2 matrix of each two residuals, with variance 1 in D."""
        residuals = self.root @ weights
        products = residuals.T @ residuals
        shares = np.minimum(1 / (self.penalty * weights.diagonal() ** 2), 1 - 1e-12)
        for block in blocks(len(shares), len(shares), 2**16):
            kept = 1 - products[block] ** 2
            products[block] /= np.sqrt((1 - kept * shares[block, None]) * (1 - kept * shares))
        return np.clip(products, -LARGEST, LARGEST, out=products)

    def given(
        self, damped: Floats, first: Integers, second: Integers, controls: Integers
    ) -> Floats:
        """Each pair's partial correlation, with its row of `controls` free."""
        corners = np.empty((len(first), 2, 2))
        for rows, _, parts in parts_of(damped, np.c_[first, second], controls):
            # With the pair last, the factor ends in that of its covariance given the controls.
            corners[rows] = np.linalg.cholesky(parts[:, ::-1, ::-1])[:, -2:, -2:]
        top, across, bottom = corners[:, 0, 0], corners[:, 1, 0], corners[:, 1, 1]
        slope = across / top
        own = np.array([1 / top**2 + (slope / bottom) ** 2, 1 / bottom**2]) - 1 / self.penalty
        scale = np.sqrt(np.maximum(own, 1e-150).prod(axis=0))
        return np.clip(slope / bottom**2 / scale, -LARGEST, LARGEST)


def parts_of(
    matrix: Floats, leading: Integers, controls: Integers
) -> Iterator[tuple[Integers, Integers, Floats]]:
    """The part of `matrix` on each row's `leading` variables and its distinct `controls`, of
    which -1 is none. Gives batches of equal size: their rows, variables and parts."""
    controls = np.sort(controls, axis=1)[:, ::-1]
    controls[:, 1:][controls[:, 1:] == controls[:, :-1]] = -1
    members = np.c_[leading, controls]
    present = members >= 0
    sizes = present.sum(axis=1)
    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        alike = np.flatnonzero(sizes == size)
        for block in blocks(len(alike), size**2, 2**16):
            rows = alike[block]
            involved = members[rows][present[rows]].reshape(len(rows), size)
            parts = matrix.take(involved[:, :, None] * len(matrix) + involved[:, None, :])
            yield rows, involved, parts + _JITTER * np.eye(size)
