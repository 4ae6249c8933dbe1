"""The numbers behind the explorer, as arrays.

The *listed* pairs are those that a control can bring into view, at full precision. The *grid* holds
every pair of the heatmap, to three decimals. A small network has all of its pairs in both.
"""

from typing import Any

import numpy as np

from ggm.analysis.network import NetworkResult
from ggm.core.arrays import Floats, Integers, largest
from ggm.core.network import STATUSES, Network
from ggm.inference.corrections import CORRECTIONS, adjust
from ggm.inference.edges import would_pass
from ggm.network.communities import NO_COMMUNITY
from ggm.network.control_path import control_paths
from ggm.network.path_wording import describe_paths
from ggm.present.scene.diagram import MOST_CANDIDATES, Diagram
from ggm.present.scene.placement import MOST_DRAWN
from ggm.present.text import named

MOST_LISTED = 20_000
MOST_IN_GRID = 1000
PATH_STEPS = 5
_PATH_WORK = 4_000_000
_MOST_ADJUSTED = 2_000_000
_LEVELS = (0.001, 0.005, 0.01, 0.05, 0.1, 0.2)

Arrays = dict[str, np.ndarray]


def listed_positions(result: NetworkResult, diagram: Diagram) -> Integers:
    """Which pairs are listed: the edges, then their runners-up and the largest marginals."""
    network = result.network
    edges = result.strongest_edges(MOST_LISTED)
    promise = np.abs(network.estimate) if network.tests is None else -network.tests.p_value
    marginal = np.abs(diagram.pairs.from_matrix(_marginal(network)))
    candidates = result.candidate_pairs[0][:MOST_CANDIDATES]
    positions = np.concatenate(
        [edges, candidates, largest(marginal, MOST_DRAWN), largest(promise, MOST_LISTED)]
    )
    return positions[np.sort(np.unique(positions, return_index=True)[1])]


def listed_arrays(result: NetworkResult, diagram: Diagram, positions: Integers) -> Arrays:
    network = result.network
    first, second = diagram.pairs.ends(positions)
    arrays: Arrays = {
        "first": first.astype(np.int32),
        "second": second.astype(np.int32),
        "partial": network.estimate[positions],
        "marginal": _marginal(network)[first, second],
        "kept": network.kept[positions].astype(np.uint8),
    }
    if network.tests is None:
        return arrays
    rows = result.pairs_at(positions)
    for name in rows.columns.intersection(["ci_low", "ci_high", "p_value", "regularised"]):
        arrays[name] = rows[name].to_numpy(float)
    return {**arrays, "status": network.tests.status[positions].astype(np.uint8)}


def corrected(result: NetworkResult, positions: Integers) -> tuple[Arrays, dict[str, Any]]:
    """The listed p-values under every correction, and how many of all pairs pass each level."""
    tests, settings = result.network.tests, result.settings
    if tests is None:
        return {}, {}
    levels = sorted({*_LEVELS, settings.level})
    ascending = _smallest(tests.p_value, _MOST_ADJUSTED)
    ranks = np.searchsorted(ascending, tests.p_value[positions])
    arrays, found = {}, {}
    for name in CORRECTIONS:
        if name == settings.correction:
            adjusted, listed = tests.p_adjusted, tests.p_adjusted[positions]
        elif name == "none":
            adjusted, listed = tests.p_value, tests.p_value[positions]
        else:
            adjusted = adjust(ascending, name, len(tests.p_value))
            listed = np.append(adjusted, 1.0)[ranks]
        arrays[f"adjusted_{name}"] = listed
        found[name] = [int(np.count_nonzero(adjusted <= level)) for level in levels]
    return arrays, {"levels": levels, "found": found}


def path_arrays(result: NetworkResult, diagram: Diagram, positions: Integers) -> Arrays:
    """The control paths of the first listed pairs, with a sentence for each if they were tested."""
    network = result.network
    names = [named(name, network.labels) for name in network.nodes]
    if diagram.directed or not diagram.signed or network.marginal is None:
        return {}  # such an edge is not the partial correlation of two variables
    positions = positions[: _PATH_WORK // len(names)]
    first, second = diagram.pairs.ends(positions)
    paths = control_paths(network.marginal, first, second, PATH_STEPS)
    sentences: list[str] = []
    if network.tests is not None:
        present, absent = (
            network.tests.status[positions] == STATUSES.index(status)
            for status in ("present", "absent")
        )
        was_present = would_pass(network.tests, positions, paths.marginal)
        sentences = describe_paths(
            paths, names, network.estimate[positions], present, was_present, absent
        )
    # A node with no sign is more than its row of the matrix, so a path holds only up to it.
    unknown = np.isin(paths.controls, network.unsigned).cumsum(axis=1) > 0
    unknown |= ~network.has_sign(positions)[:, None]
    sentences = ["" if unknown[at].any() else text for at, text in enumerate(sentences)]
    return {
        "pathControls": np.where(unknown, -1, paths.controls).astype(np.int32),
        "pathValues": _thousandths(paths.correlations),
        "sentences": np.frombuffer("\0".join(sentences).encode(errors="replace"), np.uint8),
    }


def grid_nodes(diagram: Diagram, most: int) -> Integers:
    """The heatmap's nodes, community by community. Past `most`, the strongest ones."""
    nodes = np.sort(largest(diagram.strength, most))
    alone = diagram.community[nodes] == NO_COMMUNITY
    return nodes[np.lexsort((diagram.group[nodes], diagram.community[nodes], alone))]


def grid_runs(diagram: Diagram, nodes: Integers) -> list[tuple[int, int, int]]:
    """Each community of several of the heatmap's `nodes`, with where it starts and ends."""
    runs = np.transpose(np.unique(diagram.community[nodes], return_index=True, return_counts=True))
    return [
        (at, start, start + n) for at, start, n in runs.tolist() if n > 1 and at != NO_COMMUNITY
    ]


def grid_arrays(result: NetworkResult, diagram: Diagram, nodes: Integers) -> Arrays:
    """The heatmap's cells row by row: all if directed, and else those below the diagonal.

    Limits are offsets, which pack small.
    """
    network = result.network
    cells = np.tril_indices(len(nodes), len(nodes) if diagram.directed else -1)
    row, column = (nodes[index] for index in cells)
    positions = diagram.pairs.positions(row, column)
    partial = _thousandths(network.estimate[positions])
    arrays = {
        "gridPartial": partial,
        "gridMarginal": _thousandths(_marginal(network)[row, column]),
        "gridKept": network.kept[positions].astype(np.uint8),
    }
    if network.tests is not None:
        arrays["gridLow"] = _thousandths(network.tests.ci_low[positions]) - partial
        arrays["gridHigh"] = _thousandths(network.tests.ci_high[positions]) - partial
        arrays["gridStatus"] = network.tests.status[positions].astype(np.uint8)
    return arrays


def _thousandths(values: Floats) -> np.ndarray:
    return np.rint(1000 * np.nan_to_num(values)).astype(np.int16)


def _smallest(values: Floats, most: int) -> Floats:
    return np.sort(values if len(values) <= most else np.partition(values, most)[:most])


def _marginal(network: Network) -> Floats:
    return np.zeros([len(network.nodes)] * 2) if network.marginal is None else network.marginal
