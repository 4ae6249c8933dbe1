"""The tables of a comparison: every edge, and the networks as wholes, between every two groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ggm.core.arrays import Floats
from ggm.core.settings import Settings
from ggm.inference.corrections import adjust
from ggm.resample.contrast import Side, contrast_edges
from ggm.resample.permutation import matched_strength_difference, p_values, statistics
from ggm.resample.relabel import Pairing


def edge_table(pairings: Sequence[Pairing], settings: Settings) -> pd.DataFrame:
    network, dependence = pairings[0].first.network, pairings[0].first.fit.model.dependence
    names = np.array(network.nodes, dtype=object)
    source, target = network.pairs.ends(np.arange(len(network.pairs)))
    tables = []
    for pairing in pairings:
        units, in_first = pairing.relabelling.units, pairing.relabelling.in_first
        first = Side(pairing.first.tested, units[in_first], bool(dependence.cluster))
        second = Side(pairing.second.tested, units[~in_first], bool(dependence.cluster))
        ends = {"source": names[source], "target": names[target]}
        contrast = contrast_edges(first, second, settings.level)
        tables.append(pd.DataFrame({**pairing.names, **ends, **contrast}))
    edges = pd.concat(tables, ignore_index=True)
    edges["p_adjusted"] = adjust(edges["p_value"].to_numpy(), settings.correction)
    edges["differs"] = edges["p_adjusted"] <= settings.level
    return edges


def overall_table(pairings: Sequence[Pairing], permuted: Sequence[Floats]) -> pd.DataFrame:
    records = []
    for pairing, null in zip(pairings, permuted, strict=True):
        first, second = pairing.first.network, pairing.second.network
        structure, strength = p_values(statistics(first, second), null)
        totals = [np.abs(fit.weights).sum() for fit in (first, second)]
        if pairing.sizes_drift:
            structure, strength = structure if first.tests else np.nan, np.nan
        records.append(
            {
                **pairing.names,
                "largest_difference": np.abs(first.estimate - second.estimate).max(),
                "structure_p_value": structure,
                "first_strength": totals[0],
                "second_strength": totals[1],
                "strength_difference": totals[0] - totals[1],
                "matched_strength_difference": matched_strength_difference(first, second),
                "strength_p_value": strength,
            }
        )
    tests = pd.DataFrame(records)
    for name in ("structure", "strength"):
        raw = tests[f"{name}_p_value"]
        adjusted = adjust(raw.fillna(1).to_numpy(), "holm")
        tests[f"{name}_p_adjusted"] = np.where(raw.isna(), np.nan, adjusted)
    return tests
