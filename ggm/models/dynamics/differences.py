"""How subjects differ in their lagged effects.

They differ in an effect if each stretch of their series departs from the average as the earlier
ones did. Noise does not repeat itself in that way.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ggm.core.arrays import Floats
from ggm.models.dynamics.pairs import Lagged
from ggm.models.dynamics.slopes import Variation, residual_sums, scores

_FEWEST_TO_COMPARE = 10
_PAIRS_IN_STRETCH, _MOST_STRETCHES = 10, 6
_SMALLEST_SCALE = 0.3
# Set by the calibration study "dynamics". The second counts products of two pairs of one subject.
_FEWEST_PAIRS_TO_CORRECT = 10
_HALF_TRUSTED = 20_000


@dataclass(frozen=True, eq=False)
class Differences:
    """The `variance` of each effect among subjects, and a p-value for there being none."""

    variance: Floats
    p_value: Floats


def compare_subjects(lagged: Lagged, slopes: Floats) -> tuple[Differences | None, Variation | None]:
    count = int(np.clip(np.median(lagged.sizes) // _PAIRS_IN_STRETCH, 2, _MOST_STRETCHES))
    long = lagged.sizes >= 2 * count
    if not lagged.within or np.count_nonzero(long) < _FEWEST_TO_COMPARE:
        return None, None
    total = lagged.sums.sum(axis=0) / lagged.df.sum()
    batches = (_agreement(parts, count, slopes, total) for parts in lagged.parts(count))
    products, explained, worth, evidence = map(np.concatenate, zip(*batches, strict=True))
    worth = worth[:, None, None] + 1e-100
    variance, mean = products.sum(axis=0) / worth.sum(), explained.sum(axis=0) / worth.sum()
    t = evidence.mean(axis=0) / np.maximum(evidence.std(axis=0, ddof=1), 1e-300)
    p_value = special.stdtr(len(evidence) - 1, -t * np.sqrt(len(evidence)))
    if np.median(lagged.sizes) < _FEWEST_PAIRS_TO_CORRECT:
        return Differences(variance, p_value), None

    # Few, short or noisy series would add more error than they take bias away.
    trust = worth.sum() / (worth.sum() + _HALF_TRUSTED * lagged.inflation**4)
    shocks = residual_sums(total, slopes)[1]
    ratio = max(float(np.mean(mean.diagonal() / shocks.diagonal())) / lagged.size, 0.0)
    beyond = mean - ratio * lagged.size * shocks
    excess = _amounts(lagged, total)[:, None, None] * beyond
    # Each subject carries its part in the error, so that the tests allow for it.
    excess[long] += (explained - worth * mean) * (lagged.df.sum() / worth.sum())
    # At least half of every shock is left.
    largest = np.linalg.eigvals(np.linalg.solve(shocks, beyond)).real.max()
    excess *= min(trust, 0.5 / max(largest, 0.5))
    return Differences(variance, p_value), Variation(trust * ratio, excess)


def _agreement(parts: Lagged, count: int, slopes: Floats, total: Floats) -> list[Floats]:
    """For each subject: the products of its stretches' departures from `slopes`, those of what the
    departures explain, what both are worth, and the first on a common scale. `total` is the
    covariance of all pairs."""
    size = parts.size

    def so_far(of_parts: np.ndarray) -> tuple[Floats, Floats]:
        """For each subject and each stretch but the first: the sum of earlier ones, and its own."""
        values = of_parts.reshape(-1, count, *of_parts.shape[1:])
        return values[:, :-1].cumsum(axis=1), values[:, 1:]

    predictors = total[:size, :size]
    earlier, own = so_far(np.linalg.inv(predictors) @ scores(parts, slopes, of_all=False))
    products, explained = earlier * own, earlier.mT @ predictors @ own
    worth = np.multiply(*so_far(_amounts(parts, total)))
    # Subjects who vary much would drown the rest. Only earlier stretches may set the weights, since
    # a score has a mean of zero whatever came before it, but not whatever came with it.
    scale = so_far(np.einsum("nii->ni", parts.sums))[0] / so_far(parts.df)[0][..., None]
    scale += _SMALLEST_SCALE * total.diagonal()
    evidence = products / scale[..., :size, None] / scale[..., None, size:]
    weights = (1 + _SMALLEST_SCALE) / scale.mean(axis=-1)
    weighted = (products, (explained + explained.mT) / 2, worth)
    return [
        *(np.einsum("nk,nk...->n...", weights, part) for part in weighted),
        evidence.sum(axis=1),
    ]


def _amounts(lagged: Lagged, total: Floats) -> Floats:
    """How many usual pairs each subject's predictors amount to."""
    size = lagged.size
    inverse = np.linalg.inv(total[:size, :size])
    return np.einsum("ij,nij->n", inverse, lagged.sums[:, :size, :size]) / size
