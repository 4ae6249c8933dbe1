"""Whether sets of rows differ in their means."""

import numpy as np
from scipy import special

from ggm.core.arrays import Flags, Floats, Integers

# These were set by the calibration cells "AR" and "clusters", and the plain ones beside them.
FALSE_ALARMS = 0.004
# Dependence that adds less than this to any pair's variance is not worth a weaker test.
NEGLIGIBLE_INFLATION = 0.05


def cluster_totals(scores: Floats, codes: Integers) -> Floats:
    """Each cluster's sum of each column."""
    return np.array([np.bincount(codes, column) for column in scores.T], dtype=float).T


def clustered_columns(scores: Floats, codes: Integers) -> tuple[Flags, float]:
    """The columns whose means differ between clusters, if that matters to any pair, and about
    how many times it inflates the variance of a typical correlation."""
    (n_rows, size), sizes = scores.shape, np.bincount(codes)
    if not 1 < len(sizes) < n_rows:
        return np.zeros(size, dtype=bool), 1.0
    ratio, p_values = between_clusters(scores, codes)
    shared = np.clip((ratio - 1) / (ratio + n_rows / len(sizes) - 1), 0, 1)
    companions = sizes @ sizes / n_rows - 1
    negligible = companions * np.prod(np.sort(shared)[-2:]) < NEGLIGIBLE_INFLATION
    flagged = np.zeros(size, dtype=bool) if negligible else flagged_columns(p_values, scores)
    return flagged, float(1 + companions * shared.mean() ** 2)


def between_clusters(scores: Floats, codes: Integers, floor: float = 1e-12) -> tuple[Floats, ...]:
    """Each centred column's F ratio and p-value. `floor` is the least variance within clusters."""
    sizes = np.bincount(codes)
    between_df, within_df = len(sizes) - 1, len(scores) - len(sizes)
    between = (1 / sizes) @ cluster_totals(scores, codes) ** 2
    within = (np.einsum("ij,ij->j", scores, scores) - between) / within_df
    ratio = between / between_df / np.maximum(within, floor)
    return ratio, special.fdtrc(between_df, within_df, ratio)


def flagged_columns(p_values: Floats, scores: Floats, false_alarms: float = FALSE_ALARMS) -> Flags:
    """The columns with small p-values, if there is evidence in many or in two. It takes two
    dependent columns to mislead a correlation."""
    z = -special.ndtri(np.clip(p_values, 1e-300, 1 - 1e-9))
    single = z > -special.ndtri(np.sqrt(false_alarms) / len(z))
    gram = scores @ scores.T if len(scores) < len(z) else scores.T @ scores
    pooled = np.minimum(z, 4.0).sum() / np.linalg.norm(gram / len(scores))
    if pooled > -special.ndtri(false_alarms):
        return z >= min(2.0, np.sort(z)[-2])
    return single if single.sum() >= 2 else np.zeros(len(z), dtype=bool)


def is_trait(column: Floats, sets: Integers) -> bool:
    """Whether each of the `sets` has one value, as each subject has one height."""
    present = ~np.isnan(column)
    column, sets = column[present], sets[present]
    last = np.zeros(sets.max(initial=0) + 1)
    last[sets] = column
    return bool((last[sets] == column).all())
