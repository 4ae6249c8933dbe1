"""Do edge tests and intervals keep their promise? `python -m benchmarks.calibration.edges`

Each cell draws seeded data sets from a known graph and fits them with the default test and with
the textbook one (the t test, with pairwise deletion of blanks). The correlation is Pearson's unless
the cell names another; `shapes.py` studies the default choice.
"""

import argparse
import re
import zlib
from dataclasses import dataclass, field, replace

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.calibration import simulate
from benchmarks.calibration.edge_cells import CELLS
from ggm.core.arrays import to_pairs
from ggm.core.errors import InputError
from ggm.core.network import STATUSES
from ggm.core.settings import Settings
from ggm.data.table import Key, Table
from ggm.estimate.correlation import estimate_correlation, resolve_missing
from ggm.estimate.methods import resolve_method
from ggm.inference.corrections import adjust
from ggm.inference.edges import assess_edges
from ggm.inference.plan import Plan, choose_test

LEVEL = 0.05
LEAST_COVERAGE = 0.93


@dataclass
class Tally:
    """One entry per data set that was not refused."""

    any_false_edge: list = field(default_factory=list)
    false_share: list = field(default_factory=list)
    power: list = field(default_factory=list)
    bh_power: list = field(default_factory=list)
    covered: list = field(default_factory=list)
    edges_covered: list = field(default_factory=list)
    any_false_absence: list = field(default_factory=list)
    refused: int = 0

    def add(self, tests, truth):
        null = truth == 0
        holm, bh = tests.p_adjusted <= LEVEL, adjust(tests.p_value, "bh") <= LEVEL
        covered = (tests.ci_low <= truth) & (truth <= tests.ci_high)
        absent = tests.status == STATUSES.index("absent")
        self.any_false_edge.append(holm[null].any())
        self.false_share.append(bh[null].sum() / max(1, bh.sum()))
        self.covered.append(covered.mean())
        self.any_false_absence.append((absent & (np.abs(truth) >= Settings.negligible)).any())
        if not null.all():
            self.power.append(holm[~null].mean())
            self.bh_power.append(bh[~null].mean())
            self.edges_covered.append(covered[~null].mean())

    def failures(self, n_rows):
        """The promises that are missed by more than two standard errors of simulation."""
        rates = {
            "FWER": self.any_false_edge,
            "FDR": self.false_share,
            "absence": self.any_false_absence,
        }
        noise = 2 * np.sqrt(LEVEL * (1 - LEVEL) / len(self.covered))
        missed = [name for name, rate in rates.items() if np.mean(rate) > LEVEL + noise]
        if n_rows >= 250 and np.mean(self.covered) < LEAST_COVERAGE:
            missed.append("coverage")
        return missed


def draw_table(cell, generator, matrix):
    values = cell.rows(generator, matrix, cell.n)
    for change in cell.changes:
        values = change(generator, values)
    clusters = Key("cluster", np.arange(cell.n) // cell.members, ()) if cell.members else None
    whole = np.nan_to_num(values) % 1 == 0
    return Table(
        variables=tuple(map(str, range(cell.p))),
        values=values,
        n_rows=cell.n,
        ordinal=whole.all(axis=0),
        cluster=clusters,
    )


def _tests(table, settings):
    settings = resolve_missing(table, settings)
    correlation = estimate_correlation(table, settings)
    settings = resolve_method(correlation, settings)
    plan = Plan() if settings.test == "t" else choose_test(correlation, settings)
    return assess_edges(correlation, plan, settings)


def run_cell(cell, sets):
    """The tallies of the default test and of the textbook one."""
    generator = np.random.default_rng(zlib.crc32(cell.name.encode()))
    partial = cell.graph(cell.p)
    matrix = simulate.correlation_of(partial)
    truth = to_pairs(cell.truth(matrix) if cell.truth else partial)
    default = Settings(correction="holm", **{"correlation": "pearson"} | cell.options)
    ours, textbook = Tally(), Tally()
    runs = [(ours, default), (textbook, replace(default, test="t", missing="pairwise"))]
    with threadpool_limits(1):
        for _ in range(sets):
            table = draw_table(cell, generator, matrix)
            for tally, settings in runs[: 1 if cell.p >= cell.n else 2]:
                try:
                    tally.add(_tests(table, settings), truth)
                except InputError:
                    tally.refused += 1
    return ours, textbook


def table_row(cell, sets):
    sets = cell.sets(sets)
    ours, textbook = run_cell(cell, sets)
    figures = [
        *(ours.any_false_edge, ours.false_share, ours.covered, ours.edges_covered),
        *(ours.power, ours.bh_power),
        *(textbook.any_false_edge, textbook.false_share, textbook.covered, textbook.power),
    ]
    remarks = [f"**fails: {name}**" for name in ours.failures(cell.n)] if ours.covered else []
    remarks += [f"{ours.refused / sets:.1%} refused"] if ours.refused else []
    shown = (f"{np.mean(values):.3f}" if values else "" for values in figures)
    return f"| {' | '.join([*cell.name.split(' / '), *shown, ', '.join(remarks)])} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=1000, help="fewer with many variables")
    parser.add_argument("--only", default="", help="run the cells whose name matches this")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    cells = [cell for cell in CELLS if re.search(arguments.only, cell.name)]
    print(
        "| Data | Graph | n × p | FWER | FDR | Cover | Cover, edges | Power | Power, BH "
        "| t: FWER | t: FDR | t: cover | t: power | Remarks |\n" + "| --- " * 14 + "|"
    )
    rows = Parallel(arguments.jobs, return_as="generator")
    for row in rows(delayed(table_row)(cell, arguments.sets) for cell in cells):
        print(row, flush=True)


if __name__ == "__main__":
    main()
