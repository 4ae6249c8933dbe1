"""The average lagged effects, without the bias of short series.

Removing a subject's mean ties each shock to the predictors that follow it (Nickell 1981). How much
follows from the effects themselves and from where the subject's occasions lie, so that amount is
added back to the normal equations (Breitung, Kripfganz and Hayakawa 2022). So is the like bias of
one short series (Pope 1990). `slopes[i, j]` is the effect of variable i on the next value of j.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, blocks
from ggm.core.errors import ConvergenceError
from ggm.inference.variance.moderation import moderated
from ggm.models.dynamics.pairs import CELLS_AT_ONCE, REACH, Lagged

_MOST_ROUNDS = 300
_TOLERANCE, _ROUGHLY = 1e-7, 2e-3
_NUDGE = 1e-4
_FEWEST_TO_COMPARE = 10
_PAIRS_IN_STRETCH, _MOST_STRETCHES = 10, 6
_SMALLEST_SCALE = 0.3
# A few series must be this many times as long as their memory. Set by the calibration study
# "dynamics".
_LEAST_LENGTH = 8
_TOO_SLOW = (
    "The variables change too slowly for series of this length, so their lagged effects cannot "
    "be told from a drift. Analyse their changes from one occasion to the next, or leave out "
    "any that only accumulate with `--exclude`."
)


@dataclass(frozen=True, eq=False)
class Slopes:
    """The `estimate` with its standard `error` on `df`. If subjects are the units, `influence` has
    each one's part in the error."""

    estimate: Floats
    error: Floats
    df: Floats
    influence: Floats | None = None


@dataclass(frozen=True, eq=False)
class Differences:
    """The `variance` of each effect among subjects, and a p-value for there being none. `ratio` is
    the mean of those variances over that of a shock."""

    variance: Floats
    p_value: Floats
    ratio: float


def residual_sums(sums: Floats, slopes: Floats) -> tuple[Floats, Floats]:
    """The products of the residuals with the predictors, and with themselves."""
    size = slopes.shape[-1]
    mixed = sums[..., :size, size:] - sums[..., :size, :size] @ slopes
    return mixed, sums[..., size:, size:] - sums[..., size:, :size] @ slopes - slopes.mT @ mixed


def memory(slopes: Floats) -> float:
    """The share of the most lasting shock that each step keeps."""
    return float(np.abs(np.linalg.eigvals(slopes)).max())


def solve(lagged: Lagged, ratio: float = 0.0) -> Floats:
    """The slopes at which the subjects' weighted scores add up to zero."""
    for previous, slopes in pairwise(islice(_rounds(lagged, ratio), _MOST_ROUNDS)):
        if not lagged.within or np.abs(slopes - previous).max() < _TOLERANCE:
            return slopes
        if memory(slopes) > 1.1:
            break
    raise ConvergenceError(_TOO_SLOW)


def correct_twice(lagged: Lagged) -> Floats:
    """For a few series, whose slopes are so noisy that the scores may have no root."""
    plain, _, slopes = islice(_rounds(lagged, 0.0), 3)
    if lagged.df.sum() * (1 - memory(plain)) < _LEAST_LENGTH:
        raise ConvergenceError(_TOO_SLOW)
    return slopes


def _rounds(lagged: Lagged, ratio: float) -> Iterator[Floats]:
    """Least squares, and then each correction by the bias that the last estimate implies."""
    weights, information = _weights(lagged, ratio)
    inverse = np.linalg.inv(information.sum(axis=0))
    slopes = inverse @ (weights @ lagged.sums[:, : lagged.size, lagged.size :]).sum(axis=0)
    while True:
        yield slopes
        slopes = slopes + inverse @ (weights @ _scores(lagged, slopes)).sum(axis=0)


def over_subjects(lagged: Lagged, slopes: Floats, ratio: float) -> Slopes:
    """Errors from one contribution for each subject, which hold however subjects differ."""
    weights, information = _weights(lagged, ratio)
    inverse = np.linalg.inv(information.sum(axis=0))
    direct = influence = inverse @ (weights @ _scores(lagged, slopes))
    worth = np.einsum("nii->n", weights) / lagged.size
    for _ in range(_MOST_ROUNDS if lagged.within else 0):
        previous, influence = influence, direct + inverse @ _echo(lagged, slopes, influence, worth)
        if np.linalg.norm(influence - previous) < _ROUGHLY * np.linalg.norm(influence):
            break
    # A subject that holds much of a predictor's variation pulls the estimate towards itself.
    shares = np.clip(np.einsum("ij,nji->ni", inverse, information), 0.0, 0.99)[:, :, None]
    variance = np.sum(influence**2 / (1 - shares), axis=0)
    df = np.maximum(shares.sum(axis=0) ** 2 / np.sum(shares**2, axis=0) - 1, 1.0)
    shocks = residual_sums(lagged.sums.sum(axis=0), slopes)[1].diagonal()
    usual, df = np.outer(inverse.diagonal(), shocks), np.repeat(df, lagged.size, axis=1)
    # Subjects differ most in their loops, so those neither lend nor borrow.
    arrows = ~np.eye(lagged.size, dtype=bool)
    ratios, df[arrows] = moderated((variance / usual)[arrows], df[arrows])
    variance[arrows] = ratios * usual[arrows]
    return Slopes(slopes, np.sqrt(variance), df, influence)


def over_occasions(lagged: Lagged, slopes: Floats) -> Slopes:
    """Errors for a few series: the larger of the usual one and the sandwich."""
    size, (earlier, later) = lagged.size, lagged.scaled()
    inverse = np.linalg.inv(lagged.sums[:, :size, :size].sum(axis=0))
    pulls, squares = earlier @ inverse, (later - earlier @ slopes) ** 2
    df = float(lagged.df.sum() - lagged.lost_df - size)
    leverage = np.vecdot(pulls, earlier)
    spared = 1 - np.minimum(leverage * size / leverage.sum(), 0.9)
    sandwich = (pulls.T**2 / spared) @ squares * (len(squares) - size) / df
    usual = np.outer(np.sum(pulls**2, axis=0), squares.sum(axis=0) / df)
    probe = np.triu(np.ones_like(slopes), 1) - np.tril(np.ones_like(slopes), -1)
    echo = np.vdot(probe, inverse @ _echo(lagged, slopes, probe[None], np.ones(len(lagged.sizes))))
    stretch = 1 / (1 - np.clip(echo / np.vdot(probe, probe), 0.0, 0.9))
    return Slopes(slopes, np.sqrt(np.maximum(usual, sandwich)) * stretch, np.full_like(slopes, df))


def differences(lagged: Lagged, slopes: Floats) -> Differences | None:
    """Subjects differ in an effect if each stretch of their series departs from the average as the
    earlier ones did."""
    count = int(np.clip(np.median(lagged.sizes) // _PAIRS_IN_STRETCH, 2, _MOST_STRETCHES))
    if np.count_nonzero(lagged.sizes >= 2 * count) < _FEWEST_TO_COMPARE:
        return None
    total = lagged.sums.sum(axis=0) / lagged.df.sum()
    batches = (_agreement(parts, count, slopes, total) for parts in lagged.parts(count))
    products, worth, evidence = map(np.concatenate, zip(*batches, strict=True))
    variance = products.sum(axis=0) / max(worth.sum(), 1e-300)
    t = evidence.mean(axis=0) / np.maximum(evidence.std(axis=0, ddof=1), 1e-300)
    p_value = special.stdtr(len(evidence) - 1, -t * np.sqrt(len(evidence)))
    ratio = np.mean(variance / residual_sums(total, slopes)[1].diagonal())
    return Differences(variance, p_value, max(float(ratio), 0.0))


def _agreement(parts: Lagged, count: int, slopes: Floats, total: Floats) -> list[Floats]:
    """For each subject: the products of its stretches' departures from `slopes`, what those are
    worth, and the products on a common scale. `total` is the covariance of all pairs."""
    size = parts.size
    inverse = np.linalg.inv(total[:size, :size])

    def so_far(of_parts: np.ndarray) -> tuple[Floats, Floats]:
        """For each subject and each stretch but the first: the sum of earlier ones, and its own."""
        values = of_parts.reshape(-1, count, *of_parts.shape[1:])
        return values[:, :-1].cumsum(axis=1), values[:, 1:]

    products = np.multiply(*so_far(inverse @ _scores(parts, slopes, of_all=False)))
    worth = np.multiply(
        *so_far(np.einsum("ij,nij->n", inverse, parts.sums[:, :size, :size]) / size)
    )
    # Subjects who vary much would drown the rest. Only earlier stretches may set the weights, since
    # a score has a mean of zero whatever came before it, but not whatever came with it.
    scale = so_far(np.einsum("nii->ni", parts.sums))[0] / so_far(parts.df)[0][..., None]
    scale += _SMALLEST_SCALE * total.diagonal()
    evidence = products / scale[..., :size, None] / scale[..., None, size:]
    return [part.sum(axis=1) for part in (products, worth, evidence)]


def _weights(lagged: Lagged, ratio: float) -> tuple[Floats, Floats]:
    """Each subject's weight as in a model with random slopes, and its weighted predictors.

    The more subjects differ, the more equally they count. Plain pooling would favour those with
    strong effects, since their values vary most.
    """
    predictors = lagged.sums[:, : lagged.size, : lagged.size]
    weights = np.broadcast_to(np.eye(lagged.size), predictors.shape)
    if ratio:
        weights = np.linalg.inv(weights + ratio * predictors)
    return weights, weights @ predictors


def _scores(lagged: Lagged, slopes: Floats, *, of_all: bool = True) -> Floats:
    """Each subject's products of predictors and residuals, less what they are expected to be.

    Only the scores `of_all` subjects together have the bias of a short series.
    """
    mixed, squares = residual_sums(lagged.sums, slopes)
    if not lagged.within:
        return mixed
    of_mean, of_series = np.array(list(_leaks(lagged, slopes))).swapaxes(0, 1)
    shares = lagged.sizes / lagged.sizes.sum()
    leak = np.tensordot(lagged.followers, of_mean, 1)
    if of_all:
        leak += shares[:, None, None] * np.tensordot(shares @ lagged.followers, of_series, 1)
    return mixed + leak @ squares / np.maximum(lagged.df, 1)[:, None, None]


def _leaks(lagged: Lagged, slopes: Floats) -> Iterator[tuple[Floats, Floats]]:
    """For each distance, how a shock enters a subject's mean; and how it enters the trend and the
    predictors' covariances, which all subjects share."""
    step, power = slopes.mT, np.eye(lagged.size)
    for _ in range(REACH):
        following = power @ step
        trace = np.einsum("...ii->...", following)[..., None, None]
        yield power, power @ following + (trace + lagged.smooth_df) * power
        power = following


def _echo(lagged: Lagged, slopes: Floats, changes: Floats, worth: Floats) -> Floats:
    """How the correction, summed over subjects of this `worth`, moves with `changes` in slopes."""
    total, shares = lagged.sums.sum(axis=0) / lagged.df.sum(), lagged.sizes / lagged.sizes.sum()
    of_means, of_all = worth @ lagged.followers, (shares @ worth) * (shares @ lagged.followers)

    def correction(at: Floats) -> Floats:
        leak = np.zeros_like(at)
        for own, shared, leaks in zip(of_means, of_all, _leaks(lagged, at), strict=True):
            leak += own * leaks[0] + shared * leaks[1]
        return leak @ residual_sums(total, at)[1]

    parts = blocks(len(changes), slopes.size, CELLS_AT_ONCE)
    moved = np.concatenate([correction(slopes + _NUDGE * changes[part]) for part in parts])
    return (moved - correction(slopes)) / _NUDGE
