"""Do the bootstrap's 95% intervals cover the truth?"""

from functools import partial

import ggm
from benchmarks.calibration import roles
from benchmarks.calibration import simulate as sim
from benchmarks.calibration.cells import COVERAGE, Cell, Promise
from benchmarks.calibration.designs import designs

# A data set has few true edges, so their coverage is known less closely.
PROMISES = {"coverage": COVERAGE, "coverage of edges": Promise(COVERAGE.least, at_bound=True)}


def one_set(design, own_roles, draws, generator):
    frame, options = roles.with_roles(own_roles, design.draw(generator), generator)
    if design.members:
        frame["family"], options["cluster"] = design.clusters, "family"
    network = ggm.fit_network(frame, **options, **design.options)
    edges, truth = network.bootstrap(draws, seed=int(generator.integers(2**31))).edges, design.truth
    covered = ((edges.ci_low <= truth) & (truth <= edges.ci_high)).to_numpy()
    tests = network.network.tests
    return {
        "coverage": covered.mean(),
        "coverage of edges": covered[truth != 0].mean(),
        "width over the test's": (
            (edges.ci_high - edges.ci_low).mean(),
            (tests.ci_high - tests.ci_low).mean(),
        ),
    }


def cell(design, *own_roles, sets=20, draws=199):
    return Cell(str(design), partial(one_set, design, own_roles, draws), sets, PROMISES)


G, CHAIN, HUB = sim.gaussian, [(sim.chain, 480, 10)], [(sim.hub, 480, 10)]
BLANKS, LIKERT = sim.blank_completely_at_random(0.1), sim.cut_into(5)
POLY, PEARSON = {"correlation": "polychoric"}, {"correlation": "pearson"}
DESIGNS = [
    *designs("Gaussian", [*CHAIN, (sim.chain, 100, 10), (sim.hub, 300, 25)]),
    *designs("t, 5 df", CHAIN, sim.multivariate_t),
    *designs("t, 5 df, Pearson", CHAIN, sim.multivariate_t, **PEARSON),
    *designs("log-normal", HUB, G, sim.log_normal),
    *designs("clusters of 8", CHAIN, sim.clustered(8), members=8),
    *designs("AR(1) 0.5", CHAIN, sim.autoregressive(0.5)),
    *designs("10% blanks", [*HUB, (sim.chain, 150, 10)], G, BLANKS),
    *designs("MAR", CHAIN, G, sim.blank_at_random),
    *designs("log-normal + 10% blanks", CHAIN, G, sim.log_normal, BLANKS),
    *designs(
        "5 levels, Pearson", [(sim.partners, 300, 10)], G, LIKERT, as_observed=True, **PEARSON
    ),
    *designs("5 levels, polychoric", [*HUB, (sim.chain, 200, 10)], G, LIKERT, **POLY),
    *designs("5 levels + 10% blanks, polychoric", CHAIN, G, LIKERT, BLANKS, **POLY),
]
ROLES = [(roles.covariates,), (roles.covariates, roles.blanks), (roles.subjects,), (roles.weights,)]
CELLS = [
    *map(cell, DESIGNS),
    *(cell(*designs(roles.name_of(own), CHAIN), *own) for own in ROLES),
]
