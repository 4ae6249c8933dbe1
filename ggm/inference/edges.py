"""A test, an interval and a verdict for every pair."""

import numpy as np
from scipy import special

from ggm.core.arrays import Flags, Floats, Integers
from ggm.core.network import STATUSES, EdgeTests
from ggm.core.notes import Note
from ggm.core.progress import stage
from ggm.core.settings import Settings
from ggm.core.wording import Phrase
from ggm.estimate.correlation.base import Correlation
from ggm.inference.controls.base import AllOthers
from ggm.inference.corrections import CORRECTIONS, adjust, passing
from ggm.inference.plan import Plan

_POWER = 0.8
_FEW_DEGREES_OF_FREEDOM = 10


def assess_edges(correlation: Correlation, plan: Plan, settings: Settings) -> EdgeTests:
    """Test every pair, with the plan's choice of controls and its choice of variance."""
    controls = plan.controls.of(correlation, plan.dependence, plan.sandwich)
    estimate, n_pairs = controls.estimate, len(controls.estimate)
    p_value, error, low, high = (np.empty(n_pairs) for _ in range(4))
    hopeful, p_equivalent, typical = np.empty(n_pairs, dtype=bool), [], []
    with stage("Testing pairs", n_pairs) as advance:
        for block, sampling in plan.variance.distributions(controls, plan.dependence):
            p_value[block] = sampling.p_value(controls.evidence[block])
            error[block] = sampling.standard_error()
            low[block], high[block] = sampling.interval(settings.level)
            hopeful[block], p_values = sampling.equivalence(settings.negligible, settings.level)
            p_equivalent.append(p_values)
            at_zero = error[block] / (1 - sampling.estimate**2)
            typical.append(_typical(at_zero, sampling.reference_df))
            advance(block.stop - block.start)
    controlled_df = max(correlation.n_samples - 2 * controls.lost_df.mean(), 1.0)
    del controls
    p_adjusted, status, tail = verdicts(p_value, hopeful, np.concatenate(p_equivalent), settings)
    null_error, df = _typical(*np.transpose(typical))
    reach = detectable_t(tail, df) * null_error
    marginal_df = max(correlation.n_samples - 2, 1.0)
    critical = -special.stdtrit(df * marginal_df / controlled_df, tail)
    return EdgeTests(
        estimate=estimate,
        standard_error=error,
        ci_low=low,
        ci_high=high,
        p_value=p_value,
        p_adjusted=p_adjusted,
        status=status,
        detectable=plan.variance.size_reached(float(reach)),
        marginal_critical=float(critical * np.sqrt(controlled_df / marginal_df)),
        description=_describe(correlation, plan, settings),
        papers=plan.papers,
    )


def verdicts(
    p_value: Floats, hopeful: Flags, p_equivalent: Floats, settings: Settings
) -> tuple[Floats, np.ndarray, float]:
    """Corrected p-values, statuses, and the one-sided p-value at which one more edge would pass.

    `p_equivalent` tests whether each `hopeful` pair is negligible.
    """
    n_pairs, status = len(p_value), np.zeros(len(p_value), dtype=np.int8)
    absent = passing(p_equivalent, settings.correction, n_pairs, settings.level)
    status[hopeful] = absent * np.int8(STATUSES.index("absent"))
    p_adjusted = adjust(p_value, settings.correction)
    present = p_adjusted <= settings.level
    status[present] = STATUSES.index("present")
    rank = min(np.count_nonzero(present) + 1, n_pairs)
    tail = settings.level / CORRECTIONS[settings.correction].factor(rank, n_pairs) / 2
    return p_adjusted, status, float(tail)


def detectable_t(tail: float, df: float) -> float:
    """How many standard errors an edge needs to reach `tail` with 80% power."""
    return float(special.stdtrit(df, _POWER) - special.stdtrit(df, tail))


def would_pass(tests: EdgeTests, positions: Integers, marginal: Floats) -> Flags:
    """Whether these pairs' `marginal` correlations would be edges, with their own pairs' noise."""
    error = tests.standard_error[positions] / np.maximum(1 - tests.estimate[positions] ** 2, 1e-12)
    reach = tests.marginal_critical * error
    return np.abs(marginal) > reach / np.hypot(1, reach)


def few_rows_notes(correlation: Correlation) -> tuple[Note, ...]:
    n_samples, size = correlation.n_samples, len(correlation.matrix)
    spare = n_samples - correlation.lost_df - size
    if not 0 < spare < _FEW_DEGREES_OF_FREEDOM:
        return ()
    return (Note("few_rows/spare", serious=True, rows=n_samples, size=size, spare=spare),)


def _typical(*columns: Floats) -> Floats:
    """Medians, from a few thousand of the values. np.median is slow on so few."""
    ordered = np.sort([column[:: len(column) // 4000 + 1] for column in columns])
    return (ordered[:, (ordered.shape[1] - 1) // 2] + ordered[:, ordered.shape[1] // 2]) / 2


def _describe(correlation: Correlation, plan: Plan, settings: Settings) -> Phrase:
    """Which test was used, and why."""
    is_own = settings.method == "inverse" and plan.controls is AllOthers
    subject = "" if is_own else plan.controls.subject
    each = Phrase("subject/each", how=subject)
    if not plan.robust:
        df = correlation.n_samples - correlation.lost_df - len(correlation.matrix)
        assumed = settings.test == "t" or correlation.scores is None
        checked = "checked" if settings.correlation == "pearson" else "adjusted"
        return Phrase(f"tested/t_{'assumed' if assumed else checked}", each=each, df=df)
    test = ("score" if plan.sandwich else "t") + "_serial" * plan.dependence.serial
    return Phrase("tested/robust", each=each, test=Phrase(f"by/{test}"), reasons=plan.reasons)
