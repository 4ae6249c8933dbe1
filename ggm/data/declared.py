"""The codes that the user declares missing or real, in every column or in some."""

import csv
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ggm.core.arrays import Flags, Floats
from ggm.data.finder import ColumnFinder


@dataclass(frozen=True)
class Declared:
    everywhere: tuple[str, ...] = ()
    by_column: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.everywhere or self.by_column)

    def words(self, name: str) -> tuple[str, ...]:
        return self.everywhere + self.by_column.get(name, ())

    def numbers(self, name: str) -> list[float]:
        return [number for word in self.words(name) if (number := _number(word)) is not None]

    def texts(self, name: str) -> list[str]:
        return [word for word in self.words(name) if _number(word) is None]

    def matches(self, name: str, values: Floats) -> Flags:
        """Which `values` are codes, also after being stored in single precision."""
        codes = np.array(self.numbers(name))
        return np.isin(values, [*codes, *codes[np.abs(codes) < 1e7].astype(np.float32)])


def read_declared(given: Any, finder: ColumnFinder, option: str) -> Declared:
    """Read "-99,999", "q1..q6:9", a sequence of these, or a mapping from columns to codes."""
    everywhere: list[str] = []
    by_column: dict[str, tuple[str, ...]] = {}
    for item in [] if given is None else _items(given, finder, option):
        columns, code = _scope_and_code(item, finder)
        if not columns:
            everywhere.append(code)
        for name in finder.find([columns], option):
            by_column[name] = (*by_column.get(name, ()), code)
    return Declared(tuple(everywhere), by_column)


def spelt_codes(given: Any, finder: ColumnFinder, option: str) -> str:
    """Whatever `read_declared` takes, as one text that it reads alike."""
    line = io.StringIO()
    csv.writer(line).writerow(_items(given, finder, option))
    return line.getvalue().removesuffix("\r\n")


def _items(given: Any, finder: ColumnFinder, option: str) -> list[str]:
    if not isinstance(given, Mapping):
        return _codes(given)
    scoped = ((finder.find([columns], option), _codes(codes)) for columns, codes in given.items())
    return [f"{name}:{code}" for names, codes in scoped for name in names for code in codes]


def _codes(given: Any) -> list[str]:
    if isinstance(given, str):
        given = next(csv.reader(io.StringIO(given, newline="")), [])
    elif not isinstance(given, Iterable):
        given = [given]
    return [str(code) for code in given]


def _scope_and_code(item: str, finder: ColumnFinder) -> tuple[str, str]:
    """A colon follows a column's name, or any choice of columns if the code is a number."""
    for cut in reversed([at for at, letter in enumerate(item) if letter == ":"]):
        if item[:cut] in finder.position:
            return item[:cut], item[cut + 1 :].strip()
    columns, _, code = (part.strip() for part in item.rpartition(":"))
    is_scoped = columns in finder.position or (columns and _number(code) is not None)
    return (columns, code) if is_scoped else ("", item.strip())


def _number(word: str) -> float | None:
    try:
        return float(word.replace("−", "-"))
    except ValueError:
        return None
