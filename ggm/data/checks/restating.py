"""Categories that only restate other columns: a class of a measurement or of a total, a category
nested in another, and covariates that determine a node."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, Integers
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import Phrase, name_list, option, some
from ggm.data.checks.columns import Columns, spread_rows, standardised
from ggm.data.means import cluster_totals, is_trait
from ggm.data.table import Key

_MOST_ROWS, _MOST_PARTS = 2000, 60
_FEWEST_ROWS = 30
# The rows on the wrong side of a cut, as a share of those outside the largest class. A few are
# slips; a diagnosis, which counts symptoms, leaves more.
_SLIPS, LOOSELY = 0.02, 0.25
# A fitted score can part any classes unless there are this many rows for each of its columns.
_ROWS_PER_PART = 25
# Kinds that differ by nature are parted where values are this much sparser than within them.
_VALLEY = 1.6


def check_categories(
    amounts: Columns,
    categories: Mapping[str, Key],
    given: Collection[str],
    declared: Collection[str],
) -> Iterator[Note]:
    """Refuse what restates other columns. A class that is `declared` to be none gets a warning."""
    faults: dict[str, Phrase] = {}
    for name, key in categories.items():
        if key.sizes().sum() - len(key.levels) < 5:
            continue
        for other in _traits(key, amounts):
            culprit = name if name not in given or other in given else other
            faults[culprit] = Phrase("restates/trait", name=name, other=other)
        if name not in faults and (parts := class_of(key, amounts.names, amounts.values)):
            finding = Phrase("restates/class", name=name, parts=parts)
            if name in declared:
                yield Note("restates", [name], serious=True, finding=finding)
            elif not faults.keys() & set(parts):
                faults[name] = finding
    by_size = sorted(categories.values(), key=lambda key: -len(key.levels))
    for fine, coarse in combinations(by_size, 2):
        if not faults.keys() & {coarse.name, fine.name} and (code := _overlap(coarse, fine)):
            faults[coarse.name] = Phrase(code, name=coarse.name, other=fine.name)
    if faults:
        raise InputError(
            f"{some(list(faults.values()))}. A column that restates others adds nothing, and it "
            f"distorts their partial correlations. Leave it out with {option('exclude', faults)}."
        )
    _refuse_determined(amounts, [key for key in categories.values() if key.name in given], given)


def _traits(key: Key, amounts: Columns) -> Iterator[str]:
    """The columns that have one value in each level."""
    rows = amounts.sampled_rows[key.codes[amounts.sampled_rows] >= 0]
    values, last = amounts.rows(rows), np.zeros(len(key.levels), dtype=np.intp)
    last[key.codes[rows]] = np.arange(len(rows))
    known = key.codes >= 0
    for j in np.flatnonzero(~(np.abs(values - values[:, last[key.codes[rows]]]) > 0).any(axis=1)):
        if is_trait(amounts.values[j, known], key.codes[known]):
            yield amounts.names[j]


def _overlap(coarse: Key, fine: Key) -> str | None:
    """How the two tell the same thing, if some levels of one are just some levels of the other."""
    known = (coarse.codes >= 0) & (fine.codes >= 0)
    together = np.zeros((len(coarse.levels), len(fine.levels)), dtype=bool)
    together[coarse.codes[known], fine.codes[known]] = True
    together = together[together.any(axis=1)]
    if len(together) < 2:
        return None
    if together.sum(axis=0).max() == 1:
        return "restates/nested"
    reached = together[0]
    for _ in together:
        reached = together[(together & reached).any(axis=1)].any(axis=0)
    return None if (together & reached).any(axis=1).all() else "restates/shared"


def _refuse_determined(amounts: Columns, categories: list[Key], given: Collection[str]) -> None:
    """Numeric covariates alone are checked with all other numbers."""
    numeric = np.array([name in given for name in amounts.names], dtype=bool)
    if not categories or len(categories) + numeric.sum() < 2:
        return
    rows = np.flatnonzero(amounts.complete & np.all([k.codes >= 0 for k in categories], axis=0))
    size = numeric.sum() + sum(len(key.levels) for key in categories)
    rows = rows[spread_rows(len(rows), max(_MOST_ROWS, 2 * size))]
    if len(rows) < size + 10:
        return
    scores = standardised(amounts.rows(rows))
    indicators = [key.codes[rows] == np.arange(len(key.levels))[:, None] for key in categories]
    design, nodes = np.vstack([scores[numeric], *indicators]).T, scores[~numeric].T
    left = np.sum((nodes - design @ np.linalg.lstsq(design, nodes)[0]) ** 2, axis=0)
    fixed = np.flatnonzero(~numeric)[(left < 1e-5) & nodes.any(axis=0)]
    if names := amounts.named(fixed):
        raise InputError(
            f"The covariates {name_list(given)} determine {name_list(names)}, so nothing is left "
            f"to correlate. Leave it out with {option('exclude', names)}, or give fewer covariates."
        )


def class_of(key: Key, names: Sequence[str], values: Floats, slips: float = _SLIPS) -> list[str]:
    """The column, or the parts of the total, that was cut to make the sets of `key`, if any."""
    rows = np.flatnonzero(key.codes >= 0)
    rows = rows[spread_rows(len(rows), _MOST_ROWS)]
    if len(rows) < max(_FEWEST_ROWS, 4 * len(key.levels)) or not len(names):
        return []
    codes, values = key.take(rows).clusters(), values[:, rows]
    scores = standardised(values).T
    weighted = cluster_totals(scores, codes) / np.sqrt(np.bincount(codes))[:, None]
    explained = np.sum(weighted**2, axis=0)
    best = np.argsort(-explained)[: min(_MOST_PARTS, len(rows) // 5)]
    # Among more columns than rows, some part the sets by luck.
    for j in best[:5] if len(rows) > len(names) else best[:0]:
        if explained[j] > 0.1 and _is_cut(values[j], codes, slips):
            return [names[j]]
    if len(best) < 2 or explained[best].sum() < 0.2:
        return []
    # Totals are the likelier, and are exact. Their parts have the largest weights in the score.
    whole = ~np.isnan(values[best]).any(axis=0)
    whole |= whole.sum() < 5 * len(best)
    weights = _parting_weights(scores[whole][:, best] * np.sqrt(len(rows)), codes[whole])
    raw = weights / np.maximum(np.nanstd(values[best], axis=1), 1e-300)
    order = np.argsort(-np.abs(raw))
    totals = np.cumsum(values[best[order]] * np.sign(raw[order, None]), axis=0)
    for tolerance in sorted({_SLIPS, slips}):
        for size in range(2, len(best) + 1):
            if _is_cut(totals[size - 1], codes, tolerance):
                return [names[j] for j in np.sort(best[order[:size]])]
    if whole.sum() >= _ROWS_PER_PART * len(best) and _is_cut(raw @ values[best], codes, slips):
        return [names[j] for j in np.sort(best[np.abs(weights) > 0.15 * np.abs(weights).max()])]
    return []


def _parting_weights(scores: Floats, codes: Integers) -> Floats:
    """A logistic regression for the lower classes against the higher, along their main scale."""
    codes = np.unique(codes, return_inverse=True)[1]
    sizes = np.bincount(codes)
    means = cluster_totals(scores - scores.mean(axis=0), codes) / sizes[:, None]
    scale = np.linalg.svd(means * np.sqrt(sizes)[:, None], full_matrices=False)[2][0]
    order = np.argsort(means @ scale)
    lower = np.abs(np.cumsum(sizes[order]) - len(codes) / 2).argmin() + 1
    is_high = np.isin(codes, order[min(lower, len(order) - 1) :])
    design = np.column_stack([scores, np.ones(len(scores))])
    weights, ridge = np.zeros(design.shape[1]), 0.01
    for _ in range(12):
        chance = special.expit(design @ weights)
        curvature = (design.T * (chance * (1 - chance))) @ design + ridge * np.eye(len(weights))
        weights += np.linalg.solve(curvature, design.T @ (is_high - chance) - ridge * weights)
    return weights[:-1]


def _is_cut(score: Floats, codes: Integers, slips: float) -> bool:
    """Whether the sets are bands of `score`, which meet where its values are not sparse."""
    known = ~np.isnan(score)
    score, codes = score[known], np.unique(codes[known], return_inverse=True)[1]
    sizes = np.bincount(codes)
    outside = len(score) - sizes.max(initial=0)
    if len(score) < _FEWEST_ROWS or outside < 6:
        return False
    ranks = np.argsort(np.argsort(np.bincount(codes, score) / sizes))[codes]
    # Equal values in different sets count against a cut.
    order = np.lexsort([-ranks, score])
    if np.count_nonzero(ranks[order] != np.sort(ranks)) > slips * outside:
        return False
    ordered, ends = score[order], np.cumsum(np.bincount(ranks))
    levels, reach = np.unique(score), max(3, round(np.sqrt(len(score)) / 2))
    spacings = [_spacing(np.unique(band)) for band in np.split(ordered, ends[:-1])]
    for cut, end in enumerate(np.searchsorted(levels, ordered[ends[:-1]]).tolist()):
        near = np.diff(levels[max(0, end - reach) : end + reach])
        if not len(near) or near.mean() > _VALLEY * max(
            *spacings[cut : cut + 2], np.diff(levels).min()
        ):
            return False
    return True


def _spacing(levels: Floats) -> float:
    """The mean step between the middle ones of sorted `levels`."""
    middle = levels[len(levels) // 4 : len(levels) - len(levels) // 4]
    return float(np.ptp(middle) / max(len(middle) - 1, 1))
