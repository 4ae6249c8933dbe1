"""A loop gives the same bits in plain Python as when it is compiled."""

import numpy as np
import pandas as pd
import pytest

import ggm
from ggm.core import loops


@pytest.mark.parametrize("seed", range(3))
def test_compiling_changes_no_digit_of_em_paths_or_communities(seed):
    generator = np.random.default_rng(seed)
    rows = generator.normal(size=(150, 12)).cumsum(axis=1)
    rows[generator.random(rows.shape) < 0.08] = np.nan
    tables = []
    for most_steps in (np.inf, -1):
        with loops.interpreting_at_most(most_steps):
            network = ggm.fit_network(rows, correction="none")
            tables.append((network.correlation, network.nodes))
    assert network.settings.missing == "em"
    for interpreted, compiled in zip(*tables, strict=True):
        pd.testing.assert_frame_equal(interpreted, compiled, check_exact=True)
