"""Tiny analyses that between them use every compiled kernel, in every form."""

from collections.abc import Callable

import numpy as np

from ggm.api import fit_network
from ggm.estimate.lasso import graphical_lasso
from ggm.loops import interpreting_at_most
from ggm.progress import stage


def compile_everything() -> None:
    """Leave no machine code for a later run to make."""
    generator = np.random.default_rng(0)
    wide = generator.standard_normal((60, 120))
    wide[:, 1:] += wide[:, :-1]
    narrow = wide[:, :6]
    holed = np.where(np.eye(*narrow.shape), np.nan, narrow)
    analyses: list[Callable[[], object]] = [
        # The lasso starts in double precision on few variables, and in single on many.
        lambda: fit_network(narrow, method="glasso"),
        lambda: fit_network(wide, method="glasso"),
        lambda: fit_network(narrow, method="stepwise"),
        lambda: graphical_lasso(np.corrcoef(narrow, rowvar=False), 0.1),
        lambda: fit_network(holed, missing="em").contents(),
    ]
    with stage("Compiling the other methods", len(analyses)) as advance, interpreting_at_most(0):
        for analyse in analyses:
            analyse()
            advance(1)
