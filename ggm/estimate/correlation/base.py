"""A correlation matrix, together with how each row moves it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ggm.arrays import Floats, Integers
from ggm.data.table import Table
from ggm.notes import Note


class Influence(ABC):
    """Each row's contribution to a correlation matrix: all that a robust test needs to know.

    Row k contributes a symmetric matrix C_k. The estimate is the mean of the C_k, and to first
    order its sampling error is that of such a mean, up to a rescaling of the variables (which no
    partial or canonical correlation feels). For Pearson's correlation C_k is z_k z_kᵀ.
    """

    @abstractmethod
    def contributions(self, rows: Integers) -> Floats:
        """C_k for each of `rows`: (rows, variables, variables)."""

    def projected(self, rows: Integers, left: Floats, right: Floats) -> Floats:
        """leftᵀ C_k right for each of `rows`: (rows, columns of left, columns of right)."""
        return left.T @ self.contributions(rows) @ right

    def information(self) -> Floats | float:
        """For each pair of independent variables, the worth of a row, where Pearson's is 1."""
        return 1.0


@dataclass(frozen=True, eq=False)
class Products(Influence):
    """The contributions z_k z_kᵀ of complete, standardised rows."""

    scores: Floats

    def contributions(self, rows: Integers) -> Floats:
        scores = self.scores[rows]
        return scores[:, :, None] * scores[:, None, :]

    def projected(self, rows: Integers, left: Floats, right: Floats) -> Floats:
        scores = self.scores[rows]
        return np.einsum("ki,kj->kij", scores @ left, scores @ right)


@dataclass(frozen=True, eq=False, kw_only=True)
class Correlation:
    """An estimated correlation matrix.

    `table` holds the rows that were used, and `n_samples` is what they count as: under pairwise
    deletion, the mean number of rows that a pair has. `scale` turns the matrix into a covariance
    in the data's units (ones for ranks and latent variables). `scores` are the rows on the scale
    of the correlation, with mean 0 and mean square 1, and a blank at its expected value. `scores`
    and `influence` are None for matrix input.
    """

    matrix: Floats
    n_samples: float
    scale: Floats
    table: Table
    scores: Floats | None = None
    influence: Influence | None = None
    notes: tuple[Note, ...] = ()
