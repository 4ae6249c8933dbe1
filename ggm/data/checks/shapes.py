"""Notes on the shape of the data: outlying rows, floors and ceilings, and curved relations."""

from collections.abc import Iterator, Sequence

import numpy as np

from ggm.core.arrays import Floats, Integers, blocks
from ggm.core.notes import Note
from ggm.core.wording import Phrase
from ggm.data.checks.columns import LONGEST_SCALE, Columns, is_scale, strongest

# The first and last deciles of a normal distribution are this many standard deviations apart.
_DECILE_SPAN = 2.563
_FLOOR_SHARE = 0.6
_BINARY_FLOOR_SHARE = 0.9
_FEWEST_ROWS = 20
_CURVE_CORRELATION = 0.3
_CURVE_T = 6.0
_CURVES_TRIED = 12
_CURVE_LAGS = 25


def outlier_notes(columns: Columns) -> Iterator[Note]:
    """Rows that lie six robust standard deviations from the median, or more in a small sample."""
    deciles = columns.deciles
    centre = deciles[5]
    reach = (6 + 60 / columns.values.shape[1]) * (deciles[9] - deciles[1]) / _DECILE_SPAN
    extent = np.maximum(columns.high - centre, centre - columns.low)
    spread_out = (deciles[2] < deciles[8]) & (extent > reach)
    # However rare, no answer on a scale up to 10, or on a slider from 0 to 100, is an error.
    is_slider = (columns.low == 0) & (columns.high == 100) & (deciles[9] > LONGEST_SCALE)
    farthest, far_in = np.zeros(columns.values.shape[1]), {}
    for j in np.flatnonzero(spread_out & ~is_slider).tolist():
        distance = np.abs(columns.values[j] - centre[j]) / reach[j]
        if is_scale(deciles[1, j], deciles[9, j]):
            distance[is_scale(columns.values[j], columns.values[j])] = 0
        if len(rows := np.flatnonzero(distance > 1)):
            farthest, far_in[j] = np.fmax(farthest, distance), rows
    if not far_in:
        return
    rows = np.flatnonzero(farthest > 1)
    total, worst = len(rows), rows[np.argsort(-farthest[rows].round(6), kind="stable")[:5]]
    far = (columns.named([j for j in far_in if row in far_in[j]]) for row in worst)
    numbers = columns.row_numbers[worst].tolist()
    places = [
        Phrase("at/outlier", row=n, names=names) for n, names in zip(numbers, far, strict=True)
    ]
    listed = "at/worst_outliers" if total > len(worst) else "at/outliers"
    yield Note(
        "outliers", columns.named(list(far_in)), finding=Phrase(listed, rows=total, places=places)
    )


def floor_notes(columns: Columns) -> Iterator[Note]:
    """Columns in which most values are the lowest one, or the highest."""
    if columns.values.shape[1] < _FEWEST_ROWS:
        return
    middle = columns.deciles[5]
    for kind, ends in (("floor", columns.low), ("ceiling", columns.high)):
        shares = {}
        for j in np.flatnonzero(middle == ends).tolist():
            values = columns.present(j)
            share = np.mean(values == ends[j])
            binary = ((values == columns.low[j]) | (values == columns.high[j])).all()
            if share >= (_BINARY_FLOOR_SHARE if binary else _FLOOR_SHARE):
                shares[columns.names[j]] = share
        if shares:
            span = dict.fromkeys(f"{f(shares.values()):.0%}" for f in (min, max))
            yield Note(kind, shares, shares=" to ".join(span))


def curve_notes(columns: Columns) -> Iterator[Note]:
    """Variables whose square explains what a straight line leaves of another variable."""
    scores = columns.scores
    size, n_rows = scores.shape
    if n_rows < 2 * _FEWEST_ROWS:
        return
    bends = _bends(scores)
    bends[columns.deciles[2] == columns.deciles[8]] = 0
    strength, partner = np.empty(size), np.empty(size, dtype=np.intp)
    for part in blocks(size, size, 2**22):
        correlations = scores[part] @ bends.T
        np.fill_diagonal(correlations[:, part], 0)
        strength[part], partner[part] = strongest(correlations)
    # Among many pairs, some look curved by chance.
    chance = np.sqrt(4 * np.log(size) + 12) / np.sqrt(n_rows)
    rows = columns.sampled_rows
    orders = [np.argsort(codes[rows], kind="stable") for codes in columns.clusters]
    orders.append(np.arange(n_rows))
    curved: dict[int, list[int]] = {}
    for j in np.argsort(-strength)[:_CURVES_TRIED].tolist():
        cause = int(partner[j])
        if strength[j] < max(_CURVE_CORRELATION, min(chance, 0.8)):
            break
        if j not in curved and _is_curved(scores[j], scores[cause], bends[cause], orders):
            curved.setdefault(cause, []).append(j)
    if curved:
        curves = [
            Phrase("at/curve", cause=columns.names[cause], effects=columns.named(sorted(effects)))
            for cause, effects in curved.items()
        ]
        involved = dict.fromkeys([*curved, *(j for effects in curved.values() for j in effects)])
        serious = any(len(effects) > 1 for effects in curved.values())
        yield Note("curvature", columns.named(list(involved)), serious=serious, curves=curves)


def _bends(scores: np.ndarray) -> np.ndarray:
    """Each variable's square, tamed beyond three standard deviations, less its linear part."""
    squares = np.minimum(scores * scores, np.float32(9 / scores.shape[1]))
    squares -= squares.mean(axis=1, keepdims=True)
    squares -= np.einsum("ij,ij->i", squares, scores)[:, None] * scores
    lengths = np.sqrt(np.einsum("ij,ij->i", squares, squares))
    # Nothing is left of the square of a column with two values.
    return squares / np.where(lengths > 0.1 / scores.shape[1] ** 0.5, lengths, np.inf)[:, None]


def _is_curved(effect: Floats, cause: Floats, bend: Floats, orders: Sequence[Integers]) -> bool:
    """A t test of the bend's slope, with HC3 errors so that a few rows cannot carry it.

    Rows that resemble their neighbours, in any of `orders`, count for less.
    """
    slope = effect @ bend
    residuals = effect - (effect @ cause) * cause - slope * bend
    room = np.maximum(1 - cause**2 - bend**2 - 1 / len(bend), 1e-3)
    inflation = max(1, *(_inflation(bend[order], residuals[order]) for order in orders))
    return bool(abs(slope) > _CURVE_T * np.linalg.norm(bend * residuals / room) * inflation**0.5)


def _inflation(first: Floats, second: Floats) -> float:
    """How many times dependent rows raise the variance of a sum of products (Bartlett 1935)."""
    lags = range(_CURVE_LAGS + 1)
    sums = np.prod([[s[k:] @ s[: len(s) - k] for k in lags] for s in (first, second)], axis=0)
    return float(1 + 2 * sums[1:].sum() / max(sums[0], 1e-30))
