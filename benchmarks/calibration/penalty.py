"""Does the EBIC search choose the penalty that solving all 100 accurately would?

The rules for large problems are applied to small ones too, where the whole path is affordable.
"""

from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks import problems
from benchmarks.calibration.cells import Cell, Promise
from ggm.estimate import ebic
from ggm.estimate.lasso.path import penalty_grid
from ggm.estimate.lasso.solver import LassoSolver


def random_problem(seed, sizes):
    """A correlation matrix, its number of rows and a γ, from a wide range of each."""
    generator = np.random.default_rng(seed)
    size, n_rows = int(generator.integers(*sizes)), int(10 ** generator.uniform(1, 3.7))
    count, strength = int(generator.integers(1, 12)), generator.uniform(0.1, 0.97)
    family, options = [
        (problems.chain, {"link": strength}),
        (problems.random_graph, {"parents": 1 + count // 3}),
        (problems.modules, {"count": count, "weakest": strength, "strongest": strength**0.5}),
        (problems.factors, {"count": count, "noise": 1 / strength - 1}),
    ][seed % 4]
    sample = problems.correlation(family(n_rows, size, seed, **options))
    return sample, n_rows, generator.choice([0, 0.25, 0.5, 0.5, 1])


def whole_path(sample, n_rows, gamma):
    """EBIC at each of the 100 penalties."""
    solver = LassoSolver(sample)
    losses, edges = solver.trace(penalty_grid(solver.largest_penalty), 1e-6)
    return n_rows * losses + edges * (np.log(n_rows) + 4 * gamma * np.log(len(sample)))


def searched(sample, n_rows, gamma, scouted_size=ebic.SCOUTED_SIZE):
    """The position that the search chooses, and how many it tried."""
    search = ebic.EbicSearch(LassoSolver(sample), sample, n_rows, gamma)
    with patch.object(ebic, "SCOUTED_SIZE", scouted_size):
        position = list(search.penalties).index(search.best_penalty())
    return position, len(search.path()["penalty"])


def one_set(sizes, scouted_size, generator):
    problem = random_problem(generator.integers(2**31), sizes)
    criterion, (position, n_tried) = whole_path(*problem), searched(*problem, scouted_size)
    excess = criterion[position] - criterion.min()
    return {"same penalty": excess == 0, "EBIC excess": excess, "penalties tried": n_tried}


SAME = {"same penalty": Promise(0.99)}
CELLS = [
    Cell(f"{rule} / {sizes[0]} to {sizes[1]} variables", partial(one_set, sizes, size), sets, SAME)
    for rule, sizes, sets, size in (
        ("short strides", (4, ebic.SMALL_SIZE), 400, ebic.SCOUTED_SIZE),
        ("early end", (ebic.SMALL_SIZE + 1, 90), 200, ebic.SCOUTED_SIZE),
        ("scouted", (101, 160), 40, 100),
    )
]
