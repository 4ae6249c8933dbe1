"""The directed network of lagged effects."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ggm.core.arrays import Floats
from ggm.core.network import EdgeTests, Network
from ggm.core.settings import Settings
from ggm.core.wording import Phrase
from ggm.inference.edges import detectable_t, verdicts
from ggm.inference.variance.normal import two_sided_t
from ggm.models.dynamics.differences import Differences
from ggm.models.dynamics.slopes import Slopes


@dataclass(frozen=True, eq=False, kw_only=True)
class TemporalNetwork(Network):
    """Effects `within` subjects, or else those of a cross-lagged panel. `r_squared` is what the
    previous occasion explains of each node."""

    quantity = "effect"

    within: bool
    n_subjects: int
    r_squared: Floats
    differences: Differences | None

    def explained(self) -> Floats:
        return self.r_squared


def assess_slopes(slopes: Slopes, settings: Settings, description: Phrase) -> EdgeTests:
    """A t test, an interval and a verdict for every effect, loops included."""
    estimate, error, df = slopes.estimate.ravel(), slopes.error.ravel(), slopes.df.ravel()
    p_value = two_sided_t(np.abs(estimate) / error, df)
    margin = (settings.negligible - np.abs(estimate)) / error
    hopeful = margin > 0
    p_equivalent = two_sided_t(margin[hopeful], df[hopeful]) / 2
    p_adjusted, status, tail = verdicts(p_value, hopeful, p_equivalent, settings)
    reach = -special.stdtrit(df, settings.level / 2) * error
    return EdgeTests(
        estimate=estimate,
        standard_error=error,
        ci_low=estimate - reach,
        ci_high=estimate + reach,
        p_value=p_value,
        p_adjusted=p_adjusted,
        status=status,
        detectable=min(float(detectable_t(tail, float(np.median(df))) * np.median(error)), 1.0),
        marginal_critical=np.nan,
        description=description,
        papers=("White, 1980",)
        if slopes.influence is None
        else ("Liang & Zeger, 1986", "Smyth, 2004"),
    )
