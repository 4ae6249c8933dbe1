"""What leaves each node of a directed network, and what reaches it."""

import numpy as np

from ggm.core.arrays import Floats
from ggm.core.network import Network
from ggm.network.posterior import posterior

FLOWS = ("out_strength", "in_strength", "out_expected_influence", "in_expected_influence")


def flows(network: Network) -> dict[str, Floats]:
    """Sums of |w| and of w, without loops. An undirected network has none."""
    if not network.pairs.directed:
        return {}
    weights = network.weights
    if network.tests is not None:
        found, weights = posterior(network), np.zeros(len(network.pairs))
        weights[found.positions] = found.weights
    matrix = network.pairs.to_matrix(weights)
    np.fill_diagonal(matrix, 0.0)
    sums = (part.sum(axis=axis) for part in (np.abs(matrix), matrix) for axis in (1, 0))
    return dict(zip(FLOWS, sums, strict=True))
