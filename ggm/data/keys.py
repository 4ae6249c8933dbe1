"""A sheet's columns by name: as numbers, or as keys that sort the rows into sets."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ggm.data.cells import TEXT, as_text, is_number, parse_numbers
from ggm.data.convert import Converted, convert
from ggm.data.declared import Declared
from ggm.data.finder import ColumnFinder
from ggm.data.kinds import is_identifier_name, kind_of_text
from ggm.data.read.sheet import Sheet
from ggm.data.table import Key

# "None" can be a treatment, so fewer words are blanks here than among numbers.
_BLANKS = ("", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "<NA>", ".")
_MOST_DISTINCT = 0.9


@dataclass(frozen=True, eq=False)
class Cells:
    """The columns of a sheet by name, with what it takes to read them."""

    sheet: Sheet
    finder: ColumnFinder
    missing: Declared
    decimal: str | None

    def column(self, name: str) -> pd.Series:
        return self.sheet.column(self.finder.position[name])

    def numbers(self, names: Sequence[str], words: Collection[str]) -> Converted:
        positions = {name: self.finder.position[name] for name in names}
        return convert(self.sheet, positions, self.missing, self.decimal, words)

    def key(self, name: str) -> Key:
        """Levels are in the order of the categories, of the numbers, or of the alphabet."""
        column = self.column(name)
        codes, found = pd.factorize(column if column.dtype != object else column.astype(TEXT), True)
        text = as_text(pd.Series(found), (*_BLANKS, *self.missing.words(name)))
        levels = pd.Series(text.to_pylist(), dtype=object)
        parsed = parse_numbers(text, ".")
        ranks = levels.fillna("").to_numpy()
        if not len(parsed.stray) and not len(parsed.placeholders):
            ranks = parsed.numbers
            levels = levels.str.removesuffix(".0").mask(self.missing.matches(name, ranks))
        is_sorted = isinstance(column.dtype, pd.CategoricalDtype)
        order = np.arange(len(levels)) if is_sorted else np.argsort(ranks, kind="stable")
        # Trimming may have made two levels one.
        merged = np.full(len(levels) + 1, -1)
        merged[order], distinct = pd.factorize(levels.iloc[order])
        names = _labelled(tuple(distinct), self.sheet.value_labels.get(name, {}))
        return Key(name, merged[codes], names, is_identifier_name(name))

    def joint_key(self, names: Sequence[str]) -> Key:
        """One set for each combination of values, as when units are numbered within strata."""
        keys = [self.key(name) for name in names]
        if len(keys) == 1:
            return keys[0]
        parts = np.array([key.codes for key in keys])
        known = (parts >= 0).all(axis=0)
        codes = np.full(parts.shape[1], -1)
        found, codes[known] = np.unique(parts[:, known].T, axis=0, return_inverse=True)
        levels = (",".join(k.levels[j] for k, j in zip(keys, row, strict=True)) for row in found)
        return Key(",".join(names), codes, tuple(levels), named_as_identifier=True)


def _labelled(levels: tuple[str, ...], labels: Mapping[str, str]) -> tuple[str, ...]:
    """The levels under their value labels, unless two would then have one name."""
    names = tuple(labels.get(level) or level for level in levels)
    return names if len(set(names)) == len(names) else levels


def possible_clusters(cells: Cells, in_use: Collection[str]) -> Iterator[Key]:
    """Text and identifier columns, chosen or not, whose values repeat."""
    for name, dtype in zip(cells.finder.names, cells.sheet.dtypes, strict=True):
        if name in in_use:
            continue
        if not is_identifier_name(name) and not (dtype.kind in "OU" and _has_words(cells, name)):
            continue
        column = cells.column(name)
        if column.dtype != np.dtype(object) and column.nunique() > _MOST_DISTINCT * len(column):
            continue
        key = cells.key(name)
        if 2 <= len(key.levels) <= _MOST_DISTINCT * np.count_nonzero(key.codes >= 0):
            yield key


def _has_words(cells: Cells, name: str) -> bool:
    first = as_text(cells.column(name).iloc[:50]).drop_null().to_pylist()
    return 2 * sum(map(is_number, first)) < len(first) and kind_of_text(name, first) == "text"
