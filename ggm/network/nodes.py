"""The table of node measures."""

import numpy as np
import pandas as pd

from ggm.arrays import to_square
from ggm.network.fit import Fit


def node_table(fit: Fit) -> pd.DataFrame:
    """One row per variable."""
    variables = fit.correlation.table.variables
    weights = to_square(fit.weights, len(variables))
    return pd.DataFrame(
        {"strength": np.abs(weights).sum(axis=0), "expected_influence": weights.sum(axis=0)},
        index=pd.Index(variables, name="variable"),
    )
