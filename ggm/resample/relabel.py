"""Deal rows to groups anew, in ways that are all equally likely if the groups do not differ."""

from collections.abc import Sequence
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
    """Whole units change groups; within a unit that is in several groups, rows change places.

    `units` numbers each row's unit from 0, `sides` its group, and `present` says which groups each
    unit is in. A unit that is in several has equally many `matched` rows in each, and shuffles
    those groups among them, so that it keeps its size in every group.
    """

    units: Integers
    sides: Integers
    present: Flags
    matched: Integers

    @classmethod
    def of(cls, units: Integers, sides: Integers) -> "Relabelling":
        n_sides = sides.max() + 1
        cells = units * n_sides + sides
        counts = np.bincount(cells, minlength=(units.max() + 1) * n_sides).reshape(-1, n_sides)
        present = counts > 0
        fewest = counts.min(axis=1, where=present, initial=len(units)) * (present.sum(axis=1) > 1)
        rows = np.argsort(cells, kind="stable")
        rank = np.arange(len(rows)) - np.searchsorted(cells[rows], cells[rows])
        return cls(units, sides, present, rows[rank < fewest[units[rows]]])

    def draw(self, generator: np.random.Generator) -> Integers:
        """Each row's group, after one random relabelling."""
        whole, side = self._whole, self.present.argmax(axis=1)
        side[whole] = generator.permutation(side[whole])
        sides = np.where(whole[self.units], side[self.units], self.sides)
        if self.matched.size:
            # A unit's own groups come first, in random order.
            shuffled = np.argsort(generator.random(self.present.shape) + ~self.present, axis=1)
            units, place = self.units[self.matched], self.present.cumsum(axis=1) - 1
            sides[self.matched] = shuffled[units, place[units, self.sides[self.matched]]]
        return sides

    @property
    def size_drift(self) -> float:
        """The factor by which relabelling changes the ratio of two groups' sizes, on average."""
        moving = self._whole[self.units]
        if not moving.any():
            return 1.0
        staying = np.bincount(self.sides, ~moving)
        expected = staying + self.present[self._whole].mean(axis=0) * moving.sum()
        growth = expected / np.bincount(self.sides)
        return float(growth.max() / growth.min())

    @property
    def _whole(self) -> Flags:
        return np.count_nonzero(self.present, axis=1) == 1


@dataclass(frozen=True, eq=False)
class Compared:
    """Two or more groups, and how their rows, in the table's order, may be dealt anew.

    `permuted` says that in words. Matrices have no rows, and so no `relabelling`.
    """

    groups: Sequence[Group]
    relabelling: Relabelling | None = None
    permuted: str = "nothing"

    @classmethod
    def of(cls, groups: Sequence[Group], table: Table) -> "Compared":
        if table.values is None:
            return cls(groups)
        rows = np.concatenate([group.rows for group in groups])
        sides = np.repeat(np.arange(len(groups)), [len(group.rows) for group in groups])
        found = [group.fit.model.dependence for group in groups]
        dependence = next(filter(None, found), found[-1])
        scores = (group.fit.rows for group in groups)
        units = units_for(table.take(np.sort(rows)), dependence, *scores)
        relabelling = Relabelling.of(units.codes, sides[np.argsort(rows)])
        if dependence.cluster and relabelling.matched.size:
            return cls(groups, relabelling, f"the groups within each '{dependence.cluster}'")
        return cls(groups, relabelling, units.description)

    @property
    def names(self) -> dict[str, str]:
        """The columns that name two groups in a table."""
        first, second = self.groups
        return {"first_group": first.name, "second_group": second.name}

    @property
    def sizes_drift(self) -> bool:
        return self.relabelling is not None and self.relabelling.size_drift > _MOST_SIZE_DRIFT

    def units_of(self, side: int) -> Integers | None:
        """The unit of each of one group's rows."""
        dealt = self.relabelling
        return dealt.units[dealt.sides == side] if dealt else None
