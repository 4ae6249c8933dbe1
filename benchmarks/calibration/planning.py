"""Do fresh studies of the planned size meet the target, and is a pilot's network overstated?"""

from functools import cache, partial

import numpy as np

import ggm
from benchmarks.calibration import simulate
from benchmarks.calibration.cells import Cell, Promise
from ggm.core.arrays import to_pairs, to_square
from ggm.resample.planning import shrunk_weights

_TWENTY = {"variables": 20, "edges": 30, "weight": 0.15}


def _pilot(graph, n_rows, change=lambda generator, rows: rows):
    generator = np.random.default_rng(n_rows)
    return change(generator, simulate.gaussian(generator, simulate.correlation_of(graph), n_rows))


PLANS = {
    "Normal": _TWENTY | {"power": 0.8},
    "Normal, weights": _TWENTY | {"weight_recovery": 0.9},
    "Normal, strengths": _TWENTY | {"strength_recovery": 0.8},
    "Five levels": _TWENTY | {"power": 0.8, "likert": 5},
    "Three levels, 10% blank": {"variables": 8, "edges": 8, "weight": 0.25, "power": 0.6,
        "likert": 3, "blanks": 0.1},
    "Normal, many rows": {"variables": 10, "edges": 12, "weight": 0.05, "power": 0.9},
    "Pilot of a hub": {"data": _pilot(simulate.hub(10, 0.25), 200), "power": 0.8},
    "Pilot of skewed items": {"data": _pilot(simulate.chain(10, 0.3), 300, simulate.skewed_ordinal),
        "power": 0.8},
}  # fmt: skip


def fresh(plan, generator):
    """The plan's target in a new study, drawn here and given to `fit_network`."""
    population, ((target, wanted),) = plan.population, plan.targets.items()
    graph = to_square(population.weights, len(population.nodes), 1.0)
    rows = simulate.gaussian(generator, simulate.correlation_of(graph), plan.n_samples)
    for column, cuts in population.cuts.items():
        rows[:, column] = np.digitize(rows[:, column], cuts)
    result = ggm.fit_network(
        simulate.blank_completely_at_random(population.blanks)(generator, rows)
    )
    if target == "power":
        found = result.network.kept[population.weights != 0].mean()
    elif target == "weight_recovery":
        found = np.corrcoef(result.network.weights, population.weights)[0, 1]
    else:
        found = np.corrcoef(result.nodes["strength"], np.abs(graph).sum(axis=0))[0, 1]
    return {"planned rows": plan.n_samples, target: found, "less the target": found - wanted}


@cache
def plan_of(name):
    return ggm.plan_study(**PLANS[name])


def as_planned(name, generator):
    return fresh(plan_of(name), generator)


def overstatement(n_rows, generator):
    """The size of a pilot's edges less their true size: as found, and as shrunk."""
    graph = simulate.chain(20, 0.2)
    rows = simulate.gaussian(generator, simulate.correlation_of(graph), n_rows)
    network = ggm.fit_network(rows).network
    if not network.n_edges:
        return dict.fromkeys(("bias", "bias, shrunk"), np.nan)
    return {
        name: (np.sum((np.abs(sizes) - to_pairs(graph))[network.kept]), network.n_edges)
        for name, sizes in (("bias", network.estimate), ("bias, shrunk", shrunk_weights(network)))
    }


def pilot(n_rows):
    return Cell(
        f"Pilot of {n_rows} rows", partial(overstatement, n_rows), 50, {"bias, shrunk": CLOSE}
    )


CLOSE = Promise(-0.05, 0.05)
CELLS = [
    *(Cell(name, partial(as_planned, name), 100, {"less the target": CLOSE}) for name in PLANS),
    *map(pilot, (100, 200, 500)),
]
