"""The network between subjects, given how long their series remember a shock."""

from dataclasses import replace

import numpy as np

from ggm.core.arrays import Integers
from ggm.core.notes import Note
from ggm.data.table import Table
from ggm.estimate.adjustment import subject_means
from ggm.estimate.steps import Rows
from ggm.models.base import Fit
from ggm.models.between import fit_between
from ggm.models.dynamics.design import node_values, scored
from ggm.models.dynamics.model import TEMPORAL, DynamicsModel
from ggm.models.dynamics.pairs import centred, occasions, subjects_of
from ggm.models.dynamics.slopes import memory

# What the halves of a series share may move a pair by this many standard errors, and at the very
# most by the second number. Set by the calibration study "dynamics".
_HARMLESS, _BEARABLE = 0.5, 1.0
_WIDEST_GAP = 200


def between_subjects(fit: Fit) -> Fit | Note:
    """The means of the two halves of a series must have independent errors, so in a short series
    the occasions in the middle are left out."""
    model, temporal = fit.model, fit.networks[TEMPORAL]
    assert isinstance(model, DynamicsModel)
    assert model.design is not None
    table = scored(fit.table, model.settings.correlation)
    values, nodes = table.rows("A mean"), table.positions(table.nodes)
    if (smooth := model.design.smooth(table)).shape[1]:
        values = values.copy()
        values[:, nodes] = Rows(values[:, nodes], controls=smooth).residuals()
    table = replace(table, values=values, ordinal=np.zeros_like(table.ordinal))
    apart = _steps_to_mirror(table)
    gap = _gap(table, apart, min(memory(temporal.pairs.to_matrix(temporal.estimate)), 0.99))
    if gap is None:
        return Note("no_between/short")
    subjects = subjects_of(table)
    kept = apart > gap if gap else np.bincount(subjects)[subjects] > 1
    table = replace(table, time=None)
    settings = replace(model.settings, correlation="pearson", missing="auto", method="auto")
    return fit_between(table if kept.all() else table.take(kept), settings)


def _steps_to_mirror(table: Table) -> Integers:
    """How far each occasion is from the one that has its place counted from the series' end."""
    subjects, steps = subjects_of(table), occasions(table).steps
    sizes = np.bincount(subjects)
    mirror = (2 * sizes.cumsum() - sizes - 1)[subjects] - np.arange(len(subjects))
    return np.abs(steps[mirror] - steps)


def _gap(table: Table, apart: Integers, kept: float) -> int | None:
    """How many steps to leave out between the halves, if any number will do for half of the
    subjects, where each step has `kept` so much of a shock."""
    values, subjects = node_values(table), subjects_of(table)
    means, deviations = subject_means(values, subjects), centred(values, subjects)
    within = np.einsum("ij,ij->j", deviations, deviations) / np.sum(~np.isnan(values), axis=0)
    ratio = np.median(within / np.maximum(np.nanvar(means, axis=0), 1e-300))
    biases = list[float]()
    for gap in range(_WIDEST_GAP):
        half = np.bincount(subjects, apart > gap) / 2
        half = half[half > 0]
        if gap and 2 * len(half) < len(means):
            break
        shared = kept ** (gap + 1) * ((1 - kept**half) / (1 - kept) / half) ** 2
        biases.append(ratio * shared.sum() / np.sqrt(len(half)))
        if biases[-1] <= _HARMLESS:
            break
    return int(np.argmin(biases)) if min(biases) < _BEARABLE else None
