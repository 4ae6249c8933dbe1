"""The average lagged effects, without the bias of short series.

Removing a subject's mean ties each shock to the predictors that follow it (Nickell 1981). How much
follows from the effects themselves and from where the subject's occasions lie, so that amount is
added back to the normal equations (Breitung, Kripfganz and Hayakawa 2022). So is the like bias of
one short series (Pope 1990). `slopes[i, j]` is the effect of variable i on the next value of j.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise

import numpy as np

from ggm.core.arrays import Floats, blocks
from ggm.core.errors import ConvergenceError
from ggm.inference.variance.moderation import moderated
from ggm.models.dynamics.pairs import CELLS_AT_ONCE, REACH, Lagged

_MOST_ROUNDS = 300
_TOLERANCE, _ROUGHLY = 1e-7, 2e-3
_NUDGE = 1e-4
# A correction that multiplies the errors by more than this settles nothing.
_MOST_ECHO = 100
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
class Variation:
    """What subjects' own slopes add to the products of their residuals: `ratio` times a shock's
    covariance for each unit of the predictors' squares, and then each subject's `excess`."""

    ratio: float
    excess: Floats


def residual_sums(sums: Floats, slopes: Floats) -> tuple[Floats, Floats]:
    """The products of the residuals with the predictors, and with themselves."""
    size = slopes.shape[-1]
    mixed = sums[..., :size, size:] - sums[..., :size, :size] @ slopes
    return mixed, sums[..., size:, size:] - sums[..., size:, :size] @ slopes - slopes.mT @ mixed


def memory(slopes: Floats) -> float:
    """The share of the most lasting shock that each step keeps."""
    return float(np.abs(np.linalg.eigvals(slopes)).max())


def solve(lagged: Lagged, variation: Variation | None = None) -> Floats:
    """The slopes at which the subjects' weighted scores add up to zero."""
    for previous, slopes in pairwise(islice(_rounds(lagged, variation), _MOST_ROUNDS)):
        if not lagged.within or np.abs(slopes - previous).max() < _TOLERANCE:
            return slopes
        if memory(slopes) > 1.1:
            break
    raise ConvergenceError(_TOO_SLOW)


def correct_twice(lagged: Lagged) -> Floats:
    """For a few series, whose slopes are so noisy that the scores may have no root."""
    plain, _, slopes = islice(_rounds(lagged, None), 3)
    if lagged.df.sum() * (1 - memory(plain)) < _LEAST_LENGTH:
        raise ConvergenceError(_TOO_SLOW)
    return slopes


def _rounds(lagged: Lagged, variation: Variation | None) -> Iterator[Floats]:
    """Least squares, and then each correction by the bias that the last estimate implies."""
    weights, information = _weights(lagged, variation)
    inverse = np.linalg.inv(information.sum(axis=0))
    slopes = inverse @ (weights @ lagged.sums[:, : lagged.size, lagged.size :]).sum(axis=0)
    while True:
        yield slopes
        slopes = slopes + inverse @ _weighted_scores(lagged, slopes, weights, variation).sum(axis=0)


def over_subjects(lagged: Lagged, slopes: Floats, variation: Variation | None) -> Slopes:
    """Errors from one contribution for each subject, which hold however subjects differ."""
    weights, information = _weights(lagged, variation)
    inverse = np.linalg.inv(information.sum(axis=0))
    direct = influence = inverse @ _weighted_scores(lagged, slopes, weights, variation)
    worth = _worth(weights)
    for _ in range(_MOST_ROUNDS if lagged.within else 0):
        previous, influence = influence, direct + inverse @ _echo(lagged, slopes, influence, worth)
        if np.linalg.norm(influence - previous) < _ROUGHLY * np.linalg.norm(influence):
            break
        if np.linalg.norm(influence) > _MOST_ECHO * np.linalg.norm(direct):
            raise ConvergenceError(_TOO_SLOW)
    # A subject that holds much of a predictor's variation pulls the estimate towards itself, so
    # this is the jackknife's variance.
    shares = np.clip(np.einsum("ij,nji->ni", inverse, information), 0.0, 0.99)[:, :, None]
    variance = np.sum((influence / (1 - shares)) ** 2, axis=0) * (1 - 1 / len(shares))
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


def _weights(lagged: Lagged, variation: Variation | None) -> tuple[Floats, Floats]:
    """Each subject's weight as in a model with random slopes, and its weighted predictors.

    The more subjects differ, the more equally they count. Plain pooling would favour those with
    strong effects, since their values vary most.
    """
    predictors = lagged.sums[:, : lagged.size, : lagged.size]
    weights = np.broadcast_to(np.eye(lagged.size), predictors.shape)
    if variation:
        weights = np.linalg.inv(weights + variation.ratio * predictors)
    return weights, weights @ predictors


def _weighted_scores(
    lagged: Lagged, slopes: Floats, weights: Floats, variation: Variation | None
) -> Floats:
    """A subject's own slopes shape its predictors' covariances, which then weigh those slopes. The
    weights make up for that, but for the `excess`."""
    found = scores(lagged, slopes)
    if variation:
        pull = _leaks(slopes, REACH, 0)[1].sum(axis=0) / lagged.size
        found -= _worth(weights)[:, None, None] * pull @ variation.excess
    return weights @ found


def _worth(weights: Floats) -> Floats:
    return np.einsum("nii->n", weights) / weights.shape[-1]


def scores(lagged: Lagged, slopes: Floats, *, of_all: bool = True) -> Floats:
    """Each subject's products of predictors and residuals, less what they are expected to be.

    Only the scores `of_all` subjects together have the bias of a short series.
    """
    mixed, squares = residual_sums(lagged.sums, slopes)
    if not lagged.within:
        return mixed
    of_mean, of_series = _leaks(slopes, lagged.followers.shape[1], lagged.smooth_df)
    shares = lagged.sizes / lagged.sizes.sum()
    leak = np.tensordot(lagged.followers, of_mean, 1)
    if of_all:
        leak += shares[:, None, None] * np.tensordot(shares @ lagged.followers, of_series, 1)
    return mixed + leak @ squares / np.maximum(lagged.df, 1)[:, None, None]


def _leaks(slopes: Floats, reach: int, smooth_df: int) -> tuple[Floats, Floats]:
    """For each distance, how a shock enters a subject's mean; and how it enters the trend and the
    predictors' covariances."""
    first = np.broadcast_to(np.eye(slopes.shape[-1]), slopes.shape)
    powers = np.array(list(accumulate([slopes.mT] * reach, np.matmul, initial=first)))
    traces = np.einsum("...ii->...", powers[1:])[..., None, None]
    return powers[:-1], powers[:-1] @ powers[1:] + (traces + smooth_df) * powers[:-1]


def _echo(lagged: Lagged, slopes: Floats, changes: Floats, worth: Floats) -> Floats:
    """How the correction, summed over subjects of this `worth`, moves with `changes` in slopes."""
    shares, leaking = lagged.sizes / lagged.sizes.sum(), worth * lagged.followers[:, 0] + 1e-100
    total = np.tensordot(leaking / leaking.sum() / np.maximum(lagged.df, 1), lagged.sums, 1)
    of_means, of_all = worth @ lagged.followers, (shares @ worth) * (shares @ lagged.followers)

    def correction(at: Floats) -> Floats:
        of_mean, of_series = _leaks(at, len(of_all), lagged.smooth_df)
        leak = np.tensordot(of_means, of_mean, 1) + np.tensordot(of_all, of_series, 1)
        return leak @ residual_sums(total, at)[1]

    parts = blocks(len(changes), len(of_all) * slopes.size, CELLS_AT_ONCE)
    moved = np.concatenate([correction(slopes + _NUDGE * changes[part]) for part in parts])
    return (moved - correction(slopes)) / _NUDGE
