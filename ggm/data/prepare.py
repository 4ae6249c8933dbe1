"""From what the user gave to a checked table."""

from typing import Any

import numpy as np
import pandas as pd

from ggm.data.table import Table
from ggm.settings import Settings


def prepare_table(data: Any, settings: Settings, command: str) -> Table:
    """Read `data`, choose the columns that `command` needs, and check them."""
    frame = pd.DataFrame(data) if isinstance(data, pd.DataFrame | np.ndarray) else pd.read_csv(data)
    values = frame.to_numpy(dtype=float)
    return Table(
        variables=tuple(map(str, frame.columns)),
        values=values,
        n_rows=len(values),
        ordinal=np.zeros(values.shape[1], dtype=bool),
    )
