"""A correlation matrix, together with how each row moves it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ggm.core.arrays import Flags, Floats, Integers, blocks, product_blocks
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.wording import Phrase, name_list
from ggm.data.table import Table
from ggm.estimate.correlation.singular import invert


class Influence(ABC):
    """Each row's contribution to a correlation matrix: all that a robust test needs to know.

    Row k contributes a symmetric matrix C_k. The estimate is the mean of the C_k, and to first
    order its sampling error is that of such a mean, up to a rescaling of the variables (which no
    partial or canonical correlation feels). For Pearson's correlation C_k is z_k z_kᵀ.
    """

    @abstractmethod
    def contributions(self, rows: Integers) -> Floats:
        """C_k for each of `rows`: (rows, variables, variables)."""

    def factors(self) -> Floats | None:
        """Rows y_k with C_k = y_k y_kᵀ + a constant, if there are such: they make tests fast."""
        return None

    def stretch(self) -> Floats | float:
        """For each pair, how many times as far its partial correlation moves as C_k says."""
        return 1.0

    def stretch_across(
        self, first: Sequence[int] | Integers, second: Sequence[int] | Integers
    ) -> float:
        """Its root mean square over the pairs between two blocks."""
        stretch = np.asarray(self.stretch())
        return float(np.sqrt(np.mean(stretch[first][:, second] ** 2))) if stretch.ndim else 1.0

    def information(self) -> Floats | float:
        """For each pair of independent variables, the worth of a row, where Pearson's is 1."""
        return 1.0

    def control_cost(self) -> Floats | float:
        """For each variable, the rows that one control takes from its regression."""
        return 1.0


@dataclass(frozen=True, eq=False)
class Products(Influence):
    """The contributions z_k z_kᵀ of complete, standardised rows."""

    scores: Floats

    def contributions(self, rows: Integers) -> Floats:
        scores = self.scores[rows]
        return scores[:, :, None] * scores[:, None, :]

    def factors(self) -> Floats:
        return self.scores


@dataclass(frozen=True, eq=False)
class Taken(Influence):
    """That of some `rows` of the `whole`, with each variable divided by its `spread`. `drawn` are
    their factors."""

    whole: Influence
    rows: Integers
    spread: Floats
    drawn: Floats | None = None

    def contributions(self, rows: Integers) -> Floats:
        return self.whole.contributions(self.rows[rows]) / np.outer(self.spread, self.spread)

    def factors(self) -> Floats | None:
        return None if self.drawn is None else self.drawn / self.spread

    def stretch(self) -> Floats | float:
        return self.whole.stretch()

    def information(self) -> Floats | float:
        return self.whole.information()

    def control_cost(self) -> Floats | float:
        return self.whole.control_cost()


@dataclass(frozen=True, eq=False, kw_only=True)
class Correlation:
    """An estimated correlation matrix.

    `table` holds the rows that were used, and `n_samples` is what they count as: under pairwise
    deletion, the mean number of rows that a pair has. `scale` turns the matrix into a covariance
    in the data's units (ones for ranks and latent variables). `scores` are the rows on the scale
    of the correlation, with mean 0 and mean square 1, and a blank at its expected value. `scores`
    and `influence` are None for matrix input. `departures` name whatever makes this differ from
    Pearson's correlation of complete rows, for which alone the t test is exact. `lost_df` is what
    steps on the rows have cost, and `whole` the matrix before any variable was regressed out. A
    series has been `filtered`, which may have left some dependence.

    A row moves the matrix `gain` times as far as its `influence` says. `noise` is the share of each
    variance in `whole` that comes of cutting it into levels, where the tests must allow for that.
    Where tails were weighed, `unweighted` has the rows before that, and their columns' spread.
    """

    matrix: Floats
    n_samples: float
    scale: Floats
    table: Table
    scores: Floats | None = None
    influence: Influence | None = None
    departures: tuple[Phrase, ...] = ()
    lost_df: int = 0
    filtered: bool = False
    gain: float = 1.0
    noise: Floats | None = None
    unweighted: tuple[Floats, Floats] | None = None
    whole: "Correlation | None" = None
    notes: tuple[Note, ...] = ()

    @cached_property
    def inverse(self) -> Floats:
        """Shared by every step of a fit, so never written to. A singular matrix is refused."""
        return invert(self.matrix, self.table.variables)

    @cached_property
    def distances(self) -> Floats:
        """Each row's squared Mahalanobis distance from the centre."""
        return squared_distances(scores_of(self), self.inverse)


def complete_correlation(table: Table, values: Floats) -> Correlation:
    """Pearson's correlation of `values` without blanks: the table's own, or a transform of them.

    With sampling weights, each row's scores carry the root of its weight.
    """
    scores, spread = standardise(values, table.variables)
    n_samples = len(scores)
    if (weights := table.relative_weights) is not None:
        scores = (scores - weights @ scores / n_samples) * np.sqrt(weights)[:, None]
        stretch = np.sqrt(np.mean(scores**2, axis=0))
        scores, spread = scores / stretch, spread * stretch
    matrix = scores.T @ scores
    matrix /= n_samples
    np.fill_diagonal(matrix, 1.0)
    return Correlation(
        matrix=matrix,
        n_samples=n_samples,
        scale=spread * np.sqrt(n_samples / (n_samples - 1)),
        table=table,
        scores=scores,
        influence=Products(scores),
    )


def scores_of(correlation: Correlation) -> Floats:
    """The standardised rows, for a step that has already refused matrix input."""
    assert correlation.scores is not None
    return correlation.scores


def unweighted_scores(correlation: Correlation) -> Floats:
    """Where the rows lie, on the scale of the scores, whatever their weights for the tails."""
    if correlation.unweighted is None:
        return scores_of(correlation)
    values, spread = correlation.unweighted
    scores = (values - np.nanmedian(values, axis=0)) / spread
    return np.where(np.isnan(scores), scores_of(correlation), scores)


def squared_distances(rows: Floats, precision: Floats) -> Floats:
    """xᵀ precision x for each row x."""
    parts = (rows[block] for block in product_blocks(*rows.shape))
    return np.concatenate([np.einsum("ij,ij->i", part @ precision, part) for part in parts])


def standardise(values: Floats, variables: tuple[str, ...]) -> tuple[Floats, Floats]:
    """Scores with mean 0, mean square 1 and 0 for a blank; and each column's root mean square."""
    scores = np.array(values, order="K")
    cells, n_rows = scores.ravel(order="K"), len(values)
    blanks = np.flatnonzero(np.isnan(cells))
    columns = blanks % scores.shape[1] if scores.flags.c_contiguous else blanks // n_rows
    counts = np.maximum(n_rows - np.bincount(columns, minlength=scores.shape[1]), 1.0)
    cells[blanks] = 0.0
    mean = np.ones(n_rows) @ scores / counts
    scores -= mean
    cells[blanks] = 0.0
    spread = _root_mean_square(scores, counts)
    # The mean of n equal numbers is off by up to n roundings, which then looks like spread.
    doubtful = np.flatnonzero(spread <= 1e-9 * np.abs(mean))
    constant = [variables[j] for j in doubtful if not np.ptp(_observed(values[:, j]))]
    if constant:
        raise InputError(
            f"There is no variation in {name_list(constant)} in the {len(values):,} rows used. "
            "Leave such columns out with `--exclude`."
        )
    scores *= 1 / spread
    return scores, spread


def _observed(column: Floats) -> Floats:
    present = column[~np.isnan(column)]
    return present if len(present) else np.zeros(1)


def _root_mean_square(scores: Floats, counts: Floats) -> Floats:
    with np.errstate(over="ignore", under="ignore"):
        spread = np.sqrt(np.einsum("ij,ij->j", scores, scores) / counts)
    if ((spread > 1e-140) & (spread < 1e140)).all():
        return spread
    # The squares left the range of a double; hypot avoids forming them.
    return np.hypot.reduce(scores, axis=0, initial=0.0) / np.sqrt(counts)


def incomplete_rows(values: Floats) -> Flags:
    """Which rows have a blank."""
    # A blank spreads to its row's sum, and one product is far quicker than any(axis=1).
    return np.isnan(values @ np.ones(values.shape[1]))


def row_blocks(n_rows: int, width: int) -> list[Integers]:
    """Row numbers in runs small enough to hold `width` numbers for each."""
    return [np.arange(block.start, block.stop) for block in blocks(n_rows, width, 2**17)]
