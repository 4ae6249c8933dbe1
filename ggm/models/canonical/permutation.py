"""The step-down permutation test of Winkler, Renaud, Smith and Nichols (2020).

Component k is tested on the variates from k on, so that earlier components cannot lend it their
strength. The statistic is Pillai's trace, studentised: heavy-tailed blocks can be uncorrelated
without being independent, and a plain statistic would take that for a link.
"""

import numpy as np

from ggm.core.arrays import Floats, blocks
from ggm.core.progress import stage
from ggm.inference.corrections import upper_tail
from ggm.models.canonical.robust import agreements, from_each
from ggm.models.canonical.variates import Variates


def shuffled_tests(variates: Variates, draws: int, rng: np.random.Generator) -> dict[str, Floats]:
    """Shuffle the rows of one block against the other. The rows must be exchangeable."""
    u, v = variates.scores
    size = min(variates.shape)
    u_sizes, v_sizes = (from_each(block**2, axis=1)[:, :size] for block in (u, v))

    def statistics(orders: np.ndarray, scale: Floats | float = 1.0) -> Floats:
        squares = from_each(from_each((u.T @ v.take(orders, axis=0)) ** 2, axis=1), axis=2)
        own = v_sizes.take(orders, axis=0)
        own *= u_sizes
        chance = np.ones(len(u)) @ own
        spread = np.sqrt(np.maximum(chance**2 - np.einsum("dij,dij->dj", own, own), 1e-20))
        return (scale * squares.diagonal(axis1=1, axis2=2) - chance) / spread

    rows = np.arange(len(u))
    # Each earlier component takes one dimension from the space that both blocks' later variates
    # share, which makes them more alike than shuffled rows, in the whole space, are.
    room = 1 - np.arange(size) / (len(u) - 1)
    # Weights for the tails follow the real pairing of the rows, and so enlarge only its links.
    room /= variates.problem.blocks.correlation.gain**2
    shuffled = np.empty((draws, size))
    with stage("Permuting", draws) as advance:
        for part in blocks(draws, v.size + u.shape[1] * v.shape[1], cells=2**16):
            orders = rng.permuted(np.tile(rows, (part.stop - part.start, 1)), axis=1)
            shuffled[part] = statistics(orders)
            advance(len(orders))
    return {"p_value": upper_tail(statistics(rows[None], room), shuffled)}


def flipped_tests(variates: Variates, draws: int, rng: np.random.Generator) -> dict[str, Floats]:
    """Flip the sign of one block in whole units, for units that cannot change places."""
    p_values, flipped = [], np.empty(draws)
    with stage("Flipping signs", min(variates.shape)) as advance:
        for agreement in agreements(variates):
            terms = agreement.terms
            for part in blocks(draws, len(terms)):
                signs = rng.choice([-1.0, 1.0], (part.stop - part.start, len(terms)))
                flipped[part] = np.vecdot(signs @ terms, signs)
            # Leverage may put the total above every flip; the data are still one of the flips.
            observed, scale = min(agreement.total, terms.sum()), np.abs(terms).sum() or 1.0
            p_values.append(upper_tail(observed / scale, flipped / scale))
            advance(1)
    return {"p_value": np.array(p_values[::-1])}
