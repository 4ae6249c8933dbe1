"""scikit-learn's solver of the same problem, held to the same optimality conditions."""

import warnings

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.compiled import kernel_input
from ggm.core.errors import ConvergenceError
from ggm.estimate.lasso.certificate import Certificate

# Its defaults run out of iterations on ordinary data, and it stops on the duality gap, which says
# little about single entries. So the gap is tightened until the violation is met.
_GAPS = (1e-7, 1e-10, 1e-13)


class ScikitSolver:
    """Has the methods of `LassoSolver`. Every penalty starts afresh."""

    def __init__(self, sample: Floats) -> None:
        self._sample = kernel_input(sample)
        self._precision: Floats = np.zeros_like(self._sample)
        self.largest_penalty = float(np.abs(np.triu(sample, 1)).max())

    def trace(
        self, penalties: Floats, accuracy: float, held_out: Floats | None = None
    ) -> tuple[Floats, Floats]:
        other = self._sample if held_out is None else held_out
        losses, edges = np.empty((2, len(penalties)))
        for point, penalty in enumerate(penalties):
            self.solve(float(penalty), max(accuracy * penalty, 1e-6))
            losses[point] = np.vdot(other, self._precision) - np.linalg.slogdet(self._precision)[1]
            edges[point] = np.count_nonzero(np.triu(self._precision, 1))
        return losses, edges

    def scout(self, penalty: float, accuracy: float) -> tuple[float, int]:
        _, edges = self.trace(np.array([penalty]), accuracy)
        return len(self._sample) - float(np.vdot(self._sample, self._precision)), int(edges[0])

    def solve(self, penalty: float, tolerance: float, aim: float = np.inf) -> float:
        for gap in _GAPS[1:] if aim < tolerance else _GAPS:
            try:
                self._precision = self._fit(penalty, gap)
            except FloatingPointError:
                continue
            violation = Certificate.of_dense(self._precision, penalty).violation(self._sample)
            if violation <= tolerance:
                return violation
        raise ConvergenceError(
            f"scikit-learn's graphical lasso did not reach a tolerance of {tolerance:.3g} at "
            f"penalty {penalty:.3g}. Use `--solver` native, or a larger penalty."
        )

    def precision(self) -> Floats:
        return self._precision

    def _fit(self, penalty: float, gap: float) -> Floats:
        from sklearn.covariance import GraphicalLasso

        if penalty >= self.largest_penalty:
            return np.diag(1 / self._sample.diagonal())
        model = GraphicalLasso(
            penalty, covariance="precomputed", tol=gap, enet_tol=gap / 1000, max_iter=300
        )
        with warnings.catch_warnings(action="ignore"):  # the violation decides, not its warnings
            return kernel_input(model.fit(self._sample).precision_ + 0.0)
