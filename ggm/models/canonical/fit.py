"""From a checked table to a CCA."""

from dataclasses import replace

import numpy as np

from ggm.core.progress import stage
from ggm.core.settings import Settings
from ggm.core.wording import Phrase
from ggm.data.table import Table
from ggm.estimate.methods import rows_are_ample
from ggm.inference.plan import Plan, choose_test
from ggm.models.canonical.blocks import Blocks
from ggm.models.canonical.checks import check_permutations, check_problem
from ggm.models.canonical.problem import Problem, Solution
from ggm.models.canonical.validation import best_penalty, penalty_merits
from ggm.models.kinds import suited_plain
from ggm.models.rows import Plain

_NUDGE = 1e-8
_FEWEST_ROWS_TO_INSPECT = 50


def pose(table: Table, settings: Settings) -> tuple[Problem, Plain]:
    """The relation of the table's blocks `x` and `y`, with `given` removed from both."""
    plain = suited_plain(table, settings)
    wide = plain.correlation.table
    blocks = Blocks(plain.correlation, *map(wide.positions, (wide.x, wide.y, wide.given)))
    return with_plan(Problem(blocks, plain.settings)), plain


def with_plan(problem: Problem, plan: Plan | None = None) -> Problem:
    """Check `problem`, and settle what its tests allow for unless a `plan` says so."""
    check_problem(problem)
    plan = plan or _choose_plan(problem)
    if (
        problem.settings.test == "auto"
        and not plan.sandwich
        and _too_few_to_inspect(problem.blocks)
    ):
        plan = plan.by_sandwich(Phrase("of/unseen_tails"))
    # A matrix has no rows to be robust with; classical CCA of it needs none.
    problem = replace(problem, plan=plan if problem.has_rows else Plan(notes=plan.notes))
    check_permutations(problem)
    return problem


def _too_few_to_inspect(blocks: Blocks) -> bool:
    """Wilks' test pools many correlations, so it suffers from tails that a small sample hides."""
    return blocks.n_free < max(_FEWEST_ROWS_TO_INSPECT, 3 * (len(blocks.x) + len(blocks.y)))


def _choose_plan(problem: Problem) -> Plan:
    correlation, settings = problem.blocks.correlation, problem.settings
    if not problem.penalised:
        return choose_test(correlation, replace(settings, method="inverse"))
    if settings.test == "t" and not correlation.table.cluster and not rows_are_ample(correlation):
        return Plan()  # only a few variates are tested, so the rows suffice
    if rows_are_ample(correlation):
        # Collinear blocks are welcome here, but the look at the sample inverts their matrix.
        matrix = correlation.matrix + _NUDGE * np.eye(len(correlation.matrix))
        correlation = replace(correlation, matrix=matrix)
    return choose_test(correlation, settings)


def solve(problem: Problem) -> Solution:
    """The weights of a checked problem, at the penalty given or at the best one."""
    merits, penalty = None, float(problem.penalties[0])
    if len(problem.penalties) > 1:
        merits = penalty_merits(problem)
        penalty = best_penalty(problem, merits)
    sample = problem.blocks.sample
    with stage("Finding canonical variates"):
        weights = problem.method.solve(sample, np.array([penalty]), problem.n_components)[0]
    return Solution(problem, sample.with_fixed_signs(weights), penalty, merits)
