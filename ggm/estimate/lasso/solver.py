"""The native solver: one object that moves from penalty to penalty, each from the last."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any

import numpy as np

from ggm.arrays import Floats
from ggm.compiled import kernel, kernel_input
from ggm.errors import ConvergenceError
from ggm.estimate.lasso.blocks import linkage_order, reordered
from ggm.estimate.lasso.certificate import exact_violation, violation_bound
from ggm.estimate.lasso.descent import descend
from ggm.estimate.lasso.likelihood import assemble, log_determinant
from ggm.estimate.lasso.state import Course, Estimate, Indices, Regression, padded, signed

_ATTEMPTS = 8
# No sweep can promise to change less than this share of the largest variance.
_ROUNDING = 1e-15
# Below this share of the largest penalty, a singular matrix has to be approached in steps.
_TINY_PENALTY = 2e-3
# Small components are checked together, in blocks of about this many variables.
_SMALLEST_BLOCK = 48
# From this many variables a kernel can run long enough for Ctrl-C to matter.
_SLOW_SIZE = 300


def not_converged(penalty: float, tolerance: float) -> ConvergenceError:
    return ConvergenceError(
        f"The graphical lasso did not reach its tolerance of {tolerance:.3g} at penalty "
        f"{penalty:.3g}. That happens when variables almost determine one another, or the matrix "
        "is not positive semi-definite or has huge variances. Use a larger penalty or a "
        "correlation matrix, or leave out near-duplicates."
    )


class LassoSolver:
    """Solves the graphical lasso of one symmetric matrix with a positive diagonal."""

    def __init__(self, sample: Floats) -> None:
        sample = kernel_input(sample)
        self._order, links = linkage_order(sample)
        # Fresh memory costs as much as a sweep. One large piece comes in large pages, or is reused.
        room = padded(len(sample), count=4)
        self._estimate = Estimate.empty_graph(self._reordered(sample), len(sample), room[1:])
        self._course = Course.from_empty_graph(links)
        self._work = Regression.room_for(len(sample), room[0])
        self._scratch = np.empty_like(sample)
        self._in_place = np.arange(len(sample), dtype=np.uint32)
        self.largest_penalty = float(self._course.largest_penalty)

    def trace(
        self, penalties: Floats, accuracy: float, held_out: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The loss tr(SK) - log det K and the edge count at each penalty in turn.

        Each is solved to `accuracy` times the penalty. `held_out` takes the place of S in the loss.
        """
        other = self._estimate.sample if held_out is None else self._reordered(held_out)
        losses, edges = np.empty((2, len(penalties)))
        state = (self._estimate, self._work, self._course, self._in_place, self._scratch)
        done = self._run(_trace, *state, other, kernel_input(penalties), accuracy, losses, edges)
        if done < len(penalties):
            raise not_converged(penalties[done], accuracy * penalties[done])
        return losses, edges

    def solve(self, penalty: float, tolerance: float, aim: float = np.inf) -> float:
        """Reach a violation of at most `tolerance`, and return it. Sweeps go on down to `aim`."""
        step = min(_TINY_PENALTY * self.largest_penalty, self._course.penalties[0])
        while step > 2 * max(penalty, tolerance) and self._descend(step, 1e-3 * step, False):
            step /= 2
        change, afresh = min(aim, tolerance / self._amplification(penalty)), False
        for _ in range(_ATTEMPTS):
            change = max(change, _ROUNDING * self._estimate.sample.diagonal().max())
            settled = self._descend(penalty, change, afresh)
            violation = self._violation(penalty, tolerance) if settled else np.inf
            if violation <= tolerance:
                return violation
            if afresh and not settled:
                break
            afresh = violation == np.inf
            change *= 1e-4 if afresh else 0.15 * tolerance / violation
        raise not_converged(penalty, tolerance)

    def scout(self, penalty: float, accuracy: float) -> tuple[float, int]:
        """The penalty term and the edge count, which unlike the loss need no factorisation."""
        if not self._descend(penalty, accuracy * penalty, False):
            self.trace(np.array([penalty]), accuracy)
        edges, trace = assemble(
            self._estimate, self._in_place, self._estimate.sample, self._scratch
        )
        return len(self._order) - trace, edges

    def precision(self) -> Floats:
        """K at the last penalty, in the variables' own order."""
        precision, self._scratch = self._scratch, np.empty_like(self._scratch)
        assemble(self._estimate, self._order, self._estimate.sample, precision)
        return precision

    def covariance(self) -> Floats:
        """W at the last penalty, in the variables' own order. Call it last: it overwrites S."""
        back = np.argsort(self._order).astype(np.uint32)
        room = self._estimate.sample.ravel()[: self._scratch.size].reshape(self._scratch.shape)
        return reordered(self._estimate.covariance, back, room)

    def _reordered(self, matrix: Floats) -> Floats:
        return reordered(kernel_input(matrix), self._order, padded(len(matrix))[0])

    def _descend(self, penalty: float, change: float, afresh: bool) -> bool:
        state = (self._estimate, self._work, self._course)
        return bool(self._run(descend, *state, penalty, change, afresh))

    def _amplification(self, penalty: float) -> float:
        """A guess at the violation per unit of a sweep's change, so that one check is enough.

        Errors in K are magnified by the length of W's rows, judged here from S's most correlated.
        """
        sample, strongest = self._estimate.sample, self._course.links.argsort()[-8:]
        rows = np.maximum(np.abs(sample[strongest]) - penalty / 2, 0)
        return 0.1 + 0.25 * float(np.vdot(rows, rows) / len(rows) / sample.diagonal().max() ** 2)

    def _violation(self, penalty: float, tolerance: float) -> float:
        estimate, worst = self._estimate, 0.0
        assemble(estimate, self._in_place, estimate.sample, self._scratch)
        for start, stop in self._blocks(penalty):
            block = (estimate.sample, self._scratch, estimate.covariance, penalty, start, stop)
            # Inverting is exact. It costs a few sweeps unless K is large and sparse, and the denser
            # K is, the more sweeps the bound's slack would take to make up.
            degree = estimate.counts[start:stop].mean()
            if stop - start <= 150 + 12 * degree + 3 * degree**2:
                worst = max(worst, exact_violation(*block))
            else:
                worst = max(worst, violation_bound(*block, self._work, tolerance))
        return worst

    def _blocks(self, penalty: float) -> list[tuple[int, int]]:
        links, cuts = self._course.links, [0]
        for cut in np.flatnonzero(links <= penalty).tolist():
            if cut - cuts[-1] >= _SMALLEST_BLOCK:
                cuts.append(cut)
        return list(zip(cuts, [*cuts[1:], len(links)], strict=True))

    def _run(self, compiled: Callable[..., Any], *arguments: Any) -> Any:
        """Python sees Ctrl-C only outside a kernel, so a long one runs in another thread."""
        if len(self._order) < _SLOW_SIZE:
            return compiled(*arguments)
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(copy_context().run, compiled, *arguments).result()
            except KeyboardInterrupt:
                self._course.interrupted[0] = True
                raise


@kernel
def _trace(
    estimate: Estimate,
    work: Regression,
    course: Course,
    in_place: Indices,
    scratch: Floats,
    other: Floats,
    penalties: Floats,
    accuracy: float,
    losses: Floats,
    edges: Floats,
) -> int:
    """Fill in `losses` and `edges`, and return for how many penalties that worked."""
    for point, penalty in enumerate(penalties):
        tolerance, losses[point] = accuracy * penalty, np.nan
        for attempt in range(3):
            if descend(estimate, work, course, penalty, tolerance, attempt > 0):
                edges[point], trace = assemble(estimate, in_place, other, scratch)
                losses[point] = trace - log_determinant(scratch, work, signed(0), len(scratch))
            if np.isfinite(losses[point]):
                break
            tolerance *= 0.01
        else:
            return point
    return len(penalties)
