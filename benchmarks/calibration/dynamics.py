"""Do the three networks of repeated measures hold their error rate under Holm's correction, and
how biased are the loops?"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import ggm
from benchmarks.calibration import results
from benchmarks.calibration.cells import ERROR_RATE, Cell, Promise
from benchmarks.harness import run_r
from ggm.core.arrays import to_pairs

_BURN_IN = 30


def by_lme4(frame, *, correlated):
    """The `t` value of each effect in mlVAR's model and the `seconds` taken, if R has lme4."""
    code = Path(__file__).with_name("mlvar.R").read_text("utf-8")
    rows = {"y": frame.filter(like="v"), "id": frame["id"]}
    return run_r(code, packages=["lme4"], correlated=correlated, **rows)


def _links(size, pairs, weight):
    precision = np.eye(size)
    for first, second in pairs:
        precision[first, second] = precision[second, first] = -weight
    return precision


@dataclass(frozen=True)
class Study:
    """Each subject's effects are the average ones plus noise of the standard deviation `spread`."""

    subjects: int
    occasions: int
    spread: float = 0.06
    missed: float = 0.0
    blank: float = 0.0
    margin: str = "normal"
    graph: str = "chain"
    size: int = 6
    loop: float = 0.35
    effect: float = 0.15
    # Beeps in a day, of which the night takes the time of three more.
    beeps: int = 0
    # Subjects differ in their numbers of occasions and in their variances.
    unequal: bool = False
    skewed_shocks: bool = False
    uneven: bool = False
    # A subject departs from the average alike in all the effects of one variable.
    alike: bool = False
    # The size of the stable differences between subjects.
    levels: float = 1.0

    def __str__(self):
        usual = vars(Study(self.subjects, self.occasions))
        own = (
            f"{name.replace('_', ' ')} {value}".removesuffix(" True")
            for name, value in vars(self).items()
            if value != usual[name]
        )
        return ", ".join([f"{self.subjects:,} x {self.occasions:,}", *own])

    @property
    def truth(self):
        """The effects, from row to column, and the precision within and between subjects."""
        size, effects = self.size, self.loop * np.eye(self.size)
        if self.graph == "hub":
            effects[0, 1:4] = self.effect
            spokes = [(0, node) for node in range(1, size)]
            return effects, _links(size, spokes, 0.75 / size**0.5), _links(size, spokes[:3], 0.4)
        effects[[0, 2, 4], [1, 3, 5]] = self.effect * np.array([1, 1, -1])
        chain = [(node, node + 1) for node in range(size - 1)]
        return effects, _links(size, chain, 0.35), _links(size, [(0, 3), (3, 1), (1, 5)], 0.4)

    def draw(self, rng):
        (effects, within, between), n, size = self.truth, self.subjects, self.size
        beat = np.arange(self.occasions)
        steps = _BURN_IN + beat + (3 * (beat // self.beeps) if self.beeps else 0)
        # With `uneven`, they differ in the effects of one variable, and in no other.
        spread = self.spread * (np.arange(size)[:, None] == 1) if self.uneven else self.spread
        own = effects + spread * rng.standard_normal((n, size, 1 if self.alike else size))
        shape = (steps[-1] + 1, n, 1, size)
        shocks = (
            rng.exponential(size=shape) - 1 if self.skewed_shocks else rng.standard_normal(shape)
        )
        series = shocks @ _root(within)
        for step in range(1, len(series)):
            series[step] += series[step - 1] @ own
        values = series[steps, :, 0].swapaxes(0, 1)
        if self.unequal:
            values *= rng.lognormal(0, 0.35, (n, 1, 1))
            values[beat >= rng.uniform(0.25, 1.5, (n, 1)) * self.occasions] = np.nan
        values = values + self.levels * rng.standard_normal((n, 1, size)) @ _root(between)
        values = MARGINS[self.margin](
            (values - np.nanmean(values, (0, 1))) / np.nanstd(values, (0, 1))
        )
        values[rng.random(values.shape[:2]) < self.missed] = np.nan
        values[rng.random(values.shape) < self.blank] = np.nan
        frame = pd.DataFrame(values.reshape(-1, size)).add_prefix("v")
        day, beep = np.divmod(np.tile(beat, n), self.beeps or self.occasions)
        frame = frame.assign(id=np.repeat(np.arange(n), self.occasions) + 1, beep=beep + 1)
        return frame.assign(day=day + 1) if self.beeps else frame

    def fit(self, frame, **options):
        if self.subjects == 1:
            return ggm.fit_dynamics(frame.drop(columns="id"), time="beep", **options)
        day = "day" if self.beeps else None
        return ggm.fit_dynamics(frame, subject="id", time="beep", day=day, **options)


def _root(precision):
    return np.linalg.cholesky(np.linalg.inv(precision)).T


def _cut(*cuts):
    return lambda z: np.where(np.isnan(z), np.nan, np.digitize(z, cuts) + 1.0)


MARGINS = {
    "normal": lambda z: z,
    "skewed": np.exp,
    "Likert": _cut(-1.3, -0.45, 0.45, 1.3),
    "skewed Likert": _cut(0.0, 0.6, 1.1, 1.6),
    "yes/no": _cut(0.5),
    "wild cells": lambda z: np.where(np.sin(1e6 * z) > 0.99995, z + 15, z),
    "floor": lambda z: np.rint(25 * np.clip(z + 0.4, 0, 4)),
}
_SHAPES = ((30, 100), (100, 60), (500, 14), (1000, 8), (1, 100), (1, 1000))
STUDIES = [
    *(
        Study(*shape, **({"spread": 0.0} if shape[0] == 1 else {}), **change)
        for change in ({}, {"missed": 0.3}, {"margin": "skewed"}, {"margin": "Likert"})
        for shape in _SHAPES
    ),
    Study(100, 60, spread=0.1, unequal=True),
    Study(100, 60, beeps=6, missed=0.3, blank=0.05),
    Study(100, 60, margin="skewed Likert", missed=0.3),
    Study(100, 60, margin="floor"),
    Study(100, 60, margin="wild cells"),
    Study(100, 60, skewed_shocks=True),
    Study(100, 60, graph="hub", size=12, spread=0.04),
    Study(300, 200, graph="hub"),
    Study(12, 100),
    Study(30, 100, spread=0.12, uneven=True),
    Study(6, 100, spread=0.0),
    Study(200, 20, loop=0.7, spread=0.03),
    Study(1000, 8, margin="skewed Likert", graph="hub"),
    Study(1000, 8, blank=0.1, unequal=True),
    Study(1, 100, spread=0.0, loop=0.8, effect=0.05),
    Study(150, 8, missed=0.3),
    Study(1000, 4),
]
POWER_STUDIES = [Study(30, 100, effect=0.08), Study(100, 60, effect=0.055)]


def judged(name, kept, truth):
    return {f"{name} FWER": kept[truth == 0].any(), f"{name} power": kept[truth != 0].mean()}


def arrows(study, kept):
    """A loop is all but always found, so this judges the other effects."""
    across = ~np.eye(study.size, dtype=bool).ravel()
    return judged("temporal", kept[across], study.truth[0].ravel()[across])


def one_set(study, generator):
    result = study.fit(study.draw(generator), correction="holm")
    found = dict.fromkeys([*PROMISES, "temporal power"], np.nan)
    found |= {"fitted within subjects": result.separates}
    if not result.separates:
        return found
    temporal = result.temporal.network
    found["bias of loops"] = temporal.estimate[:: study.size + 1].mean() - study.loop
    for name, precision in zip(NETWORKS[1:], study.truth[1:], strict=True):
        if part := getattr(result, name):
            found |= judged(name, part.network.kept, to_pairs(precision))
    return found | arrows(study, temporal.kept)


def beside_lme4(study):
    """On the data sets of the study "lme4", with its power to match where its level holds."""
    peer = results.read().query(
        "study == 'lme4' and cell == @name", local_dict={"name": str(study)}
    )
    peer, promises, sets = peer.set_index("measure"), dict(PROMISES), 40
    if len(peer):
        sets, rate = int(peer.sets.max()), peer.loc["temporal FWER"]
        if ERROR_RATE.holds(rate.value, rate.standard_error, sets):
            promises["temporal power"] = Promise(0.9 * peer.value["temporal power"])
    return Cell(str(study), partial(one_set, study), sets, promises)


NETWORKS = ("temporal", "contemporaneous", "between")
PROMISES = {f"{name} FWER": ERROR_RATE for name in NETWORKS}
PROMISES["bias of loops"] = Promise(-0.03, 0.03)
CELLS = [
    *(Cell(str(study), partial(one_set, study), 60, PROMISES) for study in STUDIES),
    *map(beside_lme4, POWER_STUDIES),
]
