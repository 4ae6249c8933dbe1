"""Whether columns follow a smooth trend. The constants were set by the calibration cells
"trend"."""

from functools import lru_cache

import numpy as np
from scipy import special

from ggm.core.arrays import Flags, Floats
from ggm.estimate.adjustment import trend_basis
from ggm.inference.autoregression import lagged_sum
from ggm.inference.runs import series_cost, without_runs

_MOST_DEGREE = 10
_ROWS_PER_DEGREE = 12
_FEWEST_UNDATED_ROWS = 40
# Without a date only a plain trend is looked for. Higher degrees then show the noise near it.
_UNDATED_DEGREE, _NOISE_DEGREE = 3, 12
# Above this autocorrelation a series wanders as if it had a trend, and the filter removes either.
_WANDERING = 0.6
_MOST_UNDATED_ROWS = 5000
# A question stops the analysis, so it takes more evidence than removing a dated trend does.
_LEAST_GAIN, _CAUTION = 10, 1.3


def trend_degree(scores: Floats, times: Floats) -> int:
    """The degree of the polynomial in time that two or more columns follow, or 0."""
    most = min(_MOST_DEGREE, len(times) // _ROWS_PER_DEGREE, len(np.unique(times)) - 1)
    if most < 1:
        return 0
    basis = trend_basis(times, most)
    slopes = basis.T @ scores
    if np.max(slopes[0] ** 2) > (1 - 1e-6) * len(times):
        return 0  # one of the variables is the time, and so controls for it
    noise, persistence = _long_run_variance(scores - basis @ slopes, most)
    if np.median(persistence) > _WANDERING:
        # Such a series will be filtered, and what counts is the trend that the filter leaves.
        scores = scores[1:] - lagged_sum(scores, 1).sum() / np.sum(scores[1:] ** 2) * scores[:-1]
        scores = (scores - scores.mean(axis=0)) / scores.std(axis=0)
        basis = trend_basis(times[1:], most)
        slopes = basis.T @ scores
        noise = _long_run_variance(scores - basis @ slopes, most)[0]
    found = np.flatnonzero(_stand_out(slopes**2 / noise, scores))
    # A curve that needs a bend usually needs one more than can be proved.
    return 0 if not len(found) else min(int(found[-1]) + 1 + bool(found[-1]), most)


def _stand_out(evidence: Floats, scores: Floats) -> Flags:
    """For each row of chi-squares, one for each column: whether two are large, or many are."""
    size = scores.shape[1]
    gram = scores @ scores.T if len(scores) < size else scores.T @ scores
    in_two = np.sort(evidence)[:, -2] > 2 * np.log(size) + 9
    return in_two | (evidence.sum(axis=1) > size + 8 * np.linalg.norm(gram) / len(scores))


def undated_trend(scores: Floats) -> Flags:
    """The columns that drift with the order of the rows, enough to make edges, if that order is
    neither a sorting by the data's own values nor one by a few groups."""
    n_rows, size = scores.shape
    none = np.zeros(size, dtype=bool)
    if n_rows < _FEWEST_UNDATED_ROWS:
        return none
    scores = scores[:: n_rows // _MOST_UNDATED_ROWS + 1]
    n_rows = len(scores)
    basis = _order_basis(n_rows)
    slopes = basis.T @ scores
    gain = np.sum(slopes[:_UNDATED_DEGREE] ** 2, axis=0)
    # A shared trend moves a pair's z by about gain / sqrt(rows).
    harmful = max(_LEAST_GAIN, np.sqrt(n_rows) / 2)
    if np.sort(gain)[-2] < harmful:
        return none
    curves = (basis[:, :degree] @ slopes[:degree] for degree in range(1, _UNDATED_DEGREE + 1))
    residuals = [scores - curve for curve in curves]
    noise, persistence = _long_run_variance(residuals[-1], _UNDATED_DEGREE)
    noise = np.maximum(noise, np.mean(slopes[_UNDATED_DEGREE:] ** 2))
    drifting = gain > harmful * noise
    if drifting.sum() < 2 or np.median(persistence[drifting]) > _WANDERING:
        return none
    if not _stand_out(slopes[:_UNDATED_DEGREE] ** 2 / noise / _CAUTION, scores).any():
        return none
    levelled, n_runs = without_runs(scores)
    per_term = size * np.log(n_rows)
    by_curve = min(series_cost(left) + k * per_term for k, left in enumerate(residuals, start=1))
    if n_runs > 1 and series_cost(levelled) + (n_runs - 1) * per_term < by_curve:
        return none
    return none if _is_sorted(scores) else drifting


@lru_cache(maxsize=1)
def _order_basis(n_rows: int) -> Floats:
    return trend_basis(np.arange(n_rows, dtype=float), _NOISE_DEGREE)


def _long_run_variance(residuals: Floats, degree: int) -> tuple[Floats, Floats]:
    """The variance of a slow wave's slope in each column, and the autocorrelation that sets it."""
    n_rows, squares = len(residuals), lagged_sum(residuals, 0) + 1e-12
    persistence = lagged_sum(residuals, 1) / squares + (degree + 2) / n_rows
    persistence = np.clip(np.maximum(persistence, np.median(persistence)), 0.0, 0.95)
    return squares / (n_rows - degree - 1) * (1 + persistence) / (1 - persistence), persistence


def _is_sorted(scores: Floats) -> bool:
    """Whether some score of the columns follows the order exactly, or as a sorted sample does:
    steeply at both ends."""
    n_rows, size = scores.shape
    steps = np.diff(np.column_stack([scores, scores.sum(axis=1)]), axis=0)
    if np.minimum((steps > 1e-9).mean(axis=0), (steps < -1e-9).mean(axis=0)).min() < 0.02:
        return True
    line = np.linspace(-1, 1, n_rows)
    curves = np.column_stack([line, special.ndtri(0.5 + 0.5 * line * (1 - 1 / n_rows))])
    curves /= np.linalg.norm(curves, axis=0)
    between = curves.sum(axis=1)
    ample = n_rows > 3 * size
    score = scores @ (np.linalg.lstsq(scores, between)[0] if ample else between @ scores)
    left = 1 - (score @ curves) ** 2 / (score @ score)
    return bool(n_rows * np.log(left[0] / left[1]) > 3)
