"""The lasso penalty with the lowest extended BIC (Foygel and Drton 2010), on qgraph's path."""

from dataclasses import dataclass

import numpy as np

from ggm.arrays import Floats, Integers
from ggm.estimate.lasso.path import ROUGH, Solver, penalty_grid
from ggm.progress import stage


def choose_by_ebic(solver, sample, n_samples, gamma):
    penalties = penalty_grid(solver.largest_penalty)
    losses, edges = solver.trace(penalties, ROUGH)
    ebic = n_samples * losses + edges * (np.log(n_samples) + 4 * gamma * np.log(len(sample)))
    return float(penalties[ebic.argmin()]), {"penalty": penalties, "edges": edges, "ebic": ebic}
