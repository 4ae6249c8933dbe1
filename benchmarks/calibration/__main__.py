"""Run calibration studies, save their figures in docs/calibration.csv, and update the manual."""

import argparse
import re
import time
import traceback
from importlib import import_module

import pandas as pd
from joblib import Parallel, delayed

from benchmarks.calibration import results
from benchmarks.calibration.cells import failures, measure
from benchmarks.harness import one_thread

# Each is a module with a list of `CELLS`. Those of R do not depend on our code, and run if named.
STUDIES = (
    *("planning", "bootstrap", "comparisons", "dynamics", "shapes", "sparsity", "roles", "edges"),
    *("known", "blocks", "cca", "nodes", "compositions", "checks", "penalty"),
)
OF_R = ("peers", "lme4")


def cells_of(study):
    return import_module(f"benchmarks.calibration.{study}").CELLS


def run_cell(study, cell, scale):
    """The cell's figures, or None if its data or its peer is missing; and the CPU seconds."""
    one_thread()
    start = time.process_time()
    try:
        figures = measure(cell, max(1, round(cell.sets * scale)) if cell.sets > 1 else 1)
    except FileNotFoundError:
        figures = None
    except Exception as error:
        traceback.print_exc()
        crash = {"sets": 1, "value": 1, "standard_error": 0, "promise": "at most 0", "holds": "no"}
        figures = pd.DataFrame(crash, pd.Index([f"crash: {type(error).__name__}"], name="measure"))
    return study, cell.name, figures, time.process_time() - start


def run(studies, path, *, only="", scale=1.0, jobs=1):
    """Run the cells of each of `studies`, and save each as it ends."""
    tasks = (
        delayed(run_cell)(study, cell, scale)
        for study, cells in studies.items()
        for cell in cells
        if re.search(only, cell.name)
    )
    parallel = Parallel(jobs, return_as="generator_unordered", batch_size=1)
    for study, name, figures, seconds in parallel(tasks):
        verdict = "skipped: needs ../shared or R"
        if figures is not None:
            rows = figures.reset_index().assign(study=study, cell=name)
            results.save(path, study, [cell.name for cell in studies[study]], rows)
            verdict = "FAILS " + "; ".join(failures(figures)) if failures(figures) else "ok"
        print(f"{seconds:6.1f} s  {study}: {name}: {verdict}", flush=True)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.calibration", description=__doc__)
    parser.add_argument("study", nargs="*", help=f"of {', '.join(STUDIES + OF_R)}")
    parser.add_argument("--jobs", type=int, default=-1, help="processes; by default one a core")
    parser.add_argument("--scale", type=float, default=1.0, help="times as many data sets")
    parser.add_argument("--only", default="", help="run the cells whose name matches this")
    asked = parser.parse_args()
    if unknown := set(asked.study) - {*STUDIES, *OF_R}:
        parser.error(f"no study {sorted(unknown)}. Choose from {', '.join(STUDIES + OF_R)}.")
    studies = {study: cells_of(study) for study in asked.study or STUDIES}
    try:
        run(studies, results.CSV, only=asked.only, scale=asked.scale, jobs=asked.jobs)
    finally:
        page = results.CSV.with_suffix(".md")
        page.write_text(results.with_tables(page.read_text("utf-8"), results.read()), "utf-8")


if __name__ == "__main__":
    main()
