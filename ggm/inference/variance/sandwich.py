"""The variance that the influence of rows or clusters shows, whatever their distribution."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from ggm.core.arrays import Flags, Floats, to_pairs
from ggm.core.network import EdgeTests
from ggm.estimate.correlation import COUNTING
from ggm.inference.controls.base import Controls
from ggm.inference.dependence import Dependence
from ggm.inference.variance.blank_bias import squared_bias
from ggm.inference.variance.counting_bias import counting_allowance
from ggm.inference.variance.item_bias import allowance
from ggm.inference.variance.moments import influence_moments
from ggm.inference.variance.normal import PairDegrees, Sampling, Variance, pair_blocks, two_sided_t

# Set by the calibration cells "t + wild cells" and "binary".
_MOST_DOMINANCE = 0.5


@dataclass(frozen=True, eq=False)
class ScoreSampling(Sampling):
    """With `variance` = (a, b, c), estimate - ρ has the variance a - 2bρ + cρ² if the truth is ρ.

    A value of ρ is rejected only if normal theory rejects it too, because an estimated variance
    can be far too small where values are rare.
    """

    variance: Floats
    dominance: Floats | None

    def p_value(self, evidence: Floats) -> Floats:
        normal = Sampling(self.estimate, self.df, self.df).p_value(evidence)
        return np.maximum(normal, self._score_p_value(np.abs(evidence)))

    def _score_p_value(self, size: Floats) -> Floats:
        error = self._error_at(0.0)
        if self.dominance is None:
            return two_sided_t(size / error, self.reference_df)
        # Under random signs, a sum scaled by its own sum of squares has light tails when a few
        # rows dominate it. Take the heaviest tails that its fourth moment allows: one row holds
        # all of the dominance, and the rest are normal.
        scaled = size / np.sqrt(error**2 + size**2 / self.reference_df)
        share = np.maximum(self.dominance, np.sqrt(3 / (self.reference_df + 3)))
        share = np.minimum(share, _MOST_DOMINANCE)
        step, rest = np.sqrt(share), np.sqrt(1 - share)
        return special.ndtr((step - scaled) / rest) + special.ndtr((-step - scaled) / rest)

    def standard_error(self) -> Floats:
        return np.maximum(super().standard_error(), self._error_at(self.estimate))

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """Widened by Fieller's method to the roots of (r - ρ)² = q² (a - 2bρ + cρ²)."""
        r, (low, high) = self.estimate, super().interval(level)
        a, b, c = self.variance * self._critical(level) ** 2
        bounded = c < 1
        curve = np.where(bounded, 1 - c, 1.0)
        reach = np.sqrt(np.maximum((r - b) ** 2 - curve * (r**2 - a), 0.0))
        return (
            np.clip(np.where(bounded, (r - b - reach) / curve, -1.0), -1.0, low),
            np.clip(np.where(bounded, (r - b + reach) / curve, 1.0), high, 1.0),
        )

    def equivalence(self, negligible: float, level: float) -> tuple[Flags, Floats]:
        hopeful, normal = super().equivalence(negligible, level)
        t = np.minimum(
            (negligible - self.estimate) / self._error_at(negligible),
            (negligible + self.estimate) / self._error_at(-negligible),
        )
        passes = hopeful & (t >= max(-special.ndtri(level), 0.0))
        robust = two_sided_t(t[passes], self.reference_df[passes]) / 2
        return passes, np.maximum(normal[passes[hopeful]], robust)

    def _error_at(self, truth: Floats | float) -> Floats:
        a, b, c = self.variance
        return np.sqrt(np.maximum(a - 2 * b * truth + c * truth**2, 1e-300))

    def _critical(self, level: float) -> Floats:
        # The t quantile is slow, and smooth in 1/df.
        inverse = 1 / self.reference_df
        low, high = inverse.min(), inverse.max()
        grid = np.linspace(low, high, 32 if high - low > 1e-4 else 2)
        return np.interp(inverse, grid, -special.stdtrit(1 / grid, level / 2))


@dataclass(frozen=True)
class Sandwich(Variance):
    """With `biased`, the variance includes the bias of pairwise deletion."""

    biased: bool = False

    def distributions(
        self, controls: Controls, dependence: Dependence
    ) -> Iterator[tuple[slice, Sampling]]:
        correlation, influence = controls.correlation, controls.correlation.influence
        assert influence is not None
        clusters = dependence.clusters(correlation.table)
        worth, stretch = (
            to_pairs(part) if np.ndim(part) else np.broadcast_to(part, len(controls.estimate))
            for part in map(np.asarray, (influence.information(), influence.stretch()))
        )
        lost_df = controls.lost_df * influence.control_cost()
        degrees = PairDegrees(controls, dependence, correlation.table.n_rows, lost_df)
        bias = squared_bias(correlation) if self.biased else None
        if correlation.noise is not None:
            bias = allowance(controls) + (0 if bias is None else bias)
        if COUNTING in correlation.departures:
            bias = counting_allowance(controls) + (0 if bias is None else bias)
        most_df, done = np.inf if clusters is None else clusters.max(), 0
        # A subject's total already shows what removing its mean has cost.
        subject = correlation.table.subject if clusters is not None else None
        kept = 1 - subject.clusters().max() / correlation.table.n_rows if subject else 1.0
        for moments in influence_moments(controls, clusters):
            for part in pair_blocks(len(moments.mm)):
                block = slice(done + part.start, done + part.stop)
                row_df, estimate = degrees.at(block), controls.estimate[block]
                df = row_df * worth[block]
                residuals = controls.residual_correlation[block]
                variance = moments.score_variance(part, estimate, residuals) * (kept / row_df)
                # The degrees of freedom hold the gain's other factor.
                variance *= correlation.gain * stretch[block] ** 2
                variance[0] += 0.0 if bias is None else bias[block]
                dominance = None if moments.dominance is None else moments.dominance[part]
                yield (
                    block,
                    ScoreSampling(estimate, df, np.minimum(df, most_df), variance, dominance),
                )
            done += len(moments.mm)

    def size_reached(self, t_times_error: float) -> float:
        return min(1.0, t_times_error)


@dataclass(frozen=True, eq=False, kw_only=True)
class Borrowed(Sandwich):
    """For a draw from `n_samples` rows, whose sandwich gave each pair these effective `df`."""

    df: Floats
    n_samples: float

    @classmethod
    def of(cls, tests: EdgeTests, n_samples: float) -> "Borrowed":
        return cls(df=((1 - tests.estimate**2) / tests.standard_error) ** 2, n_samples=n_samples)

    def distributions(
        self, controls: Controls, dependence: Dependence
    ) -> Iterator[tuple[slice, Sampling]]:
        correlation = controls.correlation
        lost, clusters = 2 * controls.lost_df.mean(), dependence.clusters(correlation.table)
        share = max(correlation.n_samples - lost, 0.5) / max(self.n_samples - lost, 0.5)
        most_df = np.inf if clusters is None else clusters.max()
        for block in pair_blocks(len(self.df)):
            df = np.maximum(self.df[block] * share, 0.5)
            yield block, Sampling(controls.estimate[block], df, np.minimum(df, most_df))
