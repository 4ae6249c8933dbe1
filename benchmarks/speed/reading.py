"""Reading and checking, against pandas reading the same file without any check.

python -m benchmarks.speed.reading
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import best_time, compared, one_thread, print_table
from ggm.core.settings import Settings
from ggm.data.prepare import prepare_table

prepare = partial(prepare_table, settings=Settings(), command="network")


def chain(n_rows: int, size: int, kind: str = "6 decimals") -> pd.DataFrame:
    rng = np.random.default_rng(0)
    values = rng.normal(size=(size, n_rows))
    for j in range(1, size):
        values[j] += 0.4 * values[j - 1]
    if kind == "6 decimals":
        values = values.round(6)
    elif kind == "1-5 items with blanks":
        values = np.clip(np.rint(3 + values), 1, 5)
        values[rng.random(values.shape) < 0.01] = np.nan
    return pd.DataFrame(values.T, columns=[f"x{j + 1}" for j in range(size)])


def files(folder: Path) -> Iterator[tuple[object, ...]]:
    path = folder / "table.csv"
    for n_rows, size, kind in (
        (2_800, 25, "1-5 items with blanks"),
        (100_000, 30, "6 decimals"),
        (1_000_000, 30, "6 decimals"),
        (1_000_000, 30, "full precision"),
        (1_000_000, 30, "1-5 items with blanks"),
        (500, 5_000, "6 decimals"),
    ):
        pyarrow.csv.write_csv(pa.table(chain(n_rows, size, kind)), path)
        ours, peer = best_time(partial(prepare, path)), best_time(partial(pd.read_csv, path))
        yield f"{n_rows:,} x {size:,}, {kind}", *compared(ours, peer)


def frames() -> Iterator[tuple[str, float]]:
    for n_rows, size, kind in (
        (2_800, 25, "1-5 items with blanks"),
        (30_000, 120, "6 decimals"),
        (3_000, 1_000, "6 decimals"),
        (500, 5_000, "6 decimals"),
        (500, 10_000, "6 decimals"),
    ):
        yield (
            f"{n_rows:,} x {size:,}, {kind}",
            best_time(partial(prepare, chain(n_rows, size, kind))),
        )


def main() -> None:
    one_thread()
    with tempfile.TemporaryDirectory() as folder:
        header = ["CSV file", "Read and check (s)", "pandas.read_csv (s)", "Times as fast"]
        print_table(header, files(Path(folder)))
    print_table(["DataFrame", "Check (s)"], frames())


if __name__ == "__main__":
    main()
