"""Do edge tests and intervals keep their promises under each named correlation?

The correlation is Pearson's unless the cell names another. The textbook test is the t test, with
pairwise deletion of blanks.
"""

from contextlib import suppress
from functools import partial

import numpy as np

from benchmarks.calibration import simulate as sim
from benchmarks.calibration.cells import COVERAGE, ERROR_RATE, LEVEL, Cell, discoveries, share
from benchmarks.calibration.designs import designs, tested
from ggm.core.errors import InputError
from ggm.core.network import STATUSES
from ggm.core.settings import Settings
from ggm.inference.corrections import adjust

RATES = dict.fromkeys(("FDR", "FWER", "false absence"), ERROR_RATE)
TEXTBOOK = {"test": "t", "missing": "pairwise", "time": "none"}


def judged(network, truth):
    tests, is_edge = network.tests, truth != 0
    covered = (tests.ci_low <= truth) & (truth <= tests.ci_high)
    absent = tests.status == STATUSES.index("absent")
    return discoveries(network.kept, is_edge) | {
        "FWER": (adjust(tests.p_value, "holm") <= LEVEL)[~is_edge].any(),
        "false absence": absent[np.abs(truth) >= Settings.negligible].sum() / max(absent.sum(), 1),
        "coverage": covered.mean(),
        "coverage of edges": share(covered[is_edge]),
    }


def one_set(design, generator):
    values, options = design.draw(generator), {"correlation": "pearson"} | design.options
    found = judged(tested(values, design.clusters, **options), design.truth)
    if design.n > design.p:
        with suppress(InputError):
            textbook = judged(tested(values, **options | TEXTBOOK), design.truth)
            found |= {f"textbook {name}": textbook[name] for name in ("FWER", "power")}
    return found


def cell(design):
    sets = 400 if design.p < 50 else 30
    promises = RATES | ({"coverage": COVERAGE} if design.n >= 250 else {})
    return Cell(str(design), partial(one_set, design), sets, promises)


EMPTY, PARTNERS, CHAIN, HUB, DENSE = sim.empty, sim.partners, sim.chain, sim.hub, sim.dense
G, T, AR1 = sim.gaussian, sim.multivariate_t, sim.autoregressive(0.5)
RANGE = [(EMPTY, 50, 10), (PARTNERS, 300, 20), (DENSE, 1000, 12)]
APART = [(EMPTY, 50, 10), (PARTNERS, 2000, 10)]
SMALL, ONE, LARGE = [(CHAIN, 250, 10)], [(CHAIN, 500, 10)], [(HUB, 3000, 10)]
SERIES = [(EMPTY, 50, 10), (PARTNERS, 250, 12), (HUB, 1000, 10)]
MANY, WIDE = [(CHAIN, 500, 110)], [(EMPTY, 100, 150), (CHAIN, 100, 150)]
MCAR, MAR = sim.blank_completely_at_random(0.15), sim.blank_at_random
ORDINAL, LOG = sim.skewed_ordinal, sim.log_normal
POLY, NPN = {"correlation": "polychoric"}, {"correlation": "npn"}

DESIGNS = [
    *designs("Gaussian", RANGE),
    *designs("t, 5 df", [*RANGE, *WIDE], T),
    *designs("contaminated", [*RANGE, (CHAIN, 1200, 110)], sim.contaminated),
    *designs("t + wild cells", [(EMPTY, 400, 40)], sim.wild_cells),
    *designs("log-normal", APART, G, LOG, as_observed=True),
    *designs("log-normal, npn", [RANGE[0], (sim.tight_chain, 250, 10)], G, LOG, **NPN),
    *designs("t, Spearman", RANGE[:1], T, correlation="spearman"),
    *designs("binary", APART, G, sim.binary, as_observed=True),
    *designs("skewed ordinal, polychoric", [(EMPTY, 50, 5), *ONE], G, ORDINAL, **POLY),
    *designs("mixed, polyserial", SMALL, G, sim.half_ordinal, **POLY),
    *designs("binary, polychoric", [(EMPTY, 250, 10), *LARGE], G, sim.binary, **POLY),
    *designs("15% MCAR", [(EMPTY, 50, 6), *SMALL, *MANY], G, MCAR),
    *designs(
        "30% MCAR, pairwise", SMALL, G, sim.blank_completely_at_random(0.3), missing="pairwise"
    ),
    *designs("MAR", [*SMALL, *LARGE], G, MAR),
    *designs("MAR, pairwise", LARGE, G, MAR, missing="pairwise"),
    *designs("scarce: 30 rows", [(CHAIN, 400, 12)], G, sim.known_in_first(30)),
    *designs("scarce: overlap of 25", [(HUB, 400, 10)], G, sim.two_modules(25)),
    *designs("scarce: 15 clusters", ONE, sim.clustered(10), sim.known_in_first(150), members=10),
    *designs("AR(1) 0.9", SERIES, sim.autoregressive(0.9)),
    *designs("AR(1) 0.5, unfiltered", [SERIES[1], WIDE[1]], AR1, time="none"),
    *designs("AR(2) 0.5, 0.3", SERIES[2:], sim.autoregressive(0.5, 0.3)),
    *designs("AR(2) 0, 0.6", SERIES[1:2], sim.autoregressive(0.0, 0.6)),
    *designs("clusters of 8", [(EMPTY, 80, 6), (PARTNERS, 800, 12)], sim.clustered(8), members=8),
    *designs("clusters of 4", [*MANY, WIDE[1]], sim.clustered(4), members=4),
    *designs("clusters of 10, undeclared", [(EMPTY, 250, 10), *ONE], sim.clustered(10)),
    *designs("t + AR(1)", SERIES[1:2], sim.autoregressive(0.5, innovations=T)),
    *designs("t + clusters", ONE, sim.clustered(10, parts=T), members=10),
    *designs("t + MAR", ONE, T, MAR),
    *designs("clusters + MAR", ONE, sim.clustered(10), MAR, members=10),
    *designs("log-normal + MAR, npn", ONE, G, LOG, MAR, **NPN),
    *designs("ordinal + MAR, polychoric", [(HUB, 1000, 10)], G, ORDINAL, MAR, **POLY),
    *designs("ordinal + AR(1), polychoric", ONE, AR1, ORDINAL, **POLY),
    *designs("ordinal + clusters, polychoric", ONE, sim.clustered(10), ORDINAL, members=10, **POLY),
]
CELLS = list(map(cell, DESIGNS))
