"""Simulated tables with a known network."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration import simulate


@pytest.fixture(scope="session")
def chain_rows():
    """`chain_rows(n)` is a table whose columns a, b, c, ... form a chain."""

    def draw(n_rows, size=6, seed=0, rows=simulate.gaussian):
        partial = simulate.chain(size, np.resize([0.5, 0.2, 0.3, 0.45, 0.25], size - 1))
        values = rows(np.random.default_rng(seed), simulate.correlation_of(partial), n_rows)
        names = list("abcdefghij"[:size]) if size <= 10 else [f"v{i}" for i in range(size)]
        return pd.DataFrame(values, columns=names)

    return draw
