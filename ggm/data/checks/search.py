"""Sets of columns that may hold a relation. Each lists the likely result first."""

import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ggm.core.arrays import Flags, Floats, Integers, blocks
from ggm.data.checks.columns import spread_rows, standardised, strongest
from ggm.data.checks.relation import EXACT, jittered_inverse

SCORE_NAME = re.compile(r"tot|sum|mean|avg|average|score|overall|diff|change|总|均", re.I)
_MOST_UNEXPLAINED = 0.25
_LONGEST_RUN = 60
_MOST_STEPS = 100
_MOST_PROPOSALS = 40
_POOL = 150
_SCREENED_PAIRS, _SCREENED_ROWS, _SCREENED_STEPS = 2**18, 200, 10
_MOST_FOLLOWED = 6
_SKETCH = 64

Members = list[int]
# For each target, the columns that were chosen, and the share of it that they leave.
_Explained = tuple[list[Integers], Floats]


def by_inversion(scores: Floats, removed: Collection[int], filled: bool) -> Iterator[list[Members]]:
    """For each column that the others explain well, best first, the sets that may explain it.

    Where blanks were `filled` with means, even an exact relation leaves much unexplained.
    """
    kept = np.delete(np.arange(len(scores)), list(removed))
    scores = scores[kept] if removed else scores
    precision = jittered_inverse(scores @ scores.T)
    diagonal = np.diag(precision)
    spare = scores.shape[1] - len(kept)
    unexplained = (scores.shape[1] - 1) / spare / diagonal
    for rank, j in enumerate(np.argsort(unexplained)[:_MOST_PROPOSALS]):
        if unexplained[j] > (0.6 if filled else _MOST_UNEXPLAINED):
            return
        # A computed column is among the very best explained; the rest are merely correlated.
        if rank >= (20 if filled else 4) and unexplained[j] > 1e-3:
            return
        squares = precision[j] ** 2 / (diagonal[j] * diagonal)
        support = np.flatnonzero(squares * spare > 9 * (1 - squares))
        support = support[support != j]
        if not len(support):
            continue
        best, _ = _forward(scores[support], scores[[j]], True, 3 / diagonal[j], _MOST_STEPS)
        fewest = support[best[0]]
        span = np.setdiff1d(np.arange(support[0], support[-1] + 1), j)
        sets = [fewest, support, span] if len(span) < 2 * len(support) else [fewest, support]
        distinct = dict.fromkeys(tuple(kept[[j, *sorted(parts)]].tolist()) for parts in sets)
        yield [list(members) for members in distinct]


def _forward(
    scores: Floats, targets: Floats, allowed: Flags | bool, enough: float, steps: int
) -> _Explained:
    """For each of `targets` at once, the `allowed` columns of `scores`, the most helpful first.

    A target is done when they leave only `enough` of it. `allowed` is (targets, columns).
    """
    steps = min(steps, len(scores), scores.shape[1] // 2)
    each, tiny = np.arange(len(targets)), max(EXACT, 100 * float(np.finfo(scores.dtype).eps))
    left = np.einsum("ij,ij->i", targets, targets)
    # Each column's product with the target's residual, and the square of what is new in it.
    products = targets @ scores.T
    novelty = np.ones_like(products) * allowed * np.einsum("ij,ij->i", scores, scores)
    basis = np.zeros((len(targets), steps, scores.shape[1]), scores.dtype)
    chosen = np.full((len(targets), steps), -1)
    for step in range(steps):
        gains = products**2 / np.where(novelty > tiny, novelty, np.inf)
        best = gains.argmax(axis=1)
        gain = gains[each, best] * (left > max(enough, tiny))
        if not gain.any():
            break
        chosen[gain > 0, step] = best[gain > 0]
        left -= gain
        new, earlier = scores[best, None], basis[:, :step]
        new = (new - new @ earlier.mT @ earlier)[:, 0]
        new /= np.maximum(np.linalg.norm(new, axis=1, keepdims=True), tiny)
        basis[:, step] = new
        along = new @ scores.T
        novelty -= along**2
        products -= along * np.einsum("ij,ij->i", new, targets)[:, None]
    return [row[row >= 0] for row in chosen], left


def close_pairs(scores: Floats, present: Flags) -> Iterator[Members]:
    """Pairs that correlate almost perfectly in the rows that they share."""
    has_blanks = not present.all()
    size, weights = len(scores), present.astype(np.float32)
    if not has_blanks and min(scores.shape) > 2 * _SKETCH:
        # A random projection keeps near copies near, wherever their variation lies.
        generator = np.random.default_rng(0)
        scores = scores @ generator.standard_normal((scores.shape[1], _SKETCH), np.float32)
        scores /= np.maximum(np.linalg.norm(scores, axis=1, keepdims=True), 1e-20)
    strength, partner = np.empty(size), np.empty(size, dtype=np.intp)
    for part in blocks(size, size, 2**21):
        earlier = slice(0, part.stop)
        products = scores[part] @ scores[earlier].T
        if has_blanks:
            left = scores[part] ** 2 @ weights[earlier].T
            right = weights[part] @ (scores[earlier] ** 2).T
            products *= (weights[part] @ weights[earlier].T >= 8) / np.sqrt(left * right + 1e-20)
        products[:, part] = np.tril(products[:, part], -1)
        strength[part], partner[part] = strongest(products)
    for j in np.argsort(-strength, kind="stable")[: 5 * _MOST_PROPOSALS]:
        if strength[j] > (0.95 if has_blanks else 0.98):
            yield [int(j), int(partner[j])]


def likely_scores(names: Sequence[str]) -> list[int]:
    """Where totals tend to be: under a telling name, or at either end of the table."""
    named = [j for j, name in enumerate(names) if SCORE_NAME.search(name)][-20:]
    return sorted({0, *named, *range(max(0, len(names) - 5), len(names))})


def well_explained(scores: Floats, spread: Floats) -> list[int]:
    """The columns that a few others explain best.

    A large table cannot try them all, and tries those whose `spread` is most unlike the others':
    a total varies more than its parts, and a mean less.
    """
    scores = standardised(scores[:, spread_rows(scores.shape[1], _SCREENED_ROWS)])
    order = np.argsort(spread)
    half = max(16, _SCREENED_PAIRS // len(order) // 2)
    tried = order if 2 * half >= len(order) else np.append(order[:half], order[-half:])
    steps = min(_SCREENED_STEPS, scores.shape[1] // 4)
    _, left = _explain(scores, tried, steps)
    return tried[np.argsort(left)[:_MOST_FOLLOWED]].tolist()


def by_selection(scores: Floats, targets: Sequence[int]) -> Iterator[Members]:
    """For each of `targets`, the few columns that explain it, if it has any."""
    related = np.argsort(-np.abs(scores[targets] @ scores.T), axis=1)[:, :_POOL]
    pool = np.union1d(related, targets)
    found, _ = _explain(scores[pool], pool.searchsorted(targets), _MOST_STEPS)
    for target, parts in zip(targets, found, strict=True):
        if 0 < len(parts) < min(_MOST_STEPS, scores.shape[1] // 2):
            yield [target, *pool[parts].tolist()]


def _explain(scores: Floats, targets: Integers, steps: int) -> _Explained:
    others = targets[:, None] != np.arange(len(scores))
    return _forward(scores, scores[targets], others, 1e-3, steps)


def lengths(values: Floats, scores: Floats) -> Floats:
    """What each variable of `values` was divided by to give its `scores`."""
    return np.asarray(np.einsum("ij,ij->i", scores, np.where(np.isnan(values), 0, values)))


def runs(values: Floats, targets: Sequence[int]) -> Iterator[Members]:
    """Adjacent columns whose sum is constant, or follows a neighbour or one of `targets`."""
    size, far = len(values), np.array(targets)
    sample = values[:, spread_rows(values.shape[1], 40)]
    scores = standardised(sample)
    spread = lengths(sample, scores)
    centred = scores * spread[:, None]
    # For each length of run and each column: the best run's correlation with it, and its start.
    fits = np.zeros((min(_LONGEST_RUN, size - 1) + 1, size))
    starts = np.zeros(fits.shape, dtype=np.intp)
    totals, squares, constant = centred.copy(), spread**2, []
    for length in range(2, len(fits)):
        totals, squares = totals[:-1], squares[:-1] + spread[length - 1 :] ** 2
        totals += centred[length - 1 :]
        first = np.arange(len(totals))
        variation = np.einsum("ij,ij->i", totals, totals) + 1e-300
        left = variation / (squares + 1e-300)
        constant.append((left.min(), int(left.argmin()), length))
        scale = 1 / np.sqrt(variation)
        apart = (far[:, None] < first) | (far[:, None] >= first + length)
        anywhere = scores[far] @ totals.T * scale * apart
        for columns, fit, start in (
            (first[:-1] + length, np.vecdot(totals[:-1], scores[length:]) * scale[:-1], first[:-1]),
            (first[:-1], np.vecdot(totals[1:], scores[:-length]) * scale[1:], first[1:]),
            (far, anywhere.max(axis=1), anywhere.argmax(axis=1)),
        ):
            better = fit > fits[length, columns]
            fits[length, columns[better]] = fit[better]
            starts[length, columns[better]] = start[better]

    least = 0.85 if np.isnan(sample).any() else 0.99
    for j in np.argsort(-fits.max(axis=0))[:_MOST_PROPOSALS].tolist():
        length = int(fits[:, j].argmax())
        if fits[length, j] > least:
            yield [j, *range(starts[length, j], starts[length, j] + length)]
    for left, start, length in sorted(constant)[:3]:
        if left < 0.01:
            yield list(range(start, start + length))
