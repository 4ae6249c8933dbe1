"""Numeric loops that run as plain Python until compiling them pays.

Loading numba takes longer than a whole small analysis, but a large table or a bootstrap needs it.
Either way a loop does the same arithmetic in the same order, so the result is the same.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np

# Interpreting this many steps takes about a third as long as loading numba.
_most_interpreted_steps = ContextVar("most_interpreted_steps", default=600_000.0)
_steps_so_far: Counter[Callable[..., Any]] = Counter()


def run_loop(loop: Callable[..., Any], *arrays: np.ndarray, steps: float) -> Any:
    """`loop(*arrays)`, which takes about `steps` steps. It may only index its arguments."""
    _steps_so_far[loop] += int(steps)
    if _steps_so_far[loop] > _most_interpreted_steps.get():
        return _compiled(loop)(*arrays)
    # Python reads single numbers from a memoryview much faster than from an array.
    return loop(*(array.data for array in arrays))


@contextmanager
def interpreting_at_most(steps: float) -> Iterator[None]:
    """Inside this block, compile a loop once it has taken that many steps."""
    token = _most_interpreted_steps.set(steps)
    try:
        yield
    finally:
        _most_interpreted_steps.reset(token)


@cache
def _compiled(loop: Callable[..., Any]) -> Any:
    from ggm.core.compiled import compile_and_keep

    return compile_and_keep(loop)
