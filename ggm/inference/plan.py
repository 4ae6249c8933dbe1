"""Choose the test that is valid for a sample."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ggm.arrays import Flags, Floats
from ggm.data.table import COPIES, Table
from ggm.errors import BlanksError, InputError, count, name_list
from ggm.estimate.correlation.base import Correlation
from ggm.estimate.correlation.ranks import normal_scores
from ggm.estimate.methods import rows_are_ample
from ggm.inference.autoregression import autocorrelations
from ggm.inference.blank_bias import selective_blanks
from ggm.inference.dependence import (
    FEWEST_CLUSTERS,
    FEWEST_CLUSTERS_FOUND,
    cluster_codes,
    clustered_columns,
    grades_the_nodes,
    serial_columns,
)
from ggm.inference.normality import FEWEST_ROWS_TO_INSPECT, inspect_shape
from ggm.inference.runs import without_runs
from ggm.inference.scarcity import check_scarcity
from ggm.notes import Note
from ggm.settings import Settings

_FEWEST_ROWS_FOR_SELECTION = 8
_SERIOUS_INFLATION = 1.25
_ROWS_FOR_ADVICE = 5000


@dataclass(frozen=True)
class Plan:
    """What a test has to allow for. Resampling holds it fixed.

    With `sandwich`, variances come from each row's influence, not from normal theory. Rows are
    clustered by the table's key named `cluster`, or else depend on their neighbours if `serial`.
    With `few_rows`, each variable is controlled for its selected neighbours only. With `biased`,
    the spread includes the bias of pairwise deletion. `reasons` say why, in a few words each.
    """

    sandwich: bool = False
    serial: bool = False
    cluster: str | None = None
    few_rows: bool = False
    biased: bool = False
    reasons: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()

    @property
    def robust(self) -> bool:
        """Whether this is anything but the textbook test."""
        return self.sandwich or self.serial or self.few_rows

    def resolving(self, settings: Settings) -> Settings:
        """`settings` with the test and the cluster column that lead to this plan again."""
        found = None if self.cluster == COPIES else self.cluster
        test = "robust" if self.robust else "t"
        return replace(settings, test=test, cluster=found or settings.cluster)

    def allowing_for(self, *reasons: str, note: Note | None = None, **changes: Any) -> "Plan":
        notes = self.notes if note is None else (*self.notes, note)
        return replace(self, reasons=self.reasons + reasons, notes=notes, **changes)


def choose_test(correlation: Correlation, settings: Settings) -> Plan:
    """Look at the sample, unless the user has chosen the textbook test."""
    if settings.test == "t":
        return _textbook(correlation)
    plan = Plan()
    if settings.method != "inverse" and not rows_are_ample(correlation):
        _require_selectable(correlation, settings)
        plan = plan.allowing_for("few rows for the number of variables", few_rows=True)
    if correlation.scores is None:
        if settings.test == "robust" and not plan.robust:
            correlation.table.rows("--test robust")
        return plan
    if not plan.few_rows:
        _ = correlation.inverse  # a singular matrix is refused before any other remark
    if correlation.departures:
        plan = plan.allowing_for(*correlation.departures, sandwich=True)
    if settings.missing == "pairwise":
        plan = _allow_for_blanks(plan, correlation, correlation.scores)
    plan = _allow_for_clusters(plan, correlation, correlation.scores)
    scarce = check_scarcity(correlation, cluster_codes(correlation.table, plan.cluster))
    plan = replace(plan, notes=plan.notes + scarce)
    if not plan.sandwich:
        plan = _allow_for_shape(plan, correlation, settings)
    if plan.cluster is None:
        plan = _allow_for_order(plan, correlation, correlation.scores)
    if settings.test == "robust" and not plan.robust:
        plan = plan.allowing_for("non-normal data", sandwich=True)
    return plan


def _textbook(correlation: Correlation) -> Plan:
    n_samples, table = correlation.n_samples, correlation.table
    if table.cluster:
        raise InputError(
            "The t test takes rows to be independent, so it cannot honour --cluster. "
            "Leave out --test t."
        )
    if n_samples <= len(table.variables):
        raise InputError(
            f"The t test needs more rows than variables, and there are {count(n_samples, 'row')} "
            f"for {len(table.variables):,} variables. Leave out --test t."
        )
    if not correlation.departures:
        return Plan()
    message = (
        f"The t test was asked for, but it is not exact with {' and '.join(correlation.departures)}"
        ": expect more false findings than stated. The default test allows for this."
    )
    return Plan(notes=(Note("test", message, serious=True),))


def _require_selectable(correlation: Correlation, settings: Settings) -> None:
    size = f"{count(correlation.n_samples, 'row')} of {len(correlation.matrix):,} variables"
    if correlation.influence and correlation.influence.factors() is None:
        finding = f"There is no valid test for {' with '.join(correlation.departures)} on {size}."
        if settings.correlation != "polychoric":
            raise BlanksError(finding)
        raise InputError(f"{finding} Use --correlation npn, fewer columns, or --keep selected.")
    if correlation.n_samples < _FEWEST_ROWS_FOR_SELECTION:
        raise InputError(
            f"There is no valid test for {size}; it takes at least {_FEWEST_ROWS_FOR_SELECTION} "
            "rows. If the rows are the variables, transpose the table. A network can be left "
            "untested with --keep selected."
        )


def _allow_for_blanks(plan: Plan, correlation: Correlation, scores: Floats) -> Plan:
    names = selective_blanks(correlation, scores)
    if names is None:
        return plan
    message = (
        f"Whether '{names[0]}' is missing depends on '{names[1]}', which biases pairwise "
        "correlations. Tests and intervals are widened to allow for it. --missing em (with "
        "--correlation npn in place of polychoric) avoids the bias."
    )
    note = Note("selective_blanks", message, names, serious=True)
    return plan.allowing_for("its bias", note=note, biased=True)


def _allow_for_shape(plan: Plan, correlation: Correlation, settings: Settings) -> Plan:
    if plan.few_rows and correlation.n_samples < FEWEST_ROWS_TO_INSPECT:
        return plan.allowing_for("a distribution that so few rows cannot show", sandwich=True)
    shape = inspect_shape(correlation, invertible=not plan.few_rows)
    if settings.correlation == "pearson" and (names := _straightened(correlation, shape.skewed)):
        message = (
            f"Strongly skewed: {name_list(names, most=6)}. The tests allow for it, but "
            "--correlation npn would probably have more power."
        )
        plan = plan.allowing_for(note=Note("skewed", message, names))
    if not (shape.heavy_tails or shape.other_departure):
        return plan
    reason = "heavy tails or outliers" if shape.heavy_tails else "non-normal data"
    message = f"Because of {reason}, a robust test was used in place of the t test."
    return plan.allowing_for(reason, note=Note("test", message), sandwich=True)


def _straightened(correlation: Correlation, skewed: Flags) -> tuple[str, ...]:
    """The `skewed` columns that normal scores would make much less so. Ties cannot be undone."""
    assert correlation.scores is not None
    scores, helped = correlation.scores[:_ROWS_FOR_ADVICE, skewed], skewed.copy()
    normal = normal_scores(scores)
    normal -= normal.mean(axis=0)
    limit = np.abs(np.mean(scores**3, axis=0)) / 2 * np.mean(normal**2, axis=0) ** 1.5
    helped[skewed] = np.abs(np.mean(normal**3, axis=0)) < limit
    return _names(correlation.table, helped)


def _allow_for_clusters(plan: Plan, correlation: Correlation, scores: Floats) -> Plan:
    table = correlation.table
    if table.cluster:
        n_clusters = table.cluster.clusters().max() + 1
        if n_clusters < FEWEST_CLUSTERS:
            raise InputError(
                f"'{table.cluster.name}' marks {count(n_clusters, 'cluster')}, and a valid test "
                f"needs at least {FEWEST_CLUSTERS}. Analyse them separately, or compare them "
                "with ggm compare --by."
            )
        return _clustered(plan, table.cluster.name, n_clusters)
    found = []
    for key in table.possible_clusters:
        rows = key.codes >= 0
        if not rows.any():
            continue
        codes, known = key.take(rows).clusters(), scores[rows] - scores[rows].mean(axis=0)
        flagged, inflation = clustered_columns(known, codes)
        is_label = key.named_as_identifier or key.name == COPIES
        if flagged.any() and (is_label or not grades_the_nodes(correlation, known, rows, codes)):
            fewest = FEWEST_CLUSTERS if key.named_as_identifier else FEWEST_CLUSTERS_FOUND
            found.append((inflation, key.name, codes.max() + 1, fewest, _names(table, flagged)))
    for _, name, n_sets, fewest, columns in sorted(found, reverse=True):
        differ = f"its {n_sets:,} values differ in their means of {name_list(columns, most=6)}"
        if n_sets >= fewest:
            message = (
                f"Rows are clustered by '{name}': {differ}. The tests count clusters, not rows; "
                "--cluster none undoes that."
            )
            return _clustered(plan, name, n_sets, Note("clusters", message, (name,), serious=True))
        message = (
            f"Rows are pooled over '{name}', and {differ}. A link may reflect those differences; "
            "ggm compare --by fits each group apart."
        )
        plan = plan.allowing_for(note=Note("pooled_groups", message, (name, *columns), True))
    return plan


def _clustered(plan: Plan, name: str, n_clusters: int, note: Note | None = None) -> Plan:
    reason = f"rows clustered by '{name}' ({n_clusters:,} clusters)"
    return plan.allowing_for(reason, note=note, sandwich=True, cluster=name)


def _allow_for_order(plan: Plan, correlation: Correlation, scores: Floats) -> Plan:
    table = correlation.table
    flagged = serial_columns(scores, correlation)
    if flagged.any():
        scores, n_runs = without_runs(scores)
        if n_runs > 1:
            plan = _noting_runs(plan, n_runs)
            flagged = serial_columns(scores, correlation)
    names = _names(table, flagged)
    if not names:
        return plan
    message = (
        f"Rows are not independent: neighbouring rows are related (autocorrelated) in "
        f"{name_list(names, most=8)}. The tests use a smaller effective sample size. If the rows "
        "are repeated measures, name the subject column with --cluster."
    )
    strength = np.sort(np.sum(autocorrelations(scores) ** 2, axis=0))
    note = Note("dependent_rows", message, names, bool(1 + 2 * strength[-2] > _SERIOUS_INFLATION))
    return plan.allowing_for("serially dependent rows", note=note, serial=True)


def _noting_runs(plan: Plan, n_runs: int) -> Plan:
    if any(note.kind == "pooled_groups" for note in plan.notes):
        return plan
    message = (
        f"The rows fall into about {n_runs} runs with different means, as if sorted by group. The "
        "result is that of all rows pooled, and a link may reflect differences between the runs."
    )
    return plan.allowing_for(note=Note("pooled_groups", message, serious=True))


def _names(table: Table, flags: Flags) -> tuple[str, ...]:
    return tuple(table.variables[index] for index in np.flatnonzero(flags))
