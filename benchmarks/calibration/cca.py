"""How often the CCA tests find a component that is not there, and how often one that is.

python -m benchmarks.calibration.cca [--sets N] [--only TEXT]
"""

import argparse
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

import ggm
from benchmarks.calibration import simulate
from benchmarks.harness import one_thread, print_table
from ggm.inference.plan import Plan
from ggm.models.canonical.checks import check_permutations
from ggm.models.canonical.significance import assess_components

LEVEL = 0.05
PERMUTATIONS = 99
TESTS = ("t", "default", "permutations")


@dataclass(frozen=True)
class Cell:
    """A kind of data. With a link, the blocks share one component of size `strength`."""

    name: str
    draw: Callable = simulate.gaussian
    n_rows: int = 200
    sizes: tuple[int, int, int] = (5, 4, 0)
    strength: float = 0.5
    change: Callable | None = None
    members: int = 0
    slow: bool = False
    options: dict = field(default_factory=dict)


def _t3(generator, matrix, n_rows):
    return simulate.multivariate_t(generator, matrix, n_rows, df=3)


def _skewed(generator, matrix, n_rows):
    shocks = generator.exponential(size=(n_rows, len(matrix))) - 1
    return shocks @ np.linalg.cholesky(matrix).T


def _blank_by_the_control(generator, rows):
    """Two columns of each block are mostly blank where the last column is high."""
    exposed = np.outer(rows[:, -1] > 0, np.isin(np.arange(rows.shape[1]), [0, 1, 5, 6]))
    return np.where(exposed & (generator.random(rows.shape) < 0.7), np.nan, rows)


_T5 = simulate.multivariate_t
_BLANKS = simulate.blank_completely_at_random(0.2)
CELLS = (
    Cell("Gaussian"),
    Cell("Gaussian, few rows", n_rows=40, strength=0.8),
    Cell("Gaussian, many controls", n_rows=100, sizes=(5, 4, 30), strength=0.7),
    Cell("multivariate t, 5 df", _T5),
    Cell("multivariate t, 5 df, few rows", _T5, n_rows=40, strength=0.8),
    Cell("multivariate t, 5 df, larger blocks", _T5, 150, (20, 15, 0), 0.85),
    Cell("multivariate t, 5 df, many controls", _T5, 100, (5, 4, 30), 0.7),
    Cell("multivariate t, 5 df, barely enough rows", _T5, 30, (10, 10, 0), 0.95),
    Cell("multivariate t, 3 df", _t3, 500),
    Cell("3% of rows four times too large", simulate.contaminated, 300),
    Cell("skewed", _skewed),
    Cell("40 clusters of 8", simulate.clustered(8), 320, strength=0.6, members=8),
    Cell("15 clusters of 12", simulate.clustered(12), 180, (5, 4, 2), 0.8, members=12),
    Cell(
        "AR(1) rows, 0.5, unfiltered", simulate.autoregressive(0.5), 250, options={"time": "none"}
    ),
    Cell("AR(1) rows, 0.5", simulate.autoregressive(0.5), 250),
    Cell("AR(1) rows, 0.9", simulate.autoregressive(0.9), 250, strength=0.85),
    Cell("Spearman on multivariate t", _T5, options={"correlation": "spearman"}),
    Cell(
        "polychoric on skewed items",
        n_rows=400,
        change=simulate.skewed_ordinal,
        options={"correlation": "polychoric"},
    ),
    Cell("20% blank, EM", n_rows=300, change=_BLANKS),
    Cell("20% blank, EM, few rows", n_rows=80, strength=0.75, change=_BLANKS),
    Cell("20% blank, pairwise", n_rows=300, change=_BLANKS, options={"missing": "pairwise"}),
    Cell(
        "blank by a control, pairwise",
        n_rows=2000,
        sizes=(5, 4, 1),
        strength=0.3,
        change=_blank_by_the_control,
        options={"missing": "pairwise"},
    ),
    Cell(
        "ridge, multivariate t", _T5, 60, (50, 30, 0), 0.9, slow=True, options={"method": "ridge"}
    ),
    Cell(
        "sparse, multivariate t", _T5, 60, (50, 30, 0), 0.9, slow=True, options={"method": "sparse"}
    ),
)


def population(sizes, strength):
    """A correlation matrix of x, y and controls in which the blocks share one component.

    Variables of a block correlate at 0.3 given the controls, which bear on both blocks.
    """
    n_x, n_y, n_given = sizes
    block = np.repeat([0, 1], [n_x, n_y])
    within = 0.3 * (block[:, None] == block) + 0.7 * np.eye(n_x + n_y)
    # The first half of each block's variables make up its variate.
    chosen = np.concatenate([np.arange(size) < size / 2 for size in (n_x, n_y)])
    a, b = (1.0 * (chosen & (block == side)) for side in (0, 1))
    link = np.outer(within @ a, within @ b) / np.sqrt((a @ within @ a) * (b @ within @ b))
    slopes = np.full((n_x + n_y, n_given), 0.5 / np.sqrt(max(n_given, 1)))
    both = within + strength * (link + link.T) + slopes @ slopes.T
    covariance = np.block([[both, slopes], [slopes.T, np.eye(n_given)]])
    scale = np.sqrt(covariance.diagonal())
    return covariance / np.outer(scale, scale)


def draw_frame(cell, strength, generator):
    """One data set, and the options that analyse it."""
    rows = cell.draw(generator, population(cell.sizes, strength), cell.n_rows)
    if cell.change:
        rows = cell.change(generator, rows)
    roles = {
        role: [f"{role}{number}" for number in range(size)]
        for role, size in zip(("x", "y", "given"), cell.sizes, strict=True)
    }
    frame = pd.DataFrame(rows, columns=[name for names in roles.values() for name in names])
    options = {role: names for role, names in roles.items() if names} | cell.options
    if cell.members:
        frame["subject"] = np.arange(cell.n_rows) // cell.members
        options["cluster"] = "subject"
    return frame, options


def p_values(frame, options, tests):
    """The first two p-values under each of `tests`, from one fit; NaN where it is refused."""
    solution = ggm.fit_cca(frame, **{"correlation": "pearson"} | options).solution
    problem = solution.problem
    variants = {
        "t": replace(problem, plan=Plan()),
        "default": problem,
        "permutations": replace(
            problem, settings=replace(problem.settings, permutations=PERMUTATIONS)
        ),
    }
    found = np.full((len(tests), 2), np.nan)
    for row, name in enumerate(tests):
        with suppress(ggm.InputError):
            check_permutations(variants[name])
            assessed = assess_components(replace(solution, problem=variants[name]))
            found[row] = assessed.components["p_value"][:2]
    return found


def rejection_rates(cell, n_sets, tests=TESTS):
    """For each test, the shares of false first, false second and true first components.

    Refused data sets are left out; a test that refuses most of them has no rates.
    """
    shares = []
    for strength in (0.0, cell.strength):
        generator = np.random.default_rng([zlib.crc32(cell.name.encode()), bool(strength)])
        found = np.full((n_sets, len(tests), 2), np.nan)
        for seed in range(n_sets):
            frame, options = draw_frame(cell, strength, generator)
            with suppress(ggm.InputError):
                found[seed] = p_values(frame, options | {"seed": seed}, tests)
        answered = np.isfinite(found).sum(axis=0)
        shares.append(
            (found <= LEVEL).sum(axis=0) / np.where(2 * answered > n_sets, answered, np.nan)
        )
    return np.column_stack([shares[0][:, 0], shares[1][:, 1], shares[1][:, 0]])


def _row(cell, n_sets):
    n_sets = n_sets // 5 if cell.slow else n_sets
    shape = " + ".join(str(size) for size in cell.sizes if size)
    shown = [
        "refused" if np.isnan(rates).any() else "{:.3f} / {:.3f} ({:.2f})".format(*rates)
        for rates in rejection_rates(cell, n_sets)
    ]
    return cell.name, f"{cell.n_rows} x ({shape})", cell.strength, *shown


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=1000, help="data sets in each cell")
    parser.add_argument("--only", default="", help="run the cells whose name holds this text")
    arguments = parser.parse_args()
    one_thread()
    error = np.sqrt(LEVEL * (1 - LEVEL) / arguments.sets)
    print(
        f"False first component with no link / false second component with one link (power for "
        f"that link), at level {LEVEL}. {arguments.sets:,} data sets a figure, standard error "
        f"{error:.3f} (a fifth as many for ridge and sparse); {PERMUTATIONS} permutations.\n"
    )
    header = ("Data", "Rows x (x + y + controls)", "Link", "--test t", "Default", "--permutations")
    print_table(header, (_row(c, arguments.sets) for c in CELLS if arguments.only in c.name))


if __name__ == "__main__":
    main()
