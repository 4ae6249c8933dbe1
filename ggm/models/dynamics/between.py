"""The network between subjects, given how long their series remember a shock."""

from dataclasses import replace

import numpy as np

from ggm.core.notes import Note
from ggm.data.table import Table
from ggm.estimate.adjustment import subject_means
from ggm.estimate.correlation.base import incomplete_rows
from ggm.estimate.steps import Rows
from ggm.models.base import Fit
from ggm.models.between import fit_between
from ggm.models.dynamics.design import node_values, scored
from ggm.models.dynamics.model import TEMPORAL, DynamicsModel
from ggm.models.dynamics.pairs import centred, subjects_of
from ggm.models.dynamics.slopes import memory

# What the halves of a series share may move a pair by this many standard errors, and at the very
# most by the second number. Set by the calibration study "dynamics".
_HARMLESS, _BEARABLE = 0.5, 1.0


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
    table = replace(table, values=values, ordinal=np.zeros_like(table.ordinal), time=None)
    gap = _gap(table, min(memory(temporal.pairs.to_matrix(temporal.estimate)), 0.99))
    if gap is None:
        return Note("no_between/short")
    # A half of very few occasions is easily left with no value, and then shows no error.
    complete = ~incomplete_rows(values)
    if gap and 0.4 < complete.mean() < 1:
        table = table.take(complete)
    subjects = subjects_of(table)
    sizes = np.bincount(subjects)
    place = np.arange(len(subjects)) - (sizes.cumsum() - sizes)[subjects]
    half = np.maximum((sizes - gap) // 2, 1)[subjects]
    kept = (sizes[subjects] > 1) & ((place < half) | (place >= sizes[subjects] - half) | (gap == 0))
    settings = replace(model.settings, correlation="pearson", missing="auto", method="auto")
    return fit_between(table if kept.all() else table.take(kept), settings)


def _gap(table: Table, kept: float) -> int | None:
    """How many occasions to leave out between the halves, if any number will do, where each step
    has `kept` so much of a shock."""
    values, subjects = node_values(table), subjects_of(table)
    means, length = subject_means(values, subjects), np.median(np.bincount(subjects))
    deviations = centred(values, subjects)
    within = np.einsum("ij,ij->j", deviations, deviations) / np.sum(~np.isnan(values), axis=0)
    ratio = np.median(within / np.maximum(np.nanvar(means, axis=0), 1e-300))
    gaps = np.arange(max(int(length) - 1, 1))
    half = np.maximum((length - gaps) // 2, 1)
    shared = kept ** (gaps + 1) * ((1 - kept**half) / (1 - kept) / half) ** 2
    bias = ratio * shared * np.sqrt(len(means))
    return int(np.argmax(bias <= max(_HARMLESS, bias.min()))) if bias.min() < _BEARABLE else None
