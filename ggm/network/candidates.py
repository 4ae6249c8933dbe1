"""The pairs that came closest to being edges, and what would find more."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, Integers, largest
from ggm.core.network import STATUSES, Network
from ggm.core.wording import Phrase
from ggm.inference.corrections import CORRECTIONS
from ggm.network.posterior import posterior

_MOST_UNASKED = 10
_POWER = 0.8
_LOOSER_LEVELS = (0.05, 0.1, 0.2)
# The sizes of link that advice on rows is about: the first that these rows would often miss.
_WORTH_FINDING = (0.2, 0.1)


def has_few_edges(network: Network) -> bool:
    """Whether too few pairs passed their tests for every node to have an edge."""
    return network.tests is not None and _n_passed(network) < max(len(network.nodes) // 2, 1)


def find_candidates(network: Network) -> tuple[Integers, Floats]:
    """The pairs with the smallest p-values of those that did not pass, and for each the share of
    false edges to expect if the network took in every pair down to it."""
    most = network.settings.top
    if most is None:
        most = has_few_edges(network) * min(_MOST_UNASKED, (len(network.nodes) + 1) // 2)
    if network.tests is None or not most:
        return np.empty(0, np.intp), np.empty(0)
    p_value, passed, found = network.tests.p_value, _n_passed(network), posterior(network)
    ranked = largest(-p_value[found.positions], passed + most)
    order, chance = found.positions[ranked], found.chance_of_none[ranked]
    if len(order) < passed + most:
        order = largest(-p_value, passed + most)
        chance = np.append(chance, np.ones(len(order) - len(chance)))
    admitted = np.arange(1, len(order) + 1)
    # Either count of false edges can be too low: the first among weak links, the second among none.
    false = np.maximum(chance.cumsum(), p_value[order] * len(p_value))
    return order[passed:], np.maximum.accumulate(np.minimum(false / admitted, 1)[passed:])


def advice(network: Network) -> Iterator[Phrase]:
    """Why a network has few edges or none, and what would give more."""
    settings, tests, passed = network.settings, network.tests, _n_passed(network)
    if passed and not network.n_edges:
        sizes = np.abs(network.estimate[_passed(network)])
        yield Phrase("few_edges/min_weight", passed=passed, largest=sizes.max())
    if tests is None or not has_few_edges(network):
        return
    size = next((size for size in _WORTH_FINDING if tests.detectable > 1.1 * size), None)
    if size is None:
        yield Phrase("few_edges/enough_rows", size=tests.detectable)
    else:
        yield Phrase("few_edges/rows", size=size, rows=rows_to_find(network, size))
    for level in _LOOSER_LEVELS:
        if (found := np.count_nonzero(tests.p_adjusted <= level)) > passed:
            rate = CORRECTIONS[settings.correction].controls
            yield Phrase("few_edges/level", level=level, found=found, rate=rate)
            break


def rows_to_find(network: Network, size: float) -> float:
    """About how many rows like these would give 80% power for one more link of this size."""
    tests, settings, n_pairs = network.tests, network.settings, len(network.pairs)
    assert tests is not None
    some = slice(None, None, n_pairs // 4000 + 1)
    variance = np.median(tests.standard_error[some] / (1 - tests.estimate[some] ** 2)) ** 2
    factor = CORRECTIONS[settings.correction].factor(_n_passed(network) + 1, n_pairs)
    reach = special.ndtri(_POWER) - special.ndtri(settings.level / factor / 2)
    # The controls use up a fixed number of rows. Any further loss grows with the rows.
    lost_df = np.clip(network.n_samples - 1 / variance, 0, len(network.nodes))
    rows = lost_df + (network.n_samples - lost_df) * variance * (reach / np.arctanh(size)) ** 2
    return float(f"{max(rows, 1.1 * network.n_samples):.2g}")


def _passed(network: Network) -> np.ndarray:
    """Which pairs would be edges with no minimum size."""
    if network.tests is None:
        return np.asarray(network.estimate != 0)
    return np.asarray(network.tests.status == STATUSES.index("present"))


def _n_passed(network: Network) -> int:
    return int(np.count_nonzero(_passed(network)))
