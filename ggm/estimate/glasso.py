"""The precision matrix by the graphical lasso, with the penalty given or chosen."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ggm.core.notes import Note
from ggm.core.progress import stage
from ggm.core.settings import Settings
from ggm.estimate.correlation.base import Correlation
from ggm.estimate.cross_validation import N_FOLDS, cross_validate
from ggm.estimate.ebic import EbicSearch
from ggm.estimate.lasso.path import SOLVERS, Solver, penalty_grid
from ggm.estimate.precision import Precision, fit_inverse

TOLERANCE = 1e-6
# Errors in K are a multiple of the violation, so go further wherever that takes no time
# (benchmarks.speed.selection).
_CHEAP_SIZE = 1000
_CHEAP_AIM = 1e-9


@dataclass(frozen=True)
class _ChosenPenalty:
    penalty: float
    wording: str = ""
    path: dict[str, np.ndarray] | None = None


def fit_glasso(correlation: Correlation, settings: Settings) -> Precision:
    """The graphical lasso of the correlation matrix, with the diagonal unpenalised."""
    if settings.penalty == 0:
        return replace(fit_inverse(correlation, settings), penalty=0.0)
    solver = SOLVERS[settings.solver](correlation.matrix)
    choice = _choose_penalty(solver, correlation, settings)
    aim = _CHEAP_AIM if len(correlation.matrix) <= _CHEAP_SIZE else TOLERANCE
    with stage("Fitting the graphical lasso"):
        violation = solver.solve(choice.penalty, TOLERANCE, aim)
    return Precision(
        matrix=solver.precision(),
        description=f"the graphical lasso with a penalty of {choice.penalty:.3g}{choice.wording}",
        papers=("Friedman et al., 2008", *["Foygel & Drton, 2010"] * (settings.penalty == "ebic")),
        penalty=choice.penalty,
        path=choice.path,
        diagnostics={"violation": violation},
        notes=tuple(_notes(correlation, settings, choice, solver.largest_penalty)),
    )


def _choose_penalty(solver: Solver, correlation: Correlation, settings: Settings) -> _ChosenPenalty:
    if settings.penalty == "ebic":
        search = EbicSearch(solver, correlation.matrix, correlation.n_samples, settings.gamma)
        penalty = search.best_penalty()
        verb = "interpolated from a coarse path" if search.interpolated else "chosen"
        return _ChosenPenalty(penalty, f", {verb} by EBIC (γ = {settings.gamma:g})", search.path())
    if settings.penalty == "cv":
        path = cross_validate(correlation, settings, penalty_grid(solver.largest_penalty))
        penalty = float(path["penalty"][path["held_out_loss"].argmin()])
        return _ChosenPenalty(penalty, f", chosen by {N_FOLDS}-fold cross-validation", path)
    return _ChosenPenalty(float(settings.penalty))


def _notes(
    correlation: Correlation, settings: Settings, choice: _ChosenPenalty, largest: float
) -> Iterator[Note]:
    n_samples, size = correlation.n_samples, len(correlation.matrix)
    if n_samples <= size:
        yield Note("few_rows/lasso", serious=True, rows=n_samples, size=size)
    # Tested edges do not depend on the penalty, so the rest concerns only selected ones.
    if settings.keep != "selected":
        return
    if choice.penalty >= largest:
        yield Note("empty_network")
    elif choice.path and choice.penalty <= penalty_grid(largest)[-1]:
        yield Note("smallest_penalty")
    elif choice.path and choice.penalty < largest / 10:
        yield Note("dense_network")
