"""Log-ratios of a composition that have an inverse, so that every method can take them.

A composition shows the logs of the true amounts up to one unknown number in each row. Centring
removes that number, and leaves the precision matrix Ω - uu', with u = Ω1 / √(1'Ω1): singular, and
with a partial correlation near 1 / (p - 1) between independent parts. Any u fits the data equally
well, so the one is taken that leaves the most pairs at zero. Each row is then centred on its mean
weighted by u, and given back as noise the little variance that this takes. The result has the
precision matrix Ω.
"""

import numpy as np
from scipy import special

from ggm.core.arrays import Flags, Floats

# A zero stands for half of the least amount that could have been seen.
_ZERO = 0.5
FEWEST_PARTS = 5
MOST_OF_A_SCALE = 20
_ROWS_FOR_A_CURVE = 100
_STEPS = 40
# Links matter to u only if a bias of 1 / p is at least this many standard errors.
_NOTICEABLE = 0.1
# With fewer rows, links add more noise to u than they take out bias.
_ROWS_PER_PART = 6


def are_centred(values: Floats) -> bool:
    """Whether the rows have one sum and are no shares, as log-ratios or normalised logs are."""
    rows = values[np.isfinite(values).all(axis=1)]
    if min(rows.shape) < FEWEST_PARTS or np.abs(rows).max() > 1e50:
        return False
    # Of many shares, some are always near 0.
    are_logs = rows.min() < 0 or (rows.shape[1] >= 100 and rows.min() > 0.1 * rows.mean())
    return bool(are_logs and rows.sum(axis=1).std() < 0.05 * np.sqrt(rows.var(axis=0).sum()))


def have_unequal_totals(counts: Floats) -> bool:
    """Whether counts without an upper end all rise and fall by one large factor in each row."""
    rows = counts[~np.isnan(counts).any(axis=1)]
    rows = rows[rows.any(axis=1)]
    if min(rows.shape) < 8 or rows.max() <= MOST_OF_A_SCALE:
        return False
    if np.mean(rows.max(axis=0) == rows.max()) > 0.2:
        return False
    low, high = np.quantile(rows.sum(axis=1), [0.1, 0.9])
    if high < 1.5 * low or np.mean(rows.mean(axis=0) > np.median(rows, axis=0)) < 0.8:
        return False
    halves = np.cov([np.log(half + _ZERO).mean(axis=1) for half in np.array_split(rows, 2, axis=1)])
    return bool(halves[0, 1] > max(0.05, 0.6 * np.sqrt(halves[0, 0] * halves[1, 1])))


def ignore_the_total(counts: Floats) -> Flags:
    """The columns, such as an age, that vary too little to follow the level of the others."""
    logs = np.log(counts[counts.any(axis=1)] + _ZERO)
    is_steady = np.nanstd(logs, axis=0) < 0.6 * _about_the_means(logs)[1].std()
    # So does a part that is mostly zero.
    return np.asarray(is_steady & (np.nanmedian(counts, axis=0) > 2))


def log_ratios(parts: Floats, covariates: Floats) -> tuple[Floats, Floats]:
    """The log-ratios of (rows, parts), and the variance of each that is error of measurement."""
    logs, slopes, counting = _logs_of_parts(parts)
    ratios = centred(logs, slopes, covariates)
    zeros = np.nanmean(np.where(np.isnan(parts), np.nan, parts == 0), axis=0)
    return ratios, np.maximum(counting, _hidden_share(zeros) * np.nanvar(ratios, axis=0))


def _hidden_share(zeros: Floats) -> Floats:
    """The share of a normal variance that lies within its lowest `zeros` of values."""
    share = np.clip(zeros, 1e-9, 1 - 1e-9)
    cut = special.ndtri(share)
    density = np.exp(-(cut**2) / 2) / np.sqrt(2 * np.pi)
    return np.where(zeros > 0, share - cut * density - density**2 / share, 0.0)


def _logs_of_parts(parts: Floats) -> tuple[Floats, Floats, Floats]:
    """The logs of (rows, parts), how far each follows the log of the row's total, and the variance
    that counting adds to each.

    A zero stays a zero when the total grows, so a rare part follows it less than a common one.
    """
    size, has_zeros = parts.shape[1], (parts == 0).any()
    if (parts % 1 > 0).any():
        if not has_zeros:
            return np.log(parts), np.ones(size), np.zeros(size)
        parts = parts / np.where(parts > 0, parts, np.inf).min(axis=1, keepdims=True)
    logs = np.log(np.maximum(parts, _ZERO))
    # For a Poisson count x and d = f(x) - f(x - 1), E xd is the slope of E f(x) on the log of the
    # mean, and E xd² is nearly the variance of f(x).
    last = logs - np.log(np.maximum(parts - 1, _ZERO))
    slopes, noise = np.nanmean(parts * last, axis=0), np.nanmean(parts * last**2, axis=0)
    if has_zeros and len(logs) >= _ROWS_FOR_A_CURVE:
        logs -= _bends(logs)
    return logs, slopes if has_zeros else np.ones(size), noise


def _bends(logs: Floats) -> Floats:
    """How each part departs from a straight line in the row's level, as it sinks among zeros."""
    filled, level = _about_the_means(logs)
    powers = np.vander(level / (level.std() or 1), 4)
    curves, _ = _less(powers[:, :2], powers[:, 2:])
    return curves @ np.linalg.lstsq(curves, filled, rcond=None)[0]


def _about_the_means(logs: Floats) -> tuple[Floats, Floats]:
    """Each cell less its column's mean and its row's level, 0 for a blank; and those levels."""
    cells = logs - np.nanmean(logs, axis=0)
    level = np.nansum(cells, axis=1) / np.maximum(np.count_nonzero(~np.isnan(cells), axis=1), 1)
    cells -= level[:, None]
    return np.nan_to_num(cells, copy=False), level


def centred(logs: Floats, slopes: Floats, covariates: Floats) -> Floats:
    """`logs` less each row's unknown level. The links that decide u are given the `covariates`."""
    rows = ~np.isnan(logs).all(axis=1)
    if not rows.all():
        result = np.full(logs.shape, np.nan)
        result[rows] = centred(logs[rows], slopes, covariates[rows])
        return result
    ratios, level = _about_the_means(logs / slopes)
    known = np.column_stack([np.ones(len(logs)), covariates])
    residuals, df = _less(ratios, known)
    u, size = _if_independent(residuals, df), ratios.shape[1]
    # One fixed draw, dealt out by the rows' lengths so that their order does not matter.
    noise: Floats = np.random.default_rng(0).standard_normal(len(logs))
    noise = noise[np.linalg.norm(ratios, axis=1).argsort().argsort()]
    if df >= _ROWS_PER_PART * size and np.sqrt(df) >= _NOTICEABLE * size:
        u = _sparsest(residuals.T @ residuals / df, u, df)
    if df > size:
        noise, _ = _less(noise, np.column_stack([known, residuals[:, 1:]]))
        noise *= np.sqrt(df / (noise @ noise))
    result = logs - np.outer(level + (ratios @ u - noise) / u.sum(), slopes)
    return result - np.nanmean(logs)


def _less(values: Floats, known: Floats) -> tuple[Floats, int]:
    """Residuals and their degrees of freedom."""
    slopes, _, rank, _ = np.linalg.lstsq(known, values, rcond=None)
    return values - known @ slopes, max(len(values) - int(rank), 1)


def _if_independent(ratios: Floats, df: int) -> Floats:
    """u for parts without links, from their variances by EM."""
    squares = np.einsum("ij,ij->j", ratios, ratios) / df
    precisions: Floats = 1 / (squares + squares.mean() / len(squares))
    for _ in range(_STEPS // 4):
        centre = ratios @ precisions / precisions.sum()
        variances = squares + (centre @ centre - 2 * centre @ ratios) / df
        precisions = 1 / (variances + 1 / precisions.sum())
    return precisions / np.sqrt(precisions.sum())


def _sparsest(covariance: Floats, u: Floats, df: int) -> Floats:
    """Improve u by least squares on the pairs that look unlinked, ever more strictly judged."""
    inverse = np.linalg.pinv(covariance, rcond=1e-10, hermitian=True)
    # A pair that is left out of the fit varies more, by its leverage of about 2 / (p - 1).
    clear = 3 / np.sqrt(df * (1 - 2 / (len(u) - 1)))
    for step, reach in enumerate(np.geomspace(0.3, clear, _STEPS).tolist() + [clear] * _STEPS):
        if step <= _STEPS:
            precision = inverse + np.outer(u, u)
            diagonal = precision.diagonal()
            sizes = precision**2 / np.outer(diagonal, diagonal) / reach**2
            weights = (1 + sizes) ** -2 if step < _STEPS else 1.0 * (sizes < 1)
            np.fill_diagonal(weights, 0)
        # A part without an unlinked pair keeps its value.
        spread = weights @ (u**2 / diagonal) + 1e-9
        u = (u + (1e-9 * u - (weights * inverse) @ (u / diagonal)) / spread) / 2
    return u
