"""A cell of a study, and how its figures are found and judged.

A cell's `one_set` draws one data set from a generator and returns its measures by name. A number is
averaged over data sets, and NaN is left out. A pair of numbers gives the ratio of their sums.
"""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ggm.core.errors import InputError

LEVEL = 0.05
# A miss by more standard errors than this needs no second look.
_BEYOND_DOUBT = 4


@dataclass(frozen=True)
class Promise:
    """Bounds on a measure. One that is meant to sit `at_bound` may miss by two standard errors.

    With a `rival`, it binds only where the error rate of that name holds.
    """

    least: float = -np.inf
    most: float = np.inf
    at_bound: bool = False
    rival: str = ""

    def __str__(self):
        if np.isinf(self.most):
            return f"at least {self.least:.3g}"
        return f"{'at most' if np.isinf(self.least) else f'{self.least:g} to'} {self.most:g}"

    def miss(self, value):
        return max(self.least - value, value - self.most)

    def holds(self, value, error, sets):
        if self == ERROR_RATE:
            # A share whose mean is the level cannot vary more than this.
            error = min(error, np.sqrt(LEVEL * (1 - LEVEL) / sets))
        return bool(self.miss(value) <= 2 * error * self.at_bound + 1e-12)


ERROR_RATE = Promise(most=LEVEL, at_bound=True)
COVERAGE = Promise(least=0.93)
RARE = Promise(most=0.01)


@dataclass(frozen=True)
class Cell:
    """Cells of one name draw the same data. With one set, the data are fixed."""

    name: str
    one_set: Callable
    sets: int
    promises: Mapping[str, Promise] = field(default_factory=dict)

    def outcome(self, number):
        generator = np.random.default_rng([zlib.crc32(self.name.encode()), number])
        try:
            measures = self.one_set(generator)
        except InputError:
            return {"refused": True}
        if unmeasured := self.promises.keys() - measures.keys() - {"refused"}:
            raise KeyError(f"Promised and not measured: {sorted(unmeasured)}")
        return measures | {"refused": False}


def measure(cell, sets):
    """A row for each measure. A doubtful failure is judged again, on three times the data sets."""
    outcomes = [cell.outcome(number) for number in range(sets)]
    figures = _figures(cell, outcomes)
    failed = figures[figures.holds == "no"]
    if (failed.miss <= _BEYOND_DOUBT * failed.standard_error).any():
        outcomes += [cell.outcome(number) for number in range(sets, 3 * sets)]
        figures = _figures(cell, outcomes)
    return figures.drop(columns="miss")


def failures(figures):
    return list(figures.index[figures.holds == "no"])


def _figures(cell, outcomes):
    names = dict.fromkeys(name for outcome in outcomes for name in outcome)
    found = {name: _mean([own[name] for own in outcomes if name in own]) for name in names}
    rows = {}
    for name, (value, error, sets) in found.items():
        if not sets or (name == "refused" and not value):
            continue
        rows[name] = {"sets": sets, "value": value, "standard_error": error}
        promise = cell.promises.get(name, RARE if name == "refused" else None)
        if promise and (not promise.rival or ERROR_RATE.holds(*found[promise.rival])):
            holds = "yes" if promise.holds(value, error, sets) else "no"
            rows[name] |= {"promise": str(promise), "holds": holds, "miss": promise.miss(value)}
    columns = ["sets", "value", "standard_error", "promise", "holds", "miss"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("measure")


def _mean(values):
    """The ratio of sums, its standard error by the delta method, and the number of data sets."""
    pairs = np.array([value if isinstance(value, tuple) else (value, 1) for value in values], float)
    above, below = pairs[np.isfinite(pairs).all(axis=1)].T
    if not below.sum():
        return np.nan, np.nan, 0
    ratio, sets = above.sum() / below.sum(), len(above)
    error = np.linalg.norm(above - ratio * below) * np.sqrt(sets / max(sets - 1, 1)) / below.sum()
    return ratio, error, sets


def share(flags):
    """The mean of `flags`, or NaN if there are none."""
    return np.mean(flags) if np.size(flags) else np.nan


def discoveries(kept, is_edge):
    """The false share of the pairs that are `kept`, and the share of the edges among them."""
    return {"FDR": kept[~is_edge].sum() / max(kept.sum(), 1), "power": share(kept[is_edge])}
