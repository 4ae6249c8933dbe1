"""The labelled result of a canonical correlation analysis."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ggm.analysis.result import Result
from ggm.core.arrays import Floats
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import Phrase, count, name_list
from ggm.data.table import Table
from ggm.models.canonical.blocks import Blocks, Weights, unit_columns
from ggm.models.canonical.checks import overfitting_notes
from ggm.models.canonical.fit import pose, solve
from ggm.models.canonical.problem import Problem, Solution
from ggm.models.canonical.scores import fitted_scores, new_scores
from ggm.models.canonical.significance import ComponentTests, assess_components
from ggm.models.canonical.validation import cross_validate

_COMPONENTS_SHOWN = 5
_LOADINGS_SHOWN = 4
_MATRICES = ("weights", "weights_raw", "loadings", "cross_loadings")
_SHARES = ("variance_extracted", "redundancy")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CCAResult(Result):
    """How two blocks of variables are linked. Everything is computed when first read.

    Weights, loadings and scores have one column per component: CC1, CC2, ... With controls, they
    describe what is left of each variable once the controls are removed.
    """

    command = "cca"

    table: Table
    solution: Solution
    steps: tuple[Phrase, ...] = ()

    @property
    def x(self) -> list[str]:
        return self._blocks.names(self._blocks.x)

    @property
    def y(self) -> list[str]:
        return self._blocks.names(self._blocks.y)

    @property
    def given(self) -> list[str]:
        return self._blocks.names(self._blocks.given)

    @property
    def component_names(self) -> list[str]:
        return [f"CC{number + 1}" for number in range(len(self.correlations))]

    @property
    def correlations(self) -> Floats:
        """The correlation of each pair of variates, in the rows that were fitted."""
        return self.solution.correlations.copy()

    @cached_property
    def cross_validated(self) -> Floats:
        """Those correlations in rows that chose neither weights nor penalty; NaN without rows."""
        return cross_validate(self.solution.problem)

    @property
    def penalty(self) -> float | None:
        """The ridge or sparse penalty used."""
        return self.solution.penalty if self.solution.problem.penalised else None

    @property
    def penalty_path(self) -> pd.DataFrame | None:
        """The penalties tried, with the first correlation that chose among them."""
        if self.solution.merits is None:
            return None
        penalties = self.solution.problem.penalties
        return pd.DataFrame({"penalty": penalties, "correlation": self.solution.merits})

    @cached_property
    def tests(self) -> pd.DataFrame:
        """One row per component, with its `p_value`. `test_description` says what was tested."""
        leading = {"component": self.component_names, "correlation": self.correlations}
        return pd.DataFrame({**leading, **self._tests.components})

    @cached_property
    def overall_tests(self) -> pd.DataFrame | None:
        """Wilks, Pillai and Hotelling-Lawley tests of any link at all. Classical CCA only."""
        if self._tests.overall is None:
            return None
        names = pd.Index(["Wilks", "Pillai", "Hotelling-Lawley"], name="test")
        return pd.DataFrame(self._tests.overall, index=names)

    @property
    def test_description(self) -> str:
        """Which test was used and why, in words fit for a paper."""
        return self._tests.sentence

    @property
    def n_significant(self) -> int:
        """The number of components before the first one that is not significant."""
        return int(np.cumprod(self._tests.components["p_value"] <= self.settings.level).sum())

    @cached_property
    def components(self) -> pd.DataFrame:
        """Each component's correlation, cross-validated correlation, p-value and shares."""
        table = self.tests[["component", "correlation"]]
        return table.assign(
            cross_validated=self.cross_validated,
            p_value=self.tests["p_value"],
            **self._of_both_blocks(_SHARES),
        )

    @cached_property
    def x_weights(self) -> pd.DataFrame:
        """Weights for standardised variables."""
        return self._labelled(self.solution.weights.x, self.x)

    @cached_property
    def y_weights(self) -> pd.DataFrame:
        return self._labelled(self.solution.weights.y, self.y)

    @cached_property
    def x_weights_raw(self) -> pd.DataFrame:
        """Weights for variables in the data's units."""
        return self._labelled(self._raw.x[self._blocks.x], self.x)

    @cached_property
    def y_weights_raw(self) -> pd.DataFrame:
        return self._labelled(self._raw.y[self._blocks.y], self.y)

    @cached_property
    def x_loadings(self) -> pd.DataFrame:
        """Correlations of the variables with their own block's variates."""
        return self._loadings(self._blocks.sample.x, self._variates.x, self.x)

    @cached_property
    def y_loadings(self) -> pd.DataFrame:
        return self._loadings(self._blocks.sample.y, self._variates.y, self.y)

    @cached_property
    def x_cross_loadings(self) -> pd.DataFrame:
        """Correlations of the variables with the other block's variates."""
        return self._loadings(self._blocks.sample.x, self._variates.y, self.x)

    @cached_property
    def y_cross_loadings(self) -> pd.DataFrame:
        return self._loadings(self._blocks.sample.y, self._variates.x, self.y)

    @property
    def x_variance_extracted(self) -> Floats:
        """The share of the block's variance that each of its own variates accounts for."""
        return _mean_square(self.x_loadings)

    @property
    def y_variance_extracted(self) -> Floats:
        return _mean_square(self.y_loadings)

    @property
    def x_redundancy(self) -> Floats:
        """The share of the block's variance that each variate of the other block accounts for."""
        return _mean_square(self.x_cross_loadings)

    @property
    def y_redundancy(self) -> Floats:
        return _mean_square(self.y_cross_loadings)

    @cached_property
    def x_scores(self) -> pd.DataFrame | None:
        """The variates in each row used, with variance 1; None for matrix input."""
        return self._scores(self._scoring.x)

    @cached_property
    def y_scores(self) -> pd.DataFrame | None:
        return self._scores(self._scoring.y)

    def transform(self, data: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The x and y scores of new rows: a DataFrame, array or file with the fit's columns.

        A row with a blank, or a table without one of the blocks, gets NaN for that block.
        """
        x_scores, y_scores = new_scores(self._blocks, self._scoring, data, self.settings)
        return (
            x_scores.set_axis(self.component_names, axis="columns"),
            y_scores.set_axis(self.component_names, axis="columns"),
        )

    def summary(self) -> str:
        heading = (
            f"{self.solution.problem.method.title} of {count(len(self.x), 'x variable')} with "
            f"{count(len(self.y), 'y variable')}, from {count(self.n_samples, 'row')}"
        )
        if self.given:
            heading += f", controlling for {name_list(self.given, most=5)}"
        if self.penalty is not None:
            chosen = "" if self.penalty_path is None else " chosen by cross-validation"
            heading += f" (penalty {self.penalty:.3g}{chosen})"
        return "\n".join(
            [
                heading + ".",
                f"Based on {self.correlation_words()}.",
                *map(str, self.steps),
                *self.component_lines(),
                self.test_description,
                f"Largest x loadings on CC1: {_largest(self.x_loadings['CC1'])}",
                f"Largest y loadings on CC1: {_largest(self.y_loadings['CC1'])}",
            ]
        )

    def component_lines(self) -> list[str]:
        """A table of the first components, and how many are significant."""
        lines = ["       correlation  cross-validated   p-value"]
        for row in self.components.head(_COMPONENTS_SHOWN).itertuples():
            held_out, p_value = _number(row.cross_validated, ".3f"), _number(row.p_value, ".2g")
            lines.append(f"  {row.component:<5}{row.correlation:>11.3f}{held_out:>17}{p_value:>10}")
        if self.tests["p_value"].notna().any():
            total = count(len(self.correlations), "component")
            lines.append(
                f"Significant at {self.settings.level:g}: {self.n_significant} of {total}."
            )
        return lines

    def contents(self) -> dict[str, Any]:
        extras = {"overall_tests": self.overall_tests, "penalty_path": self.penalty_path}
        return {
            "x": self.x,
            "y": self.y,
            "given": self.given,
            "penalty": self.penalty,
            "test_description": self.test_description,
            "correlations": self.correlations,
            "cross_validated": self.cross_validated,
            "components": self.components,
            "tests": self.tests,
            **{name: table for name, table in extras.items() if table is not None},
            **self._of_both_blocks(_MATRICES + _SHARES),
        }

    @property
    def _blocks(self) -> Blocks:
        return self.solution.problem.blocks

    @cached_property
    def _tests(self) -> ComponentTests:
        return assess_components(self.solution)

    @cached_property
    def _variates(self) -> Weights:
        sample, weights = self._blocks.sample, self.solution.weights
        return Weights(unit_columns(sample.x @ weights.x), unit_columns(sample.y @ weights.y))

    @cached_property
    def _scoring(self) -> Weights:
        sample = self._blocks.sample
        return self._blocks.on_all_variables(sample, sample.unit_variance(self.solution.weights))

    @property
    def _raw(self) -> Weights:
        wide = self._blocks.on_all_variables(self._blocks.sample, self.solution.weights)
        scale = self._blocks.correlation.scale[:, None]
        return Weights(wide.x / scale, wide.y / scale)

    def _labelled(self, matrix: Floats, names: list[str]) -> pd.DataFrame:
        index = pd.Index(names, name="variable")
        return pd.DataFrame(matrix, index=index, columns=self.component_names)

    def _loadings(self, block: Floats, variates: Floats, names: list[str]) -> pd.DataFrame:
        return self._labelled(np.clip(block.T @ variates, -1.0, 1.0), names)

    def _scores(self, weights: Floats) -> pd.DataFrame | None:
        if not self.solution.problem.has_rows:
            return None
        return fitted_scores(self._blocks, weights).set_axis(self.component_names, axis="columns")

    def _of_both_blocks(self, fields: tuple[str, ...]) -> dict[str, Floats]:
        names = [f"{block}_{field}" for field in fields for block in "xy"]
        return {name: np.asarray(getattr(self, name)) for name in names}


def _number(value: float, style: str) -> str:
    if value == 0 and style.endswith("g"):
        return "<1e-300"
    return "-" if np.isnan(value) else format(value, style)


def _largest(loadings: pd.Series) -> str:
    names = loadings.abs().nlargest(_LOADINGS_SHOWN).index
    return ", ".join(f"{name} {loadings[name]:+.2f}" for name in names)


def _mean_square(loadings: pd.DataFrame) -> Floats:
    return np.mean(loadings.to_numpy() ** 2, axis=0)


def fit_blocks(table: Table, settings: Settings) -> CCAResult:
    """Relate the table's blocks `x` and `y`, with `given` removed from both."""
    problem, plain = pose(table, settings)
    result = fit_problem(table, problem, table.notes + plain.notes + plain.correlation.notes)
    return replace(result, steps=plain.steps)


def fit_problem(table: Table, problem: Problem, notes: tuple[Note, ...] = ()) -> CCAResult:
    """Solve a checked `problem`, and label the answer."""
    solution, settings = solve(problem), problem.settings
    if problem.testable:
        settings = problem.plan.resolving(settings)
    return CCAResult(
        n_samples=problem.blocks.correlation.n_samples,
        settings=settings,
        notes=notes + problem.plan.notes + overfitting_notes(solution),
        source=table.source,
        table=table,
        solution=solution,
    )
