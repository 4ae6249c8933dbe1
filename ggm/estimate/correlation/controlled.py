"""A correlation matrix with some of its variables regressed out of the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ggm.core.arrays import Floats, Integers
from ggm.core.errors import InputError
from ggm.core.wording import name_list
from ggm.estimate.correlation.base import Correlation, Influence, Products, unweighted_scores
from ggm.estimate.steps import NO_VARIANCE


@dataclass(frozen=True, eq=False)
class _Residual(Influence):
    """The influence on what `weights` leave of the variables `kept`. To first order, the error of
    the slopes does not move a residual's covariances."""

    whole: Influence
    weights: Floats
    kept: Integers

    def contributions(self, rows: Integers) -> Floats:
        return self.weights.T @ self.whole.contributions(rows) @ self.weights

    def factors(self) -> Floats | None:
        factors = self.whole.factors()
        return None if factors is None else factors @ self.weights

    def stretch(self) -> Floats | float:
        return self._of_kept(self.whole.stretch())

    def information(self) -> Floats | float:
        return self._of_kept(self.whole.information())

    def control_cost(self) -> Floats | float:
        return self._of_kept(self.whole.control_cost())

    def _of_kept(self, values: Floats | float) -> Floats | float:
        if isinstance(values, np.ndarray):
            return values[np.ix_(*[self.kept] * values.ndim)]
        return values


def partial_out(correlation: Correlation, columns: Sequence[int]) -> Correlation:
    """The other variables given `columns`, each of which costs a degree of freedom.

    Working on the joint matrix, and not on each column, keeps blanks and latent variables right.
    """
    if not len(columns):
        return correlation
    matrix, table, controls = correlation.matrix, correlation.table, np.array(columns)
    kept = np.delete(np.arange(len(matrix)), controls)
    among, across = matrix[np.ix_(controls, controls)], matrix[np.ix_(controls, kept)]
    slopes = np.linalg.pinv(among, rcond=NO_VARIANCE, hermitian=True) @ across
    left = matrix[np.ix_(kept, kept)] - across.T @ slopes
    names = [table.variables[column] for column in kept]
    if empty := [name for name, part in zip(names, left.diagonal(), strict=True) if part < 1e-9]:
        causes = name_list(table.variables[column] for column in controls)
        raise InputError(
            f"Nothing is left of {name_list(empty)} once {causes} are controlled. Leave out either "
            "those columns or the controls that determine them."
        )
    spread = np.sqrt(left.diagonal())
    left /= np.outer(spread, spread)
    np.fill_diagonal(left, 1.0)
    scores, influence = correlation.scores, correlation.influence
    if scores is not None:
        scores = (scores[:, kept] - scores[:, controls] @ slopes) / spread
    if (unweighted := correlation.unweighted) is not None:
        rows = unweighted_scores(correlation)
        unweighted = rows[:, kept] - rows[:, controls] @ slopes, spread
    if scores is not None and isinstance(influence, Products):
        influence = Products(scores)
    elif influence is not None:
        weights = np.eye(len(matrix))[:, kept]
        weights[controls] = -slopes
        influence = _Residual(influence, weights / spread, kept)
    return replace(
        correlation,
        matrix=left,
        scale=correlation.scale[kept] * spread,
        table=table.select(names),
        scores=scores,
        unweighted=unweighted,
        influence=influence,
        lost_df=correlation.lost_df + len(controls),
        whole=correlation.whole or correlation,
    )
