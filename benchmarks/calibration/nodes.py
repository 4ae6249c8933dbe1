"""Does a node's strength follow its true strength, and is a candidate's false share honest?

The lasso column is `--method glasso --keep selected`, which reproduces qgraph's EBICglasso. A graph
that the lasso itself fitted to real data has the lasso's bias, so each of those has a twin that
was fitted without a penalty.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np

import ggm
from benchmarks.calibration import simulate
from benchmarks.calibration.cells import Cell, Promise
from benchmarks.calibration.designs import fit
from benchmarks.harness import SHARED
from ggm.core.arrays import to_pairs, to_square
from ggm.network.candidates import find_candidates
from ggm.network.measures import Links

TOP = 5
LASSO = {"method": "glasso", "keep": "selected"}


@cache
def fitted_to(name, method, columns=None):
    options = {"method": method, "keep": "selected", "columns": columns}
    fitted = ggm.fit_network((SHARED / name).resolve(strict=True), **options)
    return simulate.partial_of(np.linalg.inv(fitted.precision))


GRAPHS = {
    "bfi, lasso": partial(fitted_to, "data/bfi.csv", "glasso", "A1..O5"),
    "bfi, no penalty": partial(fitted_to, "data/bfi.csv", "stepwise", "A1..O5"),
    "ptsd, lasso": partial(fitted_to, "studies/ptsd.csv", "glasso"),
    "ptsd, no penalty": partial(fitted_to, "studies/ptsd.csv", "stepwise"),
    "hubs, 30": partial(simulate.hub, 30),
    "weak hubs, 50": partial(simulate.weak_hubs, 50),
    "random, 30": partial(simulate.random_graph, 30),
    "random, 150": partial(simulate.random_graph, 150),
    "dense, 20": partial(simulate.dense, 20),
    "no links, 25": partial(simulate.empty, 25),
}


def agreement(strength, graph):
    """The correlation with true strength, and 0 where either is the same for every node."""
    true = np.abs(graph).sum(axis=1)
    return np.corrcoef(strength, true)[0, 1] if np.ptp(strength) and np.ptp(true) else 0.0


def one_set(make_graph, n_rows, generator):
    graph = make_graph()
    rows = simulate.gaussian(generator, simulate.correlation_of(graph), n_rows)
    network = fit(rows)
    links = Links.of(network)
    ours = agreement(links.totals(np.abs(links.weights)), graph)
    lasso, edges = (
        agreement(np.abs(to_square(other.weights, len(graph))).sum(axis=1), graph)
        for other in (fit(rows, **LASSO), network)
    )
    asked = replace(network, settings=replace(network.settings, top=TOP))
    positions, shares = find_candidates(asked)
    false = np.mean(to_pairs(graph)[np.append(np.flatnonzero(network.kept), positions)] == 0)
    return {
        "strength": ours,
        "strength by the lasso": lasso,
        "strength by tested edges": edges,
        "strength less the lasso's": ours - lasso,
        "false share less the stated": false - shares[-1],
    }


PROMISES = {
    "strength less the lasso's": Promise(least=0, at_bound=True),
    "false share less the stated": Promise(most=0.04),
}


def cell(name, make_graph, n_rows):
    return Cell(f"{name} / {n_rows} rows", partial(one_set, make_graph, n_rows), 100, PROMISES)


CELLS = [cell(*graph, n_rows) for graph in GRAPHS.items() for n_rows in (100, 200, 400, 1000)]
