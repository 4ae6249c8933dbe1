"""How finely a column was written down."""

import numpy as np

from ggm.core.arrays import Floats

_DECIMAL_STEPS = 10.0 ** -np.arange(13)
_VALUES_SEEN = 100


def rounding_step(values: Floats) -> float:
    """The coarsest step, of decimals or of significant digits, that `values` are rounded to."""
    levels = np.unique(values[:: len(values) // _VALUES_SEEN + 1])
    levels = levels if len(levels) > 2 else np.unique(values)
    largest = np.abs(levels).max()
    single = largest < 1e30 and bool((levels.astype(np.float32) == levels).all())
    noise = np.abs(levels) * (1.2e-7 if single else 1e-15)

    def fit(steps: np.ndarray) -> np.ndarray:
        error = np.abs(np.rint(levels / steps) * steps - levels)
        return np.asarray((error <= np.minimum(noise + 1e-9 * steps, 0.01 * steps)).all(axis=1))

    if largest == 0:
        return 1.0
    decimals = _DECIMAL_STEPS[fit(_DECIMAL_STEPS[:, None])]
    if len(decimals) and decimals[0] == 1 and largest < 1e6:
        return 1.0
    leading = 10.0 ** np.floor(np.log10(np.abs(np.where(levels == 0, largest, levels))))
    digits = _DECIMAL_STEPS[2:9][fit(_DECIMAL_STEPS[2:9, None] * leading)]
    return float(max(*decimals[:1], *digits[:1] * leading.max(), 2 * noise.max(), 0))
