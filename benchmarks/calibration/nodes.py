"""Does a node's strength follow its true strength, and is a candidate's false share honest?

The lasso column is `--method glasso --keep selected`, which reproduces qgraph's EBICglasso. A graph
that the lasso itself fitted to real data has the lasso's bias, so each of those has a twin that
was fitted without a penalty.
"""

import argparse
from dataclasses import replace

import numpy as np

import ggm
from benchmarks.calibration import simulate
from benchmarks.harness import SHARED, one_thread, print_table
from ggm.core.arrays import to_pairs, to_square
from ggm.core.settings import Settings
from ggm.data.table import Table
from ggm.models.gaussian import GaussianModel, main_network
from ggm.network.candidates import find_candidates
from ggm.network.measures import Links

ROWS = (100, 200, 400, 1000)
TOP = 5
LASSO = {"method": "glasso", "keep": "selected"}


def graphs():
    real = {
        "bfi": (SHARED / "data" / "bfi.csv", {"columns": "A1..O5"}),
        "ptsd": (SHARED / "studies" / "ptsd.csv", {}),
    }
    for name, (path, options) in real.items():
        for title, method in (("lasso", "glasso"), ("no penalty", "stepwise")):
            fitted = ggm.fit_network(path, method=method, keep="selected", **options)
            yield f"{name}, {title}", simulate.partial_of(np.linalg.inv(fitted.precision))
    yield "hubs, 30", simulate.hub(30)
    yield "weak hubs, 50", simulate.weak_hubs(50)
    yield "random, 30", simulate.random_graph(30)
    yield "random, 150", simulate.random_graph(150)
    yield "dense, 20", simulate.dense(20)
    yield "no links, 25", simulate.empty(25)


def fit(rows, **options):
    size = rows.shape[1]
    names = tuple(map(str, range(size)))
    table = Table(variables=names, values=rows, n_rows=len(rows), ordinal=np.zeros(size, bool))
    return main_network(GaussianModel(Settings(**options)).fit(table))


def agreement(strength, partial):
    """The correlation with true strength, and 0 where either is the same for every node."""
    true = np.abs(partial).sum(axis=1)
    return np.corrcoef(strength, true)[0, 1] if np.ptp(strength) and np.ptp(true) else 0.0


def one_set(partial, n_rows, seed):
    rows = simulate.gaussian(np.random.default_rng(seed), simulate.correlation_of(partial), n_rows)
    network = fit(rows)
    links = Links.of(network)
    strengths = [links.totals(np.abs(links.weights))]
    for edges in (fit(rows, **LASSO), network):
        strengths.append(np.abs(to_square(edges.weights, len(partial))).sum(axis=1))
    asked = replace(network, settings=replace(network.settings, top=TOP))
    positions, shares = find_candidates(asked)
    admitted = np.append(np.flatnonzero(network.kept), positions)
    false = np.mean(to_pairs(partial)[admitted] == 0)
    return [*(agreement(strength, partial) for strength in strengths), shares[-1], false]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=40)
    seeds = range(parser.parse_args().sets)
    one_thread()
    header = ["Graph", "Rows", "Default", "EBIC lasso", "Tested edges"]
    rows = (
        (name, n, *np.mean([one_set(partial, n, [n, seed]) for seed in seeds], axis=0).round(2))
        for name, partial in graphs()
        for n in ROWS
    )
    print_table([*header, f"Share stated for candidate {TOP}", "Share found"], rows)


if __name__ == "__main__":
    main()
