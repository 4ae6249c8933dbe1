"""The methods of CCA, what one is asked to fit, and its answer in arrays."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.settings import Settings
from ggm.inference.plan import Plan
from ggm.inference.units import Units, units_for
from ggm.models.canonical.blocks import Blocks, Sample, Weights
from ggm.models.canonical.ridge import ridge_penalties, ridge_weights
from ggm.models.canonical.sparse import sparse_penalties, sparse_weights


@dataclass(frozen=True)
class Method:
    """`solve(sample, penalties, n_components, rough=False)` gives the weights at each penalty.

    `penalties` lists the candidates, simplest model first; an unpenalised method has none.
    """

    title: str
    paper: str
    solve: Callable[..., list[Weights]]
    penalties: Callable[[Sample], Floats] | None = None
    largest_penalty: float = float("inf")
    most_components: int | None = None


METHODS = {
    "classical": Method("Canonical correlations", "Hotelling, 1936", ridge_weights),
    "ridge": Method("Ridge CCA", "Vinod, 1976", ridge_weights, ridge_penalties, most_components=10),
    "sparse": Method(
        "Sparse CCA",
        "Witten et al., 2009",
        sparse_weights,
        sparse_penalties,
        largest_penalty=1.0,
        most_components=3,
    ),
}


@dataclass(frozen=True, eq=False)
class Problem:
    """What to fit, and what its tests allow for. `testable` is false for an implied matrix."""

    blocks: Blocks
    settings: Settings
    plan: Plan = field(default_factory=Plan)
    testable: bool = True

    @property
    def method(self) -> Method:
        return METHODS[self.settings.method]

    @property
    def penalised(self) -> bool:
        return self.method.penalties is not None

    @property
    def has_rows(self) -> bool:
        return self.blocks.correlation.influence is not None

    @property
    def n_components(self) -> int:
        most = min(len(self.blocks.x), len(self.blocks.y))
        if self.method.most_components is None:
            return most
        return max(1, min(most, self.method.most_components, int(self.blocks.n_free) // 3))

    @cached_property
    def units(self) -> Units:
        """How the rows depend on one another."""
        return units_for(self.blocks.correlation.table, self.plan.dependence, self.blocks.scores)

    @cached_property
    def penalties(self) -> Floats:
        """The penalties to choose among: a single one unless cross-validation is to choose."""
        if self.method.penalties is None:
            return np.zeros(1)
        if self.settings.penalty == "cv":
            return self.method.penalties(self.blocks.sample)
        return np.array([float(self.settings.penalty)])


@dataclass(frozen=True, eq=False)
class Solution:
    """A problem's weights at `penalty`. `merits` are the held-out correlations that chose it."""

    problem: Problem
    weights: Weights
    penalty: float
    merits: Floats | None

    @cached_property
    def correlations(self) -> Floats:
        return self.problem.blocks.sample.correlations(self.weights)
