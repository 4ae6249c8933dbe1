"""A precision matrix, and the partial correlations that it implies."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import count
from ggm.estimate.correlation.base import Correlation


@dataclass(frozen=True, eq=False, kw_only=True)
class Precision:
    """An estimate of the inverse of a correlation matrix.

    `path` has one equally long array per column: `penalty`, `edges` and the criterion that chose
    among them. `diagnostics` holds single numbers, such as `violation` or `deviance`.
    `description` names the estimator as a methods section would, to follow "estimated by", and
    `papers` are to be cited for it.
    """

    matrix: Floats
    description: str
    papers: tuple[str, ...] = ()
    penalty: float | None = None
    path: Mapping[str, np.ndarray] | None = None
    diagnostics: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()


def fit_inverse(correlation: Correlation, settings: Settings) -> Precision:
    """The maximum-likelihood estimate with no penalty."""
    n_samples, n_variables = correlation.n_samples, len(correlation.matrix) + correlation.lost_df
    if n_samples <= n_variables:
        raise InputError(
            f"Inversion needs more rows than variables, and there are {count(n_samples, 'row')} "
            f"for {n_variables:,} variables. Use the lasso (`--method glasso`), or fewer columns."
        )
    return Precision(matrix=correlation.inverse, description="inverting the correlation matrix")


def partial_correlations(precision: Floats) -> Floats:
    """-K_ij / sqrt(K_ii K_jj), with ones on the diagonal."""
    scale = 1 / np.sqrt(np.diag(precision))
    partial = np.outer(scale, scale)
    partial *= precision
    np.subtract(0.0, partial, out=partial)  # unlike negation, this leaves no -0.0
    np.fill_diagonal(partial, 1.0)
    return partial
