"""Controls for more variables than rows: each variable's own few neighbours.

As in Liu (2013), a pair is tested through two sparse regressions. These are found by forward
selection and fitted without a penalty, so strongly correlated neighbours are removed in full
where a lasso would leave part of them in. Where one of a pair selects the other, its controls are
selected again without it; otherwise they would be the ones that flatter the pair. The pair's
estimate controls for both sets (double selection; Belloni, Chernozhukov and Hansen 2014). Either
set alone separates two variables that have no edge, and costs less power than both, so the
test takes the mean of the two correlations given one set, held close to the estimate.
"""

import numpy as np
from scipy import sparse, special

from ggm.arrays import Floats, Integers, blocks, to_pairs
from ggm.compiled import kernel, kernel_input, long_loop
from ggm.data.table import Table
from ggm.estimate.correlation.base import Correlation
from ggm.inference.autoregression import autocorrelations
from ggm.inference.controls import Controls
from ggm.inference.dependence import cluster_codes, clustered_columns
from ggm.inference.plan import Plan
from ggm.progress import stage

_MOST_NEIGHBOURS = 40
_LARGEST = 1 - 1e-9
# Selecting again looks only at the candidates that came closest the first time.
_SHORTLIST = 96
# The share of regressions that admit a neighbour by chance.
_CHANCE_NEIGHBOURS = 0.02
# Pairs whose residuals correlate by more standard errors than this are fitted one by one.
_WORTH_REFITTING = 2.3
# Evidence far above the estimate means that one set lacks a control which the other has.
_MOST_EVIDENCE_PER_ESTIMATE = 1.3


def control_for_neighbours(correlation: Correlation, plan: Plan) -> Controls:
    """Select and fit every regression."""
    matrix, n_samples = kernel_input(correlation.matrix), correlation.n_samples
    size, scores = len(matrix), correlation.scores
    guide, inflation, tails = matrix, 1.0, 1.0
    if scores is not None:
        inflation = _dependence_inflation(scores, correlation.table, plan)
        if plan.sandwich:
            guide, tails = _with_equal_rows(scores)
    most = int(min(_MOST_NEIGHBOURS, n_samples // 5, size - 1))
    df = (n_samples - 2 - np.arange(most)) / inflation
    critical = special.stdtrit(df, _CHANCE_NEIGHBOURS / size / 2) ** 2
    # selections[i, 0] are the neighbours of i; selections[i, k] are those without the k-th.
    selections = np.full((size, most + 1, most), -1, dtype=np.int32)
    with stage("Choosing controls", size) as advance:
        for block in blocks(size, size):
            _select(guide, critical / (critical + df), block.start, selections[block])
            advance(block.stop - block.start)
    del guide
    weights = _residual_weights(matrix, selections[:, 0])
    estimate = np.empty((size, size))
    for block in blocks(size, size):
        estimate[block] = (weights[:, block].T @ matrix) @ weights
    np.clip(estimate, -_LARGEST, _LARGEST, out=estimate)
    residual_correlation = to_pairs(estimate)
    spent = 1.0 + (selections[:, 0] >= 0).sum(axis=1)
    df = (n_samples - 2 * spent.mean()) / (inflation * tails)
    overdispersion = _overdispersion(residual_correlation, df)
    _refit(matrix, selections, _WORTH_REFITTING * np.sqrt(overdispersion / df), estimate)
    return Controls(
        weights,
        to_pairs(estimate),
        to_pairs(estimate.T),
        residual_correlation,
        spent,
        overdispersion,
    )


def _dependence_inflation(scores: Floats, table: Table, plan: Plan) -> float:
    """How many times dependent rows inflate the variance of a chance correlation."""
    clusters = cluster_codes(table, plan.cluster)
    if clusters is not None:
        return clustered_columns(scores, clusters)[1]
    return 1 + 2 * np.sum(autocorrelations(scores).mean(axis=1) ** 2) if plan.serial else 1.0


def _with_equal_rows(scores: Floats) -> tuple[Floats, float]:
    """The correlations of rows scaled to one length, so that a few large rows do not choose the
    controls; and how many times their unequal lengths inflate a chance correlation's variance."""
    lengths = np.mean(scores**2, axis=1)
    equal = scores / np.sqrt(np.maximum(lengths, 1e-6))[:, None]
    equal /= np.linalg.norm(equal, axis=0)
    return kernel_input(equal.T @ equal), float(np.mean(lengths**2) / np.mean(lengths) ** 2)


def _residual_weights(matrix: Floats, neighbours: np.ndarray) -> sparse.csc_array:
    members, weights = [], []
    for node, chosen in enumerate(neighbours):
        involved = np.append(node, chosen[chosen >= 0])
        column = np.linalg.inv(matrix[np.ix_(involved, involved)])[0]
        members.append(involved)
        weights.append(column / np.sqrt(column[0]))
    starts = np.cumsum([0, *map(len, members)])
    return sparse.csc_array((np.concatenate(weights), np.concatenate(members), starts))


def _overdispersion(correlations: Floats, df: float) -> float:
    """Nearly all pairs are null, so extra spread among them is confounding that the few controls
    left in (an empirical null; Efron 2004)."""
    sample = correlations[:: len(correlations) // 200_000 + 1]
    return max(1.0, float(np.quantile(sample**2, 0.9) * df / special.chdtri(1, 0.1)))


def _select(matrix: Floats, thresholds: Floats, first: int, selections: np.ndarray) -> None:
    size = len(matrix)
    basis, work = np.empty((len(thresholds), size)), np.empty((3, size))
    _select_each(matrix, thresholds, first, selections, np.empty(size, np.intp), basis, work)


@kernel
def _select_each(
    matrix: Floats,
    thresholds: Floats,
    first: int,
    selections: np.ndarray,
    candidates: Integers,
    basis: Floats,
    work: Floats,
) -> None:
    for row in range(len(selections)):
        node, size, neighbours = first + row, len(matrix), selections[row, 0]
        for k in range(size):
            candidates[k] = k
        _forward(matrix, candidates, size, node, node, thresholds, neighbours, basis, work)
        closeness, cutoff = work[0], 1e-4
        closeness[node] = 3.0
        while neighbours[0] >= 0:
            size = 0
            for k in range(len(matrix)):
                candidates[size] = k
                size += closeness[k] >= cutoff
            if size <= _SHORTLIST:
                break
            cutoff *= 1.3
        for slot in range(len(neighbours)):
            if neighbours[slot] >= 0:
                barred, again = neighbours[slot], selections[row, slot + 1]
                _forward(matrix, candidates, size, node, barred, thresholds, again, basis, work)


@long_loop
def _forward(
    matrix: Floats,
    candidates: Integers,
    size: int,
    node: int,
    barred: int,
    thresholds: Floats,
    chosen: np.ndarray,
    basis: Floats,
    work: Floats,
) -> None:
    """Of the first `size` candidates, add the one with the largest squared partial correlation
    while it passes. Leaves in work[0] the largest value that each reached, and 2 for the chosen."""
    closeness, covariance, variance = work[0], work[1], work[2]
    for k in range(size):
        closeness[k], covariance[k] = 0.0, matrix[node, candidates[k]]
        variance[k] = 0.0 if candidates[k] == node or candidates[k] == barred else 1.0
    unexplained = 1.0
    for step in range(len(thresholds)):
        best, highest = -1, thresholds[step]
        for k in range(size):
            if variance[k] > 1e-8:
                squared = covariance[k] ** 2 / (variance[k] * unexplained)
                closeness[k] = max(closeness[k], squared)
                if squared > highest:
                    best, highest = k, squared
        if best < 0 or unexplained * (1 - highest) < 1e-8:
            break
        chosen[step], closeness[best] = candidates[best], 2.0
        direction = basis[step]
        for k in range(size):
            direction[k] = matrix[candidates[best], candidates[k]]
        for earlier in range(step):
            overlap = basis[earlier, best]
            for k in range(size):
                direction[k] -= overlap * basis[earlier, k]
        scale = 1 / np.sqrt(variance[best])
        explained = covariance[best] * scale
        unexplained -= explained**2
        for k in range(size):
            direction[k] *= scale
            covariance[k] -= explained * direction[k]
            variance[k] -= direction[k] ** 2


def _refit(matrix: Floats, selections: np.ndarray, cutoff: float, pairs: Floats) -> None:
    """Where a pair's residuals correlate beyond `cutoff`, or one selected the other, write its
    estimate above the diagonal of `pairs` and its evidence below."""
    nodes, slots = np.nonzero(selections[:, 0] >= 0)
    others, most = selections[nodes, 0, slots], 2 * selections.shape[2] + 2
    pairs[np.minimum(nodes, others), np.maximum(nodes, others)] = np.inf
    _refit_each(matrix, selections, cutoff, pairs, np.empty(most, np.intp), np.empty((most, most)))


@kernel
def _refit_each(
    matrix: Floats,
    selections: np.ndarray,
    cutoff: float,
    pairs: Floats,
    involved: Integers,
    work: Floats,
) -> None:
    size = len(matrix)
    for first in range(size):
        for second in range(first + 1, size):
            if abs(pairs[first, second]) < cutoff:
                continue
            split = _list_controls(selections[first], second, involved, 0)
            end = _list_controls(selections[second], first, involved, split)
            estimate = _partial(matrix, involved, 0, end, first, second, work)
            sign = np.sign(estimate)
            one = sign * _partial(matrix, involved, 0, split, first, second, work)
            two = sign * _partial(matrix, involved, split, end, first, second, work)
            most_evidence = min(_MOST_EVIDENCE_PER_ESTIMATE * abs(estimate), _LARGEST)
            pairs[first, second] = estimate
            pairs[second, first] = max(0.0, min((one + two) / 2, most_evidence))


@kernel
def _list_controls(selection: np.ndarray, partner: int, involved: Integers, start: int) -> int:
    """Write the controls chosen without `partner` from `start` on, and return where they end."""
    version = 0
    for slot in range(selection.shape[1]):
        if selection[0, slot] == partner:
            version = slot + 1
    for slot in range(selection.shape[1]):
        if selection[version, slot] >= 0:
            involved[start] = selection[version, slot]
            start += 1
    return start


@kernel
def _partial(
    matrix: Floats, involved: Integers, start: int, end: int, first: int, second: int, work: Floats
) -> float:
    """Two variables' correlation given involved[start:end], by Gaussian elimination."""
    size, kept = end - start + 2, (involved[end], involved[end + 1])
    involved[end], involved[end + 1] = first, second
    for i in range(size):
        for j in range(i + 1):
            work[i, j] = matrix[involved[start + i], involved[start + j]]
    involved[end], involved[end + 1] = kept
    for pivot in range(size - 2):
        # A control that both have comes twice, and has no variance left the second time.
        if work[pivot, pivot] > 1e-9:
            for i in range(pivot + 1, size):
                factor = work[i, pivot] / work[pivot, pivot]
                for j in range(pivot + 1, i + 1):
                    work[i, j] -= factor * work[j, pivot]
    left = work[size - 2, size - 2] * work[size - 1, size - 1]
    partial = work[size - 1, size - 2] / np.sqrt(left) if left > 1e-18 else 0.0
    return max(-_LARGEST, min(_LARGEST, partial))
