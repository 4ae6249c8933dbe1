"""Values whose label says that there is no answer, such as "Don't know"."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache

import pandas as pd

from ggm.core.notes import Note
from ggm.core.wording import Phrase, option
from ggm.data.cells import as_text, word_lists
from ggm.data.choose import Choice
from ggm.data.declared import Declared
from ggm.data.read.sheet import Sheet

_WHOLE = re.compile(r"-?[0-9]+")
_ASIDE = re.compile(r"\(.*?\)|\[.*?\]")
# The slash of "N/A" parts nothing.
_BETWEEN_PHRASES = re.compile(r"(?<!\bn)/|[,;:、或]| - | – | or ")


def blank_no_answers(sheet: Sheet, choice: Choice) -> Sheet:
    """The sheet with such values blank in the columns in use, unless they are declared real."""
    blanked: dict[int, pd.Series] = {}
    found: dict[tuple[str, str], dict[str, int]] = {}
    in_use = dict.fromkeys([*choice.roles.variables, *choice.roles.keys])
    for name in filter(sheet.value_labels.__contains__, in_use):
        labels, position = sheet.value_labels[name], choice.finder.position[name]
        for code in _no_answer_codes(labels):
            column = blanked.get(position, sheet.column(position))
            cells = as_text(column, blanks=()).to_numpy(zero_copy_only=False) == code
            if cells.any() and not _is_real(code, name, choice.real):
                blanked[position] = column.mask(cells)
                found.setdefault((code, labels[code]), {})[name] = int(cells.sum())
    return sheet.with_columns(blanked, _note(found)) if found else sheet


def _is_real(code: str, name: str, real: Declared) -> bool:
    return code in real.words(name) or code in (f"{number:.15g}" for number in real.numbers(name))


def _no_answer_codes(labels: Mapping[str, str]) -> list[str]:
    absent = [code for code, label in labels.items() if says("no_answer", label)]
    undecided = [code for code, label in labels.items() if says("undecided", label)]
    scale = [int(code) for code in labels.keys() - {*absent, *undecided} if _WHOLE.fullmatch(code)]
    middle = f"{(min(scale) + max(scale)) / 2:g}" if scale else None
    return absent + [code for code in undecided if code != middle]


def says(kind: str, label: str) -> bool:
    """The first phrase decides: "Refused / other" is no answer, and "Never / N/A" is one."""
    label = unicodedata.normalize("NFKC", label).casefold()
    phrases = [*_BETWEEN_PHRASES.split(_ASIDE.sub("", label)), *_BETWEEN_PHRASES.split(label)]
    first = next(filter(None, map(_letters, phrases)), "")
    return not _wordings(kind).isdisjoint([first, _letters(label)])


@cache
def _wordings(kind: str) -> frozenset[str]:
    return frozenset(map(_letters, word_lists("no_answers")[kind]))


def _letters(phrase: str) -> str:
    return "".join(filter(str.isalpha, phrase.casefold()))


def _note(found: Mapping[tuple[str, str], Mapping[str, int]]) -> Note:
    places = [
        Phrase("at/label", label=label, value=code, cells=sum(cells.values()), names=list(cells))
        for (code, label), cells in found.items()
    ]
    remedy = option("real_values", dict.fromkeys(code for code, _ in found))
    columns = dict.fromkeys(name for cells in found.values() for name in cells)
    return Note("no_answers", columns, places=places, remedy=remedy)
