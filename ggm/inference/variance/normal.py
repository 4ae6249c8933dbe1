"""The variance that normal theory gives, on the degrees of freedom that a pair really has."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from ggm.core.arrays import Flags, Floats, blocks, to_pairs
from ggm.inference.controls.base import Controls
from ggm.inference.dependence import Dependence
from ggm.inference.variance.serial import serial_inflation

_PAIRS_AT_ONCE = 2**14
_FEWEST_DF_FOR_SERIES = 40


def two_sided_t(t: Floats, df: Floats) -> Floats:
    """P(|T| > t). Except far out or with few `df`, Hill's (1970) normalising series agrees with
    scipy to nine digits and is several times quicker."""
    a = np.maximum(df, _FEWEST_DF_FOR_SERIES) - 0.5
    y, b = a * np.log1p(t * t / df), 48 * a * a
    series = (((-0.4 * y - 3.3) * y - 24) * y - 85.5) / (0.8 * y * y + 100 + b)
    tail = special.ndtr(-((series + y + 3) / b + 1) * np.sqrt(y))
    exact = np.flatnonzero((3 * y > df) | (df < _FEWEST_DF_FOR_SERIES))
    tail[exact] = special.stdtr(df[exact], -t[exact])
    return 2 * tail


@dataclass(frozen=True, eq=False)
class Sampling:
    """The sampling distribution of some estimates, each on `df` effective degrees of freedom.

    `reference_df` belongs to the t distribution used.
    """

    estimate: Floats
    df: Floats
    reference_df: Floats

    def p_value(self, evidence: Floats) -> Floats:
        """Two-sided, for a partial correlation of zero."""
        return two_sided_t(
            np.abs(evidence) * np.sqrt(self.df / (1 - evidence**2)), self.reference_df
        )

    def standard_error(self) -> Floats:
        return (1 - self.estimate**2) / np.sqrt(self.df)

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """Fisher's interval."""
        r, half = self.estimate, np.tanh(-special.ndtri(level / 2) * self._fisher_error())
        return (r - half) / (1 - r * half), (r + half) / (1 + r * half)

    def equivalence(self, negligible: float, level: float) -> tuple[Flags, Floats]:
        """Two one-sided tests that the truth lies within ±`negligible`: the pairs that could pass
        at `level`, and their p-values."""
        z = (np.arctanh(negligible) - np.arctanh(np.abs(self.estimate))) / self._fisher_error()
        hopeful = z >= -special.ndtri(level)
        return hopeful, special.ndtr(-z[hopeful])

    def _fisher_error(self) -> Floats:
        return 1 / np.sqrt(np.maximum(self.df - 1, 1e-6))


@dataclass(frozen=True)
class Variance:
    """Normal theory. Another choice of variance overrides `distributions`."""

    def distributions(
        self, controls: Controls, dependence: Dependence
    ) -> Iterator[tuple[slice, Sampling]]:
        """The pairs in blocks, so that ten thousand variables need no more than their results."""
        df = PairDegrees(controls, dependence, controls.correlation.n_samples, controls.lost_df)
        for block in pair_blocks(len(controls.estimate)):
            yield block, Sampling(controls.estimate[block], *[df.at(block)] * 2)

    def size_reached(self, t_times_error: float) -> float:
        """The partial correlation whose statistic, times its error at zero, is that."""
        return float(t_times_error / np.hypot(1, t_times_error))


class PairDegrees:
    """What is left of `n_rows` for each pair, after its controls and serial dependence."""

    def __init__(
        self, controls: Controls, dependence: Dependence, n_rows: float, lost_df: Floats
    ) -> None:
        halves = lost_df.astype(np.float32)
        self._lost, self._overdispersion = (
            to_pairs(halves[:, None] + halves),
            controls.overdispersion,
        )
        self._n_rows = n_rows - controls.correlation.lost_df
        self._serial = serial_inflation(controls) if dependence.serial else None

    def at(self, block: slice) -> Floats:
        serial = 1 if self._serial is None else self._serial[block]
        free = self._n_rows - self._lost[block].astype(float)
        return np.maximum(free / np.maximum(self._overdispersion, serial), 0.5)


def pair_blocks(n_pairs: int) -> Iterator[slice]:
    return blocks(n_pairs, 1, _PAIRS_AT_ONCE)
