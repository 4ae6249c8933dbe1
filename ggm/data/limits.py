"""How large an input may be. Each limit is checked before the memory is asked for."""

import math
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from ggm.core.errors import InputError

MOST_ROWS = 50_000_000
MOST_COLUMNS = 100_000
MOST_CELLS = 500_000_000
MOST_VARIABLES = 20_000
MOST_BYTES = 4 * 10**9
MOST_WORKBOOK_BYTES = 10**9

# A fit holds about four copies of the rows and ten square matrices.
_BYTES_PER_CELL = 32
_BYTES_PER_PAIR = 80


@cache
def memory() -> float:
    """The bytes of memory that this machine or container has, or infinity if it does not say."""
    sizes = [math.inf]
    with suppress(AttributeError, ValueError, OSError):
        sizes.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    with suppress(ValueError, OSError):
        sizes.append(int(Path("/sys/fs/cgroup/memory.max").read_text("ascii")))
    return min(sizes)


def check_bytes(size: int, most: float | None = None) -> None:
    """Refuse a file that holds `size` bytes or more once decompressed."""
    limit = min(most or MOST_BYTES, memory() / 2)
    if size > limit:
        raise InputError(
            f"The file holds more than {limit / 1e9:.3g} GB once decompressed, which is the limit. "
            "Save only the rows and columns that you need."
        )


def check_shape(n_rows: float, n_columns: int) -> None:
    """Refuse a table that is too large to read."""
    for size, most, noun in (
        (n_columns, MOST_COLUMNS, "columns"),
        (n_rows, MOST_ROWS, "rows"),
        (n_rows * n_columns, min(MOST_CELLS, memory() / _BYTES_PER_CELL), "cells"),
    ):
        if size > most:
            raise InputError(
                f"The table has about {size:,.0f} {noun}, and the limit on this machine is "
                f"{most:,.0f}. Save only the rows and columns that you need."
            )


def check_variables(n_rows: int, n_variables: int) -> None:
    """Refuse a choice of variables whose matrices would not fit in memory."""
    spare = max(0, memory() - n_rows * n_variables * _BYTES_PER_CELL)
    most = int(min(MOST_VARIABLES, math.sqrt(spare / _BYTES_PER_PAIR)))
    if n_variables > most:
        raise InputError(
            f"{n_variables:,} variables are too many: with these rows, the limit on this machine "
            f"is {most:,}. Choose fewer with `--most-variable` or `--columns`. If the variables "
            "are in the rows, use `--transpose`."
        )
