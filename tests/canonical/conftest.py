import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def linked():
    """Make blocks x0.. and y0.. whose first `shared` columns load on one factor."""

    def make(n_rows=200, n_x=4, n_y=3, shared=2, loading=1.0, seed=0):
        generator = np.random.default_rng(seed)
        factor = loading * generator.standard_normal((n_rows, 1))
        x, y = (generator.standard_normal((n_rows, size)) for size in (n_x, n_y))
        x[:, :shared] += factor
        y[:, :shared] += factor
        names = [f"x{j}" for j in range(n_x)] + [f"y{j}" for j in range(n_y)]
        return pd.DataFrame(np.hstack([x, y]), columns=names)

    return make
