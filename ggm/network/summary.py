"""A network in a few lines of text."""

from typing import TYPE_CHECKING

import numpy as np

from ggm.errors import count
from ggm.inference.corrections import CORRECTIONS

if TYPE_CHECKING:
    from ggm.network.result import NetworkResult

_EDGES_SHOWN = 5


def summarise(network: "NetworkResult") -> str:
    """What was fitted, what was found, and the strongest edges."""
    lines = [
        f"Network of {len(network.variables):,} variables from {count(network.n_samples, 'row')}, "
        f"estimated by {network.fit.precision.description}.",
        *_findings(network),
    ]
    return "\n".join(lines + _strongest(network))


def _findings(network: "NetworkResult") -> list[str]:
    settings, counts = network.settings, network.status_counts
    found = f"{count(len(network.edges), 'edge')} among {count(len(network.fit.kept), 'pair')}"
    if settings.min_weight:
        found += f" with a size of at least {settings.min_weight:g}"
    if counts is None:
        return [f"{found}, selected but not tested: no error rate applies."]
    detectable = "none" if network.detectable == 1 else f"{network.detectable:.2g}"
    correction = CORRECTIONS[settings.correction]
    return [
        f"{found} ({correction.name} correction, {correction.controls} {settings.level:g}).",
        f"Pairs: {counts['present']:,} present, {counts['absent']:,} absent "
        f"(within ±{settings.negligible:g}), {counts['undecided']:,} undecided.",
        f"Smallest edge detectable with 80% power: {detectable}.",
        network.test_description,
        *_selection(network),
    ]


def _selection(network: "NetworkResult") -> list[str]:
    """What a sparse estimator chose, which the tested edges do not show."""
    selected = (int(np.count_nonzero(network.fit.precision.matrix)) - len(network.variables)) // 2
    if selected == len(network.fit.kept) or network.settings.method == "inverse":
        return []
    return [f"The estimator itself selects {count(selected, 'pair')}: see --keep selected."]


def _strongest(network: "NetworkResult") -> list[str]:
    edges = list(network.edges.head(_EDGES_SHOWN).itertuples())
    names = [f"{edge.source} - {edge.target}" for edge in edges]
    width = max(map(len, names), default=0)
    lines = ["Strongest edges:"] if edges else []
    for name, edge in zip(names, edges, strict=True):
        interval = f"  [{edge.ci_low:+.3f}, {edge.ci_high:+.3f}]" if network.fit.tests else ""
        lines.append(f"  {name:<{width}}  {edge.partial_correlation:+.3f}{interval}")
    return lines
