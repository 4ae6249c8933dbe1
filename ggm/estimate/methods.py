"""The table of precision estimators."""

from dataclasses import replace
from pkgutil import resolve_name

from ggm.core.settings import Settings
from ggm.estimate.correlation.base import Correlation
from ggm.estimate.precision import Precision

# Named, not imported, so that an inversion does not wait for numba to load.
ESTIMATORS = {
    "inverse": "ggm.estimate.precision:fit_inverse",
    "glasso": "ggm.estimate.glasso:fit_glasso",
    "shrinkage": "ggm.estimate.shrinkage:fit_shrinkage",
    "stepwise": "ggm.estimate.stepwise:fit_stepwise",
}
FEWEST_ROWS_FOR_SELECTION = 8
_NEGLIGIBLE_COST = 0.05


def rows_are_ample(correlation: Correlation) -> bool:
    """Whether controlling for every variable leaves at least a third of the rows' information."""
    return correlation.n_samples - correlation.lost_df >= 1.5 * len(correlation.matrix)


def shortage_of_rows(correlation: Correlation) -> float:
    """The share of the rows that controlling for every variable costs, beyond a negligible one."""
    n_free = max(correlation.n_samples - correlation.lost_df, 1)
    return (len(correlation.matrix) - 2) / n_free - _NEGLIGIBLE_COST


def resolve_method(correlation: Correlation, settings: Settings) -> Settings:
    """Replace `method="auto"` by the estimator that these data call for.

    Only an inversion that was asked for controls for everything, so the test is settled here too.
    """
    open_test = (settings.keep, settings.test) == (
        "tested",
        "auto",
    ) and settings.method != "inverse"
    selectable = correlation.n_samples >= FEWEST_ROWS_FOR_SELECTION
    if open_test and selectable and shortage_of_rows(correlation) > 0:
        settings = replace(settings, test="neighbours")
    if settings.method != "auto":
        return settings
    # Whoever sets a penalty or its rule, a solver or selection by zeros is asking for the lasso.
    lasso = ("penalty", "gamma", "solver", "keep")
    asked = any(getattr(settings, name) != getattr(Settings, name) for name in lasso)
    inverts = rows_are_ample(correlation) and not asked
    return replace(settings, method="inverse" if inverts else "glasso")


def estimate_precision(correlation: Correlation, settings: Settings) -> Precision:
    """The precision matrix that resolved `settings` ask for."""
    precision: Precision = resolve_name(ESTIMATORS[settings.method])(correlation, settings)
    return precision
