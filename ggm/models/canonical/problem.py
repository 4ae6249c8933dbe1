"""A fitted CCA, in arrays."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.settings import Settings
from ggm.inference.plan import Plan
from ggm.inference.units import Units, units_for
from ggm.models.canonical.blocks import Blocks, Weights
from ggm.models.canonical.methods import METHODS, Method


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
    """A model's weights at `penalty`. `merits` are the held-out correlations that chose it."""

    problem: Problem
    weights: Weights
    penalty: float
    merits: Floats | None

    @cached_property
    def correlations(self) -> Floats:
        return self.problem.blocks.sample.correlations(self.weights)
