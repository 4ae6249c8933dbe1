"""Stepwise selection of a graph by BIC, fitted with no penalty, as qgraph's `ggmModSelect`."""

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.compiled import kernel_input
from ggm.core.errors import InputError
from ggm.core.progress import stage
from ggm.core.settings import Settings
from ggm.core.wording import count
from ggm.estimate.correlation.base import Correlation
from ggm.estimate.correlation.singular import invert
from ggm.estimate.lasso.path import FINE, N_PENALTIES, SOLVERS, Solver, penalty_grid
from ggm.estimate.precision import Precision
from ggm.estimate.refit import Refit, refit, toggle_bounds

MOST_VARIABLES = 100
# Near the optimum the loss is second order in W, so this settles BIC to many digits.
_SEARCH_TOLERANCE = 1e-6
_FINAL_TOLERANCE = 1e-12
# A step must gain this share of an edge's cost, so that rounding cannot undo and redo one.
_SMALLEST_GAIN = 1e-6


def fit_stepwise(correlation: Correlation, settings: Settings) -> Precision:
    """From the best graph on the lasso path, add or remove the edge that lowers BIC most."""
    _refuse_unfit(correlation, settings)
    sample, n_samples = kernel_input(correlation.matrix), correlation.n_samples
    _ = correlation.inverse  # names the columns of a singular matrix
    cost = float(np.log(n_samples) / n_samples)
    best = _best_on_path(SOLVERS[settings.solver](sample), sample, cost)
    with stage("Adding and removing edges") as advance:
        while better := _best_step(sample, best, cost):
            best = better
            advance(1)
    best = refit(sample, best.graph, best.covariance, _FINAL_TOLERANCE) or best
    size, inverse = len(sample), invert(best.covariance, correlation.table.variables)
    saturated_loss = np.linalg.slogdet(sample)[1] + size
    return Precision(
        matrix=np.where(best.graph | np.eye(size, dtype=bool), inverse, 0.0),
        description="stepwise BIC selection with an unpenalised refit",
        diagnostics={
            "deviance": max(0.0, float(n_samples * (best.loss - saturated_loss))),
            "df": (size * (size - 1) - int(best.graph.sum())) // 2,
            "bic": n_samples * _score(best, cost),
        },
    )


def _score(fit: Refit, cost: float) -> float:
    """BIC / n, where `cost` is that of one edge."""
    return fit.loss + cost * int(fit.graph.sum()) / 2


def _best_on_path(solver: Solver, sample: Floats, cost: float) -> Refit:
    variances = np.diag(sample.diagonal())
    best = Refit(
        np.zeros(sample.shape, bool), variances, np.linalg.slogdet(variances)[1] + len(sample)
    )
    graph = best.graph
    with stage("Refitting the lasso's graphs", N_PENALTIES) as advance:
        for penalty in penalty_grid(solver.largest_penalty):
            solver.trace(np.array([penalty]), FINE)
            last, graph = graph, solver.precision() != 0
            np.fill_diagonal(graph, False)
            if (graph != last).any():
                ceiling = _score(best, cost) - cost * int(graph.sum()) / 2
                best = refit(sample, graph, best.covariance, _SEARCH_TOLERANCE, ceiling) or best
            advance(1)
    return best


def _best_step(sample: Floats, current: Refit, cost: float) -> Refit | None:
    """The neighbouring graph with the lowest BIC, if that is lower than the current one's.

    Candidates are refitted in order of promise, until a bound rules out the rest.
    """
    bounds = toggle_bounds(sample, current.graph, current.covariance)
    first, second = np.triu_indices(len(sample), 1)
    charges = np.where(current.graph[first, second], -cost, cost)
    floors = np.maximum(bounds, bounds.T)[first, second] + charges
    best, change = None, -_SMALLEST_GAIN * cost
    for pair in np.argsort(floors, kind="stable"):
        if floors[pair] >= change:
            break
        graph, one, two = current.graph.copy(), first[pair], second[pair]
        graph[one, two] = graph[two, one] = not graph[one, two]
        ceiling = current.loss + change - charges[pair]
        if fit := refit(sample, graph, current.covariance, _SEARCH_TOLERANCE, float(ceiling)):
            best, change = fit, fit.loss - current.loss + charges[pair]
    return best


def _refuse_unfit(correlation: Correlation, settings: Settings) -> None:
    size, n_samples = len(correlation.matrix), correlation.n_samples
    if size > MOST_VARIABLES or n_samples <= size:
        raise InputError(
            f"Stepwise selection needs more rows than variables and at most {MOST_VARIABLES} "
            f"variables, and there are {count(n_samples, 'row')} of {size:,}. Use `--method` "
            "glasso, or choose fewer columns."
        )
    if settings.penalty != Settings.penalty:
        raise InputError(
            "Stepwise selection has no penalty. Leave out `--penalty`, or use `--method glasso`."
        )
