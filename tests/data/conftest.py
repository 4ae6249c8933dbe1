"""Small tables, and short ways to put them through the reader and the checks."""

import numpy as np
import pandas as pd
import pytest

from ggm.analysis.api import read_table
from ggm.core.errors import InputError
from ggm.core.settings import Settings
from ggm.core.wording import on_command_line


@pytest.fixture
def prepare(tmp_path):
    """Text of several lines, and bytes, are written to a file first."""

    def run(data, command="network", **options):
        if isinstance(data, str) and "\n" in data:
            data = data.encode()
        if isinstance(data, bytes):
            (tmp_path / "table.csv").write_bytes(data)
            data = tmp_path / "table.csv"
        return read_table(command, data, Settings(**options))

    return run


@pytest.fixture
def refusal(prepare):
    def run(data, command="network", **options):
        with pytest.raises(InputError) as caught:
            prepare(data, command, **options)
        with on_command_line():
            return str(caught.value)

    return run


@pytest.fixture
def chain():
    values = np.random.default_rng(1).normal(size=(120, 5))
    values[:, 1:] += 0.5 * values[:, :-1]
    return pd.DataFrame(values.round(3), columns=list("abcde"))


@pytest.fixture
def items():
    rng = np.random.default_rng(2)
    values = 3 + 0.7 * rng.normal(size=(200, 1)) + rng.normal(size=(200, 8))
    return pd.DataFrame(np.clip(np.rint(values), 1, 5), columns=[f"q{j}" for j in range(1, 9)])
