"""The penalties that are tried, and what trying them takes."""

import numpy as np

from ggm.core.arrays import Floats
from ggm.estimate.lasso.scikit import ScikitSolver
from ggm.estimate.lasso.solver import LassoSolver

N_PENALTIES = 100
# Accuracies, as shares of the penalty: for seeing a criterion's course, and for close calls.
# The calibration study "penalty" checks that they find the exact path's choice.
SCOUTING = 3e-2
ROUGH = 3e-3
FINE = 2e-5
_SHARES = np.geomspace(1, 0.01, N_PENALTIES)

Solver = LassoSolver | ScikitSolver
SOLVERS: dict[str, type[Solver]] = {"native": LassoSolver, "sklearn": ScikitSolver}


def penalty_grid(largest: float) -> Floats:
    """qgraph's penalties, from the one that leaves no edge down to a hundredth of it."""
    return largest * _SHARES
