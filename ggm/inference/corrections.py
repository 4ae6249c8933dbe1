"""Corrections for testing many pairs at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import special

from ggm.core.arrays import Flags, Floats, blocks

_VALUES_PER_STEP = 100
# A rearrangement that ties with the data counts against them, whatever the rounding.
_TIE = 1e-9


@dataclass(frozen=True)
class Correction:
    """A correction's name in prose, the error rate it holds, and its rule.

    Of `total` p-values, the one at `rank` from the smallest is multiplied by `factor(rank, total)`.
    A procedure that steps up then lowers each to the least after it, and one that steps down
    raises each to the greatest before it.
    """

    name: str
    controls: str
    factor: Callable[[Any, int], Any]
    steps: Literal["up", "down"] | None = None
    paper: str | None = None


def _by_factor(rank: Any, total: int) -> Any:
    harmonic_sum = special.digamma(total + 1) + np.euler_gamma
    return total * harmonic_sum / rank


_FDR, _FWER = "false discovery rate", "family-wise error rate"
CORRECTIONS = {
    "bh": Correction(
        "Benjamini-Hochberg",
        _FDR,
        lambda rank, total: total / rank,
        "up",
        "Benjamini & Hochberg, 1995",
    ),
    "by": Correction("Benjamini-Yekutieli", _FDR, _by_factor, "up", "Benjamini & Yekutieli, 2001"),
    "holm": Correction("Holm", _FWER, lambda rank, total: total + 1 - rank, "down", "Holm, 1979"),
    "bonferroni": Correction("Bonferroni", _FWER, lambda rank, total: total),
    "none": Correction("no", "error rate per pair", lambda rank, total: 1),
}


def adjust(p_values: Floats, correction: str, total: int | None = None) -> Floats:
    """Corrected p-values, as R's `p.adjust` gives them.

    With `total`, `p_values` are the smallest of that many, and the rest are taken to be 1.
    """
    rule, total = CORRECTIONS[correction], total or len(p_values)
    if rule.steps is None or not len(p_values):
        return np.minimum(p_values * rule.factor(1, total), 1.0)
    ascending = np.sort(p_values)
    adjusted = rule.factor(np.arange(1.0, len(ascending) + 1), total)
    adjusted *= ascending
    np.minimum(adjusted, 1.0, out=adjusted)
    if rule.steps == "up":
        np.minimum.accumulate(adjusted[::-1], out=adjusted[::-1])
    else:
        np.maximum.accumulate(adjusted, out=adjusted)
    # The result is a staircase. If it has few steps, looking them up is quicker than unsorting.
    ends = np.append(np.flatnonzero(adjusted[1:] != adjusted[:-1]), -1)
    if len(ends) * _VALUES_PER_STEP > len(adjusted):
        adjusted[np.argsort(p_values)] = adjusted.copy()
        return adjusted
    limits, levels = ascending[ends], adjusted[ends]
    for block in blocks(len(p_values), 1):
        adjusted[block] = levels[np.searchsorted(limits, p_values[block])]
    return adjusted


def passing(p_values: Floats, correction: str, total: int, level: float) -> Flags:
    """`adjust(...) <= level`, without sorting the p-values that are too large at any rank."""
    passes = p_values * CORRECTIONS[correction].factor(max(len(p_values), 1), total) <= level
    passes[passes] = adjust(p_values[passes], correction, total) <= level
    return passes


def upper_tail(observed: Floats | float, rearranged: Floats) -> Floats:
    """The share of arrangements, one a row, that reach `observed`. The data count as one."""
    return (1 + np.sum(rearranged >= observed - _TIE, axis=0)) / (1 + len(rearranged))
