"""Transforms of the nodes, and the choice of the most variable ones."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from ggm.core.arrays import Flags, Floats
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import Phrase, name_list, option, row_list
from ggm.data.checks.columns import spread_rows
from ggm.data.choose import Choice, Needs, choose_columns
from ggm.data.kinds import unusable_numbers
from ggm.data.read.sheet import Sheet
from ggm.data.roles.names import COUNTER, GROUP, SUBJECT, WEIGHT
from ggm.data.rows import read_numbers
from ggm.data.steps.log_ratios import (
    FEWEST_PARTS,
    MOST_OF_A_SCALE,
    are_centred,
    centred,
    have_unequal_totals,
    ignore_the_total,
    log_ratios,
)

_ROWS_SEEN = 200
_ENOUGH_PARTS = {"clr": 30, "log-cpm": 1000}
_MOST_LEVELS = 200


class _Numbers(NamedTuple):
    """The measurements among some columns. `values` is (rows, names)."""

    names: list[str]
    values: Floats
    flat: list[str]
    notes: list[Note]


@np.errstate(invalid="ignore", over="ignore")  # Extreme values are refused later.
def transform_nodes(sheet: Sheet, choice: Choice) -> Sheet:
    settings, most = choice.settings, choice.settings.most_variable
    is_asked = most or settings.transform not in (None, "none")
    for block in _blocks(sheet, choice):
        if not block or not len(sheet.frame) or not (is_asked or _is_suspect(sheet, block, choice)):
            continue
        numbers = _numbers(sheet, block, choice)
        kind = settings.transform or _recognised(numbers)
        names, values, notes = numbers.names, numbers.values, []
        ratios = dict(sheet.log_ratios)
        if kind != "none" and names:
            if kind == "clr":
                values, noise, note = _log_ratios(numbers, sheet, choice)
                ratios |= zip(names, noise.tolist(), strict=True)
            else:
                values, note = _logs(kind, numbers)
            notes = [*numbers.notes, note]
            if len(names) < _ENOUGH_PARTS.get(kind, 0):
                notes.append(Note(f"few_parts/{kind}", serious=True, parts=len(names)))
        unused = {}
        if most and names:
            least = np.argsort(-np.nanvar(values, axis=0), kind="stable")[most:]
            reason = Phrase("unused/less_variable", most=most)
            unused = dict.fromkeys([*(names[j] for j in np.sort(least)), *numbers.flat], reason)
        columns = {
            choice.finder.position[name]: _off_the_codes(column, name, choice)
            for name, column in zip(names, values.T, strict=True)
            if notes and name not in unused
        }
        sheet = replace(sheet.with_columns(columns, *notes).without(unused), log_ratios=ratios)
    return sheet


def _blocks(sheet: Sheet, choice: Choice) -> list[list[str]]:
    """The sets of columns that are transformed together. A pair is part of a whole table."""
    roles, settings, finder = choice.roles, choice.settings, choice.finder
    categories = roles.nominal | choice.typed_categories(sheet)
    if choice.needs.others == "unused":
        return [[name for name in block if name not in categories] for block in (roles.x, roles.y)]
    pool = roles
    if choice.needs.single_ends:
        pool = choose_columns(finder, replace(settings, x=None, y=None), Needs(), roles.beside)
    others = {*pool.given, *categories, *sheet.unused}
    names = dict.fromkeys([*pool.variables, *roles.x, *roles.y])
    return [[name for name in names if name not in others]]


def _may_arrange_rows(name: str) -> bool:
    """Such a column gets its role later, from its values as they are."""
    return any(pattern.fullmatch(name) for pattern in (WEIGHT, GROUP, SUBJECT, COUNTER))


def _numbers(sheet: Sheet, names: Sequence[str], choice: Choice) -> _Numbers:
    names = [name for name in names if name in choice.roles.named or not _may_arrange_rows(name)]
    converted, _ = read_numbers(sheet, names, choice)
    values = converted.values
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    kinds = unusable_numbers(names, values, low, high, choice.roles.named) | converted.left_out
    usable = [name not in kinds and name not in converted.ordered for name in names]
    flat = [name for name, kind in kinds.items() if kind in ("constant", "empty")]
    return _Numbers(list(compress(names, usable)), values[usable].T, flat, converted.notes)


def _is_suspect(sheet: Sheet, names: Sequence[str], choice: Choice) -> bool:
    """A look at a few rows, which spares a plain table a second conversion."""
    if choice.settings.transform or min(len(names), len(sheet.frame)) < FEWEST_PARTS:
        return False
    rows = spread_rows(len(sheet.frame), max(12, min(_ROWS_SEEN, 50_000 // len(names))))
    sample = replace(sheet, frame=sheet.frame.take(rows))
    try:
        values = choice.cells(sample).numbers(names, choice.roles.nominal).values
    except InputError:
        return False  # The whole table will be refused, with the right row numbers.
    # Identifiers and dates are whole numbers, and would hide a constant sum.
    is_whole = ~(values > np.floor(values)).any(axis=1)
    if are_centred(values[~is_whole].T):
        return True
    if 2 * is_whole.sum() < len(names) or not (values > MOST_OF_A_SCALE).any():
        return False
    values = _numbers(sample, names, choice).values
    return have_unequal_totals(values[:, _are_counts(values)])


def _are_counts(values: Floats) -> Flags:
    """The columns of counts, if nearly all are."""
    counts = ~((values < 0) | (values > np.floor(values)) | np.isinf(values)).any(axis=0)
    return counts & (counts.sum() >= 0.8 * values.shape[1])


def _recognised(numbers: _Numbers) -> str:
    if are_centred(numbers.values):
        return "clr"
    counts = _are_counts(numbers.values)
    if not have_unequal_totals(numbers.values[:, counts]):
        return "none"
    counts[counts] = ~ignore_the_total(numbers.values[:, counts])
    if others := list(compress(numbers.names, ~counts)):
        raise InputError(
            f"All columns but {name_list(others)} are counts that rise and fall with their row's "
            f"total, which would link them all. Use {option('given', others)} or `--exclude`, so "
            "that the counts can become log-ratios; or keep them as they are with "
            "`--transform none`."
        )
    return "clr"


def _logs(kind: str, numbers: _Numbers) -> tuple[Floats, Note]:
    names, values = numbers.names, numbers.values
    _require_amounts(kind, names, values)
    if kind == "log-cpm":
        totals, half = _totals(values), np.min(values, initial=1, where=values > 0) / 2
        per_million = (values + half) / (totals + 2 * half) * 1e6
        return np.log2(per_million), Note("transform/log-cpm", names)
    if (values == 0).any():
        return np.log(values + values[values > 0].min() / 2), Note("transform/log_shifted", names)
    return np.log(values), Note("transform/log", names)


def _log_ratios(numbers: _Numbers, sheet: Sheet, choice: Choice) -> tuple[Floats, Floats, Note]:
    """With the variance of each that is error of measurement."""
    names, values = numbers.names, numbers.values
    if len(names) < FEWEST_PARTS:
        raise InputError(
            f"Log-ratios of {len(names)} parts cannot show which are linked: it takes at least "
            f"{FEWEST_PARTS}. Give more parts, or the amounts themselves with `--transform log`."
        )
    covariates = _covariates(sheet, choice)
    if are_centred(values):
        ratios = centred(values, np.ones(len(names)), covariates)
        return ratios, np.zeros(len(names)), Note("transform/centred", names)
    _require_amounts("clr", names, values)
    ratios, noise = log_ratios(np.where(_totals(values) > 0, values, np.nan), covariates)
    return ratios, noise, Note(f"transform/{choice.settings.transform or 'counts'}", names)


def _totals(values: Floats) -> Floats:
    """Blank for a sample in which nothing was counted."""
    totals = np.nansum(values, axis=1, keepdims=True)
    return np.where(totals > 0, totals, np.nan)


def _require_amounts(kind: str, names: Sequence[str], values: Floats) -> None:
    faulty = (values < 0) | np.isinf(values)
    for j in np.flatnonzero(faulty.any(axis=0)).tolist():
        raise InputError(
            f"{option('transform', [kind])} takes counts or amounts, and '{names[j]}' is negative "
            f"or infinite in {row_list((np.flatnonzero(faulty[:, j]) + 1).tolist())}. Declare a "
            "missing code with `--na-values`, give a column that is no amount to `--given` or "
            "`--exclude`, or leave `--transform` out if these are logs already."
        )
    # No later check could see a total among logs.
    sums, largest = np.nansum(values, axis=1), int(np.nansum(values, axis=0).argmax())
    if len(names) > 2 and np.allclose(2 * np.nan_to_num(values[:, largest]), sums, 1e-3, 0):
        raise InputError(
            f"'{names[largest]}' is the total of the other columns. Leave it out with "
            f"{option('exclude', [names[largest]])}."
        )


def _covariates(sheet: Sheet, choice: Choice) -> Floats:
    """What is declared to move the parts together, as columns of numbers."""
    roles, cells = choice.roles, choice.cells(sheet)
    given = roles.given if choice.settings.given is not None else ()
    converted = cells.numbers(given, roles.nominal)
    unordered = {*converted.left_out, *roles.nominal, *choice.typed_categories(sheet)}
    categories = [name for name in given if name in unordered]
    amounts = pd.DataFrame(converted.values.T, columns=given).drop(columns=categories)
    amounts = ((amounts - amounts.mean()) / amounts.std()).fillna(0)
    keys = map(cells.key, filter(None, [*categories, roles.by, roles.subject]))
    sets = [pd.get_dummies(key.codes) for key in keys if len(key.levels) <= _MOST_LEVELS]
    return np.column_stack([amounts, *sets]).astype(float)


def _off_the_codes(column: Floats, name: str, choice: Choice) -> Floats:
    """The log of 1 is no missing code, even where 0 is one."""
    return np.where(choice.missing.matches(name, column), np.nextafter(column, np.inf), column)
