"""The test of each edge's difference between two groups."""

import numpy as np

from benchmarks.calibration import simulate
from benchmarks.calibration.comparisons import Groups
from ggm.analysis.comparison import compare_groups
from ggm.core.settings import Settings


def test_outliers_in_the_small_group_do_not_make_edges_differ():
    groups = Groups("", (150, 600), 14, rows=(simulate.contaminated, simulate.gaussian))
    generator, settings = np.random.default_rng(0), Settings(permutations=0)
    p_values = [
        compare_groups(groups.draw(generator)[0], settings).edges["p_value"] for _ in range(150)
    ]
    assert 0.025 < np.mean(np.array(p_values) <= 0.05) < 0.053
