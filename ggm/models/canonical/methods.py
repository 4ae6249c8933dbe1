"""The table of CCA methods."""

from collections.abc import Callable
from dataclasses import dataclass

from ggm.core.arrays import Floats
from ggm.models.canonical.blocks import Sample, Weights
from ggm.models.canonical.ridge import ridge_penalties, ridge_weights, rough_ridge_weights
from ggm.models.canonical.sparse import rough_sparse_weights, sparse_penalties, sparse_weights

# From a sample, penalties and a number of components to the weights at each penalty.
Solver = Callable[[Sample, Floats, int], list[Weights]]


@dataclass(frozen=True)
class Method:
    """How to find weights. `solve_fold` may trade digits for speed.

    `penalties` lists the candidates, simplest model first; an unpenalised method has none.
    """

    title: str
    paper: str
    solve: Solver
    solve_fold: Solver
    penalties: Callable[[Sample], Floats] | None = None
    largest_penalty: float = float("inf")
    most_components: int | None = None


METHODS = {
    "classical": Method(
        "Canonical correlations", "Hotelling, 1936", ridge_weights, rough_ridge_weights
    ),
    "ridge": Method(
        "Ridge CCA",
        "Vinod, 1976",
        ridge_weights,
        rough_ridge_weights,
        ridge_penalties,
        most_components=10,
    ),
    "sparse": Method(
        "Sparse CCA",
        "Witten et al., 2009",
        sparse_weights,
        rough_sparse_weights,
        sparse_penalties,
        largest_penalty=1.0,
        most_components=3,
    ),
}
