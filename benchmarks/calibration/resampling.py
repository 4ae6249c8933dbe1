"""Do bootstrap intervals cover, and do group comparisons hold their level?

python -m benchmarks.calibration.resampling [--sets N] [--only PATTERN]
"""

import argparse
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.calibration import simulate
from benchmarks.harness import one_thread, print_table
from ggm.analysis.combined import GaussianAnalysis
from ggm.analysis.comparison import compare_groups
from ggm.core.arrays import to_pairs
from ggm.core.settings import Settings
from ggm.data.table import Key, Table
from ggm.models.gaussian import GaussianModel

LEVEL = 0.05


@dataclass(frozen=True)
class Sample:
    """One kind of sample to bootstrap. Clusters are runs of `members` rows."""

    name: str
    n_rows: int
    size: int = 10
    rows: Callable = simulate.gaussian
    members: int = 0


@dataclass(frozen=True)
class Groups:
    """Two groups whose networks are the same but for `difference` in one edge.

    The second group has other means and scales. With `shared`, the groups hold the same subjects,
    who account for that share of the variance. `change` acts on both groups' rows together.
    """

    name: str
    n_rows: tuple[int, int]
    size: int = 10
    rows: tuple[Callable, Callable] = (simulate.gaussian, simulate.gaussian)
    difference: float = 0.0
    members: int = 0
    shared: float = 0.0
    change: Callable | None = None
    options: dict = field(default_factory=dict)
    slow: bool = False


def _five_levels(generator, rows):
    return np.digitize(rows, [-1.0, -0.3, 0.3, 1.0]).astype(float)


_LASSO = {"method": "glasso", "keep": "selected"}
_HEAVY, _SERIAL = simulate.multivariate_t, simulate.autoregressive(0.5)

SAMPLES = [
    Sample("Gaussian", 500),
    Sample("Gaussian", 100),
    Sample("Gaussian", 300, 25),
    Sample("Multivariate t, 5 df", 500, rows=_HEAVY),
    Sample("Clusters of 8", 400, rows=simulate.clustered(8), members=8),
    Sample("AR(1), 0.5", 500, rows=_SERIAL),
]

GROUPS = [
    Groups("Gaussian", (100, 600)),
    Groups("One edge differs by 0.3", (500, 500), difference=0.3),
    Groups("Only the small group has heavy tails", (150, 600), rows=(_HEAVY, simulate.gaussian)),
    Groups("Five levels, polychoric", (600, 200), 6, change=_five_levels, slow=True,
           options={"correlation": "polychoric"}),
    Groups("Clusters of 8", (240, 480), rows=(simulate.clustered(8),) * 2, members=8),
    Groups("The same subjects twice", (200, 200), members=1, shared=0.7),
    Groups("AR(1), 0.5", (300, 600), rows=(_SERIAL, _SERIAL), slow=True),
    Groups("Few rows", (40, 60), 50, slow=True),
    Groups("10% blank", (200, 600), 6, change=simulate.blank_completely_at_random(0.1), slow=True),
    Groups("Multivariate t, 5 df", (150, 600), rows=(_HEAVY, _HEAVY)),
    Groups("Gaussian, EBIC lasso", (150, 600), options=_LASSO),
    Groups("One edge differs by 0.3", (500, 500), 25, difference=0.3, slow=True),
]  # fmt: skip


def _table(values, clusters=None, by=None):
    return Table(
        variables=tuple(map(str, range(values.shape[1]))),
        values=values,
        n_rows=len(values),
        ordinal=(np.nan_to_num(values) % 1 == 0).all(axis=0),
        cluster=None if clusters is None else Key("subject", clusters, ()),
        by=by,
    )


def coverage(sample, sets, draws):
    """The share of intervals that hold the truth: of all pairs, and of true edges."""
    generator = np.random.default_rng(zlib.crc32(sample.name.encode()))
    partial = simulate.chain(sample.size, 0.3)
    truth, covered = to_pairs(partial), []
    for seed in range(sets):
        values = sample.rows(generator, simulate.correlation_of(partial), sample.n_rows)
        clusters = np.arange(sample.n_rows) // sample.members if sample.members else None
        table = _table(values, clusters)
        network = GaussianAnalysis.of(table, GaussianModel(Settings(method="inverse")).fit(table))
        edges = network.bootstrap(draws, seed=seed).edges
        covered.append((edges.ci_low <= truth) & (truth <= edges.ci_high))
    return np.mean(covered), np.mean(covered, axis=0)[truth != 0].mean()


def draw_groups(groups, generator):
    partials = [simulate.chain(groups.size, 0.3) for _ in range(2)]
    partials[1][[0, 1], [1, 0]] -= groups.difference
    # Drawn apart and given their networks afterwards, so that subjects can be shared.
    identity = np.eye(groups.size)
    parts = [
        draw(generator, identity, n) for draw, n in zip(groups.rows, groups.n_rows, strict=True)
    ]
    if groups.shared:
        common = np.sqrt(groups.shared) * generator.standard_normal(parts[0].shape)
        parts = [common + np.sqrt(1 - groups.shared) * part for part in parts]
    first, second = (
        part @ np.linalg.cholesky(simulate.correlation_of(partial)).T
        for part, partial in zip(parts, partials, strict=True)
    )
    second = second * np.geomspace(0.7, 2, groups.size) + np.linspace(1, 0.5, groups.size)
    values = np.vstack([first, second])
    clusters = np.arange(len(values)) // groups.members if groups.members else None
    return _table(
        groups.change(generator, values) if groups.change else values,
        clusters % len(first) if groups.shared else clusters,
        Key("group", np.repeat([0, 1], groups.n_rows), ("a", "b")),
    )


def rejections(groups, sets, permutations):
    """The shares of data sets that reject on structure, on strength, on some edge that is in
    truth the same (after Holm), and on the first edge."""
    generator = np.random.default_rng(zlib.crc32(groups.name.encode()))
    settings = Settings(permutations=permutations, correction="holm", **groups.options)
    rejected = []
    for seed in range(sets):
        result = compare_groups(draw_groups(groups, generator), replace(settings, seed=seed))
        differs = result.edges["differs"].to_numpy()
        overall = np.array([result.structure_p_value, result.strength_p_value]) <= LEVEL
        rejected.append([*overall, differs[bool(groups.difference) :].any(), differs[0]])
    return np.mean(rejected, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=200, help="a tenth as many for the bootstrap")
    parser.add_argument("--draws", type=int, default=199)
    parser.add_argument("--permutations", type=int, default=39, help="39, 79, ... make 5%% exact")
    parser.add_argument("--only", default="", help="run the rows whose name matches this")
    options = parser.parse_args()
    one_thread()
    sets = max(1, options.sets // 10)
    print(f"Coverage of 95% bootstrap intervals: {sets} data sets, {options.draws} draws.\n")
    print_table(
        ["Data", "n × p", "All pairs", "True edges"],
        (
            (cell.name, f"{cell.n_rows} × {cell.size}", *coverage(cell, sets, options.draws))
            for cell in SAMPLES
            if re.search(options.only, cell.name)
        ),
    )
    print(
        f"Rejections at 5%, with {options.permutations} permutations. "
        "Groups always differ in means and scales.\n"
    )
    print_table(
        ["Data", "Rows", "p", "Sets", "Structure", "Strength", "Any false edge", "The true edge"],
        (_row(cell, options) for cell in GROUPS if re.search(options.only, cell.name)),
    )


def _row(cell, options):
    sets = -(-options.sets // 2) if cell.slow else options.sets
    *rates, found = rejections(cell, sets, options.permutations)
    sizes = " + ".join(map(str, cell.n_rows))
    return cell.name, sizes, cell.size, sets, *rates, found if cell.difference else None


if __name__ == "__main__":
    main()
