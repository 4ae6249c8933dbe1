"""A solver's memory, in the precision that its work needs."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.compiled import Indices
from ggm.estimate.lasso.blocks import lay_out
from ggm.estimate.lasso.ordering import Ordering
from ggm.estimate.lasso.sparse import Sparse, assemble
from ggm.estimate.lasso.state import Estimate, PathState, Regression, padded

# From this many variables a kernel can run long enough for Ctrl-C to matter.
_SLOW_SIZE = 300


class Workspace:
    """What the kernels work on, starting from the empty graph.

    Long rows are swept twice as fast in `single` precision. That applies to S and W alone: the
    regressions, K and its certificate are always double.
    """

    def __init__(self, original: Floats, order: Indices, path: PathState, single: bool) -> None:
        size, dtype = len(order), np.float32 if single else np.float64
        room, sample, covariance, *regressions = padded(size, float, dtype, dtype, np.uint32, float)
        self.regression, self._path = Regression.room_for(size, room), path
        self.precision, self._ordering = Sparse.room_for(size), Ordering.room_for(size)
        rows = sample, covariance, self.regression.column.view(dtype)
        by_variable = np.zeros(size, np.uint32), original.diagonal()[order], np.zeros(size)
        self.estimate = Estimate._make([original, order, *rows, *regressions, *by_variable])
        lay_out(self.estimate)

    @property
    def single(self) -> bool:
        return self.estimate.covariance.dtype == np.float32

    def refine(self) -> None:
        """Go on in double precision."""
        size, coarse = len(self.estimate.order), self.estimate.covariance
        sample, fine = padded(size, np.float64, np.float64)
        column = self.regression.column
        self.estimate = self.estimate._replace(sample=sample, covariance=fine, column=column)
        lay_out(self.estimate)
        fine[:size, :size] = coarse[:size, :size]
        np.fill_diagonal(fine, sample.diagonal())
        self._path.too_coarse[0] = False

    def assemble(self) -> int:
        """Bring `precision` up to date, and return the expected number of edges."""
        return int(assemble(self.estimate, self.regression.room, self.precision))

    def run(self, compiled: Callable[..., Any], *arguments: Any) -> Any:
        """Python sees Ctrl-C only outside a kernel, so a long one runs in another thread."""
        state = self.estimate, self.regression, self._path, self.precision, self._ordering
        arguments = (*state, *arguments)
        if len(self.estimate.order) < _SLOW_SIZE:
            return compiled(*arguments)
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(compiled, *arguments).result()
            except KeyboardInterrupt:
                self._path.interrupted[0] = True
                raise
