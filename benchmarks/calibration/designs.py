"""Rows drawn from a known graph, and the network that is fitted to them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from benchmarks.calibration import simulate as sim
from ggm.core.arrays import to_pairs
from ggm.core.settings import Settings
from ggm.data.table import Key, Table
from ggm.models.gaussian import GaussianModel, main_network


@dataclass(frozen=True)
class Design:
    """`members` declares clusters of that many rows. With `as_observed`, the truth is Pearson's
    partial correlations after the first change, and not the graph's own."""

    data: str
    graph: Callable
    n: int
    p: int
    rows: Callable = sim.gaussian
    changes: tuple = ()
    members: int = 0
    as_observed: bool = False
    options: dict = field(default_factory=dict)

    def __str__(self):
        return f"{self.data} / {self.graph.__name__.replace('_', ' ')} / {self.n} × {self.p}"

    @cached_property
    def matrix(self):
        return sim.correlation_of(self.graph(self.p))

    @cached_property
    def truth(self):
        """For each pair. Changes keep the zeros only where no pair needs a control."""
        if not self.as_observed:
            return to_pairs(self.graph(self.p))
        generator = np.random.default_rng(0)
        rows = self.changes[0](generator, sim.gaussian(generator, self.matrix, 10**6))
        return to_pairs(sim.partial_of(np.corrcoef(rows.T) * (self.matrix != 0)))

    @property
    def clusters(self):
        return np.arange(self.n) // self.members if self.members else None

    def draw(self, generator):
        return changed(generator, self.rows(generator, self.matrix, self.n), self.changes)


def designs(data, shapes, rows=sim.gaussian, *changes, members=0, as_observed=False, **options):
    """One for each of `shapes`, which are a graph and its numbers of rows and variables."""
    return [Design(data, *shape, rows, changes, members, as_observed, options) for shape in shapes]


def changed(generator, values, changes):
    for change in changes:
        values = change(generator, values)
    return values


def table_of(values, clusters=None, **fields):
    return Table(
        variables=tuple(map(str, range(values.shape[1]))),
        values=values,
        n_rows=len(values),
        ordinal=(np.nan_to_num(values) % 1 == 0).all(axis=0),
        cluster=None if clusters is None else Key("cluster", clusters, ()),
        **fields,
    )


def fit(values, clusters=None, **options):
    return main_network(GaussianModel(Settings(**options)).fit(table_of(values, clusters)))


def tested(values, clusters=None, **options):
    """Tests are the same under every estimator but a named inverse, so this takes a quick one."""
    ample = len(values) >= 3 * values.shape[1]
    return fit(values, clusters, method="auto" if ample else "shrinkage", **options)
