from ggm.estimate.ebic import choose_by_ebic
from ggm.estimate.lasso.solver import LassoSolver
from ggm.estimate.precision import Precision


def fit_glasso(correlation, settings):
    solver, penalty, path = LassoSolver(correlation.matrix), settings.penalty, None
    if penalty == "ebic":
        penalty, path = choose_by_ebic(
            solver, correlation.matrix, correlation.n_samples, settings.gamma
        )
    violation = solver.solve(penalty, 1e-6, 1e-9)
    return Precision(
        matrix=solver.precision(),
        description="the graphical lasso",
        penalty=penalty,
        path=path,
        diagnostics={"violation": violation},
    )
