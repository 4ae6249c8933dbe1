"""The steps of the Student-t kinds: t scores of the ranks, and weights for the tails."""

from dataclasses import replace

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, blocks
from ggm.core.notes import Note
from ggm.core.wording import Phrase
from ggm.estimate.steps import Rows, normal_scores
from ggm.estimate.tails import DEGREES, lumpy_columns, tame

_ROWS_FOR_DEGREES = 3000
# Per row: more cannot be regressed out of the other columns.
_MOST_LUMPY = 0.1
# A pair loses a row to a wild cell in either column, and as much again to those that go unseen.
_COST_OF_WILD_CELL = 4


def student_scores(rows: Rows) -> Rows:
    """The ranks as scores of the t distribution that has the joint tails of those same scores
    (the t copula; Demarta and McNeil 2005)."""
    normal = normal_scores(rows).values
    sample, degrees = normal[:: len(normal) // _ROWS_FOR_DEGREES + 1], DEGREES[-1]
    sample = sample[:, ~lumpy_columns(sample)]
    if sample.shape[1] > 1:
        while (found := tame(_as_student(sample, degrees), rounds=2).degrees) < degrees:
            degrees = found
    return replace(rows, values=normal if degrees == DEGREES[-1] else _as_student(normal, degrees))


def _as_student(normal: Floats, degrees: float) -> Floats:
    # The t quantile is slow, and this function of it is nearly straight.
    grid = np.linspace(-6, 6, 241)
    heights = np.arcsinh(special.stdtrit(degrees, special.ndtr(grid)))
    scores = np.interp(normal, grid, heights)
    return np.sinh(scores, out=scores)


def weigh_tails(rows: Rows) -> Rows:
    """Centred rows, with wild cells replaced, times the roots of their weights. Both are judged by
    what the controls and the lumpy columns leave of the others."""
    lumpy, n_rows = lumpy_columns(rows.values), len(rows.values)
    if lumpy.all() or lumpy.sum() > _MOST_LUMPY * n_rows:
        return rows
    if lumpy.any() or rows.controls is not None:
        controls = np.hstack([rows.design, rows.values[:, lumpy]])
        residuals = Rows(rows.values[:, ~lumpy], controls=controls).residuals()
        tamed, values = tame(residuals), rows.values.copy()
        values[:, ~lumpy] += tamed.values - residuals
    else:
        tamed = tame(rows.values)
        values = tamed.values

    def weighted(columns: Floats) -> Floats:
        columns = columns if columns is values else columns.copy()
        weights, present = tamed.weights[:, None], ~np.isnan(columns)
        totals = sum(
            tamed.weights[part] @ np.nan_to_num(columns[part]) for part in blocks(*columns.shape)
        )
        columns -= totals / np.sum(np.broadcast_to(weights, columns.shape), axis=0, where=present)
        return np.multiply(columns, np.sqrt(weights), out=columns)

    spare = max(n_rows - rows.lost_df - values.shape[1], 0)
    lost = spare * (1 - 1 / tamed.gain) + _COST_OF_WILD_CELL * tamed.n_wild / values.shape[1]
    counts = {"at/light_rows": np.count_nonzero(tamed.weights < 0.5), "at/wild": tamed.n_wild}
    done = [Phrase(code, number=number) for code, number in counts.items() if number]
    return replace(
        replace(rows, values=values).map(weighted),
        lost_df=rows.lost_df + round(lost),
        gain=tamed.gain,
        notes=(Note("test/tails", done=done),) if done else (),
    )
