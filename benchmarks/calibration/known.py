"""True and false edges of the default on fixed data sets, which the study "peers" gives to R."""

from functools import partial

import numpy as np
import pandas as pd

import ggm
from benchmarks.calibration import simulate as sim
from benchmarks.calibration.cells import Cell, Promise
from benchmarks.calibration.designs import Design
from benchmarks.calibration.sparsity import bfi, dense_positive
from benchmarks.harness import SHARED
from ggm.core.arrays import to_pairs

SETS = 5
SIMULATED = [
    Design("Chain", sim.chain, 80, 50),
    Design("Chain, log-normal", sim.chain, 80, 50, changes=(lambda _, rows: np.exp(rows),)),
    Design("Tight chain", sim.tight_chain, 200, 50),
    Design("Hubs", sim.hub, 160, 100),
    Design("Random graph", sim.random_graph, 100, 150),
    Design("Modules", sim.modules, 250, 100),
    Design("One driver", sim.one_driver, 300, 60),
    Design("Dense, positive", dense_positive, 400, 40),
    Design("bfi's graph", bfi, 250, 25),
    Design("bfi's graph", bfi, 2500, 25),
]


def simulated(design):
    generator = np.random.default_rng(0)
    return np.array([design.draw(generator) for _ in range(SETS)]), [design.truth != 0] * SETS


def _truth(name, variables):
    links = pd.read_csv(SHARED / "studies" / f"{name}_truth.csv")
    linked = np.zeros((len(variables),) * 2, dtype=bool)
    linked[variables.get_indexer(links.source), variables.get_indexer(links.target)] = True
    return to_pairs(linked | linked.T)


def dream4():
    genes = {f"dream4_{k}": pd.read_csv(SHARED / "studies" / f"dream4_{k}.csv") for k in (1, 2, 3)}
    return np.array(list(genes.values())), [
        _truth(name, own.columns) for name, own in genes.items()
    ]


def netsim():
    scans = pd.read_csv(SHARED / "studies" / "netsim.csv", index_col="subject")
    subjects = [frame for _, frame in scans.groupby("subject")]
    return np.array(subjects), [_truth("netsim", scans.columns)] * len(subjects)


def counted(method, kept, truths):
    true = np.sum(kept & truths)
    return {f"{method}: true": true, f"{method}: false": kept.sum() - true}


def by_default(data, _):
    sets, truths = data()
    kept = np.array([ggm.fit_network(rows).network.kept for rows in sets])
    found = {"edges": np.sum(truths), "share true": (np.sum(kept & truths), kept.sum())}
    return found | counted("ggm", kept, truths)


def stocks(_):
    sector = pd.read_csv(SHARED / "data" / "stocks_groups.csv", index_col=0).iloc[:, 0]
    edges = ggm.fit_network(SHARED / "data" / "stocks.csv").edges
    within = edges.source.map(sector) == edges.target.map(sector)
    return {"edges found": len(edges), "share within a sector": within.mean()}


# Each gives its data sets, and each one's true pairs.
DATA = {f"{d.data}, {SETS} × {d.n:,} × {d.p}": partial(simulated, d) for d in SIMULATED}
DATA |= {"DREAM4, 3 × 100 × 100": dream4, "netsim, 6 × 200 × 50": netsim}
TARGETS = {
    dream4: {"ggm: true": Promise(50), "share true": Promise(0.85)},
    netsim: {"ggm: true": Promise(285), "share true": Promise(0.9)},
}
CELLS = [
    *(Cell(name, partial(by_default, own), 1, TARGETS.get(own, {})) for name, own in DATA.items()),
    Cell("stocks", stocks, 1, {"edges found": Promise(95), "share within a sector": Promise(0.85)}),
]
