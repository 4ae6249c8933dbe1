"""The units that are drawn: single rows, whole clusters, or blocks of consecutive rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from ggm.arrays import Floats, Integers
from ggm.estimate.correlation.base import Correlation
from ggm.inference.dependence import autocorrelations, cluster_codes
from ggm.inference.plan import Plan
from ggm.inference.runs import without_runs
from ggm.resample.model import scores_of

# Row numbers, and the cluster of each of those rows where there are clusters.
Sample = tuple[Integers, Integers | None]

_FEWEST_BLOCKS = 8
# Dropping 5% of the rows in whole blocks takes this many blocks.
_FEWEST_BLOCKS_TO_DROP = 20


class Units(ABC):
    """A way to resample rows that keeps their dependence."""

    noun: ClassVar[str]

    @property
    @abstractmethod
    def count(self) -> int:
        """How many independent units the sample has."""

    @property
    @abstractmethod
    def description(self) -> str:
        """What is drawn, to follow "resamples of"."""

    @abstractmethod
    def resample(self, generator: np.random.Generator) -> Sample:
        """As many units as there are, drawn with replacement."""

    @abstractmethod
    def subsample(self, generator: np.random.Generator, dropped: float) -> Sample:
        """What is left, in its order, when the share `dropped` of the units is taken away."""


@dataclass(frozen=True)
class Rows(Units):
    """Independent rows."""

    noun = "row"
    n_rows: int

    @property
    def count(self) -> int:
        return self.n_rows

    @property
    def description(self) -> str:
        return "rows"

    def resample(self, generator: np.random.Generator) -> Sample:
        return generator.integers(self.n_rows, size=self.n_rows), None

    def subsample(self, generator: np.random.Generator, dropped: float) -> Sample:
        return np.flatnonzero(_survivors(generator, self.n_rows, dropped)), None


@dataclass(frozen=True, eq=False)
class Clusters(Units):
    """Rows that belong together, by `codes` from 0 up."""

    noun = "cluster"
    codes: Integers
    name: str

    @property
    def count(self) -> int:
        return len(self._sizes)

    @property
    def description(self) -> str:
        return f"whole clusters of '{self.name}'"

    def resample(self, generator: np.random.Generator) -> Sample:
        return self._rows_of(generator.integers(self.count, size=self.count))

    def subsample(self, generator: np.random.Generator, dropped: float) -> Sample:
        return self._rows_of(np.flatnonzero(_survivors(generator, self.count, dropped)))

    @cached_property
    def _sizes(self) -> Integers:
        return np.bincount(self.codes)

    @cached_property
    def _by_cluster(self) -> Integers:
        return np.argsort(self.codes, kind="stable")

    def _rows_of(self, chosen: Integers) -> Sample:
        # A cluster that is drawn twice counts as two, so each draw gets a code of its own.
        sizes = self._sizes[chosen]
        codes = np.repeat(np.arange(len(chosen)), sizes)
        shifts = self._sizes.cumsum()[chosen] - sizes.cumsum()
        return self._by_cluster[np.arange(len(codes)) + shifts[codes]], codes


@dataclass(frozen=True)
class Blocks(Units):
    """The circular block bootstrap (Politis and Romano 1992)."""

    noun = "block"
    n_rows: int
    length: int

    @property
    def count(self) -> int:
        return -(-self.n_rows // self.length)

    @property
    def description(self) -> str:
        return f"blocks of {self.length:,} consecutive rows"

    def resample(self, generator: np.random.Generator) -> Sample:
        starts = generator.integers(self.n_rows, size=(self.count, 1))
        return (starts + np.arange(self.length)).ravel()[: self.n_rows] % self.n_rows, None

    def subsample(self, generator: np.random.Generator, dropped: float) -> Sample:
        n_blocks = max(self.count, _FEWEST_BLOCKS_TO_DROP)
        turned = (np.arange(self.n_rows) + generator.integers(self.n_rows)) % self.n_rows
        stays = _survivors(generator, n_blocks, dropped)[turned * n_blocks // self.n_rows]
        return np.flatnonzero(stays), None


def units_for(correlation: Correlation, plan: Plan) -> Units:
    """The units of the rows behind `correlation`, which depend on each other as `plan` says."""
    table = correlation.table
    n_rows = len(table.rows("Resampling"))
    if plan.cluster:
        codes = cluster_codes(table, plan)
        assert codes is not None
        return Clusters(codes, plan.cluster)
    if plan.serial:
        return Blocks(n_rows, block_length(scores_of(correlation)))
    return Rows(n_rows)


def block_length(series: Floats) -> int:
    """How many consecutive rows of `series` to keep together.

    A correlation is a mean of products, whose autocorrelation is about the square of the columns'.
    This is twice the length that minimises the squared error of that mean's variance (Politis and
    White 2004), because short blocks err on one side only: they make intervals too narrow.
    """
    of_products = np.mean(autocorrelations(without_runs(series)[0]) ** 2, axis=1)
    lags = np.arange(1, len(of_products) + 1)
    reach = 2 * lags @ of_products / (1 + 2 * of_products.sum())
    length = 2 * (1.5 * reach**2 * len(series)) ** (1 / 3)
    return max(2, min(round(length), len(series) // _FEWEST_BLOCKS))


def _survivors(generator: np.random.Generator, count: int, dropped: float) -> np.ndarray:
    n_dropped = min(max(round(count * dropped), 1), count - 1)
    stays = np.ones(count, dtype=bool)
    stays[generator.choice(count, n_dropped, replace=False, shuffle=False)] = False
    return stays
