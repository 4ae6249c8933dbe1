"""Does each role of a column keep the error rate, and the power of plain rows?

`python -m benchmarks.calibration.roles`

Each cell draws rows from a chain or from hubs, changes them as one or two roles would, and fits
them with default settings and the roles named. The same rows, unchanged, give the power to beat.
"""

import argparse
import re
import zlib
from itertools import combinations

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

import ggm
from benchmarks.calibration import simulate as sim

N_ROWS, SIZE, LEVEL = 480, 10, 0.05
GRAPHS = {"chain": sim.chain(SIZE, 0.2), "hub": sim.hub(SIZE, 0.2)}


def series(generator, values, columns, options):
    values[:] = lfilter([np.sqrt(1 - 0.8**2)], [1.0, -0.8], values, axis=0)


def covariates(generator, values, columns, options):
    age, batch = generator.normal(50, 10, len(values)), generator.integers(4, size=len(values))
    values += np.outer(age / 10, generator.normal(0, 0.6, SIZE))
    values += generator.normal(0, 0.6, (4, SIZE))[batch]
    columns |= {"age": age, "batch": np.array(list("ABCD"))[batch]}
    options["given"] = "age,batch"


def trend(generator, values, columns, options):
    time = np.linspace(-1, 1, len(values))[:, None]
    values += time * generator.normal(0, 1.5, SIZE) + np.exp(time) * generator.normal(0, 0.5, SIZE)
    columns["date"] = pd.date_range("2020-01-01", periods=len(values))
    options["time"] = "date"


def category(generator, values, columns, options):
    """It moves the first half of the variables, and so is linked to them and their neighbours."""
    site = generator.choice(5, len(values), p=[0.4, 0.25, 0.2, 0.1, 0.05])
    values[:, : SIZE // 2] += generator.normal(0, 0.8, (5, SIZE // 2))[site]
    columns["site"] = np.array(list("vwxyz"))[site]
    options["nominal"] = "site"


def subjects(generator, values, columns, options, each=24):
    subject = np.arange(len(values)) // each
    tied = sim.correlation_of(sim.partners(SIZE, -0.6))[::-1, ::-1]
    values += sim.gaussian(generator, np.roll(tied, 1, (0, 1)), subject.max() + 1)[subject]
    columns["person"] = subject
    options["subject"] = "person"


def short_subjects(generator, values, columns, options):
    subjects(generator, values, columns, options, each=4)


def weights(generator, values, columns, options):
    """Rows whose first and last variables agree in sign are drawn too often, by 5 to 4."""
    agree = values[:, 0] * values[:, -1] > 0
    values[~agree & (generator.random(len(values)) < 0.2)] = np.nan
    columns["w"] = np.where(agree, 1.0, 1.25)
    options["weights"] = "w"


def blanks(generator, values, columns, options):
    values[generator.random(values.shape) < 0.03] = np.nan


ROLES = [weights, series, covariates, trend, category, subjects]
CELLS = [
    *((role,) for role in (*ROLES, short_subjects)),
    *(pair for pair in combinations([*ROLES, blanks], 2) if pair != (weights, series)),
]


# Subjects, rows of each, the autocorrelation within them, and whether their means are skewed.
BETWEEN = [
    (100, 60, 0.4, False),
    (100, 8, 0.0, False),
    (500, 14, 0.3, False),
    (1000, 3, 0.0, False),
    (200, 20, 0.3, True),
]


def draw(roles, partial, generator):
    """A table with these roles and its options; and the same rows without them."""
    plain = sim.gaussian(generator, sim.correlation_of(partial), N_ROWS)
    values, columns, options = plain.copy(), {}, {}
    for role in roles:
        role(generator, values, columns, options)
    frame = pd.DataFrame(values).add_prefix("v").assign(**columns)
    plain = pd.DataFrame(np.where(np.isnan(values), np.nan, plain)).add_prefix("v")
    return frame[~np.isnan(values).all(axis=1)], options, plain.dropna(how="all")


def judged(network, partial):
    """Whether there is a false edge, and the share of true ones found, among the numbers."""
    found = network.p_adjusted.filter(regex=r"^v\d").filter(regex=r"^v\d", axis=0) <= LEVEL
    true = (partial != 0) & ~np.eye(SIZE, dtype=bool)
    false = found.to_numpy()[partial == 0].any()
    if "site" in network.variables:
        free = [f"v{j}" for j in range(SIZE) if not partial[j, : SIZE // 2].any()]
        false |= (network.p_adjusted.loc["site", free] <= LEVEL).any()
    return false, found.to_numpy()[true].mean()


def run_cell(roles, graph, sets):
    """The family-wise error rate, the power, that of plain rows, and the share refused."""
    generator, partial = (
        np.random.default_rng(zlib.crc32(name_of(roles, graph).encode())),
        GRAPHS[graph],
    )
    found = []
    with threadpool_limits(1):
        for _ in range(sets):
            frame, options, plain = draw(roles, partial, generator)
            try:
                network = ggm.fit_network(frame, correction="holm", **options)
            except ggm.InputError:
                continue
            best = judged(ggm.fit_network(plain, correction="holm"), partial)[1]
            found.append((*judged(network, partial), best))
    return *np.mean(found or [[np.nan] * 3], axis=0), 1 - len(found) / sets


def run_between(n_subjects, each, persistence, skewed, sets):
    """The error rate, power and share without a network, for a hub between a chain within."""
    generator, hub = np.random.default_rng(n_subjects + each), sim.hub(6, 0.35)
    subject, found = np.arange(n_subjects * each) // each, []
    with threadpool_limits(1):
        for _ in range(sets):
            within = sim.autoregressive(persistence)(
                generator, sim.correlation_of(sim.chain(6, 0.45)), len(subject)
            )
            means = sim.gaussian(generator, sim.correlation_of(hub), n_subjects)
            values = within + (np.exp(means / 2) * 2 if skewed else means)[subject]
            frame = pd.DataFrame(values).add_prefix("v").assign(person=subject)
            between = ggm.fit_network(frame, subject="person", correction="holm").between
            if between:
                passed = between.p_adjusted.to_numpy() <= LEVEL
                found.append((passed[hub == 0].any(), passed[0, 1:].mean()))
    return *np.mean(found, axis=0), np.nan, 1 - len(found) / sets


def name_of(roles, graph):
    return f"{' + '.join(role.__name__.replace('_', ' ') for role in roles)},{graph}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=400)
    parser.add_argument("--only", default="", help="run the cells whose name matches this")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    cells = {name_of(roles, graph): (run_cell, roles, graph) for roles in CELLS for graph in GRAPHS}
    for shape in BETWEEN:
        name = (
            "between: {} subjects x {}; autocorrelation {}".format(*shape) + "; skewed" * shape[3]
        )
        cells[f"{name},hub"] = (run_between, *shape)
    cells = {name: cell for name, cell in cells.items() if re.search(arguments.only, name)}
    print("roles,graph,sets,error_rate,power,plain_power,refused")
    runs = (delayed(run)(*cell, arguments.sets) for run, *cell in cells.values())
    for name, row in zip(cells, Parallel(arguments.jobs, return_as="generator")(runs), strict=True):
        print(name, arguments.sets, *(f"{value:.3f}" for value in row), sep=",", flush=True)


if __name__ == "__main__":
    main()
