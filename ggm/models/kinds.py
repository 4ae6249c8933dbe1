"""`--correlation auto`: choose the kind of correlation by the look of the plain rows.

Pearson's is kept unless the data depart from normality both clearly and by enough to matter. A
kind that would be refused is never chosen.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import special

from ggm.core.arrays import Flags, Floats
from ggm.core.errors import InputError
from ggm.core.settings import Settings
from ggm.data.table import Table
from ggm.estimate.adjustment import Adjustment
from ggm.estimate.correlation.base import Correlation, scores_of
from ggm.estimate.correlation.controlled import partial_out
from ggm.estimate.methods import rows_are_ample
from ggm.estimate.normality import FEWEST_ROWS_TO_INSPECT, inspect_shape, margins_depart
from ggm.estimate.precision import partial_correlations
from ggm.estimate.tails import Metric, plainly_skewed
from ggm.models.coarseness import kinds_for_items, shows_bias, z_scores
from ggm.models.rows import Plain, make_plain

# Each covers most of what those before it do, which settles the choice for several groups.
_KINDS = ("pearson", "student", "copula", "items", "latent")
# A larger table is judged by this many runs of rows, and this many of its nodes.
_RUNS, _RUN, _MOST_NODES = 50, 1000, 600
# Set by the calibration study "shapes".
_STRENGTH_KEPT, _FEW_FOR_SANDWICH = 0.7, 200


def suited_plain(table: Table, settings: Settings, adjustment: Adjustment | None = None) -> Plain:
    """`make_plain`, with the kind of correlation chosen if `settings` leave it open."""
    if not _is_open(table, settings) or (part := _part(table)) is not table:
        return make_plain(table, with_kind([table], settings), adjustment)
    return _suited(part, make_plain(part, replace(settings, correlation="pearson")), settings)


def with_kind(tables: Sequence[Table], settings: Settings) -> Settings:
    """Replace `correlation="auto"` by one kind that suits all of `tables`."""
    if settings.correlation != "auto":
        return settings
    parts = [_part(table) for table in tables if _is_open(table, settings)]
    plains = ((part, _trial(part, settings, "pearson")) for part in parts)
    wanted = {
        _suited(part, plain, settings).settings.correlation for part, plain in plains if plain
    }
    highest = max(map(_KINDS.index, wanted), default=0)
    for kind in _KINDS[highest:0:-1]:
        if len(parts) == 1 or all(_trial(part, settings, kind) for part in parts):
            return replace(settings, correlation=kind)
    return replace(settings, correlation="pearson")


def _is_open(table: Table, settings: Settings) -> bool:
    # The textbook test and selection by zeros are there to give other programs' numbers.
    textbook = (settings.test == "t" or settings.keep == "selected") and settings.ordinal is None
    has_choice = table.values is not None and not table.log_ratios
    return settings.correlation == "auto" and not textbook and has_choice


def _part(table: Table) -> Table:
    if table.n_rows > 2 * _RUNS * _RUN:
        starts = np.linspace(0, table.n_rows - _RUN, _RUNS).astype(np.intp)
        table = table.take((starts[:, None] + np.arange(_RUN)).ravel())
    if len(table.nodes) > max(_MOST_NODES, table.n_rows):
        kept = {*table.nodes[:: len(table.nodes) // _MOST_NODES + 1], *table.given}
        table = replace(
            table.select([name for name in table.variables if name in kept]), x=(), y=()
        )
    return table


def _trial(table: Table, settings: Settings, kind: str) -> Plain | None:
    """The rows under this kind, unless it would be refused."""
    try:
        plain = make_plain(table, replace(settings, correlation=kind))
        if rows_are_ample(plain.of_numbers) and kind != "pearson":
            _ = plain.of_numbers.inverse
    except InputError:
        return None
    return plain


def _suited(table: Table, pearson: Plain, settings: Settings) -> Plain:
    found = pearson
    if pearson.correlation.n_samples < FEWEST_ROWS_TO_INSPECT:
        return found
    if _departs(pearson.of_numbers):
        scores, blank = _unweighted(pearson.of_numbers)
        amounts = np.where(blank, np.nan, scores)[:, ~_discrete(pearson.of_numbers.table)]
        weighted = None if plainly_skewed(amounts) else _trial(table, settings, "student")
        if weighted and not _departs(weighted.correlation, but_for_scale=True):
            found = weighted
        else:
            found = _trial(table, settings, "copula") or pearson
    if not table.ordinal.any() and _would_lose_its_power(found):
        found = _trial(table, settings, "copula") or found
    for kind in kinds_for_items(found):
        if plain := _trial(table, settings, kind):
            return plain
    return pearson if found is not pearson and _is_linear(pearson, found) else found


def _departs(correlation: Correlation, but_for_scale: bool = False) -> bool:
    """Whether the continuous columns are far from normal, given the others if those are few."""
    table, discrete = correlation.table, _discrete(correlation.table)
    if discrete.all():
        return False
    if discrete.sum() < table.n_rows / 10:
        with suppress(InputError):
            correlation = partial_out(correlation, np.flatnonzero(discrete).tolist())
            discrete = discrete[~discrete]
    scores, blank = _unweighted(correlation)
    scores, blank = scores[:, ~discrete], blank[:, ~discrete]
    scores = _at_normal_distances(scores) if but_for_scale else scores
    return margins_depart(scores, blank, correlation.matrix[np.ix_(~discrete, ~discrete)])


def _would_lose_its_power(plain: Plain) -> bool:
    """Whether a slight departure would call for the sandwich where rows are too few for it."""
    numbers = plain.of_numbers
    is_plain = not numbers.departures and plain.settings.correlation != "copula"
    if not is_plain or numbers.n_samples > _FEW_FOR_SANDWICH or rows_are_ample(numbers):
        return False
    shape = inspect_shape(numbers, invertible=False)
    return shape.heavy_tails or shape.other_departure


def _discrete(table: Table) -> Flags:
    return table.ordinal | np.isin(table.variables, table.columns_of(list(table.categories)))


def _unweighted(correlation: Correlation) -> tuple[Floats, Flags]:
    """The scores without their sampling weights, and which of them stand for blanks."""
    scores, weights = scores_of(correlation), correlation.table.relative_weights
    blank = np.isnan(correlation.table.rows("A check"))
    return scores if weights is None else scores / np.sqrt(weights)[:, None], blank


def _at_normal_distances(scores: Floats) -> Floats:
    """Rows that differ only in their scale are normal once their distances are those of normal
    rows."""
    distances = np.maximum(Metric(scores).distances(scores), 1e-300)
    ranks = special.ndtri((distances.argsort().argsort() + 0.5) / len(scores))
    grid = np.linspace(-5, 5, 101)
    normal = np.interp(ranks, grid, special.chdtri(scores.shape[1], special.ndtr(-grid)))
    return scores * np.sqrt(normal / distances)[:, None]


def _is_linear(pearson: Plain, rival: Plain) -> bool:
    """Whether the values as they are have clearly more pairs at zero, as when skewed causes add up.
    Ranks would bend such relations, and so make edges."""
    own, other = pearson.of_numbers, rival.of_numbers
    if not (shows_bias(own) and shows_bias(other)):
        return False
    strength, rivals = (np.log(part.inverse.diagonal()).sum() for part in (own, other))
    # Around a curve neither is right, and the values stay as they are if their links are stronger.
    if any(note.kind == "curvature" for note in pearson.table.notes) and strength > 1.25 * rivals:
        return True
    if strength < _STRENGTH_KEPT * rivals or not _is_sparser(z_scores(own), z_scores(other)):
        return False
    # Weakened links look sparse too, so the rival's own model must fail as well.
    scores, blank = _unweighted(other)
    residuals = _at_normal_distances(scores) @ other.inverse
    partials = partial_correlations(other.inverse)
    return margins_depart(residuals, blank, partials)


def _is_sparser(z: Floats, rival: Floats) -> bool:
    """Whether the scores `z` are clearly the nearer to zero, in the pairs where either is near."""
    near = np.minimum(np.abs(z), np.abs(rival)) < 2
    z, rival = z[near].clip(-4, 4), rival[near].clip(-4, 4)
    return bool(np.sum(rival**2 - z**2) > 3 * np.linalg.norm(z - rival) + 1)
