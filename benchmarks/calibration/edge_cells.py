"""The cells of the edge calibration study."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from benchmarks.calibration import simulate as sim


@dataclass(frozen=True)
class Cell:
    """`truth` maps the latent correlation matrix to the partial correlations being estimated,
    where they are not the graph's own. `members` declares clusters of that many rows."""

    data: str
    graph: Callable
    n: int
    p: int
    rows: Callable = sim.gaussian
    changes: tuple = ()
    options: dict = field(default_factory=dict)
    truth: Callable | None = None
    members: int = 0

    def sets(self, most):
        """Fewer data sets where each takes long."""
        return most // (10 if self.p >= self.n else 5 if self.p >= 50 else 1)

    @property
    def name(self):
        return f"{self.data} / {self.graph.__name__.replace('_', ' ')} / {self.n} × {self.p}"


def _log_normal_truth(matrix):
    return sim.partial_of(np.expm1(matrix))


def _spearman_truth(matrix):
    return sim.partial_of(6 / np.pi * np.arcsin(matrix / 2))


def _pearson_truth(change):
    """Pearson's partial correlations of partners after a change, from a million rows."""

    def truth(matrix):
        generator = np.random.default_rng(0)
        rows = change(generator, sim.gaussian(generator, matrix, 10**6))
        return np.corrcoef(rows.T) * (matrix != 0)

    return truth


def _cells(data, shapes, rows=sim.gaussian, *changes, truth=None, members=0, **options):
    return [Cell(data, *shape, rows, changes, options, truth, members) for shape in shapes]


EMPTY, PARTNERS, CHAIN, HUB, DENSE = sim.empty, sim.partners, sim.chain, sim.hub, sim.dense
G, T, AR1 = sim.gaussian, sim.multivariate_t, sim.autoregressive(0.5)
WIDE_RANGE = [(EMPTY, 50, 10), (CHAIN, 50, 10), (PARTNERS, 300, 20), (HUB, 250, 20)]
WIDE_RANGE += [(DENSE, 1000, 12), (CHAIN, 5000, 10)]
SOME = [(EMPTY, 100, 10), (CHAIN, 250, 10), (DENSE, 1000, 10)]
LARGER = [(EMPTY, 250, 10), (CHAIN, 500, 10), (HUB, 1000, 10), (DENSE, 5000, 10)]
ONE = [(CHAIN, 500, 10)]
APART = [(EMPTY, 50, 10), (PARTNERS, 300, 20), (PARTNERS, 5000, 10)]
SERIES = [(EMPTY, 50, 10), (PARTNERS, 250, 12), (HUB, 1000, 10), (DENSE, 5000, 10)]
FEW_ROWS = [(EMPTY, 100, 150), (CHAIN, 100, 150), (HUB, 100, 150), (sim.tight_chain, 100, 150)]
FEW_ROWS += [(sim.modules, 100, 150), (sim.tight_chain, 250, 400), (sim.modules, 250, 400)]
FEW_ROWS += [(sim.random_graph, 100, 150), (sim.one_driver, 100, 150), (sim.weak_hubs, 250, 400)]
MANY = [(CHAIN, 200, 110), (CHAIN, 500, 110)]
MCAR, MAR = sim.blank_completely_at_random(0.15), sim.blank_at_random
FEW_BLANKS = sim.blank_completely_at_random(0.02)
ORDINAL, LOG = sim.skewed_ordinal, sim.log_normal
POLY, NPN = {"correlation": "polychoric"}, {"correlation": "npn"}

CELLS = [
    *_cells("Gaussian", WIDE_RANGE),
    *_cells("t, 5 df", WIDE_RANGE, T),
    *_cells("contaminated", WIDE_RANGE, sim.contaminated),
    *_cells("t + wild cells", [(EMPTY, 200, 10), (EMPTY, 400, 40)], sim.wild_cells),
    *_cells("log-normal", APART, G, LOG, truth=_log_normal_truth),
    *_cells("log-normal, npn", [*WIDE_RANGE, (sim.tight_chain, 250, 10)], G, LOG, **NPN),
    *_cells("log-normal, Spearman", APART, G, LOG, truth=_spearman_truth, correlation="spearman"),
    *_cells("skewed ordinal", APART, G, ORDINAL, truth=_pearson_truth(ORDINAL)),
    *_cells("skewed ordinal, polychoric", [(EMPTY, 50, 5), *LARGER], G, ORDINAL, **POLY),
    *_cells("mixed, polyserial", SOME, G, sim.half_ordinal, **POLY),
    *_cells("binary", APART, G, sim.binary, truth=_pearson_truth(sim.binary)),
    *_cells("binary, polychoric", LARGER, G, sim.binary, **POLY),
    *_cells("15% MCAR", [(EMPTY, 50, 6), *SOME], G, MCAR),
    *_cells("30% MCAR", [(PARTNERS, 300, 12)], G, sim.blank_completely_at_random(0.3)),
    *_cells("30% MCAR, pairwise", SOME, G, sim.blank_completely_at_random(0.3), missing="pairwise"),
    *_cells("2% MCAR", SOME, G, FEW_BLANKS),
    *_cells("MAR", [*SOME, (HUB, 5000, 10)], G, MAR),
    *_cells("scarce: 30 rows", [(CHAIN, 400, 12), (HUB, 3000, 10)], G, sim.known_in_first(30)),
    *_cells("scarce: 30 rows, pairwise", ONE, G, sim.known_in_first(30), missing="pairwise"),
    *_cells("scarce: overlap of 25", [(CHAIN, 600, 12), (HUB, 400, 10)], G, sim.two_modules(25)),
    *_cells("scarce: 15 clusters", ONE, sim.clustered(10), sim.known_in_first(150), members=10),
    *_cells("AR(1) 0.5", SERIES, AR1),
    *_cells("AR(1) 0.9", SERIES, sim.autoregressive(0.9)),
    *_cells("AR(2) 0.5, 0.3", SERIES, sim.autoregressive(0.5, 0.3)),
    *_cells("AR(2) 0, 0.6", SERIES[1:2], sim.autoregressive(0.0, 0.6)),
    *_cells("clusters of 8", [(EMPTY, 80, 6), (PARTNERS, 800, 12)], sim.clustered(8), members=8),
    *_cells("clusters of 12", [(CHAIN, 252, 10), (DENSE, 4800, 10)], sim.clustered(12), members=12),
    *_cells("clusters of 10, undeclared", [(EMPTY, 250, 10), *ONE], sim.clustered(10)),
    *_cells("t, npn", [(EMPTY, 50, 10), (PARTNERS, 300, 20)], T, **NPN),
    *_cells("t + AR(1)", SERIES[1:3], sim.autoregressive(0.5, innovations=T)),
    *_cells("t + clusters", ONE, sim.clustered(10, parts=T), members=10),
    *_cells("t + MCAR", ONE, T, MCAR),
    *_cells("t + MAR", ONE, T, MAR),
    *_cells("contaminated + MCAR, pairwise", ONE, sim.contaminated, MCAR, missing="pairwise"),
    *_cells("AR(1) + MCAR", ONE, AR1, MCAR),
    *_cells("clusters + MAR", ONE, sim.clustered(10), MAR, members=10),
    *_cells("log-normal + MCAR, npn", ONE, G, LOG, MCAR, **NPN),
    *_cells("log-normal + AR(1), npn", ONE, AR1, LOG, **NPN),
    *_cells("ordinal + MCAR, polychoric", ONE, G, ORDINAL, MCAR, **POLY),
    *_cells("ordinal + MAR, polychoric", LARGER[1:], G, ORDINAL, MAR, **POLY),
    *_cells("MAR, pairwise", LARGER[1:], G, MAR, missing="pairwise"),
    *_cells("ordinal + MAR", APART[1:], G, ORDINAL, MAR, truth=_pearson_truth(ORDINAL)),
    *_cells("log-normal + MAR, npn", ONE, G, LOG, MAR, **NPN),
    *_cells("ordinal + AR(1), polychoric", ONE, AR1, ORDINAL, **POLY),
    *_cells("ordinal + clusters, polychoric", ONE, sim.clustered(10), ORDINAL, members=10, **POLY),
    *_cells("Gaussian", MANY),
    *_cells("t, 5 df", MANY, T),
    *_cells("contaminated", [*MANY, (CHAIN, 1000, 50), (CHAIN, 1200, 110)], sim.contaminated),
    *_cells("contaminated + MCAR", MANY[1:], sim.contaminated, FEW_BLANKS),
    *_cells(
        "contaminated + clusters", MANY[1:], sim.clustered(4, parts=sim.contaminated), members=4
    ),
    *_cells("log-normal, npn", MANY, G, LOG, **NPN),
    *_cells("AR(1) 0.5", MANY, AR1),
    *_cells("clusters of 4", MANY, sim.clustered(4), members=4),
    *_cells("2% MCAR", MANY, G, FEW_BLANKS),
    *_cells("15% MCAR", MANY[1:], G, MCAR),
    *_cells("15% MCAR, pairwise", MANY[1:], G, MCAR, missing="pairwise"),
    *_cells("skewed ordinal, polychoric", [(CHAIN, 500, 50)], G, ORDINAL, **POLY),
    *_cells("wide Gaussian", FEW_ROWS),
    *_cells("wide t, 5 df", FEW_ROWS, T),
    *_cells("wide AR(1) 0.5", FEW_ROWS[:2], AR1),
    *_cells("wide clusters of 4", FEW_ROWS[:2], sim.clustered(4), members=4),
]
