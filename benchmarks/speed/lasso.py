"""One graphical lasso fit, against R's glassoFast.

glassoFast runs with thr = 1e-5. Our tolerance is the violation that its answer reaches, so ours is
never the less accurate. Both violations are computed here, from the definition.
"""

import argparse
from functools import partial
from statistics import geometric_mean

import pandas as pd

import ggm
from benchmarks import problems
from benchmarks.harness import SHARED, best_time, compared, has_r, one_thread, print_table, run_r

_GLASSO_FAST = """
rho <- matrix(penalty, nrow(S), nrow(S)); diag(rho) <- 0
report(seconds = best_time(fit <- glassoFast(S, rho, thr = 1e-5), 3, 1), precision = fit$wi)
"""


def cases(most_variables):
    """A name, the rows and a penalty."""
    real = problems.data_from_r()
    if real:
        yield "big5", real["big5"], 0.1
        yield "stock returns", real["stocks"], 0.1
        yield "stock returns", real["stocks"], 0.4
    if SHARED.is_dir():
        yield "nutrimouse", pd.read_csv(SHARED / "data" / "nutrimouse.csv").to_numpy(), 0.2
    synthetic = [
        ("random graph", problems.random_graph, 1000, 200, 0.08),
        ("modules", problems.modules, 200, 400, 0.2),
        ("factors", partial(problems.factors, count=4), 22, 800, 0.5),
        ("chain", problems.chain, 500, 1000, 0.15),
        ("random graph", problems.random_graph, 2000, 1000, 0.1),
        ("factors", problems.factors, 500, 1500, 0.35),
        ("random graph", problems.random_graph, 500, 2500, 0.2),
        ("chain", problems.chain, 500, 5000, 0.17),
    ]
    for name, family, n_rows, size, penalty in synthetic:
        if size <= most_variables:
            yield name, family(n_rows, size), penalty


def measure(rows, penalty, with_peer):
    """Our seconds, glassoFast's, the ratio, and the two violations."""
    sample, seconds, reached = problems.correlation(rows), None, None
    if with_peer:
        peer = run_r(_GLASSO_FAST, packages=["glassoFast"], fast=True, S=sample, penalty=penalty)
        seconds, reached = peer["seconds"], problems.violation(sample, peer["precision"], penalty)
    fit = partial(ggm.graphical_lasso, sample, penalty, tol=reached or 1e-6)
    violation = problems.violation(sample, fit().precision, penalty)
    return *compared(best_time(fit), seconds), violation, reached


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--most-variables", type=int, default=5000)
    most_variables = parser.parse_args().most_variables
    one_thread()
    with_peer, ratios = has_r("glassoFast", fast=True), []

    def rows():
        for name, data, penalty in cases(most_variables):
            cells = measure(data, penalty, with_peer)
            ratios.append(cells[2])
            yield f"{name}, {len(data):,} x {data.shape[1]:,}", penalty, *cells

    header = ["Data", "Penalty", "ggm (s)", "glassoFast (s)", "Ratio"]
    print_table([*header, "Our violation", "Its violation"], rows())
    if with_peer:
        print(f"Geometric mean {geometric_mean(ratios):.1f}, lowest {min(ratios):.1f}.")


if __name__ == "__main__":
    main()
