"""The variables as the checks see them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ggm.core.arrays import Flags, Floats, Integers

SAMPLE_ROWS = 1000
LONGEST_SCALE = 10


@dataclass(frozen=True, eq=False)
class Columns:
    """`values` is (variables, rows). Checks screen a sample of the rows, and confirm on all."""

    names: tuple[str, ...]
    values: Floats
    low: Floats
    high: Floats
    row_numbers: Integers
    complete: Flags
    # For each column that may mark clusters, every row's code.
    clusters: tuple[Integers, ...] = ()

    @cached_property
    def sampled_rows(self) -> Integers:
        return spread_rows(self.values.shape[1], SAMPLE_ROWS)

    @cached_property
    def sample(self) -> Floats:
        return self.rows(self.sampled_rows)

    @cached_property
    def scores(self) -> Floats:
        """The sample, standardised, in the single precision that is enough for a screen."""
        return standardised(self.sample).astype(np.float32)

    @cached_property
    def deciles(self) -> Floats:
        """Of the sample: (11, variables), from its least value to its greatest."""
        ordered = np.sort(self.sample, axis=1)
        last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1) - 1, 0)
        places = np.rint(np.linspace(0, 1, 11)[:, None] * last).astype(np.intp)
        return ordered[np.arange(len(ordered)), places]

    def without(self, names: Collection[str]) -> "Columns":
        if not names:
            return self
        kept = [j for j, name in enumerate(self.names) if name not in names]
        values = self.values[kept]
        return replace(
            self,
            names=self.named(kept),
            values=values,
            low=self.low[kept],
            high=self.high[kept],
            complete=np.asarray(~np.isnan(values).any(axis=0)),
        )

    def rows(self, rows: Integers) -> Floats:
        # `take` is the faster, but would first copy all of an array that has gaps.
        if self.values.flags.c_contiguous:
            return self.values.take(rows, axis=1)
        return np.ascontiguousarray(self.values[:, rows])

    def present(self, position: int) -> Floats:
        column = self.values[position]
        return column[~np.isnan(column)]

    def named(self, positions: Integers | list[int] | tuple[int, ...]) -> tuple[str, ...]:
        return tuple(self.names[position] for position in positions)


def is_scale(low: Floats | float, high: Floats | float) -> Flags:
    """Whether a range could be that of the answers to a question."""
    return np.asarray((low % 1 == 0) & (high % 1 == 0) & (np.maximum(-low, high) <= LONGEST_SCALE))


def spread_rows(n_rows: int, size: int) -> Integers:
    """`size` rows from all over the table, in steps that keep time with no repeating design."""
    if n_rows <= size:
        return np.arange(n_rows)
    edges = np.arange(size + 1) * n_rows // size
    golden = np.modf(np.arange(size) * 0.6180339887)[0]
    return edges[:-1] + (golden * np.diff(edges)).astype(np.intp)


def standardised(values: Floats) -> Floats:
    """Each variable centred and of length 1, with 0 for a blank, and all 0 if it is constant."""
    scores = values - np.fmin.reduce(values, axis=1, keepdims=True)
    blank = np.isnan(scores)
    scores[blank] = 0
    scores -= (scores.sum(axis=1) / np.maximum(1, (~blank).sum(axis=1)))[:, None]
    scores[blank] = 0
    lengths = np.sqrt(np.einsum("ij,ij->i", scores, scores))
    scores *= 1 / np.where(lengths > 0, lengths, 1)[:, None]
    return scores


def strongest(products: Floats) -> tuple[Floats, Integers]:
    """The size and the place of the largest entry in each row. `products` is overwritten."""
    places = np.abs(products, out=products).argmax(axis=1)
    return products[np.arange(len(products)), places], places
