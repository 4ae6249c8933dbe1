"""Missing-value codes, such as -99, that were never declared."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.errors import InputError
from ggm.core.wording import count, option, some
from ggm.data.checks.columns import LONGEST_SCALE, Columns, is_scale
from ggm.data.declared import Declared

_NINES = [10.0**digits - 1 for digits in range(1, 11)]
_DECIMAL_NINES = [9.99, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
_USUAL = {sign * code for code in _NINES + _DECIMAL_NINES for sign in (1, -1)} | {-1.0, -999.25}
# "Refused", "don't know" and "not asked" take the numbers next to these, or repeat another digit.
_OTHERS = {code - less for code in _NINES for less in (1, 2)} | {
    code / 9 * digit for code in _NINES[1:] for digit in (6, 7, 8)
}
_CODES = _USUAL | _OTHERS | {-code for code in _OTHERS} | {-2.0, -3.0, -4.0, -5.0, -6.0}
# Single precision stores 99.9 a little off.
_STORED_CODES = _CODES | {float(np.float32(code)) for code in _CODES if code % 1}
_TAIL = 10
_FEWEST_REPEATS = 3
_BEYOND_DOUBT = math.log(1e-6)
_LIKELY = math.log(2e-2)


@dataclass(frozen=True)
class _Suspect:
    """Codes at one end of a column, with the log of the chance that real values would lie so."""

    position: int
    codes: tuple[float, ...]
    cells: int
    others: tuple[float, float]
    log_chance: float


def refuse_missing_codes(columns: Columns, real: Declared) -> None:
    suspects = [
        suspect
        for sign, ends in ((1, columns.high), (-1, columns.low))
        for position in np.flatnonzero(_is_code(ends) | _piles_up_far_out(columns, ends))
        for suspect in _suspects(columns, int(position), sign, real)
        if suspect.codes != (0,) or not _zeros_are_common(columns, suspect.position)
    ]
    low, high = columns.low.copy(), columns.high.copy()
    for suspect in suspects:
        if suspect.log_chance <= _LIKELY:
            low[suspect.position], high[suspect.position] = suspect.others
    # A code that is beyond doubt in one column needs less evidence in the others.
    known = {code for s in suspects if _is_sure(s, low, high) for code in s.codes}
    if found := [s for s in suspects if known.issuperset(s.codes) and _is_plausible(s)]:
        raise InputError(_message(sorted(found, key=lambda suspect: suspect.position), columns))


def _is_plausible(suspect: _Suspect) -> bool:
    bottom, top = suspect.others
    is_below_a_scale = -top < suspect.codes[0] < 0 <= bottom and is_scale(bottom, top)
    return bool(suspect.log_chance <= _LIKELY or is_below_a_scale)


def _is_code(values: Floats) -> np.ndarray:
    return np.array([value in _STORED_CODES for value in values.tolist()], dtype=bool)


def _piles_up_far_out(columns: Columns, ends: Floats) -> np.ndarray:
    """A quick screen for the codes that are on no list."""
    deciles = columns.deciles
    far = np.abs(ends - deciles[5]) > 8 * (deciles[7] - deciles[3])
    far |= (ends == 0) & (deciles[1] > 0)
    for j in np.flatnonzero(far).tolist():
        far[j] = np.count_nonzero(columns.values[j] == ends[j]) >= _FEWEST_REPEATS
    return far


def _zeros_are_common(columns: Columns, position: int) -> bool:
    """Whether the measurements of about this column's size are sparse, as gene expression is."""
    high, own = columns.high, columns.high[position]
    peers = ~is_scale(columns.low, high) & (own / 3 < high) & (high < 3 * own)
    sparse = peers & (columns.low == 0) & (columns.deciles[1] == 0)
    return bool(sparse.sum() >= max(4, peers.sum() / 3))


def _suspects(columns: Columns, position: int, sign: int, real: Declared) -> Iterator[_Suspect]:
    """The likeliest set of codes at the upper (sign 1) or lower (-1) end of a column."""
    levels, counts = np.unique(sign * columns.present(position), return_counts=True)
    outer = sign * levels[:0:-1][:9]
    listed = _is_code(outer)
    unlisted = (np.arange(len(outer)) == 0) & _is_unlisted_code(sign * levels, counts)
    could_be = (listed | unlisted) & ~real.matches(columns.names[position], outer)
    outer = np.where(listed, outer.round(2), outer) + 0.0
    options = []
    for size in range(1, int(np.cumprod(could_be).sum()) + 1):
        codes = tuple(outer[:size].tolist())
        cells = int(counts[-size:].sum())
        low, high = sorted(sign * levels[[0, -size - 1]])
        if unlisted[size - 1] or _stand_apart(codes, cells, low, high):
            chance = _log_chance(levels, counts, size)
            # A scale starts at 0 or 1, or reaches as far below 0 as above: none runs from -1 to 10.
            is_lopsided = codes[0] < 0 <= low <= 1 and is_scale(low, high) and high >= 2 * size + 2
            if is_lopsided and counts[0] >= _FEWEST_REPEATS:
                chance = min(chance, _LIKELY)
            options.append(_Suspect(position, codes, cells, (low, high), chance))
    likely = [suspect for suspect in options if suspect.log_chance < _BEYOND_DOUBT]
    yield from likely[-1:] or sorted(options, key=lambda suspect: suspect.log_chance)[:1]


def _is_unlisted_code(levels: Floats, counts: np.ndarray) -> bool:
    """Whether the last of `levels` repeats where no measurement would, as -32768 or a 0 may."""
    if len(levels) < 4 or not _FEWEST_REPEATS <= counts[-1] <= counts.sum() / 4:
        return False
    code, gap, span = levels[-1], abs(levels[-1] - levels[-2]), abs(levels[-2] - levels[0])
    if code == 0:
        # Many zeros are more likely a true "none".
        return bool(len(levels) > 20 and gap >= span / 4 and counts[-1] <= counts.sum() / 10)
    # Doses that rise tenfold leave a gap of nine times the span.
    return bool(gap >= (1 if code < 0 <= levels[:-1].min() else 10) * span)


def _stand_apart(codes: tuple[float, ...], cells: int, low: float, high: float) -> bool:
    inner = codes[-1]
    if inner < 0 <= low < high:
        # Unless they are the lower half of a scale from -3 to 3 that has no 0.
        return not (len(codes) > 1 and -codes[0] == high <= len(codes) + 1)
    if _USUAL.isdisjoint(codes) and (cells < 3 or -7 < inner < (7 if low >= 1 else 10)):
        return False
    if low == high:
        return abs(inner) > 60
    return (inner > 0) == (inner > high) and max(inner - high, low - inner) >= (high - low) / 4


def _log_chance(levels: Floats, counts: np.ndarray, size: int) -> float:
    """The chance, under the geometric tail that fits best, of the gap and the pile beyond it."""
    rest = levels[:-size]
    whole = not (rest % 1).any() and np.abs(rest).max() < 2**53
    gaps = np.diff(rest) if len(rest) > 1 else np.ones(1)
    step = float(np.gcd.reduce(gaps.astype(np.int64)) if whole else gaps.min())
    if levels[-size] - rest[-1] < 1.5 * step:
        return 0.0
    in_tail = np.cumsum(counts[:-size][::-1])
    depth = min(int(np.searchsorted(in_tail, _TAIL)), len(rest) - 1)
    start, n_real, n_coded = rest[-1 - depth], int(in_tail[depth]), int(counts[-size:].sum())
    code, top = (levels[-size] - start) / step, (rest[-1] - start) / step
    excess = (rest[-1 - depth :] - start) @ counts[:-size][-1 - depth :] / step + n_coded * code
    rate = math.log1p((n_real + n_coded) / excess)
    on_a_code = math.log(-math.expm1(-rate * size)) - rate * code
    below_the_gap = math.log(-math.expm1(-rate * (top + 1)))
    orders = math.lgamma(n_real + n_coded + 1) - math.lgamma(n_real + 1) - math.lgamma(n_coded + 1)
    return orders + n_coded * on_a_code + n_real * below_the_gap


def _is_sure(suspect: _Suspect, low: Floats, high: Floats) -> bool:
    """Weigh the evidence of one column against the ranges, less codes, of all the columns."""
    bottom, top = suspect.others
    code = suspect.codes[-1]
    gap = max(code - top, bottom - code)
    on_scale = bottom >= 0 and is_scale(bottom, top)
    if code < 0:
        reach_further = is_scale(low, high) & (low < 0) & (top <= high) & (high <= top + 1)
    else:
        reach_further = (high > top) & (high <= min(code, LONGEST_SCALE))
    if on_scale and gap <= 2 and reach_further.any():
        return False
    # One value a little way out is an outlier as often as a code.
    is_lone = suspect.cells == 1 and gap < 2 * (top - bottom) and not code < 0 <= bottom
    if suspect.log_chance < _BEYOND_DOUBT and not is_lone:
        return True
    same_scale = np.count_nonzero((low == bottom) & (high == top))
    # Where nearly all agree, a scale from -3 to 3 may have no other negative answer.
    may_be_bipolar = top <= 3 and -3 <= code <= -2
    is_shared = on_scale and same_scale >= (4 if bottom else 6) and not reach_further.any()
    return bool(is_shared and not may_be_bipolar and suspect.log_chance <= _LIKELY)


def _message(found: list[_Suspect], columns: Columns) -> str:
    places, scoped = [], []
    for suspect in found:
        name, codes = columns.names[suspect.position], [f"{c:.12g}" for c in suspect.codes]
        scoped += [f"{name}:{code}" for code in codes]
        places.append(
            f"{' and '.join(codes)} in '{name}' ({count(suspect.cells, 'row')}; the other values "
            f"run from {suspect.others[0]:g} to {suspect.others[1]:g})"
        )
    codes = [f"{code:.12g}" for code in sorted({c for suspect in found for c in suspect.codes})]
    pairs = {(suspect.position, code) for suspect in found for code in suspect.codes}
    real_elsewhere = any(
        (position, code) not in pairs and (columns.values[position] == code).any()
        for code in map(float, codes)
        for position in np.flatnonzero((columns.low <= code) & (code <= columns.high))
    )
    return (
        f"Some values look like codes for missing data: {some(places)}. Taken as data they would "
        "distort the correlations. Declare them missing with "
        f"{option('na_values', scoped if real_elsewhere else codes)}, or real with "
        f"{option('real_values', codes)}."
    )
