"""Questions with several answers: all ticks in one cell, or one column for each choice."""

from collections.abc import Iterator, Sequence
from itertools import compress, groupby

import numpy as np
import pandas as pd

from ggm.core.arrays import Flags, Floats
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import Phrase
from ggm.data.cells import are_ticks, as_text
from ggm.data.choose import Choice
from ggm.data.read.sheet import Sheet

_ROWS_SEEN = 200
# Constant columns with the odd blank are no checkboxes.
_FEWEST_UNTICKED = 0.2


def set_ticks_aside(sheet: Sheet, choice: Choice) -> Sheet:
    if choice.settings.decimal == ",":
        return sheet
    unused = {}
    for name, position in choice.in_text(sheet).items():
        cells = (str(cell).strip() for cell in sheet.column(position).array[:_ROWS_SEEN].dropna())
        if are_ticks(cells, among_decimals=sheet.decimal == ","):
            unused[name] = Phrase("unused/ticks")
            if name in choice.roles.named:
                raise InputError(f"'{name}' cannot be a variable: {unused[name]}.")
    return sheet.without(unused)


def fill_checkboxes(sheet: Sheet, choice: Choice) -> Sheet:
    """Neighbouring columns that each hold one value or a blank become 1 and 0."""
    positions = sorted(choice.finder.position[name] for name in choice.roles.variables)
    filled: dict[int, Floats] = {}
    for boxes in _boxes(sheet, positions):
        ticked = np.array([_is_filled(sheet, j) for j in boxes])
        if (ticked == ticked[0]).all() or 1 - ticked.mean(axis=1).min() < _FEWEST_UNTICKED:
            continue
        # Whoever answered nothing on either side did not get this far.
        first, last = positions.index(boxes[0]), positions.index(boxes[-1])
        beside = positions[max(0, first - 1) : first] + positions[last + 1 : last + 2]
        seen = np.any([*ticked, *(_is_filled(sheet, j) for j in beside)], axis=0) | (not beside)
        filled |= dict(zip(boxes, np.where(seen, ticked, np.nan), strict=True))
    names = [choice.finder.names[j] for j in filled]
    return sheet.with_columns(filled, Note("checkboxes", names)) if filled else sheet


def _boxes(sheet: Sheet, positions: Sequence[int]) -> Iterator[list[int]]:
    """Runs of columns whose only value is a word, 1, or the number of the choice."""
    top, marks = sheet.frame.iloc[:_ROWS_SEEN], {}
    numeric = [j for j in positions if sheet.dtypes[j].kind in "fiu"]
    values = (top if len(numeric) == top.shape[1] else top.iloc[:, numeric]).to_numpy(float)
    varies = np.fmin.reduce(values, initial=np.inf) < np.fmax.reduce(values, initial=-np.inf)
    plain = set(compress(numeric, varies | ~np.isnan(values).any(axis=0)))
    for j in positions:
        if j not in plain and len(pd.unique(top.iloc[:, j].astype(str))) <= 2:
            found = as_text(sheet.column(j)).drop_null().unique().to_pylist()
            if len(found) <= 1:
                marks[j] = "".join(found)
    for _, run in groupby(enumerate(marks), lambda pair: pair[1] - pair[0]):
        boxes = [j for _, j in run if marks[j]]
        numbers = [marks[j] for j in boxes if marks[j][0].isdecimal() and " " not in marks[j]]
        is_numbering = all(n.isdecimal() and 0 < int(n) <= len(marks) + 2 for n in numbers)
        if len(boxes) > 1 and is_numbering:
            yield boxes


def _is_filled(sheet: Sheet, position: int) -> Flags:
    return np.asarray(as_text(sheet.column(position)).is_valid())
