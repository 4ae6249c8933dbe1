"""Steps from rows to rows, which come between a table and its correlation."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ggm.core.arrays import Floats
from ggm.core.notes import Note

# A variance below this, on the correlation scale, is rounding error.
NO_VARIANCE = 1e-11


@dataclass(frozen=True, eq=False)
class Rows:
    """`values` (NaN for a blank) after steps that have cost `lost_df` degrees of freedom.

    `controls` are columns that no margin is fitted to: indicators of categories, and a trend.
    `weights` are sampling weights. `gain` and `notes` go to the `Correlation`. The steps have
    multiplied the variance of any error of measurement by `noise_gain`.
    """

    values: Floats
    lost_df: int = 0
    controls: Floats | None = None
    weights: Floats | None = None
    gain: float = 1.0
    noise_gain: float = 1.0
    notes: tuple[Note, ...] = ()

    @property
    def design(self) -> Floats:
        return self.values[:, :0] if self.controls is None else self.controls

    def map(self, change: Callable[[Floats], Floats]) -> "Rows":
        """Change the values and the controls alike."""
        controls = None if self.controls is None else change(self.controls)
        return replace(self, values=change(self.values), controls=controls)

    def residuals(self) -> Floats:
        """The values given the controls, roughly where there are blanks: for judging their
        shape."""
        if self.controls is None:
            return self.values
        values, controls = (
            part - np.nanmean(part, axis=0) for part in (self.values, self.controls)
        )
        left = residualise(Rows(np.nan_to_num(values)), np.nan_to_num(controls))[0].values
        return np.where(np.isnan(values), np.nan, left)


Step = Callable[[Rows], Rows]


def residualise(rows: Rows, controls: Floats) -> tuple[Rows, Floats]:
    """Centred `rows` less their regression on centred `controls`, and its slopes.

    Only inner products matter, so the rows may be those of any root of a correlation matrix.
    """
    if not controls.shape[1]:
        return rows, np.zeros((0, rows.values.shape[1]))
    # Controls that repeat one another do no harm: only their span matters.
    slopes = np.linalg.pinv(controls, rcond=np.sqrt(NO_VARIANCE)) @ rows.values
    return Rows(rows.values - controls @ slopes, rows.lost_df + controls.shape[1]), slopes


def uniform_scores(rows: Rows) -> Rows:
    """rank / (n + 1) among each column's observed rows, with ties averaged.

    The ranks are then treated as data. Estimating them changes a row's influence only by a
    rescaling of the variables, as long as one score regresses linearly on another.
    """
    scores = np.full(rows.values.shape[::-1], np.nan)
    for column, ranked in zip(rows.values.T, scores, strict=True):
        present = ~np.isnan(column)
        _, level, counts = np.unique(column[present], return_inverse=True, return_counts=True)
        if rows.weights is not None:
            counts = np.bincount(level, rows.weights[present] / rows.weights[present].mean())
        ranks = np.cumsum(counts) - (counts - 1) / 2
        ranked[present] = ranks[level] / (len(level) + 1)
    return replace(rows, values=scores.T)


def normal_scores(rows: Rows) -> Rows:
    """Φ⁻¹(rank / (n + 1)): the nonparanormal (Liu, Lafferty and Wasserman 2009), untruncated."""
    scores = uniform_scores(rows).values
    return replace(rows, values=special.ndtri(scores, out=scores))
