"""Sums of what rows contribute to a correlation matrix.

Products of scores would not do: with their blanks filled in, they carry one block into the other.
"""

import numpy as np

from ggm.core.arrays import Floats, Integers, blocks
from ggm.estimate.correlation.base import Correlation, Influence, Products


def total(correlation: Correlation, rows: Integers) -> Floats:
    """The sum over `rows`, which are distinct and ascending."""
    matrix, influence, n_rows = correlation.matrix, correlation.influence, correlation.table.n_rows
    assert influence is not None
    if 2 * len(rows) > n_rows:
        return n_rows * matrix - total(correlation, np.delete(np.arange(int(n_rows)), rows))
    factors = influence.factors()
    if factors is None:
        parts = (influence.contributions(rows[part]) for part in blocks(len(rows), matrix.size))
        return sum((part.sum(axis=0) for part in parts), np.zeros_like(matrix))
    taken = take(factors, rows)
    if isinstance(influence, Products):
        return taken.T @ taken
    constant = influence.contributions(np.zeros(1, np.intp))[0] - np.outer(factors[0], factors[0])
    return taken.T @ taken + len(rows) * constant


def pooled_products(u: Floats, v: Floats, pools: Integers) -> Floats:
    """uᵀ v in each pool of the rows."""
    order, sizes = np.argsort(pools, kind="stable"), np.bincount(pools)
    sums = np.empty((len(sizes), u.shape[1], v.shape[1]))
    for pool, members in enumerate(np.split(order, sizes.cumsum()[:-1])):
        np.matmul(u[members].T, v[members], out=sums[pool])
    return sums


def pooled(
    influence: Influence, rows: Integers, pools: Integers, left: Floats, right: Floats
) -> Floats:
    """leftᵀ (the sum) right for each pool of `rows`, up to a constant for each row."""
    factors = influence.factors()
    if factors is not None:
        taken = take(factors, rows)
        return pooled_products(taken @ left, taken @ right, pools)
    order = np.argsort(pools, kind="stable")
    sums = np.zeros((pools.max() + 1, left.shape[1], right.shape[1]))
    for part in blocks(len(rows), len(left) ** 2):
        chosen, starts = np.unique(pools[order[part]], return_index=True)
        contributions = np.add.reduceat(influence.contributions(rows[order[part]]), starts)
        sums[chosen] += left.T @ contributions @ right
    return sums


def take(values: Floats, rows: Integers) -> Floats:
    """`values[rows]` for distinct, ascending rows: fast in either layout, and not always a copy."""
    if len(rows) == len(values):
        return values
    return values.T.take(rows, axis=1).T if values.flags.f_contiguous else values.take(rows, axis=0)
