"""The numbers behind the explorer, as arrays.

The *listed* pairs are those that a control can bring into view, at full precision. The *grid* holds
every pair of the heatmap, to three decimals. A small network has all of its pairs in both.
"""

from typing import Any

import numpy as np
from scipy import special

from ggm.arrays import Floats, Integers
from ggm.inference.corrections import CORRECTIONS, adjust
from ggm.inference.edges import STATUSES, EdgeTests
from ggm.network.communities import NO_COMMUNITY
from ggm.network.control_path import control_paths
from ggm.network.path_wording import describe_paths
from ggm.network.result import NetworkResult
from ggm.present.scene.diagram import Diagram, largest, strongest_edges
from ggm.present.scene.placement import MOST_DRAWN

MOST_LISTED = 20_000
MOST_IN_GRID = 1000
PATH_STEPS = 5
_PATH_WORK = 4_000_000
_MOST_ADJUSTED = 2_000_000
_LEVELS = (0.001, 0.005, 0.01, 0.05, 0.1, 0.2)

Arrays = dict[str, np.ndarray]


def listed_positions(network: NetworkResult, diagram: Diagram) -> Integers:
    """Which pairs are listed: the edges, then their runners-up and the largest marginals."""
    fit = network.fit
    edges = strongest_edges(network, MOST_LISTED)
    promise = np.abs(fit.estimate) if fit.tests is None else -fit.tests.p_value
    marginal = np.abs(diagram.pairs.from_matrix(fit.correlation.matrix))
    candidates = [edges, largest(marginal, MOST_DRAWN), largest(promise, MOST_LISTED)]
    positions = np.concatenate(candidates)
    return positions[np.sort(np.unique(positions, return_index=True)[1])]


def listed_arrays(network: NetworkResult, diagram: Diagram, positions: Integers) -> Arrays:
    fit = network.fit
    first, second = diagram.pairs.ends(positions)
    arrays: Arrays = {
        "first": first.astype(np.int32),
        "second": second.astype(np.int32),
        "partial": fit.estimate[positions],
        "marginal": fit.correlation.matrix[first, second],
        "kept": fit.kept[positions].astype(np.uint8),
    }
    if fit.tests is None:
        return arrays
    rows = network.pairs_at(positions)
    for name in rows.columns.intersection(["ci_low", "ci_high", "p_value", "regularised"]):
        arrays[name] = rows[name].to_numpy(float)
    return {**arrays, "status": fit.tests.status[positions].astype(np.uint8)}


def corrected(network: NetworkResult, positions: Integers) -> tuple[Arrays, dict[str, Any]]:
    """The listed p-values under every correction, and how many of all pairs pass each level."""
    tests, settings = network.fit.tests, network.settings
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


def path_arrays(network: NetworkResult, diagram: Diagram, positions: Integers) -> Arrays:
    """The control paths of the first listed pairs, with a sentence for each if they were tested."""
    fit, names = network.fit, network.variables
    if diagram.directed or not diagram.signed:
        return {}  # such an edge is not the partial correlation of two variables
    positions = positions[: _PATH_WORK // len(names)]
    first, second = diagram.pairs.ends(positions)
    paths = control_paths(fit.correlation.matrix, first, second, PATH_STEPS)
    sentences: list[str] = []
    if fit.tests is not None:
        present = fit.tests.status[positions] == STATUSES.index("present")
        was_present = _would_pass(paths.marginal, fit.tests, positions, network.settings.level)
        sentences = describe_paths(paths, names, fit.estimate[positions], present, was_present)
    return {
        "pathControls": paths.controls.astype(np.int32),
        "pathValues": _thousandths(paths.correlations),
        "sentences": np.frombuffer("\0".join(sentences).encode(errors="replace"), np.uint8),
    }


def grid_nodes(diagram: Diagram) -> Integers:
    """The heatmap's nodes, community by community. Past its limit, the strongest ones."""
    nodes = np.sort(largest(diagram.strength, MOST_IN_GRID))
    alone = diagram.community[nodes] == NO_COMMUNITY
    return nodes[np.lexsort((diagram.group[nodes], diagram.community[nodes], alone))]


def grid_runs(diagram: Diagram, nodes: Integers) -> list[tuple[int, int, int]]:
    """Each community of several of the heatmap's `nodes`, with where it starts and ends."""
    runs = np.transpose(np.unique(diagram.community[nodes], return_index=True, return_counts=True))
    return [
        (at, start, start + n) for at, start, n in runs.tolist() if n > 1 and at != NO_COMMUNITY
    ]


def grid_arrays(network: NetworkResult, diagram: Diagram, nodes: Integers) -> Arrays:
    """The heatmap's cells row by row: all if directed, and else those below the diagonal.

    Limits are offsets, which pack small.
    """
    fit, cells = network.fit, np.tril_indices(len(nodes), len(nodes) if diagram.directed else -1)
    row, column = (nodes[index] for index in cells)
    positions = diagram.pairs.positions(row, column)
    partial = _thousandths(fit.estimate[positions])
    arrays = {
        "gridPartial": partial,
        "gridMarginal": _thousandths(fit.correlation.matrix[row, column]),
        "gridKept": fit.kept[positions].astype(np.uint8),
    }
    if fit.tests is not None:
        arrays["gridLow"] = _thousandths(fit.tests.ci_low[positions]) - partial
        arrays["gridHigh"] = _thousandths(fit.tests.ci_high[positions]) - partial
        arrays["gridStatus"] = fit.tests.status[positions].astype(np.uint8)
    return arrays


def _thousandths(values: Floats) -> np.ndarray:
    return np.rint(1000 * np.nan_to_num(values)).astype(np.int16)


def _smallest(values: Floats, most: int) -> Floats:
    return np.sort(values if len(values) <= most else np.partition(values, most)[:most])


def _would_pass(
    marginal: Floats, tests: EdgeTests, positions: Integers, level: float
) -> np.ndarray:
    """Whether a correlation of this size would be an edge, given each pair's own precision."""
    passed = tests.p_value[tests.p_adjusted <= level]
    critical = -special.ndtri(passed.max(initial=level / len(tests.p_value)) / 2)
    error = tests.standard_error[positions] / np.maximum(1 - tests.estimate[positions] ** 2, 1e-12)
    return np.abs(marginal) > np.tanh(critical * error)
