"""Error rate and power from half a row to twenty rows per variable, as CSV.

`python -m benchmarks.calibration.sparsity` fits normal rows with the default test, and with the t
test where there are more rows than variables. No constant was set on the graphs marked "held out".
"""

import argparse
import re
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.calibration import simulate as sim
from benchmarks.calibration.edge_cells import Cell
from benchmarks.calibration.edges import Tally, draw_table
from benchmarks.harness import SHARED, one_thread
from ggm.core.arrays import to_pairs
from ggm.core.errors import InputError
from ggm.core.settings import Settings
from ggm.models.gaussian import GaussianModel, main_network

ROWS_PER_VARIABLE = (0.5, 1, 1.48, 1.6, 2.5, 5, 10, 20)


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


TUNED = {sim.chain: 50, sim.hub: 100, sim.random_graph: 150, sim.modules: 100}
TUNED |= {sim.one_driver: 60, dense_positive: 40, differences: 40, bfi: 25}
HELD_OUT = {band: 60, scale_free: 80, half_modules: 60, symptoms: 26}
# Shapes at which other tests have been measured.
SHAPES = [(sim.modules, 250, 400), (sim.one_driver, 100, 150), (sim.random_graph, 250, 150)]


def cells():
    for role, graphs in (("tuned", TUNED), ("held out", HELD_OUT)):
        for graph, size in graphs.items():
            if SHARED.exists() or graph not in (bfi, symptoms):
                for ratio in ROWS_PER_VARIABLE:
                    yield Cell(role, graph, round(ratio * size), size, sim.gaussian)
    for graph, n_rows, size in SHAPES:
        yield Cell("tuned", graph, n_rows, size, sim.gaussian)


def run_cell(cell, sets):
    """The tallies of the default analysis and of the textbook test."""
    generator, partial = np.random.default_rng(zlib.crc32(cell.name.encode())), cell.graph(cell.p)
    # The tests are the same under every estimator, and this one is the quickest.
    default = Settings(correction="holm", method="shrinkage")
    runs = [(Tally(), default), (Tally(), replace(default, test="t", correlation="pearson"))]
    for _ in range(sets):
        table = draw_table(cell, generator, sim.correlation_of(partial))
        for tally, settings in runs[: 1 + (cell.n > cell.p)]:
            try:
                tally.add(main_network(GaussianModel(settings).fit(table)).tests, to_pairs(partial))
            except InputError:
                tally.refused += 1
    return [tally for tally, _ in runs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=60, help="fewer above 60 variables")
    parser.add_argument("--only", default="", help="run the cells whose name matches this")
    arguments = parser.parse_args()
    one_thread()
    print("design,graph,rows,variables,sets,fwer,fdr,cover,cover_edges,power,t_power,fails")
    for cell in cells():
        if not re.search(arguments.only, cell.name):
            continue
        sets = max(10, int(arguments.sets * min(1, 60 / cell.p) ** 1.5))
        ours, textbook = run_cell(cell, sets)
        figures = (ours.any_false_edge, ours.false_share, ours.covered, ours.edges_covered)
        figures += (ours.bh_power, textbook.bh_power)
        shown = (f"{np.mean(values):.3f}" if values else "" for values in figures)
        design = (*cell.name.split(" / ")[:2], cell.n, cell.p, sets - ours.refused)
        print(*design, *shown, " ".join(ours.failures(cell.n)), sep=",", flush=True)


if __name__ == "__main__":
    main()
