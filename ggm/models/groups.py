"""Split a table into the groups to compare, and fit one model to each."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ggm.core.arrays import Integers
from ggm.core.errors import InputError
from ggm.core.network import Network
from ggm.core.settings import Settings
from ggm.core.wording import Phrase, count, name_list, option, suggestion
from ggm.data.table import Key, Table
from ggm.estimate.correlation import estimate_correlation, resolve_missing
from ggm.estimate.correlation.base import Correlation, scores_of
from ggm.estimate.methods import resolve_method
from ggm.inference.controls.base import AllOthers
from ggm.inference.plan import Plan, choose_test
from ggm.inference.variance.normal import Variance
from ggm.inference.variance.sandwich import Sandwich
from ggm.models.base import Fit
from ggm.models.gaussian import MAIN, GaussianModel
from ggm.models.kinds import with_kind
from ggm.models.rows import make_plain

MOST_GROUPS = 10
_FEWEST_ROWS = 10
_OF_DEPENDENCE = ("of/clusters", "of/series", "of/unfiltered")


@dataclass(frozen=True, eq=False)
class Group:
    """One group's `table` and its `fit`, which used these `rows` of the whole table, if any.

    `tested` is the fitted network, or if that has no tests, the same with them.
    """

    name: str
    table: Table
    rows: Integers
    fit: Fit
    tested: Network

    @property
    def network(self) -> Network:
        return self.fit.networks[MAIN]


def group_rows(table: Table, settings: Settings) -> dict[str, Integers]:
    """The rows of each group that is to be compared. Groups that are matrices have none."""
    by = table.by
    assert by is not None
    is_matrix = table.values is None
    names = [name for name, size in zip(by.levels, by.sizes(), strict=True) if size or is_matrix]
    if settings.between is not None:
        names = _chosen(settings.between, by)
    if len(names) < 2:
        raise InputError(f"'{by.name}' has fewer than two values. Give `--by` another column.")
    if len(names) > MOST_GROUPS:
        raise InputError(
            f"'{by.name}' has {len(names):,} values, and at most {MOST_GROUPS} groups are "
            "compared at once. Pick two with `--between`, or give `--by` a column with fewer "
            "values."
        )
    return {name: np.flatnonzero(by.codes == by.levels.index(name)) for name in names}


def _chosen(between: object, by: Key) -> list[str]:
    if isinstance(between, str):
        # A value may itself hold a comma, so every comma is tried as the separator.
        cuts = [index for index, letter in enumerate(between) if letter == ","]
        readings = [[between[:cut], between[cut + 1 :]] for cut in cuts]
    else:
        readings = [list(map(str, between))] if np.iterable(between) else []
    readings = [[_level(text, by) for text in pair] for pair in readings if len(pair) == 2]
    for pair in readings:
        if set(pair) <= set(by.levels) and pair[0] != pair[1]:
            return pair
    unknown = [text for pair in readings[:1] for text in pair if text not in by.levels]
    hint = suggestion(unknown[0], by.levels) if unknown else ""
    raise InputError(
        f"`--between` needs two different values of '{by.name}', not {between!r}. "
        f"Its values are {name_list(by.levels)}.{hint}"
    )


def _level(text: str, by: Key) -> str:
    spellings = (text, text.strip(), text.strip().removesuffix(".0"), text.strip() + ".0")
    return next((spelling for spelling in spellings if spelling in by.levels), text)


def fit_groups(
    table: Table, settings: Settings, matrices: Mapping[str, Table]
) -> tuple[list[Group], Plan]:
    """Fit every group with the same choices: those that the most demanding group calls for."""
    rows = group_rows(table, settings)
    tables = {
        name: replace(matrices.get(name) or table.take(rows[name]), notes=()) for name in rows
    }
    settings = with_kind(list(tables.values()), settings)
    treatments = {resolve_missing(part, settings).missing for part in tables.values()}
    settings = replace(settings, missing=max(treatments, key=lambda word: word != "listwise"))
    plains = {}
    for name, part in tables.items():
        with _blaming(name, table):
            if part.n_rows < _FEWEST_ROWS:
                raise InputError(f"It has {count(part.n_rows, 'row')}, and needs {_FEWEST_ROWS}.")
            plains[name] = make_plain(part, settings)
    nodes = [set(plain.table.nodes) for plain in plains.values()]
    if odd := set.union(*nodes) - set.intersection(*nodes):
        raise InputError(
            f"{name_list(sorted(odd))} vary within subjects in some groups only. Leave them out "
            f"with {option('exclude', sorted(odd))}."
        )
    correlations = {name: plain.of_numbers for name, plain in plains.items()}
    settings = resolve_method(min(correlations.values(), key=lambda c: c.n_samples), settings)
    plans = []
    if not matrices:
        rows = {name: _rows_used(table, rows[name], correlations[name]) for name in rows}
        plans = _plan_across(table, list(rows.values()), list(correlations.values()), settings)
    for name, correlation in correlations.items():
        with _blaming(name, table):
            plans.append(choose_test(correlation, settings))
    plan = _strictest(plans)
    groups, quiet = [], replace(plan, notes=())
    for name, plain in plains.items():
        own = replace(plain.settings, method=settings.method)
        with _blaming(name, table):
            fit = tested = GaussianModel.of(replace(plain, settings=own), quiet)
            if settings.keep != "tested":
                tested = GaussianModel.of(
                    replace(plain, settings=replace(own, keep="tested")), quiet
                )
        groups.append(Group(name, tables[name], rows[name], fit, tested.networks[MAIN]))
    return groups, plan


def _rows_used(table: Table, rows: Integers, correlation: Correlation) -> Integers:
    # Every treatment of blanks drops the rows with the most of them, if it drops any.
    blanks = np.isnan(table.rows("Comparing groups")[rows]).sum(axis=1)
    return np.sort(rows[np.argsort(blanks, kind="stable")[: int(correlation.table.n_rows)]])


def _plan_across(
    table: Table, rows: Sequence[Integers], correlations: Sequence[Correlation], settings: Settings
) -> list[Plan]:
    """Dependence that shows only in the groups together, as of subjects with a row in each."""
    together = np.concatenate(rows)
    order = np.argsort(together)
    scores = np.concatenate([scores_of(correlation) for correlation in correlations])[order]
    pooled = table.take(together[order]).select(table.variables[:1])
    names = correlations[0].table.variables
    unmarked: dict[str, Any] = {"by": None, "weights": None, "categories": {}}
    pooled = replace(
        pooled, variables=names, values=scores, ordinal=np.zeros(len(names), bool), **unmarked
    )
    plain = replace(settings, correlation="pearson", missing="listwise")
    plan = choose_test(estimate_correlation(pooled, plain), plain)
    # No network is fitted to the groups together, so none blends their subjects' levels.
    notes = tuple(note for note in plan.notes if note.serious and note.kind != "two_levels")
    return [replace(plan, reasons=(), notes=notes)] if plan.dependence else []


def _strictest(plans: Sequence[Plan]) -> Plan:
    """A plan that allows for all that any of `plans` does, with one note of each kind."""
    plan = max(plans, key=lambda p: (bool(p.dependence.cluster), p.dependence.serial, p.robust))
    dependence, sandwich = plan.dependence, any(other.sandwich for other in plans)
    # Dependence is given as a reason anew, since a group's own counts only that group's clusters.
    reasons = [r for other in plans for r in other.reasons if r.code not in _OF_DEPENDENCE]
    if dependence.cluster:
        reasons.append(Phrase("of/shared_clusters", name=dependence.cluster))
    elif dependence.serial:
        reasons.append(Phrase("of/series"))
    # Clusters also account for whatever made neighbouring rows alike.
    settled = ("dependent_rows",) if dependence.cluster else ()
    notes = [note for other in (*plans, plan) for note in other.notes if note.kind not in settled]
    return Plan(
        controls=next((p.controls for p in plans if p.controls is not AllOthers), AllOthers),
        variance=Sandwich(any(other.biased for other in plans)) if sandwich else Variance(),
        dependence=dependence,
        reasons=tuple(dict.fromkeys(reasons)),
        notes=tuple({note.kind: note for note in notes}.values()),
    )


@contextmanager
def _blaming(name: str, table: Table) -> Iterator[None]:
    assert table.by is not None
    try:
        yield
    except InputError as error:
        others = " To leave it out, pick two groups with `--between`." * (len(table.by.levels) > 2)
        message = f"Group '{name}' of '{table.by.name}' cannot be fitted. {error.args[0]}{others}"
        raise type(error)(message) from error
