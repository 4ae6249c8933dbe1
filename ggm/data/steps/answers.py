"""Answers in words, as ordered categories or as the numbers that they carry."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import Phrase, name_list, option
from ggm.data.cells import NO_VALUE, TEXT, as_text, is_number, labelled_number, word_lists
from ggm.data.choose import Choice
from ggm.data.read.sheet import Sheet
from ggm.data.steps.no_answers import says

_MOST_WORDS = 40
_PLAIN_NUMBER = r"^[-+]?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?$"
_CODE = re.compile(r"AO?([0-9]{1,3})")
# A letter before an answer, and an explanation after it.
_TRIMMINGS = re.compile(r"^[a-j][.)、] ?| ?\(.*\)$")
_MIDDLE = "?"

# The place of each wording.
Scale = Mapping[str, int]


@dataclass(frozen=True, eq=False)
class _Answers:
    """A column's distinct `cells`, without those that are blank."""

    name: str
    position: int
    text: pa.Array
    cells: Sequence[str]
    # Whether the cells are all there; of a measurement, only the words are.
    whole: bool

    def lookup(self, values: Mapping[str, Any], blank: Any) -> np.ndarray:
        found = pc.index_in(self.text, pa.array(list(values), self.text.type))
        return np.array([*values.values(), blank])[found.fill_null(-1).to_numpy()]


def score_answers(sheet: Sheet, choice: Choice) -> Sheet:
    given = _given_scales(choice.settings.answers)
    columns = list(_columns_with_words(sheet, choice))
    have_codes = [c for c in columns if any(map(_CODE.fullmatch, c.cells))]
    new: dict[int, Any] = {}
    places: dict[_Answers, tuple[Scale, dict[str, int]]] = {}
    absent: dict[str, list[str]] = {}
    labelled, unknown = [], {}
    for column in columns:
        name, real = column.name, choice.real.words(column.name)
        answers = [cell for cell in column.cells if cell in real or not says("no_answer", cell)]
        unsure = [cell for cell in answers if cell not in real and says("undecided", cell)]
        sure = [cell for cell in answers if cell not in unsure]
        is_ordered = column.whole and name not in choice.roles.nominal
        if is_ordered and (found := _on_a_scale(column.cells, answers, sure, given)):
            places[column], answers = found, list(found[1])
        elif is_ordered and (numbers := _numbers(answers, has_fellows=len(have_codes) > 1)):
            new[column.position], answers = column.lookup(numbers, np.nan), list(numbers)
            labelled.append(name)
        else:
            if all(cell in NO_VALUE or re.match(_PLAIN_NUMBER, cell) for cell in sure):
                answers = sure
            elif is_ordered and (rows := _off_the_scale(column, sure)):
                unknown[name] = Phrase("at/rows", name=name, rows=rows)
        if dropped := [cell for cell in column.cells if cell not in (*answers, *NO_VALUE)]:
            absent[name] = dropped
            is_absent = column.lookup(dict.fromkeys(dropped, True), False)
            new.setdefault(column.position, pd.Series(column.text, dtype=TEXT).mask(is_absent))
    _refuse_idle(given, [scale for scale, _ in places.values()], columns)

    orders: dict[tuple[str, ...], list[str]] = {}
    for column, (scale, own) in places.items():
        levels = _levels(own, [other for same, other in places.values() if same is scale])
        codes = column.lookup({cell: list(levels).index(own[cell]) for cell in own}, -1)
        new[column.position] = pd.Categorical.from_codes(codes, list(levels.values()), True)
        orders.setdefault(tuple(levels.values()), []).append(column.name)
    notes = [Note("answers/scale", names, order=" < ".join(o)) for o, names in orders.items()]
    if labelled:
        notes.append(Note("answers/labelled", labelled))
    if unknown:
        notes.append(Note("answers/unknown", unknown, serious=True, places=[*unknown.values()]))
    if absent:
        words = sorted({word for found in absent.values() for word in found})
        notes.append(Note("no_answers/words", absent, words=words))
    return sheet.with_columns(new, *notes)


def _columns_with_words(sheet: Sheet, choice: Choice) -> Iterator[_Answers]:
    for name, position in choice.in_text(sheet).items():
        if getattr(sheet.dtypes[position], "ordered", False):
            continue
        column = sheet.column(position)
        top = set(map(str, column.array[: 2 * _MOST_WORDS]))
        if sum(not is_number(cell) for cell in top) > _MOST_WORDS:
            continue
        # "None" is the foot of some scales, so it is not yet a blank.
        text = as_text(column, (*NO_VALUE - {"None"}, *choice.missing.words(name)))
        cells = text.unique().drop_null()
        words = cells.filter(pc.invert(pc.match_substring_regex(cells, _PLAIN_NUMBER)))
        whole = len(cells) <= _MOST_WORDS
        cells = cells if whole else words
        if 0 < len(words) <= _MOST_WORDS:
            yield _Answers(name, position, text, cells.to_pylist(), whole)


def _key(answer: str) -> str:
    plain = unicodedata.normalize("NFKC", answer).casefold().replace("’", "'").replace("–", "-")
    return " ".join(plain.split()).rstrip(".。!")


def _given_scales(answers: Any) -> list[Scale]:
    scales: list[Scale] = []
    for written in [answers] if isinstance(answers, str) else answers or ():
        # An answer may itself begin with the sign, as in "<1 year<1-2 years".
        words = [_key(word) for word in re.split(r"(?<=[^<\s])\s*<", str(written))]
        if not all(words) or len(set(words)) < max(2, len(words)):
            raise InputError(
                f"`--answers` cannot be {written!r}. Give different answers from least to most, "
                f"as in {option('answers', ['Never<Rarely<Often'])}."
            )
        scales.append({word: place for place, word in enumerate(words)})
    return scales


@cache
def known_scales() -> list[Scale]:
    listed = word_lists("scales")
    middle = " | ".join([*listed["middle"], *word_lists("no_answers")["undecided"]])
    return [
        {
            _key(word): place
            for place, words in enumerate(order.replace(_MIDDLE, middle).split("<"))
            for word in words.split("|")
        }
        for order in listed["scales"].values()
    ]


def unmark_scales(sheet: Sheet, choice: Choice) -> Sheet:
    """SPSS marks many items as nominal whose labels are in order."""
    marked = sheet.nominal & sheet.value_labels.keys()
    ordered = {name for name in marked if _are_ordered(sheet.value_labels[name].values())}
    return replace(sheet, nominal=sheet.nominal - ordered) if ordered else sheet


def _are_ordered(labels: Collection[str]) -> bool:
    """Whether most `labels` are on a known scale, or are quantities such as "18-24"."""
    on_a_scale = max(sum(_place(a, s) is not None for a in labels) for s in known_scales())
    return 2 * max(on_a_scale, sum(bool(re.search(r"\d", a)) for a in labels)) > len(labels)


def _place(cell: str, scale: Scale) -> int | None:
    return scale.get(_key(cell), scale.get(_TRIMMINGS.sub("", _key(cell))))


def _on_a_scale(
    cells: Sequence[str], answers: Sequence[str], sure: Sequence[str], given: Sequence[Scale]
) -> tuple[Scale, dict[str, int]] | None:
    """The first scale that has a place of its own for each of the `sure` answers."""
    for scale in [*given, *known_scales()]:
        is_given = any(scale is other for other in given)
        needed = [cell for cell in sure if cell not in NO_VALUE or _key(cell) in scale]
        # "Not sure" is the middle of a scale only if nothing else is.
        for tried in (cells, answers, needed) if is_given else (answers, needed):
            own = {cell: place for cell in tried if (place := _place(cell, scale)) is not None}
            wordings = set(map(_key, own))
            if own.keys() >= set(needed) and len(set(own.values())) == len(wordings) > 1:
                return scale, own
    return None


def _levels(own: Mapping[str, int], fellows: Collection[Mapping[str, int]]) -> dict[int, str]:
    """The scale's points by their places, with those that only its `fellows` were given."""
    places = set(own.values())

    def fits(other: Mapping[str, int]) -> bool:
        gaps = {p for p in other.values() if min(places) < p < max(places)} - places
        return set(map(_key, own)) <= set(map(_key, other)) and len(gaps) <= 1

    fullest = max(filter(fits, fellows), key=lambda other: len(set(other.values())))
    return dict(sorted((place, cell) for cell, place in fullest.items()))


def _numbers(cells: Sequence[str], has_fellows: bool) -> dict[str, float]:
    """The numbers in "4 - Agree", "5 (Very much)" and "A4", if each has but one label."""
    numbers, labels = {}, {}
    for cell in cells:
        if re.fullmatch("-?[0-9]+", cell):
            numbers[cell] = float(cell)
        elif has_fellows and (code := _CODE.fullmatch(cell)):
            numbers[cell], labels[float(code[1])] = float(code[1]), ""
        elif found := labelled_number(cell) or _number_and_answer(cell):
            numbers[cell], label = found
            if labels.setdefault(numbers[cell], _key(label)) != _key(label):
                return {}
        elif cell not in NO_VALUE and not says("undecided", cell):
            return {}
    scale = [n for n in numbers.values() if not _is_evasive(labels.get(n, ""))] or [0]
    middle = [
        n for n in labels if says("undecided", labels[n]) and 2 * n == min(scale) + max(scale)
    ]
    return {cell: n for cell, n in numbers.items() if n in scale + middle} if labels else {}


def _number_and_answer(cell: str) -> tuple[float, str] | None:
    """With only a space between them, "3 often" is a label and "3 months" a unit."""
    found = re.fullmatch(r"(-?[0-9]+)\s*(\D+)", cell)
    known = found and any(_key(found[2]) in scale for scale in known_scales())
    return (float(found[1]), found[2]) if found and (known or _is_evasive(found[2])) else None


def _is_evasive(label: str) -> bool:
    return says("no_answer", label) or says("undecided", label)


def _off_the_scale(column: _Answers, cells: Sequence[str]) -> list[int]:
    """The few rows that keep a column from being on a known scale."""
    cells = [cell for cell in cells if cell not in NO_VALUE]
    odd = min(([c for c in cells if _place(c, s) is None] for s in known_scales()), key=len)
    if 2 * len(odd) >= len(cells):
        return []
    return (np.flatnonzero(column.lookup(dict.fromkeys(odd, True), False)) + 1).tolist()


def _refuse_idle(
    given: Sequence[Scale], used: Sequence[Scale], columns: Sequence[_Answers]
) -> None:
    for scale in given:
        if not any(scale is other for other in used):
            near = max(columns, key=lambda c: sum(_key(a) in scale for a in c.cells), default=None)
            lacking = [cell for cell in near.cells if _key(cell) not in scale] if near else []
            hint = f" '{near.name}' also has {name_list(lacking, 5)}." if near and lacking else ""
            raise InputError(
                f"No variable has only the answers {name_list(scale)}.{hint} List every answer in "
                "`--answers`, and declare those without a place with `--na-values`."
            )
