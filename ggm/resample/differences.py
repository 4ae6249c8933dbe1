"""Bootstrap tests of whether two edges, or two nodes, differ."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ggm.arrays import Floats, blocks
from ggm.resample.tally import percentile_interval


def difference_table(
    names: Sequence[str], values: Floats, draws: np.ndarray, tail: float
) -> pd.DataFrame:
    """Every two of `names`, whose full-sample `values` were redrawn as the columns of `draws`.

    Two differ when the percentile interval of their difference leaves out zero. As in bootnet,
    each comparison stands alone, with no correction for their number.
    """
    first, second = np.triu_indices(len(names), 1)
    low, high = interval = np.empty((2, len(first)))
    for block in blocks(len(first), len(draws)):
        gaps = draws[:, first[block]] - draws[:, second[block]]
        interval[:, block] = percentile_interval(gaps, tail)
    # With fewer draws, even their whole range misses the truth more often than the level allows.
    enough_draws = (len(draws) + 1) * tail >= 0.5
    labels = np.array(names, dtype=object)
    return pd.DataFrame(
        {
            "first": labels[first],
            "second": labels[second],
            "difference": values[first] - values[second],
            "ci_low": low,
            "ci_high": high,
            "differs": ((low > 0) | (high < 0)) & enough_draws,
        }
    )
