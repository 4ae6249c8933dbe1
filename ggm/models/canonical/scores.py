"""Canonical scores for the rows that were fitted, and for new ones."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ggm.core.arrays import Floats
from ggm.core.errors import InputError
from ggm.core.settings import Settings
from ggm.core.wording import name_list
from ggm.data.convert import convert
from ggm.data.finder import ColumnFinder
from ggm.data.read import read_sheet
from ggm.data.read.sheet import distinct_names
from ggm.estimate.correlation.base import unweighted_scores
from ggm.models.canonical.blocks import Blocks, Weights


def fitted_scores(blocks: Blocks, weights: Floats) -> pd.DataFrame:
    """One block's variates in the rows used, indexed by their position in the data."""
    numbers = blocks.correlation.table.row_numbers
    index = None if numbers is None else pd.Index(numbers - 1, name="row")
    return pd.DataFrame(
        unweighted_scores(blocks.correlation) @ _with_unbiased_variance(blocks, weights),
        index=index,
    )


def new_scores(
    blocks: Blocks, weights: Weights, data: Any, settings: Settings
) -> list[pd.DataFrame]:
    """Both blocks' variates in `data`, from `weights` on all variables."""
    table = blocks.correlation.table
    fitted = table.rows("Scoring new rows")
    sheet = read_sheet(data, replace(settings, sheet=None))
    finder = ColumnFinder(distinct_names(sheet.header), table.groups)
    needed = [blocks.x + blocks.given, blocks.y + blocks.given]
    absent = [
        [name for name in blocks.names(part) if name not in finder.position] for part in needed
    ]
    if all(absent):
        raise InputError(
            f"The new rows lack {name_list(dict.fromkeys(absent[0] + absent[1]))}. Give a table "
            "with the column names of the fit; an array's columns are named V1, V2, ..."
        )
    positions = {name: finder.position[name] for name in table.variables if name in finder.position}
    converted = convert(sheet, positions, table.missing, settings.decimal)
    if converted.left_out:
        raise InputError(f"The new rows have no numbers in {name_list(converted.left_out)}.")
    own = unweighted_scores(blocks.correlation)
    scores = np.full((len(sheet.frame), len(table.variables)), np.nan)
    for column, new in zip(table.positions(list(positions)), converted.values, strict=True):
        finite = np.where(np.isfinite(new), new, np.nan)
        scores[:, column] = _on_scale(finite, fitted[:, column], own[:, column])
    index = data.index if isinstance(data, pd.DataFrame) else None
    return [
        pd.DataFrame(scores[:, part] @ _with_unbiased_variance(blocks, block[part]), index=index)
        for part, block in zip(needed, (weights.x, weights.y), strict=True)
    ]


def _with_unbiased_variance(blocks: Blocks, weights: Floats) -> Floats:
    """Scores are standardised with divisor n, and variates with n - 1."""
    return weights * np.sqrt(1 - 1 / len(blocks.scores))


def _on_scale(new: Floats, values: Floats, scores: Floats) -> Floats:
    """Apply the map that took a column's `values` to its `scores`: a line, or ranks."""
    seen = np.flatnonzero(~np.isnan(values))
    levels, first = np.unique(values[seen], return_index=True)
    heights = scores[seen[first]]
    slope = (heights[-1] - heights[0]) / (levels[-1] - levels[0])
    if np.allclose(heights[0] + slope * (levels - levels[0]), heights, atol=1e-6):
        return heights[0] + slope * (new - levels[0])
    return np.interp(new, levels, heights)
