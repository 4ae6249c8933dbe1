"""Whether one column was computed from others, or is only highly correlated with them.

A computed column matches its formula to within rounding, in more rows than chance allows.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ggm.core.arrays import Flags, Floats
from ggm.data.checks.columns import standardised
from ggm.data.checks.rounding import rounding_step

_JITTER = 1e-11
EXACT = 1e-9
_WEAKEST_T = 3.5
_LOG_ODDS = math.log(1000)
# Rounding counts as fine when an ordinary variable would match in at most this share of rows.
_FINE = 0.25
_GIANT = 100


@dataclass(frozen=True)
class Relation:
    """`target` follows from `parts` in `share` of the `n_rows` that have them all.

    `kind` is copy, total, mean, shares or weighted. One that is not `certain` is exact, but on so
    few rows that it could be a coincidence.
    """

    target: int
    parts: tuple[int, ...]
    kind: str
    share: float
    n_rows: int
    certain: bool = True

    @property
    def members(self) -> tuple[int, ...]:
        return tuple(sorted((self.target, *self.parts)))


@dataclass(frozen=True, eq=False)
class _LeastSquares:
    """The regression of one column on others, in the data's units."""

    members: list[int]
    target: Floats
    parts: Floats
    weights: Floats
    unexplained: float
    # The standard deviation that the parts would leave in a column as closely tied as they are.
    ordinary: float


def confirm(values: Floats, members: Sequence[int]) -> Relation | None:
    """The relation among `members`, or some of them. `values` is (variables, rows)."""
    for subset, is_filled in _completed(values[list(members)]):
        fit = _regress(subset, members, is_filled)
        relation = fit and _judge(fit, len(values))
        if relation and (giants := _giant_rows(subset)).any():
            fit = _regress(subset[:, ~giants], members, is_filled)
            relation = fit and _judge(fit, len(values))
        if relation:
            # A filling must not draw on columns that turned out to be no parts.
            refill = is_filled and len(relation.members) < len(members)
            return confirm(values, [relation.target, *relation.parts]) if refill else relation
    return None


def _giant_rows(subset: Floats) -> Flags:
    """Rows so far out that they alone make unrelated columns correlate perfectly."""
    low, middle, high = np.quantile(subset, [0.1, 0.5, 0.9], axis=1, keepdims=True)
    return np.asarray(
        ((np.abs(subset - middle) > _GIANT * (high - low)) & (high > low)).any(axis=0)
    )


def _completed(subset: Floats) -> Iterator[tuple[Floats, bool]]:
    """The complete rows; if these are few, also the rows filled as a score of the available items
    sees them, with the first column as the score."""
    complete = ~np.isnan(subset).any(axis=0)
    yield subset[:, complete], False
    if len(subset) > 3 and complete.sum() < min(subset.shape[1], 2 * len(subset) + 30):
        subset = subset[:, ~np.isnan(subset[0]) & ~np.isnan(subset[1:]).all(axis=0)]
        for filling in (np.nanmean(subset[1:], axis=0), 0):
            yield np.where(np.isnan(subset), filling, subset), True


def _regress(subset: Floats, members: Sequence[int], is_filled: bool) -> _LeastSquares | None:
    """Regress the best-explained column on those of the others that matter."""
    n_rows = subset.shape[1]
    if n_rows < len(subset) + 2:
        return None
    scores = standardised(subset)
    correlation = scores @ scores.T
    kept = np.flatnonzero(np.diag(correlation) > 0)
    while len(kept) > 1:
        precision = jittered_inverse(correlation[np.ix_(kept, kept)])
        diagonal = np.diag(precision)
        explained = diagonal * (1 + 1e-3 * np.array(members)[kept] / max(members))
        # Only the score may be explained in filled rows: a part would follow from its own filling.
        target = 0 if is_filled else int(np.argmax(explained))
        squares = np.minimum(precision[target] ** 2 / (diagonal[target] * diagonal), 1)
        weak = squares * (n_rows - len(kept)) < _WEAKEST_T**2 * (1 - squares)
        if not weak.any():
            break
        kept = kept[~weak]
    if len(kept) < 2 or diagonal[target] < 3:
        return None
    others = np.delete(kept, target)
    spread = subset[kept].std(axis=1)
    weights = np.delete(-precision[target] / diagonal[target] * spread[target] / spread, target)
    if is_filled and (kept[0] != 0 or weights.min() < 0 < weights.max()):
        return None
    own = np.median(1 / np.diag(jittered_inverse(correlation[np.ix_(others, others)])))
    return _LeastSquares(
        members=[members[j] for j in (kept[target], *others)],
        target=subset[kept[target]],
        parts=subset[others],
        weights=weights,
        unexplained=1 / diagonal[target],
        ordinary=math.sqrt(own if len(others) > 1 else 0.5) * spread[target],
    )


def jittered_inverse(correlation: Floats) -> Floats:
    """The inverse, in which an exact dependency shows as huge entries and not as an error."""
    matrix = correlation.copy()
    np.fill_diagonal(matrix, 1 + _JITTER * max(1, len(matrix) / 100))
    factor, _ = lapack.dpotrf(matrix.T, overwrite_a=True)
    upper, _ = lapack.dpotri(factor, overwrite_c=True)
    inverse: Floats = upper + np.triu(upper, 1).T
    return inverse


def _judge(fit: _LeastSquares, n_variables: int) -> Relation | None:
    n_rows, size = len(fit.target), len(fit.parts)
    target, parts = fit.members[0], tuple(sorted(fit.members[1:]))
    step = rounding_step(fit.target)
    steps = np.array([rounding_step(part) for part in fit.parts])
    # The log of the number of formulas that could have matched.
    adjacent = parts[-1] - parts[0] <= size
    searched = (min(size + 1, 3) if adjacent else size + 1) * math.log(n_variables)
    searched = min(searched, n_variables * math.log(3))

    exact = None
    for kind, share, hit, free_rows in (
        *_equal_weights(fit, step, steps),
        *_any_weights(fit, step, steps),
    ):
        if free_rows * _surprise(share, hit) > searched + _LOG_ODDS:
            return Relation(target, parts, kind, share, n_rows)
        if fit.unexplained < EXACT * (size + 1):
            exact = exact or Relation(target, parts, kind, 1.0, n_rows, certain=False)
    return exact


# A kind of formula, the share of rows that match it, the share that would by chance, and the
# number of rows that were free to miss.
_Match = tuple[str, float, float, int]


def _equal_weights(fit: _LeastSquares, step: float, steps: Floats) -> Iterator[_Match]:
    """Copies, totals, means and shares, with reverse-scored parts and the odd edited row."""
    n_rows, size = len(fit.target), len(fit.parts)
    weight = float(np.median(np.abs(fit.weights)))
    if np.abs(np.log(np.abs(fit.weights) / weight)).max() > math.log(2):
        return
    weight = next((w for w in (1, 1 / size) if abs(math.log(weight / w)) < 0.3), 0)
    if not weight:
        return
    residuals = fit.target - weight * (np.sign(fit.weights) @ fit.parts)
    constant = float(np.median(residuals))
    is_shares = size > 1 and weight == 1 and bool((fit.weights < 0).all())
    kind = "copy" if size == 1 else "shares" if is_shares else "total" if weight == 1 else "mean"
    to_a_whole = is_shares and min(abs(constant - 1), abs(constant / 100 - 1)) < 0.015

    # Parts may have been rounded after the sum was taken; whole numbers seldom were.
    rounded = np.append(weight * steps[(steps < 1) | to_a_whole], step)
    windows = [0, step * (weight != 1), min(rounded.sum(), 2 * np.linalg.norm(rounded))]
    residuals.sort()
    for window in windows[: 2 if len(rounded) == 1 and weight == 1 and step == 1 else 3]:
        ends = np.searchsorted(residuals, residuals + window * 1.001 + step / 1000, side="right")
        share = float((ends - np.arange(n_rows)).max() / n_rows)
        hit = _chance_hit(fit, max(window, step))
        if hit <= _FINE:
            needed = 0.95 if size == 1 else 0.8
        elif to_a_whole or (window == 0 and size > 1):
            needed = 0.98
        else:
            needed = 1 if window == 0 or (size > 2 and hit < 0.7 and window <= step) else math.inf
        if share >= needed:
            yield kind, share, hit, n_rows - 1


def _any_weights(fit: _LeastSquares, step: float, steps: Floats) -> Iterator[_Match]:
    """Other units, standard scores and weighted sums, which leave nothing but rounding error."""
    n_rows, size = len(fit.target), len(fit.parts)
    free_rows = n_rows - size - 1
    variance = fit.unexplained * fit.target.var() * n_rows / free_rows
    rounded = fit.weights * steps * ((steps < 1) | (size == 1))
    rounding = (step**2 + rounded @ rounded) / 12
    if fit.unexplained < EXACT * (size + 1) or (
        fit.unexplained < 0.01 and variance < 1.5 * rounding
    ):
        hit = _chance_hit(fit, max(step, 4 * math.sqrt(variance)))
        yield "copy" if size == 1 else "weighted", 1.0, hit, free_rows


def _chance_hit(fit: _LeastSquares, window: float) -> float:
    """How often an ordinary variable falls in a `window` around its prediction."""
    counts = np.unique(fit.target, return_counts=True)[1].astype(float)
    ties = counts @ (counts - 1) / (counts.sum() * (counts.sum() - 1))
    return max(float(ties), math.erf(window / (fit.ordinary * math.sqrt(8))), 1e-12)


def _surprise(share: float, hit: float) -> float:
    """Per row, minus the log of the chance that `share` of rows match (Chernoff's bound)."""
    if share <= hit:
        return 0.0
    misses = (1 - share) * math.log((1 - share) / (1 - hit)) if share < 1 else 0
    return share * math.log(share / hit) + misses
