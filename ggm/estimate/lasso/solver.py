"""The native solver: one object that moves from penalty to penalty, each from the last."""

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.compiled import kernel, kernel_input
from ggm.core.errors import ConvergenceError
from ggm.estimate.lasso.blocks import linkage_order
from ggm.estimate.lasso.certificate import Certificate
from ggm.estimate.lasso.descent import descend
from ggm.estimate.lasso.elimination import log_determinant
from ggm.estimate.lasso.ordering import Ordering
from ggm.estimate.lasso.sparse import Sparse, assemble, trace_of_product
from ggm.estimate.lasso.state import Estimate, PathState, Regression
from ggm.estimate.lasso.workspace import Workspace

_ATTEMPTS = 8
_UNMEASURED = np.empty(0)
# No sweep can promise to change less than this share of the largest variance.
_ROUNDING = 1e-15
# The same in single precision, as a share of W's largest entry off the diagonal.
_SINGLE_ROUNDING = 8e-8
# It gains only on long rows (benchmarks.speed.lasso), and needs variances far from its limits.
_SINGLE_SIZE = 100
_SINGLE_RANGE = 1e10
# Below this share of the largest variance, a penalty can leave W too near singular for it.
_SINGLE_PENALTY = 1e-2
# Below this share of the largest penalty, a singular matrix has to be approached in steps.
# tests/estimate/test_lasso.py has the singular cases that these limits must solve.
_TINY_PENALTY = 2e-3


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
        self._sample = kernel_input(sample)
        self._order, links = linkage_order(self._sample)
        self._path = PathState.from_empty_graph(links)
        self._variance = float(sample.diagonal().max())
        self.largest_penalty = float(self._path.largest_penalty)

    def trace(
        self, penalties: Floats, accuracy: float, held_out: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The loss tr(SK) - log det K and the edge count at each penalty in turn.

        Each is solved to `accuracy` times the penalty. `held_out` takes the place of S in the loss.
        """
        other = self._sample if held_out is None else kernel_input(held_out)
        losses, edges = np.empty((2, len(penalties)))
        penalties, least = kernel_input(penalties), penalties.min()
        space = self._prepare(self._resolves(least, accuracy * least))
        rest = penalties, accuracy * penalties, losses, edges
        done = space.run(_follow, False, other, *rest)
        if done < len(penalties) and space.single:
            space.refine()
            done += space.run(_follow, False, other, *(part[done:] for part in rest))
        if done < len(penalties):
            raise not_converged(penalties[done], accuracy * penalties[done])
        return losses, edges

    def solve(self, penalty: float, tolerance: float, aim: float = np.inf) -> float:
        """Reach a violation of at most `tolerance`, and return it. Sweeps go on down to `aim`."""
        step = min(_TINY_PENALTY * self.largest_penalty, self._path.penalties[0])
        while step > 2 * max(penalty, tolerance) and self._descend(step, 1e-3 * step, False):
            step /= 2
        change, afresh = min(aim, tolerance / self._amplification(penalty)), False
        for _ in range(_ATTEMPTS):
            change = max(change, _ROUNDING * self._variance)
            settled = self._descend(penalty, change, afresh)
            violation = self._violation(penalty) if settled else np.inf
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
        edges, precision = self._space.assemble(), self._space.precision
        return len(self._order) - trace_of_product(precision, self._sample, self._order), edges

    def precision(self) -> Floats:
        """K at the last penalty, in the variables' own order."""
        self._space.assemble()
        return self._space.precision.to_dense(self._order)

    def finish(self) -> tuple[Floats, Floats]:
        """K and its inverse, straight after `solve`."""
        covariance = self._certificate.inverse(np.empty_like(self._sample))
        return self._certificate.precision.to_dense(self._order), covariance

    def _descend(self, penalty: float, change: float, afresh: bool) -> bool:
        space = self._prepare(not afresh and self._resolves(penalty, change))
        step = self._sample, np.array([penalty]), np.array([change]), _UNMEASURED, _UNMEASURED
        settled = space.run(_follow, afresh, *step)
        if space.single and not settled:
            afresh = not self._path.too_coarse[0]
            space.refine()
            settled = space.run(_follow, afresh, *step)
        return bool(settled)

    def _resolves(self, penalty: float, change: float) -> bool:
        """Whether single precision suits sweeps down to that change."""
        return (
            len(self._order) >= _SINGLE_SIZE
            and 1 / _SINGLE_RANGE < self._variance < _SINGLE_RANGE
            and penalty >= _SINGLE_PENALTY * self._variance
            and change >= _SINGLE_ROUNDING * (self.largest_penalty - penalty)
        )

    def _prepare(self, single: bool) -> Workspace:
        """The first request sets the precision. Later ones can only raise it."""
        if not hasattr(self, "_space"):
            self._space: Workspace = Workspace(self._sample, self._order, self._path, single)
        elif self._space.single and not single:
            self._space.refine()
        return self._space

    def _amplification(self, penalty: float) -> float:
        """A guess at the violation per unit of a sweep's change, so that one check is enough.

        Errors in K are magnified by the length of W's rows, judged here from S's most correlated.
        """
        strongest = self._order[self._path.links.argsort()[-8:]]
        rows = np.maximum(np.abs(self._sample[strongest]) - penalty / 2, 0)
        return 0.1 + 0.25 * float(np.vdot(rows, rows) / len(rows) / self._variance**2)

    def _violation(self, penalty: float) -> float:
        links, work = self._path.links, self._space.regression
        self._space.assemble()
        self._certificate = Certificate(self._space.precision, self._order, links, penalty, work)
        return self._certificate.violation(self._sample)


@kernel
def _follow(
    estimate: Estimate,
    work: Regression,
    path: PathState,
    precision: Sparse,
    ordering: Ordering,
    afresh: bool,
    other: Floats,
    penalties: Floats,
    tolerances: Floats,
    losses: Floats,
    edges: Floats,
) -> int:
    """Descend to each penalty in turn, and return for how many that worked.

    Fills in `losses` and `edges` unless they are empty. A second kernel for that case would have
    to compile `descend` again.
    """
    for point in range(len(penalties)):
        penalty, tolerance = penalties[point], tolerances[point]
        for attempt in range(3):
            settled = descend(estimate, work, path, penalty, tolerance, afresh or attempt > 0)
            if path.too_coarse[0] or not (settled or len(losses)):
                return point
            if not len(losses):
                break
            if settled:
                edges[point] = assemble(estimate, work.room, precision)
                losses[point] = trace_of_product(precision, other, estimate.order)
                losses[point] -= log_determinant(precision, path.links, penalty, ordering, work)
                if np.isfinite(losses[point]):
                    break
            tolerance *= 0.01
        else:
            return point
    return len(penalties)
