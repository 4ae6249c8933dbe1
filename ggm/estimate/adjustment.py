"""The steps that make rows plain: subjects' means, a trend and serial dependence are taken out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.polynomial import legendre
from scipy import sparse

from ggm.core.arrays import Floats, Integers
from ggm.data.table import Table
from ggm.estimate.steps import Rows, Step

MOST_LAGS = 2


@dataclass(frozen=True)
class Adjustment:
    """What the first fit found in the rows' arrangement. Resampling holds it fixed.

    `trend` is the degree of a polynomial in time. `filters[k]` has the slopes on the k previous
    rows, and last the share of the standard deviation that they leave; none means no filter.
    """

    trend: int = 0
    filters: tuple[tuple[float, ...], ...] = ()

    def steps(self, table: Table) -> Iterator[Step]:
        if self.trend:
            yield partial(_with_trend, trend_basis(times_of(table), self.trend))
        if table.subject:
            yield partial(_within, table.subject.clusters())
        if self.filters:
            yield partial(_filtered, self.filters, depths(table))


def times_of(table: Table) -> Floats:
    """The table's time, or else each row's place in its subject's series."""
    if table.time:
        return table.time.values
    places = np.arange(table.n_rows, dtype=float)
    if not table.subject:
        return places
    starts = np.diff(table.subject.clusters(), prepend=-1) != 0
    return places - np.maximum.accumulate(places * starts)


def trend_basis(times: Floats, degree: int) -> Floats:
    """Polynomials of degree 1 and up, with mean 0 and orthonormal over the rows."""
    scaled = np.interp(times, [times.min(), times.max()], [-1.0, 1.0])
    return np.linalg.qr(legendre.legvander(scaled, degree))[0][:, 1:]


def _with_trend(basis: Floats, rows: Rows) -> Rows:
    return replace(rows, controls=np.column_stack([rows.design, basis]))


def subject_means(values: Floats, subjects: Integers, weights: Floats | None = None) -> Floats:
    """(subjects, columns), over each subject's observed cells; NaN where it has none."""
    weights = np.ones(len(values)) if weights is None else weights
    members = sparse.csr_array((weights, (subjects, np.arange(len(subjects)))))
    sums, totals = members @ values, members.sum(axis=1)[:, None]
    if np.isnan(sums).any():
        sums, totals = members @ np.nan_to_num(values), members @ (1.0 * ~np.isnan(values))
    return sums / np.where(totals > 0, totals, np.nan)


def _within(subjects: Integers, rows: Rows) -> Rows:
    def centred(values: Floats) -> Floats:
        within = values - subject_means(values, subjects, rows.weights)[subjects]
        # Rounding error must not pass for variation in a column that is constant within subjects.
        within[np.abs(within) < 1e-12 * np.abs(values)] = 0.0
        return within

    return replace(rows.map(centred), lost_df=rows.lost_df + int(subjects.max()))


def depths(table: Table) -> Integers:
    """How many rows directly precede each one, up to `MOST_LAGS`, with no break or new subject."""
    n_rows = int(table.n_rows)
    starts = np.zeros(n_rows, dtype=bool) if table.breaks is None else table.breaks.copy()
    if table.subject:
        starts[1:] |= np.diff(table.subject.clusters()) != 0
    place = np.arange(n_rows)
    return np.minimum(place - np.maximum.accumulate(place * starts), MOST_LAGS)


def fit_filters(scores: Floats, table: Table) -> tuple[tuple[float, ...], ...]:
    """One autoregression for all columns, which leaves their partial correlations as they are."""
    depth, of_means = depths(table), 0.0
    filters: list[tuple[float, ...]] = [(1.0,)]
    for order in range(1, MOST_LAGS + 1):
        rows = np.flatnonzero(depth >= order)
        lagged = [scores[rows - lag].ravel() for lag in range(order + 1)]
        complete = ~np.isnan(sum(lagged))
        products = np.array([[a[complete] @ b[complete] for a in lagged] for b in lagged])
        if order == 1 and table.subject:
            length = table.n_rows / (table.subject.clusters().max() + 1)
            of_means = _taken_by_means(products[0, 1] / max(products[1, 1], 1e-300), length)
        products += products[-1, -1] * of_means / (1 - of_means)
        slopes = np.linalg.lstsq(products[1:, 1:], products[0, 1:])[0]
        # A further lag costs the cells that follow a blank, so it has to be worth having.
        if order > 1 and abs(slopes[-1]) < max(0.1, 3 / np.sqrt(max(complete.sum(), 1))):
            break
        left = 1 - slopes @ products[0, 1:] / products[0, 0]
        filters.append((*slopes.tolist(), float(np.sqrt(max(left, 1e-6)))))
    return tuple(filters)


def _taken_by_means(seen: float, length: float) -> float:
    """The share of an autoregression's variance that goes with the mean of a series of this
    `length`, which lowers its autocorrelation to the one `seen` (Nickell 1981)."""
    share, lags = 0.0, np.arange(1, min(int(length), 500))
    for _ in range(8):
        true = np.clip(seen + share * (1 - seen), -1.0, 0.98)
        share = float(1 + 2 * (1 - lags / length) @ true**lags) / length
    return share


def _filtered(filters: tuple[tuple[float, ...], ...], depth: Integers, rows: Rows) -> Rows:
    """A row with a shorter past gets a shorter filter (Prais and Winsten 1954), so none is lost.

    A cell whose past is blank becomes blank: left as it is, it would not match its neighbours.
    """
    depth = np.minimum(depth, len(filters) - 1)

    def innovations(values: Floats) -> Floats:
        centred, new = values - np.nanmean(values, axis=0), np.empty_like(values)
        for order, (*slopes, left) in enumerate(filters):
            at = np.flatnonzero(depth == order)
            past = sum(slope * centred[at - lag] for lag, slope in enumerate(slopes, start=1))
            new[at] = (centred[at] - past) / left
        return new

    *slopes, left = filters[-1]
    return replace(rows.map(innovations), noise_gain=(1 + np.dot(slopes, slopes)) / left**2)
