"""The labelled result of a canonical correlation analysis."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ggm.arrays import Floats
from ggm.canonical.blocks import Blocks, Weights, unit_columns
from ggm.canonical.model import Solution
from ggm.canonical.scores import fitted_scores, new_scores
from ggm.canonical.significance import ComponentTests, assess_components
from ggm.canonical.summary import summarise
from ggm.canonical.validation import cross_validate
from ggm.data.table import Table
from ggm.result import Result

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
        return cross_validate(self.solution.model)

    @property
    def penalty(self) -> float | None:
        """The ridge or sparse penalty used."""
        return self.solution.penalty if self.solution.model.penalised else None

    @property
    def penalty_path(self) -> pd.DataFrame | None:
        """The penalties tried, with the first correlation that chose among them."""
        if self.solution.merits is None:
            return None
        penalties = self.solution.model.penalties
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
        return summarise(self)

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
        return self.solution.model.blocks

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
        if not self.solution.model.has_rows:
            return None
        return fitted_scores(self._blocks, weights).set_axis(self.component_names, axis="columns")

    def _of_both_blocks(self, fields: tuple[str, ...]) -> dict[str, Floats]:
        names = [f"{block}_{field}" for field in fields for block in "xy"]
        return {name: np.asarray(getattr(self, name)) for name in names}


def _mean_square(loadings: pd.DataFrame) -> Floats:
    return np.mean(loadings.to_numpy() ** 2, axis=0)
