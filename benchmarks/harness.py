"""What every benchmark needs: one thread, a timer, the R peers and a table.

Peers in R are run by the programs named in GGM_RSCRIPT (qgraph and its relatives) and
GGM_RSCRIPT_FAST (glassoFast and PMA). Both default to `Rscript`.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from ggm.core.arrays import Floats

CHECKOUT = Path(__file__).resolve().parents[1]
SHARED = CHECKOUT.parent / "shared"
RELEASE = "7dcf516"

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_R_HELPERS = Path(__file__).with_name("harness.R")


def one_thread() -> None:
    """Hold this process, the libraries it has yet to load and its children to one thread."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    threadpool_limits(1)


def best_time(
    work: Callable[[], object],
    repeats: int = 5,
    budget: float = 3.0,
    clock: Callable[[], float] = time.process_time,
) -> float:
    """The fewest seconds that `work` took in `repeats` runs, or in those begun within `budget`.

    The clock counts this process's CPU time. Pass `time.perf_counter` to time other processes.
    """
    seconds: list[float] = []
    while len(seconds) < repeats and sum(seconds) < budget:
        start = clock()
        work()
        seconds.append(clock() - start)
    return min(seconds)


def unpack_release(folder: Path) -> Path:
    """Put the first release, from this checkout's history, into `folder`."""
    archive = subprocess.check_output(["git", "archive", RELEASE, "ggm"], cwd=CHECKOUT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)  # as pip does
    return folder


def rscript(fast: bool = False) -> str:
    """The program that runs the R peers."""
    return os.environ.get(_rscript_variable(fast), "Rscript")


def has_r(*packages: str, fast: bool = False) -> bool:
    """Whether R can load `packages`. If not, one line on standard error says what to set."""
    loads = "".join(f"library({package});" for package in packages) + "invisible()"
    try:
        subprocess.run([rscript(fast), "-e", loads], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        wanted, variable = ", ".join(packages), _rscript_variable(fast)
        print(f"Peer missing: set {variable} to an Rscript that has {wanted}.", file=sys.stderr)
        return False
    return True


def run_r(
    code: str, *, packages: Sequence[str] = (), fast: bool = False, **inputs: ArrayLike
) -> dict[str, Floats] | None:
    """Run R `code` and return what it reports, or None if the peer is missing.

    Each of `inputs` (a number, vector or matrix) is an R variable of that name. In R,
    `report(name = value, ...)` sends numbers back and `best_time(expression)` times as we do:

        run_r("report(seconds = best_time(r <- cor(x)), r = r)", x=rows)["seconds"]
    """
    if not has_r(*packages, fast=fast):
        return None
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for variable, value in inputs.items():
            _write_array(folder / f"{variable}.in", np.asarray(value, dtype=float))
        loads = [f"suppressMessages(library({package}))" for package in packages]
        script = folder / "script.R"
        script.write_text("\n".join([_R_HELPERS.read_text("utf-8"), *loads, code]), "utf-8")
        run = subprocess.run([rscript(fast), script, folder], capture_output=True, text=True)
        if run.returncode:
            raise RuntimeError(f"R failed:\n{run.stderr}")
        return {path.stem: _read_array(path) for path in folder.glob("*.out")}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is known. None is shown as a dash."""
    print("| " + " | ".join(header) + " |")
    print("|" + " --- |" * len(header))
    for row in rows:
        print("| " + " | ".join(map(_cell, row)) + " |", flush=True)
    print()


def compared(ours: float, peer: float | Floats | None) -> tuple[float, float | None, float | None]:
    """The three cells of a comparison: our seconds, the peer's, and how many times faster."""
    return (ours, None, None) if peer is None else (ours, float(peer), float(peer) / ours)


def _cell(value: object) -> str:
    if value is None:
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)


def _rscript_variable(fast: bool) -> str:
    return "GGM_RSCRIPT_FAST" if fast else "GGM_RSCRIPT"


def _write_array(path: Path, array: Floats) -> None:
    np.concatenate([[array.ndim], array.shape, array.ravel(order="F")]).tofile(path)


def _read_array(path: Path) -> Floats:
    numbers = np.fromfile(path)
    start = 1 + int(numbers[0])
    return numbers[start:].reshape(numbers[1:start].astype(int), order="F")
