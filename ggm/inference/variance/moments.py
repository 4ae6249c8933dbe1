"""The spread of every partial correlation, from the influence of rows or clusters.

For the residuals e_i and e_j of a pair, a row contributes the product m = e_i e_j and the mean
square d = (e_i² + e_j²) / 2; for other correlations than Pearson's, the matching entries of its
projected contribution. Whatever a test needs is linear in m and d, so three moments suffice.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ggm.core.arrays import Floats, Integers, blocks, product_blocks, to_pairs
from ggm.core.progress import stage
from ggm.data.means import cluster_totals
from ggm.estimate.correlation.base import Influence, Taken, row_blocks, scores_of
from ggm.inference.controls.base import Controls
from ggm.inference.variance.scarcity import scarcity_weights

_VARIABLES_AT_ONCE = 256
_MOST_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class Moments:
    """For each pair, per row: the variance of m, its covariance with d, and the variance of d.

    `dominance` bounds the share of m's sum of squares that any one row holds.
    """

    mm: Floats
    md: Floats
    dd: Floats
    dominance: Floats | None = None

    def score_variance(self, part: slice, r: Floats, c: Floats) -> Floats:
        """The variance of uv, its covariance with (u² + v²)/2, and the variance of that.

        A pair's residuals u and v given the rest correlate by `r`, and e_i and e_j by `c`. They are
        mixtures such that uv = αm + βd and (u² + v²)/2 = βm + αd.
        """
        alpha, beta = (1 - r * c) / (1 - c**2), (r - c) / (1 - c**2)
        mm, md, dd = self.mm[part], self.md[part], self.dd[part]
        alphas, both, betas = alpha**2, alpha * beta, beta**2
        return np.array(
            [
                alphas * mm + 2 * both * md + betas * dd,
                both * (mm + dd) + (alphas + betas) * md,
                betas * mm + 2 * both * md + alphas * dd,
            ]
        )


def influence_moments(controls: Controls, clusters: Integers | None) -> Iterator[Moments]:
    """The moments of successive runs of pairs."""
    influence, scores = controls.correlation.influence, scores_of(controls.correlation)
    assert influence is not None
    (n_rows, size), factors = scores.shape, influence.factors()
    leverage, scarcity = controls.row_leverage(), scarcity_weights(controls.correlation, clusters)
    if clusters is None and factors is not None:
        residuals = factors @ controls.projection
        weights = controls.leverage_weights(leverage, residuals, leverage) * scarcity
        residuals = controls.discounted(residuals, leverage)
        strips = blocks(size - 1, 1, _VARIABLES_AT_ONCE)
        return (_moments_of_products(residuals[:, strip.start :], weights) for strip in strips)
    if clusters is None:
        units, sizes, totals, of_units = np.arange(n_rows), np.ones(n_rows, int), scores, leverage
    else:
        units, sizes, totals = clusters, np.bincount(clusters), cluster_totals(scores, clusters)
        of_units = controls.cluster_leverage(totals, sizes)
    weights = controls.leverage_weights(of_units, totals @ controls.projection, leverage) * scarcity
    if clusters is None and n_rows > _MOST_ROWS and np.ndim(scarcity) == 0:
        # So many rows show a variance closely enough, and each takes a product of matrices.
        taken = np.random.default_rng(0).permutation(n_rows)[:_MOST_ROWS]
        units, sizes, weights = units[:_MOST_ROWS], sizes[taken], weights[taken]
        influence = Taken(influence, taken, np.ones(size))
    return iter([_moments_of_sums(_cluster_sums(influence, controls, units), sizes, weights, size)])


def _moments_of_products(residuals: Floats, weights: Floats) -> Moments:
    """The pairs of the first few variables, each with all later ones, from matrix products."""
    n_rows, size = residuals.shape
    few = min(size, _VARIABLES_AT_ONCE)
    plain, weighted, squares, cubes, fourths = np.zeros((5, few, size))
    own_plain, own_weighted, own_squares = np.zeros((3, size))
    for block in product_blocks(n_rows, size):
        part, root = residuals[block], np.sqrt(weights[block, None] / n_rows)
        first = part * root
        second = first * part
        third, fourth = second * part, second * second
        plain += part[:, :few].T @ part
        weighted += first[:, :few].T @ first
        squares += second[:, :few].T @ second
        fourths += fourth[:, :few].T @ fourth
        cubes += third[:, :few].T @ first
        cubes[:, few:] += first[:, :few].T @ third[:, few:]
        own_plain += np.einsum("ij,ij->j", part, part)
        own_weighted += root[:, 0] @ second
        own_squares += fourth.sum(axis=0)
    cubes[:, :few] += cubes[:, :few].T

    def of_both(own: Floats) -> Floats:
        return to_pairs(own[:few, None] / 2 + own / 2)

    mm = to_pairs(squares)
    dominance = np.sqrt(to_pairs(fourths)) / np.maximum(mm, 1e-300)
    raw = Moments(mm, to_pairs(cubes) / 2, (mm + of_both(own_squares)) / 2, dominance)
    centre = to_pairs(plain) / n_rows, of_both(own_plain / n_rows)
    return _centred(raw, centre, (to_pairs(weighted), of_both(own_weighted)), weights.mean())


def _centred(
    raw: Moments, centre: tuple[Floats, Floats], weighted: tuple[Floats, Floats], total: float
) -> Moments:
    """Turn weighted moments about zero into moments about `centre`, in place."""
    for block in blocks(len(raw.mm), 8):
        m, d = centre[0][block], centre[1][block]
        m_shift, d_shift = weighted[0][block] - total * m / 2, weighted[1][block] - total * d / 2
        raw.mm[block] -= 2 * m * m_shift
        raw.md[block] -= m * d_shift + d * m_shift
        raw.dd[block] -= 2 * d * d_shift
    return raw


def _moments_of_sums(
    sums: Iterator[tuple[Integers, Floats]], sizes: Integers, weights: Floats, size: int
) -> Moments:
    n_rows = sizes.sum()
    squares, mixed, diagonals, plain, weighted = np.zeros((5, size, size))
    with stage("Measuring each row's influence", len(sizes)) as advance:
        for which, matrices in sums:
            weight = weights[which] / n_rows
            halves = np.einsum("kii->ki", matrices) / 2
            flat = matrices.reshape(len(which), -1)
            plain += matrices.sum(axis=0) / n_rows
            weighted += (weight * sizes[which] @ flat).reshape(size, size)
            squares += (weight @ flat**2).reshape(size, size)
            mixed += ((halves.T * weight)[:, None, :] @ matrices.transpose(1, 0, 2))[:, 0]
            diagonals += (halves.T * weight) @ halves
            advance(len(which))

    def across(matrix: Floats, scale: float) -> Floats:
        return to_pairs(matrix.diagonal()[:, None] + matrix.diagonal()) * scale

    raw = Moments(
        to_pairs(squares), to_pairs(mixed + mixed.T), across(diagonals, 1) + 2 * to_pairs(diagonals)
    )
    centre, shift = ((to_pairs(matrix), across(matrix, 0.5)) for matrix in (plain, weighted))
    return _centred(raw, centre, shift, weights @ sizes**2 / n_rows)


def _cluster_sums(
    influence: Influence, controls: Controls, clusters: Integers
) -> Iterator[tuple[Integers, Floats]]:
    """Batches of equally large clusters, and the projected contribution of each."""
    sizes, order = np.bincount(clusters), np.argsort(clusters, kind="stable")
    starts, weights, size = np.cumsum(sizes) - sizes, controls.projection, len(controls.lost_df)
    factors = influence.factors()
    residuals = None if factors is None else factors @ weights
    for members in np.unique(sizes):
        alike = np.flatnonzero(sizes == members)
        for batch in row_blocks(len(alike), members * size * size):
            rows = order[starts[alike[batch], None] + np.arange(members)]
            if residuals is not None:
                yield alike[batch], residuals[rows].transpose(0, 2, 1) @ residuals[rows]
                continue
            parts = (
                influence.contributions(rows[:, part].ravel()).reshape(len(rows), -1, size, size)
                for part in blocks(members, len(rows) * size * size)
            )
            total = next(parts)[:, 0] if members == 1 else sum(part.sum(axis=1) for part in parts)
            yield alike[batch], weights.T @ total @ weights
