"""Test each component with the test that suits the method and the sample."""

from dataclasses import dataclass

import numpy as np

from ggm.arrays import Floats
from ggm.canonical.model import Solution
from ggm.canonical.textbook import overall_tests, wilks_tests


@dataclass(frozen=True, eq=False)
class ComponentTests:
    """The columns of the tables of sequential and of overall tests, and what was done."""

    components: dict[str, Floats]
    overall: dict[str, Floats] | None
    sentence: str


def assess_components(solution: Solution) -> ComponentTests:
    model, blocks = solution.model, solution.model.blocks
    if model.plan is None or model.penalised:
        untested = {"p_value": np.full(model.n_components, np.nan)}
        return ComponentTests(untested, None, "These penalised correlations are untested.")
    shape = (solution.correlations, len(blocks.x), len(blocks.y), blocks.n_free)
    return ComponentTests(wilks_tests(*shape), overall_tests(*shape), "Wilks' lambda (Rao's F).")
