"""Correlations in rows that played no part in the fit."""


import numpy as np

from ggm.arrays import Floats
from ggm.canonical.model import Model


def cross_validate(model: Model) -> Floats:
    if not model.has_rows:
        return np.full(model.n_components, np.nan)
    blocks = model.blocks
    scores = blocks.correlation.scores
    folds = np.random.default_rng(model.settings.seed).permutation(len(scores)) % 10
    u, v = np.empty((2, len(scores), model.n_components))
    for fold in range(10):
        sample = blocks.sample_of(np.flatnonzero(folds != fold))
        weights = model.method.solve_fold(sample, model.penalties[:1], model.n_components)[0]
        wide = blocks.on_all_variables(sample, weights)
        u[folds == fold], v[folds == fold] = (
            scores[folds == fold] @ wide.x,
            scores[folds == fold] @ wide.y,
        )
    return (u * v).sum(axis=0) / np.sqrt((u * u).sum(axis=0) * (v * v).sum(axis=0))
