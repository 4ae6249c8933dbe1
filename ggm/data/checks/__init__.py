"""The checks that the variables pass once, before any fit."""

from collections.abc import Collection, Sequence

from ggm.core.notes import Note
from ggm.data.checks.codes import refuse_missing_codes
from ggm.data.checks.columns import Columns
from ggm.data.checks.dependence import check_dependence
from ggm.data.checks.repeats import repeat_notes
from ggm.data.checks.shapes import curve_notes, floor_notes, outlier_notes
from ggm.data.declared import Declared


def check_columns(
    columns: Columns, real: Declared, free_blocks: Sequence[Collection[str]]
) -> list[Note]:
    """Refuse what would give a wrong result, and note what a reader should know."""
    refuse_missing_codes(columns, real)
    notes = [*check_dependence(columns, free_blocks), *repeat_notes(columns)]
    notes += outlier_notes(columns)
    return [*notes, *floor_notes(columns), *curve_notes(columns)]
