"""From a table to the correlations of its plain rows, for every model."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.progress import stage
from ggm.core.settings import Settings
from ggm.core.wording import Phrase, name_list
from ggm.data.table import Measure, Table
from ggm.estimate.adjustment import Adjustment, fit_filters, subject_means, times_of
from ggm.estimate.correlation import KINDS, estimate_correlation, resolve_missing, usable_rows
from ggm.estimate.correlation.base import Correlation, scores_of
from ggm.estimate.correlation.controlled import partial_out
from ggm.estimate.indicators import with_indicators
from ggm.estimate.steps import Rows, residualise
from ggm.inference.autoregression import lagged_sum
from ggm.inference.dependence import Dependence
from ggm.inference.plan import found_clusters, series_columns
from ggm.inference.trend import trend_degree, undated_trend

_FEWEST_SUBJECTS_TO_DRAW = 10
# The filter starts afresh in each run of resampled rows, so few rows may be at a start.
SHORTEST_RUN = 25
# A filter that leaves more than this share of the spread gains less than it changes.
_WORTH_FILTERING = 0.97
# One filter leaves dependence of both signs in columns whose autocorrelations are this far apart,
# and the test can allow for that only with this many rows. Set by the calibration cells "AR".
_UNLIKE_DYNAMICS, _FEWEST_UNLIKE_ROWS = 0.25, 150


@dataclass(frozen=True, eq=False)
class Plain:
    """The `correlation` of all variables in the rows of `table`, after `adjustment`.

    Categories are there as their indicators. `settings` have every choice that led here made.
    """

    table: Table
    correlation: Correlation
    adjustment: Adjustment
    settings: Settings
    notes: tuple[Note, ...] = ()

    @cached_property
    def of_nodes(self) -> Correlation:
        """Without the covariates."""
        table = self.correlation.table
        return partial_out(self.correlation, table.positions(table.given))

    @cached_property
    def of_numbers(self) -> Correlation:
        """Without the indicators too, unless nothing would be left to correlate."""
        table = self.of_nodes.table
        indicators = table.columns_of(
            [name for name in self.table.nodes if name in table.indicators]
        )
        enough = len(table.variables) - len(indicators) > 1
        return partial_out(self.of_nodes, table.positions(indicators) if enough else ())

    @cached_property
    def of_amounts(self) -> Correlation:
        """Nodes and covariates alike, given the categories: what shows how the rows are
        arranged."""
        table = self.correlation.table
        coded = table.columns_of(
            [name for name in self.table.variables if name in table.categories]
        )
        enough = len(table.variables) - len(coded) > 1
        return partial_out(self.correlation, table.positions(coded) if enough else ())

    @property
    def steps(self) -> tuple[Phrase, ...]:
        """What was done to the rows, as sentences for a methods section."""
        table, adjustment = self.table, self.adjustment
        done = {
            "done/within": table.subject and {"subject": table.subject.name},
            "done/trend": adjustment.trend and {"degree": adjustment.trend},
            "done/filter": adjustment.filters and {"order": len(adjustment.filters) - 1},
            "done/weights": table.weights and {"name": table.weights.name},
        }
        return tuple(Phrase(code, **facts) for code, facts in done.items() if facts)

    @property
    def drawn_together(self) -> Dependence:
        """What resampling must keep whole so that the steps can be taken again."""
        subject = self.table.subject
        if subject and subject.clusters().max() + 1 >= _FEWEST_SUBJECTS_TO_DRAW:
            return Dependence(cluster=subject.name)
        return Dependence(serial=bool(self.adjustment.filters), shortest_run=SHORTEST_RUN)


def make_plain(table: Table, settings: Settings, adjustment: Adjustment | None = None) -> Plain:
    """Correlate `table`. Without an `adjustment`, look at the rows to see which they need."""
    if adjustment is not None:
        return _correlated(table, settings, adjustment)
    # Whoever asks for the textbook's analysis gets no step that they did not name.
    textbook = settings.test == "t" or settings.keep == "selected"
    if textbook and settings.subject is None:
        table = replace(table, subject=None)
    table, notes = varying_within(table)
    settings = resolve_missing(table, settings)
    if table.subject:
        settings = replace(settings, subject=table.subject.name)
    plain = _correlated(table, settings, Adjustment())
    if table.values is None or settings.time == "none" or (textbook and settings.time is None):
        return replace(plain, notes=notes)
    # Samples are mostly listed as they were sequenced, so a drift needs no question.
    is_listed = table.log_ratios and not (table.time or table.subject or table.cluster)
    if is_listed and undated_trend(scores_of(plain.of_amounts)).any():
        settings = replace(settings, time="rows")
    degree = 0
    if table.time or settings.time == "rows":
        # The row numbers must keep their place in resampled rows.
        time = table.time or Measure("rows", times_of(table))
        table, settings = (
            replace(table, time=time),
            replace(settings, time=settings.time or time.name),
        )
        plain = replace(plain, table=usable_rows(table, settings), settings=settings)
        if degree := trend_degree(scores_of(plain.of_amounts), times_of(plain.table)):
            plain = _correlated(table, settings, Adjustment(degree))
            notes += (Note("trend", serious=True, time=time.name, degree=degree),)
    else:
        _refuse_undated_trend(plain)
    if found := _filters(plain):
        plain = _correlated(table, settings, Adjustment(degree, found[0]))
        notes += (found[1],)
    return replace(plain, notes=notes)


def _correlated(table: Table, settings: Settings, adjustment: Adjustment) -> Plain:
    with stage("Estimating correlations"):
        used = usable_rows(table, settings)
        steps = tuple(adjustment.steps(used)) if used.values is not None else ()
        correlation = estimate_correlation(with_indicators(used), settings, steps)
    correlation = replace(correlation, filtered=True) if adjustment.filters else correlation
    return Plain(used, correlation, adjustment, settings)


def varying_within(table: Table) -> tuple[Table, tuple[Note, ...]]:
    """`table` without the variables that no subject differs in from row to row."""
    if not table.subject:
        return table, ()
    values, subjects = table.rows("Repeated measures"), table.subject.clusters()
    within = np.nan_to_num(values - subject_means(values, subjects)[subjects])
    fixed = np.abs(within).max(axis=0) <= 1e-12 * np.nanmax(np.abs(values), axis=0)
    names = [name for name, flag in zip(table.variables, fixed, strict=True) if flag]
    rest, traits = table.without(names), [name for name in names if name not in table.given]
    if len(rest.nodes) < 2 or (table.x and not (rest.x and rest.y)):
        raise InputError(
            f"{name_list(traits)} never vary within '{table.subject.name}', so there is nothing to "
            "relate within subjects. Use `--subject none`, or give one row for each subject."
        )
    # A missed occasion may have been a row only for the sake of those columns.
    empty = np.isnan(rest.select(rest.nodes).rows("Repeated measures")).all(axis=1)
    rest = rest.take(np.flatnonzero(~empty)) if empty.any() else rest
    notes = [Note("within", [table.subject.name], serious=True, subjects=int(subjects.max()) + 1)]
    return rest, (*notes, *[Note("traits", traits)] * bool(traits))


def _refuse_undated_trend(plain: Plain) -> None:
    table, numbers = plain.table, plain.of_amounts
    if table.subject or table.cluster or table.sorted_by:
        return
    drifting = undated_trend(scores_of(numbers))
    if drifting.any() and not found_clusters(numbers):
        names = np.array(numbers.table.variables, dtype=object)[drifting]
        raise InputError(
            f"{name_list(names, most=6)} drift smoothly from the first row to the last, and there "
            "is no date to say why. If the rows are in order of time, a shared trend would make "
            "false edges: use `--time rows` to remove it. If they were only sorted, use "
            "`--time none`."
        )


def _filters(plain: Plain) -> tuple[tuple[tuple[float, ...], ...], Note] | None:
    """The filter that the rows call for, if they are a series, and its note."""
    table, numbers = plain.table, plain.of_amounts
    if (table.cluster and not table.subject) or not KINDS[plain.settings.correlation].of_rows:
        return None
    flagged, scores, _ = series_columns(numbers)
    if not flagged.any() or found_clusters(numbers):
        return None
    names = np.array(numbers.table.variables, dtype=object)[flagged]
    blank, given = (
        np.isnan(numbers.table.rows("A series")),
        np.isin(numbers.table.variables, table.given),
    )
    # The filter has to suit what covariates leave; the textbook's is that of the larger network.
    if given.any() and not given.all() and plain.settings.test != "t":
        # Slopes from the levels would fit the slow swings, and so hide them.
        changes = np.diff(scores, axis=0)
        slopes = residualise(Rows(changes[:, ~given]), changes[:, given])[1]
        scores, blank = scores[:, ~given] - scores[:, given] @ slopes, blank[:, ~given]
        scores /= scores.std(axis=0)
    observed = np.where(blank, np.nan, scores)
    filters = fit_filters(observed, table)
    unlike = np.std(lagged_sum(scores, 1) / len(scores)) > _UNLIKE_DYNAMICS
    if filters[-1][-1] > _WORTH_FILTERING or (unlike and len(scores) < _FEWEST_UNLIKE_ROWS):
        return None
    return filters, Note("dependent_rows/filtered", names, serious=True)
