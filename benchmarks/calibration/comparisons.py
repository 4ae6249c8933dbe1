"""Do comparisons of groups hold their level, and the omnibus tests match the pairwise in power?"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations

import numpy as np

from benchmarks.calibration import simulate as sim
from benchmarks.calibration.cells import ERROR_RATE, LEVEL, Cell, Promise, share
from benchmarks.calibration.designs import changed, table_of
from ggm.core.arrays import to_pairs
from ggm.core.settings import Settings
from ggm.data.table import Key
from ggm.models.groups import fit_groups
from ggm.resample.comparison import edge_table, omnibus_p_value, omnibus_table, overall_table
from ggm.resample.permutation import permute
from ggm.resample.relabel import Compared


@dataclass(frozen=True)
class Groups:
    """Groups with their own means and scales. `shifts` are added to each group's first `edges`.

    Groups take the kinds of `rows` in turn, and `changes` act on all together. With `shared`, all
    hold the same subjects, who account for that share of the variance.
    """

    name: str
    n_rows: tuple[int, ...]
    size: int = 6
    graph: Callable = sim.chain
    rows: tuple[Callable, ...] = (sim.gaussian,)
    changes: tuple = ()
    shifts: tuple[float, ...] = ()
    edges: int = 1
    members: int = 0
    shared: float = 0.0
    matrices: bool = False
    options: dict = field(default_factory=dict)

    def __str__(self):
        return f"{self.name} / ({' + '.join(map(str, self.n_rows))}) × {self.size}"

    def partial(self, at):
        partial, ends = self.graph(self.size, 0.3), np.arange(self.edges)
        partial[[*ends, *ends + 1], [*ends + 1, *ends]] += self.shifts[at] if self.shifts else 0
        return partial

    def draw(self, generator):
        """The table of all groups, and each group's matrix if those are asked for."""
        names, parts = tuple(map(str, range(len(self.n_rows)))), []
        common = np.sqrt(self.shared) * generator.standard_normal((max(self.n_rows), self.size))
        for at, n_rows in enumerate(self.n_rows):
            own = self.rows[at % len(self.rows)](generator, np.eye(self.size), n_rows)
            root = np.linalg.cholesky(sim.correlation_of(self.partial(at)))
            rows = (common[:n_rows] + np.sqrt(1 - self.shared) * own) @ root.T
            parts.append(rows * np.geomspace(0.7, 1.5, self.size) ** at + at / 2)
        values = changed(generator, np.vstack(parts), self.changes)
        clusters = np.arange(len(values)) // self.members if self.members else None
        if self.shared:
            clusters = np.concatenate([np.arange(n_rows) for n_rows in self.n_rows])
        by = Key("group", np.repeat(range(len(names)), self.n_rows), names)
        table = table_of(values, clusters, by=by)
        if not self.matrices:
            return table, {}
        table = replace(table, values=None)
        return table, {
            name: replace(table, matrix=np.cov(rows.T), n_rows=len(rows))
            for name, rows in zip(names, parts, strict=True)
        }


def one_set(design, generator):
    """The steps of `compare_groups`, without the permutations that no measure needs."""
    many, (table, matrices) = len(design.n_rows) > 2, design.draw(generator)
    # The fewest permutations with which the level can be met exactly, after Holm's correction.
    draws = 39 if not many else 59 if design.shifts else 19
    settings = Settings(permutations=draws, seed=int(generator.integers(2**31)), **design.options)
    groups, _ = fit_groups(table, settings, matrices)
    twos = [Compared.of(two, table) for two in combinations(groups, 2)]
    permuted = [Compared.of(groups, table)] * many + twos * (not many or bool(design.shifts))
    nulls, edges = permute(permuted, settings)[0], edge_table(twos, settings)
    differs = np.ptp([to_pairs(design.partial(at)) for at in range(len(groups))], axis=0) > 0
    pairwise = edges["differs"].to_numpy().reshape(len(twos), -1).any(axis=0)
    flagged = omnibus_table(groups, edges, settings)["differs"].to_numpy()
    found = {
        "FDR": flagged[~differs].sum() / max(flagged.sum(), 1),
        "power": share(flagged[differs]),
    }
    if not many:
        tests = overall_table(twos, nulls).iloc[0]
        return found | {
            name: tests[f"{name}_p_value"] <= LEVEL for name in ("structure", "strength")
        }
    found["omnibus"] = omnibus_p_value(permuted[0], nulls[0]) <= LEVEL
    if design.shifts:
        structure = overall_table(twos, nulls[1:])["structure_p_adjusted"].min() <= LEVEL
        found["omnibus over pairwise"] = found["omnibus"], structure
        found["power over pairwise"] = found["power"], pairwise[differs].mean()
    return found


def cell(design):
    many, promises = len(design.n_rows) > 2, {"FDR": ERROR_RATE}
    if not design.shifts:
        promises |= dict.fromkeys(["omnibus"] if many else ["structure", "strength"], ERROR_RATE)
    elif many:
        as_good = Promise(least=1, at_bound=True)
        promises |= {"omnibus over pairwise": as_good, "power over pairwise": as_good}
    return Cell(str(design), partial(one_set, design), 60, promises)


G, T, LIKERT = sim.gaussian, sim.multivariate_t, sim.cut_into(5)
TWO, THREE, SIX = (150, 600), (80, 200, 500), (60, 100, 150, 200, 300, 500)
DESIGNS = [
    Groups("Gaussian", (100, 600), 10),
    Groups("one edge differs by 0.3", (500, 500), 25, shifts=(0, -0.3)),
    Groups("t, 5 df", TWO, rows=(T,)),
    Groups("only the small group has heavy tails", TWO, rows=(T, G)),
    Groups("log-normal", TWO, changes=(sim.log_normal,)),
    Groups("5 levels", TWO, changes=(LIKERT,)),
    Groups("5 levels, hub", (2000, 1000), graph=sim.hub, changes=(LIKERT,)),
    Groups("5 levels, polychoric", TWO, changes=(LIKERT,), options={"correlation": "polychoric"}),
    Groups("clusters of 8", (240, 480), rows=(sim.clustered(8),), members=8),
    Groups("the same subjects twice", (200, 200), shared=0.7),
    Groups("AR(1) 0.5", (300, 600), rows=(sim.autoregressive(0.5),)),
    Groups("few rows", (40, 60), 50),
    Groups("10% blanks", TWO, changes=(sim.blank_completely_at_random(0.1),)),
    Groups("EBIC lasso", TWO, options={"method": "glasso", "keep": "selected"}),
    Groups("Gaussian", THREE),
    Groups("Gaussian, hub", SIX, graph=sim.hub),
    Groups("t, 5 df", THREE, rows=(T,)),
    Groups("t, 5 df", SIX, rows=(T,)),
    Groups("the same subjects thrice", (150, 150, 150), shared=0.7),
    Groups("matrices", (40, 100, 400, 900), matrices=True),
    Groups("one edge differs in one matrix", THREE, shifts=(0, -0.25, 0), matrices=True),
    Groups("one edge is high in one, low in one", THREE, shifts=(0, -0.15, 0.1), matrices=True),
    Groups("five edges differ a little", THREE, shifts=(0, -0.13, 0), edges=5, matrices=True),
    Groups("five edges differ clearly", THREE, shifts=(0, -0.25, 0), edges=5, matrices=True),
]
CELLS = list(map(cell, DESIGNS))
