"""From a checked table to a CCA."""

from dataclasses import replace

from ggm.canonical.blocks import Blocks
from ggm.canonical.model import Model, Solution
from ggm.canonical.result import CCAResult
from ggm.data.table import Table
from ggm.estimate.correlation import estimate_correlation, resolve_missing
from ggm.inference.plan import choose_test
from ggm.notes import Note
from ggm.progress import stage
from ggm.settings import Settings


def fit_blocks(table: Table, settings: Settings) -> CCAResult:
    """Relate the table's blocks `x` and `y`, with `given` removed from both."""
    settings = resolve_missing(table, settings)
    with stage("Estimating correlations"):
        correlation = estimate_correlation(table, settings)
    blocks = Blocks(correlation, *map(table.positions, (table.x, table.y, table.given)))
    plan = choose_test(correlation, settings)
    notes = table.notes + correlation.notes + plan.notes
    return fit_model(table, Model(blocks, settings, plan), notes)


def fit_model(table: Table, model: Model, notes: tuple[Note, ...] = ()) -> CCAResult:
    """Solve `model` and label it."""
    sample, settings = model.blocks.sample, model.settings
    weights = model.method.solve(sample, model.penalties[:1], model.n_components)[0]
    solution = Solution(model, sample.with_fixed_signs(weights), model.penalties[0], None)
    if model.plan:
        settings = replace(settings, test="robust" if model.plan.robust else "t")
    return CCAResult(
        n_samples=model.blocks.correlation.n_samples,
        settings=settings,
        notes=notes,
        source=table.source,
        table=table,
        solution=solution,
    )
