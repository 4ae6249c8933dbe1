"""Pairs of consecutive occasions, and each subject's sums of their products."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ggm.core.arrays import Floats, Integers, blocks
from ggm.data.occasions import FAR, Occasions
from ggm.data.table import Table
from ggm.estimate.adjustment import subject_means

# How many steps a shock is followed for.
REACH = 25
CELLS_AT_ONCE = 2**15


def subjects_of(table: Table) -> Integers:
    return table.subject.clusters() if table.subject else np.zeros(int(table.n_rows), np.intp)


def occasions(table: Table) -> Occasions:
    assert isinstance(table.time, Occasions)
    return table.time


def later_rows(table: Table) -> Integers:
    """The rows that directly follow the one above them, by subject."""
    subjects = subjects_of(table)
    later = 1 + np.flatnonzero((np.diff(occasions(table).steps) == 1) & (np.diff(subjects) == 0))
    return later[np.argsort(subjects[later], kind="stable")]


def centred(values: Floats, groups: Integers) -> Floats:
    """Less each group's means, with 0 for a blank."""
    means, within = subject_means(values, groups), np.empty(values.shape)
    for block in blocks(len(values), values.shape[1], CELLS_AT_ONCE):
        part = values[block] - means[groups[block]]
        # Rounding error must not pass for variation. A blank fails this comparison too.
        within[block] = np.where(np.abs(part) >= 1e-12 * np.abs(values[block]), part, 0.0)
    return within


def products(rows: Floats, sizes: Integers) -> Floats:
    """The sums of products of the columns, in each run of rows of these `sizes`."""
    sums = np.empty((len(sizes), rows.shape[1], rows.shape[1]))
    for into, (start, stop) in zip(sums, pairwise([0, *sizes.cumsum()]), strict=True):
        np.matmul(rows[start:stop].T, rows[start:stop], out=into)
    return sums


@dataclass(frozen=True, eq=False)
class Lagged:
    """Each of `rows` has the variables at one occasion and then at the next, which is at `steps`.

    They are in the order of `subjects`, and `within` them if each one's means are gone. Products
    are multiplied by `gains`, which standardise them and make up for blanks and coarse answers.
    Controls have cost `lost_df`, of which `smooth_df` went to a trend.
    """

    rows: Floats
    subjects: Integers
    steps: Integers
    gains: Floats
    within: bool
    lost_df: int = 0
    smooth_df: int = 0

    @property
    def size(self) -> int:
        return self.rows.shape[1] // 2

    @cached_property
    def sizes(self) -> Integers:
        return np.bincount(self.subjects)

    @property
    def df(self) -> Integers:
        """What each subject's pairs are worth."""
        return self.sizes - int(self.within)

    @cached_property
    def followers(self) -> Floats:
        """(subjects, up to `REACH`): how many of a subject's pairs start 0, 1, ... steps after the
        end of one, on average. Through those, a shock enters the subject's mean."""
        apart = np.diff(self.steps)
        apart[(apart < 1) | (np.diff(self.subjects) != 0)] = FAR
        places, counts = np.append(0, apart.cumsum()), np.zeros(len(self.sizes) * (REACH + 1))
        first = self.subjects * (REACH + 1)
        for offset in range(1, min(REACH + 1, self.sizes.max()) if self.within else 0):
            distance = np.minimum(places[offset:] - places[:-offset] - 1, REACH)
            counts += np.bincount(first[offset:] + distance, minlength=len(counts))
        counts = counts.reshape(-1, REACH + 1)[:, :REACH]
        return (
            counts[:, : np.flatnonzero(counts.any(axis=0)).max(initial=0) + 1] / self.sizes[:, None]
        )

    @cached_property
    def sums(self) -> Floats:
        """Each subject's sums of products, times the gains."""
        sums = products(self.rows, self.sizes)
        # An occasion that ends one pair and starts the next has its own error in both means.
        early, late = np.arange(2 * self.size).reshape(2, -1)
        noise = sums[:, late, late] * (self.gains[early, late] - self.gains[late, late])
        noise *= (self.followers[:, 0] / np.maximum(self.df, 1))[:, None]
        sums *= self.gains
        sums[:, early, late] += noise
        sums[:, late, early] += noise
        return sums

    @cached_property
    def inflation(self) -> float:
        """How many times as much the predictors vary, with their blanks and rounding, as the
        variables that they stand for."""
        earlier, total = self.scaled()[0], self.sums[:, : self.size, : self.size].sum(axis=0)
        return max(float(np.trace(np.linalg.solve(total, earlier.T @ earlier))) / self.size, 1.0)

    def scaled(self) -> tuple[Floats, Floats]:
        """The earlier and the later values, on the scale of the sums."""
        scale = np.sqrt(self.gains.diagonal(self.size))
        return self.rows[:, : self.size] * scale, self.rows[:, self.size :] * scale

    def parts(self, count: int) -> Iterator["Lagged"]:
        """In batches, each series with two pairs for each of `count` stretches, as so many
        subjects."""
        sizes = self.sizes[self.subjects]
        place = np.arange(len(sizes)) - (self.sizes.cumsum() - self.sizes)[self.subjects]
        long = np.flatnonzero(sizes >= 2 * count)
        stretches = (count * self.subjects + count * place // sizes)[long]
        stretches = np.unique(stretches, return_inverse=True)[1]
        for batch in blocks(stretches[-1] // count + 1, count * self.gains.size):
            start, stop = np.searchsorted(stretches, [count * batch.start, count * batch.stop])
            at, parts = long[start:stop], stretches[start:stop] - count * batch.start
            rows = centred(self.rows[at], parts)
            yield replace(self, rows=rows, subjects=parts, steps=self.steps[at])
