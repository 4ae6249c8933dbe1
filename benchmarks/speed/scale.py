"""From a CSV file to the report with default settings, on every core: time and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import print_table

# (rows, columns, degrees of freedom of the tails or None for normal rows, share of blanks)
SIZES = [
    (100_000, 30, None, 0),
    (1_000_000, 30, None, 0),
    (1_000_000, 30, 5, 0.01),
    (500, 5_000, None, 0),
    (500, 5_000, 5, 0),
    (500, 10_000, None, 0),
]


def write_table(path, n_rows, size, tails, blanks):
    """Columns in modules of 25, each with a chain of neighbours and a weak common factor."""
    generator = np.random.default_rng(size)
    rows = generator.standard_normal((size, n_rows))
    for column in range(size):
        if column % 25:
            rows[column] += 0.6 * rows[column - 1]
        else:
            factor = generator.standard_normal(n_rows)
        rows[column] += 0.2 * factor
    if tails:
        rows /= np.sqrt(generator.chisquare(tails, n_rows) / tails)
    columns = [pa.array(row.round(4), mask=generator.random(n_rows) < blanks) for row in rows]
    pyarrow.csv.write_csv(pa.table(columns, names=[f"v{j}" for j in range(size)]), path)


def measure(n_rows, size, tails, blanks):
    with tempfile.TemporaryDirectory() as folder:
        write_table(Path(folder, "table.csv"), n_rows, size, tails, blanks)
        command = [sys.executable, "-m", "ggm", "network", "table.csv"]
        start = time.perf_counter()
        with Path(folder, "log").open("w") as log:
            process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            raise RuntimeError(Path(folder, "log").read_text())
    kind = ("heavy tails" if tails else "normal") + (f", {blanks:.0%} blank" if blanks else "")
    gigabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return f"{n_rows:,} × {size:,}", kind, seconds, gigabytes


def main():
    measure(60, 100, None, 0)  # so that no timed run compiles
    print_table(["Rows × columns", "Data", "Seconds", "Peak GB"], (measure(*s) for s in SIZES))


if __name__ == "__main__":
    main()
