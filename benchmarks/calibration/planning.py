"""Do fresh studies of the planned size meet the target, and is a pilot's network overstated?

python -m benchmarks.calibration.planning [--sets N] [--only PATTERN]
"""

import argparse
import re

import numpy as np

import ggm
from benchmarks.calibration import simulate
from benchmarks.harness import one_thread, print_table
from ggm.core.arrays import to_pairs, to_square
from ggm.resample.planning import shrunk_weights

_TWENTY = {"variables": 20, "edges": 30, "weight": 0.15}


def _pilot(graph, n_rows, change=lambda generator, rows: rows):
    generator = np.random.default_rng(n_rows)
    return change(generator, simulate.gaussian(generator, simulate.correlation_of(graph), n_rows))


CELLS = {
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


def fresh(plan, sets):
    """The mean of the plan's target over new studies, drawn here and given to `fit_network`."""
    population, generator, found = plan.population, np.random.default_rng(1), []
    partial, (target,) = to_square(population.weights, len(population.nodes), 1.0), plan.targets
    for _ in range(sets):
        rows = simulate.gaussian(generator, simulate.correlation_of(partial), plan.n_samples)
        for column, cuts in population.cuts.items():
            rows[:, column] = np.digitize(rows[:, column], cuts)
        rows = simulate.blank_completely_at_random(population.blanks)(generator, rows)
        result = ggm.fit_network(rows)
        if target == "power":
            found.append(result.network.kept[population.weights != 0].mean())
        elif target == "weight_recovery":
            found.append(np.corrcoef(result.network.weights, population.weights)[0, 1])
        else:
            found.append(np.corrcoef(result.nodes["strength"], np.abs(partial).sum(axis=0))[0, 1])
    return float(np.mean(found))


def overstatement(n_rows, sets):
    """The mean size of a pilot's edges less their true size: as found, and as shrunk."""
    partial, generator, errors = simulate.chain(20, 0.2), np.random.default_rng(2), []
    for _ in range(sets):
        rows = simulate.gaussian(generator, simulate.correlation_of(partial), n_rows)
        if (network := ggm.fit_network(rows).network).n_edges:
            sizes = np.abs([network.estimate, shrunk_weights(network)]) - to_pairs(partial)
            errors.append(sizes[:, network.kept])
    return np.hstack(errors).mean(axis=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=100)
    parser.add_argument("--only", default="", help="run the rows whose name matches this")
    options = parser.parse_args()
    one_thread()
    names = [name for name in CELLS if re.search(options.only, name)]
    plans = ((name, ggm.plan_study(**CELLS[name])) for name in names)
    print_table(
        ["Study", "Target", "Planned rows", "Fresh studies"],
        (
            (n, *plan.targets.values(), plan.n_samples, fresh(plan, options.sets))
            for n, plan in plans
        ),
    )
    print_table(
        ["Pilot's rows", "Edges overstated by", "After shrinking"],
        ((n_rows, *overstatement(n_rows, options.sets)) for n_rows in (100, 200, 500)),
    )


if __name__ == "__main__":
    main()
