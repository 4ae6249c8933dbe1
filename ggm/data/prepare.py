"""From what the user gave to a checked table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ggm.data.choose import ColumnFinder, choose_columns
from ggm.data.table import Key, Source, Table
from ggm.settings import Settings


def _key(frame: pd.DataFrame, name: str) -> Key:
    codes, levels = pd.factorize(frame[name], sort=True)
    return Key(name, codes, tuple(map(str, levels)))


def prepare_table(data: Any, settings: Settings, command: str) -> Table:
    """Read `data`, choose the columns that `command` needs, and check them."""
    if isinstance(data, np.ndarray):
        data = pd.DataFrame(data, columns=[f"V{j + 1}" for j in range(data.shape[1])])
    source = Source("data")
    if not isinstance(data, pd.DataFrame):
        source = Source(str(data).rpartition("/")[2], paths=(str(data),))
        data = pd.read_csv(data)
    frame = data.rename(columns=str)
    groups = settings.groups or {}
    if not isinstance(groups, Mapping):
        groups = dict(pd.read_csv(groups).iloc[:, :2].to_numpy())
    finder = ColumnFinder(list(frame.columns), groups)
    choice = choose_columns(finder, settings, command)
    text = [name for name in choice.variables if frame[name].dtype.kind not in "fiub"]
    choice = choice.keeping(set(choice.variables) - set(text))
    values = frame[list(choice.variables)].to_numpy(dtype=float)
    ordinal = np.zeros(values.shape[1], dtype=bool)
    if settings.ordinal is not None:
        ordinal = np.isin(choice.variables, list(finder.find(settings.ordinal, "--ordinal")))
    elif settings.correlation == "polychoric":
        levels = [np.unique(column[~np.isnan(column)]) for column in values.T]
        ordinal = np.array([len(seen) <= 7 and not (seen % 1).any() for seen in levels])
    return Table(
        variables=choice.variables,
        values=values,
        n_rows=len(values),
        ordinal=ordinal,
        groups={name: groups[name] for name in choice.variables if name in groups},
        x=choice.x,
        y=choice.y,
        given=choice.given,
        by=_key(frame, choice.by) if choice.by else None,
        cluster=_key(frame, choice.cluster) if choice.cluster else None,
        possible_clusters=tuple(_key(frame, name) for name in text),
        source=source,
    )
