"""Choose a penalty, and measure correlations, in rows that played no part in the fit."""

import numpy as np

from ggm.core.arrays import Floats, Integers
from ggm.core.progress import stage
from ggm.inference.units import Split
from ggm.models.canonical.blocks import Blocks, Sample, Weights
from ggm.models.canonical.problem import Problem

_FOLDS = 5
# A small sample is split afresh until about this many rows have been held out.
_ROWS_WANTED = 150
_MOST_REPEATS = 3


def cross_validate(problem: Problem) -> Floats:
    """Each component's correlation over all held-out rows. Each fold chooses its own penalty."""
    if not problem.has_rows:
        return np.full(problem.n_components, np.nan)
    rng = np.random.default_rng(problem.settings.seed)
    splits = _repeated_splits(problem, rng)
    sums = np.zeros((3, problem.n_components))
    with stage("Cross-validating", len(splits)) as advance:
        for training, held_out in splits:
            sums += _held_out_sums(problem.blocks, held_out, *train(problem, training, rng))
            advance(1)
    return _correlations(sums)


def penalty_merits(problem: Problem) -> Floats:
    """The first held-out correlation at each of the problem's penalties."""
    rng = np.random.default_rng(problem.settings.seed)
    with stage("Choosing the penalty"):
        return _merits(problem, _repeated_splits(problem, rng))


def best_penalty(problem: Problem, merits: Floats) -> float:
    """The simplest model whose merit is within half a standard error of the best."""
    merits = np.nan_to_num(merits, nan=-1.0)
    best = merits.max()
    good_enough = merits >= best - 0.5 * (1 - best**2) / np.sqrt(problem.blocks.n_free)
    return float(problem.penalties[good_enough.argmax()])


def train(problem: Problem, rows: Integers, rng: np.random.Generator) -> tuple[Sample, Weights]:
    """Run the whole procedure, the choice of penalty included, on `rows` alone."""
    penalty = problem.penalties[0]
    if len(problem.penalties) > 1:
        splits = list(problem.units.splits(rows, _FOLDS, rng))
        penalty = best_penalty(problem, _merits(problem, splits))
    sample = problem.blocks.sample_of(rows)
    path = problem.method.solve(sample, np.array([penalty]), problem.n_components, rough=True)
    return sample, path[0]


def _repeated_splits(problem: Problem, rng: np.random.Generator) -> list[Split]:
    rows = np.arange(len(problem.blocks.scores))
    repeats = (
        1 if problem.plan.dependence.serial else min(-(-_ROWS_WANTED // len(rows)), _MOST_REPEATS)
    )
    return [split for _ in range(repeats) for split in problem.units.splits(rows, _FOLDS, rng)]


def _merits(problem: Problem, splits: list[Split]) -> Floats:
    sums = np.zeros((3, len(problem.penalties)))
    for training, held_out in splits:
        sample = problem.blocks.sample_of(training)
        path = problem.method.solve(sample, problem.penalties, 1, rough=True)
        stacked = Weights(
            np.hstack([step.x for step in path]), np.hstack([step.y for step in path])
        )
        sums += _held_out_sums(problem.blocks, held_out, sample, stacked)
    return _correlations(sums)


def _held_out_sums(blocks: Blocks, rows: Integers, training: Sample, weights: Weights) -> Floats:
    """Σuv, Σu² and Σv² for each pair of variates. A fold's signs cancel, so folds can be added."""
    wide = blocks.on_all_variables(training, training.unit_variance(weights))
    both, size = np.hstack([wide.x, wide.y]), wide.x.shape[1]
    products = blocks.products(rows, both)
    return np.vstack([products.diagonal(size), products.diagonal().reshape(2, size)])


def _correlations(sums: Floats) -> Floats:
    uv, uu, vv = sums
    return np.clip(uv / np.sqrt(np.where((uu > 0) & (vv > 0), uu * vv, np.nan)), -1.0, 1.0)
