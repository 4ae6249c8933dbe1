"""The one shape of every network. Measures, resampling and presentation read nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from ggm.core.arrays import Flags, Floats, Integers, pair_ends, to_pairs, to_square
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import Phrase

STATUSES = ("undecided", "present", "absent")


@dataclass(frozen=True)
class Pairs:
    """The order of a network's pairs: row by row, above the diagonal or, if `directed`, in the
    whole square with its loops."""

    size: int
    directed: bool = False

    def __len__(self) -> int:
        return self.size**2 if self.directed else self.size * (self.size - 1) // 2

    def ends(self, positions: Integers) -> tuple[Integers, Integers]:
        """The source and the target of the pairs at `positions`."""
        return np.divmod(positions, self.size) if self.directed else pair_ends(positions, self.size)

    def positions(self, sources: Integers, targets: Integers) -> Integers:
        if self.directed:
            return sources * self.size + targets
        low, high = np.minimum(sources, targets), np.maximum(sources, targets)
        return low * (2 * self.size - low - 1) // 2 + high - low - 1

    def from_matrix(self, matrix: np.ndarray) -> np.ndarray:
        return matrix.ravel() if self.directed else to_pairs(matrix)

    def to_matrix(self, values: np.ndarray, diagonal: float = 0.0) -> Floats:
        if self.directed:
            return values.reshape(self.size, self.size).astype(float)
        return to_square(values, self.size, diagonal)


@dataclass(frozen=True, eq=False, kw_only=True)
class EdgeTests:
    """One entry per pair. `status` indexes `STATUSES`.

    `estimate` is the unpenalised one that the interval and the test are about, and `detectable`
    the smallest that this sample would find with 80% power. A correlation with no controls would
    pass from `marginal_critical` times its pair's error at zero. `description` says which test was
    used and why, and `papers` what it rests on.
    """

    estimate: Floats
    standard_error: Floats
    ci_low: Floats
    ci_high: Floats
    p_value: Floats
    p_adjusted: Floats
    status: np.ndarray
    detectable: float
    marginal_critical: float
    description: Phrase
    papers: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Network:
    """`estimate` and `kept` have one entry for each of `pairs`. Without `tests`, edges are those
    that the estimator selected.

    `method` follows "estimated by", and rests on `papers`; `steps` say what else was done.
    `marginal` holds the nodes' plain correlations, where the model has such. A model may add to the
    methods below.
    """

    # What tables call an estimate.
    quantity: ClassVar[str] = "partial_correlation"

    nodes: tuple[str, ...]
    pairs: Pairs
    # The nodes whose edges have no sign.
    unsigned: tuple[int, ...] = ()
    estimate: Floats
    kept: Flags
    tests: EdgeTests | None
    n_samples: float
    settings: Settings
    method: str
    papers: tuple[str, ...] = ()
    steps: tuple[Phrase, ...] = ()
    marginal: Floats | None = None
    groups: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()

    @property
    def weights(self) -> Floats:
        """Each pair's edge weight, zero where there is no edge."""
        return np.where(self.kept, self.estimate, 0.0)

    def has_sign(self, positions: Integers) -> Flags:
        if not self.unsigned:
            return np.ones(np.shape(positions), bool)
        sources, targets = self.pairs.ends(positions)
        return ~np.isin(sources, self.unsigned) & ~np.isin(targets, self.unsigned)

    @property
    def n_edges(self) -> int:
        return int(np.count_nonzero(self.kept))

    @property
    def rows_are_ample(self) -> bool:
        """Whether there are rows enough to regress each node on all others."""
        return True

    def explained(self) -> Floats:
        """Each node's R² on all of its predictors."""
        return np.full(len(self.nodes), np.nan)

    def regularised(self, positions: Integers) -> Floats | None:
        """The estimator's own values, where they are not the tested ones."""
        return None

    def influence(self, positions: Integers) -> Floats:
        """How each row moves these pairs' Fisher z, as (rows, pairs), for comparing paired rows."""
        raise NotImplementedError
