"""A whole plan for 20 variables, against 500 of qgraph's EBICglasso fits of one such study."""

import numpy as np

import ggm
from benchmarks.harness import best_time, compared, one_thread, print_table, run_r

_PEER = "report(seconds = 500 * best_time(suppressWarnings(suppressMessages(EBICglasso(S, n)))))"
CASES = {
    "Normal": {},
    "Five levels": {"likert": 5},
    "Five levels, 10% blank": {"likert": 5, "blanks": 0.1},
    "EBIC lasso": {"keep": "selected"},
}


def measure(name, options):
    plans = []

    def work():
        plans.append(ggm.plan_study(variables=20, edges=30, weight=0.15, **options))

    seconds, n_rows = best_time(work, repeats=1), plans[0].n_samples
    rows = plans[0].population.sample(np.random.default_rng(0), n_rows).values
    matrix = np.corrcoef(np.where(np.isnan(rows), np.nanmean(rows), rows).T)
    peer = run_r(_PEER, packages=["qgraph"], S=matrix, n=n_rows) or {}
    return name, n_rows, *compared(seconds, peer.get("seconds"))


def main():
    one_thread()
    header = ["Study", "Planned rows", "ggm (s)", "qgraph (s)", "Ratio"]
    print_table(header, (measure(*case) for case in CASES.items()))


if __name__ == "__main__":
    main()
