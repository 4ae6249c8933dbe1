"""The decorators and integer types for numba kernels.

Machine code is kept beside the source or, for a read-only install, in the user's cache folder.
numba renews it when a kernel's own file changes, but not when a file that it calls into does. So
the code is filed under a digest of all the package's files that define compiled functions.
"""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba import extending
from numba.core import cgutils, event
from numpy.typing import ArrayLike, NDArray

from ggm.arrays import Floats

# Unsigned, so that compiled loops need not check for indices that count from the end.
Indices = NDArray[np.uint32]
# A kernel's cast to a plain integer. Applied to a constant, it also spares a second compilation.
signed: Callable[[Any], int] = cast(Any, np.intp)

_KERNELS: set[Any] = set()
# numba's type hints leave out most of its options.
_njit: Any = numba.njit
# Callers leave out an intrinsic's first argument, which the hints do not know either.
intrinsic: Any = extending.intrinsic


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use and keep the machine code for later runs."""
    function.__qualname__ += f"_{_source_digest():08x}"
    compiled = _njit(nogil=True, no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # where no folder can be written to, each run compiles
        compiled.enable_caching()
    _KERNELS.add(compiled)
    return compiled


@cache
def _source_digest() -> int:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return zlib.crc32(b"".join(source for source in sources if b"ggm.compiled" in source))


def inner_loop(function: Callable[..., Any]) -> Any:
    """A step that only kernels call. It allocates nothing, and its sums may be reordered.

    Without reference counting, a call on short arrays costs no more than its arithmetic.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return _njit(fastmath=True, error_model="numpy", forceinline=True, **options)(function)


@inner_loop
def span(start: int, stop: int) -> range:
    """A range of unsigned indices."""
    return range(np.uintp(start), np.uintp(stop))


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest bit that is set."""
    return word(word), lambda context, builder, _, values: builder.cttz(*values, cgutils.true_bit)


def kernel_input(array: ArrayLike) -> Floats:
    """`array` as a kernel should get it: another type, layout or flag would compile it again."""
    numbers = np.asarray(array, np.float64, order="C")
    return numbers if numbers.flags.behaved else numbers.copy()


class _Watch(event.Listener):
    """Notices the first kernel to be compiled. Loading one from the cache is no such event."""

    def __init__(self) -> None:
        self.has_compiled = False

    def on_start(self, started: event.Event) -> None:
        if not self.has_compiled and started.data["dispatcher"] in _KERNELS:
            self.has_compiled = True
            logging.getLogger("ggm").warning("Compiling numerical code for its first use...")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Watch())
