"""Telling numbers that stand for groups from amounts.

Other columns follow an amount along a smooth curve or in steps that go one way. Their means differ
from one group's code to the next with no order.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, Integers
from ggm.data.checks.columns import spread_rows
from ggm.data.means import cluster_totals, flagged_columns, is_trait
from ggm.data.roles.cast import Cast
from ggm.data.roles.names import AMOUNT, GROUP

_MOST_ROWS, _MOST_CANDIDATES = 4000, 30
_FEWEST_ROWS_PER_CODE = 3
# So many columns with one range are the items of a scale.
_FEWEST_ITEMS = 4
# The rest were set by the calibration study "checks".
_FALSE_ALARMS = 0.0005
# What an order leaves unexplained, as a share of what it would leave of random means.
_LEAST_DISORDER = 0.15
# Of two columns' variance, what must lack order unless the name suggests groups. Levels of
# education are a little out of order in any large sample.
_LEAST_SHARE = 0.02
# How much neighbouring codes differ, as a share of how much any two do.
_LEAST_ROUGHNESS, _FEWEST_CODES_FOR_ROUGHNESS = 0.4, 10


def coded_groups(cast: Cast, sets: list[Integers], dates: Floats | None) -> Iterator[str]:
    """The variables whose numbers mark groups, beyond the `sets` of rows that are known."""
    if not (candidates := _candidates(cast)):
        return
    rows = np.flatnonzero(cast.rows)
    rows = cast.ordered(rows if dates is None else rows[np.argsort(dates[rows], kind="stable")])
    rows = rows[spread_rows(len(rows), _MOST_ROWS)]
    names, scores = cast.scores(rows)
    known = [np.unique(codes[rows], return_inverse=True)[1] for codes in sets]
    for codes in known:
        scores = scores - (cluster_totals(scores, codes) / np.bincount(codes)[:, None])[codes]
    varies = scores.var(axis=0) > 1e-6
    for name, slot in candidates.items():
        column, others = cast.values[slot, rows], varies & (np.array(names) != name)
        if others.sum() < 2 or any(is_trait(column, codes) for codes in known):
            continue
        least = 0 if GROUP.fullmatch(name) else _LEAST_SHARE
        if not _wanders(column) and _has_no_order(column, scores[:, others], least):
            yield name


def _candidates(cast: Cast) -> dict[str, int]:
    whole = np.flatnonzero((cast.low % 1 == 0) & (cast.high % 1 == 0) & (cast.high > cast.low + 1))
    ranges = list(zip(cast.low[whole].tolist(), cast.high[whole].tolist(), strict=True))
    alike, numbers = Counter(ranges), cast.numbers() if len(whole) else {}
    named, others = {}, {}
    for slot, span in zip(whole.tolist(), ranges, strict=True):
        name = cast.roles.variables[slot]
        if name not in numbers or name in cast.roles.amounts:
            continue
        if GROUP.fullmatch(name):
            named[name] = slot
        elif alike[span] < _FEWEST_ITEMS and not AMOUNT.fullmatch(name):
            others[name] = slot
    # More than that are a table of counts.
    found = named | (others if len(others) <= _MOST_CANDIDATES else {})
    return {name: slot for name, slot in found.items() if _repeats(cast.values[slot])}


def _repeats(column: Floats) -> bool:
    some = column[:_MOST_ROWS]
    some = some[~np.isnan(some)]
    return not (some % 1).any() and _FEWEST_ROWS_PER_CODE * len(np.unique(some)) <= len(some)


def _wanders(column: Floats) -> bool:
    """Whether this is a slow series, whose values each recall a few stretches of time."""
    codes = np.unique(column[~np.isnan(column)], return_inverse=True)[1]
    steps = np.diff(codes)
    # A file that is sorted by the codes, perhaps within something else, seldom steps back.
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(
        min(rises, falls) > max(2, 0.3 * (rises + falls)) and np.mean(steps**2) < codes.var()
    )


def _has_no_order(column: Floats, scores: Floats, least_share: float) -> bool:
    _, codes, sizes = np.unique(column, return_inverse=True, return_counts=True)
    rows = (sizes[codes] >= _FEWEST_ROWS_PER_CODE) & ~np.isnan(column)
    levels, codes, sizes = np.unique(column[rows], return_inverse=True, return_counts=True)
    if len(levels) < 3:
        return False
    scores = scores[rows] - scores[rows].mean(axis=0)
    scores /= np.maximum(scores.std(axis=0), 1e-9)
    means, spare = cluster_totals(scores, codes) / sizes[:, None], len(codes) - len(levels)
    noise = np.maximum(len(codes) - sizes @ means**2, 1e-6 * spare) / spare
    # In these units, chance gives each code's mean a variance of one over its size.
    means /= np.sqrt(noise)
    degree = min(3, len(levels) // 2)
    free = len(levels) - 1 - degree

    def is_notable(left: Floats) -> bool:
        if np.sort(left - free)[-2] < least_share * len(codes):
            return False
        p_values = special.fdtrc(free, spare, left / free)
        return bool(flagged_columns(p_values, scores, _FALSE_ALARMS).any())

    left = _off_a_curve(means, sizes, np.arange(len(levels), dtype=float), degree)
    if not is_notable(left):
        return False
    left = np.fmin.reduce(
        [left, _off_a_curve(means, sizes, levels, degree), _off_steps(means, sizes)]
    )
    total = np.sum(sizes @ means**2 - (len(levels) - 1)) / (len(levels) - 1)
    if not is_notable(left) or np.sum(np.fmax(left / free - 1, 0)) < _LEAST_DISORDER * total:
        return False
    if len(levels) < _FEWEST_CODES_FOR_ROUGHNESS:
        return True
    jumps = np.diff(means, axis=0) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])[:, None]
    return bool(np.sum(jumps.mean(axis=0) - 1) > _LEAST_ROUGHNESS * total)


def _off_a_curve(means: Floats, sizes: Integers, places: Floats, degree: int) -> Floats:
    """For each column, the weighted squares that a polynomial leaves of its means."""
    root = np.sqrt(sizes)[:, None]
    basis = np.linalg.qr(root * np.vander((places - places.mean()) / np.ptp(places), degree + 1))[0]
    return np.sum((root * means - basis @ (basis.T @ (root * means))) ** 2, axis=0)


def _off_steps(means: Floats, sizes: Integers) -> Floats:
    """The same for the best steps that only rise or only fall."""
    from scipy.optimize import isotonic_regression

    def left(column: Floats, rising: bool) -> float:
        return (
            sizes @ (column - isotonic_regression(column, weights=sizes, increasing=rising).x) ** 2
        )

    return np.array([min(left(column, True), left(column, False)) for column in means.T])
