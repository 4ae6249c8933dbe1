"""Tame heavy tails: weigh each row by its distance from the centre, and replace wild cells.

The weights are those of a multivariate t distribution (Finegold and Drton 2011), tapered to zero
far out. Where rows differ only in their scale, any such weights keep the partial correlations.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ggm.core.arrays import Flags, Floats, product_blocks

# The degrees of freedom to choose among. The last stands for the normal distribution.
DEGREES = np.array([2, 2.5, 3, 4, 5, 6.5, 9, 13, 20, 35, 70, 1e4])
_ROUNDS = 6
# A larger table is fitted on this many rows, and then refined once on all.
_MOST_ROWS = 10_000
# A row's weight is halved again at this many times the median squared distance.
_FAR = 12.0
# The share of ordinary cells that are taken for wild.
_FALSE_ALARMS = 5e-5
_MOST_PASSES = 8
# With this share of a column at one value, its rare values are no outliers.
_TIED = 0.2
# An octile skewness, which is 0.52 for a log-normal column, and its z score.
_SKEWED, _SURELY = 0.25, 5.5


@dataclass(frozen=True, eq=False)
class Tamed:
    """`values` with their wild cells replaced, and the `weights` of the rows, with a mean of 1.

    The weights follow the estimate, so a row moves it `gain` times as far as if they were fixed.
    """

    values: Floats
    weights: Floats
    degrees: float
    gain: float
    n_wild: int


class Metric:
    """Distances by the inverse of the covariance of `rows`, with a ridge that fades as they grow
    in number. It is held as (I - VᵀV) / ridge, which is small for tall and wide tables alike."""

    def __init__(self, rows: Floats) -> None:
        n_rows, size = rows.shape
        self._ridge = max(2 * size / n_rows, 1e-4)
        if n_rows > size:
            variances, axes = np.linalg.eigh(rows.T @ rows / n_rows)
            root = axes.T * np.sqrt(np.abs(variances))[:, None]
        else:
            root = rows / np.sqrt(n_rows)
        gram = root @ root.T + self._ridge * np.eye(len(root))
        self._shared = np.linalg.inv(np.linalg.cholesky(gram)) @ root
        self._whole = None
        if n_rows > size:
            self._whole = (np.eye(size) - self._shared.T @ self._shared) / self._ridge
        self.diagonal = (1 - np.sum(self._shared**2, axis=0)) / self._ridge
        self.typical_pull = np.sqrt(np.mean(self.pull(root) ** 2, axis=0) * len(root)) + 1e-12

    def pull(self, rows: Floats) -> Floats:
        """Each cell's residual given its row's other cells, times its precision."""
        if self._whole is not None:
            return rows @ self._whole
        return (rows - rows @ self._shared.T @ self._shared) / self._ridge

    def distances(self, rows: Floats) -> Floats:
        return _dot(rows, self.pull(rows))


@dataclass(frozen=True, eq=False)
class _Student:
    """A t distribution. `unit` and `far` are squared distances: its scale, and the taper's."""

    size: int
    degrees: float
    unit: float
    far: float

    @classmethod
    def of(cls, distances: Floats, size: int) -> "_Student":
        """The one under which the squared `distances` are likeliest."""
        ordered = np.sort(distances)[:: len(distances) // 2000 + 1]
        middle = max(ordered[len(ordered) // 2], ordered.mean() * 1e-12, 1e-12)
        # No single row, however far out, should decide on the tails.
        ordered = np.minimum(ordered, 100 * middle)
        nu, unit = DEGREES[:, None], np.full((len(DEGREES), 1), middle / size)
        for _ in range(4):
            weights = 1 / (nu + ordered / unit)
            unit = (weights @ ordered / weights.sum(axis=1) / size)[:, None]
        fit = -(DEGREES + size) / 2 * np.log1p(ordered / (unit * nu)).mean(axis=1)
        fit -= size / 2 * np.log(unit[:, 0] * DEGREES) + special.betaln(DEGREES / 2, size / 2)
        best = np.argmax(fit)
        return cls(size, float(DEGREES[best]), float(unit[best, 0]), _FAR * middle)

    def weights(self, distances: Floats) -> Floats:
        taper = 1 + np.minimum(distances / self.far, 1e30) ** 4
        return (self.degrees + self.size) / (self.degrees + distances / self.unit) / taper

    def gain(self, distances: Floats) -> float:
        """From the slope of the weights (Tyler 1982)."""
        here, beyond = (self.weights(distances * step) @ distances for step in (1, 1.001))
        return float(1 / (1 - 2 * (1 - beyond / here) / 0.001 / (self.size + 2)))


def lumpy_columns(values: Floats) -> Flags:
    """The columns with so many ties that distances mean nothing in them. Weighing rows by those
    would link lopsided columns that are independent."""
    sample = values[:: len(values) // _MOST_ROWS + 1]
    cuts = _quantiles(sample, tuple(np.linspace(0, 1, round(4 / _TIED) + 1)))
    return np.asarray((cuts[4:] == cuts[:-4]).any(axis=0))


def plainly_skewed(values: Floats) -> bool:
    """Whether the bulk of some column is lopsided, which no weights for the rows would mend."""
    sample = values[:: len(values) // _MOST_ROWS + 1]
    low, middle, high = _quantiles(sample, (0.125, 0.5, 0.875))
    errors = 1 / np.sqrt(np.count_nonzero(~np.isnan(sample), axis=0))
    least = np.maximum(_SKEWED, _SURELY * errors) * (high - low)
    return bool((np.abs(high + low - 2 * middle) > least).any())


def tame(values: Floats, rounds: int = _ROUNDS) -> Tamed:
    """Fit the centre, the covariances and the tails in turn. NaN is a blank, and stays one."""
    sample = values[:: len(values) // _MOST_ROWS + 1]
    low, centre, high = _quantiles(sample, (0.1, 0.5, 0.9))
    spread = np.where(high > low, (high - low) / 2.56, np.nanstd(sample, axis=0))
    spread[~(spread > 0)] = 1.0
    cells = np.nan_to_num((sample - centre) / spread).clip(-4, 4)
    distances = _dot(cells, cells)
    student = _Student.of(distances, values.shape[1])
    for rows in [sample] * rounds + [values] * 2 * (len(sample) < len(values)):
        weights = student.weights(distances)
        shift = weights @ cells / weights.sum()
        cells -= shift
        cells *= np.sqrt(weights)[:, None]
        stretch = np.sqrt(np.einsum("ij,ij->j", cells, cells) / len(cells))
        stretch[stretch < 1e-8] = 1.0
        cells /= stretch
        centre, spread, metric = centre + shift * spread, spread * stretch, Metric(cells)
        # The distances that this metric gives have a scale of their own.
        few = slice(None, None, len(cells) // 2000 + 1)
        student = _Student.of(metric.distances(cells[few]) / weights[few].clip(1e-100), len(centre))
        cells = np.subtract(rows, centre, out=cells if len(cells) == len(rows) else None)
        cells /= spread
        mended = [_mend(cells[block], metric, student) for block in product_blocks(*cells.shape)]
        distances, wild = map(np.concatenate, zip(*mended, strict=True))
    student = _Student.of(distances, len(centre))
    cells *= spread
    cells += centre
    np.copyto(cells, values, where=~wild)
    weights = student.weights(distances)
    gain = student.gain(distances)
    return Tamed(cells, weights / weights.mean(), student.degrees, gain, int(wild.sum()))


def _mend(cells: Floats, metric: Metric, student: _Student) -> tuple[Floats, Flags]:
    """Move blanks and wild cells to what the rest of their row predicts. Gives each row's squared
    distance, as if it had all its cells, and which cells were wild."""
    blank, size = np.isnan(cells), cells.shape[1]
    cells[blank] = 0.0
    unknown, distances, rows = blank.copy(), np.empty(len(cells)), np.arange(len(cells))
    limit = special.stdtrit(student.degrees + size - 1, _FALSE_ALARMS / 2) ** 2
    for _ in range(_MOST_PASSES):
        pull = metric.pull(cells[rows])
        if unknown.any():
            # One step of steepest descent, which is exact for a row with one such cell.
            step = pull * unknown[rows] / metric.diagonal
            change = metric.pull(step)
            length = (_dot(step, pull) / np.maximum(_dot(step, change), 1e-300))[:, None]
            cells[rows] -= length * step
            pull -= length * change
        distances[rows] = whole = np.abs(_dot(cells[rows], pull))
        surprise = (pull / metric.typical_pull) ** 2 * ~unknown[rows]
        worst = surprise.argmax(axis=1)
        at = np.arange(len(rows)), worst
        rest = np.maximum(whole - pull[at] ** 2 / metric.diagonal[worst], 0.0)
        spread = (student.degrees + rest / student.unit) / (student.degrees + size - 1)
        is_wild = surprise[at] > limit * spread
        unknown[rows[is_wild], worst[is_wild]] = True
        unsettled = np.count_nonzero(unknown[rows], axis=1) > 1
        if unsettled.any():
            unsettled &= _dot(pull * unknown[rows], pull / metric.diagonal) > 0.002 * whole
        rows = rows[is_wild | unsettled]
        if not len(rows):
            break
    known = np.maximum(size - np.count_nonzero(unknown, axis=1), 1)
    return distances * size / known, unknown & ~blank


def _quantiles(values: Floats, shares: tuple[float, ...]) -> Floats:
    """Of each column's present values; np.nanquantile is slow on many columns."""
    last = np.count_nonzero(~np.isnan(values), axis=0) - 1
    places = np.round(np.outer(shares, last)).astype(int)
    return np.take_along_axis(np.sort(values, axis=0), places, axis=0)


def _dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ij->i", first, second)
