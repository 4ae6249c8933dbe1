"""Allowing for columns, or pairs of them, that only a few rows or clusters have.

Those few carry the whole regression of such a column, so their leverage is many times the usual
one and their residuals hide their errors. The errors do not stay with the column: as a control, it
passes them on to every other pair. The constants were set by the calibration cells "scarce".
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ggm.core.arrays import Floats, Integers, blocks
from ggm.core.errors import BlanksError
from ggm.core.notes import Note
from ggm.core.wording import Phrase, count
from ggm.data.means import cluster_totals
from ggm.estimate.correlation.base import Correlation
from ggm.inference.controls.base import AllOthers
from ggm.inference.dependence import FEWEST_CLUSTERS, Dependence

# Up to this many times the usual leverage, the usual allowance holds the error rate.
_HARMLESS_FACTOR = 1.5
# Past the first leverage the other edges lose much power, and past the second no test holds.
_COSTLY_LEVERAGE, _MOST_LEVERAGE = 0.25, 0.55


@dataclass(frozen=True, eq=False)
class _Coverage:
    """Which columns each unit has, how many units `share` each pair, and their `usual` leverage."""

    noun: str
    present: np.ndarray
    share: Floats
    usual: float

    def leverage(self) -> Floats:
        """Each unit's leverage in the regression that depends on it most, or 0 if it is usual."""
        rarity = len(self.present) / self.share / len(self.share)
        parts = (self.present[rows] for rows in blocks(*self.present.shape))
        factor = np.concatenate([np.max((part @ rarity) * part, axis=1) for part in parts])
        return np.where(factor > _HARMLESS_FACTOR, self.usual * factor, 0.0)

    def weights(self) -> Floats:
        """HC3's weights for that leverage, times about (t / z)² at a corrected level."""
        leverage = np.minimum(self.leverage(), max(_MOST_LEVERAGE, self.usual))
        fewest = np.where(self.present, self.share.min(axis=0), np.inf).min(axis=1)
        widening = (1 - self.usual) / (1 - leverage) * (1 + 3 / (fewest * (1 - leverage)))
        return np.where(leverage > 0, widening**2, 1.0)

    def scarcest(self) -> list[int]:
        """The column, or else the pair, that the fewest units have."""
        pair = np.unravel_index(self.share.argmin(), self.share.shape)
        own = min(pair, key=lambda column: self.share[column, column])
        return [int(own)] if self.share[own, own] < 2 * self.share.min() else list(map(int, pair))


def scarcity_weights(correlation: Correlation, clusters: Integers | None) -> Floats | float:
    """How many times more each row's or cluster's squared contribution should count."""
    weights: Floats | float = 1.0
    for coverage in _coverages(correlation, clusters):
        found = coverage.weights()
        if coverage.noun == "row" and clusters is not None:
            found = np.bincount(clusters, found) / np.bincount(clusters)
        weights = np.maximum(weights, found)
    return weights


def check_scarcity(correlation: Correlation, clusters: Integers | None) -> tuple[Note, ...]:
    """Refuse what too few rows or clusters have, and note what weakens every test."""
    notes = []
    for coverage in _coverages(correlation, clusters):
        variables = (correlation.whole or correlation).table.variables
        names = tuple(variables[column] for column in coverage.scarcest())
        fewest, leverage = coverage.share.min(), coverage.leverage().max()
        units = count(len(coverage.present), coverage.noun)
        finding = Phrase("of/scarce", fewest=fewest, units=units, names=names)
        if fewest < min(FEWEST_CLUSTERS, len(coverage.present)) or leverage > _MOST_LEVERAGE:
            raise BlanksError(f"{finding}, too few for a valid test of any pair.", names)
        if leverage > _COSTLY_LEVERAGE:
            notes.append(Note("scarce", names, serious=True, finding=finding))
    return tuple(notes[:1])


def _coverages(correlation: Correlation, clusters: Integers | None) -> Iterator[_Coverage]:
    """That of the rows and that of the clusters, unless most rows have every pair."""
    correlation = correlation.whole or correlation
    present, scores = ~np.isnan(correlation.table.rows("A robust test")), correlation.scores
    (n_rows, size), counts = present.shape, np.count_nonzero(present, axis=0)
    if _HARMLESS_FACTOR * (2 * counts.min() - n_rows) >= n_rows or scores is None:
        return
    share = sum(present[rows].T @ (1.0 * present[rows]) for rows in blocks(n_rows, size))
    yield _Coverage("row", present, np.asarray(share), min((size + 1) / n_rows, 0.9))
    if clusters is None:
        return
    members = sparse.csr_array((np.ones(n_rows), (clusters, np.arange(n_rows))))
    share = np.array([np.sum(members @ (present * has[:, None]) > 0, axis=0) for has in present.T])
    controls = AllOthers.of(correlation, Dependence(), heavy_tails=False)
    totals, sizes = cluster_totals(scores, clusters), np.bincount(clusters)
    usual = controls.cluster_leverage(totals, sizes).mean()
    yield _Coverage("cluster", members @ present > 0, 1.0 * share, float(usual))
