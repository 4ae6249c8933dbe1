"""The tables of a comparison: every edge, and the networks as wholes, among all groups and every
two."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ggm.core.arrays import Floats
from ggm.core.settings import Settings
from ggm.inference.corrections import adjust, upper_tail
from ggm.models.groups import Group
from ggm.resample.contrast import Side, contrast_edges
from ggm.resample.permutation import matched_strength_difference, p_values
from ggm.resample.relabel import Compared


def edge_table(pairings: Sequence[Compared], settings: Settings) -> pd.DataFrame:
    leading = pairings[0].groups[0]
    network, clustered = leading.network, bool(leading.fit.model.dependence.cluster)
    names = np.array(network.nodes, dtype=object)
    source, target = network.pairs.ends(np.arange(len(network.pairs)))
    tables = []
    for pairing in pairings:
        first, second = (
            Side(group.tested, pairing.units_of(side), clustered)
            for side, group in enumerate(pairing.groups)
        )
        ends = {"source": names[source], "target": names[target]}
        contrast = contrast_edges(first, second, settings.level)
        tables.append(pd.DataFrame({**pairing.names, **ends, **contrast}))
    edges = pd.concat(tables, ignore_index=True)
    edges["p_adjusted"] = adjust(edges["p_value"].to_numpy(), settings.correction)
    edges["differs"] = edges["p_adjusted"] <= settings.level
    return edges


def omnibus_table(groups: Sequence[Group], edges: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Each pair's test of one value in all groups: Simes's combination of its rows in `edges`."""
    estimates = np.array([group.network.estimate for group in groups])
    names, n_pairs = np.array([group.name for group in groups], dtype=object), estimates.shape[1]
    ordered = np.sort(edges["p_value"].to_numpy().reshape(-1, n_pairs), axis=0)
    p_value = (ordered.T * len(ordered) / np.arange(1, len(ordered) + 1)).min(axis=1)
    p_adjusted = adjust(p_value, settings.correction)
    return edges.iloc[:n_pairs][["source", "target"]].assign(
        lowest_group=names[estimates.argmin(axis=0)],
        lowest_estimate=estimates.min(axis=0),
        highest_group=names[estimates.argmax(axis=0)],
        highest_estimate=estimates.max(axis=0),
        p_value=p_value,
        p_adjusted=p_adjusted,
        differs=p_adjusted <= settings.level,
    )


def omnibus_p_value(compared: Compared, permuted: Floats) -> float:
    """Against one network in all groups. For two, that is the test of structure."""
    if len(permuted) == 1 or (compared.sizes_drift and not compared.groups[0].network.tests):
        return np.nan
    return float(upper_tail(permuted[0, 0], permuted[1:, 0]))


def overall_table(pairings: Sequence[Compared], permuted: Sequence[Floats]) -> pd.DataFrame:
    records = []
    for pairing, null in zip(pairings, permuted, strict=True):
        first, second = (group.network for group in pairing.groups)
        structure, strength = p_values(null)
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
