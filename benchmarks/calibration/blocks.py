"""Does the network of groups, or a category's node, hold its error rate? Are weights unbiased?

Bias and coverage are of the true links, before any cutting into levels.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

import ggm
from benchmarks.calibration import simulate
from benchmarks.calibration.cells import ERROR_RATE, LEVEL, Cell, discoveries
from benchmarks.calibration.designs import table_of
from ggm.core.arrays import to_pairs
from ggm.core.settings import Settings
from ggm.models.blocks import BLOCKS, fit_block_network


@dataclass(frozen=True)
class Design:
    """Blocks of these `widths`, whose items share a factor. The blocks' links form `graph`."""

    name: str
    n_rows: int
    widths: tuple[int, ...] = (2, 4, 12, 3, 7, 20)
    graph: Callable = simulate.chain
    rows: Callable = simulate.gaussian
    change: Callable | None = None
    link: float = 0.35


_HEAVY, _FIVE, _SKEWED = simulate.multivariate_t, simulate.cut_into(5), simulate.skewed_ordinal
DESIGNS = [
    Design("Gaussian", 100),
    Design("Gaussian", 500),
    Design("Gaussian, hub", 5000, graph=simulate.hub),
    Design("t, 5 df", 150, rows=_HEAVY),
    Design("t, 5 df, hub", 1000, graph=simulate.hub, rows=_HEAVY),
    Design("t, 5 df, wide blocks", 400, (10, 25, 40, 60), rows=_HEAVY),
    Design("t, 3 df, many controls", 200, (5, 4, 10, 10, 10, 11), rows=partial(_HEAVY, df=3)),
    Design("t, 5 df, 7 levels", 300, rows=_HEAVY, change=simulate.cut_into(7)),
    Design("3% wild rows", 300, rows=simulate.contaminated),
    Design("5 levels", 500, change=_FIVE),
    Design("5 levels, hub", 3000, graph=simulate.hub, change=_FIVE),
    Design("4 skewed levels", 500, change=_SKEWED),
    Design("4 skewed levels, strong links", 6000, (3, 5, 4, 6), change=_SKEWED, link=0.5),
    Design("AR(1) 0.5", 500, rows=simulate.autoregressive(0.5)),
    Design("10% blanks", 300, (2, 3, 6, 4), change=simulate.blank_completely_at_random(0.1)),
]


def population(design):
    """The items' correlations. Blocks are linked through their standardised sums alone."""
    block = np.repeat(range(len(design.widths)), design.widths)
    same = block[:, None] == block
    within = 0.3 * same + 0.7 * np.eye(len(block))
    loading = np.sqrt(within.sum(axis=1) / same.sum(axis=1))
    between = simulate.correlation_of(design.graph(len(design.widths), design.link))[
        np.ix_(block, block)
    ]
    return np.where(same, within, between * np.outer(loading, loading)), block


def one_set(design, generator):
    matrix, block = population(design)
    truth = to_pairs(design.graph(len(design.widths), design.link))
    values, linked = design.rows(generator, matrix, design.n_rows), truth > 0
    table = table_of(
        design.change(generator, values) if design.change else values,
        groups={str(column): f"g{own}" for column, own in enumerate(block)},
    )
    network = fit_block_network(table, Settings()).networks[BLOCKS]
    tests, ends = network.tests, network.pairs.ends(np.flatnonzero(linked))
    raw = [network.component(f"g{one}", f"g{two}")[0] for one, two in zip(*ends, strict=True)]
    return discoveries(network.kept, linked) | {
        "level": np.mean(tests.p_value[~linked] <= LEVEL),
        "bias, uncorrected": np.mean(raw - truth[linked]),
        "bias": np.mean((network.estimate - truth)[linked]),
        "coverage of edges": np.mean(((tests.ci_low <= truth) & (truth <= tests.ci_high))[linked]),
    }


def cell(design):
    name = f"{design.name} / {design.n_rows} × {sum(design.widths)}"
    return Cell(name, partial(one_set, design), 60, {"FDR": ERROR_RATE, "level": ERROR_RATE})


def category(n_rows, spread, generator):
    """Five sites move three of 40 heavy-tailed variables. Two have `spread` times the scale."""
    site = generator.choice(5, n_rows, p=[0.4, 0.25, 0.2, 0.1, 0.05])
    values = _HEAVY(generator, simulate.correlation_of(simulate.chain(40, 0.3)), n_rows, df=3)
    values[site >= 3] *= spread
    values[:, :3] += generator.normal(0, 0.8, (5, 3))[site]
    frame = pd.DataFrame(values).add_prefix("v").assign(site=np.array(list("abcde"))[site])
    passed = ggm.fit_network(frame, nominal="site").p_values["site"].filter(like="v") <= LEVEL
    # The fourth is the neighbour of one that moves, and so is linked too.
    return {"level": passed.iloc[4:].mean(), "power": passed.iloc[:3].mean()}


CELLS = list(map(cell, DESIGNS)) + [
    Cell(f"a category, {name} / {n} × 40", partial(category, n, spread), 60, {"level": ERROR_RATE})
    for name, spread in (("t, 3 df", 1), ("t, 3 df, unequal scales", 3))
    for n in (100, 300)
]
