"""The network between subjects: that of their means, less the noise that a mean of few rows has."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ggm.core.arrays import Flags, Floats, Integers, to_pairs
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import Phrase
from ggm.data.means import cluster_totals
from ggm.data.table import Table
from ggm.estimate.adjustment import Adjustment, subject_means
from ggm.estimate.correlation.base import (
    Correlation,
    Influence,
    Products,
    incomplete_rows,
    scores_of,
)
from ggm.inference.dependence import Dependence
from ggm.models.base import Fit, Model
from ggm.models.gaussian import gaussian_network
from ggm.models.kinds import suited_plain
from ggm.models.rows import Plain, make_plain

BETWEEN = "between"
_FEWEST_SUBJECTS = 10
_SHORTEST_STRETCH = 16
# Noise may move a pair by this many standard errors before it is taken out. Set by the calibration
# cells "between".
_HARMLESS_BIAS = 0.6
# Standard errors by which the means of a covariate must vary more than their noise does.
_CLEARLY = 3.0


@dataclass(frozen=True, eq=False)
class _LessNoise(Influence):
    """Each subject's products of means, less those of an estimate of their errors."""

    means: Floats
    errors: Floats

    def contributions(self, rows: Integers) -> Floats:
        return Products(self.means).contributions(rows) - Products(self.errors).contributions(rows)


@dataclass(frozen=True, eq=False)
class BetweenModel(Model):
    """With `less_noise`, means are read through the covariance of one half of the rows with the
    other."""

    subject: str = ""
    less_noise: bool | None = None

    @property
    def dependence(self) -> Dependence:
        return Dependence(cluster=self.subject)

    def fit(self, table: Table) -> Fit:
        means, errors = _means(table)
        settings, less_noise = self.settings, self.less_noise
        if less_noise is None:
            less_noise = _bias(means, errors) > _HARMLESS_BIAS
        adjustment = Adjustment() if self.plan else None
        if less_noise:
            complete = ~incomplete_rows(means.rows("Repeated measures"))
            means, errors = means.take(complete), errors[complete]
        plain = suited_plain(means, settings, adjustment)
        if less_noise:
            # An error can be carried through a change of margins, but not through weights on rows.
            kind = "pearson" if plain.settings.correlation == "pearson" or means.weights else "npn"
            if kind != plain.settings.correlation:
                plain = make_plain(means, replace(settings, correlation=kind), adjustment)
            plain = replace(plain, correlation=_without_noise(plain, errors))
        network, plan = gaussian_network(plain, self.plan)
        done = Phrase(
            "done/between_less_noise" if less_noise else "done/between", subject=self.subject
        )
        model = replace(self, settings=network.settings, plan=plan, less_noise=less_noise)
        network = replace(network, steps=(done, *network.steps))
        return Fit(model, table, {BETWEEN: network}, plain.correlation.scores)


def fit_between(table: Table, requested: Settings) -> Fit | Note:
    """The fit, or a note on why there is none."""
    assert table.subject is not None
    if (n_subjects := table.subject.clusters().max() + 1) < _FEWEST_SUBJECTS:
        return Note("no_between/few", subjects=n_subjects, least=_FEWEST_SUBJECTS)
    settings = replace(requested, subject="none", time="none", cluster=None, ordinal=None)
    if settings.correlation in ("polychoric", "items", "latent"):
        settings = replace(settings, correlation="pearson")  # means have no levels
    try:
        return BetweenModel(settings, subject=table.subject.name).fit(_without_idle(table))
    except InputError as refusal:
        return Note("no_between/refused", cause=refusal.args[0])


def _without_idle(table: Table) -> Table:
    """Less the covariates in which subjects differ only by noise, as they do in the weather."""
    if not table.given:
        return table
    means, errors = _means(table)
    total, noise = np.nanvar(means.rows("A mean"), axis=0), np.mean(errors**2, axis=0)
    differs = total > noise * (1 + _CLEARLY * np.sqrt(4 / len(errors)))
    return table.without(
        [name for name in np.array(means.variables)[~differs] if name in table.given]
    )


def _means(table: Table) -> tuple[Table, Floats]:
    """One row for each subject, and an error of each mean: the gap between its halves, scaled.

    A category that changes within subjects has no mean, and is left out.
    """
    assert table.subject is not None
    subjects, values = table.subject.clusters(), table.rows("Repeated measures")
    order, sizes = np.argsort(subjects, kind="stable"), np.bincount(subjects)
    place = np.empty(len(subjects))
    place[order] = np.arange(len(subjects)) - np.repeat(sizes.cumsum() - sizes, sizes)
    # A long series is dealt in stretches, as ABBA ABBA, so that its own slow drift is no error.
    stretches = np.where(
        sizes < 4 * _SHORTEST_STRETCH, 2, np.where(sizes < 8 * _SHORTEST_STRETCH, 4, 8)
    )
    late = np.isin(place * stretches[subjects] // sizes[subjects] % 4, (1, 2))[:, None]
    means = subject_means(values, subjects)
    errors = _errors(values, subjects, late)
    fixed = np.nanmax(np.abs(values - means[subjects]), axis=0) <= 1e-9
    spread = np.nanmax(means, axis=0) - np.nanmin(means, axis=0)
    unusable = [
        name
        for name, is_fixed, varies in zip(table.variables, fixed, spread > 1e-12, strict=True)
        if not varies or (len(table.categories.get(name, ())) > 2 and not is_fixed)
    ]
    first = order[sizes.cumsum() - sizes]
    keys: dict[str, Any] = dict.fromkeys(("subject", "time", "cluster", "breaks"))
    rounded = np.where(
        fixed, np.where(np.isnan(values[first]), means.round(9), values[first]), means
    )
    one_each = replace(
        table.take(first),
        values=rounded,
        ordinal=table.ordinal & fixed,
        categories={
            name: levels
            for name, levels in table.categories.items()
            if name in np.array(table.variables)[fixed]
        },
        possible_clusters=(),
        **keys,
    ).without(unusable)
    return one_each, (errors * ~fixed)[:, table.positions(one_each.variables)]


def _errors(values: Floats, subjects: Integers, late: Flags) -> Floats:
    """A half with no value shows no error, so the other subjects' errors are enlarged for it."""
    halves = [np.where(side, values, np.nan) for side in (~late, late)]
    first, second = (cluster_totals(1.0 * ~np.isnan(half), subjects) for half in halves)
    gaps = np.nan_to_num(np.subtract(*(subject_means(half, subjects) for half in halves)))
    noise = (first + second > 0) / np.maximum(first + second, 1)
    shown = np.sum(noise * (first * second > 0), axis=0)
    return gaps * noise * np.sqrt(first * second * noise.sum(axis=0) / np.maximum(shown, 1e-300))


def _bias(means: Table, errors: Floats) -> float:
    """By how many standard errors the noise moves a partial correlation at most, to first order."""
    values = means.rows("Repeated measures")
    values = np.nan_to_num(values - np.nanmean(values, axis=0))
    products = values.T @ values
    # The ridge matters only where the subjects are too few to invert their covariance.
    precision = np.linalg.inv(
        products + np.diag(products.diagonal()) * len(products) / len(values) / 10
    )
    residuals = errors @ (precision / np.sqrt(precision.diagonal()))
    return float(np.abs(to_pairs(residuals.T @ residuals)).max(initial=0) * np.sqrt(len(values)))


def _without_noise(plain: Plain, of_variables: Floats) -> Correlation:
    correlation, means = plain.correlation, plain.table.rows("Repeated measures")
    scores, weights = scores_of(correlation), correlation.table.relative_weights
    errors = np.zeros_like(scores)
    for at in np.flatnonzero(of_variables.any(axis=0)):
        column, error = (
            correlation.table.variables.index(plain.table.variables[at]),
            of_variables[:, at],
        )
        if plain.settings.correlation == "pearson":
            errors[:, column] = (
                error / correlation.scale[column] * np.sqrt(len(means) / (len(means) - 1))
            )
        else:
            margin = np.sort(means[:, at]), np.sort(scores[:, column])
            above, below = (np.interp(means[:, at] + step, *margin) for step in (error, -error))
            errors[:, column] = (above - below) / 2
    errors *= 1.0 if weights is None else np.sqrt(weights)[:, None]
    matrix = correlation.matrix - errors.T @ errors / len(errors)
    if np.linalg.eigvalsh(matrix)[0] < 1 / len(errors):
        noisiest = correlation.table.variables[int(np.argmin(matrix.diagonal()))]
        raise InputError(
            "the subjects' means differ too little, beside the noise in them, to show how they are "
            f"related. They differ least in '{noisiest}'."
        )
    spread = np.sqrt(matrix.diagonal())
    return replace(
        correlation,
        matrix=matrix / np.outer(spread, spread),
        scale=correlation.scale * spread,
        scores=scores / spread,
        influence=_LessNoise(scores / spread, errors / spread),
        departures=(*correlation.departures, Phrase("of/noise")),
    )
