"""Do compositions get a valid network?

The true amounts are log-normal with a known graph, unequal means and unequal spreads. ggm sees
their shares, or Poisson counts whose totals are log-normal, and runs with `--transform clr`.
"""

from functools import partial

import numpy as np
import pandas as pd

import ggm
from benchmarks.calibration.cells import ERROR_RATE, Cell, discoveries
from benchmarks.harness import SHARED
from ggm.core.arrays import to_pairs

# Rows, parts, and the typical count of a part; None for exact shares.
SHAPES = [
    *((50, 100, None), (200, 60, None), (2000, 60, None)),
    *((50, 100, 1000), (2000, 60, 1000), (200, 60, 100)),
    *((200, 60, 10), (500, 60, 10), (2000, 60, 10), (300, 180, 10)),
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


def one_set(graph, n_rows, size, depth, rng):
    partials = links(graph, size, rng)
    return discoveries(found(composition(partials, n_rows, depth, rng)), to_pairs(partials) != 0)


def gut_counts():
    return pd.read_csv(SHARED / "studies" / "amgut.csv").to_numpy()


def shuffled_gut(rng):
    return {"FDR": found(rng.permuted(gut_counts(), axis=0)).any()}


RATE = {"FDR": ERROR_RATE}
CELLS = [
    *(
        Cell(
            f"{f'counts of {depth}' if depth else 'shares'} / {graph} / {n_rows} × {size}",
            partial(one_set, graph, n_rows, size, depth),
            40,
            RATE,
        )
        for n_rows, size, depth in SHAPES
        for graph in ("none", "chain", "hubs", "random")
    ),
    Cell("American Gut", lambda _: {"edges found": found(gut_counts()).sum()}, 1),
    Cell("American Gut, shuffled", shuffled_gut, 40, RATE),
]
