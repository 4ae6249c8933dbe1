"""Numbers as people write them in cells."""

import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ggm.core.arrays import Floats, Integers

# Not "str", under which pandas 2 turns a blank into the word "nan".
TEXT = pd.StringDtype("pyarrow")
# What statistics programs write for a missing value.
BLANKS = ("", "NA", "N/A", "n/a", "na", "NaN", "nan", "NAN", "NULL", "null", "None", "<NA>", "#N/A")
DASHES = ("-", "--", "–", "—")
# Also read as blanks, but with a note, since they could be slips or failed formulas.
PLACEHOLDERS = (
    *DASHES,
    *(".", "..", "?", "n.a.", "N.A.", "missing", "Missing", "\\N"),
    *("#NULL!", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NV"),
)
NO_VALUE = frozenset(BLANKS + PLACEHOLDERS)

_SPACES = " \u00a0\u202f\u2009"
_CURRENCY = "$€£¥￥₹"


def _grammar(decimal: str) -> str:
    mark, other = (r"\.", ",") if decimal == "." else (",", r"\.")
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{other}'’{_SPACES}][0-9]{{3}})+"
    lakhs = rf"[1-9][0-9]?(?:{other}[0-9]{{2}})+{other}[0-9]{{3}}"
    digits = rf"(?:(?:{grouped}|{lakhs}|[0-9]+)(?:{mark}[0-9]*)?|{mark}[0-9]+)"
    unit = rf"(?:[{_CURRENCY}][{_SPACES}]?)?"
    after = rf"(?:[{_SPACES}]?[%{_CURRENCY}])?"
    plain = rf"{digits}(?:[eE][-+−]?[0-9]+)?{after}"
    return rf"(?:[-+−–]?{unit}{plain}|{unit}[-−–]{plain}|{unit}\({unit}{plain}\)|{digits}-)"


_GRAMMARS = {decimal: _grammar(decimal) for decimal in ".,"}
_PATTERNS = {decimal: re.compile(grammar) for decimal, grammar in _GRAMMARS.items()}
_ANY_NUMBER = re.compile(rf"-?[0-9]+(?:\.[0-9]+)?|(?:{'|'.join(_GRAMMARS.values())})[*†]*")
_TICKS = re.compile(r"[1-9][0-9]?([,;|] ?[1-9][0-9]?)*")
_NUMBER, _LABEL = r"(?P<number>[-+]?[0-9]{1,3})", r"(?P<label>[^\W\d_].*?)"
_NUMBER_FIRST = re.compile(rf"[(\[]?{_NUMBER}\s?[-–—=:：.、)(（\[\]\n]\s*{_LABEL}", re.S)
_LABEL_FIRST = re.compile(rf"{_LABEL}\s?[(（\[\n]{_NUMBER}[)）\]]?")


def is_number(cell: str) -> bool:
    """Whether `cell` is a number under either decimal mark, perhaps with a journal's stars."""
    return _ANY_NUMBER.fullmatch(cell) is not None


def numbers_among(cells: Iterable[str]) -> set[str]:
    """Those of many `cells` for which `is_number` holds."""
    return set(filter(_ANY_NUMBER.fullmatch, set(cells)))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most of `cells` call for; None if all can be read either way, as 1,234 can."""
    marked = [cell for cell in cells if "." in cell or "," in cell]
    point, comma = (len(list(filter(_PATTERNS[mark].fullmatch, marked))) for mark in ".,")
    votes = point - comma
    return None if votes == 0 else "." if votes > 0 else ","


def are_ticks(cells: Iterable[str], among_decimals: bool = False) -> bool:
    """Whether a column's cells list the numbers of choices, as "1,3" may."""
    lists = []
    for cell in cells:
        if _TICKS.fullmatch(cell):
            lists.append([int(tick) for tick in re.findall("[0-9]+", cell)])
        elif cell not in NO_VALUE:
            return False
    choices = {tick for ticks in lists for tick in ticks}
    if not choices or any(len(set(ticks)) < len(ticks) for ticks in lists):
        return False
    if max(map(len, lists)) > 2:
        return True
    # Decimals fall as well as rise, halves always end in 5, and quarters skip from 5 to 25.
    pairs = [ticks for ticks in lists if len(ticks) == 2]
    rising = all(first < second for first, second in pairs) and len({b for _, b in pairs}) > 1
    return rising and max(choices) <= len(choices) + 1 and not among_decimals


def cells_of_numbers(rows: Iterable[Iterable[str]]) -> Iterator[str]:
    """The cells that may vote on the decimal mark."""
    for column in zip_longest(*rows, fillvalue=""):
        written = "".join(column)
        if "." in written or ("," in written and not are_ticks(column)):
            yield from column


def labelled_number(cell: str) -> tuple[float, str] | None:
    """The two parts of "4 - Agree", "5 (Very much)" or "Agree (4)"."""
    found = _NUMBER_FIRST.fullmatch(cell) or _LABEL_FIRST.fullmatch(cell)
    return (float(found["number"]), found["label"].rstrip(")）]")) if found else None


@cache
def word_lists(name: str) -> dict[str, Any]:
    """One of the TOML files of this folder."""
    return tomllib.loads(files("ggm.data").joinpath(f"{name}.toml").read_text("utf-8"))


def as_text(column: pd.Series, blanks: Collection[str] = BLANKS) -> pa.Array:
    """The cells as trimmed text, null for a blank."""
    if column.dtype.kind == "f":
        column = column.astype(TEXT).str.removesuffix(".0")
    elif not isinstance(column.dtype, pd.StringDtype):
        column = column.astype(object).map(str, na_action="ignore").astype(TEXT)
    text = pa.array(column, pa.large_string())
    text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    return _without(pc.utf8_trim_whitespace(text), blanks)


@dataclass(frozen=True)
class Parsed:
    """A text column as numbers, with the rows whose cell was not one."""

    numbers: Floats
    placeholders: Integers
    stray: Integers


def parse_numbers(text: pa.Array, decimal: str, missing: Collection[str] = ()) -> Parsed:
    """Read `text`, in which the words in `missing` stand for blanks."""
    text = _without(text, missing) if missing else text
    placeholders = _flags(pc.is_in(text, pa.array(PLACEHOLDERS)))
    text = pc.if_else(placeholders, None, text) if placeholders.any() else text
    try:
        numbers, stray = _plain_numbers(text, decimal), np.zeros(0, dtype=bool)
    except pa.ArrowInvalid:
        # Ratings and words repeat, so each distinct cell is read once.
        encoded = text.dictionary_encode()
        codes = encoded.indices.fill_null(-1).to_numpy()
        numbers = np.append(_spelled_numbers(encoded.dictionary, decimal), np.nan)[codes]
        stray = np.isnan(numbers) & (codes >= 0)
    return Parsed(numbers, np.flatnonzero(placeholders), np.flatnonzero(stray))


def _plain_numbers(text: pa.Array, decimal: str) -> Floats:
    if decimal == ",":
        # Here a point groups thousands, so it must not pass for a decimal mark.
        text = pc.replace_substring(pc.replace_substring(text, ".", "'"), ",", ".")
    _floats(text[:20])  # Arrow is slow to give up on a long column of words.
    return _floats(text)


def _spelled_numbers(cells: pa.Array, decimal: str) -> Floats:
    full_width = pc.match_substring_regex(cells, "[０-９]")
    cells = pc.if_else(full_width, pc.utf8_normalize(cells, "NFKC"), cells)
    lower = pc.utf8_lower(cells)
    truth = pc.index_in(lower, pa.array(["false", "true", "falsch", "wahr", "faux", "vrai"]))
    if truth.null_count < len(cells) and not any(map(is_number, cells[:20].to_pylist())):
        return _floats(truth) % 2
    valid = pc.match_substring_regex(cells, rf"^(?:{_GRAMMARS[decimal]}|[-+]?(?i:inf|infinity))$")
    plain = pc.replace_substring_regex(pc.if_else(valid, lower, None), "[−–(]", "-")
    plain = pc.replace_substring_regex(plain, "^(.+)-$", r"-\1")
    plain = pc.replace_substring_regex(plain, f"[^-0-9a-z{decimal}]", "")
    numbers = _floats(pc.replace_substring(plain, ",", ".")).copy()
    # 12% beside 0.12 could be on either scale, so the rarer spelling is not taken for a number.
    percent = _flags(pc.ends_with(cells, "%"))
    bare = ~percent & (np.abs(numbers) > 0)
    if percent.any() and bare.any():
        numbers[min(percent, bare, key=np.count_nonzero)] = np.nan
    return numbers


def _without(text: pa.Array, words: Collection[str]) -> pa.Array:
    return pc.if_else(pc.is_in(text, pa.array(list(words), text.type)), None, text)


def _floats(cells: pa.Array) -> Floats:
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _flags(cells: pa.Array) -> np.ndarray:
    return cells.to_numpy(zero_copy_only=False)
