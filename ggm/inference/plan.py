"""Choose the test that is valid for a sample."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ggm.core.arrays import Flags, Floats
from ggm.core.errors import BlanksError, InputError
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import Phrase, count, joined
from ggm.data.means import clustered_columns
from ggm.data.table import COPIES, Table
from ggm.estimate.correlation import KINDS
from ggm.estimate.correlation.base import Correlation, scores_of
from ggm.estimate.methods import FEWEST_ROWS_FOR_SELECTION, rows_are_ample
from ggm.estimate.normality import FEWEST_ROWS_TO_INSPECT, inspect_shape
from ggm.inference.autoregression import autocorrelations
from ggm.inference.controls.base import AllOthers, Controls
from ggm.inference.controls.selected import Neighbours
from ggm.inference.dependence import (
    FEWEST_CLUSTERS,
    FEWEST_CLUSTERS_FOUND,
    Dependence,
    grades_the_nodes,
    serial_columns,
)
from ggm.inference.runs import without_runs
from ggm.inference.subjects import levels_notes, subjects_differ
from ggm.inference.variance.blank_bias import selective_blanks
from ggm.inference.variance.normal import Variance
from ggm.inference.variance.sandwich import Sandwich
from ggm.inference.variance.scarcity import check_scarcity

_SERIOUS_INFLATION = 1.25
# In shorter series, removing each subject's mean looks like dependence. Subjects count as clusters.
_SHORTEST_SERIES = 12


@dataclass(frozen=True)
class Plan:
    """A test: a choice of `controls` and of `variance`, for rows with this `dependence`.

    Resampling holds it fixed. `reasons` say what it allows for.
    """

    controls: type[Controls] = AllOthers
    variance: Variance = field(default_factory=Variance)
    dependence: Dependence = field(default_factory=Dependence)
    reasons: tuple[Phrase, ...] = ()
    notes: tuple[Note, ...] = ()

    @property
    def sandwich(self) -> bool:
        return isinstance(self.variance, Sandwich)

    @property
    def biased(self) -> bool:
        return self.variance == Sandwich(biased=True)

    @property
    def robust(self) -> bool:
        """Whether this is anything but the textbook test."""
        return self.sandwich or self.dependence.serial or self.controls is not AllOthers

    @property
    def papers(self) -> tuple[str, ...]:
        applies = {
            "Mardia, 1970": any(reason.code == "of/heavy_tails" for reason in self.reasons),
            "White, 1980": self.sandwich and not self.dependence.cluster,
            "Liang & Zeger, 1986": self.dependence.cluster,
            "Bartlett, 1935": self.dependence.serial,
        }
        return tuple(paper for paper, used in applies.items() if used)

    def resolving(self, settings: Settings) -> Settings:
        """`settings` with the test and the cluster column that lead to this plan again."""
        found = self.dependence.cluster
        found = None if found in (COPIES, settings.subject) else found
        test = "neighbours" if self.controls is Neighbours else "robust" if self.robust else "t"
        return replace(settings, test=test, cluster=found or settings.cluster)

    def allowing_for(self, *reasons: Phrase, **changes: Any) -> "Plan":
        return replace(self, reasons=self.reasons + reasons, **changes)

    def by_sandwich(self, *reasons: Phrase, **changes: Any) -> "Plan":
        return self.allowing_for(*reasons, variance=Sandwich(self.biased), **changes)

    def noting(self, *notes: Note) -> "Plan":
        return replace(self, notes=self.notes + notes)


def choose_test(correlation: Correlation, settings: Settings) -> Plan:
    """Look at the sample, unless the user has chosen the textbook test."""
    if settings.test == "t":
        return _textbook(correlation)
    plan, scores = Plan(), correlation.scores
    wide = settings.method != "inverse" and not rows_are_ample(correlation)
    if wide or settings.test == "neighbours":
        _require_selectable(correlation, settings)
        plan = plan.allowing_for(Phrase("of/few_rows"), controls=Neighbours)
    if scores is None:
        if settings.test == "robust" and not plan.robust:
            correlation.table.rows("`--test robust`")
        return plan
    if _inverts(plan, correlation):
        _ = correlation.inverse  # a singular matrix is refused before any other remark
    if correlation.departures:
        plan = plan.by_sandwich(*correlation.departures)
    if settings.missing == "pairwise" and (names := selective_blanks(correlation, scores)):
        plan = plan.allowing_for(Phrase("of/bias"), variance=Sandwich(biased=True))
        plan = plan.noting(Note("selective_blanks", names, serious=True))
    plan = _allow_for_clusters(plan, correlation, scores)
    plan = plan.noting(*check_scarcity(correlation, plan.dependence.clusters(correlation.table)))
    if not plan.sandwich:
        plan = _allow_for_shape(plan, correlation)
    if plan.dependence.cluster is None:
        plan = _allow_for_order(plan, correlation)
    if settings.test == "robust" and not plan.robust:
        plan = plan.by_sandwich(Phrase("of/non_normal"))
    return plan


def _textbook(correlation: Correlation) -> Plan:
    n_samples, table = correlation.n_samples, correlation.table
    if table.cluster:
        raise InputError(
            "The t test takes rows to be independent, so it cannot honour `--cluster`. "
            "Leave out `--test t`."
        )
    if n_samples - correlation.lost_df <= len(table.variables):
        raise InputError(
            f"The t test needs more rows than variables, and there are {count(n_samples, 'row')} "
            f"for {len(table.variables):,} variables. Leave out `--test t`."
        )
    if not correlation.departures:
        return Plan()
    return Plan().noting(Note("test/inexact", serious=True, reasons=correlation.departures))


def _require_selectable(correlation: Correlation, settings: Settings) -> None:
    size = f"{count(correlation.n_samples, 'row')} of {len(correlation.matrix):,} variables"
    influence = correlation.influence
    if influence and not rows_are_ample(correlation) and influence.factors() is None:
        finding = f"There is no valid test for {joined(correlation.departures)} on {size}."
        if "em" in KINDS[settings.correlation].treatments:
            raise BlanksError(finding)
        raise InputError(f"{finding} Use `--correlation npn`, fewer columns, or `--keep selected`.")
    if correlation.n_samples < FEWEST_ROWS_FOR_SELECTION:
        raise InputError(
            f"There is no valid test for {size}; it takes at least {FEWEST_ROWS_FOR_SELECTION} "
            "rows. If the rows are the variables, transpose the table. A network can be left "
            "untested with `--keep selected`."
        )


def _inverts(plan: Plan, correlation: Correlation) -> bool:
    return plan.controls is AllOthers or rows_are_ample(correlation)


def _allow_for_shape(plan: Plan, correlation: Correlation) -> Plan:
    invertible = _inverts(plan, correlation)
    if not invertible and correlation.n_samples < FEWEST_ROWS_TO_INSPECT:
        return plan.by_sandwich(Phrase("of/unseen_shape"))
    shape = inspect_shape(correlation, invertible)
    if not (shape.heavy_tails or shape.other_departure):
        return plan
    reason = Phrase("of/heavy_tails" if shape.heavy_tails else "of/non_normal")
    return plan.by_sandwich(reason).noting(Note("test/robust", reason=reason))


def _allow_for_clusters(plan: Plan, correlation: Correlation, scores: Floats) -> Plan:
    table = correlation.table
    if table.cluster:
        n_clusters = table.cluster.clusters().max() + 1
        if n_clusters < FEWEST_CLUSTERS:
            raise InputError(
                f"'{table.cluster.name}' marks {count(n_clusters, 'cluster')}, and a valid test "
                f"needs at least {FEWEST_CLUSTERS}. With so few, use `--subject` or "
                "`--given` in its place."
            )
        # Sampling units, which take weights or several columns to name, are not subjects.
        if not (table.subject or table.weights or "," in table.cluster.name):
            plan = plan.noting(
                *levels_notes(correlation, table.cluster.clusters(), table.cluster.name)
            )
        return _clustered(plan, table.cluster.name, n_clusters)
    if table.subject and subjects_differ(correlation, subjects := table.subject.clusters()):
        return _clustered(plan, table.subject.name, subjects.max() + 1)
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
        facts = {"serious": True, "sets": n_sets, "differing": columns}
        if n_sets >= fewest:
            return _clustered(plan, name, n_sets).noting(Note("clusters", [name], **facts))
        plan = plan.noting(Note("pooled_groups/named", [name, *columns], **facts))
    return plan


def found_clusters(correlation: Correlation) -> bool:
    """Whether a left-out label accounts for rows being alike."""
    unnamed = replace(correlation, table=replace(correlation.table, subject=None))
    return bool(_allow_for_clusters(Plan(), unnamed, scores_of(correlation)).dependence)


def _clustered(plan: Plan, name: str, n_clusters: int) -> Plan:
    reason = Phrase("of/clusters", name=name, clusters=n_clusters)
    return plan.by_sandwich(reason, dependence=Dependence(cluster=name))


def series_columns(correlation: Correlation) -> tuple[Flags, Floats, int]:
    """The columns that follow their past; the scores less the means of any runs; and the runs."""
    scores, n_runs, table = scores_of(correlation), 1, correlation.table
    if table.subject and table.n_rows < _SHORTEST_SERIES * (table.subject.clusters().max() + 1):
        return np.zeros(scores.shape[1], dtype=bool), scores, n_runs
    flagged = serial_columns(scores, correlation)
    if flagged.any():
        scores, n_runs = without_runs(scores)
    return serial_columns(scores, correlation) if n_runs > 1 else flagged, scores, n_runs


def _allow_for_order(plan: Plan, correlation: Correlation) -> Plan:
    if correlation.filtered:
        return plan.allowing_for(Phrase("of/unfiltered"), dependence=Dependence(serial=True))
    flagged, scores, n_runs = series_columns(correlation)
    if n_runs > 1 and not any(note.kind == "pooled_groups" for note in plan.notes):
        plan = plan.noting(Note("pooled_groups/runs", serious=True, runs=n_runs))
    if not flagged.any():
        return plan
    strength = np.sort(np.sum(autocorrelations(scores) ** 2, axis=0))
    serious = 1 + 2 * strength[-2] > _SERIOUS_INFLATION
    plan = plan.noting(Note("dependent_rows", _names(correlation.table, flagged), serious=serious))
    return plan.allowing_for(Phrase("of/series"), dependence=Dependence(serial=True))


def _names(table: Table, flags: Flags) -> tuple[str, ...]:
    return tuple(table.variables[index] for index in np.flatnonzero(flags))
