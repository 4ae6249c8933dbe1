"""A panel with a column for each variable and wave, such as sleep_t1, as one row for each wave."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.data.kinds import is_identifier_name
from ggm.data.read.sheet import Sheet, distinct_names

# A bare number would make waves of the items PHQ1 and GAD1.
_WAVE = r"(?P<label>(?:t|w|wave|time|visit)[_. ]?(?P<wave>\d+)|pre|post)"
_UNNUMBERED = {"pre": -1, "post": 10**6}
_FORMS = (
    re.compile(rf"(?P<stem>.+?)(?:[_. -]|(?<=[a-z\d])(?=[TW]))(?i:{_WAVE})"),
    re.compile(rf"(?i:{_WAVE})[_. -](?P<stem>.+)"),
)


def stack_waves(sheet: Sheet, settings: Settings) -> tuple[Sheet, Settings]:
    """The long form and the options that read it, or both unchanged if this is no wide panel."""
    names = distinct_names(sheet.header)
    stems: dict[str, dict[int, int]] = {}
    written: dict[int, str] = {}
    for position, name in enumerate(names):
        if found := next(filter(None, (form.fullmatch(name) for form in _FORMS)), None):
            wave = int(found["wave"] or _UNNUMBERED[found["label"].lower()])
            stems.setdefault(found["stem"], {})[wave], written[wave] = position, found["label"]
    stems = {stem: at for stem, at in stems.items() if len(at) > 1 and stem not in names}
    labels = [
        j for j, name in enumerate(names) if name == settings.subject or is_identifier_name(name)
    ]
    is_long = bool(labels) and all(sheet.column(j).dropna().duplicated().any() for j in labels)
    has_day = settings.day not in (None, "none")
    if len(stems) < 2 or is_long or settings.time or has_day or settings.subject == "none":
        return sheet, settings
    waves, n_rows = sorted({wave for at in stems.values() for wave in at}), len(sheet.frame)
    stacked = {position for at in stems.values() for position in at.values()}
    others = [position for position in range(len(names)) if position not in stacked]
    parts = (
        {stem: sheet.column(at[wave]) for stem, at in stems.items() if wave in at} for wave in waves
    )
    long = pd.concat(map(pd.DataFrame, parts), ignore_index=True)[list(stems)]
    rows = np.tile(np.arange(n_rows), len(waves))
    rest = sheet.frame.iloc[rows, others].reset_index(drop=True)
    header = distinct_names([*stems, *(names[j] for j in others), "row", "wave"])
    keys = pd.DataFrame({"row": rows + 1, "wave": np.repeat(np.arange(len(waves)) + 1, n_rows)})
    first = {stem: names[min(at.values())] for stem, at in stems.items()}
    coded = {stem: sheet.value_labels[n] for stem, n in first.items() if n in sheet.value_labels}
    coded[header[-1]] = {str(at + 1): written[wave] for at, wave in enumerate(waves)}
    sheet = replace(
        sheet,
        frame=pd.concat([long, rest, keys], axis=1, ignore_index=True),
        header=header,
        value_labels={**sheet.value_labels, **coded},
        notes=(*sheet.notes, Note("occasions/wide", list(stems), waves=len(waves), rows=n_rows)),
    )
    return sheet, replace(settings, subject=settings.subject or header[-2], time=header[-1])
