"""Variances on few degrees of freedom, steadied by each other (Smyth 2004)."""

import numpy as np
from scipy import special

from ggm.core.arrays import Floats

# More degrees of freedom than this would gain next to nothing.
_AMPLE_DF = 90
_FEWEST_VARIANCES = 12
# A variance that is this unlikely to be so large borrows ever less.
_STANDS_OUT = 0.1


def moderated(variances: Floats, df: Floats) -> tuple[Floats, Floats]:
    """Each variance moved towards their mean, as far as they are alike, and its new `df`."""
    if len(variances) < _FEWEST_VARIANCES or variances.min() <= 0:
        return variances, df
    excess = np.log(variances).var(ddof=1) - special.polygamma(1, df / 2).mean()
    borrowed = np.clip(_AMPLE_DF - df, 0.0, 2 / max(excess, 1e-9))
    usual = variances.mean()
    borrowed *= np.minimum(special.chdtrc(df, df * variances / usual) / _STANDS_OUT, 1.0)
    return (borrowed * usual + df * variances) / (borrowed + df), df + borrowed
