"""The lasso penalty that best predicts held-out rows."""

import numpy as np

from ggm.core.arrays import Flags, Floats, Integers
from ggm.core.errors import InputError
from ggm.core.progress import stage
from ggm.core.settings import Settings
from ggm.core.wording import count
from ggm.data.table import Table
from ggm.estimate.correlation import estimate_correlation
from ggm.estimate.correlation.base import Correlation
from ggm.estimate.lasso.path import ROUGH, SOLVERS, Solver

N_FOLDS = 5
_MOST_VARIABLES = 2000
_FEWEST_ROWS = 8
# The path ends this many penalties after the best so far, at about 0.6 times its size.
# That is a judgement: no study compares it with the whole path.
_PATIENCE = 12
_BATCH = 4


def cross_validate(
    correlation: Correlation, settings: Settings, penalties: Floats
) -> dict[str, np.ndarray]:
    """The falling `penalties` that were tried, with their mean edge count and held-out loss."""
    _refuse_unfit(correlation.table)
    fold_of_row = assign_folds(correlation.table, settings.seed)
    folds = [
        _prepare_fold(correlation, settings, fold_of_row != fold) for fold in np.unique(fold_of_row)
    ]
    shares = np.bincount(fold_of_row) / len(fold_of_row)
    means = np.empty((2, 0))
    with stage("Choosing the penalty by cross-validation", len(penalties)) as advance:
        for start in range(0, len(penalties), _BATCH):
            batch = penalties[start : start + _BATCH]
            traces = [solver.trace(batch, ROUGH, held_out) for solver, held_out in folds]
            means = np.hstack([means, np.average(traces, axis=0, weights=shares)])
            advance(len(batch))
            if means.shape[1] > means[0].argmin() + _PATIENCE:
                break
    losses, edges = means[:, ::-1]
    return {"penalty": penalties[: len(losses)][::-1], "edges": edges, "held_out_loss": losses}


def assign_folds(table: Table, seed: int) -> Integers:
    """A fold for each row, at random, with the rows of a cluster together."""
    units = np.arange(int(table.n_rows))
    if table.cluster:
        units = table.cluster.clusters()
        if not units.any():
            raise InputError(
                f"Cross-validation holds out whole clusters, and '{table.cluster.name}' marks only "
                "one. Use `--penalty ebic`, or leave out `--cluster`."
            )
    return (np.random.default_rng(seed).permutation(units.max() + 1) % N_FOLDS)[units]


def _prepare_fold(
    correlation: Correlation, settings: Settings, training: Flags
) -> tuple[Solver, Floats]:
    """A solver for the training rows, and the correlation matrix of the others.

    That is what they add to the whole sample's (the jackknife pseudo-value). Unlike their own
    correlation, it exists however few they are, and is not biased towards zero.
    """
    try:
        trained = estimate_correlation(correlation.table.take(training), settings).matrix
    except InputError as error:
        raise InputError(
            "Cross-validation cannot do without some of the rows: use `--penalty ebic` or a "
            f"number. With one fold held out: {error.args[0]}"
        ) from error
    share = training.mean()
    return SOLVERS[settings.solver](trained), (correlation.matrix - share * trained) / (1 - share)


def _refuse_unfit(table: Table) -> None:
    n_rows, size = table.rows("Cross-validation (`--penalty cv`)").shape
    if n_rows < _FEWEST_ROWS or size > _MOST_VARIABLES:
        raise InputError(
            f"Cross-validation needs at least {_FEWEST_ROWS} rows and at most {_MOST_VARIABLES:,} "
            f"variables, and there are {count(n_rows, 'row')} of {size:,}. Use `--penalty ebic`."
        )
