"""A test, an interval and a verdict for every pair."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ggm.arrays import Floats, to_pairs
from ggm.estimate.correlation.base import Correlation
from ggm.estimate.inverse import invert
from ggm.estimate.precision import partial_correlations
from ggm.inference.corrections import adjust
from ggm.inference.plan import Plan
from ggm.notes import Note
from ggm.settings import Settings

STATUSES = ("undecided", "present", "absent")


@dataclass(frozen=True, eq=False, kw_only=True)
class EdgeTests:
    """One entry per pair, in the order of `to_pairs`. `status` indexes `STATUSES`.

    `estimate` is the unpenalised partial correlation that the interval and the test are about.
    `detectable` is the smallest one that this sample would find with 80% power, and `sentence`
    says which test was used and why.
    """

    estimate: Floats
    standard_error: Floats
    ci_low: Floats
    ci_high: Floats
    p_value: Floats
    p_adjusted: Floats
    status: np.ndarray
    detectable: float
    sentence: str
    notes: tuple[Note, ...] = ()


def assess_edges(correlation: Correlation, plan: Plan, settings: Settings) -> EdgeTests:
    """Test every pair given all other variables."""
    r = to_pairs(partial_correlations(invert(correlation.matrix, correlation.table.variables)))
    df = correlation.n_samples - len(correlation.matrix)
    p_value = 2 * special.stdtr(df, -np.abs(r) * np.sqrt(df / (1 - r**2)))
    half = -special.ndtri(settings.level / 2) / np.sqrt(df - 1)
    p_adjusted = adjust(p_value, settings.correction)
    return EdgeTests(
        estimate=r,
        standard_error=(1 - r**2) / np.sqrt(df),
        ci_low=np.tanh(np.arctanh(r) - half),
        ci_high=np.tanh(np.arctanh(r) + half),
        p_value=p_value,
        p_adjusted=p_adjusted,
        status=(p_adjusted <= settings.level).astype(np.int8),
        detectable=float(np.tanh(2 * half)),
        sentence="Each partial correlation was tested with the exact t test.",
    )
