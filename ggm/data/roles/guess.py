"""The roles that the table itself shows, where the user has declared none."""

import numpy as np

from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import Phrase, option
from ggm.data.checks.codes import refuse_missing_codes
from ggm.data.checks.columns import Columns, spread_rows
from ggm.data.checks.restating import class_of
from ggm.data.choose import Choice, declines
from ggm.data.declared import Declared
from ggm.data.keys import possible_clusters
from ggm.data.kinds import numbers_rows
from ggm.data.means import clustered_columns, is_trait
from ggm.data.roles import names
from ggm.data.roles.cast import Cast
from ggm.data.roles.categories import MOST_LEVELS, has_few_levels, tidied
from ggm.data.roles.coded import coded_groups
from ggm.data.roles.order import Timing
from ggm.data.roles.times import is_in_order
from ggm.data.table import Key

# A network within subjects rests on the rows after each subject's first.
_LEAST_REPEATED = 0.3


def guess_roles(cast: Cast, choice: Choice) -> None:
    design = _set_design_aside(cast)
    _find_categories(cast, choice.typed_categories(cast.cells.sheet))
    settings, timing = choice.settings, Timing(cast)
    in_use = {*cast.numbers(), *cast.categories, *cast.roles.keys}
    in_use |= {name for name, kind in cast.left_out.items() if kind == "design"}
    cast.labels = list(possible_clusters(cast.cells, in_use))
    _find_subject(cast, timing, settings)
    if _find_coded_groups(cast, timing, choice.real):
        _find_subject(cast, timing, settings)
    _find_time(cast, timing, settings)
    cast.labels += design


def _set_design_aside(cast: Cast) -> list[Key]:
    """A survey's weights, strata and sampling units are no variables. The units may be clusters."""
    roles, numbers = cast.roles, cast.numbers()
    free = [
        name for name in roles.variables if name not in roles.named and name not in roles.amounts
    ]
    for name in filter(numbers.__contains__, free):
        if kind := _kind_of_weight(cast, name, numbers[name]):
            cast.set_aside(name, kind)
            remedy = option("weights", [name])
            cast.notes.append(Note(f"design/{kind}", [name], remedy=remedy))
    units = [name for name in free if names.SAMPLING_UNIT.fullmatch(name) and _is_whole(cast, name)]
    strata = [name for name in free if names.STRATUM.fullmatch(name) and _is_whole(cast, name)]
    # Rocks and forests have strata too.
    if not (units or roles.cluster or roles.weights or "weight" in cast.left_out.values()):
        return []
    for name in (*strata, *units):
        cast.set_aside(name, "design")
    if units and not roles.cluster:
        cast.notes.append(Note("design/units", [*strata, *units]))
        return [cast.cells.joint_key([*strata[:1], units[0]])]
    if strata or units:
        cast.notes.append(Note("design/strata", [*strata, *units]))
    return []


def _kind_of_weight(cast: Cast, name: str, slot: int) -> str | None:
    if names.WEIGHT.fullmatch(name):
        return "weight" if cast.low[slot] >= 0 else None
    if not names.FREQUENCY.fullmatch(name) or cast.low[slot] < 0 or not _is_whole(cast, name):
        return None
    # "How often" is one item among others on its scale.
    return None if _is_an_item(cast, slot) else "frequency"


def _is_an_item(cast: Cast, slot: int) -> bool:
    """Whether two other columns have the same range."""
    return bool(np.count_nonzero((cast.low == cast.low[slot]) & (cast.high == cast.high[slot])) > 2)


def _is_whole(cast: Cast, name: str) -> bool:
    return not (cast.column(name) % 1 > 0).any()


def _find_categories(cast: Cast, typed: set[str]) -> None:
    """Text with few levels, and numbers whose type says that they have no order."""
    cells, roles = cast.cells, cast.roles
    for name in roles.variables:
        is_text = cast.left_out.get(name) == "text" and not names.SUBJECT.fullmatch(name)
        is_typed = name in typed or (name in cells.sheet.nominal and _is_truly_nominal(cast, name))
        is_typed = is_typed and name not in cast.left_out and name not in roles.amounts
        if name in cast.categories or not (is_text or is_typed):
            continue
        key = cells.key(name)
        if has_few_levels(tidied(key).take(cast.rows)) or (is_typed and name in roles.given):
            cast.make_category(key)
            cast.guess(name, "nominal", Phrase("why/text" if is_text else "why/typed"))
        elif is_typed:
            cast.set_aside(name, "text")


def _is_truly_nominal(cast: Cast, name: str) -> bool:
    """SPSS marks any column with few values as nominal, so the labels must bear that out."""
    labels = cast.cells.sheet.value_labels.get(name)
    if not labels or _is_an_item(cast, cast.roles.variables.index(name)):
        return False
    levels = cast.cells.key(name).levels
    return 2 < len(levels) <= MOST_LEVELS and set(levels) <= {*labels.values()}


def _find_coded_groups(cast: Cast, timing: Timing, real: Declared) -> bool:
    """Few codes are a category, and many are labels. Returns whether there are any."""
    known = [cast.subject, cast.cluster, *cast.categories.values()]
    known += [key for key in cast.labels if key.named_as_identifier and not cast.subject]
    sets = [key.codes for key in known if key and 2 * len(key.levels) <= len(key.codes)]
    dates = next(iter(timing.dates.values()), None)
    found = [name for name in coded_groups(cast, sets, dates) if name not in timing.counters]
    if found:
        _refuse_missing_codes(cast, real)
    for name in found:
        key = cast.cells.key(name)
        is_many = np.count_nonzero(key.sizes()) > MOST_LEVELS or names.SUBJECT.fullmatch(name)
        if is_many and name not in cast.roles.named:
            cast.set_aside(name, "codes")
            cast.labels.append(key)
        else:
            cast.make_category(key)
            cast.guess(name, "nominal", Phrase("why/coded"))
    return bool(found)


def _refuse_missing_codes(cast: Cast, real: Declared) -> None:
    """A 9 for no answer is out of order too, and has a remedy of its own."""
    numbers = {n: slot for n, slot in cast.numbers().items() if not names.GROUP.fullmatch(n)}
    slots, rows = list(numbers.values()), np.flatnonzero(cast.rows)
    values = cast.values[slots][:, rows]
    complete = np.asarray(~np.isnan(values).any(axis=0))
    columns = Columns(tuple(numbers), values, cast.low[slots], cast.high[slots], rows + 1, complete)
    refuse_missing_codes(columns, real)


def _find_subject(cast: Cast, timing: Timing, settings: Settings) -> None:
    # Whoever asks for the textbook's analysis gets all rows pooled.
    is_textbook = settings.test == "t" or settings.keep == "selected"
    if cast.subject or is_textbook or settings.subject is not None or settings.cluster is not None:
        return
    chosen = set(cast.roles.variables)
    labels = [key for key in cast.labels if key.named_as_identifier or key.name in chosen]
    labels.sort(key=lambda key: (not names.SUBJECT.fullmatch(key.name), -len(key.levels)))
    guessed = [key for name, key in cast.categories.items() if name in cast.guesses]
    for key in (*labels, *(key for key in guessed if key.name not in cast.roles.named)):
        if reason := _why_a_subject(cast, key, timing):
            cast.subject = key
            cast.labels = [other for other in cast.labels if other is not key]
            cast.guess(key.name, "subject", reason)
            cast.set_aside(key.name, "identifier")
            return


def _why_a_subject(cast: Cast, key: Key, timing: Timing) -> Phrase | None:
    is_panel = timing.is_panel(key)
    if key.name in cast.categories and not is_panel:
        return None
    rows = np.flatnonzero(cast.rows)
    sets = key.take(rows).clusters()
    # Each group is fitted apart, so the repeats must lie within it.
    cells = sets if cast.by is None else sets * (len(cast.by.levels) + 1) + cast.by.codes[rows] + 1
    if len(np.unique(cells)) > (1 - _LEAST_REPEATED) * len(rows):
        return None
    measured, scores = cast.scores(rows, without={*timing.counters, *cast.roles.given})
    if len(measured) < 2:
        return None
    varies = np.array([not is_trait(cast.column(name)[rows], sets) for name in measured])
    traits = {name for name, flag in zip(measured, varies, strict=True) if not flag}
    blocks = [set(block) for block in (cast.roles.x, cast.roles.y) if block]
    if varies.sum() < 2 or any(block <= traits for block in blocks):
        return None
    if is_panel:
        return Phrase("why/panel")
    known = key.codes[rows] >= 0
    scores = scores[known][:, varies]
    scores = (scores - scores.mean(axis=0)) / np.maximum(scores.std(axis=0), 1e-9)
    if not clustered_columns(scores, key.take(rows[known]).clusters())[0].any():
        return None
    values = np.array([cast.column(name) for name in measured])
    if not key.named_as_identifier and class_of(key, measured, values):
        return None
    return Phrase("why/repeated")


def _find_time(cast: Cast, timing: Timing, settings: Settings) -> None:
    if declines(cast.cells.finder, settings, "time"):
        return
    units, may_guess = cast.subject or cast.cluster, True
    if units is None and (timing.dates or timing.counters):
        units = next(filter(timing.is_panel, (*cast.labels, *cast.categories.values())), None)
        # Sorting by time alone would interleave several series, and hide that they are series.
        may_guess = units is None or units.named_as_identifier or units.name in cast.left_out
    timing.settle(units or (cast.by if cast.by and timing.is_panel(cast.by) else None), may_guess)
    if guessed := [name for name, (role, _) in cast.guesses.items() if role == "time"]:
        cast.notes.append(Note("time", guessed))


def sorting_column(cast: Cast) -> str | None:
    """A column that is no variable, and by which the file is sorted."""
    cells = cast.cells
    taken = {*cast.roles.variables, *cast.roles.keys}
    if cast.time or len(taken) == len(cells.finder.names) or len(cast.rows) < 12:
        return None
    spare = {
        name: position
        for name, position in cells.finder.position.items()
        if name not in taken and cells.sheet.dtypes[position].kind in "fiub"
    }
    rows = np.flatnonzero(cast.rows)
    some = cells.sheet.frame.iloc[rows[spread_rows(len(rows), 40)]].iloc[:, list(spare.values())]
    steps = np.diff(some.to_numpy(float, na_value=np.nan), axis=0)
    for name in np.array(list(spare), dtype=object)[
        (steps > 0).any(axis=0) != (steps < 0).any(axis=0)
    ]:
        column = cells.column(name).to_numpy(float, na_value=np.nan)[rows]
        if (
            is_in_order(column)
            and not numbers_rows(name, column)
            and not names.COUNTER.fullmatch(name)
        ):
            return str(name)
    return None
