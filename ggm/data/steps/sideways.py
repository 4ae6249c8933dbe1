"""Tables that have their variables in rows."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import name_list
from ggm.data.cells import as_text, is_number, word_lists
from ggm.data.convert import convert
from ggm.data.declared import Declared, read_declared
from ggm.data.finder import ColumnFinder
from ggm.data.kinds import is_identifier_name
from ggm.data.read.sheet import Sheet, distinct_names, numbered_names

_SEEN = 200
_FEWEST = 4
# Samples agree on which features are abundant. Variables seldom agree so well on the rows.
_CLOSELY, _LOOSELY = 0.8, 0.3


def turn_upright(sheet: Sheet, settings: Settings) -> Sheet:
    """The sheet with its variables in columns, or a refusal if it is unclear where they are."""
    if settings.transpose or (settings.transpose is None and sheet.sideways):
        return _transposed(sheet, settings)
    if settings.transpose is None and (labels := _sideways_labels(sheet)):
        raise InputError(
            f"The variables seem to be in the rows ({name_list(labels[:3])} first), and the "
            "samples in the columns. If so, use `--transpose`. If each row is an observation, use "
            "`--no-transpose`."
        )
    return replace(sheet, samples=None) if sheet.sideways else sheet


def _transposed(sheet: Sheet, settings: Settings) -> Sheet:
    names, position = distinct_names(sheet.header), _label_column(sheet)
    labels = _labels(sheet, position, len(sheet.frame))
    header = tuple(labels or numbered_names(len(sheet.frame)))
    finder = ColumnFinder(distinct_names(header), {})
    missing = Declared(read_declared(settings.na_values, finder, "`--na-values`").everywhere)
    samples = {n: j for j, n in enumerate(names) if j != position and not _is("annotation", n)}
    converted = convert(sheet, samples, missing, settings.decimal)
    kept = [name not in converted.left_out for name in samples]
    index = pd.Index(list(samples), dtype=object)[kept]
    values = converted.values if all(kept) else converted.values[kept]
    notes = [Note("transposed", variables=len(header), samples=len(index)), *converted.notes]
    if others := [n for j, n in enumerate(names) if j != position and n not in index]:
        notes.append(Note("transposed/annotations", names=others))
    symbols = [as_text(sheet.column(names.index(n))) for n in others if _is("symbol", n)]
    facts = sheet.samples
    return Sheet(
        frame=pd.DataFrame(values, None if sheet.headless else index, copy=False),
        header=header,
        headless=not labels,
        labels=dict(zip(finder.names, symbols[0].to_pylist(), strict=True)) if symbols else {},
        samples=facts.reindex(index) if sheet.sideways and facts is not None else None,
        source=sheet.source,
        notes=(*sheet.notes, *sheet.short_row_notes(), *notes),
    )


def _label_column(sheet: Sheet) -> int | None:
    """The column that names the rows: the first, or else one of text under a fitting heading."""
    if not sheet.header or sheet.frame.index.dtype.kind in "OU":
        return None
    name = distinct_names(sheet.header[:1])[0]
    if _is("heading", name) or is_identifier_name(name):
        return 0
    cells = _labels(sheet, 0, _SEEN) if sheet.dtypes[0].kind in "OU" else []
    if 2 * sum(map(is_number, cells)) < sum(map(bool, cells)):
        return 0
    texts = (j for j, dtype in enumerate(sheet.dtypes) if dtype.kind in "OU")
    return next((j for j in texts if _is("heading", sheet.header[j])), None)


def _labels(sheet: Sheet, position: int | None, most: int) -> list[str]:
    index = sheet.frame.index
    if position is None and index.dtype.kind not in "OU" and not index.name:
        return []
    column = index[:most].to_series() if position is None else sheet.frame.iloc[:most, position]
    return list(as_text(column, blanks=()).fill_null("").to_pylist())


def _sideways_labels(sheet: Sheet) -> list[str]:
    """The first row labels, if the names and the numbers say that they are those of variables."""
    if min(sheet.frame.shape) < _FEWEST:
        return []
    position = _label_column(sheet)
    labels, columns = _labels(sheet, position, _SEEN), sheet.header[1:_SEEN]
    if len(set(labels)) <= 0.8 * len(labels) or _mostly("feature", columns):
        return []
    if _mostly("feature", labels) or _mostly("accession", columns):
        return labels
    name = str(sheet.frame.index.name) if position is None else sheet.header[position]
    heading = _is("heading", name)
    if not heading and len(name) > len("id") and is_identifier_name(name):
        return []
    # Observations are numbered under one stem or a few, as in P001; genes each have their own.
    stems = {re.sub(r"[\d\W_]+", "", label) for label in labels}
    varied = 2 * len(stems) > len(labels) and len(sheet.frame) > max(50, len(sheet.header))
    varied &= not any(map(is_number, columns))
    symbols = _mostly("code", labels) and 2 * len(stems) > len(labels)
    samples = _mostly("sample", columns)
    if heading + samples + symbols > 1:
        return labels
    if heading or samples or varied or symbols:
        return labels if _agreement(sheet) > (_LOOSELY if heading else _CLOSELY) else []
    return []


def _agreement(sheet: Sheet) -> float:
    """The median rank correlation between columns, or 0 if they are not in the same units."""
    top = sheet.frame.iloc[: 5 * _SEEN, 1:30].apply(pd.to_numeric, errors="coerce").astype(float)
    top = top.loc[:, top.nunique() > 1]
    if top.shape[1] < _FEWEST - 1:
        return 0.0
    low, high = top.quantile(0.05).max(), top.quantile(0.95).min()
    pairs = top.corr("spearman").to_numpy()[np.triu_indices(top.shape[1], 1)]
    return float(np.median(np.nan_to_num(pairs))) if low <= high else 0.0


def _is(kind: str, name: str) -> bool:
    return re.fullmatch("|".join(word_lists("omics")[kind]), name.strip(), re.I) is not None


def _mostly(kind: str, names: Sequence[str]) -> bool:
    return 2 * sum(_is(kind, name) for name in names) > len(names)
