"""Does each role of a column keep the error rate, and the power of plain rows?

Each cell draws rows from a chain or from hubs, changes them as one or two roles would, and fits
them with Holm's correction and the roles named. The same rows, unchanged, give the power to beat.
"""

from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import ggm
from benchmarks.calibration import simulate as sim
from benchmarks.calibration.cells import ERROR_RATE, LEVEL, Cell, Promise
from benchmarks.calibration.designs import tested
from ggm.core.arrays import to_pairs

N_ROWS, SIZE = 480, 10
GRAPHS = {"chain": sim.chain(SIZE, 0.2), "hub": sim.hub(SIZE, 0.2)}


def series(generator, values, columns, options):
    drawn = ~np.isnan(values).all(axis=1)
    values[drawn] = lfilter([np.sqrt(1 - 0.8**2)], [1.0, -0.8], values[drawn], axis=0)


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
COMBINED = [
    *((role,) for role in (*ROLES, short_subjects)),
    *combinations([*ROLES, blanks], 2),
]


# Subjects, rows of each, the autocorrelation within them, and whether their means are skewed.
BETWEEN = [
    (100, 60, 0.4, False),
    (100, 8, 0.0, False),
    (500, 14, 0.3, False),
    (1000, 3, 0.0, False),
    (200, 20, 0.3, True),
]


def with_roles(roles, plain, generator):
    """A table of the `plain` rows with these roles, and its options."""
    values, columns, options = plain.copy(), {}, {}
    for role in roles:
        role(generator, values, columns, options)
    frame = pd.DataFrame(values).add_prefix("v").assign(**columns)
    return frame[~np.isnan(values).all(axis=1)], options


def draw(roles, graph, generator):
    """A table with these roles and its options; and the same rows and blanks without them."""
    plain = sim.gaussian(generator, sim.correlation_of(graph), N_ROWS)
    frame, options = with_roles(roles, plain, generator)
    return frame, options, np.where(frame.iloc[:, :SIZE].isna(), np.nan, plain[frame.index])


def one_set(roles, graph, generator):
    frame, options, plain = draw(roles, graph, generator)
    passed = ggm.fit_network(frame, correction="holm", **options).p_adjusted <= LEVEL
    numbers, is_edge = frame.columns[:SIZE], to_pairs(graph) != 0
    kept = to_pairs(passed.loc[numbers, numbers].to_numpy(float)) > 0
    false, power = kept[~is_edge].any(), kept[is_edge].mean()
    if "site" in passed:
        false |= passed.loc["site", numbers[~graph[:, : SIZE // 2].any(axis=1)]].any()
    best = tested(plain, correction="holm").kept[is_edge].mean()
    return {"FWER": false, "power": power, "power over plain rows'": (power, best)}


def between(n_subjects, each, persistence, skewed, generator):
    """A hub between subjects, and a chain within them."""
    hub, subject = sim.hub(6, 0.35), np.arange(n_subjects * each) // each
    chain = sim.correlation_of(sim.chain(6, 0.45))
    within = sim.autoregressive(persistence)(generator, chain, len(subject))
    means = sim.gaussian(generator, sim.correlation_of(hub), n_subjects)
    values = within + (np.exp(means / 2) * 2 if skewed else means)[subject]
    frame = pd.DataFrame(values).add_prefix("v").assign(person=subject)
    network = ggm.fit_network(frame, subject="person", correction="holm").between
    passed = network.p_adjusted.to_numpy() <= LEVEL if network else np.zeros(hub.shape, bool)
    return {"FWER": passed[hub == 0].any(), "power": passed[0, 1:].mean(), "fitted": bool(network)}


def name_of(roles):
    return " + ".join(role.__name__.replace("_", " ") for role in roles)


PROMISES = {"FWER": ERROR_RATE, "power over plain rows'": Promise(0.9)}
CELLS = [
    *(
        Cell(f"{name_of(roles)} / {name}", partial(one_set, roles, graph), 150, PROMISES)
        for roles in COMBINED
        for name, graph in GRAPHS.items()
    ),
    *(
        Cell(
            "between {} subjects × {}, autocorrelation {}".format(*shape) + ", skewed" * shape[3],
            partial(between, *shape),
            150,
            {"FWER": ERROR_RATE},
        )
        for shape in BETWEEN
    ),
]
