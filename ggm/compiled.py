"""The decorator for numba kernels."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use and keep the machine code for later runs."""
    return numba.njit(cache=True, nogil=True)(function)
