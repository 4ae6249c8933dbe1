"""Pairs of consecutive occasions, and each subject's sums of their products."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ggm.core.arrays import Floats, Integers
from ggm.data.occasions import FAR, Occasions
from ggm.data.table import Table
from ggm.estimate.adjustment import subject_means

# How many steps a shock is followed for.
REACH = 25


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
    within = np.nan_to_num(values - subject_means(values, groups)[groups], copy=False)
    # Rounding error must not pass for variation.
    within[np.abs(within) < 1e-12 * np.abs(values)] = 0.0
    return within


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
        """(subjects, `REACH`): how many of a subject's pairs start 0, 1, ... steps after the end of
        one, on average. Through those, a shock enters the subject's mean."""
        apart = np.diff(self.steps)
        apart[(apart < 1) | (np.diff(self.subjects) != 0)] = FAR
        places, counts = np.append(0, apart.cumsum()), np.zeros(len(self.sizes) * (REACH + 1))
        first = self.subjects * (REACH + 1)
        for offset in range(1, min(REACH + 1, self.sizes.max()) if self.within else 0):
            distance = np.minimum(places[offset:] - places[:-offset] - 1, REACH)
            counts += np.bincount(first[offset:] + distance, minlength=len(counts))
        return counts.reshape(-1, REACH + 1)[:, :REACH] / self.sizes[:, None]

    @cached_property
    def sums(self) -> Floats:
        """Each subject's sums of products, times the gains."""
        sums = np.empty((len(self.sizes), *self.gains.shape))
        for into, (start, stop) in zip(sums, pairwise([0, *self.sizes.cumsum()]), strict=True):
            np.matmul(self.rows[start:stop].T, self.rows[start:stop], out=into)
        # An occasion that ends one pair and starts the next has its own error in both means.
        early, late = np.arange(2 * self.size).reshape(2, -1)
        noise = sums[:, late, late] * (self.gains[early, late] - self.gains[late, late])
        noise *= (self.followers[:, 0] / np.maximum(self.df, 1))[:, None]
        sums *= self.gains
        sums[:, early, late] += noise
        sums[:, late, early] += noise
        return sums

    def scaled(self) -> tuple[Floats, Floats]:
        """The earlier and the later values, on the scale of the sums."""
        scale = np.sqrt(self.gains.diagonal(self.size))
        return self.rows[:, : self.size] * scale, self.rows[:, self.size :] * scale

    def parts(self, count: int) -> "Lagged":
        """Each series with two pairs for each of `count` stretches, as so many subjects."""
        sizes = self.sizes[self.subjects]
        place = np.arange(len(sizes)) - (self.sizes.cumsum() - self.sizes)[self.subjects]
        long, parts = sizes >= 2 * count, count * self.subjects + count * place // sizes
        parts = np.unique(parts[long], return_inverse=True)[1]
        rows = centred(self.rows[long], parts)
        return replace(self, rows=rows, subjects=parts, steps=self.steps[long])
