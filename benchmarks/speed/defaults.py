"""Default settings on tables with blanks, against the first release and GeneNet.

Each side runs in a process of its own, which warms up on a few draws or a small table first.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import ggm
from benchmarks import problems
from benchmarks.harness import (
    CHECKOUT,
    RELEASE,
    best_time,
    compared,
    one_thread,
    print_table,
    run_r,
    unpack_release,
)

_TIMER = """
import resource, sys, time, numpy, pandas, ggm
rows = pandas.DataFrame(numpy.load("rows.npy")).add_prefix("v")
def work(rows, draws): {work}
work(rows if {draws} else rows.iloc[:400, :20], 2)
start = time.process_time()
work(rows, {draws})
print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20)
"""
_BOOTSTRAP = "ggm.fit_network(rows{}).bootstrap(draws).contents()"
_COMPARISON = "ggm.compare_networks(rows.assign(arm=rows.index % 2), by='arm', permutations=draws)"
_GENENET = """report(seconds = best_time(repeats = 1,
  network.test.edges(ggm.estimate.pcor(x, verbose = FALSE), plot = FALSE, verbose = FALSE)))"""


def cases():
    """A name, the rows, the work, and the number of draws."""
    for shape, levels in (("normal", 0), ("five levels", 5)):
        rows = problems.survey(900, 35, seed=11, levels=levels, blanks=0.06)
        yield f"Bootstrap, 900 × 35, {shape}, 6% blank", rows, _BOOTSTRAP.format(""), 200
        rows = problems.survey(1200, 28, seed=12, levels=levels, blanks=0.04)
        yield f"Comparison, 1,200 × 28, {shape}, 4% blank", rows, _COMPARISON, 200
    rows, work = problems.survey(3000, 20, 13, 5), _BOOTSTRAP.format(", correlation='polychoric'")
    yield "Polychoric bootstrap, 3,000 × 20", rows, work, 500
    rows = problems.survey(1500, 96, seed=14, blanks=0.05)
    yield "Network, 1,500 × 96, 5% blank", rows, "ggm.fit_network(rows).edges", 0


def measure(source, folder, work, draws):
    """CPU seconds and peak GB of the package in `source`."""
    # Unless told not to, the release goes on to compile all of its methods.
    environment = {**os.environ, "PYTHONPATH": str(source), "GGM_COMPILE_LAZILY": "1"}
    command = [sys.executable, "-c", _TIMER.format(work=work, draws=draws)]
    run = subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return tuple(map(float, run.stdout.split()))


def beside_the_release(folder):
    release = unpack_release(Path(tempfile.mkdtemp(dir=folder)))
    for name, rows, work, draws in cases():
        np.save(folder / "rows.npy", rows)
        ours, memory = min(measure(CHECKOUT, folder, work, draws) for _ in range(2))
        its, its_memory = measure(release, folder, work, draws)
        yield name, draws or None, *compared(ours, its), memory, its_memory


def beside_genenet():
    for draw in (problems.chain, problems.random_graph, problems.modules):
        rows = draw(500, 2000, seed=15)
        ours = best_time(lambda: ggm.fit_network(rows).edges, 3, budget=20)  # noqa: B023
        peer = run_r(_GENENET, packages=["GeneNet"], x=rows)
        yield draw.__name__.replace("_", " "), *compared(ours, peer and peer["seconds"])


def main():
    one_thread()
    with tempfile.TemporaryDirectory() as name:
        header = ["Work", "Draws", "ggm (s)", f"{RELEASE} (s)", "Ratio", "Peak GB", "Its peak GB"]
        print_table(header, beside_the_release(Path(name)))
    print_table(["Network, 500 × 2,000", "ggm (s)", "GeneNet (s)", "Ratio"], beside_genenet())


if __name__ == "__main__":
    main()
