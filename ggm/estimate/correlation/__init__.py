"""Correlation matrices of every kind, with or without blanks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ggm.core.arrays import Flags, Floats
from ggm.core.errors import BlanksError, InputError
from ggm.core.settings import Settings
from ggm.core.wording import Phrase, name_list, option
from ggm.data.blanks import blanks_refusal
from ggm.data.table import Table
from ggm.estimate.correlation.base import Correlation, complete_correlation, incomplete_rows
from ggm.estimate.correlation.controlled import partial_out
from ggm.estimate.correlation.copula import student_scores, weigh_tails
from ggm.estimate.correlation.em import em_correlation
from ggm.estimate.correlation.mixed import latent_correlation, polychoric_correlation
from ggm.estimate.correlation.pairwise import pairwise_correlation
from ggm.estimate.correlation.singular import contradictory_variables
from ggm.estimate.correlation.ties import item_noise, with_coarse_columns
from ggm.estimate.steps import Rows, Step, normal_scores, uniform_scores

_MOST_ROWS_LOST = 0.05
_FEWEST_ROWS = 4
# With fewer rows, or a smaller share of noise in standard errors, allowing for it only costs power.
_FEWEST_ROWS_FOR_NOISE, _NOTICEABLE_NOISE = 70, 0.5
COUNTING = Phrase("of/counting")

Treatment = Callable[[Table, Floats], Correlation]


def _checked_pairwise(table: Table, values: Floats) -> Correlation:
    correlation = pairwise_correlation(table, values)
    if culprits := contradictory_variables(correlation.matrix, table.variables):
        raise BlanksError(
            f"The pairwise matrix is not positive definite: because of missing values, the "
            f"correlations of {name_list(culprits)} come from different rows and cannot all hold."
        )
    return correlation


_PRODUCTS = {"listwise": complete_correlation, "pairwise": _checked_pairwise, "em": em_correlation}


@dataclass(frozen=True)
class Kind:
    """A kind of correlation: `steps` on the rows, then one of `treatments` of their blanks.

    `title` follows "using" in a methods section. With a `departure`, the t test is not exact.
    `later_steps` come after a model's own. Unless it is `of_rows`, it reads the values' levels, and
    so can follow no such step. Scores have variance 1, unless it `lends_units` of the data to them.
    `noise` gives the share of each variance that the tests must take for error of measurement.
    One that `reads_ties` counts every column with many of them as ordinal.
    """

    title: str
    steps: tuple[Step, ...] = ()
    treatments: Mapping[str, Treatment] = field(default_factory=lambda: _PRODUCTS)
    departure: Phrase | None = None
    later_steps: tuple[Step, ...] = ()
    of_rows: bool = True
    lends_units: bool = False
    reads_ties: bool = False
    noise: Callable[[Table], Floats] | None = None


KINDS = {
    "pearson": Kind("Pearson correlations"),
    "spearman": Kind("Spearman rank correlations", (uniform_scores,), departure=Phrase("of/ranks")),
    # Normal scores are checked like data: where they pass as normal, the t test holds for them.
    "npn": Kind(
        "correlations of normal scores (the nonparanormal; Liu et al., 2009)", (normal_scores,)
    ),
    "polychoric": Kind(
        "polychoric correlations for ordinal variables (Olsson, 1979), and polyserial or Pearson "
        "correlations for any others",
        treatments={"listwise": polychoric_correlation, "pairwise": polychoric_correlation},
        departure=Phrase("of/polychorics"),
        of_rows=False,
    ),
    "student": Kind(
        "correlations that weigh rows by a multivariate t distribution (Finegold & Drton, 2011) "
        "and replace isolated wild values",
        later_steps=(weigh_tails,),
    ),
    "copula": Kind(
        "rank-based correlations of a Student-t copula (Demarta & McNeil, 2005)",
        (student_scores,),
        later_steps=(weigh_tails,),
        lends_units=True,
    ),
    "items": Kind(
        "correlations of normal scores, with an allowance for the coarseness of ordinal items",
        (normal_scores,),
        departure=Phrase("of/coarse_items"),
        lends_units=True,
        reads_ties=True,
        noise=item_noise,
    ),
    "latent": Kind(
        "polychoric correlations for ordinal variables (Olsson, 1979), with normal scores for any "
        "others",
        (normal_scores,),
        treatments={"listwise": latent_correlation, "pairwise": latent_correlation},
        departure=Phrase("of/polychorics"),
        of_rows=False,
        lends_units=True,
        reads_ties=True,
    ),
}


def resolve_missing(table: Table, settings: Settings) -> Settings:
    """Replace `missing="auto"` by the treatment that these data call for."""
    if settings.missing != "auto":
        return settings
    lost = 0.0 if table.values is None else incomplete_rows(table.values).mean()
    # A wide table can spare no row.
    spare = _MOST_ROWS_LOST if table.n_rows >= 1.5 * len(table.variables) else 0.0
    keeping_rows = "em" if "em" in KINDS[settings.correlation].treatments else "pairwise"
    return replace(settings, missing="listwise" if lost <= spare else keeping_rows)


def usable_rows(table: Table, settings: Settings) -> Table:
    """The rows that the resolved treatment of blanks keeps."""
    if table.values is None:
        return table
    incomplete = incomplete_rows(table.values)
    used = table.take(~incomplete) if settings.missing == "listwise" and incomplete.any() else table
    if used.n_rows < _FEWEST_ROWS:
        finding = f"An analysis needs at least {_FEWEST_ROWS} complete rows"
        if used is table:
            raise InputError(f"{finding}, and there are {table.n_rows}. Collect more rows.")
        raise blanks_refusal(table, f"{finding}, or a treatment of its missing values.")
    return used


def estimate_correlation(
    table: Table, settings: Settings, steps: Sequence[Step] = ()
) -> Correlation:
    """The correlation matrix that resolved `settings` ask for, after a model's own `steps`."""
    if table.matrix is not None:
        return _given_matrix(table, table.matrix, settings)
    kind, table = KINDS[settings.correlation], usable_rows(table, settings)
    missing = settings.missing if incomplete_rows(table.rows("A correlation")).any() else "listwise"
    _refuse_unfit(table, kind, missing, settings)
    if kind.reads_ties:
        table = with_coarse_columns(table, settings)
    coded = table.columns_of(list(table.categories))
    is_coded = np.isin(table.variables, coded) if coded else None
    values, weights = table.rows("A correlation"), table.relative_weights
    rows = Rows(values, weights=weights)
    if is_coded is not None:
        rows = replace(rows, values=values[:, ~is_coded], controls=values[:, is_coded])
    for step in (*kind.steps, *steps):
        rows = step(rows)
    unweighted = _side_by_side(table, rows, is_coded)[1] if kind.later_steps else None
    for step in kind.later_steps:
        rows = step(rows)
    joint, values = _side_by_side(table, rows, is_coded)
    correlation = kind.treatments[missing](joint, values)
    is_counted = kind.of_rows and not kind.steps and _counting_shows(correlation)
    departures = (
        COUNTING if is_counted else None,
        kind.departure,
        *correlation.departures,
        Phrase("of/weights") if table.weights else None,
    )
    scale = np.ones(len(joint.variables)) if kind.steps else correlation.scale
    if kind.lends_units:
        scale = np.array([np.nanstd(column, ddof=1) for column in joint.rows("Units").T])
    # Subjects' means take away none of the noise, and a filter adds to it.
    left = correlation.scale**2 / rows.noise_gain if steps else 1.0
    correlation = replace(
        correlation,
        lost_df=rows.lost_df,
        gain=rows.gain,
        unweighted=None if unweighted is None else (unweighted, correlation.scale),
        noise=kind.noise(joint) / left if kind.noise else None,
        notes=rows.notes + correlation.notes,
        scale=scale,
        departures=tuple(filter(None, departures)),
    )
    return partial_out(correlation, range(len(table.variables), len(joint.variables)))


def _counting_shows(correlation: Correlation) -> bool:
    table = correlation.table
    if not table.log_ratios or table.n_rows < _FEWEST_ROWS_FOR_NOISE:
        return False
    shares = [table.log_ratios.get(name, 0.0) for name in table.variables] / correlation.scale**2
    return bool(shares.mean() * np.sqrt(table.n_rows) > _NOTICEABLE_NOISE)


def _side_by_side(table: Table, rows: Rows, is_coded: Flags | None) -> tuple[Table, Floats]:
    """The table's columns in their order, and after them any controls that the steps added."""
    if rows.controls is None:
        return table, rows.values
    values, size = np.hstack([rows.values, rows.controls]), len(table.variables)
    if is_coded is not None:
        values[:, np.argsort(is_coded, kind="stable")] = values[:, :size].copy()
    # Time may stand still within subjects, which leaves a trend with nothing.
    added = size + np.flatnonzero(np.nanstd(values[:, size:], axis=0) > 1e-9)
    joint = replace(
        table,
        variables=(*table.variables, *(f"trend {column - size + 1}" for column in added)),
        values=np.hstack([table.rows("A trend"), values[:, added]]),
        ordinal=np.append(table.ordinal, np.zeros(len(added), dtype=bool)),
    )
    return joint, values[:, [*range(size), *added]]


def _refuse_unfit(table: Table, kind: Kind, missing: str, settings: Settings) -> None:
    chosen = option("correlation", [settings.correlation])
    if missing not in kind.treatments:
        raise InputError(
            f"{chosen} cannot be estimated by EM. Use `--missing pairwise`, or `--correlation npn` "
            "with `--missing em`."
        )
    if not kind.of_rows and (table.subject or table.weights):
        role = "sampling weights" if table.weights else "subjects' means"
        raise InputError(f"{chosen} cannot allow for {role}. Use `--correlation npn`.")
    if table.weights and missing == "pairwise":
        raise InputError("Pairwise deletion cannot allow for sampling weights. Use `--missing em`.")


def _given_matrix(table: Table, covariance: Floats, settings: Settings) -> Correlation:
    if settings.correlation != "pearson":
        table.rows(option("correlation", [settings.correlation]))
    scale = np.sqrt(np.diag(covariance))
    matrix = covariance / np.outer(scale, scale)
    np.fill_diagonal(matrix, 1.0)
    return Correlation(matrix=matrix, n_samples=table.n_rows, scale=scale, table=table)
