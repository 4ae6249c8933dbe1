"""A whole process with no stored machine code, against the first release.

Times are CPU seconds to the exit, with imports. The release comes from this checkout's history.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import problems
from benchmarks.harness import (
    CHECKOUT,
    RELEASE,
    SHARED,
    compared,
    one_thread,
    print_table,
    unpack_release,
)


def cases(folder):
    """A name, and the arguments of `python`."""
    # With edges this strong the lasso keeps some, and needs both of its precisions.
    wide, network = folder / "wide.csv", ["-m", "ggm", "network"]
    pd.DataFrame(problems.chain(100, 300, link=0.8)).add_prefix("v").to_csv(wide, index=False)
    yield "`ggm demo`", ["-m", "ggm", "demo"]
    if SHARED.is_dir():
        lasso = [SHARED / "data" / "bfi.csv", "--columns", "A1..O5", "--method", "glasso"]
        yield "`ggm network --method glasso`, bfi", network + lasso
        yield "`ggm network`, ecoli, 9 × 102", [*network, SHARED / "data" / "ecoli.csv"]
    yield "`ggm network`, chain, 100 × 300", [*network, wide]
    start = f"import ggm, pandas; rows = pandas.read_csv({str(wide)!r}); ggm."
    for name, call in [
        (
            '`fit_network(method="glasso")`, 100 × 25',
            "fit_network(rows.iloc[:, :25], method='glasso')",
        ),
        ("`fit_network`, 100 × 300", "fit_network(rows)"),
        ("`graphical_lasso`, 300 variables", "graphical_lasso(rows.corr(), 0.3)"),
    ]:
        yield name, ["-c", start + call]


def seconds(source, arguments, cache):
    """The CPU time of one run of the package in `source`, which keeps its code in `cache`."""
    environment = {**os.environ, "PYTHONPATH": str(source), "NUMBA_CACHE_DIR": cache}
    before, command = os.times(), [sys.executable, *arguments]
    subprocess.run(command, cwd=cache, env=environment, check=True, capture_output=True)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def measure(name, arguments, release):
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as its:
        first, second = (seconds(CHECKOUT, arguments, ours) for _ in range(2))
        return name, *compared(first, release and seconds(release, arguments, its)), second


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--alone", action="store_true", help="leave out the release, which is slow")
    alone = parser.parse_args().alone
    one_thread()
    with tempfile.TemporaryDirectory() as name:
        release = None if alone else unpack_release(Path(name))
        header = ["Work", "First run (s)", f"{RELEASE} (s)", "Times as fast", "Second run (s)"]
        print_table(header, (measure(*case, release) for case in cases(Path(name))))


if __name__ == "__main__":
    main()
