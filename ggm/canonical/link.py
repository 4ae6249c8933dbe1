"""CCA inside a network: how two blocks of nodes are linked, and through which edges."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ggm.canonical.blocks import Blocks
from ggm.canonical.fit import fit_blocks, fit_model
from ggm.canonical.model import Model
from ggm.canonical.result import CCAResult
from ggm.canonical.summary import component_lines
from ggm.errors import InputError, count
from ggm.estimate.correlation.base import Correlation
from ggm.inference.plan import choose_test
from ggm.network.result import NetworkResult
from ggm.notes import Note
from ggm.result import Result
from ggm.settings import Settings

_EDGES_SHOWN = 5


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
            lines = [f"The link after controlling for {others}:", *component_lines(self.cca)]
        else:
            lines = ["The blocks hold every node, so there is nothing else to control for."]
        strongest = self.edges.head(_EDGES_SHOWN)
        found = f"{count(len(self.edges), 'edge')} between the blocks"
        lines.append(found + (", strongest first:" if len(strongest) else "."))
        names = strongest["source"] + " - " + strongest["target"]
        for name, weight in zip(names, strongest["partial_correlation"], strict=True):
            lines.append(f"  {name:<{names.str.len().max()}}  {weight:+.3f}")
        return "\n".join(lines)

    def contents(self) -> dict[str, Any]:
        return {"edges": self.edges, "cca": self.cca}


def link_blocks(network: NetworkResult, requested: Settings) -> NetworkResult:
    """Add the CCA of the table's blocks, alone and given every other node, to a network."""
    settings = replace(
        requested, method="classical", penalty="cv", missing=network.settings.missing
    )
    cca = _alone(network, settings)
    alone = len(cca.x) + len(cca.y) == len(network.variables)
    controlled = cca if alone else _given_the_rest(network, settings)
    link = BlockLink(
        n_samples=network.n_samples,
        settings=controlled.settings,
        notes=controlled.notes,
        source=network.source,
        cca=controlled,
        edges=_edges_between(network),
    )
    own = [note for note in cca.notes + link.notes if note.kind in ("overfitting", "wide-blocks")]
    return replace(network, cca=cca, link=link, notes=(*network.notes, *dict.fromkeys(own)))


def _alone(network: NetworkResult, settings: Settings) -> CCAResult:
    """What `fit_cca` gives on the network's rows, or its ridge form where that is refused."""
    rows = network.fit.correlation.table
    table = replace(rows.select(rows.x + rows.y), notes=())
    try:
        return fit_blocks(table, settings)
    except InputError:
        return _noted(fit_blocks(table, replace(settings, method="ridge")), _RIDGE)


def _given_the_rest(network: NetworkResult, settings: Settings) -> CCAResult:
    correlation, table = network.fit.correlation, network.table
    x, y = table.positions(table.x), table.positions(table.y)
    blocks = Blocks(correlation, x, y, sorted(set(range(len(table.variables))) - {*x, *y}))
    plan = network.fit.plan or choose_test(correlation, settings)
    try:
        return fit_model(table, Model(blocks, settings, plan))
    except InputError:
        if blocks.n_free < correlation.n_samples / 2:
            return _noted(_implied(network, blocks, settings), _IMPLIED)
    ridge = Model(blocks, replace(settings, method="ridge"), plan)
    return _noted(fit_model(table, ridge), _RIDGE)


def _implied(network: NetworkResult, blocks: Blocks, settings: Settings) -> CCAResult:
    """The link in the network's own regularised estimate, for controls too many to regress on."""
    covariance = np.linalg.inv(network.fit.precision.matrix)
    spread = np.sqrt(covariance.diagonal())
    correlation = Correlation(
        matrix=covariance / np.outer(spread, spread),
        n_samples=network.n_samples,
        scale=blocks.correlation.scale * spread,
        table=blocks.correlation.table,
    )
    return fit_model(network.table, Model(replace(blocks, correlation=correlation), settings, None))


_RIDGE = (
    "The blocks are too wide or too collinear for classical CCA, so ridge CCA links them. Judge "
    "the link by its cross-validated correlation."
)
_IMPLIED = (
    "There are too few rows to control for every other node by regression. The controlled link "
    "is the one implied by the regularised network: it is shrunk towards zero and untested."
)


def _noted(cca: CCAResult, message: str) -> CCAResult:
    return replace(cca, notes=(*cca.notes, Note("wide-blocks", message)))


def _edges_between(network: NetworkResult) -> pd.DataFrame:
    edges, x, y = network.edges, network.table.x, network.table.y
    source, target = edges["source"], edges["target"]
    forward, backward = source.isin(x) & target.isin(y), source.isin(y) & target.isin(x)
    turned = edges.assign(
        source=source.mask(backward, target), target=target.mask(backward, source)
    )
    between = turned[forward | backward].reset_index(drop=True)
    sizes = between["partial_correlation"].abs()
    return between.assign(share=sizes / sizes.sum())
