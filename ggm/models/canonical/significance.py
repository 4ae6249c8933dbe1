"""Test each component with the test that suits the method and the sample."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.progress import stage
from ggm.core.wording import some
from ggm.models.canonical.permutation import flipped_tests, shuffled_tests
from ggm.models.canonical.problem import Problem, Solution
from ggm.models.canonical.robust import robust_tests
from ggm.models.canonical.serial import serial_tests
from ggm.models.canonical.textbook import overall_tests, wilks_tests
from ggm.models.canonical.variates import (
    ALMOST_ONE,
    Variates,
    all_variates,
    held_out_variates,
    steadied,
)

Test = Callable[[Variates], dict[str, Floats]]


@dataclass(frozen=True, eq=False)
class ComponentTests:
    """The columns of the tables of sequential and of overall tests, and what was done."""

    components: dict[str, Floats]
    overall: dict[str, Floats] | None
    sentence: str


def assess_components(solution: Solution) -> ComponentTests:
    """Test, for each component, that the blocks share fewer components than that."""
    problem = solution.problem
    if not problem.testable or (problem.penalised and not problem.has_rows):
        untested = {"p_value": np.full(problem.n_components, np.nan)}
        return ComponentTests(untested, None, "These correlations are penalised and untested.")
    test, name = _choose(problem)
    with stage("Testing components"):
        if problem.penalised:
            return _in_held_out_rows(problem, test, name)
        return _in_all_rows(solution, test, name)


def link_p_value(problem: Problem) -> float:
    """The first component's p-value alone: against no link at all, in a classical CCA."""
    return float(_choose(problem)[0](all_variates(problem))["p_value"][0])


def _choose(problem: Problem) -> tuple[Test, str]:
    draws, plan = problem.settings.permutations, problem.plan
    if not draws and not plan.robust:
        return _textbook, "Wilks' lambda (Rao's F), which assumes independent Gaussian rows"
    if not draws:
        reasons = f", allowing for {some(plan.reasons)}" if plan.reasons else ""
        if plan.dependence.serial:
            return serial_tests, f"Wilks' lambda with an effective sample size{reasons}"
        return robust_tests, f"a robust score test of Pillai's trace{reasons}"
    if problem.blocks.complete and not plan.dependence.cluster and not problem.blocks.given:
        test, moves = shuffled_tests, "permutations of the rows"
    else:
        test = flipped_tests
        moves = f"sign flips of {'whole clusters' if plan.dependence.cluster else 'the rows'}"
    seeded = partial(test, draws=draws, rng=np.random.default_rng(problem.settings.seed))
    return seeded, f"a step-down test of Pillai's trace on {draws:,} {moves}"


def _textbook(variates: Variates) -> dict[str, Floats]:
    return wilks_tests(variates.correlations, *variates.shape, variates.n_free)


def _in_all_rows(solution: Solution, test: Test, name: str) -> ComponentTests:
    blocks, correlations = solution.problem.blocks, np.minimum(solution.correlations, ALMOST_ONE)
    facts = (correlations, len(blocks.x), len(blocks.y), blocks.n_free)
    components, overall = wilks_tests(*facts), overall_tests(*facts)
    if test is not _textbook:
        found = _least_evidence(test, all_variates(solution.problem))
        components = {"statistic": components["statistic"], **found}
        components["p_value"] = np.maximum.accumulate(components["p_value"])
        # The three statistics agree to first order under the hypothesis, so they share one test.
        overall = {"statistic": overall["statistic"], "p_value": components["p_value"][[0, 0, 0]]}
    sentence = f"Each component was tested, together with all later ones, by {name}."
    return ComponentTests(components, overall, sentence)


def _least_evidence(test: Test, variates: Variates) -> dict[str, Floats]:
    """An outlier can pose as an early component and push a real one down the order. So a later
    component must also hold up once the earlier ones are found with outliers weighted down."""
    columns = test(variates)
    if not variates.problem.plan.sandwich or min(variates.shape) == 1:
        return columns
    other = test(steadied(variates))
    weaker = other["p_value"] > columns["p_value"]
    weaker[0] = False  # with nothing set aside, both test the same thing
    return {name: np.where(weaker, other[name], columns[name]) for name in columns}


def _in_held_out_rows(problem: Problem, test: Test, name: str) -> ComponentTests:
    p_values = np.full(problem.n_components, np.nan)
    for k, variates in enumerate(held_out_variates(problem)):
        p_values[k] = _least_evidence(test, variates)["p_value"][-1]
    sentence = (
        "Weights and penalty were chosen again on half of the rows, and each component was tested "
        f"in the other half by {name}."
    )
    return ComponentTests({"p_value": np.maximum.accumulate(p_values)}, None, sentence)
