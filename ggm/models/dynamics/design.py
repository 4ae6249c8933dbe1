"""From a table of occasions to the pairs that the lagged effects are estimated from."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ggm.core.arrays import Flags, Floats, Integers
from ggm.core.errors import InputError
from ggm.core.wording import count, name_list, option
from ggm.data.table import Table
from ggm.estimate.adjustment import trend_basis
from ggm.estimate.correlation import KINDS
from ggm.estimate.correlation.base import incomplete_rows, standardise
from ggm.estimate.correlation.singular import invert
from ggm.estimate.indicators import with_indicators
from ggm.estimate.steps import NO_VARIANCE, Rows
from ggm.estimate.tails import lumpy_columns, tame
from ggm.inference.trend import trend_degree
from ggm.models.dynamics.coarse import bearable, latent_gains
from ggm.models.dynamics.pairs import Lagged, centred, later_rows, occasions, products, subjects_of

# The constants were set by the calibration study "dynamics". With fewer subjects than this, the
# tests are about these subjects.
FEWEST_SUBJECTS = 10
# With fewer pairs for each subject, its level cannot be told from its dynamics.
_FEWEST_PAIRS_EACH = 2.5
_PAIRS_PER_VARIABLE, _SPARE_PAIRS = 3, 10
_LEAST_OVERLAP = 0.5
_MOST_WAVES = 11


@dataclass(frozen=True)
class Design:
    """What the first fit found. Resampling holds it fixed.

    Unless effects are `within` subjects, the model is the cross-lagged panel. `over_subjects` makes
    subjects the units of the tests. `trend` and `cycle` are the degrees of polynomials in the time
    and in the hour of the day. `latent` is how far answers are taken for normal variables, up to 1.
    """

    within: bool
    over_subjects: bool
    trend: int = 0
    cycle: int = 0
    latent: float = 0.0

    def smooth(self, table: Table) -> Floats:
        """The polynomials, for each row."""
        time, parts = occasions(table), [np.empty((int(table.n_rows), 0))]
        for times, degree in ((time.values, self.trend), (time.hours, self.cycle)):
            if times is not None and degree:
                parts.append(trend_basis(times, degree) * np.sqrt(len(times)))
        return np.hstack(parts)


def node_values(table: Table) -> Floats:
    return (table.without(table.given) if table.given else table).rows("A lag")


def margins(correlation: str) -> str:
    """No row is weighted for heavy tails, as it is in two pairs. Normal scores stand in."""
    return "npn" if correlation == "student" else correlation


def scored(table: Table, correlation: str) -> Table:
    """`table` with its nodes' margins as this kind of correlation has them."""
    if correlation == "pearson":
        return table
    values, nodes = table.rows("A lag").copy(), table.positions(table.nodes)
    rows = Rows(values[:, nodes])
    if correlation == "student":
        rows.values[_wild_cells(rows.values, subjects_of(table))] = np.nan
    for step in KINDS[margins(correlation)].steps:
        rows = step(rows)
    values[:, nodes] = rows.values
    return replace(table, values=values)


def _wild_cells(values: Floats, subjects: Integers) -> Flags:
    wild, smooth = np.zeros(values.shape, bool), ~lumpy_columns(values)
    if smooth.any():
        # A wild cell would move a mean, and so make the rest of a short series look wild.
        frame = pd.DataFrame(values[:, smooth])
        within = (frame - frame.groupby(subjects).transform("median")).to_numpy()
        wild[:, smooth] = np.abs(tame(within).values - within) > 0
    return wild


def choose_design(table: Table, *, latent: bool, may_separate: bool = True) -> Design:
    subjects, time = subjects_of(table), occasions(table)
    sizes = np.bincount(subjects[later_rows(table)], minlength=1)
    sizes = sizes[sizes > 0]
    is_long = may_separate and sizes.sum() >= _FEWEST_PAIRS_EACH * len(sizes)
    within = bool(is_long) or len(sizes) < FEWEST_SUBJECTS
    values = node_values(table)
    scores = standardise(centred(values, subjects * within), table.nodes)[0]
    waves = len(np.unique(time.values))
    trend = waves - 1 if not within and waves <= _MOST_WAVES else trend_degree(scores, time.values)
    cycle = 0 if time.hours is None else trend_degree(scores, time.hours)
    over_subjects = np.count_nonzero(sizes > within) >= FEWEST_SUBJECTS
    return Design(within, bool(over_subjects), trend, cycle, float(latent))


def lag(table: Table, design: Design) -> tuple[Lagged, Integers, Design]:
    """The pairs, the later row of each, and `design` without what these rows cannot bear."""
    later, size = later_rows(table), len(table.nodes)
    covariates = with_indicators(table.select(table.given)).rows("A lag")
    known = ~incomplete_rows(covariates)
    later = later[known[later] & known[later - 1]]
    subjects = np.unique(subjects_of(table)[later], return_inverse=True)[1]
    groups = subjects * design.within
    _require_pairs(len(later), len(later) - groups.max(initial=0) - 1, table)
    values = node_values(table)
    both = np.hstack([values[later - 1], values[later]])
    rows, df = centred(both, groups), len(later) - groups.max() - 1
    gains, overlap = _gains_for_blanks(both, groups, table.nodes)
    covariance = _checked(rows.T @ rows / df, table.nodes) * gains
    if design.latent:
        pooled = centred(both, 0 * groups)
        to_latent = latent_gains(values, pooled.T @ pooled / overlap, covariance)
        to_latent, share = bearable(to_latent, covariance, df)
        gains, design = gains * to_latent, replace(design, latent=share)
    del both
    # A covariate may act on the level or on the change, so it counts at both occasions.
    controls = [design.smooth(table)[later], covariates[later - 1], covariates[later]]
    basis = _basis(centred(np.hstack(controls), groups))
    if basis.shape[1]:
        rows -= basis @ (basis.T @ rows)
    variances = np.einsum("ij,ij->j", rows, rows) * gains.diagonal() / df
    spread = np.tile(np.sqrt(variances.reshape(2, size).mean(axis=0)), 2)
    gains = gains / np.outer(spread, spread)
    steps = occasions(table).steps[later]
    lagged = Lagged(rows, subjects, steps, gains, design.within, basis.shape[1], design.trend)
    _require_regular(lagged, table.nodes)
    return lagged, later, design


def _basis(controls: Floats) -> Floats:
    """Orthonormal columns with the same span."""
    lengths = np.linalg.norm(controls, axis=0)
    controls = controls[:, lengths > 0] / lengths[lengths > 0]
    squares, axes = np.linalg.eigh(controls.T @ controls)
    return controls @ (axes[:, squares > NO_VARIANCE] / np.sqrt(squares[squares > NO_VARIANCE]))


def _require_pairs(n_pairs: int, df: int, table: Table) -> None:
    if df < (needed := _PAIRS_PER_VARIABLE * len(table.nodes) + _SPARE_PAIRS):
        raise InputError(
            f"There are {count(n_pairs, 'pair')} of consecutive occasions, and "
            f"{len(table.nodes):,} variables need at least {needed + n_pairs - df:,}. Choose fewer "
            "with `--columns`. If there should be more pairs, name the columns that arrange the "
            "rows with `--subject`, `--time` and `--day`."
        )


def _gains_for_blanks(
    both: Floats, groups: Integers, nodes: tuple[str, ...]
) -> tuple[Floats, Floats]:
    """For each two columns, what makes up for blanks in their products within groups, and how many
    pairs have both. Means that come from different rows cost more than one row."""
    present = ~np.isnan(both)
    if present.all():
        ones = np.ones((both.shape[1],) * 2)
        return ones, ones * len(both)
    counts = products(present.astype(float), np.bincount(groups))
    shares = counts / np.maximum(np.einsum("nii->ni", counts), 1)[:, None]
    worth = np.sum(counts - shares - shares.mT + shares * shares.mT, axis=0)
    _require_overlap(counts.sum(axis=0) / len(both), nodes)
    return (len(both) - len(counts)) / np.maximum(worth, 1), counts.sum(axis=0)


def _require_overlap(overlap: Floats, nodes: tuple[str, ...]) -> None:
    lacking, kept = list[str](), np.ones(len(overlap), bool)
    while kept.any() and overlap[np.ix_(kept, kept)].min() < _LEAST_OVERLAP:
        worst = int(np.where(kept, overlap.diagonal(), np.inf).argmin()) % len(nodes)
        kept[[worst, worst + len(nodes)]] = False
        lacking.append(nodes[worst])
    if lacking:
        raise InputError(
            f"Too many occasions have a blank in {name_list(lacking)} to estimate lagged effects. "
            f"Leave such columns out with {option('exclude', lacking)}."
        )


def _checked(covariance: Floats, nodes: tuple[str, ...]) -> Floats:
    varies = covariance.diagonal().reshape(2, -1).min(axis=0) > 0
    if fixed := [name for name, flag in zip(nodes, varies, strict=True) if not flag]:
        raise InputError(
            f"There is no variation in {name_list(fixed)} over the pairs of consecutive occasions. "
            f"Leave such columns out with {option('exclude', fixed)}."
        )
    return covariance


def _require_regular(lagged: Lagged, nodes: tuple[str, ...]) -> None:
    """Refuse by name a variable that follows from the others, or from its own past as age does."""
    total = lagged.sums.sum(axis=0)
    spread = np.sqrt(total.diagonal())
    invert(total / np.outer(spread, spread), (*(f"{name} (earlier)" for name in nodes), *nodes))
