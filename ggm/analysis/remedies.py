"""What to do about blanks that stop an analysis. A remedy is tried before it is given."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from ggm.core.errors import BlanksError, InputError
from ggm.core.progress import stage
from ggm.core.settings import Settings
from ggm.core.wording import count, option
from ggm.data.table import Table

Trial = Callable[[Table, Settings], object]


@contextmanager
def suggesting_remedies(table: Table, settings: Settings, trial: Trial) -> Iterator[None]:
    """Complete a refusal over blanks with the options under which `trial` passes."""
    try:
        yield
    except BlanksError as refusal:
        with stage("Looking for a way round the blanks"):
            remedies = list(_other_treatment(table, settings, trial))
            # Where the treatment that was asked for is at fault, no column need go.
            if settings.missing == "auto" or not remedies:
                remedies[:0] = _exclusion(table, settings, trial, refusal.columns)
        advice = ", or ".join(remedies) or "collect more complete rows"
        raise InputError(f"{refusal.args[0]} To go on, {advice}.") from refusal


def _passes(trial: Trial, table: Table, settings: Settings) -> bool:
    try:
        trial(table, settings)
    except InputError:
        return False
    return True


def _exclusion(
    table: Table, settings: Settings, trial: Trial, suspects: tuple[str, ...]
) -> Iterator[str]:
    for names in _exclusions(table, suspects):
        rest = table.without(names)
        enough = len(rest.variables) > 1 and (not table.x or (rest.x and rest.y))
        if enough and _passes(trial, rest, settings):
            yield f"leave out {count(len(names), 'column')} with {option('exclude', names)}"
            return


def _exclusions(table: Table, suspects: tuple[str, ...]) -> Iterator[list[str]]:
    """Ever more columns, those whose blanks spoil the most nearly complete rows first."""
    blank, names = np.isnan(table.rows("Blanks")), list[str]()
    if len(suspects) == 1:
        yield list(suspects)
    while blank.any():
        per_row = blank.sum(axis=1)
        worst = int(np.argmax(1 / np.maximum(per_row, 1) ** 2 @ blank))
        names.append(table.variables[worst])
        freed = np.count_nonzero(blank[:, worst] & (per_row == 1))
        blank[:, worst] = False
        # A trial can be slow, so one is made only when the list or the complete rows have doubled.
        doubled = freed > np.count_nonzero(per_row == 0) or len(names).bit_count() == 1
        if doubled or not blank.any():
            yield names.copy()


def _other_treatment(table: Table, settings: Settings, trial: Trial) -> Iterator[str]:
    complete = int(np.count_nonzero(~np.isnan(table.rows("Blanks")).any(axis=1)))
    uses = {
        "em": "use all rows",
        "pairwise": "use each pair's own rows",
        "listwise": f"use only the {count(complete, 'complete row')}",
    }
    del uses["pairwise" if 2 * complete > table.n_rows else "listwise"]
    uses.pop(settings.missing, None)
    for missing, use in uses.items():
        if _passes(trial, table, replace(settings, missing=missing)):
            yield f"{use} with {option('missing', [missing])}"
            return
