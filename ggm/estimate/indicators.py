"""An unordered category as columns of 0 and 1: one for each level but the first."""

from dataclasses import replace

import numpy as np

from ggm.data.table import Table


def with_indicators(table: Table) -> Table:
    """`table` with each category of three or more levels replaced by its indicators.

    `indicators` then lists them. A level that these rows lack gets none.
    """
    wide = [name for name in table.variables if len(table.categories.get(name, ())) > 2]
    if not wide:
        return table
    values, columns, indicators = table.rows("A category"), {}, {}
    for name, column in zip(table.variables, values.T, strict=True):
        if name not in wide:
            columns[name] = column
            continue
        blank = np.isnan(column)
        # The first level is left out, and a lone one is kept so that it is refused by name.
        levels = np.unique(column[~blank]).astype(int)
        parts = {
            f"{name} = {table.categories[name][level]}": np.where(blank, np.nan, column == level)
            for level in levels[min(1, len(levels) - 1) :]
        }
        columns, indicators[name] = columns | parts, tuple(parts)
    is_ordinal = dict(zip(table.variables, table.ordinal, strict=True))
    wider = replace(
        table,
        variables=tuple(columns),
        values=np.column_stack(list(columns.values())),
        ordinal=np.array([is_ordinal.get(name, False) for name in columns]),
        indicators=indicators,
    )
    x, y, given = (wider.columns_of(names) for names in (table.x, table.y, table.given))
    return replace(wider, x=x, y=y, given=given)
