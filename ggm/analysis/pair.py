"""One pair of variables under chosen controls."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ggm.analysis.network import notes_on
from ggm.analysis.result import Result, p_words
from ggm.core.arrays import Floats
from ggm.core.errors import InputError
from ggm.core.network import STATUSES
from ggm.core.progress import stage
from ggm.core.settings import Settings
from ggm.core.wording import Phrase, count, name_list
from ggm.data.table import Table
from ggm.estimate.correlation.base import Correlation
from ggm.inference.edges import would_pass
from ggm.models.canonical.blocks import Blocks
from ggm.models.canonical.ridge import ridge_weights
from ggm.models.gaussian import GaussianModel, GaussianNetwork, main_network
from ggm.network.control_path import ControlPaths, control_paths
from ggm.network.path_wording import describe_paths

_STEPS_SHOWN = 8
_THE_PAIR = {"each": Phrase("subject/the")}
_NUMBERS = ("estimate", "marginal", "semi_partial", "ci_low", "ci_high", "p_value")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PairResult(Result):
    """The correlation of `x` and `y` given the controls; the interval and test are of `estimate`.

    `semi_partial` removes the controls from `y` only. `path` adds them one at a time, the one that
    moves the correlation most first, and `sentence` says what that shows.
    """

    command = "pair"

    table: Table
    correlation: Correlation
    papers: tuple[str, ...]
    steps: tuple[Phrase, ...]
    x: str
    y: str
    given: list[str]
    estimate: float
    marginal: float
    semi_partial: float
    ci_low: float
    ci_high: float
    p_value: float
    path: pd.DataFrame
    sentence: str
    test_description: str

    @property
    def standardised_rows(self) -> tuple[Floats, Floats] | None:
        """x and y in the rows that have both, as they are and with the controls removed. None
        for a matrix."""
        if self.correlation.scores is None:
            return None
        table, weights = self.correlation.table, _pair_weights(self.correlation, self.x, self.y)
        both = table.rows("A figure")[:, table.positions(table.columns_of([self.x, self.y]))]
        scores = (self.correlation.scores @ weights)[~np.isnan(both).any(axis=1)]
        matrix = weights.T @ self.correlation.matrix @ weights
        fitted = scores[:, 2:] @ np.linalg.solve(matrix[2:, 2:], matrix[2:, :2])
        return scores[:, :2].T, (scores[:, :2] - fitted).T

    def summary(self) -> str:
        controls = name_list(self.given, most=5) or "nothing"
        lines = [
            f"'{self.x}' and '{self.y}' given {controls}, from {count(self.n_samples, 'row')}.",
            f"  partial       {self.estimate:+.3f}  {100 * (1 - self.settings.level):g}% interval "
            f"[{self.ci_low:+.3f}, {self.ci_high:+.3f}], {p_words(self.p_value)}",
            f"  marginal      {self.marginal:+.3f}",
            f"  semi-partial  {self.semi_partial:+.3f}  (controls removed from '{self.y}' only)",
            self.sentence,
            *self._path_lines(),
            f"Based on {self.correlation_words()}.",
            *map(str, self.steps),
            self.test_description,
        ]
        return "\n".join(lines)

    def contents(self) -> dict[str, Any]:
        numbers = {name: getattr(self, name) for name in _NUMBERS}
        names = {"x": self.x, "y": self.y}
        return {
            **names,
            "given": self.given,
            **numbers,
            "sentence": self.sentence,
            "test_description": self.test_description,
            "pair": pd.DataFrame([{**names, **numbers}]),
            "path": self.path,
        }

    def _path_lines(self) -> list[str]:
        steps = list(self.path.head(_STEPS_SHOWN).itertuples())
        width = max((len(step.control) for step in steps), default=0)
        lines = ["Control path:"] if steps else []
        for step in steps:
            figures = f"{step.partial_correlation:+.3f}  ({step.change:+.3f})"
            lines.append(f"  + {step.control:<{width}}  {figures}")
        if len(self.path) > len(steps):
            lines.append(f"  + {len(self.path) - len(steps):,} more: {self.estimate:+.3f}")
        return lines


def fit_pair(table: Table, settings: Settings) -> PairResult:
    """Estimate and test the table's pair, as one edge of the network of it and its controls."""
    (x,), (y,) = table.x, table.y
    names: tuple[str, ...] = (x, y, *table.given)
    if table.n_rows <= len(names):
        raise InputError(
            f"A pair with {count(len(table.given), 'control')} needs more than {len(names):,} "
            f"rows, and there are {table.n_rows:,.0f}. Name fewer controls with `--given`."
        )
    used = replace(table.select(names), given=())
    fit = GaussianModel(replace(settings, method="inverse", correction="none")).fit(used)
    network, first = main_network(fit), np.array([0])
    if network.nodes[:2] != (x, y):
        raise InputError(
            f"'{x}' and '{y}' do not both vary within subjects. Use `--subject none`, or give one "
            "row for each subject."
        )
    tests, matrix, names = network.tests, *_with_each_control(network)
    assert tests is not None
    with stage("Adding controls one at a time"):
        paths = control_paths(matrix, first, first + 1, most_steps=len(names) - 2)
    present = tests.p_value[:1] <= settings.level
    absent = tests.status[:1] == STATUSES.index("absent")
    was_present = would_pass(tests, first, paths.marginal) if table.given else present
    x_left = 1 - matrix[0, 2:] @ np.linalg.solve(matrix[2:, 2:], matrix[2:, 0])
    description = Phrase(tests.description.code, **dict(tests.description.facts) | _THE_PAIR)
    return PairResult(
        n_samples=network.n_samples,
        settings=network.settings,
        notes=notes_on(used, network),
        source=table.source,
        table=table,
        correlation=network.plain.correlation,
        steps=network.steps,
        papers=tests.papers,
        x=x,
        y=y,
        given=list(network.nodes[2:]),
        estimate=float(tests.estimate[0]),
        marginal=float(matrix[0, 1]),
        semi_partial=float(tests.estimate[0] * np.sqrt(x_left)),
        ci_low=float(tests.ci_low[0]),
        ci_high=float(tests.ci_high[0]),
        p_value=float(tests.p_value[0]),
        path=_path_table(paths, names),
        sentence=describe_paths(paths, names, tests.estimate[:1], present, was_present, absent)[0],
        test_description=str(description),
    )


def _with_each_control(network: GaussianNetwork) -> tuple[Floats, tuple[str, ...]]:
    """The correlations of the pair and of each column that is controlled, with their names."""
    correlation = network.plain.correlation
    if not network.unsigned:
        return correlation.matrix, network.nodes
    weights = _pair_weights(correlation, *network.nodes[:2])
    controls = correlation.table.columns_of(network.nodes[2:])
    return weights.T @ correlation.matrix @ weights, (*network.nodes[:2], *controls)


def _pair_weights(correlation: Correlation, x: str, y: str) -> Floats:
    """Weights that keep every control, and turn a category in the pair into its canonical score."""
    table, matrix = correlation.table, correlation.matrix
    first, second = (table.positions(table.columns_of([name])) for name in (x, y))
    size = len(first) + len(second)
    weights = np.eye(len(matrix))[:, size - 2 :]
    if size > 2:
        blocks = Blocks(correlation, first, second, list(range(size, len(matrix))))
        scoring = blocks.on_all_variables(
            blocks.sample, ridge_weights(blocks.sample, np.zeros(1), 1)[0]
        )
        ends = np.hstack([scoring.x, scoring.y])
        ends[size:] = 0.0
        weights[:, :2] = ends / np.sqrt(np.diagonal(ends.T @ matrix @ ends))
    return weights


def _path_table(paths: ControlPaths, names: tuple[str, ...]) -> pd.DataFrame:
    taken = paths.controls[0] >= 0
    correlations = paths.correlations[0, taken]
    return pd.DataFrame(
        {
            "step": np.arange(1, len(correlations) + 1),
            "control": [names[control] for control in paths.controls[0, taken]],
            "partial_correlation": correlations,
            "change": np.diff(correlations, prepend=paths.marginal),
        }
    )
