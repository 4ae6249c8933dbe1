"""A test of each edge's difference between two groups, from the groups' own standard errors."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from ggm.core.arrays import Floats, Integers, blocks
from ggm.core.network import Network

_LARGEST_CORRELATION = 1 - 1e-12


@dataclass(frozen=True, eq=False)
class Side:
    """One group's tested network, and the independent unit that each of its rows belongs to.

    A matrix has no `units`.
    """

    network: Network
    units: Integers | None
    clustered: bool

    @property
    def degrees_of_freedom(self) -> float:
        if self.units is not None and self.clustered:
            return max(len(np.unique(self.units)) - 1, 1)
        n_rows = self.network.n_samples if self.units is None else len(self.units)
        return max(n_rows - len(self.network.nodes), n_rows / 3)

    def pull(self, positions: Integers, n_units: int) -> Floats:
        """How much each unit moves these pairs' z values."""
        assert self.units is not None
        influence, n_rows = self.network.influence(positions), len(self.units)
        shares = np.full(n_rows, 1 / n_rows), (self.units, np.arange(n_rows))
        summed: Floats = sparse.csr_array(shares, (n_units, n_rows)) @ (
            influence - influence.mean(0)
        )
        return summed


def on_z_scale(network: Network) -> tuple[Floats, Floats]:
    """Fisher's z of each tested estimate, and its variance."""
    assert network.tests is not None
    estimate = network.tests.estimate.clip(-_LARGEST_CORRELATION, _LARGEST_CORRELATION)
    return np.arctanh(estimate), (network.tests.standard_error / (1 - estimate**2)) ** 2


def contrast_edges(first: Side, second: Side, level: float) -> dict[str, Floats]:
    """Each pair's two estimates, and the interval and p-value of their difference."""
    (first_z, first_variance), (second_z, second_variance) = map(
        on_z_scale, (first.network, second.network)
    )
    first_variance = np.maximum(first_variance, _variance_towards(second_z, first_z, first))
    second_variance = np.maximum(second_variance, _variance_towards(first_z, second_z, second))
    total = first_variance + second_variance
    # Welch's degrees of freedom.
    freedom = total**2 / (
        first_variance**2 / first.degrees_of_freedom
        + second_variance**2 / second.degrees_of_freedom
    )
    if first.units is not None and second.units is not None:
        units = np.concatenate([first.units, second.units])
        if np.isin(first.units, second.units).any():
            total = total * _variance_left_by_sharing(first, second, units)
            freedom = np.minimum(freedom, len(np.unique(units)) - 1)
    gap, error = first_z - second_z, np.sqrt(total)
    # Split the interval of the gap between the two estimates, and carry each back from z. It then
    # leaves out zero exactly when the test rejects.
    reach = -special.stdtrit(freedom, level / 2) * error
    first_share = first_variance / (first_variance + second_variance)
    low, high = (
        np.tanh(first_z + step * first_share) - np.tanh(second_z - step * (1 - first_share))
        for step in (-reach, reach)
    )
    return {
        "first_estimate": first.network.estimate,
        "second_estimate": second.network.estimate,
        "difference": first.network.estimate - second.network.estimate,
        "ci_low": low,
        "ci_high": high,
        "p_value": 2 * special.stdtr(freedom, -np.abs(gap) / error),
    }


def _variance_towards(other_z: Floats, z: Floats, side: Side) -> Floats:
    """The variance of a group's z, as its interval shows it on the side that faces the other group.

    An outlier that pulls an estimate away also shrinks the standard error there (Zou 2007).
    """
    tests = side.network.tests
    assert tests is not None
    end = np.where(other_z < z, tests.ci_low, tests.ci_high)
    reach = np.arctanh(end.clip(-_LARGEST_CORRELATION, _LARGEST_CORRELATION)) - z
    critical = special.stdtrit(side.degrees_of_freedom, side.network.settings.level / 2)
    return (reach / critical) ** 2


def _variance_left_by_sharing(first: Side, second: Side, units: Integers) -> Floats:
    """Var(a - b) / (Var a + Var b) for each pair, when some units have rows in both groups."""
    n_units = units.max() + 1
    n_pairs = len(first.network.estimate)
    ratio = np.empty(n_pairs)
    for block in blocks(n_pairs, len(units)):
        a, b = (side.pull(np.arange(block.start, block.stop), n_units) for side in (first, second))
        ratio[block] = ((a - b) ** 2).sum(axis=0) / (a**2 + b**2).sum(axis=0)
    return ratio.clip(1e-12)
