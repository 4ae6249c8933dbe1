"""One matrix for a mixed table: polychoric, polyserial or Pearson, as each pair calls for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ggm.core.arrays import Floats, Integers, to_square
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import count, name_list
from ggm.data.table import Table
from ggm.estimate.correlation.base import Correlation
from ggm.estimate.correlation.latent import LARGEST_CORRELATION, Items, cut_items
from ggm.estimate.correlation.pairwise import PairwiseInfluence, pairwise_correlation
from ggm.estimate.correlation.polychoric import Polychorics, fit_polychorics
from ggm.estimate.correlation.polyserial import fit_polyserials
from ggm.estimate.correlation.singular import contradictory_variables

_MOST_LEVELS, _FINE_LEVELS = 20, 12
# Items times levels: the two-way tables of all pairs take the square of this.
_MOST_CELLS = 8000
# Rows times items times other columns: each has an influence to find and keep.
_MOST_POLYSERIAL_CELLS = 5e6


@dataclass(frozen=True, eq=False)
class _LatentInfluence(PairwiseInfluence):
    """`polyserials` holds moves as (rows, items, other columns). Items are blank in `values`."""

    is_item: np.ndarray
    items: Items
    polychorics: Polychorics
    polyserials: Floats

    def contributions(self, rows: Integers) -> Floats:
        codes, width = self.items.codes[rows].astype(np.intp), self.items.n_levels + 1
        at, others = np.flatnonzero(self.is_item), np.flatnonzero(~self.is_item)
        first, second = np.triu_indices(len(at), 1)
        cells = (np.arange(len(first)) * width + codes[:, first]) * width + codes[:, second]
        moves = np.zeros((len(rows), len(at) * (len(at) - 1) // 2 + 1))
        moves[:, 1:] = self.polychorics.influence.take(cells)
        pair = np.zeros(self.matrix.shape, dtype=np.intp)
        pair[at[first], at[second]] = pair[at[second], at[first]] = 1 + np.arange(len(first))
        contributions = moves.take(pair, axis=1)
        if not len(others):
            return np.add(contributions, self.matrix, out=contributions)
        contributions[:, at[:, None], others] = self.polyserials[rows]
        contributions[:, others[:, None], at] = self.polyserials[rows].transpose(0, 2, 1)
        return contributions + super().contributions(rows)

    def information(self) -> Floats:
        reliability = np.ones(len(self.matrix))
        reliability[self.is_item] = self.items.reliability
        return self.shares * np.outer(reliability, reliability)


def polychoric_correlation(table: Table, values: Floats) -> Correlation:
    """Each pair is estimated on the rows where both are present."""
    is_item, pearson = table.ordinal, pairwise_correlation(table, values)
    items = _items(table, values)
    observed = pearson.influence
    assert isinstance(observed, PairwiseInfluence)
    at, others = np.flatnonzero(is_item), np.flatnonzero(~is_item)

    matrix = pearson.matrix.copy()
    polychorics = fit_polychorics(items, matrix[np.ix_(at, at)])
    matrix[np.ix_(at, at)] = to_square(polychorics.correlations, len(at), 1.0)
    polyserials = np.empty((len(values), len(at), len(others)))
    continuous = observed.scores[:, others], 1.0 - np.isnan(values[:, others])
    for item, column in enumerate(at if len(others) else ()):
        found, polyserials[:, item] = fit_polyserials(
            items, item, *continuous, matrix[column, others]
        )
        matrix[column, others] = matrix[others, column] = found
    _require_valid(matrix, table)

    # These tables can be large, so the scores are changed in place, and no other copy is made.
    scores = observed.scores
    for item, column in enumerate(at):
        scores[:, column] = items.scores(item)
    influence = _LatentInfluence(
        matrix=matrix,
        scores=scores * ~is_item if len(others) else scores,
        values=np.where(is_item, np.nan, values) if len(others) else values,
        shares=observed.shares,
        is_item=is_item,
        items=items,
        polychorics=polychorics,
        polyserials=polyserials,
    )
    return replace(
        pearson,
        matrix=matrix,
        scale=np.where(is_item, 1.0, pearson.scale),
        scores=scores,
        influence=influence,
        departures=pearson.departures if observed.shares.min() < 1 else (),
        notes=tuple(_notes(table, polychorics)),
    )


def latent_correlation(table: Table, values: Floats) -> Correlation:
    """The same for normal scores, and quick however many the rows."""
    is_item = table.ordinal
    if not is_item.any():
        return pairwise_correlation(table, values)
    is_large = len(values) * is_item.sum() * (~is_item).sum() > _MOST_POLYSERIAL_CELLS
    is_fine = (np.diff(np.sort(values.T)) > 0).sum(axis=1) >= _FINE_LEVELS
    if not (to_cut := np.where(is_item, is_fine, is_large)).any():
        return polychoric_correlation(table, values)
    # Cut finely, a column loses little, and its pairs become small tables.
    levels = np.where(to_cut, np.floor(2 * values.clip(-3, 2.9)), values)
    found = polychoric_correlation(replace(table, ordinal=is_item | to_cut), levels)
    return replace(found, table=table)


def _items(table: Table, values: Floats) -> Items:
    if not table.ordinal.any():
        raise InputError(
            "Polychoric correlations need ordinal columns, and none was recognised (whole numbers "
            "with at most 7 values). Name them with `--ordinal`, or use `--correlation npn`."
        )
    columns = values if table.ordinal.all() else values[:, table.ordinal]
    levels = [found[~np.isnan(found)] for found in map(np.unique, columns.T)]
    names = np.array(table.variables, dtype=object)[table.ordinal]
    sizes = np.array([len(found) for found in levels])
    if sizes.max() > _MOST_LEVELS:
        raise InputError(
            f"There are over {_MOST_LEVELS} values in {name_list(names[sizes > _MOST_LEVELS])}, "
            "too many for an ordinal column. Take such columns out of `--ordinal`."
        )
    if len(sizes) * sizes.max() > _MOST_CELLS:
        raise InputError(
            f"Polychoric correlations are limited to {_MOST_CELLS // sizes.max():,} items of "
            f"{sizes.max()} levels, and there are {len(sizes):,}. Use `--correlation npn`."
        )
    return cut_items(columns, levels)


def _require_valid(matrix: Floats, table: Table) -> None:
    extreme = (np.abs(matrix) > LARGEST_CORRELATION - 1e-4).sum(axis=0) > 1
    culprits = [name for name, flag in zip(table.variables, extreme, strict=True) if flag]
    culprits = contradictory_variables(matrix, table.variables) or culprits
    if culprits:
        raise InputError(
            f"The polychoric matrix is not positive definite: the correlations of "
            f"{name_list(culprits)} cannot all hold. The cause is sparse cells: with "
            f"{count(table.n_rows, 'row')}, too many combinations of answers are rare or never "
            "occur. Merge rare categories, or use `--correlation spearman`."
        )


def _notes(table: Table, polychorics: Polychorics) -> Iterator[Note]:
    names = np.array(table.variables, dtype=object)
    items, others = names[table.ordinal], names[~table.ordinal]
    if len(others):
        yield Note("ordinal", items, others=tuple(others))
    if polychorics.padded.any():
        ends = np.array(np.triu_indices(len(items), 1))[:, polychorics.padded]
        yield Note("sparse_cells", items[np.unique(ends)], tables=polychorics.padded.sum())
