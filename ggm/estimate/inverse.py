"""The precision matrix by Cholesky inversion."""

from ggm.arrays import Floats
from ggm.errors import InputError, count, name_list
from ggm.estimate.correlation.base import Correlation
from ggm.estimate.correlation.singular import cholesky_inverse, weakest_direction
from ggm.estimate.precision import Precision
from ggm.settings import Settings

# Below this share of variance left by the other variables, an inverse is mostly rounding error.
_SMALLEST_RESIDUAL_VARIANCE = 1e-11


def fit_inverse(correlation: Correlation, settings: Settings) -> Precision:
    """The maximum-likelihood estimate with no penalty."""
    n_samples, n_variables = correlation.n_samples, len(correlation.matrix)
    if n_samples <= n_variables:
        raise InputError(
            f"Inversion needs more rows than variables, and there are {count(n_samples, 'row')} "
            f"for {n_variables:,} variables. Use the lasso (--method glasso), or fewer columns."
        )
    matrix = invert(correlation.matrix, correlation.table.variables)
    return Precision(matrix=matrix, description="inverting the correlation matrix")


def invert(matrix: Floats, variables: tuple[str, ...]) -> Floats:
    """The inverse of a correlation matrix, or a refusal naming the variables that prevent it."""
    inverse = cholesky_inverse(matrix, _SMALLEST_RESIDUAL_VARIANCE)
    if inverse is not None:
        return inverse
    raise InputError(
        f"{name_list(weakest_direction(matrix, variables))} determine one another exactly in the "
        "rows used, so they have no partial correlations. Leave one out with --exclude, or if "
        "one row is enormous in all of them, correct it."
    )
