"""Canonical scores for rows that were not fitted."""

from typing import Any

import numpy as np
import pandas as pd

from ggm.arrays import Floats
from ggm.canonical.blocks import Blocks, Weights
from ggm.errors import InputError, count, name_list


def new_scores(blocks: Blocks, weights: Weights, data: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both blocks' variates in `data`, from `weights` on all variables."""
    correlation = blocks.correlation
    fitted = correlation.table.rows("Scoring new rows")
    frame = _as_frame(data, correlation.table.variables)
    needed = [blocks.x + blocks.given, blocks.y + blocks.given]
    absent = [[name for name in blocks.names(part) if name not in frame] for part in needed]
    if all(absent):
        names = dict.fromkeys(absent[0] + absent[1])
        raise InputError(f"The new rows lack {name_list(names)}. Give every column of a block.")
    scores = np.full((len(frame), fitted.shape[1]), np.nan)
    for column, name in enumerate(correlation.table.variables):
        if name in frame:
            new = _numbers(frame, name)
            scores[:, column] = _on_scale(new, fitted[:, column], blocks.scores[:, column])
    scores *= np.sqrt(1 - 1 / len(fitted))
    x_scores, y_scores = (
        pd.DataFrame(scores[:, part] @ block[part], index=frame.index)
        for part, block in zip(needed, (weights.x, weights.y), strict=True)
    )
    return x_scores, y_scores


def _as_frame(data: Any, variables: tuple[str, ...]) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data.rename(columns=str)
    values = np.atleast_2d(data)
    if values.ndim != 2 or values.shape[1] != len(variables):
        raise InputError(
            f"New rows must be a DataFrame, or an array with {count(len(variables), 'column')} "
            f"in the order {name_list(variables)}."
        )
    return pd.DataFrame(values, columns=list(variables))


def _numbers(frame: pd.DataFrame, name: str) -> Floats:
    try:
        values: Floats = frame[name].to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(f"'{name}' holds text in the new rows. Give it as numbers.") from None
    if values.ndim > 1:
        raise InputError(f"The new rows have more than one column named '{name}'. Keep one.")
    return np.where(np.isfinite(values), values, np.nan)


def _on_scale(new: Floats, values: Floats, scores: Floats) -> Floats:
    """Apply the map that took a column's `values` to its `scores`: a line, or ranks."""
    seen = np.flatnonzero(~np.isnan(values))
    levels, first = np.unique(values[seen], return_index=True)
    heights = scores[seen[first]]
    slope = (heights[-1] - heights[0]) / (levels[-1] - levels[0])
    if np.allclose(heights[0] + slope * (levels - levels[0]), heights, atol=1e-6):
        return heights[0] + slope * (new - levels[0])
    return np.interp(new, levels, heights)
