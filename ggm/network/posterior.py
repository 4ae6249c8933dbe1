"""The best estimate of every pair: its tested estimate, shrunk as far as all the pairs suggest.

This is empirical Bayes (Efron 2010) on the z scores of the p-values. A prior says that some share
of pairs is linked, with sizes from a gamma distribution and either sign. Each prior of a fixed
family counts by how well it explains the histogram of z, so a fit is one product with a table.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from ggm.core.arrays import Floats, Integers
from ggm.core.network import Network

_STEP = 0.25
_BINS = np.append(np.arange(0, 8 + _STEP, _STEP), np.inf)
_MIDDLES = _BINS[:-1] + _STEP / 2
# From this z on, nothing is shrunk.
_CERTAIN = 12.0
# Pairs whose p-values are too large for there to be this many for each node count as zero.
_PAIRS_PER_NODE = 50
# A plain correlation says no more for its pair once its own z is past this.
_CLEAR_MARGINAL = 6.0


@dataclass(frozen=True, eq=False)
class Posterior:
    """For the pairs at `positions`: the best estimate, and the chance that there is no link."""

    positions: Integers
    weights: Floats
    chance_of_none: Floats


def posterior(network: Network) -> Posterior:
    """The posterior of every pair of a tested network, or of a large one's most promising pairs."""
    assert network.tests is not None
    p_values, tails = network.tests.p_value, 2 * special.ndtr(-_BINS)
    first_bin = int(np.argmax(tails * len(p_values) <= _PAIRS_PER_NODE * len(network.nodes)))
    positions = np.flatnonzero(p_values <= tails[first_bin])
    z = -special.ndtri(np.maximum(p_values[positions], 1e-300) / 2)
    log_mass, log_below, share_kept, chance_of_none = _priors()
    bins = np.minimum(z / _STEP, len(_MIDDLES) - 1).astype(np.intp)
    fit = log_mass @ np.bincount(bins, minlength=len(_MIDDLES))
    if first_bin:
        fit += log_below[:, first_bin - 1] * (len(p_values) - len(positions))
    credit = np.exp(fit - fit.max())
    credit /= credit.sum()
    places = np.append(_MIDDLES[:-1], _CERTAIN)
    kept = np.interp(z, places, np.append(credit @ share_kept[:, :-1], 1.0))
    # Under a normal prior, kept / (1 - kept) is the prior's variance over the error's.
    widened = kept * _support(network, positions)
    return Posterior(
        positions,
        network.estimate[positions] * widened / (widened + 1 - kept),
        np.interp(z, places, credit @ chance_of_none),
    )


def _support(network: Network, positions: Integers) -> Floats:
    """How much wider each pair's prior is for a plain correlation of the same sign.

    Most links show in both, and the plain one is often much the clearer. The lasso gains likewise.
    """
    support, signed = np.ones(len(positions)), network.has_sign(positions)
    if network.marginal is None or not signed.any():
        return support
    positions = positions[signed]
    aligned = network.marginal[network.pairs.ends(positions)] * np.sign(network.estimate[positions])
    support[signed] += np.clip(aligned * np.sqrt(network.n_samples), 0, _CLEAR_MARGINAL) ** 2
    support[signed] /= support[signed].mean()
    return support


@cache
def _priors() -> list[Floats]:
    """Tables of (priors, bins of |z|): the log of the chance of the bin, and of it or a lower one;
    the share of z that the posterior mean keeps; and the posterior chance of no link."""
    sizes = np.arange(_STEP / 2, 40, _STEP)
    means, shapes = 2 ** np.linspace(0, 4, 13)[:, None, None], np.array([[1], [3], [9]])
    slabs = (sizes ** (shapes - 1) * np.exp(-sizes * shapes / means)).reshape(-1, len(sizes))
    slabs /= slabs.sum(axis=1, keepdims=True)
    same, opposite = (-np.diff(special.ndtr(mean[:, None] - _BINS)) for mean in (sizes, -sizes))
    linked = special.expit(np.arange(-14, 2.1, 0.5))[:, None, None]
    unlinked = (1 - linked) * -2 * np.diff(special.ndtr(-_BINS))
    mass = unlinked + linked * (slabs @ (same + opposite))
    mean = linked * ((slabs * sizes) @ (same - opposite)) / mass
    tables = np.log(mass), np.log(mass.cumsum(-1)), np.minimum(mean / _MIDDLES, 1), unlinked / mass
    return [table.reshape(-1, len(_MIDDLES)) for table in tables]
