"""Tiny analyses that between them use every compiled kernel, in every form."""

import numpy as np

from ggm.api import fit_network
from ggm.estimate.lasso import graphical_lasso
from ggm.loops import interpreting_at_most


def compile_everything() -> None:
    """Leave no machine code for a later run to make."""
    generator = np.random.default_rng(0)
    wide = generator.standard_normal((60, 120))
    wide[:, 1:] += wide[:, :-1]
    narrow = wide[:, :6].copy()
    # The lasso starts in single precision on many variables, and in double on few.
    fit_network(wide, method="glasso")
    fit_network(narrow, method="glasso")
    fit_network(narrow, method="stepwise")
    graphical_lasso(np.corrcoef(narrow, rowvar=False), 0.1)
    np.fill_diagonal(narrow, np.nan)
    with interpreting_at_most(0):
        fit_network(narrow, missing="em").contents()
