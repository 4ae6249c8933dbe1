"""Sets of columns that may hold a relation. Each lists the likely result first."""

import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ggm.arrays import Floats, Integers, blocks
from ggm.data.checks.columns import spread_rows, standardised
from ggm.data.checks.relation import EXACT, jittered_inverse

SCORE_NAME = re.compile(r"tot|sum|mean|avg|average|score|overall|diff|change|总|均", re.I)
_MOST_UNEXPLAINED = 0.25
_LONGEST_RUN = 60
_MOST_STEPS = 100
_MOST_PROPOSALS = 40

Members = list[int]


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
        fewest = _forward(scores, j, support, 3 / diagonal[j])
        span = np.setdiff1d(np.arange(support[0], support[-1] + 1), j)
        sets = [fewest, support, span] if len(span) < 2 * len(support) else [fewest, support]
        distinct = dict.fromkeys(tuple(kept[[j, *sorted(parts)]].tolist()) for parts in sets)
        yield [list(members) for members in distinct]


def _forward(scores: Floats, target: int, pool: Integers, enough: float) -> Integers:
    """Columns from `pool`, the most helpful first, until they leave only `enough` of `target`."""
    residual, others = scores[target].copy(), scores[pool]
    chosen: list[int] = []
    for _ in range(min(len(pool), _MOST_STEPS, len(residual) // 2)):
        lengths = np.einsum("ij,ij->i", others, others)
        gains = (others @ residual) ** 2 / np.where(lengths > EXACT, lengths, np.inf)
        best = int(np.argmax(gains))
        if gains[best] == 0:
            break
        chosen.append(best)
        direction = others[best] / np.sqrt(lengths[best])
        residual -= (residual @ direction) * direction
        if residual @ residual <= max(enough, EXACT):
            break
        others -= np.outer(others @ direction, direction)
    return pool[chosen]


def close_pairs(values: Floats) -> Iterator[Members]:
    """Pairs that correlate almost perfectly in the rows that they share."""
    scores = standardised(values).astype(np.float32)
    present = (~np.isnan(values)).astype(np.float32)
    has_blanks = not present.all()
    size = len(scores)
    strength, partner = np.empty(size), np.empty(size, dtype=np.intp)
    for part in blocks(size, size, 2**21):
        earlier = slice(0, part.stop)
        products = scores[part] @ scores[earlier].T
        if has_blanks:
            left = scores[part] ** 2 @ present[earlier].T
            right = present[part] @ (scores[earlier] ** 2).T
            products *= (present[part] @ present[earlier].T >= 8) / np.sqrt(left * right + 1e-20)
        np.abs(products, out=products)
        products[:, part] = np.tril(products[:, part], -1)
        strength[part], partner[part] = products.max(axis=1), products.argmax(axis=1)
    for j in np.argsort(-strength, kind="stable")[: 5 * _MOST_PROPOSALS]:
        if strength[j] > (0.95 if has_blanks else 0.99):
            yield [int(j), int(partner[j])]


def likely_scores(names: Sequence[str]) -> list[int]:
    """Where totals tend to be: under a telling name, or at either end of the table."""
    named = [j for j, name in enumerate(names) if SCORE_NAME.search(name)][-20:]
    return sorted({0, *named, *range(max(0, len(names) - 5), len(names))})


def by_selection(values: Floats, targets: Sequence[int]) -> Iterator[Members]:
    """For each of `targets`, the few columns that explain it, if it has any."""
    scores = standardised(values)
    for target, correlations in zip(targets, np.abs(scores[targets] @ scores.T), strict=True):
        pool = np.argsort(-correlations)[:150]
        parts = _forward(scores, target, pool[pool != target], 1e-3)
        if 0 < len(parts) < min(_MOST_STEPS, values.shape[1] // 2):
            yield [target, *parts.tolist()]


def runs(values: Floats, targets: Sequence[int]) -> Iterator[Members]:
    """Adjacent columns whose sum is constant, or follows a neighbour or one of `targets`."""
    size = len(values)
    sample = values[:, spread_rows(values.shape[1], 40)]
    scores = standardised(sample)
    extent = np.fmax.reduce(sample, axis=1) - np.fmin.reduce(sample, axis=1)
    lengths = np.nan_to_num(extent) / np.maximum(np.ptp(scores, axis=1), EXACT)
    sums = np.vstack([np.zeros(sample.shape[1]), np.cumsum(scores * lengths[:, None], axis=0)])
    squares = np.append(0, np.cumsum(lengths**2))
    # The best run so far for each column: what it leaves unexplained, its start and its length.
    best = np.full((size, 3), np.inf)
    constant = []

    def offer(columns: Integers, left: Floats, starts: Integers, length: int) -> None:
        better = left < best[columns, 0]
        best[columns[better]] = np.c_[left, starts, np.full(len(left), length)][better]

    for length in range(2, min(_LONGEST_RUN, size - 1) + 1):
        totals = sums[length:] - sums[:-length]
        spread = np.einsum("ij,ij->i", totals, totals)
        starts = np.arange(len(totals))
        left = spread / np.maximum(squares[length:] - squares[:-length], 1e-300)
        constant.append((left.min(), int(left.argmin()), length))
        totals /= np.sqrt(np.maximum(spread, 1e-300))[:, None]
        for columns, at in ((starts[:-1] + length, starts[:-1]), (starts[1:] - 1, starts[1:])):
            offer(columns, 1 - np.einsum("ij,ij->i", totals[at], scores[columns]), at, length)
        chosen = np.array(targets)
        left = 1 - scores[chosen] @ totals.T
        left[(starts <= chosen[:, None]) & (chosen[:, None] < starts + length)] = np.inf
        offer(chosen, left.min(axis=1), left.argmin(axis=1), length)

    for j in np.argsort(best[:, 0])[:_MOST_PROPOSALS].tolist():
        if best[j, 0] < (0.15 if np.isnan(sample).any() else 0.01):
            start, length = best[j, 1:].astype(int)
            yield [j, *range(start, start + length)]
    for left, start, length in sorted(constant)[:3]:
        if left < 0.01:
            yield list(range(start, start + length))
