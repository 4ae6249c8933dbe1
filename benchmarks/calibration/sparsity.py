"""Error rate and power of the default, from half a row to ten rows per variable.

No constant was set on the graphs marked "held out".
"""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.calibration import simulate as sim
from benchmarks.calibration.cells import Cell, Promise
from benchmarks.calibration.designs import Design, tested
from benchmarks.calibration.edges import RATES, TEXTBOOK, judged
from benchmarks.harness import SHARED

ROWS_PER_VARIABLE = (0.5, 1, 1.6, 2.5, 5, 10)


def _positive(weights, strength):
    """Edges in proportion to the upper triangle of `weights`, `strength` of the way to singular."""
    weights = np.triu(weights, 1) + np.triu(weights, 1).T
    return np.eye(len(weights)) + strength * weights / np.linalg.eigvalsh(weights)[-1]


def dense_positive(size):
    """A quarter of all pairs, weak and positive, like the items of one questionnaire."""
    generator = np.random.default_rng(1)
    linked = generator.random((size, size)) < 0.25
    return _positive(linked * generator.uniform(0.3, 1, (size, size)), 0.95)


def band(size):
    """Each variable is linked to the next four, ever more weakly."""
    gap = np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    return _positive((gap <= 4) / np.maximum(gap, 1), 0.95)


def scale_free(size):
    """Each variable joins two earlier ones, preferring those with many edges."""
    generator, linked = np.random.default_rng(size), np.zeros((size, size))
    for node in range(2, size):
        edges = 1 + (linked + linked.T).sum(axis=0)[:node]
        linked[generator.choice(node, 2, replace=False, p=edges / edges.sum()), node] = 1
    return _positive(linked, 0.97)


def half_modules(size):
    """Blocks of ten in which half of the pairs are linked."""
    block, linked = np.arange(size) // 10, np.random.default_rng(size).random((size, size)) < 0.5
    return _positive(linked & (block[:, None] == block), 0.97)


def differences(size):
    """Sets of four: two near copies, and two variables that follow their difference."""
    residuals = np.array([[1, 0, 0, 0], [-1 / 0.15, 1 / 0.15, 0, 0], [-6, 6, 1, 0], [-6, 6, 0, 1]])
    return sim.partial_of(np.kron(np.eye(size // 4), np.linalg.inv(residuals.T @ residuals)))


def _graph_of(path, size, least):
    partial = sim.partial_of(pd.read_csv(path).iloc[:, :size].dropna().corr().to_numpy())
    return np.where(np.abs(partial) > least, partial, 0.0)


def bfi(size):
    """The partial correlations beyond 0.055 among 25 personality items."""
    return _graph_of(SHARED / "data" / "bfi.csv", size, 0.055)


def symptoms(size):
    """The partial correlations beyond 0.11 among 26 symptoms of depression and compulsion."""
    return _graph_of(SHARED / "studies" / "rogers.csv", size, 0.11)


def one_set(design, generator):
    values = design.draw(generator)
    found, textbook = judged(tested(values), design.truth), np.nan
    if design.n > 1.5 * design.p:
        network = tested(values, correlation="pearson", **TEXTBOOK)
        textbook = network.kept[design.truth != 0].mean()
    return found | {"power over the t test's": (found["power"], textbook)}


def cell(design, best_power=None):
    promises = RATES | {"power over the t test's": Promise(0.9, at_bound=True)}
    promises |= {"power": Promise(0.9 * best_power)} if best_power else {}
    sets = max(20, int(200 * min(1, 50 / design.p) ** 1.5))
    return Cell(str(design), partial(one_set, design), sets, promises)


TUNED = {sim.chain: 50, sim.hub: 100, sim.random_graph: 150, sim.modules: 100}
TUNED |= {sim.one_driver: 60, dense_positive: 40, differences: 40, bfi: 25}
HELD_OUT = {band: 60, scale_free: 80, half_modules: 60, symptoms: 26}
# The best power among the t test, selected controls and lasso residuals, where their rate holds.
BEST_POWER = {
    (sim.chain, 74, 50): 0.82,
    (sim.chain, 80, 50): 0.86,
    (sim.hub, 160, 100): 0.90,
    (sim.random_graph, 250, 150): 0.75,
    (bfi, 125, 25): 0.12,
    (bfi, 500, 25): 0.50,
    (sim.modules, 250, 400): 0.19,
    (sim.one_driver, 100, 150): 0.01,
}
CELLS = [
    *(cell(Design("beside other tests", *shape), best) for shape, best in BEST_POWER.items()),
    *(
        cell(Design(role, graph, round(ratio * size), size))
        for role, graphs in (("tuned", TUNED), ("held out", HELD_OUT))
        for graph, size in graphs.items()
        for ratio in ROWS_PER_VARIABLE
        if (graph, round(ratio * size), size) not in BEST_POWER
    ),
]
