"""The independent units of a sample: single rows, whole clusters, or stretches of rows.

The bootstrap draws them, a comparison deals them to groups, and CCA holds them out.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from ggm.core.arrays import Flags, Floats, Integers
from ggm.data.table import Table
from ggm.inference.autoregression import autocorrelations
from ggm.inference.dependence import Dependence
from ggm.inference.runs import without_runs

# With fewer, resampling them says nothing.
FEWEST_UNITS = 5

_FEWEST_STRETCHES = 8
# Dropping 5% of the rows in whole stretches takes this many.
_FEWEST_STRETCHES_TO_DROP = 20
# Rows whose typical autocorrelation is above this are too near a held-out stretch to train on.
_NEGLIGIBLE_AUTOCORRELATION = 0.2

# Rows to train on, and rows held out.
Split = tuple[Integers, Integers]


class Drawn(NamedTuple):
    """Row numbers, and the cluster of each of those rows where there are clusters."""

    rows: Integers
    clusters: Integers | None = None


@dataclass(frozen=True, eq=False)
class Units:
    """Independent rows. The subclasses keep dependent rows together."""

    noun: ClassVar[str] = "row"
    n_rows: int

    @property
    def description(self) -> str:
        """What is drawn, to follow "resamples of"."""
        return "rows"

    @property
    def codes(self) -> Integers:
        """Each row's unit, from 0."""
        return np.arange(self.n_rows)

    @cached_property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    def clusters_of(self, rows: Integers) -> Integers:
        """The cluster of each of `rows`, renumbered from 0. Without clusters, each is its own."""
        return np.arange(len(rows))

    def resample(self, generator: np.random.Generator) -> Drawn:
        """As many units as there are, drawn with replacement."""
        return Drawn(generator.integers(self.n_rows, size=self.n_rows))

    def subsample(self, generator: np.random.Generator, dropped: float) -> Drawn:
        """What is left, in its order, when the share `dropped` of the units is taken away."""
        return Drawn(np.flatnonzero(_survivors(generator, self.n_rows, dropped)))

    def splits(
        self, rows: Integers, n_folds: int, generator: np.random.Generator
    ) -> Iterator[Split]:
        """One split of ascending `rows` for each fold; none if they are a single unit."""
        clusters = self.clusters_of(rows)
        n_clusters = int(clusters.max()) + 1
        n_folds = min(n_folds, n_clusters)
        folds = (generator.permutation(n_clusters) * n_folds // n_clusters)[clusters]
        for fold in range(n_folds if n_folds > 1 else 0):
            yield rows[folds != fold], rows[folds == fold]


@dataclass(frozen=True, eq=False)
class Clusters(Units):
    """Rows that have the same value in the column `name`."""

    noun = "cluster"
    cluster_of_row: Integers
    name: str

    @property
    def description(self) -> str:
        return f"whole clusters of '{self.name}'"

    @property
    def codes(self) -> Integers:
        return self.cluster_of_row

    def clusters_of(self, rows: Integers) -> Integers:
        return np.unique(self.codes[rows], return_inverse=True)[1]

    def resample(self, generator: np.random.Generator) -> Drawn:
        return self._rows_of(generator.integers(self.count, size=self.count))

    def subsample(self, generator: np.random.Generator, dropped: float) -> Drawn:
        return self._rows_of(np.flatnonzero(_survivors(generator, self.count, dropped)))

    @cached_property
    def _sizes(self) -> Integers:
        return np.bincount(self.codes)

    @cached_property
    def _by_cluster(self) -> Integers:
        return np.argsort(self.codes, kind="stable")

    def _rows_of(self, chosen: Integers) -> Drawn:
        # A cluster that is drawn twice counts as two, so each draw gets a code of its own.
        sizes = self._sizes[chosen]
        codes = np.repeat(np.arange(len(chosen)), sizes)
        shifts = self._sizes.cumsum()[chosen] - sizes.cumsum()
        return Drawn(self._by_cluster[np.arange(len(codes)) + shifts[codes]], codes)


@dataclass(frozen=True, eq=False)
class Stretches(Units):
    """Blocks of `length` consecutive rows, where rows up to `reach` apart resemble each other.

    Resampling them is the circular block bootstrap (Politis and Romano 1992).
    """

    noun = "block"
    length: int
    reach: int

    @classmethod
    def of(cls, n_rows: int, *series: Floats) -> "Stretches":
        """Long enough for the most persistent of `series`."""
        lengths, reaches = [], []
        for scores in series:
            lagged = autocorrelations(without_runs(scores)[0])
            lengths.append(_block_length(lagged, len(scores)))
            reaches.append(int(np.sum(np.abs(lagged).mean(axis=1) > _NEGLIGIBLE_AUTOCORRELATION)))
        return cls(n_rows, max(lengths), max(reaches))

    @property
    def description(self) -> str:
        return f"blocks of {self.length:,} consecutive rows"

    @property
    def codes(self) -> Integers:
        return np.arange(self.n_rows) // self.length

    def resample(self, generator: np.random.Generator) -> Drawn:
        starts = generator.integers(self.n_rows, size=(self.count, 1))
        return Drawn((starts + np.arange(self.length)).ravel()[: self.n_rows] % self.n_rows)

    def subsample(self, generator: np.random.Generator, dropped: float) -> Drawn:
        count = max(self.count, _FEWEST_STRETCHES_TO_DROP)
        turned = (np.arange(self.n_rows) + generator.integers(self.n_rows)) % self.n_rows
        stays = _survivors(generator, count, dropped)[turned * count // self.n_rows]
        return Drawn(np.flatnonzero(stays))

    def splits(
        self, rows: Integers, n_folds: int, generator: np.random.Generator
    ) -> Iterator[Split]:
        gap = min(self.reach, len(rows) // 8)
        for held_out in np.array_split(rows, min(n_folds, len(rows))):
            yield rows[(rows < held_out[0] - gap) | (rows > held_out[-1] + gap)], held_out


def units_for(table: Table, dependence: Dependence, *series: Floats) -> Units:
    """The units of rows that depend on each other in this way.

    `series` are their scores, in one part for each group.
    """
    n_rows, codes = int(table.n_rows), dependence.clusters(table)
    if codes is not None:
        return Clusters(n_rows, codes, str(dependence.cluster))
    if not dependence.serial:
        return Units(n_rows)
    stretches = Stretches.of(n_rows, *series)
    least = min(dependence.shortest_run, n_rows // _FEWEST_STRETCHES)
    return replace(stretches, length=max(stretches.length, least))


def _block_length(lagged: Floats, n_rows: int) -> int:
    """How many consecutive rows to keep together, given the columns' autocorrelations.

    A correlation is a mean of products, whose autocorrelation is about the square of the columns'.
    This is twice the length that minimises the squared error of that mean's variance (Politis and
    White 2004), because short blocks err on one side only: they make intervals too narrow.
    """
    of_products = np.mean(lagged**2, axis=1)
    lags = np.arange(1, len(of_products) + 1)
    mean_lag = 2 * lags @ of_products / (1 + 2 * of_products.sum())
    length = 2 * (1.5 * mean_lag**2 * n_rows) ** (1 / 3)
    return max(2, min(round(length), n_rows // _FEWEST_STRETCHES))


def _survivors(generator: np.random.Generator, count: int, dropped: float) -> Flags:
    n_dropped = min(max(round(count * dropped), 1), count - 1)
    stays = np.ones(count, dtype=bool)
    stays[generator.choice(count, n_dropped, replace=False, shuffle=False)] = False
    return stays
