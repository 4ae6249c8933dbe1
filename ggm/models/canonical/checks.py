"""What a CCA refuses, and when it warns of overfitting."""

import numpy as np
from scipy.linalg import lapack

from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import count, name_list
from ggm.estimate.correlation.singular import weakest_direction
from ggm.estimate.steps import NO_VARIANCE
from ggm.models.canonical.blocks import Blocks
from ggm.models.canonical.problem import Problem, Solution

_PENALISED = "`--method ridge` or `--method sparse`"
# Overfitting is noted when noise alone would give a first correlation of at least this size.
_NOTABLE_CHANCE = 0.4


def check_problem(problem: Problem) -> None:
    """Refuse a problem whose options do not fit together, or that these data cannot support."""
    _check_penalty(problem)
    blocks = problem.blocks
    if not problem.penalties.any():
        _check_rows(blocks)
    _check_controls(blocks)
    if not problem.penalties.any():
        _check_rank(blocks)


def overfitting_notes(solution: Solution) -> tuple[Note, ...]:
    """A note if unrelated blocks of this shape would correlate strongly by chance."""
    problem, blocks = solution.problem, solution.problem.blocks
    if not problem.testable:
        return ()
    chance = chance_correlation(len(blocks.x), len(blocks.y), blocks.n_free)
    if chance < _NOTABLE_CHANCE:
        return ()
    code = "overfitting/" + ("penalised" if problem.penalised else "classical")
    code += "" if problem.has_rows else "_matrix"
    serious = solution.correlations[0] < chance + 0.1
    return (Note(code, serious=serious, shape=_shape(blocks), chance=chance),)


def chance_correlation(n_x: int, n_y: int, n_free: float) -> float:
    """The upper edge of the canonical correlations of independent blocks (Wachter 1980)."""
    angles = np.arcsin(np.sqrt(np.minimum(np.array([n_x, n_y]) / n_free, 1.0)))
    return float(np.sin(min(angles.sum(), np.pi / 2)))


def _check_penalty(problem: Problem) -> None:
    penalty, largest = problem.settings.penalty, problem.method.largest_penalty
    if isinstance(penalty, str):
        if problem.penalised:
            purpose = "Choosing the penalty by cross-validation, in place of `--penalty N`,"
            problem.blocks.correlation.table.rows(purpose)
    elif not problem.penalised and penalty:
        raise InputError(f"Classical CCA has no penalty. With `--penalty`, use {_PENALISED}.")
    elif np.isfinite(largest) and not 0 < penalty <= largest:
        raise InputError(
            f"`--penalty` cannot be {penalty:g} with `--method` {problem.settings.method}. Use "
            f"'cv', or a number above 0 (one variable a block) and at most {largest:g} (all of "
            "them)."
        )


def check_permutations(problem: Problem) -> None:
    """Refuse to permute rows that are absent, or that depend on their neighbours."""
    if not problem.settings.permutations:
        return
    problem.blocks.correlation.table.rows("A permutation test")
    if problem.plan.dependence.serial:
        raise InputError(
            "These rows depend on their neighbours, so permuting them would find links that are "
            "not there. Leave out `--permutations`: the default test allows for that. If the rows "
            "fall into independent sets, name the column that marks them with `--cluster`."
        )


def _check_rows(blocks: Blocks) -> None:
    excess = len(blocks.x) + len(blocks.y) - blocks.n_free + 1
    if excess >= 1:
        forced = count(min(int(excess), len(blocks.x), len(blocks.y)), "correlation")
        raise InputError(
            f"Classical CCA needs more rows than columns, and there are {_shape(blocks)}. That "
            f"forces {forced} of exactly 1, whatever the data. Use {_PENALISED}, or fewer columns."
        )


def _check_controls(blocks: Blocks) -> None:
    if blocks.given and blocks.n_free < 4:
        raise InputError(
            f"Removing {count(len(blocks.given), 'control')} leaves too little of "
            f"{count(blocks.correlation.n_samples, 'row')}. Name fewer with `--given`."
        )
    empty = np.isinf(blocks.sample.spread)
    if empty.any():
        names = np.array(blocks.names(blocks.x + blocks.y), dtype=object)[empty]
        raise InputError(
            f"Nothing is left of {name_list(names)} once the controls are removed. Leave out "
            "either these columns or the controls that determine them."
        )


def _check_rank(blocks: Blocks) -> None:
    both = np.hstack([blocks.sample.x, blocks.sample.y])
    matrix = both.T @ both
    if lapack.dpotrf(matrix - 10 * NO_VARIANCE * np.eye(len(matrix)))[1]:
        names = weakest_direction(matrix, tuple(blocks.names(blocks.x + blocks.y)))
        raise InputError(
            f"{name_list(names)} determine one another exactly in the rows used, so classical CCA "
            f"has no sound answer. Leave one out, or for collinear blocks use {_PENALISED}."
        )


def _shape(blocks: Blocks) -> str:
    controls = f" and {count(len(blocks.given), 'control')}" if blocks.given else ""
    rows = count(blocks.correlation.n_samples, "row")
    return f"{len(blocks.x):,} + {len(blocks.y):,} columns{controls} against {rows}"
