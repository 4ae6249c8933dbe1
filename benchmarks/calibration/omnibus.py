"""Do the omnibus tests of many groups hold their level, and match the pairwise tests' power?

python -m benchmarks.calibration.omnibus [--times N] [--only PATTERN]
"""

import argparse
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from benchmarks.calibration import simulate
from benchmarks.harness import one_thread, print_table
from ggm.core.settings import Settings
from ggm.data.table import Key, Table
from ggm.models.groups import fit_groups
from ggm.resample.comparison import edge_table, omnibus_p_value, omnibus_table, overall_table
from ggm.resample.permutation import permute
from ggm.resample.relabel import Compared

LEVEL = 0.05


@dataclass(frozen=True)
class Cell:
    """Groups with their own means and scales. `shifts` are added to each group's first `edges`.

    With `shared`, all groups hold the same subjects, who account for that share of the variance.
    """

    name: str
    n_rows: tuple[int, ...]
    size: int = 6
    graph: Callable = simulate.chain
    rows: Callable = simulate.gaussian
    shifts: tuple[float, ...] = ()
    edges: int = 1
    shared: float = 0.0
    matrices: bool = False
    sets: int = 160


_THREE, _SIX, _HEAVY = (80, 200, 500), (60, 100, 150, 200, 300, 500), simulate.multivariate_t

CELLS = [
    Cell("Gaussian", _THREE),
    Cell("Gaussian, hub", _SIX, graph=simulate.hub),
    Cell("Multivariate t, 5 df", _THREE, rows=_HEAVY, sets=100),
    Cell("Multivariate t, 5 df", _SIX, rows=_HEAVY, sets=50),
    Cell("The same subjects thrice", (150, 150, 150), shared=0.7, sets=100),
    Cell("Matrices", (40, 100, 400, 900), matrices=True, sets=100),
    Cell("One edge differs in one group", _THREE, shifts=(0, -0.25, 0), sets=30),
    Cell("One edge is high in one, low in one", _THREE, shifts=(0, -0.15, 0.1), sets=30),
    Cell("Five edges differ a little", _THREE, shifts=(0, -0.13, 0), edges=5, sets=30),
]  # fmt: skip


def draw(cell, generator):
    """The table of all groups, and each group's matrix if the cell asks for those."""
    names, parts = tuple(map(str, range(len(cell.n_rows)))), []
    common = np.sqrt(cell.shared) * generator.standard_normal((max(cell.n_rows), cell.size))
    for at, n_rows in enumerate(cell.n_rows):
        partial, ends = cell.graph(cell.size, 0.3), np.arange(cell.edges)
        partial[[*ends, *ends + 1], [*ends + 1, *ends]] += cell.shifts[at] if cell.shifts else 0
        own = np.sqrt(1 - cell.shared) * cell.rows(generator, np.eye(cell.size), n_rows)
        rows = (common[:n_rows] + own) @ np.linalg.cholesky(simulate.correlation_of(partial)).T
        parts.append(rows * np.geomspace(0.5, 2, cell.size) ** at + at)
    subjects = np.concatenate([np.arange(n_rows) for n_rows in cell.n_rows])
    table = Table(
        variables=tuple(f"v{column}" for column in range(cell.size)),
        values=np.vstack(parts),
        n_rows=sum(cell.n_rows),
        ordinal=np.zeros(cell.size, bool),
        by=Key("group", np.repeat(range(len(names)), cell.n_rows), names),
        cluster=Key("subject", subjects, ()) if cell.shared else None,
    )
    if not cell.matrices:
        return table, {}
    table = replace(table, values=None)
    return table, {
        name: replace(table, matrix=np.cov(rows.T), n_rows=len(rows))
        for name, rows in zip(names, parts, strict=True)
    }


def rejections(cell, sets, permutations):
    """The shares of data sets that reject: the omnibus test, any edge's omnibus test, any pairwise
    test of an edge and, where the groups differ, any corrected pairwise test of structure."""
    generator, rejected = np.random.default_rng(zlib.crc32(cell.name.encode())), []
    for seed in range(sets):
        settings = Settings(permutations=permutations, correction="holm", seed=seed)
        table, matrices = draw(cell, generator)
        groups, _ = fit_groups(table, settings, matrices)
        everyone = Compared.of(groups, table)
        twos = [Compared.of(two, table) for two in combinations(groups, 2)]
        edges = edge_table(twos, settings)
        (null, *nulls), _ = permute([everyone, *twos * bool(cell.shifts)], settings)
        rejected.append([
            omnibus_p_value(everyone, null) <= LEVEL,
            omnibus_table(groups, edges, settings)["differs"].any(),
            edges["differs"].any(),
            bool(nulls) and overall_table(twos, nulls)["structure_p_adjusted"].min() <= LEVEL,
        ])  # fmt: skip
    return np.mean(rejected, axis=0)


def _row(cell, sets):
    # The fewest permutations with which the level can be met exactly, after Holm's correction.
    n_tests = len(cell.n_rows) * (len(cell.n_rows) - 1) // 2 if cell.shifts else 1
    whole, by_edge, pairwise, structure = rejections(cell, sets, 20 * n_tests - 1)
    sizes = " + ".join(map(str, cell.n_rows))
    return cell.name, sizes, sets, whole, structure if cell.shifts else None, by_edge, pairwise


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=1, help="multiplies the number of data sets")
    parser.add_argument("--only", default="", help="run the rows whose name matches this")
    options = parser.parse_args()
    one_thread()
    print("Rejections at 5%. Groups always differ in means and scales.\n")
    print_table(
        ["Data", "Rows", "Sets", "Omnibus", "Pairwise", "An edge: omnibus", "An edge: pairwise"],
        (
            _row(cell, cell.sets * options.times)
            for cell in CELLS
            if re.search(options.only, cell.name)
        ),
    )


if __name__ == "__main__":
    main()
