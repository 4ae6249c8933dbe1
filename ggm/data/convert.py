"""From the chosen columns of a sheet to numbers."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ggm.core.arrays import Floats, blocks
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import Phrase, option, row_list, some
from ggm.data.cells import Parsed, as_text, decimal_mark, is_number, parse_numbers
from ggm.data.declared import Declared
from ggm.data.kinds import is_identifier_name, kind_of_text
from ggm.data.read.sheet import Sheet

_AMBIGUOUS = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")
_CELLS_SEEN = 200
# A summary under a column of words has up to three counts.
_MOST_STRAY_NUMBERS = 3


@dataclass(eq=False)
class Converted:
    """`values` is (columns, rows). A column in `left_out` has a reason in place of numbers."""

    values: Floats
    left_out: dict[str, str] = field(default_factory=dict)
    # Booleans and ordered categories.
    ordered: set[str] = field(default_factory=set)
    notes: list[Note] = field(default_factory=list)


def convert(
    sheet: Sheet,
    positions: Mapping[str, int],
    missing: Declared,
    decimal: str | None,
    words: Collection[str] = (),
) -> Converted:
    """The columns at `positions` as numbers. Stray text among them is refused, but in `words`."""
    names, dtypes = list(positions), sheet.dtypes
    everything = list(positions.values()) == list(range(len(dtypes)))
    is_ours = sheet.separator is not None
    if is_ours and everything and not missing and set(dtypes) == {np.dtype(float)}:
        # A large text file is used where it was read to, and is read-only.
        return Converted(sheet.frame.to_numpy().T)
    result = Converted(np.empty((len(names), len(sheet.frame))))
    plain = [isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in dtypes]
    slots = [slot for slot, name in enumerate(names) if plain[positions[name]]]
    _copy_plain(sheet.frame, [positions[names[slot]] for slot in slots], result.values, slots)

    texts: dict[int, pa.Array] = {}
    for slot, (name, position) in enumerate(positions.items()):
        if dtypes[position].kind == "b" or getattr(dtypes[position], "ordered", False):
            result.ordered.add(name)
        if plain[position]:
            continue
        column = sheet.column(position)
        numbers = _typed_numbers(column, missing.words(name))
        result.values[slot] = np.nan if numbers is None else numbers
        if numbers is None and column.dtype.kind in "mM":
            result.left_out[name] = "date"
        elif numbers is None and name in words:
            result.left_out[name] = "text"
        elif numbers is None:
            texts[slot] = as_text(column)
    if texts:
        decimal = decimal or sheet.decimal or _find_decimal(texts, names, sheet.separator)
        _read_texts(texts, names, missing, decimal, result)
    if missing:
        _blank_declared(names, missing, result)
    return result


def _copy_plain(frame: pd.DataFrame, positions: list[int], out: Floats, slots: list[int]) -> None:
    if not positions:
        return
    if positions != list(range(frame.shape[1])):
        frame = frame.iloc[:, positions]
    target = slice(None) if len(slots) == len(out) else slots
    # In pieces, which need little memory and turn quickly if the data are stored row by row.
    for rows in blocks(len(frame), len(positions), max(2**18, 2000 * len(positions))):
        out[target, rows] = frame.iloc[rows].to_numpy(float).T


def _typed_numbers(column: pd.Series, missing: Sequence[str]) -> Floats | None:
    """The values of a column whose type says that it holds numbers or ranks."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories, codes = column.cat.categories, column.cat.codes.to_numpy()
        if categories.dtype.kind in "fiub":
            scores = categories.to_numpy(float)
        elif column.cat.ordered:
            scores = np.where(categories.map(str).isin(missing), np.nan, range(len(categories))) + 1
        else:
            return None
        return np.append(scores, np.nan)[codes]
    column = column.infer_objects() if column.dtype == object else column
    return column.to_numpy(float, na_value=np.nan) if column.dtype.kind in "fiub" else None


def _find_decimal(texts: Mapping[int, pa.Array], names: list[str], separator: str | None) -> str:
    """The table's decimal mark, where its first rows left that open."""
    doubt = None
    for slot, text in texts.items():
        marked = text.filter(pc.match_substring_regex(text, "[.,]"))
        cells = list(filter(is_number, marked[:_CELLS_SEEN].to_pylist()))
        if 2 * len(cells) <= min(len(marked), _CELLS_SEEN):
            continue
        if mark := decimal_mark(cells):
            return mark
        may_group = "," in cells[0] or separator == ";" or _has_hundreds(text)
        if _AMBIGUOUS.fullmatch(cells[0]) and may_group:
            doubt = doubt or (names[slot], cells[0], text.index(cells[0]).as_py() + 1)
    if doubt:
        raise InputError(
            "'{}' has '{}' in row {:,}, where the mark could be a decimal mark or could group "
            "thousands. Say which is the decimal mark: `--decimal .` or `--decimal ,`".format(
                *doubt
            )
        )
    return "."


def _has_hundreds(text: pa.Array) -> bool:
    """Beside 987 and 640, the cell 1.234 is more likely a thousand than a fraction."""
    return len(text.filter(pc.match_substring_regex(text, r"^-?[1-9]\d\d$")).unique()) >= 3


def _read_texts(
    texts: dict[int, pa.Array], names: list[str], missing: Declared, decimal: str, result: Converted
) -> None:
    stray: dict[str, tuple[list[int], list[str]]] = {}
    placeholders: dict[str, list[int]] = {}
    for slot in list(texts):
        name, text = names[slot], texts.pop(slot)
        parsed = parse_numbers(text, decimal, missing.texts(name))
        if len(parsed.stray) and _is_text(name, text, parsed):
            result.left_out[name] = kind_of_text(name, text.drop_null()[:_CELLS_SEEN].to_pylist())
            continue
        result.values[slot] = parsed.numbers
        if len(parsed.stray):
            cells = text.take(parsed.stray).unique()[:3].to_pylist()
            stray[name] = (parsed.stray + 1).tolist(), cells
        if len(parsed.placeholders):
            placeholders[name] = (parsed.placeholders + 1).tolist()
    places = [Phrase("at/rows", name=name, rows=rows) for name, rows in placeholders.items()]
    note = Note("placeholders", placeholders, places=places)
    if stray:
        raise InputError(_stray_message(stray, decimal) + (f" {note}" if places else ""))
    if places:
        result.notes.append(note)


def _is_text(name: str, text: pa.Array, parsed: Parsed) -> bool:
    """Words, as against numbers with slips. A few words repeated, such as <LOD, are slips."""
    numbers = parsed.numbers[~np.isnan(parsed.numbers)]
    if is_identifier_name(name):
        return True
    if len(numbers) >= len(parsed.stray):
        return False
    words = text.take(parsed.stray).unique()
    if all(map(is_number, words[:_CELLS_SEEN].to_pylist())):
        return False
    return len(words) >= len(np.unique(numbers)) or len(numbers) <= _MOST_STRAY_NUMBERS


def _stray_message(stray: Mapping[str, tuple[list[int], list[str]]], decimal: str) -> str:
    places = [
        f"'{name}' has {', '.join(repr(cell[:40]) for cell in cells)} in {row_list(rows)}"
        for name, (rows, cells) in stray.items()
    ]
    cells = list(dict.fromkeys(cell for _, found in stray.values() for cell in found))[:5]
    codes = ['"{}"'.format(c.replace('"', '""')) if set(c) & set(',"') else c for c in cells]
    other_mark = f" The other numbers use '{decimal}' as their decimal mark."
    return (
        f"There is text among the numbers: {some(places)}.{other_mark * any(map(is_number, cells))}"
        f" Correct these cells, declare them missing with {option('na_values', codes)}, or leave "
        "the column out with `--exclude`."
    )


def _blank_declared(names: list[str], missing: Declared, result: Converted) -> None:
    blanked = {}
    for name, column in zip(names, result.values, strict=True):
        cells = missing.matches(name, column)
        if cells.any():
            column[cells] = np.nan
            blanked[name] = Phrase("at/cells", name=name, cells=int(cells.sum()))
    if blanked:
        result.notes.append(Note("missing_codes", blanked, places=list(blanked.values())))
