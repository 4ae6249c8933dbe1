"""The correlation of the normal variables behind two ordinal items (Olsson 1979, two-step)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, Integers, blocks
from ggm.estimate.correlation.latent import Items, density, maximise

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(24)
_SMALLEST_PROBABILITY = 1e-13


@dataclass(frozen=True, eq=False)
class Polychorics:
    """One entry per pair of items, in the order of `numpy.triu_indices(items, 1)`.

    `influence[pair, a, b]` is how a row with the codes a and b moves the pair's correlation.
    `padded` marks the 2 x 2 tables whose empty cell was given half a row.
    """

    correlations: Floats
    influence: Floats
    padded: np.ndarray


def fit_polychorics(items: Items, start: Floats) -> Polychorics:
    """Estimate every pair from its own rows, starting at the matrix `start`."""
    first, second = np.triu_indices(len(items.bounds), 1)
    counts = _cross_tables(items, first, second)
    totals = counts.sum(axis=(1, 2), keepdims=True)
    padded = _pad_empty_cells(counts, items, first, second)
    shares = counts / totals
    correlations = np.empty(len(first))
    influence = np.zeros((len(first), items.n_levels + 1, items.n_levels + 1))
    for block in blocks(len(first), len(_NODES) * items.n_levels**2, 2**18):
        tables = _Tables(shares[block], items.bounds[first[block]], items.bounds[second[block]])
        found = maximise(tables.derivatives, start[first[block], second[block]])
        scores, information, by_first, by_second = tables.sensitivities(found)
        moves = influence[block]
        moves[:, :-1, :-1] = scores * len(items.codes) / totals[block]
        moves -= items.bound_influence[first[block]] @ by_first[:, :, None]
        moves -= (items.bound_influence[second[block]] @ by_second[:, :, None]).transpose(0, 2, 1)
        moves /= information[:, None, None]
        correlations[block] = found
    return Polychorics(correlations, influence, padded)


@dataclass(frozen=True, eq=False)
class _Tables:
    """Two-way tables of shares, with the bounds of their rows and of their columns."""

    shares: Floats
    row_bounds: Floats
    column_bounds: Floats

    def derivatives(self, correlation: Floats, which: Integers) -> tuple[Floats, Floats]:
        _, score, curvature = self._cells(correlation, which)
        shares = self.shares[which]
        return np.sum(shares * score, axis=(1, 2)), np.sum(shares * curvature, axis=(1, 2))

    def sensitivities(self, correlation: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Each cell's score, the information, and the cross-information with each bound."""
        probability, score, curvature = self._cells(correlation, np.arange(len(correlation)))
        observed = np.sum(self.shares * curvature, axis=(1, 2))
        expected = np.sum(probability * score**2, axis=(1, 2))
        # At the edge of the range the likelihood is flat, and its curvature says nothing.
        information = np.maximum(np.where(observed > 0, observed, expected), 1e-6)
        by_rows = _cross_information(correlation, self.row_bounds, self.column_bounds, score)
        by_columns = _cross_information(
            correlation, self.column_bounds, self.row_bounds, score.transpose(0, 2, 1)
        )
        return score, information, by_rows, by_columns

    def _cells(self, correlation: Floats, which: Integers) -> tuple[Floats, Floats, Floats]:
        """Each cell's probability, and the slope and minus the curvature of its logarithm."""
        r = correlation[:, None, None]
        h, k = self.row_bounds[which, :, None], self.column_bounds[which, None, :]
        rest = 1 - r**2
        distance = (h**2 - 2 * r * h * k + k**2) / rest
        slope = np.exp(-distance / 2) / (2 * np.pi * np.sqrt(rest))
        bend = slope * (r + h * k - r * distance) / rest
        probability = np.maximum(_rectangles(_corner_probability(r, h, k)), _SMALLEST_PROBABILITY)
        score = _rectangles(slope) / probability
        # An occupied cell that has become impossible must still push the correlation back.
        lost = (probability == _SMALLEST_PROBABILITY) & (self.shares[which] > 0)
        score = np.where(lost, -1e6 * np.sign(r), score)
        return probability, score, np.where(lost, 0.0, score**2 - _rectangles(bend) / probability)


def _corner_probability(r: Floats, h: Floats, k: Floats) -> Floats:
    """P(X ≤ h, Y ≤ k), by Gauss-Legendre quadrature of Sheppard's integral over asin r."""
    corners = special.ndtr(h) * special.ndtr(k)
    h, k = h[:, 1:-1, :, None], k[:, :, 1:-1, None]
    angle = np.arcsin(r)
    sine = np.sin(angle[..., None] * (_NODES + 1) / 2)
    integrand = np.exp((h * k * sine - (h**2 + k**2) / 2) / (1 - sine**2))
    corners[:, 1:-1, 1:-1] += integrand @ _WEIGHTS * angle / (4 * np.pi)
    return corners


def _rectangles(corners: Floats) -> Floats:
    return np.diff(np.diff(corners, axis=1), axis=2)


def _cross_information(correlation: Floats, own: Floats, other: Floats, score: Floats) -> Floats:
    """Moving a bound shifts probability between the two rows of cells that meet there."""
    r, h = correlation[:, None, None], own[:, 1:-1, None]
    along = np.diff(special.ndtr((other[:, None, :] - r * h) / np.sqrt(1 - r**2)), axis=2)
    inner = -np.sum(density(h) * along * np.diff(score, axis=1), axis=2)
    return np.pad(inner, ((0, 0), (1, 1)))


def _cross_tables(items: Items, first: Integers, second: Integers) -> Floats:
    n_items, n_levels = items.shares.shape
    counts = np.zeros((n_items * n_levels,) * 2)
    for block in blocks(len(items.codes), n_items * n_levels, 2**22):
        # Single precision counts exactly within a block.
        marks = (items.codes[block, :, None] == np.arange(n_levels)).astype(np.float32)
        marks = marks.reshape(len(marks), -1)
        counts += marks.T @ marks
    return counts.reshape(n_items, n_levels, n_items, n_levels)[first, :, second, :]


def _pad_empty_cells(counts: Floats, items: Items, first: Integers, second: Integers) -> np.ndarray:
    """Move half a row into the empty cell of a 2 x 2 table, keeping its margins (Brown and
    Benedetti 1977). Without that the estimate is ±1 whatever the other cells hold."""
    binary = (items.shares > 0).sum(axis=1) == 2
    empty = counts[:, :2, :2] == 0
    padded = binary[first] & binary[second] & (empty.sum(axis=(1, 2)) == 1)
    checker = np.array([[0.5, -0.5], [-0.5, 0.5]])
    direction = np.sign(np.sum(empty[padded] * checker, axis=(1, 2), keepdims=True))
    counts[padded, :2, :2] += direction * checker
    return padded
