"""Seeded rows of data for the lasso's benchmarks, studies and tests."""

import networkx as nx
import numpy as np

from benchmarks.harness import run_r


def chain(n_rows, size, seed=0, link=0.5):
    """Each column is `link` times the one before, plus noise; the columns are then shuffled."""
    generator = np.random.default_rng(seed)
    columns = generator.standard_normal((size, n_rows))
    for column in range(1, size):
        columns[column] = link * columns[column - 1] + np.sqrt(1 - link**2) * columns[column]
    return generator.permutation(columns).T


def random_graph(n_rows, size, seed=0, parents=2):
    """Each column depends on a few earlier ones, chosen at random."""
    generator = np.random.default_rng(seed)
    columns = generator.standard_normal((size, n_rows))
    for column in range(1, size):
        weights = generator.uniform(0.2, 0.5, parents) * generator.choice([-1, 1], parents)
        columns[column] += weights @ columns[generator.integers(column, size=parents)]
    return columns.T


def modules(n_rows, size, seed=0, count=5, weakest=0.5, strongest=0.95):
    """Each column loads on one of `count` factors, like the items of a scale or linked genes."""
    generator = np.random.default_rng(seed)
    loadings = generator.uniform(weakest, strongest, size)
    common = generator.standard_normal((n_rows, count))[:, generator.integers(count, size=size)]
    return loadings * common + np.sqrt(1 - loadings**2) * generator.standard_normal((n_rows, size))


def survey(n_rows, size, seed=0, levels=0, blanks=0.0):
    """Five scales with moderate loadings, cut into `levels` if there are any, with some
    `blanks`."""
    rows = modules(n_rows, size, seed, weakest=0.4, strongest=0.8)
    if levels:
        rows = np.digitize(rows, np.linspace(-2, 2, levels + 1)[1:-1]) + 1.0
    return np.where(np.random.default_rng([seed, 1]).random(rows.shape) < blanks, np.nan, rows)


def factors(n_rows, size, seed=0, count=10, noise=0.5):
    """Every column loads on all of `count` factors. `noise` is its variance relative to theirs."""
    generator = np.random.default_rng(seed)
    common = generator.standard_normal((n_rows, count)) @ generator.standard_normal((count, size))
    return common + np.sqrt(count * noise) * generator.standard_normal((n_rows, size))


def from_graph(n_rows, graph, seed=0):
    """Normal rows whose precision matrix has the edges of `graph`; the columns are shuffled."""
    generator, size = np.random.default_rng(seed), len(graph)
    weights = generator.uniform(0.2, 0.4, (size, size)) * generator.choice([-1, 1], (size, size))
    precision = np.triu(nx.to_numpy_array(graph) * weights)
    precision += precision.T
    precision += (0.2 - np.linalg.eigvalsh(precision)[0]) * np.eye(size)
    noise = generator.standard_normal((size, n_rows))
    return generator.permutation(np.linalg.solve(np.linalg.cholesky(precision).T, noise)).T


def correlation(rows):
    return np.corrcoef(rows, rowvar=False)


def violation(sample, precision, penalty):
    """The largest violation of the lasso's optimality conditions, from their definition."""
    gap = np.linalg.inv(precision) - sample
    broken = np.where(precision != 0, abs(gap - penalty * np.sign(precision)), abs(gap) - penalty)
    np.fill_diagonal(broken, abs(gap.diagonal()))
    return broken.max()


def data_from_r():
    """qgraph's `big5` (500 x 240) and the log returns of huge's `stockdata` (1,257 x 452)."""
    code = "data(big5); data(stockdata); report(big5 = big5, stocks = diff(log(stockdata$data)))"
    return run_r(code, packages=["qgraph", "huge"]) or {}
