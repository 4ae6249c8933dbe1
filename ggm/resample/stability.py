"""Case dropping, the CS coefficient and tests of differences (Epskamp, Borsboom and Fried 2018)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ggm.core.arrays import Floats, blocks
from ggm.resample.draws import DROP_LEVELS
from ggm.resample.tally import percentile_interval

# Below this CS coefficient the order of a measure should not be interpreted.
LOWEST_INTERPRETABLE = 0.25

_LEAST_CORRELATION = 0.7
_LEAST_SHARE = 0.95


def case_dropping_table(agreement: Floats, measures: Sequence[str]) -> pd.DataFrame:
    """One row per measure and drop level, from correlations of shape (draws, measures).

    Draws take the levels in turn. A failed draw is NaN, and counts as not above 0.7.
    """
    records = []
    for column, measure in enumerate(measures):
        for level, dropped in enumerate(DROP_LEVELS[: len(agreement)]):
            drawn = agreement[level :: len(DROP_LEVELS), column]
            fitted = drawn[~np.isnan(drawn)]
            spread = np.quantile(fitted, [0.025, 0.975]) if len(fitted) else (np.nan, np.nan)
            records.append(
                {
                    "measure": measure,
                    "dropped": round(float(dropped), 3),
                    "mean": fitted.mean() if len(fitted) else np.nan,
                    "low": spread[0],
                    "high": spread[1],
                    "share_above": np.count_nonzero(fitted > _LEAST_CORRELATION) / len(drawn),
                    "draws": len(drawn),
                    "failed": len(drawn) - len(fitted),
                }
            )
    return pd.DataFrame(records)


def cs_coefficients(case_dropping: pd.DataFrame) -> dict[str, float]:
    """For each measure, the largest drop at which over 95% of draws correlate above 0.7."""
    passed = case_dropping["dropped"].where(case_dropping["share_above"] > _LEAST_SHARE, 0.0)
    largest = passed.groupby(case_dropping["measure"], sort=False).max()
    return {str(measure): float(value) for measure, value in largest.items()}


def unstable_measures(coefficients: dict[str, float]) -> list[str]:
    """The measures whose order should not be interpreted."""
    return [name for name, value in coefficients.items() if value < LOWEST_INTERPRETABLE]


def difference_table(
    names: Sequence[str], values: Floats, draws: np.ndarray, tail: float
) -> pd.DataFrame:
    """Every two of `names`, whose full-sample `values` were redrawn as the columns of `draws`.

    Two differ when the percentile interval of their difference leaves out zero. As in bootnet,
    each comparison stands alone, with no correction for their number.
    """
    first, second = np.triu_indices(len(names), 1)
    low, high = interval = np.empty((2, len(first)))
    for block in blocks(len(first), len(draws)):
        gaps = draws[:, first[block]] - draws[:, second[block]]
        interval[:, block] = percentile_interval(gaps, tail)
    # With fewer draws, even their whole range misses the truth more often than the level allows.
    enough_draws = (len(draws) + 1) * tail >= 0.5
    labels = np.array(names, dtype=object)
    return pd.DataFrame(
        {
            "first": labels[first],
            "second": labels[second],
            "difference": values[first] - values[second],
            "ci_low": low,
            "ci_high": high,
            "differs": ((low > 0) | (high < 0)) & enough_draws,
        }
    )
