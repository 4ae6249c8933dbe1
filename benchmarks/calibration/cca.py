"""How often the CCA tests find a component that is not there, and how often one that is."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

import ggm
from benchmarks.calibration import simulate
from benchmarks.calibration.cells import ERROR_RATE, LEVEL, Cell
from ggm.inference.plan import Plan
from ggm.models.canonical.checks import check_permutations
from ggm.models.canonical.significance import assess_components

PERMUTATIONS = 99
TESTS = ("t", "default", "permutations")


@dataclass(frozen=True)
class Design:
    """A kind of data. With a link, the blocks share one component of size `strength`."""

    name: str
    draw: Callable = simulate.gaussian
    n_rows: int = 200
    sizes: tuple[int, int, int] = (5, 4, 0)
    strength: float = 0.5
    change: Callable | None = None
    members: int = 0
    options: dict = field(default_factory=dict)


def _blank_by_the_control(generator, rows):
    """Two columns of each block are mostly blank where the last column is high."""
    exposed = np.outer(rows[:, -1] > 0, np.isin(np.arange(rows.shape[1]), [0, 1, 5, 6]))
    return np.where(exposed & (generator.random(rows.shape) < 0.7), np.nan, rows)


_T5 = simulate.multivariate_t
_BLANKS = simulate.blank_completely_at_random(0.2)
_PEARSON, _PAIRWISE = {"correlation": "pearson"}, {"missing": "pairwise"}
DESIGNS = (
    Design("Gaussian"),
    Design("Gaussian, few rows", n_rows=40, strength=0.8),
    Design("t, 5 df", _T5),
    Design("t, 5 df, few rows", _T5, n_rows=40, strength=0.8),
    Design("t, 5 df, larger blocks", _T5, 150, (20, 15, 0), 0.85),
    Design("t, 5 df, many controls", _T5, 100, (5, 4, 30), 0.7),
    Design("t, 5 df, barely enough rows", _T5, 30, (10, 10, 0), 0.95),
    Design("t, 5 df, Pearson", _T5, options=_PEARSON),
    Design("t, 5 df, many controls, Pearson", _T5, 100, (5, 4, 30), 0.7, options=_PEARSON),
    Design("t, 5 df, Spearman", _T5, options={"correlation": "spearman"}),
    Design("3% wild rows", simulate.contaminated, 300),
    Design("log-normal", sizes=(5, 4, 3), change=simulate.log_normal),
    Design("log-normal, many rows", n_rows=3000, sizes=(5, 4, 3), change=simulate.log_normal),
    Design("5 levels", n_rows=400, sizes=(5, 4, 3), change=simulate.cut_into(5)),
    Design("skewed items, many rows", n_rows=3000, sizes=(5, 4, 3), change=simulate.skewed_ordinal),
    Design("15 clusters of 12", simulate.clustered(12), 180, (5, 4, 2), 0.8, members=12),
    Design("AR(1) 0.5, unfiltered", simulate.autoregressive(0.5), 250, options={"time": "none"}),
    Design("AR(1) 0.9", simulate.autoregressive(0.9), 250, strength=0.85),
    Design("20% blanks", n_rows=300, change=_BLANKS),
    Design("20% blanks, few rows", n_rows=80, strength=0.75, change=_BLANKS),
    Design("20% blanks, larger blocks", n_rows=150, sizes=(12, 10, 0), strength=0.8,
           change=_BLANKS),
    Design("blank by a control, pairwise", n_rows=2000, sizes=(5, 4, 1), strength=0.3,
           change=_blank_by_the_control, options=_PAIRWISE),
    Design("t, 5 df, ridge", _T5, 60, (50, 30, 0), 0.9, options={"method": "ridge"}),
    Design("t, 5 df, sparse", _T5, 60, (50, 30, 0), 0.9, options={"method": "sparse"}),
)  # fmt: skip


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


def draw_frame(design, strength, generator):
    """One data set, and the options that analyse it."""
    rows = design.draw(generator, population(design.sizes, strength), design.n_rows)
    if design.change:
        rows = design.change(generator, rows)
    roles = {
        role: [f"{role}{number}" for number in range(size)]
        for role, size in zip(("x", "y", "given"), design.sizes, strict=True)
    }
    frame = pd.DataFrame(rows, columns=[name for names in roles.values() for name in names])
    options = {role: names for role, names in roles.items() if names} | design.options
    if design.members:
        frame["subject"] = np.arange(design.n_rows) // design.members
        options["cluster"] = "subject"
    return frame, options


def p_values(frame, options, tests):
    """The first two p-values under each of `tests`, from one fit; NaN where it is refused."""
    solution = ggm.fit_cca(frame, **options).solution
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


def one_set(design, tests, generator):
    """A first component where there is no link; and where there is one, a second and the first."""
    seed = int(generator.integers(2**31))
    drawn = (draw_frame(design, strength, generator) for strength in (0.0, design.strength))
    null, linked = (p_values(frame, options | {"seed": seed}, tests) for frame, options in drawn)
    found = {"false first": null[:, 0], "false second": linked[:, 1], "power": linked[:, 0]}
    return {
        f"{test}: {name}": np.heaviside(LEVEL - own[at], 1)
        for at, test in enumerate(tests)
        for name, own in found.items()
    }


def cell(design, tests=TESTS):
    valid = (test for test in tests if test != "t")
    rates = {
        f"{test}: false {which}": ERROR_RATE for test in valid for which in ("first", "second")
    }
    name = f"{design.name} / {design.n_rows} × ({' + '.join(map(str, design.sizes))})"
    return Cell(
        name, partial(one_set, design, tests), 40 if "method" in design.options else 150, rates
    )


CELLS = list(map(cell, DESIGNS))
