"""Unordered categories as variables."""

from dataclasses import replace
from unicodedata import normalize

import numpy as np
import pandas as pd

from ggm.core.arrays import Integers
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import count, option
from ggm.data.cells import PLACEHOLDERS
from ggm.data.table import Key

MOST_LEVELS = 12
# A level with fewer rows than this is one row's luck, which no test can judge.
_FEWEST_ROWS = 5
_RARE = "(rare)"


def tidied(key: Key) -> Key:
    """`key` with "Male" and "male." as one level, and with "?" and the like as blanks."""
    folded = [
        None if word in PLACEHOLDERS else normalize("NFKC", word).casefold().rstrip(".")
        for word in key.levels
    ]
    return _merged(key, pd.factorize(pd.Series(folded, dtype=object))[0])


def has_few_levels(key: Key) -> bool:
    """Whether most rows fall into a few sets, as those of labels and free text do not."""
    sizes = key.sizes()
    common = sizes[sizes >= _fewest_rows(key)]
    is_filled = 2 * sizes.sum() >= len(key.codes)
    return is_filled and 2 <= len(common) <= MOST_LEVELS and common.sum() >= 0.9 * sizes.sum()


def as_category(key: Key, is_node: bool) -> tuple[Key, list[Note]]:
    """`key` with only the levels in use. A node's rare levels are one, or blank if still rare."""
    sizes, notes = key.sizes(), []
    if 2 * np.count_nonzero(sizes) > max(sizes.sum(), 4):
        raise InputError(
            f"'{key.name}' has {count(int(np.count_nonzero(sizes)), 'value')} in "
            f"{count(sizes.sum(), 'row')}, so it labels them and is no category. Choose the "
            "columns without it."
        )
    target = np.where(sizes > 0, np.arange(len(sizes)), -1)
    rare = np.flatnonzero((sizes > 0) & (sizes < _fewest_rows(key)))
    if is_node and len(rare):
        rows = int(sizes[rare].sum())
        pooled = rows >= _fewest_rows(key)
        target[rare] = len(sizes) if pooled else -1
        code = "rare_levels/pooled" if pooled else "rare_levels/blank"
        notes.append(Note(code, [key.name], levels=len(rare), rows=rows))
    key = _merged(key, target)
    if len(key.levels) < 2:
        raise InputError(
            f"Nearly all rows have the same value in '{key.name}', so it cannot be a variable. "
            f"Leave it out with {option('exclude', [key.name])}."
        )
    if notes and pooled:
        key = replace(key, levels=(*key.levels[:-1], _RARE))
    return key, notes


def _fewest_rows(key: Key) -> int:
    return min(_FEWEST_ROWS, max(2, len(key.codes) // 10))


def _merged(key: Key, target: Integers) -> Key:
    """Levels with one `target` become the first of them, and those with -1 become blanks."""
    kept, first = np.unique(target, return_index=True)
    kept, first = kept[kept >= 0], first[kept >= 0]
    codes = np.append(np.where(target < 0, -1, np.searchsorted(kept, target)), -1)
    return replace(key, codes=codes[key.codes], levels=tuple(key.levels[j] for j in first))
