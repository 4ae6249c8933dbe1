"""Correlation matrices of every kind, with or without blanks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ggm.arrays import Floats
from ggm.data.blanks import blanks_refusal
from ggm.data.table import Table
from ggm.errors import BlanksError, InputError, name_list
from ggm.estimate.correlation.base import Correlation, incomplete_rows
from ggm.estimate.correlation.complete import complete_correlation
from ggm.estimate.correlation.em import em_correlation
from ggm.estimate.correlation.mixed import latent_correlation
from ggm.estimate.correlation.pairwise import pairwise_correlation
from ggm.estimate.correlation.ranks import normal_scores, uniform_scores
from ggm.estimate.correlation.singular import contradictory_variables
from ggm.settings import Settings

_MOST_ROWS_LOST = 0.05
_FEWEST_ROWS = 4


def _checked_pairwise(table: Table, values: Floats) -> Correlation:
    correlation = pairwise_correlation(table, values)
    if culprits := contradictory_variables(correlation.matrix, table.variables):
        raise BlanksError(
            f"The pairwise matrix is not positive definite: because of missing values, the "
            f"correlations of {name_list(culprits)} come from different rows and cannot all hold."
        )
    return correlation


_TREATMENTS = {
    "listwise": complete_correlation,
    "pairwise": _checked_pairwise,
    "em": em_correlation,
}


def _pearson(table: Table, missing: str) -> Correlation:
    return _TREATMENTS[missing](table, table.rows("A correlation"))


def _of_ranks(
    transform: Callable[[Floats], Floats], departures: tuple[str, ...], table: Table, missing: str
) -> Correlation:
    correlation = _TREATMENTS[missing](table, transform(table.rows("A rank correlation")))
    departures += correlation.departures
    return replace(correlation, scale=np.ones(len(table.variables)), departures=departures)


def _polychoric(table: Table, missing: str) -> Correlation:
    if missing == "em":
        raise InputError(
            "Polychoric correlations cannot be estimated by EM. Use --missing pairwise, or "
            "--correlation npn with --missing em."
        )
    correlation = latent_correlation(table)
    return replace(correlation, departures=("polychoric correlations", *correlation.departures))


KINDS: dict[str, Callable[[Table, str], Correlation]] = {
    "pearson": _pearson,
    "spearman": partial(_of_ranks, uniform_scores, ("correlations of ranks",)),
    # Normal scores are checked like data: where they pass as normal, the t test holds for them.
    "npn": partial(_of_ranks, normal_scores, ()),
    "polychoric": _polychoric,
}
_WITHOUT_EM = {"polychoric"}


def resolve_missing(table: Table, settings: Settings) -> Settings:
    """Replace `missing="auto"` by the treatment that these data call for."""
    if settings.missing != "auto":
        return settings
    lost = 0.0 if table.values is None else incomplete_rows(table.values).mean()
    keeping_rows = "pairwise" if settings.correlation in _WITHOUT_EM else "em"
    return replace(settings, missing="listwise" if lost <= _MOST_ROWS_LOST else keeping_rows)


def estimate_correlation(table: Table, settings: Settings) -> Correlation:
    """The correlation matrix that resolved `settings` ask for."""
    if table.matrix is not None:
        return _given_matrix(table, table.matrix, settings)
    incomplete = incomplete_rows(table.rows("A correlation"))
    missing = settings.missing if incomplete.any() else "listwise"
    used = table.take(~incomplete) if missing == "listwise" and incomplete.any() else table
    if used.n_rows < _FEWEST_ROWS:
        finding = f"An analysis needs at least {_FEWEST_ROWS} complete rows"
        if used is table:
            raise InputError(f"{finding}, and there are {table.n_rows}. Collect more rows.")
        raise blanks_refusal(table, f"{finding}, or a treatment of its missing values.")
    return KINDS[settings.correlation](used, missing)


def _given_matrix(table: Table, covariance: Floats, settings: Settings) -> Correlation:
    if settings.correlation != "pearson":
        table.rows(f"--correlation {settings.correlation}")
    scale = np.sqrt(np.diag(covariance))
    matrix = covariance / np.outer(scale, scale)
    np.fill_diagonal(matrix, 1.0)
    return Correlation(matrix=matrix, n_samples=table.n_rows, scale=scale, table=table)
