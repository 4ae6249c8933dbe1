"""Gaussian graphical-model networks with tested edges, CCA and an interactive report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ggm.core.errors import ConvergenceError, InputError
from ggm.version import VERSION as __version__

if TYPE_CHECKING:
    from ggm.analysis.api import (
        check,
        compare_networks,
        fit_cca,
        fit_dynamics,
        fit_network,
        partial_correlation,
        plan_study,
    )
    from ggm.estimate.lasso import graphical_lasso
    from ggm.estimator import GaussianGraphicalModel

__all__ = [
    "ConvergenceError",
    "GaussianGraphicalModel",
    "InputError",
    "__version__",
    "check",
    "compare_networks",
    "fit_cca",
    "fit_dynamics",
    "fit_network",
    "graphical_lasso",
    "partial_correlation",
    "plan_study",
]

_HOMES = {"GaussianGraphicalModel": "ggm.estimator", "graphical_lasso": "ggm.estimate.lasso"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `ggm --help` does not wait for numpy.
    if name not in __all__:
        raise AttributeError(f"module 'ggm' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "ggm.analysis.api")), name)


def __dir__() -> list[str]:
    return __all__
