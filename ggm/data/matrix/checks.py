"""Complete a matrix, and refuse one that no data could have produced."""

from bisect import bisect_left

import numpy as np

from ggm.core.arrays import Floats, to_pairs
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import count, name_list, option
from ggm.data.checks.rounding import rounding_step
from ggm.data.choose import Choice, require_enough
from ggm.data.limits import check_variables
from ggm.data.matrix.recognise import Matrix
from ggm.data.roles.describe import describe_columns
from ggm.data.table import Table

_NEED_ROWS = (
    *("by", "cluster", "missing", "na_values", "real_values"),
    *("nominal", "subject", "time", "day", "weights", "samples"),
    *("answers", "transpose", "transform", "most_variable"),
)


def table_of_matrix(matrix: Matrix, choice: Choice) -> Table:
    finder, roles, settings = choice.finder, choice.roles, choice.settings
    names = roles.variables
    require_enough(roles, settings)
    check_variables(0, len(names))
    positions = [finder.position[name] for name in names]
    entries = _symmetric(
        _one_or_both_triangles(matrix.entries)[np.ix_(positions, positions)], names
    )
    kind = _complete_diagonal(entries, names, matrix.printed)
    _refuse_impossible(entries, names, settings.n, bool(roles.free_blocks))
    if settings.n is None:
        raise InputError(
            f"This is a {kind} matrix of {count(len(finder.names), 'variable')}, not rows of "
            "observations. Give the sample size that it was computed from with `--n`, as in "
            "`--n 200`."
        )
    table = Table(
        variables=names,
        values=None,
        matrix=entries,
        n_rows=int(settings.n) if settings.n % 1 == 0 else settings.n,
        ordinal=np.zeros(len(names), dtype=bool),
        x=roles.x,
        y=roles.y,
        given=roles.given,
        columns=describe_columns(choice, dict.fromkeys(names, "continuous"), {}, {}),
        notes=(Note("matrix", holding=kind, rows=settings.n),),
    )
    for name in _NEED_ROWS:
        value = settings[name]
        is_idle = isinstance(value, str | bool) and value in ("auto", "listwise", "none", False)
        if value is not None and not is_idle:
            table.rows(option(name))
    return table


def _one_or_both_triangles(entries: Floats) -> Floats:
    """Some programs fill the unused triangle with zeros."""
    above = ~np.tri(len(entries), dtype=bool)
    for unused in (above, above.T):
        if (entries[unused] == 0).all() and np.nan_to_num(entries[unused.T]).any():
            return np.where(unused, np.nan, entries)
    return entries


def _symmetric(entries: Floats, names: tuple[str, ...]) -> Floats:
    entries = np.where(np.isnan(entries), entries.T, entries)
    unknown = ~(np.abs(entries) < 1e100) & ~(np.eye(len(entries), dtype=bool) & np.isnan(entries))
    for i, j in np.argwhere(unknown)[:1]:
        raise InputError(
            f"The matrix has no usable number for '{names[i]}' with '{names[j]}'. Fill in every "
            "pair, or leave one of the two out with `--exclude`."
        )
    size = np.sqrt(np.abs(np.nan_to_num(np.diag(entries), nan=1)))
    differences = np.nan_to_num(np.abs(entries - entries.T)) - 1e-5 * np.outer(size, size)
    if differences.max() > 0:
        i, j = np.unravel_index(differences.argmax(), differences.shape)
        raise InputError(
            f"The matrix is not symmetric: '{names[i]}' with '{names[j]}' is {entries[i, j]:g} on "
            f"one side of the diagonal and {entries[j, i]:g} on the other. Correct it, or, if the "
            "two triangles hold different things, blank one of them."
        )
    return (entries + entries.T) / 2


def _complete_diagonal(entries: Floats, names: tuple[str, ...], printed: bool) -> str:
    """Put ones where correlations have dashes or reliabilities, and name the kind of matrix."""
    diagonal = np.diag(entries)
    unit = np.isnan(diagonal) | (np.abs(diagonal - 1) < 1e-6)
    bounded = np.nanmax(np.abs(entries)) <= 1 + 1e-6
    if unit.all() or (bounded and (printed or np.isnan(diagonal).any() or not diagonal.any())):
        np.fill_diagonal(entries, 1)
        return "correlation"
    if faulty := [name for name, size in zip(names, diagonal, strict=True) if not size > 0]:
        raise InputError(
            f"The diagonal has no positive variance for {name_list(faulty)}. "
            "Correct it, or leave the variable out with `--exclude`."
        )
    return "covariance"


def _refuse_impossible(
    entries: Floats, names: tuple[str, ...], n_rows: float | None, may_be_singular: bool
) -> None:
    scale = np.sqrt(np.diag(entries))
    if not scale.min() > 1e-100:
        raise InputError("The variances are too small to compute with. Rescale the matrix.")
    correlation = entries / np.outer(scale, scale)
    step = min(rounding_step(to_pairs(entries)) / np.median(scale) ** 2, 0.01)
    # With no more rows than variables a matrix is singular, and rounding moves its zeros.
    singular = may_be_singular or (n_rows is not None and n_rows <= len(names))
    least = -step * np.sqrt(len(names)) - 1e-9 if singular else max(step / 2, 1e-10)
    if _exceeds(correlation, least) or (n_rows is None and _exceeds(correlation, -step)):
        return
    impossible = not _exceeds(correlation, min(least, -2 * step - 1e-9))
    members = _fewest(correlation, min(least, -2 * step - 1e-9) if impossible else least)
    culprits = name_list([names[j] for j in members], most=25)
    if impossible:
        raise InputError(
            f"The matrix is impossible: the correlations among {culprits} cannot all hold in one "
            "set of data (it is not positive definite). Look for a typing or sign error there. "
            "Pairwise deletion can also cause this; then give the rows themselves."
        )
    raise InputError(
        f"In this matrix, one of {culprits} follows from the others, to within rounding, as a "
        "total or a duplicate does. Leave it out with `--exclude`, or give more decimals."
    )


def _exceeds(correlation: Floats, least: float) -> bool:
    """Whether every eigenvalue is above `least`."""
    try:
        np.linalg.cholesky(correlation - least * np.eye(len(correlation)))
    except np.linalg.LinAlgError:
        return False
    return True


def _fewest(correlation: Floats, least: float) -> list[int]:
    """A few variables that have an eigenvalue of at most `least` among themselves."""

    def fails(members: list[int]) -> bool:
        return not _exceeds(correlation[np.ix_(members, members)], least)

    order = np.argsort(-np.abs(np.linalg.eigh(correlation)[1][:, 0])).tolist()
    members = order[: bisect_left(range(len(order)), True, key=lambda size: fails(order[:size]))]
    for member in reversed(members if len(members) < 100 else []):
        if fails(others := [j for j in members if j != member]):
            members = others
    return sorted(members)
