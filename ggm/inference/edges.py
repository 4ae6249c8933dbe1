"""A test, an interval and a verdict for every pair."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ggm.arrays import Floats, blocks, to_pairs
from ggm.errors import count
from ggm.estimate.correlation.base import Correlation
from ggm.inference.blank_bias import squared_bias
from ggm.inference.controls import Controls, control_for_all
from ggm.inference.corrections import CORRECTIONS, adjust
from ggm.inference.dependence import cluster_codes
from ggm.inference.plan import Plan
from ggm.inference.sandwich import Moments, influence_moments
from ggm.inference.serial import serial_inflation
from ggm.inference.spread import Spread
from ggm.inference.wording import describe_test
from ggm.notes import Note
from ggm.progress import stage
from ggm.settings import Settings

STATUSES = ("undecided", "present", "absent")
_POWER = 0.8
_PAIRS_AT_ONCE = 2**14
_FEW_DEGREES_OF_FREEDOM = 10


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
    controls = _controls(correlation, plan)
    estimate, n_pairs = controls.estimate, len(controls.estimate)
    p_value, error, low, high = (np.empty(n_pairs) for _ in range(4))
    hopeful, p_equivalent, typical = np.empty(n_pairs, dtype=bool), [], []
    with stage("Testing pairs", n_pairs) as advance:
        for block, spread in _spreads(correlation, controls, plan):
            p_value[block] = spread.p_value(controls.evidence[block])
            error[block] = spread.standard_error()
            low[block], high[block] = spread.interval(settings.level)
            hopeful[block], p_values = spread.equivalence(settings.negligible, settings.level)
            p_equivalent.append(p_values)
            typical.append(_typical(error[block] / (1 - spread.estimate**2), spread.reference_df))
            advance(block.stop - block.start)
    del controls
    status = np.zeros(n_pairs, dtype=np.int8)
    absent = adjust(np.concatenate(p_equivalent), settings.correction, n_pairs) <= settings.level
    status[hopeful] = absent * np.int8(STATUSES.index("absent"))
    del hopeful, p_equivalent
    p_adjusted = adjust(p_value, settings.correction)
    present = p_adjusted <= settings.level
    status[present] = STATUSES.index("present")
    null_error, df = _typical(*np.transpose(typical))
    return EdgeTests(
        estimate=estimate,
        standard_error=error,
        ci_low=low,
        ci_high=high,
        p_value=p_value,
        p_adjusted=p_adjusted,
        status=status,
        detectable=_detectable(null_error, df, present, plan, settings),
        sentence=describe_test(correlation, plan, settings),
        notes=_scarcity_notes(correlation),
    )


def _controls(correlation: Correlation, plan: Plan) -> Controls:
    if not plan.few_rows:
        return control_for_all(correlation.inverse)
    from ggm.inference.nodewise import control_for_neighbours  # loads numba

    return control_for_neighbours(correlation, plan)


def _spreads(
    correlation: Correlation, controls: Controls, plan: Plan
) -> Iterator[tuple[slice, Spread]]:
    """The pairs in blocks, so that ten thousand variables need no more than their results."""
    clusters, influence = cluster_codes(correlation.table, plan.cluster), correlation.influence
    strips: Iterable[tuple[int, Moments | None]] = [(len(controls.estimate), None)]
    worth, n_rows, halves = None, correlation.n_samples, controls.spent
    if plan.sandwich and influence:
        moments = influence_moments(correlation, controls, clusters, plan.few_rows)
        strips = ((len(strip.mm), strip) for strip in moments)
        information, n_rows = influence.information(), correlation.table.n_rows
        worth = to_pairs(information) if isinstance(information, np.ndarray) else None
        halves = halves * influence.control_cost()
    serial = serial_inflation(correlation.scores, controls, plan.few_rows) if plan.serial else None
    halves = halves.astype(np.float32)
    spent = to_pairs(halves[:, None] + halves)
    bias = squared_bias(correlation) if plan.biased else None
    most_df, done = np.inf if clusters is None else clusters.max(), 0
    for n_pairs, strip in strips:
        for part in blocks(n_pairs, 1, _PAIRS_AT_ONCE):
            block = slice(done + part.start, done + part.stop)
            inflation = np.maximum(controls.overdispersion, 1 if serial is None else serial[block])
            row_df = np.maximum((n_rows - spent[block].astype(float)) / inflation, 0.5)
            df = row_df if worth is None else row_df * worth[block]
            spread = Spread(controls.estimate[block], df, np.minimum(df, most_df))
            if strip:
                residuals = controls.residual_correlation[block]
                a, b, c = strip.score_variance(part, spread.estimate, residuals) / row_df
                a += 0.0 if bias is None else bias[block]
                dominance = None if strip.dominance is None else strip.dominance[part]
                spread = replace(spread, variance=(a, b, c), dominance=dominance)
            yield block, spread
        done += n_pairs


def _typical(*columns: Floats) -> Floats:
    """Medians, from a few thousand of the values. np.median is slow on so few."""
    ordered = np.sort([column[:: len(column) // 4000 + 1] for column in columns])
    return (ordered[:, (ordered.shape[1] - 1) // 2] + ordered[:, ordered.shape[1] // 2]) / 2


def _detectable(
    error: float, df: float, present: np.ndarray, plan: Plan, settings: Settings
) -> float:
    """The size at which one more edge would pass the correction four times in five."""
    rank = min(np.count_nonzero(present) + 1, len(present))
    factor = CORRECTIONS[settings.correction].factor(rank, len(present))
    critical = -special.stdtrit(df, settings.level / factor / 2)
    reach = (critical + special.stdtrit(df, _POWER)) * error
    return float(min(1.0, reach) if plan.sandwich else reach / np.hypot(1, reach))


def _scarcity_notes(correlation: Correlation) -> tuple[Note, ...]:
    n_samples, size = correlation.n_samples, len(correlation.matrix)
    spare = n_samples - size
    if not 0 < spare < _FEW_DEGREES_OF_FREEDOM:
        return ()
    message = (
        f"{count(n_samples, 'row')} of {size:,} variables leave "
        f"{count(spare, 'degree of freedom', 'degrees of freedom')}. Estimates are very noisy, "
        "and a missing edge means nothing."
    )
    return (Note("few_rows", message, serious=True),)
