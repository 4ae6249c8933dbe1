"""A network together with what was built on it: the CCA of two blocks, and a bootstrap."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ggm.analysis.bootstrap import BootstrapResult
from ggm.analysis.cca import CCAResult
from ggm.analysis.link import BlockLink, link_blocks
from ggm.analysis.network import NetworkResult
from ggm.core.network import Pairs
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import count, spelt
from ggm.data.table import Table
from ggm.estimate.precision import partial_correlations
from ggm.models.base import Fit
from ggm.models.between import BETWEEN, fit_between
from ggm.models.gaussian import MAIN, GaussianNetwork

_SQUARE_TABLES = ("correlation", "precision", "partial_correlations")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NetworkAnalysis(NetworkResult):
    """`cca` and `link` are there when two blocks were named, `stability` after a bootstrap, and
    `between` beside a network within subjects."""

    cca: CCAResult | None = None
    link: BlockLink | None = None
    stability: BootstrapResult | None = None
    between: "NetworkAnalysis | None" = None

    @classmethod
    def of(cls, table: Table, fitted: Fit, name: str = MAIN) -> Self:
        result, nodes = super().of(table, fitted, name), fitted.networks[name].nodes
        if table.variables == nodes:
            return result
        return replace(result, table=table.without([n for n in table.variables if n not in nodes]))

    @property
    def penalty(self) -> float | None:
        """The lasso penalty or shrinkage intensity used."""
        return None

    @property
    def penalty_path(self) -> pd.DataFrame | None:
        """The penalties tried, with their edge counts and the criterion that chose among them."""
        return None

    def with_stability(self, stability: BootstrapResult) -> Self:
        return replace(self, stability=stability).noting(*stability.notes)

    def summary(self) -> str:
        parts = (self.between, self.cca, self.link, self.stability)
        return "\n\n".join([super().summary(), *(part.summary() for part in parts if part)])

    def contents(self) -> dict[str, Any]:
        return super().contents() | self._parts()

    def _parts(self) -> dict[str, Any]:
        found = {name: getattr(self, name) for name in ("penalty_path", "between", "cca", "link")}
        found["bootstrap"] = self.stability
        return {name: part for name, part in found.items() if part is not None}


class GaussianAnalysis(NetworkAnalysis):
    """A network of partial correlations, with the matrices behind it."""

    @property
    def fit(self) -> GaussianNetwork:
        """`network`, as the Gaussian model has it."""
        assert isinstance(self.network, GaussianNetwork)
        return self.network

    @property
    def penalty(self) -> float | None:
        return self.fit.precision.penalty

    @property
    def penalty_path(self) -> pd.DataFrame | None:
        path = self.fit.precision.path
        return None if path is None else pd.DataFrame(dict(path))

    @property
    def tests_apart(self) -> bool:
        inverted = self.settings.method == "inverse" and self.settings.test != "neighbours"
        return self.network.tests is not None and not inverted

    @property
    def diagnostics(self) -> dict[str, float]:
        """The estimator's own figures, such as `violation` or `deviance`."""
        return dict(self.fit.precision.diagnostics)

    @cached_property
    def correlation(self) -> pd.DataFrame:
        return self._square(np.array(self.fit.marginal))

    @cached_property
    def precision(self) -> pd.DataFrame:
        """The estimator's precision matrix, in the data's units."""
        scale = self.fit.correlation.scale
        return self._square(
            self.fit.on_all_nodes(self.fit.precision.matrix / np.outer(scale, scale))
        )

    @cached_property
    def partial_correlations(self) -> pd.DataFrame:
        """The partial correlations that `precision` implies, with no threshold."""
        own, network = partial_correlations(self.fit.precision.matrix), self.fit
        rest = network.pairs.to_matrix(network.estimate, 1.0) if network.unsigned else np.nan
        return self._square(network.on_all_nodes(own, rest))

    def with_between(self, table: Table, requested: Settings) -> Self:
        found = fit_between(table, requested)
        if isinstance(found, Note):
            return self.noting(found)
        return replace(self, between=GaussianAnalysis.of(replace(table, notes=()), found, BETWEEN))

    def with_link(self, requested: Settings) -> Self:
        cca, link = link_blocks(self, requested)
        # The network has already said what there is to say about the data.
        own = [n for n in cca.notes + link.notes if n.kind in ("overfitting", "wide_blocks")]
        return replace(self, cca=cca, link=link).noting(*own)

    def _findings(self) -> list[str]:
        # What a sparse estimator chose, which the tested edges do not show.
        size = len(self.fit.precision.matrix)
        selected = (int(np.count_nonzero(self.fit.precision.matrix)) - size) // 2
        if selected == len(Pairs(size)) or self.settings.method == "inverse" or not self.fit.tests:
            return super()._findings()
        own = f"The estimator itself selects {count(selected, 'pair')}: see `--keep selected`."
        return [*super()._findings(), spelt(own)]

    def _parts(self) -> dict[str, Any]:
        matrices = {name: getattr(self, name).to_numpy() for name in _SQUARE_TABLES}
        figures = {"penalty": self.penalty, "diagnostics": self.diagnostics}
        return figures | matrices | super()._parts()
