"""CCA inside a network: how two blocks of nodes are linked, and through which edges."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ggm.analysis.cca import CCAResult, fit_blocks, fit_problem
from ggm.analysis.network import NetworkResult
from ggm.analysis.result import EDGES_IN_SUMMARY, Result
from ggm.core.errors import InputError
from ggm.core.notes import Note
from ggm.core.settings import Settings
from ggm.core.wording import Phrase, count
from ggm.estimate.correlation.base import Correlation
from ggm.models.canonical.blocks import Blocks
from ggm.models.canonical.fit import with_plan
from ggm.models.canonical.problem import Problem
from ggm.models.gaussian import main_network

# As a share of the rows. Ridge CCA removes the controls from each half of the rows separately.
_MOST_CONTROLS_FOR_RIDGE = 0.25


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BlockLink(Result):
    """The link between two blocks that no other node accounts for.

    `cca` controls for every node outside the blocks. `edges` are the network's edges between the
    blocks, strongest first, with `source` in x; `share` is each one's part of their summed size.
    """

    command = "link"

    cca: CCAResult
    edges: pd.DataFrame

    def summary(self) -> str:
        if self.cca.given:
            others = count(len(self.cca.given), "other node")
            lines = [f"The link after controlling for {others}:", *self.cca.component_lines()]
        else:
            lines = ["The blocks hold every node, so there is nothing else to control for."]
        strongest = self.edges.head(EDGES_IN_SUMMARY)
        found = f"{count(len(self.edges), 'edge')} between the blocks"
        lines.append(found + (", strongest first:" if len(strongest) else "."))
        names = strongest["source"] + " - " + strongest["target"]
        for name, weight in zip(names, strongest["partial_correlation"], strict=True):
            lines.append(f"  {name:<{names.str.len().max()}}  {weight:+.3f}")
        return "\n".join(lines)

    def contents(self) -> dict[str, Any]:
        return {"edges": self.edges, "cca": self.cca}


def link_blocks(result: NetworkResult, requested: Settings) -> tuple[CCAResult, BlockLink]:
    """The CCA of the table's blocks alone, and their link given every other node."""
    settled = {name: result.settings[name] for name in ("correlation", "missing")}
    settings = replace(requested, method="classical", penalty="cv", **settled)
    correlation = main_network(result.fitted).plain.of_nodes
    table = correlation.table
    x, y = table.positions(table.x), table.positions(table.y)
    rest = sorted(set(range(len(table.variables))) - {*x, *y})
    blocks = Blocks(correlation, x, y, rest)
    cca = controlled = _alone(result, replace(blocks, given=[]), settings)
    if rest:
        controlled = _given_the_rest(result, blocks, settings)
    return cca, BlockLink(
        n_samples=result.n_samples,
        settings=controlled.settings,
        notes=controlled.notes,
        source=result.source,
        cca=controlled,
        edges=_edges_between(result),
    )


def _alone(result: NetworkResult, blocks: Blocks, settings: Settings) -> CCAResult:
    """What `fit_cca` gives on the network's rows, or the nearest thing that they support."""
    rows = result.fitted.table
    table, link = replace(rows.select(rows.x + rows.y + rows.given), notes=()), Phrase("link/alone")
    with suppress(InputError):
        return fit_blocks(table, settings)
    with suppress(InputError):
        ridge = fit_blocks(table, replace(settings, method="ridge"))
        return ridge.noting(Note("wide_blocks/ridge", link=link))
    return _implied(result, blocks, settings).noting(Note("wide_blocks/implied", link=link))


def _given_the_rest(result: NetworkResult, blocks: Blocks, settings: Settings) -> CCAResult:
    def fit(method: str) -> CCAResult:
        problem = Problem(blocks, replace(settings, method=method))
        return fit_problem(result.table, with_plan(problem, result.fitted.model.plan))

    link = Phrase("link/given")
    with suppress(InputError):
        return fit("classical")
    if len(blocks.given) <= _MOST_CONTROLS_FOR_RIDGE * result.n_samples:
        with suppress(InputError):
            return fit("ridge").noting(Note("wide_blocks/ridge", link=link))
    return _implied(result, blocks, settings).noting(Note("wide_blocks/implied", link=link))


def _implied(result: NetworkResult, blocks: Blocks, settings: Settings) -> CCAResult:
    """The CCA of the network's own regularised estimate, which exists however few the rows."""
    network = main_network(result.fitted)
    if network.unsigned:
        raise InputError(
            "The rows are too few to link blocks in a network with unordered categories. Make "
            "those covariates with `--given`."
        )
    covariance = np.linalg.inv(network.precision.matrix)
    spread = np.sqrt(covariance.diagonal())
    correlation = Correlation(
        matrix=covariance / np.outer(spread, spread),
        n_samples=result.n_samples,
        scale=blocks.correlation.scale * spread,
        table=blocks.correlation.table,
    )
    problem = Problem(replace(blocks, correlation=correlation), settings, testable=False)
    return fit_problem(result.table, problem)


def _edges_between(result: NetworkResult) -> pd.DataFrame:
    edges, x, y = result.edges, result.table.x, result.table.y
    source, target = edges["source"], edges["target"]
    forward, backward = source.isin(x) & target.isin(y), source.isin(y) & target.isin(x)
    turned = edges.assign(
        source=source.mask(backward, target), target=target.mask(backward, source)
    )
    between = turned[forward | backward].reset_index(drop=True)
    sizes = between["partial_correlation"].abs()
    return between.assign(share=sizes / sizes.sum())
