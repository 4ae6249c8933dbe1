"""Choosing a network by EBIC or stepwise BIC, against qgraph.

Our time is that of `fit_network` from the rows, checks included. qgraph is given the correlations.
"""

from functools import partial

import numpy as np
import pandas as pd

import ggm
from benchmarks import problems
from benchmarks.harness import SHARED, best_time, compared, one_thread, print_table, run_r

_PEERS = {
    "glasso": "suppressWarnings(suppressMessages(EBICglasso(S, n, returnAllResults = TRUE)))",
    "stepwise": "ggmModSelect(S, n, verbose = FALSE)",
}
_ANSWERS = {
    "glasso": "network = fit$optnet, penalty = fit$lambda[which.min(fit$ebic)]",
    "stepwise": "network = fit$graph",
}


def cases():
    """A name, the rows and a method."""
    yield "modules", problems.modules(500, 20, strongest=0.8), "glasso"
    if SHARED.is_dir():
        bfi = pd.read_csv(SHARED / "data" / "bfi.csv").loc[:, "A1":"O5"].dropna().to_numpy()
        yield "bfi", bfi, "glasso"
        yield "bfi", bfi, "stepwise"
    yield "random graph", problems.random_graph(1000, 200), "glasso"
    yield "modules", problems.modules(2000, 200, count=20, strongest=0.8), "glasso"
    if real := problems.data_from_r():
        yield "big5", real["big5"], "glasso"
        yield "stock returns", real["stocks"][:, :200], "glasso"


def measure(name, rows, method):
    fit = partial(ggm.fit_network, rows, method=method, keep="selected")
    network = fit()
    code = f"report(seconds = best_time(fit <- {_PEERS[method]}, 3, 1), {_ANSWERS[method]})"
    peer = run_r(code, packages=["qgraph"], S=problems.correlation(rows), n=len(rows)) or {}
    times = compared(best_time(fit, repeats=20, budget=1), peer.get("seconds"))
    edges = np.count_nonzero(np.triu(peer["network"])) if peer else None
    penalties = network.penalty, float(peer["penalty"]) if "penalty" in peer else None
    label = f"{name}, {len(rows):,} x {rows.shape[1]}"
    return label, method, *times, len(network.edges), edges, *penalties


def main():
    one_thread()
    header = ["Data", "Method", "ggm (s)", "qgraph (s)", "Ratio", "Our edges", "Its edges"]
    print_table([*header, "Our penalty", "Its penalty"], (measure(*case) for case in cases()))


if __name__ == "__main__":
    main()
