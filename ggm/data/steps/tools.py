"""The columns and rows that a tool adds to the data."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ggm.core.notes import Note
from ggm.core.wording import Phrase
from ggm.data.cells import as_text, word_lists
from ggm.data.choose import Choice
from ggm.data.read.sheet import Sheet

_PUNCTUATION = re.compile(r"[^\w\0]+|_")


def set_tool_columns_aside(sheet: Sheet, choice: Choice) -> Sheet:
    chosen = set(choice.roles.variables) - choice.roles.named
    unused = {
        name: Phrase("unused/tool", tool=tool)
        for tool, _, positions in _tools(sheet.header)
        for name in (choice.finder.names[j] for j in positions.values())
        if name in chosen
    }
    return sheet.without(unused)


def set_row_names_aside(sheet: Sheet, choice: Choice) -> Sheet:
    """Names such as 1333.1130896 would pass for measurements."""
    name = "".join(choice.finder.names[:1])
    is_guessed = name in choice.roles.variables and name not in choice.roles.named
    if not is_guessed or sheet.header[0] or not all(sheet.header[1:]):
        return sheet
    top = as_text(sheet.frame.iloc[:200, 0]).to_pylist()
    are_names = top and len(set(top)) == len(top) and re.fullmatch(r"\d+\.\d+", str(top[0]))
    return sheet.without({name: Phrase("unused/row_names")}) if are_names else sheet


def blank_previews(sheet: Sheet, choice: Choice) -> Sheet:
    """Emptied rather than removed, so that the other rows keep their numbers."""
    for tool, about, positions in _tools(sheet.header):
        previews = np.zeros(len(sheet.frame), bool)
        for name, marks in about.get("previews", {}).items():
            if name in positions:
                cells = as_text(sheet.column(positions[name])).to_pandas()
                previews |= cells.str.lower().isin(marks).to_numpy()
        if previews.any() and "preview" not in choice.real.everywhere:
            note = Note("previews", tool=tool, rows=(np.flatnonzero(previews) + 1).tolist())
            emptied = {j: sheet.column(j).mask(previews) for j in range(len(sheet.header))}
            sheet = sheet.with_columns(emptied, note)
    return sheet


def _tools(header: Sequence[str]) -> Iterator[tuple[str, Mapping[str, Any], dict[str, int]]]:
    """Each tool that has left its mark, with the positions of its columns by their bare names."""
    # As one text, since a table may have 100,000 names.
    text = _PUNCTUATION.sub("", "\0".join(["", *header, ""]).casefold())
    for tool, about in word_lists("survey_tools").items():
        if re.search(f"\0({'|'.join(about['marks'])})\0", text):
            is_own = re.compile("|".join(about["marks"] + about["others"])).fullmatch
            names = (_PUNCTUATION.sub("", name.casefold()) for name in header)
            # A question may have the name of one of the tool's columns, which come first.
            positions: dict[str, int] = {}
            for position, name in enumerate(names):
                if is_own(name):
                    positions.setdefault(name, position)
            if len(positions) > 1:
                yield tool, about, positions
