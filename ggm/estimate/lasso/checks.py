"""Whether a user's array is a covariance matrix."""

import numpy as np
from numpy.typing import ArrayLike

from ggm.core.arrays import Floats
from ggm.core.compiled import kernel, kernel_input
from ggm.core.errors import InputError
from ggm.estimate.lasso.rows import mirror_image
from ggm.estimate.lasso.simd import WIDTH, if_above, largest, load, repeat

# What rounding may do to a correlation, in single and in double precision.
_ROUGH = 1e-6
_FINE = 1e-14
# Wide enough to use whole cache lines of the rows that a strip crosses (benchmarks.speed.lasso).
_STRIP = 64


def checked_covariance(matrix: ArrayLike) -> Floats:
    """`matrix` as a symmetric array for the kernels, or a refusal."""
    try:
        if np.iscomplexobj(matrix):
            raise TypeError
        sample = kernel_input(matrix)
    except (TypeError, ValueError):
        raise InputError("The matrix must hold real numbers only. Leave out labels.") from None
    if sample.ndim != 2 or len(sample) != sample.shape[1] or not sample.size:
        raise InputError(
            f"The lasso needs a square covariance or correlation matrix, not shape {sample.shape}. "
            "For rows of data, use ggm.fit_network(data, method='glasso')."
        )
    variances = sample.diagonal()
    if not (variances > 0).all():
        index = np.argmin(variances > 0)
        raise InputError(f"Variable {index} has variance {variances[index]}. Leave it out.")
    scale = np.sqrt(variances)
    if len(sample) >= WIDTH and _is_flawless(sample, scale):
        return sample
    return _symmetrised(sample, np.outer(scale, scale))


def _symmetrised(sample: Floats, limits: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        sound = (abs(sample - sample.T) <= _ROUGH * limits) & (abs(sample) <= (1 + _ROUGH) * limits)
    if not sound.all():
        row, column = np.argwhere(~sound)[0]
        raise InputError(
            f"Entries ({row}, {column}) and ({column}, {row}) are {sample[row, column]} and "
            f"{sample[column, row]}. A covariance matrix is finite and symmetric, and implies no "
            "correlation beyond ±1. Check how it was computed."
        )
    return kernel_input((sample + sample.T) / 2)


@kernel
def _is_flawless(sample: Floats, scale: Floats) -> bool:
    """The usual case, in one pass: nothing to refuse and nothing to symmetrise."""
    size, last = len(sample), len(sample) - WIDTH
    flaws, flaw = repeat(0.0), repeat(1.0)
    for first in range(0, size, _STRIP):
        for down in range(first, size, WIDTH):
            for across in range(first, min(first + _STRIP, size), WIDTH):
                row, column = min(down, last), min(across, last)
                images = mirror_image(sample, row, column)
                for lane in range(WIDTH):
                    entries = load(sample, (row + lane) * size + column)
                    limits = load(scale, column) * repeat(scale[(row + lane)])
                    gaps = abs(entries - images[lane])
                    flaws = if_above(limits * repeat(_FINE), gaps, flaws, flaw)
                    flaws = if_above(limits * repeat(1 + _ROUGH), abs(entries), flaws, flaw)
    return largest(flaws) == 0
