"""Does the default find the edges of data that are not normal?

Its power is taken over that on the same rows before they were distorted, with the same blanks. For
items it is taken over that of each named correlation whose error rate holds.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.calibration import simulate as sim
from benchmarks.calibration.cells import ERROR_RATE, Cell, Promise, discoveries
from benchmarks.calibration.designs import changed, designs, tested
from ggm.core.errors import InputError

KINDS = ("pearson", "npn", "polychoric")


def found_in(design, values, **options):
    return discoveries(tested(values, **options).kept, design.truth != 0)


def beside_normal_rows(design, generator):
    normal = design.rows(generator, design.matrix, design.n)
    values = changed(generator, normal, design.changes)
    found = found_in(design, values)
    best = found_in(design, np.where(np.isnan(values), np.nan, normal), correlation="pearson")
    return found | {"power over normal rows'": (found["power"], best["power"])}


def beside_kinds(design, kinds, generator):
    values = design.draw(generator)
    found = found_in(design, values)
    for kind in kinds:
        try:
            rival = found_in(design, values, correlation=kind)
        except InputError:
            rival = {"FDR": 0, "power": 0}
        found[f"{kind} FDR"] = rival["FDR"]
        found[f"power over {kind}'s"] = found["power"], rival["power"]
    return found


def distorted(design):
    wide = design.p > design.n
    promises = {"FDR": ERROR_RATE, "power over normal rows'": Promise(0.85 if wide else 0.92)}
    sets = 20 if wide else 50 if design.n > 1000 else 150
    return Cell(str(design), partial(beside_normal_rows, design), sets, promises)


def with_rivals(design, kinds=KINDS, least=0.9):
    promises = {f"power over {kind}'s": Promise(least, rival=f"{kind} FDR") for kind in kinds}
    one_set = partial(beside_kinds, design, kinds)
    sets = 20 if design.p > 50 else 50 if design.n > 1000 else 150
    return Cell(str(design), one_set, sets, {"FDR": ERROR_RATE} | (promises if least else {}))


def normal(design, least_power):
    promises = {"FDR": ERROR_RATE, "power": Promise(least_power, at_bound=True)}
    return Cell(str(design), partial(beside_kinds, design, ()), 300, promises)


def with_blanks(design, name, blanks):
    return replace(design, data=f"{design.data} + {name}", changes=(*design.changes, blanks))


def weak_chain(size):
    return sim.chain(size, 0.22)


G, AR = sim.gaussian, sim.persistent
TALL, MANY_ROWS, WIDE = (weak_chain, 250, 20), (sim.hub, 5000, 10), (sim.chain, 100, 150)
SHAPES = [TALL, (sim.hub, 200, 10), MANY_ROWS, WIDE]
MAIN = [
    *designs("t, 3 df", SHAPES, G, sim.heavy_tails(3)),
    *designs("3% wild rows", SHAPES, G, sim.wild_rows),
    *designs("0.3% wild cells", [*SHAPES, (sim.tight_chain, 3000, 10)], G, sim.scaled_cells(0.003)),
    *designs("log-normal", [*SHAPES, (sim.tight_chain, 3000, 10)], G, sim.log_normal),
    *designs("AR(1) 0.9", SHAPES, G, AR(0.9)),
]
FURTHER = [
    *designs("t, 5 df", [TALL, WIDE], G, sim.heavy_tails(5)),
    *designs("3% rows of noise", [TALL, MANY_ROWS], G, sim.noise_rows),
    *designs("2% wild cells", [TALL, MANY_ROWS], G, sim.scaled_cells(0.02)),
    *designs("mixed margins", [TALL, MANY_ROWS], G, sim.mixed_margins),
    *designs("skewed t, 4 df", [TALL, MANY_ROWS], G, sim.heavy_tails(4), sim.mixed_margins),
    *designs("AR(1) 0.5", [TALL, WIDE], G, AR(0.5)),
    *designs("AR(1) 0.8 + wild cells", [TALL, MANY_ROWS], G, AR(0.8), sim.scaled_cells(0.003)),
    *designs("AR(1) 0.8 + log-normal", [TALL, MANY_ROWS], G, AR(0.8), sim.log_normal),
]
ITEMS = [(graph, n, 10) for graph in (sim.chain, sim.hub) for n in (200, 1000, 5000)]
TIGHT = [(sim.tight_chain, n, 10) for n in (300, 3000)]
LEVELS = [
    *(d for k in (2, 3, 5, 7) for d in designs(f"{k} levels", ITEMS, G, sim.cut_into(k))),
    *designs("4 skewed levels", ITEMS[2:5], G, sim.skewed_ordinal),
    *(d for k in (2, 3) for d in designs(f"{k} levels", TIGHT, G, sim.cut_into(k))),
    *designs("items and skew", ITEMS[2:5], G, sim.items_and_skew),
]
TIED = [(sim.hub, 300, 10), (sim.hub, 3000, 10), (sim.tight_chain, 3000, 10)]
LEVELS += [
    *(d for share in (0.4, 0.7) for d in designs(f"floor of {share}", TIED, G, sim.floor(share))),
    *designs("0 to 10, skewed", TIED, G, sim.zero_to_ten),
]
SHORT = [(graph, 400, 100) for graph in (sim.chain, sim.tight_chain, sim.hub)]
FEW_ROWS = [d for k in (2, 5) for d in designs(f"{k} levels", SHORT, G, sim.cut_into(k))]
FIVE = designs("5 levels", ITEMS[3:], G, sim.cut_into(5))
MCAR, MAR = ("5% blanks", sim.blank_completely_at_random(0.05)), ("MAR", sim.blank_at_random)
# The power of Pearson's correlation in version 0.1.0, from 1,000 data sets.
RELEASED = {(sim.chain, 50, 10): 0.419, (sim.partners, 300, 20): 0.984, (sim.hub, 250, 20): 0.969}

CELLS = [
    *map(normal, designs("normal", RELEASED), RELEASED.values()),
    *map(distorted, MAIN + FURTHER),
    *(distorted(with_blanks(design, *MCAR)) for design in MAIN if design.n in (100, 250)),
    *(distorted(with_blanks(design, *MAR)) for design in MAIN if design.n == 5000),
    *(distorted(with_blanks(design, *MAR)) for design in designs("normal", [TALL, MANY_ROWS])),
    *map(with_rivals, LEVELS),
    *(with_rivals(design, KINDS[:1]) for design in FEW_ROWS),
    *(with_rivals(with_blanks(design, *blanks)) for design in FIVE for blanks in (MCAR, MAR)),
    *(with_rivals(design, least=None) for design in designs("Ising", ITEMS[2:], sim.ising)),
    *(with_rivals(d, KINDS[:2]) for d in designs("skewed causes", ITEMS[2:], sim.skewed_causes)),
]
