"""True and false edges, beside GeneNet, huge and qgraph. `python -m benchmarks.calibration.peers`

Every method runs with its defaults on the same data sets, which huge needs standardised. ggm and
GeneNet are asked for a false discovery rate of 0.05; the other two promise none.
"""

import argparse

import numpy as np
import pandas as pd

import ggm
from benchmarks.calibration import simulate as sim
from benchmarks.calibration.sparsity import bfi, dense_positive
from benchmarks.harness import SHARED, one_thread, print_table, run_r
from ggm.core.arrays import to_pairs

# Each makes a matrix of the rows `x` that is non-zero for an edge, above the diagonal.
PEERS = {
    "GeneNet": """
        tests <- network.test.edges(ggm.estimate.pcor(x), plot = FALSE)
        found <- diag(ncol(x))
        found[as.matrix(tests[tests$qval <= 0.05, c("node1", "node2")])] <- 1
        found + t(found)""",
    "huge": "as.matrix(huge.select(huge(scale(x)))$refit)",
    "qgraph": "EBICglasso(cor(x), nrow(x))",
}
_EACH_SET = """
set.seed(1)
fit <- function(x) {{ {} }}
kept <- function(x) tryCatch(1 * (fit(x) != 0), error = function(e) diag(ncol(x)) * NaN)
report(found = t(apply(sets, 1, kept)))
"""
SIMULATED = [
    ("Chain", sim.chain, 80, 50),
    ("Tight chain", sim.tight_chain, 200, 50),
    ("Hubs", sim.hub, 160, 100),
    ("Random graph", sim.random_graph, 100, 150),
    ("Modules", sim.modules, 250, 100),
    ("One driver", sim.one_driver, 300, 60),
    ("Dense, positive", dense_positive, 400, 40),
    ("bfi's graph", bfi, 250, 25),
    ("bfi's graph", bfi, 2500, 25),
]


def simulated(n_sets):
    """Each design's name, its data sets, and each one's true pairs."""
    for name, graph, n_rows, size in SIMULATED:
        if graph is bfi and not SHARED.exists():
            continue
        generator, partial = np.random.default_rng(0), graph(size)
        sets = [sim.gaussian(generator, sim.correlation_of(partial), n_rows) for _ in range(n_sets)]
        yield name, np.array(sets), [to_pairs(partial) != 0] * n_sets
        if graph is sim.chain:
            yield "Chain, log-normal", np.exp(sets), [to_pairs(partial) != 0] * n_sets


def studies():
    def truth(name, variables):
        links = pd.read_csv(SHARED / "studies" / f"{name}_truth.csv")
        linked = np.zeros((len(variables),) * 2, dtype=bool)
        linked[variables.get_indexer(links.source), variables.get_indexer(links.target)] = True
        return to_pairs(linked | linked.T)

    if not SHARED.exists():
        return
    genes = {f"dream4_{k}": pd.read_csv(SHARED / "studies" / f"dream4_{k}.csv") for k in (1, 2, 3)}
    truths = [truth(name, frame.columns) for name, frame in genes.items()]
    yield "DREAM4", np.array(list(genes.values())), truths
    scans = pd.read_csv(SHARED / "studies" / "netsim.csv", index_col="subject")
    subjects = [frame for _, frame in scans.groupby("subject")]
    yield "netsim", np.array(subjects), [truth("netsim", scans.columns)] * len(subjects)


def edges_found(method, sets):
    """For each data set, 1 for the pairs that are kept. NaN if refused, and None without R."""
    if method == "ggm":
        return np.array([ggm.fit_network(rows).network.kept for rows in sets], dtype=float)
    answer = run_r(_EACH_SET.format(PEERS[method]), packages=[method], sets=sets)
    shape = (sets.shape[2],) * 2
    return answer and np.array([to_pairs(found.reshape(shape)) for found in answer["found"]])


def score(found, truths):
    if found is None:
        return None
    if np.isnan(found).any():
        return "refused"
    return f"{np.sum(found * truths):.0f} + {np.sum(found * ~np.array(truths)):.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=5)
    parser.add_argument("--methods", nargs="+", default=["ggm", *PEERS], choices=["ggm", *PEERS])
    arguments = parser.parse_args()
    one_thread()
    rows = (
        (
            name,
            " × ".join(f"{length:,}" for length in sets.shape),
            f"{np.sum(truths):,}",
            *(score(edges_found(method, sets), truths) for method in arguments.methods),
        )
        for name, sets, truths in (*simulated(arguments.sets), *studies())
    )
    print_table(("Data", "Sets × n × p", "Edges", *arguments.methods), rows)


if __name__ == "__main__":
    main()
