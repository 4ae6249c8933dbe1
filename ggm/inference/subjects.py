"""Whether subjects differ in their networks, and whether a pooled network hides two levels."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from ggm.core.arrays import Integers, pair_ends, to_pairs
from ggm.core.notes import Note
from ggm.core.wording import option
from ggm.data.means import cluster_totals
from ggm.estimate.correlation.base import Correlation, scores_of

# With fewer subjects, the tests are about these subjects. With more than the second number,
# counting subjects costs so little that it is always done. Set by the cells "subjects".
_FEWEST_SUBJECTS, _AMPLE_SUBJECTS = 10, 150
_FALSE_ALARMS = 0.02
_MOST_VARIABLES = 300


def subjects_differ(correlation: Correlation, subjects: Integers) -> bool:
    """Whether a subject's rows agree on the pairs more than independent rows would."""
    sizes, scores = np.bincount(subjects), scores_of(correlation)
    if not _FEWEST_SUBJECTS <= len(sizes) <= _AMPLE_SUBJECTS:
        return len(sizes) > _AMPLE_SUBJECTS
    ample = len(scores) - len(sizes) > 2 * scores.shape[1]
    residuals = (scores @ correlation.inverse if ample else scores)[:, :_MOST_VARIABLES]
    mean, squares = residuals.T @ residuals / len(scores), residuals**2
    members = np.split(residuals[np.argsort(subjects, kind="stable")], sizes.cumsum()[:-1])
    shares = (sizes - 1) / (len(scores) - len(sizes))
    sums = (
        part.T @ part - share * len(scores) * mean
        for part, share in zip(members, shares, strict=True)
    )
    of_subjects = sum(part**2 for part in sums) / (1 - shares @ shares)
    # Rows less their subject's mean are a little alike, even if they were independent.
    of_rows = (squares.T @ squares - len(scores) * mean**2) / (1 - len(sizes) / len(scores))
    ratio, df = to_pairs(of_subjects / of_rows), 1 / (shares @ shares) - 1
    # Neighbouring pairs share a variable, so they count as half.
    in_all = special.chdtrc(df * len(ratio) / 2, df * ratio.sum() / 2)
    return bool(min(in_all, len(ratio) * special.chdtrc(df, df * ratio.max())) < _FALSE_ALARMS)


def levels_notes(correlation: Correlation, clusters: Integers, name: str) -> Iterator[Note]:
    """The pair whose correlations within and between clusters differ most, if beyond chance."""
    scores, sizes = scores_of(correlation)[:, :_MOST_VARIABLES], np.bincount(clusters)
    means = cluster_totals(scores, clusters) / sizes[:, None]
    within_df, between_df = len(scores) - len(sizes) - 1, len(sizes) - 3
    if min(within_df, between_df) < 3:
        return
    with np.errstate(all="ignore"):  # a column may be constant at either level
        levels = (np.corrcoef(part, rowvar=False) for part in (scores - means[clusters], means))
        within, between = (to_pairs(np.nan_to_num(part).clip(-0.999, 0.999)) for part in levels)
    gap = np.abs(np.arctanh(within) - np.arctanh(between)) / np.sqrt(1 / within_df + 1 / between_df)
    if 2 * special.ndtr(-gap.max()) * len(gap) < _FALSE_ALARMS / 2:
        worst = int(gap.argmax())
        pair = [
            correlation.table.variables[end[0]]
            for end in pair_ends(np.array([worst]), scores.shape[1])
        ]
        facts = {"within": within[worst], "between": between[worst]}
        yield Note("two_levels", pair, serious=True, remedy=option("subject", [name]), **facts)
