"""Deal rows to two groups anew, in ways that are all equally likely if the groups do not differ."""

from dataclasses import dataclass

import numpy as np

from ggm.core.arrays import Flags, Integers
from ggm.data.table import Table
from ggm.inference.units import units_for
from ggm.models.groups import Group

# Past this factor, permuted groups are too unlike the real ones in size to judge raw weights.
_MOST_SIZE_DRIFT = 1.5


@dataclass(frozen=True, eq=False)
class Relabelling:
    """Whole units change groups; within a unit that is in both groups, rows change places.

    `units` numbers each row's unit from 0 and `in_first` is its group. The units in `whole` lie in
    one group each. Every other unit has its rows matched across the groups as `matches`, of shape
    (2, matches), and swaps all of them or none, so that it keeps its size in both groups.
    """

    units: Integers
    in_first: Flags
    whole: Integers
    matches: Integers

    @classmethod
    def of(cls, units: Integers, in_first: Flags) -> "Relabelling":
        first, second = (
            np.bincount(units[side], minlength=units.max() + 1) for side in (in_first, ~in_first)
        )
        matched = np.minimum(first, second)
        matches = [_leading(np.flatnonzero(side), units, matched) for side in (in_first, ~in_first)]
        return cls(units, in_first, np.flatnonzero(matched == 0), np.array(matches))

    def draw(self, generator: np.random.Generator) -> Flags:
        """Whether each row is in the first group, after one random relabelling."""
        side = np.zeros(self.units.max() + 1, dtype=bool)
        side[self.units] = self.in_first
        side[self.whole] = generator.permutation(side[self.whole])
        in_first = side[self.units]
        if self.matches.size:
            shared = np.ones(len(side), dtype=bool)
            shared[self.whole] = False
            np.copyto(in_first, self.in_first, where=shared[self.units])
            swaps = generator.random(len(side)) < 0.5
            in_first[self.matches[:, swaps[self.units[self.matches[0]]]]] ^= True
        return in_first

    def units_in(self, first: bool) -> int:
        return len(np.unique(self.units[self.in_first == first]))

    @property
    def size_drift(self) -> float:
        """The factor by which relabelling changes the ratio of the groups' sizes, on average."""
        is_whole = np.isin(self.units, self.whole)
        if not is_whole.any():
            return 1.0
        share = len(np.unique(self.units[is_whole & self.in_first])) / len(self.whole)
        expected = (self.in_first & ~is_whole).sum() + share * is_whole.sum()
        observed, total = self.in_first.sum(), len(self.units)
        drift = expected / (total - expected) * (total - observed) / observed
        return float(max(drift, 1 / drift))


def _leading(rows: Integers, units: Integers, counts: Integers) -> Integers:
    """The first `counts[u]` of `rows` in each unit u, sorted by unit."""
    rows = rows[np.argsort(units[rows], kind="stable")]
    rank = np.arange(len(rows)) - np.searchsorted(units[rows], units[rows])
    return rows[rank < counts[units[rows]]]


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two groups, and how their rows, in the table's order, may be dealt anew.

    `permuted` says that in words.
    """

    first: Group
    second: Group
    relabelling: Relabelling
    permuted: str

    @classmethod
    def of(cls, first: Group, second: Group, table: Table) -> "Pairing":
        rows = np.union1d(first.rows, second.rows)
        dependence = first.fit.model.dependence or second.fit.model.dependence
        units = units_for(table.take(rows), dependence, first.fit.rows, second.fit.rows)
        relabelling = Relabelling.of(units.codes, np.isin(rows, first.rows))
        if dependence.cluster and relabelling.matches.size:
            return cls(first, second, relabelling, f"the groups within each '{dependence.cluster}'")
        return cls(first, second, relabelling, units.description)

    @property
    def names(self) -> dict[str, str]:
        """The columns that name this pairing in a table."""
        return {"first_group": self.first.name, "second_group": self.second.name}

    @property
    def sizes_drift(self) -> bool:
        return self.relabelling.size_drift > _MOST_SIZE_DRIFT
