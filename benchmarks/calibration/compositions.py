"""Do compositions get a valid network? `python -m benchmarks.calibration.compositions`.

The true amounts are log-normal with a known graph, unequal means and unequal spreads. ggm sees
their shares, or Poisson counts whose totals are log-normal, and runs with `--transform clr`.
"""

import argparse

import numpy as np
import pandas as pd

import ggm
from benchmarks.harness import SHARED, one_thread
from ggm.core.arrays import to_pairs

# Rows, parts, and the typical count of a part; None for exact shares.
CELLS = [
    *((50, 100, None), (200, 60, None), (2000, 60, None)),
    *((50, 100, 1000), (2000, 60, 1000), (200, 60, 10), (2000, 60, 10)),
]


def links(graph, size, rng):
    """Partial correlations."""
    upper = np.zeros((size, size))
    if graph == "chain":
        upper[np.arange(size - 1), np.arange(1, size)] = 0.45
    if graph == "hubs":
        for hub in range(0, size, 6):
            upper[hub, hub + 1 : hub + 6] = 0.4
    if graph == "random":
        upper = np.triu(rng.random((size, size)) < 2 / size, 1) * rng.choice([-1, 1], upper.shape)
        upper = upper * 0.9 / np.linalg.eigvalsh(upper + upper.T)[-1]
    return upper + upper.T


def composition(partials, n_rows, depth, rng):
    size = len(partials)
    logs = rng.multivariate_normal(np.zeros(size), np.linalg.inv(np.eye(size) - partials), n_rows)
    amounts = np.exp(
        logs / logs.std(axis=0) * rng.uniform(0.5, 1.5, size) + rng.normal(0, 1.5, size)
    )
    shares = amounts / amounts.sum(axis=1, keepdims=True)
    if depth is None:
        return shares
    return rng.poisson(shares * depth * size * rng.lognormal(size=(n_rows, 1)))


def found(table):
    """Which pairs are edges. The tests are the same under every estimator, so take a quick one."""
    network = ggm.fit_network(table, transform="clr", method="shrinkage")
    names = [f"V{j + 1}" for j in range(table.shape[1])]
    kept = (network.p_adjusted <= 0.05).reindex(index=names, columns=names, fill_value=False)
    return to_pairs(kept.to_numpy(float)) > 0


def cell(graph, n_rows, size, depth, sets):
    rng, rates = np.random.default_rng([n_rows, size, len(graph)]), []
    for _ in range(sets):
        partials = links(graph, size, rng)
        kept, true = found(composition(partials, n_rows, depth, rng)), to_pairs(partials) != 0
        rates.append([sum(kept & ~true) / max(sum(kept), 1), sum(kept & true) / max(sum(true), 1)])
    error, power = np.mean(rates, axis=0)
    return f"{error:.2f}" + (f" ({power:.2f})" if graph != "none" else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=40)
    sets = parser.parse_args().sets
    one_thread()
    graphs = ("none", "chain", "hubs", "random")
    print("| Rows x parts | Count |", " | ".join(graphs), "|")
    for n_rows, size, depth in CELLS:
        rates = (cell(graph, n_rows, size, depth, sets) for graph in graphs)
        print(f"| {n_rows} x {size} | {depth or 'shares'} |", " | ".join(rates), "|", flush=True)
    if (gut := SHARED / "studies" / "amgut.csv").exists():
        counts, rng = pd.read_csv(gut).to_numpy(), np.random.default_rng(0)
        shuffled = np.mean([found(rng.permuted(counts, axis=0)).sum() for _ in range(sets)])
        print(f"American Gut: {found(counts).sum()} edges; shuffled, {shuffled:.2f} on average")


if __name__ == "__main__":
    main()
