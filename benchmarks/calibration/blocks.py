"""Does the network of groups hold its error rate, and are its weights unbiased?

python -m benchmarks.calibration.blocks [--sets N] [--only PATTERN]
"""

import argparse
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmarks.calibration import simulate
from benchmarks.harness import one_thread, print_table
from ggm.core.arrays import to_pairs
from ggm.core.settings import Settings
from ggm.data.table import Table
from ggm.models.blocks import BLOCKS, fit_block_network


@dataclass(frozen=True)
class Cell:
    """Blocks of these `widths`, whose items share a factor. The blocks' links form `graph`."""

    name: str
    n_rows: int
    widths: tuple[int, ...] = (2, 4, 12, 3, 7, 20)
    graph: Callable = simulate.chain
    rows: Callable = simulate.gaussian
    change: Callable | None = None
    link: float = 0.35


def _five_levels(generator, rows):
    return np.digitize(rows, [-1.2, -0.4, 0.4, 1.2]).astype(float)


_HEAVY = simulate.multivariate_t

CELLS = [
    Cell("Gaussian", 100),
    Cell("Gaussian", 500),
    Cell("Gaussian, hub", 5000, graph=simulate.hub),
    Cell("Multivariate t, 5 df", 150, rows=_HEAVY),
    Cell("Multivariate t, 5 df, hub", 1000, graph=simulate.hub, rows=_HEAVY),
    Cell("Multivariate t, 5 df, wide blocks", 400, (10, 25, 40, 60), rows=_HEAVY),
    Cell("Outlying rows", 300, rows=simulate.contaminated),
    Cell("Five levels", 500, change=_five_levels),
    Cell("Five levels, hub", 3000, graph=simulate.hub, change=_five_levels),
    Cell("Four skewed levels", 500, change=simulate.skewed_ordinal),
    Cell(
        "Four skewed levels, strong links",
        800,
        (3, 5, 4, 6),
        change=simulate.skewed_ordinal,
        link=0.5,
    ),
    Cell(
        "Four skewed levels, strong links",
        6000,
        (3, 5, 4, 6),
        change=simulate.skewed_ordinal,
        link=0.5,
    ),
    Cell("AR(1), 0.5", 500, rows=simulate.autoregressive(0.5)),
    Cell("10% blank", 300, (2, 3, 6, 4), change=simulate.blank_completely_at_random(0.1)),
]


def population(cell):
    """The items' correlations. Blocks are linked through their standardised sums alone."""
    block = np.repeat(range(len(cell.widths)), cell.widths)
    same = block[:, None] == block
    within = 0.3 * same + 0.7 * np.eye(len(block))
    loading = np.sqrt(within.sum(axis=1) / same.sum(axis=1))
    between = simulate.correlation_of(cell.graph(len(cell.widths), cell.link))[np.ix_(block, block)]
    return np.where(same, within, between * np.outer(loading, loading)), block


def outcomes(cell, sets):
    """The share of unlinked pairs below 5%, the false discovery rate, the power, the weights' mean
    error before and after correction, and the coverage of true links."""
    generator = np.random.default_rng(zlib.crc32(cell.name.encode()))
    (matrix, block), found = population(cell), []
    truth = to_pairs(cell.graph(len(cell.widths), cell.link))
    names, linked = tuple(f"v{at}" for at in range(len(block))), truth > 0
    for _ in range(sets):
        values = cell.rows(generator, matrix, cell.n_rows)
        table = Table(
            variables=names,
            values=cell.change(generator, values) if cell.change else values,
            n_rows=cell.n_rows,
            ordinal=np.full(len(block), cell.change in (_five_levels, simulate.skewed_ordinal)),
            groups=dict(zip(names, map(str, block), strict=True)),
        )
        network = fit_block_network(table, Settings()).networks[BLOCKS]
        tests, ends = network.tests, network.pairs.ends(np.flatnonzero(linked))
        raw = [network.component(str(one), str(two))[0] for one, two in zip(*ends, strict=True)]
        found.append([
            np.mean(tests.p_value[~linked] <= 0.05),
            network.kept[~linked].sum() / max(network.n_edges, 1),
            network.kept[linked].mean(),
            np.mean(raw - truth[linked]),
            np.mean((network.estimate - truth)[linked]),
            np.mean(((tests.ci_low <= truth) & (truth <= tests.ci_high))[linked]),
        ])  # fmt: skip
    return np.mean(found, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=30)
    parser.add_argument("--only", default="", help="run the rows whose name matches this")
    options = parser.parse_args()
    one_thread()
    print_table(
        ["Data", "n × p", "Level", "FDR", "Power", "Raw bias", "Bias", "Coverage"],
        (
            (cell.name, f"{cell.n_rows} × {sum(cell.widths)}", *outcomes(cell, options.sets))
            for cell in CELLS
            if re.search(options.only, cell.name)
        ),
    )


if __name__ == "__main__":
    main()
