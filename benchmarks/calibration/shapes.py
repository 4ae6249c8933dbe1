"""Does the default find the edges of data that are not normal?

`python -m benchmarks.calibration.shapes` writes CSV. Each cell fits seeded data sets with default
settings. `power_share` is its power over that of a yardstick: the same rows before they were
distorted, with the same blanks; or for items, the best of the named kinds whose error rate holds.
"""

import argparse
import csv
import re
import sys
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

from benchmarks.calibration import simulate as sim
from ggm.core.arrays import to_pairs
from ggm.core.errors import InputError
from ggm.core.settings import Settings
from ggm.data.table import Table
from ggm.models.gaussian import MAIN, GaussianModel

LEVEL = 0.05


@dataclass(frozen=True)
class Cell:
    """`change` distorts normal rows. With `rivals`, those kinds on the same rows are the yardstick;
    with `rows`, the data are not made from normal rows at all."""

    data: str
    graph: Callable
    n: int
    p: int
    change: Callable | None = None
    blanks: float = 0.0
    rivals: tuple = ()
    rows: Callable | None = None
    persistence: float = 0.0

    @property
    def name(self):
        data = self.data + (f" + {self.blanks:.0%} blanks" if self.blanks else "")
        return f"{data} / {self.graph.__name__.replace('_', ' ')} / {self.n} x {self.p}"


def weak_chain(size):
    return sim.chain(size, 0.22)


DISTORTIONS = {
    "normal": lambda generator, rows: rows,
    "t, 5 df": sim.heavy_tails(5),
    "t, 3 df": sim.heavy_tails(3),
    "3% wild rows": sim.wild_rows,
    "3% rows of noise": sim.noise_rows,
    "0.3% wild cells": sim.scaled_cells(0.003),
    "2% wild cells": sim.scaled_cells(0.02),
    "log-normal": sim.log_normal,
    "mixed margins": sim.mixed_margins,
    "skewed t, 4 df": lambda generator, rows: sim.mixed_margins(
        generator, sim.heavy_tails(4)(generator, rows)
    ),
}
POWER = [(weak_chain, 250, 20), (sim.partners, 300, 20), (sim.chain, 100, 150)]
BIAS = [(sim.hub, 200, 10), (sim.hub, 5000, 10), (sim.tight_chain, 3000, 10)]
ITEMS = [(graph, n, 10) for graph in (sim.chain, sim.hub) for n in (200, 1000, 5000)]
LEVELS = {f"{levels} levels": sim.cut_into(levels) for levels in (2, 3, 5, 7)}
LEVELS |= {"4 skewed levels": sim.skewed_ordinal, "items and skew": sim.items_and_skew}
KINDS = ("pearson", "npn", "polychoric")
CELLS = [
    *(Cell(data, *shape, change) for data, change in DISTORTIONS.items() for shape in POWER + BIAS),
    *(
        Cell(data, *shape, DISTORTIONS[data], blanks=0.05)
        for data in ("normal", "t, 3 df", "0.3% wild cells", "log-normal")
        for shape in [*POWER, BIAS[1], (sim.tight_chain, 100, 150), (sim.hub, 100, 150)]
    ),
    *(
        Cell(data, *shape, change, rivals=KINDS)
        for data, change in LEVELS.items()
        for shape in ITEMS
    ),
    *(Cell("5 levels", *shape, LEVELS["5 levels"], 0.05, KINDS) for shape in ITEMS[3:]),
    *(
        Cell(f"{data} + AR(1) 0.8", *shape, DISTORTIONS[data], persistence=0.8)
        for data in ("normal", "0.3% wild cells", "log-normal")
        for shape in (POWER[0], BIAS[1])
    ),
    *(Cell("Ising", *shape, rivals=KINDS, rows=sim.ising) for shape in ITEMS),
    *(Cell("skewed causes", *shape, rivals=KINDS[:2], rows=sim.skewed_causes) for shape in ITEMS),
]


def fit(values, kind="auto"):
    """The kind of correlation used and the pairs kept, or None for a refusal."""
    is_item = (np.nan_to_num(values) % 1 == 0).all(axis=0)
    names = tuple(map(str, range(values.shape[1])))
    table = Table(variables=names, values=values, n_rows=len(values), ordinal=is_item)
    # The tests are the same under every estimator but a named inverse, so take a cheap one.
    method = "auto" if len(values) >= 1.5 * len(names) else "shrinkage"
    try:
        network = GaussianModel(Settings(correlation=kind, method=method)).fit(table).networks[MAIN]
    except InputError:
        return None
    return network.settings.correlation, network.kept


def rates(fits, is_edge):
    """The false discovery rate, its standard error and the power. A refusal finds nothing."""
    kept = np.array([found[1] if found else np.zeros_like(is_edge) for found in fits])
    false = kept[:, ~is_edge].sum(axis=1) / np.maximum(kept.sum(axis=1), 1)
    return false.mean(), false.std() / np.sqrt(len(false)), kept[:, is_edge].mean()


def _series(shocks, persistence):
    """A stationary AR(1) series with variance 1, from its `shocks`."""
    if not persistence:
        return shocks
    scaled = np.vstack([shocks[:1], np.sqrt(1 - persistence**2) * shocks[1:]])
    return lfilter([1.0], [1.0, -persistence], scaled, axis=0)


def run_cell(cell, sets):
    generator = np.random.default_rng(zlib.crc32(cell.name.encode()))
    partial = cell.graph(cell.p)
    matrix, is_edge = sim.correlation_of(partial), to_pairs(partial) != 0
    ours, others = [], {kind: [] for kind in cell.rivals or ("normal rows",)}
    for _ in range(sets):
        normal = (cell.rows or sim.gaussian)(generator, matrix, cell.n)
        blanks = np.where(generator.random(normal.shape) < cell.blanks, np.nan, 0.0)
        values = _series(normal, cell.persistence)
        values = (cell.change(generator, values) if cell.change else values) + blanks
        ours.append(fit(values))
        for kind, fits in others.items():
            fits.append(fit(values, kind) if cell.rivals else fit(normal + blanks, "pearson"))
    fdr, error, power = rates(ours, is_edge)
    found = {kind: rates(fits, is_edge) for kind, fits in others.items()}
    valid = {kind: r[2] for kind, r in found.items() if r[0] <= LEVEL + r[1] or not cell.rivals}
    best = max(valid, key=valid.get, default=None)
    chosen = Counter(found[0] if found else "refused" for found in ours)
    return {
        **dict(zip(("data", "graph", "shape"), cell.name.split(" / "), strict=True)),
        "sets": sets,
        "fdr": f"{fdr:.3f}",
        "fdr_error": f"{error:.3f}",
        "power": f"{power:.3f}",
        "power_share": f"{power / valid[best]:.2f}" if valid.get(best) else "",
        "yardstick": best,
        "chosen": " ".join(f"{kind}:{times}" for kind, times in chosen.most_common()),
        "holds": fdr <= LEVEL + 2 * error,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=200, help="a quarter with many variables")
    parser.add_argument("--only", default="", help="run the cells whose name matches this")
    arguments = parser.parse_args()
    writer = csv.writer(sys.stdout)
    cells = [cell for cell in CELLS if re.search(arguments.only, cell.name)]
    with threadpool_limits(1):
        for cell in cells:
            row = run_cell(cell, arguments.sets // (4 if cell.p >= 50 else 1))
            writer.writerows([row, row.values()] if cell is cells[0] else [row.values()])
            sys.stdout.flush()


if __name__ == "__main__":
    main()
