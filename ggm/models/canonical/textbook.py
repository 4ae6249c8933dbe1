"""The F approximations to Wilks' lambda, Pillai's trace and the Hotelling-Lawley trace.

They hold for independent Gaussian rows. `n_free` is the number of rows less the controls.
"""

import numpy as np
from scipy import special

from ggm.core.arrays import Floats


def wilks_tests(correlations: Floats, n_x: int, n_y: int, n_free: float) -> dict[str, Floats]:
    """Rao's F test that each correlation and all later ones are zero."""
    log_lambda = np.cumsum(np.log1p(-(correlations[::-1] ** 2)))[::-1]
    earlier = np.arange(len(correlations), dtype=float)
    p, q = n_x - earlier, n_y - earlier
    df1 = p * q
    power = np.sqrt(np.divide(df1**2 - 4, p**2 + q**2 - 5, out=np.ones_like(p), where=df1 > 2))
    df2 = (n_free - 1.5 - (n_x + n_y) / 2) * power - df1 / 2 + 1
    return _f_test(np.exp(log_lambda), np.expm1(-log_lambda / power), df1, df2)


def overall_tests(correlations: Floats, n_x: int, n_y: int, n_free: float) -> dict[str, Floats]:
    """Wilks', Pillai's and the Hotelling-Lawley test that all correlations are zero."""
    squares, size = correlations**2, len(correlations)
    pillai, hotelling = squares.sum(), np.sum(squares / (1 - squares))
    spare = n_free - n_x - n_y - 2
    traces = _f_test(
        np.array([pillai, hotelling]),
        np.array([pillai / (size - pillai), hotelling / size]),
        np.full(2, float(n_x * n_y)),
        np.array([size * (spare + size + 1), size * spare + 2]),
    )
    wilks = wilks_tests(correlations, n_x, n_y, n_free)
    return {name: np.append(wilks[name][0], traces[name]) for name in wilks}


def _f_test(statistic: Floats, ratio: Floats, df1: Floats, df2: Floats) -> dict[str, Floats]:
    f_value = np.where(df2 > 0, ratio * df2 / df1, np.nan)
    p_value = special.fdtrc(df1, df2, f_value)
    return {"statistic": statistic, "F": f_value, "df1": df1, "df2": df2, "p_value": p_value}
