"""The sets of rows that are independent of one another, and splits that keep them whole."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ggm.arrays import Integers
from ggm.canonical.blocks import Blocks
from ggm.inference.dependence import autocorrelations, cluster_codes
from ggm.inference.plan import Plan
from ggm.inference.runs import without_runs

# Rows whose typical autocorrelation is above this are too near a held-out stretch to train on.
_NEGLIGIBLE_AUTOCORRELATION = 0.2


@dataclass(frozen=True, eq=False)
class Units:
    """`codes` number each row's cluster, or the row itself.

    In a `serial` sample, rows up to `reach` apart resemble each other.
    """

    codes: Integers
    clustered: bool = False
    serial: bool = False
    reach: int = 0

    @classmethod
    def of(cls, blocks: Blocks, plan: Plan) -> "Units":
        rows = np.arange(len(blocks.scores))
        if not (plan.cluster or plan.serial):
            return cls(rows)
        clusters = cluster_codes(blocks.correlation.table, plan)
        if clusters is not None:
            return cls(clusters, clustered=True)
        typical = np.abs(autocorrelations(without_runs(blocks.scores)[0])).mean(axis=1)
        return cls(rows, serial=True, reach=int((typical > _NEGLIGIBLE_AUTOCORRELATION).sum()))

    def among(self, rows: Integers) -> Integers:
        """The unit of each of `rows`, renumbered from 0."""
        return np.unique(self.codes[rows], return_inverse=True)[1]

    def splits(
        self, rows: Integers, n_folds: int, rng: np.random.Generator
    ) -> Iterator[tuple[Integers, Integers]]:
        """Training and held-out rows for each fold of ascending `rows`; none for a single unit."""
        units = self.among(rows)
        n_units = int(units.max()) + 1
        n_folds = min(n_folds, n_units)
        order = np.arange(n_units) if self.serial else rng.permutation(n_units)
        folds = (order * n_folds // n_units)[units]
        gap = min(self.reach, len(rows) // 8)
        for fold in range(n_folds if n_folds > 1 else 0):
            training, held_out = rows[folds != fold], rows[folds == fold]
            if gap:
                training = training[
                    (training < held_out[0] - gap) | (training > held_out[-1] + gap)
                ]
            yield training, held_out
