"""A precision matrix, and the partial correlations that it implies."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ggm.arrays import Floats
from ggm.notes import Note


@dataclass(frozen=True, eq=False, kw_only=True)
class Precision:
    """An estimate of the inverse of a correlation matrix.

    `path` has one equally long array per column: `penalty`, `edges` and the criterion that chose
    among them. `diagnostics` holds single numbers, such as `violation` or `deviance`.
    `description` names the estimator as a methods section would, to follow "estimated by".
    """

    matrix: Floats
    description: str
    penalty: float | None = None
    path: Mapping[str, np.ndarray] | None = None
    diagnostics: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()


def partial_correlations(precision: Floats) -> Floats:
    """-K_ij / sqrt(K_ii K_jj), with ones on the diagonal."""
    scale = 1 / np.sqrt(np.diag(precision))
    partial = np.outer(scale, scale)
    partial *= precision
    np.subtract(0.0, partial, out=partial)  # unlike negation, this leaves no -0.0
    np.fill_diagonal(partial, 1.0)
    return partial
